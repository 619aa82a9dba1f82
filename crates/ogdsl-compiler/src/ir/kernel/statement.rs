//! The statements that compute one tile. The storage `T` is a virtual register before allocation, and a [`UbSlot`] after.

use std::fmt;
use std::sync::Arc;

use crate::ir::chain::SlowPathId;
use crate::target::{ElementType, Opcode};

define_id!(
    /// The index of a region in a kernel body.
    pub RegionId, "region"
);
define_id!(
    /// The index of a broadcast edge in a kernel body.
    pub EdgeId, "edge"
);
define_id!(
    /// The index of a scalar argument that the host passes in the tiling data.
    pub ArgumentId, "argument"
);

/// A buffer in UB that holds one value for each element of a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum UbSlot {
    /// A plane of the output that is being computed. It serves as scratch until that plane is written.
    Output(usize),
    /// A plane of an input lane. It serves as scratch after its last read.
    #[allow(missing_docs)]
    Input { lane: usize, plane: usize },
    /// A slot of the work buffer.
    Scratch(usize),
    /// A mask, with one bit for each element.
    Mask(usize),
}

/// One statement.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement<T> {
    /// What it does.
    pub kind: StatementKind<T>,
    /// The region that contains it.
    pub region: RegionId,
    /// The scalar arguments that must be true, or false, for it to run.
    pub branch_conditions: Vec<(ArgumentId, bool)>,
    /// The line of the user's source that it comes from.
    pub line: Option<usize>,
    /// The value that it computes, if it is a step of the computation and not a copy or a barrier.
    pub label: Option<Arc<ValueLabel>>,
}

/// What a value is, for the reader of the generated code. It prints as a name for the value's variable.
#[derive(Clone, Debug, PartialEq)]
pub struct ValueLabel {
    /// Its name, or the name of the value that it is a part of.
    pub name: Arc<str>,
    /// Whether it is only an intermediate result on the way to `name`.
    pub is_partial: bool,
    /// The library functions that it was inlined from, starting with the outermost.
    pub library_calls: Option<Arc<str>>,
}

impl fmt::Display for ValueLabel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.name, if self.is_partial { "_part" } else { "" })
    }
}

/// What a [`Statement`] does.
#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind<T> {
    /// Issues one vector instruction.
    Vector(Instruction<T>),
    /// Waits for the preceding vector instructions.
    Barrier,
    /// Makes a value of an input or an earlier region readable at this region's shape.
    Broadcast {
        /// The edge that carries the value.
        edge: EdgeId,
        /// Where the value was computed.
        source: T,
    },
    /// Runs a slow path on the tile, if any element's magnitude exceeds the threshold.
    CallSlowPath {
        /// The callee.
        slow_path: SlowPathId,
        /// The `f32` bits of the threshold.
        threshold: u32,
        /// The magnitude, then the slow path's arguments.
        operands: Vec<Operand<T>>,
        /// The results of the fast path, which it updates in place.
        results: Vec<T>,
        /// Free slots that it may overwrite.
        temporaries: Vec<T>,
    },
    /// Allocates a buffer from the output queue, for the output with this index.
    AllocOutput(usize),
    /// Converts an output to its storage type, and copies it through the queue to GM.
    CopyOut {
        /// The index of the output.
        output: usize,
        /// Its planes.
        planes: Vec<T>,
        /// Free slots that the conversion may overwrite.
        temporaries: Vec<T>,
    },
}

/// A tensor operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operand<T> {
    /// Where the value is when all shapes are equal.
    pub storage: T,
    /// The edge whose [`StatementKind::Broadcast`] provides the value, if it comes from outside the region.
    pub edge: Option<EdgeId>,
}

/// One vector instruction over the tile.
#[derive(Clone, Debug, PartialEq)]
pub struct Instruction<T> {
    /// What it computes.
    pub opcode: Opcode,
    /// The type of its sources. It is also the type of its result, unless the opcode specifies another.
    pub element: ElementType,
    /// Where it writes its result.
    pub destination: T,
    /// Its tensor operands. The first one of [`Opcode::Select`] is the mask.
    pub sources: Vec<Operand<T>>,
    /// Its scalar operand, which follows the sources.
    pub scalar: Option<Immediate>,
}

