//! One entry: its facts, its attempts and its payload.

use std::borrow::Cow;

use maud::{Markup, html};

use super::{query, state_badge};
use crate::Lang;
use crate::html::{Tone, action_button, badge, code_block, link_with, moment};
use crate::inbox::{Detail, Filter, State, Try};

/// Larger payloads are shown as they came.
const INDENTED_BYTES: usize = 32 * 1024;
const DEEPEST_INDENT: usize = 16;

pub(super) fn draw(lang: Lang, detail: &Detail, filter: &Filter) -> Markup {
    let entry = &detail.entry;
    let replay = match entry.state {
        State::Pending => lang.pick("Try now", "Tentar agora"),
        State::Done | State::Dead => lang.pick("Replay", "Reprocessar"),
    };
    html! {
        p { a href=(link_with(&query(filter))) { (lang.pick("← All events", "← Todos os eventos")) } }
        section.card {
            header {
                h2 { (entry.event_type) " " (state_badge(lang, entry.state)) }
                @if entry.size.is_some() {
                    @let class = if entry.state == State::Dead { "primary" } else { "" };
                    (action_button(class, replay, "replay", &[("id", &entry.id)]))
                }
            }
            dl {
                dt { (lang.pick("Provider", "Provedor")) } dd { (entry.provider) }
                dt { (lang.pick("Event id", "Id do evento")) } dd { code { (entry.event_id) } }
                dt { (lang.pick("Entry", "Entrada")) } dd { code { (entry.id) } }
                dt { (lang.pick("Received", "Recebido")) } dd { (moment(entry.received)) }
            }
        }
        @if !detail.attempts.is_empty() { (attempts(lang, &detail.attempts)) }
        section.card {
            header { h2 { "Payload" } @if let Some(size) = entry.size { small { (size) " bytes" } } }
            @if entry.size.is_some() {
                (code_block(lang, indented(detail.data.get()).as_bytes()))
            } @else {
                p.muted { (lang.pick(
                    "Retention has deleted it. A repeat is still recognised.",
                    "A retenção o apagou. Uma repetição ainda é reconhecida.",
                )) }
            }
        }
    }
}

fn attempts(lang: Lang, attempts: &[Try]) -> Markup {
    let [time, took, result] =
        lang.pick(["Time", "Took", "Result"], ["Hora", "Duração", "Resultado"]);
    html! {
        section.card {
            header { h2 { (lang.pick("Attempts", "Tentativas")) } }
            table {
                thead { tr { th { (time) } th { (took) } th { (result) } } }
                tbody {
                    @for attempt in attempts.iter().rev() {
                        tr {
                            td data-label=(time) { (moment(attempt.at)) }
                            td data-label=(took) { (attempt.duration_ms) " ms" }
                            td.wide data-label=(result) {
                                @match &attempt.error {
                                    Some(error) => (code_block(lang, error.as_bytes())),
                                    None => (badge(Tone::Good, lang.pick("handled", "tratado"))),
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}

/// Lays JSON out by its punctuation, which keeps its key order and its numbers as they were sent.
fn indented(json: &str) -> Cow<'_, str> {
    if json.len() > INDENTED_BYTES {
        return json.into();
    }
    let (mut out, mut depth) = (String::new(), 0_usize);
    let new_line = |out: &mut String, depth: usize| {
        out.push('\n');
        out.push_str(&"  ".repeat(depth.min(DEEPEST_INDENT)));
    };
    let (mut in_string, mut escaped, mut just_opened) = (false, false, false);
    for c in json.chars() {
        if in_string {
            in_string = escaped || c != '"';
            escaped = !escaped && c == '\\';
            out.push(c);
        } else if !c.is_whitespace() {
            let closes = matches!(c, '}' | ']');
            depth = depth.saturating_sub(closes.into());
            if closes != just_opened {
                new_line(&mut out, depth);
            }
            out.push(c);
            (in_string, just_opened) = (c == '"', matches!(c, '{' | '['));
            depth += usize::from(just_opened);
            match c {
                ',' => new_line(&mut out, depth),
                ':' => out.push(' '),
                _ => {}
            }
        }
    }
    out.into()
}

#[cfg(test)]
mod tests {
    use super::indented;

    #[test]
    fn layout_changes_only_the_space_between_values() {
        let json = r#"{"z" :1.10, "a":[ ],"s":"\"{,:\\","l":[{"k":null}]}"#;
        let lines = [
            "{",
            r#"  "z": 1.10,"#,
            r#"  "a": [],"#,
            r#"  "s": "\"{,:\\","#,
            r#"  "l": ["#,
            "    {",
            r#"      "k": null"#,
            "    }",
            "  ]",
            "}",
        ];
        assert_eq!(indented(json), lines.join("\n"));
    }
}
