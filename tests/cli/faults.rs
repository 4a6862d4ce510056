//! Interrupts apply through a hook that only a debug build has.
#![cfg(debug_assertions)]

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, Stdio};

use crate::support::{Folder, TRILHA, Tree, assert_has, exit, succeed};

const ADD: &str = "add notes audit --from ../team";

/// Starts a command, and waits until it stops before its write number `step`. `None` if it had
/// fewer writes, and finished.
fn stop_at(folder: &Folder, line: &str, step: usize) -> Option<Child> {
    stop_and_listen(folder, line, step).map(|(child, _)| child)
}

/// The same, with the lines that it had printed to stderr.
fn stop_and_listen(folder: &Folder, line: &str, step: usize) -> Option<(Child, Vec<String>)> {
    let mut command = folder.command(line);
    command.env("TRILHA_TEST_FAULT", format!("stop:{step}"));
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut said = Vec::new();
    for line in BufReader::new(child.stderr.as_mut().unwrap()).lines() {
        match line.unwrap() {
            line if line == "stopped" => return Some((child, said)),
            line => said.push(line),
        }
    }
    assert!(child.wait().unwrap().success());
    None
}

fn kill_at(folder: &Folder, line: &str, step: usize) -> bool {
    let kill = |mut child: Child| child.kill().and(child.wait()).unwrap();
    stop_at(folder, line, step).map(kill).is_some()
}

fn resume(mut child: Child) -> std::process::Output {
    child.stdin.take().unwrap().write_all(b"\n").unwrap();
    child.wait_with_output().unwrap()
}

/// The app before and after `ADD`, with the app left as before.
fn both_states(app: &Folder) -> (Tree, Tree) {
    let before = app.tree();
    app.ok(ADD);
    let after = app.tree();
    app.ok("remove notes audit");
    (before, after)
}

/// Interrupts `ADD`, then its removal, at each step. `interrupt` says whether there was such a step.
fn at_every_step(interrupt: impl Fn(&Folder, &str, usize) -> bool) {
    let app = Folder::app();
    let (bare, full) = both_states(&app);
    for (command, undo, before, after) in [
        (ADD, "remove notes audit", &bare, &full),
        ("remove notes audit", ADD, &full, &bare),
    ] {
        let mut undone = 0;
        for step in (0..).take_while(|step| interrupt(&app, command, *step)) {
            app.ok("add --list");
            if app.tree() == *after {
                app.ok(undo);
            } else {
                undone += 1;
            }
            println!("{command}: step {step}");
            app.assert_is(before);
        }
        assert!(undone > 20, "only {undone} steps were interrupted");
        app.assert_is(after);
    }
}

#[test]
fn a_failure_at_any_write_leaves_every_file_as_before() {
    at_every_step(|app, line, step| {
        let before = app.tree();
        let output = app
            .command(line)
            .env("TRILHA_TEST_FAULT", format!("fail:{step}"))
            .output()
            .unwrap();
        if !output.status.success() {
            assert_eq!(output.status.code(), Some(1));
            assert_has(
                &String::from_utf8_lossy(&output.stderr),
                "error: cannot write",
            );
            app.assert_is(&before);
        }
        !output.status.success() || app.has(".trilha-apply")
    });
}

#[test]
fn after_a_kill_at_any_step_the_app_is_wholly_before_or_wholly_after() {
    at_every_step(kill_at);
}

/// A power cut at its worst: every rename so far has reached the disk, and no unsynced data.
#[test]
fn a_power_cut_at_any_step_empties_no_file_that_was_there() {
    at_every_step(|app, line, step| {
        let inode = |path: &str| app.path.join(path).metadata().unwrap().ino();
        let before = app.tree();
        let old: Vec<u64> = before.keys().map(|path| inode(path)).collect();
        let Some((mut child, said)) = stop_and_listen(app, line, step) else {
            return false;
        };
        child.kill().and(child.wait()).unwrap();
        for path in app.tree().keys().filter(|path| !path.ends_with('/')) {
            let inode = inode(path);
            if !old.contains(&inode) && !said.contains(&format!("synced {inode}")) {
                assert!(!before.contains_key(path), "{path} would be lost");
                app.write(path, "");
            }
        }
        app.ok("update");
        true
    });
}

