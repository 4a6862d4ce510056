//! The task that turns whatever is waiting into one commit, over and over.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::OptionFuture;
use jiff::Timestamp;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::Instant;

use super::batch::Batch;
use super::timers::Timers;
use super::unrecorded::{FAILED_PAUSE, Unrecorded};
use super::workers::Workers;
use super::{LEASE, Message, Queue, Reply, TICK, watch};
use crate::Error;
use crate::secret::random_bytes;
use crate::store::{Admit, Committed, Finished, Job, Lane, Outcome, Round};

/// How long a lane rests when another replica has its due jobs locked.
const CONTENDED_PAUSE: Duration = Duration::from_millis(10);

pub(super) struct Engine {
    queue: Queue,
    inbox: UnboundedReceiver<Message>,
    /// Marks this process's leases.
    owner: i64,
    workers: Workers,
    /// Jobs whose tasks have not reported yet.
    running: usize,
    batch: Batch,
    /// The lanes that the commit under way claims from, unless it makes no claims.
    wanted: Option<Vec<(Lane, usize)>>,
    /// Lanes that come due before the next scan would find them.
    timers: Timers<Timestamp>,
    /// Lanes that are out of turn until that moment.
    paused: Timers<Instant>,
    unrecorded: Unrecorded,
    renew_at: Timestamp,
    /// The last commit failed.
    failed: bool,
    when_idle: Vec<Reply<()>>,
}

impl Engine {
    pub(super) fn new(queue: Queue, inbox: UnboundedReceiver<Message>) -> Self {
        let now = queue.clock.now();
        Self {
            queue,
            inbox,
            owner: i64::from_ne_bytes(random_bytes()),
            workers: Workers::default(),
            running: 0,
            batch: Batch::default(),
            wanted: None,
            timers: Timers::new(),
            paused: Timers::new(),
            unrecorded: Unrecorded::default(),
            renew_at: now,
            failed: false,
            when_idle: Vec::new(),
        }
    }

    pub(super) async fn run(mut self) {
        loop {
            self.read_inbox();
            self.record_again().await;
            if self.next_round().await {
                continue;
            }
            if self.running == 0 && self.workers.stopping {
                return;
            }
            if self.running == 0 && (self.paused.next().is_none() || self.failed) {
                for reply in self.when_idle.drain(..) {
                    let _ = reply.send(Ok(()));
                }
            }
            self.wait().await;
        }
    }

    fn read_inbox(&mut self) {
        while !self.batch.is_full()
            && let Ok(message) = self.inbox.try_recv()
        {
            self.handle(message);
        }
    }

    fn handle(&mut self, message: Message) {
        match message {
            Message::Start(workers) if workers.is_empty() => {}
            Message::Start(workers) => {
                for (name, worker) in workers {
                    self.workers.add(name, worker);
                }
                tokio::spawn(watch::watch(self.queue.clone()));
            }
            Message::Emit(event, reply) => self.batch.add_event(event, reply),
            Message::Receive(arrivals, reply) => self.batch.add_arrivals(arrivals, reply),
            Message::Due(lanes) => {
                for (lane, due) in lanes {
                    self.look_at(lane, due);
                }
            }
            Message::Finished(finished) => {
                self.running -= 1;
                self.workers.finished(&finished);
                self.batch.finished.push(finished);
            }
            Message::Abandoned(job) => {
                self.running -= 1;
                self.workers.release(&job);
            }
            Message::WhenIdle(reply) => {
                self.failed = false;
                while let Some(lane) = self.paused.pop_due(Instant::now() + FAILED_PAUSE) {
                    self.workers.requeue(lane);
                }
                self.when_idle.push(reply);
            }
            Message::Stop => self.workers.stopping = true,
        }
    }

    /// Remembers to claim from `lane` at `due`, unless a scan will come first.
    fn look_at(&mut self, lane: Lane, due: Timestamp) {
        if due <= self.queue.clock.now() + TICK * 2 {
            self.timers.set(due, lane);
        }
    }

    /// Waits for a message, or for the next thing that is timed.
    async fn wait(&mut self) {
        let timed = [
            self.timers.next(),
            Some(self.renew_at).filter(|_| !self.workers.held().is_empty()),
            self.unrecorded.offer_at,
        ];
        let next = timed.into_iter().flatten().min();
        let until_next = OptionFuture::from(next.map(|at| self.queue.clock.sleep_until(at)));
        let until_resume = OptionFuture::from(self.paused.next().map(tokio::time::sleep_until));
        tokio::select! {
            biased;
            Some(message) = self.inbox.recv() => self.handle(message),
            Some(()) = until_next => {}
            Some(()) = until_resume => {}
        }
    }

