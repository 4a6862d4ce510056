//! One `trilha` at a time in an app.

use std::fs::File;
use std::path::Path;

use anyhow::Result;

use super::journal::{FOLDER, Journal};
use crate::error::{refuse, unreadable};
use crate::lang::tr;
use crate::terminal;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// Nothing may change, not even to undo an interrupted command.
    DryRun,
    Write,
}

/// Keeps every other `trilha` out of a folder until dropped. The lock is on the folder itself,
/// so that taking it writes nothing and a killed process leaves none behind.
pub struct Hold {
    _folder: File,
}

impl Hold {
    /// Waits for the folder, then undoes any command that was interrupted in it.
    pub fn take(root: &Path, access: Access) -> Result<Self> {
        let locked = File::open(root).and_then(|folder| folder.lock().map(|()| folder));
        let folder = locked.map_err(|error| unreadable(root.display(), error))?;
        if root.join(FOLDER).exists() {
            if access == Access::DryRun {
                return Err(refuse(
                    tr!(
                        "an earlier command was interrupted, and a dry run cannot undo it",
                        "um comando anterior foi interrompido, e uma simulação não pode desfazê-lo"
                    ),
                    tr!("run `trilha status` first", "rode `trilha status` antes"),
                ));
            }
            if Journal::roll_back(root)? {
                terminal::warn(&tr!(
                    "an earlier command was interrupted, and has been undone",
                    "um comando anterior foi interrompido, e foi desfeito"
                ));
            }
        }
        Ok(Self { _folder: folder })
    }
}
