//! The one path for every provider: read up to the limit, verify the raw bytes, find the id, store
//! under a unique key, answer 200, and only then run the app's handler from the queue.
//!
//! | request | answer |
//! |---|---|
//! | stored, or a repeat | 200 |
//! | signed, but unreadable or with no id | 400 |
//! | wrong, stale or missing signature | 401 |
//! | over the provider's limit | 413 |
//! | storage down, or the secret not set up | 503 |

mod body;
mod entry;
mod event;
mod handoff;
mod intake;
mod json;
mod manage;
mod metrics;
mod provider;
mod refusals;
mod sample;
mod worker;

use std::sync::{Arc, RwLock};

use axum::extract::{FromRequestParts, Request};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};

pub use self::entry::{Detail, Entry, Filter, Replayed, Try};
#[cfg(feature = "whatsapp")]
pub(crate) use self::event::sha256_hex;
pub use self::event::{Event, GiveUp};
use self::intake::Intake;
pub use self::json::Json;
pub use self::provider::{Handshake, Incoming, Item, Provider, Reading, Unreadable};
pub use self::refusals::{Cause, Refused};
pub use self::sample::Sample;
pub use self::worker::HANDLER_TIMEOUT;
use crate::connections::{Connections, SigningSecrets};
use crate::store::Lane;
pub use crate::store::{InboxState as State, Paged, Paging};
use crate::{App, Error, Result};

/// The app's inbox. Handlers can extract it. Clones share it.
#[derive(Clone)]
pub struct Inbox(Arc<Shared>);

struct Shared {
    app: App,
    intakes: RwLock<Vec<Arc<Intake>>>,
    memory: body::Memory,
    metrics: metrics::Metrics,
}

/// Provides the [`Inbox`] to handlers, if no provider has yet.
pub fn setup(app: &mut App) -> Result<Inbox, Error> {
    if let Ok(inbox) = app.get() {
        return Ok(inbox);
    }
    let inbox = Inbox(Arc::new(Shared {
        app: app.clone(),
        intakes: RwLock::default(),
        memory: body::Memory::default(),
        metrics: metrics::Metrics::register(app)?,
    }));
    app.provide(inbox.clone());
    Ok(inbox)
}

/// Has `handler` run for each of `provider`'s events, once it is stored and answered. Call it in
/// `setup`, and [`Inbox::receive`] in the route at [`Provider::path`].
///
/// A handler that fails, panics or passes [`HANDLER_TIMEOUT`] is tried again, for about 15 hours;
/// then its entry is dead, and can be replayed. After a crash a handler may run a second time for
/// an event that it had finished, so make its effects safe to repeat.
pub fn install<F>(
    app: &mut App,
    provider: Provider,
    handler: impl Fn(App, Event) -> F + Send + Sync + 'static,
) -> Result<(), Error>
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    let (inbox, name) = (setup(app)?, provider.name);
    let plain = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '-' | '_');
    if !(1..=40).contains(&name.len()) || !name.chars().all(plain) || name == Lane::SENDER {
        return Err(Error::Config(format!(
            "`{name}` cannot name a provider: use up to 40 of a-z, 0-9, `-` and `_`, and not `out`"
        )));
    }
    if inbox.intake(name).is_ok() {
        return Err(Error::Config(format!("`{name}` is installed twice")));
    }
    let connections = Connections::of(app);
    let secrets = SigningSecrets::new(connections.clone(), name);
    connections.need(provider.need(secrets.name()));
    let intake = Arc::new(Intake {
        provider,
        secrets,
        meters: inbox.0.metrics.of(name),
        handoff: handoff::Handoff::default(),
        refusals: refusals::Tally::default(),
    });
    let worker = worker::Handling {
        app: app.clone(),
        intake: Arc::clone(&intake),
        handler: Box::new(move |app, event| Box::pin(handler(app, event))),
    };
    app.add_worker(name, worker);
    let mut intakes = inbox.0.intakes.write().expect("never poisoned");
    intakes.push(intake);
    Ok(())
}

impl Inbox {
    /// Answers a request from `provider`. A 200 means that its events are on disk.
    pub async fn receive(&self, provider: &Provider, request: Request) -> Response {
        match self.intake(provider.name) {
            Ok(intake) => intake.receive(&self.0.app, &self.0.memory, request).await,
            Err(error) => error.into_response(),
        }
    }

    /// The installed providers.
    pub fn providers(&self) -> Vec<Provider> {
        let intakes = self.0.intakes.read().expect("never poisoned");
        intakes.iter().map(|intake| intake.provider).collect()
    }

    /// What this process has refused in the last day, the latest first.
    pub fn refusals(&self) -> Vec<Refused> {
        let now = self.0.app.clock().now();
        let intakes = self.0.intakes.read().expect("never poisoned");
        let recent = |intake: &Arc<Intake>| intake.refusals.recent(intake.provider.name, now);
        let mut all: Vec<_> = intakes.iter().flat_map(recent).collect();
        all.sort_by_key(|refused| std::cmp::Reverse(refused.last));
        all
    }

    fn intake(&self, name: &str) -> Result<Arc<Intake>, Error> {
        let intakes = self.0.intakes.read().expect("never poisoned");
        let intake = intakes.iter().find(|intake| intake.provider.name == name);
        intake.cloned().ok_or_else(|| {
            Error::Config(format!(
                "nothing in app/setup.rs installs the provider `{name}`"
            ))
        })
    }
}

impl<S: Sync> FromRequestParts<S> for Inbox {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Error> {
        App::of(parts)?.get()
    }
}
