//! The integer functions against `std`, on both the general and the cheap paths.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use super::{device, inputs};
use crate::{int32, int64, narrow, uint32, vector};

fn check_pairs(bits: u32, check: impl Fn(i64, i64)) {
    for (index, (a, b)) in inputs::generate_integer_pairs(bits).enumerate() {
        device::with_misrounding(device::generate_pattern(index), || check(a, b));
        vector::with_constants(|| check(a, b));
    }
}

/// Checks `module::function(operands.., bounds..)` against an expression, or against the method named.
macro_rules! check {
    ($module:ident $bounds:tt, $operands:tt: $($function:ident = $method:path),*) => {$(
        check!($module $bounds, $function $operands => $method $operands);
    )*};
    ($module:ident [$($bound:expr),*], $function:ident($($operand:expr),*) => $expected:expr) => {
        let result = $module::$function($($operand.into(),)* $($bound.into()),*);
        assert_eq!(i64::from(result), i64::from($expected), "{}{:?}", stringify!($function), ($($operand,)*));
    };
}

/// What every integer type has. `T` is the type.
macro_rules! check_common {
    ($module:ident $bounds:tt, $a:ident, $b:ident) => {
        let n = $b as u32;
        check!($module $bounds, ($a): count_ones = T::count_ones, leading_zeros = T::leading_zeros);
        check!($module $bounds, ($a): trailing_zeros = T::trailing_zeros, isolate_lowest_one = T::isolate_lowest_one);
        check!($module $bounds, ($a): isolate_highest_one = T::isolate_highest_one);
        check!($module $bounds, ($a, $b): min = T::min, max = T::max, bitxor = T::bitxor);
        check!($module $bounds, ($a, $b): saturating_add = T::saturating_add, saturating_sub = T::saturating_sub);
        check!($module $bounds, ($a, $b): saturating_mul = T::saturating_mul);
        check!($module $bounds, ($a, n): shl = T::wrapping_shl, shr = T::wrapping_shr);
        check!($module $bounds, ($a, n): pow = T::wrapping_pow, saturating_pow = T::saturating_pow);
        check!($module $bounds, lt($a, $b) => $a < $b);
        check!($module $bounds, le($a, $b) => $a <= $b);
        check!($module $bounds, clamp($a, $b, 100 as T) => $a.max($b).min(100));
        if $b == 0 {
            check!($module $bounds, div($a, $b) => 0);
            check!($module $bounds, div_euclid($a, $b) => 0);
            check!($module $bounds, saturating_div($a, $b) => 0);
            check!($module $bounds, rem($a, $b) => $a);
            check!($module $bounds, rem_euclid($a, $b) => $a);
        } else {
            check!($module $bounds, ($a, $b): div = T::wrapping_div, div_euclid = T::wrapping_div_euclid);
            check!($module $bounds, ($a, $b): rem = T::wrapping_rem, rem_euclid = T::wrapping_rem_euclid);
            check!($module $bounds, ($a, $b): saturating_div = T::saturating_div);
        }
    };
}

macro_rules! check_signed {
    ($module:ident $bounds:tt, $a:ident) => {
        check!($module $bounds, ($a): abs = T::wrapping_abs, signum = T::signum);
        check!($module $bounds, ($a): is_positive = T::is_positive, is_negative = T::is_negative);
        check!($module $bounds, ($a): saturating_neg = T::saturating_neg, saturating_abs = T::saturating_abs);
    };
}

macro_rules! check_unsigned {
    ($module:ident $bounds:tt, $a:ident) => {
        check!($module $bounds, ($a): bit_width = T::bit_width);
    };
}

/// The operators that are single instructions at 32 bits.
macro_rules! check_operators {
    ($module:ident $bounds:tt, $a:ident, $b:ident) => {
        check!($module $bounds, ($a): neg = T::wrapping_neg, not = T::not);
        check!($module $bounds, ($a, $b): add = T::wrapping_add, sub = T::wrapping_sub, mul = T::wrapping_mul);
        check!($module $bounds, ($a, $b): bitand = T::bitand, bitor = T::bitor);
        check!($module $bounds, eq($a, $b) => $a == $b);
    };
}

#[test]
fn int32_matches_its_reference() {
    type T = i32;
    check_pairs(T::BITS, |a, b| {
        let (a, b) = (a as T, b as T);
        check_common!(int32 [], a, b);
        check_signed!(int32 [], a);
    });
}

#[test]
fn uint32_matches_its_reference() {
    type T = u32;
    check_pairs(T::BITS, |a, b| {
        let (a, b) = (a as T, b as T);
        check_common!(uint32 [], a, b);
        check_unsigned!(uint32 [], a);
    });
}

#[test]
fn int64_matches_its_reference() {
    type T = i64;
    check_pairs(T::BITS, |a, b| {
        check_common!(int64 [], a, b);
        check_signed!(int64 [], a);
        check_operators!(int64 [], a, b);
    });
}

macro_rules! narrow {
    ($($name:ident: $type:ty , $check_sign:ident;)*) => {$(
        #[test]
        fn $name() {
            type T = $type;
            check_pairs(T::BITS, |a, b| {
                let wide = a.wrapping_mul(b) as i32;
                check!(narrow [T::MIN, T::MAX], wrap(wide) => wide as T);
                let (a, b) = (a as T, b as T);
                check_common!(narrow [T::MIN, T::MAX], a, b);
                check_operators!(narrow [T::MIN, T::MAX], a, b);
                $check_sign!(narrow [T::MIN, T::MAX], a);
            });
            for x in inputs::generate_floats() {
                check!(narrow [T::MIN, T::MAX], from_f32(x) => x as T);
            }
        }
    )*};
}

narrow! {
    int8: i8, check_signed;
    uint8: u8, check_unsigned;
    int16: i16, check_signed;
}
