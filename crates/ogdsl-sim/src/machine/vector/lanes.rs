//! The UB address of each lane of an instruction. Addresses here are in bits, because a mask has one bit per lane.

use std::ops::Range;

use super::mask::make_prefix_mask;
use super::operands::{DST, OPERAND_NAMES, SELECTOR, SRC0, SRC1};
use crate::abi::kernel::{Form, Op, VectorCall};
use crate::machine::planes::{BLOCK_BYTES, USABLE_UB_BYTES};
use crate::machine::violation::{CheckResult, check_field_range, ensure};

const BLOCK_BITS: u64 = 256;
pub const REPEAT_BYTES: u32 = 256;

/// A limit far above the lane count of any instruction that stays within UB and accesses no address twice.
const MAX_LANES: u64 = 1 << 22;

/// The active lanes of an instruction.
#[derive(Clone, Copy)]
pub struct Lanes {
    pub per_repeat: u32,
    pub repeats: u32,
    /// The lanes from this index on are inactive.
    lane_count: u32,
    /// The active lanes of each repeat, or `None` if all are active.
    bits: Option<u128>,
}

impl Lanes {
    /// The lanes of a call whose mask has been resolved.
    pub fn from_call(vector: &VectorCall) -> CheckResult<Self> {
        let (op, size) = (vector.op, vector.element_bytes());
        let default_per_repeat = if matches!(op, Op::Brcb | Op::Gatherb) { 8 } else { REPEAT_BYTES / size };
        let length = || {
            check_field_range("the count", vector.mask[0] as i64, USABLE_UB_BYTES.into()).map(|length| length as u32)
        };
        if vector.form == Form::Count {
            let lane_count = length()?;
            let unit = if op.is_compare() {
                default_per_repeat
            } else if op == Op::DataCopy {
                BLOCK_BYTES / size
            } else {
                1
            };
            ensure!(
                lane_count % unit == 0,
                Range,
                "the count {lane_count} is not a multiple of {unit}, so its remainder is dropped"
            );
            let fits_8_bits = op != Op::Gather || lane_count / default_per_repeat <= u8::MAX.into();
            ensure!(fits_8_bits, Range, "the count {lane_count} needs more than 255 repeats, and would wrap");
            return Ok(Self {
                per_repeat: default_per_repeat,
                repeats: lane_count.div_ceil(default_per_repeat),
                lane_count,
                bits: None,
            });
        }
        let max_repeats = match op {
            Op::DataCopy => 4095,
            _ if op == Op::GatherMask || vector.is_full_reduction() => u16::MAX.into(),
            _ => u8::MAX.into(),
        };
        let repeats = check_field_range("the repeat count", vector.repeats.into(), max_repeats)?;
        let per_repeat = if vector.form == Form::Rows { length()? } else { default_per_repeat };
        let lane_count =
            check_field_range("the number of lanes", (repeats * u64::from(per_repeat)) as i64, MAX_LANES as i64)?
                as u32;
        let bits = (vector.form == Form::Bits).then(|| u128::from(vector.mask[1]) << 64 | u128::from(vector.mask[0]));
        let all = make_prefix_mask(default_per_repeat.min(128));
        Ok(Self {
            per_repeat,
            repeats: repeats as u32,
            lane_count,
            bits: bits.map(|bits| bits & all).filter(|&bits| bits != all),
        })
    }

    /// The ranges of active lanes in `repeat`.
    fn list_active_ranges(self, repeat: u32) -> Vec<Range<u32>> {
        let Some(mut bits) = self.bits else {
            return std::iter::once(0..self.per_repeat.min(self.lane_count - repeat * self.per_repeat)).collect();
        };
        let mut ranges = Vec::new();
        while bits != 0 {
            let start = bits.trailing_zeros();
            let end = start + (bits >> start).trailing_ones();
            ranges.push(start..end);
            bits &= !make_prefix_mask(end);
        }
        ranges
    }
}

/// The start address and the strides of one operand, in bits.
#[derive(Clone, Copy, PartialEq)]
pub struct Layout {
    start: u64,
    pub lane: u64,
    block: u64,
    repeat: u64,
}

impl Layout {
    /// The layout of each operand that is addressed lane by lane.
    pub fn for_all_operands(vector: &VectorCall, lanes: Lanes) -> CheckResult<[Option<Self>; 4]> {
        let mut layouts = [None; 4];
        for (operand_index, layout) in
            layouts.iter_mut().enumerate().filter(|&(operand_index, _)| vector.used_operands()[operand_index])
        {
            *layout = Self::for_operand(vector, operand_index, lanes)?;
        }
        Ok(layouts)
    }

    fn for_operand(vector: &VectorCall, operand_index: usize, lanes: Lanes) -> CheckResult<Option<Self>> {
        let (op, operand) = (vector.op, vector.operands[operand_index]);
        let (start, element) = (8 * u64::from(operand.tensor.address), 8 * operand.dtype.size() as u64);
        let dense = |lane| Self { start, lane, block: BLOCK_BITS, repeat: lane * u64::from(lanes.per_repeat) };
        let strided = |lane| -> CheckResult<Self> {
            let (max_block_stride, max_repeat_stride) = get_stride_limits(vector, operand_index);
            let block =
                check_field_range("a block stride", operand.block_stride.into(), max_block_stride)? * BLOCK_BITS;
            let repeat =
                check_field_range("a repeat stride", operand.repeat_stride.into(), max_repeat_stride)? * BLOCK_BITS;
            // A copy's stride is the gap between its rows.
            Ok(Self { start, lane, block, repeat: repeat + if op == Op::DataCopy { dense(lane).repeat } else { 0 } })
        };
        Ok(Some(match (op, operand_index) {
            (Op::Gather | Op::Gatherb, SRC0) | (Op::GatherMask, DST) => return Ok(None),
            (_, DST | SRC1) if op.is_reduction() => return Ok(None),
            (Op::Compare | Op::CompareScalar, DST) => dense(1),
            (Op::Select, SELECTOR) if vector.mode == 0 => Self { repeat: 0, ..dense(1) },
            (Op::Select | Op::SelectScalar, SELECTOR) => dense(1),
            (Op::GatherMask, SELECTOR) => strided(1)?,
            (Op::Brcb | Op::Gatherb, DST) => strided(BLOCK_BITS)?,
            (Op::Brcb, _) | (_, SELECTOR) => dense(element),
            _ if operand.block_stride == 1 && operand.repeat_stride == CONTIGUOUS => dense(element),
            _ => strided(element)?,
        }))
    }

