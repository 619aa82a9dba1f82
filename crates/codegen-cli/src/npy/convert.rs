//! NumPy's element types, and their conversion to a lane's type.

use std::cmp::Ordering;
use std::fmt;

use anyhow::{Result, bail};
use half::{bf16, f16};
use npyz::{TypeChar, TypeStr};
use ogdsl::sim::DType;

/// The least integer that rounds to an infinite `f16`.
const F16_OVERFLOW: i128 = 65_520;

/// A kind of number. Each includes the values of the preceding ones, apart from their range and precision.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
enum NumberKind {
    Bool,
    Unsigned,
    Signed,
    Bfloat,
    Float,
    Complex,
}

/// The type of the elements in a file. Prints under NumPy's name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ElementType {
    kind: NumberKind,
    /// In bytes.
    pub(super) size: usize,
}

/// The exact value of one element.
#[derive(Clone, Copy)]
enum Number {
    Integer(i128),
    Real(f64),
}

impl ElementType {
    pub(super) fn from_type_str(ty: &TypeStr) -> Option<Self> {
        let size = ty.num_bytes()?;
        let kind = match (ty.type_char(), size) {
            (TypeChar::Bool, 1) => NumberKind::Bool,
            (TypeChar::Uint, 1 | 2 | 4 | 8) => NumberKind::Unsigned,
            (TypeChar::Int, 1 | 2 | 4 | 8) => NumberKind::Signed,
            (TypeChar::RawData, 2) => NumberKind::Bfloat,
            (TypeChar::Float, 2 | 4 | 8) => NumberKind::Float,
            (TypeChar::Complex, 8 | 16) => NumberKind::Complex,
            _ => return None,
        };
        Some(Self { kind, size })
    }

    /// The type in which a tensor is saved.
    pub(super) fn for_saving(dtype: DType) -> Self {
        let kind = match dtype {
            DType::Bool => NumberKind::Bool,
            DType::U8 | DType::U16 | DType::U32 | DType::U64 => NumberKind::Unsigned,
            DType::I8 | DType::I16 | DType::I32 | DType::I64 => NumberKind::Signed,
            DType::F16 | DType::Bf16 | DType::F32 => NumberKind::Float,
            DType::Complex64 => NumberKind::Complex,
        };
        Self { kind, size: if dtype == DType::Bf16 { 4 } else { dtype.size() } }
    }

    pub(super) fn to_type_str(self) -> TypeStr {
        let (order, letter) = (if self.size == 1 { '|' } else { '<' }, self.kind.get_numpy_names().0);
        format!("{order}{letter}{}", self.size).parse().expect("NumPy has each of these types")
    }

    /// The bytes of one number: a complex element has two.
    pub(super) fn word_size(self) -> usize {
        if self.kind == NumberKind::Complex { self.size / 2 } else { self.size }
    }

    /// Ranks the conversion to `dtype`: 0 for the same type, then more for widening, for narrowing, and for another kind of
    /// number. It is `None` if the conversion would drop a fraction or an imaginary part.
    pub fn compute_conversion_cost(self, dtype: DType) -> Option<usize> {
        let (target, size) = (Self::for_saving(dtype), dtype.size());
        let is_integer = |kind| matches!(kind, NumberKind::Unsigned | NumberKind::Signed);
        let is_lossless = (target.kind == self.kind && size > self.size || target == self && dtype != DType::Bf16)
            || (self.kind, target.kind) == (NumberKind::Unsigned, NumberKind::Signed) && size > self.size;
        match self.kind {
            NumberKind::Bfloat if dtype == DType::Bf16 => Some(0),
            NumberKind::Bfloat => Some(Self::for_saving(DType::F32).compute_conversion_cost(dtype)? + 2),
            _ if is_lossless => Some(size - self.size),
            kind if kind == target.kind || is_integer(kind) && is_integer(target.kind) => Some(1_000 - size),
            NumberKind::Float | NumberKind::Complex if target.kind < self.kind => None,
            _ => Some(1_000_000 - target.word_size() + usize::from(target.kind == NumberKind::Complex)),
        }
    }

    pub(super) fn is_bf16(self) -> bool {
        self.kind == NumberKind::Bfloat
    }

    /// The index and value of the first finite float among these little-endian elements that is infinite as `dtype`.
    pub(super) fn find_overflow(self, bytes: &[u8], dtype: DType) -> Option<(usize, f64)> {
        let target = Self::for_saving(dtype);
        if self.kind < NumberKind::Bfloat || target.kind < NumberKind::Float || (target == self && dtype != DType::Bf16)
        {
            return None;
        }
        let is_infinite = |number: Number| match dtype {
            DType::F16 => f16::from_f32(number.round_to_odd()).is_infinite(),
            DType::Bf16 => bf16::from_f32(number.round_to_odd()).is_infinite(),
            DType::F32 | DType::Complex64 => number.round_to_nearest().is_infinite(),
            DType::Bool
            | DType::I8
            | DType::U8
            | DType::I16
            | DType::U16
            | DType::I32
            | DType::U32
            | DType::I64
            | DType::U64 => false,
        };
        bytes.chunks_exact(self.word_size()).enumerate().find_map(|(index, word)| match self.decode_number(word) {
            number @ Number::Real(value) if value.is_finite() && is_infinite(number) => {
                Some((index * self.word_size() / self.size, value))
            }
            _ => None,
        })
    }

