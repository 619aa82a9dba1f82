//! Signs, rounding, classes and ordering: the operations that give Rust's bits.

use crate::{int32, vector};

/// The smallest subnormal.
pub(crate) const MIN_SUBNORMAL: f32 = 1e-45;

/// The magnitude.
pub fn abs(x: f32) -> f32 {
    vector::abs(x)
}

/// The square root.
pub fn sqrt(x: f32) -> f32 {
    vector::sqrt(x)
}

/// `1 / x`.
pub fn recip(x: f32) -> f32 {
    vector::div(1.0, x)
}

/// `a + b`.
pub fn algebraic_add(a: f32, b: f32) -> f32 {
    a + b
}

/// `a - b`.
pub fn algebraic_sub(a: f32, b: f32) -> f32 {
    a - b
}

/// `a * b`.
pub fn algebraic_mul(a: f32, b: f32) -> f32 {
    a * b
}

/// `a / b` as the Div instruction gives it. The compiler never corrects this quotient.
pub fn algebraic_div(a: f32, b: f32) -> f32 {
    vector::div(a, b)
}

/// The magnitude of `x` with the sign of `sign`.
pub fn copysign(x: f32, sign: f32) -> f32 {
    multiply_by_sign(vector::abs(x), sign)
}

/// `x`, negated if the sign bit of `sign` is set. Adding to the top bit replaces Xor, which the device lacks.
pub(crate) fn multiply_by_sign(x: f32, sign: f32) -> f32 {
    let sign_bit = vector::bits(sign).wrapping_sub(vector::bits(vector::abs(sign)));
    vector::from_bits(vector::bits(x).wrapping_add(sign_bit))
}

/// The first 12 significant bits of `x`. Products of such heads and of their tails are exact.
pub(crate) fn extract_head(x: f32) -> f32 {
    vector::from_bits(vector::bits(x) & !0xfff)
}

/// `x * 2^n` for `n` in `-252..=254`.
pub(crate) fn scale_by_power_of_two(x: f32, n: i32) -> f32 {
    let half_exponent = vector::sar(n, 1);
    x * int32::build_power_of_two(half_exponent) * int32::build_power_of_two(n.wrapping_sub(half_exponent))
}

/// `x` clamped to `low..=high`, in two instructions. NaN stays NaN.
pub(crate) fn clamp_to_bounds(x: f32, low: f32, high: f32) -> f32 {
    vector::min(vector::max(x, low), high)
}

/// 1 with the sign of `x`, or NaN.
pub fn signum(x: f32) -> f32 {
    multiply_by_sign(clamp_to_bounds(x, 1.0, 1.0), x)
}

/// Rounds down.
pub fn floor(x: f32) -> f32 {
    copysign(vector::floor(x), x)
}

/// Rounds up.
pub fn ceil(x: f32) -> f32 {
    copysign(vector::ceil(x), x)
}

/// Rounds towards zero.
pub fn trunc(x: f32) -> f32 {
    copysign(vector::trunc(x), x)
}

/// Rounds to the nearest integer, ties away from zero.
pub fn round(x: f32) -> f32 {
    copysign(vector::round(x), x)
}

/// Rounds to the nearest integer, ties to even.
pub fn round_ties_even(x: f32) -> f32 {
    copysign(vector::rint(x), x)
}

/// `x - x.trunc()`.
pub fn fract(x: f32) -> f32 {
    // A zero difference is +0; adding +0 makes it so whichever zero the instruction gave.
    x - vector::trunc(x) + 0.0
}

/// The larger operand, ignoring a NaN.
pub fn max(a: f32, b: f32) -> f32 {
    if a >= b || is_nan(b) { a } else { b }
}

/// The smaller operand, ignoring a NaN.
pub fn min(a: f32, b: f32) -> f32 {
    if a <= b || is_nan(b) { a } else { b }
}

/// The larger operand, or NaN if either is NaN.
pub fn maximum(a: f32, b: f32) -> f32 {
    vector::max(a, b)
}

/// The smaller operand, or NaN if either is NaN.
pub fn minimum(a: f32, b: f32) -> f32 {
    vector::min(a, b)
}

/// `maximum(x, 0)`.
pub fn relu(x: f32) -> f32 {
    vector::max(x, 0.0)
}

/// `x` clamped to `low..=high`. Where Rust would panic, `low > high` gives `high` and a NaN bound is ignored.
pub fn clamp(x: f32, low: f32, high: f32) -> f32 {
    let lower_bounded = if is_nonzero_constant(low) {
        vector::max(x, low)
    } else if x < low {
        low
    } else {
        x
    };
    if is_nonzero_constant(high) {
        vector::min(lower_bounded, high)
    } else if lower_bounded > high {
        high
    } else {
        lower_bounded
    }
}

/// Max and Min differ from a comparison only at a bound that is zero or NaN.
fn is_nonzero_constant(bound: f32) -> bool {
    vector::is_constant(vector::bits(bound)) && vector::abs(bound) > 0.0
}

/// `(a + b) / 2`, rounded once and without overflow.
pub fn midpoint(a: f32, b: f32) -> f32 {
    let sum = a + b;
    if is_finite(sum) { sum * 0.5 } else { a * 0.5 + b * 0.5 }
}

/// Radians to degrees.
pub fn to_degrees(x: f32) -> f32 {
    x * 57.29578
}

/// Degrees to radians.
pub fn to_radians(x: f32) -> f32 {
    x * (std::f32::consts::PI / 180.0)
}

/// Whether `x` is NaN.
#[expect(clippy::eq_op, reason = "this comparison is the instruction")]
pub fn is_nan(x: f32) -> bool {
    x != x
}

/// Whether `x` is an infinity.
pub fn is_infinite(x: f32) -> bool {
    vector::abs(x) == f32::INFINITY
}

/// Whether `x` is neither infinite nor NaN.
pub fn is_finite(x: f32) -> bool {
    vector::abs(x) < f32::INFINITY
}

/// Whether `x` is finite, and neither zero nor subnormal.
pub fn is_normal(x: f32) -> bool {
    vector::abs(x) >= f32::MIN_POSITIVE && is_finite(x)
}

/// Whether `x` is subnormal.
pub fn is_subnormal(x: f32) -> bool {
    vector::abs(x) < f32::MIN_POSITIVE && vector::abs(x) > 0.0
}

/// Whether the sign bit is set.
pub fn is_sign_negative(x: f32) -> bool {
    int32::is_negative(vector::bits(x))
}

/// Whether the sign bit is clear.
pub fn is_sign_positive(x: f32) -> bool {
    vector::sar(vector::bits(x), 31) == 0
}

/// The least float above `x`. NaN and +inf stay as they are.
pub fn next_up(x: f32) -> f32 {
    if x < f32::INFINITY { increment_ulp(x) } else { x }
}

fn increment_ulp(x: f32) -> f32 {
    // -0 + 0 is +0, so both zeros step upward.
    let bits = vector::bits(x + 0.0);
    vector::from_bits(bits.wrapping_add(int32::extract_sign(bits)))
}

/// The greatest float below `x`. NaN and -inf stay as they are.
pub fn next_down(x: f32) -> f32 {
    if x > f32::NEG_INFINITY { -increment_ulp(-x) } else { x }
}

/// The bits of `x`.
pub fn to_bits(x: f32) -> u32 {
    vector::bits(x) as u32
}

/// The float with these bits.
pub fn from_bits(bits: u32) -> f32 {
    vector::from_bits(bits as i32)
}
