//! The second pass: a discrete-event simulation of all cores, whose events are the starts and ends of copies. Time 0 is
//! the end of the launch overhead.

use super::bandwidth::SharedBandwidth;
use super::constants::CONSTANTS;
use super::instruction::{Pipe, PipeId};
use super::l2::TensorUsage;
use super::memory::{Memory, SHARED_BANDWIDTHS};
use super::pipes::Core;
use super::priority_queue::PriorityQueue;
use super::program::{Action, Programs};
use super::report::{Bound, Report};
use super::soc::{Cache, Soc};
use super::trace::Trace;

/// A finished launch, ready to be timed from either state of the cache.
pub struct Recording {
    pub(super) soc: Soc,
    pub(super) tensors: Vec<TensorUsage>,
    pub(super) programs: Programs,
}

impl Recording {
    /// The modelled time and its breakdown.
    pub fn compute_report(&self, cache: Cache) -> Report {
        replay_recording(self, cache, &mut Trace::default())
    }

    /// The modelled timeline in Chrome's JSON format, which Perfetto opens. To stay about a megabyte at most, it
    /// shows the first 8 cores and the first 500 spans of each pipe.
    pub fn render_trace(&self, cache: Cache) -> String {
        let mut trace = Trace::default();
        let report = replay_recording(self, cache, &mut trace);
        trace.to_json(&report)
    }
}

/// A pipe's copy in flight. It ends once its own pipe and every shared bandwidth have served it.
#[derive(Clone, Copy, Default)]
struct Transfer {
    start_ns: f64,
    uncontended_ns: f64,
    latency_ns: f64,
    pending_bandwidths: usize,
    /// The sum of `uncontended_ns` over this pipe's copies so far.
    total_uncontended_ns: f64,
}

struct Replay<'a> {
    cores: Vec<Core<'a>>,
    memory: Memory,
    /// The copies that are ready, ordered by start time.
    ready: PriorityQueue<PipeId>,
    bandwidths: [SharedBandwidth<PipeId>; SHARED_BANDWIDTHS.len()],
    transfers: Vec<[Transfer; Pipe::ALL.len()]>,
    trace: &'a mut Trace,
}

fn replay_recording(recording: &Recording, cache: Cache, trace: &mut Trace) -> Report {
    let &Recording { soc, ref tensors, ref programs } = recording;
    let memory = Memory::new(soc, cache, programs.core_count(), tensors);
    let fetch_cost = memory.compute_code_fetch_cost(programs.core_count());
    let mut replay = Replay {
        cores: (0..programs.core_count())
            .map(|core| Core::new(core, soc.clock_mhz(), fetch_cost, programs.iter_steps(core)))
            .collect(),
        ready: PriorityQueue::new(),
        bandwidths: memory.shared_rates.map(SharedBandwidth::new),
        transfers: vec![Default::default(); programs.core_count()],
        memory,
        trace,
    };
    replay.run_to_completion();

    let cores = &replay.cores;
    let launch_ns = CONSTANTS.launch.fixed_ns + CONSTANTS.launch.per_core_ns * cores.len() as f64;
    let running_ns = find_maximum(cores.iter().map(Core::end_ns));
    let mean_busy_ns = |pipe| cores.iter().map(|core| core.busy_ns(pipe) / cores.len() as f64).sum::<f64>();
    Report {
        soc,
        cache,
        time_us: (launch_ns + running_ns) / 1e3,
        launch_us: launch_ns / 1e3,
        limit_us: replay.memory.compute_roofline_ns() / 1e3,
        bound: replay.find_bottleneck(launch_ns, running_ns),
        busy_us: Pipe::ALL.map(|pipe| (pipe, mean_busy_ns(pipe) / 1e3)).into(),
        cores: cores.len() as u32,
        bytes_read: tensors.iter().map(|tensor| tensor.read).sum(),
        bytes_written: tensors.iter().map(|tensor| tensor.written).sum(),
    }
}

