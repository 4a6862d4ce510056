//! [`Store`](super::Store) in SQL, written once for SQLite and PostgreSQL.

mod bind;
mod claim;
mod conn;
mod connections;
mod deliveries;
mod direct;
mod events;
mod finish;
mod inbox;
mod jobs;
mod listing;
mod migrate;
mod pool;
mod round;
mod statement;
mod subscriptions;
mod upkeep;
mod value;
mod webhooks;
mod writer;

use std::sync::atomic::AtomicUsize;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::OnceCell;

pub use self::conn::Conn;
pub use self::pool::Pool;
use self::pool::Session;
use self::value::{Row, Value};
use self::writer::{Writer, transact};
use super::{Lane, NewEvent};
use crate::Error;

/// The store on SQLite or PostgreSQL. Its tables are named `trilha_*`, and migrated on opening.
#[derive(Debug)]
pub struct SqlStore {
    pool: Pool,
    /// A pool that the app handed in is the app's to close.
    owns_pool: bool,
    writer: Writer,
    /// Jobs changed since PostgreSQL last swept their table.
    churn: AtomicUsize,
    indexed_for_pruning: OnceCell<()>,
    /// A database in memory lasts only while some connection to it does.
    _anchor: std::sync::Mutex<Option<Session>>,
}

impl SqlStore {
    /// Opens `sqlite:PATH`, `sqlite::memory:` or `postgres://…`.
    pub async fn open(url: &str) -> Result<Self, Error> {
        Self::start(Pool::connect(url).await?, true).await
    }

    /// Uses the app's own pool. A SQLite file is switched to write-ahead logging.
    pub async fn with_pool(pool: Pool) -> Result<Self, Error> {
        Self::start(pool, false).await
    }

    async fn start(pool: Pool, owns_pool: bool) -> Result<Self, Error> {
        let mut session = pool.acquire().await?;
        let in_memory = !session.conn().is_postgres() && !use_wal(&mut session.conn()).await?;
        let store = Self {
            writer: Writer::new(pool.clone(), in_memory, owns_pool),
            pool,
            owns_pool,
            churn: AtomicUsize::new(0),
            indexed_for_pruning: OnceCell::new(),
            _anchor: Some(session)
                .filter(|_| in_memory && owns_pool)
                .map(Session::detach)
                .into(),
        };
        transact!(store, |conn| migrate::migrate(conn).await?);
        Ok(store)
    }

    /// The pool, for the app's own tables.
    pub fn pool(&self) -> &Pool {
        &self.pool
    }

    /// Stores `event` and its deliveries in the caller's transaction. Returns the event's id, and
    /// the lanes that the caller must wake; on PostgreSQL, the commit itself wakes them.
    pub async fn emit_in(
        mut conn: Conn<'_>,
        event: &NewEvent,
        now: Timestamp,
    ) -> Result<(String, Vec<Lane>), Error> {
        let mut lanes = Vec::new();
        let mut queue_for_later = |job: &super::Job| {
            lanes.push(job.lane.clone());
            None
        };
        let events = std::slice::from_ref(event);
        let mut stored =
            events::store(&mut conn, events, now, &mut queue_for_later, Vec::new()).await?;
        if conn.is_postgres() {
            jobs::notify(&mut conn, &std::mem::take(&mut lanes)).await?;
        }
        Ok((stored.ids.remove(0), lanes))
    }

    /// Reads through the pool, beside the writer.
    async fn read(&self, sql: &str, values: &[Value<'_>]) -> Result<Vec<Row>, Error> {
        self.pool.acquire().await?.conn().fetch(sql, values).await
    }

    /// Like [`read`](Self::read), for a query that takes the start of an index's range.
    async fn read_range(&self, sql: &str, values: &[Value<'_>]) -> Result<Vec<Row>, Error> {
        self.pool
            .acquire_for_ranges()
            .await?
            .conn()
            .fetch(sql, values)
            .await
    }

    /// Commits one statement, and says whether it changed a row.
    async fn write(&self, sql: &str, values: &[Value<'_>]) -> Result<bool, Error> {
        Ok(transact!(self, |conn| conn.execute(sql, values).await?) > 0)
    }
}

/// Switches SQLite to write-ahead logging. False means that the database is in memory.
async fn use_wal(conn: &mut Conn<'_>) -> Result<bool, Error> {
    // The switch does not wait for a lock, so processes that start together must take turns.
    let mut tries_left = 100;
    loop {
        match conn.fetch("PRAGMA journal_mode = WAL", &[]).await {
            Ok(rows) => return Ok(rows[0].get::<&str>(0)? != "memory"),
            Err(error) if tries_left == 0 => return Err(error),
            Err(_) => tries_left -= 1,
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}
