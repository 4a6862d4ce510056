//! The time, from the system or from a test.

use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::watch;

/// Where the runtime reads the time. Clones share one clock.
#[derive(Debug, Clone, Default)]
pub struct Clock {
    frozen: Option<watch::Sender<Timestamp>>,
}

impl Clock {
    /// A clock that stands at `time` until it is advanced.
    pub fn frozen_at(time: Timestamp) -> Self {
        Self {
            frozen: Some(watch::Sender::new(time)),
        }
    }

    /// The time now, to the millisecond, which is what the store keeps.
    pub fn now(&self) -> Timestamp {
        let now = match &self.frozen {
            Some(time) => *time.borrow(),
            None => Timestamp::now(),
        };
        Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now)
    }

    /// Moves a frozen clock forward.
    ///
    /// # Panics
    /// On the system's clock.
    pub fn advance(&self, by: Duration) {
        let frozen = self.frozen.as_ref().expect("only a frozen clock moves");
        frozen.send_modify(|time| *time += by);
    }

    /// Waits until this clock reaches `time`.
    pub async fn sleep_until(&self, time: Timestamp) {
        match &self.frozen {
            Some(frozen) => drop(frozen.subscribe().wait_for(|now| *now >= time).await),
            None => {
                let wait = time.duration_since(Timestamp::now());
                tokio::time::sleep(wait.try_into().unwrap_or_default()).await;
            }
        }
    }
}
