//! Extracts the scalar part of a chain, which the host computes.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::partition::PartitionedChain;
use crate::ir::chain::{ChainNode, ChainNodeId, MachineType};
use crate::ir::kernel::{HostProgram, HostValue, HostValueId};

/// The program that computes these kernel `arguments`.
pub(super) fn extract_host_program(
    PartitionedChain { chain, labels, .. }: &PartitionedChain,
    arguments: &IndexSet<(ChainNodeId, MachineType)>,
) -> HostProgram {
    let mut worklist: BTreeSet<_> = arguments.iter().map(|&(id, _)| id).collect();
    let mut nodes = Vec::new();
    while let Some(id) = worklist.pop_last() {
        worklist.extend(&chain.nodes[id].operands);
        nodes.push(id);
    }
    nodes.reverse();
    let convert_id = |id: &ChainNodeId| HostValueId::new(nodes.partition_point(|earlier| earlier < id));
    let convert_node = |&id: &ChainNodeId| {
        let ChainNode { primitive, ty, ref operands, .. } = chain.nodes[id];
        HostValue { primitive, ty, operands: operands.iter().map(convert_id).collect(), label: labels[id].clone() }
    };
    HostProgram {
        values: nodes.iter().map(convert_node).collect(),
        arguments: arguments.iter().map(|(id, ty)| (convert_id(id), *ty)).collect(),
    }
}
