//! Derives the backward operator of an `#[op(grad)]`. The later stages treat it like any other operator.
//!
//! This file derives its interface, and `reverse` differentiates its graphs. `hand_written` links a backward operator
//! that the author wrote instead.

mod adjoint;
mod hand_written;
mod reverse;

use std::collections::HashSet;

use indexmap::IndexSet;
use itertools::{Itertools, chain};

pub(crate) use self::hand_written::link_hand_written;
use crate::diagnostic::Diagnostic;
use crate::expand::GraphBuilder;
use crate::frontend::library::Library;
use crate::ir::expr::{Body, CodegenOptions};
use crate::ir::interface::{ArgumentSource, Gradient, GradientKind, Interface, Lane, Parameter, Signature};
use crate::ir::source_map::{Location, SourceMap};
use crate::limits;
use crate::types::Scalar;

/// Derives the backward operator of `forward`, and its partial variant if it has one. The `grad` option is at `location`.
pub(crate) fn derive_backward(
    forward: &Interface,
    forward_body: &Body,
    location: Location,
    library: &Library,
    source_map: &SourceMap,
) -> Result<Vec<(Interface, Body)>, Diagnostic<Location>> {
    let reject = |message: String, hint: &str| Err(Diagnostic::new(location, message).with_hint(hint));
    let has_gradient = |types: &[Scalar]| types.iter().any(|ty| ty.has_gradient());
    let signatures = forward.signatures.iter().filter(|it| has_gradient(&it.inputs) && has_gradient(&it.outputs));
    let signatures = signatures.collect_vec();
    if signatures.is_empty() {
        let hint = "a gradient needs an input and an output that are floats or complex";
        return reject(format!("`{}` has no gradient", forward.name), hint);
    }
    let list_differentiable_lanes = |get_types: fn(&Signature) -> &[Scalar]| {
        let is_differentiable = |&lane: &usize| signatures.iter().any(|it| get_types(it)[lane].has_gradient());
        (0..get_types(signatures[0]).len()).filter(is_differentiable).collect_vec()
    };
    let of_outputs = list_differentiable_lanes(|signature| &signature.outputs);
    let arguments = chain!(
        of_outputs.iter().copied().map(ArgumentSource::OutputGradient),
        (0..forward.inputs.len()).map(ArgumentSource::Input),
        (0..forward.attributes.len()).map(ArgumentSource::Attribute),
    );
    let gradient = Gradient {
        forward: forward.name.clone(),
        kind: GradientKind::Derived,
        arguments: arguments.collect(),
        of_outputs,
        of_inputs: list_differentiable_lanes(|signature| &signature.inputs),
    };
    let mut backward = derive_lanes(forward, &gradient);
    if backward.inputs.len() > limits::LANES {
        let message =
            format!("the gradient would have {} inputs, and {} is the limit", backward.inputs.len(), limits::LANES);
        return reject(message, "it takes every input and the gradient of every output; split the operator");
    }

    let mut forward_graphs = IndexSet::new();
    for signature in signatures {
        // A lane that is an integer only in this signature keeps its position, and has a gradient of zero.
        let get_gradient_types = |lanes: &[usize], types: &[Scalar]| {
            lanes.iter().map(|&lane| if types[lane].has_gradient() { types[lane] } else { Scalar::F32 }).collect_vec()
        };
        backward.signatures.push(Signature {
            dtype: signature.dtype,
            inputs: [get_gradient_types(&gradient.of_outputs, &signature.outputs), signature.inputs.clone()].concat(),
            outputs: get_gradient_types(&gradient.of_inputs, &signature.inputs),
            graph_index: forward_graphs.insert_full(signature.graph_index).0,
        });
    }
    if !backward.signatures.iter().map(|signature| &signature.inputs).all_unique() {
        let message = "the inputs of the gradient do not tell which of the `dtypes` an output has";
        return reject(message.into(), "compute the output that has no gradient in an operator of its own");
    }
    // The type of an optional lane with its own `dtypes` is unknown when the lane is absent.
    while let Some(output) = backward.find_undetermined_output() {
        backward.signatures.iter_mut().for_each(|signature| signature.outputs[output] = Scalar::F32);
    }
    if backward.has_packed_outputs && !backward.can_pack_outputs() {
        let message = "the gradients of these inputs differ in type, so they cannot be packed";
        return reject(message.into(), "give the inputs one type, or drop `packed_outputs`");
    }

    // The declared slot counts describe only the forward kernel.
    let CodegenOptions { interleave, tolerance, budget_kib, .. } = forward_body.options;
    let options = CodegenOptions { interleave, tolerance, budget_kib, ..CodegenOptions::default() };
    let derive_body = |backward: Interface| {
        let differentiate = |&index: &usize| {
            let builder = GraphBuilder::new(library, source_map, location);
            reverse::differentiate_graph(&forward_body.graphs[index], &gradient, &backward, library, builder)
        };
        let graphs = forward_graphs.iter().map(differentiate).try_collect()?;
        Ok((backward, Body { graphs, options: options.clone(), location }))
    };
    let partial = derive_partial(&backward, &gradient);
    [backward].into_iter().chain(partial).map(derive_body).collect()
}

