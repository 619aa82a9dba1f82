//! A cheaper computation of an operator for one signature, and the error that it is allowed.

use std::fmt;

use super::expr::ExprGraph;
use crate::types::Scalar;

/// The absolute error of an intermediate `f32` that underflows, for which no relative bound holds in any evaluation.
pub const UNDERFLOW_ERROR: f64 = f32::MIN_POSITIVE as f64 / (1 << 18) as f64;

/// What replaces the plain `f32` evaluation of an expression graph.
#[derive(Debug)]
pub struct Approximation {
    /// The graph that the kernel computes.
    pub graph: ExprGraph,
    /// The author's formula after identities that hold for real numbers and avoid cancellation, such as `erfc(-x)` for
    /// `1 + erf(x)`. Evaluated in `f64`, it gives the true value that the bounds refer to.
    pub reference: ExprGraph,
    /// The proven bound of each output, or `None` for an output that keeps the bits of the plain evaluation.
    pub bounds: Vec<Option<ErrorBound>>,
    /// One sentence for each substitution, with its method of proof.
    pub methods: Vec<String>,
}

/// How far a stored result may be from the true value. It may also be as far from it as the plain evaluation is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ErrorBound {
    /// The storage type. A 16-bit type always allows 1 ulp, since its rounding alone may take half of that.
    pub storage: Scalar,
    /// The relative error that the author allows.
    pub tolerance: f64,
}

impl ErrorBound {
    /// The bound of an output that is stored as `storage`, or `None` if it must keep its bits.
    pub(crate) fn for_output(storage: Scalar, tolerance: Option<f64>) -> Option<Self> {
        let bound = Self { storage, tolerance: tolerance.unwrap_or(0.0) };
        (storage.has_gradient() && tolerance.map_or(bound.is_narrow(), |tolerance| tolerance > 0.0)).then_some(bound)
    }

    pub(crate) fn is_narrow(self) -> bool {
        self.storage.size() < size_of::<f32>()
    }

    /// The storage type's significand digits, least normal number and greatest finite number.
    pub(crate) fn get_format(self) -> (u32, f64, f64) {
        use half::{bf16, f16};
        match self.storage {
            Scalar::F16 => (f16::MANTISSA_DIGITS, f16::MIN_POSITIVE.into(), f16::MAX.into()),
            Scalar::Bf16 => (bf16::MANTISSA_DIGITS, bf16::MIN_POSITIVE.into(), bf16::MAX.into()),
            _ => (f32::MANTISSA_DIGITS, f32::MIN_POSITIVE.into(), f32::MAX.into()),
        }
    }

    /// The spacing of the storage type's values around `value`.
    pub fn compute_ulp(self, value: f64) -> f64 {
        const EXPONENT_MASK: u64 = f64::INFINITY.to_bits();
        let (digits, least_normal, _) = self.get_format();
        f64::from_bits(value.to_bits() & EXPONENT_MASK).max(least_normal) / f64::from(1 << (digits - 1))
    }

    /// The absolute error that it allows for a true value, or a complex modulus, of this `magnitude`.
    pub fn compute_max_error(self, magnitude: f64) -> f64 {
        let relative = self.tolerance * magnitude.max(self.get_format().1);
        if self.is_narrow() { relative.max(self.compute_ulp(magnitude)) } else { relative }
    }

    /// The relative error that an `f32` may have, so that it meets this bound after it is rounded to the storage type.
    pub(crate) fn compute_relative_budget(self) -> f64 {
        let rounding = 1.0 / f64::from(1 << self.get_format().0);
        if self.is_narrow() {
            (rounding / 2.0).max((self.tolerance - rounding) / (1.0 + rounding))
        } else {
            self.tolerance
        }
    }
}

impl fmt::Display for ErrorBound {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.is_narrow(), self.tolerance > 0.0) {
            (true, false) => write!(f, "1 ulp of {}", self.storage),
            (true, true) => write!(f, "1 ulp of {} or a relative error of {:e}", self.storage, self.tolerance),
            (false, _) => write!(f, "a relative error of {:e}", self.tolerance),
        }
    }
}
