//! An operator's file in `op_host`: its definition, its inference functions and its tiling function.

use askama::Template;
use itertools::Itertools;
use ogdsl_compiler::abi::get_declared_default;
use ogdsl_compiler::abi::names::{DTYPE_ATTRIBUTE, Namer, PACKED_OUTPUT};
use ogdsl_compiler::ir::interface::{Attribute, Lane};
use ogdsl_compiler::ir::kernel::{BroadcastEdge, EdgeSource, KernelBody};
use ogdsl_compiler::{Compiled, Constant, Scalar};

use super::scalars::render_scalars;
use super::syntax::{format_file_comment, format_int, format_storage_constant, quote_identifier, wrap_list};
use super::tiling::{ScalarMembers, needs_broadcasting};
use super::variants::{Variants, get_port_type};

#[derive(Template)]
#[template(path = "host.cpp.j2")]
struct HostFile<'a> {
    file_comment: String,
    compiled: &'a Compiled,
    broadcasts: bool,
    explains_tiling: bool,
    /// The label and the ports of the inputs, and then those of the outputs.
    port_lists: [(&'a str, Vec<Port<'a>>); 2],
    packed_output_count: usize,
    bodies: Vec<HostBody<'a>>,
    /// The name and the entries of each table that is indexed by signature.
    signature_tables: Vec<(String, String)>,
    /// The expressions for the indices of a call's body and variant. Each is `None` if there is only one.
    body_lookup: Option<String>,
    variant_lookup: Option<String>,
    attributes: Vec<HostAttribute<'a>>,
}

struct Port<'a> {
    name: &'a str,
    lane: String,
    flags: String,
    types: String,
}

struct HostBody<'a> {
    body: &'a KernelBody,
    tile_capacities: String,
    /// The source numbers of each edge's endpoints.
    edges: Vec<(usize, usize)>,
    scalar_statements: Vec<String>,
}

struct HostAttribute<'a> {
    port: &'a str,
    declaration: String,
    read_statement: String,
}

pub(super) fn render_host(compiled: &Compiled, explains_tiling: bool) -> String {
    let Compiled { interface, abi, kernel, .. } = compiled;
    let mut namer = Namer::new(["context", "data", "tiling", "problem", "body", "attributes"]);
    let variables = interface.attributes.iter().map(|attribute| namer.claim_variable(&attribute.name)).collect_vec();
    let members = ScalarMembers::new(compiled);
    let number_source = |source| match source {
        EdgeSource::Input(lane) => lane,
        EdgeSource::Region(region) => interface.inputs.len() + region.index(),
    };
    let number_endpoints =
        |edge: &BroadcastEdge| (number_source(edge.from), number_source(EdgeSource::Region(edge.to)));
    let bodies = kernel.bodies.iter().enumerate().map(|(index, body)| HostBody {
        body,
        tile_capacities: wrap_list(&body.ub.tile_capacities, 30, 12),
        edges: body.edges.iter().map(number_endpoints).collect(),
        scalar_statements: render_scalars(interface, &body.host, &variables, members.get_name(index), namer.clone()),
    });
    let inputs = interface.inputs.iter().zip(&abi.input_ports).enumerate();
    let inputs = inputs.map(|(index, (lane, name))| describe_port(compiled, index, lane, name));
    let outputs = abi.declared_outputs.iter().map(|&output| {
        describe_port(compiled, interface.inputs.len() + output, &interface.outputs[output], &abi.output_ports[output])
    });
    let attributes = itertools::izip!(&interface.attributes, &abi.attribute_ports, &variables);
    let (variants, mut signature_tables) = (Variants::new(compiled), Vec::new());
    let mut add_lookup = |noun: &str, indices: &[usize], equal_shape_indices: &[usize]| {
        let mut add_table = |name: String, entries: &[usize]| {
            signature_tables.push((name.clone(), wrap_list(entries, 18 + name.len(), 4)));
            format!("{name}[problem.signature]")
        };
        let lookup = add_table(format!("k{noun}OfSignature"), indices);
        if equal_shape_indices == indices {
            return lookup;
        }
        let equal_shape_lookup = add_table(format!("kEqualShape{noun}OfSignature"), equal_shape_indices);
        format!("HasEqualShapes(problem) ? {equal_shape_lookup} : {lookup}")
    };
    let body_lookup = (kernel.bodies.len() > 1)
        .then(|| add_lookup("Body", &kernel.body_of_signature, &kernel.equal_shape_body_of_signature));
    let variant_lookup = (variants.all.len() > 1)
        .then(|| add_lookup("Variant", &variants.variant_of_signature, &variants.equal_shape_variant_of_signature));
    HostFile {
        file_comment: format_file_comment(interface, true),
        compiled,
        broadcasts: needs_broadcasting(compiled),
        explains_tiling,
        port_lists: [("inputs", inputs.collect()), ("outputs", outputs.collect())],
        packed_output_count: if interface.has_packed_outputs { interface.outputs.len() } else { 0 },
        bodies: bodies.collect(),
        signature_tables,
        body_lookup,
        variant_lookup,
        attributes: attributes
            .map(|(attribute, port, variable)| describe_attribute(attribute, port, variable))
            .collect(),
    }
    .to_string()
}

