//! The results that are acceptable for each of the 65,536 values of a 16-bit input.

use half::{bf16, f16};

use super::function::RealFunction;
use crate::ir::approximation::{ErrorBound, UNDERFLOW_ERROR};
use crate::types::Scalar;

/// Every value of `f16` or `bf16`.
pub(super) fn list_values(ty: Scalar) -> Vec<f32> {
    let convert = |bits| if ty == Scalar::F16 { f16::from_bits(bits).to_f32() } else { bf16::from_bits(bits).to_f32() };
    (0..=u16::MAX).map(convert).collect()
}

/// A value computed in `f64`, with a running bound on its error. `f64` cancels too, only later.
#[derive(Clone, Copy, Default)]
pub(super) struct TrueValue {
    pub value: f64,
    pub error: f64,
}

impl TrueValue {
    pub fn apply_function(function: RealFunction, operands: [Self; 3]) -> Self {
        let values = operands.map(|operand| operand.value);
        let value = function.evaluate_at(values);
        if !value.is_finite() {
            return Self { value, error: 0.0 };
        }
        let mut error = 4.0 * f64::EPSILON * value.abs();
        for (position, operand) in operands.iter().enumerate().filter(|(_, operand)| operand.error != 0.0) {
            let deviations = [-operand.error, operand.error].map(|offset| {
                let mut perturbed = values;
                perturbed[position] += offset;
                (function.evaluate_at(perturbed) - value).abs()
            });
            error += libm::fmaximum(deviations[0], deviations[1]);
        }
        Self { value, error }
    }
}

/// What an approximation of one value must achieve.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Requirement {
    /// The value is stored as an output.
    Output(ErrorBound),
    /// The value feeds further arithmetic, and may have the larger of these errors.
    Intermediate { relative: f64, absolute: f64 },
}

/// An input, and the least and greatest `f32` that is acceptable for it. Both are NaN if the result must be NaN.
#[derive(Clone, Copy)]
pub(super) struct Constraint {
    pub input: f32,
    pub low: f32,
    pub high: f32,
}

impl Constraint {
    /// `plain` is the result of the plain evaluation, which is always acceptable, and which fixes NaN and infinities.
    pub fn new(input: f32, plain: f32, truth: TrueValue, requirement: Requirement) -> Self {
        let (low, high) = match requirement {
            _ if !plain.is_finite() => (plain, plain),
            Requirement::Output(bound) => bound_output(plain, truth, bound),
            Requirement::Intermediate { relative, absolute } => bound_intermediate(plain, truth, relative, absolute),
        };
        Self { input, low, high }
    }

    pub fn accepts_result(self, result: f32) -> bool {
        if self.low.is_nan() { result.is_nan() } else { (self.low..=self.high).contains(&result) }
    }
}

fn bound_output(plain: f32, TrueValue { value, error }: TrueValue, bound: ErrorBound) -> (f32, f32) {
    let round_stored =
        |value: f64, round: fn(f64) -> f64| round(value / bound.compute_ulp(value)) * bound.compute_ulp(value);
    let (stored, max_finite) = (round_stored(plain.into(), f64::round_ties_even), bound.get_format().2);
    if stored.abs() > max_finite {
        let threshold = (max_finite + bound.compute_ulp(max_finite) / 2.0) as f32;
        return if plain > 0.0 { (threshold, f32::INFINITY) } else { (f32::NEG_INFINITY, -threshold) };
    }
    let radius = bound.compute_max_error((value.abs() - error).max(0.0)).max((stored - value).abs() - error) - error;
    let (mut low, mut high) = (stored, stored);
    if value.is_finite() && radius >= 0.0 {
        low = low.min(round_stored((value - radius).max(-max_finite), f64::ceil));
        high = high.max(round_stored((value + radius).min(max_finite), f64::floor));
    }
    if !bound.is_narrow() {
        return (low as f32, high as f32);
    }
    // The store rounds every `f32` up to the midpoint between `stored` and its neighbor in this direction.
    let find_midpoint = |stored: f64, direction: f64| {
        let gap = bound.compute_ulp(stored + direction * bound.compute_ulp(stored) / 4.0);
        (stored + direction * gap / 2.0) as f32
    };
    (find_midpoint(low, -1.0).next_up().min(plain), find_midpoint(high, 1.0).next_down().max(plain))
}

fn bound_intermediate(plain: f32, TrueValue { value, error }: TrueValue, relative: f64, absolute: f64) -> (f32, f32) {
    let radius = (relative * (value.abs() - error)).max(absolute).max(UNDERFLOW_ERROR) - error;
    if !(value.is_finite() && radius >= 0.0) {
        // Nothing is provably close to the true value.
        return (f32::INFINITY, f32::NEG_INFINITY);
    }
    // The rounding to `f32` widens the interval by less than the second-order factor of the error analysis covers.
    let (mut low, mut high) = (((value - radius) as f32).max(f32::MIN), ((value + radius) as f32).min(f32::MAX));
    // A zero, or the wrong sign, would change a later product with an infinity.
    if plain != 0.0 && value.abs() > UNDERFLOW_ERROR {
        let least = 0f32.next_up();
        (low, high) = if value > 0.0 { (low.max(least), high) } else { (low, high.min(-least)) };
    }
    (low, high)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_output_accepts_exactly_what_rounds_to_within_one_ulp() {
        let bound = ErrorBound { storage: Scalar::F16, tolerance: 0.0 };
        // Both sides of a power of two, a subnormal and the greatest binade.
        for value in [0.3, 0.99999, 1.0002, -2.0007, 3e-7, 65490.0] {
            let truth = TrueValue { value, error: 0.0 };
            let constraint = Constraint::new(0.0, value as f32, truth, Requirement::Output(bound));
            for step in -300..300 {
                let result = (value + bound.compute_ulp(value) * f64::from(step) / 101.0) as f32;
                let is_close = (f16::from_f32(result).to_f64() - value).abs() <= bound.compute_ulp(value);
                assert_eq!(constraint.accepts_result(result), is_close, "{result} for {value}");
            }
        }
    }
}
