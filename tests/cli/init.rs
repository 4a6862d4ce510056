use crate::support::{Folder, assert_has, exit, snapshot, transcript};

fn existing(name: &str) -> Folder {
    let scratch = Folder::empty();
    scratch.join("team").copy_fixture("team");
    let existing = scratch.join("existing");
    existing.copy_fixture(&format!("adopted/{name}"));
    existing
}

#[test]
fn init_adds_to_a_crate_and_prints_how_to_mount_it() {
    for name in ["plain", "stateful"] {
        let app = existing(name);
        let before = app.tree();
        let output = app.ok("init");
        let after = app.tree();
        snapshot(
            &format!("init-{name}"),
            &transcript(&output, &before, &after),
        );
        assert_eq!(app.ok("init -C .trilha/runtime"), "nothing to do\n");
        app.assert_is(&after);
    }
}

#[test]
fn a_version_that_cannot_work_is_named_before_anything_is_written() {
    for (old, new, cause) in [
        (
            "axum = \"0.8\"",
            "axum = \"0.7.5\"",
            "uses axum 0.7.5, and Trilha's code needs axum 0.8",
        ),
        (
            "version = \"0.9\"",
            "version = \"0.8\"",
            "uses sqlx 0.8, and Trilha's code needs sqlx 0.9",
        ),
        ("edition = \"2024\"", "edition = \"2018\"", "edition 2018"),
        ("axum = \"0.8\"", "", "does not depend on axum"),
    ] {
        let app = existing("stateful");
        app.replace("Cargo.toml", old, new);
        assert_has(&app.refuses("init"), cause);
    }
}

#[test]
fn an_inherited_version_is_checked_too() {
    let workspace = existing("workspace");
    workspace.replace("Cargo.toml", "axum = \"0.8\"", "axum = \"0.6\"");
    assert_has(&workspace.refuses("init -C crates/server"), "uses axum 0.6");
}

#[test]
fn at_a_workspace_root_init_asks_which_member() {
    let error = existing("workspace").refuses("init");
    assert_has(&error, "which member");
    assert_has(&error, "trilha init -C crates/server");
}

#[test]
fn a_member_is_adopted_without_touching_the_workspace() {
    let workspace = existing("workspace");
    let manifest = workspace.read("Cargo.toml");
    assert_has(
        &workspace.ok("init -C crates/server"),
        "add \"crates/server/.trilha\" to the workspace's `exclude`",
    );
    assert_eq!(workspace.read("Cargo.toml"), manifest);
}

#[test]
fn a_name_that_recipes_need_is_reported_where_it_is_taken() {
    let app = existing("plain");
    app.append("src/main.rs", "mod internal {}\n");
    assert_has(&app.refuses("init"), "recipes need the name `internal`");
}

#[test]
fn a_crate_in_the_app_folder_is_not_taken_for_routes() {
    let app = existing("plain");
    app.write("app/Cargo.toml", "");
    assert_has(&app.refuses("init"), "app/ is a crate of its own");
}

#[test]
fn an_existing_env_only_gains_what_it_lacks() {
    let app = existing("plain");
    let mine =
        "\u{feff}export TRILHA_SECRET = 'mine'\r\n# TRILHA_ENV=prod\r\nTRILHA_ADMIN_TOKEN=too";
    app.write(".env", mine);
    app.ok("init");
    assert_eq!(app.read(".env"), format!("{mine}\r\nTRILHA_ENV=dev"));
}

#[test]
fn a_list_with_bare_cr_endings_is_named_and_gains_nothing() {
    for path in [".env", ".gitignore", ".dockerignore"] {
        let app = existing("plain");
        app.write(path, "A=1\rTRILHA_SECRET=mine\r");
        assert_has(
            &app.refuses("init"),
            &format!("{path} ends its lines with CR alone"),
        );
    }
}

#[test]
fn git_ignores_the_new_env_whatever_the_ignore_file_held() {
    for held in [".env/\n", "  .env\n", ".env\n!.env\n", "target\nIcon[\r]\n"] {
        let app = existing("plain");
        app.write(".gitignore", held);
        app.ok("init");
        app.commit();
        assert_eq!(app.git("ls-files .env"), "", "{held:?}");
    }
}

#[test]
fn no_secret_is_put_in_an_env_that_git_tracks() {
    let app = existing("plain");
    app.write(".env", "DATABASE_URL=sqlite:app.db\n");
    app.commit();
    assert_has(
        &exit(&mut app.command("init"), 0).1,
        ".env is tracked by git",
    );
    assert_eq!(app.read(".env"), "DATABASE_URL=sqlite:app.db\n");
}

#[test]
fn with_no_library_a_recipes_test_becomes_a_module_of_the_binary() {
    let app = existing("plain");
    app.ok("init");
    app.recipe("tested", "", "tests/tested.rs", "use {{ lib }}::site;\n");
    app.add("tested");
    assert_eq!(app.read("tests/trilha/tested.rs"), "use crate::site;\n");
    assert_has(
        &app.read("src/trilha_gen.rs"),
        "#[cfg(test)]\n#[path = \"../tests/trilha\"]\npub mod tests {\n    pub mod tested;",
    );
}
