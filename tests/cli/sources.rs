use std::os::unix::fs::symlink;

use crate::support::{Folder, assert_has, snapshot};

#[test]
fn a_git_source_is_recorded_with_its_commit_and_followed_by_update() {
    let app = Folder::app();
    let team = app.team();
    team.commit();
    let url = format!("file://{}", team.path.display());
    app.ok(&format!("add notes --from {url}"));
    let recorded = || {
        format!(
            "source = \"{url}\"\ncommit = \"{}\"",
            team.git("rev-parse HEAD").trim()
        )
    };
    assert_has(&app.read(".trilha/lock.toml"), &recorded());

    team.append("templates/notes/page.rs.j2", "// newer\n");
    app.ok("status --check");
    team.commit();
    assert_has(&app.ok("status"), "behind");
    app.ok("update");
    assert_has(&app.read("app/notes/page.rs"), "// newer");
    assert_has(&app.read(".trilha/lock.toml"), &recorded());
}

#[test]
fn a_folder_is_recorded_from_the_apps_root() {
    let app = Folder::app();
    app.join("src").ok("add notes --from ../../team");
    assert_has(&app.read(".trilha/lock.toml"), "source = \"../team\"");
}

#[test]
fn a_source_that_is_not_one_is_named_without_its_password() {
    let app = Folder::app();
    assert_has(
        &app.refuses("add notes --from ../nowhere"),
        "cannot read ../nowhere",
    );
    assert_has(
        &app.refuses("add notes --from src"),
        "src has no recipes/ folder",
    );
    let mut command = app.command("add notes --from https://me:hunter2@localhost/recipes.git");
    // git refuses the protocol, so nothing is dialled.
    let error = app.refuses_command(command.env("GIT_ALLOW_PROTOCOL", "file"));
    assert!(
        error.contains("cannot clone https://localhost/recipes.git") && !error.contains("hunter2"),
        "{error}"
    );
}

#[test]
fn a_broken_manifest_or_template_is_reported_with_its_file_and_line() {
    let app = Folder::app();
    let cases = [
        ("require = []", "x", ""),
        ("setup = [", "x", ""),
        ("setup = ['no semicolon']", "x", ""),
        ("features = ['telepathy']", "x", ""),
        ("next = '{{ nope }}'", "x", ""),
        ("requires = ['broken']", "x", ""),
        ("[params]\nlang = { default = 'x' }", "x", ""),
        ("[dependencies]\nserde = { verison = '1' }", "x", ""),
        ("[[files]]\ntemplate = 'absent.j2'\nto = 'y'", "x", ""),
        ("[[files]]\ntemplate = 'file.j2'\nto = 'x'", "x", ""),
        ("", "x", "one\n{% if %}"),
        ("", "x", "one\ntwo\nformat!(\"{{name}}\")"),
        ("", "x", "{% include 'notes/page.rs.j2' %}"),
    ];
    let errors = cases.map(|(keys, to, template)| {
        app.recipe("broken", keys, to, template);
        app.refuses_to_add("broken")
    });
    snapshot("broken-recipes", &errors.join("\n"));
}

#[test]
fn a_recipe_writes_only_ordinary_files_inside_the_app() {
    let app = Folder::app();
    let outside = app.path.with_file_name("outside");
    for to in [
        "../outside",
        outside.to_str().unwrap(),
        ".git/config",
        "a/.GIT/x",
        ".trilha/lock.toml",
        ".env",
        "a/../../outside",
        "",
    ] {
        app.recipe("stray", "", to, "text");
        assert_has(&app.refuses_to_add("stray"), "a recipe cannot write");
    }
}

#[test]
fn a_recipe_reads_only_its_own_templates() {
    let app = Folder::app();
    app.recipe("nosy", "", "x", "{% include '../../demo/.env' %}");
    app.refuses_to_add("nosy");
    app.team().delete("templates/nosy/file.j2");
    symlink(
        app.path.join(".env"),
        app.team().path.join("templates/nosy/file.j2"),
    )
    .unwrap();
    assert_has(&app.refuses_to_add("nosy"), "is a link to outside");
}
