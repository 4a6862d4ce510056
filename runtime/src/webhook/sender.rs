//! The worker that makes one attempt at a delivery, and decides what follows from it.

use std::panic::AssertUnwindSafe;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use axum::http::{HeaderMap, Request, header};
use bytes::Bytes;
use futures_util::FutureExt;
use http_body_util::Full;
use jiff::Timestamp;
use prometheus::{Histogram, HistogramOpts, IntCounter, IntCounterVec, Opts};

use super::{DisabledBecause, Options, headers};
use crate::queue::{Limits, Worker};
use crate::store::{
    Attempt, Claimed, Job, Outcome, Parcel, Subscription, SubscriptionChange, SubscriptionState,
};
use crate::{Actor, App, Error, net};

const RESPONSE_KEPT: usize = 1024;
const LONGEST_RETRY_AFTER: Duration = Duration::from_hours(12);
const DISABLE_AFTER: Duration = Duration::from_hours(5 * 24);

pub(super) struct Sender {
    app: App,
    courier: net::Courier,
    options: Options,
    delivered: IntCounter,
    failed: IntCounter,
    disabled: IntCounter,
    duration: Histogram,
}

#[async_trait]
impl Worker for Sender {
    /// Each open connection takes about 35 KiB. With the reserve, the sockets stay under the usual
    /// limit of 1,024 open files.
    fn limits(&self) -> Limits {
        Limits {
            lane_start: 2,
            lane_max: 64,
            jobs: 320,
            bytes: 8 << 20,
        }
    }

    async fn run(&self, claimed: &Claimed) -> Result<(Option<Attempt>, Outcome), Error> {
        let parcel = claimed.parcel.as_ref().ok_or(Error::NotFound)?;
        let subscription = &*parcel.subscription;
        if let Some(outcome) = not_sent_to(subscription) {
            return Ok((None, outcome));
        }
        let (attempt, retry_after) = self.attempt(&claimed.job.id, parcel).await;
        self.duration.observe(attempt.duration.as_secs_f64());
        if attempt.is_accepted() {
            self.delivered.inc();
            if subscription.failing_since.is_some() {
                self.change(subscription, SubscriptionChange::Healthy).await;
            }
            return Ok((Some(attempt), Outcome::Done));
        }
        self.failed.inc();
        tracing::info!(
            delivery = claimed.job.id,
            subscription = subscription.id,
            status = attempt.status,
            error = attempt.error,
            "an attempt failed"
        );
        let stopped = self.note_failure(subscription, &attempt).await;
        let outcome = stopped.unwrap_or_else(|| self.next_try(&claimed.job, retry_after));
        Ok((Some(attempt), outcome))
    }
}

impl Sender {
    pub(super) fn new(app: &mut App, guard: net::Guard, options: Options) -> Result<Self, Error> {
        let attempts = Opts::new("trilha_webhook_attempts_total", "Attempts at deliveries");
        let attempts = app.register(IntCounterVec::new(attempts, &["result"]))?;
        let disabled = IntCounter::new("trilha_webhook_disabled_total", "Subscriptions disabled");
        let duration = HistogramOpts::new("trilha_webhook_attempt_seconds", "Time of an attempt");
        Ok(Self {
            delivered: attempts.with_label_values(&["delivered"]),
            failed: attempts.with_label_values(&["failed"]),
            disabled: app.register(disabled)?,
            duration: app.register(Histogram::with_opts(duration))?,
            app: app.clone(),
            courier: net::Courier::new(guard, options.proxy.as_deref(), options.timeout)?,
            options,
        })
    }

    /// Returns the attempt, and the wait that the endpoint asked for.
    async fn attempt(&self, id: &str, parcel: &Parcel) -> (Attempt, Duration) {
        let (started, mut retry_after) = (Instant::now(), Duration::ZERO);
        let mut attempt = Attempt {
            at: self.app.clock().now(),
            duration: Duration::ZERO,
            status: None,
            error: None,
            response: Vec::new(),
        };
        let exchange = async {
            let request = self.request(id, parcel, attempt.at)?;
            let response = self.courier.send(request).await?;
            attempt.status = Some(response.status().as_u16());
            retry_after = asked_wait(response.headers(), attempt.at).unwrap_or_default();
            net::read_start(response, RESPONSE_KEPT, &mut attempt.response).await
        };
        let timeout = self.options.timeout;
        attempt.error = match tokio::time::timeout(timeout, exchange).await {
            Ok(result) => result.err().map(net::describe),
            Err(_) => Some(format!("timed out after {timeout:?}")),
        };
        attempt.duration = started.elapsed();
        (attempt, retry_after)
    }

