//! The workers of this process, and the jobs that they hold.

use std::collections::{HashMap, HashSet};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use jiff::Timestamp;

use super::lanes::Lanes;
use super::{Message, Queue, Worker};
use crate::store::{Admit, Attempt, Claimed, Finished, Job, Lane, Outcome};

/// How many times a job may be claimed to no result before it is given up: it may be the cause.
const MAX_INTERRUPTIONS: usize = 20;

#[derive(Default)]
pub(super) struct Workers {
    by_name: Vec<(String, Arc<dyn Worker>, Lanes)>,
    /// The jobs that take up capacity here: running, or with a result that is not yet recorded.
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

    /// Ends a round, and returns what it admitted.
    pub(super) fn take_admitted(&mut self) -> HashMap<Lane, Vec<Job>> {
        std::mem::take(&mut self.admitted)
    }

    /// Runs each claimed job in a task of its own, which reports to `queue`.
    pub(super) fn spawn(&self, claimed: Vec<Claimed>, queue: &Queue, now: Timestamp) {
        let task = |claimed: Claimed| {
            let mut workers = self.by_name.iter();
            let worker = workers.find(|(name, ..)| name == claimed.job.lane.worker());
            let (_, worker, _) = worker.expect("only a worker's jobs are admitted");
            let (worker, messages) = (Arc::clone(worker), queue.messages.clone());
            async move { drop(messages.send(run(&*worker, claimed, now).await)) }
        };
        let tasks: Vec<_> = claimed.into_iter().map(task).collect();
        // From outside the runtime, each spawn would take its shared lock and wake a thread.
        if !tasks.is_empty() {
            tokio::spawn(async { tasks.into_iter().for_each(|task| drop(tokio::spawn(task))) });
        }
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

impl Admit for Workers {
    fn stored(&mut self, job: &Job) -> bool {
        self.admit(job, Lanes::admit_planned)
    }

    fn fresh(&mut self, job: &Job) -> bool {
        self.admit(job, Lanes::admit_fresh)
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
