//! The inbox's entries as operators see them, on the screen and as JSON.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::State;
use crate::store::{Attempt, InboxEntry};

/// Which entries to list.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Filter {
    /// Only this provider's.
    pub provider: Option<String>,
    /// Only those of this type.
    #[serde(rename = "type", alias = "event_type")]
    pub event_type: Option<String>,
    /// Only those in this state.
    pub state: Option<State>,
}

/// An event in the inbox.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(rename = "InboxEntry"))]
pub struct Entry {
    /// `inb_…`
    pub id: String,
    /// The provider's name.
    pub provider: String,
    /// The provider's id for the event.
    pub event_id: String,
    /// The provider's word for its kind.
    pub event_type: String,
    /// Where it stands.
    pub state: State,
    /// When it arrived.
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub received: Timestamp,
    /// Its size in bytes, or null once retention has deleted its data.
    pub size: Option<usize>,
}

/// An event in the inbox, with its data and its attempts.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(rename = "InboxDetail"))]
pub struct Detail {
    /// The entry.
    #[serde(flatten)]
    pub entry: Entry,
    /// The value that the handler gets, or null once retention has deleted it.
    #[cfg_attr(feature = "schema", schemars(with = "serde_json::Value"))]
    pub data: Box<RawValue>,
    /// The runs of its handler, oldest first.
    pub attempts: Vec<Try>,
}

/// An entry that is queued again.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Replayed {
    /// The entry's id, which stays the same.
    pub id: String,
}

/// One run of a handler.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(rename = "InboxAttempt"))]
pub struct Try {
    /// When it began.
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub at: Timestamp,
    /// How long it took, in milliseconds.
    pub duration_ms: u64,
    /// Why it failed, or null if it succeeded.
    pub error: Option<String>,
}

impl From<InboxEntry> for Entry {
    fn from(entry: InboxEntry) -> Self {
        Self {
            id: entry.id,
            provider: entry.provider,
            event_id: entry.event_id,
            event_type: entry.event_type,
            state: entry.state,
            received: entry.received,
            size: entry.size,
        }
    }
}

impl From<Attempt> for Try {
    fn from(attempt: Attempt) -> Self {
        Self {
            at: attempt.at,
            duration_ms: attempt.duration.as_millis() as u64,
            error: attempt.error,
        }
    }
}
