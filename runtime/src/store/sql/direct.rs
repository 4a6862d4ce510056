//! A SQLite connection that the queue's own thread drives.
//!
//! sqlx hands every statement to another thread and back. On a busy machine each hand-over waits
//! for a core, and a round made of them took longer than its work and its sync together.

use std::path::Path;

use futures_util::FutureExt;
use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{Connection, OpenFlags, Statement, params_from_iter};

use super::bind;
use super::conn::Conn;
use super::pool::{SQLITE_LOCK_TIMEOUT, SQLITE_WRITER_PRAGMAS};
use super::value::{Row, Value};
use crate::Error;

const CACHED_STATEMENTS: usize = 100;

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Storage(error.into())
    }
}

/// Runs `work` in a write transaction on `file`, blocking this thread.
/// `kept` holds the connection between calls, unless one fails.
pub(super) fn transact<T>(
    file: &Path,
    kept: &mut Option<Connection>,
    work: impl AsyncFnOnce(&mut Conn<'_>) -> Result<T, Error>,
) -> Result<T, Error> {
    let mut connection = kept.take().map_or_else(|| open(file), Ok)?;
    connection.execute_batch("BEGIN IMMEDIATE")?;
    let done = work(&mut Conn::Direct(&mut connection)).now_or_never();
    let value = done.expect("nothing on this connection is awaited")?;
    connection.execute_batch("COMMIT")?;
    *kept = Some(connection);
    Ok(value)
}

fn open(file: &Path) -> Result<Connection, Error> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(file, flags)?;
    connection.busy_timeout(SQLITE_LOCK_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    connection.execute_batch(SQLITE_WRITER_PRAGMAS)?;
    Ok(connection)
}

/// Runs the statements of `sql`, which `; ` divides. Returns the last one's rows, and how many rows
/// it changed.
pub(super) fn run(
    connection: &Connection,
    sql: &str,
    mut values: &[Value<'_>],
) -> Result<(Vec<Row>, u64), Error> {
    let mut rows = Vec::new();
    for sql in sql.split("; ") {
        let own = values
            .split_off(..sql.matches('?').count())
            .unwrap_or_default();
        let (text, cells) = bind::for_sqlite(sql, own)?;
        rows = query(&mut *connection.prepare_cached(&text)?, &cells)?;
    }
    Ok((rows, connection.changes()))
}

fn query(statement: &mut Statement<'_>, cells: &[Value<'_>]) -> rusqlite::Result<Vec<Row>> {
    let columns = 0..statement.column_count();
    let parameters = cells.iter().map(|cell| {
        ToSqlOutput::Borrowed(match cell {
            Value::Int(Some(number)) => ValueRef::Integer(*number),
            Value::Text(Some(text)) => ValueRef::Text(text.as_bytes()),
            Value::Bytes(Some(bytes)) => ValueRef::Blob(bytes),
            _ => ValueRef::Null,
        })
    });
    let rows = statement.query_map(params_from_iter(parameters), |row| {
        let cells = columns.clone().map(|column| row.get(column));
        cells.collect::<Result<_, _>>().map(Row::Direct)
    });
    rows?.collect()
}
