//! A decoded vector instruction, and the rules for overlapping operands.

use std::ops::Range;

use rangemap::RangeSet;

use super::float::FloatEnvironment;
use super::lanes::{Geometry, LaneRun, Lanes, Layout, REPEAT_BYTES};
use super::operands::{DST, OPERAND_NAMES, SELECTOR, SRC0, SRC1};
use crate::abi::kernel::{Form, Op, VectorCall};
use crate::machine::segments::{Footprint, to_index_range};
use crate::machine::violation::{CheckResult, ensure};
use crate::tensor::DType;
use crate::timing::{self, Recorder};

pub struct DecodedInstruction {
    /// An ID that is unique within a launch.
    pub id: u64,
    pub vector: VectorCall,
    pub environment: FloatEnvironment,
    pub geometry: Geometry,
    pub runs: Vec<LaneRun>,
    /// The bytes of each operand. Those that depend on data are left empty.
    pub footprints: [Footprint; 4],
    sources: Vec<timing::Operand>,
}

impl DecodedInstruction {
    pub fn new(vector: VectorCall, environment: FloatEnvironment, id: u64) -> CheckResult<Self> {
        vector.check_types()?;
        let lanes = Lanes::from_call(&vector)?;
        let geometry = Geometry { lanes, layouts: Layout::for_all_operands(&vector, lanes)? };
        let runs = geometry.split_into_runs(&vector, 0..lanes.repeats)?;
        let footprints = std::array::from_fn(|operand_index| {
            runs.iter().map(|run| geometry.get_byte_range(run, operand_index)).collect()
        });
        let sources = geometry.layouts[SRC0..=SRC1].iter().flatten().map(|layout| layout.to_timing_operand()).collect();
        Ok(Self { id, vector, environment, geometry, runs, footprints, sources })
    }

    /// The bytes of one operand within a run.
    pub fn get_index_range(&self, run: &LaneRun, operand_index: usize) -> Range<usize> {
        to_index_range(&self.geometry.get_byte_range(run, operand_index))
    }

    /// Checks the overlap rules, given the two footprints that may depend on data.
    pub fn check_overlap(&self, dst: &Footprint, src0: &Footprint) -> CheckResult {
        let VectorCall { op, operands, .. } = self.vector;
        let layouts = &self.geometry.layouts;
        let written: usize = self.runs.iter().map(|run| self.get_index_range(run, DST).len()).sum();
        let has_overlapping_writes = written > dst.len();
        ensure!(
            !has_overlapping_writes || operands[DST].block_stride != 0,
            Overlap,
            "a dst block stride of 0 is undefined"
        );

        for (operand_index, source) in
            [(SRC0, src0), (SRC1, &self.footprints[SRC1]), (SELECTOR, &self.footprints[SELECTOR])]
        {
            if !dst.overlaps_with(source) || self.vector.is_full_reduction() {
                continue;
            }
            let name = OPERAND_NAMES[operand_index];
            if op.is_reduction() || op == Op::GatherMask && operand_index == SRC0 {
                // These instructions pack their results, so with a common start address no write overtakes a read.
                let writes_follow_reads = operands[DST].tensor.address == operands[operand_index].tensor.address
                    && operands[DST].repeat_stride <= 1
                    && operands[operand_index].block_stride > 0
                    && (operands[operand_index].repeat_stride >= 8 || self.geometry.lanes.repeats == 1);
                ensure!(writes_follow_reads, Overlap, "dst overlaps {name} partially");
                continue;
            }
            let same_width =
                layouts[DST].zip(layouts[operand_index]).is_some_and(|(dst, source)| dst.lane == source.lane);
            ensure!(
                same_width && operand_index != SELECTOR,
                Overlap,
                "dst overlaps {name}, which this instruction does not allow"
            );
            if layouts[DST] != layouts[operand_index] || has_overlapping_writes {
                self.check_repeats(operand_index)?;
            }
        }
        Ok(())
    }

    /// Checks that within each repeat `dst` and the source are identical or disjoint, and that no repeat reads the
    /// result of an earlier one.
    fn check_repeats(&self, operand_index: usize) -> CheckResult {
        let VectorCall { op, operands, .. } = self.vector;
        let may_accumulate = matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Max | Op::Min)
            && operand_index == SRC1
            && operands[DST].dtype != DType::I16
            && [DST, SRC1].iter().any(|&operand_index| operands[operand_index].repeat_stride == 0);
        let (name, mut written) = (OPERAND_NAMES[operand_index], RangeSet::new());
        for repeat in 0..self.geometry.lanes.repeats {
            let runs = self.geometry.split_into_runs(&self.vector, repeat..repeat + 1)?;
            let [dst, source]: [Footprint; 2] =
                [DST, operand_index].map(|it| runs.iter().map(|run| self.geometry.get_byte_range(run, it)).collect());
            let is_same = runs.iter().all(|run| run.bit_address[DST] == run.bit_address[operand_index]);
            ensure!(is_same || !dst.overlaps_with(&source), Overlap, "dst overlaps {name} partially");
            let reads_earlier_result = source.ranges().iter().any(|range| written.overlaps(range));
            ensure!(
                may_accumulate || !reads_earlier_result,
                Overlap,
                "repeat {repeat} reads {name} from the result of an earlier repeat"
            );
            written.extend(dst.ranges().iter().cloned());
        }
        Ok(())
    }

    pub fn record_timing(&self, recorder: &mut Recorder, conflict_cycles: u32) {
        let (vector, Lanes { per_repeat, repeats, .. }) = (&self.vector, self.geometry.lanes);
        let element_bytes = vector.element_bytes();
        let per_row = if vector.form == Form::Rows { (per_repeat * element_bytes).div_ceil(REPEAT_BYTES) } else { 1 };
        let dst = self.geometry.layouts[DST].filter(|layout| layout.lane > 1).map(Layout::to_timing_operand);
        let kind = vector.timing_kind();
        recorder.record_vector(&timing::Vector {
            kind,
            element_bytes,
            repeats: repeats * per_row,
            dst,
            sources: &self.sources,
            conflict_cycles,
        });
    }
}
