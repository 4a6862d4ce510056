use crate::support::{Folder, assert_has, snapshot};

const LINE: &str = "crate::internal::audit::setup(app, 30)?;";

/// `marked` is the file after `add`, with what was inserted between « and », and `@` for the line.
#[track_caller]
fn assert_inserted(marked: &str) {
    let (head, rest) = marked.split_once('«').unwrap();
    let (inserted, tail) = rest.split_once('»').unwrap();
    let (head, tail) = (head.replace('@', LINE), tail.replace('@', LINE));
    let app = Folder::app();
    app.write("app/setup.rs", format!("{head}{tail}"));
    app.add("audit");
    assert_eq!(
        app.read("app/setup.rs"),
        format!("{head}{}{tail}", inserted.replace('@', LINE))
    );
    app.ok("remove audit");
    assert_eq!(app.read("app/setup.rs"), format!("{head}{tail}"));
}

#[test]
fn crlf_setup_gains_one_crlf_line() {
    assert_inserted("fn setup(app: A) {\r\n«\t@\r\n»\tOk(())\r\n}");
    assert_inserted("// unix\nfn setup(app: A) {\r\n«  @\r\n»  Ok(())\r\n}\n");
}

#[test]
fn a_bom_a_shebang_or_wide_characters_do_not_shift_the_line() {
    assert_inserted("\u{feff}// ação 🦀\nfn setup(app: A) { f(\"日本\"); «@ »Ok(()) }\n");
    assert_inserted("\u{feff}#!/usr/bin/env é\nfn setup(app: A) {\n«    @\n»    Ok(())\n}\n");
    assert_inserted("#![deny(unused)]\nfn setup(app: A) {\n«    @\n»    Ok(())\n}\n");
}

#[test]
fn comments_stay_in_place() {
    assert_inserted(
        "/// a\nfn setup(/* b */ app: A) { // c\n    f(); // d\n    // e\n«    @\n»    Ok(()) // f\n    // g\n} // h",
    );
}

#[test]
fn lookalikes_are_mistaken_for_neither_the_line_nor_the_place() {
    assert_inserted(
        "fn before(app: A) { @ Ok(()) }\nfn setup(app: A) {\n    // @\n    let a = \"@ Ok(())\";\n    let b = || { @ Ok(()) };\n    \
         fn inner(app: A) { @ Ok(()) }\n    if c { return Ok(()); }\n«    @\n»    Ok(())\n}\nmod tests { fn setup(app: A) { Ok(()) } }\n",
    );
}

#[test]
fn the_line_goes_before_any_kind_of_ending() {
    assert_inserted("fn setup(app: A) {\n«    @\n»    return Ok(());\n    fn helper() {}\n}\n");
    assert_inserted("fn setup(app: A) {\n«    @\n»    other(app)\n        .await\n}\n");
    assert_inserted("fn setup(app: A) {\n«    @\n»    if a { Ok(()) } else { Err(b) }\n}\n");
}

#[test]
fn the_line_uses_the_users_name_for_the_parameter() {
    assert_inserted(
        "fn setup(mut cx: A) {\n«    crate::internal::audit::setup(cx, 30)?;\n»    Ok(())\n}\n",
    );
    let app = Folder::app();
    app.recipe(
        "odd",
        "setup = ['crate::app::app(app.app, app::X, &app);']",
        "x",
        "",
    );
    app.write("app/setup.rs", "fn setup(cx: A) { Ok(()) }");
    app.add("odd");
    assert_has(
        &app.read("app/setup.rs"),
        "crate::app::app(cx.app, app::X, &cx);",
    );
}

const WRAPPED: &str = "fn setup(app: A) {\n    crate::internal::audit::setup(\n        app, 30,\n    )?;\n    Ok(())\n}\n";

#[test]
fn a_line_that_is_there_already_is_not_added_twice_nor_removed() {
    let app = Folder::app();
    app.write("app/setup.rs", WRAPPED);
    assert!(!app.add("audit").contains("setup.rs"));
    app.ok("remove audit");
    assert_eq!(app.read("app/setup.rs"), WRAPPED);
}

#[test]
fn remove_finds_a_line_that_was_wrapped_and_keeps_a_comment_beside_it() {
    let app = Folder::app();
    app.add("audit");
    app.write("app/setup.rs", WRAPPED.replace("?;", "?; // mine"));
    assert!(!app.ok("status").contains("missing"));
    app.ok("remove audit");
    assert_eq!(
        app.read("app/setup.rs"),
        "fn setup(app: A) {\n    // mine\n    Ok(())\n}\n"
    );
}

#[test]
fn with_no_safe_place_the_error_shows_the_place_and_the_line() {
    let app = Folder::app();
    let sources = [
        "fn start(app: A) {}\n",
        "fn setup(app: A) {\n    let é = ;\n}\n",
        "fn setup(app: A) {\n    Ok(()\n}\n",
        "fn setup(app: A) {\n    todo!();\n}\n",
        "fn setup(_: A) {\n    Ok(())\n}\n",
        "fn setup(app: A) {\n    let app = Router::new();\n    Ok(())\n}\n",
        "#[cfg(a)]\nfn setup(app: A) { Ok(()) }\n#[cfg(b)]\nfn setup(app: A) { Ok(()) }\n",
    ];
    let errors = sources.map(|source| {
        app.write("app/setup.rs", source);
        app.refuses_to_add("audit")
    });
    assert!(errors.iter().all(|error| error.contains(LINE)));
    snapshot("no-safe-place", &errors.join("\n"));
}
