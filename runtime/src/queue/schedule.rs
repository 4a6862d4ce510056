//! When to try again.

use std::time::Duration;

/// The waits between attempts. A job fails for good when it has used them all.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Schedule(pub Vec<Duration>);

/// 1 minute, 5 minutes, 30 minutes, 2 hours, 12 hours: six attempts in all.
impl Default for Schedule {
    fn default() -> Self {
        Self([1, 5, 30, 120, 720].map(Duration::from_mins).into())
    }
}

impl Schedule {
    /// The wait after a failure that follows `earlier_failures` others, or `None` to give up.
    ///
    /// It is up to 10% longer at random, so that jobs which failed together do not return together.
    pub fn wait_after(&self, earlier_failures: usize) -> Option<Duration> {
        let wait = self.0.get(earlier_failures)?;
        Some(wait.mul_f64(1.0 + fastrand::f64() / 10.0))
    }
}
