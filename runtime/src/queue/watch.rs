//! Finds work that this process was not told about: retries that come due, the leases of a dead
//! process, and what other replicas stored.

use super::{Message, Queue, TICK};
use crate::Error;

/// Lanes read in one scan. With more, the next scan goes on from there.
pub(super) const SCAN_LIMIT: usize = 20_000;

/// Runs until the engine stops.
pub(super) async fn watch(queue: Queue) {
    tokio::select! {
        () = queue.messages.closed() => {}
        () = keep_scanning(&queue) => {}
        () = keep_listening(&queue) => {}
    }
}

async fn keep_scanning(queue: &Queue) {
    let (clock, mut cursor) = (&queue.clock, String::new());
    loop {
        let next = clock.now() + TICK;
        cursor = scan(queue, cursor).await.unwrap_or_else(|error| {
            tracing::warn!(%error, "could not look for due work");
            String::new()
        });
        // The timer is for a clock that stands still, or was set back.
        let _ = tokio::time::timeout(TICK, clock.sleep_until(next)).await;
    }
}

/// Tells the engine of the lanes above `cursor`. Returns where to go on, or nothing at the end.
pub(super) async fn scan(queue: &Queue, cursor: String) -> Result<String, Error> {
    let lanes = queue
        .store
        .lanes(&cursor, SCAN_LIMIT, queue.clock.now())
        .await?;
    let last = lanes.get(SCAN_LIMIT - 1);
    let cursor = last.map(|(lane, _)| lane.as_str().to_owned());
    let due = lanes
        .into_iter()
        .filter_map(|(lane, due)| Some((lane, due?)));
    queue.tell(Message::Due(due.collect()));
    Ok(cursor.unwrap_or_default())
}

async fn keep_listening(queue: &Queue) {
    loop {
        // What is missed meanwhile, the next scan finds.
        if let Err(error) = queue.store.listen(&|lane| queue.wake([lane])).await {
            tracing::warn!(%error, "lost the database's notifications; reconnecting");
        }
        tokio::time::sleep(TICK / 5).await;
    }
}
