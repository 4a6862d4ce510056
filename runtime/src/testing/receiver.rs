//! An endpoint on loopback that keeps what it is sent.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Body;
use axum::extract::Request;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::request::header_text;

type Answer = Arc<dyn Fn() -> BoxFuture<'static, Response> + Send + Sync>;

/// A real HTTP server, to subscribe to an app's events. It answers 200 until told otherwise.
pub struct Receiver {
    address: SocketAddr,
    received: watch::Sender<Vec<Received>>,
    answer: Arc<Mutex<Answer>>,
    _server: JoinSet<()>,
}

/// One request that a [`Receiver`] got.
#[derive(Debug, Clone)]
pub struct Received {
    /// Its headers.
    pub headers: HeaderMap,
    /// Its body.
    pub body: Bytes,
}

impl Receiver {
    /// Starts one.
    pub async fn start() -> Self {
        let received = watch::Sender::new(Vec::new());
        let answer: Answer = Arc::new(|| async { StatusCode::OK.into_response() }.boxed());
        let answer = Arc::new(Mutex::new(answer));
        let (log, current) = (received.clone(), Arc::clone(&answer));
        let router = Router::new().fallback(move |headers: HeaderMap, body: Bytes| {
            let answer = Arc::clone(&current.lock().expect("never poisoned"));
            log.send_modify(|log| log.push(Received { headers, body }));
            answer()
        });
        let (address, _server) = super::serve(router).await;
        Self {
            address,
            received,
            answer,
            _server,
        }
    }

    /// Its address.
    pub fn url(&self) -> String {
        format!("http://{}/hook", self.address)
    }

    /// Its port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.address.port()
    }

    /// From now on it answers with this status and body.
    pub fn answer(&self, status: u16, body: &'static str) {
        let status = StatusCode::from_u16(status).expect("an HTTP status");
        self.answer_with(move || async move { (status, body) });
    }

    /// From now on it answers with whatever `answer` comes to, whenever it does.
    pub fn answer_with<F>(&self, answer: impl Fn() -> F + Send + Sync + 'static)
    where
        F: Future<Output: IntoResponse> + Send + 'static,
    {
        *self.answer.lock().expect("never poisoned") =
            Arc::new(move || answer().map(IntoResponse::into_response).boxed());
    }

    /// What it has got so far, in order.
    pub fn received(&self) -> Vec<Received> {
        self.received.borrow().clone()
    }

    /// Waits until it has got at least `count` requests, for a minute at most, and returns them all.
    pub async fn wait_for(&self, count: usize) -> Vec<Received> {
        let mut log = self.received.subscribe();
        let enough = log.wait_for(|log| log.len() >= count).map(drop);
        let waited = tokio::time::timeout(std::time::Duration::from_mins(1), enough).await;
        let received = self.received();
        assert!(waited.is_ok(), "got {} of {count} requests", received.len());
        received
    }
}

impl Received {
    /// A header's value, or nothing.
    pub fn header(&self, name: &str) -> &str {
        header_text(&self.headers, name)
    }

    /// The body as JSON.
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body).expect("the body is JSON")
    }

    /// The request again, as a receiver's handler would get it, for `verify`.
    pub fn request(&self) -> Request {
        let mut request = Request::new(Body::from(self.body.clone()));
        *request.headers_mut() = self.headers.clone();
        request
    }
}
