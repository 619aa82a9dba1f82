//! Regroups the trees of `algebraic_` operations, which Rust allows to be treated as operations on real numbers.
//!
//! The operands of a tree are combined in order of the inputs that they depend on. Scalars therefore meet on the host,
//! and operands of one input meet where the backend can hoist them. A product ends with at most one vector division.

use itertools::Itertools;
use oxc_index::{IndexVec, index_vec};

use crate::expand::GraphBuilder;
use crate::interpret::value::Domain;
use crate::ir::chain::InputMask;
use crate::ir::expr::{ExprGraph, ExprId, ExprNode, Operation};
use crate::types::{Constant, Scalar};

/// An associative operation, and its inverse.
#[derive(Clone, Copy, PartialEq)]
struct Group {
    operation: &'static str,
    inverse: &'static str,
}

const SUM: Group = Group { operation: "algebraic_add", inverse: "algebraic_sub" };
const PRODUCT: Group = Group { operation: "algebraic_mul", inverse: "algebraic_div" };

/// The group of an algebraic node, and whether the node inverts its second operand.
fn classify_node(node: &ExprNode) -> Option<(Group, bool)> {
    let Operation::Method { on: Scalar::F32, name, .. } = &node.operation else { return None };
    let group = [SUM, PRODUCT].into_iter().find(|group| [group.operation, group.inverse].contains(&&**name))?;
    Some((group, **name == *group.inverse))
}

/// An operand of a tree.
#[derive(Clone, Copy)]
struct Term {
    id: ExprId,
    is_inverted: bool,
    input_mask: InputMask,
}

pub(crate) fn reassociate_graph(graph: ExprGraph, mut builder: GraphBuilder) -> ExprGraph {
    if graph.nodes.iter().all(|node| classify_node(node).is_none()) {
        return graph;
    }
    let mut use_counts: IndexVec<ExprId, usize> = index_vec![0; graph.nodes.len()];
    graph.nodes.iter().flat_map(|node| &node.operands).chain(&graph.outputs).for_each(|&id| use_counts[id] += 1);
    // A node with another use stays a leaf, so that no work is duplicated.
    let mut is_interior: IndexVec<ExprId, bool> = index_vec![false; graph.nodes.len()];
    let get_group = |node| classify_node(node).map(|(group, _)| group);
    for node in graph.nodes.iter().filter(|node| get_group(node).is_some()) {
        for &operand in &node.operands {
            is_interior[operand] = use_counts[operand] == 1 && get_group(&graph.nodes[operand]) == get_group(node);
        }
    }

    let (mut copies, mut input_masks) = (IndexVec::<ExprId, ExprId>::new(), IndexVec::<ExprId, InputMask>::new());
    for (id, node) in graph.nodes.iter_enumerated() {
        let own_mask = if let Operation::Input(lane) = node.operation { 1 << lane } else { 0 };
        input_masks.push(node.operands.iter().fold(own_mask, |mask, &operand| mask | input_masks[operand]));
        let mut copy = builder.copy_node(node, &node.operands.iter().map(|&operand| copies[operand]).collect_vec());
        if let Some(group) = get_group(node).filter(|_| !is_interior[id]) {
            let (mut terms, mut stack) = (Vec::new(), vec![(id, false)]);
            while let Some((next, is_inverted)) = stack.pop() {
                match (classify_node(&graph.nodes[next]), &graph.nodes[next].operands[..]) {
                    (Some((_, inverts)), &[a, b]) if next == id || is_interior[next] => {
                        stack.extend([(b, is_inverted != inverts), (a, is_inverted)]);
                    }
                    _ => terms.push(Term { id: copies[next], is_inverted, input_mask: input_masks[next] }),
                }
            }
            copy = combine_terms(&mut builder, group, terms);
            builder.set_name(copy, node.name.as_deref().unwrap_or_default());
        }
        copies.push(copy);
    }
    builder.extract_graph(&graph.outputs.iter().map(|&output| copies[output]).collect_vec())
}

/// The first term is not inverted.
fn combine_terms(builder: &mut GraphBuilder, group: Group, terms: Vec<Term>) -> ExprId {
    let combine = |builder: &mut GraphBuilder, a: Term, b: Term| {
        let (a, b) = if a.is_inverted && !b.is_inverted { (b, a) } else { (a, b) };
        let name = if a.is_inverted == b.is_inverted { group.operation } else { group.inverse };
        let id = builder.add_node(
            Operation::Method { on: Scalar::F32, name: name.into(), part: 0 },
            &[a.id, b.id],
            Scalar::F32,
        );
        Term { id, is_inverted: a.is_inverted, input_mask: a.input_mask | b.input_mask }
    };
    let (scalars, mut vectors): (Vec<_>, Vec<_>) = terms.into_iter().partition(|term| term.input_mask == 0);
    let mut scalar = scalars.into_iter().reduce(|a, b| combine(builder, a, b));
    // The host takes the reciprocal, so that the kernel multiplies.
    if let Some(divisor) = scalar.filter(|term| term.is_inverted && group == PRODUCT) {
        let one = Term { id: builder.add_constant(Constant::from_f32(1.0)), is_inverted: false, input_mask: 0 };
        scalar = Some(combine(builder, one, divisor));
    }
    vectors.sort_by_key(|term| (group == PRODUCT && term.is_inverted, term.input_mask.count_ones(), term.input_mask));
    let (divisors, others): (Vec<_>, Vec<_>) =
        vectors.into_iter().partition(|term| group == PRODUCT && term.is_inverted);
    let [others, divisors] = [scalar.into_iter().chain(others).collect(), divisors].map(|terms: Vec<Term>| {
        let runs = terms.chunk_by(|a, b| a.input_mask == b.input_mask || a.input_mask == 0);
        let runs = runs.filter_map(|run| run.iter().copied().reduce(|a, b| combine(builder, a, b))).collect_vec();
        runs.into_iter().reduce(|a, b| combine(builder, a, b))
    });
    others.into_iter().chain(divisors).reduce(|a, b| combine(builder, a, b)).expect("a tree has terms").id
}
