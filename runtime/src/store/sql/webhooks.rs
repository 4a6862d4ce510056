//! Sending's part of the store.

use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;

use super::deliveries::{self, Move};
use super::events::{self, NewDelivery};
use super::listing::page_of;
use super::value::{Value, values};
use super::writer::transact;
use super::{SqlStore, subscriptions};
use crate::Error;
use crate::store::{
    Delivery, DeliveryFilter, DeliveryState, Health, Lane, NewEvent, Paged, Paging, Subscription,
    SubscriptionChange, WebhookStore,
};

#[async_trait]
impl WebhookStore for SqlStore {
    async fn add_subscription(&self, subscription: &Subscription) -> Result<(), Error> {
        transact!(self, |conn| subscriptions::add(conn, subscription).await?);
        Ok(())
    }

    async fn subscription(&self, id: &str) -> Result<Option<Subscription>, Error> {
        let mut session = self.pool.acquire().await?;
        Ok(subscriptions::load(&mut session.conn(), &[id]).await?.pop())
    }

    async fn subscriptions(
        &self,
        tenant: Option<&str>,
        paging: &Paging,
    ) -> Result<Paged<Subscription>, Error> {
        let sql = format!(
            "SELECT {} FROM trilha_subscriptions WHERE id < ? {} ORDER BY id DESC LIMIT {}",
            subscriptions::COLUMNS,
            tenant.map_or("", |_| "AND tenant = ?"),
            paging.size() + 1,
        );
        let values = [paging.below()].into_iter().chain(tenant).map(Value::from);
        let rows = self.read(&sql, &Vec::from_iter(values)).await?;
        let items: Result<_, _> = rows.iter().map(subscriptions::from_row).collect();
        Ok(paging.cut(items?, |subscription| &subscription.id))
    }

    async fn change_subscription(
        &self,
        id: &str,
        change: &SubscriptionChange,
        now: Timestamp,
    ) -> Result<bool, Error> {
        let (set, condition, mut values) = assignments(change, now);
        let sql = format!("UPDATE trilha_subscriptions SET {set} WHERE {condition} AND id = ?");
        values.push(id.into());
        let applied = transact!(self, |conn| {
            if matches!(change, SubscriptionChange::Revoke) {
                subscriptions::stop_listening(conn, id).await?;
            }
            conn.execute(&sql, &values).await? > 0
        });
        if applied {
            self.move_deliveries(id, change, now).await?;
        }
        Ok(applied)
    }

    async fn health(&self, subscriptions: &[&str]) -> Result<Vec<Option<Health>>, Error> {
        let mut session = self.pool.acquire_for_ranges().await?;
        let mut all = Vec::with_capacity(subscriptions.len());
        for id in subscriptions {
            all.push(deliveries::health(&mut session.conn(), id).await?);
        }
        Ok(all)
    }

    async fn add_delivery(
        &self,
        event: &NewEvent,
        subscription: &Subscription,
        retry_of: Option<&str>,
        now: Timestamp,
    ) -> Result<String, Error> {
        let lane = Lane::of_subscription(&subscription.id);
        let mut delivery = NewDelivery::new(event, subscription, lane);
        delivery.retry_of = retry_of;
        transact!(self, |conn| {
            conn.insert(
                events::INSERT,
                &events::rows(std::slice::from_ref(event), now),
            )
            .await?;
            events::add_deliveries(conn, std::slice::from_ref(&delivery), Vec::new(), now).await?;
        });
        Ok(delivery.job.job.id)
    }

    async fn delivery(&self, id: &str) -> Result<Option<Delivery>, Error> {
        // The key starts with the state, so each is tried.
        let in_state = |state: &DeliveryState| {
            format!(
                "SELECT * FROM trilha_deliveries WHERE state = '{}' AND id = ?",
                state.as_str()
            )
        };
        let lookups: Vec<_> = DeliveryState::ALL.iter().map(in_state).collect();
        let sql = deliveries::select(&format!("({})", lookups.join(" UNION ALL ")));
        let rows = self.read(&sql, &vec![id.into(); lookups.len()]).await?;
        rows.first().map(deliveries::from_row).transpose()
    }

