//! What instruction selection needs to know about a chain, whatever the schedule: its branches, regions and fused products.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use oxc_index::IndexVec;

use super::branches::{self, BranchConditions};
use super::{labels, regions};
use crate::analysis::predicates::{PredicateId, Predicates};
use crate::ir::chain::{Chain, ChainNodeId, InputMask, MachineType, Primitive};
use crate::ir::kernel::{RegionId, ValueLabel};
use crate::target::Target;

pub(super) struct PartitionedChain {
    pub chain: Chain,
    pub predicates: Predicates<ChainNodeId>,
    pub conditions_by_predicate: IndexVec<PredicateId, BranchConditions>,
    pub use_counts: IndexVec<ChainNodeId, usize>,
    pub labels: IndexVec<ChainNodeId, Arc<ValueLabel>>,
    /// The region of each node, identified by its inputs. A mask has none.
    pub region_of: IndexVec<ChainNodeId, Option<InputMask>>,
    /// The regions, in topological order.
    pub regions: IndexVec<RegionId, RegionNodes>,
    /// The tensors that each node reads.
    pub tensor_operands: IndexVec<ChainNodeId, Vec<ChainNodeId>>,
    /// For each `a + b * scalar` or `a - b * constant` whose product has no other use, that product.
    pub fused_products: IndexVec<ChainNodeId, Option<ChainNodeId>>,
}

pub(super) struct RegionNodes {
    pub input_mask: InputMask,
    /// The nodes that later regions or the outputs need.
    pub roots: Vec<ChainNodeId>,
    /// The nodes that it computes, in ascending order.
    pub members: Vec<ChainNodeId>,
    /// The nodes of inputs and earlier regions that it reads.
    pub imports: Vec<ChainNodeId>,
}

impl PartitionedChain {
    /// Partitions a chain with `input_count` input lanes into at most `max_hoisted_count + 1` regions.
    pub fn new(mut chain: Chain, input_count: usize, max_hoisted_count: usize, target: &Target) -> Self {
        let all_inputs = InputMask::MAX >> (InputMask::BITS as usize - input_count);
        let predicates = branches::find_branches(&mut chain);
        let conditions_by_predicate = branches::build_branch_conditions(&mut chain, &predicates.tree);
        let use_counts = chain.count_uses();
        let labels = labels::label_nodes(&chain, &use_counts);
        let region_of = regions::assign_regions(&chain, &use_counts, all_inputs, max_hoisted_count, target);
        let (regions, tensor_operands, fused_products) = Default::default();
        let mut this = Self {
            chain,
            predicates,
            conditions_by_predicate,
            use_counts,
            labels,
            region_of,
            regions,
            tensor_operands,
            fused_products,
        };
        this.fused_products = this.chain.nodes.indices().map(|id| this.find_fused_product(id)).collect();
        this.tensor_operands = this.chain.nodes.indices().map(|id| this.list_tensor_operands(id)).collect();
        this.regions = this.collect_regions(all_inputs);
        this
    }

    fn find_fused_product(&self, sum: ChainNodeId) -> Option<ChainNodeId> {
        let (chain, node) = (&self.chain, &self.chain.nodes[sum]);
        let candidates = match node.primitive {
            _ if node.ty != MachineType::Float || node.operands.iter().any(|&it| chain.is_scalar(it)) => return None,
            Primitive::Add => &node.operands[..],
            Primitive::Sub => &node.operands[1..],
            _ => return None,
        };
        // A subtraction needs the negated factor, which is free only for a constant.
        let is_factor =
            |id| if node.primitive == Primitive::Add { chain.is_scalar(id) } else { chain.as_constant(id).is_some() };
        candidates.iter().rev().copied().find(|&product| {
            matches!(chain.get_definition(product), (Primitive::Mul, &[_, factor]) if is_factor(factor))
                && chain.nodes[product].ty == MachineType::Float
                && self.use_counts[product] == 1
                && self.region_of[product] == self.region_of[sum]
        })
    }

    fn list_tensor_operands(&self, id: ChainNodeId) -> Vec<ChainNodeId> {
        let nodes = &self.chain.nodes;
        let skip_product =
            |&it: &ChainNodeId| if self.fused_products[id] == Some(it) { nodes[it].operands[0] } else { it };
        nodes[id].operands.iter().map(skip_product).filter(|&operand| !self.chain.is_scalar(operand)).collect()
    }

    fn collect_regions(&self, all_inputs: InputMask) -> IndexVec<RegionId, RegionNodes> {
        let outputs = self.chain.outputs.iter().flatten().copied().filter(|&output| !self.chain.is_scalar(output));
        // A region reads only from regions whose inputs are a subset of its own, and so have a smaller mask.
        let mut pending_regions = BTreeMap::from([(all_inputs, outputs.collect::<Vec<_>>())]);
        let mut regions = Vec::new();
        while let Some((input_mask, roots)) = pending_regions.pop_last() {
            let (mut members, mut imports) = (BTreeSet::new(), BTreeSet::new());
            let mut worklist = roots.clone();
            while let Some(id) = worklist.pop() {
                let is_input = self.chain.is_input(id);
                match self.region_of[id].filter(|&owner| owner != input_mask || is_input) {
                    Some(owner) if imports.insert(id) && !is_input => {
                        pending_regions.entry(owner).or_default().push(id)
                    }
                    None if members.insert(id) => worklist.extend(&self.tensor_operands[id]),
                    _ => {}
                }
            }
            let (members, imports) = (members.into_iter().collect(), imports.into_iter().collect());
            regions.push(RegionNodes { input_mask, roots, members, imports });
        }
        regions.into_iter().rev().collect()
    }
}
