//! Leases the due jobs of the lanes that a round asks for.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::conn::{CHUNK, Conn};
use super::jobs::FRONT;
use super::value::{Row, Value, values};
use super::{events, subscriptions};
use crate::Error;
use crate::store::{Admit, Claimed, Committed, Job, Lane, Parcel, Round};

/// When the next job of the lane `v.column1` is due, given the time. Jobs under a live lease are
/// passed over, unless they hold their lane; a later scan notices if such a lease lapses.
pub(super) const NEXT_DUE: &str = "(SELECT due FROM trilha_jobs WHERE lane = v.column1 \
    AND (owner IS NULL OR place = 0 OR due <= ?) ORDER BY place, seq LIMIT 1)";
const _: () = assert!(FRONT == 0);

struct Candidate {
    job: Job,
    event_id: Option<String>,
    order: (i64, i64),
}

pub(super) async fn claim(
    conn: &mut Conn<'_>,
    round: &Round<'_>,
    admit: &mut dyn Admit,
    committed: &mut Committed,
) -> Result<(), Error> {
    let wanted = &admit.wanted();
    let contended = lock_ordered_lanes(conn, wanted).await?;
    // SQLite takes one limit for all the lanes of a statement.
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (lane, count) in wanted {
        if !contended.contains(lane) {
            let limit = if conn.is_postgres() { 0 } else { *count };
            let group = groups.entry((lane.is_ordered(), limit)).or_default();
            group.push(values![lane, round.now, *count]);
        }
    }
    let mut found: HashMap<Lane, Vec<Candidate>> = HashMap::new();
    for ((ordered, limit), lanes) in groups {
        for lanes in lanes.chunks(CHUNK) {
            for row in due_jobs(conn, lanes, ordered, limit).await? {
                let candidate = candidate(&row)?;
                let of_lane = found.entry(candidate.job.lane.clone()).or_default();
                of_lane.push(candidate);
            }
        }
    }

    let (mut taken, mut drained) = (Vec::new(), Vec::new());
    for (lane, count) in wanted {
        let mut candidates = found.remove(lane).unwrap_or_default();
        candidates.sort_by_key(|candidate| candidate.order);
        let (available, before) = (candidates.len(), taken.len());
        let candidates = candidates.into_iter();
        taken.extend(candidates.take_while(|candidate| admit.stored(&candidate.job)));
        if contended.contains(lane) {
            committed.drained.push((lane.clone(), Some(round.now)));
        } else if available < *count && taken.len() - before == available {
            drained.push(lane);
        }
    }
    lease(conn, &taken, round).await?;
    for lanes in drained.chunks(CHUNK) {
        let lanes: Vec<_> = lanes.iter().map(|lane| values![*lane]).collect();
        let sql = format!("SELECT column1, {NEXT_DUE} FROM ?");
        for row in conn.fetch(&sql, &values![round.now, &lanes[..]]).await? {
            committed.drained.push((row.get(0)?, row.get(1)?));
        }
    }
    committed.claimed.extend(with_parcels(conn, taken).await?);
    Ok(())
}

/// Keeps other replicas out of the ordered lanes until the commit, and returns the lanes that
/// another replica is in. Row locks would not do: two replicas can see different jobs as the first.
async fn lock_ordered_lanes(
    conn: &mut Conn<'_>,
    wanted: &[(Lane, usize)],
) -> Result<BTreeSet<Lane>, Error> {
    let ordered = wanted.iter().filter(|(lane, _)| lane.is_ordered());
    let lanes: Vec<_> = ordered.map(|(lane, _)| values![lane]).collect();
    if lanes.is_empty() || !conn.is_postgres() {
        return Ok(BTreeSet::new());
    }
    let sql = "SELECT column1 FROM ? \
               WHERE NOT pg_try_advisory_xact_lock(hashtextextended(column1, 0))";
    let rows = conn.fetch(sql, &values![&lanes[..]]).await?;
    rows.iter().map(|row| row.get(0)).collect()
}

