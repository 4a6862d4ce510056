//! The headers of one attempt: who it is, and its signatures.

use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, HeaderName, HeaderValue};
use jiff::Timestamp;

use crate::Error;
use crate::secret::Keys;
use crate::signature::{
    HEADER_EVENT, HEADER_EVENT_ID, HEADER_ID, HEADER_SIGNATURE, HEADER_SIGNATURE_NEXT,
    HEADER_TIMESTAMP, Scheme, SigningKey,
};
use crate::store::Parcel;

pub(super) fn signed(
    id: &str,
    parcel: &Parcel,
    keys: &Keys,
    now: Timestamp,
) -> Result<HeaderMap, Error> {
    let Parcel {
        event,
        subscription,
    } = parcel;
    let (time, body) = (now.as_second().to_string(), &event.payload[..]);
    let mut headers = HeaderMap::with_capacity(16);
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    let mut add = |name: HeaderName, value: &str| {
        let value = HeaderValue::from_str(value).map_err(Error::other)?;
        headers.insert(name, value);
        Ok::<_, Error>(())
    };
    add(const { HeaderName::from_static(HEADER_ID) }, id)?;
    add(const { HeaderName::from_static(HEADER_EVENT) }, &event.name)?;
    add(
        const { HeaderName::from_static(HEADER_EVENT_ID) },
        &event.id,
    )?;
    add(const { HeaderName::from_static(HEADER_TIMESTAMP) }, &time)?;
    add(const { HeaderName::from_static("webhook-id") }, id)?;
    add(
        const { HeaderName::from_static("webhook-timestamp") },
        &time,
    )?;

    // The old secret comes first: a receiver that reads one header has not moved to the new one yet.
    let overlaps = subscription.overlap_until.is_some_and(|until| now < until);
    let previous = subscription.secrets.previous.as_ref().filter(|_| overlaps);
    let secrets = previous.into_iter().chain([&subscription.secrets.current]);
    let names = const {
        [
            HeaderName::from_static(HEADER_SIGNATURE),
            HeaderName::from_static(HEADER_SIGNATURE_NEXT),
        ]
    };
    let mut standard = Vec::with_capacity(2);
    for (sealed, name) in secrets.zip(names) {
        let secret = keys.open(&subscription.id, sealed)?;
        if let Some(key) = SigningKey::parse(&secret) {
            standard.push(key.sign(&subscription.id, id, &time, body));
        } else {
            let unusable = |_| Error::Config("the subscription's secret is unusable".into());
            add(
                name,
                &Scheme::TRILHA
                    .sign(&secret, id, &time, body)
                    .map_err(unusable)?,
            )?;
            standard.push(
                Scheme::STANDARD
                    .sign(&secret, id, &time, body)
                    .map_err(unusable)?,
            );
        }
    }
    add(
        const { HeaderName::from_static("webhook-signature") },
        &standard.join(" "),
    )?;
    Ok(headers)
}