    fn get_bit_address(self, repeat: u32, lane: u32) -> u64 {
        let bit_offset = u64::from(lane) * self.lane;
        self.start + u64::from(repeat) * self.repeat + bit_offset / BLOCK_BITS * self.block + bit_offset % BLOCK_BITS
    }

    /// The bytes that hold `lanes` lanes, starting at `bit_address`.
    pub fn get_byte_range(self, bit_address: u32, lanes: u32) -> Range<u32> {
        bit_address / 8..(bit_address + lanes * self.lane as u32).div_ceil(8)
    }

    pub fn to_timing_operand(self) -> crate::timing::Operand {
        let [block_stride, repeat_stride] = [self.block, self.repeat].map(|bits| (bits / BLOCK_BITS) as u32);
        crate::timing::Operand { address: (self.start / 8) as u32, block_stride, repeat_stride }
    }
}

/// The repeat stride that the headers give the operands of a count form.
const CONTIGUOUS: i32 = i32::MIN;

/// The largest block and repeat strides that the parameter structs can hold.
fn get_stride_limits(vector: &VectorCall, operand_index: usize) -> (i64, i64) {
    let (max_u8, max_u16) = (u8::MAX.into(), u16::MAX.into());
    match vector.op {
        Op::Copy => (max_u16, 4095),
        Op::GatherMask if operand_index == SELECTOR => (max_u8, max_u8),
        Op::GatherMask => (max_u8, max_u16),
        Op::Gatherb => (max_u8, max_u8),
        Op::DataCopy | Op::Brcb | Op::Gather | Op::ReduceSum | Op::ReduceMax | Op::ReduceMin => (max_u16, max_u16),
        Op::SelectScalar => (max_u8, max_u8),
        _ if vector.used_operands()[SRC1] => (max_u8, max_u8),
        _ => (max_u16, max_u8),
    }
}

/// Consecutive lanes that are contiguous in every operand.
#[derive(Clone, Copy)]
pub struct LaneRun {
    /// The index of the first lane, counted across all repeats.
    pub first: u32,
    pub lanes: u32,
    /// The bit at which each operand starts.
    pub bit_address: [u32; 4],
}

/// An instruction's lanes and the layouts of its operands.
pub struct Geometry {
    pub lanes: Lanes,
    pub layouts: [Option<Layout>; 4],
}

impl Geometry {
    /// Splits `repeats` into runs, and checks each run against the bounds of the operands.
    pub fn split_into_runs(&self, vector: &VectorCall, repeats: Range<u32>) -> CheckResult<Vec<LaneRun>> {
        let layouts =
            || self.layouts.iter().enumerate().filter_map(|(operand_index, layout)| Some((operand_index, (*layout)?)));
        let lanes_per_strided_block =
            layouts().filter(|(_, it)| it.block != BLOCK_BITS).map(|(_, it)| (BLOCK_BITS / it.lane) as u32);
        let max_run_lanes = lanes_per_strided_block.min().unwrap_or(u32::MAX);
        let mut runs: Vec<LaneRun> = Vec::new();
        for repeat in repeats {
            for Range { start: mut lane, end } in self.lanes.list_active_ranges(repeat) {
                while lane < end {
                    let lanes = (max_run_lanes - lane % max_run_lanes).min(end - lane);
                    let mut run = LaneRun { first: repeat * self.lanes.per_repeat + lane, lanes, bit_address: [0; 4] };
                    for (operand_index, layout) in layouts() {
                        let bit_address = layout.get_bit_address(repeat, lane);
                        let end = (bit_address + u64::from(lanes) * layout.lane).div_ceil(8);
                        vector.operands[operand_index].tensor.check_access(
                            OPERAND_NAMES[operand_index],
                            BLOCK_BYTES,
                            end,
                        )?;
                        run.bit_address[operand_index] = bit_address as u32;
                    }
                    let is_contiguous_with = |last: &&mut LaneRun| {
                        last.first + last.lanes == run.first
                            && layouts().all(|(operand_index, it)| {
                                last.bit_address[operand_index] + last.lanes * it.lane as u32
                                    == run.bit_address[operand_index]
                            })
                    };
                    match runs.last_mut().filter(is_contiguous_with) {
                        Some(last) => last.lanes += lanes,
                        None => runs.push(run),
                    }
                    lane += lanes;
                }
            }
        }
        Ok(runs)
    }

    /// The bytes of one operand within `run`. The range is empty if the operand has no layout.
    pub fn get_byte_range(&self, run: &LaneRun, operand_index: usize) -> Range<u32> {
        self.layouts[operand_index]
            .map_or(0..0, |layout| layout.get_byte_range(run.bit_address[operand_index], run.lanes))
    }
}
