//! Lowers an expression graph to a chain: source types become machine types, and the maths library is inlined.

mod builtin;
mod legalizer;

use std::iter::zip;
use std::rc::Rc;

use oxc_index::IndexVec;

pub(crate) use self::legalizer::{Legalizer, Planes, SlowPaths};
use crate::analysis::exactness;
use crate::analysis::rounded_quotients::{RoundedQuotient, find_rounded_quotients};
use crate::diagnostic::{Diagnostic, Result};
use crate::frontend::library::Library;
use crate::interpret;
use crate::interpret::value::{Domain, Value};
use crate::ir::chain::{Chain, Comparison, MachineType, Primitive, SlowPathChain};
use crate::ir::expr::{ExprGraph, ExprId, Operation};
use crate::ir::hir::{Function, Type};
use crate::ir::interface::{Interface, Lane};
use crate::ir::source_map::Location;
use crate::types::Scalar;

/// Lowers one graph of the operator with this `interface`.
pub(crate) fn legalize_graph(
    graph: &ExprGraph,
    interface: &Interface,
    library: &Library,
    slow_paths: SlowPaths,
) -> Result<Chain, Diagnostic<Location>> {
    let mut is_bit_exact = exactness::find_corrected_nodes(graph);
    let rounded_quotients = find_rounded_quotients(graph, &is_bit_exact);
    rounded_quotients.values().for_each(|rounded| is_bit_exact[rounded.quotient] = false);
    zip(&mut is_bit_exact, exactness::find_observed_negations(graph)).for_each(|(it, is_observed)| *it |= is_observed);

    let (legalizer, values) =
        (Legalizer::with_slow_paths(library, slow_paths), IndexVec::with_capacity(graph.nodes.len()));
    let mut lowering = GraphLowering { graph, interface, is_bit_exact, legalizer, values };
    for (id, node) in graph.nodes.iter_enumerated() {
        let corrected = rounded_quotients.get(&id).map_or(Ok(()), |rounded| lowering.correct_quotient(rounded));
        let value = corrected.and_then(|()| lowering.lower_node(id));
        let value = value.map_err(|message| Diagnostic::new(node.location, message))?;
        let name = match node.operation {
            Operation::Present(lane) => Some(format!("has_{}", interface.inputs[lane].name).into()),
            Operation::Attribute(index) => Some(interface.attributes[index].name.as_str().into()),
            _ => node.name.clone(),
        };
        if let Some(name) = name {
            lowering.legalizer.builder.name_planes(value.as_slice(), node.ty, &name);
        }
        lowering.values.push(value);
    }
    let GraphLowering { mut legalizer, values, .. } = lowering;
    let convert_output = |(&output, lane): (&ExprId, &Lane)| {
        let planes = legalizer.convert_output(values[output]);
        // A scalar keeps its own name, under which the host passes it.
        if planes.iter().all(|&plane| !legalizer.builder.is_scalar(plane)) {
            legalizer.builder.name_planes(&planes, graph.nodes[output].ty, &lane.get_result_name());
        }
        planes
    };
    let outputs = graph.outputs.iter().zip(&interface.outputs).map(convert_output).collect();
    let slow_paths = legalizer.slow_paths.iter().map(|function| legalize_slow_path(function, library)).collect();
    Ok(Chain { slow_paths, ..legalizer.builder.into_chain(outputs) })
}

struct GraphLowering<'a> {
    graph: &'a ExprGraph,
    interface: &'a Interface,
    /// Whether each node takes its version in the maths library's module `bit_exact`.
    is_bit_exact: IndexVec<ExprId, bool>,
    legalizer: Legalizer<'a>,
    /// The value of each node that has been lowered.
    values: IndexVec<ExprId, Planes>,
}

