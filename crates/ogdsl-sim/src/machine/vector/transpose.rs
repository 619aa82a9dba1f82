//! `TransDataTo5HD`, which transposes sixteen blocks.
//!
//! Lane `j` of source block `k` becomes element `16 j + k` of the sixteen destination blocks taken as one array.

use std::ops::Range;

use bytemuck::{Pod, cast_slice_mut};

use super::operands::{DST, OPERAND_NAMES, SRC0};
use super::rules::check_type;
use crate::abi::kernel::TransposeCall;
use crate::machine::buffers::{BufferManager, check_ub_capacity};
use crate::machine::planes::{BLOCK_BYTES, Planes};
use crate::machine::segments::Footprint;
use crate::machine::violation::{CheckResult, check_field_range, ensure};
use crate::tensor::DType::{F16, F32, I16, I32, U16, U32};
use crate::timing::{self, Recorder, VectorKind, banks};

pub struct DecodedTranspose {
    pub id: u64,
    pub read: Footprint,
    pub write: Footprint,
    transpose: TransposeCall,
    conflict_cycles: u32,
}

impl TransposeCall {
    /// The byte offset of an operand's blocks in `repeat`. If there is only one repeat, the device adds the stride
    /// once.
    fn get_repeat_offset(&self, operand_index: usize, repeat: i32) -> u64 {
        u64::from(BLOCK_BYTES) * self.strides[operand_index] as u64 * if self.repeats == 1 { 1 } else { repeat as u64 }
    }

    fn get_block_ranges(&self, operand_index: usize, repeat: i32) -> [Range<u32>; 16] {
        let offset = self.get_repeat_offset(operand_index, repeat) as u32;
        self.blocks[operand_index].map(|address| address + offset..address + offset + BLOCK_BYTES)
    }

    fn get_footprint(&self, operand_index: usize, repeats: Range<i32>) -> Footprint {
        repeats.flat_map(|repeat| self.get_block_ranges(operand_index, repeat)).collect()
    }
}

impl DecodedTranspose {
    pub fn new(transpose: TransposeCall, id: u64) -> CheckResult<Self> {
        ensure!(transpose.dtype.size() != 1, Refused, "the 8-bit form is not modelled");
        check_type(transpose.dtype, &[F16, I16, U16, F32, I32, U32])?;
        let repeats = check_field_range("the repeat count", transpose.repeats.into(), u8::MAX.into())? as i32;
        for operand_index in [DST, SRC0] {
            check_field_range("a repeat stride", transpose.strides[operand_index].into(), u16::MAX.into())?;
            for address in transpose.blocks[operand_index] {
                ensure!(
                    address % BLOCK_BYTES == 0,
                    Alignment,
                    "a block starts at UB byte {address}, which is not aligned to {BLOCK_BYTES} B"
                );
                check_ub_capacity(
                    u64::from(address) + transpose.get_repeat_offset(operand_index, (repeats - 1).max(0)),
                    BLOCK_BYTES.into(),
                )?;
            }
        }
        let [write, read] = [DST, SRC0].map(|operand_index| transpose.get_footprint(operand_index, 0..repeats));
        let in_place = |repeat| {
            transpose.get_footprint(DST, repeat..repeat + 1) == transpose.get_footprint(SRC0, repeat..repeat + 1)
        };
        let is_distinct = write.len() == repeats as usize * 16 * BLOCK_BYTES as usize;
        ensure!(
            !write.overlaps_with(&read) || is_distinct && (0..repeats).all(in_place),
            Overlap,
            "dst overlaps src partially"
        );
        // All 16 blocks of an operand advance by one stride, so every repeat has the conflicts of the first.
        let conflict_cycles = repeats as u32 * transpose.blocks.map(banks::count_conflict_cycles).iter().sum::<u32>();
        Ok(Self { id, read, write, transpose, conflict_cycles })
    }

    /// Checks that each block stays, through all repeats, in a buffer that the kernel holds.
    pub fn check_tensors(&self, buffers: &BufferManager) -> CheckResult {
        for operand_index in [DST, SRC0] {
            let accessed_bytes =
                self.transpose.get_repeat_offset(operand_index, self.transpose.repeats - 1) + u64::from(BLOCK_BYTES);
            let mut tensor = buffers.find_tensor_at(self.transpose.blocks[operand_index][0]);
            for address in self.transpose.blocks[operand_index] {
                if !(tensor.address..tensor.end).contains(&address) {
                    tensor = buffers.find_tensor_at(address);
                }
                buffers.check_usable(tensor)?;
                tensor.check_access(OPERAND_NAMES[operand_index], BLOCK_BYTES, u64::from(address) + accessed_bytes)?;
            }
        }
        Ok(())
    }

    pub fn record_timing(&self, recorder: &mut Recorder) {
        let (element_bytes, repeats) = (self.transpose.dtype.size() as u32, self.transpose.repeats as u32);
        recorder.record_vector(&timing::Vector {
            kind: VectorKind::Transpose,
            element_bytes,
            repeats,
            dst: None,
            sources: &[],
            conflict_cycles: self.conflict_cycles,
        });
    }

    pub fn execute_transpose(&self, planes: &mut Planes) {
        planes.move_data(&[&self.read], &self.write, |plane, _| match self.transpose.dtype.size() {
            2 => self.move_blocks::<u16, 16>(cast_slice_mut(plane)),
            _ => self.move_blocks::<u32, 8>(cast_slice_mut(plane)),
        });
    }

    fn move_blocks<T: Pod, const LANES: usize>(&self, plane: &mut [[T; LANES]]) {
        for repeat in 0..self.transpose.repeats {
            let indices = |operand_index| {
                self.transpose.get_block_ranges(operand_index, repeat).map(|block| (block.start / BLOCK_BYTES) as usize)
            };
            let sources = indices(SRC0).map(|index| plane[index]);
            for (block, index) in indices(DST).into_iter().enumerate() {
                let (lane, first) = (block * LANES / 16, block * LANES % 16);
                plane[index] = std::array::from_fn(|source| sources[first + source][lane]);
            }
        }
    }
}
