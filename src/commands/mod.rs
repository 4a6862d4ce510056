//! One file a verb: gather, plan, then show or apply.

pub mod add;
pub mod generate;
pub mod init;
pub mod list;
pub mod new;
mod options;
mod output;
pub mod remove;
pub mod status;
pub mod update;
