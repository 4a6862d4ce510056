//! A plan is plain data: built in a [`Draft`], then shown, or applied all or nothing.

mod apply;
mod draft;
mod fault;
mod hold;
mod journal;
mod note;
pub mod paths;
pub mod report;
mod walk;

use std::path::PathBuf;

use serde::Serialize;

pub use apply::apply;
pub use draft::Draft;
pub use hold::{Access, Hold};
pub use journal::FOLDER as JOURNAL_FOLDER;
pub use note::Note;
pub use walk::files_below;

#[derive(Default)]
pub struct Plan {
    pub root: PathBuf,
    pub changes: Vec<Change>,
}

pub struct Change {
    /// From the app's root.
    pub path: String,
    /// The same, once links are followed.
    pub target: String,
    pub before: Option<String>,
    pub after: Option<String>,
    pub note: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Edit,
    Delete,
}

impl Change {
    pub fn action(&self) -> Action {
        match (&self.before, &self.after) {
            (None, _) => Action::Create,
            (_, None) => Action::Delete,
            _ => Action::Edit,
        }
    }

    /// Whether this is Trilha's own bookkeeping, which the list shows as one line.
    fn is_bookkeeping(&self) -> bool {
        self.path.starts_with(".trilha/")
    }
}
