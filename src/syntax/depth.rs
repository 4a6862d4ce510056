//! Keeps Rust source within what the stack can parse. syn recurses on brackets, but also on
//! generics, prefix operators and long chains.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};

use super::tokens::{is_identifier, punct};
use crate::limits;

/// Fails with the place where a limit is passed, and which.
pub fn check(tokens: &TokenStream) -> Result<(), (Span, String)> {
    descend(tokens.clone(), Depth::default())
}

fn descend(tokens: TokenStream, outer: Depth) -> Result<(), (Span, String)> {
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
            return Err((token.span(), limits::too_deep()));
        }
        if depth.chain > limits::CHAIN {
            return Err((token.span(), limits::too_long()));
        }
        if let TokenTree::Group(group) = token {
            descend(group.stream(), depth)?;
        }
    }
    Ok(())
}

/// A quick look at the brackets, strings and comments included, that spares most files a walk.
pub fn looks_deep(source: &str) -> bool {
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
