//! The screen, in a browser.

use trilha::signature::verify;
use trilha::testing::{ADMIN_TOKEN, Receiver};

use super::Sender;
use crate::support::{Browser, Database};

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Chromium: put chromedriver on the PATH, and pass --include-ignored"]
async fn a_person_can_sign_in_register_test_fail_retry_rotate_and_revoke() {
    let (sender, receiver) = (
        Sender::on(&Database::memory().await).await,
        Receiver::start().await,
    );
    let browser = Browser::start().await;
    let sees = async |text: &str| {
        let page = browser.text().await;
        assert!(page.contains(text), "no `{text}` in:\n{page}");
        page
    };
    let reload = async || {
        sender.settle().await;
        browser.open(&sender.url("/webhooks")).await;
    };

    reload().await;
    browser.screenshots("sign-in").await;
    browser.fill("token", ADMIN_TOKEN).await;
    browser.follow("Sign in").await;
    sees("No endpoints yet").await;
    browser.screenshots("webhooks-empty").await;
    browser.follow("Try a practice endpoint").await;
    browser.screenshots("webhooks-secret").await;

    browser.click("Add an endpoint").await;
    browser.fill("url", "example.com/hook").await;
    browser.fill("label", "Billing").await;
    browser.click("order.paid").await;
    browser.follow("Subscribe").await;
    sees("The address is not a URL").await;
    browser.fill("url", &receiver.url()).await;
    browser.follow("Subscribe").await;
    let page = sees("Billing").await;
    let secret = page
        .lines()
        .find(|line| line.starts_with("whsec_"))
        .unwrap();

    receiver.answer(422, "field `to` is required");
    browser.follow("Test").await;
    assert!(
        verify(receiver.wait_for(1).await[0].request(), secret)
            .await
            .is_ok()
    );
    reload().await;
    assert!(!sees("HTTP 422").await.contains("whsec_"));
    browser.follow("ping").await;
    sees("field `to` is required").await;
    browser.screenshots("webhooks-delivery").await;

    receiver.answer(200, "");
    browser.follow("Retry").await;
    sees("Retry of").await;
    sender.emit(1042).await;
    reload().await;
    sees("2/3 accepted").await;
    browser.screenshots("webhooks").await;

    browser.follow("Billing").await;
    browser.click("Rotate the secret").await;
    browser.follow("Rotate").await;
    sees("signs until").await;
    browser.click("Revoke…").await;
    browser.screenshots("webhooks-subscription").await;
    browser.follow("Revoke").await;
    assert!(sees("Billing revoked").await.contains("cancelled"));

    browser.follow("Sign out").await;
    reload().await;
    sees("Admin token").await;
}
