use crate::compiler::{take_turn, trilha};
use crate::support::{Folder, assert_has, documented, exit, succeed};

#[test]
fn check_runs_every_step_sums_them_up_and_changes_nothing() {
    let scratch = Folder::empty();
    scratch.ok("new checked");
    let app = scratch.join("checked");
    let _turn = take_turn(&app);
    let summary = succeed(&mut trilha(&app, &documented("tools.md", "## check")));
    assert_eq!(summary, documented("tools.md", "the summary to stdout"));

    app.write("app/new/route.rs", "pub async fn get() {}\n");
    app.append("src/lib.rs", "fn  never_called() {}\n");
    let before = app.tree();
    let (summary, details) = exit(&mut trilha(&app, "check"), 1);
    assert_eq!(
        summary,
        "  gen     failed\n  fmt     failed\n  clippy  failed\n  test    passed\n"
    );
    assert_has(&details, "never_called");
    assert_has(
        &details,
        "error: did not pass: gen, fmt, clippy\nhelp: run `trilha gen`, `cargo fmt`",
    );
    app.assert_is(&before);

    app.ok("gen");
    app.replace(
        "src/lib.rs",
        "fn  never_called() {}",
        "#[test]\nfn fails() {\n    panic!()\n}",
    );
    let (summary, _) = exit(&mut trilha(&app, "check --lang pt"), 1);
    assert_eq!(
        summary,
        "  gen     passou\n  fmt     passou\n  clippy  passou\n  test    falhou\n"
    );
}

#[test]
fn a_missing_cargo_is_named() {
    let app = Folder::app();
    for line in ["check", "openapi"] {
        let said = app.refuses_command(app.command(line).env("CARGO", "no-such-cargo"));
        assert_has(&said, "cannot run cargo");
    }
}
