//! What can go wrong, and the HTTP answer for each.

use std::fmt;

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::lang::{Phrase, phrase};

pub(crate) type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// The result of app code: `?` takes any error.
pub type Result<T, E = AnyError> = std::result::Result<T, E>;

/// An error of the runtime. Returned from a handler, it answers with the status noted on each variant.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// 400: the request could not be read.
    #[error("{0}")]
    Malformed(Phrase),
    /// 401: nobody is signed in.
    #[error("sign in, or send the admin token as `Authorization: Bearer`")]
    Unauthorized,
    /// 401: one error for every way in which a signature can be wrong, so that a forger learns nothing.
    #[error("the signature is not valid")]
    Signature,
    /// 403: signed in, but not allowed to do this.
    #[error("only an operator may do this")]
    Forbidden,
    /// 404: no such record, or one of another tenant.
    #[error("not found")]
    NotFound,
    /// 404: the name is not in the app's list of events.
    #[error("`{0}` is not one of this app's events")]
    UnknownEvent(String),
    /// 413: the body is over a limit.
    #[error("the body is larger than {limit} bytes")]
    TooLarge {
        /// The limit, in bytes.
        limit: usize,
    },
    /// 422: a value was refused, for the reason given.
    #[error("{0}")]
    Invalid(Phrase),
    /// 500: the app is set up wrongly. The text says what to do.
    #[error("{0}")]
    Config(String),
    /// 500: anything else.
    #[error("{0}")]
    Other(BoxError),
    /// 503: the app cannot do this now, for the reason given.
    #[error("{0}")]
    Unavailable(Phrase),
    /// 503: the database did not answer, or refused.
    #[error("storage failed: {0}")]
    Storage(BoxError),
}

impl Error {
    pub(crate) fn other(error: impl Into<BoxError>) -> Self {
        Self::Other(error.into())
    }

    /// The HTTP status that this error answers with.
    pub fn status(&self) -> StatusCode {
        match self {
            Self::Malformed(_) => StatusCode::BAD_REQUEST,
            Self::Unauthorized | Self::Signature => StatusCode::UNAUTHORIZED,
            Self::Forbidden => StatusCode::FORBIDDEN,
            Self::NotFound | Self::UnknownEvent(_) => StatusCode::NOT_FOUND,
            Self::TooLarge { .. } => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Invalid(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Self::Config(_) | Self::Other(_) => StatusCode::INTERNAL_SERVER_ERROR,
            Self::Unavailable(_) | Self::Storage(_) => StatusCode::SERVICE_UNAVAILABLE,
        }
    }

    /// What a visitor may be told. The cause of a server error goes to the log alone.
    pub fn reason(&self) -> Phrase {
        let pt = match self {
            Self::Malformed(reason) | Self::Invalid(reason) | Self::Unavailable(reason) => {
                return reason.clone();
            }
            Self::Config(_) | Self::Other(_) => {
                return phrase!(
                    "something went wrong; the cause is in the app's log",
                    "algo deu errado; a causa está no log do app"
                );
            }
            Self::Storage(_) => {
                return phrase!(
                    "the database is unavailable; try again shortly",
                    "o banco de dados está indisponível; tente de novo em instantes"
                );
            }
            Self::Unauthorized => "entre, ou envie o token em `Authorization: Bearer`".to_owned(),
            Self::Signature => "a assinatura não é válida".to_owned(),
            Self::Forbidden => "só um operador pode fazer isto".to_owned(),
            Self::NotFound => "não encontrado".to_owned(),
            Self::UnknownEvent(name) => format!("`{name}` não é um evento deste app"),
            Self::TooLarge { limit } => format!("o corpo tem mais de {limit} bytes"),
        };
        let en = self.to_string();
        Phrase { en, pt }
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::Storage(error.into())
    }
}

/// Answers as `application/problem+json`. On a page, the router redraws that as HTML.
impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let (status, reason) = (self.status(), self.reason());
        if status.is_server_error() && !matches!(self, Self::Unavailable(_)) {
            tracing::error!(error = %self, "a request failed");
        }
        let problem = serde_json::json!({
            "title": status.canonical_reason(),
            "status": status.as_u16(),
            "detail": reason.en,
        });
        let content_type = [(header::CONTENT_TYPE, "application/problem+json")];
        let mut response = (status, content_type, problem.to_string()).into_response();
        if matches!(self, Self::Unauthorized) {
            let challenge = header::HeaderValue::from_static("Bearer");
            response
                .headers_mut()
                .insert(header::WWW_AUTHENTICATE, challenge);
        }
        response.extensions_mut().insert(reason);
        response
    }
}

/// Any error, or a message (`Err("no such order".into())`).
///
/// From a handler, an [`Error`] inside keeps its status; anything else is logged and answers 500.
pub struct AnyError(BoxError);

impl AnyError {
    /// The error inside, if it is an `E`.
    pub fn downcast_ref<E: std::error::Error + 'static>(&self) -> Option<&E> {
        self.0.downcast_ref()
    }

    /// The runtime's own error, if that is what is inside; otherwise [`Error::Other`].
    pub fn into_error(self) -> Error {
        self.0.downcast().map_or_else(Error::Other, |error| *error)
    }
}

impl<E: Into<BoxError>> From<E> for AnyError {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl fmt::Display for AnyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl fmt::Debug for AnyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}

impl IntoResponse for AnyError {
    fn into_response(self) -> Response {
        self.into_error().into_response()
    }
}
