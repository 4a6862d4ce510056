//! The manual's pages on sending and deploying, followed as a reader would.

use std::fs;
use std::path::Path;

use crate::compiler::{assert_passes, cargo};
use crate::server::Server;
use crate::support::{Folder, REPOSITORY, assert_has, built_in_recipes, documented, succeed};

/// Runs the `trilha` commands of the first code block after `after`, and gives the last one's output.
fn follow(folder: &Folder, page: &str, after: &str) -> String {
    let block = documented(page, after);
    let commands = block
        .lines()
        .filter_map(|line| line.trim().strip_prefix("trilha "));
    let outputs: Vec<_> = commands.map(|command| folder.ok(command)).collect();
    outputs.last().expect("the block has a command").clone()
}

/// Runs bash, with `server` in the place of the app that the manual speaks of.
fn shell(app: &Folder, server: &Server, script: &str) -> String {
    let script = script.replace("localhost:3000", &server.address);
    succeed(
        app.program("bash")
            .args(["-e", "-o", "pipefail", "-c", &script]),
    )
}

fn api_app(name: &str) -> Folder {
    let app = Folder::named_app(name, "");
    follow(&app, "recipes/webhooks-api.md", "# webhooks-api");
    cargo(&app, &["build"]);
    app
}

/// The page's lines that define `api`, and then those that use it.
fn api_script() -> (String, String) {
    let script = documented("recipes/webhooks-api.md", "With the app running");
    let (setup, calls) = script.split_at(script.find("\napi ").unwrap());
    // Nothing can be listening on port 1.
    (format!("{setup}\n"), calls.replace(":4000", ":1"))
}

#[test]
fn the_readme_shows_the_real_dry_run() {
    let shown = documented("../README.md", "# Trilha");
    let (command, output) = shown.split_once('\n').unwrap();
    assert_eq!(
        Folder::app().ok(command.strip_prefix("$ trilha ").unwrap()),
        output
    );
}

#[test]
fn each_recipes_page_starts_with_a_command_that_adds_it() {
    for (name, _) in built_in_recipes() {
        let (app, page) = (Folder::app(), format!("recipes/{name}.md"));
        let command = documented(&page, "# ");
        let is_new = command.contains("trilha new");
        let output = follow(&if is_new { Folder::empty() } else { app }, &page, "# ");
        assert!(
            command.contains(&name) && output.contains("tests/"),
            "{name}: {output}"
        );
    }
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let pages = walkdir::WalkDir::new(Path::new(REPOSITORY).join("docs"))
        .into_iter()
        .flatten();
    let pages = pages
        .map(walkdir::DirEntry::into_path)
        .chain([Path::new(REPOSITORY).join("README.md")]);
    for page in pages.filter(|path| path.extension().is_some_and(|kind| kind == "md")) {
        let text = fs::read_to_string(&page).unwrap();
        let links = text
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            assert!(target.exists(), "{}: {link}", page.display());
            let has_heading = || {
                let text = fs::read_to_string(&target)
                    .unwrap()
                    .to_lowercase()
                    .replace([':', ',', '`'], "");
                text.lines().any(|line| {
                    line.starts_with('#')
                        && line.trim_start_matches(['#', ' ']).replace(' ', "-") == anchor
                })
            };
            assert!(
                anchor.is_empty() || has_heading(),
                "{}: {link}",
                page.display()
            );
        }
    }
}

