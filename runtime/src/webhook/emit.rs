//! Emitting: an event goes to disk with its deliveries, and the caller moves on.

use std::borrow::Cow;

use bytes::Bytes;
use serde_json::value::RawValue;

use super::{Event, Hooks};
use crate::api::not_json;
use crate::body::without_bom;
use crate::lang::phrase;
use crate::store::{Conn, NewEvent, SqlStore, new_id};
use crate::{Actor, Error};

/// The largest payload, in bytes.
pub const PAYLOAD_LIMIT: usize = 1 << 20;
/// The longest tenant or idempotency key, in bytes.
const KEY_LIMIT: usize = 255;

/// An event that is about to be emitted. A reference to any [`Event`] turns into one.
#[derive(Debug)]
pub struct Emission {
    name: Cow<'static, str>,
    payload: Result<Bytes, Error>,
    idempotency_key: Option<String>,
}

impl<E: Event> From<&E> for Emission {
    fn from(event: &E) -> Self {
        let json = serde_json::to_vec(event).map_err(Error::other);
        Self {
            name: E::NAME.into(),
            payload: json.map(Bytes::from),
            idempotency_key: None,
        }
    }
}

impl Emission {
    /// JSON to be sent byte for byte, under a name that must be in the app's list.
    pub fn raw(name: impl Into<String>, json: impl Into<Bytes>) -> Self {
        let json: Bytes = json.into();
        let json = json.slice_ref(without_bom(&json));
        let checked = serde_json::from_slice::<&RawValue>(&json).map(drop);
        let payload = checked.map(|()| json).map_err(|error| not_json(&error));
        Self {
            name: name.into().into(),
            payload,
            idempotency_key: None,
        }
    }

    /// Makes a repeat harmless: a later event with this key, for the same tenant, is not stored,
    /// and gets the first one's id.
    pub fn idempotency_key(mut self, key: impl Into<String>) -> Self {
        self.idempotency_key = Some(key.into());
        self
    }
}

impl Hooks {
    /// Stores `event`, and a delivery for each subscription of the actor's tenant that listens to
    /// it. Returns its id once all that is on disk.
    ///
    /// It does not wait for the network, and its errors are never about a receiver.
    pub async fn emit(&self, actor: &Actor, event: impl Into<Emission>) -> Result<String, Error> {
        let (event, name) = self.prepare(actor, event.into())?;
        let id = self.app().queue().emit(event).await?;
        self.note(actor, name, &id);
        Ok(id)
    }

    /// Like [`emit`](Self::emit), but inside the caller's sqlx transaction (`&mut tx`) on the app's
    /// database: the event exists exactly if that commits, and is then sent at once.
    ///
    /// The audit line is written now, whether or not the transaction commits.
    pub async fn emit_in<'c>(
        &self,
        transaction: impl Into<Conn<'c>>,
        actor: &Actor,
        event: impl Into<Emission>,
    ) -> Result<String, Error> {
        let (event, name) = self.prepare(actor, event.into())?;
        let now = self.app().clock().now();
        let (id, lanes) = SqlStore::emit_in(transaction.into(), &event, now).await?;
        // On SQLite the caller holds the write lock, so the claim that this sets off waits for it.
        self.app().queue().wake(lanes);
        self.note(actor, name, &id);
        Ok(id)
    }

    fn prepare(&self, actor: &Actor, event: Emission) -> Result<(NewEvent, &'static str), Error> {
        let (name, payload) = (self.events().find(&event.name)?, event.payload?);
        if payload.len() > PAYLOAD_LIMIT {
            let limit = PAYLOAD_LIMIT;
            return Err(Error::TooLarge { limit });
        }
        check_key("tenant", actor.tenant.as_deref())?;
        check_key("Idempotency-Key", event.idempotency_key.as_deref())?;
        let event = NewEvent {
            id: new_id("evt"),
            tenant: actor.tenant.clone(),
            name: name.to_owned(),
            payload,
            idempotency_key: event.idempotency_key,
        };
        Ok((event, name))
    }

    fn note(&self, actor: &Actor, name: &str, id: &str) {
        self.0.emitted.with_label_values(&[name]).inc();
        actor.audit(&["emit ", name].concat(), id);
    }
}

/// An empty tenant would pass for none, and so reach subscriptions that are not its own.
pub(super) fn check_key(what: &str, key: Option<&str>) -> Result<(), Error> {
    match key {
        Some(key) if key.is_empty() || key.len() > KEY_LIMIT || key.contains('\0') => {
            Err(Error::Invalid(phrase!(
                "the {what} must be text of 1 to {KEY_LIMIT} bytes",
                "o valor de {what} precisa ser um texto de 1 a {KEY_LIMIT} bytes"
            )))
        }
        _ => Ok(()),
    }
}
