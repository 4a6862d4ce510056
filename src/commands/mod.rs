//! One file a verb: gather, plan, then show or apply.

pub mod add;
pub mod check;
pub mod completions;
pub mod ctx;
pub mod dev;
pub mod generate;
pub mod init;
pub mod list;
pub mod new;
pub mod openapi;
mod options;
mod output;
pub mod remove;
pub mod status;
pub mod update;
