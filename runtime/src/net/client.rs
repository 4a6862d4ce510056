//! The client that the app's own code makes calls with: reqwest, held to the address check.

use std::net::SocketAddr;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Request, Response};
use url::Url;

use super::Guard;
use super::exchange::{IDLE_TIMEOUT, USER_AGENT, describe, root_cause, tls_provider};
use crate::Error;

/// An HTTP client that can dial only what its guard allows.
///
/// It sets no deadline: the caller bounds the whole exchange, body included.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    guard: Guard,
    proxied: bool,
}

impl Client {
    /// A client that goes straight out, or through `proxy`.
    pub fn new(guard: Guard, proxy: Option<&str>) -> Result<Self, Error> {
        // reqwest takes the one that this installs.
        tls_provider();
        let builder = reqwest::Client::builder()
            .user_agent(USER_AGENT)
            .redirect(reqwest::redirect::Policy::none())
            .pool_idle_timeout(IDLE_TIMEOUT)
            .no_proxy();
        let builder = match proxy {
            Some(proxy) => reqwest::Proxy::all(proxy).map(|proxy| builder.proxy(proxy)),
            None => Ok(builder.dns_resolver(guard.clone())),
        };
        let http = builder.and_then(reqwest::ClientBuilder::build);
        let http = http.map_err(|error| {
            let cause = describe(error.into());
            Error::Config(format!("cannot make an HTTP client: {cause}"))
        })?;
        Ok(Self {
            http,
            guard,
            proxied: proxy.is_some(),
        })
    }

    /// Starts a request, for [`send`](Self::send).
    pub fn request(&self, method: reqwest::Method, url: Url) -> reqwest::RequestBuilder {
        self.http.request(method, url)
    }

    /// Sends `request`. [`Error::Invalid`] means that the address check stopped it; [`Error::Other`]
    /// holds the [`reqwest::Error`].
    pub async fn send(&self, request: Request) -> Result<Response, Error> {
        self.guard.admit(request.url(), self.proxied).await?;
        let response = self.http.execute(request).await;
        response.map_err(|error| match root_cause(&error).downcast_ref() {
            Some(Error::Invalid(reason)) => Error::Invalid(reason.clone()),
            _ => error.into(),
        })
    }
}

/// Leaves the URL out, since it may hold a credential.
impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        Self::other(error.without_url())
    }
}

impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = self.clone();
        Box::pin(async move {
            let addresses = guard.addresses(name.as_str()).await?.into_iter();
            Ok(Box::new(addresses.map(|address| SocketAddr::new(address, 0))) as Addrs)
        })
    }
}
