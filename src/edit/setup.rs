//! Adds and removes the lines that recipes need in `app/setup.rs`.

use std::ops::Range;

use anyhow::Result;
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, FnArg, Item, ItemFn, Pat, Stmt};

use crate::error::refuse;
use crate::lang::tr;
use crate::syntax::{Rust, punct};
use crate::text;

pub const PATH: &str = "app/setup.rs";

/// What recipes call the parameter of `setup`.
const PARAMETER: &str = "app";

/// Adds `line` before the first of `followers` that is there, or else before the function's
/// result. `None` if it is there already.
pub fn insert(source: &str, line: &str, followers: &[String]) -> Result<Option<String>> {
    let setup = Setup::parse(source).map_err(|error| by_hand(error, line))?;
    if setup.find(line)?.is_some() {
        return Ok(None);
    }
    let mut place = setup.result().map_err(|error| by_hand(error, line))?;
    for follower in followers {
        if let Some(found) = setup.find(follower)? {
            let statements = setup.function.block.stmts.iter();
            let mut ranges = statements.map(|statement| setup.file.range(statement.span()));
            let outermost = ranges.find(|range| range.contains(&found.start));
            place = place.min(outermost.unwrap_or(found).start);
        }
    }
    let line = setup.adapt(line)?;
    Ok(Some(if text::starts_line(source, place) {
        let indentation = text::indentation(source, place);
        let lines: Vec<String> = line
            .lines()
            .map(|part| format!("{indentation}{part}"))
            .collect();
        text::insert_above(source, place, &lines.join("\n"))
    } else {
        text::splice(source, place..place, &format!("{line} "))
    }))
}

/// Takes `line` out, however it has been wrapped since. `None` if it is not there.
pub fn remove(source: &str, line: &str) -> Result<Option<String>> {
    let found = Setup::parse(source)?.find(line)?;
    Ok(found.map(|range| text::cut(source, range)))
}

/// Those of `lines` that are not there.
pub fn lacking<'a>(
    source: &str,
    lines: impl Iterator<Item = &'a String>,
) -> Result<Vec<&'a String>> {
    let (mut lines, mut lacking) = (lines.peekable(), Vec::new());
    if lines.peek().is_some() {
        let setup = Setup::parse(source)?;
        for line in lines {
            if setup.find(line)?.is_none() {
                lacking.push(line);
            }
        }
    }
    Ok(lacking)
}

fn by_hand(error: anyhow::Error, line: &str) -> anyhow::Error {
    refuse(
        error.to_string(),
        tr!(
            "correct the file, or put this line in `pub async fn setup(app: &mut App) -> Result<()>`, before its final `Ok(())`, and run the command again:\n    {line}",
            "corrija o arquivo, ou ponha esta linha em `pub async fn setup(app: &mut App) -> Result<()>`, antes do `Ok(())` final, e repita o comando:\n    {line}"
        ),
    )
}

struct Setup<'a> {
    file: Rust<'a>,
    function: ItemFn,
}

impl<'a> Setup<'a> {
    fn parse(source: &'a str) -> Result<Self> {
        let file = Rust::new(PATH, source);
        let items = file.parse::<syn::File>()?.items;
        let mut functions = items.into_iter().filter_map(|item| match item {
            Item::Fn(function) if function.sig.ident == "setup" => Some(function),
            _ => None,
        });
        match (functions.next(), functions.next()) {
            (Some(function), None) => Ok(Self { file, function }),
            (_, Some(second)) => Err(file.fault(
                second.sig.ident.span(),
                tr!("there are two `setup` functions", "há duas funções `setup`"),
            )),
            (None, None) => Err(file.fault(
                Span::call_site(),
                tr!("there is no `setup` function", "não há uma função `setup`"),
            )),
        }
    }

    fn parameter(&self) -> Option<&syn::Ident> {
        let FnArg::Typed(first) = self.function.sig.inputs.first()? else {
            return None;
        };
        match &*first.pat {
            Pat::Ident(name) => Some(&name.ident),
            _ => None,
        }
    }

