//! The scalar types and their constants. [`Scalar::get_description`] is the one table of their properties.

use std::fmt;
use std::ops::RangeInclusive;

/// The type of one value.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::Display, strum::EnumString, strum::VariantArray,
)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs)]
pub enum Scalar {
    F32,
    F16,
    Bf16,
    #[strum(serialize = "Complex32")]
    Complex,
    Bool,
    I8,
    U8,
    I16,
    I32,
    U32,
    I64,
    Usize,
}

/// The properties of a [`Scalar`].
#[derive(Clone, Debug)]
pub struct TypeDescription {
    /// What kind of number it is.
    pub class: TypeClass,
    /// The size of one element in memory, in bytes.
    pub size: usize,
    /// The module of the maths library that defines its operators and methods.
    pub library_module: &'static str,
    /// Its names as the element type of a tensor, or `None` if it exists only inside functions.
    pub storage: Option<StorageNames>,
}

/// A kind of number.
#[derive(Clone, Debug, PartialEq)]
pub enum TypeClass {
    /// A real floating-point number, which is computed as `f32`.
    Float,
    /// A pair of `f32`.
    Complex,
    /// A truth value.
    Bool,
    /// An integer in this range.
    Integer(RangeInclusive<i64>),
}

/// The names of a tensor element type in the generated code.
#[derive(Clone, Copy, Debug)]
pub struct StorageNames {
    /// The C++ type in a kernel.
    pub ascend_c: &'static str,
    /// The enumerator of `ge::DataType`.
    pub cann: &'static str,
    /// The attribute of `torch`.
    pub torch: &'static str,
}

impl Scalar {
    /// Every type.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// Looks up the properties of this type.
    pub fn get_description(self) -> TypeDescription {
        use TypeClass::{Bool, Complex, Float};
        let integer = |minimum: i64, maximum: i64| TypeClass::Integer(minimum..=maximum);
        let stored = |ascend_c, cann, torch| Some(StorageNames { ascend_c, cann, torch });
        let (class, size, library_module, storage) = match self {
            Self::F32 => (Float, 4, "float", stored("float", "DT_FLOAT", "float32")),
            Self::F16 => (Float, 2, "float", stored("half", "DT_FLOAT16", "float16")),
            Self::Bf16 => (Float, 2, "float", stored("bfloat16_t", "DT_BF16", "bfloat16")),
            Self::Complex => (Complex, 8, "complex", stored("Complex", "DT_COMPLEX64", "complex64")),
            Self::Bool => (Bool, 1, "bool", stored("bool", "DT_BOOL", "bool")),
            Self::I8 => (integer(-0x80, 0x7f), 1, "narrow", stored("int8_t", "DT_INT8", "int8")),
            Self::U8 => (integer(0, 0xff), 1, "narrow", stored("uint8_t", "DT_UINT8", "uint8")),
            Self::I16 => (integer(-0x8000, 0x7fff), 2, "narrow", stored("int16_t", "DT_INT16", "int16")),
            Self::I32 => (integer(-0x8000_0000, 0x7fff_ffff), 4, "int32", stored("int32_t", "DT_INT32", "int32")),
            Self::U32 => (integer(0, 0xffff_ffff), 4, "uint32", None),
            Self::I64 => (integer(i64::MIN, i64::MAX), 8, "int64", stored("int64_t", "DT_INT64", "int64")),
            Self::Usize => (integer(0, i64::MAX), 8, "int64", None),
        };
        TypeDescription { class, size, library_module, storage }
    }

    /// Whether a tensor can have this type.
    pub fn is_storage(self) -> bool {
        self.get_description().storage.is_some()
    }

    /// The names of this storage type in the generated code.
    ///
    /// # Panics
    ///
    /// If no tensor can have this type. The front end rejects such a lane.
    pub fn storage_names(self) -> StorageNames {
        self.get_description().storage.unwrap_or_else(|| panic!("`{self}` is not a storage type"))
    }

    /// Whether this is a real floating-point type.
    pub fn is_float(self) -> bool {
        self.get_description().class == TypeClass::Float
    }

    /// Whether values of this type have gradients.
    pub fn has_gradient(self) -> bool {
        matches!(self.get_description().class, TypeClass::Float | TypeClass::Complex)
    }

    /// Whether this is an integer type.
    pub fn is_integer(self) -> bool {
        self.range().is_some()
    }

    /// Whether this is an integer type without negative values.
    pub fn is_unsigned(self) -> bool {
        self.range().is_some_and(|range| *range.start() == 0)
    }

    /// The size of one element in memory, in bytes.
    pub fn size(self) -> usize {
        self.get_description().size
    }

    /// The number of 32-bit planes that hold a tile of this type during computation.
    pub fn plane_count(self) -> usize {
        self.size().div_ceil(4)
    }

    /// The values of an integer type.
    pub fn range(self) -> Option<RangeInclusive<i64>> {
        if let TypeClass::Integer(range) = self.get_description().class { Some(range) } else { None }
    }

    /// The type in which a value stored as `self` is computed.
    pub fn compute_type(self) -> Self {
        if self.is_float() { Self::F32 } else { self }
    }

    /// Whether `wider` represents every value of this type, which is where Rust implements `From`.
    pub(crate) fn fits_in(self, wider: Self) -> bool {
        match (self.range(), wider.range()) {
            _ if self == wider => true,
            _ if self == Self::Usize
                || (wider == Self::Usize && !(self == Self::Bool || (self.is_unsigned() && self.size() <= 2))) =>
            {
                false
            }
            (Some(narrow), Some(wide)) => wide.contains(narrow.start()) && wide.contains(narrow.end()),
            (None, Some(_)) => self == Self::Bool,
            _ => wider == Self::F32 && self.size() <= 2,
        }
    }
}

/// A value known at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    /// Its type.
    pub ty: Scalar,
    /// The value of an integer or a bool, or the `f32` bits of a float. A complex number has its real part in the low
    /// half and its imaginary part in the high half.
    pub bits: i64,
}

impl Constant {
    /// An `f32` constant.
    pub fn from_f32(value: f32) -> Self {
        Self { ty: Scalar::F32, bits: value.to_bits().into() }
    }

    /// A `bool` constant.
    pub fn from_bool(value: bool) -> Self {
        Self { ty: Scalar::Bool, bits: value.into() }
    }

    /// The zero, or `false`, of a type.
    pub fn zero(ty: Scalar) -> Self {
        Self { ty, bits: 0 }
    }

    pub(crate) fn from_complex(re: f32, im: f32) -> Self {
        Self { ty: Scalar::Complex, bits: i64::from(re.to_bits()) | (i64::from(im.to_bits()) << 32) }
    }

    /// The value of a float, or the real part of a complex number.
    pub fn as_f32(self) -> f32 {
        f32::from_bits(self.bits as u32)
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.ty.get_description().class {
            TypeClass::Float => write!(f, "{:?}", self.as_f32()),
            TypeClass::Complex => write!(f, "({:?}, {:?})", self.as_f32(), f32::from_bits((self.bits >> 32) as u32)),
            TypeClass::Bool => write!(f, "{}", self.bits != 0),
            TypeClass::Integer(_) => write!(f, "{}", self.bits),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// That module multiplies in `i32`, and its `saturating_mul` clamps the product afterwards.
    #[test]
    fn the_narrow_module_supports_each_type_that_uses_it() {
        for ty in Scalar::ALL.iter().filter(|ty| ty.get_description().library_module == "narrow") {
            let range = ty.range().unwrap();
            assert!(i32::try_from(range.start().pow(2).max(range.end().pow(2))).is_ok(), "{ty}");
        }
    }
}
