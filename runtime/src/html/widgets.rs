//! Small pieces that several screens share. All text is escaped.

use jiff::Timestamp;
use maud::{Markup, html};

use crate::Lang;

/// How much of a payload a page shows.
const SHOWN_BYTES: usize = 64 * 1024;

/// The colour of a badge or notice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    /// It worked.
    Good,
    /// It is under way, or needs a look.
    Warn,
    /// It failed.
    Bad,
    /// It is over, and nothing is to be done.
    Plain,
}

impl Tone {
    fn class(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Warn => "warn",
            Self::Bad => "bad",
            Self::Plain => "plain",
        }
    }
}

/// A state, as a coloured word.
pub fn badge(tone: Tone, word: &str) -> Markup {
    html! { span.badge.(tone.class()) { (word) } }
}

/// A message above the content.
pub fn notice(tone: Tone, content: Markup) -> Markup {
    let role = if tone == Tone::Bad { "alert" } else { "status" };
    html! { div.notice.(tone.class()) role=(role) { (content) } }
}

/// What stands in for a list with nothing in it.
pub fn empty(heading: &str, hint: Markup) -> Markup {
    html! { div.empty { strong { (heading) } div.muted { (hint) } } }
}

/// An error's reason as a sentence.
pub fn sentence(reason: &str) -> String {
    let mut letters = reason.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).chain(['.']).collect()
}

/// A time, to the second, in UTC.
pub fn moment(at: Timestamp) -> Markup {
    html! { time datetime=(at) title="UTC" { (at.strftime("%Y-%m-%d %H:%M:%S")) } }
}

/// The prefix and the end of an id, which is enough to tell it from its neighbours.
pub fn short_id(id: &str) -> Markup {
    let (prefix, rest) = id.split_once('_').unwrap_or(("", id));
    let end = rest.get(rest.len().saturating_sub(6)..).unwrap_or(rest);
    html! { code title=(id) { (prefix) "_…" (end) } }
}

/// A value to paste elsewhere: one click selects it all.
pub fn copyable(value: &str) -> Markup {
    html! { code.copy tabindex="0" { (value) } }
}

/// Bytes as text, cut short if there are very many.
pub fn code_block(lang: Lang, bytes: &[u8]) -> Markup {
    let shown = &bytes[..bytes.len().min(SHOWN_BYTES)];
    html! {
        pre tabindex="0" { (String::from_utf8_lossy(shown).replace('\0', "\u{2400}")) }
        @if shown.len() < bytes.len() {
            p.muted {
                (lang.pick("Showing the first ", "Mostrando os primeiros ")) (shown.len())
                (lang.pick(" of ", " de ")) (bytes.len()) " bytes."
            }
        }
    }
}

/// A button that posts `action` and `fields` to the page that it is on.
pub fn action_button(class: &str, label: &str, action: &str, fields: &[(&str, &str)]) -> Markup {
    html! {
        form.inline method="post" {
            input type="hidden" name="action" value=(action);
            @for (name, value) in fields { input type="hidden" name=(name) value=(value); }
            button class=(class) { (label) }
        }
    }
}

/// A labelled choice among `(value, text)` pairs.
pub fn select<'a>(
    label: &str,
    name: &str,
    chosen: &str,
    options: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Markup {
    html! {
        label {
            (label)
            select name=(name) {
                @for (value, text) in options { option value=(value) selected[value == chosen] { (text) } }
            }
        }
    }
}

/// A link to the page itself with this query, less the pairs whose value is empty.
pub fn link_with(query: &[(&str, &str)]) -> String {
    let pairs = query.iter().filter(|(_, value)| !value.is_empty());
    let mut link = url::form_urlencoded::Serializer::for_suffix("?".to_owned(), 1);
    link.extend_pairs(pairs).finish()
}

/// Links to a list's first and next pages. `query` is what the links keep; `name` is the cursor's
/// parameter, `current` its value now, and `next` its value for the following page.
pub fn pager(
    lang: Lang,
    query: &[(&str, &str)],
    name: &str,
    current: Option<&str>,
    next: Option<&str>,
) -> Markup {
    html! {
        @if current.is_some() || next.is_some() {
            nav.pager {
                @if current.is_some() { a href=(link_with(query)) { (lang.pick("← Newest", "← Mais recentes")) } }
                @if let Some(next) = next {
                    a rel="next" href=(link_with(&[query, &[(name, next)]].concat())) {
                        (lang.pick("Older →", "Mais antigos →"))
                    }
                }
            }
        }
    }
}
