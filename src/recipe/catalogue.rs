//! Finds recipes by name, and puts them after their prerequisites.

use std::sync::Arc;

use anyhow::Result;

use super::{Recipe, Source};
use crate::error::{refuse, suggestion};
use crate::lang::tr;
use crate::{limits, syntax};

/// The built-in recipes, behind those of `--from` if there is one.
pub struct Catalogue {
    sources: Vec<Arc<Source>>,
}

impl Catalogue {
    pub fn new(from: Option<Source>) -> Self {
        Self {
            sources: from
                .into_iter()
                .chain([Source::BuiltIn])
                .map(Arc::new)
                .collect(),
        }
    }

    /// The recipes that the catalogue was opened for: the team's, or else the built-in ones.
    pub fn own_names(&self) -> Result<Vec<String>> {
        self.sources[0].names()
    }

    pub fn get(&self, name: &str) -> Result<Recipe> {
        let mut known = Vec::new();
        for source in &self.sources {
            let names = source.names()?;
            let path = format!("recipes/{name}.toml");
            if names.iter().any(|known| known == name)
                && let Some(text) = source.read(&path)?
            {
                let manifest = syntax::deserialize(&path, &text, syntax::toml(&path, &text)?)?;
                return Ok(Recipe {
                    name: name.to_owned(),
                    manifest,
                    source: Arc::clone(source),
                    text,
                });
            }
            known.extend(names);
        }
        Err(refuse(
            tr!(
                "there is no recipe named `{name}`",
                "não existe receita chamada `{name}`"
            ),
            suggestion(name, &known),
        ))
    }

    /// The named recipes and all that they need, less the installed ones: in the order named,
    /// except that prerequisites come first.
    pub fn in_order(&self, names: &[String], installed: &[String]) -> Result<Vec<Recipe>> {
        let mut order = Vec::new();
        for name in names {
            self.visit(name, installed, &mut Vec::new(), &mut order)?;
        }
        Ok(order)
    }

    fn visit(
        &self,
        name: &String,
        installed: &[String],
        trail: &mut Vec<String>,
        order: &mut Vec<Recipe>,
    ) -> Result<()> {
        if installed.contains(name) || order.iter().any(|recipe| recipe.name == *name) {
            return Ok(());
        }
        let is_circle = trail.contains(name);
        trail.push(name.clone());
        if is_circle || trail.len() > limits::NESTING {
            let circle = tr!(
                "recipes require each other: {}",
                "as receitas exigem umas às outras: {}",
                trail.join(" -> ")
            );
            return Err(refuse(
                if is_circle {
                    circle
                } else {
                    limits::too_deep()
                },
                tr!(
                    "correct `requires` in recipes/{name}.toml",
                    "corrija `requires` em recipes/{name}.toml"
                ),
            ));
        }
        let recipe = self.get(name)?;
        for prerequisite in &recipe.manifest.requires {
            self.visit(prerequisite, installed, trail, order)?;
        }
        trail.pop();
        order.push(recipe);
        Ok(())
    }
}
