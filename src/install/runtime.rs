//! The copy of the runtime in `.trilha/runtime/`.

use anyhow::Result;
use toml_edit::{DocumentMut, value};

use super::{Remarks, files};
use crate::app::App;
use crate::app::package::Package;
use crate::edit::cargo::{self, CargoToml};
use crate::lang::tr;
use crate::plan::Note;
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

/// The runtime's own manifest.
pub fn manifest() -> Result<DocumentMut> {
    Ok(text::plain(assets::get("templates/runtime/Cargo.toml.in").unwrap_or_default()).parse()?)
}

/// Each file of the copy: its path and contents.
pub fn files(package: &Package) -> Result<impl Iterator<Item = (String, String)> + use<>> {
    let mut manifest = manifest()?;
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
    Ok([(format!("{FOLDER}/Cargo.toml"), manifest.to_string())]
        .into_iter()
        .chain(sources))
}

/// Writes the copy, or merges this CLI's runtime into it. A missing file comes back, since the
/// runtime does not compile without it.
pub fn sync(app: &mut App, remarks: &mut Remarks) -> Result<()> {
    let current: Vec<_> = files(&app.package)?.collect();
    for (path, contents) in &current {
        if app.files.read(path)?.is_some() {
            files::update(&mut app.files, path, contents, remarks)?;
        } else {
            app.files.write(path, contents.clone())?;
            app.files.rewrite(&files::base(path), contents.clone())?;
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
