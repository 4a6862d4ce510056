//! Keeps every write inside the app.

use std::path::{Component, Path, PathBuf};

use anyhow::Result;

use crate::error::{refuse, unreadable};
use crate::lang::tr;
use crate::limits;

/// Whether `path` is relative, goes only downwards and stays out of `.git/`.
pub fn is_plain(path: &str) -> bool {
    let is_plain_name = |name: &str| {
        !matches!(name, "" | "." | "..")
            && !name.eq_ignore_ascii_case(".git")
            && name == name.trim()
            && !name.contains(|c: char| c.is_control() || "\\:\"".contains(c))
    };
    path.split('/').all(is_plain_name) && path.split('/').count() <= limits::NESTING
}

/// Where a write to `path` lands, from the canonical `root`, once links are followed.
/// Deleting a link deletes the link, so `follow_last` is false for that.
pub fn resolve(root: &Path, path: &str, follow_last: bool) -> Result<PathBuf> {
    let mut target = root.to_owned();
    let mut names = path.split('/').peekable();
    while let Some(name) = names.next() {
        target.push(name);
        if (follow_last || names.peek().is_some()) && target.is_symlink() {
            target = target
                .canonicalize()
                .map_err(|error| unreadable(path, error))?;
        }
    }
    match target.strip_prefix(root) {
        Ok(inside) if is_plain(path) && is_plain(&slashed(inside)) => Ok(inside.to_owned()),
        _ => Err(refuse(
            tr!(
                "{path} leads outside the app or into .git, where Trilha writes nothing",
                "{path} leva para fora do app ou para dentro de .git, onde o Trilha nada escreve"
            ),
            tr!(
                "keep the real file inside the app, and link to it from elsewhere",
                "mantenha o arquivo real dentro do app e aponte os links para ele"
            ),
        )),
    }
}

pub fn slashed(path: &Path) -> String {
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

/// The way from the folder `from` to `to`; both are canonical.
pub fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from
        .components()
        .zip(to.components())
        .take_while(|(a, b)| a == b)
        .count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(to.components().skip(shared)).collect();
    if way.as_os_str().is_empty() {
        ".".into()
    } else {
        way
    }
}
