//! The primitives: what one vector instruction of the Ascend 910B does, beyond Rust's own operators.
//!
//! The compiler knows these by name and never reads their bodies.

use std::cell::Cell;

#[cfg(test)]
use crate::tests::device as native;

/// Clears the sign bit.
pub fn abs(x: f32) -> f32 {
    x.abs()
}

/// The quotient. The device may return a neighbor of the correctly rounded value.
pub fn div(a: f32, b: f32) -> f32 {
    native::round_to_neighbor(f64::from(a) / f64::from(b))
}

/// The square root. The device may return a neighbor of the correctly rounded value.
pub fn sqrt(x: f32) -> f32 {
    native::round_to_neighbor(f64::from(x).sqrt())
}

/// e<sup>x</sup>. The library allows the device an error of 1 ulp here.
pub fn exp(x: f32) -> f32 {
    native::round_faithfully(f64::from(x).exp())
}

/// The natural logarithm. The library allows the device an error of 1 ulp here.
pub fn ln(x: f32) -> f32 {
    native::round_faithfully(f64::from(x).ln())
}

/// The larger operand, or NaN if either is NaN. +0 is larger than -0.
pub fn max(a: f32, b: f32) -> f32 {
    if a.is_nan() || b.is_nan() { f32::NAN } else { std::cmp::max_by(a, b, f32::total_cmp) }
}

/// The smaller operand, or NaN if either is NaN. -0 is smaller than +0.
pub fn min(a: f32, b: f32) -> f32 {
    if a.is_nan() || b.is_nan() { f32::NAN } else { std::cmp::min_by(a, b, f32::total_cmp) }
}

/// The larger integer.
pub fn max_int(a: i32, b: i32) -> i32 {
    a.max(b)
}

/// The smaller integer.
pub fn min_int(a: i32, b: i32) -> i32 {
    a.min(b)
}

/// Rounds to the nearest integer, ties to even. The sign of a zero result is unspecified.
pub fn rint(x: f32) -> f32 {
    x.round_ties_even() + 0.0
}

/// Rounds down. The sign of a zero result is unspecified.
pub fn floor(x: f32) -> f32 {
    x.floor() + 0.0
}

/// Rounds up. The sign of a zero result is unspecified.
pub fn ceil(x: f32) -> f32 {
    x.ceil() + 0.0
}

/// Rounds towards zero. The sign of a zero result is unspecified.
pub fn trunc(x: f32) -> f32 {
    x.trunc() + 0.0
}

/// Rounds to the nearest integer, ties away from zero. The sign of a zero result is unspecified.
pub fn round(x: f32) -> f32 {
    x.round() + 0.0
}

/// Rounds to the nearest `i32`, ties to even. Saturates, and NaN gives 0.
pub fn rint_to_int(x: f32) -> i32 {
    x.round_ties_even() as i32
}

/// Rounds down to an `i32`. Saturates, and NaN gives 0.
pub fn floor_to_int(x: f32) -> i32 {
    x.floor() as i32
}

/// The bits of a float. This emits no instruction.
pub fn bits(x: f32) -> i32 {
    x.to_bits() as i32
}

/// The float with these bits. This emits no instruction.
pub fn from_bits(bits: i32) -> f32 {
    f32::from_bits(bits as u32)
}

/// Shifts left by `n` in `0..=31`, a constant or a scalar.
pub fn shl(x: i32, n: i32) -> i32 {
    x << n
}

/// Shifts right by `n` in `0..=31`, a constant or a scalar, filling with zeros.
pub fn shr(x: i32, n: i32) -> i32 {
    (x as u32 >> n) as i32
}

/// Shifts right by `n` in `0..=31`, a constant or a scalar, filling with the sign.
pub fn sar(x: i32, n: i32) -> i32 {
    x >> n
}

/// The low and the high half of an `i64`. This emits no instruction.
pub fn halves(x: i64) -> (i32, i32) {
    (x as i32, (x >> 32) as i32)
}

/// The `i64` with these halves. This emits no instruction.
pub fn from_halves(low: i32, high: i32) -> i64 {
    (i64::from(high) << 32) | i64::from(low as u32)
}

thread_local! {
    /// A value is constant if its bits are within this range.
    static CONSTANT_RANGE: Cell<Option<(i32, i32)>> = const { Cell::new(None) };
}

/// Whether the compiler knows that all lanes hold the same value. Natively, only inside [`with_constants`].
pub fn is_scalar(n: i32) -> bool {
    is_constant(n)
}

/// Whether the compiler knows the value. Natively, only inside [`with_constants`].
pub fn is_constant(n: i32) -> bool {
    CONSTANT_RANGE.get().is_some_and(|(low, high)| (low..=high).contains(&n))
}

/// Runs `f` natively along the short paths that the compiler takes for constant operands. This is not a primitive.
pub fn with_constants<T>(f: impl FnOnce() -> T) -> T {
    with_constant_range((i32::MIN, i32::MAX), f)
}

/// Like [`with_constants`], but only `operand` is constant.
#[cfg(test)]
pub(crate) fn with_constant_operand<T>(operand: f32, f: impl FnOnce() -> T) -> T {
    with_constant_range((bits(operand), bits(operand)), f)
}

fn with_constant_range<T>(range: (i32, i32), f: impl FnOnce() -> T) -> T {
    let previous_range = CONSTANT_RANGE.replace(Some(range));
    let result = f();
    CONSTANT_RANGE.set(previous_range);
    result
}

#[cfg(not(test))]
mod native {
    pub fn round_faithfully(exact: f64) -> f32 {
        exact as f32
    }

    /// For a quotient or a root of `f32` operands, rounding through `f64` gives the correctly rounded value.
    pub fn round_to_neighbor(exact: f64) -> f32 {
        exact as f32
    }
}
