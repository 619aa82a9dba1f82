//! Liveness in an expression graph.

use std::collections::HashSet;

use crate::ir::expr::{ExprGraph, ExprId, Operation};

/// The largest number of values that are live at once when the nodes run in order, without constants and attributes.
pub fn count_max_live_values(graph: &ExprGraph) -> usize {
    let mut live: HashSet<ExprId> = graph.outputs.iter().copied().collect();
    let needs_storage =
        |id: &&ExprId| !matches!(graph.nodes[**id].operation, Operation::Constant(_) | Operation::Attribute(_));
    let live_counts = graph.nodes.iter_enumerated().rev().map(|(id, node)| {
        live.remove(&id);
        live.extend(node.operands.iter().filter(needs_storage));
        live.len()
    });
    live_counts.max().unwrap_or_default().max(graph.outputs.len())
}
