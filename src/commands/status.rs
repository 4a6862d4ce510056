//! `trilha status`

use anyhow::Result;
use console::style;
use serde_json::json;

use crate::app::App;
use crate::cli::Status;
use crate::error::refuse;
use crate::install::status::{self, Standing};
use crate::lang::tr;
use crate::plan::Access;
use crate::terminal;

pub fn run(args: &Status) -> Result<()> {
    let mut app = App::find(Access::Write)?;
    let (runtime, recipes) = (status::of_runtime(&mut app)?, status::of_recipes(&mut app)?);
    drop(app);
    let all: Vec<&Standing> = [&runtime].into_iter().chain(&recipes).collect();
    if args.json {
        terminal::say(&format!(
            "{:#}",
            json!({ "runtime": runtime, "recipes": recipes })
        ))?;
    } else {
        let width = all
            .iter()
            .map(|standing| standing.name.len())
            .max()
            .unwrap_or(0);
        all.iter()
            .try_for_each(|standing| terminal::say(&describe(standing, width)))?;
    }
    let is_settled = |standing: &&&Standing| {
        !standing.behind && standing.unknown.is_none() && standing.conflicted.is_empty()
    };
    let unsettled: Vec<&str> = all
        .iter()
        .filter(|standing| !is_settled(standing))
        .map(|standing| standing.name.as_str())
        .collect();
    if !args.check || unsettled.is_empty() {
        return Ok(());
    }
    Err(refuse(
        tr!(
            "not up to date: {}",
            "fora de dia: {}",
            unsettled.join(", ")
        ),
        tr!(
            "run `trilha update`, and resolve any conflict",
            "rode `trilha update` e resolva os conflitos que houver"
        ),
    ))
}

fn describe(standing: &Standing, width: usize) -> String {
    let state = match (&standing.unknown, standing.behind) {
        (Some(reason), _) => style(tr!("unknown: {reason}", "não se sabe: {reason}")).red(),
        (None, true) => style(tr!("behind", "desatualizado")).yellow(),
        (None, false) => style(tr!("up to date", "em dia")).green(),
    };
    let mut text = format!("  {:width$}  {state}", standing.name);
    if let Some(source) = &standing.source {
        let commit = standing
            .commit
            .as_ref()
            .map(|commit| format!(" @ {commit:.12}"));
        text += &tr!(
            " (from {source}{})",
            " (de {source}{})",
            commit.unwrap_or_default()
        );
    }
    let lists = [
        (tr!("conflict", "conflito"), &standing.conflicted),
        (tr!("edited", "editado"), &standing.edited),
        (tr!("missing", "ausente"), &standing.missing),
    ];
    for (label, paths) in lists {
        text.extend(paths.iter().map(|path| format!("\n    {label:8}  {path}")));
    }
    text
}
