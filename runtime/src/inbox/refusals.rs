//! Why requests were refused. Counts are kept in memory: a stranger must not cause writes.

use std::collections::BTreeMap;
use std::sync::Mutex;

use jiff::Timestamp;

use super::{Provider, Unreadable};
use crate::lang::phrase;
use crate::signature::Refusal;
use crate::store::word_enum;
use crate::{Error, body};

const HOURS_KEPT: i64 = 24;

word_enum! {
    /// Why a request was refused. The sender is never told what was wrong with its signature.
    Cause {
        /// The provider's connection is not saved.
        NoSecret = "no_secret",
        /// The saved secret is not in the form that the scheme needs.
        UnusableSecret = "unusable_secret",
        /// The signature, or a signed header, is missing.
        MissingHeader = "missing_signature",
        /// The signed time is too far from now.
        Stale = "stale_signature",
        /// The signature is not that of this body under this secret.
        Mismatch = "wrong_signature",
        /// A handshake had the wrong token.
        Handshake = "handshake",
        /// The body is over the provider's limit.
        TooLarge = "too_large",
        /// The body did not arrive whole, or in time.
        CutShort = "cut_short",
        /// The body is signed, but not what the provider sends.
        Unreadable = "unreadable",
        /// The event has no id.
        NoId = "no_id",
        /// Too many large bodies are arriving at once.
        Busy = "busy",
        /// The database did not take the event.
        Storage = "storage",
    }
}

impl Cause {
    /// What the sender is told.
    pub(super) fn error(self, provider: &Provider) -> Error {
        let Provider { name, limit, .. } = *provider;
        match self {
            Self::MissingHeader | Self::Stale | Self::Mismatch | Self::Handshake => {
                Error::Signature
            }
            Self::NoSecret | Self::UnusableSecret => Error::Unavailable(phrase!(
                "the connection `{name}-webhook` is not set up",
                "a conexão `{name}-webhook` não foi configurada"
            )),
            Self::TooLarge => Error::TooLarge { limit },
            Self::CutShort => body::cut_short(),
            Self::Unreadable => Error::Malformed(phrase!(
                "the body is not valid JSON, or not an event of {name}",
                "o corpo não é JSON válido, ou não é um evento de {name}"
            )),
            Self::NoId => Error::Malformed(phrase!("the event has no id", "o evento não tem id")),
            Self::Busy | Self::Storage => Error::Unavailable(phrase!(
                "the event was not stored; send it again shortly",
                "o evento não foi gravado; envie de novo em instantes"
            )),
        }
    }
}

impl From<Refusal> for Cause {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::UnusableSecret => Self::UnusableSecret,
            Refusal::MissingHeader => Self::MissingHeader,
            Refusal::Stale => Self::Stale,
            Refusal::Mismatch => Self::Mismatch,
        }
    }
}

impl From<Unreadable> for Cause {
    fn from(unreadable: Unreadable) -> Self {
        match unreadable {
            Unreadable::Body => Self::Unreadable,
            Unreadable::NoId => Self::NoId,
        }
    }
}

/// How often one provider's requests were lately refused for one cause.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refused {
    /// The provider's name.
    pub provider: &'static str,
    /// Why.
    pub cause: Cause,
    /// How many times.
    pub count: u64,
    /// The last time.
    pub last: Timestamp,
}

/// One provider's refusals: the count and the last time, for each hour and cause.
#[derive(Default)]
pub(super) struct Tally(Mutex<BTreeMap<(i64, usize), (u64, Timestamp)>>);

impl Tally {
    /// Counts one, and returns how many this hour has had for its cause.
    pub(super) fn add(&self, cause: Cause, now: Timestamp) -> u64 {
        let mut hours = self.0.lock().expect("never poisoned");
        hours.retain(|(hour, _), _| is_recent(*hour, now));
        let (count, last) = hours.entry((hour(now), cause as usize)).or_default();
        (*count, *last) = (*count + 1, now);
        *count
    }

    pub(super) fn recent(&self, provider: &'static str, now: Timestamp) -> Vec<Refused> {
        let hours = self.0.lock().expect("never poisoned");
        let total = |&cause: &Cause| {
            let of_cause = hours
                .iter()
                .filter(|((hour, index), _)| *index == cause as usize && is_recent(*hour, now));
            Some(Refused {
                provider,
                cause,
                count: of_cause.clone().map(|(_, (count, _))| count).sum(),
                last: of_cause.map(|(_, (_, last))| *last).max()?,
            })
        };
        Cause::ALL.iter().filter_map(total).collect()
    }
}

fn hour(time: Timestamp) -> i64 {
    time.as_second() / 3600
}

fn is_recent(then: i64, now: Timestamp) -> bool {
    hour(now) - then < HOURS_KEPT
}
