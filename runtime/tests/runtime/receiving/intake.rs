//! What is acknowledged, what is refused, and what is counted.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use bytes::Bytes;
use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};
use trilha::inbox::{self, Cause, Inbox, Provider, Sample, State};
use trilha::providers::{GITHUB, STRIPE};
use trilha::testing::{TestApp, TestOptions};

use super::fixture::{
    Handlers, PROVIDERS, SECRET, send, send_under, start, start_with, states, stripe,
};
use crate::support::{Database, site};

fn github(id: &str, size: usize) -> Sample {
    let filler: String = (0..size).map(|n| (b'a' + (n % 23) as u8) as char).collect();
    Sample::new("application/json", format!(r#"{{"filler":"{filler}"}}"#))
        .header("x-github-delivery", id)
        .header("x-github-event", "push")
}

on_every_engine!(the_same_event_at_the_same_moment_is_acknowledged_each_time_and_handled_once);
async fn the_same_event_at_the_same_moment_is_acknowledged_each_time_and_handled_once(
    db: &Database,
) {
    let (app, handlers) = start_with(db.options()).await;
    let statuses = join_all((0..20).map(|_| send(&app, &STRIPE, stripe("evt_1")))).await;
    assert_eq!(statuses, [200; 20]);
    assert_eq!(states(&app).await, [State::Done]);
    assert_eq!(handlers.ids(), ["evt_1"]);

    assert_eq!(send(&app, &GITHUB, github("evt_1", 1)).await, 200);
    assert_eq!(states(&app).await.len(), 2, "each provider has its own ids");
    app.stop().await;
}

on_every_engine!(nothing_is_acknowledged_while_storage_is_down);
async fn nothing_is_acknowledged_while_storage_is_down(db: &Database) {
    let (app, handlers) = start_with(db.options()).await;
    let sample = |provider: &Provider| provider.sample.unwrap()("1", app.app().clock().now());
    app.break_storage().await;
    for provider in &PROVIDERS {
        assert_eq!(send(&app, provider, sample(provider)).await, 503);
    }
    app.mend_storage().await;
    for provider in &PROVIDERS {
        assert_eq!(send(&app, provider, sample(provider)).await, 200);
    }
    assert_eq!(states(&app).await, [State::Done; 6]);
    assert_eq!(handlers.ids().len(), 6);
    app.stop().await;
}

on_every_engine!(a_github_event_of_20_mb_reaches_its_handler_unchanged);
async fn a_github_event_of_20_mb_reaches_its_handler_unchanged(db: &Database) {
    let (app, handlers) = start_with(db.options()).await;
    let large = github("large", 20_000_000);
    assert_eq!(send(&app, &GITHUB, large.clone()).await, 200);
    app.settle().await;
    assert!(handlers.last_event().body == large.body);
    app.stop().await;
}

on_every_engine!(odd_ids_and_types_are_stored_and_stay_distinct);
async fn odd_ids_and_types_are_stored_and_stay_distinct(db: &Database) {
    let (app, _) = start_with(db.options()).await;
    let mut random = fastrand::Rng::with_seed(1);
    let long: String = (0..9000).map(|_| random.char('a'..'\u{d000}')).collect();
    let ids = [
        format!("{long}1"),
        format!("{long}2"),
        "nul\0'; --".to_owned(),
    ];
    for id in ids.iter().chain(&ids) {
        let sample = Sample::json(&json!({"id": id, "type": id}));
        assert_eq!(send(&app, &STRIPE, sample).await, 200);
    }
    assert_eq!(states(&app).await, [State::Done; 3]);
    app.stop().await;
}

#[tokio::test]
async fn a_body_that_would_change_if_printed_again_is_verified_and_kept_as_it_came() {
    let (app, handlers) = start().await;
    let body = "{ \"z\":1.10,\r\n\"id\":\"\\u0061\", \"n\":123456789012345678901234567890 }";
    let sample = Sample::new("application/json", format!("\u{feff}{body}\n"));
    assert_eq!(send(&app, &STRIPE, sample.clone()).await, 200);
    assert_eq!(app.inbox().await[0].data.get(), body);
    let event = handlers.last_event();
    assert_eq!(event.json::<Value>().unwrap()["id"], "a");
    assert_eq!((event.id.as_str(), event.body), ("a", sample.body));
}

#[tokio::test]
async fn each_provider_takes_a_body_at_its_limit_and_refuses_one_byte_more() {
    let (app, _) = start().await;
    for provider in &PROVIDERS {
        for (size, status) in [(provider.limit + 1, 413), (provider.limit, 200)] {
            let mut sample = provider.sample.unwrap()("1", app.app().clock().now());
            let padding = vec![b' '; size - sample.body.len()];
            sample.body = [&sample.body[..], &padding].concat().into();
            assert_eq!(
                send(&app, provider, sample).await,
                status,
                "{}",
                provider.name
            );
        }
    }
}

async fn post_stream(app: &trilha::App, provider: &Provider, body: Body) -> u16 {
    let request = Request::post(provider.path()).body(body).unwrap();
    app.call(request).await.unwrap().status().as_u16()
}

#[tokio::test]
async fn an_endless_body_is_refused_at_the_limit() {
    let (app, _) = start().await;
    let chunk = Bytes::from(vec![b' '; 65_536]);
    let endless = stream::repeat(chunk).then(async |chunk| {
        tokio::task::yield_now().await;
        Ok::<_, Infallible>(chunk)
    });
    let status = post_stream(app.app(), &STRIPE, Body::from_stream(endless));
    assert_eq!(status.await, 413);
}

#[tokio::test]
async fn many_large_unsigned_bodies_are_not_read_at_once_and_hold_up_no_ordinary_event() {
    const CHUNK: usize = 64 * 1024;
    let (app, _) = start().await;
    let (taken, mut tally) = mpsc::unbounded_channel();
    let (finish, finishing) = watch::channel(false);
    let upload = |_| {
        let (taken, mut finishing) = (taken.clone(), finishing.clone());
        let chunks = stream::repeat(Bytes::from(vec![b' '; CHUNK])).take(100);
        let chunks = chunks.inspect(move |_| taken.send(CHUNK).unwrap());
        let stall = stream::once(async move {
            finishing.wait_for(|finished| *finished).await.unwrap();
            Bytes::new()
        });
        let body = Body::from_stream(chunks.chain(stall).map(Ok::<_, Infallible>));
        let app = app.app().clone();
        tokio::spawn(async move { post_stream(&app, &GITHUB, body).await })
    };
    let uploads: Vec<_> = (0..60).map(upload).collect();

    assert_eq!(send_under(&app, SECRET, "evt_1").await, 200);
    let in_memory: usize = std::iter::from_fn(|| tally.try_recv().ok()).sum();
    assert!((6 << 20..32 << 20).contains(&in_memory), "{in_memory}");
    finish.send(true).unwrap();
    for status in join_all(uploads).await {
        assert_eq!(status.unwrap(), 401);
    }
}

#[tokio::test]
async fn a_sender_is_never_told_what_was_wrong_with_its_signature_but_an_operator_is() {
    let (app, _) = start().await;
    let stale = app.webhook(&STRIPE, SECRET, stripe("evt_1"));
    app.advance(Duration::from_secs(301)).await;
    let wrong = || app.webhook(&STRIPE, "another", stripe("evt_1"));
    let missing = app.post(&STRIPE.path()).body("{}");

    let replies = join_all([stale, wrong(), wrong(), missing].map(|it| it.send())).await;
    for reply in &replies {
        assert_eq!(
            (reply.status.as_u16(), &reply.body),
            (401, &replies[0].body)
        );
    }
    let inbox: Inbox = app.provided();
    let counts = inbox.refusals().into_iter().map(|it| (it.cause, it.count));
    assert_eq!(
        Vec::from_iter(counts),
        [
            (Cause::MissingHeader, 1),
            (Cause::Stale, 1),
            (Cause::Mismatch, 2)
        ]
    );
    app.advance(Duration::from_hours(25)).await;
    assert_eq!(inbox.refusals(), []);
}

#[tokio::test]
async fn with_no_secret_saved_the_sender_is_told_to_come_back() {
    let app = TestApp::start(Handlers::new().site()).await;
    assert_eq!(send_under(&app, SECRET, "evt_1").await, 503);
    assert_eq!(app.provided::<Inbox>().refusals()[0].cause, Cause::NoSecret);
}

#[tokio::test]
async fn a_signed_body_that_is_no_event_is_a_bad_request() {
    let (app, _) = start().await;
    for provider in &PROVIDERS {
        for body in [&b""[..], b"{", b"not json", b"\xff\xfe{\0}\0"] {
            let mut sample = provider.sample.unwrap()("1", app.app().clock().now());
            sample.body = body.into();
            assert_eq!(send(&app, provider, sample).await, 400, "{}", provider.name);
        }
    }
    for body in [json!([]), json!({"id": null}), json!({"id": " "})] {
        assert_eq!(send(&app, &STRIPE, Sample::json(&body)).await, 400);
    }
    assert_eq!(states(&app).await, []);
}

#[tokio::test]
async fn metrics_count_what_happened_under_a_bounded_number_of_labels() {
    let (app, handlers) = start().await;
    handlers.fail("0");
    let created = app.app().clock().now().as_second() - 20;
    for n in (0..300).chain([0, 1]) {
        let event = json!({"id": n, "type": format!("made.up.{n}"), "created": created});
        assert_eq!(send(&app, &STRIPE, Sample::json(&event)).await, 200);
    }
    send_under(&app, "another", "forged").await;
    app.settle().await;

    let metrics = app.get("/metrics").admin().send().await.text();
    let expected = [
        r#"received_total{provider="stripe",type="made.up.0"} 1"#,
        r#"received_total{provider="stripe",type="other"} 200"#,
        r#"duplicates_total{provider="stripe"} 2"#,
        r#"bad_signatures_total{provider="stripe"} 1"#,
        r#"refused_total{cause="wrong_signature",provider="stripe"} 1"#,
        r#"persist_seconds_count{provider="stripe"} 302"#,
        r#"body_bytes_count{provider="stripe"} 302"#,
        r#"age_seconds_bucket{provider="stripe",le="5"} 0"#,
        r#"age_seconds_bucket{provider="stripe",le="30"} 300"#,
        r#"handler_seconds_count{provider="stripe"} 300"#,
        r#"attempts_total{outcome="retry",provider="stripe"} 1"#,
        "backlog 1",
        "dead 0",
    ];
    for line in expected {
        assert!(
            metrics.contains(&format!("\ntrilha_inbox_{line}\n")),
            "{line}"
        );
    }
    assert_eq!(
        metrics.matches("\ntrilha_inbox_received_total").count(),
        101
    );
}

#[tokio::test]
async fn a_provider_with_a_bad_or_repeated_name_stops_the_start() {
    for (name, advice) in [("a/b", "a-z"), ("out", "not `out`"), ("stripe", "twice")] {
        let site = site(move |app| {
            inbox::install(app, STRIPE, async |_, _| Ok(()))?;
            inbox::install(app, Provider { name, ..STRIPE }, async |_, _| Ok(()))
        });
        let error = TestOptions::default().try_start(site).await.err().unwrap();
        assert!(error.to_string().contains(advice), "{error}");
    }
}
