//! Declares the generated module in the root file of an existing crate.

use anyhow::Result;
use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Item, UseTree};

use crate::error::refuse;
use crate::lang::tr;
use crate::syntax::Rust;
use crate::text;

pub fn declare(path: &str, source: &str, is_library: bool) -> Result<String> {
    let file = Rust::new(path, source);
    let items = file.parse::<syn::File>()?.items;
    let mut names = Vec::new();
    for item in &items {
        match item {
            Item::Mod(module) => names.push(&module.ident),
            Item::Fn(function) if function.sig.ident == "site" => names.push(&function.sig.ident),
            Item::Use(import) => imported(&import.tree, &mut names),
            _ => {}
        }
    }
    let find = |name: &str| names.iter().find(|ident| **ident == name);
    if find("trilha_gen").is_some() {
        return Ok(source.to_owned());
    }
    if let Some(name) = ["internal", "site", "trilha"].into_iter().find_map(find) {
        return Err(refuse(
            file.fault(
                name.span(),
                tr!(
                    "recipes need the name `{name}`",
                    "as receitas precisam do nome `{name}`"
                ),
            )
            .to_string(),
            tr!(
                "rename yours, then run the command again",
                "renomeie o seu e repita o comando"
            ),
        ));
    }

    let mut lines = String::new();
    if let Some(folder) = path
        .rsplit_once('/')
        .map_or(Some(""), |(folder, _)| (folder != "src").then_some(folder))
    {
        let up = "../".repeat(folder.split_terminator('/').count());
        lines += &format!("#[path = \"{up}src/trilha_gen.rs\"]\n");
    }
    lines += "mod trilha_gen;\n";
    lines += match (is_library, find("app")) {
        (true, None) => "pub use trilha_gen::{app, internal, site};",
        (true, Some(_)) => "pub use trilha_gen::{internal, site};",
        (false, _) => "use trilha_gen::*;",
    };

    let is_heading = |item: &&Item| match item {
        Item::Mod(module) => module.content.is_none(),
        other => matches!(other, Item::Use(_) | Item::ExternCrate(_)),
    };
    let range = |span: Span| file.range(span);
    Ok(
        match (items.iter().take_while(is_heading).last(), items.first()) {
            (Some(last), _) => {
                text::insert_below(source, range(last.span()).end, &format!("\n{lines}"))
            }
            (None, Some(first)) => {
                text::insert_above(source, range(first.span()).start, &format!("{lines}\n"))
            }
            (None, None) => {
                text::insert_below(source, source.trim_end().len(), &format!("\n{lines}"))
            }
        },
    )
}

fn imported<'a>(tree: &'a UseTree, names: &mut Vec<&'a syn::Ident>) {
    match tree {
        UseTree::Path(path) => imported(&path.tree, names),
        UseTree::Name(name) => names.push(&name.ident),
        UseTree::Rename(rename) => names.push(&rename.rename),
        UseTree::Group(group) => group.items.iter().for_each(|tree| imported(tree, names)),
        UseTree::Glob(_) => {}
    }
}
