//! Small questions about Rust tokens.

use proc_macro2::TokenTree;

pub fn punct(token: &TokenTree) -> Option<char> {
    match token {
        TokenTree::Punct(punct) => Some(punct.as_char()),
        _ => None,
    }
}

/// Whether `name` can name an item in every edition.
pub fn is_identifier(name: &str) -> bool {
    name != "gen" && syn::parse_str::<syn::Ident>(name).is_ok_and(|ident| ident == name)
}
