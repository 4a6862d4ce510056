//! One `cargo build` of the app's binary.

use std::fs::File;
use std::io::{self, Seek};
use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::Process;
use crate::cargo::{self, Cargo, Metadata};
use crate::error::{refuse, unwritable};
use crate::lang::tr;

pub struct Build {
    process: Process,
    /// Cargo's report. A pipe would fill while nobody reads it.
    messages: File,
}

impl Build {
    pub fn start(cargo: &Cargo, metadata: &Metadata) -> Result<Self> {
        let messages = tempfile::tempfile().map_err(|error| unwritable("TMPDIR", error))?;
        let mut command = cargo.command("build");
        command
            .args(["--bin", binary(&cargo.package, metadata)?])
            .arg("--message-format=json-render-diagnostics")
            .stdout(messages.try_clone()?);
        let process = Process::start(&mut command).map_err(cargo::missing)?;
        Ok(Self { process, messages })
    }

    pub fn is_running(&mut self) -> bool {
        self.process.ended().is_none()
    }

    /// The program that was built.
    pub fn finish(mut self) -> Result<PathBuf> {
        self.messages.rewind()?;
        let messages = io::read_to_string(&self.messages)?;
        let program = messages.lines().rev().find_map(|line| {
            let message: Value = serde_json::from_str(line).ok()?;
            message["executable"].as_str().map(PathBuf::from)
        });
        let succeeded = self.process.ended().is_some_and(|status| status.success());
        program.filter(|_| succeeded).ok_or_else(cargo::failed)
    }
}

/// The binary that `cargo run` would choose.
fn binary<'a>(package: &str, metadata: &'a Metadata) -> Result<&'a str> {
    let own = metadata.packages.iter().find(|other| other.name == package);
    let targets = own.into_iter().flat_map(|own| &own.targets);
    let binaries: Vec<&str> = targets
        .filter(|target| target.kind == ["bin"])
        .map(|target| target.name.as_str())
        .collect();
    match (
        own.and_then(|own| own.default_run.as_deref()),
        &binaries[..],
    ) {
        (Some(name), _) | (None, &[name]) => Ok(name),
        (None, []) => Err(refuse(
            tr!(
                "{package} has no binary to run",
                "{package} não tem um binário para rodar"
            ),
            tr!("write src/main.rs", "escreva src/main.rs"),
        )),
        (None, _) => Err(refuse(
            tr!(
                "{package} has several binaries: {}",
                "{package} tem vários binários: {}",
                binaries.join(", ")
            ),
            tr!(
                "name the server with `default-run`, under `[package]` in Cargo.toml",
                "indique o servidor com `default-run`, em `[package]` no Cargo.toml"
            ),
        )),
    }
}
