//! Forward error analysis: a bound on the error of each value, for all inputs.
//!
//! The rules are first-order. [`SECOND_ORDER_FACTOR`] covers the remaining terms while no error exceeds [`MAX_ERROR`].

use super::function::RealFunction;

/// The error of a correctly rounded `f32` operation.
const ROUNDING_ERROR: f64 = f32::EPSILON as f64 / 2.0;
/// The error of a device's Div or Sqrt, including a quotient that is subnormal but has a finite reciprocal.
const DIVISION_ERROR: f64 = 8.0 * ROUNDING_ERROR;
/// The error of any plain function of the maths library, which is at most 8 ulp or 1e-6 of a complex modulus.
pub(super) const LIBRARY_ERROR: f64 = 1e-6;
const MAX_ERROR: f64 = 1.0 / 64.0;
const SECOND_ORDER_FACTOR: f64 = 1.0 + 2.0 * MAX_ERROR;
/// Beyond this magnitude of its argument, the exponential of an `f32` has overflowed or underflowed.
const MAX_EXPONENT: f64 = 104.0;

/// The computed value differs from the true value `v` by at most `relative * |v| + absolute`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate {
    /// The range of the true value.
    pub range: (f64, f64),
    /// The greatest magnitude of a true value that is finite.
    pub max_finite: f64,
    pub relative: f64,
    pub absolute: f64,
}

/// A product in which zero times infinity is zero, since an infinite bound stands for a finite value.
fn multiply_bounds(a: f64, b: f64) -> f64 {
    if a == 0.0 || b == 0.0 { 0.0 } else { a * b }
}

impl Estimate {
    pub const EXACT: Self = Self::from_range(f64::NEG_INFINITY, f64::INFINITY);
    pub const UNBOUNDED: Self = Self { relative: f64::INFINITY, ..Self::EXACT };

    pub const fn from_range(low: f64, high: f64) -> Self {
        Self { range: (low, high), max_finite: high.max(-low), relative: 0.0, absolute: 0.0 }
    }

    pub fn is_exact(self) -> bool {
        self.relative == 0.0 && self.absolute == 0.0
    }

    /// The estimate of a value that is either this one or `other`.
    pub fn merge_with(self, other: Self) -> Self {
        let range = (self.range.0.min(other.range.0), self.range.1.max(other.range.1));
        Self {
            range,
            max_finite: self.max_finite.max(other.max_finite),
            relative: self.relative.max(other.relative),
            absolute: self.absolute.max(other.absolute),
        }
    }

    fn is_constant(self) -> bool {
        self.is_exact() && self.range.0 == self.range.1
    }

    pub fn min_magnitude(self) -> f64 {
        self.range.0.max(-self.range.1).max(0.0)
    }

    fn max_magnitude(self) -> f64 {
        self.range.1.max(-self.range.0)
    }

    /// The whole error as a relative one.
    fn to_relative(self) -> f64 {
        self.relative + multiply_bounds(self.absolute, self.min_magnitude().recip())
    }

    /// The whole error as an absolute one, for true values up to `max_magnitude`.
    fn to_absolute(self, max_magnitude: f64) -> f64 {
        self.absolute + multiply_bounds(self.relative, self.max_magnitude().min(max_magnitude))
    }

    /// The estimate of `function(operands)`. `variant_error` is the bound of the variant that computes it, if one does.
    pub fn apply_function(
        function: RealFunction,
        operands: &[Self],
        is_square: bool,
        variant_error: Option<f64>,
    ) -> Self {
        use RealFunction::*;
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let range = bound_range(function, operands, is_square);
        let own_error = variant_error.unwrap_or(match function {
            Neg | Abs | Relu | Max | Min | Maximum | Minimum | Clamp => 0.0,
            Add | Sub | Mul => ROUNDING_ERROR,
            Div | Recip | Sqrt => DIVISION_ERROR,
            _ => LIBRARY_ERROR,
        });
        let (relative, absolute) = propagate_errors(function, a, b, operands);
        // These functions propagate their operands' errors exactly, with no second-order term.
        let is_linear = matches!(function, Add | Sub | Neg | Abs | Relu | Max | Min | Maximum | Minimum | Clamp);
        let factor = if is_linear { 1.0 + ROUNDING_ERROR } else { SECOND_ORDER_FACTOR };
        let mut result = Self {
            relative: relative * factor + own_error,
            absolute: absolute * factor,
            ..Self::from_range(range.0, range.1)
        };
        if function == Mul {
            result.max_finite = result.max_finite.min(multiply_bounds(a.max_finite, b.max_finite));
        }
        if result.min_magnitude() > 0.0 && result.to_relative() <= MAX_ERROR {
            result = Self { relative: result.to_relative(), absolute: 0.0, ..result };
        }
        // This also rejects NaN.
        if result.relative <= MAX_ERROR && result.absolute <= MAX_ERROR {
            result
        } else {
            Self { relative: f64::INFINITY, ..result }
        }
    }
}

