//! Folders to a route table to `src/trilha_gen.rs`.

mod handlers;
mod modules;
mod source;
mod table;

use anyhow::Result;

use crate::app::App;
use crate::lang::tr;
use crate::plan::Note;
use crate::plan::paths::GENERATED;
pub use table::{Route, Table};

/// Where recipes' tests go in a crate with no library, whose binary then holds them as modules.
pub const BINARY_TESTS: &str = "tests/trilha";

/// Plans `src/trilha_gen.rs` as the folders now have it.
pub fn regenerate(app: &mut App) -> Result<()> {
    let table = Table::discover(app)?;
    let existed = app.files.root().join(GENERATED).exists();
    app.files
        .rewrite(GENERATED, source::write(&table, app.lock.language())?)?;
    if existed {
        app.files
            .note(GENERATED, Note::Other(tr!("regenerated", "gerado de novo")));
    }
    Ok(())
}
