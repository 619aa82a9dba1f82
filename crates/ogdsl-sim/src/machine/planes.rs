//! The storage of UB: its data bits, and which of them are undefined.

use super::segments::Footprint;

/// The unit of UB addresses, in bytes.
pub const BLOCK_BYTES: u32 = 32;

/// The bytes of UB that a kernel may use.
pub const USABLE_UB_BYTES: u32 = 188_160;

/// Bytes that can be viewed as elements of any type.
pub struct Plane(Vec<u64>);

impl Plane {
    fn new() -> Self {
        Self(vec![0; USABLE_UB_BYTES as usize / 8])
    }
}

impl std::ops::Deref for Plane {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

impl std::ops::DerefMut for Plane {
    fn deref_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

/// The contents of UB.
pub struct Planes {
    pub data: Plane,
    /// A set bit marks that bit of `data` as undefined. It tracks single bits because comparison masks are bit arrays.
    pub undefined: Plane,
    /// A temporary for one result, so that an instruction can overwrite its own source.
    pub scratch: Plane,
}

impl Planes {
    pub fn new() -> Self {
        Self { data: Plane::new(), undefined: Plane::new(), scratch: Plane::new() }
    }

    /// The first byte of `footprint` with an undefined bit.
    pub fn find_first_undefined(&self, footprint: &Footprint) -> Option<u32> {
        // The fold has no early exit, so it vectorizes.
        let span = footprint
            .index_ranges()
            .find(|span| self.undefined[span.clone()].iter().fold(0, |any, bits| any | bits) != 0)?;
        span.into_iter().find(|&index| self.undefined[index] != 0).map(|index| index as u32)
    }

    pub fn mark_defined(&mut self, footprint: &Footprint) {
        footprint.index_ranges().for_each(|span| self.undefined[span].fill(0));
    }

    pub fn mark_undefined(&mut self, footprint: &Footprint) {
        footprint.index_ranges().for_each(|span| self.undefined[span].fill(!0));
    }

    /// Applies `move_bytes` to the data, and in the same way to the undefined bits.
    pub fn move_data(
        &mut self,
        reads: &[&Footprint],
        write: &Footprint,
        mut move_bytes: impl FnMut(&mut [u8], &mut [u8]),
    ) {
        let is_defined = reads.iter().all(|read| self.find_first_undefined(read).is_none());
        move_bytes(&mut self.data, &mut self.scratch);
        if is_defined { self.mark_defined(write) } else { move_bytes(&mut self.undefined, &mut self.scratch) }
    }
}

/// Fills `bytes` with copies of the low `size` bytes of `bits`.
pub fn fill_elements(bytes: &mut [u8], bits: u64, size: usize) {
    let word = (0..8 / size).fold(0, |word, copy| word | (bits & u64::MAX >> (64 - 8 * size)) << (8 * size * copy));
    let (words, tail) = bytes.as_chunks_mut();
    words.fill(word.to_le_bytes());
    tail.copy_from_slice(&word.to_le_bytes()[..tail.len()]);
}
