//! Reverse-mode differentiation of one expression graph, by the rules in the maths library's `derivative` module.

use itertools::Itertools;
use oxc_index::{IndexVec, index_vec};

use super::adjoint::{Accumulator, PredicatedAdjoint};
use crate::analysis::predicates::PredicateId;
use crate::diagnostic::Diagnostic;
use crate::expand::GraphBuilder;
use crate::frontend::library::Library;
use crate::interpret;
use crate::interpret::value::{Domain, Value};
use crate::ir::expr::{ExprGraph, ExprId, ExprNode, Operation};
use crate::ir::interface::{Gradient, Interface, Lane};
use crate::ir::source_map::Location;
use crate::types::{Constant, Scalar};

type Result<T> = std::result::Result<T, Diagnostic<Location>>;

/// Builds the graph of the operator `backward` that corresponds to the graph `forward`.
pub(super) fn differentiate_graph<'a>(
    forward: &'a ExprGraph,
    gradient: &Gradient,
    backward: &Interface,
    library: &'a Library,
    mut builder: GraphBuilder<'a>,
) -> Result<ExprGraph> {
    let location = builder.location;
    let primals = copy_forward_graph(forward, gradient.of_outputs.len(), &mut builder);
    builder.location = location;
    let (is_active, adjoints) = (analyze_activity(forward), index_vec![Vec::new(); forward.nodes.len()]);
    let accumulator = Accumulator::default();
    let mut sweep = ReverseSweep { forward, library, builder, primals, is_active, adjoints, accumulator };

    for (lane, &output) in gradient.of_outputs.iter().enumerate() {
        sweep.seed_output(forward.outputs[output], lane, &backward.inputs[lane]);
    }
    // A lane's gradient is real in every signature, or complex in every signature.
    let add_zero = |ty: &Scalar| sweep.builder.add_constant(Constant::zero(ty.compute_type()));
    let mut outputs = backward.signatures[0].outputs.iter().map(add_zero).collect_vec();
    for (id, node) in forward.nodes.iter_enumerated().rev() {
        let adjoint = sweep.take_adjoint(id).map_err(|message| Diagnostic::new(node.location, message))?;
        match (adjoint, &node.operation) {
            (None, _) => {}
            (Some(adjoint), Operation::Input(lane)) => {
                let output = gradient.of_inputs.iter().position(|input| input == lane);
                outputs[output.expect("an active input has a gradient")] = adjoint.value;
            }
            (Some(adjoint), _) => sweep.propagate_adjoint(node, adjoint)?,
        }
    }
    Ok(sweep.builder.extract_graph(&outputs))
}

/// Copies the forward graph with its lane indices shifted by `lane_offset`. Returns the copy of each node.
fn copy_forward_graph(forward: &ExprGraph, lane_offset: usize, builder: &mut GraphBuilder) -> IndexVec<ExprId, ExprId> {
    let mut copies = IndexVec::<ExprId, ExprId>::new();
    for node in &forward.nodes {
        let operation = match &node.operation {
            Operation::Input(lane) => Operation::Input(lane_offset + lane),
            Operation::Present(lane) => Operation::Present(lane_offset + lane),
            other => other.clone(),
        };
        builder.location = node.location;
        let copy = builder.add_node(operation, &node.operands.iter().map(|&it| copies[it]).collect_vec(), node.ty);
        builder.set_name(copy, node.name.as_deref().unwrap_or_default());
        copies.push(copy);
    }
    copies
}

/// Whether each node varies with an input that has a gradient. Comparisons and conversions to integers are piecewise
/// constant, so the only active integers are those made from the bits of a float.
fn analyze_activity(graph: &ExprGraph) -> IndexVec<ExprId, bool> {
    let mut is_active = IndexVec::<ExprId, bool>::new();
    for node in &graph.nodes {
        is_active.push(match node.operation {
            Operation::Input(_) => node.ty.has_gradient(),
            _ if node.ty == Scalar::Bool => false,
            Operation::Cast if node.ty.is_integer() && graph.nodes[node.operands[0]].ty.is_float() => false,
            _ => node.operands.iter().any(|&operand| is_active[operand]),
        });
    }
    is_active
}

struct ReverseSweep<'a> {
    forward: &'a ExprGraph,
    library: &'a Library,
    builder: GraphBuilder<'a>,
    /// The copy of each forward node.
    primals: IndexVec<ExprId, ExprId>,
    is_active: IndexVec<ExprId, bool>,
    /// The contributions that each forward node has received from its users.
    adjoints: IndexVec<ExprId, Vec<PredicatedAdjoint>>,
    accumulator: Accumulator,
}