/// The variant of `backward` whose output gradients are optional, if a caller can have only some of them.
///
/// A zero cannot stand for an absent gradient, because its product with an infinite slope is NaN. The variant is a
/// separate operator so that its branches do not slow down the usual call.
fn derive_partial(backward: &Interface, gradient: &Gradient) -> Option<Interface> {
    let incoming_count = gradient.of_outputs.len();
    let mut partial = Interface {
        name: format!("{}_partial", backward.name),
        doc: format!("The gradients of the inputs of `{}`, from those of some of its outputs.", gradient.forward),
        gradient: Some(Gradient { kind: GradientKind::Partial, ..gradient.clone() }),
        ..backward.clone()
    };
    partial.inputs[..incoming_count].iter_mut().for_each(|lane| lane.optional = true);
    // The forward inputs alone must select the graph and the output types.
    let choices = partial.signatures.iter().map(|it| (&it.inputs[incoming_count..], it.graph_index)).unique();
    let is_unambiguous = choices.map(|(types, _)| types).all_unique() && partial.find_undetermined_output().is_none();
    (incoming_count > 1 && !partial.has_packed_outputs && is_unambiguous).then_some(partial)
}

/// The interface of the backward operator, without its signatures.
fn derive_lanes(forward: &Interface, gradient: &Gradient) -> Interface {
    let attribute_names = forward.attributes.iter().map(|attribute| &attribute.name);
    let mut used_names: HashSet<_> =
        forward.inputs.iter().map(|lane| &lane.name).chain(attribute_names).cloned().collect();
    let mut add_lane = |mut name: String, optional| {
        while !used_names.insert(name.clone()) {
            name.push('_');
        }
        Lane { name, optional, in_place: None }
    };
    let outputs =
        gradient.of_inputs.iter().map(|&input| add_lane(format!("grad_{}", forward.inputs[input].name), false));
    let outputs = outputs.collect();
    let incoming = gradient.of_outputs.iter().map(|&output| {
        let lane = &forward.outputs[output];
        add_lane(lane.get_output_gradient_name(), lane.optional)
    });
    let inputs = incoming.chain(forward.inputs.iter().map(|lane| Lane { in_place: None, ..lane.clone() })).collect();
    let incoming_count = gradient.of_outputs.len();
    let forward_parameters = forward.parameters.iter().map(|&parameter| match parameter {
        Parameter::Input(lane) => Parameter::Input(incoming_count + lane),
        attribute => attribute,
    });
    Interface {
        name: format!("{}_grad", forward.name),
        doc: format!("The gradients of the inputs of `{}`, from those of its outputs.", forward.name),
        inputs,
        outputs,
        parameters: (0..incoming_count).map(Parameter::Input).chain(forward_parameters).collect(),
        signatures: Vec::new(),
        gradient: Some(gradient.clone()),
        ..forward.clone()
    }
}
