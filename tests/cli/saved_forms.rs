//! Files as editors and other systems save them.

use crate::support::{Folder, Tree, assert_has};

fn resave(folder: &Folder, form: fn(&str) -> String) {
    for (path, text) in folder
        .tree()
        .iter()
        .filter(|(path, _)| !path.ends_with('/'))
    {
        folder.write(path, form(text));
    }
}

fn crlf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', "\r\n")
}

fn bom(text: &str) -> String {
    format!("\u{feff}{text}")
}

fn plain(tree: Tree) -> Tree {
    tree.into_iter()
        .map(|(path, text)| (path, text.replace(['\r', '\u{feff}'], "")))
        .collect()
}

#[test]
fn an_app_saved_with_crlf_or_a_bom_behaves_as_the_plain_one() {
    for form in [crlf, bom] {
        let (model, app) = (Folder::app(), Folder::app());
        app.write(".env", model.read(".env"));
        model.add("notes");
        app.add("notes");
        resave(&app.join(".."), form);
        let saved = app.tree();

        for command in [
            "status --check",
            "gen --check",
            "update",
            "add digest audit --from ../team",
        ] {
            assert_eq!(app.ok(command), model.ok(command));
        }
        assert!(plain(app.tree()) == model.tree());
        app.ok("remove digest audit");
        app.assert_is(&saved);
        app.ok("remove notes");
    }
}

#[test]
fn a_crlf_file_gains_only_crlf_lines_from_add_and_update() {
    let app = Folder::app();
    app.add("notes");
    resave(&app, crlf);
    app.team()
        .append("templates/notes/page.rs.j2", "// newer\n");
    app.add("audit");
    app.ok("update");
    for path in [
        "app/setup.rs",
        "Cargo.toml",
        "src/trilha_gen.rs",
        ".trilha/lock.toml",
        "app/notes/page.rs",
    ] {
        assert_eq!(app.read(path), crlf(&app.read(path)), "{path}");
    }
    assert_has(&app.read("app/notes/page.rs"), "// newer\r\n");
}

#[test]
fn a_file_that_is_not_utf8_is_named() {
    let app = Folder::app();
    app.write("app/setup.rs", b"// a\xe7\xe3o\n");
    assert_has(&app.refuses_to_add("notes"), "app/setup.rs is not UTF-8");
}

#[test]
fn a_file_with_bare_cr_endings_is_named() {
    for path in [
        "app/setup.rs",
        "app/page.rs",
        "Cargo.toml",
        ".trilha/lock.toml",
        "../team/recipes/notes.toml",
        "../team/templates/notes/page.rs.j2",
    ] {
        let app = Folder::app();
        app.replace(path, "\n", "\r");
        let name = path.trim_start_matches("../team/");
        assert_has(
            &app.refuses_to_add("notes"),
            &format!("{name} ends its lines with CR alone"),
        );
    }
}
