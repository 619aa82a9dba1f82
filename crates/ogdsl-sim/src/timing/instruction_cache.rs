//! The instruction cache of one core: which of the instructions that it executes must be fetched from GM.

use std::ops::AddAssign;

use rustc_hash::FxHashMap;

use super::constants::CONSTANTS;

/// Beyond this many API calls, one statement is taken to be a loop inside a library function.
const MAX_CALLS_PER_STATEMENT: u64 = 256;

/// The bytes of code that missed the cache.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
pub(super) struct CodeMisses {
    /// Code that the core executes for the first time.
    pub new_bytes: u64,
    /// Code that it has executed before, and that L2 therefore holds.
    pub evicted_bytes: u64,
}

impl AddAssign for CodeMisses {
    fn add_assign(&mut self, other: Self) {
        self.new_bytes += other.new_bytes;
        self.evicted_bytes += other.evicted_bytes;
    }
}

/// A first-in, first-out cache, which is empty when a block starts.
#[derive(Default)]
pub(super) struct InstructionCache {
    /// For each position in the code, the value of `fetched_bytes` before its latest fetch.
    fetch_stamps: FxHashMap<u64, u64>,
    fetched_bytes: u64,
    /// The position of the running statement, and the number of API calls that it has made.
    statement: Option<(u64, u64)>,
}

impl InstructionCache {
    /// Executes the scalar instructions of the statement at `position`.
    pub fn fetch_statement(&mut self, position: u64, instruction_count: u64) -> CodeMisses {
        self.statement = Some((position, 0));
        self.fetch_code(position, instruction_count)
    }

    /// Executes the instructions of the running statement's next API call.
    pub fn fetch_api_call(&mut self, instruction_count: u64) -> CodeMisses {
        let Some((position, call_count)) = &mut self.statement else { return CodeMisses::default() };
        *call_count = MAX_CALLS_PER_STATEMENT.min(*call_count + 1);
        let call_position = position.wrapping_add(*call_count);
        self.fetch_code(call_position, instruction_count)
    }

    fn fetch_code(&mut self, position: u64, instruction_count: u64) -> CodeMisses {
        let (costs, start) = (&CONSTANTS.instruction_cache, self.fetched_bytes);
        let is_cached = |stamp: &u64| start - stamp <= costs.capacity_bytes;
        if instruction_count == 0 || self.fetch_stamps.get(&position).is_some_and(is_cached) {
            return CodeMisses::default();
        }
        self.fetched_bytes += instruction_count * costs.instruction_bytes;
        // An empty kernel makes one fetch too, so the launch overhead includes the first.
        let bytes = self.fetched_bytes.saturating_sub(start.max(costs.fetch_bytes));
        match self.fetch_stamps.insert(position, start) {
            None => CodeMisses { new_bytes: bytes, evicted_bytes: 0 },
            Some(_) => CodeMisses { new_bytes: 0, evicted_bytes: bytes },
        }
    }
}
