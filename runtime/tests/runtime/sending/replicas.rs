//! Several processes on one database, and processes that stop.

use std::collections::HashSet;
use std::time::Duration;

use trilha::testing::Receiver;
use trilha::webhook::DeliveryState::{Delivered, Failed, Pending};
use trilha::webhook::Options;
use trilha::{Clock, Timestamp};

use super::{Sender, hang, site};
use crate::support::Database;

const LEASE_AND_SCAN: Duration = Duration::from_secs(25);

async fn replica(db: &Database, clock: &Clock) -> Sender {
    let options = Options::default().timeout(Duration::from_hours(1));
    Sender::start(db.options().clock(clock.clone()), site(options)).await
}

/// Starts a replica, lets it get as far as `receiver`'s `count`th request, and ends all its tasks
/// where they stand.
async fn killed_mid_attempt(db: &Database, clock: &Clock, receiver: &Receiver, count: usize) {
    let (settings, runtime) = (
        db.options().clock(clock.clone()),
        tokio::runtime::Runtime::new().unwrap(),
    );
    let started = runtime.spawn(Sender::start(settings, site(Options::default())));
    let sender = started.await.unwrap();
    receiver.wait_for(count).await;
    let kill = move || {
        let _context = runtime.enter();
        drop(sender);
        drop(_context);
        drop(runtime);
    };
    tokio::task::spawn_blocking(kill).await.unwrap();
}

/// A database with one delivery that has failed once and is due, for a receiver that now hangs.
async fn one_due(db: &Database) -> (Clock, Receiver, tokio::sync::watch::Sender<bool>) {
    let (sender, receiver, _) = Sender::subscribed(db).await;
    receiver.answer(500, "");
    sender.emit_and_settle(1).await;
    let clock = sender.app().clock().clone();
    sender.stop().await;
    clock.advance(Duration::from_secs(70));
    let release = hang(&receiver);
    (clock, receiver, release)
}

on_lasting_engines!(replicas_send_each_attempt_once);
async fn replicas_send_each_attempt_once(db: &Database) {
    let clock = Clock::frozen_at(Timestamp::now());
    let (a, b, c) = tokio::join!(
        replica(db, &clock),
        replica(db, &clock),
        replica(db, &clock)
    );
    let (receiver, _) = a.receiver().await;
    let settle = async || {
        tokio::join!(a.settle(), b.settle(), c.settle());
    };

    receiver.answer(500, "");
    tokio::join!(a.emit_many(100), b.emit_many(100), c.emit_many(100));
    settle().await;
    assert_eq!(receiver.received().len(), 300);
    receiver.answer(200, "");
    clock.advance(Duration::from_secs(70));
    settle().await;

    let got = receiver.received();
    let ids: HashSet<_> = got[300..]
        .iter()
        .map(|got| got.header("x-webhook-id"))
        .collect();
    assert_eq!((got.len(), ids.len()), (600, 300));
    assert_eq!(b.states().await, [Delivered; 300]);
    tokio::join!(a.stop(), b.stop(), c.stop());
}

on_lasting_engines!(a_killed_sender_loses_no_delivery_and_uses_up_no_attempt);
async fn a_killed_sender_loses_no_delivery_and_uses_up_no_attempt(db: &Database) {
    let (clock, receiver, release) = one_due(db).await;
    killed_mid_attempt(db, &clock, &receiver, 2).await;
    release.send_replace(true);

    let sender = replica(db, &clock).await;
    sender.settle().await;
    assert_eq!(sender.states().await, [Pending]);
    sender.advance(LEASE_AND_SCAN).await;

    let stored = sender.newest().await;
    assert_eq!(
        (stored.delivery.state, stored.attempts.len()),
        (Delivered, 2)
    );
    sender.stop().await;
}

on_lasting_engines!(a_delivery_that_kills_its_sender_is_given_up_after_twenty_tries);
async fn a_delivery_that_kills_its_sender_is_given_up_after_twenty_tries(db: &Database) {
    let (clock, receiver, _held) = one_due(db).await;
    for kills in 1..=20 {
        killed_mid_attempt(db, &clock, &receiver, 1 + kills).await;
        clock.advance(LEASE_AND_SCAN);
    }
    let sender = replica(db, &clock).await;
    sender.settle().await;

    let delivery = sender.newest().await.delivery;
    assert_eq!((delivery.state, receiver.received().len()), (Failed, 21));
    assert!(
        delivery
            .last_error
            .unwrap()
            .contains("interrupted 20 times")
    );
    sender.stop().await;
}

on_lasting_engines!(a_long_attempt_keeps_its_lease);
async fn a_long_attempt_keeps_its_lease(db: &Database) {
    let (clock, receiver, release) = one_due(db).await;
    let slow = replica(db, &clock).await;
    receiver.wait_for(2).await;
    let other = replica(db, &clock).await;

    for _ in 0..6 {
        clock.advance(Duration::from_secs(10));
        // Any commit that follows carries the renewal.
        slow.hooks
            .emit(
                &trilha::Actor::system().for_tenant("nobody"),
                &super::Refunded,
            )
            .await
            .unwrap();
        other.settle().await;
    }
    release.send_replace(true);
    slow.settle().await;

    assert_eq!(
        (receiver.received().len(), slow.states().await),
        (2, vec![Delivered])
    );
    tokio::join!(slow.stop(), other.stop());
}

on_lasting_engines!(the_result_of_a_lost_lease_changes_nothing);
async fn the_result_of_a_lost_lease_changes_nothing(db: &Database) {
    let (clock, receiver, release) = one_due(db).await;
    let stalled = replica(db, &clock).await;
    receiver.wait_for(2).await;
    receiver.answer(500, "");
    let other = replica(db, &Clock::frozen_at(clock.now() + LEASE_AND_SCAN)).await;
    other.settle().await;

    release.send_replace(true);
    stalled.settle().await;

    let stored = other.newest().await;
    let statuses: Vec<_> = stored
        .attempts
        .iter()
        .map(|attempt| attempt.status.unwrap())
        .collect();
    assert_eq!(
        (stored.delivery.state, statuses),
        (Pending, vec![500, 500, 200])
    );
    tokio::join!(stalled.stop(), other.stop());
}

on_lasting_engines!(shutting_down_finishes_the_attempt_in_flight);
async fn shutting_down_finishes_the_attempt_in_flight(db: &Database) {
    let (clock, receiver, release) = one_due(db).await;
    let sender = replica(db, &clock).await;
    receiver.wait_for(2).await;

    let mut stopping = tokio::spawn(sender.stop());
    assert!(
        tokio::time::timeout(Duration::from_millis(50), &mut stopping)
            .await
            .is_err()
    );
    release.send_replace(true);
    stopping.await.unwrap();

    let sender = replica(db, &clock).await;
    assert_eq!(sender.states().await, [Delivered]);
    sender.stop().await;
}
