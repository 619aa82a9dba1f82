//! Variants of the sine, the cosine and the complex functions that use both.
//!
//! An angle is split into a count of half turns and a remainder of at most π/2. An odd count only changes the sign.

use num_complex::Complex32;

use super::power::replace_nan;
use crate::{complex, float, vector};

/// The three parts of π. The multiples of the first two are exact up to [`MAX_SMALL_ANGLE`].
const PI_PARTS: [f32; 3] = [3.1416016, -8.909032e-6, 1.2154201e-10];
const MAX_SMALL_ANGLE: f32 = 5500.0;

/// The two parts of 1/π. The first has 13 bits, so that its product with a 16-bit float is exact.
const INVERSE_PI_PARTS: [f32; 2] = [5215.0 / 16384.0, 1.154634e-5];
const MAX_16_BIT_ANGLE: f32 = 65536.0;

/// The integer nearest to `angle / π`, and an integer with the same parity.
fn round_half_turns(angle: f32) -> (f32, i32) {
    let biased = angle * std::f32::consts::FRAC_1_PI + float::ROUNDING_BIAS;
    (biased - float::ROUNDING_BIAS, vector::bits(biased))
}

/// `value`, negated if `parity` is odd.
fn negate_if_odd(value: f32, parity: i32) -> f32 {
    vector::from_bits(vector::bits(value).wrapping_add(vector::shl(parity, 31)))
}

/// sin(π `fraction`) for a fraction of at most 1/2.
fn evaluate_sin_pi(fraction: f32) -> f32 {
    let square = fraction * fraction;
    fraction * ((2.3248515 * square - 5.1454445) * square + 3.1412441)
}

/// The sine of an angle of at most 11 significant bits and at most 65536.
pub fn sin_16_bit(x: f32) -> f32 {
    sin_cos_16_bit(x).0
}

/// The cosine of an angle of at most 11 significant bits and at most 65536.
pub fn cos_16_bit(x: f32) -> f32 {
    let half_turns = vector::floor_to_int(x * std::f32::consts::FRAC_1_PI);
    let distance_to_zero = half_turns as f32 - x * INVERSE_PI_PARTS[0] + 0.5 - x * INVERSE_PI_PARTS[1];
    negate_if_odd(evaluate_sin_pi(distance_to_zero), half_turns)
}

/// The sine and the cosine of an angle of at most 11 significant bits and at most 65536.
pub fn sin_cos_16_bit(x: f32) -> (f32, f32) {
    let (half_turns, parity) = round_half_turns(x);
    let (fraction_head, fraction_tail) = (x * INVERSE_PI_PARTS[0] - half_turns, x * INVERSE_PI_PARTS[1]);
    let fraction = fraction_head + fraction_tail;
    let square = fraction * fraction;
    // The two zeros of the cosine are factors, each computed without cancellation.
    let zero_factors = (fraction_head - 0.5 + fraction_tail) * (fraction_head + 0.5 + fraction_tail);
    let cosine = zero_factors * ((-1.1933484 * square + 3.7311137) * square - 3.999881);
    (negate_if_odd(evaluate_sin_pi(fraction), parity), negate_if_odd(cosine, parity))
}

/// The sine of an angle of at most 11 significant bits.
pub fn sin_16_bit_guarded(x: f32) -> f32 {
    if vector::abs(x) > MAX_16_BIT_ANGLE { sin_full_range(x) } else { sin_16_bit(x) }
}

/// The cosine of an angle of at most 11 significant bits.
pub fn cos_16_bit_guarded(x: f32) -> f32 {
    if vector::abs(x) > MAX_16_BIT_ANGLE { cos_full_range(x) } else { cos_16_bit(x) }
}

/// The sine and the cosine of an angle of at most 11 significant bits.
pub fn sin_cos_16_bit_guarded(x: f32) -> (f32, f32) {
    if vector::abs(x) > MAX_16_BIT_ANGLE { sin_cos_full_range(x) } else { sin_cos_16_bit(x) }
}

/// `(remainder, parity)`, where sin(x) is sin(`remainder`), negated if `parity` is odd.
fn reduce_for_sin(x: f32) -> (f32, i32) {
    let (half_turns, parity) = round_half_turns(x);
    (x - half_turns * PI_PARTS[0] - half_turns * PI_PARTS[1] - half_turns * PI_PARTS[2], parity)
}

/// `(remainder, parity)`, where cos(x) is sin(`remainder`), negated if `parity` is odd.
fn reduce_for_cos(x: f32) -> (f32, i32) {
    let half_turns = vector::floor_to_int(x * std::f32::consts::FRAC_1_PI);
    let nearest_zero = half_turns as f32 + 0.5;
    (nearest_zero * PI_PARTS[0] - x + nearest_zero * PI_PARTS[1] + nearest_zero * PI_PARTS[2], half_turns)
}

