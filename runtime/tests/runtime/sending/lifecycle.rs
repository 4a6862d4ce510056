//! Revoking, disabling and recovering a subscription.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::StatusCode;
use trilha::webhook::DeliveryState::{Cancelled, Delivered, Failed, Held, Pending};
use trilha::webhook::SubscriptionState::{Active, Disabled, Revoked};
use trilha::webhook::{DisabledBecause, Options, Overlap, SubscriptionState, parse_since};

use super::{Sender, admin, site};
use crate::support::Database;

type Told = Arc<Mutex<Vec<(String, DisabledBecause)>>>;

async fn watched(db: &Database) -> (Sender, Told) {
    let told = Told::default();
    let log = Arc::clone(&told);
    let options = Options::default()
        .schedule([])
        .on_disabled(move |_, subscription, because| {
            log.lock().unwrap().push((subscription.id, because));
            async { Ok(()) }
        });
    (Sender::start(db.options(), site(options)).await, told)
}

async fn state(sender: &Sender, id: &str) -> SubscriptionState {
    sender.hooks.subscription(&admin(), id).await.unwrap().state
}

on_every_engine!(revoking_cancels_what_waits_and_keeps_the_history);
async fn revoking_cancels_what_waits_and_keeps_the_history(db: &Database) {
    let (sender, receiver, credentials) = Sender::subscribed(db).await;
    let (hooks, id) = (&sender.hooks, &credentials.id);
    sender.emit_and_settle(1).await;
    receiver.answer(500, "");
    sender.emit_and_settle(2).await;

    hooks.revoke(&admin(), id).await.unwrap();
    hooks.revoke(&admin(), id).await.unwrap();
    assert_eq!(sender.states().await, [Cancelled, Delivered]);
    sender.emit(3).await;
    sender.advance(Duration::from_hours(24)).await;

    assert_eq!(
        (state(&sender, id).await, receiver.received().len()),
        (Revoked, 2)
    );
    assert_eq!(sender.deliveries().await.len(), 2);
    assert!(hooks.ping(&admin(), id).await.is_err());
    assert!(hooks.recover(&admin(), id, None).await.is_err());
    assert!(hooks.rotate(&admin(), id, Overlap::Day).await.is_err());
    assert!(
        hooks
            .retry(&admin(), &sender.newest().await.delivery.id)
            .await
            .is_err()
    );
    sender.stop().await;
}

on_every_engine!(an_attempt_that_fails_during_a_revoke_is_recorded_and_not_retried);
async fn an_attempt_that_fails_during_a_revoke_is_recorded_and_not_retried(db: &Database) {
    let (sender, receiver, credentials) = Sender::subscribed(db).await;
    let hooks = sender.hooks.clone();
    receiver.answer_with(move || {
        let (hooks, id) = (hooks.clone(), credentials.id.clone());
        async move {
            hooks
                .revoke(&admin(), &id)
                .await
                .map(|()| StatusCode::BAD_GATEWAY)
        }
    });
    sender.emit_and_settle(1).await;

    let delivery = sender.newest().await.delivery;
    assert_eq!(
        (delivery.state, delivery.last_status),
        (Cancelled, Some(502))
    );
    sender.stop().await;
}

on_every_engine!(gone_disables_once_holds_the_rest_and_recover_sends_it);
async fn gone_disables_once_holds_the_rest_and_recover_sends_it(db: &Database) {
    let (sender, told) = watched(db).await;
    let (receiver, credentials) = sender.receiver().await;
    receiver.answer(410, "");
    sender.emit_many(1200).await;
    sender.settle().await;
    let refused = receiver.received().len();
    sender.emit_and_settle(0).await;

    assert_eq!(
        *told.lock().unwrap(),
        [(credentials.id.clone(), DisabledBecause::Gone)]
    );
    assert_eq!(state(&sender, &credentials.id).await, Disabled);
    assert_eq!(sender.states().await, [Held; 1000]);
    assert_eq!(receiver.received().len(), refused);

    receiver.answer(200, "");
    for _ in 0..2 {
        sender
            .hooks
            .recover(&admin(), &credentials.id, None)
            .await
            .unwrap();
    }
    sender.settle().await;
    assert_eq!(state(&sender, &credentials.id).await, Active);
    assert_eq!(receiver.received().len(), refused + 1201);
    sender.stop().await;
}

on_every_engine!(five_days_of_only_failures_disable_and_a_success_starts_the_count_again);
async fn five_days_of_only_failures_disable_and_a_success_starts_the_count_again(db: &Database) {
    let (sender, told) = watched(db).await;
    let (receiver, credentials) = sender.receiver().await;
    for status in [500, 500, 500, 500, 200, 500, 500, 500, 500, 500, 500] {
        assert_eq!(state(&sender, &credentials.id).await, Active);
        receiver.answer(status, "");
        sender.emit(0).await;
        sender.advance(Duration::from_hours(24)).await;
    }
    assert_eq!(state(&sender, &credentials.id).await, Disabled);
    assert_eq!(
        *told.lock().unwrap(),
        [(credentials.id, DisabledBecause::Failing)]
    );
    sender.stop().await;
}

on_every_engine!(recover_sends_only_what_failed_since_the_time);
async fn recover_sends_only_what_failed_since_the_time(db: &Database) {
    let (sender, _) = watched(db).await;
    let (receiver, credentials) = sender.receiver().await;
    receiver.answer(500, "");
    sender.emit(1).await;
    sender.advance(Duration::from_hours(1)).await;
    let since = sender.app().clock().now();
    sender.emit_and_settle(2).await;

    receiver.answer(200, "");
    sender
        .hooks
        .recover(&admin(), &credentials.id, Some(since))
        .await
        .unwrap();
    receiver.wait_for(3).await;
    sender.settle().await;

    assert_eq!(sender.states().await, [Delivered, Failed]);
    assert_eq!(sender.newest().await.attempts.len(), 2);
    sender.stop().await;
}

#[tokio::test]
async fn a_callback_that_panics_costs_no_record() {
    let options =
        Options::default().on_disabled(|_, _, _| async { panic!("in the app's callback") });
    let sender = Sender::start(Database::memory().await.options(), site(options)).await;
    let ((gone, _), (down, _)) = (sender.receiver().await, sender.receiver().await);
    gone.answer(410, "");
    down.answer(503, "");
    sender.emit_and_settle(1).await;

    let states = sender.states().await;
    assert!(
        states.contains(&Held) && states.contains(&Pending),
        "{states:?}"
    );
}

#[test]
fn a_time_is_read_as_people_type_it() {
    let typed = [
        "2027-01-15T08:00:00Z",
        " 2027-01-15t05:00:00-03:00 ",
        "2027-01-15T08:00",
        "2027-01-15 08:00:00",
        "1800000000",
    ];
    for text in typed {
        assert_eq!(
            parse_since(text).unwrap().as_second(),
            1_800_000_000,
            "{text}"
        );
    }
    assert_eq!(
        parse_since("2027-01-15").unwrap().as_second(),
        1_800_000_000 - 8 * 3600
    );
    assert!(parse_since("01/02/2027").is_err());
}
