//! The inbox screen: what providers sent, what became of it, and what was refused.

mod causes;
mod detail;
mod list;

use std::time::Duration;

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::response::Response;
use maud::{Markup, html};
use serde::Deserialize;

use super::visit::{Visit, word};
use crate::api::{Form, Query};
use crate::html::{Tone, badge, link_with};
use crate::inbox::{Filter, Inbox, Paging, State};
use crate::lang::phrase;
use crate::{Error, Lang, Operator, Phrase};

const ENTRIES_A_PAGE: usize = 25;

/// A form posted to the screen, as an extractor: `action=replay` (`id`), `replay-dead` (`provider`
/// and `type`, both optional) or, in dev, `sample` (`provider`).
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Action {
    #[serde(deserialize_with = "word")]
    action: String,
    id: String,
    provider: Option<String>,
    #[serde(rename = "type")]
    event_type: Option<String>,
}

impl<S: Sync> FromRequest<S> for Action {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self, Error> {
        Ok(Form::from_request(request, state).await?.0)
    }
}

/// The query string, besides the filter.
#[derive(Deserialize)]
struct Place {
    /// Shows this entry alone.
    entry: Option<String>,
    cursor: Option<String>,
}

/// A request to the screen, as an extractor.
pub struct Screen {
    inbox: Inbox,
    filter: Filter,
    place: Place,
    visit: Visit,
}

impl<S: Sync> FromRequestParts<S> for Screen {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Error> {
        Ok(Self {
            inbox: Inbox::from_request_parts(parts, state).await?,
            filter: Query::from_request_parts(parts, state).await?.0,
            place: Query::from_request_parts(parts, state).await?.0,
            visit: Visit::of(parts).await?,
        })
    }
}

impl Screen {
    /// Answers a GET.
    pub async fn show(self, by: &Operator) -> Result<Response, Error> {
        self.draw(by, None).await
    }

    /// Answers a POST: does the action and redirects, or answers 422 with the screen and the reason.
    pub async fn submit(self, by: &Operator, action: Action) -> Result<Response, Error> {
        let is_sample = action.action == "sample";
        let news = match self.perform(by, action).await {
            Ok(news) => news,
            Err(error) if error.status().is_server_error() => return Err(error),
            Err(error) => return self.draw(by, Some(&error)).await,
        };
        // A moment, so that the page which follows shows how a quick handler did.
        tokio::time::sleep(Duration::from_millis(100)).await;
        let entry = [("entry", self.place.entry.as_deref().unwrap_or_default())];
        let query = [&query(&self.filter)[..], &entry].concat();
        // A filter might hide the sample.
        let query = link_with(if is_sample { &[] } else { &query });
        let news = news.get(self.visit.app.lang());
        Ok(self.visit.done(by, &query, Tone::Good, html! { (news) }))
    }

    async fn perform(&self, by: &Operator, action: Action) -> Result<Phrase, Error> {
        match action.action.as_str() {
            "replay" => {
                self.inbox.replay(by, action.id.trim()).await?;
                Ok(phrase!(
                    "The event is queued for its handler again.",
                    "O evento voltou para a fila do handler."
                ))
            }
            "replay-dead" => {
                let filter = Filter {
                    provider: action.provider,
                    event_type: action.event_type,
                    state: None,
                };
                let count = self.inbox.replay_dead(by, &filter).await?;
                Ok(phrase!(
                    "Dead events queued again: {count}.",
                    "Eventos mortos de volta à fila: {count}."
                ))
            }
            "sample" => {
                let name = action.provider.unwrap_or_default();
                self.inbox.send_sample(by, &name).await?;
                Ok(phrase!(
                    "A signed sample went through /webhooks/{name}.",
                    "Um exemplo assinado passou por /webhooks/{name}."
                ))
            }
            _ => Err(Error::Malformed(phrase!(
                "`action` is one of: replay, replay-dead, sample",
                "`action` é um destes: replay, replay-dead, sample"
            ))),
        }
    }

    async fn draw(&self, by: &Operator, refusal: Option<&Error>) -> Result<Response, Error> {
        let lang = self.visit.app.lang();
        let content = match &self.place.entry {
            Some(id) => detail::draw(lang, &self.inbox.get(by, id).await?, &self.filter),
            None => self.list(by).await?,
        };
        let about = lang.pick(
            "What providers sent, and what your handlers made of it. Times are UTC.",
            "O que os provedores enviaram e como os handlers se saíram. Horários em UTC.",
        );
        let title = lang.pick("Inbox", "Caixa de entrada");
        Ok(self.visit.draw(by, (title, about), refusal, content))
    }

    async fn list(&self, by: &Operator) -> Result<Markup, Error> {
        let paging = |limit, cursor| Paging {
            limit: Some(limit),
            cursor,
        };
        let dead = Filter {
            state: Some(State::Dead),
            ..self.filter.clone()
        };
        let dead = self.inbox.list(by, &dead, &paging(1, None)).await?;
        let paging = paging(ENTRIES_A_PAGE, self.place.cursor.clone());
        let listing = list::Listing {
            lang: self.visit.app.lang(),
            offers_samples: self.visit.app.is_dev(),
            providers: self.inbox.providers(),
            refusals: self.inbox.refusals(),
            filter: &self.filter,
            cursor: self.place.cursor.as_deref(),
            page: self.inbox.list(by, &self.filter, &paging).await?,
            has_dead: !dead.items.is_empty(),
        };
        Ok(listing.draw())
    }
}

/// The filter as a query string's pairs: provider, type, state.
fn query(filter: &Filter) -> [(&str, &str); 3] {
    [
        ("provider", filter.provider.as_deref().unwrap_or_default()),
        ("type", filter.event_type.as_deref().unwrap_or_default()),
        ("state", filter.state.map_or("", State::as_str)),
    ]
}

fn state_name(lang: Lang, state: State) -> &'static str {
    let portuguese = match state {
        State::Pending => "pendente",
        State::Done => "concluído",
        State::Dead => "morto",
    };
    lang.pick(state.as_str(), portuguese)
}

fn state_badge(lang: Lang, state: State) -> Markup {
    let tone = match state {
        State::Pending => Tone::Warn,
        State::Done => Tone::Good,
        State::Dead => Tone::Bad,
    };
    badge(tone, state_name(lang, state))
}
