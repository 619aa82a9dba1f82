//! The instructions that move elements without changing them: copies, `Brcb` and the gathers.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::instruction::DecodedInstruction;
use super::lanes::{LaneRun, REPEAT_BYTES};
use super::lanewise;
use super::operands::{DST, OPERAND_NAMES, SELECTOR, SRC0};
use crate::abi::kernel::Op;
use crate::machine::planes::{BLOCK_BYTES, Planes, USABLE_UB_BYTES};
use crate::machine::segments::Footprint;
use crate::machine::violation::{CheckResult, ensure};
use crate::timing::banks;

/// The number of bytes that a gather reads for each offset.
fn get_gather_size(instruction: &DecodedInstruction) -> u32 {
    if instruction.vector.op == Op::Gatherb { BLOCK_BYTES } else { instruction.vector.element_bytes() }
}

/// Checks every offset of a gather, and returns the blocks that it reads.
pub fn find_gather_source(instruction: &DecodedInstruction, planes: &Planes) -> CheckResult<Footprint> {
    let (source, size) = (instruction.vector.operands[SRC0].tensor, get_gather_size(instruction));
    let base = u64::from(source.address) + instruction.vector.scalar;
    let mut is_block_read = [false; (USABLE_UB_BYTES / BLOCK_BYTES) as usize];
    for run in &instruction.runs {
        let offsets: &[u32] = cast_slice(&planes.data[instruction.get_index_range(run, SELECTOR)]);
        let (any_bits, last) = offsets.iter().fold((base as u32, 0), |(any, last), &it| (any | it, last.max(it)));
        ensure!(any_bits % size == 0, Alignment, "an offset is not a multiple of {size} B");
        source.check_access(OPERAND_NAMES[SRC0], BLOCK_BYTES, base + u64::from(last) + u64::from(size))?;
        offsets.iter().for_each(|offset| is_block_read[((base as u32 + offset) / BLOCK_BYTES) as usize] = true);
    }
    let blocks = (0..).step_by(BLOCK_BYTES as usize).zip(is_block_read).filter(|(_, is_block_read)| *is_block_read);
    let footprint = blocks.map(|(start, _)| start..start + BLOCK_BYTES).collect();
    instruction.check_overlap(&instruction.footprints[DST], &footprint)?;
    Ok(footprint)
}

/// The offsets for which a gather's bank conflicts are counted together: one repeat's, and at most 256 B of them.
fn get_conflict_window(instruction: &DecodedInstruction) -> u32 {
    REPEAT_BYTES / get_gather_size(instruction).max(size_of::<u32>() as u32)
}

/// The cycles that bank conflicts add to a gather with the offsets in `planes`.
pub fn count_gather_conflicts(instruction: &DecodedInstruction, planes: &Planes) -> u32 {
    let base = instruction.vector.operands[SRC0].tensor.address + instruction.vector.scalar as u32;
    let runs = instruction
        .runs
        .iter()
        .map(|run| cast_slice::<_, u32>(&planes.data[instruction.get_index_range(run, SELECTOR)]));
    let windows = runs.flat_map(|offsets| offsets.chunks(get_conflict_window(instruction) as usize));
    windows.map(|offsets| banks::count_conflict_cycles(offsets.iter().map(|offset| base + offset))).sum()
}

/// The same for offsets that are uniformly distributed over the source tensor.
pub fn estimate_random_gather_conflicts(instruction: &DecodedInstruction) -> u32 {
    let source = instruction.vector.operands[SRC0].tensor;
    let source_bytes = source.end - source.address - instruction.vector.scalar as u32;
    let offset_count = instruction.footprints[DST].len() / get_gather_size(instruction) as usize;
    banks::estimate_random_conflict_cycles(offset_count as u32, get_conflict_window(instruction), source_bytes)
}

