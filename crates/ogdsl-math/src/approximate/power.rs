//! Variants of the powers and roots.

use crate::{float, vector};

/// x<sup>y</sup>, as e<sup>y ln x</sup>. That is NaN or infinite for each special case, which takes the slow path.
pub fn powf_medium(x: f32, y: f32) -> f32 {
    let power = vector::exp(y * vector::ln(x));
    if replace_nan(power) > f32::MAX { powf_full_range(x, y) } else { power }
}

#[cold]
fn powf_full_range(x: f32, y: f32) -> f32 {
    float::powf(x, y)
}

/// `magnitude`, or infinity if it is NaN, so that a NaN exceeds the threshold of a slow path.
pub(super) fn replace_nan(magnitude: f32) -> f32 {
    if magnitude <= f32::MAX { magnitude } else { f32::INFINITY }
}

/// x<sup>n</sup>, as e<sup>n ln |x|</sup> with the sign of `x` if `n` is odd.
pub fn powi_medium(x: f32, n: i32) -> f32 {
    let magnitude = vector::exp(n as f32 * vector::ln(vector::abs(x)));
    let sign_bit = vector::bits(x) & vector::shl(n, 31);
    if n != 0 { vector::from_bits(vector::bits(magnitude).wrapping_add(sign_bit)) } else { 1.0 }
}

/// The cube root, from Exp and Ln without a Newton step.
pub fn cbrt_fine(x: f32) -> f32 {
    let root = vector::exp(vector::ln(vector::abs(x)) * (1.0 / 3.0));
    float::multiply_by_sign(root, x)
}

/// √(x² + y²), for operands whose squares neither overflow nor underflow.
pub fn hypot_unscaled(x: f32, y: f32) -> f32 {
    vector::sqrt(x * x + y * y)
}
