//! The rules by which an output is accepted.

use num_complex::Complex64;
use ogdsl::prelude::{bf16, f16};
use ogdsl::sim::DType;

use crate::values::Value;

#[derive(Clone, Copy)]
pub enum Rule {
    /// Equal, though all NaNs are equal.
    Exact,
    /// cann-bench's rule for floats, equality for integers, and 1e-5 of the modulus for complex numbers.
    Standard,
    /// Each element within a relative error of 1e-4, or within one rounding of `f16` or `bf16`, however small it is.
    Relative,
    /// AscendOpTest's rule for Polar: each part within 1e-4.
    Absolute,
    /// A relative L2 norm of 1e-5, as ComplexMul is checked.
    Norm,
}

/// Why an output fails, and at which element if a single one fails.
type Mismatch = (String, Option<usize>);
type CheckResult = Result<(), Mismatch>;

/// Each element of a result with its reference, rounded to the same type.
pub trait Pairs: Iterator<Item = (Value, Value)> {}

impl<I: Iterator<Item = (Value, Value)>> Pairs for I {}

impl Rule {
    pub fn check_output(self, dtype: DType, pairs: impl Pairs) -> CheckResult {
        let float = |exponents, largest| CannBench { exponents, largest };
        match (self, dtype) {
            (Self::Standard, DType::F32) => float([-13, -14, -30, -8], f32::MAX.into()).check_output(pairs),
            (Self::Standard, DType::F16) => float([-10, -11, -16, -5], f16::MAX.into()).check_output(pairs),
            (Self::Standard, DType::Bf16) => float([-7, -8, -16, -3], bf16::MAX.into()).check_output(pairs),
            (Self::Standard, DType::Complex64) => check_elements(pairs, |actual, expected| {
                let finite = |part: f64| if part.is_finite() { part } else { 0.0 };
                let modulus = finite(expected.to_complex().re).hypot(finite(expected.to_complex().im));
                measure_distance(actual, expected).norm() <= 1e-5 * modulus.max(1e-30)
            }),
            (Self::Relative, _) => check_elements(pairs, |actual, expected| {
                let tolerance = match dtype {
                    DType::F16 => {
                        (expected.to_real().abs() * f64::from(f16::EPSILON)).max(f16::MIN_POSITIVE_SUBNORMAL.into())
                    }
                    DType::Bf16 => expected.to_real().abs() * f64::from(bf16::EPSILON),
                    _ => expected.to_real().abs() * 1e-4,
                };
                measure_distance(actual, expected).re <= tolerance
            }),
            (Self::Absolute, _) => check_elements(pairs, |actual, expected| {
                let Complex64 { re, im } = measure_distance(actual, expected);
                re <= 1e-4 && im <= 1e-4
            }),
            (Self::Norm, _) => {
                let squares = pairs.map(|(actual, expected)| {
                    (measure_distance(actual, expected).norm_sqr(), expected.to_complex().norm_sqr())
                });
                let (error, whole) = squares.fold((0.0, 0.0), |sum, next| (sum.0 + next.0, sum.1 + next.1));
                if error <= 1e-10 * whole {
                    Ok(())
                } else {
                    Err((format!("an error of {error} in {whole}, squared"), None))
                }
            }
            _ => check_elements(pairs, |actual, expected| {
                actual == expected || (actual.to_real().is_nan() && expected.to_real().is_nan())
            }),
        }
    }
}

/// The distance between the real parts, and between the imaginary ones. Equal infinities and two NaNs have none.
fn measure_distance(actual: Value, expected: Value) -> Complex64 {
    let measure_part = |a: f64, b: f64| if a == b || (a.is_nan() && b.is_nan()) { 0.0 } else { (a - b).abs() };
    Complex64::new(
        measure_part(actual.to_complex().re, expected.to_complex().re),
        measure_part(actual.to_complex().im, expected.to_complex().im),
    )
}

