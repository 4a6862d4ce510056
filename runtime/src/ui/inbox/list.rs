//! The list of entries, with its filter and, in dev, the samples.

use maud::{Markup, html};

use super::{causes, query, state_badge, state_name};
use crate::Lang;
use crate::html::{action_button, empty, link_with, moment, pager, select};
use crate::inbox::{Entry, Filter, Paged, Provider, Refused, State};

/// How much of a provider's id a row shows: the end, which is where they differ.
const ID_SHOWN: usize = 22;

pub(super) struct Listing<'a> {
    pub(super) lang: Lang,
    pub(super) offers_samples: bool,
    pub(super) providers: Vec<Provider>,
    pub(super) refusals: Vec<Refused>,
    pub(super) filter: &'a Filter,
    pub(super) cursor: Option<&'a str>,
    pub(super) page: Paged<Entry>,
    /// Some entry of the filter's provider and type is dead.
    pub(super) has_dead: bool,
}

impl Listing<'_> {
    pub(super) fn draw(&self) -> Markup {
        let (lang, query) = (self.lang, query(self.filter));
        html! {
            @if self.offers_samples { (self.samples()) }
            @if !self.refusals.is_empty() { (causes::draw(lang, &self.refusals)) }
            section.card {
                header {
                    h2 { (lang.pick("Events", "Eventos")) }
                    @if self.has_dead {
                        @let label = match query[0].1.is_empty() && query[1].1.is_empty() {
                            true => lang.pick("Replay all dead", "Reprocessar todos os mortos"),
                            false => lang.pick("Replay the dead in this filter", "Reprocessar os mortos do filtro"),
                        };
                        (action_button("", label, "replay-dead", &query[..2]))
                    }
                }
                (self.filter_form())
                @if self.page.items.is_empty() { (self.nothing()) } @else { (self.table()) }
                (pager(lang, &query, "cursor", self.cursor, self.page.next.as_deref()))
            }
        }
    }

    fn samples(&self) -> Markup {
        let lang = self.lang;
        let providers = self.providers.iter().filter(|it| it.sample.is_some());
        let names: Vec<_> = providers.map(|provider| provider.name).collect();
        html! {
            @if !names.is_empty() {
                section.card {
                    header {
                        div {
                            h2 { (lang.pick("Send a sample", "Enviar um exemplo")) }
                            small { (lang.pick(
                                "Dev only. It is signed, and takes the real route to your handler.",
                                "Só em dev. Ele é assinado e passa pela rota real até o seu handler.",
                            )) }
                        }
                        div.buttons {
                            @for name in names { (action_button("", name, "sample", &[("provider", name)])) }
                        }
                    }
                }
            }
        }
    }

    fn filter_form(&self) -> Markup {
        let (lang, [(_, provider), (_, event_type), (_, state)]) = (self.lang, query(self.filter));
        let all = [("", lang.pick("all", "todos"))];
        let installed = self.providers.iter().map(|provider| provider.name);
        let mut names: Vec<_> = installed
            .chain([provider])
            .filter(|it| !it.is_empty())
            .collect();
        names.sort_unstable();
        names.dedup();
        let providers = all
            .into_iter()
            .chain(names.into_iter().map(|name| (name, name)));
        let states = State::ALL
            .iter()
            .map(|it| (it.as_str(), state_name(lang, *it)));
        html! {
            form.row.filter method="get" {
                (select(lang.pick("Provider", "Provedor"), "provider", provider, providers))
                label { (lang.pick("Type", "Tipo")) input name="type" value=(event_type) placeholder=(all[0].1) autocapitalize="none"; }
                (select(lang.pick("State", "Estado"), "state", state, all.into_iter().chain(states)))
                button { (lang.pick("Filter", "Filtrar")) }
            }
        }
    }

    fn nothing(&self) -> Markup {
        let lang = self.lang;
        if query(self.filter)
            .iter()
            .any(|(_, value)| !value.is_empty())
            || self.cursor.is_some()
        {
            let clear = html! { a href="?" { (lang.pick("Show everything", "Mostrar tudo")) } };
            return empty(
                lang.pick("No event matches", "Nenhum evento corresponde"),
                clear,
            );
        }
        let hint = html! {
            @if self.providers.is_empty() {
                (lang.pick("Add a provider, as with ", "Adicione um provedor, por exemplo com "))
                code { "trilha add connections receive-stripe" }
            } @else {
                (lang.pick(
                    "The connections screen has each provider's address, and asks for its secret.",
                    "A tela de conexões mostra o endereço de cada provedor e pede o segredo.",
                ))
            }
        };
        empty(
            lang.pick("Nothing has arrived yet", "Nada chegou ainda"),
            hint,
        )
    }

    fn table(&self) -> Markup {
        let lang = self.lang;
        let headings @ [_, provider, id, state, received] = lang.pick(
            ["Type", "Provider", "Event id", "State", "Received"],
            ["Tipo", "Provedor", "Id do evento", "Estado", "Recebido"],
        );
        html! {
            table {
                thead { tr { @for heading in headings { th { (heading) } } td {} } }
                tbody {
                    @for entry in &self.page.items {
                        @let link = link_with(&[&query(self.filter)[..], &[("entry", &entry.id)]].concat());
                        tr {
                            td.wrap { a href=(link) { (entry.event_type) } }
                            td data-label=(provider) { (entry.provider) }
                            td data-label=(id) { code title=(entry.event_id) { (ending(&entry.event_id)) } }
                            td data-label=(state) { (state_badge(lang, entry.state)) }
                            td data-label=(received) { (moment(entry.received)) }
                            td.actions {
                                @if entry.state == State::Dead {
                                    (action_button("", lang.pick("Replay", "Reprocessar"), "replay", &[("id", &entry.id)]))
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn ending(id: &str) -> String {
    match id.char_indices().nth_back(ID_SHOWN) {
        Some((start, _)) if start > 0 => format!("…{}", &id[start..]),
        _ => id.to_owned(),
    }
}
