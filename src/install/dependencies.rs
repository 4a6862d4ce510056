//! Keeps `Cargo.toml` in step with what the installed recipes need.

use anyhow::Result;
use toml_edit::Item;

use crate::app::App;
use crate::app::package::{self, Package};
use crate::edit::cargo::{self, Addition, CargoToml, Dependency, PATH, Part};
use crate::error::refuse;
use crate::lang::tr;
use crate::plan::{Draft, Note};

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
    let headed: Vec<bool> = additions
        .iter()
        .filter(|added| added.parts.contains(&Part::Header))
        .map(|added| added.dev)
        .collect();
    for added in additions.iter_mut().rev() {
        let needs = app
            .lock
            .recipes
            .iter()
            .flat_map(|recipe| &recipe.dependencies);
        let needs: Vec<&Dependency> = needs
            .filter(|need| need.name == added.name && need.dev == added.dev)
            .collect();
        // The header stays ours to remove for as long as any entry of ours is under it.
        if headed.contains(&added.dev)
            && added.parts.contains(&Part::Entry)
            && !added.parts.contains(&Part::Header)
        {
            added.parts.insert(0, Part::Header);
        }
        if needs.is_empty() && added.parts.contains(&Part::Entry) {
            if !is_used(&app.files, &manifest, added)? {
                manifest.remove_entry(added)?;
                app.files.note(PATH, Note::Removed(added.name.clone()));
            }
            *added = Addition::default();
            continue;
        }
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

/// Whether the user's own code has come to rely on a dependency that Trilha added.
fn is_used(files: &Draft, manifest: &CargoToml, added: &Addition) -> Result<bool> {
    // Code that names a crate which the other table has too may be relying on that entry.
    if manifest
        .get(&[cargo::table(!added.dev), &added.name])
        .is_some()
    {
        return Ok(false);
    }
    let prefix = format!("{}::", added.name.replace('-', "_"));
    for folder in ["src", "app", "internal", "tests", "examples", "benches"] {
        for path in files
            .list(folder)?
            .iter()
            .filter(|path| path.ends_with(".rs") && *path != crate::routes::GENERATED)
        {
            // A file that is too large or not text, such as generated bindings, is passed over.
            let source = files.peek(path).ok().flatten().unwrap_or_default();
            let code = source
                .lines()
                .filter(|line| !line.trim_start().starts_with("//"));
            let starts_path = |before: &str| {
                !before.ends_with(|c: char| c.is_alphanumeric() || c == '_' || c == ':')
            };
            if code
                .flat_map(|line| line.match_indices(&prefix).map(move |(at, _)| &line[..at]))
                .any(starts_path)
            {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
