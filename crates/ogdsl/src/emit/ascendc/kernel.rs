//! An operator's file in `op_kernel`, and the headers of the slow paths that it calls.

use askama::Template;
use heck::ToUpperCamelCase;
use itertools::Itertools;
use ogdsl_compiler::ir::expr::Interleave;
use ogdsl_compiler::ir::interface::Signature;
use ogdsl_compiler::ir::kernel::{KernelBody, SlowPath, StatementKind, UbSlot};
use ogdsl_compiler::{Compiled, Scalar};

use super::compute::{render_compute, render_slow_path_compute};
use super::syntax::{format_comment, format_file_comment, wrap_list};
use super::tiling::needs_broadcasting;
use super::ub_map::describe_ub_map;
use super::variants::{Variant, Variants, find_macro_port, get_port_type, list_required_ports};

#[derive(Template)]
#[template(path = "kernel.cpp.j2")]
struct KernelFile<'a> {
    file_comment: String,
    compiled: &'a Compiled,
    headers: Vec<String>,
    broadcasts: bool,
    /// It is `None` if no lane has 64 bits.
    interleaver: Option<&'a str>,
    classes: Vec<KernelClass<'a>>,
    parameters: String,
    inputs: String,
    outputs: String,
}

/// The class of one variant.
struct KernelClass<'a> {
    name: String,
    /// The preprocessor condition for the builds that contain it, unless all do.
    condition: Option<String>,
    definitions: Vec<ClassDefinition<'a>>,
}

/// The definition of a class for the signatures that share a body.
struct ClassDefinition<'a> {
    /// The preprocessor condition for the builds that contain it, unless all do.
    condition: Option<String>,
    input_types: String,
    output_types: String,
    body: &'a KernelBody,
    ub_map: Vec<String>,
    staggered_inputs: u64,
    compute: String,
}

#[derive(Template)]
#[template(path = "slow_path.h.j2")]
struct SlowPathFile<'a> {
    slow_path: &'a SlowPath,
    class: String,
    compute: String,
}

pub(super) fn render_kernel(compiled: &Compiled) -> String {
    let Compiled { interface, abi, kernel, .. } = compiled;
    let get_output_pointer = |output: usize| {
        let lane = &interface.outputs[output];
        abi.output_ports[output].clone() + if lane.in_place.is_some() && !lane.optional { "_ref" } else { "" }
    };
    let pointers = abi.input_ports.iter().cloned().chain(abi.declared_outputs.iter().copied().map(get_output_pointer));
    let parameters = pointers.chain(["workspace".into(), "tiling".into()]).map(|name| format!("GM_ADDR {name}"));

    let copied_types = interface.signatures.iter().flat_map(|signature| {
        let loaded = signature.inputs.iter().zip(&kernel.loaded_inputs).filter(|(_, is_loaded)| **is_loaded);
        loaded.map(|(ty, _)| ty).chain(&signature.outputs)
    });
    let sizes = copied_types.map(|ty| ty.size()).unique().collect_vec();
    let interleaver = sizes.contains(&8).then_some(match compiled.body.options.interleave {
        Interleave::Gather => ("GatherInterleaver", "gather_interleaver"),
        Interleave::Transpose => ("TransposeInterleaver", "wide_types"),
    });
    let broadcasts = needs_broadcasting(compiled);
    let skeleton_parts = [
        Some(if broadcasts { "broadcast" } else { "elementwise" }),
        sizes.iter().any(|&size| size < 4).then_some("narrow_types"),
        interleaver.map(|(_, header)| header),
    ];
    let headers = skeleton_parts.into_iter().flatten().chain(list_slow_paths(compiled).map(|it| it.name.as_str()));

    let variants = Variants::new(compiled);
    KernelFile {
        file_comment: format_file_comment(interface, true),
        compiled,
        headers: headers.sorted().dedup().map(|name| format!("ogdsl_{name}.h")).collect(),
        broadcasts,
        interleaver: interleaver.map(|(class, _)| class),
        classes: (0..variants.all.len()).map(|variant| describe_class(compiled, &variants, variant)).collect(),
        parameters: wrap_list(parameters, 4, 4),
        inputs: wrap_list(&abi.input_ports, 36, 12),
        outputs: wrap_list((0..interface.outputs.len()).map(get_output_pointer), 37, 12),
    }
    .to_string()
}

