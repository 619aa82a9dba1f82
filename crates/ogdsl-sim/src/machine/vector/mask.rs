//! The mask register and its mode, which persist after the call that sets them.

use crate::abi::kernel::{CallSite, Form, Op, VectorCall};
use crate::machine::violation::{CheckResult, ensure, violation};

const ALL_LANES_MASK: [u64; 2] = [u64::MAX; 2];

#[derive(Clone, Copy, PartialEq)]
enum MaskContents {
    /// The value is valid in both modes, because the vendor's own code sets it without naming the mode.
    Either,
    /// The value is an element count for counter mode.
    Count,
    /// This instruction has overwritten the value.
    Clobbered(Op),
}

pub struct MaskRegister {
    words: [u64; 2],
    contents: MaskContents,
    /// While counter mode is on, the call that enabled it.
    counter_mode_site: Option<CallSite>,
}

impl Default for MaskRegister {
    fn default() -> Self {
        Self { words: ALL_LANES_MASK, contents: MaskContents::Either, counter_mode_site: None }
    }
}

/// The bits of the first `length` lanes.
pub fn make_prefix_mask(length: u32) -> u128 {
    u128::MAX.checked_shr(128 - length).unwrap_or(0)
}

impl MaskRegister {
    pub fn set_bits(&mut self, words: [u64; 2], is_count: bool) {
        (self.words, self.contents) = (words, if is_count { MaskContents::Count } else { MaskContents::Either });
    }

    pub fn set_mode(&mut self, counter_mode_site: Option<CallSite>) {
        self.counter_mode_site = counter_mode_site;
    }

    pub fn check_final_mode(&self) -> CheckResult {
        match self.counter_mode_site {
            Some(site) => {
                Err(violation!(Mask, "the kernel ends in the counter mode that this call enables").with_site(site))
            }
            None => Ok(()),
        }
    }

    /// Applies the call's effect on the register, and rewrites the call so that it no longer depends on the register.
    pub fn resolve_call(&mut self, vector: &mut VectorCall, lanes: u32) -> CheckResult {
        let is_composite_call = matches!(vector.op, Op::Gather | Op::CreateVecIndex) || vector.is_full_reduction();
        match vector.form {
            _ if vector.op == Op::DataCopy => {}
            _ if vector.op == Op::GatherMask => {
                *self = Self { contents: MaskContents::Clobbered(vector.op), ..Self::default() };
            }
            Form::Whole | Form::Rows => self.set_bits(ALL_LANES_MASK, false),
            Form::Count if vector.op.is_compare() => self.require_normal_mode()?,
            _ if vector.op.is_compare() => self.resolve_compare(vector, lanes)?,
            // Only the count form of ReduceSum sets the mode for itself.
            Form::Count if is_composite_call && vector.op != Op::ReduceSum => {
                self.require_normal_mode()?;
                self.contents = MaskContents::Clobbered(vector.op);
            }
            Form::Count => *self = Self::default(),
            Form::Length => {
                self.require_normal_mode()?;
                let length = vector.mask[0];
                ensure!(length <= lanes.into(), Range, "the mask is {}, but a repeat has {lanes} lanes", length as i64);
                let bits = make_prefix_mask(length as u32);
                self.set_bits([bits as u64, (bits >> 64) as u64], false);
                self.apply_register(vector)?;
            }
            Form::Bits => {
                // These set the mask internally, or have no documented counter form.
                if matches!(vector.op, Op::Select | Op::SelectScalar | Op::Gather | Op::CreateVecIndex) {
                    self.require_normal_mode()?;
                }
                let is_in_range = self.counter_mode_site.is_some() || lanes > 64 || vector.mask[1] == 0;
                ensure!(is_in_range, Range, "mask[1] must be 0, as a repeat has {lanes} lanes");
                self.set_bits(vector.mask, false);
                self.apply_register(vector)?;
            }
            Form::Register => self.apply_register(vector)?,
        }
        Ok(())
    }

    /// The mask forms of a comparison ignore their mask argument and do not change the register. It is not documented
    /// whether the element count or the repeat count applies in counter mode, so the two must agree, as they do in the
    /// vendor's library.
    fn resolve_compare(&self, vector: &mut VectorCall, lanes: u32) -> CheckResult {
        let (count, repeats) = (self.words[0], vector.repeats);
        let count_matches_repeats =
            self.words[1] == 0 && Ok(count) == (i64::from(repeats) * i64::from(lanes)).try_into();
        ensure!(
            self.counter_mode_site.is_none() || count_matches_repeats,
            Mask,
            "the count {count} does not equal the lanes of {repeats} whole repeats"
        );
        vector.form = Form::Whole;
        Ok(())
    }

    pub fn require_normal_mode(&self) -> CheckResult {
        match self.counter_mode_site {
            Some(site) => {
                Err(violation!(Mask, "this form needs normal mode, but the call at {site} enabled counter mode"))
            }
            None => Ok(()),
        }
    }

    fn apply_register(&self, vector: &mut VectorCall) -> CheckResult {
        if let MaskContents::Clobbered(op) = self.contents {
            return Err(violation!(Mask, "the mask register has not been set since {op:?} overwrote it"));
        }
        vector.mask = self.words;
        vector.form = if self.counter_mode_site.is_none() {
            ensure!(self.contents != MaskContents::Count, Mask, "the mask holds a count, but counter mode has ended");
            Form::Bits
        } else {
            ensure!(self.words[1] == 0, Mask, "counter mode is on, but the mask holds no count");
            if vector.op == Op::Copy { Form::Rows } else { Form::Count }
        };
        Ok(())
    }
}
