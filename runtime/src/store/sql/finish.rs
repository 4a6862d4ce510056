//! Records the results of jobs, and keeps the leases of those still running.

use std::collections::BTreeMap;

use super::conn::{CHUNK, Conn};
use super::jobs::{self, FRONT};
use super::statement::Statement;
use super::value::{Value, values};
use crate::Error;
use crate::store::{DeliveryState, Finished, InboxState, Lane, Outcome, Round};

/// A round's results, as rows.
#[derive(Default)]
pub(super) struct Results<'a> {
    attempts: Vec<[Value<'a>; 6]>,
    /// The jobs that are over, by their [`ending`].
    ended: BTreeMap<(&'static str, &'static str), Vec<&'a str>>,
    retried: Vec<&'a str>,
    /// For each of `retried`, its id, when it is due and its place.
    retries: Vec<[Value<'a>; 3]>,
}

impl<'a> Results<'a> {
    pub(super) fn of(finished: &'a [Finished]) -> Self {
        let mut results = Self::default();
        for Finished {
            job,
            attempt,
            outcome,
        } in finished
        {
            if let Some(attempt) = attempt {
                results.attempts.push(values![
                    &job.id,
                    attempt.at,
                    attempt.duration.as_micros() as i64,
                    attempt.status,
                    attempt.error.as_ref(),
                    &attempt.response[..],
                ]);
            }
            if let Outcome::Retry { at, holds_lane } = *outcome {
                let in_front = holds_lane && job.lane.is_ordered();
                let place = if in_front { FRONT } else { at.as_millisecond() };
                results.retried.push(&job.id);
                results.retries.push(values![&job.id, at, place]);
            } else {
                let ending = ending(&job.lane, *outcome);
                results.ended.entry(ending).or_default().push(&job.id);
            }
        }
        results
    }

    /// Records every attempt, and the outcomes of the jobs that `owner` still holds.
    pub(super) fn statements(&self, conn: &Conn<'_>, owner: i64) -> Vec<Statement<'_>> {
        let sql = "INSERT INTO trilha_attempts (job, at, micros, status, error, response) \
                   SELECT * FROM ?";
        let mut statements = conn.inserts(sql, &self.attempts);
        for (ending, ids) in &self.ended {
            statements.push(jobs::end(conn, *ending, ids, Some(owner)));
        }
        let sql = "UPDATE trilha_jobs \
                   SET due = column2, place = column3, owner = NULL, failures = failures + 1 \
                   FROM ? WHERE id = column1 AND id IN ? AND owner = ?";
        for (rows, ids) in self.retries.chunks(CHUNK).zip(self.retried.chunks(CHUNK)) {
            statements.push(Statement::new(sql, values![rows, ids, owner]));
        }
        statements
    }
}

/// The table of a job's subject, and the state that it is left in.
fn ending(lane: &Lane, outcome: Outcome) -> (&'static str, &'static str) {
    if lane.worker() != Lane::SENDER {
        let done = outcome == Outcome::Done;
        let state = if done {
            InboxState::Done
        } else {
            InboxState::Dead
        };
        return ("trilha_inbox", state.as_str());
    }
    let state = match outcome {
        Outcome::Done => DeliveryState::Delivered,
        Outcome::Held => DeliveryState::Held,
        Outcome::Cancelled => DeliveryState::Cancelled,
        Outcome::Failed | Outcome::Retry { .. } => DeliveryState::Failed,
    };
    ("trilha_deliveries", state.as_str())
}

pub(super) async fn renew(conn: &mut Conn<'_>, round: &Round<'_>) -> Result<(), Error> {
    if round.renew.is_empty() {
        return Ok(());
    }
    let ids: Vec<_> = round.renew.iter().map(String::as_str).collect();
    let sql = "UPDATE trilha_jobs SET due = ? WHERE id IN ? AND owner = ?";
    conn.execute(sql, &values![round.lease_end, &ids[..], round.owner])
        .await
        .map(drop)
}
