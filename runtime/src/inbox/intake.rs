//! From one provider's request to its answer.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use axum::extract::Request;
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;

use super::body::Memory;
use super::event::sha256_hex;
use super::handoff::Handoff;
use super::metrics::Meters;
use super::refusals::Tally;
use super::sample::SampleSecret;
use super::{Cause, Event, Incoming, Item, Provider, Reading};
use crate::connections::SigningSecrets;
use crate::store::{Arrival, Lane, new_id};
use crate::{App, Error, Secret};

/// Ids, types and lanes are index keys, and one that is too long would fail a shared commit.
const KEY_LIMIT: usize = 200;
const HEADER_LIMIT: usize = 1024;

pub(super) struct Intake {
    pub(super) provider: Provider,
    pub(super) secrets: SigningSecrets,
    pub(super) meters: Meters,
    pub(super) handoff: Handoff,
    pub(super) refusals: Tally,
}

impl Intake {
    pub(super) async fn receive(&self, app: &App, memory: &Memory, request: Request) -> Response {
        self.accept(app, memory, request)
            .await
            .unwrap_or_else(|cause| {
                self.count(app, cause);
                cause.error(&self.provider).into_response()
            })
    }

    async fn accept(
        &self,
        app: &App,
        memory: &Memory,
        request: Request,
    ) -> Result<Response, Cause> {
        let (begun, now) = (Instant::now(), app.clock().now());
        let (head, body) = request.into_parts();
        let (body, _charge) = memory.read(body, self.provider.limit).await?;
        if let Some(answer) = self.authenticate(&head, &body, now).await? {
            if answer.status().is_client_error() {
                self.count(app, Cause::Handshake);
            }
            return Ok(answer);
        }
        let incoming = Incoming::new(head.headers, body);
        match (self.provider.read)(&incoming)? {
            Reading::Answer(text) => return Ok(text.into_response()),
            Reading::Events(items) => self.store(app, incoming, items, now).await?,
        }
        self.meters.persisted(begun.elapsed());
        // Slack shows a command's user whatever the body holds.
        Ok(StatusCode::OK.into_response())
    }

    /// Checks the signature, unless the request is a handshake, whose answer it returns.
    async fn authenticate(
        &self,
        head: &Parts,
        body: &[u8],
        now: Timestamp,
    ) -> Result<Option<Response>, Cause> {
        if let Some(SampleSecret(secret)) = head.extensions.get() {
            return self.check(std::slice::from_ref(secret), head, body, now);
        }
        let recent = self.secrets.recent().await.map_err(storage_failed)?;
        let verdict = self.check(&recent, head, body, now);
        if matches!(verdict, Ok(None) | Err(Cause::MissingHeader | Cause::Stale)) {
            return verdict;
        }
        // Another replica may have saved the right secret a moment ago.
        let current: Arc<[Secret]> = self.secrets.current().await.map_err(storage_failed)?;
        if current == recent {
            return verdict;
        }
        self.check(&current, head, body, now)
    }

    fn check(
        &self,
        secrets: &[Secret],
        head: &Parts,
        body: &[u8],
        now: Timestamp,
    ) -> Result<Option<Response>, Cause> {
        let (current, previous) = secrets.split_first().ok_or(Cause::NoSecret)?;
        let handshake = self.provider.handshake;
        if let Some(answer) = handshake.and_then(|answer| answer(head, body, secrets)) {
            return Ok(Some(answer));
        }
        if head.method != Method::POST {
            return Ok(Some(StatusCode::METHOD_NOT_ALLOWED.into_response()));
        }
        let verify = |secret| (self.provider.scheme).verify(secret, &head.headers, body, now);
        match verify(current) {
            Err(refusal) if previous.iter().all(|old| verify(old).is_err()) => Err(refusal.into()),
            _ => Ok(None),
        }
    }

    async fn store(
        &self,
        app: &App,
        incoming: Incoming,
        items: Vec<Item>,
        now: Timestamp,
    ) -> Result<(), Cause> {
        let (name, context) = (self.provider.name, self.context(&incoming));
        let signed_at = self.signed_time(&incoming);
        self.meters.sized(incoming.body.len());
        let (mut arrivals, mut facts) = (Vec::with_capacity(items.len()), Vec::new());
        for item in items {
            let event_type = bounded(item.event_type);
            facts.push((event_type.clone(), item.at.or(signed_at)));
            arrivals.push(Arrival {
                id: new_id("inb"),
                provider: name.to_owned(),
                event_id: bounded(item.id),
                // A lane for each type, so that a handler that fails on one does not slow the rest.
                lane: match item.order {
                    Some(key) => Lane::ordered(name, &bounded(key)),
                    None => Lane::unordered(name, &event_type),
                },
                event_type,
                context: context.clone(),
                body: item.body.unwrap_or_else(|| incoming.body.clone()),
            });
        }
        drop(incoming);
        if arrivals.is_empty() {
            return Ok(());
        }
        for arrival in &arrivals {
            self.handoff.keep(Event::arriving(arrival, now));
        }
        let fresh = app.queue().receive(arrivals).await;
        for ((event_type, at), is_new) in facts.iter().zip(fresh.map_err(storage_failed)?) {
            match is_new {
                true => (self.meters).received(event_type, at.map(|at| now.duration_since(at))),
                false => self.meters.repeated(),
            }
        }
        Ok(())
    }

    /// The headers that the handler needs, as JSON, or nothing.
    fn context(&self, incoming: &Incoming) -> String {
        let form = incoming.is_form().then_some(&"content-type");
        let kept = self.provider.headers.iter().chain(form);
        let kept = kept.filter_map(|name| {
            let mut value = incoming.header(name)?;
            value.truncate(HEADER_LIMIT);
            Some((name.to_ascii_lowercase(), value))
        });
        match BTreeMap::from_iter(kept) {
            kept if kept.is_empty() => String::new(),
            kept => serde_json::to_string(&kept).expect("text is JSON"),
        }
    }

    fn signed_time(&self, incoming: &Incoming) -> Option<Timestamp> {
        let source = self.provider.scheme.timestamp?;
        let seconds = source.values(&incoming.headers).next()?.parse().ok()?;
        Timestamp::from_second(seconds).ok()
    }

    fn count(&self, app: &App, cause: Cause) {
        self.meters.refused(cause);
        let count = self.refusals.add(cause, app.clock().now());
        // Anyone can cause a refusal, so a flood of them must not become a flood of lines.
        if count.is_power_of_two() {
            let (provider, cause) = (self.provider.name, cause.as_str());
            tracing::warn!(provider, cause, this_hour = count, "refused a webhook");
        }
    }
}

fn storage_failed(error: Error) -> Cause {
    tracing::error!(%error, "could not take a webhook in");
    Cause::Storage
}

/// The key itself or, if the store could not keep it as it is, its start and its hash.
fn bounded(key: String) -> String {
    if key.len() <= KEY_LIMIT && !key.contains('\0') {
        return key;
    }
    let start = key[..key.floor_char_boundary(KEY_LIMIT - 65)].replace('\0', "");
    format!("{start}#{}", sha256_hex(key.as_bytes()))
}
