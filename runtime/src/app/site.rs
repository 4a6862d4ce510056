//! From a description of the app to a running one.

use std::sync::{Arc, Mutex, RwLock};

use axum::Router;
use axum::extract::Request;
use axum::routing::MethodRouter;
use futures_util::future::BoxFuture;
use tokio::task::JoinSet;
use tower::util::MapRequestLayer;

use super::{App, Config, Route, Shared, operations, sign_in};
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
        let mut running = Running {
            app: app.clone(),
            routes: Vec::new(),
            operations: Vec::new(),
            upkeep: JoinSet::new(),
        };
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

/// The site's routes, for [`App::call`].
#[derive(Clone)]
struct OwnRoutes(Router);

impl App {
    /// In dev, answers `request` with the site's own routes and their middleware, using no socket.
    pub async fn call(&self, request: Request) -> Result<axum::response::Response, Error> {
        let OwnRoutes(router) = self.get().map_err(|_| Error::NotFound)?;
        let Ok(response) = tower::ServiceExt::oneshot(router, request).await;
        Ok(response)
    }
}

/// A started app: its workers run, and its routes are ready to be served.
pub struct Running {
    app: App,
    routes: Vec<(String, MethodRouter)>,
    operations: Vec<(String, MethodRouter)>,
    upkeep: JoinSet<()>,
}

impl Running {
    fn launch(&mut self, routes: Vec<Route>) -> Result<(), Error> {
        let app = &self.app;
        let additions = std::mem::take(&mut *app.additions());
        let finish = |route: Route| Ok((route.path.clone(), route.into_handlers(app)?));
        let routes = routes.into_iter().chain(additions.routes);
        let routes = routes.chain(sign_in::routes());
        self.routes = routes.map(finish).collect::<Result<_, Error>>()?;
        let unclaimed = |route: &Route| self.routes.iter().all(|(path, _)| *path != route.path);
        let operations = operations::routes().into_iter().filter(unclaimed);
        self.operations = operations.map(finish).collect::<Result<_, Error>>()?;

        if app.is_dev() {
            app.clone().provide(OwnRoutes(self.mount(Router::new())));
        }
        app.queue().start(additions.workers);
        if let Some(retention) = additions.retention {
            let pruning = operations::keep_pruning(app.clone(), retention);
            self.upkeep.spawn(pruning);
        }
        Ok(())
    }

    /// The app.
    pub fn app(&self) -> &App {
        &self.app
    }

    /// Adds the site's routes to `router`, and lets the handlers already in it use Trilha's
    /// extractors.
    pub fn mount<S: Clone + Send + Sync + 'static>(&self, router: Router<S>) -> Router<S> {
        self.attach(router, &self.routes)
    }

    /// `/healthz` and `/metrics`, which [`mount`](Self::mount) leaves out because an existing app
    /// may have its own.
    pub fn operations<S: Clone + Send + Sync + 'static>(&self) -> Router<S> {
        self.attach(Router::new(), &self.operations)
    }

    /// Every route.
    pub(crate) fn router(&self) -> Router {
        self.mount(Router::new()).merge(self.operations())
    }

    /// In dev, the path of a link that signs in once, to be printed for the developer.
    pub fn sign_in_link(&self) -> Option<String> {
        sign_in::one_time_link(&self.app)
    }

    /// Finishes the attempts and handlers in flight, and closes the database. Pending work stays
    /// stored for the next start.
    pub async fn shutdown(mut self) {
        self.upkeep.shutdown().await;
        self.app.queue().stop().await;
        self.app.store().close().await;
        // Provided values may hold the app, and would keep it alive.
        self.app.0.values.write().expect("never poisoned").clear();
    }

    fn attach<S: Clone + Send + Sync + 'static>(
        &self,
        mut router: Router<S>,
        routes: &[(String, MethodRouter)],
    ) -> Router<S> {
        for (path, handlers) in routes {
            router = router.route(path, handlers.clone().with_state(()));
        }
        let app = self.app.clone();
        router.layer(MapRequestLayer::new(move |mut request: Request| {
            request.extensions_mut().insert(app.clone());
            request.extensions_mut().insert(app.clock().clone());
            request
        }))
    }
}
