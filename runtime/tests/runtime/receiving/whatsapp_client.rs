//! The client, against a stand-in for the Graph API on loopback.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use serde_json::{Value, json};
use tokio::task::JoinSet;
use trilha::connections::Draft;
use trilha::inbox::{Sample, State};
use trilha::testing::{Receiver, TestApp, serve};
use trilha::whatsapp::{Client, Error, Media, Template, WHATSAPP};

use super::fixture::{NUMBER, send, send_texts, start, states, text, whatsapp_body};

const ACCEPTED: &str = r#"{"messaging_product":"whatsapp","messages":[{"id":"wamid.sent"}]}"#;

/// Each call: its method and address, and its body.
type Calls = Arc<Mutex<Vec<(String, Value)>>>;

struct Graph {
    calls: Calls,
    _server: JoinSet<()>,
}

impl Graph {
    /// It refuses a wrong token and unknown paths as Meta does. A file's first address has expired.
    async fn start(app: &TestApp, elsewhere: String) -> Self {
        let calls = Calls::default();
        let log = Arc::clone(&calls);
        let answer = move |method: Method, uri: Uri, headers: HeaderMap, body: String| {
            let mut log = log.lock().unwrap();
            log.push((format!("{method} {uri}"), body.parse().unwrap_or_default()));
            let file = format!(
                "http://{}/file/{}",
                headers["host"].to_str().unwrap(),
                log.len()
            );
            let is_json = headers
                .get("content-type")
                .is_some_and(|it| it == "application/json");
            let (status, body) = match uri.path() {
                _ if headers["authorization"] != "Bearer t0ken" => (401, error(190)),
                "/v26.0/100200300/messages" if is_json => (200, ACCEPTED.into()),
                "/v26.0/77" => (200, json!({"url": file, "file_size": "300000"}).to_string()),
                "/v26.0/78" => (200, json!({"url": elsewhere}).to_string()),
                "/file/1" => (404, String::new()),
                path if path.starts_with("/file/") => (200, "x".repeat(300_000)),
                _ => (400, error(100)),
            };
            std::future::ready((StatusCode::from_u16(status).unwrap(), body))
        };
        let (address, _server) = serve(Router::new().fallback(answer)).await;
        connect(app, &format!("http://{address}/v26.0")).await;
        Self { calls, _server }
    }

    fn calls(&self) -> Vec<(String, Value)> {
        self.calls.lock().unwrap().clone()
    }
}

fn error(code: i64) -> String {
    json!({"error": {"code": code, "message": "No", "type": "OAuthException"}}).to_string()
}

async fn connect(app: &TestApp, url: &str) {
    let draft = Draft::bearer("whatsapp", &format!("{url}/{NUMBER}/"), "t0ken");
    app.save_connection(draft).await;
}

fn media(id: &str) -> Media {
    Media {
        id: id.into(),
        ..Media::default()
    }
}

#[tokio::test]
async fn a_text_goes_to_a_number_however_it_is_written_or_to_a_user_id() {
    let (app, _) = start().await;
    let (graph, client) = (
        Graph::start(&app, String::new()).await,
        app.provided::<Client>(),
    );
    let recipients = [
        ("15555550123", "to", "+15555550123"),
        (" +1 (555) 555-0123\n", "to", "+15555550123"),
        ("BR.1349120865", "recipient", "BR.1349120865"),
    ];
    for (written, field, sent) in recipients {
        assert_eq!(
            client.send_text(written, "Olá \"1\"").await.unwrap().id,
            "wamid.sent"
        );
        let body = json!({
            "messaging_product": "whatsapp", "recipient_type": "individual", field: sent,
            "type": "text", "text": {"body": "Olá \"1\""},
        });
        let call = "POST /v26.0/100200300/messages".to_owned();
        assert_eq!(graph.calls().pop().unwrap(), (call, body));
    }
    client.send_text("1555", &"é".repeat(4096)).await.unwrap();
    for (to, text) in [
        ("", "a"),
        ("a name", "a"),
        ("011 5555", "a"),
        ("1", " "),
        ("1", &"a".repeat(4097)),
    ] {
        assert!(
            matches!(client.send_text(to, text).await, Err(Error::Invalid(_))),
            "{to}"
        );
    }
    assert_eq!(graph.calls().len(), 4);
}

