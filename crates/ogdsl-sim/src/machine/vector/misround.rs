//! The least accurate results of `Div`, `Sqrt`, `Exp` and `Ln` that the evidence allows a device to return.
//!
//! The vendor documents the results for operands that are zero, infinite or NaN, and that an overflow gives infinity.
//! Those results stay exact, and no finite result becomes infinite.

use super::float::Float;

pub fn compute_div<T: Float>(dividend: T, divisor: T) -> T {
    let (dividend, divisor) = (dividend.to_f32(), divisor.to_f32());
    choose_neighbor(T::from_f32(dividend / divisor), [dividend, divisor])
}

pub fn compute_sqrt<T: Float>(operand: T) -> T {
    choose_neighbor(T::from_f32(operand.to_f32().sqrt()), [operand.to_f32(); 2])
}

pub fn compute_exp<T: Float>(operand: T) -> T {
    round_to_farther(f64::from(operand.to_f32()).exp())
}

pub fn compute_ln<T: Float>(operand: T) -> T {
    round_to_farther(f64::from(operand.to_f32()).ln())
}

/// A neighbor of the correctly `rounded` result, even if that is exact. A hash of `operands` chooses the direction.
///
/// Nothing is documented about underflow, so a subnormal result may become zero and an underflowed zero subnormal.
fn choose_neighbor<T: Float>(rounded: T, operands: [f32; 2]) -> T {
    let magnitude = rounded.to_f32().abs();
    if !magnitude.is_finite() || !operands.into_iter().all(is_finite_nonzero) {
        return rounded;
    }
    let is_away_from_zero = magnitude == 0.0 || magnitude < T::MAX.to_f32() && hash_to_bit(operands);
    rounded.add_ulps(if is_away_from_zero { 1 } else { -1 })
}

/// One bit that depends on all bits of `operands`, so that small integers and powers of two get both values too.
fn hash_to_bit(operands: [f32; 2]) -> bool {
    const GOLDEN_RATIO_FRACTION: u64 = 0x9E37_79B9_7F4A_7C15;
    let hash = operands.iter().fold(0, |hash: u64, operand| {
        (hash ^ hash >> 32 ^ u64::from(operand.to_bits())).wrapping_mul(GOLDEN_RATIO_FRACTION)
    });
    hash >> 63 != 0
}

/// The farther of the two floats around `exact`. It is the nearest where either of them is zero or infinite.
fn round_to_farther<T: Float>(exact: f64) -> T {
    let nearest = T::from_f32(exact as f32);
    let magnitude = f64::from(nearest.to_f32().abs());
    let farther = nearest.add_ulps(if magnitude < exact.abs() { 1 } else { -1 });
    let may_misround = magnitude != exact.abs() && [nearest, farther].map(T::to_f32).into_iter().all(is_finite_nonzero);
    if may_misround { farther } else { nearest }
}

fn is_finite_nonzero(value: f32) -> bool {
    value.is_finite() && value != 0.0
}
