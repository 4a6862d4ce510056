//! Makes an existing axum crate ready for recipes.

use std::path::Path;

use anyhow::Result;

use super::{Remarks, dependencies, fit, private, runtime, skeleton};
use crate::app::lock::Lock;
use crate::app::package::Package;
use crate::app::{self, App};
use crate::assets;
use crate::edit::cargo::{self, Addition, CargoToml, Dependency};
use crate::edit::crate_root;
use crate::error::refuse;
use crate::lang::{self, tr};
use crate::plan::paths::LOCK;
use crate::plan::{Access, Draft, Hold, Note};

/// Plans the adoption of the crate that the current folder is in. `None` if it is adopted.
pub fn adopt(access: Access, remarks: &mut Remarks) -> Result<Option<App>> {
    let here = app::current_folder()?;
    let is_crate =
        |folder: &&Path| folder.join(cargo::PATH).is_file() && !folder.ends_with(runtime::FOLDER);
    let Some(root) = here.ancestors().find(is_crate) else {
        return Err(refuse(
            tr!(
                "there is no Cargo.toml in this folder or above it",
                "não há Cargo.toml nesta pasta nem acima dela"
            ),
            tr!(
                "start an app with `trilha new NAME`",
                "comece um app com `trilha new NOME`"
            ),
        ));
    };
    let hold = Some(Hold::take(root, access)?);
    let mut files = Draft::new(root.to_owned());
    if files.read(LOCK)?.is_some() {
        return Ok(None);
    }
    let manifest = CargoToml::parse(&files.require(cargo::PATH)?)?;
    if manifest.get(&["dependencies", "axum"]).is_none() {
        return Err(fit::not_axum(root, &here)?);
    }
    let package = Package::read(&mut files)?;
    let mut app = App {
        files,
        lock: Lock::new(lang::current()),
        package,
        hold,
    };
    fit::check(&app, &manifest)?;
    skeleton::write_templates(&mut app, &["app/layout.rs", "app/setup.rs"])?;
    declare_module(&mut app, &manifest)?;
    add_dependencies(&mut app, manifest)?;
    // Only our own database: the crate may ship a `data/`, or copy `target/` into an image.
    private::write(&mut app.files, &["/data/app.db*"], remarks)?;
    runtime::sync(&mut app, remarks)?;
    remarks.next.push(mounting_lines(&app.package));
    remarks.next.extend(runtime::exclusion_hint(&app));
    Ok(Some(app))
}

fn declare_module(app: &mut App, manifest: &CargoToml) -> Result<()> {
    let path = match &app.package.library {
        Some(library) => library.path.clone(),
        None => only_binary(app, manifest)?,
    };
    let source = app.files.require(&path)?;
    app.files.write(
        &path,
        crate_root::declare(&path, &source, app.package.library.is_some())?,
    )?;
    app.files
        .note(&path, Note::Added("mod trilha_gen".to_owned()));
    Ok(())
}

fn only_binary(app: &mut App, manifest: &CargoToml) -> Result<String> {
    if app.files.peek("src/main.rs")?.is_some() {
        return Ok("src/main.rs".to_owned());
    }
    let declared = (0..).map_while(|index| manifest.get(&["bin"])?.get(index));
    let declared = declared.filter_map(|binary| binary.get("path")?.as_str());
    let mut roots: Vec<String> = declared
        .map(|path| path.trim_start_matches("./").to_owned())
        .collect();
    if roots.is_empty() {
        roots = app.files.list("src/bin")?;
        roots.retain(|path| {
            path.ends_with("/main.rs") || (path.ends_with(".rs") && path.split('/').count() == 3)
        });
    }
    <[String; 1]>::try_from(roots)
        .map(|[root]| root)
        .map_err(|_| {
            refuse(
                tr!(
                    "cannot tell which of this crate's binaries is the app",
                    "não dá para saber qual dos binários deste crate é o app"
                ),
                tr!(
                    "create an empty src/lib.rs for them to share, then run the command again",
                    "crie um src/lib.rs vazio para eles compartilharem e repita o comando"
                ),
            )
        })
}

fn add_dependencies(app: &mut App, mut manifest: CargoToml) -> Result<()> {
    let needs = [
        ("axum", vec![]),
        ("maud", vec!["axum"]),
        ("tokio", vec!["macros", "rt-multi-thread"]),
        ("trilha", vec![]),
    ];
    for (name, features) in needs {
        let entry = match name {
            "trilha" => runtime::entry(&app.package),
            _ => format!(
                "{{ version = {:?}, features = {features:?} }}",
                runtime::version_of(name)
            ),
        };
        // The runtime turns these features on for the whole build, so the user's entry can stay.
        let need = Dependency {
            name: name.to_owned(),
            ..Dependency::default()
        };
        dependencies::check_usable(&app.package, &manifest, &need, &entry)?;
        let mut added = Addition::default();
        manifest.require(&need, &entry, &mut added)?;
        if !added.parts.is_empty() {
            app.files.note(cargo::PATH, Note::Added(name.to_owned()));
        }
    }
    if manifest.get(&["workspace"]).is_some() {
        manifest.push(&["workspace"], "exclude", ".trilha")?;
    }
    app.files.write(cargo::PATH, manifest.text().to_owned())
}

fn mounting_lines(package: &Package) -> String {
    let lines = assets::get("templates/app/mount.rs.txt").unwrap_or_default();
    let lines = lines.replace("crate::", &format!("{}::", package.root_in_tests()));
    let lines: String = lines
        .lines()
        .map(|line| format!("{}\n", format!("    {line}").trim_end()))
        .collect();
    tr!(
        "Mount Trilha where you serve your router, before any `with_state`:\n\n{lines}\n\
         To share your sqlx pool, call `site.pool(pool.clone())` on the site before `start`.\n\
         Screens open for TRILHA_ADMIN_TOKEN. To use your own sign-in, layer a middleware that puts\n\
         `trilha::Admin::operator(name)` in the request's extensions.\n\n\
         Then add a recipe: trilha add webhooks",
        "Monte o Trilha onde você serve o seu router, antes de qualquer `with_state`:\n\n{lines}\n\
         Para compartilhar o seu pool do sqlx, chame `site.pool(pool.clone())` antes de `start`.\n\
         As telas abrem com TRILHA_ADMIN_TOKEN. Para usar o seu próprio login, aplique um middleware\n\
         que ponha `trilha::Admin::operator(nome)` nas extensões da requisição.\n\n\
         Depois acrescente uma receita: trilha add webhooks"
    )
}
