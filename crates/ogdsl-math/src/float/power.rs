//! Powers and roots.

use super::{
    MIN_SUBNORMAL, clamp_to_bounds, extract_head, is_infinite, is_sign_negative, multiply_by_sign, recip,
    scale_by_power_of_two,
};
use crate::{int32, vector};

/// x<sup>y</sup>, with the special values of C's `pow`.
pub fn powf(x: f32, y: f32) -> f32 {
    let integer_exponent = y as i32;
    if vector::is_constant(integer_exponent) && integer_exponent as f32 == y && is_small_exponent(integer_exponent) {
        return compute_small_power(x, integer_exponent);
    }
    // Past this bound every power overflows, underflows or is 1, and every exponent is even.
    let exponent = clamp_to_bounds(y, -1e18, 1e18);
    let exponent_head = extract_head(exponent);
    let is_integer = vector::rint(exponent) == exponent;
    let is_odd = vector::abs(vector::rint(exponent * 0.5) * 2.0 - exponent) == 1.0;
    let power = compute_signed_power(x, exponent_head, exponent - exponent_head, is_odd);
    let is_real = is_integer || !(x < 0.0 && x > f32::NEG_INFINITY);
    let real_power = if is_real { power } else { f32::NAN };
    if x != 1.0 { real_power } else { 1.0 }
}

/// x<sup>n</sup>.
pub fn powi(x: f32, n: i32) -> f32 {
    if vector::is_constant(n) && is_small_exponent(n) {
        return compute_small_power(x, n);
    }
    // Both parts of the exponent are exact, even where `n` is too long for a float.
    let half_head = extract_head(n as f32 * 0.5);
    let exponent_tail =
        n.wrapping_sub((half_head as i32).wrapping_mul(2)) as f32 - 2.0 * (half_head - vector::trunc(half_head));
    compute_signed_power(x, 2.0 * half_head, exponent_tail, int32::has_bit(n as u32, 0))
}

/// Whether repeated multiplication is accurate enough for the exponent `n`.
fn is_small_exponent(n: i32) -> bool {
    vector::abs(n as f32) <= 4.0
}

fn compute_small_power(x: f32, n: i32) -> f32 {
    match n {
        -4..=-2 => {
            // One Div adds less error than several. The scale keeps its divisor normal wherever the result is finite.
            let scale = if vector::abs(x) > 1.0 { 1.0 / 16777216.0 } else { 16777216.0 };
            vector::div(scale, x * scale * multiply_repeatedly(x, (-1i32).wrapping_sub(n)))
        }
        -1 => recip(x),
        _ => multiply_repeatedly(x, n),
    }
}

/// x<sup>n</sup> for `n` in `0..=4`.
fn multiply_repeatedly(x: f32, n: i32) -> f32 {
    match n {
        0 => 1.0,
        1 => x,
        2 => x * x,
        3 => x * x * x,
        _ => (x * x) * (x * x),
    }
}

/// |x| to the power `exponent_head + exponent_tail`, with the sign of `x` if that is odd. `exponent_head` has 12 bits.
fn compute_signed_power(x: f32, exponent_head: f32, exponent_tail: f32, is_odd: bool) -> f32 {
    let base = vector::abs(x);
    let exponent = exponent_head + exponent_tail;
    let (log_head, log_tail) = compute_extended_log2(base);
    let (product_head, product_tail) = (log_head * exponent_head, log_head * exponent_tail + log_tail * exponent);
    let binary_exponent = vector::rint(clamp_to_bounds(product_head + product_tail, -200.0, 200.0));
    let fraction = clamp_to_bounds(product_head - binary_exponent + product_tail, -1.0, 1.0);
    let finite_power = scale_by_power_of_two(vector::exp(fraction * std::f32::consts::LN_2), binary_exponent as i32);
    // At 0, infinity and NaN the plain formula is exact.
    let magnitude =
        if base > 0.0 && base < f32::INFINITY { finite_power } else { vector::exp(exponent * vector::ln(base)) };
    let signed_power = if is_odd && is_sign_negative(x) { -magnitude } else { magnitude };
    if exponent != 0.0 { signed_power } else { 1.0 }
}

