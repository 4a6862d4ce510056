//! Paths from the app's root, and the check that keeps every write inside it.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::error::{refuse, unreadable};
use crate::lang::tr;
use crate::limits;

/// The one file that holds secrets: private to its owner, and never in a diff.
pub const ENV: &str = ".env";
pub const GENERATED: &str = "src/trilha_gen.rs";
pub const LOCK: &str = ".trilha/lock.toml";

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
pub fn resolve(root: &Path, path: &str, follow_last: bool) -> Result<String> {
    let mut target = root.to_owned();
    let mut names = path.split('/').peekable();
    while let Some(name) = names.next() {
        target.push(name);
        match target.symlink_metadata() {
            Ok(found) if found.is_symlink() && (follow_last || names.peek().is_some()) => {
                target = target
                    .canonicalize()
                    .map_err(|error| unreadable(path, error))?;
            }
            Ok(_) => {}
            // What is not there has no links below it.
            Err(_) => target.extend(&mut names),
        }
    }
    match target.strip_prefix(root).map(Path::to_string_lossy) {
        Ok(inside) if is_plain(path) && is_plain(&inside) => Ok(inside.into_owned()),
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

/// The way from the folder `from` to `to`; both are canonical.
pub fn relative(from: &Path, to: &Path) -> PathBuf {
    let way = pathdiff::diff_paths(to, from).filter(|way| !way.as_os_str().is_empty());
    way.unwrap_or(".".into())
}
