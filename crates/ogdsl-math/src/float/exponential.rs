//! Exponentials and logarithms, on the device's Exp and Ln.

use super::{ROUNDING_BIAS, clamp_to_bounds, compute_extended_log2};
use crate::vector;

/// e<sup>x</sup>.
pub fn exp(x: f32) -> f32 {
    vector::exp(x)
}

/// The natural logarithm.
pub fn ln(x: f32) -> f32 {
    vector::ln(x)
}

/// `(n, 2^n)` for the integer `n` nearest to `x` whose power is a normal float.
fn find_nearest_power_of_two(x: f32) -> (f32, f32) {
    let biased = clamp_to_bounds(x, -126.0, 127.0) + (ROUNDING_BIAS + 127.0);
    (biased - (ROUNDING_BIAS + 127.0), vector::from_bits(vector::shl(vector::bits(biased), 23)))
}

/// 2<sup>x</sup>.
pub fn exp2(x: f32) -> f32 {
    let (integer_part, power) = find_nearest_power_of_two(x);
    vector::exp((x - integer_part) * std::f32::consts::LN_2) * power
}

/// e<sup>x</sup> - 1.
pub fn exp_m1(x: f32) -> f32 {
    let exponent = vector::max(x, -20.0);
    let power = vector::exp(exponent);
    // Beyond these bounds, `power - 1` cancels too little to need the correction. The second bound is e to the first.
    let corrected = power - 1.0 + compute_exp_residual(vector::min(exponent, 0.48550782), vector::min(power, 1.625));
    if vector::abs(x) < f32::EPSILON { x } else { corrected }
}

/// The true e<sup>x</sup> minus its rounded value `power`, estimated from the logarithm of `power`.
///
/// It is inaccurate if `x` is much smaller than the error of `power`.
pub(super) fn compute_exp_residual(x: f32, power: f32) -> f32 {
    (x - vector::ln(power)) * power
}

/// ln(1 + x).
pub fn ln_1p(x: f32) -> f32 {
    // This adds back the rounding error of `1 + x`, which matters only below 1.
    let capped = vector::min(x, 1.0);
    let rounded = capped + 1.0 - 1.0;
    capped - (rounded - vector::ln(x + 1.0))
}

/// The logarithm to base 2. Taking the exponent out first makes it exact at powers of two.
pub fn log2(x: f32) -> f32 {
    let (negated_exponent, scale) = find_nearest_power_of_two(vector::ln(x) * -std::f32::consts::LOG2_E);
    vector::ln(x * scale) * std::f32::consts::LOG2_E - negated_exponent
}

/// The logarithm to base 10.
pub fn log10(x: f32) -> f32 {
    vector::div(vector::ln(x), std::f32::consts::LN_10)
}

/// The logarithm to any base.
pub fn log(x: f32, base: f32) -> f32 {
    // The quotient of two results of Ln could be off by more than 4 ulp. A scalar base is computed on the host.
    let (log2_head, log2_tail) = compute_extended_log2(base);
    let ln_base = log2_head * 0.69311523 + (log2_head * 3.1946183e-5 + log2_tail * std::f32::consts::LN_2);
    let is_regular = base > 0.0 && base < f32::INFINITY;
    vector::div(vector::ln(x), if is_regular { ln_base } else { vector::ln(base) })
}

/// The logistic function, 1 / (1 + e<sup>-x</sup>).
pub fn sigmoid(x: f32) -> f32 {
    // This form keeps the subnormal results, and the bound keeps it from overflowing.
    let power = vector::exp(vector::min(x, 20.0));
    vector::div(power, power + 1.0)
}

/// ln(1 + e<sup>x</sup>), without overflow.
pub fn softplus(x: f32) -> f32 {
    vector::max(x, 0.0) + compute_softplus_excess(x)
}

/// The logarithm of the logistic function, -ln(1 + e<sup>-x</sup>).
pub fn log_sigmoid(x: f32) -> f32 {
    vector::min(x, -0.0) - compute_softplus_excess(x)
}

/// ln(1 + e<sup>-|x|</sup>). This is [`ln_1p`] of an operand that is at most 1.
fn compute_softplus_excess(x: f32) -> f32 {
    let power = vector::exp(-vector::abs(x));
    let sum = power + 1.0;
    power - (sum - 1.0 - vector::ln(sum))
}
