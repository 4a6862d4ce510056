//! Generated files, each with a base copy that tells the user's edits from Trilha's.

use anyhow::Result;

use super::Remarks;
use crate::edit::merge;
use crate::error::refuse;
use crate::lang::tr;
use crate::plan::{Draft, Note};
use crate::text;

pub fn base(path: &str) -> String {
    format!(".trilha/base/{path}")
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Untouched,
    Edited,
    Conflicted,
    Missing,
}

pub fn state(files: &mut Draft, path: &str) -> Result<State> {
    Ok(match (files.read(path)?, files.read(&base(path))?) {
        (None, _) => State::Missing,
        (Some(now), Some(base)) if text::same(&now, &base) => State::Untouched,
        (Some(now), _) if merge::has_markers(&now) => State::Conflicted,
        _ => State::Edited,
    })
}

/// Whether `contents` differs from what was last generated for `path`.
pub fn is_behind(files: &mut Draft, path: &str, contents: &str) -> Result<bool> {
    Ok(!files
        .read(&base(path))?
        .is_some_and(|base| text::same(&base, contents)))
}

/// Writes a new file, and says whether it did: an identical one is adopted as it is.
/// `owner` is the recipe, if any, that wrote a file there before.
pub fn create(files: &mut Draft, path: &str, contents: &str, owner: Option<&str>) -> Result<bool> {
    match files.read(path)? {
        None => files.write(path, contents.to_owned()).map(|()| true),
        Some(existing) if text::same(&existing, contents) => Ok(false),
        Some(_) => Err(refuse(
            match owner {
                Some(owner) => tr!(
                    "{path} already exists, written by {owner}",
                    "{path} já existe, escrito por {owner}"
                ),
                None => tr!(
                    "{path} already exists, and no recipe wrote it",
                    "{path} já existe, e nenhuma receita o escreveu"
                ),
            },
            if path.ends_with("/page.rs") {
                tr!(
                    "move it, or put the screen elsewhere with `--at admin`",
                    "mova-o, ou ponha a tela em outro lugar com `--at admin`"
                )
            } else {
                tr!("move it out of the way", "tire-o do caminho")
            },
        )),
    }
}

/// Merges newly generated `contents` into a file generated earlier. A deleted one stays deleted.
pub fn update(files: &mut Draft, path: &str, contents: &str, remarks: &mut Remarks) -> Result<()> {
    if !is_behind(files, path, contents)? {
        return Ok(());
    }
    let old = files.read(&base(path))?.unwrap_or_default();
    if let Some(now) = files.read(path)? {
        let merged = merge::three_way(&old, &now, contents);
        if merged.conflicted {
            remarks.conflicts.push((path.to_owned(), merged.text));
        } else {
            files.write(path, merged.text)?;
            let note = if text::same(&old, &now) {
                tr!("updated", "atualizado")
            } else {
                tr!("merged with your edits", "mesclado com as suas edições")
            };
            files.note(path, Note::Other(note));
        }
    }
    files.rewrite(&base(path), contents.to_owned())
}

/// Lets go of a file that is no longer generated: deleted, unless it holds the user's edits.
pub fn retire(files: &mut Draft, path: &str, remarks: &mut Remarks) -> Result<()> {
    match state(files, path)? {
        State::Untouched | State::Missing => files.delete(path)?,
        State::Edited | State::Conflicted => remarks.warnings.push(tr!(
            "{path} is no longer generated; it has your edits, so it stays",
            "{path} não é mais gerado; como tem edições suas, ele fica"
        )),
    }
    files.delete(&base(path))
}
