//! Reductions over a pair of lanes, a block, a repeat, or all lanes.
//!
//! A maximum or minimum is NaN if any lane is NaN. A sum adds adjacent lanes in a binary tree. If all lanes of a group
//! are masked off, its result is not written.

use std::ops::Range;

use half::f16;

use super::float::{Float, OverflowMode};
use super::instruction::DecodedInstruction;
use super::lanes::REPEAT_BYTES;
use super::lanewise::{compute_maximum, compute_minimum};
use super::operands::{DST, OPERAND_NAMES, PAIR, PER_BLOCK, PER_REPEAT, SRC0, SRC1};
use crate::abi::kernel::Op;
use crate::machine::planes::{BLOCK_BYTES, Planes};
use crate::machine::segments::to_index_range;
use crate::machine::violation::{CheckResult, check_field_range};
use crate::tensor::DType::*;
use crate::timing::{self, Recorder};

/// The values of a reduction call's `mode`, which are those of `ReduceOrder`.
const VALUE_INDEX: u32 = 0;
const INDEX_VALUE: u32 = 1;
const ONLY_VALUE: u32 = 2;

/// The groups of lanes that each give one result, and the addresses of those results.
struct Groups {
    lanes: u32,
    result_bytes: u32,
    per_repeat: u32,
    start: u64,
    repeat_bytes: u64,
}

impl Groups {
    fn from_instruction(instruction: &DecodedInstruction) -> Self {
        let (vector, lanes, size) =
            (&instruction.vector, instruction.geometry.lanes, instruction.vector.element_bytes());
        let group = match vector.scalar {
            PAIR => 2,
            PER_BLOCK => BLOCK_BYTES / size,
            PER_REPEAT => lanes.per_repeat,
            _ => (lanes.per_repeat * lanes.repeats).next_power_of_two(),
        };
        let result_bytes = match vector.mode {
            VALUE_INDEX | INDEX_VALUE => 2 * size,
            ONLY_VALUE => size,
            _ => 4,
        };
        let (per_repeat, dst) = ((lanes.per_repeat / group).max(1), vector.operands[DST]);
        let repeat_bytes = u64::from(per_repeat * result_bytes) * dst.repeat_stride as u64;
        Self { lanes: group, result_bytes, per_repeat, start: dst.tensor.address.into(), repeat_bytes }
    }

    fn get_result_range(&self, group: u32) -> Range<u64> {
        let within = u64::from(group % self.per_repeat * self.result_bytes);
        let start = self.start + u64::from(group / self.per_repeat) * self.repeat_bytes + within;
        start..start + u64::from(self.result_bytes)
    }
}

/// Sets the footprints that a reduction writes: its results, and the scratch space of a full reduction.
pub fn set_write_footprints(instruction: &mut DecodedInstruction) -> CheckResult {
    let [dst, _, scratch, _] = instruction.vector.operands;
    check_field_range("the dst stride", dst.repeat_stride.into(), u16::MAX.into())?;
    let (groups, mut written) = (Groups::from_instruction(instruction), Vec::new());
    for run in &instruction.runs {
        for result in (run.first / groups.lanes..(run.first + run.lanes).div_ceil(groups.lanes))
            .map(|it| groups.get_result_range(it))
        {
            dst.tensor.check_access(
                OPERAND_NAMES[DST],
                (groups.per_repeat * groups.result_bytes).min(BLOCK_BYTES),
                result.end,
            )?;
            written.push(result.start as u32..result.end as u32);
        }
    }
    if instruction.vector.is_full_reduction() {
        // The first pass leaves a sum, or a value and an index, for each whole repeat.
        let bytes_per_repeat =
            instruction.vector.element_bytes() * if instruction.vector.op == Op::ReduceSum { 1 } else { 2 };
        let repeats = (instruction.runs.last().map_or(0, |last| last.first + last.lanes)
            / instruction.geometry.lanes.per_repeat)
            .max(1);
        let (start, bytes) = (scratch.tensor.address, (bytes_per_repeat * repeats).next_multiple_of(BLOCK_BYTES));
        scratch.tensor.check_access("sharedTmpBuffer", BLOCK_BYTES, u64::from(start) + u64::from(bytes))?;
        instruction.footprints[SRC1] = (start..start + bytes).into();
        written.push(start..start + bytes);
    }
    instruction.footprints[DST] = written.into_iter().collect();
    Ok(())
}

/// A full reduction reduces the results of its first pass again, and moves the last one through the scalar unit.
pub fn record_later_passes(instruction: &DecodedInstruction, recorder: &mut Recorder) {
    let (element_bytes, mut repeats) = (instruction.vector.element_bytes(), instruction.geometry.lanes.repeats);
    let kind = instruction.vector.timing_kind();
    while repeats > 1 {
        repeats = (2 * element_bytes * repeats).div_ceil(REPEAT_BYTES);
        recorder.record_barrier(timing::Pipe::V);
        recorder.record_vector(&timing::Vector {
            kind,
            element_bytes,
            repeats,
            dst: None,
            sources: &[],
            conflict_cycles: 0,
        });
    }
    recorder.record_scalar_read();
    recorder.record_scalar_write();
}