/// The due jobs of each of `lanes`, given as its name, the time and how many it wants. Of an
/// ordered lane, only the first job can be due.
async fn due_jobs(
    conn: &mut Conn<'_>,
    lanes: &[[Value<'_>; 3]],
    ordered: bool,
    limit: usize,
) -> Result<Vec<Row>, Error> {
    const COLUMNS: &str = "id, lane, size, failures, interruptions, owner, event_id, place, seq";
    let due = if ordered {
        ""
    } else {
        "AND place <= column2 AND due <= column2"
    };
    let front = format!("FROM trilha_jobs WHERE lane = column1 {due} ORDER BY place, seq LIMIT");
    if conn.is_postgres() {
        let jobs = if ordered {
            format!("FROM trilha_jobs WHERE id = (SELECT id {front} 1) AND due <= column2")
        } else {
            format!("{front} column3")
        };
        let sql = format!(
            "SELECT j.* FROM ?, LATERAL (SELECT {COLUMNS} {jobs} FOR UPDATE SKIP LOCKED) j"
        );
        return conn.fetch(&sql, &values![lanes]).await;
    }
    // The sum keeps SQLite from planning the statement anew for each value.
    let sql = format!(
        "SELECT {COLUMNS} FROM ? CROSS JOIN trilha_jobs \
         WHERE seq IN (SELECT seq {front} ? + 0) AND due <= column2"
    );
    conn.fetch(&sql, &values![lanes, limit]).await
}

fn candidate(row: &Row) -> Result<Candidate, Error> {
    let lease_lapsed = row.get::<Option<i64>>(5)?.is_some();
    Ok(Candidate {
        job: Job {
            id: row.get(0)?,
            lane: row.get(1)?,
            size: row.get(2)?,
            failures: row.get(3)?,
            interruptions: row.get::<usize>(4)? + usize::from(lease_lapsed),
        },
        event_id: row.get(6)?,
        order: (row.get(7)?, row.get(8)?),
    })
}

async fn lease(conn: &mut Conn<'_>, taken: &[Candidate], round: &Round<'_>) -> Result<(), Error> {
    for (ordered, place) in [(true, format!("place = {FRONT},")), (false, String::new())] {
        let jobs = taken.iter().map(|candidate| &candidate.job);
        let jobs = jobs.filter(|job| job.lane.is_ordered() == ordered);
        let ids: Vec<_> = jobs.map(|job| job.id.as_str()).collect();
        if !ids.is_empty() {
            let sql = format!(
                "UPDATE trilha_jobs SET {place} due = ?, owner = ?, \
                 interruptions = interruptions + CASE WHEN owner IS NULL THEN 0 ELSE 1 END \
                 WHERE id IN ?"
            );
            let values = values![round.lease_end, round.owner, &ids[..]];
            conn.execute(&sql, &values).await?;
        }
    }
    Ok(())
}

/// Reads what the deliveries among `taken` need, each event and subscription once.
async fn with_parcels(conn: &mut Conn<'_>, taken: Vec<Candidate>) -> Result<Vec<Claimed>, Error> {
    let deliveries = taken
        .iter()
        .filter_map(|candidate| Some((candidate.event_id.as_deref()?, candidate.job.lane.key())));
    let (event_ids, subscription_ids): (_, BTreeSet<_>) = deliveries.unzip();
    let (mut events, mut subscriptions) = (HashMap::new(), HashMap::new());
    if !subscription_ids.is_empty() {
        events = events::load(conn, event_ids).await?;
        for subscription in subscriptions::load(conn, &Vec::from_iter(subscription_ids)).await? {
            subscriptions.insert(subscription.id.clone(), Arc::new(subscription));
        }
    }
    let parcel = |candidate: &Candidate| {
        Some(Parcel {
            event: Arc::clone(events.get(candidate.event_id.as_ref()?)?),
            subscription: Arc::clone(subscriptions.get(candidate.job.lane.key())?),
        })
    };
    let claimed = taken.into_iter().map(|candidate| Claimed {
        parcel: parcel(&candidate),
        job: candidate.job,
    });
    Ok(claimed.collect())
}
