//! Reads bodies that nobody has vouched for yet, within a bound on the memory of them all.
//!
//! A body is charged as its bytes arrive, so announcing a large one and stalling takes nothing from
//! the others. When the common budget is spent, one reader at a time goes on beyond it, so readers
//! that each hold a part never wait for one another for ever.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, HttpBody};
use bytes::Bytes;
use futures_util::StreamExt;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use super::Cause;
use crate::body::{UNCHARGED, buffer};

const BUDGET: usize = 16 << 20;
/// Each waiting reader keeps its connection's buffers.
const WAITERS: usize = 64;
const DRAINERS: usize = 16;
const SILENCE: Duration = Duration::from_secs(10);
const DEADLINE: Duration = Duration::from_secs(60);
const DRAIN_TIME: Duration = Duration::from_secs(5);

pub(super) struct Memory {
    budget: Semaphore,
    beyond_budget: Semaphore,
    waiters: Semaphore,
    drainers: Arc<Semaphore>,
}

impl Default for Memory {
    fn default() -> Self {
        Self {
            budget: Semaphore::new(BUDGET),
            beyond_budget: Semaphore::new(1),
            waiters: Semaphore::new(WAITERS),
            drainers: Arc::new(Semaphore::new(DRAINERS)),
        }
    }
}

/// A body's share of the memory, given back when dropped.
#[derive(Default)]
pub(super) struct Charge<'m> {
    bytes: usize,
    permits: Vec<SemaphorePermit<'m>>,
    beyond_budget: bool,
}

impl Memory {
    /// Reads a body of at most `limit` bytes.
    pub(super) async fn read(
        &self,
        body: Body,
        limit: usize,
    ) -> Result<(Bytes, Charge<'_>), Cause> {
        let size = |bytes: u64| usize::try_from(bytes).unwrap_or(usize::MAX);
        let hint = body.size_hint();
        let mut chunks = body.into_data_stream();
        let read = if size(hint.lower()) > limit {
            Err(Cause::TooLarge)
        } else {
            let most = hint.upper().map_or(limit, size).min(limit);
            let read = timeout(DEADLINE, self.collect(&mut chunks, most)).await;
            read.unwrap_or(Err(Cause::CutShort))
        };
        if matches!(read, Err(Cause::TooLarge | Cause::Busy)) {
            self.drain(chunks);
        }
        read
    }

    async fn collect(
        &self,
        chunks: &mut BodyDataStream,
        most: usize,
    ) -> Result<(Bytes, Charge<'_>), Cause> {
        let (mut bytes, mut room, mut charge) = (Vec::new(), 0, Charge::default());
        loop {
            let chunk = match timeout(SILENCE, chunks.next()).await {
                Ok(Some(Ok(chunk))) => chunk,
                Ok(None) => return Ok((bytes.into(), charge)),
                Ok(Some(Err(_))) | Err(_) => return Err(Cause::CutShort),
            };
            let needed = bytes.len() + chunk.len();
            if needed > most {
                return Err(Cause::TooLarge);
            }
            if needed > room {
                let doubled = needed.next_power_of_two().min(most);
                self.raise(&mut charge, doubled.saturating_sub(UNCHARGED))
                    .await?;
                room = if charge.beyond_budget { most } else { doubled };
            }
            if needed > bytes.capacity() {
                let smaller = std::mem::replace(&mut bytes, buffer(room));
                bytes.extend_from_slice(&smaller);
            }
            bytes.extend_from_slice(&chunk);
        }
    }

    /// Waits until `charge` covers `bytes`.
    async fn raise<'m>(&'m self, charge: &mut Charge<'m>, bytes: usize) -> Result<(), Cause> {
        let more = bytes - charge.bytes;
        if more == 0 {
            return Ok(());
        }
        let _waiting = self.waiters.try_acquire().map_err(|_| Cause::Busy)?;
        let fits = bytes <= BUDGET / 4;
        let permit = tokio::select! {
            biased;
            permit = self.budget.acquire_many(more as u32), if fits => permit,
            permit = self.beyond_budget.acquire() => {
                charge.beyond_budget = true;
                permit
            }
        };
        charge.permits.extend(permit);
        charge.bytes = bytes;
        Ok(())
    }

    /// Discards the rest for a while: a sender that is cut off as it writes never sees the answer.
    fn drain(&self, mut chunks: BodyDataStream) {
        if let Ok(permit) = Arc::clone(&self.drainers).try_acquire_owned() {
            tokio::spawn(timeout(DRAIN_TIME, async move {
                while let Some(Ok(_)) = chunks.next().await {}
                drop(permit);
            }));
        }
    }
}