    async fn deliveries(
        &self,
        filter: &DeliveryFilter,
        paging: &Paging,
    ) -> Result<Paged<Delivery>, Error> {
        // A subscription is within one tenant, so its index is the narrower: the expression keeps
        // the planner off the tenant's.
        let tenant = filter
            .subscription
            .as_ref()
            .map_or("tenant", |_| "tenant || ''");
        let filters = [
            ("subscription", filter.subscription.as_deref()),
            (tenant, filter.tenant.as_deref()),
        ];
        let states = filter.state.as_ref();
        let states = states.map_or(DeliveryState::ALL, std::slice::from_ref);
        let states = states.iter().map(|state| state.as_str());
        let (page, values) = page_of("trilha_deliveries", &filters, states, paging);
        let rows = self.read_range(&deliveries::select(&page), &values).await?;
        let items: Result<_, _> = rows.iter().map(deliveries::from_row).collect();
        Ok(paging.cut(items?, |delivery| &delivery.id))
    }

    async fn event(&self, id: &str) -> Result<Option<NewEvent>, Error> {
        let mut session = self.pool.acquire().await?;
        let mut found = events::load(&mut session.conn(), [id].into()).await?;
        Ok(found.remove(id).map(Arc::unwrap_or_clone))
    }
}

/// What a change sets, when it applies, and the values of both.
fn assignments(
    change: &SubscriptionChange,
    now: Timestamp,
) -> (&'static str, &'static str, Vec<Value<'_>>) {
    const LIVE: &str = "state <> 'revoked'";
    const ACTIVE: &str = "state = 'active'";
    match change {
        SubscriptionChange::Revoke => ("state = 'revoked'", LIVE, vec![]),
        SubscriptionChange::Disable => ("state = 'disabled'", ACTIVE, vec![]),
        SubscriptionChange::Recover { .. } => {
            ("state = 'active', failing_since = NULL", LIVE, vec![])
        }
        SubscriptionChange::Rotate {
            secret,
            public_key,
            overlap_until,
        } => (
            "previous_secret = secret, secret = ?, public_key = ?, overlap_until = ?",
            LIVE,
            values![secret, public_key.as_ref(), *overlap_until].into(),
        ),
        SubscriptionChange::EndOverlap => {
            ("previous_secret = NULL, overlap_until = NULL", LIVE, vec![])
        }
        SubscriptionChange::Failing => (
            "failing_since = coalesce(failing_since, ?)",
            ACTIVE,
            values![now].into(),
        ),
        SubscriptionChange::Healthy => ("failing_since = NULL", ACTIVE, vec![]),
    }
}

impl SqlStore {
    /// Follows a change of state through the subscription's deliveries, a step at a time. If the
    /// process dies half-way, the sender settles the pending rest as it meets them.
    async fn move_deliveries(
        &self,
        subscription: &str,
        change: &SubscriptionChange,
        now: Timestamp,
    ) -> Result<(), Error> {
        use DeliveryState::{Cancelled, Failed, Held, Pending};
        let (to, from, since): (_, &[_], _) = match *change {
            SubscriptionChange::Revoke => (Cancelled, &[Held], Timestamp::UNIX_EPOCH),
            SubscriptionChange::Disable => (Held, &[], now),
            SubscriptionChange::Recover { since } => (Pending, &[Failed, Held], since),
            _ => return Ok(()),
        };
        let mut more = to != Pending;
        while more {
            more = transact!(self, |conn| {
                deliveries::dequeue_some(conn, subscription, to).await?
            });
        }
        for &from in from {
            let walk = Move {
                subscription,
                from,
                to,
                since,
            };
            let mut cursor = Some(String::new());
            while let Some(after) = cursor {
                cursor = transact!(self, |conn| walk.step(conn, &after, now).await?);
            }
        }
        Ok(())
    }
}
