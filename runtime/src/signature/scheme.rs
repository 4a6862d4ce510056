//! An HMAC scheme as data: what is signed, with which key, and where the signature travels.

use std::time::Duration;

use axum::http::HeaderMap;
use base64::Engine as _;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use jiff::Timestamp;
use ring::hmac;
use subtle::ConstantTimeEq;

use super::ed25519::PublicKey;
use super::{HEADER_SIGNATURE, HEADER_SIGNATURE_NEXT, HEADER_TIMESTAMP};
use crate::Secret;

/// How far a signed time may be from now, either way.
pub const TOLERANCE: Duration = Duration::from_mins(5);

/// How a sender signs. [`Scheme::BODY`] is the plainest; describe another by changing its fields.
#[derive(Debug, Clone, Copy)]
pub struct Scheme {
    /// Where the signature is. One match among all that are found is enough.
    pub signature: Source,
    /// Where the signed time is, in Unix seconds, if there is one.
    pub timestamp: Option<Source>,
    /// Where the signed id is, if there is one.
    pub id: Option<Source>,
    /// What is signed: these parts, end to end.
    pub signed: &'static [Part],
    /// How the signature is written.
    pub encoding: Encoding,
    /// How the secret becomes the key.
    pub key: KeyForm,
    /// The hash of the HMAC.
    pub hash: Hash,
}

/// A place in a request's headers.
#[derive(Debug, Clone, Copy)]
pub struct Source {
    /// The header, under each name that it goes by.
    pub headers: &'static [&'static str],
    /// What divides the header into items, if it holds several.
    pub separator: Option<char>,
    /// What comes before the value. Items without it are skipped.
    pub prefix: &'static str,
}

/// A piece of the signed bytes.
#[derive(Debug, Clone, Copy)]
pub enum Part {
    /// This text.
    Text(&'static str),
    /// The id, as sent.
    Id,
    /// The time, as sent.
    Timestamp,
    /// The body, as received.
    Body,
}

/// How a signature is written.
#[derive(Debug, Clone, Copy)]
pub enum Encoding {
    /// Hexadecimal.
    Hex,
    /// Standard base64, padded.
    Base64,
}

/// How a secret becomes a key.
#[derive(Debug, Clone, Copy)]
pub enum KeyForm {
    /// The whole text is the key.
    Text,
    /// Standard Webhooks: the key is the base64 after an optional `whsec_`. A secret that starts
    /// with `whpk_` is the sender's Ed25519 public key, and verifies `v1a` signatures; followed by
    /// a space and the endpoint's id, it verifies `v2a` ones.
    Base64,
}

/// The hash of an HMAC.
#[derive(Debug, Clone, Copy, Default)]
pub enum Hash {
    /// SHA-1, for senders that offer nothing better.
    Sha1,
    /// SHA-256.
    #[default]
    Sha256,
    /// SHA-512.
    Sha512,
}

/// Why a signature was refused. This is for the app's operators: never tell the sender.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Refusal {
    /// The secret is empty, or not in the form that the scheme needs.
    UnusableSecret,
    /// The signature, or a signed header, is missing or unreadable.
    MissingHeader,
    /// The signed time is too far from now.
    Stale,
    /// The signature is not that of this body under this secret.
    Mismatch,
}

impl Source {
    /// The whole of a header.
    pub const fn header(names: &'static [&'static str]) -> Self {
        Self {
            headers: names,
            separator: None,
            prefix: "",
        }
    }

    /// Only what follows `prefix`.
    pub const fn after(self, prefix: &'static str) -> Self {
        Self { prefix, ..self }
    }

    /// Each of the items that `separator` divides the header into.
    pub const fn split(self, separator: char) -> Self {
        let separator = Some(separator);
        Self { separator, ..self }
    }

    /// The values found in `headers`.
    pub fn values<'h>(&self, headers: &'h HeaderMap) -> impl Iterator<Item = &'h str> {
        let (separator, prefix) = (self.separator, self.prefix);
        let values = self.headers.iter().flat_map(|name| headers.get_all(*name));
        values
            .filter_map(|value| value.to_str().ok())
            .flat_map(move |value| value.split(move |c| Some(c) == separator))
            .filter_map(move |item| item.trim().strip_prefix(prefix))
    }
}

impl Scheme {
    /// `X-Hub-Signature-256: sha256=<hex>` over the body alone, as Meta and GitHub sign.
    pub const BODY: Self = Self {
        signature: Source::header(&["x-hub-signature-256"]).after("sha256="),
        timestamp: None,
        id: None,
        signed: &[Part::Body],
        encoding: Encoding::Hex,
        key: KeyForm::Text,
        hash: Hash::Sha256,
    };

    /// Trilha's own `X-Webhook-*` headers.
    pub const TRILHA: Self = Self {
        signature: Source::header(&[HEADER_SIGNATURE, HEADER_SIGNATURE_NEXT]).after("sha256="),
        timestamp: Some(Source::header(&[HEADER_TIMESTAMP])),
        signed: &[Part::Timestamp, Part::Text("."), Part::Body],
        ..Self::BODY
    };

