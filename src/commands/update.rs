//! `trilha update`

use anyhow::Result;

use crate::app::{App, lock};
use crate::cli::Update;
use crate::error::refuse;
use crate::install::origins::Origins;
use crate::install::recipes::{self, Choices};
use crate::install::{self, Remarks, runtime};
use crate::lang::{Lang, tr};
use crate::recipe::params;

pub fn run(args: &Update, lang: Option<Lang>) -> Result<()> {
    let mut app = App::find(args.output.access())?;
    let mut remarks = Remarks::default();
    for name in &args.names {
        app.lock.require(name)?;
    }
    let mut chosen = app.lock.recipes.clone();
    chosen.retain(|recipe| args.names.is_empty() || args.names.contains(&recipe.name));
    if chosen.len() == app.lock.recipes.len() {
        runtime::sync(&mut app, &mut remarks)?;
        app.lock.version = lock::cli_version();
        app.lock.lang = lang.unwrap_or(app.lock.lang);
    } else if !app.lock.runtime_is_current() {
        return Err(refuse(
            tr!(
                "the runtime is behind too, and every recipe must move with it",
                "o runtime também está atrasado, e todas as receitas precisam acompanhá-lo"
            ),
            tr!(
                "run `trilha update`, with no name",
                "rode `trilha update`, sem nome"
            ),
        ));
    }

    let (from, set) = (args.inputs.catalogue()?, args.inputs.params());
    let moved = if args.inputs.from.is_some() {
        from.own_names()?
    } else {
        Vec::new()
    };
    let (mut origins, mut updated) = (Origins::default(), Vec::new());
    for old in &chosen {
        let catalogue = if moved.contains(&old.name) {
            &from
        } else {
            origins.of(&app, old)?
        };
        let choices = Choices {
            at: &old.at,
            lang: lang.unwrap_or(old.lang),
            set: &set,
        };
        // A prerequisite that the recipe has gained since is added with it, and before it.
        let others: Vec<String> = app
            .lock
            .others(&old.name)
            .map(|other| other.name.clone())
            .collect();
        for recipe in catalogue.in_order(std::slice::from_ref(&old.name), &others)? {
            app.lock.reserve(&recipe.name, &old.name);
            recipes::install(&mut app, &recipe, &choices, &mut remarks)?;
            updated.push(recipe);
        }
    }
    params::check_known(&set, updated.iter())?;
    install::conclude(&mut app, &remarks, tr!("updated", "atualizado"))?;
    args.output.finish(app, &remarks)
}
