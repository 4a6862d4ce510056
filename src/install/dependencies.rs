//! Keeps `Cargo.toml` in step with what the installed recipes need.

use anyhow::Result;
use toml_edit::Item;

use super::usage;
use crate::app::App;
use crate::app::package::{self, Package};
use crate::edit::cargo::{self, Addition, CargoToml, Dependency, PATH, Part};
use crate::error::refuse;
use crate::lang::tr;
use crate::plan::Note;

/// Adds what is lacking for `needs`. `earlier` is what the same recipe needed before.
pub fn require(
    app: &mut App,
    needs: &[(Dependency, String)],
    earlier: &[Dependency],
) -> Result<()> {
    let mut manifest = CargoToml::parse(&app.files.require(PATH)?)?;
    for (need, entry) in needs.iter().filter(|(need, _)| !earlier.contains(need)) {
        let is_same = |name: &str, dev: bool| name == need.name && dev == need.dev;
        let additions = &mut app.lock.additions;
        let index = additions
            .iter()
            .position(|added| is_same(&added.name, added.dev))
            .unwrap_or_else(|| {
                additions.push(Addition {
                    name: need.name.clone(),
                    dev: need.dev,
                    ..Addition::default()
                });
                additions.len() - 1
            });
        let added = &mut additions[index];
        let path = [cargo::table(need.dev), need.name.as_str()];

        // A version that Trilha wrote, and the user left alone, moves with the recipe.
        let written = earlier
            .iter()
            .find(|old| is_same(&old.name, old.dev))
            .and_then(|old| old.version.as_deref());
        if let (Some(written), Some(version)) = (written, &need.version)
            && written != version
            && added.parts.contains(&Part::Entry)
            && manifest.get(&path).and_then(package::version) == Some(written)
        {
            manifest.set(&path, version)?;
            manifest.set(&[path[0], path[1], "version"], version)?;
            app.files
                .note(PATH, Note::Other(format!("{} {version}", need.name)));
        }

        check_usable(&app.package, &manifest, need, entry)?;
        let (is_new, known) = (manifest.get(&path).is_none(), added.features.len());
        manifest.require(need, entry, added)?;
        if is_new {
            app.files.note(PATH, Note::Added(need.name.clone()));
        } else {
            for feature in &added.features[known..] {
                app.files
                    .note(PATH, Note::Added(format!("{}/{feature}", need.name)));
            }
        }
    }
    app.lock
        .additions
        .retain(|added| !added.parts.is_empty() || !added.features.is_empty());
    app.files.write(PATH, manifest.text().to_owned())
}

/// Refuses a dependency of the user's that generated code could not use as it is.
pub fn check_usable(
    package: &Package,
    manifest: &CargoToml,
    need: &Dependency,
    entry: &str,
) -> Result<()> {
    let (name, table) = (&need.name, cargo::table(need.dev));
    let keys = manifest
        .get(&[table])
        .and_then(Item::as_table_like)
        .into_iter()
        .flat_map(|table| table.iter());
    let renames = |key: &str| {
        package
            .inherited(manifest, table, key)
            .and_then(|item| item.get("package")?.as_str())
            == Some(name)
    };
    let alias = keys
        .map(|(key, _)| key)
        .find(|key| key != name && renames(key));
    let own = manifest.get(&[table, name]);
    let cause = if package.name.replace('-', "_") == name.replace('-', "_") {
        tr!(
            "this package has the name of a dependency, {name}",
            "este pacote tem o nome de uma dependência, {name}"
        )
    } else if let (Some(alias), None) = (alias, own) {
        tr!(
            "Cargo.toml renames {name} to {alias}",
            "Cargo.toml renomeia {name} para {alias}"
        )
    } else if own.and_then(|item| item.get("optional")?.as_bool()) == Some(true) {
        tr!(
            "Cargo.toml makes {name} optional",
            "Cargo.toml torna {name} opcional"
        )
    } else if own.is_none() && entry.is_empty() {
        tr!(
            "Cargo.toml does not depend on {name}",
            "Cargo.toml não depende de {name}"
        )
    } else {
        return need.version.as_ref().map_or(Ok(()), |wanted| {
            package.check_version(manifest, name, wanted)
        });
    };
    Err(refuse(
        cause,
        tr!(
            "generated code needs a plain dependency named {name}; change that, then run the command again",
            "o código gerado precisa de uma dependência comum chamada {name}; ajuste isso e repita o comando"
        ),
    ))
}

/// Takes back what Trilha added and no recipe needs any longer.
pub fn release(app: &mut App) -> Result<()> {
    let mut manifest = CargoToml::parse(&app.files.require(PATH)?)?;
    let mut additions = std::mem::take(&mut app.lock.additions);
    let needs = |added: &Addition| -> Vec<&Dependency> {
        let all = app
            .lock
            .recipes
            .iter()
            .flat_map(|recipe| &recipe.dependencies);
        all.filter(|need| need.name == added.name && need.dev == added.dev)
            .collect()
    };
    let is_unneeded =
        |added: &Addition| added.parts.contains(&Part::Entry) && needs(added).is_empty();
    let unneeded = additions.iter().filter(|added| is_unneeded(added));
    let in_use = usage::named(
        &mut app.files,
        unneeded.map(|added| added.name.clone()).collect(),
    )?;
    let headed: Vec<bool> = additions
        .iter()
        .filter(|added| added.parts.contains(&Part::Header))
        .map(|added| added.dev)
        .collect();
    for added in additions.iter_mut().rev() {
        // The header stays ours to remove for as long as any entry of ours is under it.
        if headed.contains(&added.dev)
            && added.parts.contains(&Part::Entry)
            && !added.parts.contains(&Part::Header)
        {
            added.parts.insert(0, Part::Header);
        }
        if is_unneeded(added) {
            // Code that names a crate which the other table has too may be relying on that entry.
            let has_twin = manifest
                .get(&[cargo::table(!added.dev), &added.name])
                .is_some();
            if has_twin || !in_use.contains(&added.name) {
                manifest.remove_entry(added)?;
                app.files.note(PATH, Note::Removed(added.name.clone()));
            }
            *added = Addition::default();
            continue;
        }
        let needs = needs(added);
        let is_spare =
            |feature: &mut String| !needs.iter().any(|need| need.features.contains(feature));
        let spare: Vec<String> = added.features.extract_if(.., is_spare).collect();
        for feature in spare.iter().rev() {
            manifest.remove_feature(added, feature)?;
            app.files
                .note(PATH, Note::Removed(format!("{}/{feature}", added.name)));
        }
    }
    additions.retain(|added| added.parts.contains(&Part::Entry) || !added.features.is_empty());
    app.lock.additions = additions;
    app.files.write(PATH, manifest.text().to_owned())
}
