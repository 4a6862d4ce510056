//! Puts jobs in their lanes.
//!
//! A lane is read in order of `place`, then arrival. In an unordered lane, `place` is the time at
//! which the job came or comes due, and a lease leaves it alone. In an ordered one, waiting jobs
//! share one place, so arrival decides; a job that runs or holds the lane stands in front of them,
//! and one that has let go stands behind.

use jiff::Timestamp;

use super::conn::Conn;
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

pub(super) async fn add<'a>(
    conn: &mut Conn<'_>,
    jobs: impl IntoIterator<Item = &'a NewJob<'a>>,
    now: Timestamp,
) -> Result<(), Error> {
    let rows: Vec<_> = jobs.into_iter().map(|job| job.row(now)).collect();
    let sql = "INSERT INTO trilha_jobs (id, lane, place, due, owner, event_id, size) \
               SELECT * FROM ?";
    conn.insert(sql, &rows).await.map(drop)
}

/// Has PostgreSQL wake every replica for `lanes` when the transaction commits.
pub(super) async fn notify(conn: &mut Conn<'_>, lanes: &[Lane]) -> Result<(), Error> {
    let rows: Vec<_> = lanes.iter().map(|lane| values![CHANNEL, lane]).collect();
    let sql = "SELECT pg_notify(column1, column2) FROM ?";
    conn.insert(sql, &rows).await.map(drop)
}
