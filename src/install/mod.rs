//! Plans what installing, updating and removing do to an app. Nothing here writes to disk.

pub mod adopt;
mod dependencies;
mod files;
mod fit;
mod name;
pub mod origins;
pub mod private;
pub mod recipes;
pub mod runtime;
mod setup_lines;
pub mod skeleton;
pub mod status;
mod usage;

use anyhow::Result;

use crate::app::App;
use crate::app::lock::Lock;
use crate::lang::tr;
use crate::plan::Note;
use crate::plan::paths::LOCK;
use crate::routes;

/// What the user should hear besides the list of changes.
#[derive(Default)]
pub struct Remarks {
    /// What to do after a real run.
    pub next: Vec<String>,
    pub warnings: Vec<String>,
    /// Each file that could not be merged, and its text with conflict markers.
    pub conflicts: Vec<(String, String)>,
}

/// Ends a plan with the router and the lock, whose change `note` describes.
pub fn conclude(app: &mut App, remarks: &Remarks, note: String) -> Result<()> {
    routes::regenerate(app)?;
    // Markers go in only now, since the router cannot be read from a file that has them.
    for (path, marked) in &remarks.conflicts {
        app.files.write(path, marked.clone())?;
        app.files
            .note(path, Note::Other(tr!("conflict", "conflito")));
    }
    let recorded = app.files.read(LOCK)?;
    if recorded.as_deref().map(Lock::parse).transpose()?.as_ref() != Some(&app.lock) {
        app.files.rewrite(LOCK, app.lock.to_text()?)?;
        app.files.note(LOCK, Note::Other(note));
    }
    Ok(())
}
