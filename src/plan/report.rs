//! A plan as a list, a diff or JSON.

use std::time::Duration;

use console::style;
use serde_json::json;
use similar::TextDiff;

use super::paths::{self, ENV, LOCK};
use super::{Action, Change, Plan};

pub fn list(plan: &Plan) -> String {
    let (records, files): (Vec<&Change>, Vec<&Change>) = plan
        .changes
        .iter()
        .partition(|change| change.is_bookkeeping());
    let mut lines: String = files
        .iter()
        .map(|change| line(change.action(), &change.path, &change.note))
        .collect();
    // The lock's note speaks for the whole folder.
    let lock = records.iter().find(|change| change.path == LOCK);
    if let Some(lock) = lock {
        lines += &line(lock.action(), ".trilha/", &lock.note);
    } else if !records.is_empty() {
        lines += &line(Action::Edit, ".trilha/", "");
    }
    lines
}

fn line(action: Action, path: &str, note: &str) -> String {
    let sign = match action {
        Action::Create => style('+').green(),
        Action::Edit => style('~').yellow(),
        Action::Delete => style('-').red(),
    };
    match note {
        "" => format!("  {sign} {path}\n"),
        note => format!("  {sign} {path} {}\n", style(format!("({note})")).dim()),
    }
}

pub fn json(plan: &Plan, dry_run: bool) -> String {
    let changes: Vec<serde_json::Value> = (plan.changes.iter())
        .map(
            |change| json!({ "path": change.path, "action": change.action(), "note": change.note }),
        )
        .collect();
    format!("{:#}\n", json!({ "dry_run": dry_run, "changes": changes }))
}

/// A diff for `git apply`. Its headers are the plain kind, whose paths git reads from the
/// current folder, so that it also applies to an app deep inside a repository.
pub fn diff(plan: &Plan) -> String {
    let (mut patch, mut empty_files) = (String::new(), String::new());
    for change in plan.changes.iter().filter(|change| change.path != ENV) {
        // git changes a link's target only under the target's own name.
        let path = &change.target;
        let [before, after] =
            [&change.before, &change.after].map(|side| side.as_deref().unwrap_or_default());
        if before == after {
            // An empty file has no hunk, so only git's own header can say that it comes or goes.
            // That header's paths start at the top of the repository.
            let top = plan
                .root
                .ancestors()
                .find(|folder| folder.join(".git").exists());
            let path = paths::relative(top.unwrap_or(&plan.root), &plan.root.join(path));
            let path = path.display();
            let event = if change.after.is_some() {
                "new"
            } else {
                "deleted"
            };
            empty_files += &format!("diff --git a/{path} b/{path}\n{event} file mode 100644\n");
            continue;
        }
        let name = |side: &str, contents: &Option<String>| match contents {
            Some(_) if path.contains(' ') => format!("{side}/{path}\t"),
            Some(_) => format!("{side}/{path}"),
            None => "/dev/null".to_owned(),
        };
        patch += &TextDiff::configure()
            .timeout(Duration::from_secs(1))
            .diff_lines(before, after)
            .unified_diff()
            .header(&name("a", &change.before), &name("b", &change.after))
            .to_string();
    }
    patch + &empty_files
}