    /// Whether it has no imaginary part.
    fn is_real(self) -> bool {
        self.kind != NumberKind::Complex
    }

    /// Little-endian elements of this type as elements of `dtype`.
    pub(super) fn convert_elements(self, bytes: Vec<u8>, dtype: DType) -> Result<Vec<u8>> {
        let target = Self::for_saving(dtype);
        if target == self && !matches!(dtype, DType::Bf16 | DType::Bool) {
            return Ok(bytes);
        }
        if !self.is_real() && target.is_real() {
            bail!("it contains {self}, and the imaginary parts would be lost");
        }
        let bits = 8 * target.size as u32;
        let range = match target.kind {
            NumberKind::Bool => 0..=1,
            NumberKind::Signed => -1 << (bits - 1)..=(1 << (bits - 1)) - 1,
            NumberKind::Unsigned | NumberKind::Bfloat | NumberKind::Float | NumberKind::Complex => 0..=(1 << bits) - 1,
        };
        let mut converted = Vec::with_capacity(bytes.len() / self.size * dtype.size());
        for (index, word) in bytes.chunks_exact(self.word_size()).enumerate() {
            let number = self.decode_number(word);
            match dtype {
                DType::F16 if matches!(number, Number::Integer(integer) if integer.abs() >= F16_OVERFLOW) => {
                    bail!("element {index} is {number}, and the largest f16 is {}", f16::MAX)
                }
                DType::F16 => converted.extend(f16::from_f32(number.round_to_odd()).to_le_bytes()),
                DType::Bf16 => converted.extend(bf16::from_f32(number.round_to_odd()).to_le_bytes()),
                DType::Complex64 if self.is_real() => {
                    converted.extend([number.round_to_nearest().to_le_bytes(), [0; 4]].as_flattened())
                }
                DType::F32 | DType::Complex64 => converted.extend(number.round_to_nearest().to_le_bytes()),
                DType::Bool
                | DType::I8
                | DType::U8
                | DType::I16
                | DType::U16
                | DType::I32
                | DType::U32
                | DType::I64
                | DType::U64 => match number.round_to_integer().filter(|integer| range.contains(integer)) {
                    Some(integer) => converted.extend(&integer.to_le_bytes()[..target.size]),
                    None => bail!("element {index} is {number}, outside {} to {}", range.start(), range.end()),
                },
            }
        }
        Ok(converted)
    }

    fn decode_number(self, word: &[u8]) -> Number {
        let bits = word.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let unused = 64 - 8 * word.len();
        match (self.kind, word.len()) {
            (NumberKind::Bool, _) => Number::Integer((bits != 0).into()),
            (NumberKind::Unsigned, _) => Number::Integer(bits.into()),
            (NumberKind::Signed, _) => Number::Integer(((bits << unused) as i64 >> unused).into()),
            (NumberKind::Bfloat, _) => Number::Real(bf16::from_bits(bits as u16).into()),
            (_, 2) => Number::Real(f16::from_bits(bits as u16).into()),
            (_, 4) => Number::Real(f32::from_bits(bits as u32).into()),
            _ => Number::Real(f64::from_bits(bits)),
        }
    }
}

impl NumberKind {
    /// NumPy's letter and name for it.
    fn get_numpy_names(self) -> (char, &'static str) {
        match self {
            Self::Bool => ('b', "bool"),
            Self::Unsigned => ('u', "uint"),
            Self::Signed => ('i', "int"),
            Self::Bfloat => ('V', "bfloat"),
            Self::Float => ('f', "float"),
            Self::Complex => ('c', "complex"),
        }
    }
}

impl Number {
    fn round_to_integer(self) -> Option<i128> {
        match self {
            Self::Integer(value) => Some(value),
            Self::Real(value) => value.is_finite().then(|| value.round_ties_even() as i128),
        }
    }

    fn round_to_nearest(self) -> f32 {
        match self {
            Self::Integer(value) => value as f32,
            Self::Real(value) => value as f32,
        }
    }

    /// Rounds an inexact value to the adjacent `f32` whose last bit is set, which avoids a double-rounding error when the
    /// result is rounded to 16 bits.
    fn round_to_odd(self) -> f32 {
        let nearest = self.round_to_nearest();
        let side = match self {
            Self::Integer(value) => Some(value.cmp(&(nearest as i128))),
            Self::Real(value) => value.partial_cmp(&nearest.into()),
        };
        match side.filter(|_| nearest.to_bits() & 1 == 0) {
            Some(Ordering::Less) => nearest.next_down(),
            Some(Ordering::Greater) => nearest.next_up(),
            _ => nearest,
        }
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = self.kind.get_numpy_names().1;
        if self.kind == NumberKind::Bool { f.write_str(name) } else { write!(f, "{name}{}", 8 * self.size) }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Integer(value) => value.fmt(f),
            Self::Real(value) => write!(f, "{value:?}"),
        }
    }
}
