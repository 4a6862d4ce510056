//! Pages, and the pieces that the screens are drawn from. Everything works without JavaScript.

mod widgets;

use axum::response::{IntoResponse, Response};
use maud::{DOCTYPE, Markup, PreEscaped, html};

pub use self::widgets::{
    Tone, action_button, badge, code_block, copyable, empty, link_with, moment, notice, pager,
    select, sentence, short_id,
};
use crate::Lang;

pub(crate) const SIGN_OUT_PATH: &str = "/_trilha/sign-out";
/// It reaches only into elements of class `trilha`, so it can sit in any app's layout.
const STYLE: PreEscaped<&str> = PreEscaped(include_str!("style.css"));

/// What a page's handler returns, and what a layout is given.
#[derive(Debug, Clone)]
pub struct Page {
    /// The title of the browser's tab.
    pub title: String,
    /// The HTML.
    pub content: Markup,
}

impl Page {
    /// A page.
    pub fn new(title: impl Into<String>, content: Markup) -> Self {
        let title = title.into();
        Self { title, content }
    }
}

/// Carries a page's title from its handler to its layouts.
#[derive(Debug, Clone, Default)]
pub(crate) struct Title(pub(crate) String);

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        (axum::Extension(Title(self.title)), self.content).into_response()
    }
}

/// What goes in `<head>`: the character set, the viewport, the title and the stylesheet.
pub fn head(title: &str) -> Markup {
    html! {
        meta charset="utf-8";
        meta name="viewport" content="width=device-width, initial-scale=1";
        title { (title) }
        link rel="icon" href="data:,";
        style { "body{margin:0}" (STYLE) }
    }
}

/// The page as a whole document, unless a layout has made it one.
pub(crate) fn document(page: Page, lang: Lang) -> Markup {
    let start = page.content.0.trim_start().get(.."<!doctype".len());
    if start.is_some_and(|start| start.eq_ignore_ascii_case("<!doctype")) {
        return page.content;
    }
    html! { (DOCTYPE) html lang=(lang.tag()) { head { (head(&page.title)) } body { (page.content) } } }
}

/// A small page of one card, such as a sign-in form or an error.
pub(crate) fn dialog(title: &str, content: Markup) -> Page {
    let content = html! {
        style { (STYLE) }
        main.trilha.dialog { section.card { h1 { (title) } (content) } }
    };
    Page::new(title, content)
}

/// An admin screen: a heading, a line about it, and `content`. It brings its own stylesheet, and
/// is never cached.
pub fn screen(
    lang: Lang,
    title: &str,
    about: &str,
    can_sign_out: bool,
    content: Markup,
) -> Response {
    let content = html! {
        style { (STYLE) }
        main.trilha lang=(lang.tag()) {
            header {
                div { h1 { (title) } p.muted { (about) } }
                @if can_sign_out {
                    form method="post" action=(SIGN_OUT_PATH) {
                        button.quiet { (lang.pick("Sign out", "Sair")) }
                    }
                }
            }
            (content)
        }
    };
    let no_store = [(axum::http::header::CACHE_CONTROL, "no-store")];
    (no_store, Page::new(title, content)).into_response()
}