    fn request(
        &self,
        id: &str,
        parcel: &Parcel,
        now: Timestamp,
    ) -> Result<Request<Full<Bytes>>, Error> {
        let (subscription, keys) = (&parcel.subscription, self.app.keys());
        let mut login = None;
        if let Some(sealed) = &subscription.secrets.url {
            let whole = keys.open(&subscription.id, sealed)?;
            login = Some(url::Url::parse(whole.reveal()).map_err(Error::other)?);
        }
        let headers = headers::signed(id, parcel, keys, now)?;
        let body = parcel.event.payload.clone();
        net::post_to(&subscription.url, login.as_ref(), headers, body)
    }

    fn next_try(&self, job: &Job, retry_after: Duration) -> Outcome {
        match self.options.schedule.wait_after(job.failures) {
            Some(wait) => Outcome::Retry {
                at: self.app.clock().now() + wait.max(retry_after.min(LONGEST_RETRY_AFTER)),
                holds_lane: false,
            },
            None => Outcome::Failed,
        }
    }

    /// Counts a failure against the subscription. Returns an outcome if it is no longer sent to.
    async fn note_failure(&self, as_claimed: &Subscription, attempt: &Attempt) -> Option<Outcome> {
        // It may have changed during the attempt. If the store cannot say, the next attempt will.
        let store = self.app.store();
        let subscription = store.subscription(&as_claimed.id).await.ok()??;
        if let Some(outcome) = not_sent_to(&subscription) {
            return Some(outcome);
        }
        let because = match subscription.failing_since {
            _ if attempt.status == Some(410) => DisabledBecause::Gone,
            Some(since) if since + DISABLE_AFTER <= attempt.at => DisabledBecause::Failing,
            Some(_) => return None,
            None => {
                self.change(&subscription, SubscriptionChange::Failing)
                    .await;
                return None;
            }
        };
        // Of several attempts that get here at once, on any replica, the change applies for one.
        if self
            .change(&subscription, SubscriptionChange::Disable)
            .await?
        {
            self.announce_disabled(subscription, because).await;
        }
        Some(Outcome::Held)
    }

    async fn announce_disabled(&self, mut subscription: Subscription, because: DisabledBecause) {
        self.disabled.inc();
        Actor::system().audit("disable", &subscription.id);
        let Some(tell) = &self.options.on_disabled else {
            return;
        };
        subscription.state = SubscriptionState::Disabled;
        let told = async { tell(self.app.clone(), subscription, because).await };
        let told =
            tokio::time::timeout(self.options.timeout, AssertUnwindSafe(told).catch_unwind());
        match told.await {
            Ok(Ok(Ok(()))) => {}
            Ok(Ok(Err(error))) => tracing::error!(%error, "`on_disabled` failed"),
            Ok(Err(_)) | Err(_) => tracing::error!("`on_disabled` panicked or timed out"),
        }
    }

    /// Says whether the change applied, or `None` if the store failed: the attempt is recorded anyway.
    async fn change(
        &self,
        subscription: &Subscription,
        change: SubscriptionChange,
    ) -> Option<bool> {
        let (id, now) = (&subscription.id, self.app.clock().now());
        let applied = self.app.store().change_subscription(id, &change, now).await;
        applied
            .inspect_err(|error| tracing::warn!(id, %error, "could not update a subscription"))
            .ok()
    }
}

fn not_sent_to(subscription: &Subscription) -> Option<Outcome> {
    match subscription.state {
        SubscriptionState::Active => None,
        SubscriptionState::Disabled => Some(Outcome::Held),
        SubscriptionState::Revoked => Some(Outcome::Cancelled),
    }
}

/// `Retry-After`, as seconds or as a date.
fn asked_wait(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let value = headers.get(header::RETRY_AFTER)?.to_str().ok()?.trim();
    let until_date = || {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value);
        date.ok()?.duration_since(now).try_into().ok()
    };
    value
        .parse()
        .ok()
        .map(Duration::from_secs)
        .or_else(until_date)
}
