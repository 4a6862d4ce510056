//! `trilha ctx`

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use crate::app::App;
use crate::cli::Ctx;
use crate::describe::map::Map;
use crate::error::refuse;
use crate::install::origins::Origins;
use crate::lang::tr;
use crate::plan::Access;
use crate::recipe::{Catalogue, Recipe};
use crate::terminal;

/// About right for English and code, with the tokenizers in common use.
const CHARACTERS_A_TOKEN: usize = 4;

#[derive(Serialize)]
struct Pack {
    name: String,
    tokens: usize,
    text: String,
}

pub fn run(args: &Ctx) -> Result<()> {
    let packs = match &args.pack {
        Some(Some(name)) => vec![named(name)?],
        Some(None) => installed()?,
        None => {
            let map = Map::of(&mut App::find(Access::DryRun)?)?;
            return match args.json {
                true => terminal::say(&serde_json::to_string_pretty(&map)?),
                false => terminal::print(&map.to_text()),
            };
        }
    };
    if args.json {
        return terminal::say(&format!("{:#}", json!({ "packs": packs })));
    }
    let pages = packs.iter().map(|Pack { name, tokens, text }| {
        let estimate = tr!("about {tokens} tokens", "cerca de {tokens} tokens");
        format!("{}\n\n<!-- {name}: {estimate} -->\n", text.trim_end())
    });
    terminal::print(&pages.collect::<Vec<_>>().join("\n"))
}

/// An installed recipe's page comes from its own source. A built-in one needs no app.
fn named(name: &str) -> Result<Pack> {
    let app = App::search(Access::DryRun)?;
    let recipe = match app
        .as_ref()
        .and_then(|app| Some((app, app.lock.get(name)?)))
    {
        Some((app, installed)) => Origins::default().of(app, installed)?.get(name)?,
        None => Catalogue::new(None).get(name)?,
    };
    pack(&recipe)?.ok_or_else(|| {
        let help = tr!(
            "write docs/recipes/{name}.md beside the folder recipes/ that it comes from",
            "escreva docs/recipes/{name}.md ao lado da pasta recipes/ de onde ela vem"
        );
        refuse(has_no_page(name), help)
    })
}

fn installed() -> Result<Vec<Pack>> {
    let app = App::find(Access::DryRun)?;
    if app.lock.recipes.is_empty() {
        terminal::warn(&tr!(
            "no recipe is installed",
            "nenhuma receita está instalada"
        ));
    }
    let (mut origins, mut packs) = (Origins::default(), Vec::new());
    for installed in &app.lock.recipes {
        match pack(&origins.of(&app, installed)?.get(&installed.name)?)? {
            Some(pack) => packs.push(pack),
            None => terminal::warn(&has_no_page(&installed.name)),
        }
    }
    Ok(packs)
}

fn pack(recipe: &Recipe) -> Result<Option<Pack>> {
    let page = recipe
        .source
        .read(&format!("docs/recipes/{}.md", recipe.name))?;
    Ok(page.map(|text| Pack {
        name: recipe.name.clone(),
        tokens: text.chars().count().div_ceil(CHARACTERS_A_TOKEN),
        text,
    }))
}

fn has_no_page(name: &str) -> String {
    tr!("{name} has no page", "{name} não tem página")
}
