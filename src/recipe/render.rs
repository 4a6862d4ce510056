//! Turns a recipe and its values into files, setup lines and dependencies.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use minijinja::Value;
use serde_spanned::Spanned;

use super::kind::Kind;
use super::manifest::File;
use super::params::Params;
use super::{Recipe, Templates, containment};
use crate::edit::cargo::Dependency;
use crate::error::{self, refuse};
use crate::lang::{Lang, tr};
use crate::plan::paths;
use crate::syntax::Rust;
use crate::{assets, limits};

/// The app and the choices that a recipe is rendered for.
pub struct Target<'a> {
    pub package: &'a str,
    /// How a test names the crate's root.
    pub lib: &'a str,
    pub at: &'a str,
    pub lang: Lang,
    pub params: &'a Params,
}

pub struct Rendered {
    /// Each file's path and contents.
    pub files: Vec<(String, String)>,
    pub setup: Vec<String>,
    /// Each with its entry for a `Cargo.toml` that lacks it. The runtime's features are among them.
    pub dependencies: Vec<(Dependency, String)>,
    pub next: Option<String>,
}

impl Recipe {
    pub fn render(&self, target: &Target) -> Result<Rendered> {
        if self.manifest.files.len() > limits::RECIPE_FILES {
            return Err(refuse(
                tr!(
                    "{} is over the limit of {} files",
                    "{} passa do limite de {} arquivos",
                    self.name,
                    limits::RECIPE_FILES
                ),
                tr!("split it into smaller parts", "divida-a em partes menores"),
            ));
        }
        let rendered = self.render_with(target, target.params)?;
        for (name, param) in &self.manifest.params {
            let (name, value) = (name.get_ref(), &target.params[name.get_ref()]);
            let blank = containment::blanked(value);
            // A default is the author's own text, as the template is.
            if param.kind != Kind::Text || blank == *value || param.default.as_ref() == Some(value)
            {
                continue;
            }
            let mut params = target.params.clone();
            params.insert(name.clone(), blank);
            if let Some(place) = leak(&rendered, &self.render_with(target, &params)?) {
                return Err(refuse(
                    tr!(
                        "{value:?} would not stay one value in {place}",
                        "{value:?} não seria um valor só em {place}"
                    ),
                    tr!(
                        "give `{name}` only letters, digits and `_`",
                        "use em `{name}` só letras, dígitos e `_`"
                    ),
                ));
            }
        }
        Ok(rendered)
    }

    fn render_with(&self, target: &Target, params: &Params) -> Result<Rendered> {
        let templates = &Templates::new(Arc::clone(&self.source))?;
        let variables = self.variables(target, params)?;
        let (mut files, mut seen, mut size) = (Vec::new(), HashSet::new(), 0);
        for file in &self.manifest.files {
            let (path, contents) = self.file(templates, file, &variables)?;
            if !seen.insert(path.to_lowercase()) {
                return Err(self.fault(
                    &file.to,
                    tr!("{path} is written twice", "{path} é escrito duas vezes"),
                ));
            }
            size += contents.len();
            if size > limits::RECIPE_BYTES {
                return Err(limits::too_large(
                    tr!("the output of {}", "o resultado de {}", self.name),
                    limits::RECIPE_BYTES,
                ));
            }
            files.push((path, contents));
        }
        let setup = self
            .manifest
            .setup
            .iter()
            .map(|line| self.setup_line(templates, line, &variables));
        let next = self.manifest.next.as_ref().map(|next| {
            templates
                .string(next.get_ref().get(), &variables)
                .map_err(|fault| self.fault(next, fault))
        });
        Ok(Rendered {
            files,
            setup: setup.collect::<Result<_>>()?,
            dependencies: self.dependencies()?,
            next: next.transpose()?,
        })
    }

