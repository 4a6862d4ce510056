//! The panels of the admin screens. Each draws plain rows, which have no field for a secret.

#[cfg(feature = "connections")]
pub mod connections;
#[cfg(feature = "inbox")]
pub mod inbox;
#[cfg(any(feature = "connections", feature = "webhooks"))]
mod visit;
#[cfg(feature = "webhooks")]
pub mod webhooks;
