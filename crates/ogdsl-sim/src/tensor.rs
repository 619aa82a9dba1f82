//! Tensors in the public interface: an element type, a shape and bytes.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, IntoEnumIterator, VariantArray, VariantNames};

use crate::error::{Error, Result, invalid};
use crate::names::find_name_index;

/// The highest rank that CANN takes.
pub const MAX_RANK: usize = 25;

/// The size limit of a tensor in bytes. Only a shape-only launch can come near it.
pub const MAX_TENSOR_BYTES: u64 = 1 << 40;

/// An element type. Parses from and prints as `f32`, `bf16`, `complex64` and so on.
#[derive(
    Clone, Copy, Debug, Deserialize, Display, EnumIter, Eq, Hash, PartialEq, Serialize, VariantArray, VariantNames,
)]
#[strum(serialize_all = "lowercase")]
#[repr(u32)]
#[allow(missing_docs)]
pub enum DType {
    F32,
    F16,
    Bf16,
    Complex64,
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
}

/// The identifiers of a type in CANN and in C++.
pub(crate) struct CannType {
    /// The value in `ge::DataType`.
    pub code: i64,
    /// The name in `ge::DataType`.
    pub constant: &'static str,
    /// The expansion of a `DTYPE_` macro. A2 declares no type for `complex64`.
    pub cpp: &'static str,
}

impl DType {
    /// Its value in CANN's `ge::DataType`.
    pub fn code(self) -> i64 {
        self.cann_type().code
    }

    /// The size of an element in bytes.
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::F16 | Self::Bf16 | Self::I16 | Self::U16 => 2,
            Self::F32 | Self::I32 | Self::U32 => 4,
            Self::Complex64 | Self::I64 | Self::U64 => 8,
        }
    }

    /// The bits of the number 1.
    pub(crate) fn bits_of_one(self) -> u64 {
        match self {
            Self::F32 | Self::Complex64 => 1f32.to_bits().into(),
            Self::F16 => half::f16::ONE.to_bits().into(),
            Self::Bf16 => half::bf16::ONE.to_bits().into(),
            Self::Bool
            | Self::I8
            | Self::U8
            | Self::I16
            | Self::U16
            | Self::I32
            | Self::U32
            | Self::I64
            | Self::U64 => 1,
        }
    }

    pub(crate) fn cann_type(self) -> CannType {
        let (code, constant, cpp) = match self {
            Self::F32 => (0, "DT_FLOAT", "float"),
            Self::F16 => (1, "DT_FLOAT16", "half"),
            Self::I8 => (2, "DT_INT8", "int8_t"),
            Self::I32 => (3, "DT_INT32", "int32_t"),
            Self::U8 => (4, "DT_UINT8", "uint8_t"),
            Self::I16 => (6, "DT_INT16", "int16_t"),
            Self::U16 => (7, "DT_UINT16", "uint16_t"),
            Self::U32 => (8, "DT_UINT32", "uint32_t"),
            Self::I64 => (9, "DT_INT64", "int64_t"),
            Self::U64 => (10, "DT_UINT64", "uint64_t"),
            Self::Bool => (12, "DT_BOOL", "bool"),
            Self::Complex64 => (16, "DT_COMPLEX64", "complex64"),
            Self::Bf16 => (27, "DT_BF16", "bfloat16_t"),
        };
        CannType { code, constant, cpp }
    }

    pub(crate) fn from_code(code: i64) -> Option<Self> {
        Self::iter().find(|dtype| dtype.cann_type().code == code)
    }
}

impl FromStr for DType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let index = find_name_index("dtype", name, <Self as VariantNames>::VARIANTS.iter().copied())?;
        Ok(<Self as VariantArray>::VARIANTS[index])
    }
}

/// The type and the shape of a tensor. Prints as `f32[2, 3]`.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct TensorDesc {
    /// The element type.
    pub dtype: DType,
    /// The extent of each axis; empty for rank 0.
    pub shape: Vec<usize>,
}

impl TensorDesc {
    /// A descriptor with this `dtype` and `shape`.
    pub fn new(dtype: DType, shape: impl Into<Vec<usize>>) -> Self {
        Self { dtype, shape: shape.into() }
    }

    /// The size in bytes, or an error if the tensor exceeds [`MAX_RANK`] or [`MAX_TENSOR_BYTES`].
    pub fn compute_byte_size(&self) -> Result<u64> {
        if self.shape.len() > MAX_RANK {
            invalid!("a tensor of rank {} is past the limit of {MAX_RANK}", self.shape.len());
        }
        let extents = self.shape.iter().map(|&extent| extent as u64);
        let bytes = extents.clone().fold(self.dtype.size() as u64, u64::saturating_mul);
        if extents.chain([bytes]).any(|size| size > MAX_TENSOR_BYTES) {
            invalid!("a tensor {self} is past the limit of {MAX_TENSOR_BYTES} bytes");
        }
        Ok(bytes)
    }
}

impl fmt::Display for TensorDesc {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{:?}", self.dtype, self.shape)
    }
}

/// A tensor with its elements, little-endian and in row-major order.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Tensor {
    desc: TensorDesc,
    bytes: Vec<u8>,
}

impl Tensor {
    /// A tensor of `bytes`, whose length must match `dtype` and `shape`.
    pub fn new(dtype: DType, shape: impl Into<Vec<usize>>, bytes: Vec<u8>) -> Result<Self> {
        let desc = TensorDesc::new(dtype, shape);
        let expected_size = desc.compute_byte_size()?;
        if expected_size != bytes.len() as u64 {
            invalid!("a tensor {desc} has {expected_size} bytes, not {}", bytes.len());
        }
        Ok(Self { desc, bytes })
    }

    /// A tensor with the bytes of these values.
    pub fn from_slice<T: bytemuck::NoUninit>(dtype: DType, shape: impl Into<Vec<usize>>, values: &[T]) -> Result<Self> {
        Self::new(dtype, shape, bytemuck::cast_slice(values).to_vec())
    }

    /// Its type and shape.
    pub fn desc(&self) -> &TensorDesc {
        &self.desc
    }

    /// Its element type.
    pub fn dtype(&self) -> DType {
        self.desc.dtype
    }

    /// Its shape.
    pub fn shape(&self) -> &[usize] {
        &self.desc.shape
    }

    /// Its bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Its bytes, by value.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// Its bytes read as values of `T`.
    pub fn to_vec<T: bytemuck::Pod>(&self) -> Vec<T> {
        bytemuck::pod_collect_to_vec(&self.bytes)
    }
}

/// An input of a launch: a `&Tensor`, or a [`TensorDesc`] for a shape-only launch.
#[derive(Clone, Debug)]
pub enum Input<'a> {
    /// A tensor with its elements.
    Values(&'a Tensor),
    /// A shape without memory. Every element reads as 1, and the launch returns no tensors.
    Ones(TensorDesc),
}

impl Input<'_> {
    /// Its type and shape.
    pub fn desc(&self) -> &TensorDesc {
        match self {
            Self::Values(tensor) => tensor.desc(),
            Self::Ones(desc) => desc,
        }
    }
}

impl<'a> From<&'a Tensor> for Input<'a> {
    fn from(tensor: &'a Tensor) -> Self {
        Self::Values(tensor)
    }
}

impl From<TensorDesc> for Input<'_> {
    fn from(desc: TensorDesc) -> Self {
        Self::Ones(desc)
    }
}