impl GraphLowering<'_> {
    fn lower_node(&mut self, id: ExprId) -> Result<Planes, String> {
        let (node, operands) = (&self.graph.nodes[id], self.list_operands(id));
        let legalizer = &mut self.legalizer;
        legalizer.builder.location = Some(node.location);
        match node.operation {
            Operation::Constant(constant) => Ok(legalizer.add_constant(constant)),
            Operation::Input(lane) => Ok(legalizer.add_input(lane, node.ty, self.interface.inputs[lane].optional)),
            Operation::Present(lane) => Ok(legalizer.add_primitive(Primitive::Present(lane), Scalar::Bool, &[])),
            Operation::Attribute(index) => {
                Ok(legalizer.add_leaf(node.ty, |plane| Primitive::Attribute { index, plane }))
            }
            Operation::Select => Ok(legalizer.add_select(operands[0], operands[1], operands[2])),
            Operation::Cast => legalizer.add_cast(operands[0], node.ty),
            Operation::Method { on, ref name, .. } if self.is_bit_exact[id] => {
                let prefix = if on == Scalar::Complex { "complex_" } else { "" };
                Ok(legalizer.inline_function("bit_exact", &format!("{prefix}{name}"), operands)?[0])
            }
            Operation::Method { on, ref name, part } => {
                Ok(legalizer.call_method(on, name, &operands, &[node.ty])?[part])
            }
        }
    }

    fn list_operands(&self, id: ExprId) -> Vec<Planes> {
        self.graph.nodes[id].operands.iter().map(|&operand| self.values[operand]).collect()
    }

    /// Lowers a quotient and its path again, with a correction for the elements whose rounding depends on it.
    fn correct_quotient(&mut self, rounded: &RoundedQuotient) -> Result<(), String> {
        let mut arguments = self.list_operands(rounded.quotient);
        self.legalizer.builder.location = Some(self.graph.nodes[rounded.quotient].location);
        for bound in self.legalizer.inline_function("bit_exact", "bracket_quotient", arguments.clone())? {
            let unrounded = self.lower_path(rounded, bound)?;
            arguments.push(self.legalizer.add_primitive(Primitive::Round(rounded.rounding), Scalar::F32, &[unrounded]));
        }
        let quotient = self.legalizer.inline_function("bit_exact", "divide_for_rounding", arguments)?[0];
        self.lower_path(rounded, quotient).map(drop)
    }

    /// Lowers the path for this value of its `quotient`, and returns the operand of the rounding.
    fn lower_path(&mut self, rounded: &RoundedQuotient, quotient: Planes) -> Result<Planes, String> {
        self.values[rounded.quotient] = quotient;
        for &id in &rounded.path {
            self.values[id] = self.lower_node(id)?;
        }
        Ok(rounded.path.last().map_or(quotient, |&last| self.values[last]))
    }
}

fn legalize_slow_path(function: &Rc<Function>, library: &Library) -> SlowPathChain {
    let mut legalizer = Legalizer::with_slow_paths(library, SlowPaths::Inline);
    let mut lane_count = 0;
    let mut add_inputs = |ty: &Type| {
        build_value(ty, &mut |ty| {
            lane_count += 1;
            legalizer.add_input(lane_count - 1, ty, false)
        })
    };
    let magnitude = add_inputs(&Type::F32).as_scalar().expect("an f32 is a scalar");
    let arguments = function.signature.parameters.iter().map(&mut add_inputs).collect();
    let fast_result = add_inputs(&function.signature.result);

    let threshold = legalizer.add_leaf(Scalar::F32, |plane| Primitive::Attribute { index: 0, plane });
    let less = Primitive::Compare(Comparison::Less, MachineType::Float);
    let exceeds = legalizer.add_primitive(less, Scalar::Bool, &[threshold, magnitude]);
    let slow_result = interpret::call_function(&mut legalizer, function, Vec::new(), arguments)
        .expect("the maths library is within the limits");
    let results =
        Value::build_select(&mut legalizer, exceeds, &slow_result, &fast_result).flatten_scalars().unwrap_or_default();

    let argument_names = function.locals.iter().take(lane_count - results.len() - 1).cloned();
    let name_result = |result: Planes| {
        let origin = legalizer.builder.nodes[result.as_slice()[0]].library.as_ref();
        origin.and_then(|origin| origin.local.as_deref()).unwrap_or("result").to_owned()
    };
    let result_names = slow_result.flatten_scalars().unwrap_or_default().into_iter().map(name_result);
    let operand_names: Vec<_> =
        ["magnitude".to_owned()].into_iter().chain(argument_names).chain(result_names).collect();
    for (result, name) in results.iter().zip(&operand_names[lane_count - results.len()..]) {
        legalizer.builder.name_planes(result.as_slice(), Scalar::F32, name);
    }
    SlowPathChain {
        name: format!("{}_{}", function.library.unwrap_or_default(), function.name),
        operand_names,
        chain: legalizer.builder.into_chain(results.iter().map(|result| result.as_slice().to_vec()).collect()),
    }
}

/// Builds a value of type `ty`, whose scalars come from `build_scalar`.
fn build_value(ty: &Type, build_scalar: &mut impl FnMut(Scalar) -> Planes) -> Value<Planes> {
    match ty {
        Type::Tuple(parts) => Value::Sequence(parts.iter().map(|part| build_value(part, build_scalar)).collect()),
        Type::Scalar(ty @ (Scalar::F32 | Scalar::I32 | Scalar::U32)) => Value::Scalar(build_scalar(*ty)),
        _ => unreachable!("a cold function of the maths library takes and returns 32-bit numbers, not `{ty}`"),
    }
}
