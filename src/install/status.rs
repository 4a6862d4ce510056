//! How an app differs from what Trilha wrote, and from what it would write now.

use std::borrow::Cow;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::files::{self, State};
use super::origins::Origins;
use super::recipes::{self, Choices};
use super::runtime;
use crate::app::App;
use crate::app::lock::Installed;
use crate::edit::setup;
use crate::recipe::params::Params;

/// The state of one recipe, or of the runtime.
#[derive(Default, Serialize)]
pub struct Standing {
    pub name: String,
    pub source: Option<String>,
    pub commit: Option<String>,
    /// Whether `trilha update` has something to bring.
    pub behind: bool,
    /// Why that could not be told, as when the recipe's source is out of reach.
    pub unknown: Option<String>,
    pub edited: Vec<String>,
    pub conflicted: Vec<String>,
    /// Files, and setup lines.
    pub missing: Vec<String>,
}

impl Standing {
    fn look_at(&mut self, app: &mut App, path: &str) -> Result<()> {
        match files::state(&mut app.files, path)? {
            State::Untouched => {}
            State::Edited => self.edited.push(path.to_owned()),
            State::Conflicted => self.conflicted.push(path.to_owned()),
            State::Missing => self.missing.push(path.to_owned()),
        }
        Ok(())
    }
}

pub fn of_runtime(app: &mut App) -> Result<Standing> {
    let mut standing = Standing {
        name: "runtime".to_owned(),
        behind: !app.lock.runtime_is_current(),
        ..Standing::default()
    };
    // Nearly every file is as generated, and keeping them all would be most of the time taken.
    let differs = |(path, contents): &(String, Cow<str>)| {
        let holds = |path: &str| {
            app.files
                .peek(path)
                .is_ok_and(|now| now.as_deref() == Some(contents))
        };
        !holds(path) || !holds(&files::base(path))
    };
    let differing: Vec<_> = runtime::files(&app.package)
        .into_par_iter()
        .filter(differs)
        .collect();
    for (path, contents) in differing {
        standing.behind |= files::is_behind(&mut app.files, &path, &contents)?;
        if app.files.read(&files::base(&path))?.is_some() {
            standing.look_at(app, &path)?;
        }
    }
    standing.behind |= !standing.missing.is_empty();
    Ok(standing)
}

pub fn of_recipes(app: &mut App) -> Result<Vec<Standing>> {
    let mut origins = Origins::default();
    let setup_source = app.files.require(setup::PATH)?;
    let recipes = app.lock.recipes.clone();
    let lines = recipes.iter().flat_map(|recipe| &recipe.setup);
    let lacking = setup::lacking(&setup_source, lines)?;
    let mut standings = Vec::new();
    for installed in &recipes {
        let mut standing = Standing {
            name: installed.name.clone(),
            source: installed.source.clone(),
            commit: installed.commit.clone(),
            ..Standing::default()
        };
        for path in &installed.files {
            standing.look_at(app, path)?;
        }
        for line in installed.setup.iter().filter(|line| lacking.contains(line)) {
            standing.missing.push(format!("{}: {line}", setup::PATH));
        }
        match is_behind(app, installed, &mut origins) {
            Ok(behind) => standing.behind = behind,
            Err(error) => standing.unknown = Some(error.to_string()),
        }
        standings.push(standing);
    }
    Ok(standings)
}

fn is_behind(app: &mut App, old: &Installed, origins: &mut Origins) -> Result<bool> {
    let recipe = origins.of(app, old)?.get(&old.name)?;
    let choices = Choices {
        at: &old.at,
        lang: old.lang,
        set: &Params::new(),
    };
    let (new, rendered) = recipes::render(app, &recipe, &choices)?;
    for (path, contents) in &rendered.files {
        if files::is_behind(&mut app.files, path, contents)? {
            return Ok(true);
        }
    }
    // A new commit that renders the same is nothing to catch up with.
    Ok(*old
        != Installed {
            commit: old.commit.clone(),
            adopted: old.adopted.clone(),
            ..new
        })
}
