//! The chain: a graph of primitives, each of which is an operation that the vector core has an instruction for.

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use oxc_index::{IndexVec, index_vec};

use super::source_map::Location;
use crate::target::Rounding;
use crate::types::Scalar;

define_id!(
    /// An index into [`Chain::nodes`].
    pub ChainNodeId, "v"
);
define_id!(
    /// The index of a slow path in a chain, and in the kernel body made from that chain.
    pub SlowPathId, "slow_path"
);

/// A set of input lanes, with bit `i` for lane `i`.
pub type InputMask = u64;

/// The type of a value on the vector core. Reinterpreting a float as an integer, or the reverse, needs no node.
///
/// Only the pass `narrow` introduces the types of 8 and 16 bits, and only for tensors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum MachineType {
    /// `f32`.
    Float,
    /// `i32`, with wrapping arithmetic.
    Int,
    /// A truth value, which is one bit on the device.
    Mask,
    /// `f16`.
    Half,
    /// `i16`, with wrapping arithmetic.
    Short,
    /// Eight bits, which have only bitwise operations, left shifts and conversions.
    Byte,
}

impl MachineType {
    /// The bits that one element occupies.
    pub fn bit_width(self) -> usize {
        match self {
            Self::Float | Self::Int => 32,
            Self::Half | Self::Short => 16,
            Self::Byte => 8,
            Self::Mask => 1,
        }
    }

    /// The type of a scalar that an instruction reads as this type.
    pub fn widen(self) -> Self {
        match self {
            Self::Half => Self::Float,
            Self::Short | Self::Byte => Self::Int,
            Self::Float | Self::Int | Self::Mask => self,
        }
    }
}

/// A float format that the vector core converts to, but does not compute in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs)]
pub enum NarrowFloat {
    F16,
    Bf16,
}

impl From<NarrowFloat> for Scalar {
    fn from(format: NarrowFloat) -> Self {
        match format {
            NarrowFloat::F16 => Self::F16,
            NarrowFloat::Bf16 => Self::Bf16,
        }
    }
}

/// A comparison, which is false if an operand is NaN. 32-bit integers have only [`Self::Equal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Comparison {
    Less,
    LessOrEqual,
    Equal,
}

/// The operation of a node. [`Self::get_operand_type`] gives the types of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Primitive {
    /// A constant with these bits.
    Constant(u32),
    /// One plane of an input lane.
    Input {
        lane: usize,
        plane: usize,
    },
    /// Whether an optional lane was passed.
    Present(usize),
    /// One plane of a scalar attribute.
    Attribute {
        index: usize,
        plane: usize,
    },
    Add,
    Sub,
    Mul,
    Div,
    /// Propagates NaN, and orders -0 below +0.
    Max,
    Min,
    Abs,
    Sqrt,
    Exp,
    Ln,
    And,
    Or,
    Not,
    /// Shifts by a scalar that is less than the width. The bits that enter a [`MachineType::Byte`] are unspecified.
    ShiftLeft,
    ShiftRight {
        signed: bool,
    },
    /// Rounds a float to an integral float. The sign of a zero result is unspecified.
    Round(Rounding),
    /// Converts a float to an integer. It saturates, and NaN gives 0.
    ToInt(Rounding),
    /// Converts an integer to the nearest float.
    ToFloat,
    /// Rounds a float to the nearest value of `f16` or `bf16`.
    RoundTo(NarrowFloat),
    /// Converts a tensor to the node's type, saturating an integer. `signed` says how a [`MachineType::Byte`] is read.
    Convert {
        from: MachineType,
        signed: bool,
        rounding: Rounding,
    },
    /// Compares two operands of this type.
    Compare(Comparison, MachineType),
    /// The second operand where the first is set, and the third elsewhere.
    Select,
    /// The operands are a magnitude, the slow path's arguments and `result_count` results of the fast path. Where the
    /// magnitude exceeds the float with the bits `threshold`, the slow path's results replace those of the fast path.
    CallSlowPath {
        slow_path: SlowPathId,
        threshold: u32,
        result_count: usize,
    },
    /// One result of a [`Self::CallSlowPath`].
    SlowPathResult(usize),
}

