//! Runs one text of SQL on either engine.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::time::Duration;

use sqlx::error::BoxDynError;
use sqlx::postgres::PgArguments;
use sqlx::sqlite::SqliteArguments;
use sqlx::{Arguments, AssertSqlSafe, PgConnection, SqliteConnection, Transaction};

use super::value::{Row, Value, storable};
use crate::Error;

/// Rows in one `INSERT`.
pub(super) const CHUNK: usize = 256;
/// A server that vanished without closing the socket would otherwise be awaited for ever.
const SERVER_TIMEOUT: Duration = Duration::from_secs(15);

/// An open connection or transaction, of either engine. Make one from `&mut tx` or `&mut *tx`.
#[derive(Debug)]
pub enum Conn<'c> {
    /// SQLite.
    Sqlite(&'c mut SqliteConnection),
    /// PostgreSQL.
    Postgres(&'c mut PgConnection),
}

macro_rules! into_conn {
    ($($variant:ident: $connection:ty, $database:ty;)*) => {$(
        impl<'c> From<&'c mut $connection> for Conn<'c> {
            fn from(connection: &'c mut $connection) -> Self {
                Self::$variant(connection)
            }
        }

        impl<'c> From<&'c mut Transaction<'_, $database>> for Conn<'c> {
            fn from(transaction: &'c mut Transaction<'_, $database>) -> Self {
                Self::$variant(transaction)
            }
        }
    )*};
}

into_conn! {
    Sqlite: SqliteConnection, sqlx::Sqlite;
    Postgres: PgConnection, sqlx::Postgres;
}

/// SQL, and what its `?`s stand for.
pub(super) struct Statement<'a> {
    pub(super) sql: Cow<'a, str>,
    pub(super) values: Vec<Value<'a>>,
}

impl<'a> Statement<'a> {
    /// An `INSERT … SELECT … FROM ?` for each chunk of `rows`.
    pub(super) fn inserts<const N: usize>(sql: &'a str, rows: &'a [[Value<'a>; N]]) -> Vec<Self> {
        let insert = |chunk: &'a [_]| Self {
            sql: sql.into(),
            values: vec![chunk.into()],
        };
        rows.chunks(CHUNK).map(insert).collect()
    }
}

impl Conn<'_> {
    pub(super) fn is_postgres(&self) -> bool {
        matches!(self, Self::Postgres(_))
    }

    /// Runs statements that take no values, for as long as they need.
    pub(super) async fn script(&mut self, sql: &str) -> Result<(), Error> {
        let script = sqlx::raw_sql(AssertSqlSafe(sql));
        match self {
            Self::Sqlite(conn) => _ = script.execute(&mut **conn).await?,
            Self::Postgres(conn) => _ = script.execute(&mut **conn).await?,
        }
        Ok(())
    }

