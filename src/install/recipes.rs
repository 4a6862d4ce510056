//! Adding, updating and removing a recipe: each takes the app from one record to another.

use anyhow::Result;

use super::files::{self, State};
use super::{Remarks, dependencies, setup_lines};
use crate::app::App;
use crate::app::lock::Installed;
use crate::error::refuse;
use crate::lang::{Lang, tr};
use crate::recipe::params::Params;
use crate::recipe::{Recipe, Rendered, Target};
use crate::routes::BINARY_TESTS;

/// What the user chose for a recipe, besides its source.
pub struct Choices<'a> {
    pub at: &'a str,
    pub lang: Lang,
    pub set: &'a Params,
}

/// Renders `recipe` for this app, and gives the record that the lock would keep of it.
pub fn render(app: &App, recipe: &Recipe, choices: &Choices) -> Result<(Installed, Rendered)> {
    let remembered = app
        .lock
        .get(&recipe.name)
        .map(|installed| installed.params.clone());
    let params = recipe.params(choices.set, &remembered.unwrap_or_default())?;
    let mut rendered = recipe.render(&Target {
        package: &app.package.name,
        lib: app.package.root_in_tests(),
        at: choices.at,
        lang: choices.lang,
        params: &params,
    })?;
    if app.package.library.is_none() {
        for (path, _) in &mut rendered.files {
            if let Some(test) = path.strip_prefix("tests/") {
                *path = format!("{BINARY_TESTS}/{test}");
            }
        }
    }
    let (source, commit) = recipe.source.origin(app.files.root());
    let record = Installed {
        name: recipe.name.clone(),
        source,
        commit,
        at: choices.at.to_owned(),
        lang: choices.lang,
        requires: recipe.manifest.requires.clone(),
        connections: recipe.manifest.connections.clone(),
        files: rendered
            .files
            .iter()
            .map(|(path, _)| path.clone())
            .collect(),
        setup: rendered.setup.clone(),
        adopted: Vec::new(),
        params,
        dependencies: rendered
            .dependencies
            .iter()
            .map(|(need, _)| need.clone())
            .collect(),
    };
    Ok((record, rendered))
}

/// Adds `recipe`, or brings the installed one of that name up to it.
pub fn install(
    app: &mut App,
    recipe: &Recipe,
    choices: &Choices,
    remarks: &mut Remarks,
) -> Result<()> {
    let (mut new, rendered) = render(app, recipe, choices)?;
    let blank = Installed {
        name: recipe.name.clone(),
        ..Installed::default()
    };
    let old = app.lock.get(&recipe.name).cloned().unwrap_or(blank);
    new.adopted = old.adopted.clone();
    new.adopted
        .retain(|kept| new.files.contains(kept) || new.setup.contains(kept));

    for (path, contents) in &rendered.files {
        if old.files.contains(path) {
            files::update(&mut app.files, path, contents, remarks)?;
            continue;
        }
        let owner = app
            .lock
            .others(&old.name)
            .find(|other| other.files.contains(path));
        let is_written = files::create(
            &mut app.files,
            path,
            contents,
            owner.map(|owner| owner.name.as_str()),
        )?;
        if !is_written && owner.is_none_or(|owner| owner.adopted.contains(path)) {
            new.adopted.push(path.clone());
        }
        app.files.rewrite(&files::base(path), contents.clone())?;
    }
    for path in own_files(app, &old)
        .iter()
        .filter(|path| !new.files.contains(path))
    {
        files::retire(&mut app.files, path, remarks)?;
    }
    setup_lines::change(app, &old, &mut new, remarks)?;
    dependencies::require(app, &rendered.dependencies, &old.dependencies)?;

    let recipes = &mut app.lock.recipes;
    if let Some(installed) = recipes
        .iter_mut()
        .find(|installed| installed.name == new.name)
    {
        *installed = new;
        return dependencies::release(app);
    }
    recipes.push(new);
    remarks.next.extend(rendered.next);
    Ok(())
}

/// Removes the named recipes, latest first.
pub fn remove(app: &mut App, names: &[String], force: bool, remarks: &mut Remarks) -> Result<()> {
    for name in names {
        app.lock.require(name)?;
        let staying = app
            .lock
            .recipes
            .iter()
            .filter(|other| !names.contains(&other.name));
        let dependants: Vec<&str> = staying
            .filter(|other| other.requires.contains(name))
            .map(|other| other.name.as_str())
            .collect();
        if !dependants.is_empty() {
            return Err(refuse(
                tr!(
                    "{name} is needed by {}",
                    "{name} é exigida por {}",
                    dependants.join(", ")
                ),
                tr!(
                    "run `trilha remove {} {}`",
                    "rode `trilha remove {} {}`",
                    dependants.join(" "),
                    names.join(" ")
                ),
            ));
        }
    }
    let mut edited = Vec::new();
    while let Some(index) = app
        .lock
        .recipes
        .iter()
        .rposition(|recipe| names.contains(&recipe.name))
    {
        let old = app.lock.recipes[index].clone();
        for path in own_files(app, &old) {
            if !old.adopted.contains(&path) {
                if matches!(
                    files::state(&mut app.files, &path)?,
                    State::Edited | State::Conflicted
                ) {
                    edited.push(path.clone());
                }
                app.files.delete(&path)?;
            }
            app.files.delete(&files::base(&path))?;
        }
        setup_lines::change(app, &old, &mut Installed::default(), remarks)?;
        app.lock.recipes.remove(index);
    }
    if !edited.is_empty() && !force {
        return Err(refuse(
            tr!(
                "removing would delete your edits to {}",
                "remover apagaria as suas edições em {}",
                edited.join(", ")
            ),
            tr!(
                "save what you need, then run the command again with `--force`",
                "guarde o que precisar e repita o comando com `--force`"
            ),
        ));
    }
    dependencies::release(app)
}

/// The recipe's files, less any that another recipe writes too.
fn own_files(app: &App, recipe: &Installed) -> Vec<String> {
    let is_shared = |path: &&String| {
        app.lock
            .others(&recipe.name)
            .any(|other| other.files.contains(path))
    };
    recipe
        .files
        .iter()
        .filter(|path| !is_shared(path))
        .cloned()
        .collect()
}
