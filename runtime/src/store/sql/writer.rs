//! What the runtime writes through.
//!
//! Keeping its connections keeps their caches warm, and a fair lock in front of them means that
//! our own writes never compete for SQLite's.

use std::path::PathBuf;
use std::sync::LazyLock;

use tokio::sync::{Mutex, MutexGuard};

use super::conn::{Conn, in_time};
use super::direct;
use super::pool::{BY_INDEX, Pool, SQLITE_WRITER_PRAGMAS, Session};
use crate::Error;

/// The timeout frees the locks of a replica that stalls half-way.
static BEGIN_POSTGRES: LazyLock<String> = LazyLock::new(|| {
    format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL synchronous_commit = on; \
         SET LOCAL idle_in_transaction_session_timeout = '15s'; {BY_INDEX}"
    )
});

#[derive(Debug)]
pub(super) struct Writer {
    pool: Pool,
    /// A database in memory exists only in the pool's connections, so those are borrowed each time.
    borrows: bool,
    /// The SQLite file, if it can be opened without whatever an app's own pool sets up.
    file: Option<PathBuf>,
    kept: Mutex<Kept>,
}

#[derive(Debug, Default)]
struct Kept {
    session: Option<Session>,
    /// The session is in a transaction that has done nothing yet.
    begun: bool,
    direct: Option<rusqlite::Connection>,
}

impl Writer {
    pub(super) fn new(pool: Pool, in_memory: bool, owns_pool: bool) -> Self {
        let file = pool.sqlite().ok().filter(|_| owns_pool && !in_memory);
        Self {
            file: file.map(|pool| pool.connect_options().get_filename().to_owned()),
            pool,
            borrows: in_memory,
            kept: Mutex::default(),
        }
    }

    pub(super) fn is_direct(&self) -> bool {
        self.file.is_some()
    }

    /// Runs `work` in a write transaction with no hand-over between threads, where that can be done.
    pub(super) async fn transact_directly<T>(
        &self,
        work: impl AsyncFnOnce(&mut Conn<'_>) -> Result<T, Error>,
    ) -> Option<Result<T, Error>> {
        let file = self.file.as_ref()?;
        Some(direct::transact(
            file,
            &mut self.kept.lock().await.direct,
            work,
        ))
    }

    /// Waits for this caller's turn, and starts a write transaction.
    pub(super) async fn begin(&self) -> Result<Tx<'_>, Error> {
        let mut kept = self.kept.lock().await;
        let (open, begun) = (kept.session.take(), std::mem::take(&mut kept.begun));
        let mut tx = Tx { kept, open };
        // The server may have closed the kept connection since it was last used.
        if !begun && (tx.open.is_none() || tx.start().await.is_err()) {
            tx.open = Some(self.connect().await?);
            tx.start().await?;
        }
        Ok(tx)
    }

    async fn connect(&self) -> Result<Session, Error> {
        let session = self.pool.acquire().await?;
        if self.borrows {
            return Ok(session);
        }
        let mut session = session.detach();
        if !session.conn().is_postgres() {
            session.conn().script(SQLITE_WRITER_PRAGMAS).await?;
        }
        Ok(session)
    }

    pub(super) async fn close(&self) {
        let Kept { session, .. } = std::mem::take(&mut *self.kept.lock().await);
        if let Some(session) = session {
            session.close().await;
        }
    }
}

/// A write transaction. Dropping it rolls back, and gives up the connection, which may be broken.
pub(super) struct Tx<'w> {
    kept: MutexGuard<'w, Kept>,
    open: Option<Session>,
}

impl Tx<'_> {
    pub(super) fn conn(&mut self) -> Conn<'_> {
        self.open.as_mut().expect("open until it ends").conn()
    }

    /// `chain` promises another transaction at once, which on PostgreSQL then begins on this trip.
    pub(super) async fn commit(mut self, chain: bool) -> Result<(), Error> {
        let chain = chain && self.conn().is_postgres();
        let next = if chain { &BEGIN_POSTGRES } else { "" };
        self.control("COMMIT", &format!("COMMIT; {next}")).await?;
        self.kept.session = self.open.take().filter(|session| !session.is_lent());
        self.kept.begun = chain;
        Ok(())
    }

    async fn start(&mut self) -> Result<(), Error> {
        self.control("BEGIN IMMEDIATE", &BEGIN_POSTGRES).await
    }

    async fn control(&mut self, sqlite: &str, postgres: &str) -> Result<(), Error> {
        let mut conn = self.conn();
        if conn.is_postgres() {
            in_time(conn.script(postgres)).await
        } else {
            conn.execute(sqlite, &[]).await.map(drop)
        }
    }
}

impl Drop for Tx<'_> {
    fn drop(&mut self) {
        // Closing our own connection rolls back; a lent one must be clean before it goes back.
        if let Some(mut lent) = self.open.take().filter(Session::is_lent) {
            tokio::spawn(async move { lent.conn().script("ROLLBACK").await });
        }
    }
}

/// Runs a block in a write transaction, with `$conn` bound to it. `?` in the block rolls back.
macro_rules! transact {
    ($store:expr, |$conn:ident| $body:expr) => {{
        let mut tx = $store.writer.begin().await?;
        let $conn = &mut tx.conn();
        let value = $body;
        tx.commit(false).await?;
        value
    }};
}
pub(super) use transact;
