//! `i8`, `u8` and `i16`, each held in an `i32`.
//!
//! The last two parameters of every function are the type's constant bounds. Every other `i32` is a value of the type.

use crate::{int32, uint32, vector};

fn get_bit_width(max: i32) -> i32 {
    if max > 0xff { 16 } else { 8 }
}

/// The bits of `a`, without the copies of its sign.
fn zero_extend(a: i32, min: i32, max: i32) -> i32 {
    a & max.wrapping_sub(min)
}

/// A shift amount, modulo the width.
fn mask_shift_amount(n: u32, max: i32) -> i32 {
    n as i32 & get_bit_width(max).wrapping_sub(1)
}

/// A float that truncates to `a / b`. The factor is more than the error of Div, and less than the relative distance of
/// 2^-15 from an inexact quotient to the next integer.
fn estimate_quotient(a: i32, b: i32) -> f32 {
    vector::div(a as f32 * 1.000001, b as f32)
}

/// Like [`estimate_quotient`], but division by 0 gives 0.
fn estimate_guarded_quotient(a: i32, b: i32) -> f32 {
    if b != 0 { estimate_quotient(a, b) } else { 0.0 }
}

fn compute_euclidean_quotient(a: i32, b: i32) -> i32 {
    // The added half keeps the quotient away from every integer, so that the error of Div cannot cross one.
    vector::floor_to_int(vector::div(a as f32 + 0.5, vector::abs(b as f32))).wrapping_mul(int32::signum(b))
}

/// Any `i32` as this type.
pub fn wrap(a: i32, min: i32, max: i32) -> i32 {
    let unused_bits = 32i32.wrapping_sub(get_bit_width(max));
    if min == 0 { a & max } else { vector::sar(vector::shl(a, unused_bits), unused_bits) }
}

/// A float as this type.
pub fn from_f32(x: f32, min: i32, max: i32) -> i32 {
    int32::clamp(x as i32, min, max)
}

/// `a + b`, wrapping.
pub fn add(a: i32, b: i32, min: i32, max: i32) -> i32 {
    wrap(a.wrapping_add(b), min, max)
}

/// `a - b`, wrapping.
pub fn sub(a: i32, b: i32, min: i32, max: i32) -> i32 {
    wrap(a.wrapping_sub(b), min, max)
}

/// `a * b`, wrapping.
pub fn mul(a: i32, b: i32, min: i32, max: i32) -> i32 {
    wrap(a.wrapping_mul(b), min, max)
}

/// `a / b`. Division by 0 gives 0, and `MIN / -1` wraps.
pub fn div(a: i32, b: i32, min: i32, max: i32) -> i32 {
    wrap(estimate_guarded_quotient(a, b) as i32, min, max)
}

/// `a % b`. Division by 0 gives `a`.
pub fn rem(a: i32, b: i32, _min: i32, _max: i32) -> i32 {
    a.wrapping_sub((estimate_quotient(a, b) as i32).wrapping_mul(b))
}

/// The quotient that corresponds to [`rem_euclid`]. Division by 0 gives 0, and `MIN / -1` wraps.
pub fn div_euclid(a: i32, b: i32, min: i32, max: i32) -> i32 {
    wrap(compute_euclidean_quotient(a, b), min, max)
}

/// The least non-negative remainder. Division by 0 gives `a`.
pub fn rem_euclid(a: i32, b: i32, _min: i32, _max: i32) -> i32 {
    a.wrapping_sub(compute_euclidean_quotient(a, b).wrapping_mul(b))
}

/// `-a`, wrapping.
pub fn neg(a: i32, min: i32, max: i32) -> i32 {
    wrap(a.wrapping_neg(), min, max)
}

/// The magnitude; `MIN` stays `MIN`.
pub fn abs(a: i32, min: i32, max: i32) -> i32 {
    if min == 0 { a } else { wrap(int32::abs(a), min, max) }
}

/// `a` to the power `n`, wrapping.
pub fn pow(a: i32, n: u32, min: i32, max: i32) -> i32 {
    wrap(int32::pow(a, n), min, max)
}

/// `!a`.
pub fn not(a: i32, min: i32, max: i32) -> i32 {
    if min == 0 { max.wrapping_sub(a) } else { !a }
}

/// `a & b`.
pub fn bitand(a: i32, b: i32, _min: i32, _max: i32) -> i32 {
    a & b
}

/// `a | b`.
pub fn bitor(a: i32, b: i32, _min: i32, _max: i32) -> i32 {
    a | b
}

/// `a ^ b`.
pub fn bitxor(a: i32, b: i32, _min: i32, _max: i32) -> i32 {
    int32::bitxor(a, b)
}

