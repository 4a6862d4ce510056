//! An HTTP client that can dial only what its policy allows.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Request, Response};
use url::Url;

use super::Policy;
use crate::lang::phrase;
use crate::{Error, Resolver};

const URL_LIMIT: usize = 2048;
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(10);
const IDLE_TIMEOUT: Duration = Duration::from_secs(20);

/// Checks each new connection's addresses, follows no redirect, and ignores the system's proxies.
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
    pub fn new(
        policy: Policy,
        resolver: Arc<dyn Resolver>,
        proxy: Option<&str>,
    ) -> Result<Self, Error> {
        // Fails only if the app has installed a provider of its own, which serves as well.
        #[expect(
            deprecated,
            reason = "the other provider, aws-lc, is a long C build in every app"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let guard = Guard { policy, resolver };
        let builder = reqwest::Client::builder()
            .user_agent("Trilha")
            .redirect(reqwest::redirect::Policy::none())
            .pool_idle_timeout(IDLE_TIMEOUT)
            .no_proxy();
        let builder = match proxy {
            Some(proxy) => reqwest::Proxy::all(proxy).map(|proxy| builder.proxy(proxy)),
            None => Ok(builder.dns_resolver(guard.clone())),
        };
        let http = builder.and_then(reqwest::ClientBuilder::build);
        let http = http.map_err(|error| {
            Error::Config(format!("cannot make an HTTP client: {}", describe(error)))
        })?;
        Ok(Self {
            http,
            guard,
            proxied: proxy.is_some(),
        })
    }

    /// What it may dial.
    pub fn policy(&self) -> Policy {
        self.guard.policy
    }

    /// Runs the whole address check on `url`, dialling nothing.
    pub async fn check(&self, url: &Url) -> Result<(), Error> {
        self.guard.policy.check_url(url)?;
        match url.domain() {
            Some(host) => self.guard.addresses(host).await.map(drop),
            None => Ok(()),
        }
    }

    /// Starts a request, for [`send`](Self::send). A user name and password in `url` become
    /// basic authentication.
    pub fn request(&self, method: reqwest::Method, url: Url) -> reqwest::RequestBuilder {
        self.http.request(method, url)
    }

    /// Sends `request`. [`Error::Invalid`] means that the address check stopped it; [`Error::Other`]
    /// holds the [`reqwest::Error`], without its URL.
    pub async fn send(&self, request: Request) -> Result<Response, Error> {
        // The resolver sees neither a literal address nor a name that is handed to a proxy.
        if self.proxied {
            self.check(request.url()).await?;
        } else {
            self.guard.policy.check_url(request.url())?;
        }
        self.http
            .execute(request)
            .await
            .map_err(|error| match innermost(&error).downcast_ref() {
                Some(Error::Invalid(reason)) => Error::Invalid(reason.clone()),
                _ => Error::Other(error.without_url().into()),
            })
    }
}

#[derive(Clone)]
struct Guard {
    policy: Policy,
    resolver: Arc<dyn Resolver>,
}

impl Guard {
    async fn addresses(&self, host: &str) -> Result<Vec<IpAddr>, Error> {
        match tokio::time::timeout(LOOKUP_TIMEOUT, self.resolver.resolve(host)).await {
            Ok(Ok(addresses)) if !addresses.is_empty() => {
                self.policy.check_addresses(&addresses)?;
                Ok(addresses)
            }
            _ => Err(Error::Invalid(phrase!(
                "the name {host} does not resolve",
                "o nome {host} não foi encontrado no DNS"
            ))),
        }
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

/// Reads a URL as people paste it.
pub fn parse_url(text: &str) -> Result<Url, Error> {
    if text.len() > URL_LIMIT {
        return Err(Error::Invalid(phrase!(
            "the address is longer than {URL_LIMIT} characters",
            "o endereço tem mais de {URL_LIMIT} caracteres"
        )));
    }
    let url = Url::parse(text.trim()).ok().filter(Url::has_host);
    url.ok_or_else(|| {
        Error::Invalid(phrase!(
            "the address is not a URL, such as https://example.com/hook",
            "o endereço não é uma URL, como https://example.com/hook"
        ))
    })
}

/// Appends the first `limit` bytes of a response to `start`, and leaves the rest unread.
pub async fn read_start(
    mut response: Response,
    limit: usize,
    start: &mut Vec<u8>,
) -> Result<(), Error> {
    while start.len() < limit {
        let chunk = response.chunk().await;
        let Some(chunk) = chunk.map_err(|error| Error::Other(error.without_url().into()))? else {
            break;
        };
        start.extend_from_slice(&chunk[..chunk.len().min(limit - start.len())]);
    }
    Ok(())
}

/// The root cause of a failed request, such as "Connection refused". It never holds the URL.
pub fn describe(error: impl Into<crate::AnyError>) -> String {
    match error.into().into_error() {
        Error::Other(error) => match error.downcast::<reqwest::Error>() {
            Ok(error) => innermost(&error.without_url()).to_string(),
            Err(error) => error.to_string(),
        },
        error => error.to_string(),
    }
}

fn innermost<'e>(
    error: &'e (dyn std::error::Error + 'static),
) -> &'e (dyn std::error::Error + 'static) {
    error.source().map_or(error, innermost)
}
