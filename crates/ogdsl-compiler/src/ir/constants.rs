//! The constants that Rust, `half`, `num-complex` and the prelude provide.

use half::{bf16, f16};

use crate::types::{Constant, Scalar};

macro_rules! find_float_constant {
    ($name:expr, $($owner:ident)::+, [$($constant:ident)*]) => {{
        use $($owner)::+ as owner;
        match $name {
            $(stringify!($constant) => Some(Constant::from_f32(owner::$constant.into())),)*
            _ => None,
        }
    }};
}

/// `std::f32::consts::NAME`.
pub(crate) fn get_mathematical(name: &str) -> Option<Constant> {
    find_float_constant!(name, std::f32::consts, [
        E EULER_GAMMA FRAC_1_PI FRAC_1_SQRT_2 FRAC_2_PI FRAC_2_SQRT_PI FRAC_PI_2 FRAC_PI_3 FRAC_PI_4 FRAC_PI_6 FRAC_PI_8
        GOLDEN_RATIO LN_10 LN_2 LOG10_2 LOG10_E LOG2_10 LOG2_E PI SQRT_2 TAU
    ])
}

/// `ty::NAME`.
pub(crate) fn get_associated(ty: Scalar, name: &str) -> Option<Constant> {
    let constant = match ty {
        Scalar::Bool => None,
        Scalar::F32 if let Some(constant) = get_f32_format_constant(name) => return Some(constant),
        // These two do not implement the prelude's `Number`.
        Scalar::U32 | Scalar::Usize if matches!(name, "ZERO" | "ONE") => None,
        _ if name == "ZERO" => Some(Constant::zero(ty)),
        _ if name == "ONE" => Some(if ty.is_integer() { Constant { ty, bits: 1 } } else { Constant::from_f32(1.0) }),
        Scalar::Complex => (name == "I").then(|| Constant::from_complex(0.0, 1.0)),
        Scalar::F32 => {
            find_float_constant!(name, std::primitive::f32, [EPSILON INFINITY MAX MIN MIN_POSITIVE NAN NEG_INFINITY])
        }
        Scalar::F16 => {
            find_float_constant!(name, f16, [EPSILON INFINITY MAX MIN MIN_POSITIVE NAN NEG_INFINITY NEG_ONE])
        }
        Scalar::Bf16 => {
            find_float_constant!(name, bf16, [EPSILON INFINITY MAX MIN MIN_POSITIVE NAN NEG_INFINITY NEG_ONE])
        }
        // It is computed as an `i64`, which cannot hold Rust's value.
        Scalar::Usize if name == "MAX" => None,
        Scalar::I8 | Scalar::U8 | Scalar::I16 | Scalar::I32 | Scalar::U32 | Scalar::I64 | Scalar::Usize => match name {
            "MIN" => Some(Constant { ty, bits: *ty.range()?.start() }),
            "MAX" => Some(Constant { ty, bits: *ty.range()?.end() }),
            "BITS" => return Some(Constant { ty: Scalar::U32, bits: 8 * ty.size() as i64 }),
            _ => None,
        },
    };
    constant.map(|constant| Constant { ty, ..constant })
}

/// The integer constants that describe the format of `f32`.
fn get_f32_format_constant(name: &str) -> Option<Constant> {
    let (ty, bits) = match name {
        "RADIX" => (Scalar::U32, f32::RADIX.into()),
        "DIGITS" => (Scalar::U32, f32::DIGITS.into()),
        "MANTISSA_DIGITS" => (Scalar::U32, f32::MANTISSA_DIGITS.into()),
        "MIN_EXP" => (Scalar::I32, f32::MIN_EXP.into()),
        "MAX_EXP" => (Scalar::I32, f32::MAX_EXP.into()),
        "MIN_10_EXP" => (Scalar::I32, f32::MIN_10_EXP.into()),
        "MAX_10_EXP" => (Scalar::I32, f32::MAX_10_EXP.into()),
        _ => return None,
    };
    Some(Constant { ty, bits })
}
