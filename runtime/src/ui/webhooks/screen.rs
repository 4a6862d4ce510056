//! One request to the screen: reading what it asks for, and answering it.

use std::collections::HashMap;
use std::time::Duration;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::response::Response;

use super::draw::{Detail, Place, View, report};
use super::{Action, Listing, Panel};
use crate::api::Query;
use crate::html::{Tone, link_with};
use crate::lang::phrase;
use crate::store::{DeliveryFilter, Paging};
use crate::ui::visit::Visit;
use crate::webhook::Hooks;
use crate::{Admin, Error};

const SUBSCRIPTIONS_A_PAGE: usize = 15;
const DELIVERIES_A_PAGE: usize = 25;

/// A request to the screen, as an extractor.
pub struct Screen {
    hooks: Hooks,
    place: Place,
    visit: Visit,
}

impl<S: Send + Sync> FromRequestParts<S> for Screen {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Error> {
        Ok(Self {
            hooks: Hooks::from_request_parts(parts, state).await?,
            place: Query::from_request_parts(parts, state).await?.0,
            visit: Visit::of(parts).await?,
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
        Ok(self.draw(admin, &self.view(admin, panel).await?, None))
    }

    /// Answers a POST: does the action and redirects, or answers 422 with the screen, the reason
    /// and the values that were typed.
    pub async fn submit(
        self,
        admin: &Admin,
        action: Action,
        panel: impl Fn(Listing) -> Panel,
    ) -> Result<Response, Error> {
        // Only the panel knows whether the screen is read-only.
        let performed = if panel(Listing::default()).read_only {
            let read_only = phrase!("this screen is read-only", "esta tela é só de leitura");
            Err(Error::Invalid(read_only))
        } else {
            action
                .perform(&self.hooks, admin, &self.visit.origin())
                .await
        };
        let (done, delivery) = match performed {
            Ok(performed) => performed,
            Err(error) if error.status().is_client_error() => {
                let mut view = self.view(admin, panel).await?;
                view.refused = Some(action);
                return Ok(self.draw(admin, &view, Some(&error)));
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
        let news = report(self.visit.app.lang(), &done);
        Ok(self.visit.done(admin, &query, Tone::Good, news))
    }

    fn draw(&self, admin: &Admin, view: &View<'_>, refusal: Option<&Error>) -> Response {
        let about = view.say(
            "Signed events, sent to each endpoint that subscribes and retried until it accepts them.",
            "Eventos assinados, enviados a cada endpoint inscrito e repetidos até que ele os aceite.",
        );
        self.visit
            .draw(admin, ("Webhooks", about), refusal, view.draw())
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
            health: HashMap::new(),
            next_subscriptions: None,
            next_deliveries: None,
            detail: None,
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
