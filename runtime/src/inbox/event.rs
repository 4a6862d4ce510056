//! What a handler gets.

use std::collections::BTreeMap;

use bytes::Bytes;
use jiff::Timestamp;
use ring::digest;
use serde::de::DeserializeOwned;
use serde_json::value::{RawValue, to_raw_value};

use super::Json;
use crate::body::{buffer, without_bom};
use crate::store::{Arrival, InboxEntry};

/// A stored event, on its way to the app's handler.
#[derive(Clone)]
pub struct Event {
    /// The provider's id for it. An id over 200 bytes is cut short and ends in its hash.
    pub id: String,
    /// The provider's word for its kind.
    pub event_type: String,
    /// The bytes that were signed.
    pub body: Bytes,
    /// When it arrived.
    pub received: Timestamp,
    /// The id of its entry in the inbox, `inb_…`.
    pub entry_id: String,
    /// The kept headers, as a JSON object.
    context: String,
}

impl Event {
    pub(super) fn new(entry: InboxEntry, body: Bytes) -> Self {
        Self {
            id: entry.event_id,
            event_type: entry.event_type,
            body,
            received: entry.received,
            entry_id: entry.id,
            context: entry.context,
        }
    }

    pub(super) fn arriving(arrival: &Arrival, received: Timestamp) -> Self {
        Self {
            id: arrival.event_id.clone(),
            event_type: arrival.event_type.clone(),
            body: arrival.body.clone(),
            received,
            entry_id: arrival.id.clone(),
            context: arrival.context.clone(),
        }
    }

    /// The body as a type of the app's own; for a form, its `payload` field or else its fields.
    pub fn json<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_slice(without_bom(&self.payload()))
    }

    /// One of the headers that the [`Provider`](super::Provider) keeps. Few providers sign them.
    pub fn header(&self, name: &str) -> Option<String> {
        let headers = Json::parse(self.context.as_bytes())?;
        headers.get(&name.to_ascii_lowercase()).text()
    }

    /// The body's SHA-256, in hex. Where the provider does not sign its id, someone who has seen a
    /// request can send it again under another id or type; this stays the same.
    pub fn body_hash(&self) -> String {
        sha256_hex(&self.body)
    }

    /// What [`json`](Self::json) reads or, if that is not JSON, the body as a string.
    pub(super) fn data(&self) -> Box<RawValue> {
        match Json::parse(&self.payload()) {
            Some(json) => json.raw().to_owned(),
            None => to_raw_value(&String::from_utf8_lossy(&self.body)).expect("text is JSON"),
        }
    }

    fn payload(&self) -> Bytes {
        payload(&self.header("content-type").unwrap_or_default(), &self.body)
    }
}

/// Leaves the body out, so that logging an event leaks nothing.
impl std::fmt::Debug for Event {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut event = f.debug_struct("Event");
        event.field("id", &self.id).field("type", &self.event_type);
        event.finish_non_exhaustive()
    }
}

/// A handler's error that no retry can mend: its entry is dead at once, with this reason.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct GiveUp(pub String);

/// `curl -d` calls everything a form, so a body that starts as JSON does is not one.
pub(super) fn is_form(content_type: &str, body: &[u8]) -> bool {
    let kind = content_type.split(';').next().unwrap_or_default().trim();
    let start = without_bom(body).trim_ascii_start().first();
    kind.eq_ignore_ascii_case("application/x-www-form-urlencoded")
        && !matches!(start, Some(b'{' | b'['))
}

/// The JSON that a body carries.
pub(super) fn payload(content_type: &str, body: &Bytes) -> Bytes {
    if !is_form(content_type, body) {
        return body.clone();
    }
    let mut pairs = body.split(|byte| *byte == b'&');
    if let Some(json) = pairs.find_map(|pair| pair.strip_prefix(b"payload=")) {
        // Decoded into one buffer, since GitHub's reach 25 MB.
        let mut decoded = buffer(json.len());
        for word in json.split(|byte| *byte == b'+') {
            decoded.extend(percent_encoding::percent_decode(word).chain([b' ']));
        }
        decoded.pop();
        return decoded.into();
    }
    let fields: BTreeMap<_, _> = url::form_urlencoded::parse(body).collect();
    // Any text passes for a form of one empty field.
    if fields.values().all(|value| value.is_empty()) {
        return body.clone();
    }
    serde_json::to_vec(&fields).expect("text is JSON").into()
}

pub(crate) fn sha256_hex(bytes: &[u8]) -> String {
    hex::encode(digest::digest(&digest::SHA256, bytes))
}
