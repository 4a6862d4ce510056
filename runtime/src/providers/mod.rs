//! Providers for the [`inbox`](crate::inbox), each behind the feature of its recipe.

#[cfg(feature = "receive-github")]
mod github;
#[cfg(feature = "receive-shopify")]
mod shopify;
#[cfg(feature = "receive-slack")]
mod slack;
#[cfg(feature = "receive-standard")]
mod standard;
#[cfg(feature = "receive-stripe")]
mod stripe;

#[cfg(feature = "receive-github")]
pub use self::github::GITHUB;
#[cfg(feature = "receive-shopify")]
pub use self::shopify::SHOPIFY;
#[cfg(feature = "receive-slack")]
pub use self::slack::SLACK;
#[cfg(feature = "receive-standard")]
pub use self::standard::STANDARD;
#[cfg(feature = "receive-stripe")]
pub use self::stripe::STRIPE;
