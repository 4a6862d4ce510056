//! The copy of the runtime in `.trilha/runtime/`.

use std::borrow::Cow;

use anyhow::Result;
use toml_edit::value;

use super::{Remarks, files};
use crate::app::App;
use crate::app::package::{self, Package};
use crate::edit::cargo::{self, CargoToml};
use crate::lang::tr;
use crate::plan::{Note, paths};
use crate::{assets, text};

pub const FOLDER: &str = ".trilha/runtime";

/// Cargo makes a path dependency below a listed member a member too, whatever `exclude` says,
/// and members' names must differ. So in a workspace each app's copy has a name of its own.
fn package_name(package: &Package) -> String {
    match package.workspace {
        Some(_) => format!("trilha-runtime-{}", package.name),
        None => "trilha-runtime".to_owned(),
    }
}

/// The value of `trilha` in an app's `[dependencies]`.
pub fn entry(package: &Package) -> String {
    format!(
        "{{ package = \"{}\", path = \"{FOLDER}\", features = [] }}",
        package_name(package)
    )
}

/// The version of the crate `name` that the runtime depends on.
pub fn version_of(name: &str) -> &'static str {
    let dependency = assets::RUNTIME_MANIFEST["dependencies"].get(name);
    dependency.and_then(package::version).unwrap_or("*")
}

/// Each file of the copy: its path and contents.
pub fn files(package: &Package) -> Vec<(String, Cow<'static, str>)> {
    let mut manifest = assets::RUNTIME_MANIFEST.clone();
    for table in ["dev-dependencies", "test", "bench", "example"] {
        manifest.remove(table);
    }
    for target in ["test", "doctest", "bench"] {
        manifest["lib"][target] = value(false);
    }
    if package.workspace.is_some() {
        manifest["package"]["name"] = value(package_name(package));
        manifest["lib"]["name"] = value(package_name(package).replace('-', "_"));
    }
    let sources = assets::under("templates/runtime/src/")
        .map(|(path, contents)| (format!("{FOLDER}/src/{path}"), text::plain(contents)));
    let manifest = text::plain(&manifest.to_string()).into_owned();
    let mut files = vec![(format!("{FOLDER}/Cargo.toml"), manifest.into())];
    files.extend(sources);
    files
}

/// Writes the copy, or merges this CLI's runtime into it. A missing file comes back, since the
/// runtime does not compile without it.
pub fn sync(app: &mut App, remarks: &mut Remarks) -> Result<()> {
    let current = files(&app.package);
    for (path, contents) in &current {
        if app.files.read(path)?.is_some() {
            files::update(&mut app.files, path, contents, remarks)?;
        } else {
            app.files.write(path, contents.to_string())?;
            app.files
                .rewrite(&files::base(path), contents.to_string())?;
        }
    }
    for base in app.files.list(&files::base(FOLDER))? {
        let path = &base[files::base("").len()..];
        if !current.iter().any(|(current, _)| current == path) {
            files::retire(&mut app.files, path, remarks)?;
        }
    }
    app.lock.runtime = assets::RUNTIME_DIGEST.to_owned();

    let source = app.files.require(cargo::PATH)?;
    let mut manifest = CargoToml::parse(&source)?;
    manifest.set(
        &["dependencies", "trilha", "package"],
        &package_name(&app.package),
    )?;
    if manifest.text() != source {
        app.files.write(cargo::PATH, manifest.text().to_owned())?;
        app.files.note(
            cargo::PATH,
            Note::Other(tr!("runtime renamed", "runtime renomeado")),
        );
    }
    Ok(())
}

/// The workspace's manifest is outside the app, so the user is told what to add to it.
pub fn exclusion_hint(app: &App) -> Option<String> {
    let workspace = app.package.workspace.as_ref()?;
    let copy = app.files.root().join(".trilha");
    let path = paths::relative(&workspace.root, &copy)
        .display()
        .to_string();
    (!workspace.claims(&copy) && !workspace.excludes(&copy)).then(|| {
        tr!(
            "To keep the runtime out of `--workspace` commands, add \"{path}\" to the workspace's `exclude`.",
            "Para deixar o runtime fora dos comandos com `--workspace`, acrescente \"{path}\" ao `exclude` do workspace."
        )
    })
}
