//! A view of the app's files that includes the plan so far.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::{DirEntry, WalkDir};

use super::{Action, Change, Plan, paths};
use crate::error::{refuse, unreadable};
use crate::lang::tr;
use crate::{limits, text};

/// Why a file changes. The notes on one file are joined into a few words.
#[derive(Clone, PartialEq)]
pub enum Note {
    LineAdded,
    LineRemoved,
    Added(String),
    Removed(String),
    Other(String),
}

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
}

impl Draft {
    /// `root` is canonical, and need not exist yet.
    pub fn new(root: PathBuf) -> Self {
        Self {
            root,
            entries: HashMap::new(),
            turns: 0,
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
        self.read(path)?.ok_or_else(|| {
            refuse(
                tr!("{path} is missing", "{path} não existe"),
                tr!(
                    "restore it from version control",
                    "restaure-o do controle de versão"
                ),
            )
        })
    }

    /// Reads a file that the plan is not about to change.
    pub fn peek(&self, path: &str) -> Result<Option<String>> {
        if let Some(entry) = self.entries.get(path) {
            return Ok(entry.after.clone());
        }
        // The router grows with the app, and is only ever compared.
        let limit = if path == "src/trilha_gen.rs" {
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

    /// The files below `folder`, sorted. Build output and hidden folders are not entered.
    pub fn list(&self, folder: &str) -> Result<Vec<String>> {
        let start = self.root.join(folder);
        let mut files = Vec::new();
        let walk = WalkDir::new(&start)
            .follow_links(true)
            .min_depth(1)
            .into_iter();
        for entry in walk.filter_entry(|entry| !is_foreign(entry)) {
            let entry = match entry {
                Ok(entry) => entry,
                // A folder that is not there yet, or a link to nothing, holds no files.
                Err(error)
                    if error
                        .io_error()
                        .is_some_and(|io| io.kind() == std::io::ErrorKind::NotFound) =>
                {
                    continue;
                }
                Err(error) => return Err(unreadable(folder, error)),
            };
            let path = paths::slashed(entry.path().strip_prefix(&self.root)?);
            if entry.depth() > limits::NESTING {
                let help = tr!("use fewer folders", "use menos pastas");
                return Err(refuse(format!("{path}: {}", limits::too_deep()), help));
            }
            if !entry.file_type().is_dir() && !self.entries.contains_key(&path) {
                files.push(path);
            }
        }
        let prefix = format!("{folder}/");
        let planned = self
            .entries
            .iter()
            .filter(|(path, entry)| entry.after.is_some() && path.starts_with(&prefix));
        files.extend(planned.map(|(path, _)| path.clone()));
        files.sort_unstable();
        Ok(files)
    }

    /// The changes: whole files first, then edits, then Trilha's own records.
    pub fn finish(self) -> Result<Plan> {
        let mut entries: Vec<(String, Entry)> = self
            .entries
            .into_iter()
            .filter(|(_, entry)| entry.before != entry.after)
            .collect();
        entries.sort_by_key(|(_, entry)| entry.turn);
        let mut changes = Vec::new();
        for (
            path,
            Entry {
                before,
                after,
                notes,
                ..
            },
        ) in entries
        {
            paths::resolve(&self.root, &path, after.is_some())?;
            changes.push(Change {
                path,
                before,
                after,
                note: describe(&notes),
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

fn is_foreign(entry: &DirEntry) -> bool {
    match entry.file_name().to_str() {
        Some("node_modules") => true,
        // `target` is also a fair name for a route, so look for what cargo leaves in its own.
        Some("target") => ["CACHEDIR.TAG", "debug", "release"]
            .iter()
            .any(|name| entry.path().join(name).exists()),
        Some(name) => name.starts_with('.') && name != ".well-known",
        None => false,
    }
}

fn describe(notes: &[Note]) -> String {
    let (mut added, mut removed, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for note in notes {
        match note {
            Note::Added(name) => added.push(name.as_str()),
            Note::Removed(name) => removed.push(name.as_str()),
            Note::Other(words) if !others.contains(words) => others.push(words.clone()),
            _ => {}
        }
    }
    let count = |kind: Note| notes.iter().filter(|note| **note == kind).count();
    let mut parts = Vec::new();
    match count(Note::LineAdded) {
        0 => {}
        1 => parts.push(tr!("one line added", "uma linha acrescentada")),
        lines => parts.push(tr!("{lines} lines added", "{lines} linhas acrescentadas")),
    }
    match count(Note::LineRemoved) {
        0 => {}
        1 => parts.push(tr!("one line removed", "uma linha removida")),
        lines => parts.push(tr!("{lines} lines removed", "{lines} linhas removidas")),
    }
    if !added.is_empty() {
        parts.push(tr!("adds {}", "acrescenta {}", added.join(", ")));
    }
    if !removed.is_empty() {
        parts.push(tr!("drops {}", "retira {}", removed.join(", ")));
    }
    parts.extend(others);
    parts.join("; ")
}
