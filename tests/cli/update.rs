use crate::support::{Folder, assert_has, exit, snapshot};

const PAGE: &str = "app/notes/page.rs";
const TEMPLATE: &str = "templates/notes/page.rs.j2";

fn installed() -> Folder {
    let app = Folder::app();
    app.add("notes --set greeting=Hi");
    app
}

/// Makes the app look as if an earlier runtime had been written into it.
fn age_runtime(app: &Folder) {
    app.replace(".trilha/lock.toml", "runtime = \"", "runtime = \"0");
    for copy in [".trilha/runtime", ".trilha/base/.trilha/runtime"] {
        app.append(&format!("{copy}/src/lib.rs"), "mod gone;\n");
        app.write(&format!("{copy}/src/gone.rs"), "");
    }
}

#[test]
fn update_merges_a_newer_template_with_the_users_edits_and_remembered_values() {
    let app = installed();
    app.replace(PAGE, "//! Notes", "//! My notes");
    app.team()
        .replace(TEMPLATE, "    GREETING\n", "    GREETING.trim()\n");
    assert_has(
        &app.ok("update"),
        "~ app/notes/page.rs (merged with your edits)",
    );
    for part in ["//! My notes", "\"Hi\"", "GREETING.trim()"] {
        assert_has(&app.read(PAGE), part);
    }
    assert_eq!(app.ok("update"), "nothing to do\n");
}

#[test]
fn a_conflict_gets_markers_exit_one_and_keeps_the_users_lines() {
    let app = installed();
    app.replace(
        PAGE,
        "    GREETING\n",
        "    if true {\n        \"mine\"\n    } else {\n        GREETING\n    }\n",
    );
    app.team().replace(
        TEMPLATE,
        "    GREETING\n}",
        "    GREETING.trim()\n} // newer",
    );
    assert_has(
        &exit(&mut app.command("update"), 1).1,
        "conflict with the new version of app/notes/page.rs",
    );
    snapshot("conflict", &app.read(PAGE));
    assert_has(
        &exit(&mut app.command("status --check"), 1).0,
        "conflict  app/notes/page.rs",
    );
}

#[test]
fn a_deleted_file_or_setup_line_stays_deleted() {
    let app = installed();
    app.delete(PAGE);
    app.replace(
        "app/setup.rs",
        "    crate::internal::notes::setup(app)?;\n",
        "",
    );
    app.team().append(TEMPLATE, "// newer\n");
    app.ok("update");
    assert!(!app.has(PAGE) && !app.read("app/setup.rs").contains("notes"));
    app.ok("status --check");
}

#[test]
fn update_ends_where_a_fresh_add_of_the_newer_recipe_does() {
    let (app, fresh) = (Folder::app(), Folder::app());
    app.add("notes digest");
    for team in [app.team(), fresh.team()] {
        let manifest = "recipes/notes.toml";
        team.replace(
            manifest,
            "features = [\"webhooks\"]",
            "requires = [\"audit\"]",
        );
        team.replace(
            manifest,
            "notes::setup(app)?;\"",
            "notes::prepare(app)?;\", \"crate::internal::notes::start(app)?;\"",
        );
        team.replace(manifest, "[dependencies]", "[dependencies]\nhex = \"0.4\"");
        team.replace(manifest, "/notes/page.rs", "/memos/page.rs");
    }
    app.ok("update");
    fresh.add("audit notes digest");
    for path in [".env", ".trilha/lock.toml"] {
        fresh.write(path, app.read(path));
    }
    app.assert_is(&fresh.tree());
}

#[test]
fn a_version_that_trilha_wrote_moves_and_one_that_the_user_chose_stays() {
    let app = Folder::app();
    app.recipe(
        "coded",
        "[dependencies]\nhex = '0.3'\nurl = { version = '2.1' }",
        "x",
        "",
    );
    app.add("coded");
    app.replace("Cargo.toml", "\"2.1\"", "\"2.5\"");
    app.recipe(
        "coded",
        "[dependencies]\nhex = '0.4'\nurl = { version = '2.2' }",
        "x",
        "",
    );
    app.ok("update");
    assert_has(&app.read("Cargo.toml"), "hex = \"0.4\"");
    assert_has(&app.read("Cargo.toml"), "url = { version = \"2.5\" }");
}

#[test]
fn an_edited_file_that_is_no_longer_generated_stays() {
    let app = installed();
    app.append(PAGE, "// mine\n");
    app.team()
        .replace("recipes/notes.toml", "/notes/page.rs", "/memos/page.rs");
    assert_has(
        &exit(&mut app.command("update"), 0).1,
        "it has your edits, so it stays",
    );
    assert_has(&app.read(PAGE), "// mine");
}

#[test]
fn update_can_change_a_parameter_of_one_recipe() {
    let app = installed();
    app.add("audit");
    app.team()
        .append("templates/shared/mod.rs.j2", "// newer\n");
    app.ok("update notes --set greeting=Welcome");
    assert_has(&app.read(PAGE), "\"Welcome\"");
    assert!(!app.read("internal/audit/mod.rs").contains("newer"));
}

#[test]
fn add_waits_for_a_runtime_that_is_behind_and_update_merges_it() {
    let app = installed();
    let library = ".trilha/runtime/src/lib.rs";
    app.write(library, format!("// mine\n{}", app.read(library)));
    let current = app.tree();
    age_runtime(&app);
    assert_has(&app.refuses_to_add("audit"), "run `trilha update` first");
    assert_has(
        &exit(&mut app.command("status --check"), 1).0,
        "runtime  behind",
    );
    app.delete(".trilha/runtime/Cargo.toml");
    app.ok("update");
    app.assert_is(&current);
    app.add("audit");
}

#[test]
fn update_gives_the_runtime_its_own_name_once_the_app_is_in_a_workspace() {
    let app = installed();
    app.write("../Cargo.toml", "[workspace]\nmembers = [\"demo\"]\n");
    app.replace("Cargo.toml", "[workspace]\nexclude = [\".trilha\"]\n", "");
    assert_has(&app.ok("status"), "runtime  behind");
    app.ok("update");
    assert_has(&app.read("Cargo.toml"), "package = \"trilha-runtime-demo\"");
    assert_has(
        &app.read(".trilha/runtime/Cargo.toml"),
        "name = \"trilha-runtime-demo\"",
    );
}

#[test]
fn an_older_cli_refuses_a_newer_lock() {
    let app = installed();
    app.write(
        ".trilha/lock.toml",
        "version = \"99.0.0\"\nnovelty = true\n",
    );
    for command in [
        "update",
        "status",
        "gen",
        "remove notes",
        "add audit --from ../team",
    ] {
        assert_has(&app.refuses(command), "written by trilha 99.0.0");
    }
}

#[test]
fn status_shows_what_is_edited_missing_or_behind_and_only_behind_fails_the_check() {
    let app = installed();
    app.add("audit");
    app.append(PAGE, "// mine\n");
    app.delete("internal/audit/mod.rs");
    app.replace("app/setup.rs", "30", "90");
    app.ok("status --check");
    app.team().append(TEMPLATE, "// newer\n");
    let (shown, error) = exit(&mut app.command("status --check"), 1);
    snapshot("status", &(shown + &error + &app.ok("status --json")));
}

#[test]
fn a_source_out_of_reach_is_not_called_up_to_date() {
    let app = installed();
    std::fs::remove_dir_all(app.team().path).unwrap();
    assert_has(
        &exit(&mut app.command("status --check"), 1).0,
        "unknown: cannot read ../team",
    );
}
