//! One core's pipes. The scalar unit executes the program and queues work for the other three, which run it in order.
//!
//! Only a copy's duration depends on the other cores, so a core runs ahead by itself until each pipe is waiting for
//! a copy to end, directly or through a flag.

use std::collections::VecDeque;
use std::iter::Peekable;

use super::constants::CONSTANTS;
use super::instruction::{Direction, Dma, Flag, Pipe, PipeId};
use super::memory::CodeFetchCost;
use super::priority_queue::PriorityQueue;
use super::program::{Action, Steps};
use super::trace::Trace;

/// The event ID of the flags that implement a barrier on all pipes. It is above the IDs that a kernel can use.
pub(super) const BARRIER_ID: u8 = 8;
const IDS: usize = BARRIER_ID as usize + 1;
const PIPES: usize = Pipe::ALL.len();

/// How many actions the scalar unit may queue for a pipe. This only bounds the model's memory and is not a hardware
/// parameter: it covers many more tiles than UB can buffer.
const QUEUE_DEPTH: usize = 256;

#[derive(Default)]
struct PipeState {
    /// Actions with the times at which they were issued.
    queue: VecDeque<(f64, Action)>,
    /// The copy that occupies the pipe.
    copy: Option<(Direction, Dma)>,
    /// When the next action can begin.
    free_ns: f64,
    /// When the work so far is complete, which for a copy is a latency later.
    complete_ns: f64,
    busy_ns: f64,
}

pub(super) struct Core<'a> {
    index: usize,
    cycle_ns: f64,
    fetch_cost: CodeFetchCost,
    steps: Peekable<Steps<'a>>,
    pipes: [PipeState; PIPES],
    /// For each flag, the times of the sets that no wait has consumed yet.
    flags: Vec<VecDeque<f64>>,
}

impl<'a> Core<'a> {
    pub fn new(index: usize, clock_mhz: u32, fetch_cost: CodeFetchCost, steps: Steps<'a>) -> Self {
        let flags = vec![VecDeque::new(); PIPES * PIPES * IDS];
        Self {
            index,
            cycle_ns: 1e3 / f64::from(clock_mhz),
            fetch_cost,
            steps: steps.peekable(),
            pipes: Default::default(),
            flags,
        }
    }

    /// Runs until every pipe is blocked. Each copy that becomes ready is added to `copies` with its start time.
    pub fn run_until_blocked(&mut self, copies: &mut PriorityQueue<PipeId>, trace: &mut Trace) {
        let mut made_progress = true;
        while made_progress {
            made_progress = false;
            for pipe in Pipe::ALL {
                while self.try_execute(pipe, copies, trace) {
                    made_progress = true;
                }
            }
            while self.try_issue() {
                made_progress = true;
            }
        }
    }

    /// The copy that occupies `pipe`.
    pub fn get_active_copy(&self, pipe: Pipe) -> (Direction, Dma) {
        self.pipes[pipe as usize].copy.expect("a pipe is queued only with a copy")
    }

    /// Completes the copy that occupied `pipe` from `start_ns` to `end_ns`.
    pub fn end_copy(&mut self, pipe: Pipe, start_ns: f64, end_ns: f64, latency_ns: f64) {
        let state = &mut self.pipes[pipe as usize];
        state.copy = None;
        state.free_ns = end_ns;
        state.complete_ns = state.complete_ns.max(end_ns + latency_ns);
        state.busy_ns += end_ns - start_ns;
    }

    /// When all its work is complete.
    pub fn end_ns(&self) -> f64 {
        assert!(self.pipes.iter().all(|pipe| pipe.queue.is_empty()), "a wait was recorded without its set");
        self.pipes.iter().map(|pipe| pipe.complete_ns.max(pipe.free_ns)).fold(0.0, f64::max)
    }

    pub fn busy_ns(&self, pipe: Pipe) -> f64 {
        self.pipes[pipe as usize].busy_ns
    }

    /// Issues the next step, unless the scalar unit has work of its own pending or the step's queue is full.
    fn try_issue(&mut self) -> bool {
        let pipes = &mut self.pipes;
        if !pipes[Pipe::S as usize].queue.is_empty() {
            return false;
        }
        let Some(step) = self.steps.next_if(|step| pipes[step.action.pipe() as usize].queue.len() < QUEUE_DEPTH) else {
            return false;
        };
        let scalar = &mut pipes[Pipe::S as usize];
        let work_ns = step.scalar_cycles as f64 * self.cycle_ns
            + step.code_misses.new_bytes as f64 * self.fetch_cost.new_byte_ns
            + step.code_misses.evicted_bytes as f64 * self.fetch_cost.evicted_byte_ns;
        scalar.free_ns += work_ns;
        scalar.busy_ns += work_ns;
        let issued_ns = scalar.free_ns;
        pipes[step.action.pipe() as usize].queue.push_back((issued_ns, step.action));
        true
    }

    /// Executes the next action of `pipe`, unless it has none or must wait.
    fn try_execute(&mut self, pipe: Pipe, copies: &mut PriorityQueue<PipeId>, trace: &mut Trace) -> bool {
        let state = &mut self.pipes[pipe as usize];
        let (None, Some(&(issued_ns, action))) = (&state.copy, state.queue.front()) else { return false };
        let start_ns = state.free_ns.max(issued_ns);
        state.free_ns = match action {
            Action::Compute(cycles) => {
                let work_ns = cycles as f64 * self.cycle_ns;
                state.busy_ns += work_ns;
                trace.add_span((self.index, pipe), start_ns..start_ns + work_ns, action);
                start_ns + work_ns
            }
            Action::Copy(direction, dma) => {
                state.copy = Some((direction, dma));
                copies.push(start_ns, (self.index, pipe));
                start_ns
            }
            Action::Set(flag) => {
                self.flags[to_flag_index(flag)].push_back(start_ns.max(state.complete_ns));
                start_ns
            }
            Action::Wait(flag) => {
                let Some(set_ns) = self.flags[to_flag_index(flag)].pop_front() else { return false };
                let wake_cycles =
                    if (flag.from, pipe) == (Pipe::V, Pipe::S) { CONSTANTS.scalar.wake_cycles } else { 0 };
                let end_ns = start_ns.max(set_ns + wake_cycles as f64 * self.cycle_ns);
                if pipe == Pipe::S && end_ns > start_ns {
                    trace.add_span((self.index, pipe), start_ns..end_ns, action);
                }
                end_ns
            }
            Action::Drain(_) => start_ns.max(state.complete_ns),
        };
        state.queue.pop_front();
        true
    }
}

fn to_flag_index(flag: Flag) -> usize {
    (flag.from as usize * PIPES + flag.to as usize) * IDS + usize::from(flag.id)
}
