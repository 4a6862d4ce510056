use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{Folder, assert_has, differences, snapshot, transcript};

#[test]
fn add_changes_exactly_the_paths_that_it_lists() {
    let app = Folder::app();
    let before = app.tree();
    let listed: serde_json::Value =
        serde_json::from_str(&app.add("notes --dry-run --json")).unwrap();
    let output = app.add("notes");

    let mut listed: Vec<&str> = listed["changes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|change| change["path"].as_str().unwrap())
        .collect();
    listed.sort();
    let mut changed = differences(&before, &app.tree());
    changed.retain(|path| !path.ends_with('/'));
    assert_eq!(listed, changed);
    snapshot("add", &transcript(&output, &before, &app.tree()));
}

#[test]
fn a_second_add_changes_nothing() {
    let app = Folder::app();
    app.add("notes");
    let once = app.tree();
    assert_has(&app.add("notes"), "notes is already installed");
    app.assert_is(&once);
}

#[test]
fn adding_again_with_other_options_is_refused() {
    let app = Folder::app();
    app.add("notes");
    assert_has(
        &app.refuses_to_add("notes --at admin"),
        "already installed, with other options",
    );
    assert_has(
        &app.refuses_to_add("notes --set greeting=Hi"),
        "trilha update notes --set",
    );
}

#[test]
fn recipes_together_or_one_by_one_give_the_same_bytes() {
    let (together, apart) = (Folder::app(), Folder::app());
    together.add("audit digest notes");
    for name in ["audit", "notes", "digest"] {
        apart.add(name);
    }
    apart.write(".env", together.read(".env"));
    apart.assert_is(&together.tree());
    assert_has(
        &apart.read("app/setup.rs"),
        "audit::setup(app, 30)?;\n    crate::internal::notes::setup(app)?;\n    crate::internal::digest::setup(app, 7)?;\n    Ok(())",
    );
}

#[test]
fn a_missing_prerequisite_is_named_with_the_command_that_adds_it() {
    let error = Folder::app().refuses_to_add("digest");
    assert_has(
        &error,
        "error: digest needs notes\nhelp: run `trilha add notes digest",
    );
}

#[test]
fn an_unknown_recipe_gets_the_nearest_name() {
    assert_has(
        &Folder::app().refuses_to_add("ntoes"),
        "did you mean `notes`?",
    );
}

#[test]
fn outside_an_app_add_says_how_to_get_one() {
    assert_has(&Folder::empty().refuses("add notes"), "trilha new");
}

#[test]
fn the_list_marks_what_is_installed() {
    let app = Folder::app();
    app.add("audit");
    assert_eq!(app.add(""), app.add("--list"));
    snapshot("list", &app.add(""));
}

#[test]
fn every_spelling_of_at_means_one_folder() {
    let app = Folder::app();
    let plain = app.add("notes --diff --at admin");
    assert_has(&plain, "+++ b/app/admin/notes/page.rs");
    for spelling in ["/admin", "app/admin/", "./app/admin", "admin\\"] {
        assert_eq!(app.add(&format!("notes --diff --at {spelling}")), plain);
    }
    assert_has(&app.add("notes --at admin"), "Open /admin/notes.");
}

#[test]
fn at_cannot_leave_the_app_folder() {
    let app = Folder::app();
    for at in ["../src", "a/../..", ".git", "id_", "a\"b"] {
        assert_has(
            &app.refuses_to_add(&format!("notes --at {at}")),
            "screens cannot go at",
        );
    }
}

#[test]
fn a_file_in_the_way_refuses_the_whole_command() {
    let app = Folder::app();
    app.write("app/notes/page.rs", "pub async fn get() {}\n");
    let error = app.refuses_to_add("audit notes");
    assert_has(
        &error,
        "app/notes/page.rs already exists, and no recipe wrote it",
    );
    assert_has(&error, "--at admin");
}

#[test]
fn a_folder_or_a_broken_link_in_the_way_is_named() {
    let app = Folder::app();
    app.write("internal/notes/mod.rs/inside", "");
    assert_has(
        &app.refuses_to_add("notes"),
        "internal/notes/mod.rs is not a file",
    );
    fs::create_dir(app.path.join("internal/audit")).unwrap();
    symlink("nowhere", app.path.join("internal/audit/mod.rs")).unwrap();
    assert_has(&app.refuses_to_add("audit"), "internal/audit/mod.rs");
}

#[test]
fn an_identical_file_is_adopted_and_outlives_remove() {
    let (model, app) = (Folder::app(), Folder::app());
    model.add("notes");
    app.write("app/notes/page.rs", model.read("app/notes/page.rs"));
    app.ok("gen");
    let before = app.tree();
    assert!(!app.add("notes").contains("page.rs"));
    app.ok("remove notes");
    app.assert_is(&before);
}

#[test]
fn an_edited_link_stays_a_link_and_its_file_keeps_its_mode() {
    let app = Folder::app();
    let (link, real) = (
        app.path.join("app/setup.rs"),
        app.path.join("real-setup.rs"),
    );
    fs::rename(&link, &real).unwrap();
    symlink("../real-setup.rs", &link).unwrap();
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    app.add("notes");
    assert!(link.is_symlink());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_has(&app.read("real-setup.rs"), "notes::setup(app)?;");
}

#[test]
fn nothing_is_written_through_a_link_to_outside_the_app_or_into_git() {
    for target in ["../team", ".git"] {
        let app = Folder::app();
        app.git("init -q");
        symlink(target, app.path.join("internal")).unwrap();
        assert_has(
            &app.refuses_to_add("notes"),
            "leads outside the app or into .git",
        );
        assert!(!app.has(".git/notes"));
    }
}
