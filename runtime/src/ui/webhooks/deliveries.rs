//! Draws deliveries: the table with its filter, and one delivery with its payload and attempts.

use maud::{Markup, html};

use super::DeliveryRow;
use super::draw::{Detail, View, elapsed};
use crate::html::{
    Tone, action_button, badge, code_block, empty, link_with, pager, select, short_id,
};
use crate::store::{Attempt, DeliveryState};

impl View<'_> {
    pub(super) fn deliveries(&self) -> Markup {
        let (rows, place) = (&self.panel.deliveries, self.place);
        let subscription = place.subscription.as_deref().unwrap_or_default();
        let chosen = place.state.map_or("", DeliveryState::as_str);
        let event = self.say("Event", "Evento");
        let state = self.say("State", "Estado");
        let result = self.say("Last attempt", "Última tentativa");
        let created = self.say("Created", "Criada em");
        let states = DeliveryState::ALL
            .iter()
            .map(|state| (state.as_str(), self.word(*state).1));
        let states = [("", self.say("any", "qualquer"))]
            .into_iter()
            .chain(states);
        html! {
            section.card #deliveries {
                header {
                    h2 { (self.say("Deliveries", "Entregas")) }
                    form.row method="get" {
                        @if !subscription.is_empty() { input type="hidden" name="subscription" value=(subscription); }
                        (select(state, "state", chosen, states))
                        button { (self.say("Show", "Mostrar")) }
                    }
                }
                @if rows.is_empty() {
                    (self.no_deliveries())
                } @else {
                    table {
                        thead { tr { th { (event) } th { "Endpoint" } th { (state) } th { (result) } th { (created) } td {} } }
                        tbody { @for row in rows { tr {
                            td { a href=(link_with(&[("delivery", &row.id)])) { (row.event) } small { (short_id(&row.id)) } }
                            td.wrap data-label="Endpoint" { (row.endpoint) }
                            td data-label=(state) { (self.badge_of(row.state)) }
                            td.wrap data-label=(result) { (self.progress(row)) }
                            td.muted data-label=(created) { (self.log_time(row.created)) }
                            td.actions { (self.retry_button(row)) }
                        } } }
                    }
                }
                (pager(self.lang, &[("subscription", subscription), ("state", chosen)], "cursor", place.cursor.as_deref(), self.next_deliveries.as_deref()))
            }
        }
    }

    fn no_deliveries(&self) -> Markup {
        if self.place.state.is_some() {
            let hint = self.say(
                "Choose another state to see more.",
                "Escolha outro estado para ver mais.",
            );
            return empty(
                self.say("No deliveries match", "Nenhuma entrega corresponde"),
                html! { (hint) },
            );
        }
        let hint = self.say(
            "Each event that the app emits appears here, once for every endpoint. Test sends one now.",
            "Cada evento que o app emite aparece aqui, uma vez por endpoint. Testar envia um agora.",
        );
        empty(
            self.say("Nothing sent yet", "Nada enviado ainda"),
            html! { (hint) },
        )
    }

    pub(super) fn delivery(&self, row: &DeliveryRow, detail: &Detail) -> Markup {
        html! {
            section.card {
                header { h2 { (row.event) " " (self.badge_of(row.state)) } (self.retry_button(row)) }
                dl {
                    dt { "Endpoint" }
                    dd { a href=(link_with(&[("subscription", &row.subscription)])) { (row.endpoint) } }
                    dt { (self.say("Delivery", "Entrega")) } dd { code { (row.id) } }
                    dt { (self.say("Event", "Evento")) } dd { code { (row.event_id) } }
                    dt { (self.say("Created", "Criada em")) } dd { (self.log_time(row.created)) }
                    @if let Some(next) = row.next_attempt {
                        dt { (self.say("Next attempt", "Próxima tentativa")) } dd { (self.log_time(next)) }
                    }
                    @if let Some(first) = &row.retry_of {
                        dt { (self.say("Retry of", "Reenvio de")) }
                        dd { a href=(link_with(&[("delivery", first)])) { code { (first) } } }
                    }
                }
            }
            section.card { h2 { (self.say("Payload", "Conteúdo")) } (code_block(self.lang, &detail.payload)) }
            section.card { header { h2 { (self.say("Attempts", "Tentativas")) } } (self.attempts(&detail.attempts)) }
        }
    }

    fn attempts(&self, attempts: &[Attempt]) -> Markup {
        if attempts.is_empty() {
            return html! { p.muted { (self.say("None so far.", "Nenhuma até agora.")) } };
        }
        let when = self.say("When", "Quando");
        let took = self.say("Took", "Duração");
        let result = self.say("Result", "Resultado");
        html! {
            table {
                thead { tr { th { (when) } th { (took) } th { (result) } th { (self.say("Response", "Resposta")) } } }
                tbody { @for attempt in attempts { tr {
                    td data-label=(when) { (self.log_time(attempt.at)) }
                    td data-label=(took) { (elapsed(attempt.duration)) }
                    td.wrap data-label=(result) {
                        @if let Some(status) = attempt.status {
                            (badge(if attempt.is_accepted() { Tone::Good } else { Tone::Bad }, &format!("HTTP {status}"))) " "
                        }
                        @if let Some(error) = &attempt.error { (error) }
                    }
                    td.wide { @if !attempt.response.is_empty() { (code_block(self.lang, &attempt.response)) } }
                } } }
            }
        }
    }

    fn progress(&self, row: &DeliveryRow) -> Markup {
        html! {
            @match &row.last_result {
                Some(result) => (result),
                None => span.muted { "–" },
            }
            @if row.attempts > 1 { small { (row.attempts) (self.say(" attempts", " tentativas")) } }
            @if let Some(next) = row.next_attempt { small { (self.say("next at ", "próxima em ")) (self.log_time(next)) } }
        }
    }

    fn retry_button(&self, row: &DeliveryRow) -> Markup {
        let retryable = row.attempts > 0
            && !matches!(row.state, DeliveryState::Held | DeliveryState::Cancelled);
        html! {
            @if retryable && !self.panel.read_only {
                (action_button("", self.say("Retry", "Reenviar"), "retry", &[("id", &row.id)]))
            }
        }
    }

    fn badge_of(&self, state: DeliveryState) -> Markup {
        let (tone, word) = self.word(state);
        badge(tone, word)
    }

    fn word(&self, state: DeliveryState) -> (Tone, &'static str) {
        let (tone, pt) = match state {
            DeliveryState::Pending => (Tone::Warn, "pendente"),
            DeliveryState::Delivered => (Tone::Good, "entregue"),
            DeliveryState::Failed => (Tone::Bad, "falhou"),
            DeliveryState::Held => (Tone::Warn, "retida"),
            DeliveryState::Cancelled => (Tone::Plain, "cancelada"),
        };
        (tone, self.say(state.as_str(), pt))
    }
}
