//! The address check at work. Whatever a broken check could dial here is on loopback.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::http::Uri;
use axum::response::Redirect;
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use trilha::testing::{Receiver, TestOptions, serve};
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

/// A proxy that tunnels every `CONNECT` to `receiver`. Returns its port, and what it was asked.
async fn proxy_to(receiver: &Receiver) -> (u16, Arc<Mutex<Vec<String>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (port, target) = (listener.local_addr().unwrap().port(), receiver.port());
    let asked = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&asked);
    tokio::spawn(async move {
        loop {
            let (mut client, mut head) = (listener.accept().await.unwrap().0, String::new());
            while !head.ends_with("\r\n\r\n") {
                head.push(client.read_u8().await.unwrap().into());
            }
            log.lock().unwrap().push(head);
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
            let mut server = TcpStream::connect(("127.0.0.1", target)).await.unwrap();
            tokio::spawn(async move { copy_bidirectional(&mut client, &mut server).await });
        }
    });
    (port, asked)
}

#[tokio::test]
async fn a_configured_proxy_carries_deliveries_whose_names_pass_the_check() {
    let receiver = Receiver::start().await;
    receiver.answer_with(|| async { [("connection", "close")] });
    let (port, asked) = proxy_to(&receiver).await;
    let proxy = format!(" http://user:p%40ss@127.0.0.1:{port}\n");
    let sender = in_env("dev", Options::default().proxy(proxy)).await;
    assert_eq!(refusal(&sender, "http://localhost:1/").await, None);
    sender.emit_and_settle(1).await;

    let head = asked.lock().unwrap()[0].clone();
    assert!(head.starts_with("CONNECT localhost:1 "), "{head}");
    assert!(head.contains("Basic dXNlcjpwQHNz"), "{head}");
    assert_eq!(receiver.received()[0].header("proxy-authorization"), "");

    sender.resolver().set("localhost", &[]);
    sender.emit_and_settle(2).await;
    assert_eq!(sender.states().await, [Pending, Delivered]);
    assert_eq!(asked.lock().unwrap().len(), 1);
}

#[tokio::test]
async fn a_proxy_that_is_no_url_stops_the_start() {
    for proxy in ["", "proxy.internal", "socks5://127.0.0.1:1"] {
        let site = site(Options::default().proxy(proxy));
        let error = TestOptions::default().try_start(site).await.err().unwrap();
        assert!(error.to_string().contains("proxy must be a URL"), "{error}");
    }
}

#[tokio::test]
async fn a_path_and_query_arrive_as_typed_and_a_fragment_does_not() {
    let echo = Router::new().fallback(|uri: Uri| async move { uri.to_string() });
    let (address, _server) = serve(echo).await;
    let sender = in_env("dev", Options::default()).await;
    let url = format!("http://{address}/ação/a b|c^{{}}?x=[1]&y={{`|\\^}}#part");
    assert_eq!(refusal(&sender, &url).await, None);
    sender.emit_and_settle(1).await;

    let attempt = sender.newest().await.attempts.remove(0);
    assert_eq!(
        (attempt.error, String::from_utf8(attempt.response).unwrap()),
        (
            None,
            "/a%C3%A7%C3%A3o/a%20b|c%5E%7B%7D?x=[1]&y={`|\\^}".into()
        )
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
