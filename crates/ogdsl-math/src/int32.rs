//! `i32`. The device adds, multiplies, takes minima and compares for equality; the rest is built here.

use crate::vector;

/// `a < b`.
pub fn lt(a: i32, b: i32) -> bool {
    // Conversion keeps the sign of the difference from a small constant, and saves negating a mask.
    if vector::is_constant(b) && vector::abs(b as f32) < 16777216.0 {
        (a as f32) < b as f32
    } else {
        vector::max_int(a, b) != a
    }
}

/// `a <= b`.
pub fn le(a: i32, b: i32) -> bool {
    vector::min_int(a, b) == a
}

/// Whether `a > 0`.
pub fn is_positive(a: i32) -> bool {
    a as f32 > 0.0
}

/// Whether `a < 0`.
pub fn is_negative(a: i32) -> bool {
    vector::sar(a, 31) == -1
}

/// The smaller operand.
pub fn min(a: i32, b: i32) -> i32 {
    vector::min_int(a, b)
}

/// The larger operand.
pub fn max(a: i32, b: i32) -> i32 {
    vector::max_int(a, b)
}

/// `a` clamped to `low..=high`. Where Rust would panic, `low > high` gives `high`.
pub fn clamp(a: i32, low: i32, high: i32) -> i32 {
    min(max(a, low), high)
}

/// The magnitude; `MIN` stays `MIN`.
pub fn abs(a: i32) -> i32 {
    max(a, a.wrapping_neg())
}

/// -1, 0 or 1.
pub fn signum(a: i32) -> i32 {
    clamp(a, -1, 1)
}

/// -1 for a negative `a`, otherwise 1.
pub(crate) fn extract_sign(a: i32) -> i32 {
    vector::sar(a, 31).wrapping_mul(2).wrapping_add(1)
}

/// `a ^ b`.
pub fn bitxor(a: i32, b: i32) -> i32 {
    (a | b).wrapping_sub(a & b)
}

/// `a << n`, with `n` taken modulo 32.
pub fn shl(a: i32, n: u32) -> i32 {
    let n = n as i32 & 31;
    if vector::is_scalar(n) {
        vector::shl(a, n)
    } else {
        // -2^n, because 2^31 would saturate.
        let factor = vector::from_bits(vector::shl(n, 23).wrapping_add(vector::bits(-1.0))) as i32;
        a.wrapping_mul(factor).wrapping_neg()
    }
}

/// `a >> n`, with `n` taken modulo 32.
pub fn shr(a: i32, n: u32) -> i32 {
    let n = n as i32 & 31;
    if vector::is_scalar(n) {
        vector::sar(a, n)
    } else {
        // Each half is exact as a float, and no carry passes between their quotients.
        let low = a & 0xffff;
        shift_short_right(a.wrapping_sub(low), n).wrapping_add(shift_short_right(low, n))
    }
}

/// `a >> n` for an `a` of at most 24 significant bits.
pub(crate) fn shift_short_right(a: i32, n: i32) -> i32 {
    vector::floor_to_int(a as f32 * build_power_of_two(n.wrapping_neg()))
}

/// `a / b`. Division by 0 gives 0, and `MIN / -1` wraps.
pub fn div(a: i32, b: i32) -> i32 {
    divide_with_remainder(a, b).0
}

/// `a % b`. Division by 0 gives `a`.
pub fn rem(a: i32, b: i32) -> i32 {
    divide_with_remainder(a, b).1
}

/// The quotient that corresponds to [`rem_euclid`]. Division by 0 gives 0, and `MIN / -1` wraps.
pub fn div_euclid(a: i32, b: i32) -> i32 {
    if is_constant_power_of_two(b) {
        vector::sar(a, trailing_zeros(b) as i32)
    } else {
        divide_by_magnitude(a, a as f32, b).0.wrapping_mul(signum(b))
    }
}

/// The least non-negative remainder. Division by 0 gives `a`.
pub fn rem_euclid(a: i32, b: i32) -> i32 {
    if is_constant_power_of_two(b) { a & b.wrapping_sub(1) } else { divide_by_magnitude(a, a as f32, b).1 }
}

pub(crate) fn is_constant_power_of_two(b: i32) -> bool {
    vector::is_constant(b) && is_positive(b) && b & b.wrapping_sub(1) == 0
}

pub(crate) fn divide_with_remainder(a: i32, b: i32) -> (i32, i32) {
    if is_constant_power_of_two(b) {
        let quotient = div_euclid(a.wrapping_add(vector::sar(a, 31) & b.wrapping_sub(1)), b);
        (quotient, a.wrapping_sub(quotient.wrapping_mul(b)))
    } else {
        let (quotient, remainder) = divide_by_magnitude(a.wrapping_mul(signum(a)), vector::abs(a as f32), b);
        (quotient.wrapping_mul(signum(a)).wrapping_mul(signum(b)), remainder.wrapping_mul(signum(a)))
    }
}

/// Divides `a` by the magnitude of `b`, rounding down. `float_dividend` is `a` as a float, which tells 2^31 from `MIN`.
///
/// A float quotient has about 22 correct bits. Dividing its exact remainder gives the others, to within 1.
fn divide_by_magnitude(a: i32, float_dividend: f32, b: i32) -> (i32, i32) {
    let divisor = b.wrapping_mul(signum(b));
    let float_divisor = vector::abs(b as f32);
    // Rounding to nearest keeps the remainder within `i32` even if the quotient of 2^31 is too small.
    let coarse_quotient = vector::rint_to_int(vector::div(float_dividend, float_divisor));
    let coarse_remainder = a.wrapping_sub(coarse_quotient.wrapping_mul(divisor));
    let fine_quotient = vector::rint_to_int(vector::div(coarse_remainder as f32, float_divisor));
    let remainder = coarse_remainder.wrapping_sub(fine_quotient.wrapping_mul(divisor));
    let borrow_mask = vector::sar(remainder, 31);
    (
        coarse_quotient.wrapping_add(fine_quotient).wrapping_add(borrow_mask),
        remainder.wrapping_add(divisor & borrow_mask),
    )
}

