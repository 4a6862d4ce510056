//! Lists, a page at a time, newest first.

use serde::{Deserialize, Serialize};

const DEFAULT_LIMIT: usize = 50;
const MAX_LIMIT: usize = 1000;

/// Which page of a list to read.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Paging {
    /// How many items: 50 unless given, and 1,000 at most.
    pub limit: Option<usize>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
}

impl Paging {
    /// The page size, within its bounds.
    pub fn size(&self) -> usize {
        self.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT)
    }

    /// The id that every item of the page sorts below.
    pub fn below(&self) -> &str {
        let cursor = self.cursor.as_deref().filter(|cursor| !cursor.is_empty());
        cursor.unwrap_or("~")
    }

    /// Cuts a page from `items`, which hold one more than [`size`](Self::size) if the list goes on.
    pub fn cut<T>(&self, mut items: Vec<T>, id: impl Fn(&T) -> &str) -> Paged<T> {
        let goes_on = items.len() > self.size();
        items.truncate(self.size());
        let last = items.last().filter(|_| goes_on);
        let next = last.map(|last| id(last).to_owned());
        Paged { items, next }
    }
}

/// One page of a list.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(rename = "{T}Page"))]
pub struct Paged<T> {
    /// The items, newest first.
    pub items: Vec<T>,
    /// The cursor of the following page, if there is one.
    pub next: Option<String>,
}

impl<T> Paged<T> {
    /// The same page, with each item converted.
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Paged<U> {
        Paged {
            items: self.items.into_iter().map(convert).collect(),
            next: self.next,
        }
    }
}
