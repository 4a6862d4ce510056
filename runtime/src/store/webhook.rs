//! What sending keeps: subscriptions, events and deliveries.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;

use super::{Paged, Paging, word_enum};
use crate::Error;
use crate::secret::Sealed;

word_enum! {
    /// Whether a subscription is sent to.
    SubscriptionState {
        /// It gets its events.
        Active = "active",
        /// Its endpoint is gone or keeps failing; its deliveries are held until it is recovered.
        Disabled = "disabled",
        /// It is ended for good; its history stays.
        Revoked = "revoked",
    }
}

word_enum! {
    /// Where a delivery stands.
    DeliveryState {
        /// Waiting for its first or next attempt.
        Pending = "pending",
        /// The endpoint answered 2xx.
        Delivered = "delivered",
        /// Every attempt failed.
        Failed = "failed",
        /// Its subscription is disabled.
        Held = "held",
        /// Its subscription was revoked first.
        Cancelled = "cancelled",
    }
}

/// An endpoint that listens to events.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Subscription {
    /// `sub_…`
    pub id: String,
    /// Whose events it gets. With none, it gets those emitted for no tenant.
    pub tenant: Option<String>,
    /// The address, without any user name and password.
    pub url: String,
    /// A name for people.
    pub label: String,
    /// The events that it listens to; empty means all.
    pub events: Vec<String>,
    /// Whether it is sent to.
    pub state: SubscriptionState,
    /// When it was made.
    pub created: Timestamp,
    /// The first failure since the last success.
    pub failing_since: Option<Timestamp>,
    /// `whpk_…`, if it is signed with Ed25519.
    pub public_key: Option<String>,
    /// Until when the secret before the last rotation still signs.
    pub overlap_until: Option<Timestamp>,
    /// Its secrets, sealed for its id.
    pub secrets: SubscriptionSecrets,
}

/// The sealed parts of a [`Subscription`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SubscriptionSecrets {
    /// `whsec_…`, or the private key `whsk_…`.
    pub current: Sealed,
    /// The one before the last rotation.
    pub previous: Option<Sealed>,
    /// The whole address, if it holds a user name or password.
    pub url: Option<Sealed>,
}

/// A change to a subscription. None applies to a revoked one.
#[derive(Debug, Clone)]
pub enum SubscriptionChange {
    /// Ends it, and cancels its pending and held deliveries.
    Revoke,
    /// Disables an active one, and holds its pending deliveries.
    Disable,
    /// Enables it, and queues again its failed and held deliveries made at or after `since`.
    Recover {
        /// The earliest delivery to queue.
        since: Timestamp,
    },
    /// Makes `secret` current, and the current one previous.
    Rotate {
        /// The new secret or private key.
        secret: Sealed,
        /// The new public key.
        public_key: Option<String>,
        /// Until when the previous one signs too.
        overlap_until: Option<Timestamp>,
    },
    /// Forgets the previous secret.
    EndOverlap,
    /// Starts a run of failures, unless one is under way.
    Failing,
    /// Ends a run of failures.
    Healthy,
}

/// An event to store.
#[derive(Debug, Clone)]
pub struct NewEvent {
    /// `evt_…`
    pub id: String,
    /// Whose subscriptions get it.
    pub tenant: Option<String>,
    /// Its name.
    pub name: String,
    /// The bytes to send.
    pub payload: Bytes,
    /// A second event with this key, for this tenant, is dropped.
    pub idempotency_key: Option<String>,
}

/// What an attempt at a delivery needs.
#[derive(Debug, Clone)]
pub struct Parcel {
    /// The event.
    pub event: Arc<NewEvent>,
    /// Where it goes.
    pub subscription: Arc<Subscription>,
}

/// One event on its way to one subscription.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Delivery {
    /// `dlv_…`
    pub id: String,
    /// The subscription's id.
    pub subscription: String,
    /// The subscription's tenant.
    pub tenant: Option<String>,
    /// The subscription's label, or its address if it has none.
    pub endpoint: String,
    /// The event's id.
    pub event_id: String,
    /// The event's name.
    pub event: String,
    /// Where it stands.
    pub state: DeliveryState,
    /// The delivery that this one repeats.
    pub retry_of: Option<String>,
    /// When it was made.
    pub created: Timestamp,
    /// When a pending one that has failed is tried next.
    pub next_attempt: Option<Timestamp>,
    /// How many attempts were made.
    pub attempt_count: usize,
    /// The last attempt's HTTP status.
    pub last_status: Option<u16>,
    /// The last attempt's error.
    pub last_error: Option<String>,
}

/// Which deliveries to list.
#[derive(Debug, Clone, Default)]
pub struct DeliveryFilter {
    /// Only this tenant's.
    pub tenant: Option<String>,
    /// Only this subscription's.
    pub subscription: Option<String>,
    /// Only those in this state.
    pub state: Option<DeliveryState>,
}

/// How an endpoint did in its most recent attempts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Health {
    /// How many attempts this is about.
    pub attempts: usize,
    /// How many of them were delivered.
    pub delivered: usize,
    /// Their median duration.
    pub latency: Duration,
}

/// Sending's part of a [`Store`](super::Store).
#[async_trait]
pub trait WebhookStore: Send + Sync {
    /// Stores a new subscription.
    async fn add_subscription(&self, subscription: &Subscription) -> Result<(), Error>;

    /// Reads one.
    async fn subscription(&self, id: &str) -> Result<Option<Subscription>, Error>;

    /// Lists one tenant's subscriptions, or everyone's.
    async fn subscriptions(
        &self,
        tenant: Option<&str>,
        paging: &Paging,
    ) -> Result<Paged<Subscription>, Error>;

    /// Applies `change`, and says whether it applied.
    async fn change_subscription(
        &self,
        id: &str,
        change: &SubscriptionChange,
        now: Timestamp,
    ) -> Result<bool, Error>;

    /// For each subscription, how it did lately, if it was tried at all.
    async fn health(&self, subscriptions: &[&str]) -> Result<Vec<Option<Health>>, Error>;

    /// Queues `event` for one subscription, whatever that listens to, and returns the delivery's
    /// id. The event is stored unless it already is.
    async fn add_delivery(
        &self,
        event: &NewEvent,
        subscription: &Subscription,
        retry_of: Option<&str>,
        now: Timestamp,
    ) -> Result<String, Error>;

    /// Reads one delivery.
    async fn delivery(&self, id: &str) -> Result<Option<Delivery>, Error>;

    /// Lists deliveries.
    async fn deliveries(
        &self,
        filter: &DeliveryFilter,
        paging: &Paging,
    ) -> Result<Paged<Delivery>, Error>;

    /// Reads one event.
    async fn event(&self, id: &str) -> Result<Option<NewEvent>, Error>;
}
