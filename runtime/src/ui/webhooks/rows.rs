//! What the screen is given to draw.

use jiff::Timestamp;
use maud::Markup;

use crate::store::{Delivery, DeliveryState, Subscription, SubscriptionState};

/// Draws a time.
pub type DateFormat = fn(Timestamp) -> Markup;

/// The stored values that a view of the screen is about.
#[derive(Debug, Clone, Default)]
pub struct Listing {
    /// A page of subscriptions, or the one being managed.
    pub subscriptions: Vec<Subscription>,
    /// A page of deliveries, or the one being looked at.
    pub deliveries: Vec<Delivery>,
}

/// What the screen shows, and how.
#[derive(Debug, Clone, Default)]
pub struct Panel {
    /// The rows of the first table.
    pub subscriptions: Vec<SubscriptionRow>,
    /// The rows of the second.
    pub deliveries: Vec<DeliveryRow>,
    /// Draws no forms, and refuses posts.
    pub read_only: bool,
    /// Draws the times of both tables, in place of UTC to the second.
    pub date_format: Option<DateFormat>,
    /// Draws the times of deliveries and attempts, in place of `date_format`.
    pub log_format: Option<DateFormat>,
}

/// A subscription as it is shown. It has no field for a secret.
#[derive(Debug, Clone)]
pub struct SubscriptionRow {
    /// Its id.
    pub id: String,
    /// A name for people.
    pub label: String,
    /// Its address.
    pub url: String,
    /// Its events; empty means all.
    pub events: Vec<String>,
    /// Its tenant.
    pub tenant: Option<String>,
    /// Whether it is sent to.
    pub state: SubscriptionState,
    /// When it was made.
    pub created: Timestamp,
    /// The first failure since the last success.
    pub failing_since: Option<Timestamp>,
    /// Its public key, for Ed25519.
    pub public_key: Option<String>,
    /// Until when the secret before the last rotation still signs.
    pub overlap_until: Option<Timestamp>,
}

impl From<Subscription> for SubscriptionRow {
    fn from(stored: Subscription) -> Self {
        Self {
            id: stored.id,
            label: stored.label,
            url: stored.url,
            events: stored.events,
            tenant: stored.tenant,
            state: stored.state,
            created: stored.created,
            failing_since: stored.failing_since,
            public_key: stored.public_key,
            overlap_until: stored.overlap_until,
        }
    }
}

/// A delivery as it is shown.
#[derive(Debug, Clone)]
pub struct DeliveryRow {
    /// Its id.
    pub id: String,
    /// The event's name.
    pub event: String,
    /// The event's id.
    pub event_id: String,
    /// The subscription's id.
    pub subscription: String,
    /// The subscription's label or address.
    pub endpoint: String,
    /// Where it stands.
    pub state: DeliveryState,
    /// How many attempts were made.
    pub attempts: usize,
    /// The last attempt's error or status.
    pub last_result: Option<String>,
    /// When it was made.
    pub created: Timestamp,
    /// When it is tried next.
    pub next_attempt: Option<Timestamp>,
    /// The delivery that it repeats.
    pub retry_of: Option<String>,
}

impl From<Delivery> for DeliveryRow {
    fn from(stored: Delivery) -> Self {
        let status = stored.last_status.map(|status| format!("HTTP {status}"));
        Self {
            id: stored.id,
            event: stored.event,
            event_id: stored.event_id,
            subscription: stored.subscription,
            endpoint: stored.endpoint,
            state: stored.state,
            attempts: stored.attempt_count,
            last_result: stored.last_error.or(status),
            created: stored.created,
            next_attempt: stored.next_attempt,
            retry_of: stored.retry_of,
        }
    }
}
