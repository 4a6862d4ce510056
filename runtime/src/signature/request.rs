//! Signing and verifying in one call, for a handler that receives by itself.

use axum::extract::Request;
use axum::http::HeaderMap;
use bytes::Bytes;

use super::{Hash, Scheme, Source};
use crate::{Clock, Error, Secret, body};

const BODY_LIMIT: usize = 1 << 20;

/// The value of `X-Webhook-Signature` for `body` at `timestamp`, in Unix seconds.
///
/// Fails only if the secret is empty.
pub fn sign(secret: &str, timestamp: i64, body: &[u8]) -> Result<String, Error> {
    let signed = Scheme::TRILHA.sign(&Secret::new(secret), "", &timestamp.to_string(), body);
    signed.map_err(|_| Error::Signature)
}

/// Checks a delivery's `X-Webhook-*` signature and age, and returns its body (up to 1 MiB).
///
/// Every way of failing is [`Error::Signature`], which answers 401. Answer 2xx before you do the
/// work, and keep `X-Webhook-Id` to recognise a repeat.
///
/// ```
/// async fn post(request: axum::extract::Request) -> trilha::Result<&'static str> {
///     let body = trilha::signature::verify(request, "whsec_…").await?;
///     let event: serde_json::Value = serde_json::from_slice(&body)?;
///     Ok("ok")
/// }
/// ```
pub async fn verify(request: Request, secret: &str) -> Result<Bytes, Error> {
    verified(request, &Scheme::TRILHA, secret, BODY_LIMIT).await
}

/// How [`verify_hmac`] finds and checks a signature. The default is Meta's and GitHub's.
#[derive(Debug, Clone, Copy)]
pub struct HmacOptions<'a> {
    /// The header: `X-Hub-Signature-256`.
    pub header: &'a str,
    /// What comes before the hex: `sha256=`. It may be empty.
    pub prefix: &'static str,
    /// The hash: SHA-256.
    pub hash: Hash,
    /// The largest body: 1 MiB.
    pub limit: usize,
}

impl Default for HmacOptions<'_> {
    fn default() -> Self {
        let Source {
            headers, prefix, ..
        } = Scheme::BODY.signature;
        Self {
            header: headers[0],
            prefix,
            hash: Hash::Sha256,
            limit: BODY_LIMIT,
        }
    }
}

/// Checks a hex HMAC of the body alone, and returns the body.
///
/// Every way of failing is [`Error::Signature`]. No time is signed, so only the sender's own id for
/// the event can tell a replay.
pub async fn verify_hmac(
    mut request: Request,
    secret: &str,
    options: HmacOptions<'_>,
) -> Result<Bytes, Error> {
    let scheme = Scheme {
        signature: Scheme::BODY.signature.after(options.prefix),
        hash: options.hash,
        ..Scheme::BODY
    };
    let mut renamed = HeaderMap::new();
    for value in request.headers().get_all(options.header) {
        renamed.append(scheme.signature.headers[0], value.clone());
    }
    *request.headers_mut() = renamed;
    verified(request, &scheme, secret, options.limit).await
}

async fn verified(
    request: Request,
    scheme: &Scheme,
    secret: &str,
    limit: usize,
) -> Result<Bytes, Error> {
    let (head, body) = request.into_parts();
    // Inside an app the request carries its clock, which a test controls.
    let now = head
        .extensions
        .get::<Clock>()
        .cloned()
        .unwrap_or_default()
        .now();
    let body = body::read(body, limit)
        .await
        .map_err(|_| Error::Signature)?;
    let verdict = scheme.verify(&Secret::new(secret), &head.headers, &body, now);
    verdict.map(|()| body).map_err(|_| Error::Signature)
}
