//! The cost of a chain, estimated before instruction selection.

use crate::ir::chain::{Chain, ChainNode, Primitive};
use crate::target::{Opcode, Target};

/// The vector cycles that the live nodes of a chain take for each repeat.
pub fn estimate_chain_cycles(chain: &Chain, target: &Target) -> usize {
    let live_nodes =
        chain.nodes.iter().zip(chain.count_uses()).filter(|(node, uses)| *uses > 0 && node.input_mask != 0);
    live_nodes.map(|(node, _)| estimate_cycles(chain, node, target)).sum()
}

/// The cycles that a node takes for each repeat, estimated before instruction selection.
pub(crate) fn estimate_cycles(chain: &Chain, node: &ChainNode, target: &Target) -> usize {
    let opcodes: &[Opcode] = match node.primitive {
        Primitive::Constant(_) | Primitive::Input { .. } | Primitive::Present(_) | Primitive::Attribute { .. } => &[],
        Primitive::SlowPathResult(_) => &[],
        Primitive::CallSlowPath { .. } => return target.slow_path_test_cost.repeat_cycles,
        // Div has no scalar form, so a scalar operand is first duplicated over a tile.
        Primitive::Div if node.operands.iter().any(|&it| chain.is_scalar(it)) => &[Opcode::Duplicate, Opcode::Div],
        Primitive::Div => &[Opcode::Div],
        Primitive::Sqrt => &[Opcode::Sqrt],
        Primitive::Exp => &[Opcode::Exp],
        Primitive::Ln => &[Opcode::Ln],
        // The other instructions cost about as much as an addition.
        Primitive::RoundTo(_) => &[Opcode::Add; 2],
        _ => &[Opcode::Add],
    };
    opcodes.iter().copied().map(target.get_repeat_cycles).sum()
}
