//! The panels of the admin screens. Each draws plain rows, which have no field for a secret.

#[cfg(feature = "connections")]
pub mod connections;
#[cfg(feature = "inbox")]
pub mod inbox;
#[cfg(feature = "connections")]
mod visit;
#[cfg(feature = "webhooks")]
pub mod webhooks;
