//! Assigns the nodes of a chain to regions, by the inputs that they depend on.
//!
//! This is loop-invariant code motion for broadcasting. When a region's inputs repeat, the kernel runs the region at their
//! shape and only when they change, and broadcasts its results over the tile. The same code serves equal shapes, where
//! the broadcast is free, so code size does not depend on the number of possible broadcast patterns.

use std::collections::BTreeMap;

use itertools::Itertools;
use oxc_index::{IndexVec, index_vec};

use crate::analysis::cost::estimate_cycles;
use crate::ir::chain::{Chain, ChainNode, ChainNodeId, InputMask, MachineType, Primitive};
use crate::target::Target;

/// Hoisting a value pays for its broadcast if it saves this many cycles for each repeat.
const MIN_CYCLES_PER_RESULT: usize = 4;

/// The region of each node, identified by the inputs that the region depends on. The last region has `all_inputs`.
///
/// A mask has no region. It cannot be broadcast, so each region computes the masks that it uses.
pub(super) fn assign_regions(
    chain: &Chain,
    use_counts: &IndexVec<ChainNodeId, usize>,
    all_inputs: InputMask,
    max_hoisted_count: usize,
    target: &Target,
) -> IndexVec<ChainNodeId, Option<InputMask>> {
    let live_nodes = chain.nodes.iter_enumerated().filter(|&(id, _)| use_counts[id] > 0).collect_vec();
    let profitable = find_profitable_regions(chain, &live_nodes, all_inputs, target);
    let hoisted = profitable.k_largest(max_hoisted_count).map(|(_, input_mask)| input_mask).collect_vec();
    // A node that is not hoisted joins the largest region that all of its users can read from.
    let mut regions: IndexVec<ChainNodeId, _> = index_vec![all_inputs; chain.nodes.len()];
    for &(id, node) in live_nodes.iter().rev() {
        if chain.is_input(id) || (node.ty != MachineType::Mask && hoisted.contains(&node.input_mask)) {
            regions[id] = node.input_mask;
        }
        for &operand in &node.operands {
            regions[operand] &= regions[id];
        }
    }
    let get_region = |id| match chain.get_definition(id) {
        (Primitive::SlowPathResult(_), &[call]) => Some(regions[call]),
        _ => (chain.nodes[id].ty != MachineType::Mask).then_some(regions[id]),
    };
    chain.nodes.indices().map(get_region).collect()
}

/// The cycles and the inputs of each region that is worth hoisting.
fn find_profitable_regions(
    chain: &Chain,
    live_nodes: &[(ChainNodeId, &ChainNode)],
    all_inputs: InputMask,
    target: &Target,
) -> impl Iterator<Item = (usize, InputMask)> {
    let get_mask = |id: ChainNodeId| chain.nodes[id].input_mask;
    let crossing =
        live_nodes.iter().flat_map(|(_, node)| node.operands.iter().filter(|&&it| get_mask(it) != node.input_mask));
    let results = crossing.chain(chain.outputs.iter().flatten()).copied().unique();
    let result_counts = results.filter(|&id| !chain.is_input(id)).counts_by(get_mask);
    let mut cycles = BTreeMap::<InputMask, usize>::new();
    for (_, node) in live_nodes.iter().filter(|(_, node)| node.input_mask != 0 && node.input_mask != all_inputs) {
        *cycles.entry(node.input_mask).or_default() += estimate_cycles(chain, node, target);
    }
    cycles.into_iter().map(|(input_mask, cycles)| (cycles, input_mask)).filter(move |(cycles, input_mask)| {
        *cycles >= MIN_CYCLES_PER_RESULT * result_counts.get(input_mask).copied().unwrap_or(1)
    })
}
