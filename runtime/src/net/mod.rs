//! The outgoing HTTP client, and the address check that keeps a URL typed into a form from reaching
//! this machine's own network.

mod address;
mod client;

pub use reqwest;

pub use self::address::{Policy, Reach, reach};
pub use self::client::{Client, describe, parse_url, read_start};
