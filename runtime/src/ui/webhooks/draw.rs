//! The screen as a whole: its notices, and which cards it holds.

use std::collections::HashMap;

use axum::response::Response;
use bytes::Bytes;
use jiff::Timestamp;
use maud::{Markup, html};

use super::action::Done;
use super::screen::Place;
use super::{Action, Panel};
use crate::html::{self, Tone, copyable, notice};
use crate::store::{Attempt, Health};
use crate::{Lang, Phrase};

/// Everything that one drawing of the screen needs.
pub(super) struct View<'a> {
    pub(super) lang: Lang,
    pub(super) now: Timestamp,
    pub(super) place: &'a Place,
    pub(super) panel: Panel,
    pub(super) events: Vec<&'static str>,
    pub(super) is_operator: bool,
    pub(super) offers_practice: bool,
    pub(super) can_sign_out: bool,
    pub(super) health: HashMap<String, Option<Health>>,
    pub(super) next_subscriptions: Option<String>,
    pub(super) next_deliveries: Option<String>,
    pub(super) detail: Option<Detail>,
    pub(super) done: Option<Done>,
    pub(super) refused: Option<(Action, Phrase)>,
}

/// What is shown of one delivery besides its row.
pub(super) struct Detail {
    pub(super) payload: Bytes,
    pub(super) attempts: Vec<Attempt>,
}

impl View<'_> {
    pub(super) fn draw(&self) -> Response {
        let is_overview = self.detail.is_none() && self.place.subscription.is_none();
        let content = html! {
            @if !is_overview { a href="?" { (self.say("← All webhooks", "← Todos os webhooks")) } }
            @if let Some((_, reason)) = &self.refused {
                (notice(Tone::Bad, html! { (html::sentence(reason.get(self.lang))) }))
            }
            @if let Some(done) = &self.done { (notice(Tone::Good, self.report(done))) }
            @if let Some(detail) = &self.detail {
                @for row in &self.panel.deliveries { (self.delivery(row, detail)) }
            } @else if is_overview {
                (self.subscriptions())
                (self.deliveries())
            } @else {
                @for row in &self.panel.subscriptions { (self.subscription(row)) }
                (self.deliveries())
            }
        };
        let about = self.say(
            "Signed events, sent to each endpoint that subscribes and retried until it accepts them.",
            "Eventos assinados, enviados a cada endpoint inscrito e repetidos até que ele os aceite.",
        );
        html::screen(self.lang, "Webhooks", about, self.can_sign_out, content)
    }

    fn report(&self, done: &Done) -> Markup {
        html! {
            @match done {
                Done::Keyed { secret: Some(secret), .. } => {
                    strong { (self.say("Copy the signing secret now: it is not shown again.", "Copie o segredo agora: ele não será mostrado de novo.")) }
                    (copyable(secret))
                    small { (self.say(
                        "The receiver verifies deliveries with it, using any Standard Webhooks library.",
                        "Com ele, quem recebe verifica as entregas, usando qualquer biblioteca de Standard Webhooks.",
                    )) }
                }
                Done::Keyed { subscription, public_key, .. } => {
                    strong { (self.say("Give the receiver this public key and endpoint id.", "Passe a quem recebe esta chave pública e este id de endpoint.")) }
                    (copyable(public_key.as_deref().unwrap_or_default()))
                    (copyable(subscription))
                }
                Done::Queued => (self.say("Queued. The result appears below.", "Na fila. O resultado aparece abaixo.")),
                Done::Revoked => (self.say("Revoked. Its waiting deliveries are cancelled.", "Revogada. As entregas à espera foram canceladas.")),
                Done::Recovered => (self.say("Enabled. What failed or was held is being sent.", "Ativada. O que falhou ou ficou retido está sendo enviado.")),
                Done::OverlapEnded => (self.say("The old secret no longer signs.", "O segredo antigo não assina mais.")),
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
        let (form, _) = self.refused.as_ref()?;
        (form.action == action).then_some(form)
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
