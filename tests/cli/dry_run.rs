use std::time::SystemTime;

use walkdir::WalkDir;

use crate::support::{Folder, assert_has, snapshot};

fn times(folder: &Folder) -> Vec<SystemTime> {
    let entries = WalkDir::new(&folder.path).sort_by_file_name().into_iter();
    entries
        .map(|entry| {
            entry
                .unwrap()
                .path()
                .metadata()
                .unwrap()
                .modified()
                .unwrap()
        })
        .collect()
}

#[test]
fn a_dry_run_of_any_command_touches_nothing() {
    let app = Folder::app();
    let scratch = app.join("..");
    scratch.join("old").copy_fixture("adopted/plain");
    app.add("notes");
    app.write("app/about/page.rs", "pub async fn get() {}\n");
    app.team()
        .append("templates/notes/page.rs.j2", "// newer\n");
    let before = (scratch.tree(), times(&scratch));
    for command in [
        "new ../other",
        "init -C ../old",
        "add audit --from ../team",
        "remove notes",
        "update",
        "gen",
    ] {
        assert!(
            app.ok(&format!("{command} --dry-run"))
                .ends_with("\n\n--dry-run: nothing was written\n")
        );
        assert!(app.ok(&format!("{command} --diff")).starts_with("--- "));
        assert_has(
            &app.ok(&format!("{command} --dry-run --json")),
            "\"dry_run\": true",
        );
    }
    assert!((scratch.tree(), times(&scratch)) == before);
}

#[test]
fn json_gives_each_change_a_path_an_action_and_a_note() {
    let app = Folder::app();
    snapshot(
        "json",
        &(app.add("audit --json") + &app.ok("remove audit --json")),
    );
}

#[test]
fn a_diff_applies_to_an_app_deep_in_a_repository() {
    let (real, patched) = (Folder::app(), Folder::app());
    patched.join("..").git("init -q");
    patched.write(".env", real.read(".env"));
    for app in [&real, &patched] {
        app.recipe("blank", "", "public/.keep", "");
        app.recipe("spaced", "", "docs/read me.md", "olá");
    }
    for command in [
        "add notes blank spaced --from ../team",
        "remove notes blank spaced",
    ] {
        patched.git_apply(&patched.ok(&format!("{command} --diff")));
        real.ok(command);
        patched.assert_is(&real.tree());
    }
}

#[test]
fn secrets_are_never_in_a_diff() {
    let scratch = Folder::empty();
    scratch.copy_fixture("adopted/plain");
    scratch.write(".env", "PASSWORD=hunter2\n");
    for command in ["new demo --diff", "init --diff"] {
        let diff = scratch.ok(command);
        assert!(!diff.contains("b/.env") && !diff.contains("hunter2"));
    }
}
