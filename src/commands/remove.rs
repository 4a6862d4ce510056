//! `trilha remove`

use anyhow::Result;

use crate::app::App;
use crate::cli::Remove;
use crate::install::{self, Remarks, recipes};
use crate::lang::tr;

pub fn run(args: &Remove) -> Result<()> {
    let mut app = App::find(args.output.access())?;
    let mut remarks = Remarks::default();
    recipes::remove(&mut app, &args.names, args.force, &mut remarks)?;
    remarks.next.push(tr!(
        "Stored data was left as it is.",
        "Os dados armazenados ficaram como estavam."
    ));
    install::conclude(
        &mut app,
        &remarks,
        tr!("record removed", "registro removido"),
    )?;
    args.output.finish(app, &remarks)
}
