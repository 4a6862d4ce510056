//! What the tests share.

#[macro_use]
mod database;
mod browser;
mod logs;

pub use browser::Browser;
pub use database::Database;
pub use logs::Logs;
use trilha::{App, Site};

/// A site with no routes yet, whose `setup` is `setup`.
pub fn site(setup: impl FnOnce(&mut App) -> Result<(), trilha::Error> + Send + 'static) -> Site {
    Site::new(|app| Box::pin(async { Ok(setup(app)?) }))
}
