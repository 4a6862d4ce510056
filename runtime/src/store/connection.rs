//! What connections keep.

use async_trait::async_trait;
use jiff::Timestamp;

use crate::Error;
use crate::secret::Sealed;

/// A named credential for another service. Its secrets are sealed for its name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredConnection {
    /// Its unique name.
    pub name: String,
    /// How the credential is sent: `none`, `bearer`, `header` or `basic`.
    pub auth: String,
    /// The service's address, or nothing.
    pub base_url: String,
    /// The header that carries the secret, for `header`.
    pub header: String,
    /// The user name, for `basic`.
    pub username: String,
    /// The secret.
    pub secret: Option<Sealed>,
    /// The secret before the last change.
    pub previous_secret: Option<Sealed>,
    /// Until when the previous secret is accepted.
    pub overlap_until: Option<Timestamp>,
    /// When it was last saved.
    pub updated: Timestamp,
}

/// Connections' part of a [`Store`](super::Store).
#[async_trait]
pub trait ConnectionStore: Send + Sync {
    /// Stores a connection, in place of any of that name.
    async fn save_connection(&self, connection: &StoredConnection) -> Result<(), Error>;

    /// Forgets one's previous secret, and says whether the connection exists.
    async fn end_connection_overlap(&self, name: &str) -> Result<bool, Error>;

    /// Deletes one, and says whether it existed.
    async fn delete_connection(&self, name: &str) -> Result<bool, Error>;

    /// Reads one.
    async fn connection(&self, name: &str) -> Result<Option<StoredConnection>, Error>;

    /// Lists all, by name.
    async fn connections(&self) -> Result<Vec<StoredConnection>, Error>;
}
