//! `i64`, on two 32-bit halves.

use crate::{int32, uint32, vector};

pub(crate) const TWO_TO_32: f32 = 4294967296.0;

/// `a + b`, wrapping.
pub fn add(a: i64, b: i64) -> i64 {
    let ((a_low, a_high), (b_low, b_high)) = (vector::halves(a), vector::halves(b));
    let carry = uint32::compute_carry(a_low, b_low);
    vector::from_halves(a_low.wrapping_add(b_low), a_high.wrapping_add(b_high).wrapping_add(carry))
}

/// `a - b`, wrapping.
pub fn sub(a: i64, b: i64) -> i64 {
    let ((a_low, a_high), (b_low, b_high)) = (vector::halves(a), vector::halves(b));
    let low = a_low.wrapping_sub(b_low);
    let borrow = vector::shr((low & b_low) | ((low | b_low) & !a_low), 31);
    vector::from_halves(low, a_high.wrapping_sub(b_high).wrapping_sub(borrow))
}

/// `-a`, wrapping.
pub fn neg(a: i64) -> i64 {
    let (low, high) = vector::halves(a);
    let negated = low.wrapping_neg();
    vector::from_halves(negated, vector::sar(low | negated, 31).wrapping_sub(high))
}

/// `a * b`, wrapping.
pub fn mul(a: i64, b: i64) -> i64 {
    let ((a_low, a_high), (b_low, b_high)) = (vector::halves(a), vector::halves(b));
    let cross_products = a_low.wrapping_mul(b_high).wrapping_add(a_high.wrapping_mul(b_low));
    vector::from_halves(a_low.wrapping_mul(b_low), cross_products.wrapping_add(uint32::multiply_high(a_low, b_low)))
}

/// `!a`.
pub fn not(a: i64) -> i64 {
    let (low, high) = vector::halves(a);
    vector::from_halves(!low, !high)
}

/// `a & b`.
pub fn bitand(a: i64, b: i64) -> i64 {
    let ((a_low, a_high), (b_low, b_high)) = (vector::halves(a), vector::halves(b));
    vector::from_halves(a_low & b_low, a_high & b_high)
}

/// `a | b`.
pub fn bitor(a: i64, b: i64) -> i64 {
    let ((a_low, a_high), (b_low, b_high)) = (vector::halves(a), vector::halves(b));
    vector::from_halves(a_low | b_low, a_high | b_high)
}

/// `a ^ b`.
pub fn bitxor(a: i64, b: i64) -> i64 {
    let ((a_low, a_high), (b_low, b_high)) = (vector::halves(a), vector::halves(b));
    vector::from_halves(int32::bitxor(a_low, b_low), int32::bitxor(a_high, b_high))
}

/// `a << n`, with `n` taken modulo 64.
pub fn shl(a: i64, n: u32) -> i64 {
    let (low, high) = vector::halves(a);
    // Two shifts, by 1 and by 31 - n, since one by 32 - n would be out of range at n = 0.
    let carried_bits = uint32::shr(vector::shr(low, 1) as u32, !n) as i32;
    if int32::has_bit(n, 5) {
        vector::from_halves(0, int32::shl(low, n))
    } else {
        vector::from_halves(int32::shl(low, n), int32::shl(high, n) | carried_bits)
    }
}

/// `a >> n`, with `n` taken modulo 64.
pub fn shr(a: i64, n: u32) -> i64 {
    let (low, high) = vector::halves(a);
    let carried_bits = int32::shl(vector::shl(high, 1), !n);
    if int32::has_bit(n, 5) {
        vector::from_halves(int32::shr(high, n), vector::sar(high, 31))
    } else {
        vector::from_halves(uint32::shr(low as u32, n) as i32 | carried_bits, int32::shr(high, n))
    }
}

/// `a == b`.
pub fn eq(a: i64, b: i64) -> bool {
    let ((a_low, a_high), (b_low, b_high)) = (vector::halves(a), vector::halves(b));
    a_low == b_low && a_high == b_high
}

/// `a <= b`.
pub fn le(a: i64, b: i64) -> bool {
    let ((a_low, a_high), (b_low, b_high)) = (vector::halves(a), vector::halves(b));
    int32::le(a_high, b_high) && (a_high != b_high || uint32::le(a_low as u32, b_low as u32))
}

/// `a < b`.
pub fn lt(a: i64, b: i64) -> bool {
    !le(b, a)
}

/// Whether `a > 0`.
pub fn is_positive(a: i64) -> bool {
    !is_negative(a) && !eq(a, 0)
}

