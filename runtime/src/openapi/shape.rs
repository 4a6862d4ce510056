//! What the types of axum and of Trilha mean to HTTP.

use std::convert::Infallible;

use axum::http::{HeaderMap, StatusCode};
use axum::{extract, response};

use crate::{Admin, AnyError, Error, Operator, api};

/// Whose extractor it is, which decides how a bad request is refused.
#[derive(Clone, Copy, PartialEq)]
pub enum Maker {
    Axum,
    Trilha,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Unknown,
    Never,
    Empty,
    Json(Maker),
    Form(Maker),
    Query(Maker),
    Path,
    /// A body of this media type, with no schema.
    Media(&'static str),
    Problem,
    Admin,
    Operator,
    PostedEvent,
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub role: Role,
    /// As an answer. `None` if the handler chooses it as it runs.
    pub status: Option<u16>,
    /// As an argument: the handler runs whether or not it could be extracted.
    pub is_optional: bool,
}

impl Shape {
    pub const fn of(role: Role) -> Self {
        Self {
            role,
            status: Some(200),
            is_optional: false,
        }
    }

    const fn with(self, status: Option<u16>) -> Self {
        Self { status, ..self }
    }

    const fn optional(mut self) -> Self {
        self.is_optional = true;
        self
    }
}

pub trait Known {
    /// The type whose schema describes it.
    type Inner;
    const SHAPE: Shape;
}

macro_rules! known {
    ($([$($generics:tt)*] $type:ty => $inner:ty, $shape:expr;)*) => {
        $(impl<$($generics)*> Known for $type {
            type Inner = $inner;
            const SHAPE: Shape = $shape;
        })*
    };
}

const TEXT: Shape = Shape::of(Role::Media("text/plain"));
const HTML: Shape = Shape::of(Role::Media("text/html"));
const BYTES: Shape = Shape::of(Role::Media("application/octet-stream"));
const EMPTY: Shape = Shape::of(Role::Empty);

known! {
    [T] axum::Json<T> => T, Shape::of(Role::Json(Maker::Axum));
    [T] axum::Form<T> => T, Shape::of(Role::Form(Maker::Axum));
    [T] extract::Query<T> => T, Shape::of(Role::Query(Maker::Axum));
    [T] extract::Path<T> => T, Shape::of(Role::Path);
    [T] api::Json<T> => T, Shape::of(Role::Json(Maker::Trilha));
    [T] api::Form<T> => T, Shape::of(Role::Form(Maker::Trilha));
    [T] api::Query<T> => T, Shape::of(Role::Query(Maker::Trilha));
    [T] api::Created<T> => T, api::Json::<T>::SHAPE.with(Some(201));
    [T] api::Accepted<T> => T, api::Json::<T>::SHAPE.with(Some(202));
    [] Admin => (), Shape::of(Role::Admin);
    [] Operator => (), Shape::of(Role::Operator);
    [] Error => (), Shape::of(Role::Problem);
    [] AnyError => (), Shape::of(Role::Problem);
    [] Infallible => (), Shape::of(Role::Never);
    [] () => (), EMPTY;
    [] StatusCode => (), EMPTY.with(None);
    [] response::NoContent => (), EMPTY.with(Some(204));
    [] String => (), TEXT;
    [] &str => (), TEXT;
    [] maud::Markup => (), HTML;
    [T] response::Html<T> => (), HTML;
    [] bytes::Bytes => (), BYTES;
    [] Vec<u8> => (), BYTES;
    [] extract::Request => (), Shape::of(Role::Media("*/*")).optional();
    [T: Known] Option<T> => T::Inner, T::SHAPE.optional();
    [T: Known, E] Result<T, E> => T::Inner, T::SHAPE.optional();
    [T: Known] (StatusCode, T) => T::Inner, T::SHAPE.with(None);
    [T: Known, Headers] (StatusCode, Headers, T) => T::Inner, T::SHAPE.with(None);
    [T: Known] (HeaderMap, T) => T::Inner, T::SHAPE;
    [T: Known, Header, const N: usize] ([Header; N], T) => T::Inner, T::SHAPE;
}

#[cfg(feature = "webhooks-api")]
known! {
    [] crate::webhook::api::PostedEvent => (), Shape::of(Role::PostedEvent);
}
