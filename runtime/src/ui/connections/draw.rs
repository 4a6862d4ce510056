//! The connections screen's HTML. Nothing here has a field for a secret.

use maud::{Markup, html};

use super::Action;
use crate::Lang;
use crate::connections::{Auth, Need, Summary, is_signing};
use crate::html::{Tone, action_button, badge, copyable, empty, moment, select};

pub(super) struct View<'a> {
    pub(super) lang: Lang,
    pub(super) origin: String,
    /// Asked for, and not yet saved.
    pub(super) needs: Vec<Need>,
    pub(super) saved: Vec<Card>,
    /// A form that was refused.
    pub(super) typed: Option<&'a Action>,
}

pub(super) struct Card {
    pub(super) summary: Summary,
    pub(super) need: Option<Need>,
    pub(super) verify_token: Option<String>,
}

/// What a form starts with.
#[derive(Clone, Copy, Default)]
struct Values<'a> {
    name: &'a str,
    auth: &'a str,
    base_url: &'a str,
    header: &'a str,
    username: &'a str,
}

impl View<'_> {
    pub(super) fn draw(&self) -> Markup {
        let lang = self.lang;
        let needed = self.needs.iter().map(|need| &need.name);
        let mut shown = needed.chain(self.saved.iter().map(|card| &card.summary.name));
        let typed = self
            .typed
            .filter(|typed| !shown.any(|name| *name == typed.name));
        let is_empty = self.needs.is_empty() && self.saved.is_empty();
        let blank = Values {
            auth: Auth::Bearer.as_str(),
            ..Values::default()
        };
        html! {
            @for need in &self.needs { (self.needed(need)) }
            @for card in &self.saved { (self.card(card)) }
            section.card {
                @if is_empty {
                    (empty(lang.pick("No connections yet", "Nenhuma conexão ainda"), html! {
                        (lang.pick(
                            "Recipes that need one ask for it here. You can also add your own.",
                            "As receitas que precisam de uma pedem aqui. Você também pode criar as suas.",
                        ))
                    }))
                }
                details open[is_empty || typed.is_some()] {
                    summary { (lang.pick("Add a connection", "Adicionar uma conexão")) }
                    form method="post" {
                        @let values = typed.map_or(blank, Values::from);
                        label.narrow {
                            (lang.pick("Name", "Nome"))
                            input name="name" value=(values.name) required maxlength="64" placeholder="crm" autocapitalize="none";
                        }
                        (self.fields(values, None, false))
                    }
                }
            }
        }
    }

    fn needed(&self, need: &Need) -> Markup {
        let values = Values {
            name: &need.name,
            auth: need.auth.as_str(),
            base_url: need.base_url,
            ..Values::default()
        };
        html! {
            section.card id=(need.name) {
                header { h2 { (need.name) " " (badge(Tone::Warn, self.lang.pick("needed", "pendente"))) } }
                p.muted { ((need.hint)(self.lang)) }
                (self.to_paste(need, None))
                (self.form(values, Some(need), false))
            }
        }
    }

    fn card(&self, card: &Card) -> Markup {
        let (lang, summary) = (self.lang, &card.summary);
        let (name, signs) = (summary.name.as_str(), is_signing(&summary.name));
        let values = Values {
            name,
            auth: summary.auth.as_str(),
            base_url: &summary.base_url,
            header: &summary.header,
            username: &summary.username,
        };
        let confirm = format!("delete:{name}");
        html! {
            section.card id=(name) {
                header {
                    h2 { (name) " " (badge(Tone::Good, lang.pick("saved", "salva"))) }
                    div.buttons {
                        @if !summary.base_url.is_empty() {
                            (action_button("", lang.pick("Test", "Testar"), "test", &[("name", name)]))
                        }
                        button.danger popovertarget=(confirm) { (lang.pick("Delete…", "Excluir…")) }
                    }
                }
                div.card popover id=(confirm) {
                    h2 { (lang.pick("Delete ", "Excluir ")) (name) "?" }
                    p { (lang.pick(
                        "Whatever uses it stops working, and its secret cannot be recovered.",
                        "O que a usa para de funcionar, e o segredo não pode ser recuperado.",
                    )) }
                    div.buttons {
                        (action_button("danger", lang.pick("Delete for good", "Excluir de vez"), "delete", &[("name", name)]))
                        button popovertarget=(confirm) popovertargetaction="hide" { (lang.pick("Keep", "Manter")) }
                    }
                }
                dl {
                    @if !summary.base_url.is_empty() {
                        dt { (lang.pick("Base URL", "URL base")) } dd { code { (summary.base_url) } }
                    }
                    dt { (lang.pick("Secret", "Segredo")) }
                    dd {
                        @if signs { (lang.pick("Verifies signatures", "Confere assinaturas")) }
                        @else { (self.auth_name(summary.auth)) " " code { (summary.header) (summary.username) } }
                    }
                    dt { (lang.pick("Saved", "Salva em")) } dd { (moment(summary.updated)) }
                    @if let Some(until) = summary.overlap_until {
                        dt { (lang.pick("Previous", "Anterior")) }
                        dd {
                            p { (lang.pick("The previous secret is accepted until ", "O segredo anterior vale até ")) (moment(until)) " UTC." }
                            (action_button("", lang.pick("Stop accepting it", "Parar de aceitar"), "end-overlap", &[("name", name)]))
                        }
                    }
                }
                @if let Some(need) = &card.need { (self.to_paste(need, card.verify_token.as_deref())) }
                details open[self.typed.is_some_and(|typed| typed.name == name)] {
                    summary { @if signs { (lang.pick("Change the secret", "Trocar o segredo")) } @else { (lang.pick("Edit", "Editar")) } }
                    (self.form(values, card.need.as_ref(), true))
                }
            }
        }
    }

    fn to_paste(&self, need: &Need, verify_token: Option<&str>) -> Markup {
        let lang = self.lang;
        html! {
            div.row.pastes {
                @if let Some(path) = &need.callback {
                    div { small { (lang.pick("Callback address", "Endereço de callback")) } (copyable(&format!("{}{path}", self.origin))) }
                }
                @if let Some(token) = verify_token {
                    div { small { (lang.pick("Verify token", "Token de verificação")) } (copyable(token)) }
                }
            }
        }
    }

    fn form(&self, values: Values, need: Option<&Need>, is_saved: bool) -> Markup {
        let typed = self.typed.filter(|typed| typed.name == values.name);
        html! {
            form method="post" {
                input type="hidden" name="name" value=(values.name);
                (self.fields(typed.map_or(values, Values::from), need, is_saved))
            }
        }
    }

    fn fields(&self, values: Values, need: Option<&Need>, is_saved: bool) -> Markup {
        let (lang, signs) = (self.lang, is_signing(values.name));
        let choices = Auth::ALL
            .iter()
            .map(|auth| (auth.as_str(), self.auth_name(*auth)));
        let asks_for = |auth| !signs && need.is_none_or(|need| need.auth == auth);
        let kept = match signs {
            true => lang.pick(
                "The one it replaces works for 24 more hours.",
                "O atual continua valendo por 24 horas.",
            ),
            false => lang.pick(
                "Leave it blank to keep the saved one.",
                "Deixe em branco para manter o atual.",
            ),
        };
        html! {
            input type="hidden" name="action" value="save";
            div.row.credential {
                @if !signs {
                    label.long {
                        (lang.pick("Base URL", "URL base"))
                        input name="base_url" value=(values.base_url) inputmode="url" placeholder="https://api.example.com/v1";
                    }
                }
                @if need.is_some() || signs {
                    input type="hidden" name="auth" value=(values.auth);
                } @else {
                    (select(lang.pick("Sent as", "Enviado como"), "auth", values.auth, choices))
                }
                @if asks_for(Auth::Header) {
                    label.for-header { (lang.pick("Header", "Cabeçalho")) input name="header" value=(values.header) placeholder="X-Api-Key"; }
                }
                @if asks_for(Auth::Basic) {
                    label.for-basic { (lang.pick("User name", "Usuário")) input name="username" value=(values.username) autocomplete="off"; }
                }
                label {
                    (lang.pick("Secret", "Segredo"))
                    input type="password" name="secret" autocomplete="new-password";
                    @if is_saved { small { (kept) } }
                }
            }
            button.primary { (lang.pick("Save", "Salvar")) }
        }
    }

    fn auth_name(&self, auth: Auth) -> &'static str {
        match auth {
            Auth::None => self.lang.pick("No credential", "Sem credencial"),
            Auth::Bearer => self.lang.pick("Bearer token", "Token bearer"),
            Auth::Header => self.lang.pick("Header", "Cabeçalho"),
            Auth::Basic => self.lang.pick("User and password", "Usuário e senha"),
        }
    }
}

impl<'a> From<&'a Action> for Values<'a> {
    fn from(typed: &'a Action) -> Self {
        Self {
            name: &typed.name,
            auth: &typed.auth,
            base_url: &typed.base_url,
            header: &typed.header,
            username: &typed.username,
        }
    }
}
