//! Variants of the hyperbolic functions and their inverses.

use super::exponential::ABOVE_ONE;
use crate::{float, vector};

/// The hyperbolic tangent, as (e<sup>2x</sup> - 1) / (e<sup>2x</sup> + 1) with the numerator of `exp_m1_coarse`.
pub fn tanh_coarse(x: f32) -> f32 {
    let exponent = vector::min(x + x, 20.0);
    let power = vector::exp(exponent);
    let numerator = vector::max(power - ABOVE_ONE, exponent);
    vector::div(numerator, power + 1.0)
}

/// The hyperbolic tangent, as the larger of two estimates that are at most slightly above it.
pub fn tanh_medium(x: f32) -> f32 {
    let power = vector::exp(vector::min(x + x, 20.0));
    let lower_bound = vector::div(power - ABOVE_ONE, power + 1.0);
    // A negative `x` is a lower bound. A positive one exceeds the result by x³/3, so it is clamped.
    let linear_estimate = vector::min(x, 0.0071);
    vector::max(lower_bound, linear_estimate)
}

/// The hyperbolic tangent, with a cubic where the numerator cancels.
pub fn tanh_fine(x: f32) -> f32 {
    let power = vector::exp(vector::min(x + x, 20.0));
    let quotient = vector::div(power - 1.0, power + 1.0);
    let square = x * x;
    let cubic = x * (square * -0.33271 + 1.0);
    if square < 0.0056 { cubic } else { quotient }
}

/// tanh(ln(1 + e<sup>x</sup>)), which is a rational function of e<sup>x</sup>.
pub fn tanh_softplus_fine(x: f32) -> f32 {
    let power = vector::exp(vector::min(x, 20.0));
    let numerator = power * (power + 2.0);
    vector::div(numerator, numerator + 2.0)
}

/// e<sup>x</sup> / 2 and e<sup>-x</sup> / 2. Halving in the exponent keeps them finite as long as their sum is.
fn compute_half_powers(x: f32) -> (f32, f32) {
    let half_power = vector::exp(x - std::f32::consts::LN_2);
    (half_power, vector::div(0.25, half_power))
}

/// The hyperbolic sine, which is `x` where the difference cancels.
pub fn sinh_medium(x: f32) -> f32 {
    let (increasing, decreasing) = compute_half_powers(x);
    if vector::abs(x) < 0.0105 { x } else { increasing - decreasing }
}

/// The hyperbolic cosine.
pub fn cosh_fine(x: f32) -> f32 {
    let (increasing, decreasing) = compute_half_powers(x);
    increasing + decreasing
}

/// The inverse hyperbolic sine, as ln(|x| + √(x² + 1)) with the sign of `x`.
pub fn asinh_medium(x: f32) -> f32 {
    let magnitude = vector::abs(x);
    let logarithm = vector::ln(magnitude + vector::sqrt(x * x + 1.0));
    let estimate = if magnitude < 0.012 { x } else { float::multiply_by_sign(logarithm, x) };
    if magnitude > 1e19 { asinh_full_range(x) } else { estimate }
}

#[cold]
fn asinh_full_range(x: f32) -> f32 {
    float::asinh(x)
}

/// The inverse hyperbolic cosine, as ln(x + √(x - 1) √(x + 1)).
pub fn acosh_medium(x: f32) -> f32 {
    let root = vector::sqrt(x - 1.0) * vector::sqrt(x + 1.0);
    if x > 1e38 { acosh_full_range(x) } else { vector::ln(x + root) }
}

#[cold]
fn acosh_full_range(x: f32) -> f32 {
    float::acosh(x)
}

/// The inverse hyperbolic tangent, as ln((1 + x) / (1 - x)) / 2. It is `x` where that quotient is near 1.
pub fn atanh_medium(x: f32) -> f32 {
    let quotient = vector::div(x + 1.0, 1.0 - x);
    if vector::abs(x) < 0.0073 { x } else { vector::ln(quotient) * 0.5 }
}
