//! How a kernel body divides UB. The kernel, the host tiling and `explain` all take their sizes from here.

/// The UB that a body uses, counted in slots. A slot holds one tile of values.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UbLayout {
    /// Both buffers of the input queue. A narrow lane takes two half slots, and one slot for its widened values.
    pub input: usize,
    /// Both buffers of the output queue, counted in the same way.
    pub output: usize,
    /// Intermediate values, including those of [`Self::interleave`].
    pub scratch: usize,
    /// The scratch slots that hold the planes and the offset table of a Gather interleave.
    pub interleave: usize,
    /// The number of masks, which have one bit for each element.
    pub masks: usize,
    /// The bytes of a slot for each element: 4, or 2 if no value has more than 16 bits.
    pub element_bytes: usize,
    /// The bytes that it may use.
    pub budget: usize,
    /// Entry `i` is the most elements that a tile can hold when broadcasting takes `i` more slots.
    pub tile_capacities: Vec<usize>,
}

impl UbLayout {
    /// The total number of slots, without those that broadcasting takes.
    pub fn slot_count(&self) -> usize {
        self.input + self.output + self.scratch
    }

    /// The most elements that a tile can hold, which it does when all inputs have the same shape.
    pub fn tile_cap(&self) -> usize {
        self.tile_capacities.first().copied().unwrap_or(0)
    }
}
