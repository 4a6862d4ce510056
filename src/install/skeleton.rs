//! The files that a new app starts with.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use anyhow::Result;
use minijinja::Value;

use super::{Remarks, files, name, private, runtime};
use crate::app::lock::Lock;
use crate::app::package::{Library, Package};
use crate::app::workspace::Workspace;
use crate::app::{self, App};
use crate::error::{refuse, unreadable};
use crate::lang::{self, tr};
use crate::plan::{Access, Draft, Hold};
use crate::recipe::{Source, Templates};

const FILES: [&str; 7] = [
    "Cargo.toml",
    "app/layout.rs",
    "app/page.rs",
    "app/setup.rs",
    "src/lib.rs",
    "src/main.rs",
    "tests/home.rs",
];

/// Plans a new app in `folder`, which must be empty or not exist.
pub fn create(folder: &Path, access: Access, remarks: &mut Remarks) -> Result<App> {
    let root = canonical(folder)?;
    let name = root
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    name::check(&name)?;
    let hold = root
        .exists()
        .then(|| Hold::take(&root, access))
        .transpose()?;
    if hold.is_some() && !is_empty(&root).map_err(|error| unreadable(folder.display(), error))? {
        return Err(refuse(
            tr!("{} is not empty", "{} não está vazia", folder.display()),
            tr!(
                "choose another folder, or adopt an existing axum crate with `trilha init`",
                "escolha outra pasta, ou adote um crate axum existente com `trilha init`"
            ),
        ));
    }
    let package = Package {
        library: Some(Library {
            name: name.replace('-', "_"),
            path: "src/lib.rs".to_owned(),
        }),
        workspace: Workspace::above(&root)?.filter(|workspace| workspace.lists(&root)),
        name,
    };
    let mut app = App {
        files: Draft::new(root),
        lock: Lock::new(lang::current()),
        package,
        hold,
    };
    write_templates(&mut app, &FILES)?;
    private::write(&mut app.files, &["/data/", "/target/"], remarks)?;
    runtime::sync(&mut app, remarks)?;
    Ok(app)
}

pub fn write_templates(app: &mut App, paths: &[&str]) -> Result<()> {
    let templates = Templates::new(Arc::new(Source::BuiltIn))?;
    let variables = Value::from_pairs([
        ("package", Value::from(&app.package.name)),
        ("lib", app.package.root_in_tests().into()),
        ("lang", app.lock.lang.code().into()),
        ("runtime", runtime::entry(&app.package).into()),
        ("rust_version", env!("CARGO_PKG_RUST_VERSION").into()),
        ("is_member", app.package.workspace.is_some().into()),
        ("has_home_page", paths.contains(&"app/page.rs").into()),
    ]);
    for path in paths {
        let contents = templates.file(&format!("app/{path}.j2"), &variables)?;
        files::create(
            &mut app.files,
            path,
            &contents.expect("the skeleton is built in"),
            None,
        )?;
    }
    Ok(())
}

/// A fresh clone of an empty repository counts as empty.
fn is_empty(folder: &Path) -> io::Result<bool> {
    Ok(fs::read_dir(folder)?.all(|entry| entry.is_ok_and(|entry| entry.file_name() == ".git")))
}

/// The real path of a folder that may not exist yet.
fn canonical(folder: &Path) -> Result<PathBuf> {
    let mut path = app::current_folder()?;
    for part in folder.components() {
        match part {
            Component::ParentDir => drop(path.pop()),
            part => path.push(part),
        }
        if let Ok(real) = path.canonicalize() {
            path = real;
        }
    }
    Ok(path)
}
