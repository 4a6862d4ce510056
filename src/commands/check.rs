//! `trilha check`

use std::io;

use anyhow::Result;
use console::style;

use super::generate;
use crate::app::App;
use crate::cargo::{self, Cargo};
use crate::error::refuse;
use crate::lang::tr;
use crate::plan::Access;
use crate::terminal;

/// Each of cargo's steps: its verb, its arguments, and the command that mends or shows its faults.
const STEPS: [(&str, &[&str], &str); 3] = [
    ("fmt", &["--check"], "cargo fmt"),
    (
        "clippy",
        &["--all-targets", "--", "-D", "warnings"],
        "cargo clippy --all-targets",
    ),
    ("test", &["--no-fail-fast"], "cargo test"),
];

pub fn run() -> Result<()> {
    let app = App::find(Access::DryRun)?;
    let cargo = Cargo::of(&app);
    let router = generate::refresh(app, Access::DryRun).inspect_err(terminal::report);
    let mut outcomes = vec![("gen", router.is_ok(), "trilha gen")];
    for (verb, arguments, remedy) in STEPS {
        // Only the summary is the result.
        let status = cargo
            .command(verb)
            .args(arguments)
            .stdout(io::stderr())
            .status();
        outcomes.push((verb, status.map_err(cargo::missing)?.success(), remedy));
    }
    for (name, passed, _) in &outcomes {
        let verdict = match passed {
            true => style(tr!("passed", "passou")).green(),
            false => style(tr!("failed", "falhou")).red(),
        };
        terminal::say(&format!("  {name:6}  {verdict}"))?;
    }
    let failures = outcomes.iter().filter(|(_, passed, _)| !passed);
    let (names, remedies): (Vec<&str>, Vec<&str>) =
        failures.map(|(name, _, remedy)| (name, remedy)).unzip();
    if names.is_empty() {
        return Ok(());
    }
    Err(refuse(
        tr!("did not pass: {}", "não passou: {}", names.join(", ")),
        tr!("run `{}`", "rode `{}`", remedies.join("`, `")),
    ))
}
