//! Retries, dead letters, replay, and a process that dies.

use std::time::Duration;

use trilha::inbox::{Filter, GiveUp, HANDLER_TIMEOUT, Inbox, Sample, State};
use trilha::providers::{SLACK, STRIPE};
use trilha::testing::TestApp;
use trilha::{Clock, Operator, Timestamp};

use super::fixture::{Handlers, send, send_texts, start, start_with, states, stripe};
use crate::support::{Database, Logs};

async fn first_id(app: &TestApp) -> String {
    app.inbox().await.remove(0).entry.id
}

async fn replay(app: &TestApp, id: &str) -> Result<(), trilha::Error> {
    let inbox: Inbox = app.provided();
    inbox.replay(&Operator::new("test"), id).await.map(drop)
}

on_every_engine!(a_failing_handler_is_retried_on_schedule_then_dead_then_replayed);
async fn a_failing_handler_is_retried_on_schedule_then_dead_then_replayed(db: &Database) {
    let (app, handlers) = start_with(db.options()).await;
    handlers.fail("evt_1");
    send(&app, &STRIPE, stripe("evt_1")).await;
    let waits = [1, 5, 15, 30, 60, 300, 1800, 7200, 43_200].map(Duration::from_secs);
    for (earlier, wait) in waits.into_iter().enumerate() {
        app.advance(wait.mul_f64(0.99)).await;
        assert_eq!(handlers.ids().len(), earlier + 1, "before {wait:?}");
        app.advance(wait.mul_f64(0.12)).await;
        assert_eq!(handlers.ids().len(), earlier + 2, "after {wait:?}");
    }
    app.advance(Duration::from_hours(100)).await;
    let dead = app.inbox().await.remove(0);
    assert_eq!((dead.entry.state, dead.attempts.len()), (State::Dead, 10));
    assert_eq!(dead.attempts[9].error.as_deref(), Some("no such <order>"));

    replay(&app, &dead.entry.id).await.unwrap();
    assert_eq!(states(&app).await, [State::Pending], "retries start anew");
    handlers.fail("");
    app.advance(Duration::from_secs(2)).await;
    assert_eq!(states(&app).await, [State::Done]);
    app.stop().await;
}

on_every_engine!(replaying_an_entry_that_waits_for_a_retry_tries_it_now);
async fn replaying_an_entry_that_waits_for_a_retry_tries_it_now(db: &Database) {
    let (app, handlers) = start_with(db.options()).await;
    handlers.fail("1");
    send(&app, &STRIPE, stripe("1")).await;
    send_texts(&app, &[("551", "1")]).await;
    let waiting = app.inbox().await;
    handlers.fail("");
    for detail in waiting {
        replay(&app, &detail.entry.id).await.unwrap();
    }
    assert_eq!(states(&app).await, [State::Done; 2]);
    assert_eq!(handlers.ids().len(), 4);
    app.stop().await;
}

#[tokio::test]
async fn a_panic_is_a_failure_like_any_other() {
    let (app, handlers) = start().await;
    handlers.set(async |run| panic!("cannot handle {}", run.id));
    send(&app, &STRIPE, stripe("evt_1")).await;
    let error = app.inbox().await.remove(0).attempts.remove(0).error;
    assert_eq!(error.unwrap(), "panicked: cannot handle evt_1");

    handlers.fail("");
    app.advance(Duration::from_secs(2)).await;
    assert_eq!(states(&app).await, [State::Done]);
}

#[tokio::test]
async fn a_handler_that_hangs_delays_no_answer_and_is_stopped_after_a_minute() {
    let (app, handlers) = start().await;
    handlers.set(|_| std::future::pending());
    assert_eq!(send(&app, &STRIPE, stripe("evt_1")).await, 200);
    handlers.wait_for(1).await;
    handlers.fail("");
    send(&app, &STRIPE, stripe("evt_2")).await;
    handlers.wait_for(2).await;

    app.app().clock().advance(HANDLER_TIMEOUT);
    let hung = app.inbox().await.remove(0);
    assert_eq!(
        hung.attempts[0].error.as_deref(),
        Some("stopped after 60 s")
    );
    assert_eq!(hung.entry.state, State::Pending);
}

