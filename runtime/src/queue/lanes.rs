//! Shares one worker's capacity among its lanes.
//!
//! Each lane has a window, as in TCP: it grows with every success and halves with every failure, so
//! a fast endpoint gets many requests at once and a hung one gets one. Lanes with work take turns
//! at the common capacity. Beyond that lies a reserve of the same size, for the first few jobs of
//! lanes that are not failing, so that a crowd of slow lanes cannot keep a healthy one waiting.

use std::collections::{HashMap, VecDeque};

use super::watch::SCAN_LIMIT;
use crate::store::{Job, Lane};

/// How much a worker takes on at once, in one process.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// Jobs of a lane that has yet to prove itself.
    pub lane_start: usize,
    /// Jobs of one lane.
    pub lane_max: usize,
    /// Jobs of all lanes, not counting the reserve.
    pub jobs: usize,
    /// Bytes of their payloads, not counting the reserve.
    pub bytes: usize,
}

#[derive(Debug)]
struct State {
    running: usize,
    window: usize,
    /// Its last attempt failed.
    failing: bool,
    /// It has due jobs in the store, which go before any new one.
    waiting: bool,
    /// It did something since the last [`Lanes::forget_idle`].
    used: bool,
}

#[derive(Debug)]
pub(super) struct Lanes {
    limits: Limits,
    states: HashMap<Lane, State>,
    /// Waiting lanes, in the order of their turns.
    turns: VecDeque<Lane>,
    jobs: usize,
    bytes: usize,
    /// Jobs set aside by the last [`plan`](Self::plan).
    planned: usize,
}

impl Lanes {
    pub(super) fn new(limits: Limits) -> Self {
        Self {
            limits,
            states: HashMap::new(),
            turns: VecDeque::new(),
            jobs: 0,
            bytes: 0,
            planned: 0,
        }
    }

    /// Notes that `lane` has due jobs in the store.
    pub(super) fn mark_waiting(&mut self, lane: &Lane) {
        // A lane that does not fit is found again by a later scan.
        if self.turns.len() < SCAN_LIMIT && !std::mem::replace(&mut self.state(lane).waiting, true)
        {
            self.turns.push_back(lane.clone());
        }
    }

    /// Gives a planned lane, which still has due jobs, another turn.
    pub(super) fn requeue(&mut self, lane: Lane) {
        self.turns.push_back(lane);
    }

    /// Takes a lane out of the plan, and gives it its turn back.
    pub(super) fn unplan(&mut self, lane: Lane) {
        self.turns.push_front(lane);
    }

    /// Notes that a planned lane has no due jobs left.
    pub(super) fn mark_drained(&mut self, lane: &Lane) {
        let state = self.state(lane);
        state.waiting = false;
        if lane.is_ordered() && state.running == 0 {
            self.states.remove(lane);
        }
    }

    /// Picks the lanes to claim from, and how many jobs from each. Each must then be passed to
    /// [`requeue`](Self::requeue) or [`mark_drained`](Self::mark_drained).
    pub(super) fn plan(&mut self, wanted: &mut Vec<(Lane, usize)>) {
        self.planned = 0;
        let can_start = |lane: &&Lane| self.room(&self.states[*lane], usize::MAX) > 0;
        let free = self.limits.jobs.saturating_sub(self.jobs);
        let contenders = self.turns.iter().filter(can_start).take(free + 1).count();
        let Some(share) = free.checked_div(contenders) else {
            return;
        };
        let mut turns = std::mem::take(&mut self.turns);
        turns.retain(|lane| {
            let count = self.room(&self.states[lane], share.max(1));
            if count > 0 {
                self.planned += count;
                wanted.push((lane.clone(), count));
            }
            count == 0
        });
        self.turns = turns;
    }

    /// How many more jobs a lane may start, taking at most `share` of the common capacity.
    fn room(&self, state: &State, share: usize) -> usize {
        let free = |jobs: usize| jobs.saturating_sub(self.jobs + self.planned);
        let common = if self.bytes < self.limits.bytes {
            free(self.limits.jobs)
        } else {
            0
        };
        let reserved = self.reserve_of(state).min(free(self.limits.jobs * 2));
        let own = state.window.saturating_sub(state.running);
        own.min(common.min(share).max(reserved))
    }

    /// Whether a job's bytes fit. The last may overshoot, so that one larger than the limit still
    /// runs. Small ones are bounded by their number, so large ones cannot keep them from the reserve.
    fn fits(&self, job: &Job) -> bool {
        let Limits { bytes, jobs, .. } = self.limits;
        let in_reserve = self.reserve_of(&self.states[&job.lane]) > 0;
        self.bytes < bytes || in_reserve && (self.bytes < bytes * 2 || job.size <= bytes / jobs)
    }

    fn reserve_of(&self, state: &State) -> usize {
        let reserve = if state.failing {
            0
        } else {
            self.limits.lane_start
        };
        reserve.saturating_sub(state.running)
    }

    /// Takes on a job of a planned lane, if its bytes fit.
    pub(super) fn admit_planned(&mut self, job: &Job) -> bool {
        let fits = self.fits(job);
        if fits {
            self.occupy(job);
        }
        fits
    }

