//! Finds the events that `trilha::events!` declares.

use anyhow::Result;
use proc_macro2::{TokenStream, TokenTree};
use serde::Serialize;

use crate::plan::Draft;
use crate::syntax::{Rust, punct};

#[derive(Serialize)]
pub struct Event {
    pub name: String,
    /// The payload's type, as written.
    pub payload: String,
    pub file: String,
}

pub fn declared(files: &mut Draft) -> Result<Vec<Event>> {
    let mut paths = [
        files.list("app")?,
        files.list("internal")?,
        files.list("src")?,
    ]
    .concat();
    paths.retain(|path| {
        let stem = path.strip_suffix(".rs");
        stem.is_some_and(|stem| !stem.split('/').any(is_for_tests))
    });
    let mut events = Vec::new();
    for path in &paths {
        let Some(source) = files.peek(path)?.filter(|source| may_declare(source)) else {
            continue;
        };
        let file = Rust::new(path, &source);
        for (name, first, last) in invocations(file.tokens()?).into_iter().flat_map(entries) {
            let payload = file.range(first.span()).start..file.range(last.span()).end;
            events.push(Event {
                name,
                payload: source[payload].to_owned(),
                file: path.clone(),
            });
        }
    }
    Ok(events)
}

fn is_for_tests(module: &str) -> bool {
    matches!(module, "test" | "tests")
}

/// Spares most files the lexer.
fn may_declare(source: &str) -> bool {
    let mut rests = source.split("events").skip(1);
    rests.any(|rest| rest.trim_start().starts_with('!'))
}

/// The input of each `events!` among a module's items, and those of the modules inside it.
fn invocations(module: TokenStream) -> Vec<TokenStream> {
    let tokens: Vec<TokenTree> = module.into_iter().collect();
    let found = tokens.windows(3).flat_map(|window| match window {
        [TokenTree::Ident(name), bang, TokenTree::Group(input)]
            if name == "events" && punct(bang) == Some('!') =>
        {
            vec![input.stream()]
        }
        [TokenTree::Ident(keyword), name, TokenTree::Group(items)]
            if keyword == "mod" && !is_for_tests(&name.to_string()) =>
        {
            invocations(items.stream())
        }
        _ => Vec::new(),
    });
    found.collect()
}

/// Each `"name" => Type`: the name, and the type's first and last tokens.
fn entries(list: TokenStream) -> Vec<(String, TokenTree, TokenTree)> {
    let name = |token: &TokenTree| match token {
        TokenTree::Literal(literal) => match syn::Lit::new(literal.clone()) {
            syn::Lit::Str(text) => Some(text.value()),
            _ => None,
        },
        _ => None,
    };
    // A type may hold commas, but no string.
    let tokens: Vec<TokenTree> = list.into_iter().collect();
    let entries = tokens
        .chunk_by(|_, next| name(next).is_none())
        .filter_map(|entry| {
            let last = entry.iter().rfind(|token| punct(token) != Some(','))?;
            Some((name(&entry[0])?, entry.get(3)?.clone(), last.clone()))
        });
    entries.collect()
}
