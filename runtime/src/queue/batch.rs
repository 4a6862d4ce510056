//! What is waiting for the next commit, and who is waiting for its answer.

use super::Reply;
use crate::Error;
use crate::store::{Arrival, Finished, NewEvent};

const MAX_ITEMS: usize = 1024;
/// Drivers copy what they write, so this bounds the memory of a commit.
const MAX_BYTES: usize = 2 << 20;

#[derive(Default)]
pub(super) struct Batch {
    pub(super) events: Vec<NewEvent>,
    pub(super) arrivals: Vec<Arrival>,
    pub(super) finished: Vec<Finished>,
    pub(super) renew: Vec<String>,
    emitters: Vec<Reply<String>>,
    /// Each with the number of its arrivals.
    receivers: Vec<(Reply<Vec<bool>>, usize)>,
    bytes: usize,
}

impl Batch {
    pub(super) fn of_results(finished: Vec<Finished>) -> Self {
        Self {
            finished,
            ..Self::default()
        }
    }

    pub(super) fn add_event(&mut self, event: NewEvent, reply: Reply<String>) {
        self.bytes += event.payload.len();
        self.events.push(event);
        self.emitters.push(reply);
    }

    pub(super) fn add_arrivals(&mut self, arrivals: Vec<Arrival>, reply: Reply<Vec<bool>>) {
        self.bytes += arrivals.iter().map(|new| new.body.len()).sum::<usize>();
        self.receivers.push((reply, arrivals.len()));
        self.arrivals.extend(arrivals);
    }

    pub(super) fn is_full(&self) -> bool {
        self.events.len() + self.arrivals.len() >= MAX_ITEMS || self.bytes >= MAX_BYTES
    }

    pub(super) fn is_empty(&self) -> bool {
        self.emitters.is_empty()
            && self.receivers.is_empty()
            && self.finished.is_empty()
            && self.renew.is_empty()
    }

    /// Tells the callers that their work is on disk. One that has left loses nothing.
    pub(super) fn acknowledge(&mut self, event_ids: Vec<String>, mut fresh: &[bool]) {
        for (reply, id) in self.emitters.drain(..).zip(event_ids) {
            let _ = reply.send(Ok(id));
        }
        for (reply, count) in self.receivers.drain(..) {
            let own = fresh.split_off(..count).unwrap_or_default();
            let _ = reply.send(Ok(own.to_vec()));
        }
    }

    pub(super) fn refuse(&mut self, error: &Error) {
        let cause = match error {
            Error::Storage(cause) => cause.to_string(),
            other => other.to_string(),
        };
        let refusal = || Error::Storage(cause.as_str().into());
        for reply in self.emitters.drain(..) {
            let _ = reply.send(Err(refusal()));
        }
        for (reply, _) in self.receivers.drain(..) {
            let _ = reply.send(Err(refusal()));
        }
    }
}
