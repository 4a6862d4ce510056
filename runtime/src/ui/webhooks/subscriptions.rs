//! Draws subscriptions: the table, the form for a new one, and one subscription's card.

use maud::{Markup, html};

use super::draw::{View, elapsed};
use super::{Action, SubscriptionRow};
use crate::html::{Tone, action_button, badge, copyable, empty, link_with, pager, select};
use crate::store::SubscriptionState::{Active, Disabled, Revoked};

impl View<'_> {
    pub(super) fn subscriptions(&self) -> Markup {
        let (rows, editable) = (&self.panel.subscriptions, !self.panel.read_only);
        let endpoint = "Endpoint";
        let events = self.say("Events", "Eventos");
        let state = self.say("State", "Estado");
        let recent = self.say("Lately", "Recentes");
        let created = self.say("Created", "Criada em");
        html! {
            section.card #subscriptions {
                header { h2 { (self.say("Subscriptions", "Inscrições")) } }
                @if rows.is_empty() {
                    (self.no_subscriptions())
                } @else {
                    table {
                        thead { tr { th { (endpoint) } th { (events) } th { (state) } th { (recent) } th { (created) } td {} } }
                        tbody { @for row in rows { tr {
                            td.wrap {
                                a href=(link_with(&[("subscription", &row.id)])) { (name(row)) }
                                @if !row.label.is_empty() { small { (row.url) } }
                                @if let (true, Some(tenant)) = (self.is_operator, &row.tenant) { small { "Tenant: " (tenant) } }
                            }
                            td data-label=(events) { (self.events_of(row)) }
                            td data-label=(state) { (self.state_of(row)) }
                            td data-label=(recent) { (self.health_of(row)) }
                            td.muted data-label=(created) { (self.date(row.created)) }
                            td.actions { @if editable { (self.quick_actions(row)) } }
                        } } }
                    }
                }
                (pager(self.lang, &[], "endpoints", self.place.endpoints.as_deref(), self.next_subscriptions.as_deref()))
                @if editable {
                    details open[rows.is_empty() || self.typed("subscribe").is_some()] {
                        summary { (self.say("Add an endpoint", "Adicionar um endpoint")) }
                        (self.subscribe_form(self.typed("subscribe").unwrap_or(&Action::default())))
                    }
                }
            }
        }
    }

    fn no_subscriptions(&self) -> Markup {
        let hint = html! {
            (self.say("Events go nowhere until an endpoint subscribes.", "Os eventos não vão a lugar nenhum até que um endpoint se inscreva."))
            @if self.offers_practice && !self.panel.read_only {
                " " (self.say("In dev, the app can be its own receiver.", "Em dev, o próprio app pode recebê-los."))
                div { (action_button("primary", self.say("Try a practice endpoint", "Testar com um endpoint de treino"), "practice", &[])) }
            }
        };
        empty(self.say("No endpoints yet", "Nenhum endpoint ainda"), hint)
    }

    fn subscribe_form(&self, typed: &Action) -> Markup {
        let signings = [
            (
                "hmac",
                self.say("Shared secret (HMAC)", "Segredo compartilhado (HMAC)"),
            ),
            (
                "ed25519",
                self.say("Public key (Ed25519)", "Chave pública (Ed25519)"),
            ),
        ];
        html! {
            form method="post" {
                input type="hidden" name="action" value="subscribe";
                label {
                    "URL"
                    input name="url" value=(typed.url) inputmode="url" required placeholder="https://example.com/hook";
                }
                div.row {
                    label { (self.say("Label (optional)", "Nome (opcional)")) input name="label" value=[&typed.label]; }
                    (select(self.say("Signing", "Assinatura"), "signing", typed.signing.as_deref().unwrap_or_default(), signings))
                    @if self.is_operator {
                        label { (self.say("Tenant (optional)", "Tenant (opcional)")) input name="tenant" value=[&typed.tenant]; }
                    }
                }
                fieldset {
                    legend { (self.say("Events", "Eventos")) " " span.muted { (self.say("(none ticked means all)", "(sem marcar nenhum, recebe todos)")) } }
                    @for event in &self.events {
                        label {
                            input type="checkbox" name="events" value=(event) checked[typed.events.iter().any(|name| name == event)];
                            code { (event) }
                        }
                    }
                }
                button.primary { (self.say("Subscribe", "Inscrever")) }
            }
        }
    }

    /// One subscription, with all that can be done to it.
    pub(super) fn subscription(&self, row: &SubscriptionRow) -> Markup {
        let overlap = row
            .overlap_until
            .filter(|until| *until > self.now && row.state != Revoked);
        html! {
            section.card {
                header {
                    h2 { (name(row)) " " (self.state_of(row)) }
                    @if !self.panel.read_only { div { (self.quick_actions(row)) } }
                }
                dl {
                    dt { "URL" } dd { (row.url) }
                    dt { "Id" } dd { code { (row.id) } }
                    @if let Some(tenant) = &row.tenant { dt { "Tenant" } dd { (tenant) } }
                    dt { (self.say("Events", "Eventos")) } dd { (self.events_of(row)) }
                    dt { (self.say("Created", "Criada em")) } dd { (self.date(row.created)) }
                    dt { (self.say("Lately", "Recentes")) } dd { (self.health_of(row)) }
                    @if let Some(since) = row.failing_since {
                        dt { (self.say("Failing since", "Falha desde")) } dd { (self.log_time(since)) }
                    }
                    @if let Some(key) = &row.public_key {
                        dt { (self.say("Public key", "Chave pública")) } dd { (copyable(key)) }
                    }
                    @if let Some(until) = overlap {
                        dt { (self.say("Old secret", "Segredo antigo")) }
                        dd {
                            (self.say("signs until ", "assina até ")) (self.log_time(until)) " "
                            @if !self.panel.read_only {
                                (action_button("", self.say("End now", "Encerrar agora"), "end-overlap", &[("id", &row.id)]))
                            }
                        }
                    }
                }
                @if !self.panel.read_only && row.state != Revoked { (self.management(row)) }
            }
        }
    }

    fn management(&self, row: &SubscriptionRow) -> Markup {
        let typed = self.typed("recover");
        let form = |action: &str, fields: Markup| {
            html! {
                form method="post" {
                    input type="hidden" name="action" value=(action);
                    input type="hidden" name="id" value=(row.id);
                    (fields)
                }
            }
        };
        html! {
            details open[row.state == Disabled || typed.is_some()] {
                summary { (self.say("Recover failed and held deliveries", "Recuperar entregas que falharam ou ficaram retidas")) }
                (form("recover", html! {
                    label.narrow {
                        (self.say("Made since (UTC; empty means all)", "Criadas desde (UTC; vazio recupera todas)"))
                        input type="datetime-local" name="since" value=[typed.and_then(|typed| typed.since.as_ref())];
                    }
                    button.primary { (self.say("Recover", "Recuperar")) }
                }))
            }
            details {
                summary { (self.say("Rotate the secret", "Trocar o segredo")) }
                (form("rotate", html! {
                    p.muted { (self.say(
                        "The present secret goes on signing beside the new one for 24 hours, so that the receiver can switch.",
                        "O segredo atual continua assinando junto com o novo por 24 horas, para que quem recebe possa trocá-lo.",
                    )) }
                    label { input type="checkbox" name="leaked" value="yes"; (self.say("It has leaked: stop using it at once", "Ele vazou: parar de usá-lo agora")) }
                    button.primary { (self.say("Rotate", "Trocar")) }
                }))
            }
        }
    }

    fn quick_actions(&self, row: &SubscriptionRow) -> Markup {
        let (id, confirm) = ([("id", row.id.as_str())], format!("revoke-{}", row.id));
        html! {
            @if row.state == Active { (action_button("", self.say("Test", "Testar"), "test", &id)) " " }
            @if row.state == Disabled && self.place.subscription.is_none() {
                a href=(link_with(&[("subscription", &row.id)])) { (self.say("Recover…", "Recuperar…")) } " "
            }
            @if row.state != Revoked {
                button.danger popovertarget=(confirm) { (self.say("Revoke…", "Revogar…")) }
                div.card popover id=(confirm) {
                    h2 { (self.say("Revoke ", "Revogar ")) (name(row)) "?" }
                    p.muted { (self.say(
                        "It gets no more events, and its waiting deliveries are cancelled. This cannot be undone.",
                        "Ele deixa de receber eventos, e as entregas à espera são canceladas. Não há como desfazer.",
                    )) }
                    (action_button("danger", self.say("Revoke", "Revogar"), "revoke", &id)) " "
                    button.quiet popovertarget=(confirm) popovertargetaction="hide" { (self.say("Keep it", "Manter")) }
                }
            }
        }
    }

    fn events_of(&self, row: &SubscriptionRow) -> Markup {
        html! {
            @if row.events.is_empty() { (self.say("All", "Todos")) }
            @for event in &row.events { div { code { (event) } } }
        }
    }

    fn state_of(&self, row: &SubscriptionRow) -> Markup {
        match row.state {
            Active if row.failing_since.is_some() => {
                badge(Tone::Warn, self.say("failing", "falhando"))
            }
            Active => badge(Tone::Good, self.say("active", "ativa")),
            Disabled => badge(Tone::Bad, self.say("disabled", "desativada")),
            Revoked => badge(Tone::Plain, self.say("revoked", "revogada")),
        }
    }

    fn health_of(&self, row: &SubscriptionRow) -> Markup {
        html! {
            @match self.health.get(&row.id).copied().flatten() {
                Some(health) => {
                    (health.delivered) "/" (health.attempts) (self.say(" accepted", " aceitas"))
                    small { (elapsed(health.latency)) (self.say(" median", " de mediana")) }
                }
                None => span.muted { (self.say("No attempts", "Sem tentativas")) },
            }
        }
    }
}

fn name(row: &SubscriptionRow) -> &str {
    if row.label.is_empty() {
        &row.url
    } else {
        &row.label
    }
}
