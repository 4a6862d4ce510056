//! What every screen does around its content: the frame, and the notice after a form.

use std::time::Duration;

use axum::extract::{FromRequestParts, OriginalUri};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, PreEscaped, html};
use serde::{Deserialize, Deserializer};

use crate::html::{self, Tone, notice, sentence};
use crate::{Admin, App, Error};

const COOKIE: &str = "trilha_notice";
const COOKIE_LIFETIME: Duration = Duration::from_mins(1);

/// One request to a screen.
pub(super) struct Visit {
    pub(super) app: App,
    headers: HeaderMap,
    address: Uri,
}

impl Visit {
    pub(super) async fn of(parts: &mut Parts) -> Result<Self, Error> {
        let Ok(OriginalUri(address)) = OriginalUri::from_request_parts(parts, &()).await;
        Ok(Self {
            app: App::of(parts)?.clone(),
            headers: parts.headers.clone(),
            address,
        })
    }

    /// The origin of addresses that are shown to be pasted.
    pub(super) fn origin(&self) -> String {
        self.app.origin(&self.headers)
    }

    /// Redirects to the screen with `query`, where `by` is shown `news` once. It travels in an
    /// encrypted cookie, so it may hold a secret, and nobody else can write one.
    pub(super) fn done(&self, by: &Admin, query: &str, tone: Tone, news: Markup) -> Response {
        let addressed = self.reader(by) + &notice(tone, news).0;
        let cookie = self.app.set_cookie(COOKIE, &addressed, COOKIE_LIFETIME);
        let next = [self.address.path(), query.trim_end_matches('?')].concat();
        ([cookie], Redirect::to(&next)).into_response()
    }

    /// The screen, below the news of the last form or, with 422, the reason that it was refused.
    pub(super) fn draw(
        &self,
        by: &Admin,
        (title, about): (&str, &str),
        refusal: Option<&Error>,
        content: Markup,
    ) -> Response {
        let (app, lang) = (&self.app, self.app.lang());
        let cookie = app.cookie(&self.headers, COOKIE);
        let addressed = cookie.as_ref().map_or("", |cookie| cookie.reveal());
        let content = html! {
            @if let Some(error) = refusal {
                (notice(Tone::Bad, html! { (sentence(error.reason().get(lang))) }))
            } @else if let Some(news) = addressed.strip_prefix(&self.reader(by)) {
                (PreEscaped(news))
            }
            (content)
        };
        let screen = html::screen(lang, title, about, app.has_session(&self.headers), content);
        let status = refusal.map_or(StatusCode::OK, |_| StatusCode::UNPROCESSABLE_ENTITY);
        let cleared = cookie.map(|_| [app.set_cookie(COOKIE, "", Duration::ZERO)]);
        (status, cleared, screen).into_response()
    }

    /// News is for whoever acted, on that screen: another person may have signed in on this
    /// browser since.
    fn reader(&self, admin: &Admin) -> String {
        let path = self.address.path();
        format!("{:?}", (path, &admin.actor().id, admin.tenant()))
    }
}

/// Reads a form's field in whatever case it was typed, less the spaces around it.
pub(super) fn word<'de, D: Deserializer<'de>>(field: D) -> Result<String, D::Error> {
    Ok(String::deserialize(field)?.trim().to_ascii_lowercase())
}
