//! Runs cargo on the app's package.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, io};

use anyhow::Result;
use serde::Deserialize;

use crate::app::App;
use crate::error::refuse;
use crate::lang::tr;

/// Outlives the [`App`], whose hold would keep other commands out for as long as a build takes.
pub struct Cargo {
    pub root: PathBuf,
    pub package: String,
}

#[derive(Deserialize)]
pub struct Metadata {
    pub packages: Vec<Package>,
    pub target_directory: PathBuf,
    pub workspace_root: PathBuf,
}

#[derive(Deserialize)]
pub struct Package {
    pub name: String,
    pub manifest_path: PathBuf,
    pub default_run: Option<String>,
    pub targets: Vec<Target>,
}

#[derive(Deserialize)]
pub struct Target {
    pub name: String,
    pub kind: Vec<String>,
}

impl Cargo {
    pub fn of(app: &App) -> Self {
        Self {
            root: app.files.root().to_owned(),
            package: app.package.name.clone(),
        }
    }

    /// `cargo VERB`, for this package alone.
    pub fn command(&self, verb: &str) -> Command {
        let mut command = self.bare();
        command.args([verb, "--package", &self.package]);
        command
    }

    /// The packages of the app's workspace.
    pub fn metadata(&self) -> Result<Metadata> {
        let mut command = self.bare();
        command.args(["metadata", "--no-deps", "--format-version=1"]);
        let output = command.stderr(Stdio::inherit()).output().map_err(missing)?;
        if !output.status.success() {
            return Err(failed());
        }
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    fn bare(&self) -> Command {
        let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        command.current_dir(&self.root).stdin(Stdio::null());
        command
    }
}

pub fn missing(error: io::Error) -> anyhow::Error {
    refuse(
        tr!(
            "cannot run cargo: {error}",
            "não foi possível rodar o cargo: {error}"
        ),
        tr!(
            "install Rust, and put cargo on the PATH",
            "instale o Rust e ponha o cargo no PATH"
        ),
    )
}

pub fn failed() -> anyhow::Error {
    refuse(
        tr!("the app does not build", "o app não compila"),
        tr!(
            "correct what cargo reported above",
            "corrija o que o cargo apontou acima"
        ),
    )
}
