//! The runtime through its public interface, one module a behaviour.

#[macro_use]
mod support;

mod addresses;
mod lists;
mod pages;
mod receiving;
mod sending;
mod sign_in;
mod signatures;
mod starting;
