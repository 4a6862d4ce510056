//! Signing in with the admin token, or in dev with the link printed at start-up.

use std::time::Duration;

use axum::extract::{Form, Query};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use maud::html;
use ring::digest;
use serde::Deserialize;

use super::route::CrossSiteChecked;
use super::{Actor, App, Route};
use crate::html::{self, SIGN_OUT_PATH, Tone};
use crate::secret::random_bytes;
use crate::{Page, Secret};

const PATH: &str = "/_trilha/sign-in";
const COOKIE: &str = "trilha_session";
const SESSION: Duration = Duration::from_hours(12);

pub(super) fn routes() -> [Route; 2] {
    [
        Route::page(PATH, get(follow_link).post(submit)),
        Route::endpoint(SIGN_OUT_PATH, post(sign_out)),
    ]
}

/// Whether the request carries a live session. A browser sends the cookie by itself, so it counts
/// only on routes that refuse cross-site posts.
pub(super) fn is_signed_in(app: &App, parts: &Parts) -> bool {
    parts.extensions.get::<CrossSiteChecked>().is_some() && app.has_session(&parts.headers)
}

impl App {
    /// Whether these headers hold the cookie of a live sign-in, and so can sign out.
    pub fn has_session(&self, headers: &HeaderMap) -> bool {
        let session = self.cookie(headers, COOKIE);
        session.is_some() && session == fingerprint(self)
    }
}

/// What a session holds, so that it ends when the token changes.
fn fingerprint(app: &App) -> Option<Secret> {
    let token = app.config().admin_token.as_ref()?;
    Some(hex::encode(digest::digest(&digest::SHA256, token.reveal().as_bytes())).into())
}

/// In dev, the path of a link that signs in once.
pub(super) fn one_time_link(app: &App) -> Option<String> {
    if !app.is_dev() || app.config().admin_token.is_none() {
        return None;
    }
    let code = hex::encode(random_bytes::<16>());
    *app.0.sign_in_code.lock().expect("never poisoned") = Some(Secret::new(&code));
    Some(format!("{PATH}?code={code}"))
}

#[derive(Deserialize)]
struct Link {
    code: Option<Secret>,
}

async fn follow_link(app: App, Query(link): Query<Link>) -> Response {
    let Some(code) = link.code else {
        return form(&app, "", None).into_response();
    };
    let mut unused = app.0.sign_in_code.lock().expect("never poisoned");
    if unused.take_if(|unused| *unused == code).is_some() {
        return start_session(&app, "");
    }
    let spent = app.lang().pick(
        "That link is used or out of date. Restart the app for a new one, or use the token.",
        "Esse link já foi usado ou expirou. Reinicie o app para ter outro, ou use o token.",
    );
    (StatusCode::UNAUTHORIZED, form(&app, "", Some(spent))).into_response()
}

#[derive(Deserialize)]
struct Credentials {
    token: Secret,
    #[serde(default)]
    next: String,
}

async fn submit(app: App, Form(sent): Form<Credentials>) -> Response {
    if app.config().admin_token.as_ref() == Some(&sent.token) {
        return start_session(&app, &sent.next);
    }
    Actor::new("anonymous").audit("sign_in.refused", "admin");
    let wrong = app.lang().pick(
        "That is not the admin token.",
        "Esse não é o token de administração.",
    );
    (
        StatusCode::UNAUTHORIZED,
        form(&app, &sent.next, Some(wrong)),
    )
        .into_response()
}

fn start_session(app: &App, next: &str) -> Response {
    Actor::new("admin").audit("sign_in", "admin");
    let session = fingerprint(app);
    let cookie = app.set_cookie(COOKIE, session.as_ref().map_or("", Secret::reveal), SESSION);
    // Only a path of this site: `//host` and `/\host` would lead a browser away.
    let local = next.starts_with('/')
        && !next[1..].starts_with(['/', '\\'])
        && next.bytes().all(|byte| byte.is_ascii_graphic());
    ([cookie], Redirect::to(if local { next } else { home(app) })).into_response()
}

async fn sign_out(app: App) -> Response {
    let cookie = app.set_cookie(COOKIE, "", Duration::ZERO);
    ([cookie], Redirect::to(PATH)).into_response()
}

/// The app's first page, which is `/` if that is a page.
fn home(app: &App) -> &str {
    app.pages().first().map_or("/", String::as_str)
}

/// The form, which leads on to `next`.
pub(super) fn form(app: &App, next: &str, refusal: Option<&str>) -> Page {
    let lang = app.lang();
    let title = lang.pick("Sign in", "Entrar");
    let content = html! {
        @if let Some(refusal) = refusal { (html::notice(Tone::Bad, html! { (refusal) })) }
        @if app.config().admin_token.is_some() {
            form method="post" action=(PATH) {
                input type="hidden" name="next" value=(next);
                label {
                    (lang.pick("Admin token", "Token de administração"))
                    input type="password" name="token" required autofocus autocomplete="current-password";
                    small { (lang.pick("The value of ", "O valor de ")) code { "TRILHA_ADMIN_TOKEN" } }
                }
                button.primary { (title) }
            }
        } @else {
            p { (lang.pick(
                "This screen is closed. To open it, set TRILHA_ADMIN_TOKEN, or sign in through the app.",
                "Esta tela está fechada. Para abri-la, defina TRILHA_ADMIN_TOKEN ou entre pelo app.",
            )) }
        }
    };
    html::dialog(title, content)
}
