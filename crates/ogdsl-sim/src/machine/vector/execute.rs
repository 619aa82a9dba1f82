//! Computes the values of a decoded instruction, and which of their bits are undefined.

use super::instruction::DecodedInstruction;
use super::operands::{DST, SELECTOR, SRC0, SRC1};
use super::{lanewise, rearrange, reduce, undefined};
use crate::abi::kernel::Op;
use crate::machine::planes::Planes;
use crate::machine::segments::Footprint;

/// Executes `instruction`, and returns the first result that depends on an inherited overflow mode.
pub fn execute_instruction(
    instruction: &DecodedInstruction,
    planes: &mut Planes,
    reads: &[&Footprint],
    write: &Footprint,
) -> Option<f32> {
    match instruction.vector.op {
        Op::Copy | Op::DataCopy | Op::Brcb | Op::Gather | Op::Gatherb | Op::GatherMask => {
            rearrange::execute_move(instruction, planes, reads[0], write);
            None
        }
        op if op.is_reduction() => reduce::execute_reduction(instruction, planes),
        _ => execute_lanewise(instruction, planes, reads),
    }
}

/// Runs an instruction in which each lane of the result comes from the same lane of the sources. Returns the
/// first result that depends on an inherited overflow mode.
fn execute_lanewise(instruction: &DecodedInstruction, planes: &mut Planes, reads: &[&Footprint]) -> Option<f32> {
    let DecodedInstruction { vector, environment, .. } = instruction;
    let mut mode_dependent_result = None;
    let is_defined = reads.iter().all(|read| planes.find_first_undefined(read).is_none());
    for run in &instruction.runs {
        let spans = [DST, SRC0, SRC1, SELECTOR].map(|operand_index| instruction.get_index_range(run, operand_index));
        let Planes { data, undefined, scratch } = planes;
        let out = &mut scratch[..spans[DST].len()];
        let values = spans.clone().map(|span| &data[span]);
        if is_defined {
            undefined[spans[DST].clone()].fill(0);
        } else {
            undefined::propagate_undefined_bits(
                &instruction.vector,
                run,
                values,
                spans.clone().map(|span| &undefined[span]),
                out,
            );
            undefined[spans[DST].clone()].copy_from_slice(out);
        }
        lanewise::compute_run(vector, *environment, run, values, out);
        data[spans[DST].clone()].copy_from_slice(out);
        if vector.op.is_arithmetic() && mode_dependent_result.is_none() {
            let (dtype, undefined) = (vector.operands[DST].dtype, &undefined[spans[DST].clone()]);
            mode_dependent_result = environment.find_mode_dependent_result(dtype, out, undefined);
        }
    }
    mode_dependent_result
}