#[test]
fn getting_started_leads_to_a_delivered_event() {
    let scratch = Folder::empty();
    follow(&scratch, "getting-started.md", "## An app that delivers");
    let app = scratch.join("shop");
    for (page, path) in [
        ("getting-started.md", "app/orders/route.rs"),
        ("recipes/webhooks.md", "app/refunds/route.rs"),
        ("sending.md", "app/checkout/route.rs"),
        ("sending.md", "app/middleware.rs"),
    ] {
        app.write(path, documented(page, &format!("`{path}`:")));
    }
    let module = app.read("internal/avisos/mod.rs");
    let setup = &module[module.find("pub fn setup").unwrap()..];
    app.replace(
        "internal/avisos/mod.rs",
        setup,
        &documented("sending.md", "## Options"),
    );
    app.ok("gen");
    assert_passes(&app);
    cargo(&app, &["build"]);
    // As an editor on Windows would save it.
    app.write(
        ".env",
        format!("\u{feff}{}", app.read(".env").replace('\n', " \r\n")),
    );

    let mut server = Server::start(&app, "shop", &[]);
    let announced = server.output.next().unwrap().unwrap();
    let link = announced.rsplit(' ').next().unwrap();
    let browse = "curl -sSfL -b jar -c jar";
    let order = documented("getting-started.md", "place an order");
    let script = format!(
        "{browse} '{link}'; {browse} localhost:3000/webhooks -d action=practice; {order}
         for _ in $(seq 600); do
             {browse} 'localhost:3000/webhooks?state=delivered' > page
             if grep -q '>order.paid</a>' page; then exit; fi; sleep 0.1
         done; exit 1"
    );
    assert_has(&shell(&app, &server, &script), "evt_");

    shell(
        &app,
        &server,
        &format!("kill -TERM {}", server.process.id()),
    );
    assert!(server.process.wait().unwrap().success());
}

#[test]
#[ignore = "needs PostgreSQL, psql and sqlite3: set TEST_DATABASE_URL, and pass --include-ignored"]
fn what_the_api_example_stores_can_be_moved_to_postgresql() {
    let (app, (setup, calls)) = (api_app("moving"), api_script());
    let on_sqlite = Server::start(&app, "moving", &[]);
    assert_has(
        &shell(&app, &on_sqlite, &format!("{setup}{calls}")),
        r#""state":"pending""#,
    );
    let read = format!(
        "{setup}id=$(api deliveries | grep -o 'dlv_[0-9a-f]*')
         for _ in $(seq 600); do api deliveries/$id | grep -q duration_ms && break; sleep 0.1; done
         api subscriptions; api deliveries/$id; api events/document.processed -H 'Idempotency-Key: doc-7' -d 1"
    );
    let before = shell(&app, &on_sqlite, &read);
    drop(on_sqlite);

    let server = std::env::var("TEST_DATABASE_URL").expect("TEST_DATABASE_URL is set");
    let schema = format!("moved_{}", std::process::id());
    let psql = |sql: String| succeed(app.program("psql").args([&server, "-c", &sql]));
    psql(format!("CREATE SCHEMA {schema}"));
    let joint = if server.contains('?') { '&' } else { '?' };
    let url = format!("{server}{joint}options=--search_path%3D{schema}");
    let database = [("DATABASE_URL", url.as_str())];
    drop(Server::start(&app, "moving", &database));
    let copy = documented("deploying.md", "## Moving to PostgreSQL");
    succeed(
        app.program("bash")
            .args(["-e", "-c", &copy])
            .envs(database)
            .env("SQLITE", "data/app.db"),
    );

    let on_postgres = Server::start(&app, "moving", &database);
    assert_eq!(shell(&app, &on_postgres, &read), before);
    let emit = format!("{setup}api events/document.failed -d 1");
    assert_has(&shell(&app, &on_postgres, &emit), "evt_");
    drop(on_postgres);
    psql(format!("DROP SCHEMA {schema} CASCADE"));
}

#[test]
#[ignore = "needs Node.js and the Standard Webhooks library: source .ci/receiving, and pass --include-ignored"]
fn the_documented_receivers_verify_real_deliveries() {
    let libraries = std::env::var("PROVIDER_LIBRARIES").expect("PROVIDER_LIBRARIES is set");
    let app = api_app("verified");
    app.write(
        "documented.py",
        documented("verifying.md", "## With a Standard Webhooks library"),
    );
    app.write(
        "documented.mjs",
        documented("verifying.md", "## With no library"),
    );
    let token = "t".repeat(32);
    let server = Server::start(&app, "verified", &[("TRILHA_ADMIN_TOKEN", &token)]);

    let verified = succeed(
        app.program("python3")
            .arg(format!("{REPOSITORY}/tests/providers/verify.py"))
            .args([&server.address, &token])
            .env("PYTHONPATH", format!(".:{libraries}/python")),
    );

    assert_eq!(verified.matches("verified").count(), 4);
}
