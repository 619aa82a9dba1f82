//! Exact remainders.

use super::{extract_head, multiply_by_sign, trunc};
use crate::{bit_exact, int32, vector};

/// Below 2^22, the error of Div is less than 0.4.
const MAX_SHORT_QUOTIENT: f32 = 4194303.0;

/// `x % y`, exactly, with the sign of `x`.
pub fn rem(x: f32, y: f32) -> f32 {
    let (a, b) = (vector::abs(x), vector::abs(y));
    multiply_by_sign(
        if vector::div(a, b) > MAX_SHORT_QUOTIENT {
            compute_long_remainder(a, b)
        } else {
            compute_short_remainder(a, b)
        },
        x,
    )
}

/// `x % y`.
pub fn algebraic_rem(x: f32, y: f32) -> f32 {
    rem(x, y)
}

/// The least non-negative remainder.
pub fn rem_euclid(x: f32, y: f32) -> f32 {
    let remainder = rem(x, y);
    if remainder < 0.0 { remainder + vector::abs(y) } else { remainder }
}

/// The quotient that corresponds to [`rem_euclid`].
pub fn div_euclid(x: f32, y: f32) -> f32 {
    let quotient = trunc(bit_exact::div(x, y));
    if rem(x, y) < 0.0 { quotient - multiply_by_sign(1.0, y) } else { quotient }
}

/// `a % b` for non-negative operands with a short quotient. Every product and every difference is exact.
fn compute_short_remainder(a: f32, b: f32) -> f32 {
    let estimate = vector::div(a, b);
    // This is the floor of the true quotient, or 1 more. The bias keeps it 0 for `a < b / 2`, where `a - b` would round.
    let quotient = vector::rint(estimate - 0.1);
    // The head never exceeds the true quotient, so that its product with `b` cannot overflow.
    let quotient_head = extract_head(vector::trunc(estimate * 0.9999));
    let quotient_tail = quotient - quotient_head;
    // An infinite divisor has the quotient 0, and their product must be 0.
    let divisor = vector::min(b, f32::MAX);
    let divisor_head = extract_head(divisor);
    let divisor_tail = divisor - divisor_head;
    let partial = a - quotient_head * divisor_head - quotient_tail * divisor_head;
    let remainder = partial - quotient_head * divisor_tail - quotient_tail * divisor_tail;
    if remainder < 0.0 { remainder + divisor } else { remainder }
}

/// Long division, 22 bits a step. A step whose divisor overflows changes nothing.
#[cold]
fn compute_long_remainder(a: f32, b: f32) -> f32 {
    let mut remainder = a;
    for step in (0..13i32).rev() {
        let scale = int32::build_power_of_two(step.wrapping_mul(7));
        remainder =
            compute_short_remainder(remainder, b * scale * scale * int32::build_power_of_two(step.wrapping_mul(8)));
    }
    remainder
}
