//! Records the results of jobs, and keeps the leases of those still running.

use std::collections::HashMap;

use super::conn::{CHUNK, Conn, Statement};
use super::jobs::{self, FRONT};
use super::value::values;
use crate::Error;
use crate::store::{DeliveryState, Finished, InboxState, Lane, Outcome, Round};

pub(super) async fn record(conn: &mut Conn<'_>, round: &Round<'_>) -> Result<(), Error> {
    let (mut attempts, mut retries) = (Vec::new(), Vec::new());
    let mut ended: HashMap<_, Vec<&str>> = HashMap::new();
    for Finished {
        job,
        attempt,
        outcome,
    } in round.finished
    {
        if let Some(attempt) = attempt {
            attempts.push(values![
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
            retries.push((job.id.as_str(), values![&job.id, at, place]));
        } else {
            let ending = ending(&job.lane, *outcome);
            ended.entry(ending).or_default().push(&job.id);
        }
    }

    let sql = "INSERT INTO trilha_attempts (job, at, micros, status, error, response) \
               SELECT * FROM ?";
    let mut ends = Vec::new();
    for (ending, ids) in &ended {
        ends.push(jobs::end(conn, *ending, ids, Some(round.owner)));
    }
    conn.together(Statement::inserts(sql, &attempts), ends)
        .await?;
    for chunk in retries.chunks(CHUNK) {
        let (ids, rows): (Vec<_>, Vec<_>) = chunk.iter().cloned().unzip();
        let sql = "UPDATE trilha_jobs \
                   SET due = column2, place = column3, owner = NULL, failures = failures + 1 \
                   FROM ? WHERE id = column1 AND id IN ? AND owner = ?";
        conn.execute(sql, &values![&rows[..], &ids[..], round.owner])
            .await?;
    }
    Ok(())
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
