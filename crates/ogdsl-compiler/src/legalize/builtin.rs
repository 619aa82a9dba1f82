//! The operators that map directly to primitives for some types, and so have no function in the maths library.

use crate::ir::chain::{Comparison, MachineType, Primitive};
use crate::types::{Scalar, TypeClass};

/// An operator, which parses from the maths library's name for it.
#[derive(Clone, Copy, PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Builtin {
    Add,
    Sub,
    Mul,
    Div,
    Neg,
    Eq,
    Lt,
    Le,
    BitAnd,
    BitOr,
    BitXor,
    Not,
    New,
    Re,
    Im,
}

impl Builtin {
    /// The one primitive that implements this operator for `ty`, and the type of its result.
    pub fn find_primitive(self, ty: Scalar) -> Option<(Primitive, Scalar)> {
        use Scalar::{Bool, F32, I32, U32};
        let compare = |comparison| (Primitive::Compare(comparison, get_machine_type(ty)), Bool);
        Some(match (ty, self) {
            (F32 | I32 | U32, Self::Add) => (Primitive::Add, ty),
            (F32 | I32 | U32, Self::Sub) => (Primitive::Sub, ty),
            (F32 | I32 | U32, Self::Mul) => (Primitive::Mul, ty),
            (F32, Self::Div) => (Primitive::Div, ty),
            (F32 | I32 | U32, Self::Eq) => compare(Comparison::Equal),
            (F32, Self::Lt) => compare(Comparison::Less),
            (F32, Self::Le) => compare(Comparison::LessOrEqual),
            (Bool | I32 | U32, Self::BitAnd) => (Primitive::And, ty),
            (Bool | I32 | U32, Self::BitOr) => (Primitive::Or, ty),
            (Bool | I32 | U32, Self::Not) => (Primitive::Not, ty),
            _ => return None,
        })
    }
}

/// The type of each plane of a value of type `ty`.
pub(super) fn get_machine_type(ty: Scalar) -> MachineType {
    match ty.get_description().class {
        TypeClass::Bool => MachineType::Mask,
        TypeClass::Integer(_) => MachineType::Int,
        TypeClass::Float | TypeClass::Complex => MachineType::Float,
    }
}
