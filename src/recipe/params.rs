//! The values that the user gives a recipe: `--set` and `--at`.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Recipe;
use crate::error::{refuse, suggestion};
use crate::lang::tr;
use crate::plan::paths;

pub type Params = BTreeMap<String, String>;

impl Recipe {
    /// A value for each parameter: the one given, or the one remembered, or the default.
    pub fn params(&self, given: &Params, remembered: &Params) -> Result<Params> {
        let mut values = Params::new();
        for (name, param) in &self.manifest.params {
            let name = name.get_ref();
            let Some(value) = given
                .get(name)
                .or(remembered.get(name))
                .or(param.default.as_ref())
            else {
                let about = param.help.as_ref().map(|help| format!(" ({})", help.get()));
                return Err(refuse(
                    tr!(
                        "{} needs a value for `{name}`{}",
                        "{} precisa de um valor para `{name}`{}",
                        self.name,
                        about.unwrap_or_default()
                    ),
                    tr!(
                        "add `--set {name}=VALUE`",
                        "acrescente `--set {name}=VALOR`"
                    ),
                ));
            };
            let refused = |help| {
                refuse(
                    tr!(
                        "{value:?} is not a value for `{name}`",
                        "{value:?} não é um valor para `{name}`"
                    ),
                    help,
                )
            };
            values.insert(name.clone(), param.kind.clean(value).map_err(refused)?);
        }
        Ok(values)
    }
}

/// Refuses a `--set` that none of the recipes has a parameter for.
pub fn check_known<'a>(given: &Params, recipes: impl Iterator<Item = &'a Recipe>) -> Result<()> {
    let known: Vec<String> = recipes
        .flat_map(|recipe| recipe.manifest.params.keys())
        .map(|name| name.get_ref().clone())
        .collect();
    match given.keys().find(|name| !known.contains(name)) {
        Some(name) => Err(refuse(
            tr!(
                "there is no parameter named `{name}`",
                "não existe parâmetro chamado `{name}`"
            ),
            suggestion(name, &known),
        )),
        None => Ok(()),
    }
}

/// The folder that `--at` means: `admin`, `/admin` and `app/admin/` all give `app/admin`.
pub fn screen_folder(at: &str) -> Result<String> {
    let slashed = at.trim().replace('\\', "/");
    let mut names: Vec<&str> = slashed
        .split('/')
        .filter(|name| !matches!(*name, "" | "."))
        .collect();
    // With a leading slash it is an address, whose first segment may well be `app`.
    if names.first() != Some(&"app") || slashed.starts_with('/') {
        names.insert(0, "app");
    }
    let is_fixed_segment = |name: &&str| {
        name.chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
            && !name.ends_with('_')
            && *name != "node_modules"
    };
    let folder = names.join("/");
    if !names.iter().all(is_fixed_segment) || !paths::is_plain(&folder) {
        return Err(refuse(
            tr!(
                "screens cannot go at {at:?}",
                "as telas não podem ficar em {at:?}"
            ),
            tr!(
                "name a folder under app/ in letters, digits and hyphens, as in `--at admin`",
                "indique uma pasta dentro de app/ com letras, dígitos e hifens, como em `--at admin`"
            ),
        ));
    }
    Ok(folder)
}
