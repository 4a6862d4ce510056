//! What an app may change about sending.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use crate::queue::Schedule;
use crate::store::Subscription;
use crate::{App, Result};

type OnDisabled =
    Arc<dyn Fn(App, Subscription, DisabledBecause) -> BoxFuture<'static, Result<()>> + Send + Sync>;

/// How deliveries are sent. The defaults are noted on each method.
#[derive(Clone)]
pub struct Options {
    pub(super) timeout: Duration,
    pub(super) schedule: Schedule,
    pub(super) allow_private_urls: bool,
    pub(super) proxy: Option<String>,
    pub(super) on_disabled: Option<OnDisabled>,
}

/// Why a subscription was disabled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DisabledBecause {
    /// Its endpoint answered 410.
    Gone,
    /// Five days brought only failures.
    Failing,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(10),
            schedule: Schedule::default(),
            allow_private_urls: false,
            proxy: None,
            on_disabled: None,
        }
    }
}

impl Options {
    /// The time for one attempt, from connecting to the last byte read: 10 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// The waits between attempts: 1 minute, 5 minutes, 30 minutes, 2 hours and 12 hours.
    pub fn schedule(self, waits: impl Into<Vec<Duration>>) -> Self {
        let schedule = Schedule(waits.into());
        Self { schedule, ..self }
    }

    /// Lets endpoints be on loopback and private ranges in prod too. Whoever may subscribe can then
    /// make this server call its own network. Link-local and metadata addresses stay refused.
    pub fn allow_private_urls(mut self) -> Self {
        self.allow_private_urls = true;
        self
    }

    /// Tunnels through an HTTP proxy. Names are still checked before each tunnel, but it is the
    /// proxy that dials, so it must refuse internal addresses too.
    pub fn proxy(self, url: impl Into<String>) -> Self {
        let proxy = Some(url.into());
        Self { proxy, ..self }
    }

    /// Calls `tell` on the replica that disables a subscription, so that the app can reach its
    /// owner another way. It is called once, with the attempt's timeout, and not retried.
    pub fn on_disabled<F>(
        mut self,
        tell: impl Fn(App, Subscription, DisabledBecause) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        self.on_disabled = Some(Arc::new(move |app, which, why| {
            tell(app, which, why).boxed()
        }));
        self
    }
}
