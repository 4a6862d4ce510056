//! Has the compiler say what a handler takes and returns.
//!
//! An inherent method of [`Of`] is chosen wherever its bounds hold, and otherwise the one of
//! [`Fallback`]. That choice needs concrete types, which is why the steps are macros.

use std::marker::PhantomData;

use schemars::{JsonSchema, SchemaGenerator};

use super::schemas::Typed;
use super::shape::{Known, Role, Shape};

/// Stands for the type `T`.
pub struct Of<T>(PhantomData<fn() -> T>);

/// One argument of a handler, or one side of its result.
#[derive(Clone, Copy)]
pub struct Piece {
    /// What it means to HTTP.
    pub shape: Shape,
    /// What it carries, if that has a schema.
    pub typed: Option<Typed>,
}

/// An async function, whose arguments are the list `(A, (B, ()))`.
pub trait Handler<Arguments> {
    /// What it comes to.
    type Output;
}

macro_rules! list {
    () => { () };
    ($first:ident $($rest:ident)*) => { ($first, list!($($rest)*)) };
}

macro_rules! handlers {
    ($($first:ident $($rest:ident)*)?) => {
        impl<Function, Answer: Future, $($first, $($rest),*)?> Handler<list!($($first $($rest)*)?)> for Function
        where
            Function: FnOnce($($first, $($rest),*)?) -> Answer,
        {
            type Output = Answer::Output;
        }
        $(handlers!($($rest)*);)?
    };
}

// As many arguments as axum allows.
handlers!(A B C D E F G H I J K L M N O P);

/// A handler's arguments and result.
pub fn signature<F: Handler<A>, A>(_: F) -> (Of<A>, Of<F::Output>) {
    (Of(PhantomData), Of(PhantomData))
}

impl<First, Rest> Of<(First, Rest)> {
    /// The first of a list, and the rest.
    pub fn pop(self) -> (Of<First>, Of<Rest>) {
        (Of(PhantomData), Of(PhantomData))
    }
}

impl Of<()> {
    /// Past its end, a list has only `()`.
    pub fn pop(self) -> (Self, Self) {
        (self, Of(PhantomData))
    }
}

impl<T, E> Of<Result<T, E>> {
    /// The success and the failure.
    pub fn sides(self) -> (Of<T>, Of<E>) {
        (Of(PhantomData), Of(PhantomData))
    }
}

impl<T: Known> Of<T> {
    /// What it means to HTTP, and what it carries.
    pub fn shape(self) -> (Shape, Of<T::Inner>) {
        (T::SHAPE, Of(PhantomData))
    }
}

impl<T: JsonSchema> Of<T> {
    /// Its schema.
    pub fn typed(self) -> Option<Typed> {
        Some(Typed {
            referred: SchemaGenerator::subschema_for::<T>,
            inline: T::json_schema,
        })
    }
}

/// What is said of a type about which nothing better is known.
pub trait Fallback: Sized {
    /// It cannot fail.
    fn sides(self) -> (Self, Of<std::convert::Infallible>) {
        (self, Of(PhantomData))
    }

    /// It could mean anything.
    fn shape(self) -> (Shape, Self) {
        (Shape::of(Role::Unknown), self)
    }

    /// It has no schema.
    fn typed(self) -> Option<Typed> {
        None
    }
}

impl<T> Fallback for Of<T> {}

#[doc(hidden)]
#[macro_export]
macro_rules! openapi_piece {
    ($of:ident) => {{
        let (shape, inner) = $of.shape();
        let typed = inner.typed();
        $crate::openapi::inference::Piece { shape, typed }
    }};
}

/// The file that `trilha openapi` writes for [`openapi_probe!`](crate::openapi_probe) is one call of this.
#[doc(hidden)]
#[macro_export]
macro_rules! openapi_routes {
    (@arguments $list:ident $($name:ident)*) => {{
        $(let ($name, $list) = $list.pop();)*
        let _ = $list;
        ::std::vec![$($crate::openapi_piece!($name)),*]
    }};
    ($($method:literal $path:literal $doc:literal [$($status:literal),*] $handler:path;)*) => {
        #[test]
        fn trilha_openapi_routes() {
            let endpoints: &[fn() -> $crate::openapi::document::Endpoint] = &[$(|| {
                use $crate::openapi::inference::{Fallback as _, signature};
                let (list, result) = signature($handler);
                let (success, failure) = result.sides();
                $crate::openapi::document::Endpoint {
                    method: $method,
                    path: $path,
                    doc: $doc,
                    statuses: &[$($status),*],
                    arguments: $crate::openapi_routes!(@arguments list a b c d e f g h i j k l m n o p),
                    success: $crate::openapi_piece!(success),
                    failure: $crate::openapi_piece!(failure),
                }
            }),*];
            $crate::openapi::document::add_endpoints(endpoints);
        }
    };
}
