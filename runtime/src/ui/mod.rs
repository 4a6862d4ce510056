//! The panels of the admin screens. Each draws plain rows, which have no field for a secret.

#[cfg(feature = "webhooks")]
pub mod webhooks;