/// The sine of a reduced angle, as a polynomial of degree 5.
fn evaluate_sin_coarse((remainder, parity): (f32, i32)) -> f32 {
    let square = remainder * remainder;
    negate_if_odd(remainder * ((0.007602436 * square - 0.16595933) * square + 0.9998918), parity)
}

/// The sine of a reduced angle, as a polynomial of degree 7.
fn evaluate_sin_fine((remainder, parity): (f32, i32)) -> f32 {
    let square = remainder * remainder;
    let sine_ratio = ((-0.00018487194 * square + 0.0083118705) * square - 0.16665553) * square + 0.99999905;
    negate_if_odd(remainder * sine_ratio, parity)
}

/// The sine.
pub fn sin_coarse(x: f32) -> f32 {
    if vector::abs(x) > MAX_SMALL_ANGLE { sin_full_range(x) } else { evaluate_sin_coarse(reduce_for_sin(x)) }
}

/// The sine.
pub fn sin_fine(x: f32) -> f32 {
    if vector::abs(x) > MAX_SMALL_ANGLE { sin_full_range(x) } else { evaluate_sin_fine(reduce_for_sin(x)) }
}

/// The cosine.
pub fn cos_coarse(x: f32) -> f32 {
    if vector::abs(x) > MAX_SMALL_ANGLE { cos_full_range(x) } else { evaluate_sin_coarse(reduce_for_cos(x)) }
}

/// The cosine.
pub fn cos_fine(x: f32) -> f32 {
    if vector::abs(x) > MAX_SMALL_ANGLE { cos_full_range(x) } else { evaluate_sin_fine(reduce_for_cos(x)) }
}

#[cold]
fn sin_full_range(x: f32) -> f32 {
    float::sin(x)
}

#[cold]
fn cos_full_range(x: f32) -> f32 {
    float::cos(x)
}

#[cold]
fn sin_cos_full_range(x: f32) -> (f32, f32) {
    float::sin_cos(x)
}

/// The real and the imaginary part for a finite `modulus`. Only their absolute error is small, which allows a reduction in
/// two parts and the half-angle identities.
fn convert_polar(modulus: f32, angle: f32) -> (f32, f32) {
    let (half_turns, parity) = round_half_turns(angle);
    let remainder = angle - half_turns * PI_PARTS[0] - half_turns * (PI_PARTS[1] + PI_PARTS[2]);
    let square = remainder * remainder;
    // This is √2 sin(remainder / 2).
    let half_angle_sine = remainder * ((0.00035868832 * square - 0.029450549) * square + 0.7071028);
    let cosine = 1.0 - half_angle_sine * half_angle_sine;
    let sine = half_angle_sine * vector::sqrt(cosine + 1.0);
    let signed_modulus = negate_if_odd(modulus, parity);
    (cosine * signed_modulus, sine * signed_modulus)
}

/// The number with this modulus and angle.
pub fn from_polar_fine(modulus: f32, angle: f32) -> Complex32 {
    // An infinite modulus also takes the slow path, because it needs the exact signs of the sine and the cosine.
    let magnitude = vector::abs(modulus * 1e-37 + angle);
    let (re, im) =
        if magnitude > MAX_SMALL_ANGLE { from_polar_full_range(modulus, angle) } else { convert_polar(modulus, angle) };
    Complex32::new(re, im)
}

/// The number with modulus 1 and this angle.
pub fn cis_fine(angle: f32) -> Complex32 {
    let (re, im) = if vector::abs(angle) > MAX_SMALL_ANGLE {
        from_polar_full_range(1.0, angle)
    } else {
        convert_polar(1.0, angle)
    };
    Complex32::new(re, im)
}

#[cold]
fn from_polar_full_range(modulus: f32, angle: f32) -> (f32, f32) {
    let result = complex::from_polar(modulus, angle);
    (result.re, result.im)
}

/// e<sup>a</sup>. A real part above 88, whose power may overflow, and a NaN also take the slow path.
pub fn complex_exp_fine(a: Complex32) -> Complex32 {
    let magnitude = replace_nan(vector::max(vector::abs(a.im), a.re * (MAX_SMALL_ANGLE / 88.0)));
    let (re, im) =
        if magnitude > MAX_SMALL_ANGLE { exp_full_range(a.re, a.im) } else { convert_polar(vector::exp(a.re), a.im) };
    Complex32::new(re, im)
}

#[cold]
fn exp_full_range(re: f32, im: f32) -> (f32, f32) {
    let result = complex::exp(Complex32::new(re, im));
    (result.re, result.im)
}
