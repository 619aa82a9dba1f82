//! Element-wise maps over byte slices. They are plain loops, so that they vectorize.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

pub fn map_unary<A: Pod, D: Pod>(out: &mut [u8], a: &[u8], function: impl Fn(A) -> D) {
    cast_slice_mut(out).iter_mut().zip(cast_slice(a)).for_each(|(out, &a)| *out = function(a));
}

pub fn map_binary<A: Pod, B: Pod, D: Pod>(out: &mut [u8], a: &[u8], b: &[u8], function: impl Fn(A, B) -> D) {
    let pairs = cast_slice(a).iter().zip(cast_slice(b));
    cast_slice_mut(out).iter_mut().zip(pairs).for_each(|(out, (&a, &b))| *out = function(a, b));
}
