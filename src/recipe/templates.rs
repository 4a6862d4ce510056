//! The template engine, set up for source code.

use std::io::{self, Write};
use std::sync::Arc;

use anyhow::Result;
use heck::{ToPascalCase, ToSnakeCase};
use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, ErrorKind, UndefinedBehavior, Value};

use super::Source;
use crate::error::refuse;
use crate::lang::tr;
use crate::limits;
use crate::plan::paths;

/// Instructions for one template: far more than any needs, and a fraction of a second.
const FUEL: u64 = 2_000_000;

pub struct Templates(Environment<'static>);

impl Templates {
    pub fn new(source: Arc<Source>) -> Result<Self> {
        let mut engine = Environment::new();
        engine.set_syntax(
            SyntaxConfig::builder()
                .trim_blocks(true)
                .lstrip_blocks(true)
                .keep_trailing_newline(true)
                .build()?,
        );
        engine.set_undefined_behavior(UndefinedBehavior::Strict);
        engine.set_auto_escape_callback(|_| AutoEscape::None);
        engine.set_fuel(Some(FUEL));
        // Names the undefined variable in an error, in a release build too.
        engine.set_debug(true);
        engine.add_filter("pascal_case", |name: &str| name.to_pascal_case());
        engine.add_filter("snake_case", |name: &str| name.to_snake_case());
        engine.set_loader(move |name| {
            let found = if paths::is_plain(name) {
                source.read(&format!("templates/{name}"))
            } else {
                Ok(None)
            };
            found.map_err(|error| {
                minijinja::Error::new(ErrorKind::InvalidOperation, error.to_string())
            })
        });
        Ok(Self(engine))
    }

    /// Renders the file `templates/{name}`. `None` if there is no such file.
    pub fn file(&self, name: &str, variables: &Value) -> Result<Option<String>> {
        let template = match self.0.get_template(name) {
            Err(error) if error.kind() == ErrorKind::TemplateNotFound => return Ok(None),
            found => found.map_err(|error| fault(name, &error))?,
        };
        let mut output = Capped::default();
        let outcome = template
            .render_captured_to(variables.clone(), &mut output)
            .map(drop);
        if output.overflowed {
            let what = tr!(
                "the output of templates/{name}",
                "o resultado de templates/{name}"
            );
            return Err(limits::too_large(what, limits::FILE_BYTES));
        }
        outcome.map_err(|error| fault(name, &error))?;
        Ok(Some(String::from_utf8(output.bytes)?))
    }

    /// Renders a string from a manifest, or says what is wrong with it.
    pub fn string(&self, template: &str, variables: &Value) -> Result<String, String> {
        self.0
            .render_str(template, variables.clone())
            .map_err(|error| describe(&error))
    }
}

fn fault(name: &str, error: &minijinja::Error) -> anyhow::Error {
    // An error inside an included template is wrapped in one for each `include`.
    let mut error = error;
    while let Some(inner) = std::error::Error::source(error).and_then(|inner| inner.downcast_ref())
    {
        error = inner;
    }
    let file = format!("templates/{}", error.name().unwrap_or(name));
    let line = error
        .line()
        .map(|line| format!(":{line}"))
        .unwrap_or_default();
    refuse(
        format!("{file}{line}: {}", describe(error)),
        tr!(
            "correct {file}; Rust's own `{{{{` goes inside `{{% raw %}}`",
            "corrija {file}; um `{{{{` do próprio Rust vai dentro de `{{% raw %}}`"
        ),
    )
}

fn describe(error: &minijinja::Error) -> String {
    match (error.kind(), error.detail()) {
        (ErrorKind::OutOfFuel, _) => tr!(
            "the template is over the limit of {FUEL} steps",
            "o template passa do limite de {FUEL} passos"
        ),
        (kind, Some(detail)) => format!("{kind}: {detail}"),
        (kind, None) => kind.to_string(),
    }
}

/// Stops a render as soon as its output passes the limit.
#[derive(Default)]
struct Capped {
    bytes: Vec<u8>,
    overflowed: bool,
}

impl Write for Capped {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.overflowed = self.bytes.len() + bytes.len() > limits::FILE_BYTES;
        if self.overflowed {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
