//! The functions of the maths library's `vector` module, which the compiler implements instead of inlining.

use crate::types::Scalar;

/// An intrinsic. It parses from its function's name.
#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Intrinsic {
    Abs,
    Div,
    Sqrt,
    Exp,
    Ln,
    Max,
    Min,
    MaxInt,
    MinInt,
    Rint,
    Round,
    Floor,
    Ceil,
    Trunc,
    RintToInt,
    FloorToInt,
    Shl,
    Shr,
    Sar,
    Bits,
    FromBits,
    Halves,
    FromHalves,
    IsScalar,
    IsConstant,
}

impl Intrinsic {
    /// The types of its parameters and of its results.
    pub fn get_signature(self) -> (&'static [Scalar], &'static [Scalar]) {
        use Scalar::{Bool, F32, I32, I64};
        match self {
            Self::Abs | Self::Sqrt | Self::Exp | Self::Ln => (&[F32], &[F32]),
            Self::Rint | Self::Round | Self::Floor | Self::Ceil | Self::Trunc => (&[F32], &[F32]),
            Self::Div | Self::Max | Self::Min => (&[F32; 2], &[F32]),
            Self::MaxInt | Self::MinInt | Self::Shl | Self::Shr | Self::Sar => (&[I32; 2], &[I32]),
            Self::RintToInt | Self::FloorToInt | Self::Bits => (&[F32], &[I32]),
            Self::FromBits => (&[I32], &[F32]),
            Self::Halves => (&[I64], &[I32; 2]),
            Self::FromHalves => (&[I32; 2], &[I64]),
            Self::IsScalar | Self::IsConstant => (&[I32], &[Bool]),
        }
    }
}
