//! `.env`, and the ignore files.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::Result;

use super::Remarks;
use crate::edit::lists;
use crate::lang::tr;
use crate::plan::paths::ENV;
use crate::plan::{Draft, Note};
use crate::secret;

/// Adds what is lacking to `.env`, and to the files that keep it and the `ignored` paths out
/// of commits and images.
pub fn write(files: &mut Draft, ignored: &[&str], remarks: &mut Remarks) -> Result<()> {
    let variables = [
        "TRILHA_ENV=dev".to_owned(),
        format!("TRILHA_SECRET={}", secret::generate()?),
        format!("TRILHA_ADMIN_TOKEN={}", secret::generate()?),
    ];
    let mut patterns: Vec<String> = ignored.iter().map(ToString::to_string).collect();
    if files.read(ENV)?.is_some() && is_committed(files.root(), ENV) {
        remarks.warnings.push(tr!(
            ".env is tracked by git, so no secret was put in it; set TRILHA_ENV=dev, and TRILHA_SECRET and TRILHA_ADMIN_TOKEN from `trilha secret`",
            ".env é rastreado pelo git, então nenhum segredo foi posto nele; defina TRILHA_ENV=dev, e TRILHA_SECRET e TRILHA_ADMIN_TOKEN com `trilha secret`"
        ));
    } else {
        extend(files, ENV, |source| {
            lists::add_variables(source, &variables)
        })?;
        patterns.insert(0, format!("/{ENV}"));
    }
    for path in [".gitignore", ".dockerignore"] {
        extend(files, path, |source| lists::add_patterns(source, &patterns))?;
    }
    Ok(())
}

fn extend(files: &mut Draft, path: &str, edit: impl Fn(&str) -> String) -> Result<()> {
    let before = files.read(path)?;
    let after = edit(before.as_deref().unwrap_or_default());
    for _ in before.map_or(usize::MAX, |before| before.lines().count())..after.lines().count() {
        files.note(path, Note::LineAdded);
    }
    files.write(path, after)
}

fn is_committed(root: &Path, path: &str) -> bool {
    let mut git = Command::new("git");
    git.args(["ls-files", "--error-unmatch", path])
        .current_dir(root);
    git.stdout(Stdio::null())
        .stderr(Stdio::null())
        .status()
        .is_ok_and(|status| status.success())
}
