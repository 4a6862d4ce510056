//! Made-up events, signed as their provider would sign them.

use axum::http::{HeaderMap, HeaderName, HeaderValue, header};
use bytes::Bytes;
use jiff::Timestamp;

use crate::Secret;
use crate::signature::{Refusal, Scheme, Source};

/// Stands in for a secret that is not saved yet. Only code in this process can put one on a request.
#[derive(Clone)]
pub(super) struct SampleSecret(pub(super) Secret);

/// A request as a provider would make it, for the inbox screen in dev and for tests.
#[derive(Debug, Clone)]
pub struct Sample {
    /// Its headers.
    pub headers: HeaderMap,
    /// Its body.
    pub body: Bytes,
}

impl Sample {
    /// A body of this type.
    pub fn new(content_type: &'static str, body: impl Into<Bytes>) -> Self {
        let content_type = (header::CONTENT_TYPE, HeaderValue::from_static(content_type));
        Self {
            headers: HeaderMap::from_iter([content_type]),
            body: body.into(),
        }
    }

    /// A JSON body.
    pub fn json(value: &serde_json::Value) -> Self {
        Self::new("application/json", value.to_string())
    }

    /// Sets a header.
    ///
    /// # Panics
    /// If the name or the value cannot be in a header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        let name = HeaderName::try_from(name).expect("a header's name");
        let value = HeaderValue::try_from(value).expect("a header's value");
        self.headers.insert(name, value);
        self
    }

    /// Adds the signature, and the time if `scheme` signs one. A signed id is read from the headers.
    pub fn signed(self, scheme: &Scheme, secret: &Secret, at: Timestamp) -> Result<Self, Refusal> {
        let id = scheme.id.and_then(|id| id.values(&self.headers).next());
        let time = at.as_second().to_string();
        let mut signature = scheme.sign(secret, id.unwrap_or_default(), &time, &self.body)?;
        let name = scheme.signature.headers[0];
        let Some(Source {
            headers,
            separator,
            prefix,
        }) = scheme.timestamp
        else {
            return Ok(self.header(name, &signature));
        };
        if let Some(separator) = separator.filter(|_| headers[0] == name) {
            signature = format!("{prefix}{time}{separator}{signature}");
        }
        let timed = self.header(headers[0], &[prefix, &time].concat());
        Ok(timed.header(name, &signature))
    }
}
