//! Memoization, which lets a shape-only launch skip nearly all arithmetic and still compute exact values.
//!
//! When every input element is 1, all tiles compute the same results. Each distinct result is therefore saved once
//! under an ID, and each range of UB records only the ID of the result that it holds. An instruction whose sources have
//! the same IDs as in an earlier execution only stores the ID of that execution's result. The bytes are restored when a
//! new result must be computed, or when the scalar unit reads them.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::planes::{Planes, USABLE_UB_BYTES};
use super::segments::{Footprint, Segments, to_index_range};

/// The cache is cleared at this size, which bounds the memory of a kernel whose results never repeat.
const MAX_CACHE_BYTES: usize = 128 << 20;

/// The approximate size of an entry, without its contents.
const ENTRY_BYTES: usize = 256;

/// Identifies a function of UB's contents. With the same contents, equal keys must give equal results.
#[derive(Clone, Copy)]
pub enum MemoKey<'a> {
    /// The decoded instruction with this ID.
    Instruction(u64),
    /// The data-dependent footprint of that instruction.
    DynamicFootprint(u64),
    /// The bank conflicts of that instruction.
    BankConflicts(u64),
    /// A load, identified by all the parameters that determine its data. Only the tiling data is not an input.
    Load {
        parameters: &'a [u64],
        is_input: bool,
    },
    /// A scalar store of these bits.
    Scalar {
        bits: u64,
        is_input_dependent: bool,
    },
    Undefine,
    FirstUndefined,
}

/// Both planes, from the first byte of a result to its last.
#[derive(Eq, Hash, PartialEq)]
struct SavedResult {
    start: u32,
    data: Vec<u8>,
    undefined: Vec<u8>,
    /// Whether other inputs than ones could give another result.
    is_input_dependent: bool,
}

pub struct Memo {
    /// For each byte of UB, the ID of the result that it holds.
    result_ids: Segments<usize>,
    /// Equal results share an ID, so that an in-place computation can reach a fixed point.
    results: IndexSet<SavedResult, FxBuildHasher>,
    changes: FxHashMap<Box<[u64]>, usize>,
    footprints: FxHashMap<Box<[u64]>, Rc<Footprint>>,
    counts: FxHashMap<Box<[u64]>, u32>,
    /// The key being looked up.
    key_words: Vec<u64>,
    cache_bytes: usize,
}

impl Default for Memo {
    fn default() -> Self {
        let all = USABLE_UB_BYTES as usize;
        let initial = SavedResult { start: 0, data: vec![0; all], undefined: vec![!0; all], is_input_dependent: false };
        Self {
            result_ids: Segments::new(0),
            results: IndexSet::from_iter([initial]),
            changes: FxHashMap::default(),
            footprints: FxHashMap::default(),
            counts: FxHashMap::default(),
            key_words: Vec::new(),
            cache_bytes: 0,
        }
    }
}

impl Memo {
    pub fn apply_change(
        &mut self,
        planes: &mut Planes,
        key: MemoKey,
        reads: &[&Footprint],
        write: &Footprint,
        change: impl FnOnce(&mut Planes),
    ) {
        self.encode_key(planes, key, reads);
        self.key_words.extend(write.ranges().iter().map(|range| u64::from(range.start) << 32 | u64::from(range.end)));
        let result = self.changes.get(&*self.key_words).copied().unwrap_or_else(|| {
            reads.iter().for_each(|read| self.restore_planes(planes, read));
            change(planes);
            let is_input_dependent = match key {
                MemoKey::Load { is_input, .. } => is_input,
                MemoKey::Scalar { is_input_dependent, .. } => is_input_dependent,
                _ => reads.iter().any(|read| self.is_input_dependent(read)),
            };
            let result = self.save_result(planes, write, is_input_dependent);
            self.changes.insert(self.key_words.as_slice().into(), result);
            self.cache_bytes += ENTRY_BYTES + 8 * self.key_words.len();
            result
        });
        self.result_ids.set_values(write, &result);
    }

    pub fn find_footprint<E>(
        &mut self,
        planes: &mut Planes,
        key: MemoKey,
        reads: &[&Footprint],
        find: impl FnOnce(&Planes) -> Result<Footprint, E>,
    ) -> Result<Rc<Footprint>, E> {
        self.encode_key(planes, key, reads);
        if let Some(cached) = self.footprints.get(&*self.key_words) {
            return Ok(cached.clone());
        }
        reads.iter().for_each(|read| self.restore_planes(planes, read));
        let footprint = Rc::new(find(planes)?);
        self.cache_bytes += ENTRY_BYTES + 8 * (self.key_words.len() + footprint.ranges().len());
        self.footprints.insert(self.key_words.as_slice().into(), footprint.clone());
        Ok(footprint)
    }