/// The relative and absolute error that `function` passes on from its first and last operands `a` and `b`.
fn propagate_errors(function: RealFunction, a: Estimate, b: Estimate, operands: &[Estimate]) -> (f64, f64) {
    use RealFunction::*;
    let has_sign = |estimate: Estimate, sign: f64| sign * estimate.range.0 >= 0.0 && sign * estimate.range.1 >= 0.0;
    match function {
        _ if operands.iter().all(|operand| operand.is_exact()) => (0.0, 0.0),
        Add | Sub => {
            let direction = if function == Add { 1.0 } else { -1.0 };
            if [1.0, -1.0].into_iter().any(|sign| has_sign(a, sign) && has_sign(b, sign * direction)) {
                (a.relative.max(b.relative), a.absolute + b.absolute)
            } else {
                (0.0, a.to_absolute(f64::INFINITY) + b.to_absolute(f64::INFINITY))
            }
        }
        Mul => {
            let scale_absolute = |a: Estimate, b: Estimate| multiply_bounds(a.absolute, b.max_finite + b.absolute);
            (a.relative + b.relative, scale_absolute(a, b) + scale_absolute(b, a))
        }
        Div => (a.relative + b.to_relative(), multiply_bounds(a.absolute, b.min_magnitude().recip())),
        Neg | Abs | Relu | Max | Min | Maximum | Minimum | Clamp | Hypot => {
            (operands.iter().map(|it| it.relative).fold(0.0, f64::max), operands.iter().map(|it| it.absolute).sum())
        }
        Recip => (a.to_relative(), 0.0),
        Sqrt | Rsqrt | Cbrt => (a.to_relative() / 2.0, 0.0),
        // These are concave in the magnitude of the argument, and their slope is at most 2 / sqrt(pi).
        Tanh | Atan | Asinh | Erf => (a.relative, a.absolute * std::f64::consts::FRAC_2_SQRT_PI),
        Ln1p if has_sign(a, 1.0) => (a.relative, a.absolute),
        // The logarithm of these has a slope of at most 1.
        Exp | Sigmoid | Softplus | LogSigmoid | TanhSoftplus | Cosh | Exp2 => (a.to_absolute(MAX_EXPONENT), 0.0),
        // It underflows beyond 10.2, and the slope of its logarithm is at most 2x + 1.2.
        Erfc => (a.to_absolute(10.2) * 21.6, 0.0),
        ExpM1 | Sinh => (a.to_relative() * (1.0 + a.max_magnitude().min(MAX_EXPONENT)), 0.0),
        Ln | Log2 | Log10 => (0.0, a.to_relative() * std::f64::consts::LOG2_E),
        Sin | Cos => (0.0, a.to_absolute(f64::INFINITY)),
        // An inexact exponent could change whether a negative base has a real power.
        Powf | Powi if b.is_exact() || has_sign(a, 1.0) => {
            (multiply_bounds(a.to_relative(), b.max_magnitude()) + b.to_relative() * MAX_EXPONENT, 0.0)
        }
        Atan2 => (a.to_relative() + b.to_relative(), 0.0),
        Powf | Powi | Ln1p | Log | Tan | Asin | Acos | Acosh | Atanh => (f64::INFINITY, 0.0),
    }
}

