//! Variants of the exponentials and logarithms.
//!
//! Near zero, `exp(x) - 1` and `ln(x + 1)` cancel. The cheapest variants bias such an estimate to one side of the true value.
//! `x` is a bound on the same side, so one Min or Max chooses the more accurate of the two.

use crate::vector;

/// The float after 1. Subtracting it from a result of Exp near 1 never gives more than e<sup>x</sup> - 1.
pub(super) const ABOVE_ONE: f32 = 1.0 + f32::EPSILON;

/// Below this magnitude, `x` is a better estimate of ln(1 + x) than `ln(x + 1)`.
const LN_1P_LINEAR_LIMIT: f32 = 3.45e-4;

/// 2<sup>x</sup>, with a rounded exponent.
pub fn exp2_fine(x: f32) -> f32 {
    vector::exp(x * std::f32::consts::LN_2)
}

/// e<sup>x</sup> - 1, as the larger of two lower bounds.
pub fn exp_m1_coarse(x: f32) -> f32 {
    let lower_bound = vector::exp(x) - ABOVE_ONE;
    vector::max(lower_bound, x)
}

/// e<sup>x</sup> - 1, with two terms of its series where the difference cancels.
pub fn exp_m1_fine(x: f32) -> f32 {
    let square = x * x;
    let series = square * 0.5 + x;
    let difference = vector::exp(x) - 1.0;
    if square < 8e-5 { series } else { difference }
}

/// ln(1 + x), as the smaller of two upper bounds. It is inaccurate near -1, and finite at -1.
pub fn ln_1p_shifted(x: f32) -> f32 {
    let upper_bound = vector::ln(x + ABOVE_ONE);
    vector::min(upper_bound, x)
}

/// ln(1 + x), as the smaller of two upper bounds.
pub fn ln_1p_coarse(x: f32) -> f32 {
    // The addend is the largest rounding error of `x + 1` near 1.
    let upper_bound = vector::ln(x + 1.0) + 0.5 * f32::EPSILON;
    vector::min(upper_bound, x)
}

/// ln(1 + x), which is `x` where the sum discards most of its bits.
pub fn ln_1p_medium(x: f32) -> f32 {
    let logarithm = vector::ln(x + 1.0);
    if vector::abs(x) < LN_1P_LINEAR_LIMIT { x } else { logarithm }
}

/// The logarithm to base 2. It is not exact at powers of two.
pub fn log2_fine(x: f32) -> f32 {
    vector::ln(x) * std::f32::consts::LOG2_E
}

/// The logarithm to base 10, with a multiplication instead of a division.
pub fn log10_fine(x: f32) -> f32 {
    vector::ln(x) * std::f32::consts::LOG10_E
}

/// The logarithm to any base, as a quotient of two results of Ln.
pub fn log_fine(x: f32, base: f32) -> f32 {
    vector::div(vector::ln(x), vector::ln(base))
}

/// ln(1 + e<sup>x</sup>). Where the exponent is clamped, the result is `x`.
pub fn softplus_coarse(x: f32) -> f32 {
    let power = vector::exp(vector::min(x, 20.0));
    let logarithm = ln_1p_shifted(power);
    vector::max(logarithm, x)
}

/// ln(1 + e<sup>x</sup>), as [`ln_1p_medium`] of a power that is never negative.
pub fn softplus_medium(x: f32) -> f32 {
    let power = vector::exp(vector::min(x, 20.0));
    let logarithm = if power < LN_1P_LINEAR_LIMIT { power } else { vector::ln(power + 1.0) };
    vector::max(logarithm, x)
}

/// ln(1 + e<sup>x</sup>). The error of the correction grows with the power, so the exponent is clamped early.
pub fn softplus_fine(x: f32) -> f32 {
    let power = vector::exp(vector::min(x, 8.31));
    let sum = power + 1.0;
    let rounding_error = power - (sum - 1.0);
    vector::max(vector::ln(sum) + rounding_error, x)
}

/// The logarithm of the logistic function, from [`softplus_coarse`].
pub fn log_sigmoid_coarse(x: f32) -> f32 {
    -softplus_coarse(-x)
}

/// The logarithm of the logistic function, from [`softplus_medium`].
pub fn log_sigmoid_medium(x: f32) -> f32 {
    -softplus_medium(-x)
}