    /// Standard Webhooks `v1`, also under Svix's header names.
    pub const STANDARD: Self = Self {
        signature: Source::header(&["webhook-signature", "svix-signature"])
            .split(' ')
            .after("v1,"),
        timestamp: Some(Source::header(&["webhook-timestamp", "svix-timestamp"])),
        id: Some(Source::header(&["webhook-id", "svix-id"])),
        signed: &[
            Part::Id,
            Part::Text("."),
            Part::Timestamp,
            Part::Text("."),
            Part::Body,
        ],
        encoding: Encoding::Base64,
        key: KeyForm::Base64,
        hash: Hash::Sha256,
    };

    /// The signature, with its prefix. `id` and `timestamp` matter only if the scheme signs them.
    pub fn sign(
        &self,
        secret: &Secret,
        id: &str,
        timestamp: &str,
        body: &[u8],
    ) -> Result<String, Refusal> {
        let mac = self.mac(secret, id, timestamp, body)?;
        let mut signature = String::with_capacity(80);
        signature.push_str(self.signature.prefix);
        match self.encoding {
            Encoding::Hex => signature.push_str(&hex::encode(mac)),
            Encoding::Base64 => STANDARD.encode_string(mac, &mut signature),
        }
        Ok(signature)
    }

    /// Returns the signed id and time, if the headers are there and not stale.
    fn check_headers<'h>(
        &self,
        headers: &'h HeaderMap,
        now: Timestamp,
    ) -> Result<(&'h str, &'h str), Refusal> {
        let first = |source: Option<Source>| match source {
            Some(source) => source.values(headers).next().ok_or(Refusal::MissingHeader),
            None => Ok(""),
        };
        first(Some(self.signature))?;
        let (id, timestamp) = (first(self.id)?, first(self.timestamp)?);
        if self.timestamp.is_some() {
            let seconds: i64 = timestamp.parse().map_err(|_| Refusal::MissingHeader)?;
            if seconds.abs_diff(now.as_second()) > TOLERANCE.as_secs() {
                return Err(Refusal::Stale);
            }
        }
        Ok((id, timestamp))
    }

    /// Whether `secret` is in a form that can verify anything.
    pub fn can_use(&self, secret: &Secret) -> bool {
        self.public_key(secret).is_some() || self.mac(secret, "", "", b"").is_ok()
    }

    /// Checks a request's signature over its raw `body`, in constant time.
    pub fn verify(
        &self,
        secret: &Secret,
        headers: &HeaderMap,
        body: &[u8],
        now: Timestamp,
    ) -> Result<(), Refusal> {
        if let Some(key) = self.public_key(secret) {
            let signature = self.signature.after(key.prefix());
            let (id, timestamp) = Self { signature, ..*self }.check_headers(headers, now)?;
            let matches = key.verifies(signature.values(headers), id, timestamp, body);
            return matches.then_some(()).ok_or(Refusal::Mismatch);
        }
        let (id, timestamp) = self.check_headers(headers, now)?;
        let expected = self.mac(secret, id, timestamp, body)?;
        let mut offered = self
            .signature
            .values(headers)
            .filter_map(|text| match self.encoding {
                Encoding::Hex => hex::decode(text).ok(),
                Encoding::Base64 => STANDARD.decode(text).ok(),
            });
        let matches = offered.any(|mac| mac.ct_eq(expected.as_ref()).into());
        matches.then_some(()).ok_or(Refusal::Mismatch)
    }

    fn public_key<'s>(&self, secret: &'s Secret) -> Option<PublicKey<'s>> {
        matches!(self.key, KeyForm::Base64).then(|| PublicKey::parse(secret))?
    }

    fn mac(
        &self,
        secret: &Secret,
        id: &str,
        timestamp: &str,
        body: &[u8],
    ) -> Result<hmac::Tag, Refusal> {
        let text = secret.reveal();
        let key = match self.key {
            KeyForm::Text => text.into(),
            KeyForm::Base64 => {
                let encoded = text.strip_prefix("whsec_").unwrap_or(text);
                let decoded = STANDARD_NO_PAD.decode(encoded.trim_end_matches('='));
                decoded.unwrap_or_default()
            }
        };
        if key.is_empty() {
            return Err(Refusal::UnusableSecret);
        }
        let algorithm = match self.hash {
            Hash::Sha1 => hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY,
            Hash::Sha256 => hmac::HMAC_SHA256,
            Hash::Sha512 => hmac::HMAC_SHA512,
        };
        let mut mac = hmac::Context::with_key(&hmac::Key::new(algorithm, &key));
        for part in self.signed {
            mac.update(match part {
                Part::Text(text) => text.as_bytes(),
                Part::Id => id.as_bytes(),
                Part::Timestamp => timestamp.as_bytes(),
                Part::Body => body,
            });
        }
        Ok(mac.sign())
    }
}
