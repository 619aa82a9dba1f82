//! The hyperbolic functions and their inverses.

use super::{clamp_to_bounds, compute_exp_residual, ln_1p, multiply_by_sign, softplus};
use crate::vector;

/// Beyond 2^30, `asinh` and `acosh` grow as the logarithm does.
const ASYMPTOTIC_THRESHOLD: f32 = 1073741824.0;

/// `(power, scale)` whose product is e<sup>a</sup> / 2, which stays finite a little longer than e<sup>a</sup>.
fn compute_half_exp(a: f32) -> (f32, f32) {
    let (exponent, scale) = if a > 88.0 { (a - 1.0, 0.5 * std::f32::consts::E) } else { (a, 0.5) };
    (vector::exp(exponent), scale)
}

/// The hyperbolic sine.
pub fn sinh(x: f32) -> f32 {
    let magnitude = vector::abs(x);
    let (power, scale) = compute_half_exp(magnitude);
    let square = magnitude * magnitude;
    let series = magnitude + magnitude * (((0.00020372932 * square + 0.008330273) * square + 0.16666716) * square);
    multiply_by_sign(if magnitude < 1.0 { series } else { (power - vector::div(1.0, power)) * scale }, x)
}

/// The hyperbolic cosine.
pub fn cosh(x: f32) -> f32 {
    let (power, scale) = compute_half_exp(vector::abs(x));
    (power + vector::div(1.0, power)) * scale
}

/// The hyperbolic tangent.
pub fn tanh(x: f32) -> f32 {
    let magnitude = vector::abs(x);
    let exponent = vector::min(magnitude + magnitude, 20.0);
    let power = vector::exp(exponent);
    let exp_m1 = power - 1.0 + compute_exp_residual(exponent, power);
    if magnitude < 2e-4 { x } else { multiply_by_sign(vector::div(exp_m1, exp_m1 + 2.0), x) }
}

/// `tanh(softplus(x))`. Operators cannot call it: the compiler substitutes it for that pair, which has a cheaper variant.
#[cfg_attr(not(test), expect(dead_code, reason = "only the compiler calls it"))]
pub(crate) fn tanh_softplus(x: f32) -> f32 {
    tanh(softplus(x))
}

/// The increase of `asinh` and `acosh` between [`ASYMPTOTIC_THRESHOLD`] and `a`.
fn compute_log_excess(a: f32) -> f32 {
    vector::ln(vector::max(a * (1.0 / ASYMPTOTIC_THRESHOLD), 1.0))
}

/// The inverse hyperbolic sine.
pub fn asinh(x: f32) -> f32 {
    let magnitude = vector::min(vector::abs(x), ASYMPTOTIC_THRESHOLD);
    let square = magnitude * magnitude;
    multiply_by_sign(
        ln_1p(magnitude + vector::div(square, vector::sqrt(square + 1.0) + 1.0)) + compute_log_excess(vector::abs(x)),
        x,
    )
}

/// The inverse hyperbolic cosine.
pub fn acosh(x: f32) -> f32 {
    let excess = clamp_to_bounds(x, 0.0, ASYMPTOTIC_THRESHOLD) - 1.0;
    ln_1p(excess + vector::sqrt(excess * excess + (excess + excess))) + compute_log_excess(x)
}

/// The inverse hyperbolic tangent.
pub fn atanh(x: f32) -> f32 {
    (ln_1p(x) - ln_1p(-x)) * 0.5
}