fn describe_class<'a>(compiled: &'a Compiled, variants: &Variants, variant: usize) -> KernelClass<'a> {
    let Compiled { interface, abi, kernel, .. } = compiled;
    let Variant { ref types, needs_equal_shapes } = variants.all[variant];
    let (variant_of_signature, body_of_signature) = if needs_equal_shapes {
        (&variants.equal_shape_variant_of_signature, &kernel.equal_shape_body_of_signature)
    } else {
        (&variants.variant_of_signature, &kernel.body_of_signature)
    };
    let own = variant_of_signature.iter().positions(|&other| other == variant);
    let signatures = own.map(|index| (&interface.signatures[index], body_of_signature[index])).collect_vec();
    let (input_count, output_count) = (interface.inputs.len(), interface.outputs.len());
    let format_type = |port| match signatures.iter().map(|(it, _)| get_port_type(it, port)).all_equal_value() {
        _ if kernel.loaded_inputs.get(port) == Some(&false) => "Unused".to_owned(),
        Ok(only) => only.storage_names().ascend_c.to_owned(),
        Err(_) => {
            let port = find_macro_port(interface, port).expect("a variant fixes the types that no macro gives");
            format!("DTYPE_{}", get_macro_suffix(compiled, port))
        }
    };
    let define_class = |index: usize| {
        let body = &kernel.bodies[index];
        let get_bit = |slot: &UbSlot| if let UbSlot::Input { lane, plane: 0 } = slot { 1 << lane } else { 0 };
        let format_lane = |port| {
            let is_unconverted = body.unconverted_lanes.contains(&port);
            if is_unconverted { format!("Unconverted<{}>", format_type(port)) } else { format_type(port) }
        };
        ClassDefinition {
            input_types: wrap_list((0..input_count).map(format_lane), 28, 8),
            output_types: wrap_list((input_count..input_count + output_count).map(format_lane), 29, 8),
            condition: format_condition(compiled, signatures.iter().filter(|it| it.1 == index).map(|it| it.0)),
            body,
            ub_map: describe_ub_map(compiled, body).iter().map(|line| format_comment(line)).collect(),
            staggered_inputs: body.staggered_slots.iter().map(get_bit).sum(),
            compute: render_compute(compiled, index, 2),
        }
    };
    let has_other_types = variants.all.iter().any(|other| other.types != *types);
    let type_suffix = if has_other_types { types.iter().join("_").to_upper_camel_case() } else { String::new() };
    KernelClass {
        name: format!("{}{type_suffix}{}", abi.op_type, if needs_equal_shapes { "EqualShapes" } else { "" }),
        condition: format_condition(compiled, signatures.iter().map(|&(signature, _)| signature)),
        definitions: signatures.iter().map(|&(_, body)| body).unique().map(define_class).collect(),
    }
}

/// The name of a port in CANN's type macros.
fn get_macro_suffix(Compiled { abi, .. }: &Compiled, port: usize) -> String {
    abi.input_ports.get(port).unwrap_or_else(|| &abi.output_ports[port - abi.input_ports.len()]).to_uppercase()
}

/// The preprocessor condition for the builds of the `selected` signatures, or `None` if these are all the builds.
///
/// It tests only as many ports as it needs to exclude the other builds.
fn format_condition<'a>(compiled: &Compiled, selected: impl Iterator<Item = &'a Signature>) -> Option<String> {
    let get_types = |signature, ports: &[usize]| ports.iter().map(|&port| get_port_type(signature, port)).collect_vec();
    let (selected, mut ports) = (selected.collect_vec(), list_required_ports(&compiled.interface).collect_vec());
    let list_selected_types = |ports: &[usize]| {
        selected.iter().map(|signature| get_types(signature, ports)).collect::<indexmap::IndexSet<_>>()
    };
    let selected_builds = list_selected_types(&ports);
    let signatures = compiled.interface.signatures.iter();
    let excluded =
        signatures.filter(|signature| !selected_builds.contains(&get_types(signature, &ports))).collect_vec();
    if excluded.is_empty() {
        return None;
    }
    for port in ports.clone().into_iter().rev() {
        let fewer_ports = ports.iter().copied().filter(|&other| other != port).collect_vec();
        let selected_types = list_selected_types(&fewer_ports);
        if excluded.iter().all(|signature| !selected_types.contains(&get_types(signature, &fewer_ports))) {
            ports = fewer_ports;
        }
    }
    let format_test = |types: Vec<Scalar>| {
        let compare = |(&port, ty): (_, Scalar)| {
            format!("ORIG_DTYPE_{} == {}", get_macro_suffix(compiled, port), ty.storage_names().cann)
        };
        let comparisons = ports.iter().zip(types).map(compare).join(" && ");
        if ports.len() > 1 { format!("({comparisons})") } else { comparisons }
    };
    Some(list_selected_types(&ports).into_iter().map(format_test).join(if ports.len() > 1 {
        " || \\\n    "
    } else {
        " || "
    }))
}

/// The slow path of each call in an operator's kernel.
pub(super) fn list_slow_paths(compiled: &Compiled) -> impl Iterator<Item = &SlowPath> {
    compiled.kernel.bodies.iter().flat_map(|body| {
        body.statements.iter().filter_map(|statement| match statement.kind {
            StatementKind::CallSlowPath { slow_path, .. } => Some(&body.slow_paths[slow_path]),
            _ => None,
        })
    })
}

pub(super) fn render_slow_path(slow_path: &SlowPath) -> String {
    let (class, compute) = (slow_path.name.to_upper_camel_case(), render_slow_path_compute(slow_path));
    SlowPathFile { slow_path, class, compute }.to_string()
}
