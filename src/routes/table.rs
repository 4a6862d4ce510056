//! The app's routes and modules, as plain data.

use std::collections::HashMap;

use anyhow::Result;
use percent_encoding::{CONTROLS, utf8_percent_encode};
use rayon::prelude::*;

use super::modules::Folder;
use super::{BINARY_TESTS, handlers};
use crate::app::App;
use crate::edit::setup;
use crate::error::{missing, refuse};
use crate::lang::tr;
use crate::limits;
use crate::plan::Draft;
use crate::syntax::is_identifier;

const PLAIN_MARKS: &str = "-_.~@+";

pub struct Table {
    pub routes: Vec<Route>,
    pub app: Folder,
    /// The modules under `internal/`: each one's name, and its file from that folder.
    pub internal: Vec<(String, String)>,
    /// The files under `tests/trilha/`, in a crate with no library.
    pub tests: Vec<String>,
}

pub struct Route {
    /// As axum writes it: `/orders/{id}`.
    pub path: String,
    /// `app/orders/id_/page.rs`
    pub file: String,
    /// `app::orders::id_::page`
    pub module: String,
    pub is_page: bool,
    /// The handlers' names: `get`, `post`.
    pub methods: Vec<&'static str>,
    /// The module of this folder's `kind.rs`.
    pub kind: Option<String>,
    /// The modules of the layouts that wrap it, innermost first. An endpoint has none.
    pub layouts: Vec<String>,
    /// The modules of the middleware that wraps it, innermost first.
    pub middleware: Vec<String>,
}

impl Table {
    pub fn discover(app: &mut App) -> Result<Self> {
        let files = &mut app.files;
        let tree = Folder::tree(&files.list("app")?)?;
        if !tree.has("setup") {
            return Err(missing(setup::PATH));
        }
        let mut routes = Vec::new();
        let top = Scope {
            folder: "app".to_owned(),
            module: "app".to_owned(),
            ..Scope::default()
        };
        top.collect(&tree, &mut routes)?;
        check_paths(&routes)?;
        read_handlers(files, &mut routes)?;
        let tests = match app.package.library {
            Some(_) => Vec::new(),
            None => below(files, BINARY_TESTS)?
                .filter(|file| file.ends_with(".rs") && !file.contains('/'))
                .collect(),
        };
        Ok(Self {
            routes,
            app: tree,
            internal: internal_modules(files)?,
            tests,
        })
    }
}

/// What a folder inherits from those above it.
#[derive(Clone, Default)]
struct Scope {
    folder: String,
    module: String,
    url: String,
    layouts: Vec<String>,
    middleware: Vec<String>,
}

impl Scope {
    fn collect(mut self, folder: &Folder, routes: &mut Vec<Route>) -> Result<()> {
        let module = |role: &str| folder.has(role).then(|| format!("{}::{role}", self.module));
        self.layouts.splice(0..0, module("layout"));
        self.middleware.splice(0..0, module("middleware"));
        for (role, is_page) in [("page", true), ("route", false)] {
            routes.extend(module(role).map(|handlers| Route {
                path: if self.url.is_empty() {
                    "/".to_owned()
                } else {
                    self.url.clone()
                },
                file: format!("{}/{role}.rs", self.folder),
                module: handlers,
                is_page,
                methods: Vec::new(),
                kind: module("kind"),
                layouts: if is_page {
                    self.layouts.clone()
                } else {
                    Vec::new()
                },
                middleware: self.middleware.clone(),
            }));
        }
        for (name, child) in &folder.children {
            let path = format!("{}/{name}", self.folder);
            let scope = Self {
                url: format!("{}/{}", self.url, segment(&path, name)?),
                folder: path,
                module: format!("{}::{}", self.module, child.module),
                layouts: self.layouts.clone(),
                middleware: self.middleware.clone(),
            };
            scope.collect(child, routes)?;
        }
        Ok(())
    }
}

