//! Adds dependencies and features to `Cargo.toml`, and takes back exactly what it added.

use std::ops::Not;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use toml_edit::{Array, Document, Item, Value};

use super::toml;
use crate::lang::tr;
use crate::{error, syntax, text};

pub const PATH: &str = "Cargo.toml";

/// A dependency that a recipe needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dependency {
    pub name: String,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub dev: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub features: Vec<String>,
}

/// What Trilha added to the manifest for one dependency, as against what the user had.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Addition {
    pub name: String,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub dev: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub features: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Part>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    /// The `[dependencies]` line.
    Header,
    /// The whole dependency.
    Entry,
    /// The braces that turned `"1"` into `{ version = "1" }`.
    Braces,
    /// The `features` key.
    List,
}

pub fn table(dev: bool) -> &'static str {
    if dev {
        "dev-dependencies"
    } else {
        "dependencies"
    }
}

/// The text of a manifest, parsed again after each splice.
pub struct CargoToml(Document<String>);

impl CargoToml {
    pub fn parse(source: &str) -> Result<Self> {
        syntax::toml(PATH, source).map(Self)
    }

    pub fn text(&self) -> &str {
        self.0.raw()
    }

    pub fn get(&self, path: &[&str]) -> Option<&Item> {
        toml::get(self.0.as_item(), path)
    }

    /// Makes sure of the dependency and its features, noting in `added` what that took.
    /// `entry` is its value for a manifest that lacks it.
    pub fn require(&mut self, need: &Dependency, entry: &str, added: &mut Addition) -> Result<()> {
        let path = [table(need.dev), need.name.as_str()];
        if self.get(&path).is_none() {
            if toml::lacks_header(self.0.as_item(), &path[..1]) {
                added.parts.push(Part::Header);
            }
            added.parts.push(Part::Entry);
            added.features.clone_from(&need.features);
            return self.insert(&path[..1], &need.name, entry);
        }
        for feature in &need.features {
            if self.has(&[path[0], path[1], "features"], feature) {
                continue;
            }
            if let Some(version) = self
                .get(&path)
                .filter(|item| item.is_str())
                .and_then(Item::span)
            {
                let braced = format!("{{ version = {} }}", &self.text()[version.clone()]);
                self.replace(Some(text::splice(self.text(), version, &braced)))?;
                added.parts.push(Part::Braces);
            }
            if self.get(&[path[0], path[1], "features"]).is_none() {
                added.parts.push(Part::List);
            }
            self.push(&path, "features", feature)?;
            added.features.push(feature.clone());
        }
        Ok(())
    }

    pub fn remove_feature(&mut self, added: &Addition, feature: &str) -> Result<()> {
        let path = [table(added.dev), added.name.as_str()];
        let list = [path[0], path[1], "features"];
        self.replace(
            self.list(&list)
                .and_then(|list| toml::pull(self.text(), list, feature)),
        )?;
        if added.parts.contains(&Part::List) && self.list(&list).is_some_and(Array::is_empty) {
            self.replace(toml::remove_key(
                self.text(),
                self.0.as_item(),
                &path,
                "features",
            ))?;
        }
        let braces = self.get(&path).and_then(Item::as_inline_table);
        let unbraced = braces
            .filter(|table| added.parts.contains(&Part::Braces) && table.len() == 1)
            .and_then(|table| {
                let version = &self.text()[table.get("version")?.span()?];
                Some(text::splice(self.text(), table.span()?, version))
            });
        self.replace(unbraced)
    }

    pub fn remove_entry(&mut self, added: &Addition) -> Result<()> {
        let path = [table(added.dev)];
        self.replace(toml::remove_key(
            self.text(),
            self.0.as_item(),
            &path,
            &added.name,
        ))?;
        let header = self
            .get(&path)
            .and_then(Item::as_table)
            .filter(|_| added.parts.contains(&Part::Header));
        self.replace(header.and_then(|table| toml::remove_header(self.text(), table)))
    }

    /// Replaces the string at `path`, if there is one.
    pub fn set(&mut self, path: &[&str], value: &str) -> Result<()> {
        let old = self
            .get(path)
            .filter(|item| item.as_str().is_some_and(|old| old != value));
        let value = Value::from(value).to_string();
        self.replace(
            old.and_then(Item::span)
                .map(|span| text::splice(self.text(), span, &value)),
        )
    }

    /// Adds `word` to the list `key` of the table at `path`, unless it is there.
    pub fn push(&mut self, path: &[&str], key: &str, word: &str) -> Result<()> {
        let list_path = [path, &[key]].concat();
        match self.get(&list_path) {
            None => self.insert(path, key, &format!("[{}]", Value::from(word))),
            Some(_) if self.has(&list_path, word) => Ok(()),
            Some(item) => match item.as_array() {
                Some(list) => self.replace(Some(toml::push(self.text(), list, word))),
                None => Err(self.fault(
                    item,
                    tr!("`{key}` must be a list", "`{key}` deve ser uma lista"),
                )),
            },
        }
    }

    pub fn fault(&self, item: &Item, fault: String) -> anyhow::Error {
        error::at(
            PATH,
            self.text(),
            item.span().map_or(0, |span| span.start),
            fault,
        )
    }

    fn insert(&mut self, path: &[&str], key: &str, value: &str) -> Result<()> {
        if let Some(item) = self.get(path).filter(|item| !item.is_table_like()) {
            let name = path.join(".");
            return Err(self.fault(
                item,
                tr!("`{name}` must be a table", "`{name}` deve ser uma tabela"),
            ));
        }
        self.replace(Some(toml::insert_key(
            self.text(),
            self.0.as_item(),
            path,
            key,
            value,
        )))
    }

    fn list(&self, path: &[&str]) -> Option<&Array> {
        self.get(path)?.as_array()
    }

    fn has(&self, path: &[&str], word: &str) -> bool {
        self.list(path)
            .is_some_and(|list| list.iter().any(|value| value.as_str() == Some(word)))
    }

    fn replace(&mut self, source: Option<String>) -> Result<()> {
        if let Some(source) = source {
            *self = Self::parse(&source)?;
        }
        Ok(())
    }
}
