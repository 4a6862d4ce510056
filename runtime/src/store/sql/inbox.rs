//! Receiving's part of the store.

use std::collections::HashSet;

use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;

use super::SqlStore;
use super::conn::Conn;
use super::jobs::{self, NewJob, TakeLease};
use super::listing::page_of;
use super::statement::Statement;
use super::value::{Row, values};
use super::writer::transact;
use crate::store::{
    Arrival, Claimed, InboxEntry, InboxFilter, InboxState, InboxStore, Lane, Paged, Paging,
};
use crate::{Error, body};

const PIECE: usize = 512 * 1024;
const COLUMNS: &str = "id, provider, event_id, event_type, context, state, received, size";

/// Stores those of `arrivals` whose key is new, each with its job, and takes `riders` along.
/// Returns which were new, and the jobs that are stored under a lease.
pub(super) async fn store(
    conn: &mut Conn<'_>,
    arrivals: &[Arrival],
    now: Timestamp,
    take_lease: TakeLease<'_>,
    riders: Vec<Statement<'_>>,
) -> Result<(Vec<bool>, Vec<Claimed>), Error> {
    let fresh = insert_entries(conn, arrivals, now).await?;
    let (mut new_jobs, mut pieces, mut bytes) = (Vec::new(), Vec::new(), 0);
    let sql = "INSERT INTO trilha_inbox_pieces (entry, start, bytes) SELECT * FROM ?";
    for (Arrival { id, lane, body, .. }, _) in arrivals.iter().zip(&fresh).filter(|(_, new)| **new)
    {
        let mut new = NewJob::new(id.clone(), lane.clone(), body.len(), None);
        // Only the store knows whether an ordered lane has an earlier job, on whichever replica.
        if !lane.is_ordered() {
            new.lease = take_lease(&new.job);
        }
        new_jobs.push(new);
        for (index, piece) in body.chunks(PIECE).enumerate() {
            pieces.push(values![id, index * PIECE, piece]);
            bytes += piece.len();
            if bytes >= PIECE {
                conn.insert(sql, &std::mem::take(&mut pieces)).await?;
                bytes = 0;
            }
        }
    }
    jobs::add(conn, conn.inserts(sql, &pieces), &new_jobs, riders, now).await?;
    let leased = new_jobs.into_iter().filter(|new| new.lease.is_some());
    let claimed = leased.map(|NewJob { job, .. }| Claimed { job, parcel: None });
    Ok((fresh, claimed.collect()))
}

async fn insert_entries(
    conn: &mut Conn<'_>,
    arrivals: &[Arrival],
    now: Timestamp,
) -> Result<Vec<bool>, Error> {
    let mut sorted: Vec<_> = arrivals.iter().collect();
    // Replicas that take keys in the same order cannot deadlock on them.
    sorted.sort_by_key(|arrival| (&arrival.provider, &arrival.event_id));
    let mut rows = Vec::with_capacity(sorted.len());
    for arrival in sorted {
        rows.push(values![
            &arrival.id,
            &arrival.provider,
            &arrival.event_id,
            &arrival.event_type,
            &arrival.context,
            InboxState::Pending.as_str(),
            now,
            arrival.body.len(),
            &arrival.lane,
        ]);
    }
    let sql = format!(
        "INSERT INTO trilha_inbox ({COLUMNS}, lane) SELECT * FROM ? WHERE true \
         ON CONFLICT (provider, event_id) DO NOTHING"
    );
    if conn.insert(&sql, &rows).await? == rows.len() as u64 {
        return Ok(vec![true; rows.len()]);
    }
    let ids: Vec<_> = arrivals.iter().map(|arrival| arrival.id.as_str()).collect();
    let sql = "SELECT id FROM trilha_inbox WHERE id IN ?";
    let rows = conn.fetch(sql, &values![&ids[..]]).await?;
    let stored = rows.iter().map(|row| row.get(0));
    let stored: HashSet<&str> = stored.collect::<Result<_, _>>()?;
    Ok(ids.iter().map(|id| stored.contains(id)).collect())
}

fn from_row(row: &Row) -> Result<InboxEntry, Error> {
    Ok(InboxEntry {
        id: row.get(0)?,
        provider: row.get(1)?,
        event_id: row.get(2)?,
        event_type: row.get(3)?,
        context: row.get(4)?,
        state: row.word(5)?,
        received: row.get(6)?,
        size: row.get(7)?,
    })
}

#[async_trait]
impl InboxStore for SqlStore {
    async fn inbox_entry(&self, id: &str) -> Result<Option<(InboxEntry, Bytes)>, Error> {
        let piece = "SELECT bytes FROM trilha_inbox_pieces WHERE entry = ? AND start = ?";
        let sql = format!("SELECT {COLUMNS}, ({piece}) FROM trilha_inbox WHERE id = ?");
        let Some(row) = self.read(&sql, &values![id, 0_i64, id]).await?.pop() else {
            return Ok(None);
        };
        let entry = from_row(&row)?;
        let size = entry.size.unwrap_or(0);
        let mut body = body::buffer(size);
        body.extend_from_slice(row.get::<Option<&[u8]>>(8)?.unwrap_or_default());
        while body.len() < size {
            let row = self.read(piece, &values![id, body.len()]).await?.pop();
            let row = row.ok_or_else(|| Error::Storage("a piece of the body is gone".into()))?;
            body.extend_from_slice(row.get(0)?);
        }
        Ok(Some((entry, body.into())))
    }

    async fn inbox_entries(
        &self,
        filter: &InboxFilter,
        paging: &Paging,
    ) -> Result<Paged<InboxEntry>, Error> {
        let filters = [
            ("event_type", filter.event_type.as_deref()),
            ("provider", filter.provider.as_deref()),
        ];
        let states = filter.state.as_ref();
        let states = states.map_or(InboxState::ALL, std::slice::from_ref);
        let states = states.iter().map(|state| state.as_str());
        let (page, values) = page_of("trilha_inbox", &filters, states, paging);
        let sql = format!("SELECT {COLUMNS} FROM {page} page ORDER BY id DESC");
        let rows = self.read_range(&sql, &values).await?;
        let items: Result<_, _> = rows.iter().map(from_row).collect();
        Ok(paging.cut(items?, |entry| &entry.id))
    }

    async fn replay(&self, ids: &[&str], now: Timestamp) -> Result<Vec<Lane>, Error> {
        let sql = "UPDATE trilha_inbox SET state = 'pending' \
                   WHERE id IN ? AND state || '' <> 'pending' AND size IS NOT NULL \
                   RETURNING id, lane, size";
        let hurry = "UPDATE trilha_jobs SET due = ?, place = CASE WHEN place > ? THEN ? ELSE place END \
                     WHERE id IN ? AND event_id IS NULL AND owner IS NULL RETURNING lane";
        let (mut replayed, mut lanes) = (Vec::new(), Vec::new());
        transact!(self, |conn| {
            for row in conn.fetch(hurry, &values![now, now, now, ids]).await? {
                lanes.push(row.get(0)?);
            }
            for row in conn.fetch(sql, &values![ids]).await? {
                replayed.push(NewJob::new(row.get(0)?, row.get(1)?, row.get(2)?, None));
            }
            replayed.sort_by(|a, b| a.job.id.cmp(&b.job.id));
            jobs::add(conn, Vec::new(), &replayed, Vec::new(), now).await?;
        });
        lanes.extend(replayed.into_iter().map(|new| new.job.lane));
        Ok(lanes)
    }
}
