//! Sine, cosine and tangent.
//!
//! An angle is split into a multiple of π/2, the quadrant, and a reduced angle of at most π/4. The sine and cosine of the
//! reduced angle are then rotated by multiplication, which takes fewer instructions than swapping and negating with selects.

use super::{extract_head, multiply_by_sign};
use crate::{int32, uint32, vector};

/// Adding this rounds a float below 2^22 to an integer, and leaves that integer in the low bits.
pub(crate) const ROUNDING_BIAS: f32 = 12582912.0;

/// The three parts of π/2. The first two are short, so that their multiples are exact up to [`MAX_SMALL_ANGLE`].
const HALF_PI_PARTS: [f32; 3] = [1.5708008, -4.454516e-6, 6.0771006e-11];
const MAX_SMALL_ANGLE: f32 = 5500.0;

/// The bits of 2/π, from 2^13 downwards.
const TWO_OVER_PI: [u32; 7] =
    [0x0002_8be6, 0x0db9_3910, 0x54a7_f09d, 0x5f47_d4d3, 0x7703_6d8a, 0x5664_f10e, 0x4107_f945];

/// The sine and the cosine.
pub fn sin_cos(x: f32) -> (f32, f32) {
    let (reduced, quadrant) = reduce_angle(x);
    let square = reduced * reduced;
    // Both are halved, because `rotate` doubles.
    let half_sin = reduced * (((9.7591386e-5 * square - 0.0041660946) * square + 0.083333276) * square - 0.5);
    let half_cos = vector::sqrt(0.25 - half_sin * half_sin);
    rotate_by_quadrant(half_sin, half_cos, quadrant)
}

/// The sine.
pub fn sin(x: f32) -> f32 {
    sin_cos(x).0
}

/// The cosine.
pub fn cos(x: f32) -> f32 {
    sin_cos(x).1
}

/// The tangent.
pub fn tan(x: f32) -> f32 {
    let (reduced, quadrant) = reduce_angle(x);
    let square = reduced * reduced;
    let correction =
        vector::div(((0.00016440393 * square + 0.0043214615) * square - 0.82252806) * square, square - 2.4675844);
    let (sin, cos) = rotate_by_quadrant(-(reduced + reduced * correction), 1.0, quadrant);
    vector::div(sin, cos)
}

/// Twice the sine and cosine of the angle that lies `quadrant` quarter turns before the one given.
fn rotate_by_quadrant(sin: f32, cos: f32, quadrant: i32) -> (f32, f32) {
    // The numbers 0 to 3 in the top two bits of a float are 0, 2, -0 and -2: twice the sine of as many quarter turns.
    let quadrant_bits = vector::shl(quadrant, 30);
    let (quadrant_sin, quadrant_cos) =
        (vector::from_bits(quadrant_bits), vector::from_bits(quadrant_bits.wrapping_add(0x4000_0000)));
    (sin * quadrant_cos - cos * quadrant_sin, cos * quadrant_cos + sin * quadrant_sin)
}

/// `(reduced, quadrant)` with `-x = reduced + quadrant * π/2`; only the low two bits of `quadrant` are valid.
///
/// Reducing `-x` preserves the sign of a zero in the sine without an extra instruction.
fn reduce_angle(x: f32) -> (f32, i32) {
    if vector::abs(x) > MAX_SMALL_ANGLE { reduce_large_angle(x) } else { reduce_small_angle(x) }
}

/// Cody and Waite's reduction. Each step negates, so that none adds +0 to -0.
fn reduce_small_angle(x: f32) -> (f32, i32) {
    let biased_quadrant = x * -std::f32::consts::FRAC_2_PI + ROUNDING_BIAS;
    let quadrant = biased_quadrant - ROUNDING_BIAS;
    let coarse_remainder = quadrant * -HALF_PI_PARTS[0] - x;
    let fine_remainder = quadrant * HALF_PI_PARTS[1] - coarse_remainder;
    (quadrant * -HALF_PI_PARTS[2] - fine_remainder, vector::bits(biased_quadrant))
}

/// Payne and Hanek's reduction: the significand times the 96 bits of 2/π that its exponent selects.
#[cold]
fn reduce_large_angle(x: f32) -> (f32, i32) {
    let bits = vector::bits(vector::abs(x));
    let skipped_bits = vector::shr(bits, 23).wrapping_sub(138) as u32;
    let (high_word, middle_word, low_word) = select_table_words(skipped_bits);
    let significand = int32::shl((bits & 0x7f_ffff).wrapping_add(0x80_0000), skipped_bits & 7);

    // The product, in quarter turns, with 2 bits before the point and 62 after it.
    let (middle_product, low_product) =
        (significand.wrapping_mul(middle_word), uint32::multiply_high(significand, low_word));
    let product_low = middle_product.wrapping_add(low_product);
    let product_high = significand
        .wrapping_mul(high_word)
        .wrapping_add(uint32::multiply_high(significand, middle_word))
        .wrapping_add(uint32::compute_carry(middle_product, low_product))
        .wrapping_add(vector::shr(product_low, 31));
    let quadrant = vector::sar(product_high.wrapping_add(0x2000_0000), 30);
    let reduced = convert_to_radians(product_high.wrapping_sub(vector::shl(quadrant, 30)), product_low);
    // `x * 0.0` turns an infinite angle into NaN.
    (multiply_by_sign(x * 0.0 - reduced, x), quadrant.wrapping_mul(int32::extract_sign(!vector::bits(x))))
}

/// Three words of 2/π, after skipping `skipped_bits / 8` bytes. A lane cannot index a table, so it is shifted.
fn select_table_words(skipped_bits: u32) -> (i32, i32, i32) {
    let mut words = [0i32; 5];
    for i in 0..5 {
        words[i] = (if int32::has_bit(skipped_bits, 6) { TWO_OVER_PI[i + 2] } else { TWO_OVER_PI[i] }) as i32;
    }
    for i in 0..4 {
        words[i] = if int32::has_bit(skipped_bits, 5) { words[i + 1] } else { words[i] };
    }
    for (bit, shift) in [(4, 16), (3, 8)] {
        for i in 0..4 {
            let shifted = vector::shl(words[i], shift) | vector::shr(words[i + 1], 32i32.wrapping_sub(shift));
            words[i] = if int32::has_bit(skipped_bits, bit) { shifted } else { words[i] };
        }
    }
    (words[0], words[1], words[2])
}

/// `(high + low / 2^32) / 2^30` quarter turns in radians, with the leading product exact.
fn convert_to_radians(high: i32, low: i32) -> f32 {
    let low = low as f32 * (1.0 / 4294967296.0);
    let head = extract_head(high as f32 + low);
    let head_integer = head as i32;
    let tail = high.wrapping_sub(head_integer) as f32 - (head - head_integer as f32) + low;
    let tail_radians = head * HALF_PI_PARTS[1] + tail * std::f32::consts::FRAC_PI_2;
    (head * HALF_PI_PARTS[0] + tail_radians) * (1.0 / 1073741824.0)
}
