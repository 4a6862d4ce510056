//! The template engine, set up for source code.

use std::cell::Cell;
use std::io::{self, Write};
use std::sync::Arc;

use anyhow::Result;
use heck::{ToPascalCase, ToSnakeCase};
use minijinja::machinery::{Token, tokenize};
use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, ErrorKind, UndefinedBehavior, Value};

use super::Source;
use crate::error::{self, Refusal, refuse};
use crate::lang::tr;
use crate::limits;
use crate::plan::paths;

/// Steps for one template: far more than any needs, and a fraction of a second. Each 64 bytes
/// that it builds cost a step too, so this also holds its memory to about 128 MB.
const FUEL: u64 = 2_000_000;

pub struct Templates {
    engine: Environment<'static>,
    /// What the manifest's strings have rendered to so far, in bytes.
    strings: Cell<usize>,
}

impl Templates {
    pub fn new(source: Arc<Source>) -> Result<Self> {
        let mut engine = Environment::new();
        let mut syntax = SyntaxConfig::builder();
        syntax
            .trim_blocks(true)
            .lstrip_blocks(true)
            .keep_trailing_newline(true);
        engine.set_syntax(syntax.build()?);
        engine.set_undefined_behavior(UndefinedBehavior::Strict);
        engine.set_auto_escape_callback(|_| AutoEscape::None);
        engine.set_fuel(Some(FUEL));
        // Names the undefined variable in an error, in a release build too.
        engine.set_debug(true);
        engine.add_filter("pascal_case", |name: &str| name.to_pascal_case());
        engine.add_filter("snake_case", |name: &str| name.to_snake_case());
        engine.set_loader(move |name| {
            load(&source, name).map_err(|error| match error.downcast::<Refusal>() {
                Ok(refusal) => minijinja::Error::from(ErrorKind::BadInclude).with_source(refusal),
                Err(other) => minijinja::Error::new(ErrorKind::BadInclude, other.to_string()),
            })
        });
        Ok(Self {
            engine,
            strings: Cell::new(0),
        })
    }

    /// Renders the file `templates/{name}`. `None` if there is no such file.
    pub fn file(&self, name: &str, variables: &Value) -> Result<Option<String>> {
        let template = match self.engine.get_template(name) {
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
        if overlong(template).is_some() {
            return Err(limits::too_long());
        }
        let text = self.engine.render_str(template, variables.clone());
        let text = text.map_err(|error| describe(&error))?;
        self.strings.update(|bytes| bytes + text.len());
        if self.strings.get() > limits::FILE_BYTES {
            let what = tr!("the output of this manifest", "o resultado deste manifesto");
            return Err(limits::too_large(what, limits::FILE_BYTES).to_string());
        }
        Ok(text)
    }
}

fn load(source: &Source, name: &str) -> Result<Option<String>> {
    let path = format!("templates/{name}");
    if !paths::is_plain(&path) {
        return Ok(None);
    }
    let template = source.read(&path)?;
    if let Some(template) = &template
        && let Some(offset) = overlong(template)
    {
        return Err(error::at(&path, template, offset, limits::too_long()));
    }
    Ok(template)
}

/// Where a chain of operators or of `elif`s passes the limit. The engine bounds brackets and
/// blocks, but would recurse along such a chain until the stack ran out.
fn overlong(template: &str) -> Option<usize> {
    if template.len() <= limits::CHAIN {
        return None;
    }
    let (mut in_tag, mut branches) = (0, 0);
    let tokens = tokenize(template, false, SyntaxConfig::default());
    for (token, span) in tokens.map_while(Result::ok) {
        match token {
            Token::VariableStart | Token::BlockStart => in_tag = 0,
            Token::Ident("elif") => branches += 1,
            _ => in_tag += 1,
        }
        if in_tag + branches > limits::CHAIN {
            return Some(span.start_offset as usize);
        }
    }
    None
}

fn fault(name: &str, error: &minijinja::Error) -> anyhow::Error {
    // An error inside an included template is wrapped in one for each `include`.
    let mut error = error;
    while let Some(inner) = std::error::Error::source(error).and_then(|inner| inner.downcast_ref())
    {
        error = inner;
    }
    let source = std::error::Error::source(error);
    if let Some(refusal) = source.and_then(|source| source.downcast_ref::<Refusal>()) {
        return refusal.clone().into();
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
