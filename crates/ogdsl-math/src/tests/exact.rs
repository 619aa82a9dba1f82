//! The exact functions of `f32`, and the conversions, against `std`.

use super::{device, inputs};
use crate::{convert, float, vector};

/// Bits to compare: signed zeros differ, and all NaNs are equal.
pub fn to_comparable_bits(x: f32) -> Option<u32> {
    (!x.is_nan()).then(|| x.to_bits())
}

macro_rules! assert_same_as_std {
    ($view:expr, $args:tt: $($name:ident)*) => {$(
        assert_eq!($view(float::$name $args), $view(f32::$name $args), "{}{:?}", stringify!($name), $args);
    )*};
}

#[test]
fn unary_functions_match_std() {
    for x in inputs::generate_floats() {
        assert_same_as_std!(to_comparable_bits, (x,): abs sqrt recip signum floor ceil trunc round round_ties_even fract);
        assert_same_as_std!(to_comparable_bits, (x,): to_degrees to_radians next_up next_down);
        assert_same_as_std!(u32::from, (x,): is_nan is_infinite is_finite is_normal is_subnormal);
        assert_same_as_std!(u32::from, (x,): is_sign_negative is_sign_positive to_bits);
        assert_same_as_std!(to_comparable_bits, (x.to_bits(),): from_bits);
        assert_eq!(to_comparable_bits(float::relu(x)), to_comparable_bits(if x <= 0.0 { 0.0 } else { x }));
    }
}

#[test]
fn binary_functions_match_std() {
    for (x, y) in inputs::generate_float_pairs() {
        assert_same_as_std!(to_comparable_bits, (x, y): copysign midpoint);
        // Rust does not specify which of two zeros is returned.
        assert_same_as_std!(|r: f32| to_comparable_bits(r + 0.0), (x, y): max min);
        let unless_nan = |r: f32| (!x.is_nan() && !y.is_nan()).then_some((r + 0.0).to_bits());
        assert_eq!(to_comparable_bits(float::maximum(x, y) + 0.0), unless_nan(x.max(y)));
        assert_eq!(to_comparable_bits(float::minimum(x, y) + 0.0), unless_nan(x.min(y)));
    }
}

#[test]
fn remainders_match_std() {
    for (index, (x, y)) in inputs::generate_division_pairs().enumerate() {
        device::with_misrounding(device::generate_pattern(index), || {
            assert_eq!(to_comparable_bits(float::rem(x, y)), to_comparable_bits(x % y), "{x:e} % {y:e}");
            assert_same_as_std!(to_comparable_bits, (x, y): rem_euclid div_euclid);
        });
    }
}

#[test]
fn clamp_matches_std() {
    for (low, high) in inputs::list_all_pairs(inputs::list_special_floats()).filter(|(low, high)| low <= high) {
        for x in inputs::list_special_floats() {
            assert_same_as_std!(to_comparable_bits, (x, low, high): clamp);
            vector::with_constants(|| {
                assert_same_as_std!(to_comparable_bits, (x, low, high): clamp);
            });
        }
    }
    assert_eq!((float::clamp(0.0, 2.0, 1.0), float::clamp(3.0, f32::NAN, f32::NAN)), (1.0, 3.0));
}

#[test]
fn conversions_match_as() {
    for x in inputs::generate_floats() {
        assert_eq!((convert::f32_to_u32(x), convert::f32_to_i64(x)), (x as u32, x as i64), "{x:e}");
    }
    for (a, b) in inputs::generate_integer_pairs(64) {
        // Rounding is hardest next to a tie.
        let tie = (a as f32 as i64) / 2 + ((a as f32).next_up() as i64) / 2;
        for n in [a, tie, tie.wrapping_add(b.signum())] {
            assert_eq!((convert::i64_to_f32(n), convert::u32_to_f32(n as u32)), (n as f32, n as u32 as f32), "{n}");
        }
        assert_eq!(convert::i64_to_i32(a), a as i32);
        assert_eq!((convert::i32_to_i64(a as i32), convert::u32_to_i64(a as u32)), (a as i32 as i64, a as u32 as i64));
    }
}
