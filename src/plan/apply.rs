//! Writes a plan to disk, all or nothing.
//!
//! Every new file is first written aside. Then the journal is written, and files are renamed
//! into place one by one, so that no reader ever sees half of one.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::Path;

use anyhow::Result;

use super::fault::{step, sync};
use super::hold::{Access, Hold};
use super::journal::{self, FOLDER, Journal, Record};
use super::paths::ENV;
use super::{Change, Plan};
use crate::error::{refuse, unwritable};
use crate::lang::tr;
use crate::terminal;

/// Applies `plan` in the folder that `hold` is on, or in a new one if there is no hold.
pub fn apply(plan: &Plan, hold: Option<&Hold>) -> Result<()> {
    if plan.changes.is_empty() {
        return Ok(());
    }
    if hold.is_some() {
        return transact(plan);
    }
    let missing: Vec<&Path> = plan
        .root
        .ancestors()
        .take_while(|folder| !folder.exists())
        .collect();
    let outcome = step(|| fs::create_dir_all(&plan.root))
        .map_err(|error| unwritable(plan.root.display(), error))
        .and_then(|()| Hold::take(&plan.root, Access::Write))
        .and_then(|_hold| transact(plan));
    if outcome.is_err() {
        for folder in missing {
            let _ = fs::remove_dir(folder);
        }
    }
    outcome
}

fn transact(plan: &Plan) -> Result<()> {
    let root = &plan.root;
    step(|| fs::create_dir(root.join(FOLDER)))
        .map_err(|error| unwritable(root.display(), error))?;
    let outcome = stage(plan).and_then(|journal| publish(root, &journal));
    // If tidying up fails too, the next command finishes it.
    match outcome {
        Ok(()) => drop(Journal::clear(root)),
        Err(_) => drop(Journal::roll_back(root).inspect_err(terminal::report)),
    }
    outcome
}

fn stage(plan: &Plan) -> Result<Journal> {
    let root = &plan.root;
    // A kill leaves this folder behind for a while, perhaps with a copy of `.env` in it.
    step(|| fs::write(root.join(FOLDER).join(".gitignore"), "*\n"))
        .map_err(|error| unwritable(FOLDER, error))?;
    let mut files = Vec::new();
    let mut folders = BTreeSet::new();
    for (index, change) in plan.changes.iter().enumerate() {
        let parents = change
            .target
            .rmatch_indices('/')
            .map(|(end, _)| &change.target[..end]);
        for folder in parents {
            if folders.contains(folder) || root.join(folder).exists() {
                break;
            }
            folders.insert(folder.to_owned());
        }
        if let Some(contents) = &change.after {
            let (target, staged) = (root.join(&change.target), journal::staged(root, index));
            step(|| write_aside(change, contents, &target, &staged))
                .map_err(|error| unwritable(&change.path, error))?;
        }
        files.push(Record {
            path: change.target.clone(),
            before: change.before.as_ref().map(journal::digest),
            after: change.after.as_ref().map(journal::digest),
        });
    }
    Ok(Journal {
        files,
        folders: folders.into_iter().collect(),
    })
}

fn write_aside(change: &Change, contents: &str, target: &Path, staged: &Path) -> io::Result<()> {
    let old = change.before.as_ref().and_then(|_| target.metadata().ok());
    let is_private = change.path == ENV || old.is_some();
    let mut file = File::options()
        .write(true)
        .create_new(true)
        .mode(if is_private { 0o600 } else { 0o666 })
        .open(staged)?;
    file.write_all(contents.as_bytes())?;
    if let Some(old) = old {
        // Only root may give a file away; for anyone else it is theirs already.
        let _ = fchown(&file, Some(old.uid()), Some(old.gid()));
        file.set_permissions(old.permissions())?;
    }
    Ok(())
}

fn publish(root: &Path, journal: &Journal) -> Result<()> {
    journal
        .begin(root)
        .map_err(|error| unwritable(FOLDER, error))?;
    for folder in &journal.folders {
        step(|| fs::create_dir(root.join(folder))).map_err(|error| unwritable(folder, error))?;
    }
    for (index, record) in journal.files.iter().enumerate() {
        if !swap(root, index, record).map_err(|error| unwritable(&record.path, error))? {
            return Err(refuse(
                tr!(
                    "{} changed while this command ran",
                    "{} mudou enquanto este comando rodava",
                    record.path
                ),
                tr!(
                    "nothing was written; run the command again",
                    "nada foi escrito; repita o comando"
                ),
            ));
        }
    }
    for record in journal.files.iter().filter(|record| record.after.is_none()) {
        prune(root, &record.path).map_err(|error| unwritable(&record.path, error))?;
    }
    Journal::commit(root).map_err(|error| unwritable(FOLDER, error))
}

/// Puts one file in place, unless it is no longer as the plan found it.
fn swap(root: &Path, index: usize, record: &Record) -> io::Result<bool> {
    let (target, backup) = (root.join(&record.path), journal::backup(root, index));
    if record.is_replacement() && target.exists() {
        // Some file systems, such as a folder shared with a virtual machine, have no hard links.
        let copy = |_| fs::copy(&target, &backup).and_then(|_| sync(&backup));
        step(|| fs::hard_link(&target, &backup).or_else(copy))?;
    }
    step(|| {
        if journal::current(&target)? != record.before {
            return Ok(false);
        }
        match record.after {
            Some(_) => fs::rename(journal::staged(root, index), &target)?,
            None => fs::rename(&target, &backup)?,
        }
        Ok(true)
    })
}

/// Removes the folders that deleting `path` left empty.
fn prune(root: &Path, path: &str) -> io::Result<()> {
    for (end, _) in path.rmatch_indices('/') {
        let folder = root.join(&path[..end]);
        let is_empty = fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_none());
        if is_empty {
            step(|| fs::remove_dir(&folder))?;
        }
    }
    Ok(())
}