    pub fn compute_count(
        &mut self,
        planes: &mut Planes,
        key: MemoKey,
        read: &Footprint,
        count: impl FnOnce(&Planes) -> u32,
    ) -> u32 {
        self.encode_key(planes, key, &[read]);
        self.counts.get(&*self.key_words).copied().unwrap_or_else(|| {
            self.restore_planes(planes, read);
            self.cache_bytes += ENTRY_BYTES + 8 * self.key_words.len();
            *self.counts.entry(self.key_words.as_slice().into()).or_insert(count(planes))
        })
    }

    pub fn is_input_dependent(&self, footprint: &Footprint) -> bool {
        let mut parts = footprint.ranges().iter().flat_map(|range| self.result_ids.iter_within(range));
        parts.any(|(_, &result)| self.results[result].is_input_dependent)
    }

    /// Brings the planes up to date within `footprint`.
    pub fn restore_planes(&self, planes: &mut Planes, footprint: &Footprint) {
        for (part, &result) in footprint.ranges().iter().flat_map(|range| self.result_ids.iter_within(range)) {
            let saved = &self.results[result];
            let from = to_index_range(&(part.start - saved.start..part.end - saved.start));
            planes.data[to_index_range(&part)].copy_from_slice(&saved.data[from.clone()]);
            planes.undefined[to_index_range(&part)].copy_from_slice(&saved.undefined[from]);
        }
    }

    /// Encodes `key` and the result IDs of `reads` into `self.key_words`.
    fn encode_key(&mut self, planes: &mut Planes, key: MemoKey, reads: &[&Footprint]) {
        if self.cache_bytes > MAX_CACHE_BYTES {
            self.clear_cache(planes);
        }
        self.key_words.clear();
        match key {
            MemoKey::Instruction(id) => self.key_words.extend([0, id]),
            MemoKey::DynamicFootprint(id) => self.key_words.extend([1, id]),
            MemoKey::Load { parameters, is_input } => {
                self.key_words.extend([2, is_input.into(), parameters.len() as u64].iter().chain(parameters))
            }
            MemoKey::Scalar { bits, is_input_dependent } => self.key_words.extend([3, bits, is_input_dependent.into()]),
            MemoKey::Undefine => self.key_words.push(4),
            MemoKey::FirstUndefined => self.key_words.push(5),
            MemoKey::BankConflicts(id) => self.key_words.extend([6, id]),
        }
        for range in reads.iter().flat_map(|read| read.ranges()) {
            for (part, &result) in self.result_ids.iter_within(range) {
                // An address takes 18 bits.
                self.key_words.push((result as u64) << 36 | u64::from(part.start) << 18 | u64::from(part.end));
            }
        }
    }

    fn save_result(&mut self, planes: &Planes, footprint: &Footprint, is_input_dependent: bool) -> usize {
        let start = footprint.ranges().first().map_or(0, |first| first.start);
        let len = (footprint.end() - start) as usize;
        let mut saved = SavedResult { start, data: vec![0; len], undefined: vec![0; len], is_input_dependent };
        for range in footprint.ranges() {
            let (from, to) = (to_index_range(range), to_index_range(&(range.start - start..range.end - start)));
            saved.undefined[to.clone()].copy_from_slice(&planes.undefined[from.clone()]);
            let defined =
                planes.data[from.clone()].iter().zip(&planes.undefined[from]).map(|(bits, mask)| bits & !mask);
            saved.data[to].iter_mut().zip(defined).for_each(|(saved, bits)| *saved = bits);
        }
        let (id, is_new) = self.results.insert_full(saved);
        self.cache_bytes += if is_new { 2 * len } else { 0 };
        id
    }

    fn clear_cache(&mut self, planes: &mut Planes) {
        let all = 0..USABLE_UB_BYTES;
        self.restore_planes(planes, &all.clone().into());
        let Self { result_ids, results, .. } = std::mem::take(self);
        for is_input_dependent in [false, true] {
            let parts =
                result_ids.iter_within(&all).filter(|(_, id)| results[**id].is_input_dependent == is_input_dependent);
            let footprint: Footprint = parts.map(|(part, _)| part).collect();
            let result = self.save_result(planes, &footprint, is_input_dependent);
            self.result_ids.set_values(&footprint, &result);
        }
    }
}