/// log2 of a positive finite `a` to about 33 bits, as a head of 12 bits and a tail.
pub(super) fn compute_extended_log2(a: f32) -> (f32, f32) {
    // a = 2^log_integer * (1 + fraction), with the last factor between √½ and √2.
    let is_subnormal = a < f32::MIN_POSITIVE;
    let bits = vector::bits(if is_subnormal { a * 16777216.0 } else { a });
    let exponent = vector::sar(bits.wrapping_sub(vector::bits(std::f32::consts::FRAC_1_SQRT_2)), 23);
    let fraction = vector::from_bits(bits.wrapping_sub(vector::shl(exponent, 23))) - 1.0;
    let log_integer = if is_subnormal { exponent as f32 - 24.0 } else { exponent as f32 };

    // ln(1 + fraction) = 2 atanh(fraction / (2 + fraction)) = 2 atanh(ratio) + 2 atanh(ratio_error), and ratio has 12 bits.
    let ratio = extract_head(vector::div(fraction, fraction + 2.0));
    let fraction_head = extract_head(fraction);
    let ratio_error = vector::div(
        fraction - 2.0 * ratio - ratio * fraction_head - ratio * (fraction - fraction_head),
        fraction + 2.0 - ratio * fraction,
    );

    // 3 atanh(ratio) = 3 ratio + ratio³ + ..., where the first two terms need more than a float's precision.
    let square = ratio * ratio;
    let square_head = extract_head(square);
    let cube = ratio * square_head;
    let series = ((0.35130695 * square + 0.42820606) * square + 0.6000023) * square * square;
    let low_terms = ratio * (square - square_head + series) + 3.0 * ratio_error;
    let sum = extract_head(3.0 * ratio + cube);
    let sum_tail = 3.0 * ratio - sum + cube + low_terms;

    // Times 2 / (3 ln 2), in two parts.
    let product = sum * 0.9616699;
    let product_tail = sum * 0.00012677205 + sum_tail * 0.9617967;
    let log_head = extract_head(log_integer + product + product_tail);
    (log_head, log_integer - log_head + product + product_tail)
}

/// 1 / √x. The Rsqrt instruction is not accurate enough.
pub fn rsqrt(x: f32) -> f32 {
    vector::div(1.0, vector::sqrt(x))
}

/// The cube root: one Newton step from the estimate that Exp and Ln give.
pub fn cbrt(x: f32) -> f32 {
    let magnitude = vector::abs(x);
    let estimate = vector::exp(vector::ln(vector::min(magnitude, f32::MAX)) * (1.0 / 3.0));
    let root = estimate + (vector::div(magnitude, estimate * estimate) - estimate) * (1.0 / 3.0);
    if x == 0.0 { x } else { multiply_by_sign(root, x) }
}

/// √(x² + y²), without intermediate overflow or underflow.
pub fn hypot(x: f32, y: f32) -> f32 {
    let (larger, ratio) = compute_max_and_ratio(x, y);
    propagate_infinity(larger * vector::sqrt(ratio * ratio + 1.0), x, y)
}

/// The larger magnitude, and the smaller divided by it. The ratio is NaN only if an operand is.
pub(crate) fn compute_max_and_ratio(x: f32, y: f32) -> (f32, f32) {
    let (x_magnitude, y_magnitude) = (vector::abs(x), vector::abs(y));
    let larger = vector::max(x_magnitude, y_magnitude);
    (larger, vector::div(vector::min(x_magnitude, y_magnitude), clamp_to_bounds(larger, MIN_SUBNORMAL, f32::MAX)))
}

/// `value`, or infinity if `x` or `y` is infinite, even where the other is NaN.
pub(crate) fn propagate_infinity(value: f32, x: f32, y: f32) -> f32 {
    if !(is_infinite(x) || is_infinite(y)) { value } else { f32::INFINITY }
}
