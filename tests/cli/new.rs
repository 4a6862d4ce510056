use std::os::unix::fs::PermissionsExt;

use crate::support::{Folder, Tree, assert_has, snapshot, transcript};

#[test]
fn new_writes_the_skeleton() {
    let scratch = Folder::empty();
    let output = scratch.ok("new my-app");
    snapshot(
        "new",
        &transcript(&output, &Tree::new(), &scratch.join("my-app").tree()),
    );
    scratch.ok("gen --check -C my-app");
    scratch.ok("status --check -C my-app");
}

#[test]
fn secrets_are_fresh_private_and_only_in_env() {
    let (app, other) = (Folder::app(), Folder::app());
    assert_eq!(
        app.path
            .join(".env")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
    let env = app.read(".env");
    let values: Vec<&str> = env
        .lines()
        .map(|line| line.split_once('=').unwrap().1)
        .collect();
    let [mode, secret, token] = values[..] else {
        panic!("{env}")
    };
    assert_eq!((mode, secret.len(), token.len()), ("dev", 64, 64));
    assert!(secret != token && !other.read(".env").contains(secret));
    assert_eq!(
        app.tree()
            .values()
            .filter(|text| text.contains(secret))
            .count(),
        1
    );
    app.commit();
    assert_eq!(app.git("ls-files .env"), "");
}

#[test]
fn the_runtime_copy_stands_alone() {
    let manifest = Folder::app().read(".trilha/runtime/Cargo.toml");
    assert!(
        !manifest.contains("dev-dependencies") && !manifest.contains("workspace"),
        "{manifest}"
    );
}

#[test]
fn new_with_recipes_equals_new_then_add() {
    let app = Folder::app();
    app.add("notes digest --at admin --set greeting=Hi");
    let scratch = Folder::empty();
    scratch.join("team").copy_fixture("team");
    scratch.ok("new demo --add digest,notes --from team --at admin --set greeting=Hi");
    scratch.write("demo/.env", app.read(".env"));
    scratch.join("demo").assert_is(&app.tree());
}

#[test]
fn a_bad_recipe_leaves_no_folder_behind() {
    let scratch = Folder::app().join("..");
    scratch.refuses("new apps/shop --add nonesuch");
    assert_has(
        &scratch.refuses("new shop --add digest --from team"),
        "trilha new shop --add notes,digest",
    );
}

#[test]
fn a_name_that_would_not_compile_gets_one_that_does() {
    let scratch = Folder::empty();
    let names = [
        ("My App", "my-app"),
        ("2fast", "app-2fast"),
        ("type", "type-app"),
        ("gen", "gen-app"),
        ("trilha", "trilha-app"),
        ("test", "test-app"),
        ("a--b", "a-b"),
        ("web.site", "web-site"),
        ("日本", "my-app"),
    ];
    for (name, better) in names {
        assert_has(
            &scratch.refuses_command(scratch.command("new").arg(name)),
            &format!("`trilha new {better}`"),
        );
        scratch.ok(&format!("new {better} --dry-run"));
    }
}

#[test]
fn the_folder_must_be_empty_but_for_git() {
    let scratch = Folder::empty();
    scratch.write("full/notes.txt", "");
    assert_has(&scratch.refuses("new full"), "full is not empty");
    scratch.git("init -q clone");
    scratch.ok("new . -C clone");
    assert_has(&scratch.read("clone/Cargo.toml"), "name = \"clone\"");
}
