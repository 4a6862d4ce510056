use std::fs;

use serde_json::{Value, json};

use crate::support::{Folder, REPOSITORY, assert_has, built_in_recipes, documented, exit};

fn shop() -> Folder {
    let scratch = Folder::empty();
    scratch.ok("new shop --add webhooks,connections,receive-stripe");
    scratch.join("shop")
}

fn json(app: &Folder, line: &str) -> Value {
    serde_json::from_str(&app.ok(line)).unwrap()
}

#[test]
fn the_map_is_as_documented_and_writes_nothing() {
    let app = shop();
    let before = app.tree();
    assert_eq!(
        app.join("app").ok("ctx"),
        documented("tools.md", "receive-stripe`:")
    );
    assert_has(
        &app.ok("ctx --lang pt"),
        "conexões necessárias\n  stripe-webhook  para receive-stripe",
    );
    for heading in ["## ctx", "### A recipe's llms.txt"] {
        for line in documented("tools.md", heading).lines() {
            assert_has(
                &app.ok(line.strip_prefix("trilha ").unwrap()),
                "connections",
            );
        }
    }
    app.assert_is(&before);
}

#[test]
fn the_map_comes_as_json() {
    let map = json(&shop(), "ctx --json");
    assert_eq!(
        map["recipes"],
        json!(["webhooks", "connections", "receive-stripe"])
    );
    assert_eq!(
        map["routes"][3],
        json!({ "path": "/webhooks/stripe", "methods": ["POST"], "kind": "endpoint", "file": "app/webhooks/stripe/route.rs" })
    );
    assert_eq!(
        map["connections"],
        json!([{ "name": "stripe-webhook", "recipe": "receive-stripe" }])
    );
}

#[test]
fn events_are_found_wherever_and_however_they_are_written_but_not_in_comments_or_tests() {
    let app = Folder::app();
    let source = "\u{feff}// é events! { \"comment\" => A }\r\n\
        mod inner { events ! ( r\"a.b\"=>Pair<A, B>,\r\n\t\"c\" => crate::C, ); }\r\n\
        mod tests { trilha::events! { \"test\" => T } }\r\n";
    app.write("src/deep/news.rs", source);
    app.write("internal/x/tests.rs", "trilha::events! { \"test\" => T }");
    assert_eq!(
        json(&app, "ctx --json")["events"],
        json!([
            { "name": "a.b", "payload": "Pair<A, B>", "file": "src/deep/news.rs" },
            { "name": "c", "payload": "crate::C", "file": "src/deep/news.rs" },
        ])
    );
}

#[test]
fn every_built_in_recipe_packs_its_page_even_outside_an_app() {
    for (name, _) in built_in_recipes() {
        let page = fs::read_to_string(format!("{REPOSITORY}/docs/recipes/{name}.md"));
        let page = page.unwrap_or_else(|error| panic!("{name} has no page: {error}"));
        let pack = Folder::empty().ok(&format!("ctx --pack {name}"));
        let estimate = pack.strip_prefix(page.trim_end()).unwrap();
        assert_has(estimate, &format!("<!-- {name}: about "));
    }
}

#[test]
fn a_teams_recipe_packs_the_page_in_its_source() {
    let app = Folder::app();
    app.add("notes audit");
    app.team().write(
        "docs/recipes/notes.md",
        "\u{feff}# Notes\r\n\r\nAção: 1234\r\n",
    );
    let (packs, warning) = exit(&mut app.command("ctx --pack"), 0);
    assert_eq!(
        packs,
        "# Notes\n\nAção: 1234\n\n<!-- notes: about 5 tokens -->\n"
    );
    assert_has(&warning, "audit has no page");
    assert_eq!(
        json(&app, "ctx --pack notes --json")["packs"][0]["tokens"],
        5
    );
    assert_has(&app.refuses("ctx --pack audit"), "docs/recipes/audit.md");
    assert_has(
        &app.refuses("ctx --pack webhoks"),
        "did you mean `webhooks`?",
    );
    assert_has(&app.refuses("ctx --pack ../commands"), "no recipe named");
}