/// Whether `a < 0`.
pub fn is_negative(a: i64) -> bool {
    int32::is_negative(vector::halves(a).1)
}

/// The smaller operand.
pub fn min(a: i64, b: i64) -> i64 {
    let low = if le(a, b) { vector::halves(a).0 } else { vector::halves(b).0 };
    vector::from_halves(low, int32::min(vector::halves(a).1, vector::halves(b).1))
}

/// The larger operand.
pub fn max(a: i64, b: i64) -> i64 {
    let low = if le(a, b) { vector::halves(b).0 } else { vector::halves(a).0 };
    vector::from_halves(low, int32::max(vector::halves(a).1, vector::halves(b).1))
}

/// `a` clamped to `low..=high`. Where Rust would panic, `low > high` gives `high`.
pub fn clamp(a: i64, low: i64, high: i64) -> i64 {
    min(max(a, low), high)
}

/// The magnitude; `MIN` stays `MIN`.
pub fn abs(a: i64) -> i64 {
    negate_if(is_negative(a), a)
}

pub(crate) fn negate_if(condition: bool, a: i64) -> i64 {
    if condition { neg(a) } else { a }
}

/// -1, 0 or 1.
pub fn signum(a: i64) -> i64 {
    let (low, high) = vector::halves(a);
    let sign = vector::sar(high, 31) | int32::signum(low | high).wrapping_mul(int32::signum(low | high));
    vector::from_halves(sign, vector::sar(sign, 31))
}

/// `a` to the power `n`, wrapping.
pub fn pow(a: i64, n: u32) -> i64 {
    let mut power = 1i64;
    for bit in (0..32).rev() {
        let square = mul(power, power);
        power = if int32::has_bit(n, bit) { mul(square, a) } else { square };
    }
    power
}

/// `MIN` if `is_negative`, otherwise `MAX`.
fn select_limit(is_negative: bool) -> i64 {
    if is_negative { i64::MIN } else { i64::MAX }
}

/// `a + b`, saturating.
pub fn saturating_add(a: i64, b: i64) -> i64 {
    let sum = add(a, b);
    let overflows = is_negative(bitand(bitxor(sum, a), bitxor(sum, b)));
    if overflows { select_limit(is_negative(a)) } else { sum }
}

/// `a - b`, saturating.
pub fn saturating_sub(a: i64, b: i64) -> i64 {
    let difference = sub(a, b);
    let overflows = is_negative(bitand(bitxor(a, b), bitxor(a, difference)));
    if overflows { select_limit(is_negative(a)) } else { difference }
}

/// `a * b`, saturating.
pub fn saturating_mul(a: i64, b: i64) -> i64 {
    let wrapped = mul(a, b);
    // Wrapping moves a product by at least 2^64, and rounding one that fits by less than 2^43.
    let overflow = approximate_as_float(a) * approximate_as_float(b) - approximate_as_float(wrapped);
    if vector::abs(overflow) < 1e18 { wrapped } else { select_limit(overflow < 0.0) }
}

/// `a / b`, saturating. Division by 0 gives 0.
pub fn saturating_div(a: i64, b: i64) -> i64 {
    if eq(b, -1) { saturating_neg(a) } else { div(a, b) }
}

/// `-a`, saturating.
pub fn saturating_neg(a: i64) -> i64 {
    if eq(a, i64::MIN) { i64::MAX } else { neg(a) }
}

/// The magnitude, saturating.
pub fn saturating_abs(a: i64) -> i64 {
    if eq(a, i64::MIN) { i64::MAX } else { abs(a) }
}

/// `a` to the power `n`, saturating.
pub fn saturating_pow(a: i64, n: u32) -> i64 {
    let n = int32::reduce_saturating_exponent(n);
    let mut power = 1i64;
    for bit in (0..7).rev() {
        let square = saturating_mul(power, power);
        power = if int32::has_bit(n, bit) { saturating_mul(square, a) } else { square };
    }
    power
}

/// The number of set bits.
pub fn count_ones(a: i64) -> u32 {
    let (low, high) = vector::halves(a);
    int32::count_ones(low).wrapping_add(int32::count_ones(high))
}

/// The number of zeros above the highest set bit.
pub fn leading_zeros(a: i64) -> u32 {
    let (low, high) = vector::halves(a);
    if high == 0 { int32::leading_zeros(low).wrapping_add(32) } else { int32::leading_zeros(high) }
}

/// The number of zeros below the lowest set bit.
pub fn trailing_zeros(a: i64) -> u32 {
    let (low, high) = vector::halves(a);
    if low == 0 { int32::trailing_zeros(high).wrapping_add(32) } else { int32::trailing_zeros(low) }
}

