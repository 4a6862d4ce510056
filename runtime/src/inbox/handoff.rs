//! Keeps the newest small events in memory, so that their first attempt need not read them back.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::Event;

const LARGEST_BODY: usize = 64 * 1024;
const BUDGET: usize = 2 << 20;
/// About what an event takes besides its body.
const OVERHEAD: usize = 512;

/// Only a shortcut: whatever is not here is in the store.
#[derive(Default)]
pub(super) struct Handoff(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    /// By entry id, and so by age. Those that another replica handles are pushed out in time.
    events: BTreeMap<String, Event>,
    bytes: usize,
}

impl Handoff {
    pub(super) fn keep(&self, event: Event) {
        if event.body.len() > LARGEST_BODY {
            return;
        }
        let mut kept = self.0.lock().expect("never poisoned");
        kept.bytes += cost(&event);
        kept.events.insert(event.entry_id.clone(), event);
        while kept.bytes > BUDGET
            && let Some((_, oldest)) = kept.events.pop_first()
        {
            kept.bytes -= cost(&oldest);
        }
    }

    pub(super) fn take(&self, entry_id: &str) -> Option<Event> {
        let mut kept = self.0.lock().expect("never poisoned");
        let event = kept.events.remove(entry_id)?;
        kept.bytes -= cost(&event);
        Some(event)
    }
}

fn cost(event: &Event) -> usize {
    event.body.len() + OVERHEAD
}
