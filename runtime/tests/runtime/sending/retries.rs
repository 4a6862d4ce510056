//! What follows a failed attempt.

use std::collections::HashSet;
use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::http::StatusCode;
use futures_util::{StreamExt, stream};
use trilha::webhook::DeliveryState::{Delivered, Failed, Pending};
use trilha::webhook::Options;
use trilha::{Clock, Timestamp};

use super::{Sender, admin, hang, site};
use crate::support::Database;

const MILLI: Duration = Duration::from_millis(1);

on_every_engine!(the_schedule_runs_to_twelve_hours_and_fails_on_the_sixth_attempt);
async fn the_schedule_runs_to_twelve_hours_and_fails_on_the_sixth_attempt(db: &Database) {
    let (sender, receiver, _) = Sender::subscribed(db).await;
    receiver.answer(422, "field `to` is required");
    sender.emit(1).await;

    for (earlier, wait) in [1, 5, 30, 120, 720]
        .map(Duration::from_mins)
        .into_iter()
        .enumerate()
    {
        sender.advance(wait - MILLI).await;
        assert_eq!(
            (receiver.received().len(), sender.states().await),
            (earlier + 1, vec![Pending])
        );
        sender.advance(wait / 10 + MILLI).await;
        assert_eq!(receiver.received().len(), earlier + 2);
    }
    sender.advance(Duration::from_hours(48)).await;

    let (stored, got) = (sender.newest().await, receiver.received());
    assert_eq!(
        (stored.delivery.state, stored.attempts.len(), got.len()),
        (Failed, 6, 6)
    );
    assert_eq!(stored.attempts[5].response, b"field `to` is required");
    let distinct = |name| {
        got.iter()
            .map(|got| got.header(name))
            .collect::<HashSet<_>>()
            .len()
    };
    assert_eq!(
        (distinct("x-webhook-id"), distinct("x-webhook-timestamp")),
        (1, 6)
    );
    sender.stop().await;
}

#[tokio::test]
async fn deliveries_that_failed_together_do_not_return_together() {
    let (sender, receiver, _) = Sender::subscribed(&Database::memory().await).await;
    receiver.answer(500, "");
    sender.emit_many(20).await;
    sender.settle().await;

    let times: HashSet<_> = sender
        .deliveries()
        .await
        .iter()
        .map(|d| d.next_attempt.unwrap())
        .collect();
    assert!(times.len() > 10, "{times:?}");
}

#[tokio::test]
async fn a_longer_retry_after_is_honoured_up_to_twelve_hours() {
    let now: Timestamp = "2027-01-15T08:00:00Z".parse().unwrap();
    let cases = [
        ("600", 600..=600),
        ("Fri, 15 Jan 2027 09:00:00 GMT", 3600..=3600),
        ("99999999999999", 43_200..=43_200),
        ("5", 60..=66),
        ("Thu, 01 Jan 2026 00:00:00 GMT", 60..=66),
        ("soon", 60..=66),
    ];
    for (asked, wait) in cases {
        let settings = Database::memory()
            .await
            .options()
            .clock(Clock::frozen_at(now));
        let sender = Sender::start(settings, site(Options::default())).await;
        let (receiver, _) = sender.receiver().await;
        receiver.answer_with(move || async move {
            (StatusCode::TOO_MANY_REQUESTS, [("retry-after", asked)])
        });
        sender.emit_and_settle(1).await;

        let next = sender.newest().await.delivery.next_attempt.unwrap();
        assert!(
            wait.contains(&next.duration_since(now).as_secs()),
            "{asked}: {next}"
        );
    }
}

