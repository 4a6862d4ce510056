//! From a description of the app to a running one.

use std::sync::{Arc, Mutex, RwLock};

use futures_util::future::BoxFuture;

use super::{App, Config, Route, Running, Shared};
use crate::queue::Queue;
use crate::resolver::SystemResolver;
use crate::secret::Keys;
use crate::store::{Pool, SqlStore, Store};
use crate::{Clock, Error, Lang, Resolver, Result};

type Setup = Box<dyn for<'a> FnOnce(&'a mut App) -> BoxFuture<'a, Result<()>> + Send>;

/// An app that has not started: its `setup` and its routes. `trilha gen` writes the `site()` that
/// makes one.
pub struct Site {
    setup: Setup,
    routes: Vec<Route>,
    lang: Lang,
    database: Option<Database>,
}

enum Database {
    Pool(Pool),
    Store(Arc<dyn Store>),
}

impl Site {
    /// A site with no routes yet.
    pub fn new(
        setup: impl for<'a> FnOnce(&'a mut App) -> BoxFuture<'a, Result<()>> + Send + 'static,
    ) -> Self {
        Self {
            setup: Box::new(setup),
            routes: Vec::new(),
            lang: Lang::default(),
            database: None,
        }
    }

    /// Adds a route.
    pub fn add(&mut self, route: Route) {
        self.routes.push(route);
    }

    /// Sets the language of the screens.
    pub fn lang(&mut self, lang: Lang) {
        self.lang = lang;
    }

    /// Keeps Trilha's tables in the app's own pool, in place of `DATABASE_URL`.
    pub fn pool(&mut self, pool: impl Into<Pool>) {
        self.database = Some(Database::Pool(pool.into()));
    }

    /// Keeps everything in a store of the app's own, in place of `DATABASE_URL`.
    pub fn store(&mut self, store: Arc<dyn Store>) {
        self.database = Some(Database::Store(store));
    }

    /// Reads the settings, opens the database, runs `setup` and starts the workers. It opens no
    /// port: [`Running::mount`] gives the routes to a server of the app's own.
    pub async fn start(self) -> Result<Running, Error> {
        let resolver = Arc::new(SystemResolver);
        self.start_with(Config::load()?, Clock::default(), resolver)
            .await
    }

    pub(crate) async fn start_with(
        self,
        config: Config,
        clock: Clock,
        resolver: Arc<dyn Resolver>,
    ) -> Result<Running, Error> {
        let (store, pool) = open(self.database, &config).await?;
        let keys = Keys::new(&config.secret, config.previous_secret.as_ref());
        store.adopt_keys(&keys).await?;
        let pages = self.routes.iter().filter(|route| route.is_plain_page());
        let mut pages: Vec<_> = pages.map(|route| route.path.clone()).collect();
        pages.sort();
        let mut app = App(Arc::new(Shared {
            queue: Queue::spawn(Arc::clone(&store), clock.clone()),
            lang: self.lang,
            metrics: prometheus::Registry::new(),
            values: RwLock::default(),
            additions: Mutex::default(),
            sign_in_code: Mutex::default(),
            config,
            pages,
            clock,
            resolver,
            keys,
            store,
            pool,
        }));
        let mut running = Running::new(app.clone());
        let started = (self.setup)(&mut app)
            .await
            .map_err(crate::AnyError::into_error);
        match started.and_then(|()| running.launch(self.routes)) {
            Ok(()) => Ok(running),
            Err(error) => {
                running.shutdown().await;
                Err(error)
            }
        }
    }
}

async fn open(
    database: Option<Database>,
    config: &Config,
) -> Result<(Arc<dyn Store>, Option<Pool>), Error> {
    let store = match database {
        Some(Database::Store(store)) => return Ok((store, None)),
        Some(Database::Pool(pool)) => SqlStore::with_pool(pool).await,
        None => SqlStore::open(config.database_url()?).await,
    };
    let store = store.map_err(|error| match error {
        Error::Storage(cause) => Error::Config(format!(
            "cannot open the database: {cause}; check DATABASE_URL, and that the database is up"
        )),
        other => other,
    })?;
    let pool = store.pool().clone();
    Ok((Arc::new(store), Some(pool)))
}