/// A range that contains `function(operands)` wherever that is not NaN.
fn bound_range(function: RealFunction, operands: &[Estimate], is_square: bool) -> (f64, f64) {
    use RealFunction::*;
    let everything = Estimate::UNBOUNDED.range;
    let mut ranges = [(0.0, 0.0); 3];
    ranges.iter_mut().zip(operands).for_each(|(range, operand)| *range = operand.range);
    let (first, last) = (operands[0], operands[operands.len() - 1]);
    // Each remaining function is monotonic in each operand over these ranges, so its extrema are at their corners.
    match function {
        Mul if is_square => return (first.min_magnitude().powi(2), first.max_magnitude().powi(2)),
        Abs | Cosh => ranges[0] = (first.min_magnitude(), first.max_magnitude()),
        Sqrt | Rsqrt | Ln | Log2 | Log10 => ranges[0].0 = ranges[0].0.max(0.0),
        Hypot | Acosh | Acos => return (0.0, f64::INFINITY),
        Sin | Cos => return (-1.0, 1.0),
        Div | Recip if last.min_magnitude() == 0.0 => {
            return if first.range.0 >= 0.0 && last.range.0 >= 0.0 { (0.0, f64::INFINITY) } else { everything };
        }
        Powf | Powi => {
            let is_even = last.range.0 == last.range.1 && last.range.0 % 2.0 == 0.0;
            return if first.range.0 >= 0.0 || is_even { (0.0, f64::INFINITY) } else { everything };
        }
        Log | Tan | Atan2 => return everything,
        _ => {}
    }
    let [xs, ys, zs] = ranges.map(<[f64; 2]>::from);
    let corners = itertools::iproduct!(xs, ys, zs)
        .map(|(x, y, z)| if function == Mul { multiply_bounds(x, y) } else { function.evaluate_at([x, y, z]) });
    // These functions ignore a NaN operand, and return the other one.
    let may_be_nan = |operand: &Estimate| !operand.is_constant();
    let survivors = match function {
        Max | Min => {
            [may_be_nan(&last).then_some(first), may_be_nan(&first).then_some(last)].into_iter().flatten().collect()
        }
        Clamp if operands[1..].iter().any(may_be_nan) => operands.to_vec(),
        _ => Vec::new(),
    };
    let corners = corners.chain(survivors.into_iter().flat_map(|operand| <[f64; 2]>::from(operand.range)));
    corners.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| {
        if value.is_nan() { everything } else { (low.min(value), high.max(value)) }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Perturbs the argument by its whole error, and compares the change of the result with the estimate.
    #[test]
    fn each_unary_rule_bounds_the_effect_of_a_perturbation() {
        use RealFunction::*;
        let functions =
            [Recip, Sqrt, Rsqrt, Cbrt, Tanh, Atan, Asinh, Erf, Ln1p, Exp, Exp2, Sigmoid, Softplus, LogSigmoid];
        let functions = functions.into_iter().chain([TanhSoftplus, Cosh, Erfc, ExpM1, Sinh, Ln, Log2, Log10, Sin, Cos]);
        let mut bounded_count = 0;
        for (function, range) in itertools::iproduct!(functions, [(-200.0, 200.0), (0.0, 200.0), (0.25, 2.0)]) {
            let argument = Estimate { relative: 1e-5, ..Estimate::from_range(range.0, range.1) };
            let estimate = Estimate::apply_function(function, &[argument], false, None);
            bounded_count += usize::from(estimate.relative.is_finite());
            for x in (0..=4000).map(|step| range.0 + (range.1 - range.0) * f64::from(step) / 4000.0) {
                let [value, perturbed] = [x, x * (1.0 + 1e-5)].map(|x| function.evaluate_at([x, 0.0, 0.0]));
                if (value as f32).is_normal() {
                    let allowed = estimate.relative * value.abs() + estimate.absolute;
                    assert!((perturbed - value).abs() <= allowed, "{function:?} at {x}: {estimate:?}");
                    assert!(
                        (estimate.range.0..=estimate.range.1).contains(&value),
                        "{function:?} at {x}: {estimate:?}"
                    );
                }
            }
        }
        assert!(bounded_count >= 70, "{bounded_count}");
    }

    #[test]
    fn a_sum_that_may_cancel_has_no_relative_bound() {
        let one = Estimate::from_range(1.0, 1.0);
        let add_one = |low| {
            let term = Estimate { relative: 1e-4, ..Estimate::from_range(low, 1.0) };
            Estimate::apply_function(RealFunction::Add, &[one, term], false, None).to_relative()
        };
        assert!(add_one(0.0) < 1.1e-4 && add_one(-0.5) < 2.1e-4);
        assert_eq!(add_one(-1.0), f64::INFINITY);
    }
}
