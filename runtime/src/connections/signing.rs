//! A provider's signing secrets, without a read of the database for every request.

use std::sync::atomic::Ordering;
use std::sync::{Arc, RwLock};
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};

use super::{Connections, SIGNING_SUFFIX};
use crate::{Error, Secret};

/// How long a secret that another replica has withdrawn may still be accepted here.
const TRUSTED_FOR: SignedDuration = SignedDuration::from_millis(100);
const TURN_TIMEOUT: Duration = Duration::from_secs(5);

/// The secrets that one provider may sign with: the current one, then any previous one.
pub(crate) struct SigningSecrets {
    connections: Connections,
    name: String,
    last: RwLock<Option<Read>>,
    /// Held during a read, so that a crowd of requests shares one.
    reading: tokio::sync::Mutex<()>,
}

struct Read {
    secrets: Arc<[Secret]>,
    begun: Instant,
    at: Timestamp,
    changes: u64,
}

impl SigningSecrets {
    pub(crate) fn new(connections: Connections, provider: &str) -> Self {
        Self {
            connections,
            name: [provider, SIGNING_SUFFIX].concat(),
            last: RwLock::default(),
            reading: tokio::sync::Mutex::default(),
        }
    }

    /// The name of their connection.
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// As they were a moment ago: good enough to accept a request, but not to refuse one.
    pub(crate) async fn recent(&self) -> Result<Arc<[Secret]>, Error> {
        let shared = &self.connections.0;
        let now = shared.app.clock().now();
        let changes = shared.changes.load(Ordering::SeqCst);
        self.read_unless(|read| {
            read.changes == changes && now.duration_since(read.at).abs() < TRUSTED_FOR
        })
        .await
    }

    /// As they are now.
    pub(crate) async fn current(&self) -> Result<Arc<[Secret]>, Error> {
        let asked = Instant::now();
        self.read_unless(|read| read.begun > asked).await
    }

    async fn read_unless(&self, serves: impl Fn(&Read) -> bool) -> Result<Arc<[Secret]>, Error> {
        let remembered = || {
            let last = self.last.read().expect("never poisoned");
            let read = last.as_ref().filter(|read| serves(read))?;
            Some(Arc::clone(&read.secrets))
        };
        if let Some(secrets) = remembered() {
            return Ok(secrets);
        }
        // When the database hangs, each waiter would otherwise sit through every other's timeout.
        let turn = tokio::time::timeout(TURN_TIMEOUT, self.reading.lock());
        let slow = |_| Error::Storage("the database did not answer in time".into());
        let _turn = turn.await.map_err(slow)?;
        if let Some(secrets) = remembered() {
            return Ok(secrets);
        }
        let read = self.read().await?;
        let secrets = Arc::clone(&read.secrets);
        *self.last.write().expect("never poisoned") = Some(read);
        Ok(secrets)
    }

    async fn read(&self) -> Result<Read, Error> {
        let (app, changes) = (&self.connections.0.app, &self.connections.0.changes);
        let (begun, at) = (Instant::now(), app.clock().now());
        let changes = changes.load(Ordering::SeqCst);
        let stored = app.store().connection(&self.name).await?;
        let sealed = stored.into_iter().flat_map(|stored| {
            let overlaps = stored.overlap_until.is_some_and(|until| at < until);
            [stored.secret, stored.previous_secret.filter(|_| overlaps)]
        });
        let secrets = sealed.flatten().map(|it| app.keys().open(&self.name, &it));
        Ok(Read {
            secrets: secrets.collect::<Result<_, _>>()?,
            begun,
            at,
            changes,
        })
    }
}
