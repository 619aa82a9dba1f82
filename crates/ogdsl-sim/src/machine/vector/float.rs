//! The float element types, and the state outside an instruction that changes a float result.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use half::{bf16, f16};

use crate::tensor::DType::{self, *};

/// A float element type. A 16-bit operation computes in `f32` and rounds once, which is correctly rounded.
pub trait Float: Pod {
    const MAX: Self;

    fn to_f32(self) -> f32;
    fn from_f32(value: f32) -> Self;
    /// The value whose magnitude is `ulps` representable values larger, with the same sign.
    fn add_ulps(self, ulps: i8) -> Self;
    /// Whether the last bit of the significand is set.
    fn is_odd(self) -> bool;

    /// The result in saturation mode: an infinity becomes the largest finite value of its sign, and NaN becomes +0.
    fn saturate_overflow(self) -> Self {
        let (value, limit) = (self.to_f32(), Self::MAX.to_f32());
        Self::from_f32(if value.is_nan() { 0.0 } else { value.clamp(-limit, limit) })
    }
}

macro_rules! impl_float {
    ($($float:ty: $from_f32:path),*) => {$(
        impl Float for $float {
            const MAX: Self = <$float>::MAX;

            fn to_f32(self) -> f32 {
                self.into()
            }

            fn from_f32(value: f32) -> Self {
                $from_f32(value)
            }

            fn add_ulps(self, ulps: i8) -> Self {
                Self::from_bits(self.to_bits().wrapping_add_signed(ulps.into()))
            }

            fn is_odd(self) -> bool {
                self.to_bits() & 1 != 0
            }
        }
    )*};
}
impl_float!(f32: f32::from, f16: f16::from_f32, bf16: bf16::from_f32);

/// Bit 48 of the CTRL register, which decides what an `f16` or `bf16` result of infinity or NaN becomes.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub enum OverflowMode {
    /// The kernel has not called `SetOverflow`, so on a device the mode is that of the calling process.
    Inherited,
    /// `SetOverflow(1)`: results follow IEEE 754.
    InfNan,
    /// `SetOverflow` with any other value: see [`Float::saturate_overflow`].
    Saturate,
}

/// The state that a float instruction depends on, besides its operands.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub struct FloatEnvironment {
    pub overflow_mode: OverflowMode,
    /// See [`crate::launch::Options::misround`].
    pub misround: bool,
}

impl FloatEnvironment {
    /// Applies the overflow mode to `results` of type `dtype`. The mode has no effect on other types than these two.
    pub fn apply_overflow_mode(self, dtype: DType, results: &mut [u8]) {
        fn saturate_all<T: Float>(results: &mut [u8]) {
            cast_slice_mut::<_, T>(results).iter_mut().for_each(|result| *result = result.saturate_overflow());
        }
        match (self.overflow_mode, dtype) {
            (OverflowMode::Saturate, F16) => saturate_all::<f16>(results),
            (OverflowMode::Saturate, Bf16) => saturate_all::<bf16>(results),
            (OverflowMode::Inherited | OverflowMode::InfNan, _) => {}
            (_, F32 | Complex64 | Bool | I8 | U8 | I16 | U16 | I32 | U32 | I64 | U64) => {}
        }
    }

    /// The first of `results` that depends on an inherited overflow mode. Elements with `undefined` bits do not count.
    pub fn find_mode_dependent_result(self, dtype: DType, results: &[u8], undefined: &[u8]) -> Option<f32> {
        fn find_non_finite<T: Float>(results: &[u8], undefined: &[u8]) -> Option<f32> {
            let elements = cast_slice::<_, T>(results).iter().zip(cast_slice::<_, u16>(undefined));
            elements.filter(|(_, bits)| **bits == 0).map(|(result, _)| result.to_f32()).find(|it| !it.is_finite())
        }
        match (self.overflow_mode, dtype) {
            (OverflowMode::Inherited, F16) => find_non_finite::<f16>(results, undefined),
            (OverflowMode::Inherited, Bf16) => find_non_finite::<bf16>(results, undefined),
            (OverflowMode::InfNan | OverflowMode::Saturate, _) => None,
            (_, F32 | Complex64 | Bool | I8 | U8 | I16 | U16 | I32 | U32 | I64 | U64) => None,
        }
    }
}
