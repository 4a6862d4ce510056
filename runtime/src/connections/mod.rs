//! Named, sealed credentials for other services, and the client that uses them.
//!
//! A connection named `<provider>-webhook` is a *signing* one: it holds the secret that a provider
//! signs with, and never dials.
//!
//! ```
//! use trilha::connections::Connections;
//! use trilha::net::reqwest::Method;
//!
//! async fn count_contacts(connections: &Connections) -> trilha::Result<String> {
//!     let crm = connections.get("crm").await?;
//!     let request = crm.request(Method::GET, "contacts/count")?;
//!     Ok(crm.send(request).await?.error_for_status()?.text().await?)
//! }
//! ```

mod client;
mod draft;
mod need;
#[cfg(feature = "receiving")]
mod signing;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use jiff::Timestamp;
use url::Url;

pub use self::client::Connection;
pub use self::draft::{Auth, Draft};
pub use self::need::{Check, Need};
#[cfg(feature = "receiving")]
pub(crate) use self::signing::SigningSecrets;
use crate::lang::phrase;
use crate::net::{Client, Guard};
use crate::store::StoredConnection;
use crate::{App, Error, Operator};

/// How long a signing connection accepts its previous secret.
pub const OVERLAP: Duration = Duration::from_hours(24);
const SIGNING_SUFFIX: &str = "-webhook";
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(2);

/// Whether the connection of this name holds a provider's signing secret.
pub fn is_signing(name: &str) -> bool {
    name.ends_with(SIGNING_SUFFIX)
}

/// What connections may dial besides public addresses.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Lets a base URL lead to a private address in prod too.
    pub allow_private_urls: bool,
    /// The URL of a proxy for every call.
    pub proxy: Option<String>,
}

/// What may be shown of a connection: it has no field for a secret.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Summary {
    /// Its name.
    pub name: String,
    /// How the credential is sent.
    pub auth: Auth,
    /// The service's address, or nothing.
    pub base_url: String,
    /// The header, for [`Auth::Header`].
    pub header: String,
    /// The user name, for [`Auth::Basic`].
    pub username: String,
    /// Until when the previous secret is still accepted.
    pub overlap_until: Option<Timestamp>,
    /// When it was last saved.
    pub updated: Timestamp,
}

/// The app's connections. Handlers can extract it. Clones share it.
#[derive(Clone)]
pub struct Connections(Arc<Shared>);

struct Shared {
    app: App,
    /// The client is made on first use: an app that only receives needs no root certificates.
    dialling: Mutex<(Options, Option<Client>)>,
    needs: Mutex<Vec<Need>>,
    /// How many changes this process has made.
    changes: AtomicU64,
}

impl Connections {
    /// The app's connections. The first call, in `setup`, provides them to handlers.
    pub fn of(app: &App) -> Self {
        app.get().unwrap_or_else(|_| {
            let connections = Self(Arc::new(Shared {
                app: app.clone(),
                dialling: Mutex::default(),
                needs: Mutex::default(),
                changes: AtomicU64::new(0),
            }));
            app.clone().provide(connections.clone());
            connections
        })
    }

    /// Sets what connections may dial.
    pub fn configure(&self, options: Options) -> Result<(), Error> {
        let has_proxy = options.proxy.is_some();
        *self.0.dialling.lock().expect("never poisoned") = (options, None);
        // A proxy that is not a URL should stop the start, not the first call.
        if has_proxy {
            self.client()?;
        }
        Ok(())
    }

    /// Has the screen ask for a connection until it is saved.
    pub fn need(&self, need: Need) {
        let mut needs = self.0.needs.lock().expect("never poisoned");
        needs.retain(|other| other.name != need.name);
        needs.push(need);
    }

    /// What the app has asked for, saved or not.
    pub fn needs(&self) -> Vec<Need> {
        self.0.needs.lock().expect("never poisoned").clone()
    }

