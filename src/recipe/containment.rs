//! Checks that a text parameter stays a value in the file where a template put it.
//!
//! The file is rendered twice: with the value, and with its punctuation and spaces blanked.
//! If the two differ in structure, the value was read as more than a value.

use proc_macro2::{TokenStream, TokenTree};
use toml_edit::{Document, Item};

/// `value` with nothing in it that any language gives a meaning to.
pub fn blanked(value: &str) -> String {
    if value.parse::<f64>().is_ok() {
        return value.to_owned();
    }
    value
        .chars()
        .map(|c| if c.is_alphanumeric() { c } else { '_' })
        .collect()
}

/// Whether `real`, bound for the file `path`, has the same structure as `blank`.
pub fn holds(path: &str, real: &str, blank: &str) -> bool {
    let marks = |text: &str, marks: &str| text.matches(|c| marks.contains(c)).count();
    match path.rsplit('.').next() {
        _ if real == blank => true,
        Some("rs") => rust_shape(real) == rust_shape(blank),
        Some("toml") => toml_shape(real) == toml_shape(blank),
        Some("md" | "txt" | "json") => true,
        // SQL, HTML, shell, YAML: with no parser to ask, none of their marks may be added.
        _ => marks(real, "'`$;&|<>#*()") == marks(blank, "'`$;&|<>#*()"),
    }
}

pub fn holds_in_path(real: &str, blank: &str) -> bool {
    real.split('/').count() == blank.split('/').count()
}

fn rust_shape(source: &str) -> Option<String> {
    let mut shape = String::new();
    let mut streams = vec![source.parse::<TokenStream>().ok()?];
    while let Some(stream) = streams.pop() {
        for token in stream {
            shape.push(match token {
                TokenTree::Ident(_) => 'i',
                TokenTree::Literal(_) => 'l',
                TokenTree::Punct(punct) => punct.as_char(),
                TokenTree::Group(group) => {
                    streams.push(group.stream());
                    'g'
                }
            });
        }
    }
    Some(shape)
}

fn toml_shape(source: &str) -> Option<String> {
    fn shape(item: &Item) -> String {
        let members: Vec<String> = match item.as_table_like() {
            Some(table) => table.iter().map(|(_, item)| shape(item)).collect(),
            None => (0..)
                .map_while(|index| item.get(index))
                .map(shape)
                .collect(),
        };
        // A string that ends early, at a quote in the value, is shorter.
        let length = item.as_str().map_or(0, |text| text.chars().count());
        format!("{}{length}({})", item.type_name(), members.join(","))
    }
    Some(shape(Document::parse(source).ok()?.as_item()))
}
