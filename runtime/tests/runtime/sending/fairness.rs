//! A slow endpoint delays nobody else.

use std::time::Duration;

use trilha::Actor;
use trilha::testing::Receiver;
use trilha::webhook::{NewSubscription, Options};

use super::{Refunded, Sender, admin, hang, site};
use crate::support::Database;

on_every_engine!(hung_endpoints_with_a_backlog_do_not_hold_up_a_healthy_one_on_their_host);
async fn hung_endpoints_with_a_backlog_do_not_hold_up_a_healthy_one_on_their_host(db: &Database) {
    // No attempt times out, so the healthy delivery cannot be using a place that one freed.
    let options = Options::default().timeout(Duration::from_hours(1));
    let (sender, hung) = (
        Sender::start(db.options(), site(options)).await,
        Receiver::start().await,
    );
    let release = hang(&hung);
    let listening_to = |event: &str| NewSubscription {
        events: Some(vec![event.into()]),
        ..NewSubscription::to(hung.url())
    };
    for _ in 0..20 {
        sender
            .hooks
            .subscribe(&admin(), listening_to("order.paid"))
            .await
            .unwrap();
    }
    let (healthy, _) = sender.receiver_with(listening_to("order.refunded")).await;
    sender.emit_many(500).await;
    hung.wait_for(40).await;

    sender
        .hooks
        .emit(&Actor::system(), &Refunded)
        .await
        .unwrap();

    healthy.wait_for(1).await;
    assert_eq!(hung.received().len(), 40);
    release.send_replace(true);
    sender.stop().await;
}