fn segment(folder: &str, name: &str) -> Result<String> {
    if let Some(odd) = name
        .chars()
        .find(|c| !c.is_alphanumeric() && !PLAIN_MARKS.contains(*c))
    {
        return Err(refuse(
            tr!(
                "{folder} cannot be part of an address: it has {odd:?}",
                "{folder} não pode ser parte de um endereço: contém {odd:?}"
            ),
            tr!(
                "use letters, digits and hyphens; a parameter is a folder such as `id_`",
                "use letras, dígitos e hifens; um parâmetro é uma pasta como `id_`"
            ),
        ));
    }
    Ok(
        match name
            .strip_suffix('_')
            .filter(|parameter| !parameter.is_empty())
        {
            Some(parameter) => format!("{{{parameter}}}"),
            None => utf8_percent_encode(name, CONTROLS).to_string(),
        },
    )
}

fn check_paths(routes: &[Route]) -> Result<()> {
    let mut claims: HashMap<Vec<&str>, &Route> = HashMap::new();
    for route in routes {
        let Route { path, file, .. } = route;
        let shape: Vec<&str> = path
            .split('/')
            .map(|part| if part.starts_with('{') { "{}" } else { part })
            .collect();
        if matches!(shape[..], [_, "_trilha", ..]) {
            return Err(refuse(
                tr!(
                    "{file} claims {path}, which the runtime serves",
                    "{file} reivindica {path}, que é servido pelo runtime"
                ),
                tr!("rename its folder", "renomeie a pasta"),
            ));
        }
        if let Some(first) = claims.insert(shape, route) {
            return Err(refuse(
                tr!(
                    "{} and {file} both claim {path}",
                    "{} e {file} reivindicam o mesmo caminho, {path}",
                    first.file
                ),
                tr!("move or delete one of them", "mova ou apague um dos dois"),
            ));
        }
    }
    Ok(())
}

fn read_handlers(files: &Draft, routes: &mut [Route]) -> Result<()> {
    let outcomes = routes
        .par_iter_mut()
        .with_min_len(limits::SHARE)
        .map(|route| {
            // Lexing keeps each file's text for its spans, of which none is held here.
            proc_macro2::extra::invalidate_current_thread_spans();
            let source = files.peek(&route.file)?.unwrap_or_default();
            route.methods = handlers::methods(&route.file, &source)?;
            Ok(())
        });
    outcomes.find_first(Result::is_err).unwrap_or(Ok(()))
}

fn below(files: &mut Draft, folder: &str) -> Result<impl Iterator<Item = String>> {
    let skipped = folder.len() + 1;
    Ok(files
        .list(folder)?
        .into_iter()
        .map(move |path| path[skipped..].to_owned()))
}

fn internal_modules(files: &mut Draft) -> Result<Vec<(String, String)>> {
    let mut modules: Vec<(String, String)> = Vec::new();
    for file in below(files, "internal")? {
        let stem = file.strip_suffix("/mod.rs").or(file.strip_suffix(".rs"));
        let Some(stem) = stem.filter(|stem| !stem.contains('/')) else {
            continue;
        };
        let name = stem.replace('-', "_");
        if !is_identifier(&name) || name.contains(char::is_uppercase) {
            return Err(refuse(
                tr!(
                    "internal/{file} cannot be a module named `{name}`",
                    "internal/{file} não pode ser um módulo chamado `{name}`"
                ),
                tr!(
                    "try the name `{}`",
                    "experimente o nome `{}`",
                    super::modules::module_name(stem)
                ),
            ));
        }
        if let Some((_, first)) = modules.iter().find(|(other, _)| *other == name) {
            return Err(refuse(
                tr!(
                    "internal/{first} and internal/{file} are both the module `{name}`",
                    "internal/{first} e internal/{file} são o mesmo módulo, `{name}`"
                ),
                tr!("move or delete one of them", "mova ou apague um dos dois"),
            ));
        }
        modules.push((name, file));
    }
    Ok(modules)
}
