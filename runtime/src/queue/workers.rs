//! The workers of this process, and the jobs that they hold.

use std::collections::{HashMap, HashSet};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use jiff::Timestamp;

use super::lanes::Lanes;
use super::{Message, Queue, Worker};
use crate::store::{Attempt, Claimed, Finished, Job, Lane, Outcome};

/// How many times a job may be claimed to no result before it is given up: it may be the cause.
const MAX_INTERRUPTIONS: usize = 20;

#[derive(Default)]
pub(super) struct Workers {
    by_name: Vec<(String, Arc<dyn Worker>, Lanes)>,
    /// The jobs under this process's lease: running, or with a result that is not yet recorded.
    held: HashSet<String>,
    /// The jobs admitted in the current round.
    admitted: HashMap<Lane, Vec<Job>>,
    /// No more jobs are taken on.
    pub(super) stopping: bool,
}

impl Workers {
    pub(super) fn add(&mut self, name: String, worker: Arc<dyn Worker>) {
        let lanes = Lanes::new(worker.limits());
        self.by_name.push((name, worker, lanes));
    }

    /// The lanes of `lane`'s worker. A lane with no worker here is left to another replica.
    pub(super) fn lanes(&mut self, lane: &Lane) -> Option<&mut Lanes> {
        let mut workers = self.by_name.iter_mut();
        let (_, _, lanes) = workers.find(|(name, ..)| name == lane.worker())?;
        Some(lanes)
    }

    pub(super) fn mark_waiting(&mut self, lane: &Lane) {
        if let Some(lanes) = self.lanes(lane) {
            lanes.mark_waiting(lane);
        }
    }

    pub(super) fn requeue(&mut self, lane: Lane) {
        if let Some(lanes) = self.lanes(&lane) {
            lanes.requeue(lane);
        }
    }

    pub(super) fn plan(&mut self) -> Vec<(Lane, usize)> {
        let mut wanted = Vec::new();
        if !self.stopping {
            for (_, _, lanes) in &mut self.by_name {
                lanes.plan(&mut wanted);
            }
        }
        wanted
    }

    /// Plans afresh, in place of `earlier`.
    pub(super) fn replan(&mut self, earlier: Vec<(Lane, usize)>) -> Vec<(Lane, usize)> {
        for (lane, _) in earlier.into_iter().rev() {
            if let Some(lanes) = self.lanes(&lane) {
                lanes.unplan(lane);
            }
        }
        self.plan()
    }

    pub(super) fn forget_idle(&mut self) {
        for (_, _, lanes) in &mut self.by_name {
            lanes.forget_idle();
        }
    }

    pub(super) fn held(&self) -> &HashSet<String> {
        &self.held
    }

    pub(super) fn hold(&mut self, job: &Job) {
        self.held.insert(job.id.clone());
        if let Some(lanes) = self.lanes(&job.lane) {
            lanes.occupy(job);
        }
    }

    pub(super) fn release(&mut self, job: &Job) {
        self.held.remove(&job.id);
        if let Some(lanes) = self.lanes(&job.lane) {
            lanes.release(job);
        }
    }

    /// Notes how a job ended. It makes room at once, unless the next in its lane must wait until
    /// the result is [recorded](Self::recording).
    pub(super) fn finished(&mut self, Finished { job, outcome, .. }: &Finished) {
        if let Some(lanes) = self.lanes(&job.lane) {
            lanes.learn(&job.lane, *outcome == Outcome::Done);
            if !job.lane.is_ordered() {
                lanes.release(job);
            }
        }
    }

    /// Lets go of a [finished](Self::finished) job, whose result is in the coming commit.
    pub(super) fn recording(&mut self, job: &Job) {
        if job.lane.is_ordered() {
            self.release(job);
        } else {
            self.held.remove(&job.id);
        }
    }

    /// Ends a round, and returns what it admitted.
    pub(super) fn take_admitted(&mut self) -> HashMap<Lane, Vec<Job>> {
        std::mem::take(&mut self.admitted)
    }

    /// Runs a claimed job in a task of its own, which reports to `queue`.
    pub(super) fn spawn(&self, claimed: Claimed, queue: &Queue, now: Timestamp) {
        let mut workers = self.by_name.iter();
        let worker = workers.find(|(name, ..)| name == claimed.job.lane.worker());
        let (_, worker, _) = worker.expect("only a worker's jobs are admitted");
        let (worker, messages) = (Arc::clone(worker), queue.messages.clone());
        tokio::spawn(async move {
            let _ = messages.send(run(&*worker, claimed, now).await);
        });
    }

    pub(super) fn admit_planned(&mut self, job: &Job) -> bool {
        self.admit(job, Lanes::admit_planned)
    }

    pub(super) fn admit_fresh(&mut self, job: &Job) -> bool {
        self.admit(job, Lanes::admit_fresh)
    }

    fn admit(&mut self, job: &Job, decide: fn(&mut Lanes, &Job) -> bool) -> bool {
        // A job can be offered while it still runs here, if its lease lapsed in an outage.
        let admitted = !self.stopping
            && !self.held.contains(&job.id)
            && self
                .lanes(&job.lane)
                .is_some_and(|lanes| decide(lanes, job));
        if admitted {
            self.held.insert(job.id.clone());
            let of_lane = self.admitted.entry(job.lane.clone()).or_default();
            of_lane.push(job.clone());
        }
        admitted
    }
}

async fn run(worker: &dyn Worker, claimed: Claimed, now: Timestamp) -> Message {
    let result = if claimed.job.interruptions < MAX_INTERRUPTIONS {
        AssertUnwindSafe(worker.run(&claimed)).catch_unwind().await
    } else {
        let attempt = Attempt {
            at: now,
            duration: Duration::ZERO,
            status: None,
            error: Some(format!(
                "interrupted {MAX_INTERRUPTIONS} times with no result"
            )),
            response: Vec::new(),
        };
        Ok(Ok((Some(attempt), Outcome::Failed)))
    };
    let job = claimed.job;
    match result {
        Ok(Ok((attempt, outcome))) => {
            return Message::Finished(Finished {
                job,
                attempt,
                outcome,
            });
        }
        Ok(Err(error)) => tracing::error!(job = job.id, %error, "a job could not run"),
        Err(_) => tracing::error!(job = job.id, "a worker panicked"),
    }
    Message::Abandoned(job)
}
