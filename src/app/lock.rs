//! `.trilha/lock.toml`: what is installed, from where, and what Trilha added to the user's files.

use std::collections::BTreeMap;

use anyhow::Result;
use semver::Version;
use serde::{Deserialize, Serialize};
use toml_edit::Item;

use crate::edit::cargo::{Addition, Dependency};
use crate::error::{refuse, suggestion};
use crate::lang::{Lang, tr};
use crate::plan::paths::LOCK;
use crate::{assets, syntax};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    /// Of the CLI that last made or updated the app.
    pub version: Version,
    /// The digest of the runtime's source.
    pub runtime: String,
    pub lang: Lang,
    /// In the order added.
    #[serde(default, rename = "recipe", skip_serializing_if = "Vec::is_empty")]
    pub recipes: Vec<Installed>,
    #[serde(default, rename = "added", skip_serializing_if = "Vec::is_empty")]
    pub additions: Vec<Addition>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Installed {
    pub name: String,
    /// A folder, from the app's root, or a git URL. `None` for a built-in recipe.
    pub source: Option<String>,
    pub commit: Option<String>,
    pub at: String,
    pub lang: Lang,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requires: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub connections: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub setup: Vec<String>,
    /// Those of the files and setup lines that the user had already, which `remove` leaves.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub adopted: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub params: BTreeMap<String, String>,
    #[serde(default, rename = "dependency", skip_serializing_if = "Vec::is_empty")]
    pub dependencies: Vec<Dependency>,
}

pub fn cli_version() -> Version {
    Version::parse(env!("CARGO_PKG_VERSION")).expect("cargo checks the package's version")
}

impl Lock {
    pub fn new(lang: Lang) -> Self {
        Self {
            version: cli_version(),
            runtime: assets::RUNTIME_DIGEST.to_owned(),
            lang,
            recipes: Vec::new(),
            additions: Vec::new(),
        }
    }

    pub fn parse(source: &str) -> Result<Self> {
        // The version is read first, since a newer lock may have keys that this one has not.
        let document = syntax::toml(LOCK, source)?;
        let version = document.get("version").and_then(Item::as_str);
        let (theirs, ours) = (
            version.and_then(|text| Version::parse(text).ok()),
            cli_version(),
        );
        if let Some(theirs) = theirs.filter(|theirs| *theirs > ours) {
            return Err(refuse(
                tr!(
                    "{LOCK} was written by trilha {theirs}, which is newer than this one ({ours})",
                    "{LOCK} foi escrito pelo trilha {theirs}, mais novo que este ({ours})"
                ),
                tr!(
                    "install trilha {theirs} or later",
                    "instale o trilha {theirs} ou posterior"
                ),
            ));
        }
        syntax::deserialize(LOCK, source, document)
    }

    pub fn to_text(&self) -> Result<String> {
        let body = toml_edit::ser::to_string_pretty(self)?;
        Ok(format!(
            "# Written by trilha. Commit this folder, and leave its editing to trilha.\n{body}"
        ))
    }

    /// The language of the app's screens. It follows the latest recipe, so that removing a
    /// recipe also undoes its `--lang`.
    pub fn language(&self) -> Lang {
        self.recipes.last().map_or(self.lang, |recipe| recipe.lang)
    }

    pub fn runtime_is_current(&self) -> bool {
        self.runtime == assets::RUNTIME_DIGEST
    }

    pub fn get(&self, name: &str) -> Option<&Installed> {
        self.recipes.iter().find(|recipe| recipe.name == name)
    }

    pub fn require(&self, name: &str) -> Result<&Installed> {
        self.get(name).ok_or_else(|| {
            refuse(
                tr!("{name} is not installed", "{name} não está instalada"),
                suggestion(name, &self.names()),
            )
        })
    }

    /// Gives `name` an empty record just before that of `dependant`, unless it has one.
    pub fn reserve(&mut self, name: &str, dependant: &str) {
        let place = self
            .recipes
            .iter()
            .position(|recipe| recipe.name == dependant);
        if let (None, Some(place)) = (self.get(name), place) {
            self.recipes.insert(
                place,
                Installed {
                    name: name.to_owned(),
                    ..Installed::default()
                },
            );
        }
    }

    pub fn names(&self) -> Vec<String> {
        self.recipes
            .iter()
            .map(|recipe| recipe.name.clone())
            .collect()
    }

    /// The recipes other than `name`.
    pub fn others(&self, name: &str) -> impl Iterator<Item = &Installed> {
        self.recipes
            .iter()
            .filter(move |recipe| recipe.name != name)
    }
}
