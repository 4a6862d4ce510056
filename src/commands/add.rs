//! `trilha add NAME…`

use anyhow::Result;

use crate::app::App;
use crate::cli::{Add, Placement};
use crate::error::refuse;
use crate::install::recipes::{self, Choices};
use crate::install::{self, Remarks};
use crate::lang::{Lang, tr};
use crate::recipe::{Recipe, params};

pub fn run(args: &Add, lang: Option<Lang>) -> Result<()> {
    let mut app = App::find(args.output.access())?;
    let mut remarks = Remarks::default();
    let lang = lang.unwrap_or(app.lock.language());
    let command = ("trilha add ", " ");
    let added = plan(
        &mut app,
        &args.names,
        &args.placement,
        lang,
        command,
        &mut remarks,
    )?;
    let note = match added {
        0 => return args.output.finish(app, &remarks),
        1 => tr!("recipe recorded", "receita registrada"),
        _ => tr!("recipes recorded", "receitas registradas"),
    };
    install::conclude(&mut app, &remarks, note)?;
    args.output.finish(app, &remarks)
}

/// Plans the named recipes, and says how many of them are new. `command` is how a list of
/// recipes is typed: the words before it, and its separator.
pub fn plan(
    app: &mut App,
    names: &[String],
    placement: &Placement,
    lang: Lang,
    command: (&str, &str),
    remarks: &mut Remarks,
) -> Result<usize> {
    let names: Vec<String> = names
        .iter()
        .filter(|name| !name.is_empty())
        .cloned()
        .collect();
    let catalogue = placement.inputs.catalogue()?;
    let at = placement
        .at
        .as_deref()
        .map(params::screen_folder)
        .transpose()?;
    let mut set = placement.inputs.params();
    let recipes = catalogue.in_order(&names, &app.lock.names())?;
    check_prerequisites(&recipes, &names, placement, command)?;

    for installed in names.iter().filter_map(|name| app.lock.get(name)) {
        let name = &installed.name;
        let is_moved = recipes.is_empty() && at.as_ref().is_some_and(|at| *at != installed.at);
        let is_changed = set.iter().any(|(key, value)| {
            installed
                .params
                .get(key)
                .is_some_and(|old| old != value.trim())
        });
        if is_moved || is_changed {
            return Err(refuse(
                tr!(
                    "{name} is already installed, with other options",
                    "{name} já está instalada, com outras opções"
                ),
                tr!(
                    "change a parameter with `trilha update {name} --set NAME=VALUE`; to move it, remove it and add it again",
                    "mude um parâmetro com `trilha update {name} --set NOME=VALOR`; para movê-la, remova-a e acrescente-a de novo"
                ),
            ));
        }
        set.retain(|key, _| !installed.params.contains_key(key));
        remarks.next.push(tr!(
            "{name} is already installed.",
            "{name} já está instalada."
        ));
    }
    params::check_known(&set, recipes.iter())?;
    if !recipes.is_empty() && !app.lock.runtime_is_current() {
        return Err(refuse(
            tr!(
                "this app's runtime is behind this trilha's",
                "o runtime deste app está atrasado em relação a este trilha"
            ),
            tr!("run `trilha update` first", "rode `trilha update` antes"),
        ));
    }
    let choices = Choices {
        at: at.as_deref().unwrap_or("app"),
        lang,
        set: &placement.inputs.params(),
    };
    for recipe in &recipes {
        recipes::install(app, recipe, &choices, remarks)?;
    }
    Ok(recipes.len())
}

/// Nothing is added that the user did not name.
fn check_prerequisites(
    recipes: &[Recipe],
    names: &[String],
    placement: &Placement,
    (command, separator): (&str, &str),
) -> Result<()> {
    let all: Vec<&str> = recipes.iter().map(|recipe| recipe.name.as_str()).collect();
    let is_unnamed = |name: &&String| all.contains(&name.as_str()) && !names.contains(name);
    for recipe in recipes.iter().filter(|recipe| names.contains(&recipe.name)) {
        let lacking: Vec<&str> = recipe
            .manifest
            .requires
            .iter()
            .filter(is_unnamed)
            .map(String::as_str)
            .collect();
        if !lacking.is_empty() {
            let from = if placement.inputs.from.is_some() {
                " --from …"
            } else {
                ""
            };
            return Err(refuse(
                tr!(
                    "{} needs {}",
                    "{} precisa de {}",
                    recipe.name,
                    lacking.join(", ")
                ),
                tr!(
                    "run `{command}{}{from}`",
                    "rode `{command}{}{from}`",
                    all.join(separator)
                ),
            ));
        }
    }
    Ok(())
}
