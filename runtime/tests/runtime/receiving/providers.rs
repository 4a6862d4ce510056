//! Each provider's signatures, handshakes and content types. The vectors were checked with the
//! providers' own libraries.

use std::time::Duration;

use serde_json::{Value, json};
use trilha::connections::Draft;
use trilha::inbox::{Provider, Sample};
use trilha::providers::{GITHUB, SHOPIFY, SLACK, STANDARD, STRIPE};
use trilha::testing::{Reply, TestApp, TestOptions};
use trilha::whatsapp::WHATSAPP;
use trilha::{Clock, Timestamp};

use super::fixture::{Handlers, SECRET, send, start, start_with};

const FORM: &str = "application/x-www-form-urlencoded";
const STRIPE_BODY: &str = r#"{"id":"evt_1","object":"event","type":"invoice.paid"}"#;
const STRIPE_MAC: &str = "16a36fde7ffebf61ef88822ef4b990a3a620fc3b64847e93bebc77c2963fa672";
const STANDARD_SECRET: &str = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=";
const STANDARD_BODY: &str = r#"{"type":"user.created","data":{"name":"Zoë"}}"#;
const STANDARD_V1: &str = "v1,/kH5bv/4/66vLeTwwL2zyvcLrLVHGYP5p4CR/WRUc4Q=";

/// An app whose clock stands `late` seconds after the vectors' time.
async fn app_at(late: i64, provider: &Provider, secret: &str) -> TestApp {
    let clock = Clock::frozen_at(Timestamp::from_second(1_800_000_000 + late).unwrap());
    let app = TestOptions::default()
        .clock(clock)
        .start(Handlers::new().site())
        .await;
    app.save_connection(Draft::signing(provider.name, secret))
        .await;
    app
}

async fn post(app: &TestApp, provider: &Provider, headers: &[(&str, &str)], body: &str) -> Reply {
    let request = app.post(&provider.path()).body(body.to_owned());
    let request = headers
        .iter()
        .fold(request, |it, (name, value)| it.header(name, value));
    request.send().await
}

#[tokio::test]
async fn every_vector_is_accepted_and_refused_with_a_changed_body() {
    let stripe = format!("t=1800000000,v1={STRIPE_MAC}");
    let public_key = "whpk_Kay64UG8yvCyLhqU000LxzYeUm0L/hLIl5S8kyKWbdc=";
    let with_endpoint = format!("{public_key} ep_1");
    #[rustfmt::skip]
    let vectors = [
        // Meta's two bodies are signed well, but are no webhook's.
        (WHATSAPP, 400, "meta-example-secret", r#"{"body":"caf\u00e9 \ud83d\ude00 a\/b"}"#,
         "sha256=6d1a1e93a1c1cca974faa90e8d9ab7fff38a756d04e44f5a3c55857f6d0d57ad"),
        (WHATSAPP, 400, "meta-example-secret", r#"{"body":"café 😀 a/b"}"#,
         "sha256=94cf629f1c371e668df2aa3492850e4b54da3d0dffc7954230ebdf42ad99c55a"),
        (STRIPE, 200, "whsec_stripeExample", STRIPE_BODY, &stripe),
        (GITHUB, 200, "github-example-secret", r#"{"zen":"Grüße 世界","hook_id":1}"#,
         "sha256=c97539cc484ac92664877b2aa34a83d9bdd7e2a556f8d98f98cb46ed55adad4b"),
        (GITHUB, 200, "github-example-secret", "payload=%7B%22zen%22%3A%22a+b%22%7D",
         "sha256=c8da2802ebbe0f6f1b3d1429c678aca880b0c97a84b36830c063b5a47fadf21a"),
        (SLACK, 200, "slack-example-secret", r#"{"type":"url_verification","challenge":"abc123"}"#,
         "v0=a36ec4104bbdc6935fb96b6577581416e25bf85babacefef92ea54650a18ced3"),
        (SLACK, 200, "slack-example-secret", "command=%2Fecho&text=caf%C3%A9+ok",
         "v0=9e474e4b239de121da2626370cda80c306a76a5114dbb6d9081cdda5015b24a2"),
        (SHOPIFY, 200, "shopify-example-secret", r#"{"id":1,"note":"naïve"}"#,
         "vF5J/l3y/f4vLPK/ktU96COA8Bp7hbNosG4+1VixUHo="),
        (STANDARD, 200, STANDARD_SECRET, STANDARD_BODY, STANDARD_V1),
        (STANDARD, 200, public_key, STANDARD_BODY,
         "v1a,ZTGma7PuTuE8D9rnbhJULNAw0ygFCtu4mBW04RXhnhaLeE+PhHFB8WwHpJc6FejVLoRGmGYYxJocqedLgyPEAg=="),
        (STANDARD, 200, &with_endpoint, STANDARD_BODY,
         "v2a,IvY/dUS9GeUcs1oaL/UeLoP6Iz365lEmtjuhCayTBmurcBXh8XgQlmahpHcw4Pj00T85Nu2muF28bfQOFy+ABw=="),
    ];
    for (provider, status, secret, body, signature) in vectors {
        let header = match provider.name {
            "stripe" => "Stripe-Signature",
            "slack" => "X-Slack-Signature",
            "shopify" => "X-Shopify-Hmac-Sha256",
            "standard" => "Webhook-Signature",
            _ => "X-Hub-Signature-256",
        };
        let headers = [
            (header, signature),
            (
                "content-type",
                if body.starts_with('{') {
                    "application/json"
                } else {
                    FORM
                },
            ),
            ("x-slack-request-timestamp", "1800000000"),
            ("webhook-timestamp", "1800000000"),
            ("webhook-id", "msg_1"),
            ("x-github-delivery", "1"),
            ("x-shopify-webhook-id", "1"),
        ];
        let signs_time = ["stripe", "slack", "standard"].contains(&provider.name);
        let out_of_time = if signs_time { 401 } else { status };
        for (late, status) in [
            (300, status),
            (-300, status),
            (301, out_of_time),
            (-301, out_of_time),
        ] {
            let app = app_at(late, &provider, secret).await;
            let reply = post(&app, &provider, &headers, body).await;
            assert_eq!(reply.status, status, "{signature} at {late}");
            let changed = post(&app, &provider, &headers, &format!("{body} ")).await;
            assert_eq!(changed.status, 401, "{signature}");
        }
    }
}

