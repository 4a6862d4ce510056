//! `trilha new`

use anyhow::Result;

use super::add;
use crate::cli::New;
use crate::install::{self, Remarks, runtime, skeleton};
use crate::lang::{self, tr};

pub fn run(args: &New) -> Result<()> {
    let mut remarks = Remarks::default();
    let mut app = skeleton::create(&args.dir, args.output.access(), &mut remarks)?;
    let folder = args.dir.to_string_lossy();
    let folder = shlex::try_quote(&folder)?;
    remarks.next.push(tr!(
        "Start the app: cd {folder} && cargo run",
        "Inicie o app: cd {folder} && cargo run"
    ));
    remarks.next.extend(runtime::exclusion_hint(&app));
    let command = format!("trilha new {folder} --add ");
    add::plan(
        &mut app,
        &args.add,
        &args.placement,
        lang::current(),
        (&command, ","),
        &mut remarks,
    )?;
    install::conclude(
        &mut app,
        &remarks,
        tr!("runtime and lock", "runtime e lock"),
    )?;
    args.output.finish(app, &remarks)
}
