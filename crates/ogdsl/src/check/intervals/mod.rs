//! Interval analysis of an expression graph: the results that a device may give, whose Div, Sqrt, Exp and Ln are not
//! correctly rounded.
//!
//! An inexact method widens its result by its documented bound, and every other node maps the sets of its operands to the
//! set of its results. A value that depends on no inexact method therefore stays a single value with Rust's bits.

mod accuracy;
mod extrema;

use ogdsl_compiler::Scalar;
use ogdsl_compiler::analysis::exactness::{find_corrected_nodes, is_product_exponent};
use ogdsl_compiler::ir::expr::{ExprGraph, Operation};

use self::accuracy::{Accuracy, MODULUS_UNIT};
use self::extrema::CriticalPoints;
use super::enclosure::Enclosure;
use super::functions::{self, Function};
use super::reference::{Reference, Rule};
use super::value::Value;

/// Evaluates an expression graph on enclosures. Threads can share it.
pub struct IntervalReference {
    reference: Reference,
    /// The model of each node of `reference`.
    models: Vec<ErrorModel>,
}

/// How a node adds error and passes on that of its operands.
#[derive(Clone, Copy)]
struct ErrorModel {
    accuracy: Accuracy,
    critical_points: CriticalPoints,
    /// Computes the true value of a library function.
    f64_function: Option<Function>,
}

impl IntervalReference {
    pub fn new(formula: &ExprGraph) -> Self {
        let is_corrected = find_corrected_nodes(formula);
        let models = formula.nodes.iter().zip(is_corrected).map(|(node, is_corrected)| match &node.operation {
            Operation::Method { on, name, part } => {
                let model = ErrorModel::of_method(*on, name, *part);
                let is_product =
                    matches!(&**name, "powi" | "powf") && is_product_exponent(&formula.nodes[node.operands[1]]);
                if is_corrected || is_product { ErrorModel { accuracy: Accuracy::Exact, ..model } } else { model }
            }
            _ => ErrorModel::MONOTONIC,
        });
        Self { reference: Reference::new(formula), models: models.collect() }
    }

    /// The enclosure of each output, before it is rounded to its storage type. An absent input is `None`.
    pub fn enclose_outputs(&self, inputs: &[Option<Value>], attributes: &[Value]) -> Vec<Enclosure> {
        self.reference.traverse_nodes(|index, rule, operands: &[Enclosure]| match (rule, operands) {
            (Rule::Select, &[Enclosure::Exact(Value::Bool(condition)), a, b]) => {
                if condition {
                    a
                } else {
                    b
                }
            }
            (Rule::Select, &[Enclosure::AnyBool, a, b]) => a.merge_with(b),
            _ => self.models[index].enclose_results(operands, |values| rule.evaluate_on(values, inputs, attributes)),
        })
    }
}

/// The enclosure of `operand as ty`.
pub fn enclose_cast(operand: Enclosure, ty: Scalar) -> Enclosure {
    match operand {
        Enclosure::Exact(value) => value.cast_to(ty).into(),
        _ => ErrorModel::MONOTONIC.enclose_results(&[operand], |values| values[0].cast_to(ty)),
    }
}

impl ErrorModel {
    const MONOTONIC: Self =
        Self { accuracy: Accuracy::Exact, critical_points: CriticalPoints::None, f64_function: None };

    fn of_method(on: Scalar, name: &str, part: usize) -> Self {
        let name = functions::get_part_name(name, part);
        Self {
            accuracy: Accuracy::of_method(on, name),
            critical_points: CriticalPoints::of_method(on, name),
            f64_function: functions::find_f64_function(on, name, part),
        }
    }

    /// The results for any values of `operands`. `evaluate` gives the result with correctly rounded instructions.
    fn enclose_results(self, operands: &[Enclosure], evaluate: impl Fn(&[Value]) -> Value) -> Enclosure {
        let mut values = Vec::with_capacity(operands.len());
        for operand in operands {
            match *operand {
                Enclosure::Exact(Value::Unspecified) => return Enclosure::UNBOUNDED,
                Enclosure::Exact(value) => values.push(value),
                _ => {}
            }
        }
        if values.len() == operands.len() {
            return self.enclose_result(&values, evaluate(&values), None);
        }
        let curvature_error = Some(self.critical_points.compute_curvature_error(operands));
        let candidates = self.critical_points.list_candidates(operands).unwrap_or_default();
        let results = candidates.iter().map(|values| self.enclose_result(values, evaluate(values), curvature_error));
        results.reduce(Enclosure::merge_with).unwrap_or(Enclosure::UNBOUNDED)
    }

    /// The results for the operands `values`. `curvature_error` is given if they are only one point of a range.
    fn enclose_result(self, values: &[Value], rounded: Value, curvature_error: Option<f64>) -> Enclosure {
        let compute_true_value = || self.f64_function.expect("a library function has an f64 reference")(values);
        match self.accuracy {
            Accuracy::Exact => rounded.into(),
            Accuracy::Adjacent => accuracy::enclose_adjacent(rounded),
            Accuracy::Ulps(bound) => {
                accuracy::enclose_within_ulps(compute_true_value().into(), bound, curvature_error.is_some())
            }
            Accuracy::Modulus(bound) => {
                let (true_value, bound) = (compute_true_value(), bound * MODULUS_UNIT + curvature_error.unwrap_or(0.0));
                if values.iter().chain([&true_value]).all(|value| value.to_complex().is_finite()) {
                    accuracy::enclose_within_modulus(true_value.into(), bound)
                } else if matches!(self.critical_points, CriticalPoints::ComplexDivisor)
                    && values[0].to_complex().is_infinite()
                {
                    // Whether a part is infinite or NaN depends on whether the divisor's inverse underflows to zero.
                    Enclosure::UNBOUNDED
                } else {
                    // The library defines its own special values, and its finite parts have an error of their own.
                    accuracy::enclose_within_modulus(rounded.into(), 2.0 * bound)
                }
            }
        }
    }
}

#[cfg(test)]
mod tests;
