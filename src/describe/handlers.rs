//! What only a handler's source can tell: its doc comment, and the statuses that it names.

use std::collections::BTreeSet;

use syn::visit::{self, Visit};
use syn::{BinOp, Expr, ExprBinary, ExprLit, ExprPath, Item, ItemFn, Lit, Pat};

#[derive(Default)]
pub struct Handler {
    pub doc: String,
    /// Constants of `StatusCode`, such as `CREATED`.
    pub statuses: BTreeSet<String>,
}

impl Handler {
    /// Of a handler that the file only re-exports, nothing is known.
    pub fn read(file: &syn::File, method: &str) -> Self {
        let mut handler = Self::default();
        for item in &file.items {
            if let Item::Fn(function) = item
                && function.sig.ident == method
            {
                handler.doc = doc(function);
                handler.visit_block(&function.block);
            }
        }
        handler
    }
}

impl Visit<'_> for Handler {
    fn visit_expr_path(&mut self, expression: &ExprPath) {
        let mut names = expression.path.segments.iter().rev();
        if let (Some(name), Some(owner)) = (names.next(), names.next())
            && owner.ident == "StatusCode"
        {
            self.statuses.insert(name.ident.to_string());
        }
    }

    // A status that is compared or matched is someone else's answer.
    fn visit_expr_binary(&mut self, expression: &ExprBinary) {
        if !matches!(expression.op, BinOp::Eq(_) | BinOp::Ne(_)) {
            visit::visit_expr_binary(self, expression);
        }
    }

    fn visit_pat(&mut self, _: &Pat) {}
}

fn doc(function: &ItemFn) -> String {
    let comments = function.attrs.iter().filter_map(|attribute| {
        let pair = attribute.meta.require_name_value().ok()?;
        match &pair.value {
            Expr::Lit(ExprLit {
                lit: Lit::Str(text),
                ..
            }) if pair.path.is_ident("doc") => Some(text.value()),
            _ => None,
        }
    });
    let text = comments.collect::<Vec<_>>().join("\n");
    let lines = text
        .lines()
        .map(|line| line.strip_prefix([' ', '\t']).unwrap_or(line).trim_end());
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}