    /// Runs a statement, and returns how many rows it changed.
    pub(super) async fn execute(&mut self, sql: &str, values: &[Value<'_>]) -> Result<u64, Error> {
        Ok(match self {
            Self::Sqlite(conn) => {
                let query = prepare(sql, values, bind_sqlite)?;
                query.execute(&mut **conn).await?.rows_affected()
            }
            Self::Postgres(conn) => {
                let query = prepare(sql, values, bind_postgres)?;
                in_time(query.execute(&mut **conn)).await?.rows_affected()
            }
        })
    }

    pub(super) async fn fetch(
        &mut self,
        sql: &str,
        values: &[Value<'_>],
    ) -> Result<Vec<Row>, Error> {
        Ok(match self {
            Self::Sqlite(conn) => {
                let query = prepare(sql, values, bind_sqlite)?;
                let rows = query.fetch_all(&mut **conn).await?;
                rows.into_iter().map(Row::Sqlite).collect()
            }
            Self::Postgres(conn) => {
                let query = prepare(sql, values, bind_postgres)?;
                let rows = in_time(query.fetch_all(&mut **conn)).await?;
                rows.into_iter().map(Row::Postgres).collect()
            }
        })
    }

    /// Runs two lists of statements that do not read what the other writes, and returns the rows
    /// of the very last. Where the lists meet they share a round trip, which costs more than most
    /// statements do.
    pub(super) async fn together<'a>(
        &mut self,
        mut writes: Vec<Statement<'a>>,
        mut then: Vec<Statement<'a>>,
    ) -> Result<Vec<Row>, Error> {
        if let Some(second) = then.first_mut()
            && let Some(first) = writes.pop()
        {
            let joined = match second.sql.strip_prefix("WITH ") {
                _ if !self.is_postgres() => format!("{}; {}", first.sql, second.sql),
                Some(rest) => format!("WITH first AS ({}), {rest}", first.sql),
                None => format!("WITH first AS ({}) {}", first.sql, second.sql),
            };
            second.sql = joined.into();
            second.values.splice(..0, first.values);
        }
        let mut rows = Vec::new();
        for statement in writes.iter().chain(&then) {
            rows = self.fetch(&statement.sql, &statement.values).await?;
        }
        Ok(rows)
    }

    /// Runs an `INSERT … SELECT … FROM ?` over `rows`, and returns how many it inserted.
    pub(super) async fn insert<const N: usize>(
        &mut self,
        sql: &str,
        rows: &[[Value<'_>; N]],
    ) -> Result<u64, Error> {
        let mut inserted = 0;
        for chunk in rows.chunks(CHUNK) {
            inserted += self.execute(sql, &[chunk.into()]).await?;
        }
        Ok(inserted)
    }
}

pub(super) async fn in_time<T, E: Into<Error>>(
    call: impl Future<Output = Result<T, E>>,
) -> Result<T, Error> {
    match tokio::time::timeout(SERVER_TIMEOUT, call).await {
        Ok(result) => result.map_err(Into::into),
        Err(_) => Err(Error::Storage("the database did not answer in time".into())),
    }
}

type Bind<A> = fn(&mut String, &mut A, &Value<'_>) -> Result<(), BoxDynError>;

/// Replaces each `?` with the engine's placeholders. Values never become part of the text.
fn prepare<DB: sqlx::Database>(
    sql: &str,
    values: &[Value<'_>],
    bind: Bind<DB::Arguments>,
) -> Result<sqlx::query::Query<'static, DB, DB::Arguments>, Error>
where
    DB::Arguments: sqlx::IntoArguments<DB>,
{
    debug_assert_eq!(sql.matches('?').count(), values.len(), "{sql}");
    let mut text = String::with_capacity(sql.len() * 2);
    let mut arguments = DB::Arguments::default();
    let mut values = values.iter();
    for piece in sql.split('?') {
        text.push_str(piece);
        if let Some(value) = values.next() {
            bind(&mut text, &mut arguments, value).map_err(Error::Storage)?;
        }
    }
    Ok(sqlx::query_with(AssertSqlSafe(text), arguments))
}

fn bind_sqlite(
    text: &mut String,
    arguments: &mut SqliteArguments,
    value: &Value<'_>,
) -> Result<(), BoxDynError> {
    match value {
        Value::Int(number) => arguments.add(number)?,
        Value::Text(string) => arguments.add(string.as_deref())?,
        Value::Bytes(bytes) => arguments.add(bytes)?,
        Value::List(items) => {
            text.push_str("(SELECT value FROM json_each(?))");
            let items: Vec<_> = items.iter().map(|item| storable(item)).collect();
            return arguments.add(serde_json::to_string(&items)?);
        }
        Value::Rows(cells, width) => {
            // Padding to a power of two keeps the number of prepared statements small.
            let padded = (cells.len() / width).next_power_of_two() * width;
            arguments.reserve(padded, 0);
            text.push_str("(SELECT * FROM (VALUES (");
            for index in 0..padded {
                if index > 0 {
                    text.push_str(if index % width == 0 { "),(" } else { "," });
                }
                bind_sqlite(
                    text,
                    arguments,
                    cells.get(index).unwrap_or(&Value::Int(None)),
                )?;
            }
            text.push_str(")) WHERE column1 IS NOT NULL) AS v");
            return Ok(());
        }
    }
    text.push('?');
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
