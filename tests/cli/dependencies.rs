use crate::support::{Folder, assert_has};

/// An app whose manifest has `lines` at the end of its `[dependencies]`.
fn app_with(lines: &str) -> Folder {
    let app = Folder::app();
    app.replace(
        "Cargo.toml",
        "\n[workspace]",
        &format!("{lines}\n\n[workspace]"),
    );
    app
}

#[test]
fn features_are_merged_into_the_form_that_the_user_wrote() {
    let forms = [
        (
            "serde = '1.0.100' # pinned",
            "serde = { version = '1.0.100', features = [\"derive\"] } # pinned",
        ),
        (
            "serde = {version=\"1.0.7\"}",
            "serde = {version=\"1.0.7\", features = [\"derive\"]}",
        ),
        (
            "serde = { version = \"1\", features = [\"rc\"] }",
            "serde = { version = \"1\", features = [\"rc\", \"derive\"] }",
        ),
        (
            "serde = { workspace = true }",
            "serde = { workspace = true, features = [\"derive\"] }",
        ),
        (
            "serde.workspace = true",
            "serde.workspace = true\nserde.features = [\"derive\"]",
        ),
        (
            "serde.version = \"1\"\nlog = \"0.4\"\nserde.features = []",
            "serde.version = \"1\"\nlog = \"0.4\"\nserde.features = [\"derive\"]",
        ),
        (
            "[dependencies.serde] # why\nversion = \"1\"",
            "[dependencies.serde] # why\nversion = \"1\"\nfeatures = [\"derive\"]",
        ),
        (
            "serde = { version = \"1\", features = [\n\t\"rc\", # shared\n] }",
            "serde = { version = \"1\", features = [\n\t\"rc\", # shared\n\t\"derive\",\n] }",
        ),
        (
            "serde = { version = \"1\", features = [\"derive\"] }",
            "serde = { version = \"1\", features = [\"derive\"] }",
        ),
    ];
    for (written, merged) in forms {
        let app = app_with(written);
        let before = app.read("Cargo.toml");
        app.add("notes");
        let expected = before
            .replacen("features = [] }", "features = [\"webhooks\"] }", 1)
            .replace(written, merged);
        assert_eq!(app.read("Cargo.toml"), expected);
        app.ok("remove notes");
        assert_eq!(app.read("Cargo.toml"), before);
    }
}

#[test]
fn a_dependency_stays_while_another_recipe_needs_it() {
    let app = Folder::app();
    let before = app.read("Cargo.toml");
    app.add("notes audit");
    app.ok("remove notes");
    assert_has(
        &app.read("Cargo.toml"),
        "serde = { version = \"1\", features = [\"derive\"] }",
    );
    app.ok("remove audit");
    assert_eq!(app.read("Cargo.toml"), before);
}

#[test]
fn a_header_goes_with_the_last_entry_in_whichever_order_recipes_are_removed() {
    let app = Folder::app();
    let before = app.tree();
    app.recipe("more", "[dev-dependencies]\nhex = \"0.4\"", "more.txt", "");
    app.add("audit more");
    app.ok("remove audit");
    app.ok("remove more");
    app.assert_is(&before);
}

#[test]
fn a_dependency_stays_once_the_users_code_relies_on_it() {
    for (code, stays) in [
        ("use serde::Serialize;", true),
        ("#[derive(::serde::Serialize)]", true),
        ("pub use serde as ser;", true),
        ("extern crate serde;", true),
        ("use serde_json::Value;", false),
        ("use time::serde::rfc3339;", false),
        ("// use serde::Serialize;", false),
    ] {
        let app = Folder::app();
        app.add("notes");
        app.write("internal/orders/mod.rs", code);
        app.ok("remove notes");
        let entry = "serde = { version = \"1\", features = [\"derive\"] }";
        assert_eq!(app.read("Cargo.toml").contains(entry), stays, "{code}");
    }
}

#[test]
fn a_dependency_that_generated_code_could_not_use_is_named() {
    let cases = [
        (
            "serde = \"0.9\"",
            "uses serde 0.9, and Trilha's code needs serde 1",
        ),
        (
            "serde = { version = \"1\", optional = true }",
            "makes serde optional",
        ),
        (
            "ser = { package = \"serde\", version = \"1\" }",
            "renames serde to ser",
        ),
        (
            "serde = 1",
            "Cargo.toml:13:9: `dependencies.serde` must be a table",
        ),
        ("serde = ", "Cargo.toml:13:9"),
    ];
    for (line, cause) in cases {
        assert_has(&app_with(line).refuses_to_add("notes"), cause);
    }
}
