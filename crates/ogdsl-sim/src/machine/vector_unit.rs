//! Issues vector instructions: checks their buffers and races, records their time, and executes them.

use super::memo::MemoKey;
use super::planes::BLOCK_BYTES;
use super::segments::Footprint;
use super::state::Machine;
use super::vector::{DST, DecodedInstruction, REPEAT_BYTES, execute_instruction, rearrange, reduce};
use super::violation::{CheckResult, violation};
use crate::abi::kernel::{Form, Op, TransposeCall, VectorCall};
use crate::timing::{Pipe, Recorder};

impl Machine<'_> {
    /// Runs a vector instruction, and returns how many elements it wrote if it is a `GatherMask`.
    pub(super) fn issue_vector(&mut self, vector: &mut VectorCall) -> CheckResult<u64> {
        for (used, operand) in vector.used_operands().into_iter().zip(&mut vector.operands) {
            if used {
                self.buffers.check_usable(operand.tensor)?;
            }
            operand.tensor.generation = 0;
        }
        if vector.form != Form::Register {
            self.order.record_timing(Recorder::record_mask_setup);
        }
        self.mask.resolve_call(vector, REPEAT_BYTES / vector.element_bytes())?;
        let instruction = self.decoder.decode_vector(vector, self.float_environment)?;
        if instruction.runs.is_empty() {
            return Ok(0);
        }

        let [dst, src0, src1, selector] = &instruction.footprints;
        let footprint_key = MemoKey::DynamicFootprint(instruction.id);
        match vector.op {
            Op::Gather | Op::Gatherb => {
                self.require_defined(selector, format_args!("a Gather offset"))?;
                let src0 = self.ub.find_footprint(footprint_key, &[selector], |planes| {
                    rearrange::find_gather_source(&instruction, planes)
                })?;
                self.check_and_execute(&instruction, &[&src0, selector], dst)?;
            }
            Op::GatherMask => {
                let destination = match vector.mode {
                    0 => &*self.ub.find_footprint(footprint_key, &[selector], |planes| {
                        rearrange::find_gather_mask_destination(&instruction, Some(planes))
                    })?,
                    _ => dst,
                };
                self.check_and_execute(&instruction, &[src0, selector], destination)?;
                return Ok((destination.len() / vector.operands[DST].dtype.size()) as u64);
            }
            Op::CreateVecIndex => {
                // The vendor's implementation starts with scalar stores to the first block, which nothing orders after earlier
                // vector instructions.
                let start = vector.operands[DST].tensor.address;
                let access = self.order.issue_instruction(Pipe::S, self.site);
                let first_block = (start..dst.end().min(start + BLOCK_BYTES)).into();
                self.races.track_write(&mut self.order, access, &first_block)?;
                self.races.track_read(&mut self.order, access, &first_block)?;
                self.order.synchronize_pipes(Pipe::S, Pipe::V, self.site)?;
                self.check_and_execute(&instruction, &[], dst)?;
            }
            _ if vector.is_full_reduction() => {
                self.check_and_execute(&instruction, &[src0], dst)?;
                self.order.record_timing(|recorder| reduce::record_later_passes(&instruction, recorder));
            }
            op if op.reads_destination() => self.check_and_execute(&instruction, &[dst, src0, src1], dst)?,
            _ => self.check_and_execute(&instruction, &[src0, src1, selector], dst)?,
        }
        Ok(0)
    }

    fn check_and_execute(
        &mut self,
        instruction: &DecodedInstruction,
        reads: &[&Footprint],
        write: &Footprint,
    ) -> CheckResult {
        self.check_vector_access(reads, write)?;
        let conflict_cycles = self.count_gather_conflicts(instruction);
        self.order.record_timing(|recorder| instruction.record_timing(recorder, conflict_cycles));
        let mut mode_dependent_result = None;
        self.ub.apply_change(MemoKey::Instruction(instruction.id), reads, write, |planes| {
            mode_dependent_result = execute_instruction(instruction, planes, reads, write);
        });
        mode_dependent_result.map_or(Ok(()), |result| {
            let dtype = instruction.vector.operands[DST].dtype;
            Err(violation!(
                OverflowMode,
                "a result of type {dtype} is {result}, which a process in saturation mode would replace by a finite \
                 value; first call AscendCUtils::SetOverflow(1) to keep it, or SetOverflow(0) to saturate it"
            ))
        })
    }

    /// The cycles that bank conflicts add to `instruction` if it is a gather in a timed launch, and otherwise 0.
    fn count_gather_conflicts(&mut self, instruction: &DecodedInstruction) -> u32 {
        let [.., offsets] = &instruction.footprints;
        if self.order.recorder.is_none() || !matches!(instruction.vector.op, Op::Gather | Op::Gatherb) {
            0
        } else if self.ub.is_input_dependent(offsets) {
            rearrange::estimate_random_gather_conflicts(instruction)
        } else {
            let count = |planes: &_| rearrange::count_gather_conflicts(instruction, planes);
            self.ub.compute_count(MemoKey::BankConflicts(instruction.id), offsets, count)
        }
    }

    fn check_vector_access(&mut self, reads: &[&Footprint], write: &Footprint) -> CheckResult {
        let access = self.order.issue_instruction(Pipe::V, self.site);
        for read in reads {
            self.races.track_read(&mut self.order, access, read)?;
        }
        self.check_ub_write(access, write)
    }

    pub(super) fn issue_transpose(&mut self, transpose: &TransposeCall) -> CheckResult {
        // The effect of counter mode on this instruction is not documented.
        self.mask.require_normal_mode()?;
        let instruction = self.decoder.decode_transpose(transpose)?;
        if transpose.repeats == 0 {
            return Ok(());
        }
        instruction.check_tensors(&self.buffers)?;
        self.check_vector_access(&[&instruction.read], &instruction.write)?;
        self.order.record_timing(|recorder| instruction.record_timing(recorder));
        self.ub.apply_change(
            MemoKey::Instruction(instruction.id),
            &[&instruction.read],
            &instruction.write,
            |planes| instruction.execute_transpose(planes),
        );
        Ok(())
    }
}
