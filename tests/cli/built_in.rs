use crate::support::{Folder, built_in_recipes, snapshot, transcript};

#[test]
fn every_built_in_recipe_writes_what_its_snapshot_shows() {
    for (name, all) in built_in_recipes() {
        let app = Folder::app();
        for prerequisite in &all[..all.len() - 1] {
            app.ok(&format!("add {prerequisite}"));
        }
        let before = app.tree();
        let output = app.ok(&format!("add {name}"));
        snapshot(
            &format!("recipe-{name}"),
            &transcript(&output, &before, &app.tree()),
        );
        app.ok("status --check");
        app.ok(&format!("remove {name}"));
        app.assert_is(&before);
    }
}

#[test]
fn the_webhooks_dry_run_lists_its_paths_in_order() {
    let output = Folder::app().ok("add webhooks --dry-run");
    let lines: Vec<&str> = output
        .lines()
        .map(|line| line.split(" (adds").next().unwrap())
        .collect();
    assert_eq!(
        lines,
        [
            "  + internal/avisos/mod.rs",
            "  + internal/avisos/tests.rs",
            "  + app/webhooks/page.rs",
            "  + tests/webhooks.rs",
            "  ~ app/setup.rs (one line added)",
            "  ~ Cargo.toml",
            "  ~ src/trilha_gen.rs (regenerated)",
            "  ~ .trilha/ (recipe recorded)",
            "",
            "--dry-run: nothing was written",
        ]
    );
}

#[test]
fn webhooks_declares_the_events_that_are_set() {
    let app = Folder::app();
    app.ok("add webhooks --set events=order.paid,order.refunded");
    let module = app.read("internal/avisos/mod.rs");
    assert!(module.contains("\"order.paid\" => OrderPaid"), "{module}");
    assert!(
        module.contains("\"order.refunded\" => OrderRefunded"),
        "{module}"
    );
    assert!(!module.contains("document."), "{module}");
}
