//! `trilha gen`

use anyhow::Result;

use crate::app::App;
use crate::cli::Gen;
use crate::error::refuse;
use crate::install::Remarks;
use crate::lang::tr;
use crate::plan::report;
use crate::routes::{self, GENERATED};
use crate::terminal;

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
    Err(refuse(
        tr!(
            "{GENERATED} is out of date",
            "{GENERATED} está desatualizado"
        ),
        tr!("run `trilha gen`", "rode `trilha gen`"),
    ))
}
