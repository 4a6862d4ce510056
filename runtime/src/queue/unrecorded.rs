//! Results that the store refused. Recording one late saves doing its job twice.

use std::time::Duration;

use jiff::Timestamp;

use crate::store::Finished;

/// How long a lane or a result waits after the store has failed.
pub(super) const FAILED_PAUSE: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Unrecorded {
    results: Vec<Finished>,
    /// For each result, when to stop offering it and leave its lease to run out.
    deadlines: Vec<Timestamp>,
    /// When to offer them again, if there are any.
    pub(super) offer_at: Option<Timestamp>,
}

impl Unrecorded {
    pub(super) fn keep(&mut self, result: Finished, deadline: Timestamp, now: Timestamp) {
        self.results.push(result);
        self.deadlines.push(deadline);
        self.offer_at = Some(now + FAILED_PAUSE);
    }

    /// Takes the results and their deadlines, if it is time to offer them.
    pub(super) fn take_due(&mut self, now: Timestamp) -> Option<(Vec<Finished>, Vec<Timestamp>)> {
        self.offer_at.filter(|at| *at <= now)?;
        let all = std::mem::take(self);
        Some((all.results, all.deadlines))
    }
}
