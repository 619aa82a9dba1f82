//! A growing expression graph, in which the search builds candidates beside the original nodes.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use ogdsl_math::VARIANTS;

use super::error_analysis::{Estimate, LIBRARY_ERROR};
use super::function::{RealFunction, VARIANT_PREFIX, find_variant};
use crate::expand::GraphBuilder;
use crate::interpret::value::Domain;
use crate::ir::approximation::ErrorBound;
use crate::ir::expr::{ExprGraph, ExprId, ExprNode, Operation};
use crate::ir::interface::Signature;
use crate::types::{Constant, Scalar};

/// What a node depends on, besides constants.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dependency {
    Nothing,
    Scalars,
    /// Only this input lane.
    Input(usize),
    Several,
}

pub(super) struct Editor<'a> {
    pub builder: GraphBuilder<'a>,
    signature: &'a Signature,
    /// The nodes whose error was established exhaustively. Their operands are not parts of the author's formula, so
    /// neither substitution nor error analysis enters them.
    pub sealed: HashMap<ExprId, Estimate>,
    /// The nodes with a lower ID are those of the plain evaluation.
    plain_count: usize,
    dependencies: Vec<Dependency>,
}

impl<'a> Editor<'a> {
    /// Copies `graph`, whose nodes keep their IDs.
    pub fn new(graph: &ExprGraph, signature: &'a Signature, mut builder: GraphBuilder<'a>) -> Self {
        for node in &graph.nodes {
            builder.copy_node(node, &node.operands);
        }
        Self { builder, signature, sealed: HashMap::new(), plain_count: graph.nodes.len(), dependencies: Vec::new() }
    }

    pub fn get_node(&self, id: ExprId) -> &ExprNode {
        self.builder.get_node(id)
    }

    /// Whether a node is part of the plain evaluation.
    pub fn is_plain(&self, id: ExprId) -> bool {
        id.index() < self.plain_count
    }

    pub fn add_float(&mut self, value: f32) -> ExprId {
        self.builder.add_constant(Constant::from_f32(value))
    }

    /// Adds a call of a method of `f32` that returns `f32`.
    pub fn add_call(&mut self, name: &str, operands: &[ExprId]) -> ExprId {
        self.builder.add_node(Operation::Method { on: Scalar::F32, name: name.into(), part: 0 }, operands, Scalar::F32)
    }

    /// Adds `name(operand, constant)`.
    pub fn add_call_with_float(&mut self, name: &str, operand: ExprId, constant: f32) -> ExprId {
        let constant = self.add_float(constant);
        self.add_call(name, &[operand, constant])
    }

    pub fn get_dependency(&mut self, id: ExprId) -> Dependency {
        while self.dependencies.len() <= id.index() {
            let node = self.builder.get_node(ExprId::new(self.dependencies.len()));
            let own = match node.operation {
                Operation::Input(lane) => Dependency::Input(lane),
                Operation::Present(_) | Operation::Attribute(_) => Dependency::Scalars,
                _ => Dependency::Nothing,
            };
            let merge = |a, b| match (a, b) {
                (Dependency::Nothing, other) | (other, Dependency::Nothing) => other,
                _ if a == b => a,
                _ => Dependency::Several,
            };
            self.dependencies.push(node.operands.iter().map(|it| self.dependencies[it.index()]).fold(own, merge));
        }
        self.dependencies[id.index()]
    }

    pub fn is_scalar(&mut self, id: ExprId) -> bool {
        matches!(self.get_dependency(id), Dependency::Nothing | Dependency::Scalars)
    }

    /// The operands that may be approximated. A comparison, a rounding or a cast keeps its plain operands.
    pub fn get_smooth_operands(&self, id: ExprId) -> &[ExprId] {
        let node = self.get_node(id);
        match node.operation {
            _ if self.sealed.contains_key(&id) => &[],
            Operation::Select if node.ty.has_gradient() => &node.operands[1..],
            _ if RealFunction::of_node(node).is_some() => &node.operands,
            _ => &[],
        }
    }

    /// The nodes that `roots` reach through smooth operands, in topological order.
    pub fn list_smooth_nodes(&self, roots: &[ExprId]) -> Vec<ExprId> {
        let (mut visited, mut worklist) = (HashSet::new(), roots.to_vec());
        while let Some(id) = worklist.pop() {
            if visited.insert(id) {
                worklist.extend(self.get_smooth_operands(id));
            }
        }
        visited.into_iter().sorted().collect()
    }

    /// Whether a vector value behind `root` comes from a function that has no exact result in Rust.
    pub fn has_inexact_function(&mut self, root: ExprId) -> bool {
        self.list_smooth_nodes(&[root]).into_iter().any(|id| {
            let node = self.get_node(id);
            let is_inexact = RealFunction::of_node(node).is_some_and(|function| !function.is_exact());
            (is_inexact || self.sealed.contains_key(&id)) && !self.is_scalar(id)
        })
    }

