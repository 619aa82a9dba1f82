//! Versions of the operations whose single instruction does not always give Rust's bits.
//!
//! Div and Sqrt may return a neighbor of the correctly rounded value, and a multiplication by -1 need not change the sign
//! of a NaN. The compiler substitutes a function of this module where a program can observe the difference. The functions
//! of `Complex32` start with `complex_`.
//!
//! A quotient or root is corrected with the exact residual of its integer significand. The products have 48 bits, but the
//! residual has fewer than 28, so wrapping 32-bit arithmetic computes it.

use num_complex::Complex32;

use super::exact as float;
use crate::{int32, vector};

const EXPONENT_MASK: i32 = 0x7f80_0000;
const FRACTION_MASK: i32 = 0x007f_ffff;
/// The leading bit of a normal significand, and also one unit of the exponent field.
const IMPLICIT_BIT: i32 = 0x0080_0000;
const TWO_TO_24: f32 = 16777216.0;

/// `-x`, which also changes the sign of a NaN.
pub fn neg(x: f32) -> f32 {
    vector::from_bits(vector::bits(x).wrapping_add(i32::MIN))
}

/// `-a`.
pub fn complex_neg(a: Complex32) -> Complex32 {
    Complex32::new(neg(a.re), neg(a.im))
}

/// The conjugate.
pub fn complex_conj(a: Complex32) -> Complex32 {
    Complex32::new(a.re, neg(a.im))
}

/// `a / t`.
pub fn complex_div_real(a: Complex32, t: f32) -> Complex32 {
    Complex32::new(div(a.re, t), div(a.im, t))
}

/// `a / t`.
pub fn complex_unscale(a: Complex32, t: f32) -> Complex32 {
    complex_div_real(a, t)
}

/// `1 / x`, correctly rounded.
pub fn recip(x: f32) -> f32 {
    div(1.0, x)
}

/// `a / b`, correctly rounded.
pub fn div(a: f32, b: f32) -> f32 {
    if are_scalars(a, b) {
        // The host divides scalars, and rounds correctly.
        a / b
    } else if is_scalar_power_of_two(b) {
        a * (1.0 / b)
    } else if is_short_divisor(b) {
        let magnitude = vector::abs(a);
        let range_excess = vector::max(measure_underflow(magnitude, 1e-24), magnitude - 1e32);
        if range_excess > 0.0 { divide_full_range(a, b) } else { divide_by_short_divisor(a, b) }
    } else {
        // Below this bound on the dividend, an operand or the quotient may be subnormal.
        let normal_bound = vector::max(vector::abs(b) * (2.0 * f32::MIN_POSITIVE), f32::MIN_POSITIVE);
        // A subnormal divisor makes the quotient of any dividend above 4 overflow.
        let dividend_bound = if !float::is_subnormal(b) { normal_bound } else { 8.0 };
        let underflow = measure_underflow(vector::abs(a), dividend_bound);
        if underflow > 0.0 { divide_full_range(a, b) } else { divide_normal(a, b) }
    }
}

/// Two floats between which the correctly rounded `a / b` lies, unless it is subnormal.
pub fn bracket_quotient(a: f32, b: f32) -> (f32, f32) {
    let estimate = vector::div(a, b);
    (estimate * (1.0 - f32::EPSILON), estimate * (1.0 + f32::EPSILON))
}

/// A quotient that leads to the same integer as the correctly rounded `a / b`. `inner_result` and `outer_result` are the
/// integers that the two bounds of [`bracket_quotient`] lead to.
pub fn divide_for_rounding(a: f32, b: f32, inner_result: f32, outer_result: f32) -> f32 {
    if are_scalars(a, b) || is_short_divisor(b) {
        div(a, b)
    } else if is_scalar_power_of_two(b) {
        a * (1.0 / b)
    } else if vector::abs(outer_result - inner_result) > 0.0 {
        divide_near_step(a, b)
    } else {
        vector::div(a, b)
    }
}

/// `a / b` for a quotient above 2^-60. A smaller one cannot decide a rounding to an integer.
#[cold]
fn divide_near_step(a: f32, b: f32) -> f32 {
    let scale = if vector::abs(b) < 1e-18 { TWO_TO_24 } else { 1.0 };
    divide_normal(a * scale, b * scale)
}

fn are_scalars(a: f32, b: f32) -> bool {
    vector::is_scalar(vector::bits(a)) && vector::is_scalar(vector::bits(b))
}

fn is_scalar_power_of_two(x: f32) -> bool {
    vector::is_scalar(vector::bits(x)) && vector::bits(x) & FRACTION_MASK == 0 && float::is_normal(x)
}

/// Whether `divisor` is a constant with at most 9 significant bits and a moderate exponent, as 10, 127 and 255 do.
fn is_short_divisor(divisor: f32) -> bool {
    vector::is_constant(vector::bits(divisor))
        && vector::bits(divisor) & 0x7fff == 0
        && vector::abs(divisor) > 1e-6
        && vector::abs(divisor) < 1e6
}

/// Positive where `magnitude` is below `bound` but not zero. Zeros are too common to take the slow path.
fn measure_underflow(magnitude: f32, bound: f32) -> f32 {
    vector::min(bound - magnitude, magnitude)
}

/// Long division in two digits of 12 bits. Its error is under 2^-11 ulp, and a quotient by a divisor of 9 bits is more
/// than 2^-10 ulp from a tie.
fn divide_by_short_divisor(a: f32, b: f32) -> f32 {
    // With a positive divisor, these subtractions keep the sign of a zero.
    let (dividend, divisor) = (a * float::signum(b), vector::abs(b));
    let reciprocal = 1.0 / divisor;
    let quotient_head = float::extract_head(dividend * reciprocal);
    quotient_head - (quotient_head * divisor - dividend) * reciprocal
}

