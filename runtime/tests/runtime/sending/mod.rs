//! Sending, on every engine.

mod browser;
mod delivery;
mod destinations;
mod fairness;
mod faults;
mod history;
mod lifecycle;
mod replicas;
mod retries;
mod rotation;
mod screen;
mod tenants;
mod transactions;

use std::ops::Deref;

use axum::routing::get;
use trilha::testing::{Receiver, TestApp, TestOptions};
use trilha::ui::webhooks::{Action, Listing, Panel, Screen};
use trilha::webhook::{
    Credentials, Delivery, DeliveryDetail, DeliveryFilter, DeliveryState, Hooks, NewSubscription,
    Options, Paging,
};
use trilha::{Actor, Admin, Route, Site};

use crate::support::Database;

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Paid {
    order: usize,
}

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Refunded;

trilha::events! { "order.paid" => Paid, "order.refunded" => Refunded }

fn admin() -> Admin {
    Admin::operator("tester")
}

fn panel(listing: Listing) -> Panel {
    Panel {
        subscriptions: listing.subscriptions.into_iter().map(Into::into).collect(),
        deliveries: listing.deliveries.into_iter().map(Into::into).collect(),
        ..Panel::default()
    }
}

fn screen(path: &str, panel: fn(Listing) -> Panel) -> Route {
    let show = async move |admin: Admin, screen: Screen| screen.show(&admin, panel).await;
    let submit = async move |admin: Admin, screen: Screen, action: Action| {
        screen.submit(&admin, action, panel).await
    };
    Route::page(path, get(show).post(submit))
}

fn site(options: Options) -> Site {
    let mut site = crate::support::site(|app| Hooks::setup(app, events(), options).map(drop));
    site.add(screen("/webhooks", panel));
    site
}

/// An app that sends.
struct Sender {
    app: TestApp,
    hooks: Hooks,
}

impl Deref for Sender {
    type Target = TestApp;

    fn deref(&self) -> &TestApp {
        &self.app
    }
}

impl Sender {
    async fn start(settings: TestOptions, site: Site) -> Self {
        let app = settings.start(site).await;
        let hooks = app.provided();
        Self { app, hooks }
    }

    async fn on(db: &Database) -> Self {
        Self::start(db.options(), site(Options::default())).await
    }

    /// A sender, a receiver, and the credentials of the subscription between them.
    async fn subscribed(db: &Database) -> (Self, Receiver, Credentials) {
        let sender = Self::on(db).await;
        let (receiver, credentials) = sender.receiver().await;
        (sender, receiver, credentials)
    }

    async fn receiver(&self) -> (Receiver, Credentials) {
        self.receiver_with(NewSubscription::default()).await
    }

    async fn receiver_with(&self, new: NewSubscription) -> (Receiver, Credentials) {
        let receiver = Receiver::start().await;
        let new = NewSubscription {
            url: receiver.url(),
            ..new
        };
        (receiver, self.hooks.subscribe(&admin(), new).await.unwrap())
    }

    async fn emit(&self, order: usize) -> String {
        self.hooks
            .emit(&Actor::system(), &Paid { order })
            .await
            .unwrap()
    }

    async fn emit_and_settle(&self, order: usize) {
        self.emit(order).await;
        self.settle().await;
    }

    async fn emit_many(&self, count: usize) {
        futures_util::future::join_all((0..count).map(|order| self.emit(order))).await;
    }

    /// Up to 1,000, newest first.
    async fn deliveries(&self) -> Vec<Delivery> {
        let paging = Paging {
            limit: Some(1000),
            cursor: None,
        };
        let page = self
            .hooks
            .deliveries(&admin(), DeliveryFilter::default(), &paging)
            .await;
        page.unwrap().items
    }

    async fn states(&self) -> Vec<DeliveryState> {
        self.deliveries()
            .await
            .iter()
            .map(|delivery| delivery.state)
            .collect()
    }

    async fn newest(&self) -> DeliveryDetail {
        let id = &self.deliveries().await[0].id;
        self.hooks.delivery(&admin(), id).await.unwrap()
    }

    async fn stop(self) {
        self.app.stop().await;
    }
}

fn secret(credentials: &Credentials) -> &str {
    credentials.secret.as_ref().unwrap().reveal()
}

/// Makes `receiver` keep every request waiting until the returned switch is set to true.
fn hang(receiver: &Receiver) -> tokio::sync::watch::Sender<bool> {
    let (release, released) = tokio::sync::watch::channel(false);
    receiver.answer_with(move || {
        let mut released = released.clone();
        async move { drop(released.wait_for(|go| *go).await) }
    });
    release
}
