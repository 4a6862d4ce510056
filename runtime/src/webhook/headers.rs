//! The headers of one attempt: who it is, and its signatures.

use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, HeaderName, HeaderValue};
use jiff::Timestamp;

use crate::Error;
use crate::secret::Keys;
use crate::signature::{self, Scheme, SigningKey};
use crate::store::Parcel;

const ID: HeaderName = HeaderName::from_static(signature::HEADER_ID);
const EVENT: HeaderName = HeaderName::from_static(signature::HEADER_EVENT);
const EVENT_ID: HeaderName = HeaderName::from_static(signature::HEADER_EVENT_ID);
const TIME: HeaderName = HeaderName::from_static(signature::HEADER_TIMESTAMP);
const SIGNATURE: HeaderName = HeaderName::from_static(signature::HEADER_SIGNATURE);
const NEXT_SIGNATURE: HeaderName = HeaderName::from_static(signature::HEADER_SIGNATURE_NEXT);
const STANDARD_ID: HeaderName = HeaderName::from_static("webhook-id");
const STANDARD_TIME: HeaderName = HeaderName::from_static("webhook-timestamp");
const STANDARD_SIGNATURE: HeaderName = HeaderName::from_static("webhook-signature");

pub(super) fn signed(
    id: &str,
    Parcel {
        event,
        subscription,
    }: &Parcel,
    keys: &Keys,
    now: Timestamp,
) -> Result<HeaderMap, Error> {
    let (time, body) = (now.as_second().to_string(), &event.payload[..]);
    let value = |text: &str| HeaderValue::from_str(text).map_err(Error::other);
    // With room for those that the client adds.
    let mut headers = HeaderMap::with_capacity(12);
    headers.extend([
        (CONTENT_TYPE, HeaderValue::from_static("application/json")),
        (ID, value(id)?),
        (EVENT, value(&event.name)?),
        (EVENT_ID, value(&event.id)?),
        (TIME, value(&time)?),
        (STANDARD_ID, value(id)?),
        (STANDARD_TIME, value(&time)?),
    ]);

    // The old secret comes first: a receiver that reads one header has not moved to the new one yet.
    let overlaps = subscription.overlap_until.is_some_and(|until| now < until);
    let previous = subscription.secrets.previous.as_ref().filter(|_| overlaps);
    let secrets = previous.into_iter().chain([&subscription.secrets.current]);
    let mut standard = Vec::with_capacity(2);
    for (sealed, name) in secrets.zip([SIGNATURE, NEXT_SIGNATURE]) {
        let secret = keys.open(&subscription.id, sealed)?;
        if let Some(key) = SigningKey::parse(&secret) {
            standard.push(key.sign(&subscription.id, id, &time, body));
        } else {
            let unusable = |_| Error::Config("the subscription's secret is unusable".into());
            let sign = |scheme: Scheme| scheme.sign(&secret, id, &time, body).map_err(unusable);
            headers.insert(name, value(&sign(Scheme::TRILHA)?)?);
            standard.push(sign(Scheme::STANDARD)?);
        }
    }
    headers.insert(STANDARD_SIGNATURE, value(&standard.join(" "))?);
    Ok(headers)
}