impl Primitive {
    /// The type as which a node of type `result` reads its operand at `position`.
    pub fn get_operand_type(self, result: MachineType, position: usize) -> MachineType {
        match self {
            Self::Select if position == 0 => MachineType::Mask,
            Self::Compare(_, ty) | Self::Convert { from: ty, .. } => ty,
            Self::ToInt(_) => MachineType::Float,
            Self::ToFloat => MachineType::Int,
            _ => result,
        }
    }

    fn accepts_operand_count(self, count: usize) -> bool {
        match self {
            Self::Constant(_) | Self::Input { .. } | Self::Present(_) | Self::Attribute { .. } => count == 0,
            Self::Abs | Self::Sqrt | Self::Exp | Self::Ln | Self::Not | Self::SlowPathResult(_) => count == 1,
            Self::Round(_) | Self::ToInt(_) | Self::ToFloat | Self::RoundTo(_) | Self::Convert { .. } => count == 1,
            Self::Add | Self::Sub | Self::Mul | Self::Div | Self::Max | Self::Min | Self::And | Self::Or => count == 2,
            Self::ShiftLeft | Self::ShiftRight { .. } | Self::Compare(..) => count == 2,
            Self::Select => count == 3,
            Self::CallSlowPath { result_count, .. } => count > result_count,
        }
    }
}

/// One value of a chain.
#[derive(Clone, Debug)]
pub struct ChainNode {
    /// How it is computed.
    pub primitive: Primitive,
    /// Its type.
    pub ty: MachineType,
    /// What it is computed from.
    pub operands: Vec<ChainNodeId>,
    /// The input lanes that it depends on. A node that depends on none is a scalar, which the host computes.
    pub input_mask: InputMask,
    /// The token of the user's source that it comes from.
    pub location: Option<Location>,
    /// The author's name for it.
    pub name: Option<Arc<str>>,
    /// Where in the maths library it comes from, if it is one of several steps of a function there.
    pub library: Option<LibraryOrigin>,
}

/// A position in the inlined maths library.
#[derive(Clone, Debug)]
pub struct LibraryOrigin {
    /// The functions being inlined, from the outermost to the innermost, joined by [`Self::SEPARATOR`].
    pub calls: Arc<str>,
    /// The local variable that holds the value, in the outermost function that has one for it.
    pub local: Option<Arc<str>>,
}

impl LibraryOrigin {
    /// The text between a caller and its callee in [`Self::calls`].
    pub const SEPARATOR: &str = " > ";

    /// The function that the author called.
    pub fn get_outermost(&self) -> &str {
        self.calls.split_once(Self::SEPARATOR).map_or(&self.calls, |(outermost, _)| outermost)
    }
}

/// The name of one plane of the value `name`, which has the type `ty`.
pub fn name_plane(name: &str, ty: Scalar, plane: usize) -> String {
    match ty.plane_count() {
        1 => name.to_owned(),
        _ if ty.is_integer() => format!("{name}_{}", ["low", "high"][plane]),
        _ => format!("{name}_{}", ["re", "im"][plane]),
    }
}

/// The computation of one element.
#[derive(Clone, Debug, Default)]
pub struct Chain {
    /// The nodes, in topological order. Some of them may be dead.
    pub nodes: IndexVec<ChainNodeId, ChainNode>,
    /// The planes of each output.
    pub outputs: Vec<Vec<ChainNodeId>>,
    /// The slow paths that it calls.
    pub slow_paths: IndexVec<SlowPathId, SlowPathChain>,
}

/// A `#[cold]` function of the maths library, together with the select that applies its results.
///
/// The inputs of its chain are the operands of [`Primitive::CallSlowPath`], and its only attribute is the threshold.
#[derive(Clone, Debug)]
pub struct SlowPathChain {
    /// Its module and its name in the maths library, joined by `_`.
    pub name: String,
    /// The name of each input.
    pub operand_names: Vec<String>,
    /// Its computation.
    pub chain: Chain,
}

