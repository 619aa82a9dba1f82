//! The interpreter's domain that records an expression graph.

use std::collections::HashMap;
use std::sync::Arc;

use oxc_index::{IndexVec, index_vec};
use proc_macro2::Span;

use crate::frontend::library::Library;
use crate::interpret::value::Domain;
use crate::ir::expr::{ExprGraph, ExprId, ExprNode, Operation};
use crate::ir::source_map::{Location, SourceMap};
use crate::legalize::{Legalizer, Planes};
use crate::limits;
use crate::types::{Constant, Scalar};

const VARYING_USIZE: &str = "a `usize` must be a constant: compute in `i32` or `i64`, and look values up with `match`";

pub(crate) struct GraphBuilder<'a> {
    nodes: IndexVec<ExprId, ExprNode>,
    value_numbers: HashMap<(Operation, Vec<ExprId>, Scalar), ExprId>,
    /// Folds constants with the same code that would run on the device.
    constant_folder: Legalizer<'a>,
    source_map: &'a SourceMap,
    /// The source of the nodes that are added next.
    pub location: Location,
}

impl<'a> GraphBuilder<'a> {
    pub fn new(library: &'a Library, source_map: &'a SourceMap, location: Location) -> Self {
        let (nodes, value_numbers) = Default::default();
        Self { nodes, value_numbers, constant_folder: Legalizer::new(library), source_map, location }
    }

    pub fn add_node(&mut self, operation: Operation, operands: &[ExprId], ty: Scalar) -> ExprId {
        *self.value_numbers.entry((operation.clone(), operands.to_vec(), ty)).or_insert_with(|| {
            self.nodes.push(ExprNode {
                operation,
                operands: operands.to_vec(),
                ty,
                location: self.location,
                name: None,
            })
        })
    }

    /// Adds `node` with other `operands`, and with its location and name.
    pub fn copy_node(&mut self, node: &ExprNode, operands: &[ExprId]) -> ExprId {
        self.location = node.location;
        let copy = self.add_node(node.operation.clone(), operands, node.ty);
        self.set_name(copy, node.name.as_deref().unwrap_or_default());
        copy
    }

    pub fn get_node(&self, id: ExprId) -> &ExprNode {
        &self.nodes[id]
    }

    /// The graph of these outputs, without its dead nodes.
    pub fn extract_graph(&self, outputs: &[ExprId]) -> ExprGraph {
        let mut is_live: IndexVec<ExprId, bool> = index_vec![false; self.nodes.len()];
        outputs.iter().for_each(|&output| is_live[output] = true);
        for (id, node) in self.nodes.iter_enumerated().rev() {
            if is_live[id] {
                node.operands.iter().for_each(|&operand| is_live[operand] = true);
            }
        }
        let (mut nodes, mut new_ids) = (IndexVec::new(), IndexVec::<ExprId, ExprId>::new());
        for (node, is_live) in self.nodes.iter().zip(is_live) {
            new_ids.push(nodes.next_idx());
            if is_live {
                nodes.push(ExprNode {
                    operands: node.operands.iter().map(|&operand| new_ids[operand]).collect(),
                    ..node.clone()
                });
            }
        }
        ExprGraph { nodes, outputs: outputs.iter().map(|&output| new_ids[output]).collect() }
    }

    /// The operands as values of the constant folder, if all of them are constants.
    fn get_constant_operands(&mut self, operands: &[ExprId]) -> Option<Vec<Planes>> {
        let constants: Vec<_> = operands.iter().map(|&operand| self.as_constant(operand)).collect::<Option<_>>()?;
        Some(constants.into_iter().map(|constant| self.constant_folder.add_constant(constant)).collect())
    }

    fn add_folded(&mut self, value: Planes) -> Result<ExprId, String> {
        match self.constant_folder.as_constant(value).expect("an operation on constants folds") {
            Constant { ty: Scalar::Usize, bits: ..0 } => Err("this `usize` is out of range".into()),
            constant => Ok(self.add_constant(constant)),
        }
    }
}

impl Domain for GraphBuilder<'_> {
    type Item = ExprId;

    fn get_type(&self, id: ExprId) -> Scalar {
        self.nodes[id].ty
    }

    fn add_constant(&mut self, constant: Constant) -> ExprId {
        self.add_node(Operation::Constant(constant), &[], constant.ty)
    }

    fn as_constant(&self, id: ExprId) -> Option<Constant> {
        if let Operation::Constant(constant) = self.nodes[id].operation { Some(constant) } else { None }
    }

    fn add_select(&mut self, condition: ExprId, then: ExprId, otherwise: ExprId) -> ExprId {
        let equals = |id, value| self.as_constant(id) == Some(Constant::from_bool(value));
        match () {
            () if equals(condition, true) || then == otherwise => then,
            () if equals(condition, false) => otherwise,
            () if equals(then, true) && equals(otherwise, false) => condition,
            () => self.add_node(Operation::Select, &[condition, then, otherwise], self.get_type(then)),
        }
    }

    fn add_cast(&mut self, id: ExprId, to: Scalar) -> Result<ExprId, String> {
        match self.get_constant_operands(&[id]) {
            _ if self.get_type(id) == to => Ok(id),
            Some(values) => self.constant_folder.add_cast(values[0], to).and_then(|value| self.add_folded(value)),
            None if to == Scalar::Usize => Err(VARYING_USIZE.into()),
            None => Ok(self.add_node(Operation::Cast, &[id], to)),
        }
    }

    fn call_method(
        &mut self,
        on: Scalar,
        name: &str,
        arguments: &[ExprId],
        result_types: &[Scalar],
    ) -> Result<Vec<ExprId>, String> {
        if let Some(values) = self.get_constant_operands(arguments) {
            let results = self.constant_folder.call_method(on, name, &values, result_types)?;
            return results.into_iter().map(|value| self.add_folded(value)).collect();
        }
        if on == Scalar::Usize {
            return Err(VARYING_USIZE.into());
        }
        let ExprNode { operation, operands, .. } = &self.nodes[arguments[0]];
        if let (Operation::Method { name: constructor, .. }, "re" | "im") = (operation, name)
            && &**constructor == "new"
        {
            return Ok(vec![operands[usize::from(name == "im")]]);
        }
        let name: Arc<str> = name.into();
        let add_result = |(part, &ty)| self.add_node(Operation::Method { on, name: name.clone(), part }, arguments, ty);
        Ok(result_types.iter().enumerate().map(add_result).collect())
    }

    fn count_step(&mut self) -> Result<(), String> {
        self.constant_folder.step_count += 1;
        if self.constant_folder.step_count > limits::EVALUATION_STEPS {
            return Err(format!(
                "the operator is longer than {} steps once its loops and calls are unrolled",
                limits::EVALUATION_STEPS
            ));
        }
        Ok(())
    }

    fn set_span(&mut self, span: Span) {
        self.location = self.source_map.add_span(span);
    }

    fn set_name(&mut self, id: ExprId, name: &str) {
        if !name.is_empty() {
            self.nodes[id].name.get_or_insert_with(|| name.into());
        }
    }
}
