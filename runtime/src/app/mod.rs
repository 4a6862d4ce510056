//! The app: its settings, shared values and actors, its routes, serving and shutdown.

mod actor;
mod config;
mod cookies;
mod operations;
mod page;
mod route;
mod running;
mod serve;
mod sign_in;
mod site;

use std::sync::{Arc, Mutex, RwLock};
use std::time::Duration;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{Extensions, HeaderMap, header};

pub use self::actor::{Actor, Admin, Operator};
pub use self::config::{Config, Env};
pub use self::route::{Kind, Route};
pub use self::running::Running;
pub use self::site::Site;
use crate::queue::{Queue, Worker};
use crate::secret::Keys;
use crate::store::{Pool, Store};
use crate::{Clock, Error, Lang, Resolver};

/// The running app. `setup` fills it; handlers can extract it. Clones share it.
#[derive(Clone)]
pub struct App(Arc<Shared>);

struct Shared {
    config: Config,
    lang: Lang,
    pages: Vec<String>,
    clock: Clock,
    resolver: Arc<dyn Resolver>,
    keys: Keys,
    store: Arc<dyn Store>,
    pool: Option<Pool>,
    queue: Queue,
    metrics: prometheus::Registry,
    values: RwLock<Extensions>,
    additions: Mutex<Additions>,
    /// The dev sign-in link's code, until it is used.
    sign_in_code: Mutex<Option<crate::Secret>>,
}

/// What `setup` adds, to be started when it has finished.
#[derive(Default)]
struct Additions {
    workers: Vec<(String, Arc<dyn Worker>)>,
    routes: Vec<Route>,
    retention: Option<Duration>,
}

impl App {
    /// Shares `value` with handlers, which take it as [`Use<T>`]. There is one value a type.
    pub fn provide<T: Clone + Send + Sync + 'static>(&mut self, value: T) {
        self.0.values.write().expect("never poisoned").insert(value);
    }

    /// The value of this type that was provided.
    pub fn get<T: Clone + Send + Sync + 'static>(&self) -> Result<T, Error> {
        let values = self.0.values.read().expect("never poisoned");
        values.get::<T>().cloned().ok_or_else(|| {
            let name = std::any::type_name::<T>();
            Error::Config(format!("nothing in app/setup.rs provides a {name}"))
        })
    }

    /// Deletes finished work once it is this old: delivered and cancelled deliveries, their events,
    /// and the data of handled inbox entries. Without this, nothing is ever deleted.
    pub fn set_retention(&mut self, age: Duration) {
        self.additions().retention = Some(age);
    }

    /// Has `worker` run the lanes that are named for it, once `setup` has finished.
    pub fn add_worker(&mut self, name: &str, worker: impl Worker) {
        let worker = (name.to_owned(), Arc::new(worker) as _);
        self.additions().workers.push(worker);
    }

    /// Serves a route that no folder holds.
    pub fn add_route(&mut self, route: Route) {
        self.additions().routes.push(route);
    }

    /// The settings.
    pub fn config(&self) -> &Config {
        &self.0.config
    }

    /// Whether `TRILHA_ENV` is `dev`.
    pub fn is_dev(&self) -> bool {
        self.0.config.env == Env::Dev
    }

    /// The language of the screens.
    pub fn lang(&self) -> Lang {
        self.0.lang
    }

    /// The paths of the pages that take no parameter.
    pub fn pages(&self) -> &[String] {
        &self.0.pages
    }

    /// The clock.
    pub fn clock(&self) -> &Clock {
        &self.0.clock
    }

    /// The keys that seal secrets.
    pub fn keys(&self) -> &Keys {
        &self.0.keys
    }

    /// The store.
    pub fn store(&self) -> &Arc<dyn Store> {
        &self.0.store
    }

    /// The database's pool, for the app's own tables and transactions.
    pub fn pool(&self) -> Result<&Pool, Error> {
        let none = || Error::Config("the app has a store of its own, and so no pool".into());
        self.0.pool.as_ref().ok_or_else(none)
    }

    /// The queue.
    pub fn queue(&self) -> &Queue {
        &self.0.queue
    }

    /// What looks names up for outgoing requests.
    pub fn resolver(&self) -> &Arc<dyn Resolver> {
        &self.0.resolver
    }

    /// Adds `metric` to `/metrics`, and returns it.
    pub fn register<M: prometheus::core::Collector + Clone + 'static>(
        &mut self,
        metric: prometheus::Result<M>,
    ) -> Result<M, Error> {
        let registered = metric.and_then(|metric| {
            self.0.metrics.register(Box::new(metric.clone()))?;
            Ok(metric)
        });
        registered.map_err(|error| Error::Config(format!("cannot add a metric: {error}")))
    }

    /// The origin for addresses that are shown to be pasted: `TRILHA_URL`, else the request's.
    pub fn origin(&self, headers: &HeaderMap) -> String {
        self.0.config.public_url.clone().unwrap_or_else(|| {
            let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
            let plain = self.is_dev() && text("x-forwarded-proto") != Some("https");
            let host = text(header::HOST.as_str()).unwrap_or("localhost");
            format!("{}://{host}", if plain { "http" } else { "https" })
        })
    }

    /// The app that serves a request.
    pub fn of(parts: &Parts) -> Result<&Self, Error> {
        let unmounted = "this route was added to the router after `mount`; add it before";
        let app = parts.extensions.get();
        app.ok_or_else(|| Error::Config(unmounted.into()))
    }

    fn additions(&self) -> std::sync::MutexGuard<'_, Additions> {
        self.0.additions.lock().expect("never poisoned")
    }
}

#[cfg(feature = "net")]
impl App {
    /// The check for URLs that people type in: https to public addresses, and in dev also plain
    /// http and private ones.
    pub(crate) fn guard(&self, allow_private_urls: bool) -> crate::net::Guard {
        let policy = crate::net::Policy {
            allow_http: self.is_dev(),
            allow_private: self.is_dev() || allow_private_urls,
        };
        let resolver = Arc::clone(self.resolver());
        crate::net::Guard { policy, resolver }
    }
}

impl<S: Sync> FromRequestParts<S> for App {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Error> {
        Self::of(parts).cloned()
    }
}

/// Extracts a value that `setup` shared with [`App::provide`].
#[derive(Debug, Clone)]
pub struct Use<T>(pub T);

impl<S: Sync, T: Clone + Send + Sync + 'static> FromRequestParts<S> for Use<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Error> {
        App::of(parts)?.get().map(Self)
    }
}
