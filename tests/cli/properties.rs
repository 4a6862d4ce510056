use proptest::prelude::{Just, Strategy, any};
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use proptest::{collection, prop_assert, prop_assert_eq};

use crate::support::Folder;

const ITEMS: &[&str] = &[
    "// crate::internal::notes::setup(app)?;",
    "/* Ok(())\n   ação 🦀 */",
    "use trilha::{App, Result};",
    "",
    "fn other(app: &mut App) -> Result<()> {\n    crate::internal::notes::setup(app)?;\n    Ok(())\n}",
    "mod inner { pub fn setup() {} }",
];
const STATEMENTS: &[&str] = &[
    "let text = \"crate::internal::notes::setup(app)?; Ok(()) é\";",
    "let raw = r#\"\n    Ok(())\n\"#;",
    "let later = || { crate::internal::notes::setup(app)?; Ok(()) };",
    "if early() { return Ok(()); }",
    "work(); // done",
    "// 日本語",
    "",
];
const TAILS: &[&str] = &[
    "Ok(())",
    "return Ok(());",
    "Ok(()) // fine",
    "/* so */ Ok(())",
    "last(); Ok(())",
    "match 1 {\n_ => Ok(()),\n}",
    "finish! { }",
];
const SERDE: &[&str] = &[
    "",
    "serde = \"1\"",
    "'serde'='1.0.1'   # ünï",
    "serde = { version = \"1\" }",
    "serde = {version = \"1\", features = [\"std\",]}",
    "serde = { features = [ ], version = \"1\" }",
    "serde = { version = \"1\", features = [\n  \"std\", # one\n  \"alloc\",\n] }",
    "serde = { version = \"1\", features = [\n  \"std\" # no comma\n] }",
    "serde = {\n  version = \"1\", # TOML 1.1\n}",
    "serde.workspace = true",
    "  serde . version = \"1\"\nzip = \"2\"\n  serde.default-features = false",
];
const TRILHA: &[&str] = &[
    "trilha = { path = \".trilha/runtime\" }",
    "trilha.path = \".trilha/runtime\"\ntrilha.features = []",
];
const NEIGHBOURS: &[&str] = &[
    "anyhow = \"1\"",
    "# serde = \"1\"",
    "",
    "\turl = \"2\" # last",
];
const SECTIONS: &[&str] = &[
    "[dev-dependencies]",
    "[dependencies.log]\nversion = \"0.4\"",
    "[package.metadata]\ntext = \"\"\"\n[dependencies]\nserde = 1\n\"\"\"",
    "[target.'cfg(unix)'.dependencies]\nserde = \"1\"",
    "[features] # none\n\n# the end",
];

/// Saves text with a BOM or not, a final newline or not, and LF, CRLF or mixed endings.
fn saved(text: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    let endings = collection::vec(select(&["\n", "\r\n"][..]), 1..4);
    (text, select(&["", "\u{feff}"][..]), endings, any::<bool>()).prop_map(
        |(text, bom, endings, is_finished)| {
            let lines = text.lines().zip(endings.iter().cycle());
            let text: String = lines.flat_map(|(line, ending)| [line, ending]).collect();
            format!("{bom}{}", if is_finished { &text } else { text.trim_end() })
        },
    )
}

fn some(of: &'static [&'static str]) -> impl Strategy<Value = Vec<&'static str>> {
    subsequence(of, 0..=of.len()).prop_shuffle()
}

fn setup_files() -> impl Strategy<Value = String> {
    let parts = (
        some(ITEMS),
        some(STATEMENTS),
        select(TAILS),
        select(&["app", "cx"][..]),
        select(&["    ", "\t", ""][..]),
    );
    saved(parts.prop_map(|(items, statements, tail, name, indent)| {
        let body: String = statements
            .iter()
            .chain([&tail])
            .map(|line| format!("{indent}{line}\n"))
            .collect();
        format!(
            "{}\npub async fn setup({name}: &mut App) -> Result<()> {{\n{body}}}",
            items.join("\n")
        )
    }))
}

fn manifests() -> impl Strategy<Value = String> {
    let entries = (some(NEIGHBOURS), select(SERDE), select(TRILHA));
    let entries = entries.prop_flat_map(|(others, serde, trilha)| {
        Just([others, vec![serde, trilha]].concat()).prop_shuffle()
    });
    saved((entries, some(SECTIONS)).prop_map(|(entries, sections)| {
        format!(
            "[package]\nname = \"demo\"\n[dependencies]\n{}\n{}",
            entries.join("\n"),
            sections.join("\n")
        )
    }))
}

fn only_inserts(before: &str, after: &str) -> bool {
    let mut rest = after.chars();
    before
        .chars()
        .all(|wanted| rest.any(|found| found == wanted))
}

#[test]
fn add_only_inserts_parses_is_idempotent_matches_its_diff_and_is_undone_by_remove() {
    let (app, patched) = (Folder::app(), Folder::app());
    patched.write(".env", app.read(".env"));
    let config = Config {
        cases: 96,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    };
    let orders = select(&["notes digest audit", "audit", "audit notes"][..]);
    let outcome = TestRunner::new(config).run(
        &(setup_files(), manifests(), orders),
        |(setup, manifest, names)| {
            for folder in [&app, &patched] {
                folder.write("app/setup.rs", &setup);
                folder.write("Cargo.toml", &manifest);
            }
            let before = app.tree();
            patched.git_apply(&patched.add(&format!("{names} --diff")));
            app.add(names);
            let after = app.tree();
            patched.assert_is(&after);

            prop_assert!(
                only_inserts(&setup, &after["app/setup.rs"])
                    && only_inserts(&manifest, &after["Cargo.toml"])
            );
            prop_assert!(syn::parse_file(&after["app/setup.rs"]).is_ok());
            let calls = |text: &str| text.matches("crate::internal::").count();
            prop_assert_eq!(
                calls(&after["app/setup.rs"]),
                calls(&setup) + names.split(' ').count()
            );
            let edited: toml_edit::DocumentMut = after["Cargo.toml"].parse()?;
            prop_assert!(
                edited["dependencies"]["serde"]["features"]
                    .to_string()
                    .contains("\"derive\"")
            );
            prop_assert_eq!(edited["dev-dependencies"]["tempfile"].as_str(), Some("3"));

            // With the record gone, only the editors can tell that their work is done already.
            app.write(".trilha/lock.toml", &before[".trilha/lock.toml"]);
            app.add(names);
            app.write(".trilha/lock.toml", &after[".trilha/lock.toml"]);
            app.assert_is(&after);

            patched.git_apply(&patched.ok(&format!("remove {names} --diff")));
            app.ok(&format!("remove {names}"));
            app.assert_is(&before);
            patched.assert_is(&before);
            Ok(())
        },
    );
    outcome.unwrap();
}
