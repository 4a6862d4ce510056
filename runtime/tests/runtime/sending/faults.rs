//! A store that refuses, and a worker that panics.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use trilha::queue::{Limits, Worker};
use trilha::store::{Arrival, Attempt, Claimed, InboxState, Lane, Outcome};
use trilha::webhook::DeliveryState::{Delivered, Pending};
use trilha::{Actor, Error};

use super::{Paid, Sender};
use crate::support::{Database, site};

const HIDE_ATTEMPTS: &str = "ALTER TABLE trilha_attempts RENAME TO hidden";
const RESTORE_ATTEMPTS: &str = "ALTER TABLE hidden RENAME TO trilha_attempts";

on_every_engine!(nothing_unstored_is_acknowledged_and_work_resumes_unaided);
async fn nothing_unstored_is_acknowledged_and_work_resumes_unaided(db: &Database) {
    let (sender, receiver, _) = Sender::subscribed(db).await;
    let health = async || sender.get("/healthz").send().await.status;

    sender.break_storage().await;
    let refused = sender
        .hooks
        .emit(&Actor::system(), &Paid { order: 1 })
        .await;
    assert!(matches!(refused, Err(Error::Storage(_))));
    assert_eq!(health().await, 503);

    sender.mend_storage().await;
    sender.emit(2).await;
    assert_eq!(receiver.wait_for(1).await[0].json()["order"], 2);
    assert_eq!(health().await, 200);
    sender.stop().await;
}

on_every_engine!(a_result_that_is_recorded_late_is_not_sent_twice);
async fn a_result_that_is_recorded_late_is_not_sent_twice(db: &Database) {
    let (sender, receiver, _) = Sender::subscribed(db).await;
    sender.execute(HIDE_ATTEMPTS).await;
    sender.emit(1).await;
    sender.advance(Duration::from_secs(10)).await;
    sender.execute(RESTORE_ATTEMPTS).await;
    assert_eq!(sender.states().await, [Pending]);

    sender.advance(Duration::from_secs(1)).await;
    assert_eq!(
        (sender.states().await, receiver.received().len()),
        (vec![Delivered], 1)
    );
    sender.stop().await;
}

on_every_engine!(a_result_that_cannot_be_recorded_is_sent_again_slowly_and_not_for_ever);
async fn a_result_that_cannot_be_recorded_is_sent_again_slowly_and_not_for_ever(db: &Database) {
    let (sender, receiver, _) = Sender::subscribed(db).await;
    sender.execute(HIDE_ATTEMPTS).await;
    sender.emit(1).await;
    for _ in 0..19 {
        sender.advance(Duration::from_secs(1)).await;
    }
    assert_eq!(receiver.received().len(), 1);
    for _ in 0..70 {
        sender.advance(Duration::from_secs(21)).await;
    }
    assert_eq!(receiver.received().len(), 20);
    sender.stop().await;
}

mod work_resumes_after_the_server_drops_every_connection {
    engine_test!(
        work_resumes_after_the_server_drops_every_connection,
        postgres
    );
}
async fn work_resumes_after_the_server_drops_every_connection(db: &Database) {
    let name = trilha::store::new_id("app");
    let settings = db.options().var(
        "DATABASE_URL",
        &format!("{}&application_name={name}", db.url),
    );
    let sender = Sender::start(settings, super::site(Default::default())).await;
    let (receiver, _) = sender.receiver().await;
    let others = format!("application_name = '{name}' AND pid <> pg_backend_pid()");
    sender
        .execute(&format!(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}"
        ))
        .await;

    sender.emit(1).await;

    receiver.wait_for(1).await;
    sender.stop().await;
}

struct PanicsOnce(AtomicUsize);

#[async_trait::async_trait]
impl Worker for PanicsOnce {
    fn limits(&self) -> Limits {
        Limits {
            lane_start: 1,
            lane_max: 1,
            jobs: 1,
            bytes: 1,
        }
    }

    async fn run(&self, _: &Claimed) -> Result<(Option<Attempt>, Outcome), Error> {
        assert!(
            self.0.fetch_add(1, Ordering::SeqCst) > 0,
            "the first run panics"
        );
        Ok((None, Outcome::Done))
    }
}

on_every_engine!(the_job_of_a_worker_that_panicked_is_taken_up_again);
async fn the_job_of_a_worker_that_panicked_is_taken_up_again(db: &Database) {
    let site = site(|app| {
        app.add_worker("fragile", PanicsOnce(AtomicUsize::new(0)));
        Ok(())
    });
    let app = db.options().start(site).await;
    let arrival = Arrival {
        id: "inb_1".into(),
        provider: "fragile".into(),
        event_id: "1".into(),
        event_type: String::new(),
        lane: Lane::unordered("fragile", ""),
        context: String::new(),
        body: "{}".into(),
    };
    let state = async || {
        app.app()
            .store()
            .inbox_entry("inb_1")
            .await
            .unwrap()
            .unwrap()
            .0
            .state
    };

    app.app().queue().receive(vec![arrival]).await.unwrap();
    app.settle().await;
    assert_eq!(state().await, InboxState::Pending);
    app.advance(Duration::from_secs(25)).await;

    assert_eq!(state().await, InboxState::Done);
    app.stop().await;
}
