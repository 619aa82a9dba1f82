//! Adjoints that are valid only under a predicate.
//!
//! Both sides of a branch are computed, and the side not taken may hold any value. Propagating a zero into it would be
//! wrong, because zero times an infinite derivative is NaN. An adjoint therefore propagates unmasked, together with its
//! predicate, and is masked only where it is added to one with another predicate, or where it reaches an input.

use std::collections::{BTreeMap, HashMap};

use crate::analysis::predicates::{PredicateId, PredicateTree};
use crate::expand::GraphBuilder;
use crate::interpret::value::Domain;
use crate::ir::expr::ExprId;
use crate::types::Constant;

/// A sum that passes more branches than this before it meets another is masked once, by the conjunction of its predicate.
/// A select for each branch would make the gradient of a loop with an early return quadratic in size.
const MAX_SELECTS_PER_SUM: usize = 4;
/// Sums are merged in the reverse of the order in which they are computed, so each is live until its batch is complete.
const MAX_UNMASKED_SUMS: usize = 16;

/// A contribution to a gradient, which counts only where its predicate holds.
#[derive(Clone, Copy)]
pub(super) struct PredicatedAdjoint {
    pub predicate: PredicateId,
    pub value: ExprId,
}

/// The sum of the adjoints under one predicate and its descendants. It is zero where `is_active` is false.
#[derive(Clone, Copy)]
struct PartialSum {
    value: ExprId,
    is_active: ExprId,
}

type PartialSums = BTreeMap<PredicateId, PartialSum>;

#[derive(Default)]
pub(super) struct Accumulator {
    tree: PredicateTree<ExprId>,
    /// The predicates that have been computed as a `bool`.
    conjunctions: HashMap<PredicateId, ExprId>,
}

impl Accumulator {
    /// The predicates `parent && condition` and `parent && !condition`.
    pub fn split_predicate(&mut self, parent: PredicateId, condition: ExprId) -> [PredicateId; 2] {
        [true, false].map(|value| self.tree.add_condition(parent, condition, value))
    }

    /// Adds one or more adjoints. The predicate of the sum holds wherever one of theirs does.
    pub fn sum_adjoints(
        &mut self,
        builder: &mut GraphBuilder,
        adjoints: &[PredicatedAdjoint],
    ) -> Result<PredicatedAdjoint, String> {
        let mut sums = PartialSums::new();
        accumulate_adjoints(builder, &mut sums, adjoints)?;
        while sums.len() > 1 {
            self.merge_innermost_branch(builder, &mut sums)?;
        }
        let (predicate, PartialSum { value, is_active }) = sums.pop_last().expect("there is an adjoint");
        let is_always_active = builder.as_constant(is_active) == Some(Constant::from_bool(true));
        let predicate = if is_always_active { predicate } else { self.split_predicate(predicate, is_active)[0] };
        Ok(PredicatedAdjoint { predicate, value })
    }

    /// Adds one or more adjoints. The sum is zero where none of their predicates holds.
    pub fn sum_and_mask(
        &mut self,
        builder: &mut GraphBuilder,
        adjoints: &[PredicatedAdjoint],
    ) -> Result<ExprId, String> {
        let mut sums = PartialSums::new();
        for batch in adjoints.chunks(MAX_UNMASKED_SUMS) {
            accumulate_adjoints(builder, &mut sums, batch)?;
            while sums.last_key_value().is_some_and(|(&predicate, _)| predicate != PredicateId::ALWAYS) {
                self.merge_innermost_branch(builder, &mut sums)?;
            }
        }
        Ok(sums[&PredicateId::ALWAYS].value)
    }

    /// Selects between the sums on both sides of the most recent branch, and adds the result to an ancestor's sum.
    fn merge_innermost_branch(&mut self, builder: &mut GraphBuilder, sums: &mut PartialSums) -> Result<(), String> {
        builder.count_step()?;
        let (&last, &sum) = sums.last_key_value().expect("there is a sum");
        let inactive = PartialSum {
            value: builder.add_constant(Constant::zero(builder.get_type(sum.value))),
            is_active: builder.add_constant(Constant::from_bool(false)),
        };
        let neighbor = sums.keys().nth_back(1).copied().unwrap_or(PredicateId::ALWAYS);
        let join = self.tree.find_common_ancestor(last, neighbor);
        let (ancestor, condition, [then, otherwise]) =
            if self.tree.get_depth(last) - self.tree.get_depth(join) > MAX_SELECTS_PER_SUM {
                sums.remove(&last);
                (join, self.build_conjunction(builder, last), [sum, inactive])
            } else {
                let (parent, condition, _) = self.tree.split_last(last).expect("the root is merged last");
                let take_side = |value| self.tree.find_child(parent, condition, value).and_then(|it| sums.remove(&it));
                (parent, condition, [true, false].map(take_side).map(|side| side.unwrap_or(inactive)))
            };
        let value = builder.add_select(condition, then.value, otherwise.value);
        let is_active = builder.add_select(condition, then.is_active, otherwise.is_active);
        accumulate_sum(builder, sums, ancestor, PartialSum { value, is_active })
    }

    /// Computes a predicate as a `bool`, from the nearest ancestor that has already been computed.
    fn build_conjunction(&mut self, builder: &mut GraphBuilder, mut predicate: PredicateId) -> ExprId {
        let [never, always] = [false, true].map(|value| builder.add_constant(Constant::from_bool(value)));
        let mut terms = Vec::new();
        while !self.conjunctions.contains_key(&predicate)
            && let Some((parent, condition, value)) = self.tree.split_last(predicate)
        {
            terms.push((predicate, condition, value));
            predicate = parent;
        }
        let mut conjunction = self.conjunctions.get(&predicate).copied().unwrap_or(always);
        for (predicate, condition, value) in terms.into_iter().rev() {
            let (then, otherwise) = if value { (conjunction, never) } else { (never, conjunction) };
            conjunction = builder.add_select(condition, then, otherwise);
            self.conjunctions.insert(predicate, conjunction);
        }
        conjunction
    }
}

fn accumulate_adjoints(
    builder: &mut GraphBuilder,
    sums: &mut PartialSums,
    adjoints: &[PredicatedAdjoint],
) -> Result<(), String> {
    let is_active = builder.add_constant(Constant::from_bool(true));
    adjoints
        .iter()
        .try_for_each(|it| accumulate_sum(builder, sums, it.predicate, PartialSum { value: it.value, is_active }))
}

fn accumulate_sum(
    builder: &mut GraphBuilder,
    sums: &mut PartialSums,
    predicate: PredicateId,
    mut sum: PartialSum,
) -> Result<(), String> {
    if let Some(earlier) = sums.get(&predicate) {
        let (ty, always) = (builder.get_type(sum.value), builder.add_constant(Constant::from_bool(true)));
        sum.value = builder.call_method(ty, "add", &[earlier.value, sum.value], &[ty])?[0];
        sum.is_active = builder.add_select(earlier.is_active, always, sum.is_active);
    }
    sums.insert(predicate, sum);
    Ok(())
}
