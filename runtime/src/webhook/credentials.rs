//! A subscription's secret or key, and what its receiver is given.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use schemars::JsonSchema;
use serde::Serialize;

use crate::Secret;
use crate::secret::random_bytes;
use crate::signature::SigningKey;
use crate::store::{Subscription, word_enum};

word_enum! {
    /// How a subscription's deliveries are signed.
    #[derive(Default)]
    Signing {
        /// With a secret that both sides hold.
        #[default]
        Hmac = "hmac",
        /// With a private key; the receiver holds only the public one.
        Ed25519 = "ed25519",
    }
}

impl Signing {
    /// How `subscription` is signed.
    pub fn of(subscription: &Subscription) -> Self {
        match subscription.public_key {
            Some(_) => Self::Ed25519,
            None => Self::Hmac,
        }
    }
}

/// What a receiver needs in order to verify deliveries. The secret cannot be read again.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Credentials {
    /// The subscription's id, which is also the endpoint id of an Ed25519 signature.
    pub id: String,
    /// `whsec_…`, unless the subscription signs with Ed25519.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "reveal")]
    #[schemars(with = "Option<String>")]
    pub secret: Option<Secret>,
    /// `whpk_…`, if the subscription signs with Ed25519.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub public_key: Option<String>,
}

fn reveal<S: serde::Serializer>(secret: &Option<Secret>, to: S) -> Result<S::Ok, S::Error> {
    secret.as_ref().map(Secret::reveal).serialize(to)
}

/// What becomes of the old secret in a rotation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Overlap {
    /// It goes on signing, beside the new one, for 24 hours.
    Day,
    /// It stops at once: it has leaked.
    None,
}

/// A new secret or private key, and what the receiver gets of it.
pub(super) fn generate(id: &str, signing: Signing) -> (Secret, Credentials) {
    let prefix = match signing {
        Signing::Hmac => "whsec_",
        Signing::Ed25519 => "whsk_",
    };
    let secret = Secret::from(format!("{prefix}{}", STANDARD.encode(random_bytes::<32>())));
    let public_key = SigningKey::parse(&secret).map(|key| key.public_key());
    let credentials = Credentials {
        id: id.to_owned(),
        secret: public_key.is_none().then(|| secret.clone()),
        public_key,
    };
    (secret, credentials)
}
