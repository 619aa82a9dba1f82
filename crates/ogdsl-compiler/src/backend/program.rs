//! Statements on virtual registers, between instruction selection and UB allocation.

use indexmap::IndexSet;
use itertools::Itertools;
use oxc_index::IndexVec;

use crate::ir::chain::{ChainNodeId, InputMask, MachineType};
use crate::ir::define_id;
use crate::ir::kernel::{BroadcastEdge, EdgeId, RegionId, Statement, StatementKind};

define_id!(pub(super) Register, "r");

/// What a register holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RegisterClass {
    Tile,
    Mask,
    /// A tile that initially holds a plane of an input lane.
    Input {
        lane: usize,
        plane: usize,
    },
}

#[derive(Clone, Default)]
pub(super) struct Program {
    pub statements: Vec<Statement<Register>>,
    pub registers: IndexVec<Register, RegisterClass>,
    pub region_inputs: IndexVec<RegionId, InputMask>,
    pub edges: IndexVec<EdgeId, BroadcastEdge>,
    /// The registers that hold the results of a slow path at its end.
    pub results: Vec<Register>,
    /// The scalar nodes that the host passes, each with the type as which the kernel reads it.
    pub arguments: IndexSet<(ChainNodeId, MachineType)>,
}

impl Program {
    /// Moves each output's allocation down to just before its first write, but not into a branch.
    pub fn sink_allocations(mut self) -> Self {
        let is_copy_out = |statement: &Statement<Register>| matches!(statement.kind, StatementKind::CopyOut { .. });
        for cycle in self.statements.split_inclusive_mut(is_copy_out) {
            let Some(StatementKind::CopyOut { planes, .. }) = cycle.last().map(|last| &last.kind) else { continue };
            let avoids_planes =
                |it: &&Statement<Register>| it.kind.list_accesses().iter().all(|it| !planes.contains(it));
            let through_first_write = cycle.iter().take_while_inclusive(avoids_planes).collect_vec();
            let allocation = through_first_write.iter().position(|it| matches!(it.kind, StatementKind::AllocOutput(_)));
            let is_in_branch =
                |pair: &[&Statement<Register>]| pair.iter().all(|statement| !statement.branch_conditions.is_empty());
            let last_gap = through_first_write.windows(2).rposition(|pair| !is_in_branch(pair));
            if let Some((allocation, last_gap)) = allocation.zip(last_gap) {
                cycle[allocation..=last_gap].rotate_left(1);
            }
        }
        self
    }
}
