//! Reads deliveries, and moves a subscription's between states.

use std::time::Duration;

use jiff::Timestamp;

use super::conn::Conn;
use super::jobs::{self, NewJob};
use super::value::{Row, values};
use crate::Error;
use crate::store::{Delivery, DeliveryState, Health, Lane};

/// Deliveries moved in one commit, so that a large backlog does not hold up other writes.
const STEP: usize = 1000;
/// The attempts that a subscription's health is about.
const RECENT: usize = 20;

/// Selects the deliveries that the subquery `rows` gives, newest first, with what lists show of them.
pub(super) fn select(rows: &str) -> String {
    let last = "FROM trilha_attempts WHERE job = d.id ORDER BY seq DESC LIMIT 1";
    format!(
        "SELECT d.id, d.subscription, d.tenant, d.event_id, d.state, d.retry_of, d.created, \
         (SELECT coalesce(nullif(label, ''), url) FROM trilha_subscriptions WHERE id = d.subscription), \
         (SELECT name FROM trilha_events WHERE id = d.event_id), \
         (SELECT due FROM trilha_jobs WHERE id = d.id AND owner IS NULL AND failures > 0), \
         (SELECT count(*) FROM trilha_attempts WHERE job = d.id), \
         (SELECT status {last}), (SELECT error {last}) \
         FROM {rows} d ORDER BY d.id DESC"
    )
}

pub(super) fn from_row(row: &Row) -> Result<Delivery, Error> {
    Ok(Delivery {
        id: row.get(0)?,
        subscription: row.get(1)?,
        tenant: row.get(2)?,
        event_id: row.get(3)?,
        state: row.word(4)?,
        retry_of: row.get(5)?,
        created: row.get(6)?,
        endpoint: row.get(7)?,
        event: row.get(8)?,
        next_attempt: row.get(9)?,
        attempt_count: row.get(10)?,
        last_status: row.get(11)?,
        last_error: row.get(12)?,
    })
}

pub(super) async fn health(conn: &mut Conn<'_>, id: &str) -> Result<Option<Health>, Error> {
    // Behind a backlog, it is the oldest pending deliveries that have been tried.
    let ranges = [
        ("delivered", "DESC"),
        ("failed", "DESC"),
        ("held", "ASC"),
        ("pending", "ASC"),
    ];
    let ranges = ranges.map(|(state, order)| {
        format!(
            "SELECT id FROM (SELECT id FROM trilha_deliveries WHERE subscription = ? \
             AND state || '' = '{state}' ORDER BY id {order} LIMIT {RECENT}) AS {state}"
        )
    });
    let ids = ranges.join(" UNION ALL ");
    let among = if conn.is_postgres() {
        format!("= ANY(ARRAY({ids}))")
    } else {
        format!("IN ({ids})")
    };
    let sql = format!(
        "SELECT micros, status, error FROM trilha_attempts WHERE job {among} \
         ORDER BY at DESC, seq DESC LIMIT {RECENT}"
    );
    let (mut micros, mut delivered) = (Vec::new(), 0);
    for row in conn.fetch(&sql, &values![id, id, id, id]).await? {
        micros.push(row.get::<i64>(0)?.unsigned_abs());
        let accepted = matches!(row.get::<Option<u16>>(1)?, Some(200..300));
        delivered += usize::from(accepted && row.get::<Option<&str>>(2)?.is_none());
    }
    micros.sort_unstable();
    Ok(micros.get(micros.len() / 2).map(|median| Health {
        attempts: micros.len(),
        delivered,
        latency: Duration::from_micros(*median),
    }))
}

/// Takes some waiting deliveries out of the queue and leaves them in `state`. Those being sent are
/// left to their sender. Says whether more may remain.
pub(super) async fn dequeue_some(
    conn: &mut Conn<'_>,
    subscription: &str,
    state: DeliveryState,
) -> Result<bool, Error> {
    let sql = format!("SELECT id FROM trilha_jobs WHERE lane = ? AND owner IS NULL LIMIT {STEP}");
    let lane = Lane::of_subscription(subscription);
    let rows = conn.fetch(&sql, &values![&lane]).await?;
    let ids: Vec<&str> = rows
        .iter()
        .map(|row| row.get(0))
        .collect::<Result<_, _>>()?;
    let end = jobs::end(conn, ("trilha_deliveries", state.as_str()), &ids, None);
    conn.together(&[end]).await?;
    Ok(!rows.is_empty())
}

/// A walk over a subscription's deliveries in one state, moving them to another.
pub(super) struct Move<'a> {
    pub(super) subscription: &'a str,
    pub(super) from: DeliveryState,
    pub(super) to: DeliveryState,
    pub(super) since: Timestamp,
}

impl Move<'_> {
    /// Moves some of those with ids above `after`, and returns the last id, if any moved.
    pub(super) async fn step(
        &self,
        conn: &mut Conn<'_>,
        after: &str,
        now: Timestamp,
    ) -> Result<Option<String>, Error> {
        let (from, to) = (self.from.as_str(), self.to.as_str());
        let some = format!(
            "FROM trilha_deliveries WHERE subscription = ? AND state || '' = '{from}' \
             AND id > ? AND created >= ? ORDER BY id LIMIT {STEP}"
        );
        let those = if conn.is_postgres() {
            format!("state || '' = '{from}' AND ctid = ANY(ARRAY(SELECT ctid {some}))")
        } else {
            format!("state = '{from}' AND id IN (SELECT id {some})")
        };
        let sql = format!(
            "UPDATE trilha_deliveries SET state = '{to}' WHERE {those} RETURNING id, event_id, \
             (SELECT CAST(length(payload) AS BIGINT) FROM trilha_events e WHERE e.id = event_id)"
        );
        let values = values![self.subscription, after, self.since];
        let rows = conn.fetch(&sql, &values).await?;
        let (lane, mut moved) = (Lane::of_subscription(self.subscription), Vec::new());
        for row in &rows {
            moved.push(NewJob::new(
                row.get(0)?,
                lane.clone(),
                row.get(2)?,
                row.get(1)?,
            ));
        }
        moved.sort_by(|a, b| a.job.id.cmp(&b.job.id));
        if self.to == DeliveryState::Pending {
            jobs::add(conn, Vec::new(), &moved, Vec::new(), now).await?;
        }
        Ok(moved.pop().map(|last| last.job.id))
    }
}
