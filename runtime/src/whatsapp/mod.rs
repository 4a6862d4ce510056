//! The WhatsApp Cloud API: its webhook as a provider of the inbox, and a client.
//!
//! It uses two connections: `whatsapp` (the access token, and a base URL that ends in the phone
//! number's id) and `whatsapp-webhook` (the app secret).

mod client;
mod error;
mod media;
mod parse;
mod template;
mod update;
mod webhook;

use std::sync::Arc;

pub use self::client::{Client, Sent};
pub use self::error::{Error, Fault};
pub use self::media::Download;
pub use self::parse::parse;
pub use self::template::Template;
pub use self::update::{Change, Contact, Location, Media, Message, Status, Update};
pub use self::webhook::{WHATSAPP, verify_token};
use crate::connections::Connections;
use crate::inbox::{self, Event, GiveUp};
use crate::{AnyError, App, Result};

/// Has the three handlers run for WhatsApp's updates, as [`inbox::install`] describes, and provides
/// a [`Client`].
///
/// One sender's messages reach `on_message` one at a time, in order of arrival; one that has failed
/// for a minute stops holding up the rest. Statuses and changes come in no order.
///
/// The client that a handler gets is tied to the number at which the update arrived, and refuses to
/// send from any other. When a handler returns [`Error::OtherNumber`] or [`Error::Unconfirmed`], its
/// entry is dead at once: a retry would fail again, or might send the same message twice.
pub fn install<M, S, C>(
    app: &mut App,
    on_message: impl Fn(App, Client, Message) -> M + Send + Sync + 'static,
    on_status: impl Fn(App, Client, Status) -> S + Send + Sync + 'static,
    on_change: impl Fn(App, Client, Change) -> C + Send + Sync + 'static,
) -> Result<(), crate::Error>
where
    M: Future<Output = Result<()>> + Send + 'static,
    S: Future<Output = Result<()>> + Send + 'static,
    C: Future<Output = Result<()>> + Send + 'static,
{
    Connections::of(app).need(client::need());
    let client = Client::new(app);
    app.provide(client.clone());
    let shared = Arc::new((client, on_message, on_status, on_change));
    inbox::install(app, WHATSAPP, move |app, event: Event| {
        let shared = Arc::clone(&shared);
        async move {
            let (client, on_message, on_status, on_change) = &*shared;
            let update = webhook::stored(&event)?;
            let client = client.at(update.phone_number_id());
            let handled = match update {
                Update::Message(message) => on_message(app, client, *message).await,
                Update::Status(status) => on_status(app, client, *status).await,
                Update::Change(change) => on_change(app, client, change).await,
            };
            handled.map_err(unless_hopeless)
        }
    })
}

fn unless_hopeless(error: AnyError) -> AnyError {
    match error.downcast_ref() {
        Some(Error::OtherNumber { .. } | Error::Unconfirmed(_)) => GiveUp(error.to_string()).into(),
        _ => error,
    }
}
