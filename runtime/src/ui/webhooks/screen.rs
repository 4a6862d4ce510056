//! One request to the screen: reading what it asks for, and answering it.

use std::collections::HashMap;
use std::time::Duration;

use axum::extract::{FromRequestParts, OriginalUri};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;

use super::action::Done;
use super::draw::{Detail, View};
use super::{Action, Listing, Panel};
use crate::api::Query;
use crate::html::link_with;
use crate::lang::phrase;
use crate::store::{DeliveryFilter, DeliveryState, Paging};
use crate::webhook::Hooks;
use crate::{Admin, Error};

const COOKIE: &str = "trilha_webhooks_done";
const COOKIE_LIFETIME: Duration = Duration::from_mins(1);
const SUBSCRIPTIONS_A_PAGE: usize = 15;
const DELIVERIES_A_PAGE: usize = 25;

/// The screen's query string.
#[derive(Debug, Default, Deserialize)]
pub(super) struct Place {
    /// Shows this delivery alone.
    pub(super) delivery: Option<String>,
    /// Manages this subscription, and lists its deliveries alone.
    pub(super) subscription: Option<String>,
    pub(super) state: Option<DeliveryState>,
    /// The cursor of the deliveries.
    pub(super) cursor: Option<String>,
    /// The cursor of the subscriptions.
    pub(super) endpoints: Option<String>,
}

/// A request to the screen, as an extractor.
pub struct Screen {
    hooks: Hooks,
    place: Place,
    address: Uri,
    headers: HeaderMap,
}

impl<S: Send + Sync> FromRequestParts<S> for Screen {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Error> {
        let Ok(OriginalUri(address)) = OriginalUri::from_request_parts(parts, state).await;
        Ok(Self {
            hooks: Hooks::from_request_parts(parts, state).await?,
            place: Query::from_request_parts(parts, state).await?.0,
            address,
            headers: parts.headers.clone(),
        })
    }
}

impl Screen {
    /// Answers a GET: reads what `admin` may see, and draws what `panel` makes of it.
    pub async fn show(
        self,
        admin: &Admin,
        panel: impl Fn(Listing) -> Panel,
    ) -> Result<Response, Error> {
        let app = self.hooks.app();
        let mut view = self.view(admin, panel).await?;
        let Some(cookie) = app.cookie(&self.headers, COOKIE) else {
            return Ok(view.draw());
        };
        // Only for whoever did it: another person may have signed in on this browser since.
        let done = serde_json::from_str::<(String, Done)>(cookie.reveal()).ok();
        view.done = done
            .filter(|(by, _)| *by == owner(admin))
            .map(|(_, done)| done);
        Ok(([app.set_cookie(COOKIE, "", Duration::ZERO)], view.draw()).into_response())
    }

    /// Answers a POST: does the action and redirects, or answers 422 with the screen, the reason
    /// and the values that were typed.
    pub async fn submit(
        self,
        admin: &Admin,
        action: Action,
        panel: impl Fn(Listing) -> Panel,
    ) -> Result<Response, Error> {
        let app = self.hooks.app();
        let performed = if panel(Listing::default()).read_only {
            let read_only = phrase!("this screen is read-only", "esta tela é só de leitura");
            Err(Error::Invalid(read_only))
        } else {
            action
                .perform(&self.hooks, admin, &app.origin(&self.headers))
                .await
        };
        let (done, delivery) = match performed {
            Ok(performed) => performed,
            Err(error) if error.status().is_client_error() => {
                let mut view = self.view(admin, panel).await?;
                view.refused = Some((action, error.reason()));
                return Ok((StatusCode::UNPROCESSABLE_ENTITY, view.draw()).into_response());
            }
            Err(error) => return Err(error),
        };
        let mut query = link_with(&[(
            "subscription",
            self.place.subscription.as_deref().unwrap_or_default(),
        )]);
        if let Some(delivery) = delivery {
            self.await_first_attempt(&delivery).await;
            if self.place.delivery.is_some() {
                query = link_with(&[("delivery", &delivery)]);
            }
        }
        let next = [self.address.path(), query.trim_end_matches('?')].concat();
        let done = serde_json::to_string(&(owner(admin), done));
        let done = done.map_err(Error::other)?;
        let cookie = app.set_cookie(COOKIE, &done, COOKIE_LIFETIME);
        Ok(([cookie], Redirect::to(&next)).into_response())
    }

    /// Waits a moment, so that the page which follows shows how a quick endpoint answered.
    async fn await_first_attempt(&self, id: &str) {
        for _ in 0..50 {
            match self.hooks.app().store().delivery(id).await {
                Ok(Some(delivery)) if delivery.attempt_count == 0 => {}
                _ => return,
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    async fn view(
        &self,
        admin: &Admin,
        panel: impl Fn(Listing) -> Panel,
    ) -> Result<View<'_>, Error> {
        let (hooks, place, app) = (&self.hooks, &self.place, self.hooks.app());
        let mut listing = Listing::default();
        let mut view = View {
            lang: app.lang(),
            now: app.clock().now(),
            place,
            panel: Panel::default(),
            events: hooks.events().iter().map(|kind| kind.name).collect(),
            is_operator: admin.tenant().is_none(),
            offers_practice: app.is_dev(),
            can_sign_out: app.has_session(&self.headers),
            health: HashMap::new(),
            next_subscriptions: None,
            next_deliveries: None,
            detail: None,
            done: None,
            refused: None,
        };
        if let Some(id) = &place.delivery {
            let found = hooks.delivery(admin, id).await?;
            listing.deliveries = vec![found.delivery];
            view.detail = Some(Detail {
                payload: found.payload,
                attempts: found.attempts,
            });
        } else {
            if let Some(id) = &place.subscription {
                listing.subscriptions = vec![hooks.subscription(admin, id).await?];
            } else {
                let paging = paging(SUBSCRIPTIONS_A_PAGE, &place.endpoints);
                let page = hooks.subscriptions(admin, &paging).await?;
                (listing.subscriptions, view.next_subscriptions) = (page.items, page.next);
            }
            let ids = listing.subscriptions.iter().map(|each| each.id.clone());
            view.health = ids
                .zip(hooks.health(&listing.subscriptions).await?)
                .collect();
            let filter = DeliveryFilter {
                tenant: None,
                subscription: place.subscription.clone(),
                state: place.state,
            };
            let paging = paging(DELIVERIES_A_PAGE, &place.cursor);
            let page = hooks.deliveries(admin, filter, &paging).await?;
            (listing.deliveries, view.next_deliveries) = (page.items, page.next);
        }
        view.panel = panel(listing);
        Ok(view)
    }
}

fn paging(limit: usize, cursor: &Option<String>) -> Paging {
    Paging {
        limit: Some(limit),
        cursor: cursor.clone(),
    }
}

fn owner(admin: &Admin) -> String {
    format!("{:?}", (&admin.actor().id, admin.tenant()))
}