fn find_maximum(times: impl Iterator<Item = f64>) -> f64 {
    times.fold(0.0, f64::max)
}

impl Replay<'_> {
    fn run_to_completion(&mut self) {
        for core in &mut self.cores {
            core.run_until_blocked(&mut self.ready, self.trace);
        }
        let mut now_ns = 0.0_f64;
        while let Some((event_ns, bandwidth)) = self.find_next_event() {
            now_ns = now_ns.max(event_ns);
            match bandwidth {
                Some(bandwidth) => self.finish_shared_transfer(bandwidth, now_ns),
                None => self.start_copy(now_ns),
            }
        }
    }

    /// The time of the next event, and the bandwidth that finishes a transfer then. `None` stands for the start of a
    /// copy.
    fn find_next_event(&self) -> Option<(f64, Option<usize>)> {
        let ends = self
            .bandwidths
            .iter()
            .enumerate()
            .filter_map(|(index, bandwidth)| Some((bandwidth.next_end_ns()?, Some(index))));
        ends.chain(self.ready.peek_key().map(|event_ns| (event_ns, None))).min_by(|a, b| a.0.total_cmp(&b.0))
    }

    fn start_copy(&mut self, now_ns: f64) {
        let id @ (core, pipe) = self.ready.pop().expect("the event is the start of a copy");
        let (direction, dma) = self.cores[core].get_active_copy(pipe);
        let cost = self.memory.compute_copy_cost(core, direction, &dma);
        let transfer = &mut self.transfers[core][pipe as usize];
        *transfer = Transfer {
            start_ns: now_ns,
            uncontended_ns: cost.uncontended_ns,
            latency_ns: cost.latency_ns,
            pending_bandwidths: 0,
            total_uncontended_ns: transfer.total_uncontended_ns + cost.uncontended_ns,
        };
        for (bandwidth, bytes) in self.bandwidths.iter_mut().zip(cost.shared_bytes).filter(|(_, bytes)| *bytes > 0.0) {
            bandwidth.start_transfer(now_ns, bytes, id);
            transfer.pending_bandwidths += 1;
        }
    }

    fn finish_shared_transfer(&mut self, bandwidth: usize, now_ns: f64) {
        let id @ (core, pipe) =
            self.bandwidths[bandwidth].finish_transfer(now_ns).expect("the event is the end of a transfer");
        let transfer = &mut self.transfers[core][pipe as usize];
        transfer.pending_bandwidths -= 1;
        if transfer.pending_bandwidths == 0 {
            let core = &mut self.cores[core];
            let (direction, dma) = core.get_active_copy(pipe);
            let end_ns = now_ns.max(transfer.start_ns + transfer.uncontended_ns);
            self.trace.add_span(id, transfer.start_ns..end_ns, Action::Copy(direction, dma));
            core.end_copy(pipe, transfer.start_ns, end_ns, transfer.latency_ns);
            core.run_until_blocked(&mut self.ready, self.trace);
        }
    }

    /// The busiest resource, or [`Bound::Latency`] if even that one is idle for more than half of the run.
    fn find_bottleneck(&self, launch_ns: f64, running_ns: f64) -> Bound {
        let find_max_busy_ns = |pipe| find_maximum(self.cores.iter().map(|core| core.busy_ns(pipe)));
        let per_core = [
            (Bound::Vector, find_max_busy_ns(Pipe::V)),
            (Bound::Scalar, find_max_busy_ns(Pipe::S)),
            (Bound::Dma, find_maximum(self.transfers.iter().flatten().map(|transfer| transfer.total_uncontended_ns))),
        ];
        let shared = SHARED_BANDWIDTHS.into_iter().zip(self.bandwidths.iter().map(|bandwidth| bandwidth.busy_ns));
        let overheads = [(Bound::Latency, running_ns / 2.0), (Bound::Launch, launch_ns)];
        per_core
            .into_iter()
            .chain(shared)
            .chain(overheads)
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .expect("there are candidates")
            .0
    }
}