    /// Where the tail expression or the final `return` starts, if a line is safe before it.
    fn result(&self) -> Result<usize> {
        let Some(parameter) = self.parameter() else {
            let fault = tr!(
                "`setup` has no named parameter",
                "`setup` não tem um parâmetro com nome"
            );
            return Err(self.file.fault(self.function.sig.ident.span(), fault));
        };
        let block = &self.function.block;
        for (index, statement) in block.stmts.iter().enumerate() {
            let is_last = index + 1 == block.stmts.len();
            let is_result = match statement {
                Stmt::Expr(Expr::Return(exit), _) => exit.attrs.is_empty(),
                Stmt::Expr(_, semicolon) => is_last && semicolon.is_none(),
                Stmt::Macro(call) => is_last && call.semi_token.is_none(),
                Stmt::Local(local)
                    if words(local.pat.to_token_stream()).contains(&parameter.to_string()) =>
                {
                    let fault = tr!(
                        "`{parameter}` is bound again here, which hides the parameter",
                        "`{parameter}` é redefinido aqui, o que esconde o parâmetro"
                    );
                    return Err(self.file.fault(local.pat.span(), fault));
                }
                Stmt::Local(_) | Stmt::Item(_) => false,
            };
            if is_result {
                return Ok(self.file.range(statement.span()).start);
            }
        }
        let fault = tr!(
            "`setup` ends with neither an expression nor a `return`",
            "`setup` não termina com uma expressão nem com `return`"
        );
        Err(self.file.fault(block.brace_token.span.close(), fault))
    }

    /// The line with the name that the user gave the parameter.
    fn adapt(&self, line: &str) -> Result<String> {
        let name = self
            .parameter()
            .map_or(PARAMETER.to_owned(), ToString::to_string);
        let mut places = Vec::new();
        parameter_uses(Rust::new(PATH, line).tokens()?, &mut places);
        let rename = |line: String, place: Range<usize>| text::splice(&line, place, &name);
        Ok(places.into_iter().rev().fold(line.to_owned(), rename))
    }

    fn find(&self, line: &str) -> Result<Option<Range<usize>>> {
        let wanted = words(Rust::new(PATH, &self.adapt(line)?).tokens()?);
        let mut search = Search {
            wanted,
            found: None,
        };
        search.visit_block(&self.function.block);
        Ok(search.found.map(|span| self.file.range(span)))
    }
}

fn parameter_uses(tokens: TokenStream, places: &mut Vec<Range<usize>>) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let mark = |index: Option<usize>| tokens.get(index?).and_then(punct);
    for (index, token) in tokens.iter().enumerate() {
        let before = (mark(index.checked_sub(2)), mark(index.checked_sub(1)));
        let is_member = matches!(before, (_, Some('.')) | (Some(':'), Some(':')))
            || mark(Some(index + 1)) == Some(':');
        match token {
            TokenTree::Group(group) => parameter_uses(group.stream(), places),
            TokenTree::Ident(word) if word == PARAMETER && !is_member => {
                places.push(word.span().byte_range())
            }
            _ => {}
        }
    }
}

/// Tokens as text, less the trailing commas that rustfmt adds when it wraps.
fn words(tokens: TokenStream) -> Vec<String> {
    let mut all = Vec::new();
    for token in tokens {
        match token {
            TokenTree::Group(group) => {
                all.push(format!("<{:?}", group.delimiter()));
                all.extend(words(group.stream()));
                all.pop_if(|last| last == ",");
                all.push("/>".to_owned());
            }
            other => all.push(other.to_string()),
        }
    }
    all
}

/// Looks at the statements that `setup` itself runs: none in a closure or an inner item.
struct Search {
    wanted: Vec<String>,
    found: Option<Span>,
}

impl Visit<'_> for Search {
    fn visit_stmt(&mut self, statement: &Stmt) {
        let words = words(statement.to_token_stream());
        let attributes = words.strip_suffix(self.wanted.as_slice());
        if attributes
            .is_some_and(|rest| rest.is_empty() || (rest[0] == "#" && rest[rest.len() - 1] == "/>"))
        {
            self.found.get_or_insert(statement.span());
        }
        visit::visit_stmt(self, statement);
    }

    fn visit_expr_closure(&mut self, _: &syn::ExprClosure) {}

    fn visit_expr_async(&mut self, _: &syn::ExprAsync) {}

    fn visit_item(&mut self, _: &Item) {}
}
