//! Finds the conditions under which each node is needed, so that a select on a scalar can become a branch.
//!
//! A predicate is a conjunction of conditions. Predicates form a tree, in which each adds one condition to its parent, so
//! the predicate of a node is the lowest common ancestor of the predicates of its uses.

use std::collections::{HashMap, HashSet};

use oxc_index::{Idx, IndexVec, index_vec};

use crate::ir::define_id;

define_id!(
    /// A predicate of a [`PredicateTree`].
    pub PredicateId, "p"
);

impl PredicateId {
    /// The predicate without conditions, which is the root of every tree.
    pub const ALWAYS: Self = Self::from_raw_unchecked(0);
}

/// Conjunctions of the conditions `N`. A predicate's ID is greater than the IDs of its ancestors.
pub struct PredicateTree<N> {
    predicates: IndexVec<PredicateId, Predicate<N>>,
    children: HashMap<(PredicateId, N, bool), PredicateId>,
    conditions: HashSet<N>,
}

struct Predicate<N> {
    /// The condition that it adds to its parent, and the value that the condition must have. The root has none.
    term: Option<(N, bool)>,
    parent: PredicateId,
    /// An ancestor at a skew-binary distance, which lets a search for an ancestor take logarithmic time.
    jump: PredicateId,
    depth: usize,
}

impl<N: Idx> Default for PredicateTree<N> {
    fn default() -> Self {
        let root = Predicate { term: None, parent: PredicateId::ALWAYS, jump: PredicateId::ALWAYS, depth: 0 };
        Self { predicates: index_vec![root], children: HashMap::new(), conditions: HashSet::new() }
    }
}

impl<N: Idx> PredicateTree<N> {
    /// The predicate `parent && condition == value`.
    pub fn add_condition(&mut self, parent: PredicateId, condition: N, value: bool) -> PredicateId {
        self.conditions.insert(condition);
        *self.children.entry((parent, condition, value)).or_insert_with(|| {
            let depth_of = |id: PredicateId| self.predicates[id].depth;
            let first = self.predicates[parent].jump;
            let second = self.predicates[first].jump;
            let is_balanced = depth_of(parent) - depth_of(first) == depth_of(first) - depth_of(second);
            let (jump, depth) = (if is_balanced { second } else { parent }, depth_of(parent) + 1);
            self.predicates.push(Predicate { term: Some((condition, value)), parent, jump, depth })
        })
    }

    /// The predicate `parent && condition == value`, if it has been added.
    pub fn find_child(&self, parent: PredicateId, condition: N, value: bool) -> Option<PredicateId> {
        self.children.get(&(parent, condition, value)).copied()
    }

    /// The parent of a predicate, the condition that the predicate adds, and that condition's value. The root has none.
    pub fn split_last(&self, id: PredicateId) -> Option<(PredicateId, N, bool)> {
        let Predicate { term, parent, .. } = self.predicates[id];
        term.map(|(condition, value)| (parent, condition, value))
    }

    /// Every predicate, each after its parent.
    pub fn iterate_predicates(&self) -> impl Iterator<Item = PredicateId> {
        self.predicates.indices()
    }

    /// The number of conditions in a predicate.
    pub fn get_depth(&self, id: PredicateId) -> usize {
        self.predicates[id].depth
    }

    /// The conditions of a predicate with their values, from the innermost to the outermost.
    pub fn iterate_conditions(&self, id: PredicateId) -> impl Iterator<Item = (N, bool)> {
        let ancestors = std::iter::successors(self.split_last(id), |&(parent, ..)| self.split_last(parent));
        ancestors.map(|(_, condition, value)| (condition, value))
    }

    /// The value that a predicate requires of `condition`, if it tests that condition.
    pub fn find_value(&self, id: PredicateId, condition: N) -> Option<bool> {
        self.conditions.get(&condition)?;
        self.iterate_conditions(id).find(|&(tested, _)| tested == condition).map(|(_, value)| value)
    }

    /// The ancestor of a predicate that has at most `depth` conditions.
    pub fn find_ancestor(&self, mut id: PredicateId, depth: usize) -> PredicateId {
        while self.get_depth(id) > depth {
            let Predicate { parent, jump, .. } = self.predicates[id];
            id = if self.get_depth(jump) >= depth { jump } else { parent };
        }
        id
    }

    /// The longest predicate that is a prefix of both `a` and `b`.
    pub fn find_common_ancestor(&self, a: PredicateId, b: PredicateId) -> PredicateId {
        let (mut a, mut b) = (self.find_ancestor(a, self.get_depth(b)), self.find_ancestor(b, self.get_depth(a)));
        while a != b {
            let (left, right) = (&self.predicates[a], &self.predicates[b]);
            (a, b) = if left.jump == right.jump { (left.parent, right.parent) } else { (left.jump, right.jump) };
        }
        a
    }
}

