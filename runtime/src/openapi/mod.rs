//! The runtime's half of `trilha openapi`. Nothing here is for apps to call.
//!
//! The command builds the app's unit tests with the feature `openapi`. That turns one line of
//! `src/trilha_gen.rs`, and each `events!`, into a test that hands its types to `document`. So
//! the schemas are the compiler's own, and neither `main` nor `setup` runs.

#[cfg(feature = "openapi")]
pub mod document;
#[cfg(feature = "openapi")]
pub mod inference;
#[cfg(feature = "openapi")]
mod operation;
#[cfg(feature = "openapi")]
mod parameters;
#[cfg(feature = "openapi")]
mod schemas;
#[cfg(feature = "openapi")]
mod shape;
#[cfg(feature = "openapi")]
mod webhooks;

/// Keeps its items only in the build that `trilha openapi` makes.
#[cfg(all(feature = "openapi", not(feature = "no-probe")))]
#[doc(hidden)]
#[macro_export]
macro_rules! when_probing {
    ($($item:item)*) => { $(#[cfg(test)] $item)* };
}

/// Keeps its items only in the build that `trilha openapi` makes.
#[cfg(not(all(feature = "openapi", not(feature = "no-probe"))))]
#[doc(hidden)]
#[macro_export]
macro_rules! when_probing {
    ($($item:item)*) => {};
}

/// Where `trilha openapi` looks at the app's handlers. In any other build it is nothing.
#[macro_export]
macro_rules! openapi_probe {
    () => {
        $crate::when_probing! { ::std::include!(::std::env!("TRILHA_OPENAPI_PROBE")); }
    };
}