impl Chain {
    /// The bits of a node, if it is a constant.
    pub fn as_constant(&self, id: ChainNodeId) -> Option<u32> {
        if let Primitive::Constant(bits) = self.nodes[id].primitive { Some(bits) } else { None }
    }

    /// Whether a node depends on no input lane.
    pub fn is_scalar(&self, id: ChainNodeId) -> bool {
        self.nodes[id].input_mask == 0
    }

    /// Whether a node is a plane of an input lane.
    pub fn is_input(&self, id: ChainNodeId) -> bool {
        matches!(self.nodes[id].primitive, Primitive::Input { .. })
    }

    /// The primitive and the operands of a node, for pattern matching.
    pub fn get_definition(&self, id: ChainNodeId) -> (Primitive, &[ChainNodeId]) {
        (self.nodes[id].primitive, &self.nodes[id].operands)
    }

    /// For each node, the number of its uses by outputs and by live nodes. A dead node has none.
    pub fn count_uses(&self) -> IndexVec<ChainNodeId, usize> {
        let mut use_counts = index_vec![0; self.nodes.len()];
        self.outputs.iter().flatten().for_each(|&output| use_counts[output] += 1);
        for (id, node) in self.nodes.iter_enumerated().rev() {
            if use_counts[id] > 0 {
                node.operands.iter().for_each(|&operand| use_counts[operand] += 1);
            }
        }
        use_counts
    }

    /// Checks the order of the nodes, their operand counts, the widths of their operands and their input dependencies.
    pub fn verify_invariants(&self) -> Result<(), String> {
        for (id, ChainNode { primitive, ty, operands, input_mask, .. }) in self.nodes.iter_enumerated() {
            ensure!(primitive.accepts_operand_count(operands.len()), "{id} has {} operands", operands.len());
            for (position, &operand) in operands.iter().enumerate() {
                ensure!(operand < id, "{id} precedes its operand {operand}");
                let (expected, actual) = (primitive.get_operand_type(*ty, position), self.nodes[operand].ty);
                let expected = if self.is_scalar(operand) { expected.widen() } else { expected };
                ensure!(expected.bit_width() == actual.bit_width(), "{id} reads the {actual} {operand} as {expected}");
                ensure!(self.nodes[operand].input_mask & !input_mask == 0, "{id} omits an input of {operand}");
            }
            if let Primitive::CallSlowPath { slow_path, .. } = *primitive {
                let expected_count = self.slow_paths.get(slow_path).map(|callee| callee.operand_names.len());
                ensure!(expected_count == Some(operands.len()), "{id} does not match the parameters of {slow_path}");
            }
        }
        ensure!(self.outputs.iter().flatten().all(|&output| output < self.nodes.len()), "an output is not a node");
        self.slow_paths.iter().try_for_each(|slow_path| slow_path.chain.verify_invariants())
    }
}

/// Prints the live nodes.
impl fmt::Display for Chain {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let use_counts = self.count_uses();
        for (id, node) in self.nodes.iter_enumerated().filter(|&(id, _)| use_counts[id] > 0) {
            write!(f, "{id}: {} = ", node.ty)?;
            match (node.primitive, node.ty) {
                (Primitive::Constant(bits), MachineType::Float) => write!(f, "{:?}", f32::from_bits(bits))?,
                (Primitive::Constant(bits), _) => write!(f, "{}", bits.cast_signed())?,
                (Primitive::Input { lane, plane }, _) => write!(f, "input[{lane}].{plane}")?,
                (Primitive::Attribute { index, plane }, _) => write!(f, "attribute[{index}].{plane}")?,
                (primitive, _) => write!(f, "{primitive:?} {}", node.operands.iter().format(" "))?,
            }
            writeln!(f, "{}", node.name.iter().format_with("", |name, write| write(&format_args!(" // {name}"))))?;
        }
        writeln!(f, "return {}", self.outputs.iter().map(|planes| planes.iter().format(":")).format(", "))
    }
}
