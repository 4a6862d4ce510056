//! Whether the user's own code has come to rely on a crate.

use anyhow::Result;
use rayon::prelude::*;

use crate::limits;
use crate::plan::Draft;
use crate::plan::paths::GENERATED;

const FOLDERS: [&str; 6] = ["src", "app", "internal", "tests", "examples", "benches"];

/// Those of `crates` that some Rust file names.
pub fn named(files: &mut Draft, crates: Vec<String>) -> Result<Vec<String>> {
    if crates.is_empty() {
        return Ok(crates);
    }
    let mut paths = Vec::new();
    for folder in FOLDERS {
        paths.extend(files.list(folder)?);
    }
    paths.retain(|path| path.ends_with(".rs") && path != GENERATED);
    let found = paths
        .par_iter()
        .with_min_len(limits::SHARE)
        .flat_map_iter(|path| {
            // A file that is too large or not text, such as generated bindings, is passed over.
            let source = files.peek(path).ok().flatten().unwrap_or_default();
            crates
                .iter()
                .filter(move |name| names(&source, &name.replace('-', "_")))
        });
    Ok(found.cloned().collect())
}

/// Whether a path or an import starts with `name`, outside comment lines.
fn names(source: &str, name: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    let mut code = source
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    code.any(|line| {
        line.match_indices(name).any(|(at, _)| {
            let (before, after) = (line[..at].trim_end_matches("::"), &line[at + name.len()..]);
            let is_import = before.ends_with("use ") || before.ends_with("extern crate ");
            !before.ends_with(is_in_name)
                && (after.starts_with("::") || is_import && !after.starts_with(is_in_name))
        })
    })
}
