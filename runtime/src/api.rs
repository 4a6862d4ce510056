//! Bodies, queries and answers for routes. Like axum's own, but refusing as `application/problem+json`.

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;
use crate::body::{self, without_bom};
use crate::lang::phrase;

const BODY_LIMIT: usize = 64 * 1024;

/// A JSON body of up to 64 KiB, whatever its `Content-Type`, or a JSON answer. An empty body is `{}`.
#[derive(Debug, Clone)]
pub struct Json<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for Json<T> {
    type Rejection = Error;

    async fn from_request(request: Request, _: &S) -> Result<Self, Error> {
        let body = body::read(request.into_body(), BODY_LIMIT).await?;
        let json = without_bom(&body).trim_ascii();
        let value = serde_json::from_slice(if json.is_empty() { b"{}" } else { json });
        value.map(Self).map_err(|error| match error.is_data() {
            true => Error::Invalid(phrase!("in the body: {error}", "no corpo: {error}")),
            false => not_json(&error),
        })
    }
}

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        axum::Json(self.0).into_response()
    }
}

/// Answers 201 with JSON.
#[derive(Debug, Clone)]
pub struct Created<T>(pub T);

impl<T: Serialize> IntoResponse for Created<T> {
    fn into_response(self) -> Response {
        (StatusCode::CREATED, Json(self.0)).into_response()
    }
}

/// Answers 202 with JSON: the work is stored, and will be done.
#[derive(Debug, Clone)]
pub struct Accepted<T>(pub T);

impl<T: Serialize> IntoResponse for Accepted<T> {
    fn into_response(self) -> Response {
        (StatusCode::ACCEPTED, Json(self.0)).into_response()
    }
}

pub(crate) fn not_json(error: &dyn std::error::Error) -> Error {
    Error::Malformed(phrase!(
        "the body is not JSON: {error}",
        "o corpo não é JSON: {error}"
    ))
}

/// A query string. A parameter with an empty value counts as absent.
#[derive(Debug, Clone)]
pub struct Query<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Error> {
        fields(parts.uri.query().unwrap_or_default().as_bytes()).map(Self)
    }
}

/// A posted form of up to 64 KiB. Fields may repeat, and one with an empty value counts as absent.
#[derive(Debug, Clone)]
pub struct Form<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for Form<T> {
    type Rejection = Error;

    async fn from_request(request: Request, _: &S) -> Result<Self, Error> {
        fields(&body::read(request.into_body(), BODY_LIMIT).await?).map(Self)
    }
}

fn fields<T: DeserializeOwned>(encoded: &[u8]) -> Result<T, Error> {
    let pairs = encoded.split(|byte| *byte == b'&');
    let value_starts = |pair: &[u8]| pair.iter().position(|byte| *byte == b'=');
    let filled = pairs.filter(|pair| value_starts(pair).is_some_and(|at| at + 1 < pair.len()));
    serde_html_form::from_bytes(&Vec::from_iter(filled).join(&b'&')).map_err(|error| {
        Error::Malformed(phrase!(
            "a parameter is wrong: {error}",
            "um parâmetro está errado: {error}"
        ))
    })
}
