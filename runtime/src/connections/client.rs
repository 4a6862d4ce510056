//! Calls to a connection's service.

use std::time::Duration;

use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use reqwest::{Method, RequestBuilder, Response};
use url::Url;

use super::{Auth, Connections, Summary};
use crate::lang::phrase;
use crate::net::describe;
use crate::{Error, Operator, Secret};

const TIMEOUT: Duration = Duration::from_secs(30);
const TEST_TIMEOUT: Duration = Duration::from_secs(10);

/// A connection as it was when it was read, ready to make calls.
#[derive(Clone)]
pub struct Connection {
    pub(super) summary: Summary,
    pub(super) secret: Option<Secret>,
    pub(super) connections: Connections,
}

impl Connection {
    /// Everything but its secret.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Its secret, for a library that makes its own calls.
    pub fn secret(&self) -> Option<&Secret> {
        self.secret.as_ref()
    }

    /// Its base URL, or an error if it has none.
    pub fn base_url(&self) -> Result<Url, Error> {
        let name = &self.summary.name;
        Url::parse(&self.summary.base_url).map_err(|_| {
            Error::Invalid(phrase!(
                "the connection `{name}` has no base URL",
                "a conexão `{name}` não tem URL base"
            ))
        })
    }

    /// Starts a request for [`send`](Self::send), to a path below the base URL or to a whole URL.
    /// It ends after 30 s unless given another `timeout`.
    pub fn request(&self, method: Method, path: &str) -> Result<RequestBuilder, Error> {
        let base = self.base_url()?;
        let url = match Url::parse(path) {
            Ok(url) if url.has_host() => url,
            _ if path.is_empty() => base,
            _ => {
                let below = [&self.summary.base_url, path.trim_start_matches('/')].join("/");
                crate::net::parse_url(&below)?
            }
        };
        let request = self.connections.client()?.request(method, url);
        Ok(request.timeout(TIMEOUT))
    }

    /// Sends a request through the address check, with the credential if it is for the base URL's
    /// origin. Redirects are not followed.
    pub async fn send(&self, request: RequestBuilder) -> Result<Response, Error> {
        self.send_trusting(request, |_| false).await
    }

    /// As [`send`](Self::send), with the credential also for the URLs that `trusted` accepts.
    pub(crate) async fn send_trusting(
        &self,
        request: RequestBuilder,
        trusted: fn(&Url) -> bool,
    ) -> Result<Response, Error> {
        let mut request = request.build()?;
        let is_own = request.url().origin() == self.base_url()?.origin();
        if (is_own || trusted(request.url()))
            && let Some((name, value)) = self.credential()
        {
            request.headers_mut().insert(name, value);
        }
        self.connections.client()?.send(request).await
    }

    /// Sends a GET to the base URL, and returns the status. No answer is [`Error::Invalid`].
    pub async fn test(&self, by: &Operator) -> Result<StatusCode, Error> {
        by.actor().audit("connection.test", &self.summary.name);
        let request = self.request(Method::GET, "")?.timeout(TEST_TIMEOUT);
        match self.send(request).await {
            Ok(response) => Ok(response.status()),
            Err(error @ Error::Other(_)) => {
                let cause = describe(error);
                Err(Error::Invalid(phrase!(
                    "the service did not answer: {cause}",
                    "o serviço não respondeu: {cause}"
                )))
            }
            Err(error) => Err(error),
        }
    }

    fn credential(&self) -> Option<(HeaderName, HeaderValue)> {
        let secret = self.secret.as_ref()?.reveal();
        let (name, value) = match self.summary.auth {
            Auth::None => return None,
            Auth::Bearer => (header::AUTHORIZATION, format!("Bearer {secret}")),
            Auth::Header => (self.summary.header.parse().ok()?, secret.to_owned()),
            Auth::Basic => {
                let pair = STANDARD.encode(format!("{}:{secret}", self.summary.username));
                (header::AUTHORIZATION, format!("Basic {pair}"))
            }
        };
        let mut value = HeaderValue::try_from(value).ok()?;
        value.set_sensitive(true);
        Some((name, value))
    }
}