/// `a << n`, with `n` taken modulo the width.
pub fn shl(a: i32, n: u32, min: i32, max: i32) -> i32 {
    wrap(int32::shl(a, mask_shift_amount(n, max) as u32), min, max)
}

/// `a >> n`, with `n` taken modulo the width.
pub fn shr(a: i32, n: u32, _min: i32, max: i32) -> i32 {
    let n = mask_shift_amount(n, max);
    if vector::is_scalar(n) { vector::sar(a, n) } else { int32::shift_short_right(a, n) }
}

/// `a == b`.
pub fn eq(a: i32, b: i32, _min: i32, _max: i32) -> bool {
    a == b
}

/// `a < b`.
pub fn lt(a: i32, b: i32, _min: i32, _max: i32) -> bool {
    (a as f32) < b as f32
}

/// `a <= b`.
pub fn le(a: i32, b: i32, _min: i32, _max: i32) -> bool {
    int32::le(a, b)
}

/// Whether `a > 0`.
pub fn is_positive(a: i32, _min: i32, _max: i32) -> bool {
    int32::is_positive(a)
}

/// Whether `a < 0`.
pub fn is_negative(a: i32, _min: i32, _max: i32) -> bool {
    int32::is_negative(a)
}

/// The smaller operand.
pub fn min(a: i32, b: i32, _min: i32, _max: i32) -> i32 {
    int32::min(a, b)
}

/// The larger operand.
pub fn max(a: i32, b: i32, _min: i32, _max: i32) -> i32 {
    int32::max(a, b)
}

/// `a` clamped to `low..=high`. Where Rust would panic, `low > high` gives `high`.
pub fn clamp(a: i32, low: i32, high: i32, _min: i32, _max: i32) -> i32 {
    int32::clamp(a, low, high)
}

/// -1, 0 or 1.
pub fn signum(a: i32, _min: i32, _max: i32) -> i32 {
    int32::signum(a)
}

/// `a + b`, saturating.
pub fn saturating_add(a: i32, b: i32, min: i32, max: i32) -> i32 {
    int32::clamp(a.wrapping_add(b), min, max)
}

/// `a - b`, saturating.
pub fn saturating_sub(a: i32, b: i32, min: i32, max: i32) -> i32 {
    int32::clamp(a.wrapping_sub(b), min, max)
}

/// `a * b`, saturating.
pub fn saturating_mul(a: i32, b: i32, min: i32, max: i32) -> i32 {
    int32::clamp(a.wrapping_mul(b), min, max)
}

/// `a / b`, saturating. Division by 0 gives 0.
pub fn saturating_div(a: i32, b: i32, min: i32, max: i32) -> i32 {
    from_f32(estimate_guarded_quotient(a, b), min, max)
}

/// `-a`, saturating.
pub fn saturating_neg(a: i32, min: i32, max: i32) -> i32 {
    int32::clamp(a.wrapping_neg(), min, max)
}

/// The magnitude, saturating.
pub fn saturating_abs(a: i32, _min: i32, max: i32) -> i32 {
    int32::min(int32::abs(a), max)
}

/// `a` to the power `n`, saturating.
pub fn saturating_pow(a: i32, n: u32, min: i32, max: i32) -> i32 {
    int32::clamp(int32::saturating_pow(a, n), min, max)
}

/// The number of set bits.
pub fn count_ones(a: i32, min: i32, max: i32) -> u32 {
    int32::count_ones(zero_extend(a, min, max))
}

/// The number of zeros above the highest set bit.
pub fn leading_zeros(a: i32, min: i32, max: i32) -> u32 {
    int32::leading_zeros(zero_extend(a, min, max)).wrapping_sub(32i32.wrapping_sub(get_bit_width(max)) as u32)
}

/// The number of zeros below the lowest set bit.
pub fn trailing_zeros(a: i32, _min: i32, max: i32) -> u32 {
    int32::trailing_zeros(a | vector::shl(1, get_bit_width(max)))
}

/// `a` with only its lowest set bit.
pub fn isolate_lowest_one(a: i32, min: i32, max: i32) -> i32 {
    wrap(int32::isolate_lowest_one(a), min, max)
}

/// `a` with only its highest set bit.
pub fn isolate_highest_one(a: i32, min: i32, _max: i32) -> i32 {
    int32::max(int32::isolate_highest_one(a), min)
}

/// The number of bits that an unsigned `a` needs.
pub fn bit_width(a: i32, _min: i32, _max: i32) -> u32 {
    uint32::bit_width(a as u32)
}
