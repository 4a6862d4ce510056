//! The connections and inbox screens, over HTTP.

use serde_json::json;
use trilha::inbox::{GiveUp, Sample, State};
use trilha::providers::{GITHUB, STRIPE};
use trilha::testing::{TestApp, TestOptions};
use trilha::whatsapp::verify_token;
use trilha::{Admin, Lang, Secret};

use super::fixture::{Handlers, PROVIDERS, SECRET, send, send_under, start, start_with, states};
use crate::support::Database;

async fn page(app: &TestApp, path: &str) -> String {
    let reply = app.get(path).admin().send().await;
    assert_eq!(reply.status, 200, "{path}");
    reply.text()
}

async fn act(app: &TestApp, form: &[(&str, &str)]) -> u16 {
    let reply = app.post("/inbox").admin().form(form).send().await;
    reply.status.as_u16()
}

on_every_engine!(a_tenant_manager_can_neither_see_nor_touch_connections_or_the_inbox);
async fn a_tenant_manager_can_neither_see_nor_touch_connections_or_the_inbox(db: &Database) {
    let (app, handlers) = start_with(db.options()).await;
    send_under(&app, SECRET, "evt_1").await;
    let id = app.inbox().await.remove(0).entry.id;
    let requests = || {
        [
            app.get("/connections"),
            app.post("/connections")
                .form(&[("action", "delete"), ("name", "stripe-webhook")]),
            app.get(&format!("/inbox?entry={id}")),
            app.post("/inbox")
                .form(&[("action", "replay"), ("id", &id)]),
        ]
    };
    for request in requests() {
        assert_eq!(request.send().await.status, 401);
    }
    for request in requests() {
        let manager = Admin::tenant_manager("manager", "acme");
        assert_eq!(request.extension(manager).send().await.status, 403);
    }
    assert_eq!(send_under(&app, SECRET, "evt_1").await, 200);
    app.settle().await;
    assert_eq!(handlers.ids().len(), 1);
    app.stop().await;
}

#[tokio::test]
async fn the_connections_screen_shows_what_is_needed_and_what_to_paste() {
    let options = || TestOptions::default().var("TRILHA_URL", "https://app.example.com");
    let token = verify_token(&Secret::new(SECRET));
    let empty = page(
        &options().start(Handlers::new().site()).await,
        "/connections",
    )
    .await;
    assert_eq!(empty.matches(">needed<").count(), 7);
    assert!(empty.contains("https://app.example.com/webhooks/whatsapp"));

    let saved = page(&start_with(options()).await.0, "/connections").await;
    assert_eq!(saved.matches(">needed<").count(), 1);
    assert!(saved.contains(&token) && !saved.contains(&SECRET[6..]));
}

on_every_engine!(the_inbox_is_filtered_and_paged);
async fn the_inbox_is_filtered_and_paged(db: &Database) {
    let (app, handlers) = start_with(db.options()).await;
    handlers.fail("evt_0");
    for n in 0..30 {
        send_under(&app, SECRET, &format!("evt_{n}")).await;
    }
    send(
        &app,
        &GITHUB,
        GITHUB.sample.unwrap()("1", trilha::Timestamp::MIN),
    )
    .await;
    app.settle().await;
    let rows = async |query: &str| {
        page(&app, &format!("/inbox?{query}"))
            .await
            .matches("entry=")
            .count()
    };
    let counts = [
        ("", 25),
        ("provider=github&type=&state=", 1),
        ("type=issues.opened", 1),
        ("provider=github&type=invoice.paid", 0),
        ("provider=stripe&state=Pending", 1),
        ("state=dead", 0),
    ];
    for (query, count) in counts {
        assert_eq!(rows(query).await, count, "{query}");
    }
    let first = page(&app, "/inbox?provider=stripe").await;
    let next = first
        .split("rel=\"next\" href=\"?")
        .nth(1)
        .unwrap()
        .split('"')
        .next();
    assert_eq!(rows(&next.unwrap().replace("&amp;", "&")).await, 5);
    assert_eq!(
        app.get("/inbox?state=gone").admin().send().await.status,
        400
    );
    app.stop().await;
}

#[tokio::test]
async fn an_entry_shows_its_payload_and_errors_as_text_and_is_replayed_from_the_screen() {
    let (app, handlers) = start().await;
    handlers.set(async |_| Err(GiveUp("<script>error".into()).into()));
    for id in ["<script>id", "other", "third"] {
        let event = json!({"id": id, "type": "<script>type", "note": "<script>note"});
        send(&app, &STRIPE, Sample::json(&event)).await;
    }
    let id = app.inbox().await.remove(0).entry.id;
    let shown = page(&app, &format!("/inbox?entry={id}")).await;
    assert!(!shown.contains("<script>") && !page(&app, "/inbox").await.contains("<script>"));
    for text in ["id", "type", "note", "error"] {
        assert!(shown.contains(&format!("&lt;script&gt;{text}")), "{text}");
    }

    handlers.fail("");
    assert_eq!(act(&app, &[("action", "replay"), ("id", &id)]).await, 303);
    assert_eq!(states(&app).await, [State::Done, State::Dead, State::Dead]);
    assert_eq!(act(&app, &[("action", "replay-dead")]).await, 303);
    assert_eq!(states(&app).await, [State::Done; 3]);
    assert_eq!(
        act(&app, &[("action", "replay"), ("id", "inb_0")]).await,
        422
    );
}

#[tokio::test]
async fn in_dev_a_sample_of_every_provider_reaches_its_handler_with_or_without_a_secret() {
    let unset = TestApp::start(Handlers::new().site()).await;
    for app in [start().await.0, unset] {
        for provider in PROVIDERS {
            assert_eq!(
                act(&app, &[("action", "sample"), ("provider", provider.name)]).await,
                303
            );
        }
        assert_eq!(states(&app).await, [State::Done; 6]);
    }
}

#[tokio::test]
async fn prod_has_no_samples() {
    let (app, _) = start_with(TestOptions::default().var("TRILHA_ENV", "prod")).await;
    assert!(!page(&app, "/inbox").await.contains("sample"));
    assert_eq!(
        act(&app, &[("action", "sample"), ("provider", "stripe")]).await,
        422
    );
    assert_eq!(states(&app).await, []);
}

#[tokio::test]
async fn the_screens_speak_portuguese() {
    let mut site = Handlers::new().site();
    site.lang(Lang::Pt);
    let app = TestApp::start(site).await;
    send_under(&app, SECRET, "evt_1").await;
    assert!(page(&app, "/inbox").await.contains("Sem segredo"));
    let form = [("action", "save"), ("name", "crm")];
    let refused = app.post("/connections").admin().form(&form).send().await;
    assert!(refused.text().contains("Falta o segredo."));
}