/// Calls `visit` with the index of each lane of `run` that `GatherMask` selects. `pattern` is all of UB.
fn for_each_selected_lane(
    instruction: &DecodedInstruction,
    run: &LaneRun,
    pattern: &[u8],
    mut visit: impl FnMut(usize),
) {
    let (period, phase) = match instruction.vector.mode {
        0 => {
            let bits = lanewise::iter_mask_bits(run, &pattern[instruction.get_index_range(run, SELECTOR)]);
            return bits.enumerate().filter(|(_, bit)| *bit).for_each(|(lane, _)| visit(lane));
        }
        mode @ 1..=2 => (2, mode - 1),
        mode @ 3..=6 => (4, mode - 3),
        _ => (1, 0),
    };
    // The pattern starts again with each repeat.
    let (per_repeat, mut visited_lanes) = (instruction.geometry.lanes.per_repeat, 0);
    while visited_lanes < run.lanes {
        let lane = (run.first + visited_lanes) % per_repeat;
        let end = run.lanes.min(visited_lanes + per_repeat - lane);
        let first = visited_lanes + (phase + period - lane % period) % period;
        (first..end).step_by(period as usize).for_each(|lane| visit(lane as usize));
        visited_lanes = end;
    }
}

/// The bytes that `GatherMask` writes. `planes` is needed only if the pattern is a tensor.
pub fn find_gather_mask_destination(
    instruction: &DecodedInstruction,
    planes: Option<&Planes>,
) -> CheckResult<Footprint> {
    ensure!(instruction.vector.mode <= 7, Range, "the built-in patterns are 1 to 7");
    let (dst, mut bytes) = (instruction.vector.operands[DST].tensor, 0);
    for run in &instruction.runs {
        let is_undefined = |planes: &Planes| {
            lanewise::iter_mask_bits(run, &planes.undefined[instruction.get_index_range(run, SELECTOR)]).any(|bit| bit)
        };
        ensure!(!planes.is_some_and(is_undefined), Undefined, "undefined data reaches the pattern");
        for_each_selected_lane(instruction, run, planes.map_or(&[], |planes| &planes.data), |_| {
            bytes += instruction.vector.element_bytes()
        });
    }
    dst.check_access(OPERAND_NAMES[DST], BLOCK_BYTES, u64::from(dst.address) + u64::from(bytes))?;
    let footprint = (dst.address..dst.address + bytes).into();
    instruction.check_overlap(&footprint, &instruction.footprints[SRC0])?;
    Ok(footprint)
}

pub fn execute_move(instruction: &DecodedInstruction, planes: &mut Planes, read: &Footprint, write: &Footprint) {
    // The selector controls the moves in both planes, so it is copied first.
    for span in instruction.footprints[SELECTOR].index_ranges() {
        planes.scratch[span.clone()].copy_from_slice(&planes.data[span]);
    }
    planes.move_data(&[read], write, |plane, selector| match (instruction.vector.op, get_gather_size(instruction)) {
        (Op::Copy | Op::DataCopy, _) => {
            instruction.runs.iter().for_each(|run| {
                plane.copy_within(instruction.get_index_range(run, SRC0), instruction.get_index_range(run, DST).start)
            });
        }
        (_, 2) => move_elements::<u16>(instruction, cast_slice_mut(plane), selector),
        (_, 4) => move_elements::<u32>(instruction, cast_slice_mut(plane), selector),
        _ => move_elements::<[u64; 4]>(instruction, cast_slice_mut(plane), selector),
    });
}

fn move_elements<T: Pod>(instruction: &DecodedInstruction, plane: &mut [T], selector: &[u8]) {
    let size = size_of::<T>();
    let address = |operand_index: usize| instruction.vector.operands[operand_index].tensor.address as usize;
    let mut next_destination = address(DST) / size;
    for run in &instruction.runs {
        let [dst, source] =
            [DST, SRC0].map(|operand_index| instruction.get_index_range(run, operand_index).start / size);
        match instruction.vector.op {
            Op::Brcb => {
                let per_block = BLOCK_BYTES as usize / size;
                for lane in 0..run.lanes as usize {
                    let value = plane[source + lane];
                    plane[dst + lane * per_block..][..per_block].fill(value);
                }
            }
            Op::GatherMask => for_each_selected_lane(instruction, run, selector, |lane| {
                plane[next_destination] = plane[source + lane];
                next_destination += 1;
            }),
            _ => {
                let base = address(SRC0) + instruction.vector.scalar as usize;
                for (lane, &offset) in
                    cast_slice::<_, u32>(&selector[instruction.get_index_range(run, SELECTOR)]).iter().enumerate()
                {
                    plane[dst + lane] = plane[(base + offset as usize) / size];
                }
            }
        }
    }
}
