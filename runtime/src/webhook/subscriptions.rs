//! Managing subscriptions.

use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Hooks;
use super::credentials::{Credentials, Overlap, Signing, generate};
use super::emit::check_key;
use crate::lang::phrase;
use crate::store::{
    Health, Lane, Paged, Paging, Subscription, SubscriptionChange, SubscriptionSecrets,
    SubscriptionState, new_id,
};
use crate::{Admin, Error, Secret, net};

const OVERLAP: Duration = Duration::from_hours(24);
const LABEL_LIMIT: usize = 200;

/// A subscription to make.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSubscription {
    /// Where deliveries go. A user name and password in it are sealed, and sent as basic
    /// authentication.
    pub url: String,
    /// A name for people.
    pub label: Option<String>,
    /// The events to listen to; none means all.
    pub events: Option<Vec<String>>,
    /// How deliveries are signed.
    pub signing: Option<Signing>,
    /// Whose events it gets. A tenant manager's subscriptions are always their own tenant's.
    pub tenant: Option<String>,
}

impl NewSubscription {
    /// A subscription of `url` to every event.
    pub fn to(url: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            ..Self::default()
        }
    }
}

impl Hooks {
    /// Checks the address, and stores the subscription.
    pub async fn subscribe(
        &self,
        admin: &Admin,
        new: NewSubscription,
    ) -> Result<Credentials, Error> {
        let tenant = new.tenant.as_deref().map(str::trim).or(admin.tenant());
        if !admin.manages(tenant) {
            return Err(Error::Forbidden);
        }
        check_key("tenant", tenant)?;
        let label = new.label.as_deref().unwrap_or_default().trim();
        if label.chars().count() > LABEL_LIMIT {
            return Err(Error::Invalid(phrase!(
                "the label is longer than {LABEL_LIMIT} characters",
                "o nome tem mais de {LABEL_LIMIT} caracteres"
            )));
        }
        let events = self.declared(&new.events.unwrap_or_default())?;
        let url = net::parse_url(&new.url)?;
        self.0.guard.check(&url).await?;
        let mut shown = url.clone();
        let _ = shown.set_username("").and(shown.set_password(None));

        let (app, id) = (self.app(), new_id("sub"));
        let (secret, credentials) = generate(&id, new.signing.unwrap_or_default());
        let subscription = Subscription {
            secrets: SubscriptionSecrets {
                current: app.keys().seal(&id, &secret),
                previous: None,
                url: (shown != url).then(|| app.keys().seal(&id, &Secret::new(url.as_str()))),
            },
            id,
            tenant: tenant.map(str::to_owned),
            url: shown.into(),
            label: label.to_owned(),
            events,
            state: SubscriptionState::Active,
            created: app.clock().now(),
            failing_since: None,
            public_key: credentials.public_key.clone(),
            overlap_until: None,
        };
        app.store().add_subscription(&subscription).await?;
        admin.actor().audit("subscribe", &subscription.id);
        Ok(credentials)
    }

    /// Reads a subscription.
    pub async fn subscription(&self, admin: &Admin, id: &str) -> Result<Subscription, Error> {
        let found = self.app().store().subscription(id.trim()).await?;
        let managed = found.filter(|found| admin.manages(found.tenant.as_deref()));
        managed.ok_or(Error::NotFound)
    }

    /// Lists subscriptions, revoked ones included.
    pub async fn subscriptions(
        &self,
        admin: &Admin,
        paging: &Paging,
    ) -> Result<Paged<Subscription>, Error> {
        self.app()
            .store()
            .subscriptions(admin.tenant(), paging)
            .await
    }

    /// How each of `subscriptions` did in its last 20 attempts, if it had any.
    pub async fn health(
        &self,
        subscriptions: &[Subscription],
    ) -> Result<Vec<Option<Health>>, Error> {
        let ids: Vec<_> = subscriptions.iter().map(|each| each.id.as_str()).collect();
        self.app().store().health(&ids).await
    }

