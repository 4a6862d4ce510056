//! Writes `src/trilha_gen.rs`.

use anyhow::Result;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use rayon::prelude::*;

use super::BINARY_TESTS;
use super::modules::{Folder, module_name};
use super::table::{Route, Table};
use crate::lang::Lang;
use crate::limits;

const HEADING: &str =
    "//! Written by `trilha gen` from the folders `app/` and `internal/`. Do not edit.\n";

pub fn write(table: &Table, lang: Lang) -> Result<String> {
    let internal = table
        .internal
        .iter()
        .map(|(name, file)| file_module(name, file));
    let mut parts = vec![
        HEADING.to_owned(),
        format!(
            "/// The app's pages and endpoints.\n{}",
            folder_module("../app", &table.app)
        ),
        format!(
            "/// The app's own modules.\n{}",
            block("../internal", "internal", internal.collect())
        ),
    ];
    parts.push(site(table, lang)?);
    parts.push("trilha::openapi_probe!();\n".to_owned());
    // Last, since clippy objects to any item after a test module.
    if !table.tests.is_empty() {
        let tests = table
            .tests
            .iter()
            .map(|file| file_module(&module_name(file.trim_end_matches(".rs")), file));
        parts.push(format!(
            "#[cfg(test)]\n{}",
            block(&format!("../{BINARY_TESTS}"), "tests", tests.collect())
        ));
    }
    Ok(parts.join("\n"))
}

// Modules are laid out as rustfmt would: it reaches the user's files through them, so they
// cannot be marked to be skipped. The blank lines between them keep it from reordering them.

fn folder_module(path: &str, folder: &Folder) -> String {
    let roles: String = folder
        .roles
        .iter()
        .map(|role| format!("pub mod {role};\n"))
        .collect();
    let children = folder
        .children
        .iter()
        .map(|(name, child)| folder_module(name, child));
    let items = (!roles.is_empty())
        .then_some(roles)
        .into_iter()
        .chain(children);
    block(path, &folder.module, items.collect())
}

fn file_module(name: &str, file: &str) -> String {
    match file.strip_prefix(name) {
        Some("/mod.rs" | ".rs") => format!("pub mod {name};\n"),
        _ => format!("#[path = {file:?}]\npub mod {name};\n"),
    }
}

fn block(path: &str, name: &str, items: Vec<String>) -> String {
    let mut text = if path == name {
        String::new()
    } else {
        format!("#[path = {path:?}]\n")
    };
    if items.is_empty() {
        return text + &format!("pub mod {name} {{}}\n");
    }
    text += &format!("pub mod {name} {{\n");
    for line in items.join("\n").split_inclusive('\n') {
        text += if line == "\n" { "" } else { "    " };
        text += line;
    }
    text + "}\n"
}

fn site(table: &Table, lang: Lang) -> Result<String> {
    let routes = &table.routes;
    // Where `app` is private, as in a binary, the compiler would call the layout dead code.
    let idle = match table.app.has("layout") && !routes.iter().any(|route| route.is_page) {
        true => "    let _ = app::layout::layout; // No page uses it yet.\n",
        false => "",
    };
    let new = quote!(trilha::Site::new(|app| Box::pin(app::setup::setup(app))));
    let lang = (lang == Lang::Pt).then(|| quote!(site.lang(trilha::Lang::Pt);));
    let body = if routes.is_empty() && lang.is_none() {
        statements(new)?
    } else {
        let additions = routes.par_iter().with_min_len(limits::SHARE).map(|each| {
            let route = route(each);
            statements(quote!(site.add(#route);))
        });
        let additions: String = additions.collect::<Result<_>>()?;
        statements(quote!(let mut site = #new; #lang))? + &additions + "    site\n"
    };
    Ok(format!(
        "/// Every route, with its layouts and middleware.\n\
         #[rustfmt::skip]\n\
         pub fn site() -> trilha::Site {{\n{idle}{body}}}\n"
    ))
}

/// Prints statements as lines of a function's body. A large router is printed a route at a
/// time, so that its whole syntax tree is never held.
fn statements(tokens: TokenStream) -> Result<String> {
    let function = prettyplease::unparse(&syn::parse2(quote!(fn f() { #tokens }))?);
    let lines: Vec<&str> = function.split_inclusive('\n').collect();
    Ok(lines[1..lines.len() - 1].concat())
}

fn route(route: &Route) -> TokenStream {
    let ident = |name: &str| Ident::new(name, Span::call_site());
    let module = |path: &String| {
        let names = path.split("::").map(ident);
        quote!(#(#names)::*)
    };
    let (path, handlers) = (&route.path, module(&route.module));
    let constructor = ident(if route.is_page { "page" } else { "endpoint" });
    let methods = route.methods.iter().map(|method| ident(method));
    let methods = methods.map(|method| quote!(#method(#handlers::#method)));
    let kind = route.kind.iter().map(module);
    let layouts = route.layouts.iter().map(module);
    let middleware = route.middleware.iter().map(module);
    quote! {
        trilha::Route::#constructor(#path, axum::routing::#(#methods).*)
            #(.kind(#kind::KIND))*
            #(.layout(#layouts::layout))*
            #(.layer(axum::middleware::from_fn(#middleware::middleware)))*
    }
}