impl HostFile<'_> {
    fn computes_scalars(&self) -> bool {
        self.bodies.iter().any(|body| !body.scalar_statements.is_empty())
    }
}

/// `index` counts the inputs and then the outputs.
fn describe_port<'a>(compiled: &Compiled, index: usize, lane: &Lane, name: &'a str) -> Port<'a> {
    let Compiled { interface, kernel, .. } = compiled;
    let flags = [
        Some(if lane.optional { "kOptional" } else { "kRequired" }),
        lane.in_place.map(|_| "kInPlace"),
        (kernel.loaded_inputs.get(index) == Some(&false)).then_some("kShapeOnly"),
    ];
    let is_packed = interface.has_packed_outputs && index >= interface.inputs.len();
    let lane = quote_identifier(if is_packed { PACKED_OUTPUT } else { &lane.name });
    let flags = flags.iter().flatten().join(" | ");
    let types = interface.signatures.iter().map(|signature| format_storage_constant(get_port_type(signature, index)));
    Port { name, types: wrap_list(types, 58 + name.len() + lane.len() + flags.len(), 12), lane, flags }
}

fn describe_attribute<'a>(attribute: &Attribute, port: &'a str, variable: &str) -> HostAttribute<'a> {
    let (cann_type, cpp_type, reader) = match attribute.ty {
        _ if !attribute.variants.is_empty() => ("String", "int32_t", "ReadEnum"),
        Scalar::F32 => ("Float", "float", "ReadFloat"),
        Scalar::Bool => ("Bool", "bool", "ReadBool"),
        Scalar::I32 => ("Int", "int32_t", "ReadInt32"),
        Scalar::I64 => ("Int", "int64_t", "ReadInt64"),
        ty => unreachable!("the front end rejects an attribute of type `{ty}`"),
    };
    let default = get_declared_default(attribute).map(|default @ Constant { ty, bits }| match ty {
        _ if let Some(variant) = attribute.find_variant(default) => quote_identifier(&variant.keyword),
        Scalar::F32 => format!("{:?}f", default.as_f32()),
        Scalar::Bool => (bits != 0).to_string(),
        _ if bits == i64::MIN => "INT64_MIN".into(),
        _ => bits.to_string(),
    });
    let requirement = if default.is_some() { "OPTIONAL" } else { "REQUIRED" };
    let mut variants = (attribute.variants.iter()).map(|variant| {
        format!("{{{}, {}}}", quote_identifier(&variant.keyword), format_int(variant.value.cast_unsigned()))
    });
    let variants = if attribute.variants.is_empty() { String::new() } else { format!(", {{{}}}", variants.join(", ")) };
    let name = quote_identifier(&attribute.name);
    HostAttribute {
        port,
        declaration: format!("AttrType({requirement}).{cann_type}({})", default.unwrap_or_default()),
        read_statement: format!("const {cpp_type} {variable} = attributes.{reader}({name}{variants});"),
    }
}
