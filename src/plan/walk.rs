//! Finds an app's files on disk.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::Result;
use walkdir::{DirEntry, WalkDir};

use crate::error::{refuse, unreadable};
use crate::lang::tr;
use crate::limits;

/// The files below `folder`, from `root`. Build output and hidden folders are not entered.
pub fn files_below(root: &Path, folder: &str) -> Result<Vec<String>> {
    let mut files = Vec::new();
    let walk = WalkDir::new(root.join(folder))
        .follow_links(true)
        .min_depth(1);
    for entry in walk.into_iter().filter_entry(|entry| !is_foreign(entry)) {
        let entry = match entry {
            // A folder that is not there yet, or a link to nothing, holds no files.
            Err(error) if is_absence(&error) => continue,
            entry => entry.map_err(|error| unreadable(folder, error))?,
        };
        let path = entry.path().strip_prefix(root)?.display();
        if entry.depth() > limits::NESTING {
            let help = tr!("use fewer folders", "use menos pastas");
            return Err(refuse(format!("{path}: {}", limits::too_deep()), help));
        }
        if !entry.file_type().is_dir() {
            files.push(path.to_string());
        }
    }
    Ok(files)
}

fn is_absence(error: &walkdir::Error) -> bool {
    error
        .io_error()
        .is_some_and(|error| error.kind() == ErrorKind::NotFound)
}

fn is_foreign(entry: &DirEntry) -> bool {
    match entry.file_name().to_str() {
        Some("node_modules") => true,
        // `target` is also a fair name for a route, so look for what cargo leaves in its own.
        Some("target") => ["CACHEDIR.TAG", "debug", "release"]
            .iter()
            .any(|name| entry.path().join(name).exists()),
        Some(name) => name.starts_with('.') && name != ".well-known",
        None => false,
    }
}
