//! The `webhooks` section: what a subscriber is sent.

use serde_json::{Value, json};

use super::operation::{JSON, documented};
use super::parameters::parameter;
use crate::signature::{
    HEADER_EVENT, HEADER_EVENT_ID, HEADER_ID, HEADER_SIGNATURE, HEADER_SIGNATURE_NEXT,
    HEADER_TIMESTAMP,
};

const SECONDS: &str = "^[0-9]+$";
const HMAC: &str = "^sha256=[0-9a-f]{64}$";

/// Each header's name, whether every delivery has it, its pattern, and what it is.
const HEADERS: [(&str, bool, &str, &str); 8] = [
    (
        HEADER_ID,
        true,
        "^dlv_",
        "The delivery's id, the same on each of its attempts.",
    ),
    (
        HEADER_EVENT_ID,
        true,
        "^evt_",
        "The event's id, the same across subscriptions and manual retries.",
    ),
    (
        HEADER_TIMESTAMP,
        true,
        SECONDS,
        "The attempt's time, in Unix seconds.",
    ),
    (
        HEADER_SIGNATURE,
        false,
        HMAC,
        "HMAC-SHA256 of `timestamp.body`. Absent if the subscription signs with Ed25519.",
    ),
    (
        HEADER_SIGNATURE_NEXT,
        false,
        HMAC,
        "The same under the new secret, while a rotation's overlap lasts.",
    ),
    (
        "webhook-id",
        true,
        "^dlv_",
        "Standard Webhooks: the delivery's id.",
    ),
    (
        "webhook-timestamp",
        true,
        SECONDS,
        "Standard Webhooks: the attempt's time.",
    ),
    (
        "webhook-signature",
        true,
        "^v(1|2a),",
        "Standard Webhooks: one signature for each secret in use, with spaces between.",
    ),
];

pub fn delivery(name: &str, doc: &str, payload: Value) -> Value {
    let event = json!({ "type": "string", "const": name, "description": "The event's name." });
    let mut headers = vec![parameter("header", HEADER_EVENT, true, &event)];
    headers.extend(HEADERS.map(|(name, is_required, pattern, description)| {
        let schema = json!({ "type": "string", "pattern": pattern, "description": description });
        parameter("header", name, is_required, &schema)
    }));
    let mut post = documented(doc);
    post["parameters"] = headers.into();
    post["requestBody"] = json!({ "required": true, "content": { JSON: { "schema": payload } } });
    post["responses"] = json!({
        "2XX": { "description": "Delivered." },
        "410": { "description": "Gone for good: the subscription is disabled." },
        "default": { "description": "Not delivered: it is tried again, on the app's schedule." },
    });
    json!({ "post": post })
}

pub fn ping() -> Value {
    let payload = json!({
        "type": "object",
        "properties": {
            "type": { "type": "string", "const": "ping" },
            "subscription": { "type": "string" },
            "timestamp": { "type": "string", "format": "date-time" },
        },
        "required": ["type", "subscription", "timestamp"],
    });
    delivery(
        "ping",
        "A test, sent to one subscription on request.",
        payload,
    )
}