#[tokio::test]
async fn stripe_needs_one_good_v1_among_whatever_else_is_in_the_header() {
    let app = app_at(0, &STRIPE, "whsec_stripeExample").await;
    let other = "0".repeat(64);
    let headers = [
        (
            format!("t=1800000000,v1={other},v1={STRIPE_MAC},v0={other}"),
            200,
        ),
        (
            format!("secret=x, v1=zz, v1={STRIPE_MAC}, t=1800000000,,"),
            200,
        ),
        (format!("t=1800000000,v0={STRIPE_MAC}"), 401),
        (format!("t=1800000001,v1={STRIPE_MAC}"), 401),
        (format!("t=1800000000,v1={}", &STRIPE_MAC[..62]), 401),
        (format!("t=-9223372036854775808,v1={STRIPE_MAC}"), 401),
        (format!("v1={STRIPE_MAC}"), 401),
        ("t=1800000000,v1=".to_owned(), 401),
    ];
    for (header, status) in headers {
        let reply = post(&app, &STRIPE, &[("stripe-signature", &header)], STRIPE_BODY).await;
        assert_eq!(reply.status, status, "{header}");
    }
}

#[tokio::test]
async fn standard_webhooks_are_taken_under_svixs_names_and_only_under_their_signed_id() {
    let app = app_at(0, &STANDARD, STANDARD_SECRET).await;
    let several = format!("v9,abc v1,AAAA {STANDARD_V1}");
    let svix = [
        ("svix-id", "msg_1"),
        ("svix-timestamp", "1800000000"),
        ("svix-signature", &several),
    ];
    assert_eq!(
        post(&app, &STANDARD, &svix, STANDARD_BODY).await.status,
        200
    );
    let renamed = [&svix[..], &[("webhook-id", "msg_2")]].concat();
    assert_eq!(
        post(&app, &STANDARD, &renamed, STANDARD_BODY).await.status,
        401
    );

    let inbox = app.inbox().await;
    assert_eq!(inbox.len(), 1);
    assert_eq!(
        [&inbox[0].entry.event_id, &inbox[0].entry.event_type],
        ["msg_1", "user.created"]
    );
}

#[tokio::test]
async fn a_standard_challenge_is_answered_and_is_no_event() {
    let app = app_at(0, &STANDARD, STANDARD_SECRET).await;
    let challenge = [(
        "webhook-challenge",
        "QEFCQ0RFRkdISUpLTE1OT1BRUlNUVVZXWFlaW1xdXl8=",
    )];
    let reply = post(&app, &STANDARD, &challenge, "").await;
    let answer = reply.header("webhook-challenge-response");
    assert_eq!(answer, "v1,UtR2ZJqn0dH0EFP5Q4UT7rFLHmxohCTGjS4uuW4hHL8=");
    assert!(app.inbox().await.is_empty());
}

