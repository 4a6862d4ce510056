//! One path, its handlers, and what wraps them.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Extension;
use axum::extract::Request;
use axum::response::IntoResponse;
use axum::routing::MethodRouter;
use maud::Markup;
use tower::{Layer, Service};
use tower_http::csrf::CsrfLayer;

use super::{App, page};
use crate::{Error, Page};

/// Who calls a route.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    /// A browser: cross-site posts are refused, and the sign-in cookie counts.
    #[default]
    Page,
    /// A program: there is no cross-site check, and the sign-in cookie never counts.
    Api,
}

/// Marks a request that went through the cross-site check.
#[derive(Clone, Copy)]
pub(super) struct CrossSiteChecked;

pub(super) type Layout = fn(Page) -> Markup;
type Wrap = Box<dyn FnOnce(MethodRouter) -> MethodRouter + Send>;

/// A path and its handlers. `trilha gen` writes one for each `page.rs` and `route.rs`.
pub struct Route {
    pub(super) path: String,
    handlers: MethodRouter,
    kind: Kind,
    /// Innermost first. An endpoint has none, not even an empty list.
    layouts: Option<Vec<Layout>>,
    layers: Vec<Wrap>,
}

impl Route {
    /// A screen: its HTML is wrapped in layouts, and its errors are drawn as HTML.
    pub fn page(path: &str, handlers: MethodRouter) -> Self {
        Self {
            layouts: Some(Vec::new()),
            ..Self::endpoint(path, handlers)
        }
    }

    /// An endpoint: its answers are left as they are.
    pub fn endpoint(path: &str, handlers: MethodRouter) -> Self {
        Self {
            path: path.to_owned(),
            handlers,
            kind: Kind::default(),
            layouts: None,
            layers: Vec::new(),
        }
    }

    /// Says who calls it.
    pub fn kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    /// Wraps a page in `layout`, outside those given before.
    pub fn layout(mut self, layout: fn(Page) -> Markup) -> Self {
        self.layouts.iter_mut().for_each(|all| all.push(layout));
        self
    }

    /// Wraps the route in `layer`, outside those given before.
    pub fn layer<L>(mut self, layer: L) -> Self
    where
        L: Layer<axum::routing::Route> + Clone + Send + Sync + 'static,
        L::Service: Service<Request, Error = Infallible> + Clone + Send + Sync + 'static,
        <L::Service as Service<Request>>::Response: IntoResponse + 'static,
        <L::Service as Service<Request>>::Future: Send + 'static,
    {
        self.layers.push(Box::new(|inner| inner.layer(layer)));
        self
    }

    pub(super) fn is_plain_page(&self) -> bool {
        self.layouts.is_some() && !self.path.contains('{')
    }

    pub(super) fn into_handlers(self, app: &App) -> Result<MethodRouter, Error> {
        let mut handlers = self.handlers;
        for wrap in self.layers {
            handlers = wrap(handlers);
        }
        // Outside the app's middleware, so that a refusal of theirs is drawn like the page's own.
        if let Some(layouts) = self.layouts {
            let layouts: Arc<[Layout]> = layouts.into();
            handlers = handlers.layer(axum::middleware::from_fn_with_state(layouts, page::draw));
        }
        if self.kind == Kind::Page {
            let mut check = CsrfLayer::new();
            if let Some(origin) = &app.config().public_url {
                let trusted = check.add_trusted_origin(origin);
                check = trusted.map_err(|error| Error::Config(format!("TRILHA_URL: {error}")))?;
            }
            handlers = handlers.layer((check, Extension(CrossSiteChecked)));
        }
        Ok(handlers)
    }
}
