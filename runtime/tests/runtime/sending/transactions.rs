//! Emitting inside the app's own transaction.

use std::sync::atomic::{AtomicBool, Ordering};

use trilha::Actor;
use trilha::store::{JobStore, Lane, Pool, SqlStore};
use trilha::webhook::Options;

use super::{Paid, Sender, site};
use crate::support::Database;

async fn place_order(sender: &Sender, order: usize, commit: bool) {
    let (actor, event) = (Actor::system(), Paid { order });
    macro_rules! on {
        ($pool:expr) => {{
            let mut tx = $pool.begin().await.unwrap();
            sender.hooks.emit_in(&mut tx, &actor, &event).await.unwrap();
            sqlx::query("INSERT INTO orders VALUES (1)")
                .execute(&mut *tx)
                .await
                .unwrap();
            if commit {
                tx.commit().await
            } else {
                tx.rollback().await
            }
            .unwrap();
        }};
    }
    match sender.app().pool().unwrap() {
        Pool::Sqlite(pool) => on!(pool),
        Pool::Postgres(pool) => on!(pool),
    }
}

async fn only_the_committed_order_is_sent(sender: Sender) {
    let (receiver, _) = sender.receiver().await;
    sender.execute("CREATE TABLE orders (id BIGINT)").await;

    place_order(&sender, 1, false).await;
    place_order(&sender, 2, true).await;

    assert_eq!(receiver.wait_for(1).await[0].json()["order"], 2);
    sender.settle().await;
    assert_eq!(
        (receiver.received().len(), sender.deliveries().await.len()),
        (1, 1)
    );
    sender.stop().await;
}

on_every_engine!(an_event_exists_exactly_if_its_transaction_commits);
async fn an_event_exists_exactly_if_its_transaction_commits(db: &Database) {
    only_the_committed_order_is_sent(Sender::on(db).await).await;
}

on_every_engine!(the_app_can_hand_in_its_own_pool);
async fn the_app_can_hand_in_its_own_pool(db: &Database) {
    let owner = SqlStore::open(&db.url).await.unwrap();
    let mut site = site(Options::default());
    site.pool(owner.pool().clone());
    let settings = db.options().var("DATABASE_URL", "unused:");
    only_the_committed_order_is_sent(Sender::start(settings, site).await).await;
}

mod a_commit_notifies_every_replica {
    engine_test!(a_commit_notifies_every_replica, postgres);
}
async fn a_commit_notifies_every_replica(db: &Database) {
    let (sender, _receiver, credentials) = Sender::subscribed(db).await;
    sender.execute("CREATE TABLE orders (id BIGINT)").await;
    let (replica, heard) = (
        SqlStore::open(&db.url).await.unwrap(),
        AtomicBool::new(false),
    );
    let wake = |lane: Lane| {
        heard.fetch_or(lane.key() == credentials.id, Ordering::SeqCst);
    };
    // The replica may not be listening yet when the first orders are placed.
    let place_orders = async {
        for order in (0..2000).take_while(|_| !heard.load(Ordering::SeqCst)) {
            place_order(&sender, order, true).await;
        }
    };
    tokio::select! {
        () = place_orders => assert!(heard.load(Ordering::SeqCst)),
        failed = replica.listen(&wake) => panic!("{failed:?}"),
    }
    sender.stop().await;
}