fn describe_mismatch(index: usize, actual: Value, expected: Value) -> Mismatch {
    (format!("{actual:?}, not {expected:?}"), Some(index))
}

fn check_elements(pairs: impl Pairs, is_correct: impl Fn(Value, Value) -> bool) -> CheckResult {
    let first = pairs.enumerate().find(|&(_, (actual, expected))| !is_correct(actual, expected));
    first.map_or(Ok(()), |(index, (actual, expected))| Err(describe_mismatch(index, actual, expected)))
}

/// The rule of cann-bench 1.0.0 (`src/kernel_eval/utils/compare.py`) for one type.
struct CannBench {
    /// The powers of two that bound the mean error, a small value, its error, and a value that has cancelled.
    exponents: [i32; 4],
    largest: f64,
}

/// How a float output deviates from its reference.
#[derive(Default)]
struct Errors {
    /// The outliers among small values, among those that have cancelled, and among the rest.
    outlier_counts: [usize; 3],
    first_outlier: Option<Mismatch>,
    /// The relative errors of the elements that are no outliers.
    sum: f64,
    count: f64,
}

impl CannBench {
    /// cann-bench excuses outliers by those of a CPU. This takes the CPU to have none, and always bounds the mean error.
    fn check_output(&self, pairs: impl Pairs) -> CheckResult {
        let own = self.measure_errors(pairs)?;
        if own.sum > 2f64.powi(self.exponents[0]) * own.count {
            return Err((format!("a mean relative error of {}", own.sum / own.count), None));
        }
        let is_tolerated = matches!(own.outlier_counts, [..=2, ..=2, 0]);
        own.first_outlier.filter(|_| !is_tolerated).map_or(Ok(()), Err)
    }

    fn measure_errors(&self, pairs: impl Pairs) -> Result<Errors, Mismatch> {
        let [threshold, small, small_error, cancelled] = self.exponents.map(|exponent| 2f64.powi(exponent));
        let mut errors = Errors::default();
        for (index, (actual, expected)) in pairs.enumerate() {
            let (a, g) = (actual.to_real(), expected.to_real());
            if a.is_nan() != g.is_nan() {
                return Err(describe_mismatch(index, actual, expected));
            } else if g.is_nan() || (g.is_infinite() && a == g) {
                continue;
            }
            let [a, g] = [a, g].map(|value| value.clamp(-self.largest, self.largest));
            let error = (a - g).abs() / (g.abs() + 1e-7);
            let is_outlier = error >= 10.0 * threshold;
            if g.abs() < small {
                errors.outlier_counts[0] += usize::from((a - g).abs() > small_error);
            } else {
                errors.outlier_counts[if g.abs().max(a.abs()) < cancelled { 1 } else { 2 }] += usize::from(is_outlier);
            }
            if is_outlier {
                errors.first_outlier.get_or_insert_with(|| describe_mismatch(index, actual, expected));
            } else {
                (errors.sum, errors.count) = (errors.sum + error, errors.count + 1.0);
            }
        }
        Ok(errors)
    }
}

#[test]
fn known_bad_formulas_are_rejected() {
    let passes = |actual: fn(f32) -> f32, expected: fn(f64) -> f64| {
        let inputs = (-1000..1000).map(|step| step as f32 / 10.0);
        let pairs =
            inputs.map(|x| (f64::from(actual(x)).into(), Value::from(expected(x.into())).round_to_storage(DType::F32)));
        Rule::Standard.check_output(DType::F32, pairs).is_ok()
    };
    let sigmoid = |x: f64| 1.0 / (1.0 + (-x).exp());
    assert!(passes(|x| 1.0 / (1.0 + (-x).exp()), sigmoid));
    assert!(!passes(|x| x.exp() / (1.0 + x.exp()), sigmoid));
    assert!(!passes(|x| 1.0005 / (1.0 + (-x).exp()), sigmoid));
    assert!(!passes(|x| x.max(0.0) + (1.0 + (-x.abs()).exp()).ln(), |x| x.exp().ln_1p()));
}