    fn variables(&self, target: &Target, params: &Params) -> Result<Value> {
        let mut variables = BTreeMap::from([
            ("at", Value::from(target.at)),
            (
                "at_url",
                target.at.strip_prefix("app").unwrap_or_default().into(),
            ),
            ("lang", target.lang.code().into()),
            ("package", target.package.into()),
            ("lib", target.lib.into()),
        ]);
        let vars = self
            .manifest
            .vars
            .iter()
            .map(|(name, value)| (name, Value::from(value)));
        let params = self
            .manifest
            .params
            .iter()
            .map(|(name, param)| (name, param.kind.for_template(&params[name.get_ref()])));
        for (key, value) in vars.chain(params) {
            let name = key.get_ref();
            if variables.insert(name, value).is_some() {
                return Err(self.fault(
                    key,
                    tr!(
                        "the variable `{name}` exists already",
                        "a variável `{name}` já existe"
                    ),
                ));
            }
        }
        Ok(Value::from_pairs(variables))
    }

    fn file(
        &self,
        templates: &Templates,
        file: &File,
        variables: &Value,
    ) -> Result<(String, String)> {
        let path = templates
            .string(file.to.get_ref(), variables)
            .map_err(|fault| self.fault(&file.to, fault))?;
        let path = path.trim().trim_start_matches("./").to_owned();
        if !paths::is_plain(&path)
            || path.to_lowercase().starts_with(".trilha")
            || path == paths::ENV
        {
            let fault = tr!(
                "a recipe cannot write {path:?}: only inside the app, and not .env, .git/ or .trilha/",
                "uma receita não pode escrever {path:?}: só dentro do app, e não .env, .git/ ou .trilha/"
            );
            return Err(self.fault(&file.to, fault));
        }
        let template = file.template.get_ref();
        let name = template
            .strip_prefix("../")
            .map_or(format!("{}/{template}", self.name), str::to_owned);
        let Some(contents) = templates.file(&name, variables)? else {
            return Err(self.fault(
                &file.template,
                tr!(
                    "there is no templates/{name}",
                    "não existe templates/{name}"
                ),
            ));
        };
        Ok((path, contents))
    }

    fn setup_line(
        &self,
        templates: &Templates,
        line: &Spanned<String>,
        variables: &Value,
    ) -> Result<String> {
        let rendered = templates
            .string(line.get_ref(), variables)
            .map_err(|fault| self.fault(line, fault))?;
        let rendered = rendered.trim();
        if !rendered.ends_with(';') || Rust::new("", rendered).parse::<syn::Stmt>().is_err() {
            let fault = tr!(
                "a setup line is one Rust statement, ending in `;`, and this gives: {rendered}",
                "uma linha de setup é uma instrução Rust terminada em `;`, e esta resulta em: {rendered}"
            );
            return Err(self.fault(line, fault));
        }
        Ok(rendered.to_owned())
    }

    fn dependencies(&self) -> Result<Vec<(Dependency, String)>> {
        let mut runtime = Dependency {
            name: "trilha".to_owned(),
            ..Dependency::default()
        };
        for feature in &self.manifest.features {
            let name = feature.get_ref();
            if assets::RUNTIME_MANIFEST["features"].get(name).is_none() {
                let fault = tr!(
                    "the runtime has no feature `{name}`",
                    "o runtime não tem a feature `{name}`"
                );
                return Err(self.fault(feature, fault));
            }
            runtime.features.push(name.clone());
        }
        let mut all = Vec::new();
        if !runtime.features.is_empty() {
            all.push((runtime, String::new()));
        }
        for (dev, table) in [
            (false, &self.manifest.dependencies),
            (true, &self.manifest.dev_dependencies),
        ] {
            all.extend(
                table
                    .iter()
                    .map(|(name, spec)| (spec.need(name, dev), spec.entry())),
            );
        }
        Ok(all)
    }

    fn fault<T>(&self, place: &Spanned<T>, fault: String) -> anyhow::Error {
        error::at(
            &format!("recipes/{}.toml", self.name),
            &self.text,
            place.span().start,
            fault,
        )
    }
}

/// The first file in which `real` has a structure that `blank` has not.
fn leak<'a>(real: &'a Rendered, blank: &Rendered) -> Option<&'a str> {
    let setup = crate::edit::setup::PATH;
    if !containment::holds(setup, &real.setup.join("\n"), &blank.setup.join("\n")) {
        return Some(setup);
    }
    let mut pairs = real.files.iter().zip(&blank.files);
    let leaking = pairs.find(|((path, contents), (blank_path, blank_contents))| {
        !containment::holds_in_path(path, blank_path)
            || !containment::holds(path, contents, blank_contents)
    });
    leaking.map(|((path, _), _)| path.as_str())
}
