//! Three-way merge of a generated file.

use similar::TextMerge;

use crate::text;

pub struct Merged {
    pub text: String,
    pub conflicted: bool,
}

/// Carries the changes from `base` to `new` into the user's file, in its own line endings.
pub fn three_way(base: &str, users: &str, new: &str) -> Merged {
    let (base, ours) = (text::plain(base), text::plain(users));
    let mut merge = TextMerge::from_lines(&*base, &*ours, new);
    merge.labels("base", "yours", "trilha");
    Merged {
        text: text::styled_like(users, &merge.to_string()),
        conflicted: merge.is_conflicted(),
    }
}

pub fn has_markers(text: &str) -> bool {
    text.lines().any(|line| line == ">>>>>>> trilha")
}
