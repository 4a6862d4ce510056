//! A request to an app under test, and its reply.

use axum::Router;
use axum::body::Body;
use axum::http::{HeaderMap, Method, Request, StatusCode, header, request};
use bytes::Bytes;
use tower::ServiceExt;

use super::ADMIN_TOKEN;

/// A request that is being put together.
#[must_use = "call `send`"]
pub struct TestRequest {
    router: Router,
    head: request::Builder,
    body: Bytes,
}

impl TestRequest {
    pub(super) fn new(router: Router, method: Method, path: &str) -> Self {
        Self {
            router,
            head: Request::builder().method(method).uri(path),
            body: Bytes::new(),
        }
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.head = self.head.header(name, value);
        self
    }

    /// Adds a value to the request's extensions, as the app's middleware would: an `Admin`, an `Actor`.
    pub fn extension(mut self, value: impl Clone + Send + Sync + 'static) -> Self {
        self.head = self.head.extension(value);
        self
    }

    /// Sends the admin token.
    pub fn admin(self) -> Self {
        self.header("authorization", &format!("Bearer {ADMIN_TOKEN}"))
    }

    /// Sends the cookies that `reply` set.
    pub fn cookies_of(self, reply: &Reply) -> Self {
        let set = reply.headers.get_all(header::SET_COOKIE).into_iter();
        let pairs = set.filter_map(|cookie| cookie.to_str().ok()?.split(';').next());
        pairs.fold(self, |request, pair| request.header("cookie", pair))
    }

    /// Sets the body.
    pub fn body(mut self, body: impl Into<Bytes>) -> Self {
        self.body = body.into();
        self
    }

    /// Sets the body to a form.
    pub fn form(self, fields: &[(&str, &str)]) -> Self {
        let body = serde_html_form::to_string(fields).expect("pairs of text make a form");
        self.header("content-type", "application/x-www-form-urlencoded")
            .body(body)
    }

    /// Sets the body to JSON.
    pub fn json(self, value: &impl serde::Serialize) -> Self {
        let body = serde_json::to_vec(value).expect("the value is JSON");
        self.header("content-type", "application/json").body(body)
    }

    /// Sends it, and reads the whole reply.
    pub async fn send(self) -> Reply {
        let request = self.head.body(Body::from(self.body));
        let Ok(response) = self
            .router
            .oneshot(request.expect("the request is valid"))
            .await;
        let (head, body) = response.into_parts();
        let body = axum::body::to_bytes(body, usize::MAX).await;
        Reply {
            status: head.status,
            headers: head.headers,
            body: body.expect("the body arrives"),
        }
    }
}

/// What the app answered.
#[derive(Debug, Clone)]
pub struct Reply {
    /// The status. It compares with a number.
    pub status: StatusCode,
    /// The headers.
    pub headers: HeaderMap,
    /// The body.
    pub body: Bytes,
}

impl Reply {
    /// The body as text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// The body as JSON.
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body).expect("the body is JSON")
    }

    /// A header's value, or nothing.
    pub fn header(&self, name: &str) -> &str {
        header_text(&self.headers, name)
    }
}

pub(super) fn header_text<'h>(headers: &'h HeaderMap, name: &str) -> &'h str {
    let value = headers.get(name).and_then(|value| value.to_str().ok());
    value.unwrap_or_default()
}
