//! The vector instructions that the compiler can select.

/// A vector instruction, under its name in Ascend C.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[allow(missing_docs)]
pub enum Opcode {
    Add,
    Sub,
    Mul,
    Div,
    Max,
    Min,
    Adds,
    Muls,
    Maxs,
    Mins,
    /// Adds the product of the source and the scalar to the destination, rounding twice.
    Axpy,
    Abs,
    Sqrt,
    Exp,
    Ln,
    And,
    Or,
    Not,
    ShiftLeft,
    ShiftRight,
    /// Converts to this type. An exact conversion has no rounding mode.
    Cast(ElementType, Option<Rounding>),
    /// Compares two tensors, and writes a mask.
    Compare(Relation),
    /// Compares a tensor with a scalar, and writes a mask.
    CompareScalar(Relation),
    Select,
    Duplicate,
    /// An exact copy, which the skeleton provides.
    Move,
}

/// The type as which an instruction reads its operands.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs)]
pub enum ElementType {
    Float,
    Int,
    Unsigned,
    Half,
    Bf16,
    Short,
    UnsignedShort,
    Int8,
    Uint8,
    /// Two 8-bit values as one 16-bit value, for the bitwise instructions.
    Bytes,
    /// Each 32-bit value as two 16-bit values, because the bitwise instructions accept no other width.
    Bits,
    /// One bit for each element.
    Mask,
}

impl ElementType {
    /// The bits that one element occupies.
    pub fn bit_width(self) -> usize {
        match self {
            Self::Float | Self::Int | Self::Unsigned | Self::Bits => 32,
            Self::Half | Self::Bf16 | Self::Short | Self::UnsignedShort => 16,
            Self::Int8 | Self::Uint8 | Self::Bytes => 8,
            Self::Mask => 1,
        }
    }
}

/// The relations of [`Opcode::Compare`]. `NE` is absent because the vector core makes it false for NaN.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
#[allow(missing_docs)]
pub enum Relation {
    Eq,
    Lt,
    Le,
    Gt,
    Ge,
}

/// A rounding mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Rounding {
    /// To nearest, with ties to even.
    Rint,
    /// To nearest, with ties away from zero.
    Round,
    /// Toward negative infinity.
    Floor,
    /// Toward positive infinity.
    Ceil,
    /// Toward zero.
    Trunc,
}
