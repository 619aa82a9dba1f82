//! One element of a tensor or one value of an expression graph, and its representation in memory.

use std::fmt;

use half::{bf16, f16};
use num_complex::{Complex32, Complex64};
use ogdsl_compiler::{Constant, Scalar};

/// A value of any type. Floats are held as `f64`, so that a formula can also be evaluated in double precision.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    /// An `f32`, `f16` or `bf16`.
    Real(f64),
    /// A `Complex32`.
    Complex(Complex64),
    /// An integer or an enum's discriminant.
    Integer(i64),
    /// A `bool`.
    Bool(bool),
    /// A result that Rust does not specify, such as the sign of a NaN. Any actual result matches it.
    Unspecified,
}

impl Value {
    /// Converts as `as` does, and rounds to nearest for `f16` and `bf16`. Anything but zero is `true`.
    pub fn cast_to(self, to: Scalar) -> Self {
        macro_rules! convert {
            ($number:ident) => {
                match to {
                    Scalar::F32 => ($number as f32).into(),
                    Scalar::F16 => f16::from_f32($number as f32).to_f32().into(),
                    Scalar::Bf16 => bf16::from_f32($number as f32).to_f32().into(),
                    Scalar::Complex => Complex32::new($number as f32, 0.0).into(),
                    Scalar::Bool => ($number as f64 != 0.0).into(),
                    Scalar::I8 => ($number as i8).into(),
                    Scalar::U8 => ($number as u8).into(),
                    Scalar::I16 => ($number as i16).into(),
                    Scalar::I32 => ($number as i32).into(),
                    Scalar::U32 => ($number as u32).into(),
                    Scalar::I64 | Scalar::Usize => ($number as i64).into(),
                }
            };
        }
        match self {
            Self::Real(real) => convert!(real),
            Self::Integer(integer) => convert!(integer),
            Self::Bool(flag) => Self::Integer(flag.into()).cast_to(to),
            Self::Complex(_) => Complex32::from(self).into(),
            Self::Unspecified => self,
        }
    }

    /// Whether `actual` has the bits of this value. All NaNs count as equal.
    pub fn is_matched_by(self, actual: Self) -> bool {
        let is_same = |a: f64, b: f64| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
        match (self, actual) {
            (Self::Real(a), Self::Real(b)) => is_same(a, b),
            (Self::Complex(a), Self::Complex(b)) => is_same(a.re, b.re) && is_same(a.im, b.im),
            (Self::Integer(a), Self::Integer(b)) => a == b,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (expected, _) => matches!(expected, Self::Unspecified),
        }
    }

    /// A float or a complex number as a complex number. Any other value gives NaN.
    pub(super) fn to_complex(self) -> Complex64 {
        match self {
            Self::Real(real) => real.into(),
            Self::Complex(z) => z,
            Self::Integer(_) | Self::Bool(_) | Self::Unspecified => f64::NAN.into(),
        }
    }

    /// The element of a tensor that has these bytes.
    pub fn from_bytes(ty: Scalar, bytes: &[u8]) -> Self {
        let bits = bytes.iter().rfold(0, |bits, &byte| (bits << 8) | i64::from(byte));
        match ty {
            Scalar::F16 => f16::from_bits(bits as u16).to_f32().into(),
            Scalar::Bf16 => bf16::from_bits(bits as u16).to_f32().into(),
            // This byte is not a valid `bool`, so it matches none.
            Scalar::Bool if bits > 1 => Self::Integer(bits),
            Scalar::F32
            | Scalar::Complex
            | Scalar::Bool
            | Scalar::I8
            | Scalar::U8
            | Scalar::I16
            | Scalar::I32
            | Scalar::U32
            | Scalar::I64
            | Scalar::Usize => Constant { ty, bits }.into(),
        }
    }

    /// The bytes of this value as an element of a tensor.
    pub fn to_bytes(self, ty: Scalar) -> impl Iterator<Item = u8> {
        let bits = match ty {
            Scalar::F16 => f16::from_f32(self.into()).to_bits().into(),
            Scalar::Bf16 => bf16::from_f32(self.into()).to_bits().into(),
            Scalar::F32
            | Scalar::Complex
            | Scalar::Bool
            | Scalar::I8
            | Scalar::U8
            | Scalar::I16
            | Scalar::I32
            | Scalar::U32
            | Scalar::I64
            | Scalar::Usize => self.to_constant(ty).bits,
        };
        bits.to_le_bytes().into_iter().take(ty.size())
    }

    /// The constant of type `ty` that has this value.
    pub fn to_constant(self, ty: Scalar) -> Constant {
        let word = |part: f64| i64::from((part as f32).to_bits());
        let bits = match self {
            Self::Real(real) => word(real),
            Self::Complex(z) => word(z.re) | (word(z.im) << 32),
            Self::Integer(integer) => integer,
            Self::Bool(flag) => flag.into(),
            Self::Unspecified => 0,
        };
        Constant { ty, bits }
    }
}

impl From<Constant> for Value {
    fn from(Constant { ty, bits }: Constant) -> Self {
        let part = |index: u32| f32::from_bits((bits >> (32 * index)) as u32);
        match ty {
            Scalar::Complex => Complex32::new(part(0), part(1)).into(),
            Scalar::F32 | Scalar::F16 | Scalar::Bf16 => part(0).into(),
            Scalar::Bool
            | Scalar::I8
            | Scalar::U8
            | Scalar::I16
            | Scalar::I32
            | Scalar::U32
            | Scalar::I64
            | Scalar::Usize => Self::Integer(bits).cast_to(ty),
        }
    }
}

/// Floats print as the `f32` that they hold.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Real(real) => write!(f, "{:?}", real as f32),
            Self::Complex(z) => write!(f, "{:?}{:+?}i", z.re as f32, z.im as f32),
            Self::Integer(integer) => write!(f, "{integer}"),
            Self::Bool(flag) => write!(f, "{flag}"),
            Self::Unspecified => f.write_str("anything"),
        }
    }
}

/// Conversions between a variant and the Rust types that it holds. A conversion from another variant panics.
macro_rules! impl_conversions {
    ($variant:ident($inner:ident): $($type:ty),* => $narrowed:expr, $widened:expr) => {$(
        #[allow(clippy::useless_conversion, reason = "one of the types is the one that is held")]
        impl From<$type> for Value {
            fn from($inner: $type) -> Self {
                Self::$variant($widened)
            }
        }

        impl From<Value> for $type {
            fn from(value: Value) -> Self {
                let Value::$variant($inner) = value else { panic!("{value:?} is not a {}", stringify!($type)) };
                $narrowed
            }
        }
    )*};
}

impl_conversions!(Real(x): f32, f64 => x as Self, x.into());
impl_conversions!(Real(x): f16, bf16 => Self::from_f32(x as f32), x.into());
impl_conversions!(
    Complex(z): Complex32, Complex64 => Self::new(z.re as _, z.im as _), Complex64::new(z.re.into(), z.im.into())
);
impl_conversions!(Integer(n): i8, u8, i16, i32, u32, i64 => n as Self, n.into());
impl_conversions!(Bool(flag): bool => flag, flag);

/// `None` is a result that Rust does not specify.
impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Unspecified, Into::into)
    }
}
