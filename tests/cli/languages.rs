use std::collections::BTreeSet;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use toml_edit::{DocumentMut, Item};

use crate::support::{Folder, REPOSITORY, assert_has, exit, snapshot, succeed, tree};

#[test]
fn plans_errors_and_next_steps_come_in_portuguese() {
    let app = Folder::app();
    let said = [
        app.add("notes --dry-run --lang pt"),
        app.refuses_to_add("digest --lang pt"),
        succeed(
            app.command("add notes --from ../team")
                .env("TRILHA_LANG", "pt_BR.UTF-8"),
        ),
        app.ok("status --lang PT"),
    ];
    assert_has(&said[0], "(uma linha acrescentada)");
    assert_has(&said[0], "--dry-run: nada foi escrito");
    snapshot("portuguese", &said.join("\n"));
}

#[test]
fn an_app_remembers_its_language() {
    let scratch = Folder::app().join("..");
    scratch.ok("new loja --lang pt");
    let app = scratch.join("loja");
    assert_has(&app.add("notes"), "Abra /notes.");
    assert_has(&app.read("app/notes/page.rs"), "in pt");
    assert_has(
        &app.read("src/trilha_gen.rs"),
        "site.lang(trilha::Lang::Pt);",
    );
}

#[test]
fn the_flag_sets_an_apps_screens_and_one_persons_variable_does_not() {
    let app = Folder::app();
    let before = app.tree();
    app.add("notes --lang pt");
    assert_has(&app.read("src/trilha_gen.rs"), "Lang::Pt");
    app.ok("remove notes");
    app.assert_is(&before);

    succeed(
        app.command("add notes --from ../team")
            .env("TRILHA_LANG", "pt"),
    );
    assert_has(&app.read("app/notes/page.rs"), "in en");
    app.ok("update --lang pt");
    assert_has(&app.read("app/notes/page.rs"), "in pt");
}

#[test]
fn an_unknown_language_is_wrong_usage() {
    let scratch = Folder::empty();
    assert_has(
        &exit(&mut scratch.command("secret --lang fr"), 2).1,
        "`en` and `pt`",
    );
    assert_has(
        &exit(scratch.command("secret").env("TRILHA_LANG", "fr"), 2).1,
        "TRILHA_LANG=fr",
    );
}

/// What is wrong with the messages in some source code. `pairs` counts those looked at.
fn faults(tokens: TokenStream, pairs: &mut usize) -> Vec<String> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let mut found = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else {
            continue;
        };
        let before = tokens[..index]
            .iter()
            .rev()
            .map(ToString::to_string)
            .find(|word| word != "!");
        let inside: Vec<String> = group
            .stream()
            .into_iter()
            .map(|token| token.to_string())
            .collect();
        let is_literal = |index: usize| inside.get(index).is_some_and(|word| word.starts_with('"'));
        let names = |text: &str| -> BTreeSet<String> {
            text.split('{')
                .skip(1)
                .filter_map(|rest| Some(rest.split_once('}')?.0.to_owned()))
                .collect()
        };
        match before.as_deref() {
            Some("tr") if is_literal(0) => {
                *pairs += 1;
                if inside[0] == inside[2] || names(&inside[0]) != names(&inside[2]) {
                    found.push(inside[0].clone());
                }
            }
            Some(
                "bail" | "anyhow" | "context" | "refuse" | "say" | "warn" | "println" | "eprintln",
            ) if is_literal(0)
                && inside[0]
                    .split(' ')
                    .filter(|word| word.chars().all(char::is_alphabetic) && !word.is_empty())
                    .count()
                    > 0 =>
            {
                found.push(inside[0].clone());
            }
            _ => {}
        }
        found.extend(faults(group.stream(), pairs));
    }
    found
}

#[test]
fn every_message_is_translated() {
    let sample = r#"tr!("same", "same"); tr!("has {name}", "tem"); bail!("only in English"); tr!("yes", "sim");"#;
    assert_eq!(faults(sample.parse().unwrap(), &mut 0).len(), 3);

    let mut pairs = 0;
    for (path, source) in tree(&Path::new(REPOSITORY).join("src")) {
        assert_eq!(
            faults(source.parse().unwrap(), &mut pairs),
            [""; 0],
            "in src/{path}"
        );
    }
    assert!(pairs > 100);
}

#[test]
fn every_built_in_manifest_is_translated() {
    for (path, source) in tree(&Path::new(REPOSITORY).join("recipes")) {
        let manifest: DocumentMut = source.parse().unwrap();
        let params = manifest
            .get("params")
            .and_then(Item::as_table_like)
            .into_iter()
            .flat_map(|params| params.iter());
        let helps = params.map(|(_, param)| param.get("help"));
        for words in [manifest.get("summary"), manifest.get("next")]
            .into_iter()
            .chain(helps)
        {
            let [en, pt] = ["en", "pt"].map(|lang| {
                words
                    .and_then(|words| words.get(lang)?.as_str())
                    .unwrap_or_default()
            });
            assert!(
                !en.is_empty() && !pt.is_empty() && en != pt,
                "recipes/{path} lacks a translation of {en:?}"
            );
        }
    }
}
