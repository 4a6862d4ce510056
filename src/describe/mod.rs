//! Reads what an app offers, for `ctx` and `openapi`. Nothing here changes the app.

mod events;
mod handlers;
pub mod map;
pub mod openapi;