/// The step just before the commit, when every file is in place.
fn last_step(app: &Folder, after: &Tree) -> usize {
    let is_all_written = |step: &usize| {
        assert!(kill_at(app, ADD, *step));
        let written = app.read(".trilha/lock.toml") == after[".trilha/lock.toml"];
        app.ok("add --list");
        written
    };
    (0..).find(is_all_written).unwrap()
}

#[test]
fn a_kill_during_recovery_is_recovered_from() {
    let app = Folder::app();
    let (before, after) = both_states(&app);
    let last = last_step(&app, &after);
    for step in 0.. {
        assert!(kill_at(&app, ADD, last));
        let was_killed = kill_at(&app, "add --list", step);
        app.ok("add --list");
        app.assert_is(&before);
        if !was_killed {
            assert!(step > 10);
            break;
        }
    }
}

#[test]
fn recovery_keeps_an_edit_made_since_the_kill_and_a_dry_run_does_not_recover() {
    let app = Folder::app();
    let (_, after) = both_states(&app);
    assert!(kill_at(&app, ADD, last_step(&app, &after)));
    app.append("app/setup.rs", "// mine\n");
    assert_has(&app.refuses("gen --dry-run"), "interrupted");
    assert_has(
        &exit(&mut app.command("gen"), 0).1,
        "app/setup.rs was edited after an interrupted command",
    );
    assert_has(&app.read("app/setup.rs"), "// mine");
    assert!(!app.has("internal"));
}

#[test]
fn what_a_kill_leaves_behind_cannot_be_committed() {
    let scratch = Folder::empty();
    assert!(kill_at(&scratch, "new demo", 20));
    scratch.git("init -q");
    assert!(
        scratch
            .tree()
            .values()
            .any(|text| text.contains("TRILHA_SECRET="))
    );
    assert_eq!(scratch.git("status --short"), "");
}

#[test]
fn an_interrupted_new_can_be_run_again() {
    for step in [1, 5, 100] {
        let scratch = Folder::empty();
        scratch.refuses_command(
            scratch
                .command("new apps/demo")
                .env("TRILHA_TEST_FAULT", format!("fail:{step}")),
        );
        assert!(kill_at(&scratch, "new apps/demo", step));
        scratch.ok("new apps/demo");
        scratch.ok("status --check -C apps/demo");
    }
}

#[test]
fn a_file_that_the_system_will_not_let_grow_fails_the_whole_command() {
    let app = Folder::app();
    app.append("Cargo.toml", &"# padding\n".repeat(1000));
    let script = format!("trap '' XFSZ; ulimit -f 8; exec \"$0\" {ADD}");
    assert_has(
        &app.refuses_command(app.program("sh").args(["-c", &script, TRILHA])),
        "cannot write Cargo.toml",
    );
}

#[test]
fn a_file_changed_between_plan_and_apply_is_not_overwritten() {
    for path in ["Cargo.toml", "internal/notes/mod.rs"] {
        let app = Folder::app();
        let child = stop_at(&app, ADD, 0).unwrap();
        app.write(path, "mine");
        let expected = app.tree();
        let output = resume(child);
        assert_eq!(output.status.code(), Some(1));
        assert_has(
            &String::from_utf8_lossy(&output.stderr),
            &format!("{path} changed while this command ran"),
        );
        app.assert_is(&expected);
    }
}

#[test]
fn a_second_trilha_waits_for_the_first() {
    let app = Folder::app();
    let (_, after) = both_states(&app);
    let first = stop_at(&app, "add notes --from ../team", 15).unwrap();
    let mut second = app.command("add audit --from ../team");
    let second = std::thread::spawn(move || succeed(&mut second));
    std::thread::sleep(std::time::Duration::from_millis(300));
    assert!(!second.is_finished());
    assert!(resume(first).status.success());
    second.join().unwrap();
    app.assert_is(&after);
}
