//! Several processes on one database.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use tokio::sync::Semaphore;
use trilha::connections::{Connections, Draft};
use trilha::inbox::State;
use trilha::testing::{Receiver, TestApp};
use trilha::{Clock, Operator, Timestamp};

use super::fixture::{Handlers, SECRET, send_texts, send_under, states};
use crate::support::Database;

async fn replicas(db: &Database, handlers: &Handlers, clock: &Clock) -> [TestApp; 3] {
    let start = || handlers.start(db.options().clock(clock.clone()));
    [start().await, start().await, start().await]
}

async fn settle(apps: &[TestApp]) {
    for app in apps.iter().chain(apps) {
        app.settle().await;
    }
}

on_lasting_engines!(an_event_sent_to_every_replica_is_handled_once);
async fn an_event_sent_to_every_replica_is_handled_once(db: &Database) {
    let handlers = Handlers::new();
    let apps = replicas(db, &handlers, &Clock::frozen_at(Timestamp::now())).await;
    let ids: Vec<_> = (0..100).map(|n| format!("evt_{n:03}")).collect();
    let sends = ids
        .iter()
        .flat_map(|id| apps.iter().map(|app| send_under(app, SECRET, id)));
    assert_eq!(join_all(sends).await, [200; 300]);
    settle(&apps).await;

    let mut handled = handlers.ids();
    handled.sort();
    assert_eq!(handled, ids);
    join_all(apps.map(TestApp::stop)).await;
}

on_lasting_engines!(a_long_handler_is_not_started_again_by_another_replica);
async fn a_long_handler_is_not_started_again_by_another_replica(db: &Database) {
    let (handlers, clock) = (Handlers::new(), Clock::frozen_at(Timestamp::now()));
    let [busy, other, _] = &replicas(db, &handlers, &clock).await;
    let gate = Arc::new(Semaphore::new(0));
    let waiting = Arc::clone(&gate);
    handlers.set(move |run| {
        let gate = Arc::clone(&waiting);
        async move {
            if run.id == "long" {
                drop(gate.acquire().await?);
            }
            Ok(())
        }
    });
    send_texts(busy, &[("551", "long")]).await;
    send_texts(other, &[("551", "behind")]).await;
    for _ in 0..10 {
        clock.advance(Duration::from_secs(5));
        // Waiting for a commit of the busy replica keeps its renewals in step with the clock.
        send_texts(busy, &[("551", "long")]).await;
        other.settle().await;
    }
    assert_eq!(handlers.ids(), ["long"]);
    gate.add_permits(1);
    handlers.wait_for(2).await;
    settle(std::slice::from_ref(busy)).await;
    assert_eq!(handlers.ids(), ["long", "behind"]);
}

on_lasting_engines!(each_senders_order_holds_across_replicas_and_failures);
async fn each_senders_order_holds_across_replicas_and_failures(db: &Database) {
    const SENDERS: u64 = 8;
    const EACH: usize = 40;
    #[derive(Default)]
    struct Seen {
        running: HashSet<String>,
        overlaps: usize,
        failed: HashSet<String>,
        done: HashMap<String, Vec<usize>>,
    }
    let (handlers, clock) = (Handlers::new(), Clock::frozen_at(Timestamp::now()));
    let apps = replicas(db, &handlers, &clock).await;
    let seen = Arc::new(Mutex::new(Seen::default()));
    let shared = Arc::clone(&seen);
    handlers.set(move |run| {
        let seen = Arc::clone(&shared);
        async move {
            let (sender, n) = run.id.split_once('-').unwrap();
            let n: usize = n.parse()?;
            let alone = seen.lock().unwrap().running.insert(sender.into());
            tokio::time::sleep(Duration::from_millis(n as u64 % 3)).await;
            let mut seen = seen.lock().unwrap();
            seen.running.remove(sender);
            seen.overlaps += usize::from(!alone);
            if n % 16 == 15 && seen.failed.insert(run.id.clone()) {
                return Err("only this once".into());
            }
            seen.done.entry(sender.into()).or_default().push(n);
            Ok(())
        }
    });

    let write = async |sender: u64| {
        let (mut random, from) = (fastrand::Rng::with_seed(sender), sender.to_string());
        for n in (0..EACH).step_by(2) {
            let ids = [n, n + 1].map(|n| format!("{sender}-{n}"));
            let texts = [(&from[..], &ids[0][..]), (&from, &ids[1])];
            // Meta sometimes sends a batch again, and it may reach another replica.
            let copies = (0..random.usize(1..3)).map(|_| &apps[random.usize(..apps.len())]);
            join_all(copies.map(|app| send_texts(app, &texts))).await;
        }
    };
    join_all((0..SENDERS).map(write)).await;
    for _ in 0..4 {
        settle(&apps).await;
        clock.advance(Duration::from_secs(2));
    }
    settle(&apps).await;

    assert_eq!(
        states(&apps[0]).await,
        [State::Done; SENDERS as usize * EACH]
    );
    let seen = std::mem::take(&mut *seen.lock().unwrap());
    assert_eq!(
        (seen.overlaps, seen.failed.len()),
        (0, 2 * SENDERS as usize)
    );
    for (sender, order) in seen.done {
        assert_eq!(order, Vec::from_iter(0..EACH), "sender {sender}");
    }
    join_all(apps.map(TestApp::stop)).await;
}

on_lasting_engines!(a_changed_connection_is_seen_by_every_replica);
async fn a_changed_connection_is_seen_by_every_replica(db: &Database) {
    let clock = Clock::frozen_at(Timestamp::now());
    let [one, other, _] = &replicas(db, &Handlers::new(), &clock).await;
    let (connections, by) = (Connections::of(one.app()), Operator::new("test"));
    assert_eq!(send_under(other, SECRET, "1").await, 200);

    one.save_connection(Draft::signing("stripe", "new")).await;
    assert_eq!(send_under(other, "new", "2").await, 200, "at once");
    connections
        .end_overlap(&by, "stripe-webhook")
        .await
        .unwrap();
    clock.advance(Duration::from_millis(100));
    assert_eq!(send_under(other, SECRET, "3").await, 401);
    connections.delete(&by, "stripe-webhook").await.unwrap();
    clock.advance(Duration::from_millis(100));
    assert_eq!(send_under(other, "new", "4").await, 503);

    let service = Receiver::start().await;
    for token in ["first", "second"] {
        one.save_connection(Draft::bearer("crm", &service.url(), token))
            .await;
        let crm = Connections::of(other.app()).get("crm").await.unwrap();
        crm.test(&by).await.unwrap();
        let call = service.received().pop().unwrap();
        assert_eq!(call.header("authorization"), format!("Bearer {token}"));
    }
}
