//! One call of an operator: how its tensors are filled, their shapes, and its scalars.

use std::f64::consts::TAU;

use num_complex::Complex64;
use ogdsl::emulate::to_scalar;
use ogdsl::sim::{DType, Tensor};
use rand::prelude::*;

use crate::values::{Value, build_tensor};

/// The shape of a lane for which a case names none. No axis is a multiple of 32 bytes.
pub const SHAPE: &[usize] = &[3, 7, 97];

/// How a tensor is filled. An integer saturates, and the parts of a complex number are drawn independently.
#[derive(Clone, Copy, Debug)]
pub enum Distribution {
    /// Uniform between two bounds.
    Uniform(f64, f64),
    /// Normal, with a mean and a deviation.
    Normal(f64, f64),
    /// Each of these, as often as the others.
    OneOf(&'static [f64]),
    /// Within ±1, except for a fraction of elements that are among these.
    WithSpecials(f64, &'static [f64]),
    /// Any value of the type.
    Any,
    /// An optional lane that is left out.
    Absent,
}

/// Uniform within ±`bound`.
pub const fn symmetric_range(bound: f64) -> Distribution {
    Distribution::Uniform(-bound, bound)
}

impl Distribution {
    pub fn generate_tensor(self, dtype: DType, shape: &[usize], rng: &mut StdRng) -> Option<Tensor> {
        let count = shape.iter().product();
        match self {
            Self::Absent => None,
            Self::Any if dtype != DType::Bool => {
                Some(Tensor::new(dtype, shape, rng.random_iter().take(count * dtype.size()).collect()).unwrap())
            }
            _ => Some(build_tensor(dtype, shape, (0..count).map(|_| self.draw_value(dtype, rng)))),
        }
    }

    fn draw_value(self, dtype: DType, rng: &mut StdRng) -> Value {
        match dtype {
            DType::Complex64 => Complex64::new(self.draw_real(rng), self.draw_real(rng)).into(),
            DType::F32 | DType::F16 | DType::Bf16 => self.draw_real(rng).into(),
            _ => saturate_to_type(self.draw_real(rng).round(), dtype).into(),
        }
    }

    fn draw_real(self, rng: &mut StdRng) -> f64 {
        match self {
            Self::Uniform(low, high) => rng.random_range(low..=high),
            Self::Normal(mean, deviation) => {
                mean + deviation * (-2.0 * rng.random::<f64>().ln()).sqrt() * (TAU * rng.random::<f64>()).cos()
            }
            Self::OneOf(values) => *values.choose(rng).unwrap(),
            Self::WithSpecials(fraction, values) => {
                if rng.random_bool(fraction) { Self::OneOf(values) } else { symmetric_range(1.0) }.draw_real(rng)
            }
            Self::Any | Self::Absent => rng.random(),
        }
    }
}

/// `x` as an integer type or a `bool`, saturated to its range.
pub fn saturate_to_type(x: f64, dtype: DType) -> i64 {
    to_scalar(dtype)
        .and_then(|ty| ty.range())
        .map_or((x != 0.0).into(), |range| (x as i64).clamp(*range.start(), *range.end()))
}

/// The data of each input lane in order, the shapes of the first few, and the scalars that differ from their defaults.
#[derive(Clone, Debug)]
pub struct Case {
    pub lanes: Vec<Distribution>,
    pub shapes: Vec<&'static [usize]>,
    /// A `bool` is 0 or 1, and an enum its discriminant.
    pub scalars: Vec<(&'static str, f64)>,
}

pub fn build_case<const N: usize>(lanes: [Distribution; N]) -> Case {
    Case { lanes: lanes.into(), shapes: Vec::new(), scalars: Vec::new() }
}

impl Case {
    pub fn with_shapes<const N: usize>(self, shapes: [&'static [usize]; N]) -> Self {
        Self { shapes: shapes.into(), ..self }
    }

    pub fn with_scalars(mut self, scalars: &[(&'static str, f64)]) -> Self {
        self.scalars.extend(scalars);
        self
    }
}
