//! Files of one entry a line: `.env` and ignore files.

use crate::text;

/// Adds each `NAME=value` whose name the file does not set.
pub fn add_variables(source: &str, variables: &[String]) -> String {
    add_missing(source, variables, |line| {
        let line = line.strip_prefix("export").unwrap_or(line);
        line.split('=').next().unwrap_or(line).trim()
    })
}

pub fn add_patterns(source: &str, patterns: &[String]) -> String {
    add_missing(source, patterns, |line| line.trim_matches('/'))
}

fn add_missing(source: &str, entries: &[String], key: fn(&str) -> &str) -> String {
    let plain = text::plain(source);
    let is_missing = |entry: &&String| !plain.lines().any(|line| key(line.trim()) == key(entry));
    let missing: Vec<String> = entries.iter().filter(is_missing).cloned().collect();
    let lines = missing.join("\n");
    match source.char_indices().next_back() {
        _ if missing.is_empty() => source.to_owned(),
        Some((last, _)) if !plain.is_empty() => text::insert_below(source, last, &lines),
        _ => format!("{source}{lines}\n"),
    }
}
