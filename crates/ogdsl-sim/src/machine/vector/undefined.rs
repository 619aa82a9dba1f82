//! Which bits of a lanewise result are undefined, given those of its sources.

use super::lanes::LaneRun;
use super::lanewise::{self, Operands};
use super::operands::{DST, SELECTOR, SRC0, SRC1};
use crate::abi::kernel::{Op, VectorCall};

/// Writes the undefined bits of one run into `out`.
pub fn propagate_undefined_bits(
    vector: &VectorCall,
    run: &LaneRun,
    values: Operands,
    undefined: Operands,
    out: &mut [u8],
) {
    let size = |operand_index: usize| vector.operands[operand_index].dtype.size();
    match vector.op {
        Op::Not => out.copy_from_slice(undefined[SRC0]),
        Op::ShiftLeft | Op::ShiftRight => lanewise::compute_shift(vector, undefined[SRC0], out),
        Op::And | Op::Or => {
            // A defined 0 determines the result of And, and a defined 1 that of Or.
            let flip = if vector.op == Op::And { !0 } else { 0 };
            let get_dominant_bits = |operand_index: usize, byte: usize| {
                (values[operand_index][byte] ^ flip) & !undefined[operand_index][byte]
            };
            for (byte, out) in out.iter_mut().enumerate() {
                *out = (undefined[SRC0][byte] | undefined[SRC1][byte])
                    & !get_dominant_bits(SRC0, byte)
                    & !get_dominant_bits(SRC1, byte);
            }
        }
        Op::Select | Op::SelectScalar => {
            lanewise::compute_select(vector, run, [&[], undefined[SRC0], undefined[SRC1], values[SELECTOR]], 0, out);
            let lanes = out.chunks_exact_mut(size(DST)).zip(lanewise::iter_mask_bits(run, undefined[SELECTOR]));
            lanes.filter(|(_, unknown)| *unknown).for_each(|(lane, _)| lane.fill(!0));
        }
        op => {
            out.fill(0);
            let first = if op.reads_destination() { DST } else { SRC0 };
            for (operand_index, undefined) in undefined.iter().enumerate().take(SELECTOR).skip(first) {
                for lane in find_undefined_lanes(undefined, size(operand_index)) {
                    if op.is_compare() {
                        out[lane / 8] |= 1 << (lane % 8);
                    } else {
                        out[lane * size(DST)..][..size(DST)].fill(!0);
                    }
                }
            }
        }
    }
}

/// The lanes that have an undefined bit. Such lanes are rare, so whole chunks are tested first.
fn find_undefined_lanes(undefined: &[u8], size: usize) -> impl Iterator<Item = usize> {
    const CHUNK_BYTES: usize = 256;
    let has_set_bit = |bytes: &[u8]| bytes.iter().fold(0, |union, bits| union | bits) != 0;
    undefined.chunks(CHUNK_BYTES).enumerate().filter(move |(_, bytes)| has_set_bit(bytes)).flat_map(
        move |(chunk_index, bytes)| {
            let lanes = bytes.chunks_exact(size).zip(chunk_index * CHUNK_BYTES / size..);
            lanes.filter(move |(lane, _)| has_set_bit(lane)).map(|(_, index)| index)
        },
    )
}
