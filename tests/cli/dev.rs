use std::fs::File;
use std::io::Write;
use std::net::TcpStream;
use std::process::Child;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::compiler::{take_turn, trilha};
use crate::support::{Folder, assert_has, documented, succeed};

/// Room for a first build on a busy machine.
const PATIENCE: Duration = Duration::from_mins(10);

struct Dev {
    process: Child,
    app: Folder,
}

impl Dev {
    fn start(app: &Folder) -> Self {
        let log = File::create(app.path.join("dev.log")).unwrap();
        let mut command = trilha(app, &documented("tools.md", "## dev"));
        command
            .env("PORT", "0")
            .stdout(log.try_clone().unwrap())
            .stderr(log);
        Self {
            process: command.spawn().unwrap(),
            app: app.clone(),
        }
    }

    fn log(&self) -> String {
        self.app.read("dev.log")
    }

    #[track_caller]
    fn until(&self, holds: impl Fn() -> bool) {
        let started = Instant::now();
        while !holds() {
            assert!(started.elapsed() < PATIENCE, "{}", self.log());
            sleep(Duration::from_millis(20));
        }
    }

    /// What the latest server answers, if it is there.
    fn get(&self, path: &str) -> Option<String> {
        let log = self.log();
        let address = log
            .rsplit_once("Listening on http://")?
            .1
            .split_once('\n')?
            .0;
        let mut stream = TcpStream::connect(address).ok()?;
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").ok()?;
        std::io::read_to_string(stream).ok()
    }

    #[track_caller]
    fn until_answers(&self, path: &str, body: &str) {
        self.until(|| self.get(path).is_some_and(|answer| answer.ends_with(body)));
    }

    fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.process.id());
        succeed(self.app.program("sh").args(["-c", &kill]));
    }
}

impl Drop for Dev {
    fn drop(&mut self) {
        self.process.kill().and(self.process.wait()).unwrap();
    }
}

/// Starts a process that ignores SIGTERM, and holds a lock on `held` for as long as it lives.
const SPAWNER: &str = r#"pub async fn get() -> &'static str {
    let held = std::fs::File::create("held").unwrap();
    held.lock().unwrap();
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", "trap '' TERM; sleep 900"]).stdout(held).spawn().unwrap();
    "spawned"
}"#;

fn is_held(app: &Folder) -> bool {
    File::open(app.path.join("held"))
        .unwrap()
        .try_lock()
        .is_err()
}

#[test]
fn dev_follows_changes_outlasts_errors_and_leaves_no_process() {
    let scratch = Folder::empty();
    scratch.ok("new watched");
    let app = scratch.join("watched");
    app.delete(".env");
    app.write("app/spawn/route.rs", SPAWNER);
    let _turn = take_turn(&app);
    let mut dev = Dev::start(&app);
    dev.until_answers("/", "</html>");
    assert_has(&app.read(".env"), "TRILHA_SECRET=");

    let route = |body| format!("pub async fn get() -> &'static str {{ {body} }}");
    app.write("app/word.txt", "first");
    app.write("app/word/route.rs", route("include_str!(\"../word.txt\")"));
    dev.until_answers("/word", "first");
    app.write("app/word.txt", "second");
    dev.until_answers("/word", "second");

    // One that only the compiler objects to, and one that stops the router being written.
    for (count, broken) in [(1, "no_such_name"), (2, "(")] {
        app.write("app/word/route.rs", route(broken));
        dev.until(|| {
            dev.log()
                .matches("the last good build keeps serving")
                .count()
                >= count
        });
        assert_has(&dev.get("/word").unwrap(), "second");
    }
    assert_has(&dev.log(), "cannot find value `no_such_name`");
    app.write("app/word/route.rs", route("std::process::exit(3)"));
    dev.until(|| dev.get("/word").is_none() && dev.log().contains("the app ended"));
    app.write("app/word/route.rs", route("\"third\""));
    dev.until_answers("/word", "third");

    for (signal, succeeds) in [("INT", true), ("KILL", false)] {
        dev.until_answers("/spawn", "spawned");
        assert!(is_held(&app));
        dev.signal(signal);
        assert_eq!(dev.process.wait().unwrap().success(), succeeds);
        dev.until(|| !is_held(&app) && dev.get("/").is_none());
        dev = Dev::start(&app);
    }
}

#[test]
fn dev_runs_an_adopted_workspace_members_binary_and_follows_its_siblings() {
    let workspace = Folder::empty();
    workspace.copy_fixture("adopted/workspace");
    let app = workspace.join("crates/server");
    app.ok("init");
    app.replace("src/bin/server.rs", "serving on ", "Listening on http://");
    app.write("src/bin/other.rs", "fn main() {}");
    let _turn = take_turn(&workspace);
    let dev = Dev::start(&app);
    dev.until(|| dev.log().contains("has several binaries: other, server"));
    app.replace(
        "Cargo.toml",
        "[package]",
        "[package]\ndefault-run = \"server\"",
    );
    dev.until_answers("/", "ours");
    workspace.replace("crates/words/src/lib.rs", "ours", "theirs");
    dev.until_answers("/", "theirs");
}
