//! One operator's module: its function, its formulas and its registration.

use std::collections::BTreeSet;

use askama::Template;
use indexmap::IndexSet;
use itertools::Itertools;
use ogdsl_compiler::ir::interface::{Attribute, Gradient, Interface, Lane, Parameter};

use super::formula;
use super::gradient::format_gradient;
use super::syntax::{
    Namer, format_docstring, format_list, format_literal, format_string, get_builtin_type_name, get_dtype_name,
};
use crate::Compiled;
use crate::emit::text;

#[derive(Template)]
#[template(path = "operator.py.j2")]
struct Module {
    origin: String,
    has_enum: bool,
    uses_torch: bool,
    /// The runtime modules that the formulas call.
    libraries: BTreeSet<&'static str>,
    has_attributes: bool,
    header: String,
    doc: String,
    call: String,
    /// The header and the body of each distinct formula.
    formulas: Vec<(String, String)>,
    result: String,
    fields: Vec<String>,
    gradient: Option<String>,
}

pub(super) fn render_module(
    compiled: &Compiled,
    function: &str,
    backward_operators: &[(&Compiled, &Gradient)],
) -> String {
    let operator = &compiled.interface;
    let mut names = Namer::default();
    let dtype_parameter = operator.find_undetermined_output().map(|_| names.claim_name("dtype"));
    let inputs = operator.inputs.iter().map(|lane| names.claim_name(&lane.name)).collect_vec();
    let attributes = operator.attributes.iter().map(|attribute| names.claim_name(&attribute.name)).collect_vec();
    let claim_flag =
        |lane: &Lane| if lane.optional { names.claim_name(&format!("has_{}", lane.name)) } else { String::new() };
    let flags = operator.inputs.iter().map(claim_flag).collect_vec();
    let scope = formula::Scope { inputs: &inputs, attributes: &attributes, presence_flags: &flags, names };

    let (mut bodies, mut libraries) = (IndexSet::new(), BTreeSet::new());
    let add_body = |graph| bodies.insert_full(formula::format_body(graph, &scope, &mut libraries)).0;
    let body_indices = compiled.body.graphs.iter().map(add_body).collect_vec();
    let tensors = [&inputs, &attributes, &flags].into_iter().flatten().filter(|name| !name.is_empty());
    let tensors = tensors.map(|name| format!("{name}: Tensor")).collect_vec();
    let add_header =
        |(index, body)| (format_list(0, &format!("def _formula_{index}("), &tensors, ") -> list[Tensor]:"), body);

    let returned = operator.outputs.iter().filter(|lane| lane.in_place.is_none()).collect_vec();
    let result = match returned.len() {
        0 => "None".into(),
        count if count == 1 || operator.has_packed_outputs => "Tensor".into(),
        count @ ..=6 => format!("tuple[{}]", vec!["Tensor"; count].join(", ")),
        _ => "tuple[Tensor, ...]".into(),
    };
    let arguments = inputs.iter().chain(&attributes).chain(&dtype_parameter).cloned().collect_vec();
    Module {
        origin: text::format_origin(operator),
        has_enum: operator.attributes.iter().any(|attribute| !attribute.variants.is_empty()),
        uses_torch: arguments.len() > inputs.len() || bodies.iter().any(|body| body.contains("torch.")),
        libraries,
        has_attributes: !attributes.is_empty(),
        header: format_list(
            0,
            &format!("def {function}("),
            &format_parameters(operator, &scope),
            &format!(") -> {result}:"),
        ),
        doc: format_docstring(&format_documentation(operator, &inputs)),
        call: format_list(4, "return _operator(", &arguments, ")"),
        formulas: bodies.into_iter().enumerate().map(add_header).collect(),
        fields: format_definition_fields(compiled, function, &scope, &returned, &body_indices),
        result,
        gradient: format_gradient(backward_operators),
    }
    .to_string()
}

/// The function's parameters, in the author's order.
fn format_parameters(operator: &Interface, scope: &formula::Scope) -> Vec<String> {
    let is_required = |parameter: &Parameter| match *parameter {
        Parameter::Input(index) => !operator.inputs[index].optional,
        Parameter::Attribute(index) => operator.attributes[index].default.is_none(),
    };
    let last_required = operator.parameters.iter().rposition(is_required);
    let mut parameters: Vec<String> = Vec::new();
    let (mut has_default, mut is_keyword_only) = (false, false);
    for (position, parameter) in operator.parameters.iter().enumerate() {
        let (declared, default) = match *parameter {
            Parameter::Input(index) if operator.inputs[index].optional => (
                format!("{}: Tensor | None", scope.inputs[index]),
                (Some(position) > last_required).then(|| "None".into()),
            ),
            Parameter::Input(index) => (format!("{}: Tensor", scope.inputs[index]), None),
            Parameter::Attribute(index) => {
                let attribute = &operator.attributes[index];
                (format!("{}: {}", scope.attributes[index], format_annotation(attribute)), format_default(attribute))
            }
        };
        // Only a keyword can be required after a parameter that has a default.
        if has_default && default.is_none() && !std::mem::replace(&mut is_keyword_only, true) {
            parameters.push("*".into());
        }
        has_default |= default.is_some();
        parameters.push([declared].into_iter().chain(default).join(" = "));
    }
    if operator.find_undetermined_output().is_some() {
        parameters.extend((!is_keyword_only).then(|| "*".into()));
        parameters.push("dtype: torch.dtype | None = None".into());
    }
    parameters
}