#[tokio::test]
async fn a_template_carries_its_parameters() {
    let (app, _) = start().await;
    let (graph, client) = (
        Graph::start(&app, String::new()).await,
        app.provided::<Client>(),
    );
    let bare = Template::new("shipped", "pt-BR");
    let full = bare
        .clone()
        .header_image("9")
        .param("a")
        .named("day", "b")
        .quick_reply(1, "stop");
    for template in [bare, full] {
        client.send_template("1555", &template).await.unwrap();
    }
    let mut expected = json!({"name": "shipped", "language": {"code": "pt_BR"}});
    assert_eq!(graph.calls()[0].1["template"], expected);
    expected["components"] = json!([
        {"type": "header", "parameters": [{"type": "image", "image": {"id": "9"}}]},
        {"type": "body", "parameters": [
            {"type": "text", "text": "a"}, {"type": "text", "parameter_name": "day", "text": "b"},
        ]},
        {"type": "button", "sub_type": "quick_reply", "index": "1",
         "parameters": [{"type": "payload", "payload": "stop"}]},
    ]);
    assert_eq!(graph.calls()[1].1["template"], expected);
    assert_eq!(graph.calls()[1].1["type"], "template");
}

#[tokio::test]
async fn a_handler_marks_as_read_and_replies() {
    let (app, handlers) = start().await;
    let graph = Graph::start(&app, String::new()).await;
    handlers.set(async |run| {
        let (client, message) = run.message.unwrap();
        client.mark_read(&message).await?;
        client.reply(&message, "Hello").await?;
        Ok(())
    });
    send_texts(&app, &[("1555", "wamid.in")]).await;
    assert_eq!(states(&app).await, [State::Done]);
    let [(_, read), (_, reply)] = graph.calls().try_into().unwrap();
    assert_eq!(
        read,
        json!({"messaging_product": "whatsapp", "status": "read", "message_id": "wamid.in"})
    );
    assert_eq!(
        [&reply["to"], &reply["context"]["message_id"]],
        ["+1555", "wamid.in"]
    );
}

#[tokio::test]
async fn a_message_for_another_number_is_never_answered_from_ours() {
    let (app, handlers) = start().await;
    let (graph, shared) = (
        Graph::start(&app, String::new()).await,
        app.provided::<Client>(),
    );
    handlers.set(move |run| {
        let ((client, message), shared) = (run.message.unwrap(), shared.clone());
        async move {
            match &run.id[..] {
                "text" => drop(client.send_text(&message.from, "Hello").await?),
                "reply" => drop(shared.reply(&message, "Hello").await?),
                _ => shared.mark_read(&message).await?,
            }
            Ok(())
        }
    });
    let messages = ["text", "reply", "read"].map(|id| text("1555", id));
    let body = whatsapp_body(json!({"metadata": {"phone_number_id": "999"}, "messages": messages}));
    send(&app, &WHATSAPP, Sample::json(&body)).await;

    assert_eq!(states(&app).await, [State::Dead; 3]);
    for detail in app.inbox().await {
        assert!(detail.attempts[0].error.as_ref().unwrap().contains("`999`"));
    }
    assert_eq!(graph.calls(), []);
}

