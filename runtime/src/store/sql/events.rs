//! Stores events, and fans each out to the subscriptions that listen.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;

use super::conn::{CHUNK, Conn};
use super::jobs::{self, NewJob, TakeLease};
use super::statement::Statement;
use super::subscriptions;
use super::value::{Value, values};
use crate::Error;
use crate::store::{
    Claimed, DeliveryState, Lane, NewEvent, Parcel, Subscription, SubscriptionState, new_id,
};

/// Deliveries held in memory before they are written, however many subscriptions listen.
const FAN_OUT_STEP: usize = 1024;
/// Inserts those of some [`rows`] whose id and idempotency key are new.
pub(super) const INSERT: &str = "INSERT INTO trilha_events \
    (id, tenant, name, idempotency_key, created, payload) \
    SELECT * FROM ? WHERE true ON CONFLICT DO NOTHING";

#[derive(Default)]
pub(super) struct Stored {
    /// Each event's id, or that of the earlier event with its idempotency key.
    pub(super) ids: Vec<String>,
    pub(super) claimed: Vec<Claimed>,
}

/// `riders` share its last trip.
pub(super) async fn store(
    conn: &mut Conn<'_>,
    events: &[NewEvent],
    now: Timestamp,
    take_lease: TakeLease<'_>,
    riders: Vec<Statement<'_>>,
) -> Result<Stored, Error> {
    if events.is_empty() {
        return conn.together(&riders).await.map(|_| Stored::default());
    }
    // Writing before reading matters in a caller's SQLite transaction, which could not take the
    // write lock later if someone else had written since its first read.
    let rows = rows(events, now);
    let inserts = conn.inserts(INSERT, &rows);
    let listeners = subscriptions::listeners(conn, inserts, events).await?;
    let ids = ids_as_stored(conn, events).await?;

    let (mut batch, mut claimed) = (Vec::new(), Vec::new());
    for (event, _) in events.iter().zip(&ids).filter(|(new, id)| new.id == **id) {
        let mut shared = None;
        for (subscription, lane) in listeners.of(event) {
            let mut delivery = NewDelivery::new(event, subscription, lane.clone());
            if delivery.state == DeliveryState::Pending {
                delivery.job.lease = take_lease(&delivery.job.job);
            }
            if delivery.job.lease.is_some() {
                let event = Arc::clone(shared.get_or_insert_with(|| Arc::new(event.clone())));
                let subscription = Arc::clone(subscription);
                claimed.push(Claimed {
                    job: delivery.job.job.clone(),
                    parcel: Some(Parcel {
                        event,
                        subscription,
                    }),
                });
            }
            batch.push(delivery);
            if batch.len() == FAN_OUT_STEP {
                add_deliveries(conn, &batch, Vec::new(), now).await?;
                batch.clear();
            }
        }
    }
    add_deliveries(conn, &batch, riders, now).await?;
    Ok(Stored { ids, claimed })
}

pub(super) fn rows(events: &[NewEvent], now: Timestamp) -> Vec<[Value<'_>; 6]> {
    let mut events: Vec<_> = events.iter().collect();
    // Replicas that take keys in the same order cannot deadlock on them.
    events.sort_by_key(|event| (&event.idempotency_key, &event.tenant));
    let mut rows = Vec::with_capacity(events.len());
    for event in events {
        let (key, payload) = (event.idempotency_key.as_ref(), &event.payload[..]);
        let name = &event.name;
        rows.push(values![&event.id, tenant(event), name, key, now, payload]);
    }
    rows
}

/// No tenant is stored as the empty text, since nulls would never collide in the key's index.
fn tenant(event: &NewEvent) -> &str {
    event.tenant.as_deref().unwrap_or_default()
}

async fn ids_as_stored(conn: &mut Conn<'_>, events: &[NewEvent]) -> Result<Vec<String>, Error> {
    let mut keyed = Vec::new();
    for (index, event) in events.iter().enumerate() {
        if let Some(key) = &event.idempotency_key {
            keyed.push(values![index, key, tenant(event)]);
        }
    }
    let mut ids: Vec<_> = events.iter().map(|event| event.id.clone()).collect();
    for chunk in keyed.chunks(CHUNK) {
        let sql = "SELECT column1, (SELECT id FROM trilha_events \
                   WHERE idempotency_key = column2 AND tenant = column3) FROM ?";
        for row in conn.fetch(sql, &values![chunk]).await? {
            ids[row.get::<usize>(0)?] = row.get(1)?;
        }
    }
    Ok(ids)
}

pub(super) async fn load(
    conn: &mut Conn<'_>,
    ids: HashSet<&str>,
) -> Result<HashMap<String, Arc<NewEvent>>, Error> {
    let ids: Vec<_> = ids.into_iter().collect();
    let sql = "SELECT id, nullif(tenant, ''), name, payload, idempotency_key \
               FROM trilha_events WHERE id IN ?";
    let mut events = HashMap::with_capacity(ids.len());
    for row in conn.fetch(sql, &values![&ids[..]]).await? {
        let event = NewEvent {
            id: row.get(0)?,
            tenant: row.get(1)?,
            name: row.get(2)?,
            payload: row.get::<Vec<u8>>(3)?.into(),
            idempotency_key: row.get(4)?,
        };
        events.insert(event.id.clone(), Arc::new(event));
    }
    Ok(events)
}

pub(super) struct NewDelivery<'a> {
    pub(super) job: NewJob<'a>,
    subscription: &'a Subscription,
    state: DeliveryState,
    pub(super) retry_of: Option<&'a str>,
}

impl<'a> NewDelivery<'a> {
    pub(super) fn new(event: &'a NewEvent, subscription: &'a Subscription, lane: Lane) -> Self {
        Self {
            job: NewJob::new(new_id("dlv"), lane, event.payload.len(), Some(&event.id)),
            subscription,
            state: match subscription.state {
                SubscriptionState::Active => DeliveryState::Pending,
                SubscriptionState::Disabled => DeliveryState::Held,
                SubscriptionState::Revoked => DeliveryState::Cancelled,
            },
            retry_of: None,
        }
    }
}

pub(super) async fn add_deliveries(
    conn: &mut Conn<'_>,
    deliveries: &[NewDelivery<'_>],
    riders: Vec<Statement<'_>>,
    now: Timestamp,
) -> Result<(), Error> {
    let (mut rows, mut pending) = (Vec::with_capacity(deliveries.len()), Vec::new());
    for delivery in deliveries {
        rows.push(values![
            &delivery.job.job.id,
            &delivery.subscription.id,
            delivery.subscription.tenant.as_ref(),
            delivery.job.event_id,
            delivery.state.as_str(),
            delivery.retry_of,
            now,
        ]);
        if delivery.state == DeliveryState::Pending {
            pending.push(&delivery.job);
        }
    }
    let sql = "INSERT INTO trilha_deliveries \
               (id, subscription, tenant, event_id, state, retry_of, created) SELECT * FROM ?";
    jobs::add(conn, conn.inserts(sql, &rows), pending, riders, now).await
}
