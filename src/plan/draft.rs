//! A view of the app's files that includes the plan so far.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::note::{self, Note};
use super::paths::{self, GENERATED};
use super::{Action, Change, Plan, files_below};
use crate::{error, limits, text};

struct Entry {
    before: Option<String>,
    after: Option<String>,
    notes: Vec<Note>,
    /// When the file was first changed, which is its place in the list.
    turn: Option<usize>,
}

pub struct Draft {
    root: PathBuf,
    entries: HashMap<String, Entry>,
    turns: usize,
    /// The files on disk below each folder that has been listed.
    listings: HashMap<String, Vec<String>>,
}

impl Draft {
    /// `root` is canonical, and need not exist yet.
    pub fn new(root: PathBuf) -> Self {
        Self {
            root,
            entries: HashMap::new(),
            turns: 0,
            listings: HashMap::new(),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Reads a file and remembers its bytes, so that apply notices if they change.
    pub fn read(&mut self, path: &str) -> Result<Option<String>> {
        Ok(self.entry(path)?.after.clone())
    }

    pub fn require(&mut self, path: &str) -> Result<String> {
        self.read(path)?.ok_or_else(|| error::missing(path))
    }

    /// Reads a file that the plan is not about to change.
    pub fn peek(&self, path: &str) -> Result<Option<String>> {
        if let Some(entry) = self.entries.get(path) {
            return Ok(entry.after.clone());
        }
        // The router grows with the app, and is only ever compared.
        let limit = if path == GENERATED {
            limits::RECIPE_BYTES
        } else {
            limits::FILE_BYTES
        };
        text::read(&self.root.join(path), path, limit)
    }

    pub fn write(&mut self, path: &str, contents: String) -> Result<()> {
        self.set(path, Some(contents))
    }

    /// Writes a file that is wholly ours, in the line endings that it was checked out with.
    pub fn rewrite(&mut self, path: &str, contents: String) -> Result<()> {
        let contents = match &self.entry(path)?.after {
            Some(old) if text::same(old, &contents) => return Ok(()),
            Some(old) => text::styled_like(old, &contents),
            None => contents,
        };
        self.write(path, contents)
    }

    pub fn delete(&mut self, path: &str) -> Result<()> {
        self.set(path, None)
    }

    pub fn note(&mut self, path: &str, note: Note) {
        if let Some(entry) = self.entries.get_mut(path) {
            entry.notes.push(note);
        }
    }

    /// The files below `folder`, sorted.
    pub fn list(&mut self, folder: &str) -> Result<Vec<String>> {
        if !self.listings.contains_key(folder) {
            let on_disk = files_below(&self.root, folder)?;
            self.listings.insert(folder.to_owned(), on_disk);
        }
        let prefix = format!("{folder}/");
        let untouched = self.listings[folder]
            .iter()
            .filter(|path| !self.entries.contains_key(*path));
        let planned = self.entries.iter().filter_map(|(path, entry)| {
            (entry.after.is_some() && path.starts_with(&prefix)).then_some(path)
        });
        let mut files: Vec<String> = untouched.chain(planned).cloned().collect();
        files.sort_unstable();
        Ok(files)
    }

    /// The changes: whole files first, then edits, then Trilha's own records.
    pub fn finish(self) -> Result<Plan> {
        let mut entries = Vec::from_iter(self.entries);
        entries.retain(|(_, entry)| entry.before != entry.after);
        entries.sort_by_key(|(_, entry)| entry.turn);
        let mut changes = Vec::new();
        for (path, entry) in entries {
            changes.push(Change {
                target: paths::resolve(&self.root, &path, entry.after.is_some())?,
                path,
                before: entry.before,
                after: entry.after,
                note: note::describe(&entry.notes),
            });
        }
        changes.sort_by_key(|change| (change.is_bookkeeping(), change.action() == Action::Edit));
        Ok(Plan {
            root: self.root,
            changes,
        })
    }

    fn set(&mut self, path: &str, contents: Option<String>) -> Result<()> {
        self.turns += 1;
        let turn = self.turns;
        let entry = self.entry(path)?;
        entry.after = contents;
        entry.turn.get_or_insert(turn);
        Ok(())
    }

    fn entry(&mut self, path: &str) -> Result<&mut Entry> {
        let known = self.entries.contains_key(path);
        let before = if known { None } else { self.peek(path)? };
        Ok(self
            .entries
            .entry(path.to_owned())
            .or_insert_with(|| Entry {
                after: before.clone(),
                before,
                notes: Vec::new(),
                turn: None,
            }))
    }
}
