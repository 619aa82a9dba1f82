//! Finds the quotients that are used only to be rounded to an integer, as in quantization.
//!
//! Such a quotient needs its correction only if the floats below and above it round differently. A kernel can test that in
//! a few instructions, and leave the correction to a slow path.

use std::collections::{BTreeSet, HashMap};

use oxc_index::{IndexVec, index_vec};

use super::exactness::get_float_method;
use crate::ir::expr::{ExprGraph, ExprId, ExprNode, Operation};
use crate::target::Rounding;
use crate::types::Scalar;

/// The test evaluates the path twice more, so a longer path would cost more than the correction.
const MAX_PATH_LENGTH: usize = 4;

/// A quotient whose every use leads to one rounding, through a function that is monotonic in the quotient.
pub(crate) struct RoundedQuotient {
    pub quotient: ExprId,
    /// The nodes between the quotient and the rounding, in topological order.
    pub path: Vec<ExprId>,
    pub rounding: Rounding,
}

/// The rounded quotients among the corrected nodes, by the node that rounds them. Each such node has at most one.
pub(crate) fn find_rounded_quotients(
    graph: &ExprGraph,
    is_corrected: &IndexVec<ExprId, bool>,
) -> HashMap<ExprId, RoundedQuotient> {
    let mut users: IndexVec<ExprId, Vec<ExprId>> = index_vec![Vec::new(); graph.nodes.len()];
    let mut ignores_zero_sign: IndexVec<ExprId, bool> = index_vec![true; graph.nodes.len()];
    graph.outputs.iter().for_each(|&output| ignores_zero_sign[output] = false);
    for (id, node) in graph.nodes.iter_enumerated().rev() {
        let is_ignored = is_integer_cast(node) || is_monotonic(node) && ignores_zero_sign[id];
        for &operand in &node.operands {
            users[operand].push(id);
            ignores_zero_sign[operand] &= is_ignored;
        }
    }
    let quotients =
        graph.nodes.indices().filter(|&id| is_corrected[id] && get_float_method(&graph.nodes[id]) == Some("div"));
    let mut rounded_quotients =
        quotients.filter_map(|quotient| trace_quotient(graph, &users, quotient)).collect::<Vec<_>>();
    // The test does not tell -0 from +0, and an operation on the path can turn an error of 1 ulp into that difference.
    rounded_quotients
        .retain(|(end, it)| it.path.is_empty() || is_integer_cast(&graph.nodes[*end]) || ignores_zero_sign[*end]);
    rounded_quotients.into_iter().collect()
}

fn trace_quotient(
    graph: &ExprGraph,
    users: &IndexVec<ExprId, Vec<ExprId>>,
    quotient: ExprId,
) -> Option<(ExprId, RoundedQuotient)> {
    let (mut members, mut pending) = (Vec::new(), BTreeSet::from([quotient]));
    while let Some(id) = pending.pop_first() {
        let node = &graph.nodes[id];
        if let Some(rounding) = get_rounding(node) {
            // One addition cannot magnify the error of a subnormal quotient, which the test does not cover.
            let is_addition = |&&id: &&ExprId| matches!(get_float_method(&graph.nodes[id]), Some("add" | "sub"));
            let is_valid = pending.is_empty() && members.iter().filter(is_addition).count() <= 1;
            return is_valid.then(|| (id, RoundedQuotient { quotient, path: members.split_off(1), rounding }));
        }
        let dependent_count = node.operands.iter().filter(|operand| members.contains(operand)).count();
        let is_valid =
            id == quotient || node.operation == Operation::Select || is_monotonic(node) && dependent_count == 1;
        if !is_valid || members.len() > MAX_PATH_LENGTH || graph.outputs.contains(&id) {
            return None;
        }
        members.push(id);
        pending.extend(&users[id]);
    }
    None
}

/// `floor` and `ceil` are absent: they have a step at zero, where the error of a subnormal quotient would matter.
fn get_rounding(node: &ExprNode) -> Option<Rounding> {
    match get_float_method(node) {
        Some("round_ties_even") => Some(Rounding::Rint),
        Some("round") => Some(Rounding::Round),
        Some("trunc") => Some(Rounding::Trunc),
        _ => is_integer_cast(node).then_some(Rounding::Trunc),
    }
}

fn is_integer_cast(node: &ExprNode) -> bool {
    node.operation == Operation::Cast && node.ty.is_integer()
}

/// Whether `node` is a real function that is monotonic in each operand, and changes by no more than the operand does.
fn is_monotonic(node: &ExprNode) -> bool {
    let name = get_float_method(node).filter(|_| node.ty == Scalar::F32);
    matches!(name, Some("add" | "sub" | "neg" | "min" | "max" | "minimum" | "maximum" | "relu" | "clamp"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::exactness::{find_corrected_nodes, tests::expand_expression};

    #[test]
    fn only_a_quotient_with_one_monotonic_path_to_a_rounding_is_found() {
        for (body, expected_count) in [
            ("(a / b).round() * b", 1),
            ("(a / b + c).round().clamp(0.0, 9.0) as i8 as f32", 1),
            ("(if c > 0.0 { a / b + c } else { a / b }) as i32 as f32", 1),
            ("(a / b + b / c) as i32 as f32", 1),
            ("(a / b + c).round()", 0),
            ("(a / b).floor()", 0),
            ("(a / b).round() + a / b", 0),
            ("(a / b).round() + (a / b).trunc()", 0),
            ("(a / b).max(-(a / b)) as i32 as f32", 0),
            ("(a / b * c) as i32 as f32", 0),
        ] {
            let graph = expand_expression(body);
            assert_eq!(find_rounded_quotients(&graph, &find_corrected_nodes(&graph)).len(), expected_count, "{body}");
        }
    }
}
