//! `u32`, in terms of `i32`: the device has no unsigned arithmetic.

use crate::{int32, vector};

/// Maps the order of `u32` onto that of `i32`.
fn to_signed_order(a: u32) -> i32 {
    (a as i32).wrapping_add(i32::MIN)
}

fn from_signed_order(a: i32) -> u32 {
    a.wrapping_add(i32::MIN) as u32
}

/// `a < b`.
pub fn lt(a: u32, b: u32) -> bool {
    int32::lt(to_signed_order(a), to_signed_order(b))
}

/// `a <= b`.
pub fn le(a: u32, b: u32) -> bool {
    int32::le(to_signed_order(a), to_signed_order(b))
}

/// The smaller operand.
pub fn min(a: u32, b: u32) -> u32 {
    from_signed_order(int32::min(to_signed_order(a), to_signed_order(b)))
}

/// The larger operand.
pub fn max(a: u32, b: u32) -> u32 {
    from_signed_order(int32::max(to_signed_order(a), to_signed_order(b)))
}

/// `a` clamped to `low..=high`. Where Rust would panic, `low > high` gives `high`.
pub fn clamp(a: u32, low: u32, high: u32) -> u32 {
    from_signed_order(int32::clamp(to_signed_order(a), to_signed_order(low), to_signed_order(high)))
}

/// `a ^ b`.
pub fn bitxor(a: u32, b: u32) -> u32 {
    int32::bitxor(a as i32, b as i32) as u32
}

/// `a << n`, with `n` taken modulo 32.
pub fn shl(a: u32, n: u32) -> u32 {
    int32::shl(a as i32, n) as u32
}

/// `a >> n`, with `n` taken modulo 32.
pub fn shr(a: u32, n: u32) -> u32 {
    let amount = n as i32 & 31;
    if vector::is_scalar(amount) {
        vector::shr(a as i32, amount) as u32
    } else {
        int32::shr(to_signed_order(a), n).wrapping_sub(int32::shift_short_right(i32::MIN, amount)) as u32
    }
}

/// The carry out of `a + b`, as 0 or 1.
pub(crate) fn compute_carry(a: i32, b: i32) -> i32 {
    vector::shr((a & b) | ((a | b) & !a.wrapping_add(b)), 31)
}

/// The high half of the unsigned product, from 16-bit parts.
pub(crate) fn multiply_high(a: i32, b: i32) -> i32 {
    let (a_low, a_high) = (a & 0xffff, vector::shr(a, 16));
    let (b_low, b_high) = (b & 0xffff, vector::shr(b, 16));
    let first_cross_sum = a_high.wrapping_mul(b_low).wrapping_add(vector::shr(a_low.wrapping_mul(b_low), 16));
    let second_cross_sum = a_low.wrapping_mul(b_high).wrapping_add(first_cross_sum & 0xffff);
    a_high
        .wrapping_mul(b_high)
        .wrapping_add(vector::shr(first_cross_sum, 16))
        .wrapping_add(vector::shr(second_cross_sum, 16))
}

/// `a / b`. Division by 0 gives 0.
pub fn div(a: u32, b: u32) -> u32 {
    if int32::is_constant_power_of_two(b as i32) {
        return shr(a, trailing_zeros(b));
    }
    // Half of `a` fits a signed division, which leaves the last bit of the quotient to find.
    let half_quotient = int32::div_euclid(vector::shr(a as i32, 1), int32::max(b as i32, 0));
    let even_quotient = vector::shl(half_quotient, 1) as u32;
    if b != 0 && le(b, a.wrapping_sub(even_quotient.wrapping_mul(b))) {
        even_quotient.wrapping_add(1)
    } else {
        even_quotient
    }
}

/// `a % b`. Division by 0 gives `a`.
pub fn rem(a: u32, b: u32) -> u32 {
    a.wrapping_sub(div(a, b).wrapping_mul(b))
}

/// The same as [`div`].
pub fn div_euclid(a: u32, b: u32) -> u32 {
    div(a, b)
}

/// The same as [`rem`].
pub fn rem_euclid(a: u32, b: u32) -> u32 {
    rem(a, b)
}

/// `a` to the power `n`, wrapping.
pub fn pow(a: u32, n: u32) -> u32 {
    int32::pow(a as i32, n) as u32
}

/// `a + b`, saturating.
pub fn saturating_add(a: u32, b: u32) -> u32 {
    min(a, !b).wrapping_add(b)
}

/// `a - b`, saturating.
pub fn saturating_sub(a: u32, b: u32) -> u32 {
    max(a, b).wrapping_sub(b)
}

/// `a * b`, saturating.
pub fn saturating_mul(a: u32, b: u32) -> u32 {
    if multiply_high(a as i32, b as i32) == 0 { a.wrapping_mul(b) } else { u32::MAX }
}

/// The same as [`div`].
pub fn saturating_div(a: u32, b: u32) -> u32 {
    div(a, b)
}

/// `a` to the power `n`, saturating.
pub fn saturating_pow(a: u32, n: u32) -> u32 {
    let n = int32::reduce_saturating_exponent(n);
    let mut power = 1u32;
    for bit in (0..7).rev() {
        let square = saturating_mul(power, power);
        power = if int32::has_bit(n, bit) { saturating_mul(square, a) } else { square };
    }
    power
}

/// The number of set bits.
pub fn count_ones(a: u32) -> u32 {
    int32::count_ones(a as i32)
}

/// The number of zeros above the highest set bit.
pub fn leading_zeros(a: u32) -> u32 {
    int32::leading_zeros(a as i32)
}

/// The number of zeros below the lowest set bit.
pub fn trailing_zeros(a: u32) -> u32 {
    int32::trailing_zeros(a as i32)
}

/// `a` with only its lowest set bit.
pub fn isolate_lowest_one(a: u32) -> u32 {
    int32::isolate_lowest_one(a as i32) as u32
}

/// `a` with only its highest set bit.
pub fn isolate_highest_one(a: u32) -> u32 {
    int32::isolate_highest_one(a as i32) as u32
}

/// The number of bits that `a` needs.
pub fn bit_width(a: u32) -> u32 {
    32u32.wrapping_sub(leading_zeros(a))
}
