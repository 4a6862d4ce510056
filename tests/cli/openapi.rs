use std::env;

use serde_json::{Value, json};

use crate::compiler::{cargo, take_turn, trilha};
use crate::support::{Folder, assert_has, built_in_recipes, documented, exit, snapshot, succeed};

/// An app with every recipe, and the routes and events of the fixture `api`.
fn described() -> Folder {
    let scratch = Folder::empty();
    let recipes: Vec<String> = built_in_recipes()
        .into_iter()
        .map(|(name, _)| name)
        .collect();
    scratch.ok(&format!("new described --add {}", recipes.join(",")));
    let app = scratch.join("described");
    app.copy_fixture("api");
    app.replace(
        "internal/avisos/mod.rs",
        "app, events()",
        "app, crate::internal::orders::events()",
    );
    app
}

fn document(app: &Folder) -> Value {
    serde_json::from_str(&succeed(&mut trilha(app, "openapi"))).unwrap()
}

fn keys(object: &Value) -> Vec<&str> {
    object
        .as_object()
        .unwrap()
        .keys()
        .map(String::as_str)
        .collect()
}

fn schema(holder: &Value) -> &Value {
    &holder["content"]["application/json"]["schema"]
}

fn reference(name: &str) -> Value {
    json!({ "$ref": format!("#/components/schemas/{name}") })
}

#[test]
fn the_document_comes_from_the_types_and_runs_nothing_of_the_app() {
    let app = described();
    app.delete(".env");
    let saved_on_windows = app.read("app/api/orders/route.rs").replace('\n', "\r\n");
    app.write(
        "app/api/orders/route.rs",
        format!("\u{feff}{saved_on_windows}"),
    );
    app.replace(
        "app/setup.rs",
        "    Ok(())",
        "    std::fs::write(\"ran\", \"\")?;\n    Ok(())",
    );
    let _turn = take_turn(&app);
    let document = document(&app);
    assert!(!app.has("ran") && !app.has("data") && !app.has(".env"));
    let (paths, components) = (&document["paths"], &document["components"]["schemas"]);

    let place = &paths["/api/orders"]["post"];
    let paid = &document["webhooks"]["order.paid"]["post"];
    for holder in [
        &place["requestBody"],
        &place["responses"]["201"],
        &paid["requestBody"],
    ] {
        assert_eq!(*schema(holder), reference("Order"));
    }
    assert_eq!(
        keys(&components["Order"]["properties"]),
        ["note", "totalCents"]
    );
    assert_eq!(components["Order"]["required"], json!(["totalCents"]));

    let charge = &paths["/api/orders"]["put"];
    assert_eq!(*schema(&charge["requestBody"]), reference("Cobran_aInput"));
    assert_eq!(
        components["Cobran_aInput"]["properties"]["customer"],
        reference("CustomerInput")
    );
    assert_eq!(
        keys(&components["CustomerInput"]["properties"]),
        ["name", "password"]
    );
    assert_eq!(keys(&components["Customer"]["properties"]), ["name"]);

    assert_eq!(
        keys(&document["webhooks"]),
        [
            "document.failed",
            "document.processed",
            "order.paid",
            "ping"
        ]
    );
    assert!(paths.get("/").is_none(), "a page is no API");
    let shown = [
        "/api/lines/{order}/{number}",
        "/api/loose",
        "/api/orders",
        "/api/orders/{id}",
        "/api/search",
        "/api/webhooks/events/{name}",
    ];
    let shown: Value = shown
        .into_iter()
        .map(|path| (path, paths[path].clone()))
        .collect();
    snapshot("openapi", &format!("{shown:#}\n{paid:#}"));
    assert_check_notices_changes(&app);
}

fn assert_check_notices_changes(app: &Folder) {
    let fails = |line| exit(&mut trilha(app, line), 1).1;
    assert_has(&fails("openapi --check"), "openapi.json is missing");
    for line in documented("tools.md", "## openapi").lines() {
        succeed(&mut trilha(app, line));
    }
    let saved = format!(
        "\u{feff}{}",
        app.read("openapi.json").replace("\n  ", "\r\n\t")
    );
    app.write("openapi.json", &saved);
    succeed(&mut trilha(&app.join("app"), "openapi --check"));

    app.replace("app/api/orders/route.rs", "Places", "Makes");
    app.ok("gen --check");
    assert_has(
        &fails("openapi --check --lang pt"),
        "openapi.json está desatualizado",
    );
    app.append("app/api/orders/route.rs", "fn broken() -> u8 {}");
    assert_has(&fails("openapi -o openapi.json"), "the app does not build");
    assert_eq!(app.read("openapi.json"), saved);
    app.write("app/api/new/route.rs", "pub async fn get() {}");
    assert_has(&app.refuses("openapi --check"), "run `trilha gen`");
}

#[test]
#[ignore = "needs openapi-spec-validator: source .ci/openapi"]
fn the_document_is_valid_and_real_deliveries_match_it() {
    let app = described();
    let turn = take_turn(&app);
    succeed(&mut trilha(&app, "openapi -o openapi.json"));
    drop(turn);
    cargo(&app, &["test --test delivery"]);
    let python = || app.program(&env::var("OPENAPI_PYTHON").expect("source .ci/openapi"));
    succeed(python().args(["-m", "openapi_spec_validator", "openapi.json"]));
    let said = succeed(python().arg("check_deliveries.py"));
    assert_has(&said, "order.paid matches");
    assert_has(&said, "ping matches");

    app.replace("deliveries.json", "Cents\":990", "Cents\":true");
    assert_has(
        &exit(python().arg("check_deliveries.py"), 1).1,
        "not of type 'integer'",
    );
}

#[test]
fn an_adopted_binary_in_a_workspace_is_described_and_builds_with_all_features() {
    let workspace = Folder::empty();
    workspace.copy_fixture("adopted/workspace");
    let app = workspace.join("crates/server");
    app.ok("init");
    app.write("app/ping/route.rs", "/// Answers.\npub async fn get() {}\n");
    let turn = take_turn(&workspace);
    let document = document(&app);
    drop(turn);
    assert_eq!(keys(&document), ["components", "info", "openapi", "paths"]);
    assert_eq!(document["paths"]["/ping"]["get"]["summary"], "Answers.");
    cargo(
        &workspace,
        &["check --tests --features trilha/openapi,trilha/no-probe --package server"],
    );
}

#[test]
fn a_2021_binary_with_no_endpoint_that_denies_warnings_is_described() {
    let app = Folder::empty();
    app.copy_fixture("adopted/plain");
    app.replace("Cargo.toml", "\"plain\"", "\"strict\"");
    app.ok("init");
    app.delete("app/layout.rs");
    let main = "#![deny(warnings)]\nmod trilha_gen;\nfn main() { trilha_gen::site().run(); }";
    app.write("src/main.rs", main);
    let _turn = take_turn(&app);
    let empty = document(&app);
    assert_eq!(
        empty["info"],
        json!({ "title": "strict", "version": "0.3.0" })
    );
    assert_eq!(empty["paths"], json!({}));

    app.write("app/route.rs", "pub async fn get() {}");
    assert_eq!(document(&app)["paths"]["/"]["get"]["operationId"], "get");
    app.write("src/main.rs", "fn main() {}");
    assert_has(
        &exit(&mut trilha(&app, "openapi"), 1).1,
        "no part of the crate",
    );
}
