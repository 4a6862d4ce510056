//! Runs one text of SQL on either engine.

use std::time::Duration;

use sqlx::{AssertSqlSafe, PgConnection, SqliteConnection, Transaction};

use super::value::{Row, Value};
use super::{bind, direct};
use crate::Error;

/// Rows in one statement. SQLite keeps a program in memory for each number up to this.
pub(super) const CHUNK: usize = 128;
/// A server that vanished without closing the socket would otherwise be awaited for ever.
const SERVER_TIMEOUT: Duration = Duration::from_secs(15);

/// An open connection or transaction, of either engine. Make one from `&mut tx` or `&mut *tx`.
#[derive(Debug)]
pub enum Conn<'c> {
    /// SQLite.
    Sqlite(&'c mut SqliteConnection),
    /// PostgreSQL.
    Postgres(&'c mut PgConnection),
    #[doc(hidden)]
    Direct(&'c mut rusqlite::Connection),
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
            Self::Direct(conn) => conn.execute_batch(sql)?,
        }
        Ok(())
    }

    /// Runs a statement, and returns how many rows it changed.
    pub(super) async fn execute(&mut self, sql: &str, values: &[Value<'_>]) -> Result<u64, Error> {
        Ok(match self {
            Self::Sqlite(conn) => {
                let query = bind::sqlite_query(sql, values)?;
                query.execute(&mut **conn).await?.rows_affected()
            }
            Self::Postgres(conn) => {
                let query = bind::postgres_query(sql, values)?;
                in_time(query.execute(&mut **conn)).await?.rows_affected()
            }
            Self::Direct(conn) => direct::run(conn, sql, values)?.1,
        })
    }

    pub(super) async fn fetch(
        &mut self,
        sql: &str,
        values: &[Value<'_>],
    ) -> Result<Vec<Row>, Error> {
        Ok(match self {
            Self::Sqlite(conn) => {
                let query = bind::sqlite_query(sql, values)?;
                let rows = query.fetch_all(&mut **conn).await?;
                rows.into_iter().map(Row::Sqlite).collect()
            }
            Self::Postgres(conn) => {
                let query = bind::postgres_query(sql, values)?;
                let rows = in_time(query.fetch_all(&mut **conn)).await?;
                rows.into_iter().map(Row::Postgres).collect()
            }
            Self::Direct(conn) => direct::run(conn, sql, values)?.0,
        })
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
