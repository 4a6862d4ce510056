//! The database: what is kept, the [`Store`] that keeps it, and [`SqlStore`] for SQLite and
//! PostgreSQL.
//!
//! A call that writes returns only once the write is on disk.

mod connection;
mod inbox;
mod job;
mod paging;
mod sql;
mod webhook;

use async_trait::async_trait;
use jiff::Timestamp;

pub use self::connection::{ConnectionStore, StoredConnection};
pub use self::inbox::{Arrival, InboxEntry, InboxFilter, InboxState, InboxStore};
pub use self::job::{
    Admit, Attempt, Claimed, Committed, Finished, Job, JobStore, Lane, Outcome, Round,
};
pub use self::paging::{Paged, Paging};
pub use self::sql::{Conn, Pool, SqlStore};
pub use self::webhook::{
    Delivery, DeliveryFilter, DeliveryState, Health, NewEvent, Parcel, Subscription,
    SubscriptionChange, SubscriptionSecrets, SubscriptionState, WebhookStore,
};
use crate::Error;
use crate::secret::Keys;

/// Everything that the runtime keeps. [`SqlStore`] is the implementation that apps get by default.
#[async_trait]
pub trait Store: JobStore + WebhookStore + InboxStore + ConnectionStore + 'static {
    /// Succeeds if the database answers.
    async fn ping(&self) -> Result<(), Error>;

    /// Refuses keys that cannot open this database's secrets, and moves the secrets that are under
    /// the previous key to the current one.
    async fn adopt_keys(&self, keys: &Keys) -> Result<(), Error>;

    /// How much work is waiting or dead.
    async fn backlog(&self) -> Result<Backlog, Error>;

    /// Deletes delivered and cancelled deliveries made before `cutoff`, events left with no
    /// delivery, and the data (never the key) of inbox entries that are done.
    async fn prune(&self, cutoff: Timestamp) -> Result<(), Error>;

    /// Closes the connections that the store opened.
    async fn close(&self);
}

/// Counts of unfinished work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Backlog {
    /// Deliveries waiting for an attempt.
    pub deliveries: i64,
    /// Inbox entries waiting for their handler.
    pub inbox: i64,
    /// Inbox entries that ran out of attempts.
    pub dead: i64,
}

/// A new id: `prefix`, `_` and a UUIDv7 in hex. Ids sort by time, so tables grow at their end and
/// lists page by id.
pub fn new_id(prefix: &str) -> String {
    let mut hex = [0; uuid::fmt::Simple::LENGTH];
    let hex = uuid::Uuid::now_v7().simple().encode_lower(&mut hex);
    [prefix, "_", hex].concat()
}

/// Declares an enum that is stored, filtered by and shown as a word.
macro_rules! word_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            /// Every value.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The word for this value.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(word: &str) -> Result<Self, Self::Err> {
                let known = |value: &Self| value.as_str().eq_ignore_ascii_case(word.trim());
                Self::ALL.iter().copied().find(known).ok_or_else(|| {
                    let words = [$($word),*].join(", ");
                    $crate::Error::Malformed($crate::lang::phrase!(
                        "`{word}` is not one of: {words}",
                        "`{word}` não é um destes: {words}"
                    ))
                })
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let word = <String as serde::Deserialize>::deserialize(deserializer)?;
                word.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use word_enum;
