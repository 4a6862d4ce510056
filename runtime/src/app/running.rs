//! A started app: its routes as a router, and its shutdown.

use axum::Router;
use axum::extract::Request;
use axum::routing::MethodRouter;
use tokio::task::JoinSet;
use tower::util::MapRequestLayer;

use super::{App, Route, operations, sign_in};
use crate::Error;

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
    pub(super) fn new(app: App) -> Self {
        Self {
            app,
            routes: Vec::new(),
            operations: Vec::new(),
            upkeep: JoinSet::new(),
        }
    }

    /// Takes on `routes` and what `setup` added, and starts the workers.
    pub(super) fn launch(&mut self, routes: Vec<Route>) -> Result<(), Error> {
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
