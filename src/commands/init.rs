//! `trilha init`

use anyhow::Result;

use crate::cli::Output;
use crate::install::{self, Remarks, adopt};
use crate::lang::tr;
use crate::plan::Plan;

pub fn run(output: &Output) -> Result<()> {
    let mut remarks = Remarks::default();
    let Some(mut app) = adopt::adopt(output.access(), &mut remarks)? else {
        return output.show(&Plan::default(), &remarks);
    };
    install::conclude(
        &mut app,
        &remarks,
        tr!("runtime and lock", "runtime e lock"),
    )?;
    output.finish(app, &remarks)
}
