//! The address check at work. Whatever a broken check could dial here is on loopback.

use std::time::Duration;

use axum::response::Redirect;
use trilha::testing::{Receiver, TestOptions};
use trilha::webhook::DeliveryState::{Delivered, Pending};
use trilha::webhook::{NewSubscription, Options};

use super::{Sender, admin, site};
use crate::support::Database;

const NOT_PUBLIC: &str = "the host leads to an address that is not public";

async fn in_env(env: &str, options: Options) -> Sender {
    Sender::start(TestOptions::default().var("TRILHA_ENV", env), site(options)).await
}

async fn refusal(sender: &Sender, url: &str) -> Option<String> {
    let subscribed = sender
        .hooks
        .subscribe(&admin(), NewSubscription::to(url))
        .await;
    subscribed.err().map(|error| error.to_string())
}

#[tokio::test]
async fn a_name_with_one_good_and_one_bad_address_cannot_subscribe() {
    let sender = in_env("prod", Options::default()).await;
    sender.resolver().set("good.example", &["11.0.0.1"]);
    sender
        .resolver()
        .set("mixed.example", &["11.0.0.1", "127.0.0.1"]);

    assert_eq!(refusal(&sender, "https://good.example/").await, None);
    assert_eq!(
        refusal(&sender, "https://mixed.example/").await.unwrap(),
        NOT_PUBLIC
    );
    assert_eq!(
        refusal(&sender, "https://localhost/").await.unwrap(),
        NOT_PUBLIC
    );
    assert!(
        refusal(&sender, "http://good.example/")
            .await
            .unwrap()
            .contains("https://")
    );
    assert!(
        refusal(&sender, "https://typo.example/")
            .await
            .unwrap()
            .contains("does not resolve")
    );
}

#[tokio::test]
async fn allowing_private_urls_allows_neither_link_local_nor_http() {
    let sender = in_env("prod", Options::default().allow_private_urls()).await;
    sender
        .resolver()
        .set("link-local.example", &["169.254.0.1"]);

    assert_eq!(refusal(&sender, "https://localhost/").await, None);
    assert_eq!(
        refusal(&sender, "https://link-local.example/")
            .await
            .unwrap(),
        NOT_PUBLIC
    );
    assert!(refusal(&sender, "http://localhost/").await.is_some());
}

#[tokio::test]
async fn a_name_that_turns_private_after_subscribing_is_not_dialled() {
    let sender = in_env("prod", Options::default()).await;
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    sender.resolver().set("partner.example", &["11.0.0.1"]);
    let url = format!(
        "https://partner.example:{}/",
        listener.local_addr().unwrap().port()
    );
    assert_eq!(refusal(&sender, &url).await, None);

    sender.resolver().set("partner.example", &["127.0.0.1"]);
    sender.emit_and_settle(1).await;

    assert_eq!(
        sender.newest().await.delivery.last_error.unwrap(),
        NOT_PUBLIC
    );
    assert_eq!(
        listener.accept().unwrap_err().kind(),
        std::io::ErrorKind::WouldBlock
    );
}

#[tokio::test]
async fn a_literal_address_from_dev_is_not_dialled_in_prod() {
    let db = Database::sqlite().await;
    let dev = Sender::on(&db).await;
    assert_eq!(refusal(&dev, "https://127.0.0.1:1/").await, None);
    dev.stop().await;

    let prod = Sender::start(
        db.options().var("TRILHA_ENV", "prod"),
        site(Options::default()),
    )
    .await;
    prod.emit_and_settle(1).await;
    assert_eq!(prod.newest().await.delivery.last_error.unwrap(), NOT_PUBLIC);
}

on_every_engine!(a_name_that_fails_to_resolve_once_is_retried);
async fn a_name_that_fails_to_resolve_once_is_retried(db: &Database) {
    let (sender, receiver) = (Sender::on(db).await, Receiver::start().await);
    sender.resolver().set("partner.example", &["127.0.0.1"]);
    assert_eq!(
        refusal(
            &sender,
            &format!("http://partner.example:{}/", receiver.port())
        )
        .await,
        None
    );

    sender.resolver().set("partner.example", &[]);
    sender.emit_and_settle(1).await;
    sender.resolver().set("partner.example", &["127.0.0.1"]);
    sender.advance(Duration::from_secs(70)).await;

    let stored = sender.newest().await;
    assert_eq!(
        stored.attempts[0].error.as_deref(),
        Some("the name partner.example does not resolve")
    );
    assert_eq!(
        (stored.delivery.state, stored.attempts.len()),
        (Delivered, 2)
    );
    sender.stop().await;
}

#[tokio::test]
async fn a_redirect_is_a_failure_and_is_not_followed() {
    let (sender, receiver, _) = Sender::subscribed(&Database::memory().await).await;
    let elsewhere = Receiver::start().await;
    let url = elsewhere.url();
    receiver.answer_with(move || std::future::ready(Redirect::temporary(&url)));
    sender.emit_and_settle(1).await;

    let delivery = sender.newest().await.delivery;
    assert_eq!((delivery.state, delivery.last_status), (Pending, Some(307)));
    assert!(elsewhere.received().is_empty());
}

#[tokio::test]
async fn a_configured_proxy_carries_deliveries_whose_names_pass_the_check() {
    let proxy = Receiver::start().await;
    let sender = in_env(
        "dev",
        Options::default().proxy(format!("http://127.0.0.1:{}", proxy.port())),
    )
    .await;
    assert_eq!(refusal(&sender, "http://localhost:1/").await, None);
    sender.emit_and_settle(1).await;
    assert_eq!(proxy.received()[0].header("host"), "localhost:1");

    sender.resolver().set("localhost", &[]);
    sender.emit_and_settle(2).await;
    assert_eq!(
        (proxy.received().len(), sender.states().await),
        (1, vec![Pending, Delivered])
    );
}

#[tokio::test]
async fn credentials_in_a_url_are_sent_but_never_shown() {
    let (sender, receiver) = (
        in_env("dev", Options::default()).await,
        Receiver::start().await,
    );
    let typed = format!(
        "  {}\n",
        receiver.url().replace("http://", "HTTP://user:hunter2@")
    );
    let id = sender
        .hooks
        .subscribe(&admin(), NewSubscription::to(typed))
        .await
        .unwrap()
        .id;
    sender.emit_and_settle(1).await;

    assert_eq!(
        receiver.received()[0].header("authorization"),
        "Basic dXNlcjpodW50ZXIy"
    );
    assert_eq!(
        sender.hooks.subscription(&admin(), &id).await.unwrap().url,
        receiver.url()
    );
}
