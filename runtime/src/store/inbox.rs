//! What receiving keeps.

use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;

use super::{Lane, Paged, Paging, word_enum};
use crate::Error;

word_enum! {
    /// Where an inbox entry stands.
    InboxState {
        /// Waiting for its handler, or for another try.
        Pending = "pending",
        /// Its handler succeeded.
        Done = "done",
        /// Its handler ran out of attempts.
        Dead = "dead",
    }
}

/// A verified event from a provider, to be stored.
#[derive(Debug, Clone)]
pub struct Arrival {
    /// `inb_…`
    pub id: String,
    /// The provider's name.
    pub provider: String,
    /// The provider's id for the event; a second arrival with it is dropped. It is an index key,
    /// so it and the lane must stay under 1,000 bytes.
    pub event_id: String,
    /// The provider's word for the kind of event.
    pub event_type: String,
    /// Where it waits for its handler.
    pub lane: Lane,
    /// A little text that the handler needs besides the body, such as some headers as JSON.
    pub context: String,
    /// The bytes for the handler.
    pub body: Bytes,
}

/// A stored [`Arrival`], less its body.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InboxEntry {
    /// `inb_…`
    pub id: String,
    /// The provider's name.
    pub provider: String,
    /// The provider's id for the event.
    pub event_id: String,
    /// The provider's word for the kind of event.
    pub event_type: String,
    /// As in [`Arrival::context`].
    pub context: String,
    /// Where it stands.
    pub state: InboxState,
    /// When it arrived.
    pub received: Timestamp,
    /// The body's size in bytes, or `None` once retention has deleted the body.
    pub size: Option<usize>,
}

/// Which inbox entries to list.
#[derive(Debug, Clone, Default)]
pub struct InboxFilter {
    /// Only this provider's.
    pub provider: Option<String>,
    /// Only those of this type.
    pub event_type: Option<String>,
    /// Only those in this state.
    pub state: Option<InboxState>,
}

/// Receiving's part of a [`Store`](super::Store). Entries are added by a [`Round`](super::Round).
#[async_trait]
pub trait InboxStore: Send + Sync {
    /// Reads one entry with its body, which is empty once retention has deleted it.
    async fn inbox_entry(&self, id: &str) -> Result<Option<(InboxEntry, Bytes)>, Error>;

    /// Lists entries.
    async fn inbox_entries(
        &self,
        filter: &InboxFilter,
        paging: &Paging,
    ) -> Result<Paged<InboxEntry>, Error>;

    /// Queues again, oldest first, those of `ids` that are not pending and still have their body,
    /// and makes due those that wait for a retry. Returns the lane of each.
    async fn replay(&self, ids: &[&str], now: Timestamp) -> Result<Vec<Lane>, Error>;
}
