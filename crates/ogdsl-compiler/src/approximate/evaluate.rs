//! Evaluates a chain of one input on many values, with every rounding that a device may choose.

use std::ops::ControlFlow;

use oxc_index::{IndexVec, index_vec};

use super::specification::Constraint;
use crate::ir::chain::{Chain, ChainNodeId, Primitive};
use crate::simplify::fold_constants;

/// The values of all nodes for this many inputs stay in the processor's cache.
const BATCH_SIZE: usize = 512;

/// A chain without slow paths, attributes or a second input.
pub(super) struct Evaluator<'a> {
    chain: &'a Chain,
    live_nodes: Vec<ChainNodeId>,
    values: IndexVec<ChainNodeId, Vec<u32>>,
}

/// The number of results that a device may give for a primitive.
fn count_roundings(primitive: Primitive) -> usize {
    match primitive {
        Primitive::Div | Primitive::Sqrt => 3,
        Primitive::Exp | Primitive::Ln => 2,
        _ => 1,
    }
}

/// The result number `choice` of a Div, Sqrt, Exp or Ln whose correctly rounded result is `nearest`.
///
/// Div and Sqrt may return either neighbor of that, and Exp and Ln either float around the true value. Their special
/// values are documented, and so are exact.
fn misround_result(primitive: Primitive, [x, y]: [f32; 2], nearest: f32, choice: usize) -> f32 {
    let is_ordinary = |value: f32| value.is_finite() && value != 0.0;
    let (other, is_allowed) = if count_roundings(primitive) == 3 {
        let other = if choice == 1 { nearest.next_up() } else { nearest.next_down() };
        let has_sign = other == 0.0 || other.is_sign_negative() == nearest.is_sign_negative();
        (other, is_ordinary(x) && is_ordinary(y) && nearest.is_finite() && other.is_finite() && has_sign)
    } else {
        let exact = if primitive == Primitive::Exp { libm::exp(x.into()) } else { libm::log(x.into()) };
        let other = if f64::from(nearest) < exact { nearest.next_up() } else { nearest.next_down() };
        (other, f64::from(nearest) != exact && is_ordinary(nearest) && is_ordinary(other))
    };
    if is_allowed { other } else { nearest }
}

impl<'a> Evaluator<'a> {
    pub fn new(chain: &'a Chain) -> Self {
        let use_counts = chain.count_uses();
        let live_nodes = chain.nodes.indices().filter(|&id| use_counts[id] > 0).collect();
        Self { chain, live_nodes, values: index_vec![Vec::new(); chain.nodes.len()] }
    }

    /// The number of primitives that [`Self::find_violations`] evaluates for each input.
    pub fn count_evaluations(&self) -> usize {
        let fork = |count: usize, &id: &ChainNodeId| {
            count.saturating_add(1).saturating_mul(count_roundings(self.chain.nodes[id].primitive))
        };
        self.live_nodes.iter().rev().fold(0, fork)
    }

    /// The bits of the output for each input, with every primitive correctly rounded.
    pub fn evaluate_rounded(&mut self, inputs: &[f32]) -> Vec<u32> {
        let mut results = Vec::with_capacity(inputs.len());
        for batch in inputs.chunks(BATCH_SIZE) {
            (0..self.live_nodes.len()).for_each(|position| self.evaluate_node(self.live_nodes[position], batch));
            results.extend(&self.values[self.chain.outputs[0][0]]);
        }
        results
    }

    /// The constraints of one batch that some combination of roundings violates. It is empty if all constraints hold.
    ///
    /// Only the first `fork_count` inexact primitives are misrounded.
    pub fn find_violations(&mut self, constraints: &[Constraint], fork_count: usize) -> Vec<Constraint> {
        let mut check_batch = |batch: &[Constraint]| {
            let inputs: Vec<_> = batch.iter().map(|constraint| constraint.input).collect();
            self.explore_roundings(0, fork_count, &inputs, batch)
        };
        constraints.chunks(BATCH_SIZE).try_for_each(&mut check_batch).break_value().unwrap_or_default()
    }

    fn explore_roundings(
        &mut self,
        start: usize,
        mut fork_count: usize,
        inputs: &[f32],
        constraints: &[Constraint],
    ) -> ControlFlow<Vec<Constraint>> {
        for position in start..self.live_nodes.len() {
            let id = self.live_nodes[position];
            self.evaluate_node(id, inputs);
            let (primitive, operands) = self.chain.get_definition(id);
            if fork_count == 0 || count_roundings(primitive) == 1 || self.chain.is_scalar(id) {
                continue;
            }
            fork_count -= 1;
            let nearest = self.values[id].clone();
            for choice in 1..count_roundings(primitive) {
                let [xs, ys] = [operands[0], operands[operands.len() - 1]].map(|operand| &self.values[operand]);
                let misround = |(&x, &y, &nearest)| {
                    misround_result(primitive, [x, y].map(f32::from_bits), f32::from_bits(nearest), choice).to_bits()
                };
                self.values[id] = itertools::izip!(xs, ys, &nearest).map(misround).collect();
                self.explore_roundings(position + 1, fork_count, inputs, constraints)?;
            }
            self.values[id] = nearest;
        }
        let results = constraints.iter().zip(&self.values[self.chain.outputs[0][0]]);
        let violations: Vec<_> =
            results.filter(|&(it, &bits)| !it.accepts_result(f32::from_bits(bits))).map(|(&it, _)| it).collect();
        if violations.is_empty() { ControlFlow::Continue(()) } else { ControlFlow::Break(violations) }
    }

    fn evaluate_node(&mut self, id: ChainNodeId, inputs: &[f32]) {
        let (mut results, ty) = (std::mem::take(&mut self.values[id]), self.chain.nodes[id].ty);
        results.clear();
        match self.chain.get_definition(id) {
            (Primitive::Constant(bits), _) => results.resize(inputs.len(), bits),
            (Primitive::Present(_), _) => results.resize(inputs.len(), 1),
            (Primitive::Input { .. }, _) => results.extend(inputs.iter().map(|input| input.to_bits())),
            (Primitive::Select, &[condition, then, otherwise]) => {
                let sides = itertools::izip!(&self.values[condition], &self.values[then], &self.values[otherwise]);
                results
                    .extend(sides.map(|(&condition, &then, &otherwise)| if condition != 0 { then } else { otherwise }));
            }
            (primitive, operands) => {
                let pairs = self.values[operands[0]].iter().zip(&self.values[operands[operands.len() - 1]]);
                let fold = |(&a, &b)| fold_constants(primitive, ty, &[a, b]).expect("the primitive has operands");
                results.extend(pairs.map(fold));
            }
        }
        self.values[id] = results;
    }
}