fn format_annotation(attribute: &Attribute) -> String {
    match &attribute.variants[..] {
        [] => get_builtin_type_name(attribute.ty).into(),
        variants => format!("Literal[{}]", variants.iter().map(|variant| format_string(&variant.keyword)).join(", ")),
    }
}

fn format_default(attribute: &Attribute) -> Option<String> {
    attribute.default.map(|value| {
        attribute.find_variant(value).map_or_else(|| format_literal(value), |variant| format_string(&variant.keyword))
    })
}

/// The author's doc comment, and the types of each tensor.
fn format_documentation(operator: &Interface, inputs: &[String]) -> String {
    let format_entry = |name: &str, types: &mut dyn Iterator<Item = _>, note: &str| {
        format!("\n    {name}: {}{note}", types.unique().map(get_dtype_name).join(", "))
    };
    let mut text = format!("{}\n\nInputs, which broadcast:", operator.doc.trim());
    for (index, lane) in operator.inputs.iter().enumerate() {
        let note = if lane.in_place.is_some() { "; written in place" } else { "" };
        text += &format_entry(
            &inputs[index],
            &mut operator.signatures.iter().map(|signature| signature.inputs[index]),
            note,
        );
    }
    for (index, lane) in operator.outputs.iter().enumerate().filter(|(_, lane)| lane.in_place.is_none()) {
        if index == 0 {
            let packed = if operator.has_packed_outputs { ", as the rows of one tensor" } else { "" };
            text += &format!("\n\nReturns{packed}:");
        }
        let note = if operator.find_undetermined_output() == Some(index) { "; selected by `dtype`" } else { "" };
        text +=
            &format_entry(&lane.name, &mut operator.signatures.iter().map(|signature| signature.outputs[index]), note);
    }
    text
}

/// The arguments of the `Definition`.
fn format_definition_fields(
    Compiled { interface: operator, abi, .. }: &Compiled,
    function: &str,
    scope: &formula::Scope,
    returned: &[&Lane],
    body_indices: &[usize],
) -> Vec<String> {
    let format_lane = |((name, lane), port): ((&String, &Lane), &String)| {
        let optional = if lane.optional { ", optional=True" } else { "" };
        let in_place = if lane.in_place.is_some() { ", in_place=True" } else { "" };
        format!("Lane({}, {}{optional}{in_place})", format_string(name), format_string(port))
    };
    let format_attribute = |((name, attribute), port): ((&String, &Attribute), &String)| {
        let variants = attribute
            .variants
            .iter()
            .map(|variant| format!("{}: {}", format_string(&variant.keyword), variant.value))
            .join(", ");
        let parts = [format_string(name), format_string(port), format!("torch.{}", get_dtype_name(attribute.ty))];
        let variants = (!variants.is_empty()).then(|| format!("variants={{{variants}}}"));
        format_list(
            12,
            "Attribute(",
            &parts.into_iter().chain(format_default(attribute)).chain(variants).collect_vec(),
            ")",
        )
    };
    let signatures = operator.signatures.iter().map(|signature| {
        let [inputs, outputs] =
            [&signature.inputs, &signature.outputs].map(|types| types.iter().copied().map(get_dtype_name).join(" "));
        format!("\"{inputs} -> {outputs}\": _formula_{}", body_indices[signature.graph_index])
    });
    let format_field = |name: &str, items: Vec<String>| format_list(8, &format!("{name}=["), &items, "],");
    let attributes =
        scope.attributes.iter().zip(&operator.attributes).zip(&abi.attribute_ports).map(format_attribute).collect_vec();
    [
        format!("name={},", format_string(function)),
        format!("op_type={},", format_string(&abi.op_type)),
        format!("kernel={},", format_string(&abi.kernel_name)),
        format_field(
            "inputs",
            scope.inputs.iter().zip(&operator.inputs).zip(&abi.input_ports).map(format_lane).collect(),
        ),
        format_field(
            "returned_outputs",
            returned.iter().map(|&lane| (&lane.name, lane)).zip(&abi.output_ports).map(format_lane).collect(),
        ),
        format_list(8, "formulas={", &signatures.unique().collect_vec(), "},"),
    ]
    .into_iter()
    .chain((!attributes.is_empty()).then(|| format_field("attributes", attributes)))
    .chain(operator.has_packed_outputs.then(|| "packed=True,".into()))
    .chain(operator.find_undetermined_output().map(|output| format!("dtype_output={output},")))
    .collect()
}
