//! Finds the operations that need more than their single instruction to give Rust's result.
//!
//! The device's Div and Sqrt may be 1 ulp off, and its negation may keep the sign of a NaN. Both are allowed where a result
//! is only stored. They are not where a rounding, a comparison or a test of the sign bit turns them into a whole step.

use oxc_index::{IndexVec, index_vec};

use crate::ir::expr::{ExprGraph, ExprId, ExprNode, Operation};
use crate::types::{Scalar, TypeClass};

/// How an operation treats an error of 1 ulp.
#[derive(Clone, Copy, PartialEq)]
enum ErrorBehavior {
    /// It is exact, and passes a small error of an operand on to its result.
    Continuous,
    /// It is exact only if it is corrected.
    Correctable,
    /// A small error of an operand can change its result by a whole step.
    Discontinuous,
    /// Its result depends only on the sign of its operand, or on whether that is finite, infinite or NaN.
    Classifying,
    /// A library function with an error of its own, or an `algebraic_` operation.
    Inexact,
}

/// What the users of a value depend on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Demand {
    Approximation,
    /// The sign and the class, which Div and Sqrt get right for exact operands.
    Class,
    AllBits,
}

/// For each node, whether it is a quotient or a square root that the kernel corrects to Rust's bits.
///
/// That is so if its operands are exact, and its result reaches a rounding, a comparison or an integer cast through exact
/// operations. The result of such a discontinuous operation counts as exact, and so does a select with one exact side.
pub fn find_corrected_nodes(graph: &ExprGraph) -> IndexVec<ExprId, bool> {
    use ErrorBehavior::{Classifying, Continuous, Correctable, Discontinuous, Inexact};
    let behaviors: IndexVec<ExprId, _> = graph.nodes.iter().map(|node| classify_operation(graph, node)).collect();
    let mut can_be_exact = IndexVec::<ExprId, bool>::with_capacity(graph.nodes.len());
    for (node, behavior) in graph.nodes.iter().zip(&behaviors) {
        can_be_exact.push(match behavior {
            _ if node.operation == Operation::Select => node.operands[1..].iter().any(|&side| can_be_exact[side]),
            Continuous | Correctable => node.operands.iter().all(|&operand| can_be_exact[operand]),
            Discontinuous | Classifying => true,
            Inexact => false,
        });
    }
    let mut demands: IndexVec<ExprId, _> = index_vec![Demand::Approximation; graph.nodes.len()];
    let mut is_corrected = index_vec![false; graph.nodes.len()];
    for (id, node) in graph.nodes.iter_enumerated().rev() {
        let is_correctable = behaviors[id] == Correctable && can_be_exact[id];
        is_corrected[id] = is_correctable && demands[id] == Demand::AllBits;
        for (position, &operand) in node.operands.iter().enumerate() {
            let demand = match behaviors[id] {
                Discontinuous => Demand::AllBits,
                Classifying => Demand::Class,
                _ if is_sign_operand(node, position) => Demand::Class,
                _ if demands[id] == Demand::Approximation => Demand::Approximation,
                Continuous if is_bitwise(node) => demands[id],
                Continuous => Demand::AllBits,
                Correctable if is_correctable => Demand::AllBits,
                Correctable | Inexact => Demand::Approximation,
            };
            demands[operand] = demands[operand].max(demand);
        }
    }
    is_corrected
}

/// For each node, whether it is a negation whose sign bit is observable even if its result is NaN.
///
/// Rust defines the sign of a NaN only across bitwise operations, so no arithmetic passes this requirement on.
pub(crate) fn find_observed_negations(graph: &ExprGraph) -> IndexVec<ExprId, bool> {
    let mut is_observed: IndexVec<ExprId, _> = index_vec![false; graph.nodes.len()];
    for (id, node) in graph.nodes.iter_enumerated().rev() {
        let reads_sign = matches!(get_float_method(node), Some("is_sign_negative" | "is_sign_positive" | "to_bits"));
        for (position, &operand) in node.operands.iter().enumerate() {
            is_observed[operand] |=
                reads_sign || is_sign_operand(node, position) || is_observed[id] && is_bitwise(node);
        }
    }
    let is_negation = |node| matches!(get_float_method(node), Some("neg" | "conj"));
    graph.nodes.iter().zip(is_observed).map(|(node, is_observed)| is_observed && is_negation(node)).collect()
}

