//! The two screens, in a browser.

use trilha::Secret;
use trilha::inbox::GiveUp;
use trilha::testing::{Receiver, TestApp};
use trilha::whatsapp::{self, WHATSAPP, verify_token};

use super::fixture::{NUMBER, add_screens, route, send_under, start};
use crate::support::{Browser, site};

async fn signed_in(app: &TestApp, path: &str) -> Browser {
    let browser = Browser::start().await;
    browser.open(&app.url(&app.sign_in_link().unwrap())).await;
    browser.open(&app.url(path)).await;
    browser
}

async fn sees(browser: &Browser, text: &str) -> String {
    let page = browser.text().await;
    assert!(page.contains(text), "no `{text}` in:\n{page}");
    page
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Chromium: put chromedriver on the PATH, and pass --include-ignored"]
async fn a_person_can_set_up_whatsapp_test_it_and_delete_it() {
    let mut site = site(|app| {
        whatsapp::install(
            app,
            async |_, _, _| Ok(()),
            async |_, _, _| Ok(()),
            async |_, _, _| Ok(()),
        )
    });
    site.add(route(WHATSAPP));
    add_screens(&mut site);
    let (app, meta) = (TestApp::start(site).await, Receiver::start().await);
    let browser = signed_in(&app, "/connections").await;
    browser.screenshots("connections-needed").await;

    browser
        .fill("base_url", &meta.url().replace("hook", "v26.0"))
        .await;
    browser.fill("secret", "an-access-token").await;
    browser.follow("Save").await;
    sees(&browser, "must end in the phone number id").await;
    browser
        .fill(
            "base_url",
            &meta.url().replace("hook", &format!("v26.0/{NUMBER}")),
        )
        .await;
    browser.fill("secret", "an-access-token").await;
    browser.follow("Save").await;
    browser.fill("secret", "the-app-secret").await;
    browser.follow("Save").await;
    sees(&browser, &app.url("/webhooks/whatsapp")).await;
    let page = sees(&browser, &verify_token(&Secret::new("the-app-secret"))).await;
    assert!(!page.contains("needed") && !page.contains("the-app-secret"));

    browser.follow("Test").await;
    sees(&browser, "whatsapp answered 200 OK").await;
    assert_eq!(
        meta.received()[0].header("authorization"),
        "Bearer an-access-token"
    );
    browser.click("Add a connection").await;
    let page = sees(&browser, "Sent as").await;
    assert!(!page.contains("User name"), "a bearer token has none");
    browser.screenshots("connections").await;

    browser.click("Delete…").await;
    browser.follow("Delete for good").await;
    assert!(sees(&browser, "Deleted whatsapp.").await.contains("needed"));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Chromium: put chromedriver on the PATH, and pass --include-ignored"]
async fn a_person_can_send_samples_find_a_dead_event_read_it_and_replay_it() {
    let (app, handlers) = start().await;
    let browser = signed_in(&app, "/inbox").await;
    sees(&browser, "Nothing has arrived yet").await;
    browser.screenshots("inbox-empty").await;
    for provider in ["github", "slack", "shopify", "standard", "whatsapp"] {
        browser.follow(provider).await;
    }
    sees(&browser, "A signed sample went through /webhooks/whatsapp").await;

    handlers.set(async |_| Err(GiveUp("no customer has the invoice in_sample".into()).into()));
    browser.follow("stripe").await;
    send_under(&app, "the test mode's secret", "evt_1").await;
    app.settle().await;
    browser.open(&app.url("/inbox")).await;
    sees(&browser, "Wrong signature").await;
    browser.screenshots("inbox").await;

    browser.click("dead").await;
    browser.follow("Filter").await;
    assert!(
        !sees(&browser, "invoice.paid")
            .await
            .contains("message.text")
    );
    browser.follow("invoice.paid").await;
    sees(&browser, "no customer has the invoice").await;
    sees(&browser, "\"amount_paid\": 4900").await;
    browser.screenshots("inbox-entry").await;

    handlers.fail("");
    browser.follow("Replay").await;
    sees(&browser, "queued for its handler again").await;
    app.settle().await;
    browser.follow("← All events").await;
    sees(&browser, "No event matches").await;
}
