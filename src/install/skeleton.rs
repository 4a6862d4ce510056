//! The files that a new app starts with.

use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::{fs, io};

use anyhow::Result;
use heck::{ToKebabCase, ToSnakeCase};
use minijinja::Value;

use super::{Remarks, files, runtime};
use crate::app::lock::Lock;
use crate::app::package::{Library, Package};
use crate::app::workspace::Workspace;
use crate::app::{self, App};
use crate::edit::lists;
use crate::error::{refuse, unreadable};
use crate::lang::{self, tr};
use crate::plan::{Access, Draft, ENV, Hold, Note};
use crate::recipe::{Source, Templates};
use crate::secret;
use crate::syntax::is_identifier;

const FILES: [&str; 7] = [
    "Cargo.toml",
    "app/layout.rs",
    "app/page.rs",
    "app/setup.rs",
    "src/lib.rs",
    "src/main.rs",
    "tests/home.rs",
];

/// Names that cargo keeps for itself, or that generated code needs for another crate.
const TAKEN: [&str; 21] = [
    "alloc",
    "axum",
    "build",
    "clippy",
    "core",
    "deps",
    "examples",
    "incremental",
    "maud",
    "proc_macro",
    "rustfmt",
    "schemars",
    "serde",
    "serde_json",
    "sqlx",
    "std",
    "test",
    "tokio",
    "tracing",
    "trilha",
    "trilha_runtime",
];

/// Short enough that generated lines which hold the name stay as rustfmt would write them.
const LONGEST_NAME: usize = 32;

/// Plans a new app in `folder`, which must be empty or not exist.
pub fn create(folder: &Path, access: Access, remarks: &mut Remarks) -> Result<App> {
    let root = canonical(folder)?;
    let name = root
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    check_name(&name)?;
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
    write_private_files(&mut app, &["/data/", "/target/"], remarks)?;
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

/// Adds what is lacking to `.env`, and to the files that keep it and the `ignored` paths out
/// of commits and images.
pub fn write_private_files(app: &mut App, ignored: &[&str], remarks: &mut Remarks) -> Result<()> {
    let variables = [
        "TRILHA_ENV=dev".to_owned(),
        format!("TRILHA_SECRET={}", secret::generate()?),
        format!("TRILHA_ADMIN_TOKEN={}", secret::generate()?),
    ];
    let mut patterns: Vec<String> = ignored.iter().map(ToString::to_string).collect();
    if app.files.read(ENV)?.is_some() && is_committed(app.files.root(), ENV) {
        remarks.warnings.push(tr!(
            ".env is tracked by git, so no secret was put in it; set TRILHA_ENV=dev, and TRILHA_SECRET and TRILHA_ADMIN_TOKEN from `trilha secret`",
            ".env é rastreado pelo git, então nenhum segredo foi posto nele; defina TRILHA_ENV=dev, e TRILHA_SECRET e TRILHA_ADMIN_TOKEN com `trilha secret`"
        ));
    } else {
        extend(&mut app.files, ENV, |source| {
            lists::add_variables(source, &variables)
        })?;
        patterns.insert(0, format!("/{ENV}"));
    }
    for path in [".gitignore", ".dockerignore"] {
        extend(&mut app.files, path, |source| {
            lists::add_patterns(source, &patterns)
        })?;
    }
    Ok(())
}

fn extend(files: &mut Draft, path: &str, edit: impl Fn(&str) -> String) -> Result<()> {
    let before = files.read(path)?;
    let after = edit(before.as_deref().unwrap_or_default());
    for _ in before.map_or(usize::MAX, |before| before.lines().count())..after.lines().count() {
        files.note(path, Note::LineAdded);
    }
    files.write(path, after)
}

fn is_committed(root: &Path, path: &str) -> bool {
    let mut git = Command::new("git");
    git.args(["ls-files", "--error-unmatch", path])
        .current_dir(root);
    git.stdout(Stdio::null())
        .stderr(Stdio::null())
        .status()
        .is_ok_and(|status| status.success())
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

fn check_name(name: &str) -> Result<()> {
    let is_usable = |name: &str| {
        let library = name.replace('-', "_");
        name.is_ascii()
            && name.len() <= LONGEST_NAME
            && library == library.to_snake_case()
            && is_identifier(&library)
            && !TAKEN.contains(&library.as_str())
    };
    if is_usable(name) {
        return Ok(());
    }
    let plain: String = name
        .to_kebab_case()
        .chars()
        .filter(char::is_ascii)
        .take(LONGEST_NAME - 4)
        .collect();
    let plain = plain.trim_matches('-');
    let candidates = [
        plain.to_owned(),
        format!("{plain}-app"),
        format!("app-{plain}"),
    ];
    let better = candidates
        .iter()
        .find(|name| is_usable(name))
        .map_or("my-app", String::as_str);
    Err(refuse(
        tr!(
            "`{name}` cannot be the name of an app's crate",
            "`{name}` não serve de nome para o crate de um app"
        ),
        tr!(
            "try `trilha new {better}`",
            "experimente `trilha new {better}`"
        ),
    ))
}
