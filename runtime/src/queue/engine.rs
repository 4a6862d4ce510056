//! The task that turns whatever is waiting into one commit, over and over.

use std::collections::{BTreeSet, HashMap};
use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures_util::FutureExt;
use jiff::Timestamp;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::Instant;

use super::batch::Batch;
use super::workers::Workers;
use super::{LEASE, Message, Queue, Reply, TICK, watch};
use crate::Error;
use crate::secret::random_bytes;
use crate::store::{Committed, Finished, Lane, Outcome, Round};

/// How long a lane rests when another replica has its due jobs locked.
const CONTENDED_PAUSE: Duration = Duration::from_millis(10);
/// How long a lane or a result waits after the store has failed.
const FAILED_PAUSE: Duration = Duration::from_millis(500);
/// While arrivals follow one another, how often their commits also record results and claim jobs.
const BOOKKEEPING_EVERY: Duration = Duration::from_millis(4);

pub(super) struct Engine {
    queue: Queue,
    inbox: UnboundedReceiver<Message>,
    /// Marks this process's leases.
    owner: i64,
    workers: Workers,
    /// Jobs whose tasks have not reported yet.
    running: usize,
    batch: Batch,
    /// Lanes that come due before the next scan would find them.
    timers: BTreeSet<(Timestamp, Lane)>,
    /// Lanes that are out of turn until that moment.
    paused: BTreeSet<(Instant, Lane)>,
    /// Results that the store refused, each with the time at which to stop offering it.
    unrecorded: Vec<(Finished, Timestamp)>,
    record_at: Timestamp,
    renew_at: Timestamp,
    bookkeeping_at: Instant,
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
            timers: BTreeSet::new(),
            paused: BTreeSet::new(),
            unrecorded: Vec::new(),
            record_at: now,
            renew_at: now,
            bookkeeping_at: Instant::now(),
            failed: false,
            when_idle: Vec::new(),
        }
    }

    pub(super) async fn run(mut self) {
        loop {
            while !self.batch.is_full()
                && let Ok(message) = self.inbox.try_recv()
            {
                self.handle(message);
            }
            if self.queue.clock.now() >= self.record_at && !self.unrecorded.is_empty() {
                self.record_again().await;
            }
            if self.next_round().await {
                continue;
            }
            if self.running == 0 && self.workers.stopping {
                return;
            }
            if self.running == 0 && (self.paused.is_empty() || self.failed) {
                for reply in self.when_idle.drain(..) {
                    let _ = reply.send(Ok(()));
                }
            }
            self.wait().await;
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
            Message::Receive(arrivals, reply) => {
                // Claims come last in a round, so the one that stores these can also claim them.
                for arrival in &arrivals {
                    self.workers.mark_waiting(&arrival.lane);
                }
                self.batch.add_arrivals(arrivals, reply);
            }
            Message::Due(lanes) => {
                for (lane, due) in lanes {
                    self.look_at(lane, due);
                }
            }
            Message::Finished(finished) => {
                self.running -= 1;
                if let Some(lanes) = self.workers.lanes(&finished.job.lane) {
                    lanes.learn(&finished.job.lane, finished.outcome == Outcome::Done);
                }
                self.batch.finished.push(finished);
            }
            Message::Abandoned(job) => {
                self.running -= 1;
                self.workers.release(&job);
            }
            Message::WhenIdle(reply) => {
                self.failed = false;
                for (_, lane) in std::mem::take(&mut self.paused) {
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
            self.timers.insert((due, lane));
        }
    }

    /// Waits for a message, or for the next thing that is timed.
    async fn wait(&mut self) {
        let timed = [
            self.timers.first().map(|(due, _)| *due),
            Some(self.renew_at).filter(|_| !self.workers.held().is_empty()),
            Some(self.record_at).filter(|_| !self.unrecorded.is_empty()),
        ];
        let next = timed.into_iter().flatten().min();
        let resume = self.paused.first().map(|(until, _)| *until);
        let (clock, forever) = (&self.queue.clock, std::future::pending::<()>);
        let until_next = async {
            match next {
                Some(next) => clock.sleep_until(next).await,
                None => forever().await,
            }
        };
        let until_resume = async {
            match resume {
                Some(resume) => tokio::time::sleep_until(resume).await,
                None => forever().await,
            }
        };
        tokio::select! {
            biased;
            Some(message) = self.inbox.recv() => self.handle(message),
            () = until_next => {}
            () = until_resume => {}
        }
    }

    /// Commits whatever is waiting. False means that nothing was.
    async fn next_round(&mut self) -> bool {
        let now = self.queue.clock.now();
        while self.timers.first().is_some_and(|(due, _)| *due <= now) {
            let (_, lane) = self.timers.pop_first().expect("just seen");
            self.workers.mark_waiting(&lane);
        }
        while (self.paused.first()).is_some_and(|(until, _)| *until <= Instant::now()) {
            let (_, lane) = self.paused.pop_first().expect("just seen");
            self.workers.requeue(lane);
        }
        let mut batch = std::mem::take(&mut self.batch);
        // Senders wait for this commit, and bookkeeping costs less in bulk. It is put off only
        // to the next round, which follows at once.
        if !batch.arrivals.is_empty()
            && batch.events.is_empty()
            && Instant::now() < self.bookkeeping_at
        {
            self.batch.finished = std::mem::take(&mut batch.finished);
            self.commit(&mut batch).await;
            return true;
        }
        self.bookkeeping_at = Instant::now() + BOOKKEEPING_EVERY;
        for finished in &batch.finished {
            self.workers.release(&finished.job);
        }
        if now >= self.renew_at {
            self.renew_at = now + TICK;
            batch.renew.extend(self.workers.held().iter().cloned());
            self.workers.forget_idle();
        }
        batch.wanted = self.workers.plan();
        if batch.is_empty() {
            return false;
        }
        if !self.commit(&mut batch).await {
            let give_up = self.queue.clock.now() + LEASE;
            for finished in batch.finished {
                self.keep_unrecorded(finished, give_up);
            }
        }
        true
    }

    /// Offers refused results again, in a commit of their own. Recording one late saves sending it
    /// twice; in the end, its lease is left to run out.
    async fn record_again(&mut self) {
        let (finished, deadlines): (_, Vec<_>) = self.unrecorded.drain(..).unzip();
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
        self.unrecorded.push((finished, give_up));
        self.record_at = self.queue.clock.now() + FAILED_PAUSE;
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
            wanted: &batch.wanted,
        };
        let commit = self.queue.store.commit(&round, &mut self.workers);
        let result = AssertUnwindSafe(commit).catch_unwind().await;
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
                let until = Instant::now() + FAILED_PAUSE;
                let lanes = batch.wanted.drain(..).map(|(lane, _)| (until, lane));
                self.paused.extend(lanes);
            }
        }
        !self.failed
    }

    fn follow_up(&mut self, batch: &mut Batch, committed: Committed, now: Timestamp) {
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
        for (lane, _) in batch.wanted.drain(..) {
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
                _ => drop(self.paused.insert((Instant::now() + CONTENDED_PAUSE, lane))),
            }
        }
    }
}
