//! The one connection that the runtime writes through.
//!
//! Keeping it keeps its page and statement caches warm, and a fair lock in front of it means that
//! our own writes never compete for SQLite's.

use sqlx::{Connection, Postgres, Sqlite, Transaction};
use tokio::sync::{Mutex, MutexGuard};

use super::conn::{Conn, in_time};
use super::pool::{Pool, Session};
use crate::Error;

/// The queue's table swings between empty and huge faster than statistics follow, so the planner
/// is held to the index lookups that every statement here is written for.
const BEGIN_POSTGRES: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; \
    SET LOCAL synchronous_commit = on; SET LOCAL enable_seqscan = off; \
    SET LOCAL enable_bitmapscan = off; SET LOCAL jit = off; \
    SET LOCAL plan_cache_mode = force_generic_plan; \
    SET LOCAL idle_in_transaction_session_timeout = '15s'";

#[derive(Debug)]
pub(super) struct Writer {
    pool: Pool,
    /// A database in memory exists only in the pool's connections, so those are borrowed each time.
    borrows: bool,
    session: Mutex<Option<Session>>,
}

impl Writer {
    pub(super) fn new(pool: Pool, in_memory: bool) -> Self {
        Self {
            pool,
            borrows: in_memory,
            session: Mutex::new(None),
        }
    }

    /// Waits for this caller's turn to write.
    pub(super) async fn turn(&self) -> Result<Turn<'_>, Error> {
        let mut slot = self.session.lock().await;
        let session = match slot.take() {
            Some(session) => session,
            None => self.connect().await?,
        };
        Ok(Turn {
            slot,
            session: Some(session),
            borrowed: self.borrows,
            committed: false,
        })
    }

    async fn connect(&self) -> Result<Session, Error> {
        let session = self.pool.acquire().await?;
        if self.borrows {
            return Ok(session);
        }
        let mut session = session.detach();
        if !session.conn().is_postgres() {
            let pragmas = "PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY";
            session.conn().script(pragmas.to_owned()).await?;
        }
        Ok(session)
    }

    pub(super) async fn close(&self) {
        if let Some(session) = self.session.lock().await.take() {
            session.close().await;
        }
    }
}

/// The right to write. The connection is kept only after a commit: one that failed may be broken.
pub(super) struct Turn<'w> {
    slot: MutexGuard<'w, Option<Session>>,
    session: Option<Session>,
    borrowed: bool,
    committed: bool,
}

impl Turn<'_> {
    pub(super) async fn begin(&mut self) -> Result<Tx<'_>, Error> {
        self.committed = false;
        let session = self.session.as_mut().expect("taken only on drop");
        let open = match session.conn() {
            Conn::Sqlite(conn) => Open::Sqlite(conn.begin_with("BEGIN IMMEDIATE").await?),
            Conn::Postgres(conn) => Open::Postgres(in_time(conn.begin_with(BEGIN_POSTGRES)).await?),
        };
        let committed = &mut self.committed;
        Ok(Tx { open, committed })
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let keep = self.committed && !self.borrowed;
        *self.slot = self.session.take().filter(|_| keep);
    }
}

/// A write transaction, rolled back if dropped.
pub(super) struct Tx<'t> {
    open: Open<'t>,
    committed: &'t mut bool,
}

enum Open<'t> {
    Sqlite(Transaction<'t, Sqlite>),
    Postgres(Transaction<'t, Postgres>),
}

impl Tx<'_> {
    pub(super) fn conn(&mut self) -> Conn<'_> {
        match &mut self.open {
            Open::Sqlite(tx) => tx.into(),
            Open::Postgres(tx) => tx.into(),
        }
    }

    pub(super) async fn commit(self) -> Result<(), Error> {
        match self.open {
            Open::Sqlite(tx) => tx.commit().await?,
            Open::Postgres(tx) => in_time(tx.commit()).await?,
        }
        *self.committed = true;
        Ok(())
    }
}

/// Runs a block in a write transaction, with `$conn` bound to it. `?` in the block rolls back.
macro_rules! transact {
    ($store:expr, |$conn:ident| $body:expr) => {{
        let mut turn = $store.writer.turn().await?;
        let mut tx = turn.begin().await?;
        let $conn = &mut tx.conn();
        let value = $body;
        tx.commit().await?;
        value
    }};
}
pub(super) use transact;
