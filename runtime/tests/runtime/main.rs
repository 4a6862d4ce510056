//! The runtime through its public interface, one module a behaviour.

#[macro_use]
mod support;

mod starting;
