use crate::support::{Folder, assert_has, snapshot};

const HANDLER: &str = "pub async fn get() {}\n";

#[test]
fn folders_become_routes_with_their_layouts_middleware_and_kinds() {
    let app = Folder::app();
    app.copy_fixture("showcase");
    app.ok("gen");
    snapshot("routing", &app.read("src/trilha_gen.rs"));
}

#[test]
fn gen_check_fails_until_gen_is_run() {
    let app = Folder::app();
    app.write("app/about/page.rs", HANDLER);
    assert_has(&app.refuses("gen --check"), "run `trilha gen`");
    assert_eq!(app.ok("gen"), "  ~ src/trilha_gen.rs (regenerated)\n");
    app.ok("gen --check");
    assert_eq!(app.ok("gen"), "nothing to do\n");
}

#[test]
fn two_files_that_claim_one_path_are_both_named() {
    for (first, second) in [
        ("app/a/page.rs", "app/a/route.rs"),
        ("app/a/id_/page.rs", "app/a/slug_/route.rs"),
    ] {
        let app = Folder::app();
        app.write(first, HANDLER);
        app.write(second, HANDLER);
        assert_has(
            &app.refuses("gen"),
            &format!("{first} and {second} both claim /a"),
        );
    }
}

#[test]
fn a_recipe_whose_route_is_taken_is_refused() {
    let app = Folder::app();
    app.write("app/notes/route.rs", HANDLER);
    assert_has(&app.refuses_to_add("notes"), "both claim /notes");
}

#[test]
fn what_cannot_be_routed_is_named() {
    let cases = [
        (
            "app/a/page.rs",
            "// pub async fn get() {}\nasync fn post() {}",
            "app/a/page.rs has no handler",
        ),
        (
            "app/a/page.rs",
            "\npub async fn get() {",
            "app/a/page.rs:2:20",
        ),
        ("app/a/Page.rs", HANDLER, "rename it to page.rs"),
        ("app/[id]/page.rs", HANDLER, "a folder such as `id_`"),
        (
            "app/_trilha/x/route.rs",
            HANDLER,
            "which the runtime serves",
        ),
        (
            "internal/type/mod.rs",
            "",
            "cannot be a module named `type`",
        ),
    ];
    for (path, source, cause) in cases {
        let app = Folder::app();
        app.write(path, source);
        assert_has(&app.refuses("gen"), cause);
    }
}

#[test]
fn build_output_and_hidden_folders_are_never_entered() {
    let app = Folder::app();
    for folder in [
        "target/x",
        "node_modules/x",
        "app/node_modules/x",
        "app/ui/target/debug",
        "app/.cache",
    ] {
        app.write(&format!("{folder}/page.rs"), "not Rust {");
    }
    app.ok("gen --check");
}

#[test]
fn a_thousand_routes_are_all_routed() {
    let app = Folder::app();
    for index in 0..1_000 {
        app.write(&format!("app/g{}/r{index}/route.rs", index % 10), HANDLER);
    }
    app.add("audit");
    assert_eq!(
        app.read("src/trilha_gen.rs")
            .matches("Route::endpoint")
            .count(),
        1_000
    );
    app.write("app/g9/r999/route.rs", "");
    assert_has(&app.refuses("gen"), "app/g9/r999/route.rs has no handler");
}
