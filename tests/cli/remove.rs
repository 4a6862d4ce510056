use crate::support::{Folder, assert_has, exit, snapshot};

#[test]
fn remove_right_after_add_gives_back_the_same_bytes() {
    let app = Folder::app();
    app.write("data/app.db", "stored");
    let before = app.tree();
    app.add("notes digest audit --at admin");
    snapshot("remove", &app.ok("remove notes audit digest"));
    app.assert_is(&before);
}

#[test]
fn a_recipe_that_another_requires_stays() {
    let app = Folder::app();
    app.add("notes digest");
    let error = app.refuses("remove notes --force");
    assert_has(&error, "notes is needed by digest");
    assert_has(&error, "trilha remove digest notes");
}

#[test]
fn an_edited_file_is_deleted_only_by_force() {
    let app = Folder::app();
    let before = app.tree();
    app.add("notes");
    app.append("app/notes/page.rs", "// mine\n");
    assert_has(
        &app.refuses("remove notes"),
        "your edits to app/notes/page.rs",
    );
    app.ok("remove notes --force");
    app.assert_is(&before);
}

#[test]
fn the_users_own_file_in_a_recipes_folder_stays() {
    let app = Folder::app();
    app.add("notes");
    app.write("internal/notes/ideas.md", "mine");
    app.delete("app/notes/page.rs");
    app.ok("remove notes");
    assert_eq!(app.read("internal/notes/ideas.md"), "mine");
}

#[test]
fn a_setup_line_that_the_user_rewrote_is_left_with_a_warning() {
    let app = Folder::app();
    app.add("audit");
    app.replace("app/setup.rs", "30", "90");
    assert_has(
        &exit(&mut app.command("remove audit"), 0).1,
        "no longer has `crate::internal::audit::setup(app, 30)?;`",
    );
    assert_has(&app.read("app/setup.rs"), "90");
}

#[test]
fn what_two_recipes_both_write_goes_with_the_last() {
    let app = Folder::app();
    let before = app.tree();
    for name in ["one", "two"] {
        app.recipe(name, "setup = ['shared(app);']", "shared.txt", "same");
    }
    app.add("one two");
    app.ok("remove one");
    assert!(app.has("shared.txt") && app.read("app/setup.rs").contains("shared(app);"));
    app.ok("remove two");
    app.assert_is(&before);
}

#[test]
fn removing_needs_no_source_and_names_a_typo() {
    let app = Folder::app();
    app.add("notes");
    std::fs::remove_dir_all(app.team().path).unwrap();
    assert_has(&app.refuses("remove note"), "did you mean `notes`?");
    app.ok("remove notes");
}

#[test]
fn a_lock_cannot_direct_a_delete_outside_the_app() {
    let app = Folder::app();
    app.add("audit");
    app.replace(
        ".trilha/lock.toml",
        "internal/audit/mod.rs",
        "../team/recipes/audit.toml",
    );
    assert_has(
        &app.refuses("remove audit --force"),
        "leads outside the app",
    );
}
