//! Generated receivers: the documented examples, and a running app against the providers' libraries.

use crate::compiler::{assert_passes, cargo};
use crate::server::Server;
use crate::support::{Folder, REPOSITORY, assert_has, documented, succeed};

const TOKEN: &str = "an-admin-token-of-at-least-32-characters";

#[test]
#[ignore = "needs the providers' libraries: source .ci/receiving, and pass --include-ignored"]
fn requests_signed_by_the_providers_libraries_are_handled_and_never_logged() {
    let libraries = std::env::var("PROVIDER_LIBRARIES").expect("PROVIDER_LIBRARIES is set");
    let recipes = "connections,inbox,channel-whatsapp,receive-stripe,receive-github,\
                   receive-slack,receive-shopify,receive-standard";
    let app = Folder::named_app("receivers", &format!("--add {recipes}"));
    cargo(&app, &["build"]);
    let variables = [("TRILHA_ADMIN_TOKEN", TOKEN), ("RUST_LOG", "debug")];
    let server = Server::start(&app, "receivers", &variables);

    let handled = succeed(
        app.program("python3")
            .arg(format!("{REPOSITORY}/tests/providers/send.py"))
            .args([&format!("http://{}", server.address), TOKEN])
            .env("PYTHONPATH", format!("{libraries}/python"))
            .current_dir(&libraries),
    );

    assert_eq!(handled.matches("handled").count(), 10);
    let log = app.read("log");
    assert_has(&log, "an invoice was paid");
    for private in ["private", "whsec_", "15555550123"] {
        assert!(!log.contains(private), "{private} is in the log");
    }
}

#[test]
fn the_documented_examples_of_receiving_pass() {
    let app = Folder::named_app("documented", "--add connections,channel-whatsapp,webhooks");
    for path in [
        "internal/partner/mod.rs",
        "app/webhooks/partner/route.rs",
        "app/webhooks/partner/kind.rs",
    ] {
        app.write(path, documented("receiving.md", &format!("`{path}`:")));
    }
    let setup = "    crate::internal::partner::setup(app)?;\n    Ok(())";
    app.replace("app/setup.rs", "    Ok(())", setup);
    let call = documented("recipes/connections.md", "`app/contacts/route.rs`:");
    app.write("app/contacts/route.rs", call);
    let send = documented("recipes/channel-whatsapp.md", "`app/shipped/route.rs`:");
    app.write("app/shipped/route.rs", send);

    let module = app.read("internal/whatsapp/mod.rs");
    let generated = &module[module.find("async fn on_message").unwrap()..];
    let generated = &generated[..generated.find("\n}\n").unwrap() + "\n}\n".len()];
    let first_reply = documented("recipes/channel-whatsapp.md", "change `on_message`");
    app.replace("internal/whatsapp/mod.rs", generated, &first_reply);
    app.copy_fixture("receiving");
    app.ok("gen");

    let tests = assert_passes(&app);
    assert_has(&tests, "a_delivery_from_a_trilha_app_is_received ... ok");
    assert_has(&tests, "a_text_is_answered ... ok");
}

#[test]
fn whatsapp_refuses_without_connections_and_takes_them_in_either_order() {
    let (app, other) = (Folder::app(), Folder::app());
    for line in ["add channel-whatsapp", "add channel-whatsapp --dry-run"] {
        assert_has(&app.refuses(line), "channel-whatsapp needs connections");
    }
    app.ok("add channel-whatsapp connections");
    other.ok("add connections channel-whatsapp");
    assert_eq!(app.read("app/setup.rs"), other.read("app/setup.rs"));
}

#[test]
fn at_moves_the_screens_but_no_providers_address() {
    let app = Folder::app();
    app.ok("add connections inbox channel-whatsapp receive-stripe --at admin");
    for path in [
        "app/admin/connections/page.rs",
        "app/admin/inbox/page.rs",
        "app/api/inbox/route.rs",
        "app/webhooks/whatsapp/route.rs",
        "app/webhooks/stripe/route.rs",
    ] {
        assert!(app.has(path), "{path}");
    }
}
