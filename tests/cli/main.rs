//! The CLI through its binary. `generated` and `adopted` compile apps, and take minutes.

mod add;
mod adopted;
mod built_in;
mod compiler;
mod dependencies;
mod dry_run;
mod faults;
mod generated;
mod init;
mod languages;
mod limits;
mod new;
mod params;
mod properties;
mod receiving;
mod remove;
mod routing;
mod saved_forms;
mod setup_line;
mod sources;
mod support;
mod update;
mod usage;
