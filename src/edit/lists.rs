//! Files of one entry a line: `.env` and ignore files.

use crate::text;

/// Adds each `NAME=value` whose name the file does not set.
pub fn add_variables(source: &str, variables: &[String]) -> String {
    fn name(line: &str) -> Option<&str> {
        line.split_once('=')?.0.split_whitespace().next_back()
    }
    add_missing(source, variables, |text, variable| {
        let mut lines = text
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'));
        lines.any(|line| name(line) == name(variable))
    })
}

/// Adds each pattern that the file lacks. `.env/` is no cover for `.env`: it matches only a folder.
pub fn add_patterns(source: &str, patterns: &[String]) -> String {
    add_missing(source, patterns, |text, pattern| {
        let pattern = pattern.trim_start_matches('/');
        let is_same = |line: &&str| {
            let line = line.trim_start_matches(['!', '/']).trim_end_matches(' ');
            line == pattern || Some(line) == pattern.strip_suffix('/')
        };
        text.lines()
            .rfind(is_same)
            .is_some_and(|last| !last.starts_with('!'))
    })
}

fn add_missing(source: &str, entries: &[String], has: fn(&str, &str) -> bool) -> String {
    let plain = text::plain(source);
    let missing: Vec<&str> = entries
        .iter()
        .map(String::as_str)
        .filter(|entry| !has(&plain, entry))
        .collect();
    let lines = missing.join("\n");
    match source.char_indices().next_back() {
        _ if missing.is_empty() => source.to_owned(),
        Some((last, _)) if !plain.is_empty() => text::insert_below(source, last, &lines),
        _ => format!("{source}{lines}\n"),
    }
}
