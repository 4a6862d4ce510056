//! A provider as a small value: how it signs, and where its events' ids and types are.

use std::sync::{Arc, OnceLock};

use axum::http::request::Parts;
use axum::http::{HeaderMap, header};
use axum::response::Response;
use bytes::Bytes;
use jiff::Timestamp;

use super::event::{is_form, payload, sha256_hex};
use super::{Json, Sample};
use crate::connections::{Auth, Draft, Need};
use crate::lang::phrase;
use crate::signature::Scheme;
use crate::{Lang, Secret};

/// Answers a request that proves the endpoint and is not signed, or leaves it to be verified. It
/// gets the request, its body and the secrets, of which there is at least one.
pub type Handshake = fn(&Parts, &[u8], &[Secret]) -> Option<Response>;

/// Someone who sends events to the inbox. Start from [`Provider::new`], and change what differs.
#[derive(Debug, Clone, Copy)]
pub struct Provider {
    /// Its route is `/webhooks/<name>`, and its secret is in the connection `<name>-webhook`.
    pub name: &'static str,
    /// How it signs.
    pub scheme: Scheme,
    /// Finds the events in a request whose signature is good.
    pub read: fn(&Incoming) -> Result<Reading, Unreadable>,
    /// The largest body, in bytes: 1 MiB.
    pub limit: usize,
    /// The headers that are kept for the handler, in lower case.
    pub headers: &'static [&'static str],
    /// Its unsigned handshake.
    pub handshake: Option<Handshake>,
    /// Derives from the secret a token that its dashboard asks for.
    pub verify_token: Option<fn(&Secret) -> String>,
    /// Tells the connections screen where the secret is found.
    pub hint: fn(Lang) -> &'static str,
    /// Makes up an event with this id and time, for the inbox screen in dev.
    pub sample: Option<fn(&str, Timestamp) -> Sample>,
}

impl Provider {
    /// A provider with no handshake and no sample.
    pub const fn new(
        name: &'static str,
        scheme: Scheme,
        read: fn(&Incoming) -> Result<Reading, Unreadable>,
    ) -> Self {
        Self {
            name,
            scheme,
            read,
            limit: 1 << 20,
            headers: &[],
            handshake: None,
            verify_token: None,
            hint: |_| "",
            sample: None,
        }
    }

    /// The path of its route.
    pub fn path(&self) -> String {
        format!("/webhooks/{}", self.name)
    }

    pub(super) fn need(&self, connection: &str) -> Need {
        let scheme = self.scheme;
        let check = move |draft: &Draft| match &draft.secret {
            Some(secret) if !scheme.can_use(secret) => Err(phrase!(
                "the secret is not in this provider's form: `whsec_` or `whpk_`, then base64",
                "o segredo não está no formato deste provedor: `whsec_` ou `whpk_`, depois base64"
            )),
            _ => Ok(()),
        };
        Need {
            hint: self.hint,
            callback: Some(self.path()),
            verify_token: self.verify_token,
            check: Some(Arc::new(check)),
            ..Need::new(connection, Auth::Header)
        }
    }
}

/// A request whose signature is good.
#[derive(Debug)]
pub struct Incoming {
    /// Its headers. Few providers sign them.
    pub headers: HeaderMap,
    /// Its body, as received.
    pub body: Bytes,
    payload: OnceLock<Bytes>,
}

impl Incoming {
    /// A request with these headers and this body.
    pub fn new(headers: HeaderMap, body: Bytes) -> Self {
        Self {
            headers,
            body,
            payload: OnceLock::new(),
        }
    }

    /// A header's value, unless it is missing or empty. A name that starts with `x-` is also
    /// looked for without it, as Shopify's newer deliveries have theirs.
    pub fn header(&self, name: &str) -> Option<String> {
        let newer = || self.headers.get(name.strip_prefix("x-")?);
        let value = self.headers.get(name).or_else(newer)?.to_str().ok()?.trim();
        (!value.is_empty()).then(|| value.to_owned())
    }

    /// Whether the body is a form.
    pub fn is_form(&self) -> bool {
        is_form(self.content_type(), &self.body)
    }

    /// The JSON object that the body holds; for a form, its `payload` field or else its fields.
    pub fn json(&self) -> Result<Json<'_>, Unreadable> {
        let decode = || payload(self.content_type(), &self.body);
        let json = Json::parse(self.payload.get_or_init(decode));
        json.filter(|json| json.is_object()).ok_or(Unreadable::Body)
    }

    /// The body's JSON, of any shape, or `null` if its `Content-Type` says that it is not JSON.
    pub fn json_if_any(&self) -> Result<Json<'_>, Unreadable> {
        let kind = self.content_type().to_ascii_lowercase();
        let is_other = !kind.is_empty() && !kind.contains("json");
        let json = Json::parse(&self.body).or(is_other.then(Json::default));
        json.ok_or(Unreadable::Body)
    }

    /// The body's SHA-256 in hex, to stand for the id of an event that has none.
    pub fn body_hash(&self) -> String {
        sha256_hex(&self.body)
    }

    pub(super) fn content_type(&self) -> &str {
        let value = self.headers.get(header::CONTENT_TYPE);
        value.and_then(|it| it.to_str().ok()).unwrap_or_default()
    }
}

/// What a signed request turned out to be.
#[derive(Debug)]
pub enum Reading {
    /// Events, to be stored all or none.
    Events(Vec<Item>),
    /// A handshake: it is answered with this text, and nothing is stored.
    Answer(String),
}

/// One event of a request.
#[derive(Debug)]
pub struct Item {
    /// The provider's id for it. A second event with this id is a repeat.
    pub id: String,
    /// The provider's word for its kind.
    pub event_type: String,
    /// When it happened, if the provider says.
    pub at: Option<Timestamp>,
    /// Events with the same key here are handled one at a time, in order of arrival.
    pub order: Option<String>,
    /// What the handler gets, if not the whole body.
    pub body: Option<Bytes>,
}

impl Item {
    /// An event that is the whole body. One with no type is `unknown`; one with no id is refused.
    pub fn new(id: Option<String>, event_type: Option<String>) -> Result<Self, Unreadable> {
        let id = id.filter(|id| !id.trim().is_empty());
        Ok(Self {
            id: id.ok_or(Unreadable::NoId)?,
            event_type: event_type.unwrap_or_else(|| "unknown".to_owned()),
            at: None,
            order: None,
            body: None,
        })
    }
}

impl From<Item> for Reading {
    fn from(item: Item) -> Self {
        Self::Events(vec![item])
    }
}

/// Why a signed request is answered with 400.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    /// The body is not what the provider sends.
    #[error("the body is not what this provider sends")]
    Body,
    /// The event has no id.
    #[error("the event has no id")]
    NoId,
}
