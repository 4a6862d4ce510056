//! Parses Rust and TOML, with faults shown at their place and depth kept within the stack.

use std::ops::Range;

use anyhow::Result;
use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use serde::de::DeserializeOwned;
use toml_edit::Document;

use crate::lang::tr;
use crate::{error, limits, text};

/// A Rust file. Spans count from after any BOM and shebang, so they are read through this.
pub struct Rust<'a> {
    path: &'a str,
    source: &'a str,
    skipped: usize,
}

impl<'a> Rust<'a> {
    pub fn new(path: &'a str, source: &'a str) -> Self {
        let mut skipped = text::line_start(source, 0);
        let shebang = source[skipped..].strip_prefix("#!");
        if shebang.is_some_and(|rest| !rest.trim_start().starts_with('[')) {
            skipped = text::line_end(source, skipped);
        }
        Self {
            path,
            source,
            skipped,
        }
    }

    /// Splits the file into tokens, which takes no recursion at any depth.
    pub fn tokens(&self) -> Result<TokenStream> {
        let tokens = self.source[self.skipped..].parse::<TokenStream>();
        let tokens = tokens.map_err(|error| {
            let fault = tr!(
                "an unmatched bracket or quote, or a stray character",
                "um delimitador ou aspas sem par, ou um caractere solto"
            );
            self.fault(error.span(), fault)
        })?;
        if looks_deep(self.source) {
            self.check_depth(tokens.clone(), Depth::default())?;
        }
        Ok(tokens)
    }

    pub fn parse<T: syn::parse::Parse>(&self) -> Result<T> {
        let tokens = self.tokens()?;
        self.check_depth(tokens.clone(), Depth::default())?;
        syn::parse2(tokens).map_err(|error| self.fault(error.span(), error.to_string()))
    }

    pub fn range(&self, span: Span) -> Range<usize> {
        let range = span.byte_range();
        range.start + self.skipped..range.end + self.skipped
    }

    pub fn fault(&self, span: Span, fault: String) -> anyhow::Error {
        error::at(self.path, self.source, self.range(span).start, fault)
    }

    /// syn recurses on brackets, but also on generics, prefix operators and long chains.
    fn check_depth(&self, tokens: TokenStream, outer: Depth) -> Result<()> {
        let mut run = Run::default();
        for token in tokens {
            let opens_macro = run.after_macro_name;
            run.take(&token);
            let mut depth = Depth {
                levels: outer.levels,
                chain: outer.chain,
                in_macro: true,
            };
            if !outer.in_macro {
                depth.levels += run.angles + run.prefixes;
                depth.chain += run.length;
                depth.in_macro = opens_macro;
            }
            depth.levels += usize::from(matches!(token, TokenTree::Group(_)));
            if depth.levels > limits::NESTING {
                return Err(self.fault(token.span(), limits::too_deep()));
            }
            if depth.chain > limits::CHAIN {
                return Err(self.fault(token.span(), limits::too_long()));
            }
            if let TokenTree::Group(group) = token {
                self.check_depth(group.stream(), depth)?;
            }
        }
        Ok(())
    }
}

/// A quick look at the brackets, strings and comments included, that spares most files a walk.
fn looks_deep(source: &str) -> bool {
    let mut depth = 0_usize;
    source.bytes().any(|byte| {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > limits::NESTING
    })
}

#[derive(Clone, Copy, Default)]
struct Depth {
    levels: usize,
    chain: usize,
    /// A macro's input is left unparsed, so only its brackets count.
    in_macro: bool,
}

/// The tokens since the last point at which a parser is surely back at the enclosing bracket.
#[derive(Default)]
struct Run {
    length: usize,
    angles: usize,
    prefixes: usize,
    saw_bar: bool,
    after_macro_name: bool,
    previous: Option<TokenTree>,
}

impl Run {
    fn take(&mut self, token: &TokenTree) {
        let previous = self.previous.take();
        let after_block = matches!(&previous, Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Brace);
        let (mark, previous_mark) = (punct(token), previous.as_ref().and_then(punct));
        let starts_afresh = match (token, mark) {
            (TokenTree::Ident(word), _) => {
                after_block && !["else", "as", "in"].iter().any(|joiner| word == joiner)
            }
            (_, Some('#')) => {
                matches!(previous, Some(TokenTree::Group(_))) && (after_block || self.length <= 3)
            }
            (_, Some(',')) => self.angles == 0 && !self.saw_bar,
            (_, Some('>')) => previous_mark == Some('='),
            _ => mark == Some(';'),
        };
        if starts_afresh {
            *self = Self::default();
        }
        self.length += 1;
        match mark {
            Some('<') => self.angles += 1,
            Some('>') if previous_mark != Some('-') => self.angles = self.angles.saturating_sub(1),
            Some('|') => self.saw_bar = true,
            _ => {}
        }
        let is_prefix = matches!(mark, Some('&' | '*' | '-' | '!' | '|'));
        self.prefixes = if is_prefix { self.prefixes + 1 } else { 0 };
        self.after_macro_name = mark == Some('!')
            && matches!(&previous, Some(TokenTree::Ident(name)) if is_identifier(&name.to_string()));
        self.previous = Some(token.clone());
    }
}

pub fn punct(token: &TokenTree) -> Option<char> {
    match token {
        TokenTree::Punct(punct) => Some(punct.as_char()),
        _ => None,
    }
}

/// Whether `name` can name an item in every edition.
pub fn is_identifier(name: &str) -> bool {
    name != "gen" && syn::parse_str::<syn::Ident>(name).is_ok_and(|ident| ident == name)
}

pub fn toml(path: &str, source: &str) -> Result<Document<String>> {
    Document::parse(source.to_owned())
        .map_err(|error| toml_fault(path, source, error.span(), error.message()))
}

pub fn from_toml<T: DeserializeOwned>(path: &str, source: &str) -> Result<T> {
    toml_edit::de::from_str(source)
        .map_err(|error| toml_fault(path, source, error.span(), error.message()))
}

fn toml_fault(path: &str, source: &str, span: Option<Range<usize>>, fault: &str) -> anyhow::Error {
    error::at(
        path,
        source,
        span.map_or(0, |span| span.start),
        fault.trim(),
    )
}
