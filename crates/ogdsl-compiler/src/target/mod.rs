//! What the compiler and the host tiling know about a chip. The emulator has its own description, so that it checks this one.

mod isa;

pub use self::isa::{ElementType, Opcode, Relation, Rounding};

/// The sizes, instructions and costs of one family of chips.
#[derive(Debug)]
pub struct Target {
    /// The names of its compute units in CANN.
    pub compute_units: &'static [&'static str],
    /// The bytes of UB that a kernel may use.
    pub usable_ub_bytes: usize,
    /// The bytes in one block, which is the unit of alignment in UB.
    pub block_bytes: usize,
    /// The bytes in one repeat of a vector instruction.
    pub repeat_bytes: usize,
    /// The largest repeat count of an instruction that has no counter mode, such as Gather and TransDataTo5HD.
    pub max_repeat_count: usize,
    /// The bytes of UB that span every bank group once. Half of that moves a buffer to the other half of the groups.
    pub bank_cycle_bytes: usize,
    /// Whether the vector core has an instruction for operands of a type.
    pub supports: fn(Opcode, ElementType) -> bool,
    /// The cycles for one repeat of an instruction, without startup or bank conflicts.
    pub get_repeat_cycles: fn(Opcode) -> usize,
    /// The cycles that every vector instruction takes to start.
    pub startup_cycles: usize,
    /// The cost of the reduction that decides whether a tile runs a slow path.
    pub slow_path_test_cost: Cost,
    /// The cost of interleaving two planes into 64-bit elements.
    pub interleave_cost: Cost,
    /// The bytes that one core moves in a cycle while all cores read from L2.
    pub l2_bytes_per_cycle: usize,
    /// The costs that only the host tiling uses.
    pub tiling_costs: TilingCosts,
}

/// The costs with which the host ranks the ways to tile a call. Rates are in bytes per nanosecond.
#[derive(Clone, Copy, Debug)]
pub struct TilingCosts {
    /// The clock of a vector core.
    pub clock_mhz: usize,
    /// The cycles for one repeat of Gather.
    pub gather_cycles: usize,
    /// The cycles for one repeat of Gatherb.
    pub gather_block_cycles: usize,
    /// The cycles for one repeat of TransDataTo5HD.
    pub transpose_cycles: usize,
    /// The work of the scalar unit in the tile loop.
    pub scalar_cycles: ScalarCycles,
    /// The time that each core adds to a launch.
    pub core_launch_ns: usize,
    /// The time from the start of a load to its first bytes.
    pub load_latency_ns: usize,
    /// The least time between two DMA instructions of one core.
    pub dma_issue_ns: usize,
    /// A copy whose address in GM is not a multiple of this transfers this many more bytes.
    pub dma_alignment_bytes: usize,
    /// The rate at which one core loads.
    pub core_load_rate: usize,
    /// The rate at which one core stores.
    pub core_store_rate: usize,
    /// The fraction of L2 that tensors can stay in.
    pub usable_l2_fraction: f64,
    /// The rate of loads and stores together in L2, relative to that of loads alone.
    pub l2_duplex_factor: f64,
    /// The rates of the SoCs, in descending order of their L2. The last one applies to any size.
    pub memory_rates: &'static [MemoryRates],
}

/// The cycles that the scalar unit spends on the steps of the skeleton's tile loop.
#[derive(Clone, Copy, Debug)]
pub struct ScalarCycles {
    /// Advancing to the next tile, and one cycle of the input queue.
    pub tile: usize,
    /// Copying one lane, with its addresses and queue calls.
    pub copy: usize,
    /// Issuing one vector instruction with its mask and its barrier.
    pub issue: usize,
    /// Listing the addresses of one TransDataTo5HD.
    pub transpose: usize,
    /// Advancing one source of a broadcast.
    pub source: usize,
    /// Preparing the instructions that broadcast one value.
    pub edge: usize,
}

/// The rates of all cores together, on the SoCs with a certain size of L2. The platform reports that size, but not the SoC.
#[derive(Clone, Copy, Debug)]
pub struct MemoryRates {
    /// The names of those SoCs.
    pub socs: &'static str,
    /// The smallest L2 among them.
    pub min_l2_mib: usize,
    /// The rate of loads from L2.
    pub l2_rate: usize,
    /// The rate of loads and stores together, when the tensors do not fit L2.
    pub hbm_rate: usize,
}

