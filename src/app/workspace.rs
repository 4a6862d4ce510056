//! The cargo workspace that a folder belongs to.

use std::path::{Path, PathBuf};

use anyhow::Result;
use glob::{MatchOptions, Pattern};
use toml_edit::{Document, Item};

use crate::plan::paths;
use crate::{limits, syntax, text};

pub struct Workspace {
    pub root: PathBuf,
    manifest: Document<String>,
}

impl Workspace {
    /// The workspace whose root is `folder`.
    pub fn at(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join("Cargo.toml");
        let name = path.display().to_string();
        let Some(source) = text::read(&path, &name, limits::FILE_BYTES)? else {
            return Ok(None);
        };
        let manifest = syntax::toml(&name, &source)?;
        Ok(manifest.contains_key("workspace").then(|| Self {
            root: folder.to_owned(),
            manifest,
        }))
    }

    /// The nearest workspace above `folder` that does not exclude it, as cargo finds it.
    pub fn above(folder: &Path) -> Result<Option<Self>> {
        for ancestor in folder.ancestors().skip(1) {
            if let Some(workspace) =
                Self::at(ancestor)?.filter(|workspace| !workspace.excludes(folder))
            {
                return Ok(Some(workspace));
            }
        }
        Ok(None)
    }

    /// A key of `[workspace.dependencies]` or `[workspace.package]`.
    pub fn shared(&self, table: &str, key: &str) -> Option<&Item> {
        self.manifest.get("workspace")?.get(table)?.get(key)
    }

    /// Whether `members` names `folder`, outright or by a pattern.
    pub fn lists(&self, folder: &Path) -> bool {
        let options = MatchOptions {
            require_literal_separator: true,
            ..MatchOptions::new()
        };
        let path = paths::relative(&self.root, folder);
        self.entries("members").any(|member| {
            let member = member.trim_start_matches("./").trim_end_matches('/');
            Pattern::new(member).is_ok_and(|pattern| pattern.matches_path_with(&path, options))
        })
    }

    /// Whether `folder` is at or below a member named outright, which cargo never excludes.
    pub fn claims(&self, folder: &Path) -> bool {
        self.covers("members", folder)
    }

    pub fn excludes(&self, folder: &Path) -> bool {
        self.covers("exclude", folder) && !self.claims(folder)
    }

    pub fn members(&self) -> Vec<PathBuf> {
        let root = Pattern::escape(&self.root.to_string_lossy());
        (self.entries("members"))
            .filter_map(|member| glob::glob(&format!("{root}/{member}")).ok())
            .flat_map(Iterator::flatten)
            .filter(|folder| folder.join("Cargo.toml").is_file() && !self.excludes(folder))
            .collect()
    }

    fn covers(&self, list: &str, folder: &Path) -> bool {
        self.entries(list)
            .any(|entry| folder.starts_with(self.root.join(entry)))
    }

    fn entries(&self, list: &str) -> impl Iterator<Item = &str> {
        let list = self.manifest["workspace"]
            .get(list)
            .and_then(Item::as_array);
        list.into_iter()
            .flatten()
            .filter_map(|entry| entry.as_str())
    }
}
