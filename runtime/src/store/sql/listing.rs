//! Pages through a table that is indexed by (filter, state, id).

use super::value::Value;
use crate::store::Paging;

/// A subquery for the rows of one page and one more, newest first, with its values.
///
/// Each state is read apart, so every combination of filters is a few short index ranges, however
/// large the table and however rare the match.
pub(super) fn page_of<'a>(
    table: &str,
    filters: &[(&str, Option<&'a str>)],
    states: impl Iterator<Item = &'static str>,
    paging: &'a Paging,
) -> (String, Vec<Value<'a>>) {
    let limit = paging.size() + 1;
    let (mut ranges, mut values) = (Vec::new(), Vec::new());
    for state in states {
        let mut matching = String::new();
        for (column, wanted) in filters {
            if let Some(wanted) = wanted {
                matching += &format!("{column} = ? AND ");
                values.push((*wanted).into());
            }
        }
        values.push(paging.below().into());
        let range = if matching.is_empty() {
            // Given `state =`, a planner may walk an index on `id` through every other state.
            format!(
                "state >= '{state}' AND (state, id) < ('{state}', ?) ORDER BY state DESC, id DESC"
            )
        } else {
            format!("{matching}state || '' = '{state}' AND id < ? ORDER BY id DESC")
        };
        let range = format!("SELECT * FROM {table} WHERE {range} LIMIT {limit}");
        ranges.push(format!("SELECT * FROM ({range}) AS {state}"));
    }
    let ranges = ranges.join(" UNION ALL ");
    (format!("({ranges} ORDER BY id DESC LIMIT {limit})"), values)
}
