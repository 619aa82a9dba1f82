//! The value of a primitive on constants.

use half::{bf16, f16};
use ogdsl_math::vector;

use crate::ir::chain::{Comparison, MachineType, NarrowFloat, Primitive};
use crate::target::Rounding;

/// The bits of `primitive(operands)`, or `None` for a primitive that has no constant value.
#[inline]
pub(crate) fn fold_constants(primitive: Primitive, ty: MachineType, operands: &[u32]) -> Option<u32> {
    let (a, b) = (*operands.first()?, operands.get(1).copied().unwrap_or_default());
    let ((x, y), (i, j)) = ((f32::from_bits(a), f32::from_bits(b)), (a as i32, b as i32));
    let number = |float: f32, int: i32| if ty == MachineType::Float { float.to_bits() } else { int as u32 };
    Some(match primitive {
        Primitive::Add => number(x + y, i.wrapping_add(j)),
        Primitive::Sub => number(x - y, i.wrapping_sub(j)),
        Primitive::Mul => number(x * y, i.wrapping_mul(j)),
        Primitive::Max => number(vector::max(x, y), i.max(j)),
        Primitive::Min => number(vector::min(x, y), i.min(j)),
        Primitive::Div => (x / y).to_bits(),
        Primitive::Abs => vector::abs(x).to_bits(),
        Primitive::Sqrt => vector::sqrt(x).to_bits(),
        Primitive::Exp => vector::exp(x).to_bits(),
        Primitive::Ln => vector::ln(x).to_bits(),
        Primitive::And => a & b,
        Primitive::Or => a | b,
        Primitive::Not if ty == MachineType::Mask => a ^ 1,
        Primitive::Not => !a,
        Primitive::ShiftLeft => a.wrapping_shl(b),
        Primitive::ShiftRight { signed: false } => a.wrapping_shr(b),
        Primitive::ShiftRight { signed: true } => i.wrapping_shr(b) as u32,
        Primitive::Round(rounding) => round_float(x, rounding).to_bits(),
        Primitive::ToInt(rounding) => round_float(x, rounding) as i32 as u32,
        Primitive::ToFloat => (i as f32).to_bits(),
        Primitive::RoundTo(NarrowFloat::F16) => f16::from_f32(x).to_f32().to_bits(),
        Primitive::RoundTo(NarrowFloat::Bf16) => bf16::from_f32(x).to_f32().to_bits(),
        Primitive::Compare(Comparison::Equal, MachineType::Int) => (a == b).into(),
        Primitive::Compare(Comparison::Equal, _) => (x == y).into(),
        Primitive::Compare(Comparison::Less, _) => (x < y).into(),
        Primitive::Compare(Comparison::LessOrEqual, _) => (x <= y).into(),
        _ => return None,
    })
}

fn round_float(x: f32, rounding: Rounding) -> f32 {
    match rounding {
        Rounding::Rint => vector::rint(x),
        Rounding::Round => vector::round(x),
        Rounding::Floor => vector::floor(x),
        Rounding::Ceil => vector::ceil(x),
        Rounding::Trunc => vector::trunc(x),
    }
}