/// `a` with only its lowest set bit.
pub fn isolate_lowest_one(a: i64) -> i64 {
    bitand(a, neg(a))
}

/// `a` with only its highest set bit.
pub fn isolate_highest_one(a: i64) -> i64 {
    let (low, high) = vector::halves(a);
    vector::from_halves(if high == 0 { int32::isolate_highest_one(low) } else { 0 }, int32::isolate_highest_one(high))
}

/// `a / b`. Division by 0 gives 0, and `MIN / -1` wraps.
pub fn div(a: i64, b: i64) -> i64 {
    divide_with_remainder(a, b).0
}

/// `a % b`. Division by 0 gives `a`.
pub fn rem(a: i64, b: i64) -> i64 {
    divide_with_remainder(a, b).1
}

/// The quotient that corresponds to [`rem_euclid`]. Division by 0 gives 0, and `MIN / -1` wraps.
pub fn div_euclid(a: i64, b: i64) -> i64 {
    let (quotient, remainder) = divide_with_remainder(a, b);
    if is_negative(remainder) { sub(quotient, signum(b)) } else { quotient }
}

/// The least non-negative remainder. Division by 0 gives `a`.
pub fn rem_euclid(a: i64, b: i64) -> i64 {
    let remainder = rem(a, b);
    if is_negative(remainder) { add(remainder, abs(b)) } else { remainder }
}

/// Most `i64` tensors hold small numbers, so only a tile with an operand beyond 32 bits runs the long division.
fn divide_with_remainder(a: i64, b: i64) -> (i64, i64) {
    let ((a_low, a_high), (b_low, b_high)) = (vector::halves(a), vector::halves(b));
    let upper_bits = a_high.wrapping_sub(vector::sar(a_low, 31)) | b_high.wrapping_sub(vector::sar(b_low, 31));
    let (quotient_low, quotient_high, remainder_low, remainder_high) = if vector::abs(upper_bits as f32) > 0.5 {
        divide_long(a_low, a_high, b_low, b_high)
    } else {
        divide_short(a_low, b_low)
    };
    (vector::from_halves(quotient_low, quotient_high), vector::from_halves(remainder_low, remainder_high))
}

fn divide_short(a: i32, b: i32) -> (i32, i32, i32, i32) {
    let (quotient, remainder) = int32::divide_with_remainder(a, b);
    // Two negative operands have a positive quotient, even the 2^31 that wrapped.
    (quotient, vector::sar(quotient & !(a & b), 31), remainder, vector::sar(remainder, 31))
}

/// Each float quotient has over 21 correct bits, so three leave a remainder smaller than the divisor.
#[cold]
fn divide_long(a_low: i32, a_high: i32, b_low: i32, b_high: i32) -> (i32, i32, i32, i32) {
    let (a, b) = (vector::from_halves(a_low, a_high), vector::from_halves(b_low, b_high));
    let divisor = approximate_as_float(b);
    let mut quotient = 0i64;
    let mut remainder = a;
    for _ in 0..3 {
        let partial_quotient = approximate_as_integer(vector::div(approximate_as_float(remainder), divisor));
        quotient = add(quotient, partial_quotient);
        remainder = sub(remainder, mul(partial_quotient, b));
    }
    let (is_a_negative, is_b_negative) = (is_negative(a), is_negative(b));
    if !eq(remainder, 0) && is_negative(remainder) != is_a_negative {
        let signs_differ = is_a_negative != is_b_negative;
        quotient = sub(quotient, negate_if(signs_differ, 1));
        remainder = add(remainder, negate_if(signs_differ, b));
    }
    let ((quotient_low, quotient_high), (remainder_low, remainder_high)) =
        (vector::halves(if eq(b, 0) { 0 } else { quotient }), vector::halves(remainder));
    (quotient_low, quotient_high, remainder_low, remainder_high)
}

/// `a` as a float, rounded twice.
fn approximate_as_float(a: i64) -> f32 {
    let (low, high) = vector::halves(a);
    // Reading the low half as signed keeps a small negative number from cancelling.
    let high = int32::min(high, 0x7fff_fffe).wrapping_sub(vector::sar(low, 31));
    high as f32 * TWO_TO_32 + low as f32
}

/// The integer nearest to `x`, with a relative error of at most 2^-31.
fn approximate_as_integer(x: f32) -> i64 {
    let high = vector::rint(x * (1.0 / TWO_TO_32));
    let low = vector::rint_to_int(x - high * TWO_TO_32);
    vector::from_halves(low, (high as i32).wrapping_add(vector::sar(low, 31)))
}
