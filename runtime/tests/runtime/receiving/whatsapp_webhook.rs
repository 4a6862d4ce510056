//! WhatsApp's handshake, batches and order.

use std::time::Duration;

use serde_json::{Value, json};
use trilha::Secret;
use trilha::connections::Draft;
use trilha::inbox::{HANDLER_TIMEOUT, Sample, State};
use trilha::whatsapp::{WHATSAPP, verify_token};

use super::fixture::{SECRET, send, send_texts, start, start_with, states, text, whatsapp_body};
use crate::support::Database;

#[tokio::test]
async fn the_handshake_echoes_the_challenge_to_the_derived_token_alone() {
    let (app, _) = start().await;
    app.save_connection(Draft::signing("whatsapp", "meta-example-secret"))
        .await;
    // printf trilha/whatsapp/verify-token | openssl dgst -sha256 -hmac meta-example-secret
    let token = "24d5a456d542c1ec0f4779c9caff3b17";
    let previous = verify_token(&Secret::new(SECRET));
    let queries = [
        (format!("hub.mode=subscribe&hub.verify_token={token}"), 200),
        (
            format!("hub.mode=subscribe&hub.verify_token={token}%0A"),
            200,
        ),
        (
            format!("hub.mode=subscribe&hub.verify_token={previous}"),
            200,
        ),
        (
            format!("hub.mode=unsubscribe&hub.verify_token={token}"),
            403,
        ),
        (
            "hub.mode=subscribe&hub.verify_token=meta-example-secret".into(),
            403,
        ),
        ("hub.mode=subscribe&hub.verify_token=".into(), 403),
        ("hub.mode=subscribe".into(), 403),
    ];
    for (query, status) in queries {
        let path = format!("/webhooks/whatsapp?{query}&hub.challenge=%3Cb%3E1");
        let reply = app.get(&path).send().await;
        assert_eq!(reply.status, status, "{query}");
        assert_eq!(reply.text(), if status == 200 { "<b>1" } else { "" });
        assert!(!reply.header("content-type").contains("html"));
    }
}

on_every_engine!(every_update_of_a_batch_is_handled_once_though_some_come_again);
async fn every_update_of_a_batch_is_handled_once_though_some_come_again(db: &Database) {
    let (app, handlers) = start_with(db.options()).await;
    let change = |field: &str, value: Value| json!({"field": field, "value": value});
    let status = |status: &str| json!({"id": "out", "status": status});
    let read_by =
        |member: &str| json!({"id": "out", "status": "read", "participant_recipient_id": member});
    let mut body = json!({"entry": [
        {"id": "1", "changes": [
            change("messages", json!({"messages": [text("1", "a"), text("2", "b"), text("1", "a")]})),
            change("messages", json!({"statuses": [status("sent"), status("delivered")]})),
        ]},
        {"id": "2", "time": 1, "changes": [
            change("messages", json!({"messages": [text("3", "c")], "statuses": [read_by("1"), read_by("2")]})),
            change("calls", json!({"statuses": [status("RINGING")]})),
        ]},
    ]});
    assert_eq!(send(&app, &WHATSAPP, Sample::json(&body)).await, 200);
    body["entry"][0]["changes"][0]["value"]["messages"][1] = text("2", "d");
    assert_eq!(send(&app, &WHATSAPP, Sample::json(&body)).await, 200);

    let inbox = app.inbox().await;
    let mut handled = handlers.ids();
    handled.sort();
    assert_eq!(
        handled,
        [
            "a",
            "b",
            "c",
            "calls",
            "d",
            "delivered",
            "read",
            "read",
            "sent"
        ]
    );
    let entry = |n: usize| [&inbox[n].entry.event_id, &inbox[n].entry.event_type];
    assert_eq!(
        [entry(0), entry(2)],
        [["a", "message.text"], ["out:sent", "status.sent"]]
    );
    let data: Value = serde_json::from_str(inbox[0].data.get()).unwrap();
    assert_eq!(
        [&data["from"], &data["kind"], &data["text"]],
        ["1", "text", "hi"]
    );
    app.stop().await;
}

on_every_engine!(a_batch_of_a_thousand_keeps_each_senders_order);
async fn a_batch_of_a_thousand_keeps_each_senders_order(db: &Database) {
    let (app, handlers) = start_with(db.options()).await;
    // Ids that sort against their order of arrival.
    let texts = (0..1000)
        .rev()
        .map(|n| (format!("{:02}", n % 25), format!("{:02}-{n:03}", n % 25)));
    let texts = Vec::from_iter(texts);
    send_texts(
        &app,
        &Vec::from_iter(texts.iter().map(|(a, b)| (&a[..], &b[..]))),
    )
    .await;
    app.settle().await;

    let (mut handled, mut sent) = (
        handlers.ids(),
        Vec::from_iter(texts.into_iter().map(|it| it.1)),
    );
    for ids in [&mut handled, &mut sent] {
        ids.sort_by(|a, b| a[..2].cmp(&b[..2]));
    }
    assert_eq!(handled, sent);
    app.stop().await;
}

on_every_engine!(a_slow_message_holds_up_its_own_sender_alone);
async fn a_slow_message_holds_up_its_own_sender_alone(db: &Database) {
    let (app, handlers) = start_with(db.options()).await;
    handlers.set(async |run| match &run.id[..] {
        "slow" => std::future::pending().await,
        _ => Ok(()),
    });
    send_texts(&app, &[("551", "slow"), ("551", "behind")]).await;
    handlers.wait_for(1).await;
    send_texts(&app, &[("552", "x"), ("552", "y"), ("552", "z")]).await;
    handlers.wait_for(4).await;
    assert_eq!(handlers.ids(), ["slow", "x", "y", "z"]);

    app.app().clock().advance(HANDLER_TIMEOUT);
    app.settle().await;
    assert_eq!(handlers.ids()[4..], ["behind"]);
    app.stop().await;
}

on_every_engine!(a_failing_message_holds_its_senders_line_for_a_minute_at_most);
async fn a_failing_message_holds_its_senders_line_for_a_minute_at_most(db: &Database) {
    let (app, handlers) = start_with(db.options()).await;
    handlers.fail("bad");
    send_texts(&app, &[("551", "bad"), ("551", "second")]).await;
    for second in 1..=60 {
        app.advance(Duration::from_secs(1)).await;
        if second == 45 {
            send_texts(&app, &[("551", "third")]).await;
            assert_eq!(states(&app).await, [State::Pending; 3]);
        }
    }
    send_texts(&app, &[("551", "fourth")]).await;
    app.settle().await;
    assert!(
        handlers
            .ids()
            .ends_with(&["bad", "second", "third", "fourth"].map(String::from))
    );

    handlers.fail("");
    app.advance(Duration::from_mins(2)).await;
    assert_eq!(states(&app).await, [State::Done; 4]);
    app.stop().await;
}

#[tokio::test]
async fn a_sender_is_one_line_with_or_without_their_phone_number() {
    let (app, handlers) = start().await;
    handlers.fail("shown");
    let shown = json!({"id": "shown", "from": "551", "from_user_id": "BR.7"});
    let hidden = json!({"id": "hidden", "from_user_id": "BR.7"});
    let body = whatsapp_body(json!({"messages": [shown, hidden]}));
    send(&app, &WHATSAPP, Sample::json(&body)).await;
    app.settle().await;

    handlers.fail("");
    app.advance(Duration::from_secs(2)).await;
    assert_eq!(handlers.ids(), ["shown", "shown", "hidden"]);
}