on_every_engine!(all_the_dead_are_replayed_in_their_order_and_only_they);
async fn all_the_dead_are_replayed_in_their_order_and_only_they(db: &Database) {
    let (app, handlers) = start_with(db.options()).await;
    send_texts(&app, &[("551", "done")]).await;
    app.settle().await;
    handlers.set(async |_| Err(GiveUp("hopeless".into()).into()));
    let ids: Vec<_> = (0..30).map(|n| n.to_string()).collect();
    send_texts(&app, &Vec::from_iter(ids.iter().map(|id| ("551", &id[..])))).await;
    send(
        &app,
        &SLACK,
        SLACK.sample.unwrap()("1", Timestamp::UNIX_EPOCH),
    )
    .await;
    assert_eq!(states(&app).await[1..], [State::Dead; 31]);

    handlers.fail("");
    let filter = Filter {
        provider: Some(" WhatsApp".into()),
        ..Filter::default()
    };
    let (inbox, by) = (app.provided::<Inbox>(), Operator::new("test"));
    assert_eq!(inbox.replay_dead(&by, &filter).await.unwrap(), 30);
    assert_eq!(states(&app).await.pop(), Some(State::Dead));
    assert_eq!(handlers.ids()[32..], ids);
    app.stop().await;
}

on_every_engine!(retention_deletes_the_data_but_a_repeat_is_still_known);
async fn retention_deletes_the_data_but_a_repeat_is_still_known(db: &Database) {
    let (app, handlers) = start_with(db.options()).await;
    send(&app, &STRIPE, stripe("evt_1")).await;
    let id = first_id(&app).await;
    app.app().store().prune(Timestamp::MAX).await.unwrap();

    assert_eq!(send(&app, &STRIPE, stripe("evt_1")).await, 200);
    assert_eq!(replay(&app, &id).await.unwrap_err().status(), 422);
    assert_eq!(replay(&app, "inb_0").await.unwrap_err().status(), 404);
    assert_eq!(app.inbox().await[0].data.get(), "null");
    assert_eq!(handlers.ids().len(), 1);
    app.stop().await;
}

on_lasting_engines!(a_kill_between_the_200_and_the_handlers_end_loses_nothing);
async fn a_kill_between_the_200_and_the_handlers_end_loses_nothing(db: &Database) {
    let clock = Clock::frozen_at(Timestamp::now());
    let doomed = tokio::runtime::Runtime::new().unwrap();
    let options = db.options().clock(clock.clone());
    let life = doomed.spawn(async move {
        let (app, handlers) = start_with(options).await;
        handlers.set(|_| std::future::pending());
        assert_eq!(send(&app, &STRIPE, stripe("evt_1")).await, 200);
        send_texts(&app, &[("551", "running"), ("551", "waiting")]).await;
        handlers.wait_for(2).await;
    });
    let lived = life.await;
    // Every task ends where it stands, and nothing more is recorded.
    tokio::task::spawn_blocking(|| drop(doomed)).await.unwrap();
    lived.unwrap();

    let handlers = Handlers::new();
    let app = db.options().clock(clock).start(handlers.site()).await;
    app.settle().await;
    assert_eq!(
        handlers.ids(),
        [""; 0],
        "the dead process may still be running them"
    );
    app.advance(Duration::from_secs(30)).await;
    assert_eq!(states(&app).await, [State::Done; 3]);
    let mut ids = handlers.ids();
    ids.retain(|id| id != "evt_1");
    assert_eq!(ids, ["running", "waiting"]);
    app.stop().await;
}

#[tokio::test]
async fn the_log_names_entries_and_operators_but_holds_no_payload_even_from_an_error() {
    let (logs, (app, handlers)) = (Logs::capture(), start().await);
    handlers.set(async |run| Err(format!("{:?}", run.event.unwrap().body).into()));
    let event = serde_json::json!({"id": "evt_1", "note": "for-the-handlers-eyes-only"});
    send(&app, &STRIPE, Sample::json(&event)).await;
    let id = first_id(&app).await;
    replay(&app, &id).await.unwrap();
    app.settle().await;

    let lines = logs.lines_with(&id);
    assert_eq!(
        lines.iter().filter(|line| line.contains("audit")).count(),
        1
    );
    assert_eq!(
        lines.iter().filter(|line| line.contains("failed")).count(),
        2
    );
    assert_eq!(logs.lines_with("for-the-handlers-eyes-only"), [""; 0]);
}