    /// Ends a subscription for good, and cancels its waiting deliveries. Its history stays.
    pub async fn revoke(&self, admin: &Admin, id: &str) -> Result<(), Error> {
        let subscription = self.subscription(admin, id).await?;
        if subscription.state == SubscriptionState::Revoked {
            return Ok(());
        }
        let change = SubscriptionChange::Revoke;
        self.change(admin, "revoke", &subscription, change).await
    }

    /// Gives a subscription a new secret or key. Only the one that it replaces can overlap with it.
    pub async fn rotate(
        &self,
        admin: &Admin,
        id: &str,
        overlap: Overlap,
    ) -> Result<Credentials, Error> {
        let subscription = self.subscription(admin, id).await?;
        let (secret, credentials) = generate(&subscription.id, Signing::of(&subscription));
        let change = SubscriptionChange::Rotate {
            secret: self.app().keys().seal(&subscription.id, &secret),
            public_key: credentials.public_key.clone(),
            overlap_until: (overlap == Overlap::Day).then(|| self.app().clock().now() + OVERLAP),
        };
        self.change(admin, "rotate", &subscription, change).await?;
        Ok(credentials)
    }

    /// Stops signing with the secret before the last rotation.
    pub async fn end_overlap(&self, admin: &Admin, id: &str) -> Result<(), Error> {
        let subscription = self.subscription(admin, id).await?;
        let change = SubscriptionChange::EndOverlap;
        self.change(admin, "end_overlap", &subscription, change)
            .await
    }

    /// Enables a subscription, and sends its failed and held deliveries that were made at or after
    /// `since` (with none, all of them). They keep their ids, and start the schedule again.
    pub async fn recover(
        &self,
        admin: &Admin,
        id: &str,
        since: Option<Timestamp>,
    ) -> Result<(), Error> {
        let subscription = self.subscription(admin, id).await?;
        let since = since.unwrap_or(Timestamp::UNIX_EPOCH);
        let change = SubscriptionChange::Recover { since };
        self.change(admin, "recover", &subscription, change).await?;
        self.app()
            .queue()
            .wake([Lane::of_subscription(&subscription.id)]);
        Ok(())
    }

    async fn change(
        &self,
        admin: &Admin,
        action: &'static str,
        subscription: &Subscription,
        change: SubscriptionChange,
    ) -> Result<(), Error> {
        let (app, id, actor) = (
            self.app().clone(),
            subscription.id.clone(),
            admin.actor().clone(),
        );
        // Moving a large backlog takes many commits, which must not end with the request.
        let applied = tokio::spawn(async move {
            let now = app.clock().now();
            if !app.store().change_subscription(&id, &change, now).await? {
                return Err(revoked());
            }
            actor.audit(action, &id);
            Ok(())
        });
        applied.await.map_err(Error::other)?
    }

    /// The declared names of `typed`, each once.
    fn declared(&self, typed: &[String]) -> Result<Vec<String>, Error> {
        let mut names = Vec::new();
        for typed in typed {
            let found = self.events().find(typed);
            let name = found.map_err(|unknown| Error::Invalid(unknown.reason()))?;
            if !names.iter().any(|earlier| earlier == name) {
                names.push(name.to_owned());
            }
        }
        Ok(names)
    }
}

pub(super) fn revoked() -> Error {
    Error::Invalid(phrase!(
        "the subscription is revoked",
        "a inscrição foi revogada"
    ))
}

/// Reads the time to recover from: RFC 3339, a date with or without a time (UTC), or Unix seconds.
pub fn parse_since(text: &str) -> Result<Timestamp, Error> {
    let text = text.trim();
    let in_utc = || {
        TimeZone::UTC
            .to_timestamp(text.parse::<DateTime>().ok()?)
            .ok()
    };
    let seconds = || Timestamp::from_second(text.parse().ok()?).ok();
    let time = text.parse().ok().or_else(in_utc).or_else(seconds);
    time.ok_or_else(|| {
        Error::Invalid(phrase!(
            "`{text}` is not a time, such as 2027-01-31T09:00:00Z",
            "`{text}` não é um horário, como 2027-01-31T09:00:00Z"
        ))
    })
}
