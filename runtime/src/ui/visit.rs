//! What an operator's screen does around its content: the frame, and the notice after a form.

use std::time::Duration;

use axum::extract::{FromRequestParts, OriginalUri};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};

use crate::html::{self, Tone, notice, sentence};
use crate::{App, Error};

const COOKIE: &str = "trilha_notice";
const COOKIE_LIFETIME: Duration = Duration::from_mins(1);

/// One request to a screen.
pub(super) struct Visit {
    pub(super) app: App,
    pub(super) headers: HeaderMap,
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

    /// Redirects to the screen with `query`, where `news` is shown once.
    pub(super) fn done(&self, query: &str, tone: Tone, news: &str) -> Response {
        let mark = if tone == Tone::Good { '+' } else { '?' };
        let news = format!("{mark}{news}");
        let cookie = self.app.set_cookie(COOKIE, &news, COOKIE_LIFETIME);
        let next = [self.address.path(), query.trim_end_matches('?')].concat();
        ([cookie], Redirect::to(&next)).into_response()
    }

    /// The screen, below the news of the last form or, with 422, the reason that it was refused.
    pub(super) fn draw(
        &self,
        title: &str,
        about: &str,
        refusal: Option<&Error>,
        content: Markup,
    ) -> Response {
        let (app, lang) = (&self.app, self.app.lang());
        let cookie = app.cookie(&self.headers, COOKIE);
        let news = cookie
            .as_ref()
            .and_then(|it| it.reveal().split_at_checked(1));
        let content = html! {
            @if let Some(error) = refusal {
                (notice(Tone::Bad, html! { (sentence(error.reason().get(lang))) }))
            } @else if let Some((mark, news)) = news {
                (notice(if mark == "+" { Tone::Good } else { Tone::Warn }, html! { (news) }))
            }
            (content)
        };
        let screen = html::screen(lang, title, about, app.has_session(&self.headers), content);
        let status = refusal.map_or(StatusCode::OK, |_| StatusCode::UNPROCESSABLE_ENTITY);
        let cleared = news.map(|_| [app.set_cookie(COOKIE, "", Duration::ZERO)]);
        (status, cleared, screen).into_response()
    }
}
