//! What goes on the wire, and to whom.

use futures_util::future::join_all;
use trilha::signature::verify;
use trilha::webhook::DeliveryState::Delivered;
use trilha::webhook::{Emission, NewSubscription, PAYLOAD_LIMIT};
use trilha::{Actor, Error};

use super::{Paid, Refunded, Sender, admin, secret};
use crate::support::{Database, Logs};

on_every_engine!(a_delivery_verifies_under_both_schemes);
async fn a_delivery_verifies_under_both_schemes(db: &Database) {
    let (sender, receiver, credentials) = Sender::subscribed(db).await;
    let event_id = sender.emit(7).await;
    sender.settle().await;

    let (got, stored) = (&receiver.received()[0], sender.newest().await);
    assert_eq!(
        verify(got.request(), secret(&credentials)).await.unwrap(),
        r#"{"order":7}"#
    );
    let standard = standardwebhooks::Webhook::new(secret(&credentials)).unwrap();
    assert!(standard.verify(&got.body, &got.headers).is_ok());
    assert!(standard.verify(b"{}", &got.headers).is_err());
    assert_eq!(got.header("content-type"), "application/json");
    assert_eq!(got.header("x-webhook-event"), "order.paid");
    assert_eq!(got.header("x-webhook-event-id"), event_id);
    assert_eq!(got.header("x-webhook-id"), stored.delivery.id);
    assert_eq!(got.header("webhook-id"), stored.delivery.id);
    assert_eq!(
        (stored.delivery.state, stored.attempts[0].status),
        (Delivered, Some(200))
    );
    sender.stop().await;
}

on_every_engine!(an_event_reaches_those_who_listen_to_it);
async fn an_event_reaches_those_who_listen_to_it(db: &Database) {
    let (sender, all, _) = Sender::subscribed(db).await;
    let events = Some(vec![" Order.Refunded".into(), "order.refunded".into()]);
    let (refunds, _) = sender
        .receiver_with(NewSubscription {
            events,
            ..Default::default()
        })
        .await;

    sender.emit(1).await;
    sender
        .hooks
        .emit(&Actor::system(), &Refunded)
        .await
        .unwrap();
    sender.settle().await;

    assert_eq!((all.received().len(), refunds.received().len()), (2, 1));
    assert_eq!(
        refunds.received()[0].header("x-webhook-event"),
        "order.refunded"
    );
    sender.stop().await;
}

on_every_engine!(a_payload_arrives_byte_for_byte);
async fn a_payload_arrives_byte_for_byte(db: &Database) {
    let (sender, receiver, _) = Sender::subscribed(db).await;
    let odd = " {\"z\":\t1.10 ,\r\n\"a\":123456789012345678901234567890,\"n\":\"\\u0000é\"}\n";
    let largest = format!("\"{}\"", "x".repeat(PAYLOAD_LIMIT - 2));
    receiver.answer(500, "");

    for payload in [odd.to_owned(), largest] {
        let event = Emission::raw("order.paid", payload.clone());
        sender.hooks.emit(&Actor::system(), event).await.unwrap();
        // The first attempt is sent from memory, and the second from the store.
        sender.advance(std::time::Duration::from_secs(70)).await;
        let same = receiver
            .received()
            .iter()
            .filter(|got| got.body == payload)
            .count();
        assert_eq!(same, 2);
    }
    sender.stop().await;
}

