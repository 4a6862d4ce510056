//! Puts jobs in their lanes.
//!
//! A lane is read in order of `place`, then arrival. In an unordered lane, `place` is the time at
//! which the job came or comes due, and a lease leaves it alone. In an ordered one, waiting jobs
//! share one place, so arrival decides; a job that runs or holds the lane stands in front of them,
//! and one that has let go stands behind.

use jiff::Timestamp;

use super::conn::Conn;
use super::statement::Statement;
use super::value::{Value, values};
use crate::Error;
use crate::store::{Job, Lane};

pub(super) const FRONT: i64 = 0;
const IN_LINE: i64 = 1;
pub(super) const CHANNEL: &str = "trilha_jobs";

/// A process's hold on a job.
#[derive(Debug, Clone, Copy)]
pub(super) struct Lease {
    pub(super) owner: i64,
    pub(super) end: Timestamp,
}

pub(super) struct NewJob<'a> {
    pub(super) job: Job,
    /// The event to send, for a delivery.
    pub(super) event_id: Option<&'a str>,
    pub(super) lease: Option<Lease>,
}

impl<'a> NewJob<'a> {
    pub(super) fn new(id: String, lane: Lane, size: usize, event_id: Option<&'a str>) -> Self {
        let job = Job {
            id,
            lane,
            size,
            failures: 0,
            interruptions: 0,
        };
        Self {
            job,
            event_id,
            lease: None,
        }
    }

    fn row(&self, now: Timestamp) -> [Value<'_>; 7] {
        let Job { id, lane, size, .. } = &self.job;
        let due = self.lease.map_or(now, |lease| lease.end);
        let place = if lane.is_ordered() {
            IN_LINE
        } else {
            now.as_millisecond()
        };
        let owner = self.lease.map(|lease| lease.owner);
        values![id, lane, place, due, owner, self.event_id, *size]
    }
}

/// Says of each new job whether it is stored under a lease, which saves claiming it.
pub(super) type TakeLease<'a> = &'a mut (dyn FnMut(&Job) -> Option<Lease> + Send);

/// Inserts `jobs`. `subjects`, the rows that they are about, and `riders` share the trip.
pub(super) async fn add<'a>(
    conn: &mut Conn<'_>,
    subjects: Vec<Statement<'_>>,
    jobs: impl IntoIterator<Item = &'a NewJob<'a>>,
    riders: Vec<Statement<'_>>,
    now: Timestamp,
) -> Result<(), Error> {
    let rows: Vec<_> = jobs.into_iter().map(|job| job.row(now)).collect();
    let sql = "INSERT INTO trilha_jobs (id, lane, place, due, owner, event_id, size) \
               SELECT * FROM ?";
    let all = [subjects, conn.inserts(sql, &rows), riders];
    let all: Vec<_> = all.into_iter().flatten().collect();
    conn.together(&all).await.map(drop)
}

/// Deletes those of the jobs `ids` that `owner` holds (or, with none, that nobody holds), and
/// leaves their rows of `table` in `state`.
pub(super) fn end<'a>(
    conn: &Conn<'_>,
    (table, state): (&str, &str),
    ids: &'a [&'a str],
    owner: Option<i64>,
) -> Statement<'a> {
    let held = "FROM trilha_jobs WHERE id IN ? AND owner IS NOT DISTINCT FROM ?";
    let update = format!("UPDATE {table} SET state = '{state}'");
    if !conn.is_postgres() {
        let sql =
            format!("{update} WHERE state = 'pending' AND id IN (SELECT id {held}); DELETE {held}");
        return Statement::new(sql, values![ids, owner, ids, owner]);
    }
    // Row by row, since a planner that expects few pending rows would read them all.
    let row = format!("SELECT ctid FROM {table} WHERE state = 'pending' AND id = ended.id");
    let sql = format!("{update} WHERE ctid = ANY(ARRAY(SELECT ({row}) FROM now_{state} ended))");
    Statement {
        with: Some(format!("now_{state} AS (DELETE {held} RETURNING id)")),
        ..Statement::new(sql, values![ids, owner])
    }
}

/// Has PostgreSQL wake every replica for `lanes` when the transaction commits.
pub(super) async fn notify(conn: &mut Conn<'_>, lanes: &[Lane]) -> Result<(), Error> {
    let rows: Vec<_> = lanes.iter().map(|lane| values![CHANNEL, lane]).collect();
    let sql = "SELECT pg_notify(column1, column2) FROM ?";
    conn.insert(sql, &rows).await.map(drop)
}
