//! The inbox's part of `/metrics`.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use jiff::SignedDuration;
use prometheus::{Histogram, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, Opts};

use super::Cause;
use crate::{App, Error};

/// The sender chooses an event's type, so only this many a provider become labels.
const TYPE_LABELS: usize = 100;
const SECONDS: &[f64] = &[0.001, 0.005, 0.02, 0.1, 0.25, 1.0, 3.0, 10.0, 60.0];
const AGES: &[f64] = &[1.0, 5.0, 30.0, 300.0, 3600.0, 86_400.0];
const SIZES: &[f64] = &[1024.0, 8192.0, 65_536.0, 1_048_576.0, 8_388_608.0];

#[derive(Clone)]
pub(super) struct Metrics {
    received: IntCounterVec,
    duplicates: IntCounterVec,
    bad_signatures: IntCounterVec,
    refused: IntCounterVec,
    attempts: IntCounterVec,
    persist: HistogramVec,
    size: HistogramVec,
    age: HistogramVec,
    handler: HistogramVec,
}

impl Metrics {
    pub(super) fn register(app: &App) -> Result<Self, Error> {
        let counter = |name: &str, help: &str, more: &[&str]| {
            let options = Opts::new(format!("trilha_inbox_{name}_total"), help);
            let labels = [&["provider"], more].concat();
            app.clone().register(IntCounterVec::new(options, &labels))
        };
        let histogram = |name: &str, help: &str, buckets: &[f64]| {
            let options = HistogramOpts::new(format!("trilha_inbox_{name}"), help);
            let metric = HistogramVec::new(options.buckets(buckets.into()), &["provider"]);
            app.clone().register(metric)
        };
        Ok(Self {
            received: counter("received", "New events stored", &["type"])?,
            duplicates: counter("duplicates", "Events that were stored before", &[])?,
            bad_signatures: counter("bad_signatures", "Requests answered with 401", &[])?,
            refused: counter("refused", "Requests refused", &["cause"])?,
            attempts: counter("attempts", "Runs of a handler", &["outcome"])?,
            persist: histogram("persist_seconds", "From request to disk", SECONDS)?,
            size: histogram("body_bytes", "Size of signed bodies", SIZES)?,
            age: histogram("age_seconds", "Age of new events on arrival", AGES)?,
            handler: histogram("handler_seconds", "Time in the handler", SECONDS)?,
        })
    }

    pub(super) fn of(&self, provider: &'static str) -> Meters {
        Meters {
            provider,
            by_type: Mutex::default(),
            duplicates: self.duplicates.with_label_values(&[provider]),
            bad_signatures: self.bad_signatures.with_label_values(&[provider]),
            persist: self.persist.with_label_values(&[provider]),
            size: self.size.with_label_values(&[provider]),
            age: self.age.with_label_values(&[provider]),
            handler: self.handler.with_label_values(&[provider]),
            all: self.clone(),
        }
    }
}

/// One provider's metrics.
pub(super) struct Meters {
    provider: &'static str,
    all: Metrics,
    by_type: Mutex<HashMap<String, IntCounter>>,
    duplicates: IntCounter,
    bad_signatures: IntCounter,
    persist: Histogram,
    size: Histogram,
    age: Histogram,
    handler: Histogram,
}

impl Meters {
    pub(super) fn received(&self, event_type: &str, age: Option<SignedDuration>) {
        if let Some(age) = age {
            self.age.observe(age.as_secs_f64().max(0.0));
        }
        let mut by_type = self.by_type.lock().expect("never poisoned");
        if let Some(counter) = by_type.get(event_type) {
            return counter.inc();
        }
        let has_room = by_type.len() < TYPE_LABELS;
        let label = if has_room { event_type } else { "other" };
        let counter = self.all.received.with_label_values(&[self.provider, label]);
        counter.inc();
        by_type.insert(label.to_owned(), counter);
    }

    pub(super) fn repeated(&self) {
        self.duplicates.inc();
    }

    pub(super) fn refused(&self, cause: Cause) {
        let labels = [self.provider, cause.as_str()];
        self.all.refused.with_label_values(&labels).inc();
        if matches!(cause, Cause::MissingHeader | Cause::Stale | Cause::Mismatch) {
            self.bad_signatures.inc();
        }
    }

    pub(super) fn sized(&self, bytes: usize) {
        self.size.observe(bytes as f64);
    }

    pub(super) fn persisted(&self, took: Duration) {
        self.persist.observe(took.as_secs_f64());
    }

    pub(super) fn handled(&self, took: Duration, outcome: &str) {
        self.handler.observe(took.as_secs_f64());
        let labels = [self.provider, outcome];
        self.all.attempts.with_label_values(&labels).inc();
    }
}