/// `a` to the power `n`, wrapping.
pub fn pow(a: i32, n: u32) -> i32 {
    let mut power = 1i32;
    for bit in (0..32).rev() {
        let square = power.wrapping_mul(power);
        power = if has_bit(n, bit) { square.wrapping_mul(a) } else { square };
    }
    power
}

/// `a + b`, saturating.
pub fn saturating_add(a: i32, b: i32) -> i32 {
    clamp(a, i32::MIN.wrapping_sub(min(b, 0)), i32::MAX.wrapping_sub(max(b, 0))).wrapping_add(b)
}

/// `a - b`, saturating.
pub fn saturating_sub(a: i32, b: i32) -> i32 {
    clamp(a, i32::MIN.wrapping_add(max(b, 0)), i32::MAX.wrapping_add(min(b, 0))).wrapping_sub(b)
}

/// `a * b`, saturating.
pub fn saturating_mul(a: i32, b: i32) -> i32 {
    let wrapped = a.wrapping_mul(b);
    // Wrapping moves a product by at least 2^32, and rounding one that fits by less than 2^10.
    let overflow = a as f32 * b as f32 - wrapped as f32;
    if vector::abs(overflow) < 1e9 { wrapped } else { overflow as i32 }
}

/// `a / b`, saturating. Division by 0 gives 0.
pub fn saturating_div(a: i32, b: i32) -> i32 {
    if b == -1 { saturating_neg(a) } else { div(a, b) }
}

/// `-a`, saturating.
pub fn saturating_neg(a: i32) -> i32 {
    max(a, -i32::MAX).wrapping_neg()
}

/// The magnitude, saturating.
pub fn saturating_abs(a: i32) -> i32 {
    max(a, saturating_neg(a))
}

/// `a` to the power `n`, saturating.
pub fn saturating_pow(a: i32, n: u32) -> i32 {
    let n = reduce_saturating_exponent(n);
    let mut power = 1i32;
    for bit in (0..7).rev() {
        let square = saturating_mul(power, power);
        power = if has_bit(n, bit) { saturating_mul(square, a) } else { square };
    }
    power
}

/// The number of set bits.
pub fn count_ones(a: i32) -> u32 {
    let pairs = a.wrapping_sub(vector::shr(a, 1) & 0x5555_5555);
    let nibbles = (pairs & 0x3333_3333).wrapping_add(vector::shr(pairs, 2) & 0x3333_3333);
    let bytes = nibbles.wrapping_add(vector::shr(nibbles, 4)) & 0x0f0f_0f0f;
    vector::shr(bytes.wrapping_mul(0x0101_0101), 24) as u32
}

/// The number of zeros above the highest set bit.
pub fn leading_zeros(a: i32) -> u32 {
    let exponent = vector::sar(convert_within_binade(a), 23);
    (min(158i32.wrapping_sub(exponent), 32) & !vector::sar(a, 31)) as u32
}

/// The number of zeros below the lowest set bit.
pub fn trailing_zeros(a: i32) -> u32 {
    let lowest_bit = vector::abs(isolate_lowest_one(a) as f32);
    let zero_count = vector::shr(vector::bits(lowest_bit), 23).wrapping_sub(127);
    if a != 0 { zero_count as u32 } else { 32 }
}

/// The bits of a float with the same highest set bit as a non-negative `a`.
fn convert_within_binade(a: i32) -> i32 {
    // With the bit below the highest cleared, the conversion cannot round up into the next exponent.
    vector::bits((a & !vector::shr(a, 1)) as f32)
}

/// `a` with only its lowest set bit.
#[expect(clippy::manual_isolate_lowest_one, reason = "this implements that method")]
pub fn isolate_lowest_one(a: i32) -> i32 {
    a & a.wrapping_neg()
}

/// `a` with only its highest set bit.
pub fn isolate_highest_one(a: i32) -> i32 {
    let highest = vector::from_bits(convert_within_binade(a) & 0x7f80_0000) as i32;
    if a as f32 >= 0.0 { highest } else { i32::MIN }
}

/// 2<sup>n</sup> for `n` in `-126..=127`.
pub(crate) fn build_power_of_two(n: i32) -> f32 {
    vector::from_bits(vector::shl(n.wrapping_add(127), 23))
}

/// Whether the bit at the constant index `bit` is set.
pub(crate) fn has_bit(a: u32, bit: i32) -> bool {
    is_negative(vector::shl(a as i32, 31i32.wrapping_sub(bit)))
}

/// An exponent of 7 bits with the same saturated powers as `n`: from 64 on, only its parity matters.
pub(crate) fn reduce_saturating_exponent(n: u32) -> u32 {
    let bound = (n & 1).wrapping_add(64);
    // Offsetting both by the least integer turns the unsigned order into the signed one.
    min((n as i32).wrapping_add(i32::MIN), (bound as i32).wrapping_add(i32::MIN)).wrapping_add(i32::MIN) as u32
}
