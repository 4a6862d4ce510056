//! `recipes/NAME.toml`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_spanned::Spanned;
use toml_edit::{Array, InlineTable, Value};

use super::kind::Kind;
use crate::edit::cargo::Dependency;
use crate::lang::{self, Lang};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Manifest {
    pub summary: Words,
    #[serde(default)]
    pub requires: Vec<String>,
    /// Of the runtime.
    #[serde(default)]
    pub features: Vec<Spanned<String>>,
    #[serde(default)]
    pub setup: Vec<Spanned<String>>,
    /// The connections that the app needs once this is added.
    #[serde(default)]
    pub connections: Vec<String>,
    pub next: Option<Spanned<Words>>,
    #[serde(default)]
    pub dependencies: BTreeMap<String, Spec>,
    #[serde(default)]
    pub dev_dependencies: BTreeMap<String, Spec>,
    #[serde(default)]
    pub params: BTreeMap<Spanned<String>, Param>,
    #[serde(default)]
    pub vars: BTreeMap<Spanned<String>, String>,
    #[serde(default)]
    pub files: Vec<File>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "a string, or { en = \"…\", pt = \"…\" }"
)]
pub enum Words {
    Plain(String),
    Translated { en: String, pt: String },
}

impl Words {
    /// In the language of messages.
    pub fn get(&self) -> &str {
        match (self, lang::current()) {
            (Self::Plain(words), _) | (Self::Translated { en: words, .. }, Lang::En) => words,
            (Self::Translated { pt, .. }, Lang::Pt) => pt,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Param {
    #[serde(default)]
    pub kind: Kind,
    pub default: Option<String>,
    pub help: Option<Words>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub template: Spanned<String>,
    pub to: Spanned<String>,
}

/// A dependency, in Cargo's syntax.
#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "a version, or a table with Cargo's keys for a dependency"
)]
pub enum Spec {
    Version(String),
    Detailed(Box<Detail>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Detail {
    package: Option<String>,
    version: Option<String>,
    registry: Option<String>,
    git: Option<String>,
    branch: Option<String>,
    tag: Option<String>,
    rev: Option<String>,
    path: Option<String>,
    default_features: Option<bool>,
    #[serde(default)]
    features: Vec<String>,
}

impl Spec {
    pub fn need(&self, name: &str, dev: bool) -> Dependency {
        let (version, features) = match self {
            Self::Version(version) => (Some(version.clone()), Vec::new()),
            Self::Detailed(detail) => (detail.version.clone(), detail.features.clone()),
        };
        Dependency {
            name: name.to_owned(),
            dev,
            version,
            features,
        }
    }

    /// As it is written in an app's `Cargo.toml`.
    pub fn entry(&self) -> String {
        let detail = match self {
            Self::Version(version) => return Value::from(version).to_string(),
            Self::Detailed(detail) => detail,
        };
        let text = |value: &Option<String>| value.as_ref().map(Value::from);
        let features =
            (!detail.features.is_empty()).then(|| Array::from_iter(&detail.features).into());
        let keys = [
            ("package", text(&detail.package)),
            ("version", text(&detail.version)),
            ("registry", text(&detail.registry)),
            ("git", text(&detail.git)),
            ("branch", text(&detail.branch)),
            ("tag", text(&detail.tag)),
            ("rev", text(&detail.rev)),
            ("path", text(&detail.path)),
            ("default-features", detail.default_features.map(Value::from)),
            ("features", features),
        ];
        InlineTable::from_iter(
            keys.into_iter()
                .filter_map(|(key, value)| Some((key, value?))),
        )
        .to_string()
    }
}
