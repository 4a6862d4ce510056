//! The few words beside a path in the list of changes.

use crate::lang::tr;

/// Why a file changes. The notes on one file are joined into a few words.
#[derive(Clone, PartialEq)]
pub enum Note {
    LineAdded,
    LineRemoved,
    Added(String),
    Removed(String),
    Other(String),
}

pub fn describe(notes: &[Note]) -> String {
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
