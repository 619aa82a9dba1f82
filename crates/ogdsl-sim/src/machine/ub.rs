//! The unified buffer (UB), with optional memoization.

use std::ops::Range;
use std::rc::Rc;

use super::memo::{Memo, MemoKey};
use super::planes::Planes;
use super::segments::Footprint;

/// UB. In a shape-only launch it skips each computation whose result is cached.
pub struct Ub {
    planes: Planes,
    memo: Option<Memo>,
}

impl Ub {
    pub fn new(memoize: bool) -> Self {
        Self { planes: Planes::new(), memo: memoize.then(Memo::default) }
    }

    /// Applies `change`, which must read only `reads` and must write all of `write`.
    pub fn apply_change(
        &mut self,
        key: MemoKey,
        reads: &[&Footprint],
        write: &Footprint,
        change: impl FnOnce(&mut Planes),
    ) {
        match &mut self.memo {
            Some(memo) => memo.apply_change(&mut self.planes, key, reads, write, change),
            None => change(&mut self.planes),
        }
    }

    /// The footprint that `find` computes from the contents of `reads`.
    pub fn find_footprint<E>(
        &mut self,
        key: MemoKey,
        reads: &[&Footprint],
        find: impl FnOnce(&Planes) -> Result<Footprint, E>,
    ) -> Result<Rc<Footprint>, E> {
        match &mut self.memo {
            Some(memo) => memo.find_footprint(&mut self.planes, key, reads, find),
            None => find(&self.planes).map(Rc::new),
        }
    }

    /// The number that `count` computes from the contents of `read`.
    pub fn compute_count(&mut self, key: MemoKey, read: &Footprint, count: impl FnOnce(&Planes) -> u32) -> u32 {
        match &mut self.memo {
            Some(memo) => memo.compute_count(&mut self.planes, key, read, count),
            None => count(&self.planes),
        }
    }

    /// Whether the launch is shape-only, and any of `footprint` was computed from the ones that replace its inputs.
    pub fn is_input_dependent(&self, footprint: &Footprint) -> bool {
        self.memo.as_ref().is_some_and(|memo| memo.is_input_dependent(footprint))
    }

    pub fn mark_undefined(&mut self, range: Range<u32>) {
        let footprint = range.into();
        self.apply_change(MemoKey::Undefine, &[], &footprint, |planes| planes.mark_undefined(&footprint));
    }

    pub fn find_first_undefined(&mut self, footprint: &Footprint) -> Option<u32> {
        let defined = |planes: &Planes| planes.find_first_undefined(footprint).map_or(Ok(Footprint::default()), Err);
        self.find_footprint(MemoKey::FirstUndefined, &[footprint], defined).err()
    }

    /// The planes, up to date within `footprint`.
    pub fn read_planes(&mut self, footprint: &Footprint) -> &Planes {
        if let Some(memo) = &self.memo {
            memo.restore_planes(&mut self.planes, footprint);
        }
        &self.planes
    }
}
