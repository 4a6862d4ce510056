//! An endpoint that the app serves itself in dev, so that a first delivery needs no receiver.

use axum::extract::Request;
use axum::routing::post;

use crate::signature::{HEADER_ID, verify};
use crate::{App, Error, Kind, Route};

pub(crate) const PATH: &str = "/_trilha/practice";

pub(super) fn route() -> Route {
    Route::endpoint(PATH, post(receive)).kind(Kind::Api)
}

async fn receive(app: App, request: Request) -> Result<String, Error> {
    let id = request
        .headers()
        .get(HEADER_ID)
        .and_then(|id| id.to_str().ok());
    let delivery = app.store().delivery(id.unwrap_or_default()).await?;
    let delivery = delivery.ok_or(Error::Signature)?;
    let subscription = app.store().subscription(&delivery.subscription).await?;
    let subscription = subscription.ok_or(Error::Signature)?;
    let secret = app
        .keys()
        .open(&subscription.id, &subscription.secrets.current)?;
    let (event, size) = (
        delivery.event,
        verify(request, secret.reveal()).await?.len(),
    );
    Ok(app.lang().pick(
        format!("Signature verified: {event}, {size} bytes."),
        format!("Assinatura verificada: {event}, {size} bytes."),
    ))
}
