//! Puts jobs in their lanes.
//!
//! A lane is read in order of `place`, then arrival. In an unordered lane, `place` is the time at
//! which the job came or comes due, and a lease leaves it alone. In an ordered one, waiting jobs
//! share one place, so arrival decides; a job that runs or holds the lane stands in front of them,
//! and one that has let go stands behind.

use jiff::Timestamp;

use super::conn::{Conn, Statement};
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

/// Inserts `jobs`, along with `subjects`: the rows that they are about.
pub(super) async fn add<'a>(
    conn: &mut Conn<'_>,
    subjects: Vec<Statement<'_>>,
    jobs: impl IntoIterator<Item = &'a NewJob<'a>>,
    now: Timestamp,
) -> Result<(), Error> {
    let rows: Vec<_> = jobs.into_iter().map(|job| job.row(now)).collect();
    let sql = "INSERT INTO trilha_jobs (id, lane, place, due, owner, event_id, size) \
               SELECT * FROM ?";
    conn.together(subjects, Statement::inserts(sql, &rows))
        .await
        .map(drop)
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
    let (update, pending) = (
        format!("UPDATE {table} SET state = '{state}'"),
        "state = 'pending'",
    );
    let (sql, values) = if conn.is_postgres() {
        // Row by row, since a planner that expects few pending rows would read them all.
        let row = format!("SELECT ctid FROM {table} WHERE {pending} AND id = ended.id");
        let sql = format!(
            "WITH ended AS (DELETE {held} RETURNING id) \
             {update} WHERE ctid = ANY(ARRAY(SELECT ({row}) FROM ended))"
        );
        (sql, values![ids, owner].into())
    } else {
        let sql = format!("{update} WHERE {pending} AND id IN (SELECT id {held}); DELETE {held}");
        (sql, values![ids, owner, ids, owner].into())
    };
    let sql = sql.into();
    Statement { sql, values }
}

/// Has PostgreSQL wake every replica for `lanes` when the transaction commits.
pub(super) async fn notify(conn: &mut Conn<'_>, lanes: &[Lane]) -> Result<(), Error> {
    let rows: Vec<_> = lanes.iter().map(|lane| values![CHANNEL, lane]).collect();
    let sql = "SELECT pg_notify(column1, column2) FROM ?";
    conn.insert(sql, &rows).await.map(drop)
}
