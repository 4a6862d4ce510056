//! A recipe's lines in `app/setup.rs`.

use anyhow::Result;

use super::Remarks;
use crate::app::App;
use crate::app::lock::Installed;
use crate::edit::setup::{self, PATH};
use crate::lang::tr;
use crate::plan::Note;

/// Takes the file from the lines of `old` to those of `new`, noting in `new` any that the user
/// had already.
pub fn change(
    app: &mut App,
    old: &Installed,
    new: &mut Installed,
    remarks: &mut Remarks,
) -> Result<()> {
    let is_shared = |line: &String| {
        app.lock
            .others(&old.name)
            .any(|other| other.setup.contains(line))
    };
    let outgoing: Vec<&String> = (old.setup.iter())
        .filter(|line| !new.setup.contains(line) && !old.adopted.contains(line) && !is_shared(line))
        .collect();
    if outgoing.is_empty() && new.setup.iter().all(|line| old.setup.contains(line)) {
        return Ok(());
    }
    let mut source = app.files.require(PATH)?;

    // Where the user has replaced one of our lines, its successor might do the same thing twice.
    let rewritten = setup::lacking(&source, outgoing.iter().copied())?;
    for line in &rewritten {
        remarks.warnings.push(tr!(
            "{PATH} no longer has `{line}`; take out whatever you put in its place",
            "{PATH} não tem mais `{line}`; retire o que você pôs no lugar"
        ));
    }

    let later = app
        .lock
        .recipes
        .iter()
        .skip_while(|recipe| recipe.name != old.name)
        .skip(1);
    let later: Vec<String> = later.flat_map(|recipe| recipe.setup.clone()).collect();
    for (index, line) in new
        .setup
        .iter()
        .enumerate()
        .filter(|(_, line)| !old.setup.contains(line))
    {
        if !rewritten.is_empty() {
            remarks.warnings.push(tr!(
                "{PATH} now needs `{line}`",
                "{PATH} agora precisa de `{line}`"
            ));
            continue;
        }
        // A line goes before this recipe's next ones, and no later than the line it replaces.
        let replaced = old.setup.get(index).filter(|line| outgoing.contains(line));
        let followers: Vec<String> = new.setup[index + 1..]
            .iter()
            .chain(replaced)
            .chain(&later)
            .cloned()
            .collect();
        match setup::insert(&source, line, &followers)? {
            Some(edited) => {
                source = edited;
                app.files.note(PATH, Note::LineAdded);
            }
            None if app
                .lock
                .others(&old.name)
                .any(|other| other.setup.contains(line) && !other.adopted.contains(line)) => {}
            None => new.adopted.push(line.clone()),
        }
    }
    for line in outgoing {
        if let Some(edited) = setup::remove(&source, line)? {
            source = edited;
            app.files.note(PATH, Note::LineRemoved);
        }
    }
    app.files.write(PATH, source)
}
