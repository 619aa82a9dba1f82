//! Turns the selects on scalars into branches, so that only the selected side runs.

use oxc_index::IndexVec;

use crate::analysis::predicates::{OperandUse, PredicateId, PredicateTree, Predicates};
use crate::ir::chain::{Chain, ChainNode, ChainNodeId, MachineType, Primitive};

/// Branches nest at most this deep in a kernel. The host evaluates a longer predicate to one flag, which keeps the size
/// of the kernel linear in the number of branches.
const MAX_CONDITION_COUNT: usize = 4;

/// The scalars that the kernel tests for one predicate, from the outermost, each with the value that it must have.
pub(super) type BranchConditions = Vec<(ChainNodeId, bool)>;

/// Finds the predicates of the selects on scalars. Also bypasses each select that its own predicate decides, such as the
/// one that substitutes zero for an absent lane.
pub(super) fn find_branches(chain: &mut Chain) -> Predicates<ChainNodeId> {
    loop {
        let outputs = chain.outputs.iter().flatten().copied();
        let predicates = Predicates::analyze_graph(chain.nodes.len(), outputs, |id| match chain.get_definition(id) {
            (Primitive::Select, &[condition, then, otherwise])
                if chain.is_scalar(condition) && !chain.is_scalar(id) =>
            {
                OperandUse::Branch { condition, then, otherwise }
            }
            (_, operands) => OperandUse::All(operands),
        });
        let mut replacements = IndexVec::<ChainNodeId, ChainNodeId>::with_capacity(chain.nodes.len());
        let mut has_new_branch = false;
        for id in chain.nodes.indices() {
            replacements.push(predicates.decided_selects.get(&id).map_or(id, |&selected| replacements[selected]));
            let (primitive, old_operands) = chain.get_definition(id);
            let operands: Vec<_> = old_operands.iter().map(|&operand| replacements[operand]).collect();
            // A select whose condition has just become a scalar needs predicates for its sides too.
            has_new_branch |=
                primitive == Primitive::Select && chain.is_scalar(operands[0]) && !chain.is_scalar(old_operands[0]);
            chain.nodes[id].operands = operands;
        }
        if !has_new_branch {
            return predicates;
        }
    }
}

/// Builds the branch conditions of each predicate, and appends the flags of the long predicates to `chain`.
pub(super) fn build_branch_conditions(
    chain: &mut Chain,
    tree: &PredicateTree<ChainNodeId>,
) -> IndexVec<PredicateId, BranchConditions> {
    let mut add_flag = |primitive, operands: &[ChainNodeId]| {
        let (ty, operands) = (MachineType::Mask, operands.to_vec());
        chain.nodes.push(ChainNode {
            primitive,
            ty,
            operands,
            input_mask: 0,
            location: None,
            name: None,
            library: None,
        })
    };
    let mut conditions_by_predicate = IndexVec::<PredicateId, BranchConditions>::new();
    for predicate in tree.iterate_predicates() {
        let extend_parent = |(parent, condition, value): (PredicateId, _, _)| {
            [&conditions_by_predicate[parent][..], &[(condition, value)]].concat()
        };
        let mut branch_conditions = tree.split_last(predicate).map(extend_parent).unwrap_or_default();
        if tree.get_depth(predicate) > MAX_CONDITION_COUNT {
            let terms =
                branch_conditions.iter().map(|&(it, value)| if value { it } else { add_flag(Primitive::Not, &[it]) });
            let terms: Vec<_> = terms.collect();
            let flag = terms.into_iter().reduce(|a, b| add_flag(Primitive::And, &[a, b]));
            branch_conditions = flag.map(|flag| (flag, true)).into_iter().collect();
        }
        conditions_by_predicate.push(branch_conditions);
    }
    conditions_by_predicate
}