/// Returns the first result that depends on an inherited overflow mode.
pub fn execute_reduction(instruction: &DecodedInstruction, planes: &mut Planes) -> Option<f32> {
    let (identity, combine): (f32, fn(f32, f32) -> f32) = match instruction.vector.op {
        Op::ReduceSum => (-0.0, |a, b| a + b),
        Op::ReduceMax => (f32::NEG_INFINITY, compute_maximum),
        _ => (f32::INFINITY, compute_minimum),
    };
    match (instruction.vector.operands[DST].dtype, instruction.environment.overflow_mode) {
        (Bf16 | Complex64 | Bool | I8 | U8 | I16 | U16 | I32 | U32 | I64 | U64, _) => {
            unreachable!("the type was checked")
        }
        (F32, _) => reduce_groups::<f32>(instruction, planes, identity, combine),
        (F16, OverflowMode::Saturate) => reduce_groups::<f16>(instruction, planes, identity, |a, b| {
            f16::from_f32(combine(a, b)).saturate_overflow().to_f32()
        }),
        (F16, _) => reduce_groups::<f16>(instruction, planes, identity, |a, b| f16::from_f32(combine(a, b)).to_f32()),
    }
}

fn reduce_groups<T: Float>(
    instruction: &DecodedInstruction,
    planes: &mut Planes,
    identity: f32,
    combine: impl Fn(f32, f32) -> f32,
) -> Option<f32> {
    const ACTIVE: u8 = 1;
    const UNDEFINED: u8 = 2;
    let (groups, size) = (Groups::from_instruction(instruction), size_of::<T>());
    let group_lanes = groups.lanes as usize;
    let count = ((instruction.geometry.lanes.per_repeat * instruction.geometry.lanes.repeats) as usize)
        .next_multiple_of(group_lanes);
    let (mut values, mut states) = (vec![identity; count], vec![0; count]);
    let is_defined = planes.find_first_undefined(&instruction.footprints[SRC0]).is_none();
    for run in &instruction.runs {
        let (lanes, bytes) =
            (to_index_range(&(run.first..run.first + run.lanes)), instruction.get_index_range(run, SRC0));
        let source: &[T] = bytemuck::cast_slice(&planes.data[bytes.clone()]);
        values[lanes.clone()].iter_mut().zip(source).for_each(|(value, source)| *value = source.to_f32());
        states[lanes.clone()].fill(ACTIVE);
        if !is_defined {
            let lanes = states[lanes].iter_mut().zip(planes.undefined[bytes].chunks_exact(size));
            lanes.filter(|(_, bits)| bits.iter().any(|&bits| bits != 0)).for_each(|(state, _)| *state |= UNDEFINED);
        }
    }
    let mut results = values.clone();
    for _ in 0..group_lanes.ilog2() {
        results = results.as_chunks().0.iter().map(|&[a, b]| combine(a, b)).collect();
    }

    planes.mark_undefined(&instruction.footprints[SRC1]);
    let mut mode_dependent_result = None;
    let lanes = values.chunks_exact(group_lanes).zip(states.chunks_exact(group_lanes));
    for (group, (result, (values, states))) in (0..).zip(results.into_iter().zip(lanes)) {
        let state = states.iter().fold(0, |any, state| any | state);
        if state == 0 {
            continue;
        }
        let is_result = |(&value, &state): (&f32, &u8)| state != 0 && (value == result || value.is_nan());
        let index = || (values.iter().zip(states).position(is_result).unwrap_or(0) as u32).to_le_bytes();
        let (value, Range { start, end }) = (T::from_f32(result), groups.get_result_range(group));
        let (value, bytes) = (bytemuck::bytes_of(&value), start as usize..end as usize);
        let out = &mut planes.data[bytes.clone()];
        match instruction.vector.mode {
            VALUE_INDEX => out.copy_from_slice(&[value, &index()[..size]].concat()),
            INDEX_VALUE => out.copy_from_slice(&[&index()[..size], value].concat()),
            ONLY_VALUE => out.copy_from_slice(value),
            _ => out.copy_from_slice(&index()),
        }
        planes.undefined[bytes].fill(if state & UNDEFINED == 0 { 0 } else { !0 });
        if state & UNDEFINED == 0 && mode_dependent_result.is_none() {
            let dtype = instruction.vector.operands[DST].dtype;
            mode_dependent_result =
                instruction.environment.find_mode_dependent_result(dtype, value, bytemuck::bytes_of(&0u16));
        }
    }
    mode_dependent_result
}
