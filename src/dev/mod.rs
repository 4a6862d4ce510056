//! The parts of `trilha dev`: watching files, building, and processes that never outlive it.

mod build;
mod process;
mod watch;

pub use build::Build;
pub use process::Process;
pub use watch::Watch;
