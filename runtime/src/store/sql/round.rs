//! The queue's commit, and its reads.

use std::sync::atomic::Ordering;
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use sqlx::pool::PoolOptions;
use sqlx::postgres::PgListener;

use super::claim::{self, NEXT_DUE};
use super::finish::{self, Results};
use super::jobs::{CHANNEL, Lease};
use super::value::{Row, values};
use super::{Conn, Pool, SqlStore, events, inbox};
use crate::Error;
use crate::store::{Admit, Attempt, Committed, Job, JobStore, Lane, Round};

/// How many finished jobs make PostgreSQL's queue table worth sweeping.
const SWEEP_AFTER: usize = 50_000;

#[async_trait]
impl JobStore for SqlStore {
    async fn commit(&self, round: &Round<'_>, admit: &mut dyn Admit) -> Result<Committed, Error> {
        let directly = async |conn: &mut Conn<'_>| play(conn, round, admit).await;
        let committed = match self.writer.transact_directly(directly).await {
            Some(committed) => committed?,
            None => {
                let mut tx = self.writer.begin().await?;
                let committed = play(&mut tx.conn(), round, admit).await?;
                tx.commit(admit.has_more()).await?;
                committed
            }
        };
        self.sweep_after(round.finished.len());
        Ok(committed)
    }

    fn blocks(&self) -> bool {
        self.writer.is_direct()
    }

    async fn lanes(
        &self,
        after: &str,
        limit: usize,
        now: Timestamp,
    ) -> Result<Vec<(Lane, Option<Timestamp>)>, Error> {
        // Hops from lane to lane through the index, however many jobs each holds.
        let next = "SELECT lane FROM trilha_jobs WHERE lane >";
        let sql = format!(
            "WITH RECURSIVE v (column1) AS ( \
                 SELECT ({next} ? ORDER BY lane LIMIT 1) UNION ALL \
                 SELECT ({next} v.column1 ORDER BY lane LIMIT 1) FROM v WHERE column1 IS NOT NULL) \
             SELECT column1, {NEXT_DUE} FROM v WHERE column1 IS NOT NULL LIMIT {limit}"
        );
        let rows = self.read_range(&sql, &values![after, now]).await?;
        let lane = |row: &Row| Ok((row.get(0)?, row.get(1)?));
        rows.iter().map(lane).collect()
    }

    async fn listen(&self, wake: &(dyn Fn(Lane) + Sync)) -> Result<(), Error> {
        let Pool::Postgres(pool) = &self.pool else {
            return std::future::pending().await;
        };
        // Listening holds a connection for good, so it is not one of the app's.
        let own = PoolOptions::new().max_connections(1);
        let own = own.connect_lazy_with((*pool.connect_options()).clone());
        let mut listener = PgListener::connect_with(&own).await?;
        listener.listen(CHANNEL).await?;
        loop {
            wake(Lane::from_stored(listener.recv().await?.payload()));
        }
    }

    async fn attempts(&self, id: &str) -> Result<Vec<Attempt>, Error> {
        let sql = "SELECT at, micros, status, error, response FROM trilha_attempts \
                   WHERE job = ? ORDER BY seq";
        let attempt = |row: &Row| {
            Ok(Attempt {
                at: row.get(0)?,
                duration: Duration::from_micros(row.get::<i64>(1)?.unsigned_abs()),
                status: row.get(2)?,
                error: row.get(3)?,
                response: row.get(4)?,
            })
        };
        let rows = self.read(sql, &values![id]).await?;
        rows.iter().map(attempt).collect()
    }
}

/// Unique keys come first, and claims never wait, so replicas cannot deadlock.
async fn play(
    conn: &mut Conn<'_>,
    round: &Round<'_>,
    admit: &mut dyn Admit,
) -> Result<Committed, Error> {
    let lease = Lease {
        owner: round.owner,
        end: round.lease_end,
    };
    let take_lease = &mut |job: &Job| admit.fresh(job).then_some(lease);
    let results = Results::of(round.finished);
    let results = results.statements(conn, round.owner);
    // Results lock rows that another replica's repeat would wait for, so they follow the last key.
    let (early, late) = match round.arrivals {
        [] => (results, Vec::new()),
        _ => (Vec::new(), results),
    };
    let stored = events::store(conn, round.events, round.now, take_lease, early).await?;
    let (fresh, claimed) = inbox::store(conn, round.arrivals, round.now, take_lease, late).await?;
    let mut committed = Committed {
        event_ids: stored.ids,
        fresh,
        claimed: stored.claimed,
        drained: Vec::new(),
    };
    committed.claimed.extend(claimed);
    finish::renew(conn, round).await?;
    claim::claim(conn, round, admit, &mut committed).await?;
    Ok(committed)
}

impl SqlStore {
    /// Every claim steps over the dead rows at the front of its lane, and under load those pile up
    /// far faster than autovacuum comes round.
    fn sweep_after(&self, finished: usize) {
        let Pool::Postgres(pool) = &self.pool else {
            return;
        };
        if self.churn.fetch_add(finished, Ordering::Relaxed) < SWEEP_AFTER {
            return;
        }
        self.churn.store(0, Ordering::Relaxed);
        let pool = pool.clone();
        tokio::spawn(async move {
            let sweep = "VACUUM (SKIP_LOCKED, TRUNCATE false, INDEX_CLEANUP on) trilha_jobs";
            if let Err(error) = sqlx::raw_sql(sweep).execute(&pool).await {
                tracing::warn!(%error, "could not vacuum the queue's table");
            }
        });
    }
}
