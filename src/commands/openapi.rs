//! `trilha openapi`

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::generate;
use crate::app::{self, App};
use crate::cli::Openapi;
use crate::describe::openapi::{self, Probe};
use crate::error::refuse;
use crate::lang::tr;
use crate::plan::{Access, paths};
use crate::{limits, terminal, text};

pub fn run(args: &Openapi) -> Result<()> {
    let access = if args.check {
        Access::DryRun
    } else {
        Access::Write
    };
    let mut app = App::find(access)?;
    let usual = paths::relative(
        &app::current_folder()?,
        &app.files.root().join("openapi.json"),
    );
    let probe = Probe::of(&mut app)?;
    generate::refresh(app, access)?;
    match &args.output {
        file if args.check => check(file.as_ref().unwrap_or(&usual), &probe),
        Some(file) => {
            openapi::write(file, &probe.run()?)?;
            terminal::say(&tr!("wrote {}", "{} foi escrito", file.display()))
        }
        None => terminal::print(&probe.run()?),
    }
}

fn check(file: &Path, probe: &Probe) -> Result<()> {
    let name = file.display().to_string();
    let help = tr!(
        "run `trilha openapi -o {name}`",
        "rode `trilha openapi -o {name}`"
    );
    let Some(saved) = text::read(file, &name, limits::RECIPE_BYTES)? else {
        return Err(refuse(tr!("{name} is missing", "{name} não existe"), help));
    };
    // Compared as JSON, so that a formatter's or a checkout's changes do not count.
    let current: Value = serde_json::from_str(&probe.run()?)?;
    if serde_json::from_str::<Value>(&text::plain(&saved)).ok() != Some(current) {
        return Err(refuse(
            tr!("{name} is out of date", "{name} está desatualizado"),
            help,
        ));
    }
    terminal::say(&tr!("{name} is up to date", "{name} está em dia"))
}
