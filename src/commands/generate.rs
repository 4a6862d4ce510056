//! `trilha gen`

use anyhow::Result;

use crate::app::App;
use crate::cli::Gen;
use crate::error::refuse;
use crate::install::Remarks;
use crate::lang::tr;
use crate::plan::paths::GENERATED;
use crate::plan::{self, Access, report};
use crate::{routes, terminal};

pub fn run(args: &Gen) -> Result<()> {
    let mut app = App::find(args.output.access())?;
    routes::regenerate(&mut app)?;
    if !args.check {
        return args.output.finish(app, &Remarks::default());
    }
    let plan = app.files.finish()?;
    if args.output.diff {
        terminal::print(&report::diff(&plan))?;
    } else if args.output.json {
        terminal::print(&report::json(&plan, true))?;
    } else if plan.changes.is_empty() {
        terminal::say(&tr!("{GENERATED} is up to date", "{GENERATED} está em dia"))?;
    }
    if plan.changes.is_empty() {
        return Ok(());
    }
    Err(out_of_date())
}

/// Brings the router up to date for another command. A dry run refuses a stale one instead.
pub fn refresh(mut app: App, access: Access) -> Result<()> {
    routes::regenerate(&mut app)?;
    match access {
        Access::Write => apply_aside(app),
        Access::DryRun => match app.files.finish()?.changes[..] {
            [] => Ok(()),
            _ => Err(out_of_date()),
        },
    }
}

/// Applies a plan that is not the command's result, and so lists it on stderr.
pub fn apply_aside(app: App) -> Result<()> {
    let plan = app.files.finish()?;
    plan::apply(&plan, app.hold.as_ref())?;
    report::list(&plan).lines().for_each(terminal::aside);
    Ok(())
}

fn out_of_date() -> anyhow::Error {
    refuse(
        tr!(
            "{GENERATED} is out of date",
            "{GENERATED} está desatualizado"
        ),
        tr!("run `trilha gen`", "rode `trilha gen`"),
    )
}
