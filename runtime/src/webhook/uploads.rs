//! Bounds the memory of events that are being posted: large ones wait, unread, for their turn.
//!
//! Only operators post them, so the size that a body announces is believed. The inbox cannot do that.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::PAYLOAD_LIMIT;
use crate::Error;
use crate::body::{self, UNCHARGED};

const BUDGET: usize = 8 * PAYLOAD_LIMIT;
/// A client that stalls must not keep its share for ever.
const DEADLINE: Duration = Duration::from_secs(30);

pub(super) struct Uploads(Arc<Semaphore>);

impl Default for Uploads {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(BUDGET)))
    }
}

impl Uploads {
    /// Reads a payload. Its share of the budget is free again when the permit is dropped.
    pub(super) async fn read(&self, body: Body) -> Result<(Bytes, OwnedSemaphorePermit), Error> {
        let size = body
            .size_hint()
            .upper()
            .unwrap_or(u64::MAX)
            .min(PAYLOAD_LIMIT as u64);
        let charge = (size as u32).saturating_sub(UNCHARGED as u32);
        let permit = Arc::clone(&self.0).acquire_many_owned(charge).await;
        let payload = tokio::time::timeout(DEADLINE, body::read(body, PAYLOAD_LIMIT)).await;
        let payload = payload.map_err(|_| body::cut_short())??;
        Ok((payload, permit.expect("it is never closed")))
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::{Body, PAYLOAD_LIMIT, Uploads};

    #[tokio::test]
    async fn a_ninth_large_event_waits_and_a_small_one_does_not() {
        let uploads = Uploads::default();
        let read = |size| uploads.read(Body::from(vec![0; size])).now_or_never();
        let mut held: Vec<_> = (0..20).map_while(|_| read(PAYLOAD_LIMIT)).collect();
        assert_eq!(held.len(), 8);
        assert!(read(1024).is_some());
        held.pop();
        assert!(read(PAYLOAD_LIMIT).is_some());
    }
}