    /// Takes on a job that is being stored, if its lane has room and no backlog.
    pub(super) fn admit_fresh(&mut self, job: &Job) -> bool {
        let waiting = self.state(&job.lane).waiting;
        let admitted = !waiting && self.room(&self.states[&job.lane], 1) > 0 && self.fits(job);
        if admitted {
            self.occupy(job);
        } else {
            self.mark_waiting(&job.lane);
        }
        admitted
    }

    pub(super) fn occupy(&mut self, job: &Job) {
        self.jobs += 1;
        self.bytes += job.size;
        self.state(&job.lane).running += 1;
    }

    pub(super) fn release(&mut self, job: &Job) {
        self.jobs -= 1;
        self.bytes -= job.size;
        self.state(&job.lane).running -= 1;
    }

    /// Moves a lane's window after an attempt.
    pub(super) fn learn(&mut self, lane: &Lane, succeeded: bool) {
        let widest = if lane.is_ordered() {
            1
        } else {
            self.limits.lane_max
        };
        let state = self.state(lane);
        state.failing = !succeeded;
        let window = if succeeded {
            state.window + 1
        } else {
            state.window / 2
        };
        state.window = window.clamp(1, widest);
    }

    /// Forgets the lanes that have been idle since the last call.
    pub(super) fn forget_idle(&mut self) {
        self.states.retain(|_, state| {
            std::mem::take(&mut state.used) || state.waiting || state.running > 0
        });
    }

    fn state(&mut self, lane: &Lane) -> &mut State {
        let state = self.states.entry(lane.clone()).or_insert_with(|| State {
            running: 0,
            window: if lane.is_ordered() {
                1
            } else {
                self.limits.lane_start
            },
            failing: false,
            waiting: false,
            used: true,
        });
        state.used = true;
        state
    }
}

#[cfg(test)]
mod tests {
    use super::{Job, Lane, Lanes, Limits};

    const LIMITS: Limits = Limits {
        lane_start: 2,
        lane_max: 8,
        jobs: 12,
        bytes: 100,
    };

    fn job(lane: &str, size: usize) -> Job {
        Job {
            id: String::new(),
            lane: Lane::unordered("w", lane),
            size,
            failures: 0,
            interruptions: 0,
        }
    }

    fn fill(lanes: &mut Lanes, job: &Job) -> usize {
        (0..1000).take_while(|_| lanes.admit_fresh(job)).count()
    }

    fn prove(lanes: &mut Lanes, job: &Job) {
        (0..100).for_each(|_| lanes.learn(&job.lane, true));
    }

    #[test]
    fn a_lane_earns_its_window_and_loses_it_by_failing() {
        let windows = [(0, 0, 2), (3, 0, 5), (50, 0, 8), (50, 1, 4), (50, 9, 1)];
        for (successes, failures, window) in windows {
            let (mut lanes, job) = (Lanes::new(LIMITS), job("a", 0));
            (0..successes).for_each(|_| lanes.learn(&job.lane, true));
            (0..failures).for_each(|_| lanes.learn(&job.lane, false));
            assert_eq!(fill(&mut lanes, &job), window);
        }
    }

    #[test]
    fn failing_lanes_cannot_take_the_reserve_from_a_healthy_one() {
        let mut lanes = Lanes::new(LIMITS);
        let mut started = 0;
        for name in 0..100 {
            let hung = job(&name.to_string(), 0);
            lanes.learn(&hung.lane, false);
            started += fill(&mut lanes, &hung);
        }
        assert_eq!(started, LIMITS.jobs);
        assert_eq!(fill(&mut lanes, &job("healthy", 0)), LIMITS.lane_start);
    }

    #[test]
    fn waiting_lanes_get_equal_shares() {
        let (mut lanes, mut wanted) = (Lanes::new(LIMITS), Vec::new());
        for name in ["a", "b", "c"] {
            prove(&mut lanes, &job(name, 0));
            lanes.mark_waiting(&job(name, 0).lane);
        }
        lanes.plan(&mut wanted);
        assert_eq!(Vec::from_iter(wanted.iter().map(|w| w.1)), [4, 4, 4]);
    }

    #[test]
    fn a_plan_that_is_made_again_keeps_the_order_of_turns() {
        let (mut lanes, mut early, mut late) = (Lanes::new(LIMITS), Vec::new(), Vec::new());
        for name in 0..100 {
            lanes.mark_waiting(&job(&name.to_string(), 0).lane);
        }
        lanes.plan(&mut early);
        (early.iter().rev()).for_each(|(lane, _)| lanes.unplan(lane.clone()));
        lanes.plan(&mut late);
        assert_eq!((late.len(), late), (12, early));
    }

    #[test]
    fn large_payloads_are_bounded_by_bytes() {
        let (mut lanes, large) = (Lanes::new(LIMITS), job("a", 30));
        prove(&mut lanes, &large);
        assert_eq!(fill(&mut lanes, &large), 4);
        assert_eq!(fill(&mut Lanes::new(LIMITS), &job("huge", 10_000)), 1);
    }

    #[test]
    fn large_payloads_cannot_keep_a_small_one_waiting() {
        let mut lanes = Lanes::new(LIMITS);
        let started: usize = (0..10)
            .map(|name| fill(&mut lanes, &job(&name.to_string(), 50)))
            .sum();
        assert_eq!(started, 4);
        assert_eq!(fill(&mut lanes, &job("small", 1)), LIMITS.lane_start);
    }
}
