//! Standard Webhooks' `v2a`: Ed25519, so that a receiver holds nothing worth stealing.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use ring::digest;
use ring::signature::{Ed25519KeyPair, KeyPair};

use crate::Secret;

/// A private key, written `whsk_` and the base64 of its 32 bytes.
#[derive(Debug)]
pub struct SigningKey(Ed25519KeyPair);

impl SigningKey {
    /// The key that `secret` writes, if it is one.
    pub fn parse(secret: &Secret) -> Option<Self> {
        let seed = STANDARD
            .decode(secret.reveal().strip_prefix("whsk_")?)
            .ok()?;
        Ed25519KeyPair::from_seed_unchecked(&seed).ok().map(Self)
    }

    /// The receiver's half: `whpk_…`.
    pub fn public_key(&self) -> String {
        format!("whpk_{}", STANDARD.encode(self.0.public_key()))
    }

    /// An item for `webhook-signature`: `v2a,…`.
    pub fn sign(&self, endpoint: &str, id: &str, timestamp: &str, body: &[u8]) -> String {
        let mut hash = digest::Context::new(&digest::SHA256);
        hash.update(format!("{endpoint}.{id}.{timestamp}.").as_bytes());
        hash.update(body);
        let signature = self.0.sign(hash.finish().as_ref());
        format!("v2a,{}", STANDARD.encode(signature))
    }
}