/// How a node uses its operands.
pub enum OperandUse<'a, N> {
    /// It needs all of them.
    All(&'a [N]),
    /// It is a select that runs as a branch. The caller evaluates the condition in advance.
    #[allow(missing_docs)]
    Branch { condition: N, then: N, otherwise: N },
}

/// The predicate of each node of a graph.
pub struct Predicates<N: Idx> {
    /// The predicates.
    pub tree: PredicateTree<N>,
    /// Each select whose predicate already determines its condition, with the operand that it selects.
    pub decided_selects: HashMap<N, N>,
    of_node: IndexVec<N, Option<PredicateId>>,
}

impl<N: Idx> Predicates<N> {
    /// Analyzes a graph of `node_count` nodes in topological order.
    pub fn analyze_graph<'a>(
        node_count: usize,
        outputs: impl IntoIterator<Item = N>,
        get_use: impl Fn(N) -> OperandUse<'a, N>,
    ) -> Self {
        let (tree, decided_selects) = Default::default();
        let mut predicates = Self { tree, decided_selects, of_node: index_vec![None; node_count] };
        outputs.into_iter().for_each(|output| predicates.add_use(output, PredicateId::ALWAYS));
        for id in (0..node_count).rev().map(N::from_usize) {
            let Some(predicate) = predicates.of_node[id] else { continue };
            match get_use(id) {
                OperandUse::All(operands) => {
                    operands.iter().for_each(|&operand| predicates.add_use(operand, predicate))
                }
                OperandUse::Branch { condition, then, otherwise } => {
                    if let Some(value) = predicates.tree.find_value(predicate, condition) {
                        let selected = if value { then } else { otherwise };
                        predicates.decided_selects.insert(id, selected);
                        predicates.add_use(selected, predicate);
                    } else {
                        for (side, value) in [(then, true), (otherwise, false)] {
                            let side_predicate = predicates.tree.add_condition(predicate, condition, value);
                            predicates.add_use(side, side_predicate);
                        }
                    }
                }
            }
        }
        predicates
    }

    /// The predicate under which a node is needed.
    pub fn get_predicate(&self, id: N) -> PredicateId {
        self.of_node[id].unwrap_or(PredicateId::ALWAYS)
    }

    fn add_use(&mut self, id: N, predicate: PredicateId) {
        let merged = self.of_node[id].map_or(predicate, |other| self.tree.find_common_ancestor(other, predicate));
        self.of_node[id] = Some(merged);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::expr::ExprId;

    #[test]
    fn the_common_ancestor_is_the_longest_common_prefix() {
        let mut tree = PredicateTree::<ExprId>::default();
        let mut ids = vec![PredicateId::ALWAYS];
        for index in 0..120 {
            // Mostly one long path, with a fork at every seventh predicate.
            let parent = ids[if index % 7 == 0 { index / 2 } else { index }];
            ids.push(tree.add_condition(parent, index.into(), index % 2 == 0));
        }
        let list_prefix = |id| tree.iterate_conditions(id).collect::<Vec<_>>().into_iter().rev();
        for (&a, &b) in itertools::iproduct!(&ids, &ids) {
            let expected = list_prefix(a).zip(list_prefix(b)).take_while(|(a, b)| a == b).map(|(term, _)| term);
            assert!(list_prefix(tree.find_common_ancestor(a, b)).eq(expected), "{a} and {b}");
        }
    }

    #[test]
    fn a_node_gets_the_conditions_that_all_of_its_uses_share() {
        // The operand `shared` feeds both sides, and the select `inner` tests the condition again.
        let [condition, shared, first, second, third, inner, outer] = std::array::from_fn(ExprId::new);
        let operands = [shared];
        let predicates = Predicates::analyze_graph(7, [outer], |id| match id {
            _ if id == outer => OperandUse::Branch { condition, then: inner, otherwise: third },
            _ if id == inner => OperandUse::Branch { condition, then: first, otherwise: second },
            _ if id > shared => OperandUse::All(&operands),
            _ => OperandUse::All(&[]),
        });
        let list_conditions = |id| predicates.tree.iterate_conditions(predicates.get_predicate(id)).collect::<Vec<_>>();
        let expected = [vec![], vec![(condition, true)], vec![(condition, false)]];
        assert_eq!([shared, first, third].map(list_conditions), expected);
        assert_eq!(predicates.decided_selects, HashMap::from([(inner, first)]));
    }
}
