//! Parses Rust and TOML, with faults shown at their place and depth kept within the stack.

mod depth;
mod rust;
mod tokens;
mod toml;

pub use rust::Rust;
pub use tokens::{is_identifier, punct};
pub use toml::{deserialize, toml};
