//! The recorded programs, stored so that a loop costs four bytes per copy.
//!
//! A program is split into chunks that each end with a copy, and equal chunks are stored once. A copy's offset is
//! stored relative to the core's previous copy on that tensor, which makes the iterations of a loop equal.

use std::slice;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::instruction::{Direction, Dma, Flag, Pipe};
use super::instruction_cache::CodeMisses;

/// The length at which a chunk without a copy is split.
const MAX_CHUNK_STEPS: usize = 64;

/// The work that the scalar unit issues to a pipe.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub(super) enum Action {
    /// Consecutive vector instructions, with their total cycles.
    Compute(u64),
    Copy(Direction, Dma),
    Set(Flag),
    Wait(Flag),
    /// Blocks the pipe until its earlier work is complete.
    Drain(Pipe),
}

impl Action {
    pub fn pipe(&self) -> Pipe {
        match *self {
            Self::Compute(_) => Pipe::V,
            Self::Copy(direction, _) => direction.pipe(),
            Self::Set(flag) => flag.from,
            Self::Wait(flag) => flag.to,
            Self::Drain(pipe) => pipe,
        }
    }
}

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub(super) struct Step {
    /// The scalar unit's work since the step before.
    pub scalar_cycles: u64,
    /// The code that it has waited for since then.
    pub code_misses: CodeMisses,
    pub action: Action,
}

/// The programs of all cores.
pub(super) struct Programs {
    tensor_count: usize,
    chunks: IndexSet<Box<[Step]>, FxBuildHasher>,
    cores: Vec<Program>,
    /// The core that is being recorded, and its unfinished chunk.
    current_core: usize,
    open_chunk: Vec<Step>,
}

struct Program {
    chunks: Vec<u32>,
    last_offsets: Vec<u64>,
}

impl Programs {
    pub fn new(tensor_count: usize) -> Self {
        Self { tensor_count, chunks: IndexSet::default(), cores: Vec::new(), current_core: 0, open_chunk: Vec::new() }
    }

    pub fn core_count(&self) -> usize {
        self.cores.len()
    }

    pub fn current_core(&self) -> usize {
        self.current_core
    }

    /// Appends further steps to `core`, which is either the next new core or an existing one.
    pub fn select_core(&mut self, core: usize) {
        self.close_chunk();
        self.current_core = core;
        if core == self.cores.len() {
            self.cores.push(Program { chunks: Vec::new(), last_offsets: vec![0; self.tensor_count] });
        }
    }

    /// The latest step, if it can still be changed.
    pub fn last_step_mut(&mut self) -> Option<&mut Step> {
        self.open_chunk.last_mut()
    }

    pub fn push_step(&mut self, mut step: Step) {
        let mut ends_chunk = self.open_chunk.len() == MAX_CHUNK_STEPS;
        if let Action::Copy(_, dma) = &mut step.action {
            let last = std::mem::replace(&mut self.cores[self.current_core].last_offsets[dma.tensor], dma.offset);
            dma.offset = dma.offset.wrapping_sub(last);
            ends_chunk = true;
        }
        self.open_chunk.push(step);
        if ends_chunk {
            self.close_chunk();
        }
    }

    pub fn close_chunk(&mut self) {
        if self.open_chunk.is_empty() {
            return;
        }
        let existing = self.chunks.get_index_of(self.open_chunk.as_slice());
        let chunk = existing.unwrap_or_else(|| self.chunks.insert_full(self.open_chunk.as_slice().into()).0);
        self.cores[self.current_core].chunks.push(chunk as u32);
        self.open_chunk.clear();
    }

    /// One core's steps, as they were pushed.
    pub fn iter_steps(&self, core: usize) -> Steps<'_> {
        Steps {
            programs: self,
            chunks: self.cores[core].chunks.iter(),
            chunk: [].iter(),
            last_offsets: vec![0; self.tensor_count],
        }
    }
}

pub(super) struct Steps<'a> {
    programs: &'a Programs,
    chunks: slice::Iter<'a, u32>,
    chunk: slice::Iter<'a, Step>,
    last_offsets: Vec<u64>,
}

impl Iterator for Steps<'_> {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        if self.chunk.len() == 0 {
            self.chunk = self.programs.chunks[*self.chunks.next()? as usize].iter();
        }
        let mut step = *self.chunk.next()?;
        if let Action::Copy(_, dma) = &mut step.action {
            dma.offset = dma.offset.wrapping_add(self.last_offsets[dma.tensor]);
            self.last_offsets[dma.tensor] = dma.offset;
        }
        Some(step)
    }
}
