//! The instructions of a core, with only the parameters that their time depends on.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// One of a core's four in-order pipes.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
pub enum Pipe {
    /// The scalar unit, which runs the program and issues to the other three.
    S,
    /// The vector unit.
    V,
    /// Loads, from GM to UB.
    #[serde(rename = "MTE2")]
    Mte2,
    /// Stores, from UB to GM.
    #[serde(rename = "MTE3")]
    Mte3,
}

serde_plain::derive_display_from_serialize!(Pipe);

impl Pipe {
    /// Every pipe, in the order of its discriminant.
    pub const ALL: [Self; 4] = [Self::S, Self::V, Self::Mte2, Self::Mte3];
}

/// A pipe of a core.
pub(super) type PipeId = (usize, Pipe);

/// An event between two pipes: `MTE2_V` is set in `from = Mte2` and awaited in `to = V`.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct Flag {
    /// The pipe that sets it, once all its earlier work is complete.
    pub from: Pipe,
    /// The pipe that waits for it.
    pub to: Pipe,
    /// The event ID, below 8.
    pub id: u8,
}

/// The vector instructions, grouped by cost.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum VectorKind {
    /// One repeat per cycle: everything that is not named below, such as arithmetic, logic, shifts, `Cast`,
    /// `Compare`, `Duplicate`, `Reciprocal`, `Rsqrt`, `PairReduceSum` and `Copy`.
    Simple,
    /// `Div`, `Exp`, `Ln` and `Sqrt`.
    Iterative,
    /// `Select` with a mask tensor. The model adds the hidden fill that precedes it.
    Select,
    /// `Axpy`.
    Axpy,
    /// `FusedMulAdd` and `MulAddDst`.
    MultiplyAdd,
    /// `DataCopy` within UB, which is slow to start.
    DataCopy,
    /// `Brcb`.
    Brcb,
    /// `Gather`.
    Gather,
    /// `Gatherb`.
    GatherBlocks,
    /// `GatherMask`; its repeats count 256 B of the source.
    GatherMask,
    /// `BlockReduceSum`, `BlockReduceMax` and `BlockReduceMin`.
    BlockReduce,
    /// `WholeReduceSum`, `WholeReduceMax` and `WholeReduceMin`, and each pass of a reduction to one value.
    WholeReduce,
    /// `TransDataTo5HD` and `Transpose`; a repeat is 16 blocks.
    Transpose,
    /// `CreateVecIndex`, which is a software loop.
    CreateVecIndex,
}

/// The UB addresses of an operand. Block `b` of repeat `r` is at `address + 32 * (r * repeat_stride + b *
/// block_stride)`.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Operand {
    /// The UB address of the first block, in bytes.
    pub address: u32,
    /// From one block of a repeat to the next, in blocks.
    pub block_stride: u32,
    /// From one repeat to the next, in blocks. The narrow side of a `Cast` has 4.
    pub repeat_stride: u32,
}

impl Operand {
    /// An operand without gaps.
    pub fn new_contiguous(address: u32) -> Self {
        Self { address, block_stride: 1, repeat_stride: 8 }
    }
}

/// One vector instruction.
///
/// Operands decide bank conflicts, and only for [`Simple`](VectorKind::Simple), [`Iterative`](VectorKind::Iterative),
/// [`Select`](VectorKind::Select) and [`BlockReduce`](VectorKind::BlockReduce). Other kinds may omit them.
#[derive(Clone, Copy, Debug)]
pub struct Vector<'a> {
    /// Its cost class.
    pub kind: VectorKind,
    /// The size of its widest element type.
    pub element_bytes: u32,
    /// How many repeats it runs, a partial one included. A count form runs `ceil(count * element_bytes / 256)`.
    pub repeats: u32,
    /// The destination, unless that is a bit mask.
    pub dst: Option<Operand>,
    /// The source tensors, without bit masks.
    pub sources: &'a [Operand],
    /// The cycles that bank conflicts add to a gather or a transpose, whose addresses no [`Operand`] can describe.
    pub conflict_cycles: u32,
}

/// The scalar arithmetic of one C++ statement.
#[derive(Clone, Copy, Debug)]
pub struct Statement {
    /// A hash that identifies the statement in the kernel's code. Each inlined copy has its own.
    pub position: u64,
    /// Its arithmetic, comparisons, assignments and branches.
    pub operations: u32,
    /// Its divisions and remainders by a variable, which are not among `operations`.
    pub divisions: u32,
}

/// The GM side of one copy between GM and UB.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct Dma {
    /// An index into the tensors given to [`Recorder::new`](super::Recorder::new).
    pub tensor: usize,
    /// Where the first burst starts, in bytes from the start of the tensor, which is 512 B aligned.
    pub offset: u64,
    /// The number of bursts (`blockCount`).
    pub bursts: u32,
    /// The length of each burst.
    pub burst_bytes: u32,
    /// From the start of one burst to the start of the next, in bytes.
    pub pitch: u64,
    /// Whether the tensor has `CACHE_MODE_DISABLE`.
    pub bypass_l2: bool,
}

impl Dma {
    /// The bytes that it moves.
    pub fn total_bytes(&self) -> u64 {
        u64::from(self.bursts) * u64::from(self.burst_bytes)
    }

    /// The bytes of the tensor that each burst covers.
    pub(super) fn burst_ranges(&self) -> impl Iterator<Item = Range<u64>> {
        (0..u64::from(self.bursts)).map(|burst| {
            let start = self.offset + burst * self.pitch;
            start..start + u64::from(self.burst_bytes)
        })
    }

    /// From the start of the first burst to the end of the last.
    pub(super) fn byte_extent(&self) -> Range<u64> {
        self.offset..self.offset + u64::from(self.bursts - 1) * self.pitch + u64::from(self.burst_bytes)
    }
}

/// The direction of a copy.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub(super) enum Direction {
    Load,
    Store,
}

impl Direction {
    pub fn pipe(self) -> Pipe {
        match self {
            Self::Load => Pipe::Mte2,
            Self::Store => Pipe::Mte3,
        }
    }
}
