//! Opens a database from its URL, and lends its connections.

use std::time::Duration;

use sqlx::pool::{PoolConnection, PoolOptions};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{
    AssertSqlSafe, Connection, PgConnection, PgPool, Postgres, Sqlite, SqliteConnection,
    SqlitePool, Transaction,
};

use super::conn::{Conn, in_time};
use crate::Error;

const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(5);
pub(super) const SQLITE_LOCK_TIMEOUT: Duration = Duration::from_secs(30);
/// Checkpoints are a quarter as frequent as by default, since each holds up a commit.
pub(super) const SQLITE_WRITER_PRAGMAS: &str =
    "PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 4000";

/// These tables change faster than statistics follow, so PostgreSQL's planner is held to the index
/// scans that every statement here is written for.
pub(super) const BY_INDEX: &str = "SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; \
    SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_generic_plan";

/// A sqlx pool of either engine.
#[derive(Debug, Clone)]
pub enum Pool {
    /// SQLite.
    Sqlite(SqlitePool),
    /// PostgreSQL.
    Postgres(PgPool),
}

impl From<SqlitePool> for Pool {
    fn from(pool: SqlitePool) -> Self {
        Self::Sqlite(pool)
    }
}

impl From<PgPool> for Pool {
    fn from(pool: PgPool) -> Self {
        Self::Postgres(pool)
    }
}

impl Pool {
    /// The SQLite pool, or an error if the app runs on PostgreSQL.
    pub fn sqlite(&self) -> Result<&SqlitePool, Error> {
        match self {
            Self::Sqlite(pool) => Ok(pool),
            Self::Postgres(_) => Err(Error::Config("DATABASE_URL is not SQLite".into())),
        }
    }

    /// The PostgreSQL pool, or an error if the app runs on SQLite.
    pub fn postgres(&self) -> Result<&PgPool, Error> {
        match self {
            Self::Postgres(pool) => Ok(pool),
            Self::Sqlite(_) => Err(Error::Config("DATABASE_URL is not PostgreSQL".into())),
        }
    }

    pub(super) async fn connect(url: &str) -> Result<Self, Error> {
        let (scheme, rest) = url.split_once(':').unwrap_or_default();
        match scheme.to_ascii_lowercase().as_str() {
            "sqlite" => Ok(connect_sqlite(&format!("sqlite:{rest}")).await?.into()),
            "postgres" | "postgresql" => {
                let options = url.parse()?;
                // A pool hides why it cannot connect behind its timeout.
                in_time(PgConnection::connect_with(&options))
                    .await?
                    .close()
                    .await?;
                let pool = PoolOptions::new().acquire_timeout(ACQUIRE_TIMEOUT);
                Ok(Self::Postgres(pool.connect_lazy_with(options)))
            }
            _ => Err(Error::Config(
                "DATABASE_URL must start with `sqlite:` or `postgres://`".into(),
            )),
        }
    }

    pub(super) async fn acquire(&self) -> Result<Session, Error> {
        Ok(match self {
            Self::Sqlite(pool) => Session::LentSqlite(pool.acquire().await?),
            Self::Postgres(pool) => Session::LentPostgres(pool.acquire().await?),
        })
    }

    /// A connection for reading ranges of an index, which a planner could otherwise read whole.
    pub(super) async fn acquire_for_ranges(&self) -> Result<Session, Error> {
        let Self::Postgres(pool) = self else {
            return self.acquire().await;
        };
        let begin = AssertSqlSafe(format!("BEGIN READ ONLY; {BY_INDEX}"));
        Ok(Session::Reading(in_time(pool.begin_with(begin)).await?))
    }

    pub(super) async fn close(&self) {
        match self {
            Self::Sqlite(pool) => pool.close().await,
            Self::Postgres(pool) => pool.close().await,
        }
    }
}

async fn connect_sqlite(url: &str) -> Result<SqlitePool, Error> {
    let options: SqliteConnectOptions = url.parse()?;
    let in_memory = url.contains(":memory:") || url.contains("mode=memory");
    if !in_memory && let Some(folder) = options.get_filename().parent() {
        std::fs::create_dir_all(folder).map_err(|error| {
            Error::Config(format!("cannot create {}: {error}", folder.display()))
        })?;
    }
    let options = options
        .create_if_missing(true)
        .busy_timeout(SQLITE_LOCK_TIMEOUT)
        .pragma("synchronous", "FULL");
    Ok(PoolOptions::new()
        // Connections to one database in memory would deadlock on each other's table locks.
        .max_connections(if in_memory { 1 } else { 4 })
        .test_before_acquire(false)
        .acquire_timeout(SQLITE_LOCK_TIMEOUT)
        .connect_with(options)
        .await?)
}

/// A connection, lent by the pool or taken out of it.
#[derive(Debug)]
pub(super) enum Session {
    LentSqlite(PoolConnection<Sqlite>),
    LentPostgres(PoolConnection<Postgres>),
    Reading(Transaction<'static, Postgres>),
    Sqlite(SqliteConnection),
    Postgres(PgConnection),
}

impl Session {
    pub(super) fn conn(&mut self) -> Conn<'_> {
        match self {
            Self::LentSqlite(conn) => Conn::Sqlite(conn),
            Self::LentPostgres(conn) => Conn::Postgres(conn),
            Self::Reading(tx) => tx.into(),
            Self::Sqlite(conn) => Conn::Sqlite(conn),
            Self::Postgres(conn) => Conn::Postgres(conn),
        }
    }

    pub(super) fn is_lent(&self) -> bool {
        !matches!(self, Self::Sqlite(_) | Self::Postgres(_))
    }

    /// Takes the connection out of its pool, which may then open another.
    pub(super) fn detach(self) -> Self {
        match self {
            Self::LentSqlite(conn) => Self::Sqlite(conn.detach()),
            Self::LentPostgres(conn) => Self::Postgres(conn.detach()),
            detached => detached,
        }
    }

    pub(super) async fn close(self) {
        let closed = match self {
            Self::Sqlite(conn) => conn.close().await,
            Self::Postgres(conn) => conn.close().await,
            _ => Ok(()),
        };
        if let Err(error) = closed {
            tracing::debug!(%error, "a database connection did not close cleanly");
        }
    }
}
