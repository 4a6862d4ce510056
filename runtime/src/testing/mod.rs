//! Runs an app in a test, with a clock and a resolver that the test controls.
//!
//! Everything here panics rather than returning an error.
//!
//! ```
//! # use trilha::{Site, testing::TestApp};
//! # #[tokio::main] async fn main() {
//! # let site = || Site::new(|_| Box::pin(async { Ok(()) }));
//! let app = TestApp::start(site()).await;
//! assert_eq!(app.get("/healthz").send().await.status, 200);
//! # }
//! ```

#[cfg(feature = "receiving")]
mod inbox;
mod receiver;
mod request;
mod resolver;

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::Method;
use jiff::Timestamp;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

pub use self::receiver::{Received, Receiver};
pub use self::request::{Reply, TestRequest};
pub use self::resolver::FakeResolver;
use crate::store::Pool;
use crate::{App, Clock, Config, Error, Running, Site};

/// The admin token of every test app.
pub const ADMIN_TOKEN: &str = "the-admin-token-of-an-app-under-test";

/// How to start a [`TestApp`]: by default in dev, on SQLite in memory, with the clock standing at
/// the present. Neither the environment nor `.env` is read.
pub struct TestOptions {
    vars: HashMap<String, String>,
    clock: Clock,
}

impl Default for TestOptions {
    fn default() -> Self {
        let vars = [
            ("TRILHA_ENV", "dev"),
            ("DATABASE_URL", "sqlite::memory:"),
            ("TRILHA_SECRET", "the-sealing-secret-of-an-app-under-test"),
            ("TRILHA_ADMIN_TOKEN", ADMIN_TOKEN),
        ];
        Self {
            vars: vars.map(|(name, value)| (name.into(), value.into())).into(),
            clock: Clock::frozen_at(Timestamp::now()),
        }
    }
}

impl TestOptions {
    /// Sets a variable; an empty value unsets it.
    pub fn var(mut self, name: &str, value: &str) -> Self {
        self.vars.insert(name.to_owned(), value.to_owned());
        self
    }

    /// Uses this clock, which replicas may share.
    pub fn clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// Starts `site`.
    pub async fn start(self, site: Site) -> TestApp {
        self.try_start(site).await.expect("the app starts")
    }

    /// Starts `site`, or says why it cannot.
    pub async fn try_start(self, site: Site) -> Result<TestApp, Error> {
        let (config, resolver) = (Config::from_vars(self.vars)?, FakeResolver::default());
        let running = site
            .start_with(config, self.clock, Arc::new(resolver.clone()))
            .await?;
        let router = running.router();
        let (address, server) = serve(router.clone()).await;
        Ok(TestApp {
            running,
            router,
            resolver,
            address,
            server,
        })
    }
}

/// An app under test. It also listens on a loopback port, for real clients.
pub struct TestApp {
    running: Running,
    router: Router,
    resolver: FakeResolver,
    address: SocketAddr,
    server: JoinSet<()>,
}

impl TestApp {
    /// Starts `site` with the default [`TestOptions`].
    pub async fn start(site: Site) -> Self {
        TestOptions::default().start(site).await
    }

    /// The app.
    pub fn app(&self) -> &App {
        self.running.app()
    }

    /// A value that `setup` provided, such as `Hooks`.
    pub fn provided<T: Clone + Send + Sync + 'static>(&self) -> T {
        self.app().get().expect("setup provides it")
    }

    /// The resolver, which knows `localhost` and whatever the test tells it.
    pub fn resolver(&self) -> &FakeResolver {
        &self.resolver
    }

    /// The URL of `path` on the loopback port.
    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// The path of a link that signs in once.
    pub fn sign_in_link(&self) -> Option<String> {
        self.running.sign_in_link()
    }

    /// Starts a request.
    pub fn request(&self, method: Method, path: &str) -> TestRequest {
        let request = TestRequest::new(self.router.clone(), method, path);
        request.header("host", &self.address.to_string())
    }

    /// Starts a GET.
    pub fn get(&self, path: &str) -> TestRequest {
        self.request(Method::GET, path)
    }

    /// Starts a POST.
    pub fn post(&self, path: &str) -> TestRequest {
        self.request(Method::POST, path)
    }

    /// Starts a DELETE.
    pub fn delete(&self, path: &str) -> TestRequest {
        self.request(Method::DELETE, path)
    }

    /// Waits until every delivery and inbox entry that is due has been run and recorded.
    pub async fn settle(&self) {
        self.app()
            .queue()
            .settle()
            .await
            .expect("the store answers");
    }

    /// Lets running work finish, moves the clock forward, and runs what has come due.
    pub async fn advance(&self, by: Duration) {
        self.settle().await;
        self.app().clock().advance(by);
        self.settle().await;
    }

    /// Makes the database refuse new work, until [`mend_storage`](Self::mend_storage).
    pub async fn break_storage(&self) {
        self.rename_tables("", "_away").await;
    }

    /// Undoes [`break_storage`](Self::break_storage).
    pub async fn mend_storage(&self) {
        self.rename_tables("_away", "").await;
    }

    /// Runs SQL on the app's database.
    pub async fn execute(&self, sql: &str) {
        let script = sqlx::raw_sql(sqlx::AssertSqlSafe(sql));
        let done = match self.app().pool().expect("the app has a pool") {
            Pool::Sqlite(pool) => script.execute(pool).await.map(drop),
            Pool::Postgres(pool) => script.execute(pool).await.map(drop),
        };
        done.expect("the SQL runs");
    }

    /// Stops the app as SIGTERM would.
    pub async fn stop(mut self) {
        self.server.shutdown().await;
        self.running.shutdown().await;
    }

    async fn rename_tables(&self, from: &str, to: &str) {
        for table in ["trilha_events", "trilha_inbox"] {
            let sql = format!("ALTER TABLE {table}{from} RENAME TO {table}{to}");
            self.execute(&sql).await;
        }
    }
}

/// Serves `router` on a free loopback port, until the returned tasks are dropped.
pub async fn serve(router: Router) -> (SocketAddr, JoinSet<()>) {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await;
    let listener = listener.expect("a loopback port is free");
    let address = listener.local_addr().expect("it is bound");
    let mut server = JoinSet::new();
    server.spawn(async { drop(axum::serve(listener, router.into_make_service()).await) });
    (address, server)
}