    /// Commits whatever is waiting. False means that nothing was.
    async fn next_round(&mut self) -> bool {
        let now = self.queue.clock.now();
        while let Some(lane) = self.timers.pop_due(now) {
            self.workers.mark_waiting(&lane);
        }
        while let Some(lane) = self.paused.pop_due(Instant::now()) {
            self.workers.requeue(lane);
        }
        let mut batch = std::mem::take(&mut self.batch);
        // Claims come last in a round, so the one that stores these can also claim them.
        for arrival in batch.arrivals.iter().filter(|new| new.lane.is_ordered()) {
            self.workers.mark_waiting(&arrival.lane);
        }
        for finished in &batch.finished {
            self.workers.recording(&finished.job);
        }
        if now >= self.renew_at {
            self.renew_at = now + TICK;
            batch.renew.extend(self.workers.held().iter().cloned());
            self.workers.forget_idle();
        }
        // Planning now keeps new jobs from taking the room of those that have waited.
        let wanted = self.workers.plan();
        if batch.is_empty() && wanted.is_empty() {
            return false;
        }
        self.wanted = Some(wanted);
        if !self.commit(&mut batch).await {
            let give_up = self.queue.clock.now() + LEASE;
            for finished in batch.finished {
                self.keep_unrecorded(finished, give_up);
            }
        }
        true
    }

    /// Offers refused results again when it is time, in a commit of their own.
    async fn record_again(&mut self) {
        let Some((finished, deadlines)) = self.unrecorded.take_due(self.queue.clock.now()) else {
            return;
        };
        let mut batch = Batch::of_results(finished);
        for finished in &batch.finished {
            self.workers.release(&finished.job);
        }
        if !self.commit(&mut batch).await {
            for (finished, give_up) in batch.finished.into_iter().zip(deadlines) {
                if self.queue.clock.now() < give_up {
                    self.keep_unrecorded(finished, give_up);
                }
            }
        }
    }

    /// The job keeps its place, so a lane whose results cannot be recorded does not run ahead.
    fn keep_unrecorded(&mut self, finished: Finished, give_up: Timestamp) {
        self.workers.hold(&finished.job);
        self.unrecorded
            .keep(finished, give_up, self.queue.clock.now());
    }

    /// Commits `batch`, answers its callers, and says whether it succeeded.
    async fn commit(&mut self, batch: &mut Batch) -> bool {
        let now = self.queue.clock.now();
        let round = Round {
            owner: self.owner,
            now,
            lease_end: now + LEASE,
            events: &batch.events,
            arrivals: &batch.arrivals,
            finished: &batch.finished,
            renew: &batch.renew,
        };
        let store = Arc::clone(&self.queue.store);
        let result = AssertUnwindSafe(store.commit(&round, self))
            .catch_unwind()
            .await;
        let result = result.unwrap_or_else(|_| Err(Error::Storage("the store panicked".into())));

        self.failed = result.is_err();
        let failed_at = self.failed.then(std::time::Instant::now);
        *self.queue.failed_at.lock().expect("never poisoned") = failed_at;
        match result {
            Ok(committed) => self.follow_up(batch, committed, now),
            Err(error) => {
                tracing::error!(%error, "the queue could not commit");
                batch.refuse(&error);
                for job in self.workers.take_admitted().values().flatten() {
                    self.workers.release(job);
                }
                for (lane, _) in self.wanted.take().unwrap_or_default() {
                    self.paused.set(Instant::now() + FAILED_PAUSE, lane);
                }
            }
        }
        !self.failed
    }

    fn follow_up(&mut self, batch: &mut Batch, committed: Committed, now: Timestamp) {
        // Jobs go before answers: callers who got ahead of them would build a backlog, which
        // costs more to work off than to avoid.
        self.running += committed.claimed.len();
        for claimed in committed.claimed {
            self.workers.spawn(claimed, &self.queue, now);
        }
        batch.acknowledge(committed.event_ids, &committed.fresh);
        for finished in &batch.finished {
            if let Outcome::Retry { at, .. } = finished.outcome {
                self.look_at(finished.job.lane.clone(), at);
            }
        }

        let admitted = self.workers.take_admitted();
        let drained: HashMap<_, _> = committed.drained.into_iter().collect();
        for (lane, _) in self.wanted.take().unwrap_or_default() {
            match drained.get(&lane) {
                Some(next) if next.is_none_or(|next| next > now) => {
                    if let Some(lanes) = self.workers.lanes(&lane) {
                        lanes.mark_drained(&lane);
                    }
                    if let Some(next) = next {
                        self.look_at(lane, *next);
                    }
                }
                _ if admitted.contains_key(&lane) => self.workers.requeue(lane),
                // It has due jobs, yet gave none: asking again at once would only spin.
                _ => self.paused.set(Instant::now() + CONTENDED_PAUSE, lane),
            }
        }
    }
}

impl Admit for Engine {
    fn wanted(&mut self) -> Vec<(Lane, usize)> {
        self.read_inbox();
        self.wanted = self.wanted.take().map(|early| self.workers.replan(early));
        self.wanted.clone().unwrap_or_default()
    }

    fn stored(&mut self, job: &Job) -> bool {
        self.workers.admit_planned(job)
    }

    fn fresh(&mut self, job: &Job) -> bool {
        self.workers.admit_fresh(job)
    }

    fn has_more(&self) -> bool {
        !self.batch.is_empty()
    }
}
