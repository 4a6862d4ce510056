//! The kinds of parameter, and the values that each takes.

use std::collections::HashMap;

use heck::{ToPascalCase, ToSnakeCase};
use minijinja::Value;
use serde::Deserialize;

use crate::lang::tr;
use crate::syntax::is_identifier;

/// Names that generated code uses for itself, and a type of the same name would hide.
const TAKEN_TYPES: [&str; 12] = [
    "App",
    "Box",
    "Err",
    "Hooks",
    "JsonSchema",
    "None",
    "Ok",
    "Option",
    "Result",
    "Some",
    "String",
    "Vec",
];

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Text,
    Name,
    Names,
}

impl Kind {
    /// The value without stray spaces, or the reason why it cannot be one.
    pub fn clean(self, value: &str) -> Result<String, String> {
        let value = value.trim();
        match self {
            Self::Text => check_text(value).map(|()| value.to_owned()),
            Self::Name if is_name(value) && !value.contains('.') => Ok(value.to_owned()),
            Self::Name => Err(tr!(
                "give letters, digits, `-` and `_`, starting with a letter, and no Rust keyword",
                "use letras, dígitos, `-` e `_`, começando por letra, e nenhuma palavra reservada de Rust"
            )),
            Self::Names => {
                let names: Vec<&str> = value
                    .split(',')
                    .map(str::trim)
                    .filter(|name| !name.is_empty())
                    .collect();
                check_names(&names).map(|()| names.join(","))
            }
        }
    }

    pub fn for_template(self, value: &str) -> Value {
        match self {
            Self::Names => value.split(',').map(Value::from).collect(),
            Self::Text | Self::Name => value.into(),
        }
    }
}

/// Refuses what would end a string or a line, or be read as a `format!` argument.
fn check_text(value: &str) -> Result<(), String> {
    let reorders_text = |c: char| matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    match value
        .chars()
        .find(|c| c.is_control() || reorders_text(*c) || "\"\\{}".contains(*c))
    {
        Some(odd) => Err(tr!(
            "leave out {odd:?}, which would not stay text in generated code",
            "retire {odd:?}, que deixaria de ser texto no código gerado"
        )),
        None => Ok(()),
    }
}

fn is_name(name: &str) -> bool {
    let is_word = |word: &str| {
        word.contains(|c: char| c.is_ascii_alphanumeric())
            && word
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.split('.').all(is_word)
        && is_identifier(&name.to_snake_case())
}

fn check_names(names: &[&str]) -> Result<(), String> {
    let mut types = HashMap::new();
    for name in names {
        let type_name = name.to_pascal_case();
        if !is_name(name) || TAKEN_TYPES.contains(&type_name.as_str()) {
            return Err(tr!(
                "`{name}` cannot name a Rust type; write names such as `order.paid`",
                "`{name}` não serve de nome para um tipo Rust; escreva nomes como `pedido.pago`"
            ));
        }
        if let Some(first) = types.insert(type_name.clone(), name) {
            return Err(tr!(
                "`{first}` and `{name}` would both be the type `{type_name}`; change one",
                "`{first}` e `{name}` seriam o mesmo tipo, `{type_name}`; mude um deles"
            ));
        }
    }
    if names.is_empty() {
        return Err(tr!("give at least one name", "informe ao menos um nome"));
    }
    Ok(())
}
