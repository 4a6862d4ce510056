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
    let newest = format!("ORDER BY id DESC LIMIT {}", paging.size() + 1);
    let (mut ranges, mut values) = (Vec::new(), Vec::new());
    let is_filtered = filters.iter().any(|(_, wanted)| wanted.is_some());
    let state_column = if is_filtered { "state || ''" } else { "state" };
    for state in states {
        let mut conditions = format!("{state_column} = '{state}' AND id < ?");
        values.push(paging.below().into());
        for (column, wanted) in filters {
            if let Some(wanted) = wanted {
                conditions += &format!(" AND {column} = ?");
                values.push((*wanted).into());
            }
        }
        let range = format!("SELECT * FROM {table} WHERE {conditions} {newest}");
        ranges.push(format!("SELECT * FROM ({range}) AS {state}"));
    }
    (format!("({} {newest})", ranges.join(" UNION ALL ")), values)
}
