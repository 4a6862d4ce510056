//! The client that sends deliveries: hyper's pool, without the layers that reqwest puts on it.
//! Deliveries need none of them, and they cost about as much as the request itself.

use std::net::SocketAddr;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::http::{HeaderMap, HeaderValue, Method, Request, Response, Uri, header};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use futures_util::future::BoxFuture;
use http_body_util::Full;
use hyper::body::Incoming;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::dns::Name;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use percent_encoding::percent_decode_str;
use tokio::net::TcpStream;
use tower::util::BoxCloneSyncService;
use tower::{Service, ServiceExt, service_fn};
use url::Url;

use super::exchange::{IDLE_TIMEOUT, USER_AGENT, tls_provider};
use super::{Guard, parse_url};
use crate::Error;
use crate::error::BoxError;

/// A socket to an endpoint or a tunnel to it, which may run over TLS to the proxy.
type Wire = MaybeHttpsStream<TokioIo<TcpStream>>;
type Dial = BoxCloneSyncService<Uri, Wire, BoxError>;

pub(crate) struct Courier(Client<Dialler, Full<Bytes>>);

impl Courier {
    /// A client that goes straight out, or tunnels through `proxy`. It gives each new connection
    /// `timeout`; the caller bounds the whole exchange.
    pub(crate) fn new(guard: Guard, proxy: Option<&str>, timeout: Duration) -> Result<Self, Error> {
        let dial = proxy.map_or_else(|| Ok(directly(guard.clone())), through)?;
        let dialler = Dialler(Arc::new(Way {
            connector: with_tls(dial)?,
            guard,
            proxied: proxy.is_some(),
            timeout,
        }));
        let mut client = Client::builder(TokioExecutor::new());
        client.pool_timer(TokioTimer::new());
        Ok(Self(client.pool_idle_timeout(IDLE_TIMEOUT).build(dialler)))
    }

    pub(crate) async fn send(
        &self,
        request: Request<Full<Bytes>>,
    ) -> Result<Response<Incoming>, Error> {
        self.0.request(request).await.map_err(Error::other)
    }
}

/// A POST of `body` to `url`. The user name and password of `login` go as basic authentication.
pub(crate) fn post_to(
    url: &str,
    login: Option<&Url>,
    mut headers: HeaderMap,
    body: Bytes,
) -> Result<Request<Full<Bytes>>, Error> {
    headers.insert(header::USER_AGENT, HeaderValue::from_static(USER_AGENT));
    if let Some(credentials) = login.and_then(basic_auth) {
        headers.insert(header::AUTHORIZATION, credentials);
    }
    let mut request = Request::new(Full::new(body));
    *request.method_mut() = Method::POST;
    *request.uri_mut() = url.parse().map_err(Error::other)?;
    *request.headers_mut() = headers;
    Ok(request)
}

fn basic_auth(url: &Url) -> Option<HeaderValue> {
    if url.username().is_empty() && url.password().is_none() {
        return None;
    }
    let pair = [url.username(), url.password().unwrap_or_default()].join(":");
    let pair = STANDARD.encode(Vec::from_iter(percent_decode_str(&pair)));
    let mut value = HeaderValue::try_from(format!("Basic {pair}")).ok()?;
    value.set_sensitive(true);
    Some(value)
}

fn directly(guard: Guard) -> Dial {
    let resolve = service_fn(move |name: Name| {
        let guard = guard.clone();
        async move {
            let addresses = guard.addresses(name.as_str()).await?.into_iter();
            Ok::<_, Error>(addresses.map(|address| SocketAddr::new(address, 0)))
        }
    });
    let dial = tuned(HttpConnector::new_with_resolver(resolve));
    Dial::new(dial.map_response(Wire::Http).map_err(Into::into))
}

fn through(proxy: &str) -> Result<Dial, Error> {
    let proxy = parse_url(proxy).ok();
    let proxy = proxy.filter(|url| matches!(url.scheme(), "http" | "https"));
    let wrong = "the proxy must be a URL, such as http://proxy.internal:3128";
    let proxy = proxy.ok_or_else(|| Error::Config(wrong.into()))?;
    let dial = with_tls(tuned(HttpConnector::new()))?;
    let origin = proxy.origin().ascii_serialization().parse();
    let mut tunnel = Tunnel::new(origin.map_err(Error::other)?, dial);
    if let Some(credentials) = basic_auth(&proxy) {
        tunnel = tunnel.with_auth(credentials);
    }
    Ok(Dial::new(tunnel.map_err(Into::into)))
}

fn tuned<R>(mut connector: HttpConnector<R>) -> HttpConnector<R> {
    connector.enforce_http(false);
    connector.set_nodelay(true);
    connector
}

fn with_tls<D>(dial: D) -> Result<HttpsConnector<D>, Error> {
    let tls = HttpsConnectorBuilder::new().with_provider_and_platform_verifier(tls_provider());
    let tls = tls.map_err(|error| Error::Config(format!("cannot make an HTTP client: {error}")))?;
    Ok(tls.https_or_http().enable_http1().wrap_connector(dial))
}

/// Opens connections. The pool clones it for every request, so it is one pointer.
#[derive(Clone)]
struct Dialler(Arc<Way>);

struct Way {
    connector: HttpsConnector<Dial>,
    guard: Guard,
    proxied: bool,
    /// The pool goes on dialling in the background if another connection comes free first.
    timeout: Duration,
}

impl Service<Uri> for Dialler {
    type Response = MaybeHttpsStream<Wire>;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Self::Response, BoxError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, origin: Uri) -> Self::Future {
        let way = Arc::clone(&self.0);
        Box::pin(async move {
            let url = Url::parse(&origin.to_string())?;
            way.guard.admit(&url, way.proxied).await?;
            let connecting = way.connector.clone().call(origin);
            tokio::time::timeout(way.timeout, connecting).await?
        })
    }
}