    /// Reads a connection as it is now. Call it for each use, and a change needs no restart.
    pub async fn get(&self, name: &str) -> Result<Connection, Error> {
        let stored = self.0.app.store().connection(name).await?;
        let stored = stored.ok_or_else(|| {
            Error::Unavailable(phrase!(
                "the connection `{name}` is not set up; save it on the connections screen",
                "a conexão `{name}` não foi configurada; salve-a na tela de conexões"
            ))
        })?;
        let secret = stored.secret.as_ref();
        let secret = secret.map(|sealed| self.0.app.keys().open(name, sealed));
        Ok(Connection {
            secret: secret.transpose()?,
            summary: self.summarise(stored)?,
            connections: self.clone(),
        })
    }

    /// Lists the saved connections, by name.
    pub async fn list(&self) -> Result<Vec<Summary>, Error> {
        let stored = self.0.app.store().connections().await?;
        stored.into_iter().map(|one| self.summarise(one)).collect()
    }

    /// Saves a connection, in place of any of its name, and returns that name as it is kept.
    pub async fn save(&self, by: &Operator, draft: Draft) -> Result<String, Error> {
        let (app, draft) = (&self.0.app, draft.cleaned()?);
        let need = self.needs().into_iter().find(|it| it.name == draft.name);
        if let Some(check) = need.and_then(|need| need.check) {
            check(&draft).map_err(Error::Invalid)?;
        }
        if let Ok(url) = Url::parse(&draft.base_url) {
            self.check_address(&url).await?;
        }
        let before = app.store().connection(&draft.name).await?;
        let stored = draft.stored_over(before, app.keys(), app.clock().now())?;
        app.store().save_connection(&stored).await?;
        self.changed(by, "connection.save", &stored.name);
        Ok(stored.name)
    }

    /// Stops accepting a signing connection's previous secret, as when that has leaked.
    pub async fn end_overlap(&self, by: &Operator, name: &str) -> Result<(), Error> {
        let existed = self.0.app.store().end_connection_overlap(name).await?;
        existed.then_some(()).ok_or(Error::NotFound)?;
        self.changed(by, "connection.end_overlap", name);
        Ok(())
    }

    /// Deletes a connection and its secrets.
    pub async fn delete(&self, by: &Operator, name: &str) -> Result<(), Error> {
        let existed = self.0.app.store().delete_connection(name).await?;
        existed.then_some(()).ok_or(Error::NotFound)?;
        self.changed(by, "connection.delete", name);
        Ok(())
    }

    fn changed(&self, by: &Operator, action: &str, name: &str) {
        self.0.changes.fetch_add(1, Ordering::SeqCst);
        by.actor().audit(action, name);
    }

    fn summarise(&self, stored: StoredConnection) -> Result<Summary, Error> {
        let now = self.0.app.clock().now();
        Ok(Summary {
            auth: stored.auth.parse()?,
            name: stored.name,
            base_url: stored.base_url,
            header: stored.header,
            username: stored.username,
            overlap_until: stored.overlap_until.filter(|until| *until > now),
            updated: stored.updated,
        })
    }

    /// A name that does not resolve may be saved, as when working offline: each call checks again.
    async fn check_address(&self, url: &Url) -> Result<(), Error> {
        let private = self
            .0
            .dialling
            .lock()
            .expect("never poisoned")
            .0
            .allow_private_urls;
        let Guard { policy, resolver } = self.0.app.guard(private);
        policy.check_url(url)?;
        if let Some(host) = url.domain()
            && let lookup = resolver.resolve(host)
            && let Ok(Ok(addresses)) = tokio::time::timeout(LOOKUP_TIMEOUT, lookup).await
        {
            policy.check_addresses(&addresses)?;
        }
        Ok(())
    }

    fn client(&self) -> Result<Client, Error> {
        let (options, client) = &mut *self.0.dialling.lock().expect("never poisoned");
        if let Some(client) = client {
            return Ok(client.clone());
        }
        let guard = self.0.app.guard(options.allow_private_urls);
        let made = Client::new(guard, options.proxy.as_deref())?;
        Ok(client.insert(made).clone())
    }
}

impl<S: Sync> FromRequestParts<S> for Connections {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Error> {
        App::of(parts)?.get()
    }
}
