//! Runs cargo on generated apps, which all share one target folder.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use walkdir::WalkDir;

use crate::support::{Folder, REPOSITORY, TRILHA};

/// One app at a time: two would only wait on cargo's lock.
static TURN: Mutex<()> = Mutex::new(());

pub fn target() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("apps")
}

/// Fails unless the app passes `cargo fmt --check`, clippy and its tests, and gives their output.
pub fn assert_passes(app: &Folder) -> String {
    cargo(
        app,
        &[
            "fmt --check",
            "clippy --workspace --all-targets -- -D warnings",
            "test --workspace --tests",
        ],
    )
}

/// Runs each line as a cargo command that must succeed, and gives the last one's stdout.
pub fn cargo(app: &Folder, lines: &[&str]) -> String {
    let _turn = take_turn(app);
    let mut stdout = String::new();
    for line in lines {
        let output = command(app, env!("CARGO"))
            .args(line.split(' '))
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        assert!(output.status.success(), "cargo {line}\n{stdout}\n{stderr}");
        assert!(!stderr.contains("filename collision"), "{stderr}");
    }
    stdout
}

/// Readies the app to be built, and keeps other apps' builds waiting until dropped.
pub fn take_turn(app: &Folder) -> MutexGuard<'static, ()> {
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    prepare(app);
    turn
}

/// A `trilha` command that runs cargo, for use during a turn.
pub fn trilha(app: &Folder, line: &str) -> Command {
    let mut trilha = command(app, TRILHA);
    trilha.args(line.split_whitespace().skip_while(|word| *word == "trilha"));
    trilha
}

fn command(app: &Folder, program: &str) -> Command {
    let mut cargo = app.program(program);
    // One profile for every app, those that set none included, so that they share dependencies.
    cargo
        .env("CARGO_TARGET_DIR", target())
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env("CARGO_INCREMENTAL", "0");
    cargo
}

fn prepare(app: &Folder) {
    if !app.has("Cargo.lock") {
        fs::copy(
            Path::new(REPOSITORY).join("Cargo.lock"),
            app.path.join("Cargo.lock"),
        )
        .unwrap();
    }
    // Every copy of the runtime is as old as the CLI that holds it. Dated so, one copy's build
    // serves the next, and a newer CLI's copy is still built afresh.
    let built = fs::metadata(TRILHA).unwrap().modified().unwrap();
    for entry in WalkDir::new(&app.path).into_iter().flatten() {
        if entry.path().to_string_lossy().contains("/.trilha/runtime/") {
            File::open(entry.path())
                .unwrap()
                .set_modified(built)
                .unwrap();
        }
    }
}
