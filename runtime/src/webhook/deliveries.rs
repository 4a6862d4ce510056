//! Reading deliveries, and making them by hand: retry and ping.

use bytes::Bytes;

use super::Hooks;
use super::subscriptions::revoked;
use crate::lang::phrase;
use crate::store::{
    Attempt, Delivery, DeliveryFilter, Lane, NewEvent, Paged, Paging, Subscription,
    SubscriptionState, new_id,
};
use crate::{Admin, Error};

/// A delivery, with what was sent and what came back.
#[derive(Debug, Clone)]
pub struct DeliveryDetail {
    /// The delivery.
    pub delivery: Delivery,
    /// The bytes that are sent.
    pub payload: Bytes,
    /// Its attempts, oldest first.
    pub attempts: Vec<Attempt>,
}

impl Hooks {
    /// Lists deliveries. A tenant manager sees their tenant's, whatever the filter says.
    pub async fn deliveries(
        &self,
        admin: &Admin,
        mut filter: DeliveryFilter,
        paging: &Paging,
    ) -> Result<Paged<Delivery>, Error> {
        if let Some(own) = admin.tenant() {
            filter.tenant = Some(own.to_owned());
        }
        self.app().store().deliveries(&filter, paging).await
    }

    /// Reads a delivery, with its payload and attempts.
    pub async fn delivery(&self, admin: &Admin, id: &str) -> Result<DeliveryDetail, Error> {
        let (delivery, event) = self.delivery_and_event(admin, id).await?;
        Ok(DeliveryDetail {
            attempts: self.app().store().attempts(&delivery.id).await?,
            payload: event.payload,
            delivery,
        })
    }

    /// Sends a delivery's bytes again, as a new delivery that points to it. Returns the new id.
    pub async fn retry(&self, admin: &Admin, delivery: &str) -> Result<String, Error> {
        let (delivery, event) = self.delivery_and_event(admin, delivery).await?;
        let subscription = self.subscription(admin, &delivery.subscription).await?;
        let id = self
            .deliver(&event, &subscription, Some(&delivery.id))
            .await?;
        admin.actor().audit("retry", &delivery.id);
        Ok(id)
    }

    /// Sends the event `ping` to one subscription, the way any event goes. Returns the delivery's id.
    pub async fn ping(&self, admin: &Admin, subscription: &str) -> Result<String, Error> {
        let subscription = self.subscription(admin, subscription).await?;
        let payload = serde_json::json!({
            "type": "ping",
            "subscription": subscription.id,
            "timestamp": self.app().clock().now(),
        });
        let event = NewEvent {
            id: new_id("evt"),
            tenant: subscription.tenant.clone(),
            name: "ping".to_owned(),
            payload: payload.to_string().into(),
            idempotency_key: None,
        };
        let id = self.deliver(&event, &subscription, None).await?;
        admin.actor().audit("ping", &subscription.id);
        Ok(id)
    }

    async fn delivery_and_event(
        &self,
        admin: &Admin,
        id: &str,
    ) -> Result<(Delivery, NewEvent), Error> {
        let store = self.app().store();
        let found = store.delivery(id.trim()).await?;
        let managed = found.filter(|found| admin.manages(found.tenant.as_deref()));
        let delivery = managed.ok_or(Error::NotFound)?;
        let event = store.event(&delivery.event_id).await?;
        Ok((delivery, event.ok_or(Error::NotFound)?))
    }

    async fn deliver(
        &self,
        event: &NewEvent,
        to: &Subscription,
        retry_of: Option<&str>,
    ) -> Result<String, Error> {
        match to.state {
            SubscriptionState::Active => {}
            SubscriptionState::Revoked => return Err(revoked()),
            SubscriptionState::Disabled => {
                return Err(Error::Invalid(phrase!(
                    "the subscription is disabled; recover it first",
                    "a inscrição está desativada; recupere-a antes"
                )));
            }
        }
        let app = self.app();
        let id = app
            .store()
            .add_delivery(event, to, retry_of, app.clock().now())
            .await?;
        app.queue().wake([Lane::of_subscription(&to.id)]);
        Ok(id)
    }
}
