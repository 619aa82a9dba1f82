//! Happens-before between the four pipes of a core: barriers, flags, and the event IDs that flags use.
//!
//! Each pipe numbers its instructions and keeps a vector clock, which says how many instructions of every pipe are
//! guaranteed to be complete before its next instruction starts. Two accesses race if neither clock covers the other
//! access, regardless of timing.

use super::violation::{CheckResult, ensure, violation};
use crate::abi::kernel::CallSite;
use crate::timing::{Flag, Pipe, Recorder};

/// The number of event IDs for each ordered pair of pipes.
pub const EVENT_COUNT: u8 = 8;

/// This ID and the higher ones may be used only if `TPipe` returned them.
const FIRST_RESERVED_EVENT: u8 = 6;

type VectorClock = [u64; 4];

/// The instruction that made a memory access.
#[derive(Clone, Copy, Eq, PartialEq)]
pub struct Access {
    pub pipe: Pipe,
    /// Its position in that pipe's instruction stream, starting at 1.
    pub sequence_number: u64,
    pub site: CallSite,
}

#[derive(Default)]
struct PipePair {
    /// One bit for each ID that `TPipe` has allocated.
    allocated_ids: u8,
    /// For each flag that is set, the clock that it signals and the call that set it.
    set: [Option<(VectorClock, CallSite)>; EVENT_COUNT as usize],
}

#[derive(Default)]
pub struct PipeOrder {
    issued: VectorClock,
    completed: [VectorClock; 4],
    pairs: [[PipePair; 4]; 4],
    /// The timing model's recorder, which receives every flag and barrier from here.
    pub recorder: Option<Recorder>,
}

impl PipeOrder {
    pub fn new(recorder: Option<Recorder>) -> Self {
        Self { recorder, ..Self::default() }
    }

    pub fn record_timing(&mut self, event: impl FnOnce(&mut Recorder)) {
        if let Some(recorder) = &mut self.recorder {
            event(recorder);
        }
    }

    /// Issues an instruction. The scalar unit executes in order, so its accesses share a sequence number until it
    /// signals another pipe. That keeps the access history of a loop over elements in one segment.
    pub fn issue_instruction(&mut self, pipe: Pipe, site: CallSite) -> Access {
        let sequence_number = self.issued[pipe as usize] + 1;
        if pipe != Pipe::S {
            self.issued[pipe as usize] = sequence_number;
        }
        Access { pipe, sequence_number, site }
    }

    /// Whether `earlier` is guaranteed to be complete before `later` starts.
    pub fn happens_before(&self, earlier: Access, later: Access) -> bool {
        let is_complete_for =
            |pipe: Pipe| earlier.sequence_number <= self.completed[pipe as usize][earlier.pipe as usize];
        match (earlier.pipe, later.pipe) {
            (Pipe::S, Pipe::S) => true,
            (Pipe::S, pipe) => is_complete_for(pipe),
            // The scalar unit issues everything, so what it has waited for precedes all that follows.
            (_, pipe) => {
                is_complete_for(pipe)
                    || is_complete_for(Pipe::S)
                    || (earlier.pipe, earlier.sequence_number) == (later.pipe, later.sequence_number)
            }
        }
    }

    pub fn issue_barrier(&mut self, pipe: Pipe) -> CheckResult {
        ensure!(pipe != Pipe::S, Flag, "PIPE_S has no barrier");
        self.completed[pipe as usize][pipe as usize] = self.issued[pipe as usize];
        self.record_timing(|recorder| recorder.record_barrier(pipe));
        Ok(())
    }

    pub fn issue_barrier_all(&mut self) {
        self.issued[Pipe::S as usize] += 1;
        self.completed = [self.issued; 4];
        self.record_timing(Recorder::record_barrier_all);
    }

