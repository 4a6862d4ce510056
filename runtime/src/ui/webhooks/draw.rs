//! The screen as a whole: its notices, and which cards it holds.

use std::collections::HashMap;

use bytes::Bytes;
use jiff::Timestamp;
use maud::{Markup, html};
use serde::Deserialize;

use super::action::Done;
use super::{Action, Panel};
use crate::Lang;
use crate::html::{self, copyable};
use crate::store::{Attempt, DeliveryState, Health};
use crate::webhook::Credentials;

/// The screen's query string.
#[derive(Debug, Default, Deserialize)]
pub(super) struct Place {
    /// Shows this delivery alone.
    pub(super) delivery: Option<String>,
    /// Manages this subscription, and lists its deliveries alone.
    pub(super) subscription: Option<String>,
    pub(super) state: Option<DeliveryState>,
    /// The cursor of the deliveries.
    pub(super) cursor: Option<String>,
    /// The cursor of the subscriptions.
    pub(super) endpoints: Option<String>,
}

/// Everything that one drawing of the screen needs.
pub(super) struct View<'a> {
    pub(super) lang: Lang,
    pub(super) now: Timestamp,
    pub(super) place: &'a Place,
    pub(super) panel: Panel,
    pub(super) events: Vec<&'static str>,
    pub(super) is_operator: bool,
    pub(super) offers_practice: bool,
    pub(super) health: HashMap<String, Option<Health>>,
    pub(super) next_subscriptions: Option<String>,
    pub(super) next_deliveries: Option<String>,
    pub(super) detail: Option<Detail>,
    pub(super) refused: Option<Action>,
}

/// What is shown of one delivery besides its row.
pub(super) struct Detail {
    pub(super) payload: Bytes,
    pub(super) attempts: Vec<Attempt>,
}

impl View<'_> {
    pub(super) fn draw(&self) -> Markup {
        let is_overview = self.detail.is_none() && self.place.subscription.is_none();
        html! {
            @if !is_overview { a href="?" { (self.say("← All webhooks", "← Todos os webhooks")) } }
            @if let Some(detail) = &self.detail {
                @for row in &self.panel.deliveries { (self.delivery(row, detail)) }
            } @else if is_overview {
                (self.subscriptions())
                (self.deliveries())
            } @else {
                @for row in &self.panel.subscriptions { (self.subscription(row)) }
                (self.deliveries())
            }
        }
    }

    pub(super) fn say(&self, en: &'static str, pt: &'static str) -> &'static str {
        self.lang.pick(en, pt)
    }

    pub(super) fn date(&self, at: Timestamp) -> Markup {
        self.panel.date_format.unwrap_or(html::moment)(at)
    }

    pub(super) fn log_time(&self, at: Timestamp) -> Markup {
        self.panel
            .log_format
            .map_or_else(|| self.date(at), |format| format(at))
    }

    /// The refused form, if it was that of `action`.
    pub(super) fn typed(&self, action: &str) -> Option<&Action> {
        self.refused.as_ref().filter(|form| form.action == action)
    }
}

/// The notice after an action.
pub(super) fn report(lang: Lang, done: &Done) -> Markup {
    html! {
        @match done {
            Done::Keyed(Credentials { secret: Some(secret), .. }) => {
                strong { (lang.pick("Copy the signing secret now: it is not shown again.", "Copie o segredo agora: ele não será mostrado de novo.")) }
                (copyable(secret.reveal()))
                small { (lang.pick(
                    "The receiver verifies deliveries with it, using any Standard Webhooks library.",
                    "Com ele, quem recebe verifica as entregas, usando qualquer biblioteca de Standard Webhooks.",
                )) }
            }
            Done::Keyed(Credentials { id, public_key, .. }) => {
                strong { (lang.pick("Give the receiver this public key and endpoint id.", "Passe a quem recebe esta chave pública e este id de endpoint.")) }
                (copyable(public_key.as_deref().unwrap_or_default()))
                (copyable(id))
            }
            Done::Queued => (lang.pick("Queued. The result appears below.", "Na fila. O resultado aparece abaixo.")),
            Done::Revoked => (lang.pick("Revoked. Its waiting deliveries are cancelled.", "Revogada. As entregas à espera foram canceladas.")),
            Done::Recovered => (lang.pick("Enabled. What failed or was held is being sent.", "Ativada. O que falhou ou ficou retido está sendo enviado.")),
            Done::OverlapEnded => (lang.pick("The old secret no longer signs.", "O segredo antigo não assina mais.")),
        }
    }
}

/// A duration as people read it.
pub(super) fn elapsed(duration: std::time::Duration) -> String {
    match duration.as_millis() {
        0 => "<1 ms".to_owned(),
        millis @ 1..1000 => format!("{millis} ms"),
        _ => format!("{:.1} s", duration.as_secs_f64()),
    }
}
