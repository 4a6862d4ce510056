//! Secrets: masked in memory, sealed at rest.

use std::fmt;
use std::sync::Arc;

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::hkdf;
use ring::rand::{SecureRandom, SystemRandom};
use subtle::ConstantTimeEq;

use crate::Error;

/// Text that must not be logged: `Debug` masks it, and it has no `Display` or `Serialize`.
#[derive(Clone, Eq, serde::Deserialize)]
#[serde(from = "String")]
pub struct Secret(Arc<str>);

impl Secret {
    /// Wraps `text`, less the spaces and newlines that pasting leaves around it.
    pub fn new(text: &str) -> Self {
        let pasted = |c: char| c.is_whitespace() || c == '\u{feff}';
        Self(text.trim_matches(pasted).into())
    }

    /// The text itself.
    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self::new(&text)
    }
}

/// Compares in constant time.
impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_bytes().ct_eq(other.0.as_bytes()).into()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(***)")
    }
}

/// An encrypted [`Secret`], safe to store: a nonce, then ChaCha20-Poly1305's output.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sealed(pub Vec<u8>);

/// Seals under `TRILHA_SECRET`, and opens under that or `TRILHA_SECRET_PREVIOUS`.
///
/// Every value is sealed for an `owner`, such as a row's id, and opens for that owner alone, so a
/// value copied to another row or into a cookie is useless.
#[derive(Debug, Clone)]
pub struct Keys(Arc<[LessSafeKey]>);

impl Keys {
    /// Derives the keys.
    pub fn new(current: &Secret, previous: Option<&Secret>) -> Self {
        Self([current].into_iter().chain(previous).map(derive).collect())
    }

    /// Encrypts `secret` for `owner`.
    pub fn seal(&self, owner: &str, secret: &Secret) -> Sealed {
        let nonce = random_bytes::<NONCE_LEN>();
        let mut text = secret.reveal().as_bytes().to_vec();
        self.0[0]
            .seal_in_place_append_tag(
                Nonce::assume_unique_for_key(nonce),
                Aad::from(owner),
                &mut text,
            )
            .expect("a secret is far below the cipher's size limit");
        Sealed([&nonce[..], &text].concat())
    }

    /// Decrypts what was sealed for `owner`.
    pub fn open(&self, owner: &str, sealed: &Sealed) -> Result<Secret, Error> {
        let secret = self.0.iter().find_map(|key| open(key, owner, sealed));
        secret.ok_or_else(|| {
            Error::Config(format!(
                "the secret of {owner} was sealed under another TRILHA_SECRET"
            ))
        })
    }

    /// `sealed` under the current key, if it is now under the previous one.
    pub fn reseal(&self, owner: &str, sealed: &Sealed) -> Option<Sealed> {
        Some(self.seal(owner, &open(self.0.get(1)?, owner, sealed)?))
    }

    /// Whether there is a previous key.
    pub fn is_rotating(&self) -> bool {
        self.0.len() > 1
    }
}

fn derive(secret: &Secret) -> LessSafeKey {
    let material = hkdf::Salt::new(hkdf::HKDF_SHA256, b"trilha").extract(secret.0.as_bytes());
    let key = material
        .expand(&[b"seal"], &CHACHA20_POLY1305)
        .expect("one key is within HKDF's output limit");
    LessSafeKey::new(UnboundKey::from(key))
}

fn open(key: &LessSafeKey, owner: &str, sealed: &Sealed) -> Option<Secret> {
    let (nonce, text) = sealed.0.split_first_chunk::<NONCE_LEN>()?;
    let mut text = text.to_vec();
    let nonce = Nonce::assume_unique_for_key(*nonce);
    let text = key.open_in_place(nonce, Aad::from(owner), &mut text).ok()?;
    Some(Secret(str::from_utf8(text).ok()?.into()))
}

/// Bytes from the system's secure generator.
pub(crate) fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    SystemRandom::new()
        .fill(&mut bytes)
        .expect("the system has a random number generator");
    bytes
}
