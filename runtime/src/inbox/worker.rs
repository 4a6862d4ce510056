//! Runs the app's handler for a stored event, and decides what follows a failure.

use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use jiff::Timestamp;

use super::intake::Intake;
use super::{Event, GiveUp};
use crate::queue::{Limits, Schedule, Worker};
use crate::store::{Attempt, Claimed, Job, Outcome};
use crate::{AnyError, App, Error, Result};

/// How long a handler may run before it is stopped and counts as failed.
pub const HANDLER_TIMEOUT: Duration = Duration::from_mins(1);
/// How long a failing event keeps the later ones of its ordered lane waiting.
const HOLD: Duration = Duration::from_mins(1);
const ERROR_LIMIT: usize = 1024;

/// Four quick tries, which fit within [`HOLD`], then as in sending.
static SCHEDULE: LazyLock<Schedule> = LazyLock::new(|| {
    let quick = [1, 5, 15, 30].map(Duration::from_secs);
    Schedule([&quick[..], &Schedule::default().0].concat())
});

type Handler = Box<dyn Fn(App, Event) -> BoxFuture<'static, Result<()>> + Send + Sync>;

pub(super) struct Handling {
    pub(super) app: App,
    pub(super) intake: Arc<Intake>,
    pub(super) handler: Handler,
}

#[async_trait]
impl Worker for Handling {
    fn limits(&self) -> Limits {
        Limits {
            lane_start: 8,
            lane_max: 64,
            jobs: 64,
            bytes: 8 << 20,
        }
    }

    async fn run(&self, claimed: &Claimed) -> Result<(Option<Attempt>, Outcome), Error> {
        let job = &claimed.job;
        let event = self.event(&job.id).await?;
        let (at, begun) = (self.app.clock().now(), Instant::now());
        let result = self.handle(event, at).await;
        let duration = begun.elapsed();

        let outcome = match &result {
            Ok(()) => Outcome::Done,
            Err(error) if error.downcast_ref::<GiveUp>().is_some() => Outcome::Failed,
            Err(_) => self.after_failure(job, at).await,
        };
        self.report(job, outcome, duration);
        let attempt = Attempt {
            at,
            duration,
            status: None,
            error: result.err().map(|error| {
                let mut text = error.to_string();
                text.truncate(text.floor_char_boundary(ERROR_LIMIT));
                text
            }),
            response: Vec::new(),
        };
        Ok((Some(attempt), outcome))
    }
}

impl Handling {
    async fn event(&self, id: &str) -> Result<Event, Error> {
        if let Some(event) = self.intake.handoff.take(id) {
            return Ok(event);
        }
        let stored = self.app.store().inbox_entry(id).await?;
        let (entry, body) = stored.ok_or(Error::NotFound)?;
        Ok(Event::new(entry, body))
    }

    async fn handle(&self, event: Event, at: Timestamp) -> Result<()> {
        let handling = async { (self.handler)(self.app.clone(), event).await };
        tokio::select! {
            biased;
            result = AssertUnwindSafe(handling).catch_unwind() => {
                result.unwrap_or_else(|panic| Err(panicked(&*panic)))
            }
            () = self.app.clock().sleep_until(at + HANDLER_TIMEOUT) => {
                Err(format!("stopped after {} s", HANDLER_TIMEOUT.as_secs()).into())
            }
        }
    }

    async fn after_failure(&self, job: &Job, begun: Timestamp) -> Outcome {
        let Some(wait) = SCHEDULE.wait_after(job.failures) else {
            return Outcome::Failed;
        };
        let at = self.app.clock().now() + wait;
        let holds_lane = job.lane.is_ordered() && at <= self.failing_since(job, begun).await + HOLD;
        Outcome::Retry { at, holds_lane }
    }

    /// When the first of the job's failures began. Attempts from before a replay do not count.
    async fn failing_since(&self, job: &Job, begun: Timestamp) -> Timestamp {
        let Some(skipped) = job.failures.checked_sub(1) else {
            return begun;
        };
        let attempts = self.app.store().attempts(&job.id).await.unwrap_or_default();
        let first = attempts.iter().nth_back(skipped);
        first.map_or(begun, |attempt| attempt.at)
    }

    /// An error may quote the payload, so it is stored with the attempt and never logged.
    fn report(&self, job: &Job, outcome: Outcome, took: Duration) {
        let (provider, entry) = (self.intake.provider.name, job.id.as_str());
        let word = match outcome {
            Outcome::Done => "done",
            Outcome::Retry { .. } => {
                tracing::warn!(provider, entry, "a handler failed; /inbox has its error");
                "retry"
            }
            _ => {
                tracing::error!(provider, entry, "an event is dead; /inbox can replay it");
                "dead"
            }
        };
        self.intake.meters.handled(took, word);
    }
}

fn panicked(panic: &(dyn Any + Send)) -> AnyError {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied());
    format!("panicked: {}", text.unwrap_or_default()).into()
}
