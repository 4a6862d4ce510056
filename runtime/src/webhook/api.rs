//! The JSON forms of subscriptions and deliveries, for the routes of the recipe `webhooks-api`.

use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::OwnedSemaphorePermit;

use super::{DeliveryDetail, Emission, Hooks, Overlap, Signing, parse_since};
use crate::api::Query;
use crate::lang::phrase;
use crate::store::{self, DeliveryFilter, DeliveryState, SubscriptionState};
use crate::{Actor, App, Error};

/// The id of what was queued.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Queued {
    /// `evt_…` for an event, `dlv_…` for a delivery.
    pub id: String,
}

/// An endpoint that listens to events.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Subscription {
    /// `sub_…`
    pub id: String,
    /// The address, without any user name and password.
    pub url: String,
    /// A name for people.
    pub label: String,
    /// The events that it listens to; empty means all.
    pub events: Vec<String>,
    /// Whose events it gets.
    pub tenant: Option<String>,
    /// Whether it is sent to.
    pub state: SubscriptionState,
    /// How its deliveries are signed.
    pub signing: Signing,
    /// `whpk_…`, for Ed25519.
    pub public_key: Option<String>,
    /// When it was made.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub created: Timestamp,
}

impl From<store::Subscription> for Subscription {
    fn from(stored: store::Subscription) -> Self {
        Self {
            signing: Signing::of(&stored),
            id: stored.id,
            url: stored.url,
            label: stored.label,
            events: stored.events,
            tenant: stored.tenant,
            state: stored.state,
            public_key: stored.public_key,
            created: stored.created,
        }
    }
}

/// One event on its way to one subscription.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Delivery {
    /// `dlv_…`
    pub id: String,
    /// Where it stands.
    pub state: DeliveryState,
    /// The subscription's id.
    pub subscription: String,
    /// The event's name.
    pub event: String,
    /// The event's id.
    pub event_id: String,
    /// The delivery that this one repeats.
    pub retry_of: Option<String>,
    /// When it was made.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub created: Timestamp,
    /// When a pending one that has failed is tried next.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub next_attempt: Option<Timestamp>,
}

impl From<store::Delivery> for Delivery {
    fn from(stored: store::Delivery) -> Self {
        Self {
            id: stored.id,
            state: stored.state,
            subscription: stored.subscription,
            event: stored.event,
            event_id: stored.event_id,
            retry_of: stored.retry_of,
            created: stored.created,
            next_attempt: stored.next_attempt,
        }
    }
}

/// A delivery and its attempts.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DeliveryWithAttempts {
    /// The delivery.
    #[serde(flatten)]
    pub delivery: Delivery,
    /// Its attempts, oldest first.
    pub attempts: Vec<Attempt>,
}

/// One try at a delivery.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Attempt {
    /// When it began.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub at: Timestamp,
    /// How long it took, in milliseconds.
    pub duration_ms: f64,
    /// The endpoint's HTTP status, if it answered.
    pub status: Option<u16>,
    /// Why there was no whole answer.
    pub error: Option<String>,
    /// The first KiB of the answer, as text.
    pub response: String,
}

impl From<DeliveryDetail> for DeliveryWithAttempts {
    fn from(detail: DeliveryDetail) -> Self {
        let attempts = detail.attempts.into_iter().map(|attempt| Attempt {
            at: attempt.at,
            duration_ms: attempt.duration.as_micros() as f64 / 1000.0,
            status: attempt.status,
            error: attempt.error,
            response: String::from_utf8_lossy(&attempt.response).into_owned(),
        });
        Self {
            delivery: detail.delivery.into(),
            attempts: attempts.collect(),
        }
    }
}

/// Which deliveries to list.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct DeliveryQuery {
    /// Only those in this state.
    pub state: Option<DeliveryState>,
    /// Only this subscription's.
    pub subscription: Option<String>,
    /// Only this tenant's.
    pub tenant: Option<String>,
}

impl From<DeliveryQuery> for DeliveryFilter {
    fn from(query: DeliveryQuery) -> Self {
        Self {
            tenant: query.tenant,
            subscription: query.subscription,
            state: query.state,
        }
    }
}

/// How to rotate a secret.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rotation {
    /// The old secret stops signing at once, in place of after 24 hours.
    #[serde(default)]
    pub leaked: bool,
}

impl From<Rotation> for Overlap {
    fn from(rotation: Rotation) -> Self {
        if rotation.leaked {
            Self::None
        } else {
            Self::Day
        }
    }
}

/// What to send again.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Recovery {
    /// Only deliveries made at or after this time (RFC 3339, or Unix seconds); without it, all.
    pub since: Option<serde_json::Value>,
}

impl Recovery {
    /// The time, if one was given.
    pub fn since(&self) -> Result<Option<Timestamp>, Error> {
        let parse = |since: &serde_json::Value| match since.as_str() {
            Some(text) => parse_since(text),
            None => parse_since(&since.to_string()),
        };
        self.since.as_ref().map(parse).transpose()
    }
}

/// An event to emit, read from a request: its name from the path, any JSON as the body, and
/// optionally `?tenant=` and an `Idempotency-Key` header.
#[derive(Debug)]
pub struct PostedEvent {
    /// Who is emitting, for the tenant in the query if there is one.
    pub actor: Actor,
    /// The event.
    pub emission: Emission,
    _memory: OwnedSemaphorePermit,
}

#[derive(Deserialize)]
struct ForTenant {
    tenant: Option<String>,
}

impl<S: Send + Sync> FromRequest<S> for PostedEvent {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self, Error> {
        let (mut head, body) = request.into_parts();
        let name = Path::<String>::from_request_parts(&mut head, state).await;
        let Path(name) = name.map_err(|_| Error::NotFound)?;
        let hooks: Hooks = App::of(&head)?.get()?;
        let name = hooks.events().find(&name)?;
        let Ok(mut actor) = Actor::from_request_parts(&mut head, state).await;
        let Query(ForTenant { tenant }) = Query::from_request_parts(&mut head, state).await?;
        actor.tenant = tenant
            .map(|tenant| tenant.trim().to_owned())
            .or(actor.tenant);

        let (payload, _memory) = hooks.0.uploads.read(body).await?;
        let mut emission = Emission::raw(name, payload);
        if let Some(key) = head.headers.get("idempotency-key") {
            let key = str::from_utf8(key.as_bytes()).map_err(|_| {
                Error::Malformed(phrase!(
                    "the Idempotency-Key is not UTF-8",
                    "o Idempotency-Key não é UTF-8"
                ))
            })?;
            emission = emission.idempotency_key(key.trim());
        }
        Ok(Self {
            actor,
            emission,
            _memory,
        })
    }
}
