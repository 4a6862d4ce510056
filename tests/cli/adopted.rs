//! Three differently shaped apps: adopted, mounted with the documented lines, and delivering.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;
use std::time::Duration;

use crate::compiler::cargo;
use crate::server::Server;
use crate::support::{Folder, assert_has, documented};

const PATIENCE: Duration = Duration::from_secs(60);

/// A handler of the app's own, added to its own router.
const EMITTER: &str = "
    let pay = async |hooks: trilha::webhook::Hooks| {
        let paid = crate::internal::avisos::OrderPaid { id: \"o_7\".into() };
        hooks.emit(&trilha::Actor::system(), &paid).await.unwrap();
    };
    let router = router.route(\"/pay\", axum::routing::post(pay));
";

impl Server {
    fn ask(&self, request: &str, header: &str, form: &str) -> String {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let head = format!(
            "{request} HTTP/1.0\r\nhost: {}\r\n{header}\r\ncontent-length: {}",
            self.address,
            form.len()
        );
        write!(
            stream,
            "{head}\r\ncontent-type: application/x-www-form-urlencoded\r\n\r\n{form}"
        )
        .unwrap();
        std::io::read_to_string(stream).unwrap()
    }
}

/// Listens for one request, and gives its address and the request up to the end of its JSON.
fn receiver() -> (String, mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, (sender, arrivals)) = (listener.local_addr().unwrap(), mpsc::channel());
    std::thread::spawn(move || {
        let (stream, _) = listener.accept().unwrap();
        let mut request = Vec::new();
        BufReader::new((&stream).take(1 << 16))
            .read_until(b'}', &mut request)
            .unwrap();
        (&stream)
            .write_all(b"HTTP/1.1 204 No Content\r\n\r\n")
            .unwrap();
        sender.send(String::from_utf8(request).unwrap()).unwrap();
    });
    (address.to_string(), arrivals)
}

/// Adopts the crate, adds webhooks, and puts `mounting` in place of its call to `axum::serve`.
fn adopt(app: &Folder, main: &str, root: &str, mounting: &str) -> String {
    let printed = app.ok("init");
    app.ok("add webhooks --set events=order.paid");
    mount(app, main, &(EMITTER.replace("crate", root) + mounting));
    printed
}

fn mount(app: &Folder, main: &str, lines: &str) {
    let source = app.read(main);
    let serving = source.lines().find(|line| line.contains("axum::serve"));
    app.replace(main, serving.unwrap(), lines);
}

fn token(app: &Folder) -> String {
    let env = app.read(".env");
    let token = env
        .lines()
        .find_map(|line| line.strip_prefix("TRILHA_ADMIN_TOKEN="));
    format!("authorization: Bearer {}", token.unwrap())
}

fn assert_delivers(workspace: &Folder, app: &Folder, binary: &str, credential: &str) {
    let tests = cargo(
        workspace,
        &[
            "clippy --all-targets -- -D warnings",
            "build",
            "test --tests",
        ],
    );
    assert_has(&tests, "avisos::tests::");
    assert_has(&tests, "the_screen_is_closed_to_strangers ... ok");

    let server = Server::start(app, binary, &[]);
    let (address, arrivals) = receiver();
    let subscribe = format!("action=subscribe&url=http://{address}/");
    assert!(server.ask("GET /", "cookie: guest", "").ends_with("ours"));
    assert_has(
        &server.ask("POST /webhooks", "cookie: guest", &subscribe),
        " 401 ",
    );
    assert_has(
        &server.ask("POST /webhooks", credential, &subscribe),
        " 303 ",
    );
    assert_has(&server.ask("POST /pay", "cookie: guest", ""), " 200 ");
    let delivery = arrivals.recv_timeout(PATIENCE).unwrap().to_lowercase();
    for part in [
        "x-webhook-event: order.paid",
        "x-webhook-signature: sha256=",
        "{\"id\":\"o_7\"}",
    ] {
        assert_has(&delivery, part);
    }
}

#[test]
fn a_mounted_binary_with_no_page_yet_has_no_warning() {
    let app = Folder::empty();
    app.copy_fixture("adopted/plain");
    app.ok("init");
    mount(
        &app,
        "src/main.rs",
        &documented("existing-apps.md", "## Mounting"),
    );
    cargo(&app, &["clippy --all-targets -- -D warnings"]);
}

#[test]
fn a_2021_binary_with_no_library_delivers_with_the_printed_lines() {
    let app = Folder::empty();
    app.copy_fixture("adopted/plain");
    let mounting = documented("existing-apps.md", "## Mounting");
    let printed = adopt(&app, "src/main.rs", "crate", &mounting);
    assert_has(&printed.replace("\n    ", "\n"), &mounting);
    assert_delivers(&app, &app, "plain", &token(&app));
}

#[test]
fn a_library_with_its_own_state_pool_and_sign_in_delivers() {
    let app = Folder::empty();
    app.copy_fixture("adopted/stateful");
    adopt(
        &app,
        "src/main.rs",
        "shop",
        &documented("existing-apps.md", "## Your own state"),
    );
    assert_delivers(&app, &app, "stateful", "cookie: staff");
    assert!(app.has("shop.db") && !app.has("data"));
}

#[test]
fn a_workspace_member_with_inherited_dependencies_delivers() {
    let workspace = Folder::empty();
    workspace.copy_fixture("adopted/workspace");
    let app = workspace.join("crates/server");
    adopt(
        &app,
        "src/bin/server.rs",
        "crate",
        &documented("existing-apps.md", "## Mounting"),
    );
    assert_delivers(&workspace, &app, "server", &token(&app));
}