    /// Makes `to` wait for all earlier work of `from`, as the compiler or a library function would.
    pub fn synchronize_pipes(&mut self, from: Pipe, to: Pipe, site: CallSite) -> CheckResult {
        if from == to {
            return self.issue_barrier(to);
        }
        let flag = self.fetch_event(from, to)?;
        self.set_flag(flag, site)?;
        self.wait_flag(flag)
    }

    /// Like [`Self::synchronize_pipes`], but inserted before the instruction `later`, which has already been issued.
    pub fn synchronize_before(&mut self, later: Access, from: Pipe) -> CheckResult {
        let issued = std::mem::replace(&mut self.issued[later.pipe as usize], later.sequence_number - 1);
        self.synchronize_pipes(from, later.pipe, later.site)?;
        self.issued[later.pipe as usize] = issued;
        Ok(())
    }

    fn get_pipe_pair(&mut self, from: Pipe, to: Pipe) -> &mut PipePair {
        &mut self.pairs[from as usize][to as usize]
    }

    /// The lowest free ID, without allocating it.
    pub fn fetch_event(&mut self, from: Pipe, to: Pipe) -> CheckResult<Flag> {
        let id = self.get_pipe_pair(from, to).allocated_ids.trailing_ones() as u8;
        ensure!(id < EVENT_COUNT, Flag, "all {EVENT_COUNT} events of {from}_{to} are in use");
        Ok(Flag { from, to, id })
    }

    pub fn allocate_event(&mut self, from: Pipe, to: Pipe) -> CheckResult<Flag> {
        let flag = self.fetch_event(from, to)?;
        self.get_pipe_pair(from, to).allocated_ids |= 1 << flag.id;
        Ok(flag)
    }

    pub fn release_event(&mut self, Flag { from, to, id }: Flag) -> CheckResult {
        let pair = self.get_pipe_pair(from, to);
        ensure!(pair.allocated_ids & 1 << id != 0, Flag, "event {id} of {from}_{to} was not allocated");
        pair.allocated_ids &= !(1 << id);
        Ok(())
    }

    pub fn set_flag(&mut self, flag: Flag, site: CallSite) -> CheckResult {
        let Flag { from, to, id } = flag;
        self.issued[Pipe::S as usize] += u64::from(from == Pipe::S);
        let mut clock = self.completed[from as usize];
        clock[from as usize] = self.issued[from as usize];
        let pair = self.get_pipe_pair(from, to);
        let is_from_tpipe = pair.allocated_ids & 1 << id != 0 || pair.allocated_ids.trailing_ones() == u32::from(id);
        ensure!(
            id < FIRST_RESERVED_EVENT || is_from_tpipe,
            Flag,
            "event {id} is reserved; get an ID from TPipe::FetchEventID"
        );
        if let Some((_, earlier)) = pair.set[usize::from(id)].replace((clock, site)) {
            return Err(violation!(Flag, "event {id} of {from}_{to} is still set from {earlier}, which can hang"));
        }
        self.record_timing(|recorder| recorder.record_set_flag(flag));
        Ok(())
    }

    pub fn wait_flag(&mut self, flag: Flag) -> CheckResult {
        let Flag { from, to, id } = flag;
        let Some((clock, _)) = self.get_pipe_pair(from, to).set[usize::from(id)].take() else {
            return Err(violation!(Flag, "event {id} of {from}_{to} is not set, so the wait would hang"));
        };
        self.completed[to as usize]
            .iter_mut()
            .zip(clock)
            .for_each(|(completed, signalled)| *completed = signalled.max(*completed));
        self.record_timing(|recorder| recorder.record_wait_flag(flag));
        Ok(())
    }

    /// Checks that no flag outlives the kernel.
    pub fn check_no_pending_flags(&self) -> CheckResult {
        match self.pairs.iter().flatten().flat_map(|pair| pair.set.iter().flatten()).next() {
            Some(&(_, site)) => {
                Err(violation!(Flag, "this flag is never awaited, and would still be set in the next kernel")
                    .with_site(site))
            }
            None => Ok(()),
        }
    }
}
