//! Who is acting, and who may manage.

use axum::extract::FromRequestParts;
use axum::http::header;
use axum::http::request::Parts;

use super::route::CrossSiteChecked;
use super::{App, sign_in};
use crate::{Error, Secret};

/// Who is acting, and for which tenant. It names them in the audit log, and grants nothing.
///
/// The app's middleware may put one in the request's extensions. As an extractor it is that one,
/// else the [`Admin`]'s, else `anonymous`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Actor {
    /// A name for the audit log.
    pub id: String,
    /// Whose subscriptions get the events that this actor emits.
    pub tenant: Option<String>,
}

impl Actor {
    /// An actor of no tenant.
    pub fn new(id: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            tenant: None,
        }
    }

    /// The app itself, in a background job.
    pub fn system() -> Self {
        Self::new("system")
    }

    /// The same actor, for `tenant`.
    pub fn for_tenant(self, tenant: impl Into<String>) -> Self {
        let tenant = Some(tenant.into());
        Self { tenant, ..self }
    }

    /// Writes one line to the audit log (the tracing target `audit`). `subject` is an id or a name.
    pub fn audit(&self, action: &str, subject: &str) {
        let (actor, tenant) = (self.id.as_str(), self.tenant.as_deref());
        tracing::info!(target: "audit", action, subject, actor, tenant);
    }
}

impl<S: Sync> FromRequestParts<S> for Actor {
    type Rejection = std::convert::Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Self::Rejection> {
        let actor = parts.extensions.get::<Self>().cloned();
        let actor = actor.or_else(|| Some(Admin::of(parts).ok()?.actor));
        Ok(actor.unwrap_or_else(|| Self::new("anonymous")))
    }
}

/// Someone who may manage: an operator, or the manager of one tenant. A handler that takes one is
/// closed to everyone else.
///
/// The admin token makes an operator. The app's own middleware can make either, by putting an
/// `Admin` in the request's extensions.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Admin {
    actor: Actor,
}

impl Admin {
    /// Someone who manages everything.
    pub fn operator(id: impl Into<String>) -> Self {
        let actor = Actor::new(id);
        Self { actor }
    }

    /// Someone who manages one tenant's subscriptions and deliveries, and nothing else.
    pub fn tenant_manager(id: impl Into<String>, tenant: impl Into<String>) -> Self {
        let actor = Actor::new(id).for_tenant(tenant);
        Self { actor }
    }

    /// Who it is.
    pub fn actor(&self) -> &Actor {
        &self.actor
    }

    /// The one tenant that they are confined to; an operator has none.
    pub fn tenant(&self) -> Option<&str> {
        self.actor.tenant.as_deref()
    }

    /// Whether they may see and touch what belongs to `tenant`.
    pub fn manages(&self, tenant: Option<&str>) -> bool {
        self.tenant().is_none_or(|own| Some(own) == tenant)
    }

    fn of(parts: &Parts) -> Result<Self, Error> {
        if let Some(admin) = parts.extensions.get::<Self>()
            && !may_be_forged(parts)
        {
            return Ok(admin.clone());
        }
        let app = App::of(parts)?;
        let token = app.config().admin_token.as_ref();
        let token = token.ok_or(Error::Unauthorized)?;
        if bearer(parts).is_some_and(|sent| sent == *token) || sign_in::is_signed_in(app, parts) {
            return Ok(Self::operator("admin"));
        }
        Err(Error::Unauthorized)
    }
}

/// Whether another site's page could have made a browser send this, to a route with no cross-site
/// check. The app's middleware may have trusted a cookie of its own, which the browser adds by itself.
fn may_be_forged(parts: &Parts) -> bool {
    let site = parts.headers.get("sec-fetch-site");
    site.is_some_and(|site| site == "cross-site" || site == "same-site")
        && !parts.method.is_safe()
        && parts.extensions.get::<CrossSiteChecked>().is_none()
        && bearer(parts).is_none()
}

fn bearer(parts: &Parts) -> Option<Secret> {
    let value = parts.headers.get(header::AUTHORIZATION)?.to_str().ok()?;
    let (scheme, token) = value.split_once(' ')?;
    scheme
        .eq_ignore_ascii_case("bearer")
        .then(|| Secret::new(token))
}

impl<S: Sync> FromRequestParts<S> for Admin {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Error> {
        Self::of(parts)
    }
}

/// An [`Admin`] who is not confined to a tenant. A tenant manager gets 403.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Operator(Admin);

impl Operator {
    /// An operator, for code that runs outside a request.
    pub fn new(id: impl Into<String>) -> Self {
        Self(Admin::operator(id))
    }
}

impl std::ops::Deref for Operator {
    type Target = Admin;

    fn deref(&self) -> &Admin {
        &self.0
    }
}

impl<S: Sync> FromRequestParts<S> for Operator {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Error> {
        let admin = Admin::of(parts)?;
        match admin.tenant() {
            None => Ok(Self(admin)),
            Some(_) => Err(Error::Forbidden),
        }
    }
}