/// `a / b` where neither an operand nor the quotient is subnormal.
fn divide_normal(a: f32, b: f32) -> f32 {
    let estimate = vector::div(a, b);
    let (upper_residual, divisor) = compute_residual(a, b, estimate);
    let lower_residual = divisor.wrapping_mul(2).wrapping_sub(1).wrapping_sub(upper_residual);
    let corrected = adjust_estimate(estimate, upper_residual, lower_residual);
    if is_finite_nonzero(vector::from_bits(vector::bits(estimate) & EXPONENT_MASK)) { corrected } else { estimate }
}

/// `((2Q + 1) B - 2A, B)` for the integer significands `Q` of `quotient` and `B` of `b`, and `a` scaled to match their
/// product. The first is negative if the true quotient lies beyond the midpoint between `quotient` and the next float.
fn compute_residual(a: f32, b: f32, quotient: f32) -> (i32, i32) {
    let divisor_exponent = (vector::bits(b) & EXPONENT_MASK).wrapping_sub(IMPLICIT_BIT);
    let divisor = vector::bits(vector::abs(b)).wrapping_sub(divisor_exponent);
    let quotient_exponent = vector::bits(quotient) & EXPONENT_MASK;
    // Doubling discards the sign bit.
    let fraction = vector::bits(quotient).wrapping_sub(quotient_exponent);
    let midpoint = fraction.wrapping_mul(2).wrapping_add(0x0100_0001);
    // `2A / 2^23` is the float `|a| * 2^24`, with the exponents of `b` and `quotient` taken out.
    let scale = vector::bits(TWO_TO_24).wrapping_add(0x3f00_0000).wrapping_sub(divisor_exponent);
    let dividend = vector::from_bits(vector::bits(vector::abs(a)).wrapping_sub(quotient_exponent).wrapping_add(scale));
    (midpoint.wrapping_mul(divisor).wrapping_sub(vector::shl(dividend as i32, 23)), divisor)
}

/// Moves `estimate` one float away from zero if `upper_residual` is negative, and toward it if `lower_residual` is.
fn adjust_estimate(estimate: f32, upper_residual: i32, lower_residual: i32) -> f32 {
    let step = vector::sar(lower_residual, 31).wrapping_sub(vector::sar(upper_residual, 31));
    vector::from_bits(vector::bits(estimate).wrapping_add(step))
}

fn is_finite_nonzero(magnitude: f32) -> bool {
    magnitude < magnitude + magnitude
}

/// Divides the significands, and then applies the exponents with a single rounding.
#[cold]
fn divide_full_range(a: f32, b: f32) -> f32 {
    let (a_bits, b_bits) = (normalize_bits(vector::abs(a)), normalize_bits(vector::abs(b)));
    let (dividend, divisor) = (extract_significand(a_bits), extract_significand(b_bits));
    let exponent = int32::clamp(vector::sar(a_bits, 23).wrapping_sub(vector::sar(b_bits, 23)), -160, 160);
    let quotient = divide_normal(dividend, divisor);

    // A subnormal result is rounded a second time. If that meets a tie, the residual of the first rounding decides it.
    let (upper_residual, integer_divisor) = compute_residual(dividend, divisor, quotient);
    let direction = int32::signum(integer_divisor.wrapping_sub(upper_residual)) as f32;
    let subnormal_units = quotient * int32::build_power_of_two(int32::min(exponent, -120).wrapping_add(149));
    let is_tie = vector::abs(subnormal_units - vector::rint(subnormal_units)) == 0.5;
    let subnormal = vector::rint_to_int(if is_tie { subnormal_units + 0.5 * direction } else { subnormal_units });

    let normal = float::scale_by_power_of_two(quotient, exponent);
    let magnitude = if subnormal_units < IMPLICIT_BIT as f32 { vector::from_bits(subnormal) } else { normal };
    let estimate = vector::div(a, b);
    if float::is_finite(a) && is_finite_nonzero(vector::abs(b)) {
        float::multiply_by_sign(magnitude, estimate)
    } else {
        estimate
    }
}

/// The bits of a positive float, with a subnormal normalized by an exponent field of zero or less.
fn normalize_bits(x: f32) -> i32 {
    if x < f32::MIN_POSITIVE { vector::bits(x * TWO_TO_24).wrapping_sub(0x0c00_0000) } else { vector::bits(x) }
}

/// The significand of normalized `bits`, in [1, 2).
fn extract_significand(bits: i32) -> f32 {
    vector::from_bits((bits & FRACTION_MASK).wrapping_add(vector::bits(1.0)))
}

/// The square root, correctly rounded. With integer significands, the root `S` of `X` has `S² - S < X <= S² + S`.
pub fn sqrt(x: f32) -> f32 {
    let estimate = vector::sqrt(x);
    if vector::is_scalar(vector::bits(x)) {
        return estimate;
    }
    // Halved, these are the bits of the root's exponent, less 1. The estimate itself may lie across a power of two.
    let biased = normalize_bits(x).wrapping_add(0x3e80_0000);
    let half_exponent = vector::shl(vector::shr(biased, 24), 23);
    let root = vector::bits(estimate).wrapping_sub(half_exponent);
    let radicand = vector::from_bits((biased & 0x00ff_ffff).wrapping_add(vector::bits(IMPLICIT_BIT as f32)));
    let excess = root.wrapping_mul(root).wrapping_sub(vector::shl(radicand as i32, 23));
    let corrected = adjust_estimate(estimate, excess.wrapping_add(root), !excess.wrapping_sub(root));
    if is_finite_nonzero(estimate) { corrected } else { estimate }
}
