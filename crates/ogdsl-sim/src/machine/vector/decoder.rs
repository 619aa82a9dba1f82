//! Decodes and checks each distinct call once, and caches the result for all later executions.

use std::hash::Hash;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::float::FloatEnvironment;
use super::instruction::DecodedInstruction;
use super::operands::{DST, SRC0};
use super::transpose::DecodedTranspose;
use super::{rearrange, reduce};
use crate::abi::kernel::{Op, TransposeCall, VectorCall};
use crate::machine::violation::CheckResult;

/// A cache is cleared when its entries hold more than this many runs and ranges.
const MAX_CACHE_WEIGHT: usize = 1 << 21;

/// The fixed cost of an entry, in the unit of [`MAX_CACHE_WEIGHT`].
const ENTRY_WEIGHT: usize = 32;

#[derive(Default)]
pub struct Decoder {
    vectors: DecodeCache<(VectorCall, FloatEnvironment), DecodedInstruction>,
    transposes: DecodeCache<TransposeCall, DecodedTranspose>,
    /// The ID of the instruction that was decoded last.
    last_id: u64,
}

impl Decoder {
    /// Decodes `vector`, whose mask must have been resolved.
    pub fn decode_vector(
        &mut self,
        vector: &VectorCall,
        environment: FloatEnvironment,
    ) -> CheckResult<Rc<DecodedInstruction>> {
        let decode = || {
            self.last_id += 1;
            let mut instruction = DecodedInstruction::new(*vector, environment, self.last_id)?;
            if vector.op.is_reduction() {
                reduce::set_write_footprints(&mut instruction)?;
            } else if vector.op == Op::GatherMask && vector.mode != 0 {
                instruction.footprints[DST] = rearrange::find_gather_mask_destination(&instruction, None)?;
            }
            instruction.check_overlap(&instruction.footprints[DST], &instruction.footprints[SRC0])?;
            Ok(instruction)
        };
        self.vectors.get_or_decode(&(*vector, environment), decode, |instruction| instruction.runs.len())
    }

    pub fn decode_transpose(&mut self, transpose: &TransposeCall) -> CheckResult<Rc<DecodedTranspose>> {
        let decode = || {
            self.last_id += 1;
            DecodedTranspose::new(*transpose, self.last_id)
        };
        self.transposes.get_or_decode(transpose, decode, |it| it.read.ranges().len() + it.write.ranges().len())
    }
}

struct DecodeCache<K, V> {
    entries: FxHashMap<K, Rc<V>>,
    weight: usize,
}

impl<K, V> Default for DecodeCache<K, V> {
    fn default() -> Self {
        Self { entries: FxHashMap::default(), weight: 0 }
    }
}

impl<K: Copy + Eq + Hash, V> DecodeCache<K, V> {
    fn get_or_decode(
        &mut self,
        key: &K,
        decode: impl FnOnce() -> CheckResult<V>,
        get_weight: fn(&V) -> usize,
    ) -> CheckResult<Rc<V>> {
        if let Some(decoded) = self.entries.get(key) {
            return Ok(decoded.clone());
        }
        if self.weight > MAX_CACHE_WEIGHT {
            *self = Self::default();
        }
        let decoded = Rc::new(decode()?);
        self.weight += ENTRY_WEIGHT + get_weight(&decoded);
        self.entries.insert(*key, decoded.clone());
        Ok(decoded)
    }
}
