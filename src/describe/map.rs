//! The app at a glance.

use anyhow::Result;
use serde::Serialize;

use super::events::{self, Event};
use crate::app::App;
use crate::lang::tr;
use crate::routes::{self, Table};

#[derive(Serialize)]
pub struct Map {
    app: String,
    recipes: Vec<String>,
    routes: Vec<Route>,
    modules: Vec<Module>,
    events: Vec<Event>,
    connections: Vec<Connection>,
}

#[derive(Serialize)]
struct Route {
    path: String,
    methods: Vec<String>,
    /// `page` or `endpoint`.
    kind: &'static str,
    file: String,
}

#[derive(Serialize)]
struct Module {
    name: String,
    file: String,
}

#[derive(Serialize)]
struct Connection {
    name: String,
    /// The recipe that needs it.
    recipe: String,
}

impl Map {
    pub fn of(app: &mut App) -> Result<Self> {
        let table = Table::discover(app)?;
        let route = |route: routes::Route| Route {
            path: route.path,
            methods: route
                .methods
                .iter()
                .map(|method| method.to_uppercase())
                .collect(),
            kind: if route.is_page { "page" } else { "endpoint" },
            file: route.file,
        };
        let module = |(name, file)| Module {
            name: format!("internal::{name}"),
            file: format!("internal/{file}"),
        };
        let connections = app.lock.recipes.iter().flat_map(|recipe| {
            recipe.connections.iter().map(|name| Connection {
                name: name.clone(),
                recipe: recipe.name.clone(),
            })
        });
        Ok(Self {
            app: app.package.name.clone(),
            recipes: app.lock.names(),
            routes: table.routes.into_iter().map(route).collect(),
            modules: table.internal.into_iter().map(module).collect(),
            events: events::declared(&mut app.files)?,
            connections: connections.collect(),
        })
    }

    /// Not in columns: padding would cost an assistant tokens.
    pub fn to_text(&self) -> String {
        let routes = self
            .routes
            .iter()
            .map(|route| format!("{} {}  {}", route.methods.join(","), route.path, route.file));
        let modules = (self.modules.iter()).map(|Module { name, file }| format!("{name}  {file}"));
        let events = (self.events.iter()).map(
            |Event {
                 name,
                 payload,
                 file,
             }| format!("{name} => {payload}  {file}"),
        );
        let connections = (self.connections.iter()).map(|Connection { name, recipe }| {
            tr!("{name}  for {recipe}", "{name}  para {recipe}")
        });
        let sections = [
            (tr!("recipes", "receitas"), self.recipes.clone()),
            (tr!("routes", "rotas"), routes.collect()),
            (tr!("modules", "módulos"), modules.collect()),
            (tr!("events", "eventos"), events.collect()),
            (
                tr!("connections needed", "conexões necessárias"),
                connections.collect(),
            ),
        ];
        let mut text = tr!("{}, a Trilha app\n", "{}, um app Trilha\n", self.app);
        for (title, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
            text += &format!("\n{title}\n  {}\n", lines.join("\n  "));
        }
        text
    }
}
