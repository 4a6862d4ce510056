//! Standard Webhooks' `v2a`: Ed25519, so that a receiver holds nothing worth stealing.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use ring::digest;
use ring::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};

use crate::Secret;

/// Each signature in a header costs a verification, so only this many are tried.
const SIGNATURES_TRIED: usize = 8;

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
        let signature = self.0.sign(&signed_hash(endpoint, id, timestamp, body));
        format!("v2a,{}", STANDARD.encode(signature))
    }
}

/// A sender's `whpk_…`, with the endpoint's id if it signs `v2a`.
pub(super) struct PublicKey<'s> {
    key: [u8; 32],
    endpoint: Option<&'s str>,
}

impl<'s> PublicKey<'s> {
    pub(super) fn parse(secret: &'s Secret) -> Option<Self> {
        let mut words = secret.reveal().strip_prefix("whpk_")?.split_whitespace();
        let key = STANDARD.decode(words.next()?).ok()?.try_into().ok()?;
        let endpoint = words.next();
        Some(Self { key, endpoint })
    }

    pub(super) fn prefix(&self) -> &'static str {
        self.endpoint.map_or("v1a,", |_| "v2a,")
    }

    pub(super) fn verifies<'h>(
        &self,
        signatures: impl Iterator<Item = &'h str>,
        id: &str,
        timestamp: &str,
        body: &[u8],
    ) -> bool {
        let signed = match self.endpoint {
            Some(endpoint) => signed_hash(endpoint, id, timestamp, body),
            None => [format!("{id}.{timestamp}.").as_bytes(), body].concat(),
        };
        let key = UnparsedPublicKey::new(&ED25519, self.key);
        let offered = signatures.filter_map(|text| STANDARD.decode(text).ok());
        let mut offered = offered.take(SIGNATURES_TRIED);
        offered.any(|signature| key.verify(&signed, &signature).is_ok())
    }
}

fn signed_hash(endpoint: &str, id: &str, timestamp: &str, body: &[u8]) -> Vec<u8> {
    let mut hash = digest::Context::new(&digest::SHA256);
    hash.update(format!("{endpoint}.{id}.{timestamp}.").as_bytes());
    hash.update(body);
    hash.finish().as_ref().to_vec()
}
