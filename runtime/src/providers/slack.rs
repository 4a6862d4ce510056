use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use serde_json::json;

use crate::Secret;
use crate::inbox::{Incoming, Item, Provider, Reading, Sample, Unreadable};
use crate::signature::{Part, Scheme, Source};

const SCHEME: Scheme = Scheme {
    signature: Source::header(&["x-slack-signature"]).after("v0="),
    timestamp: Some(Source::header(&["x-slack-request-timestamp"])),
    signed: &[
        Part::Text("v0:"),
        Part::Timestamp,
        Part::Text(":"),
        Part::Body,
    ],
    ..Scheme::BODY
};

/// Slack's events, slash commands and interactions, at one address. The type is the event's
/// (`app_mention`), the command (`/deploy`) or the interaction's (`block_actions`).
///
/// Commands and interactions have their `trigger_id` as the id, else the body's hash. The answer to
/// Slack is always empty: a handler replies through the payload's `response_url`.
pub const SLACK: Provider = Provider {
    handshake: Some(certificate_check),
    hint: |lang| {
        lang.pick(
            "The signing secret, from your Slack app's Basic Information. Save it first, then give \
             the address as the Request URL of events, commands and interactivity.",
            "O signing secret, em Basic Information do seu app do Slack. Salve-o primeiro e depois \
             informe o endereço como Request URL de eventos, comandos e interações.",
        )
    },
    sample: Some(sample),
    ..Provider::new("slack", SCHEME, read)
};

/// Slack checks the certificate with a form that it may leave unsigned.
fn certificate_check(_: &Parts, body: &[u8], _: &[Secret]) -> Option<Response> {
    // Inside JSON, these bytes could be anyone's message.
    let is_form = body.first().is_some_and(u8::is_ascii_alphabetic);
    let mut fields = body.split(|byte| *byte == b'&');
    (is_form && fields.any(|field| field == b"ssl_check=1")).then(|| StatusCode::OK.into_response())
}

fn read(incoming: &Incoming) -> Result<Reading, Unreadable> {
    let json = incoming.json()?;
    if incoming.is_form() {
        let [trigger, command, kind] = json.fields(["trigger_id", "command", "type"]);
        let id = trigger.text().unwrap_or_else(|| incoming.body_hash());
        return Ok(Item::new(Some(id), command.text().or(kind.text()))?.into());
    }
    let [kind, challenge, id, event, time] =
        json.fields(["type", "challenge", "event_id", "event", "event_time"]);
    let kind = kind.text();
    let item = match kind.as_deref() {
        Some("url_verification") => {
            return challenge
                .text()
                .map(Reading::Answer)
                .ok_or(Unreadable::Body);
        }
        Some("app_rate_limited") => Item::new(Some(incoming.body_hash()), kind)?,
        _ => Item::new(id.text(), event.get("type").text().or(kind))?,
    };
    let at = time.time();
    Ok(Item { at, ..item }.into())
}

fn sample(id: &str, at: Timestamp) -> Sample {
    Sample::json(&json!({
        "type": "event_callback",
        "event_id": id,
        "event_time": at.as_second(),
        "team_id": "T0SAMPLE",
        "event": {
            "type": "app_mention", "user": "U0SAMPLE", "channel": "C0SAMPLE",
            "text": "Hello from the inbox screen",
        },
    }))
}