on_every_engine!(a_retry_by_hand_is_a_new_delivery_of_the_same_bytes);
async fn a_retry_by_hand_is_a_new_delivery_of_the_same_bytes(db: &Database) {
    let sender = Sender::start(db.options(), site(Options::default().schedule([]))).await;
    let (receiver, _) = sender.receiver().await;
    receiver.answer(500, "");
    sender.emit_and_settle(1).await;
    let failed = sender.newest().await.delivery.id;

    receiver.answer(204, "");
    let id = sender.hooks.retry(&admin(), &failed).await.unwrap();
    let got = receiver.wait_for(2).await;
    sender.settle().await;

    assert_eq!(sender.states().await, [Delivered, Failed]);
    assert_eq!(sender.newest().await.delivery.retry_of, Some(failed));
    assert_eq!(
        (got[1].header("x-webhook-id"), &got[1].body),
        (&*id, &got[0].body)
    );
    assert_eq!(
        got[1].header("x-webhook-event-id"),
        got[0].header("x-webhook-event-id")
    );
    sender.stop().await;
}

on_lasting_engines!(a_retry_that_came_due_while_the_app_was_down_is_sent_at_start);
async fn a_retry_that_came_due_while_the_app_was_down_is_sent_at_start(db: &Database) {
    let (sender, receiver, _) = Sender::subscribed(db).await;
    receiver.answer(500, "");
    sender.emit_and_settle(1).await;
    let clock = sender.app().clock().clone();
    sender.stop().await;

    clock.advance(Duration::from_hours(24 * 90));
    receiver.answer(200, "");
    let sender = Sender::start(db.options().clock(clock), site(Options::default())).await;
    receiver.wait_for(2).await;
    sender.settle().await;
    assert_eq!(sender.states().await, [Delivered]);
    sender.stop().await;
}

#[tokio::test]
async fn of_an_endless_response_one_kibibyte_is_kept() {
    let (sender, receiver, _) = Sender::subscribed(&Database::memory().await).await;
    let endless = || Body::from_stream(stream::repeat(Ok::<_, Infallible>([b'x'; 700].as_slice())));
    receiver.answer_with(move || async move { endless() });
    sender.emit_and_settle(1).await;

    let stored = sender.newest().await;
    assert_eq!(
        (stored.delivery.state, stored.attempts[0].response.len()),
        (Delivered, 1024)
    );
}

#[tokio::test]
async fn a_silent_or_trickling_endpoint_times_out() {
    let options = Options::default().timeout(Duration::from_millis(300));
    let sender = Sender::start(Database::memory().await.options(), site(options)).await;
    let ((silent, _), (trickling, _)) = (sender.receiver().await, sender.receiver().await);
    let _held = hang(&silent);
    let drip = async |()| {
        tokio::time::sleep(Duration::from_millis(20)).await;
        Ok::<_, Infallible>("x")
    };
    trickling.answer_with(move || async move { Body::from_stream(stream::repeat(()).then(drip)) });
    sender.emit_and_settle(1).await;

    let results = sender
        .deliveries()
        .await
        .into_iter()
        .map(|d| (d.state, d.last_error));
    assert_eq!(
        Vec::from_iter(results),
        vec![(Pending, Some("timed out after 300ms".into())); 2]
    );
}

on_every_engine!(a_response_that_is_not_text_is_recorded_and_shown);
async fn a_response_that_is_not_text_is_recorded_and_shown(db: &Database) {
    let (sender, receiver, _) = Sender::subscribed(db).await;
    // The cut at 1,024 bytes falls inside a character.
    let answer = || [b"a\0b\xff<script>!", "é".repeat(600).as_bytes()].concat();
    receiver.answer_with(move || async move { (StatusCode::BAD_GATEWAY, answer()) });
    sender.emit_and_settle(1).await;

    let stored = sender.newest().await;
    assert_eq!(stored.attempts[0].response, answer()[..1024]);
    let page = sender
        .get(&format!("/webhooks?delivery={}", stored.delivery.id))
        .admin()
        .send()
        .await;
    assert!(page.text().contains("a␀b\u{fffd}&lt;script&gt;!éé"));
    sender.stop().await;
}
