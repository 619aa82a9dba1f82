//! The results that an approximated output may have, from an evaluation of its formula in `f64`.

use std::cell::RefCell;

use num_complex::Complex64;
use ogdsl_compiler::Scalar;
use ogdsl_compiler::ir::approximation::{Approximation, ErrorBound, UNDERFLOW_ERROR};
use ogdsl_compiler::ir::expr::{ExprNode, Operation};

use super::enclosure::{Enclosure, Interval};
use super::reference::Reference;
use super::value::Value;

/// Evaluates the true values of one signature's outputs. Threads can share it.
pub struct TrueReference {
    single: Reference,
    double: Reference,
    /// For each node, whether it is an input, a comparison, a rounding or a cast, which has the plain evaluation's value.
    is_discrete: Vec<bool>,
    bounds: Vec<Option<ErrorBound>>,
}

impl TrueReference {
    pub fn new(Approximation { reference, bounds, .. }: &Approximation) -> Self {
        let is_discrete = |node: &ExprNode| match &node.operation {
            _ if !node.ty.has_gradient() => true,
            Operation::Method { name, .. } => {
                ["floor", "ceil", "trunc", "round", "round_ties_even", "signum"].contains(&&**name)
            }
            operation => *operation != Operation::Select,
        };
        let is_discrete = reference.nodes.iter().map(is_discrete).collect();
        Self {
            single: Reference::new(reference),
            double: Reference::in_f64(reference),
            is_discrete,
            bounds: bounds.clone(),
        }
    }

    /// Widens the enclosure of each output of the plain evaluation by that output's bound. `plain` has the outputs of
    /// that evaluation with correctly rounded instructions.
    pub fn widen_outputs(
        &self,
        enclosures: &mut [Enclosure],
        plain: &[Value],
        inputs: &[Option<Value>],
        attributes: &[Value],
    ) {
        let single_values = RefCell::new(Vec::new());
        self.single.traverse_nodes(|_, rule, operands| {
            *single_values.borrow_mut().push_mut(rule.evaluate_on(operands, inputs, attributes))
        });
        let single_values = single_values.into_inner();
        // An intermediate value outside the range of `f32` overflows, or has an absolute error, in every evaluation.
        let [exact, lowered, raised] = [None, Some(-UNDERFLOW_ERROR), Some(UNDERFLOW_ERROR)].map(|offset| {
            self.double.traverse_nodes(|index, rule, operands| {
                match (rule.evaluate_on(operands, inputs, attributes), offset) {
                    _ if self.is_discrete[index] => single_values[index],
                    (Value::Real(value), Some(offset)) if !(value as f32).is_normal() && value != 0.0 => {
                        Value::Real(f64::from(value as f32) + offset)
                    }
                    (value, _) => value,
                }
            })
        });
        for (output, enclosure) in enclosures.iter_mut().enumerate() {
            if let Some(bound) = self.bounds[output] {
                let plain = plain[output].cast_to(bound.storage).to_complex();
                let get_truth = |values: &[Value]| values[output].to_complex();
                let plain_error = (plain - get_truth(&exact)).norm();
                for (values, plain_error) in [(&exact, plain_error), (&lowered, 0.0), (&raised, 0.0)] {
                    let accepted = enclose_within_bound(get_truth(values), plain, plain_error, bound);
                    *enclosure = accepted.map_or(*enclosure, |accepted| enclosure.merge_with(accepted));
                }
            }
        }
    }
}

/// The stored values within `bound`, or within `plain_error`, of `truth`. NaN and infinities must stay where the true or
/// the `plain` value has them, except within the bound of the overflow threshold.
fn enclose_within_bound(truth: Complex64, plain: Complex64, plain_error: f64, bound: ErrorBound) -> Option<Enclosure> {
    let radius = bound.compute_max_error(truth.norm()).max(if plain_error.is_finite() { plain_error } else { 0.0 });
    let enclose_part = |truth: f64, plain: f64| {
        if !truth.is_finite() {
            return (!plain.is_finite()).then(|| Interval::from_point(truth as f32));
        }
        let round_inward = |value: f64, round: fn(f64) -> f64| {
            let rounded = round(value / bound.compute_ulp(value)) * bound.compute_ulp(value);
            f32::from(Value::Real(rounded).cast_to(if bound.storage.is_float() { bound.storage } else { Scalar::F32 }))
        };
        let (low, high) = (round_inward(truth - radius, f64::ceil), round_inward(truth + radius, f64::floor));
        // The sign of a zero is unspecified.
        let interval = Interval::new(if low == 0.0 { -0.0 } else { low }, high + 0.0);
        (low <= high && (plain.is_finite() || interval.contains(plain as f32))).then_some(interval)
    };
    let real = enclose_part(truth.re, plain.re)?;
    Some(if bound.storage.is_float() {
        Enclosure::Real(real)
    } else {
        Enclosure::Complex(real, enclose_part(truth.im, plain.im)?)
    })
}
