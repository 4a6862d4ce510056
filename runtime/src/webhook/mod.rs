//! Sending: signed, retried and recorded deliveries of the app's events.
//!
//! ```
//! use trilha::webhook::{Hooks, Options};
//! use trilha::{Actor, App, Result};
//!
//! #[derive(serde::Serialize, schemars::JsonSchema)]
//! pub struct OrderPaid {
//!     pub id: u64,
//! }
//!
//! trilha::events! { "order.paid" => OrderPaid }
//!
//! fn setup(app: &mut App) -> Result<()> {
//!     Hooks::setup(app, events(), Options::default())?;
//!     Ok(())
//! }
//!
//! async fn post(actor: Actor, hooks: Hooks) -> Result<()> {
//!     hooks.emit(&actor, &OrderPaid { id: 7 }).await?;
//!     Ok(())
//! }
//! ```

#[cfg(feature = "webhooks-api")]
pub mod api;
mod credentials;
mod deliveries;
mod emit;
mod event;
mod headers;
mod options;
mod practice;
mod sender;
mod subscriptions;
#[cfg(feature = "webhooks-api")]
mod uploads;

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use prometheus::{IntCounterVec, Opts};

pub use self::credentials::{Credentials, Overlap, Signing};
pub use self::deliveries::DeliveryDetail;
pub use self::emit::{Emission, PAYLOAD_LIMIT};
pub use self::event::{Event, EventKind, Events};
pub use self::options::{DisabledBecause, Options};
pub(crate) use self::practice::PATH as PRACTICE_PATH;
pub use self::subscriptions::{NewSubscription, parse_since};
pub use crate::queue::Schedule;
use crate::store::Lane;
pub use crate::store::{
    Attempt, Delivery, DeliveryFilter, DeliveryState, Health, Paged, Paging, Subscription,
    SubscriptionState,
};
use crate::{App, Error, net};

/// Emits events, and manages subscriptions and deliveries. Handlers can extract it; clones share it.
///
/// Every call that manages takes an [`Admin`](crate::Admin). To a tenant manager, what belongs to
/// another tenant is [`Error::NotFound`].
#[derive(Clone)]
pub struct Hooks(Arc<Shared>);

struct Shared {
    app: App,
    events: Events,
    guard: net::Guard,
    emitted: IntCounterVec,
    #[cfg(feature = "webhooks-api")]
    uploads: uploads::Uploads,
}

impl Hooks {
    /// Has the app deliver `events`, from when `setup` has finished.
    pub fn setup(app: &mut App, events: Events, options: Options) -> Result<Self, Error> {
        events.check()?;
        let guard = app.guard(options.allow_private_urls);
        let emitted = Opts::new("trilha_webhook_events_total", "Events emitted");
        let hooks = Self(Arc::new(Shared {
            emitted: app.register(IntCounterVec::new(emitted, &["event"]))?,
            app: app.clone(),
            guard: guard.clone(),
            events,
            #[cfg(feature = "webhooks-api")]
            uploads: uploads::Uploads::default(),
        }));
        let sender = sender::Sender::new(app, guard, options)?;
        app.add_worker(Lane::SENDER, sender);
        if app.is_dev() {
            app.add_route(practice::route());
        }
        app.provide(hooks.clone());
        Ok(hooks)
    }

    /// The app's events.
    pub fn events(&self) -> &Events {
        &self.0.events
    }

    pub(crate) fn app(&self) -> &App {
        &self.0.app
    }
}

impl<S: Sync> FromRequestParts<S> for Hooks {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Error> {
        App::of(parts)?.get()
    }
}
