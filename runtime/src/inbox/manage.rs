//! What an operator does with the inbox: list, read, replay, and in dev send a sample.

use axum::body::Body;
use axum::extract::Request;
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde_json::value::RawValue;

use super::sample::SampleSecret;
use super::{Detail, Entry, Event, Filter, Inbox, Replayed, State, Try};
use crate::lang::phrase;
use crate::secret::random_bytes;
use crate::store::{InboxFilter, Paged, Paging, new_id};
use crate::{Error, Operator, Secret};

/// Entries replayed in one commit.
const REPLAY_STEP: usize = 500;

impl Inbox {
    /// Lists entries, the newest first.
    pub async fn list(
        &self,
        _: &Operator,
        filter: &Filter,
        paging: &Paging,
    ) -> Result<Paged<Entry>, Error> {
        let trimmed = |text: &Option<String>| {
            let text = text.as_deref().map(str::trim);
            text.filter(|text| !text.is_empty()).map(str::to_owned)
        };
        let filter = InboxFilter {
            provider: trimmed(&filter.provider).map(|name| name.to_ascii_lowercase()),
            event_type: trimmed(&filter.event_type),
            state: filter.state,
        };
        let page = self.0.app.store().inbox_entries(&filter, paging).await?;
        Ok(page.map(Entry::from))
    }

    /// Reads one entry.
    pub async fn get(&self, _: &Operator, id: &str) -> Result<Detail, Error> {
        let store = self.0.app.store();
        let (entry, body) = store.inbox_entry(id).await?.ok_or(Error::NotFound)?;
        let attempts = store.attempts(id).await?;
        Ok(Detail {
            data: match entry.size {
                Some(_) => Event::new(entry.clone(), body).data(),
                None => RawValue::NULL.to_owned(),
            },
            entry: entry.into(),
            attempts: attempts.into_iter().map(Try::from).collect(),
        })
    }

    /// Runs the handler again for an entry that is done or dead, with a full set of retries. An
    /// entry that is waiting for a retry is tried now.
    pub async fn replay(&self, by: &Operator, id: &str) -> Result<Replayed, Error> {
        if self.queue_again(&[id]).await? == 0 {
            let stored = self.0.app.store().inbox_entry(id).await?;
            let (entry, _) = stored.ok_or(Error::NotFound)?;
            if entry.size.is_none() {
                return Err(Error::Invalid(phrase!(
                    "retention has deleted this event's data",
                    "a retenção apagou os dados deste evento"
                )));
            }
        }
        by.actor().audit("inbox.replay", id);
        Ok(Replayed { id: id.to_owned() })
    }

    /// Replays every dead entry of the filter's provider and type, the oldest first, and says how
    /// many there were.
    pub async fn replay_dead(&self, by: &Operator, filter: &Filter) -> Result<usize, Error> {
        let filter = Filter {
            state: Some(State::Dead),
            ..filter.clone()
        };
        let (mut ids, mut cursor) = (Vec::new(), Some(String::new()));
        while cursor.is_some() {
            let limit = Some(usize::MAX);
            let page = self.list(by, &filter, &Paging { limit, cursor }).await?;
            ids.extend(page.items.into_iter().map(|entry| entry.id));
            cursor = page.next;
        }
        let subject = filter.provider.as_deref().unwrap_or("all");
        by.actor().audit("inbox.replay_dead", subject);
        let oldest_first: Vec<_> = ids.iter().rev().map(String::as_str).collect();
        for step in oldest_first.chunks(REPLAY_STEP) {
            self.queue_again(step).await?;
        }
        Ok(ids.len())
    }

    /// In dev, sends a made-up event of `provider` through its route, signed with its secret or,
    /// while there is none, with one made up for this request.
    pub async fn send_sample(&self, by: &Operator, provider: &str) -> Result<(), Error> {
        let app = &self.0.app;
        let intake = self.intake(provider).ok().filter(|_| app.is_dev());
        let intake = intake.ok_or(Error::NotFound)?;
        let (provider, now) = (intake.provider, app.clock().now());
        let sample = provider.sample.ok_or(Error::NotFound)?(&new_id("sample"), now);
        let sign = |secret: &Secret| sample.clone().signed(&provider.scheme, secret, now).ok();

        let mut request = Request::post(provider.path());
        let saved = intake.secrets.current().await?;
        let signed = saved.first().and_then(sign).unwrap_or_else(|| {
            let secret = Secret::from(STANDARD.encode(random_bytes::<32>()));
            let signed = sign(&secret).expect("base64 serves every scheme as a secret");
            request = std::mem::take(&mut request).extension(SampleSecret(secret));
            signed
        });
        let request = request.body(Body::from(signed.body));
        let mut request = request.expect("a provider's name makes a path");
        *request.headers_mut() = signed.headers;

        by.actor().audit("inbox.sample", provider.name);
        let (status, path) = (app.call(request).await?.status(), provider.path());
        status.is_success().then_some(()).ok_or_else(|| {
            Error::Invalid(phrase!(
                "{path} answered the sample with {status}",
                "{path} respondeu ao exemplo com {status}"
            ))
        })
    }

    async fn queue_again(&self, ids: &[&str]) -> Result<usize, Error> {
        let app = &self.0.app;
        let lanes = app.store().replay(ids, app.clock().now()).await?;
        let count = lanes.len();
        app.queue().wake(lanes);
        Ok(count)
    }
}
