//! Durable work, for both directions: a job is a delivery to send or an inbox entry to handle.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;

use super::{Arrival, NewEvent, Parcel};
use crate::Error;

/// A line of jobs that is given its own share of a worker: one subscription, one sender.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Lane(Arc<str>);

impl Lane {
    /// The name of the worker that sends deliveries. Any other worker's jobs are inbox entries.
    pub const SENDER: &str = "out";

    /// A lane whose jobs may run side by side. `worker` holds no `/` or `!`.
    pub fn unordered(worker: &str, key: &str) -> Self {
        Self::joined(worker, "/", key)
    }

    /// A lane whose jobs run one at a time, in order of arrival, across all replicas.
    pub fn ordered(worker: &str, key: &str) -> Self {
        Self::joined(worker, "!", key)
    }

    /// The lane of a subscription's deliveries.
    pub fn of_subscription(id: &str) -> Self {
        Self::unordered(Self::SENDER, id)
    }

    /// The lane that [`as_str`](Self::as_str) gave.
    pub fn from_stored(text: &str) -> Self {
        Self(text.into())
    }

    /// The stored form.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name of the worker that runs this lane.
    pub fn worker(&self) -> &str {
        &self.0[..self.separator()]
    }

    /// What tells this lane from the worker's others.
    pub fn key(&self) -> &str {
        self.0.get(self.separator() + 1..).unwrap_or_default()
    }

    /// Whether jobs run one at a time.
    pub fn is_ordered(&self) -> bool {
        self.0[self.separator()..].starts_with('!')
    }

    /// NUL cannot be stored, and a lane must read back as it was written.
    fn joined(worker: &str, separator: &str, key: &str) -> Self {
        Self([worker, separator, &key.replace('\0', "")].concat().into())
    }

    fn separator(&self) -> usize {
        self.0.find(['/', '!']).unwrap_or(self.0.len())
    }
}

/// One piece of unfinished work.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Job {
    /// The id of the delivery or inbox entry.
    pub id: String,
    /// Where it waits.
    pub lane: Lane,
    /// The size of its payload, in bytes.
    pub size: usize,
    /// How many attempts have failed so far.
    pub failures: usize,
    /// How many claims ended with no result, because a process died or could not record one.
    pub interruptions: usize,
}

/// A job under this process's lease.
#[derive(Debug, Clone)]
pub struct Claimed {
    /// The job.
    pub job: Job,
    /// What to send, if the job is a delivery.
    pub parcel: Option<Parcel>,
}

/// The record of one try at a job.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Attempt {
    /// When it began.
    pub at: Timestamp,
    /// How long it took.
    pub duration: Duration,
    /// The endpoint's HTTP status, if it answered.
    pub status: Option<u16>,
    /// Why there was no answer, or why the handler failed.
    pub error: Option<String>,
    /// The start of the endpoint's answer.
    pub response: Vec<u8>,
}

impl Attempt {
    /// Whether an endpoint answered 2xx, in full and in time.
    pub fn is_accepted(&self) -> bool {
        self.error.is_none() && matches!(self.status, Some(200..300))
    }
}

/// What becomes of a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Outcome {
    /// Delivered, or handled.
    Done,
    /// To be tried again.
    Retry {
        /// When.
        at: Timestamp,
        /// In an ordered lane, whether the jobs behind it go on waiting meanwhile.
        holds_lane: bool,
    },
    /// Given up: a failed delivery, a dead inbox entry.
    Failed,
    /// Set aside, since its subscription is disabled.
    Held,
    /// Dropped, since its subscription is revoked.
    Cancelled,
}

/// A job's result, waiting to be recorded.
#[derive(Debug, Clone)]
pub struct Finished {
    /// The job.
    pub job: Job,
    /// The attempt, if one was made.
    pub attempt: Option<Attempt>,
    /// What becomes of the job.
    pub outcome: Outcome,
}

/// Everything that one commit does. Sharing a commit is what makes the queue fast.
#[derive(Debug)]
pub struct Round<'a> {
    /// The process that holds the leases.
    pub owner: i64,
    /// The time.
    pub now: Timestamp,
    /// When leases taken or renewed in this round end.
    pub lease_end: Timestamp,
    /// Events to store, each with a delivery for every subscription that listens.
    pub events: &'a [NewEvent],
    /// Inbox entries to store.
    pub arrivals: &'a [Arrival],
    /// Results. An attempt is always recorded; its outcome only if `owner` still holds the lease.
    pub finished: &'a [Finished],
    /// Jobs whose leases to extend.
    pub renew: &'a [String],
}

/// What a [`Round`] came to.
#[derive(Debug, Default)]
pub struct Committed {
    /// For each event, its id, or the id of the earlier event with the same idempotency key.
    pub event_ids: Vec<String>,
    /// For each arrival, whether it is new.
    pub fresh: Vec<bool>,
    /// The jobs that are now leased.
    pub claimed: Vec<Claimed>,
    /// Wanted lanes that ran out of claimable jobs, with the time at which to look again, if any.
    pub drained: Vec<(Lane, Option<Timestamp>)>,
}

/// Decides, during a [`Round`], which jobs this process takes on.
pub trait Admit: Send {
    /// Lanes to claim due jobs from, and how many at most. It is asked once, after the round's
    /// writes: the later, the more running jobs have made room.
    fn wanted(&mut self) -> Vec<(Lane, usize)>;

    /// Whether to lease a due job of a wanted lane.
    fn stored(&mut self, job: &Job) -> bool;

    /// Whether a job made in this round, in an unordered lane, is stored already leased, which
    /// saves claiming it.
    fn fresh(&mut self, job: &Job) -> bool;

    /// Whether the next round has work already, and so begins as soon as this one ends.
    fn has_more(&self) -> bool;
}

/// The queue's part of a [`Store`](super::Store).
#[async_trait]
pub trait JobStore: Send + Sync {
    /// Does all of `round` in one transaction, or none of it.
    async fn commit(&self, round: &Round<'_>, admit: &mut dyn Admit) -> Result<Committed, Error>;

    /// Whether [`commit`](Self::commit) blocks its thread. The queue then calls it on one of its own.
    fn blocks(&self) -> bool {
        false
    }

    /// Up to `limit` lanes that have jobs and sort above `after`, in order, each with the time at
    /// which its next job is due, unless all its jobs are running.
    async fn lanes(
        &self,
        after: &str,
        limit: usize,
        now: Timestamp,
    ) -> Result<Vec<(Lane, Option<Timestamp>)>, Error>;

    /// Calls `wake` for each lane that gains jobs in a transaction of the app's own, on any
    /// replica. Returns only if it fails.
    async fn listen(&self, wake: &(dyn Fn(Lane) + Sync)) -> Result<(), Error>;

    /// The attempts at a delivery or inbox entry, oldest first.
    async fn attempts(&self, id: &str) -> Result<Vec<Attempt>, Error>;
}