#[tokio::test]
async fn errors_are_told_apart_by_metas_code_and_say_whether_a_retry_can_help() {
    let ((app, _), meta) = (start().await, Receiver::start().await);
    let client: Client = app.provided();
    let unset = client.send_text("1555", "a").await.unwrap_err();
    assert!(unset.to_string().contains("`whatsapp` is not set up"));
    connect(&app, &meta.url()).await;
    let answers = [
        (400, error(131_047), "WindowClosed", false),
        (400, error(130_429), "RateLimited", true),
        (400, error(131_056), "RateLimited", true),
        (401, error(190), "Token", false),
        (401, error(0), "Token", false),
        (500, error(131_000), "Unavailable", true),
        (404, error(132_001), "Refused", false),
        (400, error(131_049), "Refused", false),
        (503, "<html>".into(), "Unavailable", true),
        (504, "<html>".into(), "Unconfirmed", false),
        (200, "{}".into(), "Unconfirmed", false),
    ];
    for (status, body, kind, can_retry) in answers.clone() {
        let status = StatusCode::from_u16(status).unwrap();
        meta.answer_with(move || std::future::ready((status, body.clone())));
        let error = client.send_text("1555", "a").await.unwrap_err();
        assert!(format!("{error:?}").starts_with(kind), "{error:?}");
        assert_eq!(error.can_retry(), can_retry, "{error:?}");
    }
    assert_eq!(meta.received().len(), answers.len(), "none was repeated");
    assert!(Error::WindowClosed.to_string().contains("send_template"));

    connect(&app, "https://unknown.test").await;
    let error = client.send_text("1555", "a").await.unwrap_err();
    assert!(
        matches!(error, Error::Unreachable(_)) && error.can_retry(),
        "{error:?}"
    );
}

#[tokio::test]
async fn a_send_that_timed_out_is_repeated_neither_by_the_client_nor_by_the_inbox() {
    let ((app, handlers), meta) = (start().await, Receiver::start().await);
    connect(&app, &meta.url()).await;
    meta.answer_with(std::future::pending::<()>);
    handlers.set(async |run| {
        let (client, message) = run.message.unwrap();
        Ok(client.reply(&message, "Hello").await.map(drop)?)
    });
    send_texts(&app, &[("1555", "wamid.in")]).await;
    meta.wait_for(1).await;
    app.app().clock().advance(Duration::from_secs(15));
    app.advance(Duration::from_hours(1)).await;

    let detail = app.inbox().await.remove(0);
    assert_eq!(
        (detail.entry.state, meta.received().len()),
        (State::Dead, 1)
    );
    assert!(
        detail.attempts[0]
            .error
            .as_ref()
            .unwrap()
            .contains("may or may not")
    );
}

#[tokio::test]
async fn a_file_is_looked_up_beside_the_number_and_again_if_its_address_expired() {
    let (app, _) = start().await;
    let (graph, client) = (
        Graph::start(&app, String::new()).await,
        app.provided::<Client>(),
    );
    let download = client.download(&media("77")).await.unwrap();
    assert_eq!(download.size(), Some(300_000));
    assert_eq!(download.bytes(300_000).await.unwrap().len(), 300_000);
    let lookup = "GET /v26.0/77?phone_number_id=100200300";
    let calls = Vec::from_iter(graph.calls().into_iter().map(|(call, _)| call));
    assert_eq!(calls, [lookup, "GET /file/1", lookup, "GET /file/3"]);

    let download = client.download(&media("77")).await.unwrap();
    assert!(matches!(
        download.bytes(299_999).await,
        Err(Error::Invalid(_))
    ));
    assert!(matches!(
        client.download(&media("../a?b")).await,
        Err(Error::Refused(_))
    ));
    assert!(
        graph
            .calls()
            .pop()
            .unwrap()
            .0
            .starts_with("GET /v26.0/..%2Fa%3Fb?")
    );
}

#[tokio::test]
async fn a_file_on_a_strangers_host_is_not_fetched() {
    let ((app, _), stranger) = (start().await, Receiver::start().await);
    let _graph = Graph::start(&app, stranger.url()).await;
    let fetched = app.provided::<Client>().download(&media("78")).await;
    assert!(matches!(fetched, Err(Error::Invalid(_))));
    assert!(stranger.received().is_empty());
}
