//! Errors that name the cause and the way out.

use std::fmt::{self, Display};
use std::io;

use crate::lang::tr;

#[derive(Clone, Debug)]
pub struct Refusal {
    pub cause: String,
    pub help: String,
}

impl Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.cause)
    }
}

impl std::error::Error for Refusal {}

/// An error that is printed as an `error:` line and a `help:` line.
pub fn refuse(cause: String, help: String) -> anyhow::Error {
    Refusal { cause, help }.into()
}

/// For a file that every app has.
pub fn missing(path: &str) -> anyhow::Error {
    refuse(
        tr!("{path} is missing", "{path} não existe"),
        tr!(
            "restore it from version control",
            "restaure-o do controle de versão"
        ),
    )
}

pub fn unreadable(path: impl Display, error: impl Display) -> anyhow::Error {
    refuse(
        tr!(
            "cannot read {path}: {error}",
            "não foi possível ler {path}: {error}"
        ),
        tr!(
            "check that it exists and that you may read it",
            "confira se ele existe e se você pode lê-lo"
        ),
    )
}

pub fn unwritable(path: impl Display, error: io::Error) -> anyhow::Error {
    refuse(
        tr!(
            "cannot write {path}: {error}",
            "não foi possível escrever {path}: {error}"
        ),
        tr!(
            "check the folder's permissions and the free space, then run the command again",
            "confira as permissões da pasta e o espaço livre, e repita o comando"
        ),
    )
}

/// A fault at a byte of a file, shown with its line and a caret.
pub fn at(path: &str, source: &str, offset: usize, fault: impl Display) -> anyhow::Error {
    const SHOWN: usize = 100;
    let (before, after) = source.split_at(source.floor_char_boundary(offset));
    let line = before.matches('\n').count() + 1;
    let head = before.rsplit('\n').next().unwrap_or_default();
    let head = head.trim_start_matches('\u{feff}');
    let column = head.chars().count();
    let skipped = column.saturating_sub(SHOWN / 2);
    let excerpt: String = (head.chars().skip(skipped))
        .chain(after.lines().next().unwrap_or_default().chars())
        .take(SHOWN)
        .map(|c| if c.is_control() { ' ' } else { c })
        .collect();
    let margin = " ".repeat(column - skipped);
    refuse(
        format!(
            "{path}:{line}:{}: {fault}\n  | {excerpt}\n  | {margin}^",
            column + 1
        ),
        tr!(
            "correct {path}, then run the command again",
            "corrija {path} e repita o comando"
        ),
    )
}

/// Suggests the known name that `typed` most resembles, or else lists them all.
pub fn suggestion(typed: &str, known: &[String]) -> String {
    let typed = typed.to_lowercase();
    let nearest = (known.iter())
        .map(|name| (strsim::jaro_winkler(&typed, name), name))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    match nearest {
        Some((likeness, name)) if likeness > 0.75 => {
            tr!("did you mean `{name}`?", "você quis dizer `{name}`?")
        }
        Some(_) => tr!("choose from: {}", "escolha entre: {}", known.join(", ")),
        None => tr!("there are none to choose from", "não há o que escolher"),
    }
}