impl ReverseSweep<'_> {
    /// Seeds a forward `output` with the gradient that arrives in the input `lane`, whose index is `index`.
    fn seed_output(&mut self, output: ExprId, index: usize, lane: &Lane) {
        let ty = self.forward.nodes[output].ty;
        if ty.has_gradient() {
            let value = self.builder.add_node(Operation::Input(index), &[], ty.compute_type());
            self.builder.set_name(value, &lane.name);
            let mut predicate = PredicateId::ALWAYS;
            if lane.optional {
                let is_present = self.builder.add_node(Operation::Present(index), &[], Scalar::Bool);
                [predicate, _] = self.accumulator.split_predicate(predicate, is_present);
            }
            self.add_adjoint(output, PredicatedAdjoint { predicate, value });
        }
    }

    /// Sums the contributions to a node, after all of its users have been visited. Returns `None` if there are none.
    fn take_adjoint(&mut self, id: ExprId) -> std::result::Result<Option<PredicatedAdjoint>, String> {
        let (node, adjoints) = (&self.forward.nodes[id], std::mem::take(&mut self.adjoints[id]));
        if adjoints.is_empty() {
            return Ok(None);
        }
        self.builder.location = node.location;
        let sum = if let Operation::Input(_) = node.operation {
            let value = self.accumulator.sum_and_mask(&mut self.builder, &adjoints)?;
            PredicatedAdjoint { predicate: PredicateId::ALWAYS, value }
        } else {
            self.accumulator.sum_adjoints(&mut self.builder, &adjoints)?
        };
        if let Some(name) = &node.name {
            self.builder.set_name(sum.value, &format!("grad_{name}"));
        }
        Ok(Some(sum))
    }

    /// Applies the chain rule to a node, which adds a contribution to each of its operands.
    fn propagate_adjoint(&mut self, node: &ExprNode, adjoint: PredicatedAdjoint) -> Result<()> {
        if node.operands.iter().any(|&operand| self.is_active[operand] && self.forward.nodes[operand].ty.is_integer()) {
            return Err(Diagnostic::new(node.location, "this has no gradient: it is made from the bits of a float")
                .with_hint("use float arithmetic, or drop `grad` and write the backward operator yourself"));
        }
        match (&node.operation, &node.operands[..]) {
            (Operation::Select, &[condition, then, otherwise]) => {
                let predicates = self.accumulator.split_predicate(adjoint.predicate, self.primals[condition]);
                for (side, predicate) in [then, otherwise].into_iter().zip(predicates) {
                    self.add_adjoint(side, PredicatedAdjoint { predicate, ..adjoint });
                }
            }
            (Operation::Cast, &[operand]) => self.add_adjoint(operand, adjoint),
            (Operation::Method { on, name, part }, operands) => {
                let name = if *on == Scalar::Complex { format!("complex_{name}") } else { name.to_string() };
                let find_rule = |name: &str| self.library.get_function("derivative", name);
                let rule = find_rule(&name).or_else(|| find_rule(&format!("{name}_{part}")));
                let rule = rule.ok_or_else(|| Diagnostic::new(node.location, "this has no gradient"))?;
                let arguments = [adjoint.value].into_iter().chain(operands.iter().map(|&it| self.primals[it]));
                let results = interpret::call_function(
                    &mut self.builder,
                    &rule,
                    Vec::new(),
                    arguments.map(Value::Scalar).collect(),
                )
                .map_err(|error| Diagnostic::new(node.location, error.message))?;
                for (&operand, value) in operands.iter().zip(results.flatten_scalars().unwrap_or_default()) {
                    self.add_adjoint(operand, PredicatedAdjoint { value, ..adjoint });
                }
            }
            _ => unreachable!("a node without operands is not active"),
        }
        Ok(())
    }

    /// Adds a contribution to a forward node. Where a rule selects a literal zero, that becomes part of the predicate.
    fn add_adjoint(&mut self, id: ExprId, adjoint: PredicatedAdjoint) {
        let is_zero = |value| self.builder.as_constant(value).is_some_and(|constant| constant.bits == 0);
        let ExprNode { operation, operands, .. } = self.builder.get_node(adjoint.value);
        match (operation, &operands[..]) {
            _ if !self.is_active[id] || is_zero(adjoint.value) => {}
            (Operation::Select, &[condition, then, otherwise]) if is_zero(then) || is_zero(otherwise) => {
                let (side, value) = if is_zero(otherwise) { (0, then) } else { (1, otherwise) };
                let predicate = self.accumulator.split_predicate(adjoint.predicate, condition)[side];
                self.adjoints[id].push(PredicatedAdjoint { predicate, value });
            }
            _ => self.adjoints[id].push(adjoint),
        }
    }
}