fn classify_operation(graph: &ExprGraph, node: &ExprNode) -> ErrorBehavior {
    let Some(name) = get_float_method(node) else {
        let is_integer_cast = node.operation == Operation::Cast && !has_float_parts(node.ty);
        return if is_integer_cast { ErrorBehavior::Discontinuous } else { ErrorBehavior::Continuous };
    };
    let is_complex = matches!(node.operation, Operation::Method { on: Scalar::Complex, .. });
    match name {
        "div" | "sqrt" if is_complex => ErrorBehavior::Inexact,
        "div" | "sqrt" | "recip" | "div_real" | "unscale" => ErrorBehavior::Correctable,
        "floor" | "ceil" | "trunc" | "round" | "round_ties_even" | "fract" | "rem" | "rem_euclid" | "div_euclid"
        | "eq" | "lt" | "le" | "to_bits" | "is_normal" | "is_subnormal" => ErrorBehavior::Discontinuous,
        "signum" | "is_sign_negative" | "is_sign_positive" | "is_nan" | "is_infinite" | "is_finite" => {
            ErrorBehavior::Classifying
        }
        "add" | "sub" | "mul" | "max" | "min" | "maximum" | "minimum" | "relu" | "clamp" | "midpoint"
        | "to_degrees" | "to_radians" | "next_up" | "next_down" | "from_bits" | "add_real" | "sub_real"
        | "mul_real" | "real_add" | "real_sub" | "real_mul" | "scale" | "norm_sqr" | "l1_norm" => {
            ErrorBehavior::Continuous
        }
        _ if is_bitwise(node) => ErrorBehavior::Continuous,
        "powi" | "powf" if is_product_exponent(&graph.nodes[node.operands[1]]) => ErrorBehavior::Continuous,
        _ => ErrorBehavior::Inexact,
    }
}

/// Whether the library computes a power with this `exponent` by multiplication alone.
pub fn is_product_exponent(exponent: &ExprNode) -> bool {
    let Operation::Constant(constant) = exponent.operation else { return false };
    let value = if constant.ty == Scalar::F32 { constant.as_f32() } else { constant.bits as f32 };
    [0.0, 1.0, 2.0, 3.0, 4.0].contains(&value)
}

/// Whether `node` only moves the bits of its operands, apart from their signs.
fn is_bitwise(node: &ExprNode) -> bool {
    node.operation == Operation::Select
        || matches!(get_float_method(node), Some("neg" | "abs" | "copysign" | "conj" | "new" | "re" | "im"))
}

/// Whether `node` uses only the sign of its operand at `position`.
fn is_sign_operand(node: &ExprNode, position: usize) -> bool {
    position == 1 && get_float_method(node) == Some("copysign")
}

/// The name of the method, if `node` is a method of a float or of a complex number.
pub(super) fn get_float_method(node: &ExprNode) -> Option<&str> {
    match &node.operation {
        Operation::Method { on, name, .. } if has_float_parts(*on) => Some(name),
        _ => None,
    }
}

fn has_float_parts(ty: Scalar) -> bool {
    matches!(ty.get_description().class, TypeClass::Float | TypeClass::Complex)
}

#[cfg(test)]
pub(super) mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::{Library, driver};

    /// The graph of the expression `body` of the lanes `a`, `b` and `c`.
    pub fn expand_expression(body: &str) -> ExprGraph {
        let source = format!("#[ogdsl::ops] mod m {{ #[op] pub fn f(a: f32, b: f32, c: f32) -> f32 {{ {body} }} }}");
        let (operators, diagnostics) = driver::check_source(&source, &Library::default());
        assert!(diagnostics.is_empty(), "{body}: {diagnostics:?}");
        operators[0].body.graphs[0].clone()
    }

    fn list_marked(analysis: fn(&ExprGraph) -> IndexVec<ExprId, bool>, body: &str) -> String {
        let graph = &expand_expression(body);
        graph.nodes.iter().zip(analysis(graph)).filter(|&(_, it)| it).map(|(node, _)| &node.operation).join(" ")
    }

    #[test]
    fn only_exact_quotients_and_roots_that_reach_a_step_are_corrected() {
        for (body, expected) in [
            ("a / b + c.sqrt()", ""),
            ("(a / b + c).clamp(0.0, 9.0).round()", "div"),
            ("(a.sqrt() / b.recip()) as i32 as f32", "sqrt recip div"),
            ("if (a.powi(2) + b * b).sqrt() < c { a } else { b / c }", "sqrt"),
            ("(a / b) % c", "div"),
            ("(a.exp().floor() / b).floor()", "div"),
            ("Complex32::new(a, b).unscale(c).re.floor()", "unscale"),
            ("(a.sqrt() / b.exp()).floor()", ""),
            ("(a / b).exp().floor()", ""),
            ("a.sqrt().algebraic_div(b).floor()", ""),
            ("(-(a / b)).signum()", ""),
            ("c.copysign(a / b - c)", "div"),
        ] {
            assert_eq!(list_marked(find_corrected_nodes, body), expected, "{body}");
        }
    }

    #[test]
    fn only_negations_whose_sign_bit_is_read_are_observed() {
        for (body, expected) in [
            ("-a * b", ""),
            ("(-a).copysign(b)", ""),
            ("b.copysign(-a * c)", ""),
            ("b.copysign(if c > 0.0 { -a } else { a })", "neg"),
            ("Complex32::new(a, b).conj().im.to_bits() as f32", "conj"),
        ] {
            assert_eq!(list_marked(find_observed_negations, body), expected, "{body}");
        }
    }
}
