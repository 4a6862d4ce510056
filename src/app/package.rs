//! What `Cargo.toml` says about the app.

use anyhow::Result;
use semver::{Version, VersionReq};
use toml_edit::Item;

use super::workspace::Workspace;
use crate::edit::cargo::{self, CargoToml};
use crate::error::refuse;
use crate::lang::tr;
use crate::plan::Draft;

pub struct Package {
    pub name: String,
    pub library: Option<Library>,
    /// The workspace of which the app is a member, unless the app is its root.
    pub workspace: Option<Workspace>,
}

pub struct Library {
    pub name: String,
    pub path: String,
}

impl Package {
    pub fn read(files: &mut Draft) -> Result<Self> {
        let manifest = CargoToml::parse(&files.require(cargo::PATH)?)?;
        let string = |path: &[&str]| manifest.get(path).and_then(Item::as_str);
        let Some(name) = string(&["package", "name"]) else {
            return Err(refuse(
                tr!(
                    "Cargo.toml names no package",
                    "Cargo.toml não dá nome a um pacote"
                ),
                tr!(
                    "give it a `[package]` with a `name`",
                    "dê a ele um `[package]` com `name`"
                ),
            ));
        };
        let path = string(&["lib", "path"])
            .unwrap_or("src/lib.rs")
            .trim_start_matches("./");
        let library = files.peek(path)?.map(|_| Library {
            name: string(&["lib", "name"]).unwrap_or(name).replace('-', "_"),
            path: path.to_owned(),
        });
        let workspace = match (
            manifest.get(&["workspace"]),
            string(&["package", "workspace"]),
        ) {
            (Some(_), _) => None,
            (None, Some(root)) => Workspace::at(&files.root().join(root))?,
            (None, None) => Workspace::above(files.root())?,
        };
        Ok(Self {
            name: name.to_owned(),
            library,
            workspace,
        })
    }

    /// How a test names the crate's root.
    pub fn root_in_tests(&self) -> &str {
        self.library
            .as_ref()
            .map_or("crate", |library| &library.name)
    }

    /// Follows `workspace = true` to where the value of `key` is really written.
    pub fn inherited<'a>(
        &'a self,
        manifest: &'a CargoToml,
        table: &str,
        key: &str,
    ) -> Option<&'a Item> {
        let own = manifest.get(&[table, key])?;
        if own.get("workspace").is_none() {
            return Some(own);
        }
        let table = if table == "package" {
            table
        } else {
            "dependencies"
        };
        match &self.workspace {
            Some(workspace) => workspace.shared(table, key),
            None => manifest.get(&["workspace", table, key]),
        }
    }

    /// Refuses if the app has the crate `name` at a version that cannot be `wanted` too.
    pub fn check_version(&self, manifest: &CargoToml, name: &str, wanted: &str) -> Result<()> {
        for table in [cargo::table(false), cargo::table(true)] {
            let found = self.inherited(manifest, table, name).and_then(version);
            if let Some(found) = found.filter(|found| !overlap(found, wanted)) {
                return Err(refuse(
                    tr!(
                        "this crate uses {name} {found}, and Trilha's code needs {name} {wanted}",
                        "este crate usa {name} {found}, e o código do Trilha precisa de {name} {wanted}"
                    ),
                    tr!(
                        "move to {name} {wanted}, then run the command again",
                        "passe para {name} {wanted} e repita o comando"
                    ),
                ));
            }
        }
        Ok(())
    }
}

/// The version that a dependency asks for, in either of Cargo's forms.
pub fn version(dependency: &Item) -> Option<&str> {
    dependency
        .as_str()
        .or_else(|| dependency.get("version")?.as_str())
}

/// Whether some version meets both requirements. If any does, one of their bounds does.
fn overlap(a: &str, b: &str) -> bool {
    let (Ok(a), Ok(b)) = (VersionReq::parse(a), VersionReq::parse(b)) else {
        return true;
    };
    let mut bounds = a.comparators.iter().chain(&b.comparators).peekable();
    bounds.peek().is_none()
        || bounds.any(|bound| {
            let (minor, patch) = (bound.minor.unwrap_or(0), bound.patch.unwrap_or(0));
            let exact = Version {
                pre: bound.pre.clone(),
                ..Version::new(bound.major, minor, patch)
            };
            let next = Version::new(bound.major, minor, patch.saturating_add(1));
            [exact, next]
                .iter()
                .any(|version| a.matches(version) && b.matches(version))
        })
}
