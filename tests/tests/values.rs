//! Calls operators on the emulator with numbers of full precision, whatever their tensors hold.

use itertools::{Itertools, izip};
use num_complex::Complex64;
use ogdsl::Compiled;
use ogdsl::compiler::Constant;
use ogdsl::emulate::{Arguments, EmulatedOperator, to_scalar};
use ogdsl::prelude::{bf16, f16};
use ogdsl::sim::{DType, Options, Tensor};

/// One element. A `bool` is the integer 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Real(f64),
    Integer(i64),
    Complex(Complex64),
}

impl Value {
    pub fn to_complex(self) -> Complex64 {
        match self {
            Self::Real(x) => x.into(),
            Self::Integer(n) => (n as f64).into(),
            Self::Complex(z) => z,
        }
    }

    pub fn to_real(self) -> f64 {
        self.to_complex().re
    }

    pub fn to_integer(self) -> i64 {
        if let Self::Integer(n) = self { n } else { self.to_real() as i64 }
    }

    /// The value once it is stored in a type: a float is rounded, and an integer wraps.
    pub fn round_to_storage(self, dtype: DType) -> Self {
        Self::from_bytes(dtype, &self.to_bytes(dtype))
    }

    fn to_bytes(self, dtype: DType) -> Vec<u8> {
        let z = self.to_complex();
        match dtype {
            DType::F32 => (z.re as f32).to_le_bytes().into(),
            DType::F16 => f16::from_f64(z.re).to_le_bytes().into(),
            DType::Bf16 => bf16::from_f64(z.re).to_le_bytes().into(),
            DType::Complex64 => [z.re, z.im].map(|part| (part as f32).to_le_bytes()).concat(),
            DType::Bool => vec![(z.re != 0.0).into()],
            _ => self.to_integer().to_le_bytes()[..dtype.size()].into(),
        }
    }

    fn from_bytes(dtype: DType, bytes: &[u8]) -> Self {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | i64::from(byte));
        let float = |bits: i64| f32::from_bits(bits as u32).into();
        let unused_bits = 64 - 8 * dtype.size();
        match dtype {
            DType::F32 => Self::Real(float(bits)),
            DType::F16 => Self::Real(f16::from_bits(bits as u16).into()),
            DType::Bf16 => Self::Real(bf16::from_bits(bits as u16).into()),
            DType::Complex64 => Self::Complex(Complex64::new(float(bits), float(bits >> 32))),
            DType::U8 | DType::Bool => Self::Integer(bits),
            _ => Self::Integer(bits << unused_bits >> unused_bits),
        }
    }
}

impl From<f64> for Value {
    fn from(x: f64) -> Self {
        Self::Real(x)
    }
}

impl From<i64> for Value {
    fn from(n: i64) -> Self {
        Self::Integer(n)
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Integer(value.into())
    }
}

impl From<Complex64> for Value {
    fn from(z: Complex64) -> Self {
        Self::Complex(z)
    }
}

/// A tensor of these values.
pub fn build_tensor(dtype: DType, shape: &[usize], values: impl IntoIterator<Item: Into<Value>>) -> Tensor {
    Tensor::new(dtype, shape, values.into_iter().flat_map(|value| value.into().to_bytes(dtype)).collect()).unwrap()
}

/// An `f32` tensor of one axis.
pub fn build_f32_tensor(values: &[f64]) -> Tensor {
    build_tensor(DType::F32, &[values.len()], values.iter().copied())
}

/// One element of a tensor, counted in row-major order.
pub fn read_element(tensor: &Tensor, index: usize) -> Value {
    let size = tensor.dtype().size();
    Value::from_bytes(tensor.dtype(), &tensor.bytes()[index * size..][..size])
}

/// The elements of a tensor.
pub fn read_elements(tensor: &Tensor) -> Vec<Value> {
    (0..tensor.shape().iter().product()).map(|index| read_element(tensor, index)).collect()
}

/// The elements of a real tensor.
pub fn read_reals(tensor: &Tensor) -> Vec<f64> {
    read_elements(tensor).into_iter().map(Value::to_real).collect()
}

/// The outputs of one call. `dtype` is needed only where the lanes leave the outputs' type open.
#[track_caller]
pub fn call_operator(
    operator: &EmulatedOperator,
    lanes: &[(&str, &Tensor)],
    scalars: &[(&str, Constant)],
    dtype: Option<DType>,
) -> Vec<Tensor> {
    call_with_options(operator, lanes, scalars, dtype, &Options::default())
}

/// Like [`call_operator`], with these `options` for the emulator.
#[track_caller]
pub fn call_with_options(
    operator: &EmulatedOperator,
    lanes: &[(&str, &Tensor)],
    scalars: &[(&str, Constant)],
    dtype: Option<DType>,
    options: &Options,
) -> Vec<Tensor> {
    let arguments = Arguments {
        inputs: lanes.iter().map(|&(name, tensor)| (name.to_owned(), tensor.into())).collect(),
        attributes: scalars.iter().map(|&(name, value)| (name.to_owned(), value)).collect(),
        dtype: dtype.and_then(to_scalar),
    };
    match operator.run_kernel(&arguments, options) {
        Ok(outcome) => outcome.outputs.into_iter().map(|(_, tensor)| tensor).collect(),
        Err(error) => panic!("{:?}: {error}", lanes.iter().map(|(name, lane)| (name, lane.desc())).collect::<Vec<_>>()),
    }
}

/// Builds an operator and calls it once, with its leading lanes in order.
#[track_caller]
pub fn run_operator<'t>(
    compiled: &Compiled,
    tensors: impl IntoIterator<Item = &'t Tensor>,
    scalars: &[(&str, Constant)],
) -> Vec<Tensor> {
    let lanes = izip!(&compiled.interface.inputs, tensors).map(|(lane, tensor)| (&*lane.name, tensor)).collect_vec();
    call_operator(&EmulatedOperator::new(compiled).unwrap(), &lanes, scalars, None)
}
