//! What the tests share.

#[macro_use]
mod database;

pub use database::Database;
use trilha::{App, Site};

/// A site with no routes yet, whose `setup` is `setup`.
pub fn site(setup: impl FnOnce(&mut App) -> Result<(), trilha::Error> + Send + 'static) -> Site {
    Site::new(|app| Box::pin(async { Ok(setup(app)?) }))
}
