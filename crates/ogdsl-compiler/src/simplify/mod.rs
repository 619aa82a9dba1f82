//! Builds a chain, and optimizes it as it grows.
//!
//! Equal nodes are shared, constants are folded and identities are applied. None of these changes a bit of any result,
//! except in a NaN.

mod fold;
mod identities;

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::Arc;

pub(crate) use self::fold::fold_constants;
use crate::ir::chain::{Chain, ChainNode, ChainNodeId, LibraryOrigin, MachineType, Primitive, name_plane};
use crate::ir::source_map::Location;
use crate::types::Scalar;

/// A chain under construction, which can be inspected through `Deref`.
#[derive(Default)]
pub(crate) struct ChainBuilder {
    chain: Chain,
    value_numbers: HashMap<(Primitive, MachineType, Vec<ChainNodeId>), ChainNodeId>,
    /// The source of the nodes that are added next.
    pub location: Option<Location>,
    /// The library functions being inlined, each as its [`LibraryOrigin::calls`] and the first node that it may add.
    library_calls: Vec<(Arc<str>, ChainNodeId)>,
}

impl Deref for ChainBuilder {
    type Target = Chain;

    fn deref(&self) -> &Chain {
        &self.chain
    }
}

impl ChainBuilder {
    /// Returns a node with the value of `primitive(operands)`.
    pub fn add_node(&mut self, primitive: Primitive, ty: MachineType, operands: &[ChainNodeId]) -> ChainNodeId {
        let constants: Option<Vec<_>> = operands.iter().map(|&operand| self.as_constant(operand)).collect();
        if let Some(bits) = constants.and_then(|constants| fold_constants(primitive, ty, &constants)) {
            return self.add_constant(ty, bits);
        }
        self.apply_identities(primitive, ty, operands).unwrap_or_else(|| self.intern_node(primitive, ty, operands))
    }

    pub fn add_constant(&mut self, ty: MachineType, bits: u32) -> ChainNodeId {
        self.intern_node(Primitive::Constant(bits), ty, &[])
    }

    /// Names the planes of one value of type `ty`, unless they have names already.
    pub fn name_planes(&mut self, planes: &[ChainNodeId], ty: Scalar, name: &str) {
        for (plane, &id) in planes.iter().enumerate() {
            self.chain.nodes[id].name.get_or_insert_with(|| name_plane(name, ty, plane).into());
        }
    }

    /// Attributes the nodes that are added next to the library function `name`.
    pub fn enter_library_function(&mut self, name: &str) {
        let calls = match self.library_calls.last() {
            Some((callers, _)) => format!("{callers}{}{name}", LibraryOrigin::SEPARATOR).into(),
            None => name.into(),
        };
        self.library_calls.push((calls, self.chain.nodes.next_idx()));
    }

    /// Records that a local variable of the current library function holds `planes`, if that function computed them.
    pub fn name_library_local(&mut self, planes: &[ChainNodeId], ty: Scalar, name: &str) {
        for (plane, &id) in planes.iter().enumerate() {
            if self.library_calls.last().is_some_and(|&(_, first)| id >= first)
                && let Some(origin) = &mut self.chain.nodes[id].library
            {
                origin.local = Some(name_plane(name, ty, plane).into());
            }
        }
    }

    /// Ends the current library function. If it was a single instruction, that instruction is a step of its caller.
    pub fn leave_library_function(&mut self) {
        let (_, first) = self.library_calls.pop().expect("each function is entered before it is left");
        let origin = self.get_library_origin();
        let mut steps = self.chain.nodes.raw[first.index()..].iter_mut().filter(|node| node.library.is_some());
        match (steps.next_back(), steps.next_back()) {
            (Some(only), None) => only.library = origin,
            (Some(ChainNode { library: Some(last), .. }), _) if origin.is_none() => {
                last.local.get_or_insert_with(|| "result".into());
            }
            _ => {}
        }
    }

    fn get_library_origin(&self) -> Option<LibraryOrigin> {
        self.library_calls.last().map(|(calls, _)| LibraryOrigin { calls: calls.clone(), local: None })
    }

    pub fn into_chain(self, outputs: Vec<Vec<ChainNodeId>>) -> Chain {
        Chain { outputs, ..self.chain }
    }

    fn intern_node(&mut self, primitive: Primitive, ty: MachineType, operands: &[ChainNodeId]) -> ChainNodeId {
        let library = self.get_library_origin().filter(|_| !operands.is_empty());
        *self.value_numbers.entry((primitive, ty, operands.to_vec())).or_insert_with(|| {
            let nodes = &mut self.chain.nodes;
            let own_mask = if let Primitive::Input { lane, .. } = primitive { 1 << lane } else { 0 };
            let input_mask = operands.iter().fold(own_mask, |mask, &operand| mask | nodes[operand].input_mask);
            let (operands, location) = (operands.to_vec(), self.location);
            nodes.push(ChainNode { primitive, ty, operands, input_mask, location, name: None, library })
        })
    }
}
