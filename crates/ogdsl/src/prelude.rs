//! The imports of an operator's module: the lane types, their traits, and the functions that std lacks.
//!
//! ```
//! use ogdsl::prelude::*;
//!
//! fn clip<T: Number>(x: T, low: T, high: T) -> T {
//!     minimum(maximum(x, low), high)
//! }
//!
//! assert_eq!(Lane::cast::<f32>(clip(7, 0, 5)), 5.0);
//! assert!(clip(f32::NAN, 0.0, 5.0).is_nan());
//! ```

use std::ops::{
    Add, AddAssign, BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Div, DivAssign, Mul, MulAssign,
    Not, Rem, RemAssign, Shl, ShlAssign, Shr, ShrAssign, Sub, SubAssign,
};

pub use half::{bf16, f16};
pub use num_complex::Complex32;
use ogdsl_math::float;
pub use ogdsl_math::float::{erf, erfc, log_sigmoid, rsqrt, sigmoid, softplus};

mod sealed {
    /// Represents a value of any lane type exactly.
    pub enum Value {
        Float(f32),
        Integer(i64),
    }

    pub trait Convert {
        fn to_value(self) -> Value;
        fn from_value(value: Value) -> Self;
    }

    pub trait Extrema {
        fn select_maximum(a: Self, b: Self) -> Self;
        fn select_minimum(a: Self, b: Self) -> Self;
    }
}

use sealed::{Convert, Extrema, Value};

/// A real type that an operator computes in: a [`Number`] or `bool`.
pub trait Lane: Copy + PartialEq + Convert {
    /// Converts as `as` does. A `bool` is 0 or 1, and anything but zero is `true`.
    ///
    /// Operators and the functions that they call write `x.cast()`. In other code, write `Lane::cast(x)` if `x` is an
    /// `f32`, because std reserves the method name `cast` on that type.
    fn cast<U: Lane>(self) -> U {
        self.cast_lane()
    }

    /// [`Lane::cast`] under a name that std does not reserve. `#[ogdsl::ops]` rewrites `x.cast()` to this.
    #[doc(hidden)]
    fn cast_lane<U: Lane>(self) -> U {
        U::from_value(self.to_value())
    }
}

/// `f32`, `i8`, `u8`, `i16`, `i32` or `i64`. In an operator's module `-x` works too, and rules out `u8`.
pub trait Number:
    Lane
    + Extrema
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
{
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;
    /// The least finite value.
    const MIN: Self;
    /// The greatest finite value.
    const MAX: Self;

    /// The magnitude. The least signed integer stays as it is.
    fn abs(self) -> Self;
    /// The least non-negative remainder.
    fn rem_euclid(self, divisor: Self) -> Self;
    /// The quotient that goes with [`Number::rem_euclid`].
    fn div_euclid(self, divisor: Self) -> Self;
}

/// `i8`, `u8`, `i16`, `i32` or `i64`.
pub trait Integer:
    Number
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<Output = Self>
    + Shr<Output = Self>
    + BitAndAssign
    + BitOrAssign
    + BitXorAssign
    + ShlAssign
    + ShrAssign
{
    /// The width in bits.
    const BITS: u32;
}

/// The larger operand, or NaN if either is NaN.
pub fn maximum<T: Number>(a: T, b: T) -> T {
    T::select_maximum(a, b)
}

/// The smaller operand, or NaN if either is NaN.
pub fn minimum<T: Number>(a: T, b: T) -> T {
    T::select_minimum(a, b)
}

/// `maximum(x, 0)`.
pub fn relu<T: Number>(x: T) -> T {
    maximum(x, T::ZERO)
}

impl Lane for bool {}

impl Convert for bool {
    fn to_value(self) -> Value {
        Value::Integer(self.into())
    }

    fn from_value(value: Value) -> Self {
        f32::from_value(value) != 0.0
    }
}

macro_rules! number {
    ($type:ty: $kind:ident, $abs:expr, $rem_euclid:ident, $div_euclid:ident, $select_maximum:path, $select_minimum:path) => {
        impl Lane for $type {}

        impl Convert for $type {
            fn to_value(self) -> Value {
                Value::$kind(self.into())
            }

            fn from_value(value: Value) -> Self {
                match value {
                    Value::Float(x) => x as Self,
                    Value::Integer(n) => n as Self,
                }
            }
        }

        impl Extrema for $type {
            fn select_maximum(a: Self, b: Self) -> Self {
                $select_maximum(a, b)
            }

            fn select_minimum(a: Self, b: Self) -> Self {
                $select_minimum(a, b)
            }
        }

        impl Number for $type {
            const ZERO: Self = 0 as Self;
            const ONE: Self = 1 as Self;
            const MIN: Self = <$type>::MIN;
            const MAX: Self = <$type>::MAX;

            fn abs(self) -> Self {
                $abs(self)
            }

            fn rem_euclid(self, divisor: Self) -> Self {
                <$type>::$rem_euclid(self, divisor)
            }

            fn div_euclid(self, divisor: Self) -> Self {
                <$type>::$div_euclid(self, divisor)
            }
        }
    };
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        number!($type: Integer, |n| i64::from(n).wrapping_abs() as $type,
            wrapping_rem_euclid, wrapping_div_euclid, Ord::max, Ord::min);

        impl Integer for $type {
            const BITS: u32 = <$type>::BITS;
        }
    )*};
}

number!(f32: Float, f32::abs, rem_euclid, div_euclid, float::maximum, float::minimum);
integers!(i8, u8, i16, i32, i64);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cast_means_as() {
        assert_eq!((Lane::cast::<u8>(300.7), Lane::cast::<i8>(-1.9), Lane::cast::<i64>(f32::NAN)), (255, -1, 0));
        assert_eq!((300.cast::<u8>(), (-1i8).cast::<u8>(), i64::MAX.cast::<i32>()), (44, 255, -1));
        assert_eq!((16_777_217.cast::<i64>(), 16_777_217.cast::<f32>()), (16_777_217, 16_777_216.0));
        assert_eq!((Lane::cast(f32::NAN), Lane::cast(-0.0), 256.cast(), true.cast()), (true, false, true, 1.0));
    }

    #[test]
    fn generic_methods_wrap() {
        assert_eq!((Number::abs(i8::MIN), Number::abs(-5i16), Number::abs(200u8)), (i8::MIN, 5, 200));
        assert_eq!((Number::div_euclid(i32::MIN, -1), Number::rem_euclid(-7i64, 3)), (i32::MIN, 2));
    }

    #[test]
    fn extrema_keep_nan() {
        assert!(maximum(1.0, f32::NAN).is_nan() && minimum(f32::NAN, 1.0).is_nan() && relu(f32::NAN).is_nan());
        assert_eq!((maximum(-3, 2), minimum(-3, 2), relu(-3i8), relu(2.5)), (2, -3, 0, 2.5));
    }
}
