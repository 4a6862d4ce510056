//! The names that a new app may have.

use anyhow::Result;
use heck::{ToKebabCase, ToSnakeCase};

use crate::error::refuse;
use crate::lang::tr;
use crate::syntax::is_identifier;

/// Names that cargo keeps for itself, or that generated code needs for another crate.
const TAKEN: [&str; 21] = [
    "alloc",
    "axum",
    "build",
    "clippy",
    "core",
    "deps",
    "examples",
    "incremental",
    "maud",
    "proc_macro",
    "rustfmt",
    "schemars",
    "serde",
    "serde_json",
    "sqlx",
    "std",
    "test",
    "tokio",
    "tracing",
    "trilha",
    "trilha_runtime",
];

/// Short enough that generated lines which hold the name stay as rustfmt would write them.
const LONGEST_NAME: usize = 32;

pub fn check(name: &str) -> Result<()> {
    let is_usable = |name: &str| {
        let library = name.replace('-', "_");
        name.is_ascii()
            && name.len() <= LONGEST_NAME
            && library == library.to_snake_case()
            && is_identifier(&library)
            && !TAKEN.contains(&library.as_str())
    };
    if is_usable(name) {
        return Ok(());
    }
    let plain: String = name
        .to_kebab_case()
        .chars()
        .filter(char::is_ascii)
        .take(LONGEST_NAME - 4)
        .collect();
    let plain = plain.trim_matches('-');
    let candidates = [
        plain.to_owned(),
        format!("{plain}-app"),
        format!("app-{plain}"),
    ];
    let better = candidates
        .iter()
        .find(|name| is_usable(name))
        .map_or("my-app", String::as_str);
    Err(refuse(
        tr!(
            "`{name}` cannot be the name of an app's crate",
            "`{name}` não serve de nome para o crate de um app"
        ),
        tr!(
            "try `trilha new {better}`",
            "experimente `trilha new {better}`"
        ),
    ))
}