#[tokio::test]
async fn a_bad_emit_is_refused_and_stores_nothing() {
    let (sender, ..) = Sender::subscribed(&Database::memory().await).await;
    let emit = async |actor, event| sender.hooks.emit(&actor, event).await.unwrap_err();
    let (system, paid) = (Actor::system, || Emission::from(&Paid { order: 1 }));

    let unknown = emit(system(), Emission::raw("order.piad", "{}")).await;
    assert!(matches!(unknown, Error::UnknownEvent(name) if name == "order.piad"));
    for json in [&b"{"[..], b"", b"\"\xff\""] {
        assert_eq!(
            emit(system(), Emission::raw("order.paid", json))
                .await
                .status(),
            400
        );
    }
    let large = Emission::raw("order.paid", "1".repeat(PAYLOAD_LIMIT + 1));
    assert_eq!(emit(system(), large).await.status(), 413);
    assert_eq!(emit(system().for_tenant(""), paid()).await.status(), 422);
    assert_eq!(
        emit(system(), paid().idempotency_key("k".repeat(256)))
            .await
            .status(),
        422
    );
    assert_eq!(sender.states().await, []);
}

on_every_engine!(an_idempotency_key_makes_one_event_for_each_tenant);
async fn an_idempotency_key_makes_one_event_for_each_tenant(db: &Database) {
    let (sender, receiver, _) = Sender::subscribed(db).await;
    let emit = async |actor: Actor| {
        let event = Emission::from(&Paid { order: 1 }).idempotency_key("k");
        sender.hooks.emit(&actor, event).await.unwrap()
    };

    let together = join_all((0..20).map(|_| emit(Actor::system()))).await;
    let later = emit(Actor::system()).await;
    let of_a_tenant = emit(Actor::system().for_tenant("acme")).await;
    sender.settle().await;

    assert!(together.iter().all(|id| *id == later));
    assert_ne!(of_a_tenant, later);
    assert_eq!(receiver.received().len(), 1);
    sender.stop().await;
}

on_every_engine!(a_crowd_of_emits_is_delivered_once_each);
async fn a_crowd_of_emits_is_delivered_once_each(db: &Database) {
    let (sender, first, _) = Sender::subscribed(db).await;
    let (second, _) = sender.receiver().await;

    sender.emit_many(700).await;
    sender.settle().await;

    for receiver in [first, second] {
        let order = |got: &trilha::testing::Received| got.json()["order"].as_u64().unwrap();
        let mut orders: Vec<_> = receiver.received().iter().map(order).collect();
        orders.sort_unstable();
        assert_eq!(orders, Vec::from_iter(0..700));
    }
    let metrics = sender.get("/metrics").admin().send().await.text();
    assert!(metrics.contains("trilha_webhook_attempts_total{result=\"delivered\"} 1400\n"));
    assert!(metrics.contains("trilha_webhook_events_total{event=\"order.paid\"} 700\n"));
    assert!(metrics.contains("trilha_webhook_backlog 0\n"));
    sender.stop().await;
}

#[tokio::test]
async fn the_log_has_one_audit_line_an_action_and_no_payload_or_secret() {
    let (logs, sender) = (Logs::capture(), Sender::on(&Database::memory().await).await);
    let receiver = trilha::testing::Receiver::start().await;
    receiver.answer(500, "private-answer");
    let url = receiver.url().replace("//", "//user:private-password@");
    let credentials = sender
        .hooks
        .subscribe(&admin(), NewSubscription::to(url))
        .await
        .unwrap();

    let event = Emission::raw("order.paid", "\"private-payload\"");
    let id = sender
        .hooks
        .emit(&Actor::new("clerk\n7"), event)
        .await
        .unwrap();
    sender.settle().await;
    sender
        .hooks
        .revoke(&admin(), &credentials.id)
        .await
        .unwrap();

    let emitted = logs.lines_with(&id);
    assert!(
        emitted.len() == 1 && emitted[0].contains(r#"audit: action="emit order.paid""#),
        "{emitted:?}"
    );
    assert!(emitted[0].contains(r#"actor="clerk\n7""#));
    let managed = logs.lines_with(&format!("subject=\"{}\" actor=\"tester\"", credentials.id));
    assert_eq!(managed.len(), 2);
    for private in [
        "private-answer",
        "private-password",
        "private-payload",
        secret(&credentials),
    ] {
        assert_eq!(logs.lines_with(private), [""; 0]);
    }
}
