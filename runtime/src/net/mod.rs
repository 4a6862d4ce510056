//! The outgoing HTTP clients, and the address check that keeps a URL typed into a form from reaching
//! this machine's own network.
//!
//! Both clients dial through one [`Guard`], follow no redirect, and ignore the system's proxies.

mod address;
#[cfg(feature = "connections")]
mod client;
#[cfg(feature = "webhooks")]
mod courier;
mod exchange;
mod guard;

#[cfg(feature = "connections")]
pub use reqwest;

pub use self::address::{Policy, Reach, parse_url, reach};
#[cfg(feature = "connections")]
pub use self::client::Client;
#[cfg(feature = "webhooks")]
pub(crate) use self::courier::{Courier, post_to};
pub(crate) use self::exchange::describe;
#[cfg(any(feature = "webhooks", feature = "whatsapp"))]
pub(crate) use self::exchange::read_start;
pub use self::guard::Guard;