#[tokio::test]
async fn a_standard_webhook_need_not_be_json() {
    let (app, _) = start().await;
    let sample = Sample::new("application/xml", "<paid/>").header("webhook-id", "msg_1");
    assert_eq!(send(&app, &STANDARD, sample).await, 200);
    assert_eq!(app.inbox().await[0].data.get(), r#""<paid/>""#);
}

#[tokio::test]
async fn githubs_form_and_json_read_the_same() {
    let (app, handlers) = start().await;
    let json = r#"{"action":"opened","title":"1+1 é 2 & 100%"}"#;
    let form = serde_html_form::to_string([("payload", json)]).unwrap();
    let bodies = [("application/json", json), (FORM, &form), (FORM, json)];
    for (id, (content_type, body)) in bodies.into_iter().enumerate() {
        let sample = Sample::new(content_type, body.to_owned()).header("x-github-event", "issues");
        send(
            &app,
            &GITHUB,
            sample.header("x-github-delivery", &id.to_string()),
        )
        .await;
        assert_eq!(app.inbox().await[id].data.get(), json);
        let event = handlers.last_event();
        assert_eq!(
            (&event.event_type[..], &event.body[..]),
            ("issues.opened", body.as_bytes())
        );
        assert_eq!(event.json::<Value>().unwrap()["title"], "1+1 é 2 & 100%");
    }
}

#[tokio::test]
async fn a_replay_under_another_unsigned_id_has_the_same_body_hash() {
    let (app, handlers) = start().await;
    for id in ["1", "2"] {
        send(
            &app,
            &GITHUB,
            Sample::json(&json!({})).header("x-github-delivery", id),
        )
        .await;
        app.settle().await;
        let sha256 = "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a";
        assert_eq!(handlers.last_event().body_hash(), sha256);
    }
}

#[tokio::test]
async fn slacks_handshakes_are_answered_and_are_no_events() {
    let (app, _) = start().await;
    let handshake = Sample::json(&json!({"type": "url_verification", "challenge": "<abc>"}));
    let reply = app.webhook(&SLACK, SECRET, handshake.clone()).send().await;
    assert_eq!(reply.text(), "<abc>");
    assert!(reply.header("content-type").starts_with("text/plain"));
    assert_eq!(
        app.webhook(&SLACK, "another", handshake)
            .send()
            .await
            .status,
        401
    );

    let check = [("content-type", FORM)];
    assert_eq!(
        post(&app, &SLACK, &check, "token=x&ssl_check=1")
            .await
            .status,
        200
    );
    assert!(app.inbox().await.is_empty());

    let lookalike = json!({"event_id": "1", "event": {"text": "&ssl_check=1&"}});
    send(&app, &SLACK, Sample::json(&lookalike)).await;
    assert_eq!(app.inbox().await.len(), 1);
}

#[tokio::test]
async fn slacks_commands_and_interactions_are_events_with_an_empty_answer() {
    let (app, handlers) = start().await;
    let form =
        |fields: &[(&str, &str)]| Sample::new(FORM, serde_html_form::to_string(fields).unwrap());
    let requests = [
        (
            form(&[
                ("command", "/echo"),
                ("text", "café ok"),
                ("trigger_id", "t1"),
            ]),
            "/echo",
            "t1",
        ),
        (
            form(&[("payload", r#"{"type":"shortcut","trigger_id":"t2"}"#)]),
            "shortcut",
            "t2",
        ),
        (
            form(&[("payload", r#"{"type":"view_closed"}"#)]),
            "view_closed",
            "",
        ),
        (
            Sample::json(&json!({"type": "app_rate_limited"})),
            "app_rate_limited",
            "",
        ),
    ];
    for (sample, event_type, id) in requests {
        for _ in 0..2 {
            let reply = app.webhook(&SLACK, SECRET, sample.clone()).send().await;
            assert_eq!((reply.status.as_u16(), reply.body.len()), (200, 0));
            app.advance(Duration::from_secs(1)).await;
        }
        let event = handlers.last_event();
        assert_eq!(event.event_type, event_type);
        assert_eq!(
            event.id,
            if id.is_empty() {
                event.body_hash()
            } else {
                id.into()
            }
        );
    }
    let inbox = app.inbox().await;
    assert_eq!(inbox.len(), 4);
    assert!(inbox[0].data.get().contains(r#""text":"café ok""#));
}

#[tokio::test]
async fn shopify_is_taken_under_its_newer_header_names() {
    let clock = Clock::frozen_at(Timestamp::UNIX_EPOCH);
    let (app, handlers) = start_with(TestOptions::default().clock(clock)).await;
    app.save_connection(Draft::signing("shopify", "shopify-example-secret"))
        .await;
    let headers = [
        (
            "Shopify-Hmac-Sha256",
            "vF5J/l3y/f4vLPK/ktU96COA8Bp7hbNosG4+1VixUHo=",
        ),
        ("Shopify-Webhook-Id", "w1"),
        ("Shopify-Topic", "orders/paid"),
        ("Shopify-Shop-Domain", "a.myshopify.com"),
        ("Cookie", "not kept"),
    ];
    post(&app, &SHOPIFY, &headers, r#"{"id":1,"note":"naïve"}"#).await;
    app.settle().await;
    let event = handlers.last_event();
    assert_eq!([&event.id, &event.event_type], ["w1", "orders/paid"]);
    assert_eq!(
        event.header("X-Shopify-Shop-Domain").unwrap(),
        "a.myshopify.com"
    );
    assert_eq!(event.header("cookie"), None);
}