/// A scalar operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Immediate {
    /// The bits of a constant, which has 32 of them even if the instruction's elements have fewer.
    Constant(u32),
    /// A scalar that the host passes.
    Argument(ArgumentId),
}

impl<T: Copy> Instruction<T> {
    /// The width of its widest elements, which determines how many one repeat covers.
    pub(crate) fn get_max_bit_width(&self) -> usize {
        let result = if let Opcode::Cast(to, _) = self.opcode { to } else { self.element };
        result.bit_width().max(self.element.bit_width())
    }

    /// Whether the destination may be one of the sources. If the width changes, they would overlap only in part.
    pub(crate) fn works_in_place(&self) -> bool {
        match self.opcode {
            Opcode::Cast(to, _) => to.bit_width() == self.element.bit_width(),
            Opcode::Compare(_) | Opcode::CompareScalar(_) => false,
            _ => true,
        }
    }

    /// The two operands that it reads simultaneously, and that should therefore be in different bank groups.
    pub(crate) fn get_simultaneous_reads(&self) -> Option<(T, T)> {
        match (self.opcode, &self.sources[..]) {
            _ if self.element == ElementType::Mask => None,
            (Opcode::Axpy, [source]) => Some((self.destination, source.storage)),
            (Opcode::Select, [_, a, b]) => Some((a.storage, b.storage)),
            (Opcode::Select, _) => None,
            (_, [a, b]) => Some((a.storage, b.storage)),
            _ => None,
        }
    }
}

impl<T: Copy> StatementKind<T> {
    /// The storage that it reads.
    pub(crate) fn list_reads(&self) -> Vec<T> {
        match self {
            Self::Vector(instruction) => {
                let accumulator = (instruction.opcode == Opcode::Axpy).then_some(instruction.destination);
                instruction.sources.iter().map(|source| source.storage).chain(accumulator).collect()
            }
            Self::Broadcast { source, .. } => vec![*source],
            Self::CallSlowPath { operands, results, .. } => {
                operands.iter().map(|operand| operand.storage).chain(results.iter().copied()).collect()
            }
            Self::CopyOut { planes, .. } => planes.clone(),
            Self::Barrier | Self::AllocOutput(_) => Vec::new(),
        }
    }

    /// The storage that it reads or writes.
    pub fn list_accesses(&self) -> Vec<T> {
        let mut accesses = self.list_reads();
        match self {
            Self::Vector(instruction) => accesses.push(instruction.destination),
            Self::CallSlowPath { temporaries, .. } | Self::CopyOut { temporaries, .. } => accesses.extend(temporaries),
            _ => {}
        }
        accesses
    }

    /// The same statement with its storage replaced through `convert`, and with these `temporaries`.
    pub(crate) fn map_storage<U>(&self, convert: impl Fn(T) -> U, temporaries: Vec<U>) -> StatementKind<U> {
        let convert_all = |all: &[T]| all.iter().map(|&storage| convert(storage)).collect();
        let convert_operands = |operands: &[Operand<T>]| {
            operands.iter().map(|operand| Operand { storage: convert(operand.storage), edge: operand.edge }).collect()
        };
        match *self {
            Self::Vector(Instruction { opcode, element, destination, ref sources, scalar }) => {
                let (destination, sources) = (convert(destination), convert_operands(sources));
                StatementKind::Vector(Instruction { opcode, element, destination, sources, scalar })
            }
            Self::Barrier => StatementKind::Barrier,
            Self::Broadcast { edge, source } => StatementKind::Broadcast { edge, source: convert(source) },
            Self::CallSlowPath { slow_path, threshold, ref operands, ref results, .. } => {
                let (operands, results) = (convert_operands(operands), convert_all(results));
                StatementKind::CallSlowPath { slow_path, threshold, operands, results, temporaries }
            }
            Self::AllocOutput(output) => StatementKind::AllocOutput(output),
            Self::CopyOut { output, ref planes, .. } => {
                StatementKind::CopyOut { output, planes: convert_all(planes), temporaries }
            }
        }
    }
}
