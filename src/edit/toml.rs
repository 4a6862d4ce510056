//! Splices keys and list items into TOML, in whichever form the table was written.
//!
//! Each removal is the exact inverse of its insertion.

use std::ops::Range;

use toml_edit::{Array, Item, Key, Table, TableLike, Value};

use crate::text;

type Span = Range<usize>;

/// The place where the keys of a table are written: under a header or between braces.
struct Home<'a> {
    item: &'a Item,
    /// The dotted keys that lead from there to the table.
    prefix: String,
}

fn home<'a>(root: &'a Item, path: &[&str]) -> Home<'a> {
    let mut home = Home {
        item: root,
        prefix: String::new(),
    };
    let mut item = root;
    for key in path {
        item = &item[key];
        if item.as_table_like().is_some_and(TableLike::is_dotted) {
            home.prefix += &format!("{}.", Key::new(*key));
        } else {
            home = Home {
                item,
                prefix: String::new(),
            };
        }
    }
    home
}

pub fn get<'a>(root: &'a Item, path: &[&str]) -> Option<&'a Item> {
    path.iter().try_fold(root, |item, key| item.get(key))
}

/// The values written in `item`, in order, each with the first of its keys.
fn values(item: &Item) -> Vec<(&str, Span)> {
    let values = item
        .as_table_like()
        .map(TableLike::get_values)
        .unwrap_or_default();
    let mut values: Vec<(&str, Span)> = (values.into_iter())
        .filter_map(|(keys, value)| Some((keys.first()?.get(), value.span()?)))
        .collect();
    values.sort_by_key(|(_, span)| span.start);
    values
}

/// Whether a key of the table at `path` would need a new `[header]`.
pub fn lacks_header(root: &Item, path: &[&str]) -> bool {
    get(root, path).is_none_or(|item| {
        item.as_table()
            .is_some_and(|table| table.is_implicit() && !table.is_dotted())
    })
}

/// Adds `key = value` to the table at `path`; in order, if its keys are sorted.
pub fn insert_key(source: &str, root: &Item, path: &[&str], key: &str, value: &str) -> String {
    let entry = format!("{} = {value}", Key::new(key));
    let table = get(root, path).filter(|_| !lacks_header(root, path));
    let Some(table) = table else {
        let lines = format!("\n[{}]\n{entry}", path.join("."));
        return text::insert_below(source, source.trim_end().len(), &lines);
    };
    let home = home(root, path);
    let entry = format!("{}{entry}", home.prefix);
    let start = home.item.span().map_or(0, |span| span.start);
    let values = values(table);
    if home.item.is_inline_table() {
        return match values.last() {
            Some((_, last)) => text::splice(source, last.end..last.end, &format!(", {entry}")),
            None => text::splice(source, start + 1..start + 1, &entry),
        };
    }
    let in_order =
        path.len() == 1 && home.prefix.is_empty() && values.is_sorted_by_key(|(key, _)| *key);
    let above = values.iter().rfind(|(other, _)| !in_order || *other < key);
    let anchor = above.map_or(start..start, |(_, span)| span.clone());
    let indentation = text::indentation(source, anchor.start);
    text::insert_below(source, anchor.end, &format!("{indentation}{entry}"))
}

/// Takes out a `key = value`. A value that has become a table of its own stays.
pub fn remove_key(source: &str, root: &Item, path: &[&str], key: &str) -> Option<String> {
    let (key, item) = get(root, path)?.as_table_like()?.get_key_value(key)?;
    if item.as_table_like().is_some_and(TableLike::is_dotted) {
        return None;
    }
    let value = item.as_value()?.span()?;
    let home = home(root, path);
    if home.item.is_inline_table() {
        let siblings = values(home.item).into_iter().map(|(_, span)| span);
        return Some(remove_member(
            source,
            key.span()?.start..value.end,
            siblings,
        ));
    }
    let start =
        text::line_start(source, value.start) + text::indentation(source, value.start).len();
    Some(text::cut(source, start..value.end))
}

/// Takes out the header of an empty table, and the blank line above it.
pub fn remove_header(source: &str, table: &Table) -> Option<String> {
    let start = table
        .span()
        .filter(|_| table.get_values().is_empty())?
        .start;
    let end = start + source[start..].find(']')? + 1;
    let above = text::line_start(source, text::line_start(source, start).checked_sub(1)?);
    let start = if source[above..start].trim().is_empty() {
        above
    } else {
        start
    };
    Some(text::cut(source, start..end))
}

pub fn push(source: &str, list: &Array, word: &str) -> String {
    let word = Value::from(word).to_string();
    let Some(last) = list.iter().last().and_then(Value::span) else {
        let inside = list.span().map_or(0, |span| span.start + 1);
        return text::splice(source, inside..inside, &word);
    };
    let rest = &source[last.end..text::line_end(source, last.end)];
    let has_own_line = text::starts_line(source, last.start)
        && rest
            .strip_prefix(',')
            .is_some_and(|rest| rest.trim().is_empty() || rest.trim().starts_with('#'));
    if has_own_line {
        let indentation = text::indentation(source, last.start);
        text::insert_below(source, last.end, &format!("{indentation}{word},"))
    } else {
        text::splice(source, last.end..last.end, &format!(", {word}"))
    }
}

pub fn pull(source: &str, list: &Array, word: &str) -> Option<String> {
    let member = list
        .iter()
        .find(|value| value.as_str() == Some(word))?
        .span()?;
    Some(remove_member(
        source,
        member,
        list.iter().filter_map(Value::span),
    ))
}

/// Takes one of the comma-separated members out of brackets or braces, with one comma.
fn remove_member(source: &str, member: Span, siblings: impl Iterator<Item = Span>) -> String {
    let previous = siblings.take_while(|span| span.end <= member.start).last();
    let joined = previous.filter(|span| !source[span.end..member.start].contains('\n'));
    if let Some(previous) = joined {
        return text::splice(source, previous.end..member.end, "");
    }
    match source[member.end..].trim_start().strip_prefix(',') {
        Some(rest) => text::cut(source, member.start..source.len() - rest.len()),
        None => text::splice(source, member, ""),
    }
}
