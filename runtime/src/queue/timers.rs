//! Lanes that are to be looked at later.

use std::collections::BTreeSet;

use crate::store::Lane;

/// Lanes by the moment at which their wait ends.
pub(super) struct Timers<Moment>(BTreeSet<(Moment, Lane)>);

impl<Moment: Ord + Copy> Timers<Moment> {
    pub(super) fn new() -> Self {
        Self(BTreeSet::new())
    }

    pub(super) fn set(&mut self, at: Moment, lane: Lane) {
        self.0.insert((at, lane));
    }

    pub(super) fn next(&self) -> Option<Moment> {
        self.0.first().map(|(at, _)| *at)
    }

    /// Takes a lane whose wait has ended by `now`.
    pub(super) fn pop_due(&mut self, now: Moment) -> Option<Lane> {
        self.next().filter(|at| *at <= now)?;
        self.0.pop_first().map(|(_, lane)| lane)
    }
}
