//! Expands an operator's function to expression graphs, by interpreting it on symbolic arguments.

mod builder;

use std::rc::Rc;

use proc_macro2::Span;

pub(crate) use self::builder::GraphBuilder;
use crate::diagnostic::{Diagnostic, Result};
use crate::frontend::library::Library;
use crate::frontend::operator::{Definition, Instance};
use crate::interpret;
use crate::interpret::value::{Address, Domain, Value};
use crate::ir::expr::{Body, ExprGraph, Operation};
use crate::ir::hir::Function;
use crate::ir::interface::{Interface, Parameter};
use crate::ir::source_map::SourceMap;
use crate::types::{Constant, Scalar};

/// Expands each instance of an operator's function.
pub(crate) fn expand_operator(definition: &Definition, library: &Library, source_map: &SourceMap) -> Result<Body> {
    let location = source_map.add_span(definition.span);
    let expand = |instance| expand_instance(definition, instance, GraphBuilder::new(library, source_map, location));
    Ok(Body {
        graphs: definition.instances.iter().map(expand).collect::<Result<_>>()?,
        options: definition.codegen_options.map_spans(|span| source_map.add_span(span)),
        location,
    })
}

/// Evaluates a `const` item, and returns its value if that is a scalar.
pub(crate) fn evaluate_constant(constant: &Rc<Function>, library: &Library) -> Result<Option<Constant>> {
    let source_map = SourceMap::default();
    let mut builder = GraphBuilder::new(library, &source_map, source_map.add_span(Span::call_site()));
    let value = interpret::call_function(&mut builder, constant, Vec::new(), Vec::new())?;
    Ok(value.as_scalar().and_then(|id| builder.as_constant(id)))
}

fn expand_instance(definition: &Definition, instance: &Instance, mut builder: GraphBuilder) -> Result<ExprGraph> {
    let Definition { interface: Interface { inputs, attributes, parameters, .. }, function, span, .. } = definition;
    // The values behind the `&mut` parameters.
    let mut cells = Vec::new();
    let mut build_argument = |parameter: &Parameter| match *parameter {
        Parameter::Attribute(index) => {
            Ok(Value::Scalar(builder.add_node(Operation::Attribute(index), &[], attributes[index].ty)))
        }
        Parameter::Input(lane) => {
            let loaded = builder.add_node(Operation::Input(lane), &[], instance.loaded_types[lane]);
            builder.set_name(loaded, &inputs[lane].name);
            let widened = builder.add_cast(loaded, instance.parameter_types[lane]);
            let mut value = Value::Scalar(widened.map_err(|message| Diagnostic::new(*span, message))?);
            if inputs[lane].in_place.is_some() {
                cells.push(value);
                value = Value::Reference(Address { cell: cells.len() - 1, path: Vec::new() });
            }
            if inputs[lane].optional {
                let present = builder.add_node(Operation::Present(lane), &[], Scalar::Bool);
                value = Value::Optional { present, value: Rc::new(value) };
            }
            Ok(value)
        }
    };
    let arguments = parameters.iter().map(&mut build_argument).collect::<Result<_>>()?;
    let returned =
        interpret::call_with_cells(&mut builder, function, instance.generics.clone(), arguments, &mut cells)?;
    let outputs = Value::Sequence([returned].into_iter().chain(cells).collect()).flatten_scalars();
    let outputs = outputs.ok_or_else(|| Diagnostic::new(*span, "an output is a variable that is never assigned"))?;
    Ok(builder.extract_graph(&outputs))
}
