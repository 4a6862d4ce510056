//! Why a crate cannot be adopted.

use std::path::Path;

use anyhow::Result;
use toml_edit::Item;

use super::runtime;
use crate::app::App;
use crate::app::workspace::Workspace;
use crate::edit::cargo::{self, CargoToml};
use crate::error::refuse;
use crate::lang::tr;
use crate::plan::paths::{self, GENERATED};

pub fn not_axum(root: &Path, here: &Path) -> Result<anyhow::Error> {
    let members = Workspace::at(root)?
        .map(|workspace| workspace.members())
        .unwrap_or_default();
    let choices: String = (members.iter().filter(|member| *member != root))
        .map(|member| {
            format!(
                "\n    trilha init -C {}",
                paths::relative(here, member).display()
            )
        })
        .collect();
    Ok(if choices.is_empty() {
        refuse(
            tr!(
                "this crate does not depend on axum",
                "este crate não depende de axum"
            ),
            tr!(
                "run `cargo add axum`, or start an app with `trilha new NAME`",
                "rode `cargo add axum`, ou comece um app com `trilha new NOME`"
            ),
        )
    } else {
        refuse(
            tr!(
                "this is the root of a workspace; which member is the app?",
                "esta é a raiz de um workspace; qual membro é o app?"
            ),
            tr!("run one of:{choices}", "rode um destes:{choices}"),
        )
    })
}

pub fn check(app: &App, manifest: &CargoToml) -> Result<()> {
    let edition = app
        .package
        .inherited(manifest, "package", "edition")
        .and_then(Item::as_str)
        .unwrap_or("2015");
    if edition < "2021" {
        return Err(refuse(
            tr!(
                "this crate is on edition {edition}",
                "este crate está na edição {edition}"
            ),
            tr!(
                "move it to 2021 or later with `cargo fix --edition`",
                "passe-o para a 2021 ou posterior com `cargo fix --edition`"
            ),
        ));
    }
    let taken = manifest.get(&["dependencies", "trilha"]);
    if let Some(taken) =
        taken.filter(|entry| entry.get("path").and_then(Item::as_str) != Some(runtime::FOLDER))
    {
        return Err(manifest.fault(
            taken,
            tr!(
                "the runtime needs the name `trilha`",
                "o runtime precisa do nome `trilha`"
            ),
        ));
    }
    let generated = app.files.peek(GENERATED)?;
    if generated.is_some_and(|source| !source.contains("`trilha gen`")) {
        return Err(refuse(
            tr!(
                "{GENERATED} already exists, and Trilha did not write it",
                "{GENERATED} já existe, e não foi o Trilha que o escreveu"
            ),
            tr!("move it out of the way", "tire-o do caminho"),
        ));
    }
    for folder in ["app", "internal"] {
        if app.files.root().join(folder).join(cargo::PATH).exists() {
            return Err(refuse(
                tr!(
                    "{folder}/ is a crate of its own, and Trilha needs that folder",
                    "{folder}/ é um crate à parte, e o Trilha precisa dessa pasta"
                ),
                tr!("rename its folder", "renomeie a pasta"),
            ));
        }
    }
    // These crates' types cross between the app and the runtime.
    for name in ["axum", "sqlx", "tokio", "maud"] {
        app.package
            .check_version(manifest, name, runtime::version_of(name))?;
    }
    Ok(())
}
