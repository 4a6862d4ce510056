//! Shares the work on a large app's routes among the cores.

use std::{panic, thread};

use anyhow::Result;

const WORTH_A_THREAD: usize = 128;

/// The result of `work` for each item, in order, or the first item's error.
pub fn map<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> Result<U> + Sync) -> Result<Vec<U>> {
    let work_through = |share: &[T]| share.iter().map(&work).collect::<Result<Vec<U>>>();
    if items.len() <= WORTH_A_THREAD {
        return work_through(items);
    }
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let shares = items.chunks(items.len().div_ceil(cores).max(WORTH_A_THREAD));
    thread::scope(|scope| {
        let workers: Vec<_> = shares
            .map(|share| scope.spawn(|| work_through(share)))
            .collect();
        let mut all = Vec::with_capacity(items.len());
        for worker in workers {
            all.extend(
                worker
                    .join()
                    .unwrap_or_else(|cause| panic::resume_unwind(cause))?,
            );
        }
        Ok(all)
    })
}
