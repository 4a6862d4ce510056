//! The folders under `app/` as a tree, and the Rust module that each becomes.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;

use crate::error::refuse;
use crate::lang::tr;
use crate::syntax::is_identifier;

/// The files that mean something to the router, in the order in which rustfmt keeps modules.
const ROLES: [&str; 6] = ["kind", "layout", "middleware", "page", "route", "setup"];

#[derive(Default)]
pub struct Folder {
    pub module: String,
    /// Which of the `ROLES` it has a file for.
    pub roles: Vec<&'static str>,
    /// By the folder's name on disk.
    pub children: BTreeMap<String, Folder>,
}

impl Folder {
    /// Builds the tree from sorted paths. A folder with no role at or below it is left out.
    pub fn tree(paths: &[String]) -> Result<Self> {
        let mut root = Self {
            module: "app".to_owned(),
            ..Self::default()
        };
        for path in paths {
            let Some((folder, file)) = path.rsplit_once('/') else {
                continue;
            };
            let Some((stem, extension)) = file.split_once('.') else {
                continue;
            };
            let is_role = |role: &&str| {
                role.eq_ignore_ascii_case(stem) && extension.eq_ignore_ascii_case("rs")
            };
            let Some(role) = ROLES.into_iter().find(is_role) else {
                continue;
            };
            if role == "setup" && folder != "app" {
                continue;
            }
            if (role, "rs") != (stem, extension) {
                return Err(refuse(
                    tr!(
                        "{path} has capitals in its name",
                        "{path} tem maiúsculas no nome"
                    ),
                    tr!("rename it to {role}.rs", "renomeie-o para {role}.rs"),
                ));
            }
            let names = folder.split('/').skip(1);
            let folder = names.fold(&mut root, |folder, name| {
                folder.children.entry(name.to_owned()).or_default()
            });
            folder.roles.push(role);
        }
        root.name_children();
        Ok(root)
    }

    pub fn has(&self, role: &str) -> bool {
        self.roles.contains(&role)
    }

    fn name_children(&mut self) {
        // clippy objects to a module named as its parent is.
        let mut taken = HashSet::from([self.module.clone()]);
        for (name, child) in &mut self.children {
            let mut module = module_name(name);
            while ROLES.contains(&module.as_str()) || !taken.insert(module.clone()) {
                module.push('_');
            }
            child.module = module;
            child.name_children();
        }
    }
}

/// A snake-case identifier as near to `name` as Rust allows.
pub fn module_name(name: &str) -> String {
    let lower = name.to_ascii_lowercase();
    let words: Vec<&str> = lower
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let mut module = words.join("_");
    if !module.starts_with(|c: char| c.is_ascii_alphabetic()) {
        module.insert(0, 'n');
    }
    if name.ends_with('_') || !is_identifier(&module) {
        module.push('_');
    }
    module
}