    /// Rebuilds `roots` from the bottom up. `transform` receives each smooth node's old ID and its rebuilt ID.
    pub fn transform_nodes(
        &mut self,
        roots: &[ExprId],
        mut transform: impl FnMut(&mut Self, ExprId, ExprId) -> ExprId,
    ) -> Vec<ExprId> {
        let mut new_ids = HashMap::new();
        for id in self.list_smooth_nodes(roots) {
            let (node, smooth_count) = (self.get_node(id).clone(), self.get_smooth_operands(id).len());
            let (fixed, smooth) = node.operands.split_at(node.operands.len() - smooth_count);
            let operands = fixed.iter().copied().chain(smooth.iter().map(|operand| new_ids[operand])).collect_vec();
            let rebuilt = self.builder.copy_node(&node, &operands);
            new_ids.insert(id, transform(self, id, rebuilt));
        }
        roots.iter().map(|root| new_ids[root]).collect()
    }

    pub fn substitute_nodes(&mut self, roots: &[ExprId], replacements: &[(ExprId, ExprId)]) -> Vec<ExprId> {
        self.transform_nodes(roots, |editor, id, rebuilt| {
            let Some(&(_, replacement)) = replacements.iter().find(|(old, _)| *old == id) else { return rebuilt };
            let name = editor.get_node(id).name.clone();
            editor.builder.set_name(replacement, name.as_deref().unwrap_or_default());
            replacement
        })
    }

    /// The node with each variant of its library function.
    pub fn list_variants(&mut self, id: ExprId) -> Vec<ExprId> {
        let node = self.get_node(id).clone();
        let Operation::Method { on, name, part } = &node.operation else { return Vec::new() };
        let variants =
            VARIANTS.iter().filter(|it| it.module == on.get_description().library_module && it.function == &**name);
        let add_variant = |variant: &ogdsl_math::Variant| {
            let operation =
                Operation::Method { on: *on, name: format!("{VARIANT_PREFIX}{}", variant.name).into(), part: *part };
            self.builder.copy_node(&ExprNode { operation, ..node.clone() }, &node.operands)
        };
        variants.map(add_variant).collect()
    }

    /// Bounds the error of `root`, against the true value of the formula with each branch taken as in the plain evaluation.
    pub fn estimate_error(&self, root: ExprId, estimates: &mut HashMap<ExprId, Estimate>) -> Estimate {
        if let Some(&estimate) = self.sealed.get(&root).or(estimates.get(&root)) {
            return estimate;
        }
        let node = self.get_node(root);
        let mut operands = node.operands.iter().map(|&operand| self.estimate_error(operand, estimates)).collect_vec();
        let variant_error = find_variant(node).map(|variant| variant.max_relative_error);
        let estimate = match &node.operation {
            Operation::Constant(constant) if let Some(value) = get_real_value(*constant) => {
                Estimate::from_range(value, value)
            }
            &Operation::Input(lane) if node.ty.is_float() => {
                let (.., max_finite) = ErrorBound { storage: self.signature.inputs[lane], tolerance: 0.0 }.get_format();
                Estimate { max_finite, ..Estimate::EXACT }
            }
            Operation::Select => operands[1].merge_with(operands[2]),
            Operation::Cast if node.ty == Scalar::F32 && self.get_node(node.operands[0]).ty.is_float() => operands[0],
            _ if let Some(function) = RealFunction::of_node(node) => {
                // An approximation may change the sign of a zero, or make it nonzero. At a pole, that changes the result.
                let poles = match function {
                    RealFunction::Div => 1..2,
                    RealFunction::Recip | RealFunction::Rsqrt | RealFunction::Powf | RealFunction::Powi => 0..1,
                    RealFunction::Atan2 => 0..2,
                    _ => 0..0,
                };
                for position in poles.filter(|&position| !self.is_plain(node.operands[position])) {
                    if operands[position].min_magnitude() == 0.0 {
                        operands[position].relative = f64::INFINITY;
                    }
                }
                let is_square = matches!(node.operands[..], [a, b] if a == b);
                Estimate::apply_function(function, &operands, is_square, variant_error)
            }
            _ if is_discrete(node) => Estimate::EXACT,
            _ if operands.iter().all(|operand| operand.is_exact()) => {
                Estimate { relative: variant_error.unwrap_or(LIBRARY_ERROR), ..Estimate::UNBOUNDED }
            }
            _ => Estimate::UNBOUNDED,
        };
        estimates.insert(root, estimate);
        estimate
    }
}

fn get_real_value(constant: Constant) -> Option<f64> {
    match constant.ty {
        ty if ty.is_float() => Some(f64::from(constant.as_f32())).filter(|value| !value.is_nan()),
        ty => ty.is_integer().then_some(constant.bits as f64),
    }
}

/// Whether a node is a leaf or a step function, whose true value is defined as its plain value.
pub(super) fn is_discrete(node: &ExprNode) -> bool {
    const STEP_FUNCTIONS: [&str; 7] = ["floor", "ceil", "trunc", "round", "round_ties_even", "signum", "from_bits"];
    match &node.operation {
        Operation::Method { name, .. } => !node.ty.has_gradient() || STEP_FUNCTIONS.contains(&&**name),
        operation => *operation != Operation::Select || !node.ty.has_gradient(),
    }
}
