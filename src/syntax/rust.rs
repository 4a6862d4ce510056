//! Parses Rust.

use std::ops::Range;

use anyhow::Result;
use proc_macro2::{Span, TokenStream};

use super::depth;
use crate::lang::tr;
use crate::{error, text};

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
        if depth::looks_deep(self.source) {
            depth::check(&tokens).map_err(|(span, fault)| self.fault(span, fault))?;
        }
        Ok(tokens)
    }

    pub fn parse<T: syn::parse::Parse>(&self) -> Result<T> {
        let tokens = self.tokens()?;
        depth::check(&tokens).map_err(|(span, fault)| self.fault(span, fault))?;
        syn::parse2(tokens).map_err(|error| self.fault(error.span(), error.to_string()))
    }

    pub fn range(&self, span: Span) -> Range<usize> {
        let range = span.byte_range();
        range.start + self.skipped..range.end + self.skipped
    }

    pub fn fault(&self, span: Span, fault: String) -> anyhow::Error {
        error::at(self.path, self.source, self.range(span).start, fault)
    }
}
