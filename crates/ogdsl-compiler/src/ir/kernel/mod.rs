//! The kernel IR: every decision about a kernel that its text will show, so that the emitter only names and formats.

mod print;
mod statement;
mod ub_layout;
mod verify;

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use oxc_index::IndexVec;

pub use self::statement::{
    ArgumentId, EdgeId, Immediate, Instruction, Operand, RegionId, Statement, StatementKind, UbSlot, ValueLabel,
};
pub use self::ub_layout::UbLayout;
use super::chain::{InputMask, MachineType, Primitive, SlowPathId};
use crate::target::Cost;

define_id!(
    /// An index into [`HostProgram::values`].
    pub HostValueId, "h"
);

/// The kernel of an operator.
#[derive(Debug)]
pub struct KernelIr {
    /// Whether each input lane is loaded. A lane that is not loaded contributes only its shape.
    pub loaded_inputs: Vec<bool>,
    /// The distinct bodies. Each compiled binary contains those of one signature.
    pub bodies: Vec<KernelBody>,
    /// For each of the operator's signatures, the index of its body.
    pub body_of_signature: Vec<usize>,
    /// For each signature, the index of its body for the calls that broadcast no loaded input. It differs from the other
    /// if it computes in narrow types, which cannot be broadcast.
    pub equal_shape_body_of_signature: Vec<usize>,
}

impl KernelIr {
    /// Removes the bodies that no signature has, and renumbers the others.
    pub(crate) fn remove_unused_bodies(&mut self) {
        let used: BTreeSet<_> =
            self.body_of_signature.iter().chain(&self.equal_shape_body_of_signature).copied().collect();
        let mut indices = 0..;
        self.bodies.retain(|_| indices.next().is_some_and(|index| used.contains(&index)));
        for index in self.body_of_signature.iter_mut().chain(&mut self.equal_shape_body_of_signature) {
            *index = used.range(..*index).count();
        }
    }

    /// The number of inputs and regions that the tiling data has room for.
    pub fn count_sources(&self) -> usize {
        self.loaded_inputs.len() + self.find_maximum(|body| body.regions.len())
    }

    /// The number of broadcast edges that the tiling data has room for.
    pub fn count_edges(&self) -> usize {
        self.find_maximum(|body| body.edges.len())
    }

    /// The number of scalars that the tiling data has room for.
    pub fn count_scalars(&self) -> usize {
        self.find_maximum(|body| body.host.list_passed_values().count())
    }

    /// An upper bound on the size of the tiling data. Each generated tiling header asserts that it holds.
    pub fn count_tiling_bytes(&self, output_count: usize) -> usize {
        // These are the sizes of `TilingData`, of the packed schedule, of `PackedSource` and of `BroadcastEdge` in the
        // skeleton. Each lane has one byte of flags.
        let (common, schedule, source, edge) = (32, 20, 4, 12);
        let broadcast =
            (schedule + source * self.count_sources() + edge * self.count_edges().max(1)).next_multiple_of(8);
        let lane_flags = (self.loaded_inputs.len() + output_count).next_multiple_of(4);
        let base = (common + lane_flags + 4 * (self.count_scalars() + 1)).next_multiple_of(8);
        base + if self.loaded_inputs.len() > 1 { broadcast } else { 0 }
    }

    fn find_maximum(&self, count: impl Fn(&KernelBody) -> usize) -> usize {
        self.bodies.iter().map(count).max().unwrap_or(0)
    }
}

/// The computation of one tile. Signatures that differ only in how floats are stored share a body.
#[derive(Debug, PartialEq)]
pub struct KernelBody {
    /// The statements of all regions, in execution order.
    pub statements: Vec<Statement<UbSlot>>,
    /// The regions, in topological order. The last one depends on every input, and copies the outputs out.
    pub regions: IndexVec<RegionId, Region>,
    /// The values that regions read from inputs and from earlier regions.
    pub edges: IndexVec<EdgeId, BroadcastEdge>,
    /// The lanes that it reads and writes in their narrow storage types. The inputs are numbered first, then the outputs.
    pub unconverted_lanes: BTreeSet<usize>,
    /// The scalar computation on the host.
    pub host: HostProgram,
    /// The slow paths that it calls.
    pub slow_paths: IndexVec<SlowPathId, SlowPath>,
    /// The number of [`UbSlot::Scratch`] slots.
    pub scratch_count: usize,
    /// The slots that start in the upper half of the bank groups.
    pub staggered_slots: BTreeSet<UbSlot>,
    /// Its use of UB.
    pub ub: UbLayout,
}

/// The statements that depend on one set of inputs. Under broadcasting a region runs at the shape of those inputs.
#[derive(Debug, PartialEq)]
pub struct Region {
    /// That set of inputs.
    pub input_mask: InputMask,
    /// The cost of its instructions, including bank conflicts.
    pub cost: Cost,
}

/// A value that a region reads from an input or an earlier region, whose shape may be smaller.
#[derive(Clone, Debug, PartialEq)]
pub struct BroadcastEdge {
    /// Where the value is defined.
    pub from: EdgeSource,
    /// The region that reads it.
    pub to: RegionId,
}

/// Where the value of a [`BroadcastEdge`] is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum EdgeSource {
    Input(usize),
    Region(RegionId),
}

/// A rarely executed part of the maths library, which runs on strips of a tile that needs it.
#[derive(Debug, PartialEq)]
pub struct SlowPath {
    /// Its module and its name in the maths library, joined by `_`.
    pub name: String,
    /// The names of its operands, which its statements access as [`UbSlot::Input`]. The last ones are its results.
    pub operand_names: Vec<String>,
    /// Its statements. Their only scalar argument is the threshold.
    pub statements: Vec<Statement<UbSlot>>,
    /// The number of [`UbSlot::Scratch`] strips.
    pub scratch_count: usize,
}

/// The values that depend on scalars alone. The host computes them once, and passes them in the tiling data.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HostProgram {
    /// The values, in topological order.
    pub values: IndexVec<HostValueId, HostValue>,
    /// The kernel's scalar arguments: the value of each, and the type as which the kernel reads it.
    pub arguments: IndexVec<ArgumentId, (HostValueId, MachineType)>,
}

impl HostProgram {
    /// The values in the tiling data. A value that the kernel reads as two types is passed once.
    pub fn list_passed_values(&self) -> impl Iterator<Item = HostValueId> {
        self.arguments.iter().map(|&(value, _)| value).unique()
    }
}

/// One primitive applied to scalars.
#[derive(Clone, Debug, PartialEq)]
pub struct HostValue {
    /// How it is computed.
    pub primitive: Primitive,
    /// Its type.
    pub ty: MachineType,
    /// What it is computed from.
    pub operands: Vec<HostValueId>,
    /// What it is called.
    pub label: Arc<ValueLabel>,
}