/// The cost of a sequence of vector instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    /// The number of instructions, each of which pays [`Target::startup_cycles`].
    pub instruction_count: usize,
    /// Their cycles for one repeat of 32-bit elements.
    pub repeat_cycles: usize,
}

impl std::iter::Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), |total, cost| Self {
            instruction_count: total.instruction_count + cost.instruction_count,
            repeat_cycles: total.repeat_cycles + cost.repeat_cycles,
        })
    }
}

impl Target {
    /// The number of 32-bit elements in one repeat.
    pub fn repeat_elements(&self) -> usize {
        self.repeat_bytes / size_of::<f32>()
    }
}

/// The Atlas A2 and A3 series, which have the same vector core.
pub static ASCEND_910B: Target = Target {
    compute_units: &["ascend910b", "ascend910_93"],
    usable_ub_bytes: 188_160,
    block_bytes: 32,
    repeat_bytes: 256,
    max_repeat_count: 255,
    bank_cycle_bytes: 512,
    supports: |opcode, element| {
        use ElementType::{Bf16, Bits, Bytes, Float, Half, Int, Int8, Mask, Short, Uint8, Unsigned, UnsignedShort};
        let is_number = matches!(element, Float | Int | Half | Short);
        match opcode {
            Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Max | Opcode::Min => is_number,
            Opcode::Adds | Opcode::Muls | Opcode::Maxs | Opcode::Mins => is_number,
            Opcode::Div | Opcode::Axpy | Opcode::Sqrt | Opcode::Exp | Opcode::Ln => element == Float,
            Opcode::Abs | Opcode::Select => matches!(element, Float | Half),
            Opcode::And | Opcode::Or | Opcode::Not => matches!(element, Bits | Short | Bytes | Mask),
            // The vendor's sources disagree on whether a signed left shift keeps the sign bit.
            Opcode::ShiftLeft => matches!(element, Unsigned | UnsignedShort | Bytes),
            Opcode::ShiftRight => matches!(element, Int | Unsigned | Short | UnsignedShort),
            Opcode::Cast(to, _) => matches!(
                (element, to),
                (Float, Float | Int | Half | Bf16)
                    | (Int | Half | Bf16 | Short, Float)
                    | (Half, Int | Short | Int8 | Uint8)
                    | (Short | Int8 | Uint8, Half)
                    | (Int, Short)
            ),
            Opcode::Compare(relation) | Opcode::CompareScalar(relation) => {
                matches!(element, Float | Half) || (element == Int && relation == Relation::Eq)
            }
            Opcode::Duplicate => is_number || matches!(element, Bytes | Mask),
            Opcode::Move => matches!(element, Float | Short | Bytes | Mask),
        }
    },
    get_repeat_cycles: |opcode| match opcode {
        Opcode::Div | Opcode::Sqrt | Opcode::Exp | Opcode::Ln | Opcode::Axpy => 2,
        _ => 1,
    },
    startup_cycles: 22,
    slow_path_test_cost: Cost { instruction_count: 3, repeat_cycles: 2 },
    interleave_cost: Cost { instruction_count: 2, repeat_cycles: 6 },
    l2_bytes_per_cycle: 80,
    tiling_costs: TilingCosts {
        clock_mhz: 1800,
        gather_cycles: 12,
        gather_block_cycles: 3,
        transpose_cycles: 3,
        scalar_cycles: ScalarCycles { tile: 50, copy: 30, issue: 8, transpose: 40, source: 30, edge: 70 },
        core_launch_ns: 40,
        load_latency_ns: 200,
        dma_issue_ns: 11,
        dma_alignment_bytes: 512,
        core_load_rate: 150,
        core_store_rate: 100,
        usable_l2_fraction: 0.9,
        l2_duplex_factor: 4.0 / 3.0,
        // Loads and stores that alternate reach about four fifths of HBM's rate in one direction, which is 1490 or 745.
        memory_rates: &[
            MemoryRates { socs: "910B1 to 910B3, 910B4-1 and A3", min_l2_mib: 168, l2_rate: 5200, hbm_rate: 1200 },
            MemoryRates { socs: "910B4", min_l2_mib: 0, l2_rate: 4700, hbm_rate: 600 },
        ],
    },
};
