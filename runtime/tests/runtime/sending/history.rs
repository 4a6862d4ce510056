//! Reading what was sent, and how long it is kept.

use std::time::Duration;

use trilha::webhook::DeliveryState::{Delivered, Failed, Pending};
use trilha::webhook::{DeliveryFilter, Hooks, Options, Paging};

use super::{Sender, admin, events, site};
use crate::support::Database;

on_every_engine!(pages_cover_a_filtered_list_once_newest_first);
async fn pages_cover_a_filtered_list_once_newest_first(db: &Database) {
    let (sender, flaky, credentials) = Sender::subscribed(db).await;
    let _steady = sender.receiver().await;
    for order in 0..9 {
        flaky.answer(if order % 3 == 0 { 200 } else { 500 }, "");
        sender.emit_and_settle(order).await;
    }
    let (all, id) = (sender.deliveries().await, Some(credentials.id));

    let filters = [
        (None, None, 18),
        (None, Some(Delivered), 12),
        (id.clone(), None, 9),
        (id, Some(Pending), 6),
        (None, Some(Failed), 0),
    ];
    for (subscription, state, count) in filters {
        let matches = |delivery: &&trilha::webhook::Delivery| {
            subscription
                .as_ref()
                .is_none_or(|id| *id == delivery.subscription)
                && state.is_none_or(|state| state == delivery.state)
        };
        let (mut seen, mut paging) = (
            Vec::new(),
            Paging {
                limit: Some(3),
                cursor: Some(String::new()),
            },
        );
        while paging.cursor.is_some() {
            let filter = DeliveryFilter {
                tenant: None,
                subscription: subscription.clone(),
                state,
            };
            let page = sender
                .hooks
                .deliveries(&admin(), filter, &paging)
                .await
                .unwrap();
            seen.extend(page.items);
            paging.cursor = page.next;
        }
        assert_eq!(seen.len(), count);
        assert!(seen.iter().eq(all.iter().filter(matches)));
    }
    assert!(all.is_sorted_by(|a, b| a.id > b.id));
    sender.stop().await;
}

on_every_engine!(health_is_about_an_endpoints_last_twenty_attempts);
async fn health_is_about_an_endpoints_last_twenty_attempts(db: &Database) {
    let (sender, receiver, _) = Sender::subscribed(db).await;
    sender.emit_many(30).await;
    sender.advance(Duration::from_secs(1)).await;
    receiver.answer(500, "");
    sender.emit_many(5).await;
    sender.settle().await;
    let _untried = sender.receiver().await;

    let subscriptions = sender
        .hooks
        .subscriptions(&admin(), &Paging::default())
        .await
        .unwrap();
    let health = sender.hooks.health(&subscriptions.items).await.unwrap();
    let counts = health
        .iter()
        .map(|health| health.map(|health| (health.delivered, health.attempts)));
    assert_eq!(Vec::from_iter(counts), [None, Some((15, 20))]);
    sender.stop().await;
}

on_every_engine!(pruning_deletes_old_finished_work_and_nothing_else);
async fn pruning_deletes_old_finished_work_and_nothing_else(db: &Database) {
    let options = Options::default().schedule([Duration::from_hours(1)]);
    let sender = Sender::start(db.options(), site(options)).await;
    let ((receiver, _), store) = (sender.receiver().await, sender.app().store());
    let delivered_event = sender.emit(1).await;
    sender.settle().await;
    let delivered = sender.newest().await.delivery.id;
    receiver.answer(500, "");
    sender.emit(2).await;
    sender.advance(Duration::from_hours(2)).await;
    sender.emit(3).await;
    sender.advance(Duration::from_secs(1)).await;
    receiver.answer(200, "");
    sender.emit_and_settle(4).await;

    store.prune(sender.app().clock().now()).await.unwrap();

    assert_eq!(sender.states().await, [Delivered, Pending, Failed]);
    assert!(store.event(&delivered_event).await.unwrap().is_none());
    assert_eq!(store.attempts(&delivered).await.unwrap(), []);
    for kept in sender.deliveries().await {
        assert!(sender.hooks.delivery(&admin(), &kept.id).await.is_ok());
    }
    sender.stop().await;
}

#[tokio::test]
async fn a_retention_prunes_by_itself() {
    let site = crate::support::site(|app| {
        app.set_retention(Duration::from_hours(24));
        Hooks::setup(app, events(), Options::default()).map(drop)
    });
    let sender = Sender::start(Database::memory().await.options(), site).await;
    let _receiver = sender.receiver().await;
    sender.emit(1).await;
    sender.advance(Duration::from_hours(23)).await;
    assert_eq!(sender.states().await, [Delivered]);

    sender.advance(Duration::from_hours(2)).await;
    let emptied = async { while !sender.states().await.is_empty() {} };
    tokio::time::timeout(Duration::from_mins(1), emptied)
        .await
        .unwrap();
}
