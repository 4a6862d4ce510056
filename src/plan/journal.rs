//! The record that lets an unfinished apply be undone, by this process or the next.
//!
//! While `journal.json` exists the apply has not happened: deleting it is the commit. Beside it,
//! `N.new` waits to replace the Nth file and `N.old` holds what that file was.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh64::xxh64;

use super::fault::{step, sync};
use super::paths;
use crate::error::{unreadable, unwritable};
use crate::lang::tr;
use crate::terminal;

pub const FOLDER: &str = ".trilha-apply";
const FILE: &str = ".trilha-apply/journal.json";

#[derive(Default, Serialize, Deserialize)]
pub struct Journal {
    pub files: Vec<Record>,
    /// The folders that the apply makes, parents first.
    pub folders: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Record {
    /// With links followed.
    pub path: String,
    pub before: Option<u64>,
    pub after: Option<u64>,
}

pub fn digest(contents: impl AsRef<[u8]>) -> u64 {
    xxh64(contents.as_ref(), 0)
}

pub fn staged(root: &Path, index: usize) -> PathBuf {
    root.join(format!("{FOLDER}/{index}.new"))
}

pub fn backup(root: &Path, index: usize) -> PathBuf {
    root.join(format!("{FOLDER}/{index}.old"))
}

/// The digest of the file as it is now.
pub fn current(path: &Path) -> io::Result<Option<u64>> {
    match fs::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        contents => Ok(Some(digest(contents?))),
    }
}

impl Journal {
    pub fn begin(&self, root: &Path) -> io::Result<()> {
        let partial = root.join(FILE).with_extension("partial");
        step(|| fs::write(&partial, serde_json::to_vec(self)?))?;
        // A power cut must not leave an empty journal, or an empty file in place of a whole one.
        let replacements =
            (0..self.files.len()).filter(|index| self.files[*index].is_replacement());
        let mut vital: Vec<PathBuf> = replacements.map(|index| staged(root, index)).collect();
        vital.push(partial.clone());
        step(|| vital.par_iter().try_for_each(|path| sync(path)))?;
        step(|| fs::rename(&partial, root.join(FILE)))
    }

    pub fn commit(root: &Path) -> io::Result<()> {
        step(|| fs::remove_file(root.join(FILE)))
    }

    /// Puts back whatever an unfinished apply changed, and says whether there was one.
    /// It can itself be cut short and run again.
    pub fn roll_back(root: &Path) -> Result<bool> {
        let journal: Option<Self> = match fs::read(root.join(paths::resolve(root, FILE, true)?)) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            contents => {
                let contents = contents.map_err(|error| unreadable(FILE, error))?;
                Some(serde_json::from_slice(&contents).map_err(|error| unreadable(FILE, error))?)
            }
        };
        if let Some(journal) = &journal {
            for (index, record) in journal.files.iter().enumerate().rev() {
                let target = root.join(paths::resolve(root, &record.path, false)?);
                record
                    .undo(&target, &staged(root, index), &backup(root, index))
                    .map_err(|error| unwritable(&record.path, error))?;
            }
            for folder in journal.folders.iter().rev() {
                let folder = root.join(paths::resolve(root, folder, false)?);
                // A folder that has since gained a file of the user's stays.
                let _ = step(|| fs::remove_dir(folder));
            }
            Self::commit(root).map_err(|error| unwritable(FILE, error))?;
        }
        Self::clear(root).map_err(|error| unwritable(FOLDER, error))?;
        Ok(journal.is_some())
    }

    pub fn clear(root: &Path) -> io::Result<()> {
        step(|| fs::remove_dir_all(root.join(FOLDER)))
    }
}

impl Record {
    pub fn is_replacement(&self) -> bool {
        self.before.is_some() && self.after.is_some()
    }

    fn undo(&self, target: &Path, staged: &Path, backup: &Path) -> io::Result<()> {
        let has_backup = backup.symlink_metadata().is_ok();
        if staged.exists() || (self.before.is_some() && !has_backup) {
            return Ok(());
        }
        match current(target)? {
            now if now == self.before => Ok(()),
            // A new file whose contents a power cut took.
            now if now == Some(digest("")) && self.before.is_none() => {
                step(|| fs::remove_file(target))
            }
            now if now != self.after => {
                terminal::warn(&tr!(
                    "{} was edited after an interrupted command, and is left as it is",
                    "{} foi editado depois de um comando interrompido, e fica como está",
                    self.path
                ));
                Ok(())
            }
            _ if has_backup => {
                step(|| target.parent().map_or(Ok(()), fs::create_dir_all))?;
                step(|| fs::rename(backup, target))
            }
            _ => step(|| fs::remove_file(target)),
        }
    }
}
