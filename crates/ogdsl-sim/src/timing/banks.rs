//! The cycles of one vector instruction, bank conflicts included.
//!
//! UB is 16 bank groups, interleaved by 32 B block. A group has one bank in each 64 KiB third of UB. In a cycle, a
//! group serves one read and one write, and a bank serves only one of the two.

use super::constants::CONSTANTS;
use super::instruction::{Operand, Vector, VectorKind};

const BLOCK_BYTES: u32 = 32;
const BLOCKS_PER_REPEAT: u32 = 8;
const REPEAT_BYTES: u32 = BLOCK_BYTES * BLOCKS_PER_REPEAT;
const BANK_GROUPS: u32 = 16;
const THIRD_BYTES: u32 = 64 << 10;

/// The cycles for which `instruction` occupies the vector pipe.
pub(super) fn compute_cycles(instruction: &Vector) -> u64 {
    use VectorKind::{BlockReduce, DataCopy, Iterative, Select, Simple};
    let costs = &CONSTANTS.vector;
    let conflict_free_cycles = costs.repeat_cycles[&instruction.kind][usize::from(instruction.element_bytes < 4)];
    // The other kinds come with `conflict_cycles`, or their cost is a microbenchmark's, which includes conflicts.
    let has_bank_conflicts = matches!(instruction.kind, Simple | Iterative | Select | BlockReduce);
    let slowdown = if has_bank_conflicts { compute_conflict_factor(instruction) } else { 1.0 };
    let start = match instruction.kind {
        // It first writes the address of its mask into a hidden buffer, with a one-repeat Duplicate.
        Select => 2 * costs.start_cycles + 1,
        DataCopy => costs.copy_start_cycles,
        _ => costs.start_cycles,
    };
    start
        + (conflict_free_cycles * slowdown * f64::from(instruction.repeats)).ceil() as u64
        + u64::from(instruction.conflict_cycles)
}

/// The cycles that one repeat loses by accessing `addresses`: one for each block of the busiest group but its first.
/// Addresses within one block share an access.
pub fn count_conflict_cycles(addresses: impl IntoIterator<Item = u32>) -> u32 {
    let mut blocks: Vec<_> = addresses.into_iter().map(|address| address / BLOCK_BYTES).collect();
    blocks.sort_unstable();
    blocks.dedup();
    let mut group_accesses = [0; BANK_GROUPS as usize];
    blocks.into_iter().for_each(|block| group_accesses[(block % BANK_GROUPS) as usize] += 1);
    group_accesses.into_iter().fold(1, u32::max) - 1
}

/// The expected sum of [`count_conflict_cycles`] for `address_count` random addresses within `source_bytes`, taken
/// `window` at a time.
pub fn estimate_random_conflict_cycles(address_count: u32, window: u32, source_bytes: u32) -> u32 {
    let [per_8, per_64] = CONSTANTS.vector.random_group_accesses;
    let blocks_per_group = source_bytes.div_ceil(BLOCK_BYTES * BANK_GROUPS).max(1);
    let accesses = if window <= 8 { per_8 } else { per_64 }.min(blocks_per_group.into());
    ((accesses - 1.0) * f64::from(address_count) / f64::from(window)).ceil() as u32
}

/// The factor by which bank conflicts lengthen the average repeat.
fn compute_conflict_factor(&Vector { repeats, dst, sources, .. }: &Vector) -> f64 {
    // The pattern of groups has a period of at most 16 repeats, and is constant if the repeat strides are equal.
    let has_equal_strides = sources.windows(2).all(|pair| pair[0].repeat_stride == pair[1].repeat_stride);
    let sampled_repeats = if has_equal_strides { 1 } else { repeats.clamp(1, BANK_GROUPS) };
    let writes = count_max_group_accesses(dst.as_slice(), 0);
    let total: u32 = (0..sampled_repeats).map(|repeat| count_max_group_accesses(sources, repeat).max(writes)).sum();
    let by_group = f64::from(total) / f64::from(sampled_repeats);

    let has_read_write_conflict = dst.is_some_and(|dst| sources.iter().any(|&source| is_out_of_phase(dst, source)));
    if has_read_write_conflict { by_group.max(CONSTANTS.vector.read_write_cycles) } else { by_group }
}

/// The largest number of blocks that `repeat` of `operands` accesses in one group. A duplicate block counts once.
fn count_max_group_accesses(operands: &[Operand], repeat: u32) -> u32 {
    if let [] | [Operand { block_stride: 1, .. }] = operands {
        return 1;
    }
    let mut group_accesses = [0; BANK_GROUPS as usize];
    for (index, operand) in operands.iter().enumerate() {
        if operands[..index].contains(operand) {
            continue;
        }
        let first = operand.address / BLOCK_BYTES + repeat * operand.repeat_stride;
        let blocks = if operand.block_stride == 0 { 1 } else { BLOCKS_PER_REPEAT };
        for block in 0..blocks {
            group_accesses[((first + block * operand.block_stride) % BANK_GROUPS) as usize] += 1;
        }
    }
    group_accesses.into_iter().fold(1, u32::max)
}

/// Whether the write repeatedly conflicts with the read in one bank. The hardware can delay the write by one repeat,
/// which avoids the conflict only if the two addresses are a whole number of repeats apart.
fn is_out_of_phase(dst: Operand, source: Operand) -> bool {
    let contiguous = |operand: Operand| operand == Operand::new_contiguous(operand.address);
    contiguous(dst)
        && contiguous(source)
        && dst.address / THIRD_BYTES == source.address / THIRD_BYTES
        && dst.address % REPEAT_BYTES != source.address % REPEAT_BYTES
}
