//! Editors: text in, text out. A parser finds the place, and every other byte stays.

pub mod cargo;
pub mod crate_root;
pub mod lists;
pub mod merge;
pub mod setup;
mod toml;
