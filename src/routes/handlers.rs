//! Finds the handlers that a `page.rs` or `route.rs` offers.

use anyhow::Result;
use proc_macro2::{Delimiter, TokenTree};

use crate::error::refuse;
use crate::lang::tr;
use crate::syntax::{Rust, punct};

const METHODS: [&str; 7] = ["get", "post", "put", "patch", "delete", "head", "options"];

/// The HTTP methods for which the file has, or re-exports, a public function.
///
/// Only the top level's tokens are looked at: parsing every body would take most of the time
/// on a large app, and would stop the router being written over a handler still being typed.
pub fn methods(path: &str, source: &str) -> Result<Vec<&'static str>> {
    let tokens: Vec<TokenTree> = Rust::new(path, source).tokens()?.into_iter().collect();
    let mut names = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if !is_word(token, "pub") {
            continue;
        }
        let is_qualifier =
            |token: &&TokenTree| is_word(token, "async") || is_group(token, Delimiter::Parenthesis);
        let mut item = tokens[index + 1..].iter().skip_while(is_qualifier);
        match item.next() {
            Some(keyword) if is_word(keyword, "fn") => names.extend(item.next().and_then(word)),
            Some(keyword) if is_word(keyword, "use") => {
                exported(
                    item.take_while(|token| punct(token) != Some(';'))
                        .cloned()
                        .collect(),
                    &mut names,
                );
            }
            _ => {}
        }
    }
    let found: Vec<&str> = METHODS
        .into_iter()
        .filter(|method| names.iter().any(|name| name == method))
        .collect();
    if found.is_empty() {
        return Err(refuse(
            tr!("{path} has no handler", "{path} não tem nenhum handler"),
            tr!(
                "write a `pub async fn` named for its HTTP method: {}",
                "escreva uma `pub async fn` com o nome do método HTTP: {}",
                METHODS.join(", ")
            ),
        ));
    }
    Ok(found)
}

/// The names that a `use` tree brings in: the last word of each branch.
fn exported(tree: Vec<TokenTree>, names: &mut Vec<String>) {
    let mut lists = vec![tree];
    while let Some(list) = lists.pop() {
        for branch in list.split(|token| punct(token) == Some(',')) {
            match branch.last() {
                Some(TokenTree::Group(group)) => lists.push(group.stream().into_iter().collect()),
                last => names.extend(last.and_then(word)),
            }
        }
    }
}

fn word(token: &TokenTree) -> Option<String> {
    matches!(token, TokenTree::Ident(_)).then(|| token.to_string())
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

fn is_group(token: &TokenTree, delimiter: Delimiter) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == delimiter)
}
