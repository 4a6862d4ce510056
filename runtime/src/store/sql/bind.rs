//! Replaces each `?` with an engine's placeholders. Values never become part of the text.

use std::fmt::Write as _;

use sqlx::error::BoxDynError;
use sqlx::postgres::PgArguments;
use sqlx::query::Query;
use sqlx::sqlite::SqliteArguments;
use sqlx::{Arguments, AssertSqlSafe, Postgres, Sqlite};

use super::value::{Value, storable};
use crate::Error;

/// The text for SQLite, and a single value for each of its placeholders.
pub(super) fn for_sqlite<'a>(
    sql: &str,
    values: &[Value<'a>],
) -> Result<(String, Vec<Value<'a>>), Error> {
    let mut cells = Vec::new();
    let text = expand(sql, values, |text, value| {
        bind_sqlite(text, &mut cells, value)
    })?;
    Ok((text, cells))
}

pub(super) fn sqlite_query(
    sql: &str,
    values: &[Value<'_>],
) -> Result<Query<'static, Sqlite, SqliteArguments>, Error> {
    let (text, cells) = for_sqlite(sql, values)?;
    let bind = |query: Query<'static, _, _>, cell| match cell {
        Value::Text(text) => query.bind(text),
        Value::Bytes(bytes) => query.bind(bytes),
        Value::Int(number) => query.bind(number),
        Value::List(_) | Value::Rows(..) => unreachable!("these were spread into cells"),
    };
    Ok(cells
        .into_iter()
        .fold(sqlx::query(AssertSqlSafe(text)), bind))
}

pub(super) fn postgres_query(
    sql: &str,
    values: &[Value<'_>],
) -> Result<Query<'static, Postgres, PgArguments>, Error> {
    let mut arguments = PgArguments::default();
    let text = expand(sql, values, |text, value| {
        bind_postgres(text, &mut arguments, value)
    })?;
    Ok(sqlx::query_with(AssertSqlSafe(text), arguments))
}

fn expand<'a>(
    sql: &str,
    values: &[Value<'a>],
    mut bind: impl FnMut(&mut String, &Value<'a>) -> Result<(), BoxDynError>,
) -> Result<String, Error> {
    debug_assert_eq!(sql.matches('?').count(), values.len(), "{sql}");
    let (mut text, mut values) = (String::with_capacity(sql.len() * 2), values.iter());
    for piece in sql.split('?') {
        text.push_str(piece);
        if let Some(value) = values.next() {
            bind(&mut text, value).map_err(Error::Storage)?;
        }
    }
    Ok(text)
}

fn bind_sqlite<'a>(
    text: &mut String,
    cells: &mut Vec<Value<'a>>,
    value: &Value<'a>,
) -> Result<(), BoxDynError> {
    match value {
        Value::List(items) => {
            text.push_str("(SELECT value FROM json_each(?))");
            let items: Vec<_> = items.iter().map(|item| storable(item)).collect();
            cells.push(Value::Text(Some(serde_json::to_string(&items)?.into())));
        }
        Value::Rows(own, width) => {
            // Padding to a power of two keeps the number of prepared statements small.
            let count = (own.len() / width).next_power_of_two();
            let end = cells.len() + count * width;
            cells.extend_from_slice(own);
            cells.resize(end, Value::Int(None));
            let rows = format!(",(?{})", ",?".repeat(width - 1)).repeat(count);
            write!(
                text,
                "(SELECT * FROM (VALUES {}) WHERE column1 IS NOT NULL) AS v",
                &rows[1..]
            )?;
        }
        single => {
            text.push('?');
            cells.push(single.clone());
        }
    }
    Ok(())
}

fn bind_postgres(
    text: &mut String,
    arguments: &mut PgArguments,
    value: &Value<'_>,
) -> Result<(), BoxDynError> {
    match value {
        Value::Int(number) => arguments.add(number)?,
        Value::Text(string) => arguments.add(string.as_deref())?,
        Value::Bytes(bytes) => arguments.add(bytes)?,
        Value::List(items) => {
            arguments.add(items.iter().map(|item| storable(item)).collect::<Vec<_>>())?;
            text.truncate(text.len() - "IN ".len());
            return Ok(write!(text, "= ANY(${})", arguments.len())?);
        }
        Value::Rows(cells, width) => {
            let (mut arrays, mut names) = (Vec::new(), Vec::new());
            for column in 0..*width {
                bind_array(arguments, cells[column..].iter().step_by(*width))?;
                arrays.push(format!("${}", arguments.len()));
                names.push(format!("column{}", column + 1));
            }
            let (arrays, names) = (arrays.join(","), names.join(","));
            return Ok(write!(text, "unnest({arrays}) AS v({names})")?);
        }
    }
    Ok(write!(text, "${}", arguments.len())?)
}

fn bind_array<'a>(
    arguments: &mut PgArguments,
    column: impl Iterator<Item = &'a Value<'a>>,
) -> Result<(), BoxDynError> {
    let (mut numbers, mut strings, mut blobs) = (Vec::new(), Vec::new(), Vec::new());
    for cell in column {
        match cell {
            Value::Int(number) => numbers.push(*number),
            Value::Text(string) => strings.push(string.as_deref()),
            Value::Bytes(bytes) => blobs.push(*bytes),
            Value::List(_) | Value::Rows(..) => return Err("a cell holds one value".into()),
        }
    }
    match (numbers.is_empty(), strings.is_empty()) {
        (false, _) => arguments.add(numbers),
        (_, false) => arguments.add(strings),
        _ => arguments.add(blobs),
    }
}
