//! Which operands a vector call has, and how instructions are classified.

use crate::abi::kernel::{Op, VectorCall};
use crate::timing::VectorKind;

/// The indices into [`VectorCall::operands`].
pub const DST: usize = 0;
pub const SRC0: usize = 1;
pub const SRC1: usize = 2;
pub const SELECTOR: usize = 3;

/// The name of each operand in fault messages.
pub const OPERAND_NAMES: [&str; 4] = ["dst", "src0", "src1", "the mask or offset operand"];

/// `CMPMODE::EQ`.
pub const EQUAL: u32 = 2;

/// The values of [`VectorCall::scalar`] in a reduction, which say how many lanes give one result.
pub const PAIR: u64 = 0;
pub const PER_BLOCK: u64 = 1;
pub const PER_REPEAT: u64 = 2;
pub const ALL_LANES: u64 = 3;

impl VectorCall {
    /// For each operand index, whether the call has that operand.
    pub fn used_operands(&self) -> [bool; 4] {
        use Op::*;
        let two_sources = matches!(
            self.op,
            Add | Sub | Mul | Div | Max | Min | And | Or | MulAddDst | FusedMulAdd | Compare | Select
        );
        let selector =
            matches!(self.op, Select | SelectScalar | Gather | Gatherb) || self.op == GatherMask && self.mode == 0;
        let scratch = self.is_full_reduction();
        [true, !matches!(self.op, Duplicate | CreateVecIndex), two_sources || scratch, selector]
    }

    /// The size of its widest element, which decides how many lanes a repeat has.
    pub fn element_bytes(&self) -> u32 {
        let source = if self.used_operands()[SRC0] { self.operands[SRC0].dtype.size() } else { 0 };
        source.max(self.operands[DST].dtype.size()) as u32
    }

    /// Whether this is `ReduceSum`, `ReduceMax` or `ReduceMin`, which have one result and use `src1` as scratch space.
    pub fn is_full_reduction(&self) -> bool {
        self.op.is_reduction() && self.scalar == ALL_LANES
    }

    /// Its cost class in the timing model. That of a reduction depends on how many lanes give one result.
    pub fn timing_kind(&self) -> VectorKind {
        match self.op {
            Op::Div | Op::Exp | Op::Ln | Op::Sqrt => VectorKind::Iterative,
            Op::Select | Op::SelectScalar => VectorKind::Select,
            Op::Axpy => VectorKind::Axpy,
            Op::MulAddDst | Op::FusedMulAdd => VectorKind::MultiplyAdd,
            Op::DataCopy => VectorKind::DataCopy,
            Op::Brcb => VectorKind::Brcb,
            Op::Gather => VectorKind::Gather,
            Op::Gatherb => VectorKind::GatherBlocks,
            Op::GatherMask => VectorKind::GatherMask,
            Op::CreateVecIndex => VectorKind::CreateVecIndex,
            Op::ReduceSum | Op::ReduceMax | Op::ReduceMin => match self.scalar {
                PAIR => VectorKind::Simple,
                PER_BLOCK => VectorKind::BlockReduce,
                _ => VectorKind::WholeReduce,
            },
            _ => VectorKind::Simple,
        }
    }
}

impl Op {
    /// Whether the destination is a source too.
    pub fn reads_destination(self) -> bool {
        matches!(self, Self::Axpy | Self::MulAddDst | Self::FusedMulAdd)
    }

    /// Whether it computes its results, and so obeys the overflow mode. The others move bits or produce a mask.
    pub fn is_arithmetic(self) -> bool {
        use Op::*;
        match self {
            Add | Sub | Mul | Div | Max | Min | MulAddDst | FusedMulAdd | Adds | Muls | Maxs | Mins | LeakyRelu
            | Axpy | Abs | Relu | Exp | Ln | Sqrt | Reciprocal | Rsqrt | Cast | CreateVecIndex | ReduceSum
            | ReduceMax | ReduceMin => true,
            And | Or | Not | ShiftLeft | ShiftRight | Compare | CompareScalar | Select | SelectScalar | Duplicate
            | Copy | DataCopy | Brcb | Gather | Gatherb | GatherMask => false,
        }
    }

    pub fn is_compare(self) -> bool {
        matches!(self, Self::Compare | Self::CompareScalar)
    }

    pub fn is_reduction(self) -> bool {
        matches!(self, Self::ReduceSum | Self::ReduceMax | Self::ReduceMin)
    }
}
