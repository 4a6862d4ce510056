//! Every signature scheme, signing and verifying. A [`Scheme`] describes one, and is the only place
//! where an HMAC signature is checked.

mod ed25519;
mod request;
mod scheme;

pub use self::ed25519::SigningKey;
pub use self::request::{HmacOptions, sign, verify, verify_hmac};
pub use self::scheme::{Encoding, Hash, KeyForm, Part, Refusal, Scheme, Source, TOLERANCE};

/// The delivery's id, the same on each of its attempts.
pub const HEADER_ID: &str = "x-webhook-id";
/// The event's name.
pub const HEADER_EVENT: &str = "x-webhook-event";
/// The event's id, the same across subscriptions and manual retries.
pub const HEADER_EVENT_ID: &str = "x-webhook-event-id";
/// The attempt's time, in Unix seconds.
pub const HEADER_TIMESTAMP: &str = "x-webhook-timestamp";
/// `sha256=` and the hex of HMAC-SHA256 over `timestamp.body`.
pub const HEADER_SIGNATURE: &str = "x-webhook-signature";
/// The same under the new secret, while a rotation's overlap lasts.
pub const HEADER_SIGNATURE_NEXT: &str = "x-webhook-signature-next";
