//! `trilha add`, with no name

use anyhow::Result;
use console::style;
use serde_json::json;

use crate::app::App;
use crate::cli::Add;
use crate::lang::tr;
use crate::recipe::Recipe;
use crate::terminal;

pub fn run(args: &Add) -> Result<()> {
    let installed = App::search(args.output.access())?
        .map(|app| app.lock.names())
        .unwrap_or_default();
    let catalogue = args.placement.inputs.catalogue()?;
    let recipes: Vec<Recipe> = catalogue
        .own_names()?
        .iter()
        .map(|name| catalogue.get(name))
        .collect::<Result<_>>()?;
    if args.output.json {
        let recipes: Vec<serde_json::Value> = recipes
            .iter()
            .map(|recipe| as_json(recipe, installed.contains(&recipe.name)))
            .collect();
        return terminal::say(&format!("{:#}", json!({ "recipes": recipes })));
    }
    let width = recipes
        .iter()
        .map(|recipe| recipe.name.len())
        .max()
        .unwrap_or(0);
    for Recipe { name, manifest, .. } in &recipes {
        let mut line = format!(
            "  {} {}",
            style(format!("{name:width$} ")).bold(),
            manifest.summary.get()
        );
        if installed.contains(name) {
            line += &style(tr!(" (installed)", " (instalada)"))
                .green()
                .to_string();
        } else if !manifest.requires.is_empty() {
            line += &tr!(
                " (needs {})",
                " (precisa de {})",
                manifest.requires.join(", ")
            );
        }
        for (param, about) in &manifest.params {
            let value = about.default.as_deref().unwrap_or("…");
            let help = about
                .help
                .as_ref()
                .map(|help| format!("  {}", help.get()))
                .unwrap_or_default();
            line += &format!(
                "\n  {:width$}    {}",
                "",
                style(format!("--set {}={value}{help}", param.get_ref())).dim()
            );
        }
        terminal::say(&line)?;
    }
    terminal::say(&tr!(
        "\nSee what one would change: trilha add NAME --dry-run",
        "\nVeja o que uma delas mudaria: trilha add NOME --dry-run"
    ))
}

fn as_json(recipe: &Recipe, is_installed: bool) -> serde_json::Value {
    let params = recipe.manifest.params.iter().map(|(name, param)| {
        json!({ "name": name.get_ref(), "default": param.default, "help": param.help.as_ref().map(|help| help.get()) })
    });
    json!({
        "name": recipe.name,
        "summary": recipe.manifest.summary.get(),
        "requires": recipe.manifest.requires,
        "params": params.collect::<Vec<_>>(),
        "installed": is_installed,
    })
}
