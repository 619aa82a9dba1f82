//! The first pass: from the calls that a kernel makes to a program per core.

use super::banks;
use super::constants::CONSTANTS;
use super::instruction::{Direction, Dma, Flag, Pipe, Statement, Vector};
use super::instruction_cache::{CodeMisses, InstructionCache};
use super::l2::TensorUsage;
use super::pipes::BARRIER_ID;
use super::program::{Action, Programs, Step};
use super::replay::Recording;
use super::soc::Soc;

/// Records the instructions of one launch. Every method also charges the scalar unit for issuing the call.
pub struct Recorder {
    recording: Recording,
    blocks: usize,
    /// The scalar unit's work since the last step.
    scalar_cycles: u64,
    /// Its misses since the last step.
    code_misses: CodeMisses,
    instruction_cache: InstructionCache,
}

impl Recorder {
    /// Starts a launch over GM tensors of the given sizes in bytes.
    pub fn new(soc: Soc, tensor_bytes: &[u64]) -> Self {
        let tensors = tensor_bytes.iter().copied().map(TensorUsage::new).collect();
        let recording = Recording { soc, tensors, programs: Programs::new(tensor_bytes.len()) };
        Self {
            recording,
            blocks: 0,
            scalar_cycles: 0,
            code_misses: CodeMisses::default(),
            instruction_cache: InstructionCache::default(),
        }
    }

    /// Starts the next core's program. Call it for every launched core, including idle ones. If there are more blocks
    /// than the SoC has cores, each core runs its blocks one after another.
    pub fn begin_core(&mut self) {
        self.end_core();
        self.instruction_cache = InstructionCache::default();
        let cores = self.recording.soc.cores() as usize;
        self.recording.programs.select_core(self.blocks % cores);
        if self.blocks >= cores {
            self.record_barrier_all();
        }
        self.blocks += 1;
    }

    /// The scalar unit's read of `bytes` of tiling data from GM, one line of its data cache after another.
    pub fn record_tiling_read(&mut self, bytes: u64) {
        let costs = &CONSTANTS.scalar;
        let read_ns = bytes.div_ceil(costs.tiling_line_bytes) as f64 * costs.tiling_line_ns;
        self.scalar_cycles += (read_ns * f64::from(self.recording.soc.clock_mhz()) / 1e3).round() as u64;
    }

    /// The scalar arithmetic of a statement. The API calls up to the next statement are part of its code.
    pub fn record_statement(&mut self, Statement { position, operations, divisions }: Statement) {
        let (costs, operations, divisions) = (&CONSTANTS.scalar, u64::from(operations), u64::from(divisions));
        self.scalar_cycles += operations * costs.operation_cycles + divisions * costs.division_cycles;
        self.code_misses += self.instruction_cache.fetch_statement(position, operations + divisions);
    }

    /// Setting the mask register before a vector instruction, and restoring it afterwards.
    pub fn record_mask_setup(&mut self) {
        self.record_instructions(CONSTANTS.scalar.mask_cycles, CONSTANTS.scalar.mask_cycles);
    }

    /// A vector instruction.
    pub fn record_vector(&mut self, instruction: &Vector) {
        self.record_api_call();
        if instruction.repeats == 0 {
            return;
        }
        let cycles = banks::compute_cycles(instruction);
        let has_missed = self.code_misses != CodeMisses::default();
        match self.recording.programs.last_step_mut() {
            // It is issued before the preceding instructions can end, so it follows them without a gap.
            Some(Step { action: Action::Compute(run), .. }) if !has_missed && self.scalar_cycles <= *run => {
                *run += cycles
            }
            _ => self.push_action(Action::Compute(cycles)),
        }
    }

    /// A copy from GM to UB.
    pub fn record_load(&mut self, dma: Dma) {
        self.record_copy(Direction::Load, dma);
    }

    /// A copy from UB to GM.
    pub fn record_store(&mut self, dma: Dma) {
        self.record_copy(Direction::Store, dma);
    }

    /// `SetFlag`, written out or issued by a queue.
    pub fn record_set_flag(&mut self, flag: Flag) {
        self.record_api_call();
        self.push_action(Action::Set(flag));
    }

    /// `WaitFlag`, written out or issued by a queue. Its `set_flag` must have been recorded.
    pub fn record_wait_flag(&mut self, flag: Flag) {
        self.record_api_call();
        self.push_action(Action::Wait(flag));
    }

    /// `PipeBarrier` on one pipe.
    pub fn record_barrier(&mut self, pipe: Pipe) {
        self.record_api_call();
        // The start-up cost of every vector instruction already includes a drain of the pipe.
        if pipe != Pipe::V {
            self.push_action(Action::Drain(pipe));
        }
    }

    /// `PipeBarrier<PIPE_ALL>`.
    pub fn record_barrier_all(&mut self) {
        self.record_api_call();
        for from in [Pipe::V, Pipe::Mte2, Pipe::Mte3] {
            let flag = Flag { from, to: Pipe::S, id: BARRIER_ID };
            self.push_action(Action::Set(flag));
            self.push_action(Action::Wait(flag));
        }
    }

    /// `GetValue`.
    pub fn record_scalar_read(&mut self) {
        self.record_instructions(1, CONSTANTS.scalar.read_cycles);
    }

    /// `SetValue`.
    pub fn record_scalar_write(&mut self) {
        self.record_instructions(1, CONSTANTS.scalar.write_cycles);
    }

    /// Any other API call: a queue call (besides its flag), a mask setter, `InitBuffer`.
    pub fn record_api_call(&mut self) {
        self.record_instructions(CONSTANTS.scalar.call_cycles, CONSTANTS.scalar.call_cycles);
    }

    /// Ends the launch.
    pub fn into_recording(mut self) -> Recording {
        self.end_core();
        self.recording
    }

    /// The scalar instructions that an API call is inlined as.
    fn record_instructions(&mut self, instruction_count: u64, cycles: u64) {
        self.scalar_cycles += cycles;
        self.code_misses += self.instruction_cache.fetch_api_call(instruction_count);
    }

    fn record_copy(&mut self, direction: Direction, dma: Dma) {
        self.record_api_call();
        if dma.total_bytes() > 0 {
            self.recording.tensors[dma.tensor].add_copy(self.recording.programs.current_core(), direction, &dma);
            self.push_action(Action::Copy(direction, dma));
        }
    }

    fn push_action(&mut self, action: Action) {
        let scalar_cycles = std::mem::take(&mut self.scalar_cycles);
        let code_misses = std::mem::take(&mut self.code_misses);
        self.recording.programs.push_step(Step { scalar_cycles, code_misses, action });
    }

    fn end_core(&mut self) {
        if self.scalar_cycles > 0 {
            self.push_action(Action::Drain(Pipe::S));
        }
        self.recording.programs.close_chunk();
    }
}
