//! The files with which CANN builds the operators: each operator's JSON description, and `build.sh`.

use askama::Template;
use ogdsl_compiler::Scalar;
use ogdsl_compiler::abi::names::DTYPE_ATTRIBUTE;
use ogdsl_compiler::ir::interface::{Attribute, Interface, Lane, Signature};
use serde_json::Value;

use super::package_name::Package;
use super::{MARK, python, text};
use crate::Compiled;

#[derive(Template)]
#[template(path = "build.sh.j2")]
struct BuildScript<'a> {
    package: &'a Package,
}

pub(super) fn render_build_script(package: &Package) -> String {
    BuildScript { package }.to_string()
}

/// An operator as msopgen reads it. Each entry is one line of JSON.
#[derive(Template)]
#[template(path = "operator.json.j2")]
struct Description<'a> {
    origin: Value,
    op_type: &'a str,
    inputs: Vec<String>,
    outputs: Vec<String>,
    attributes: Vec<String>,
}

pub(super) fn render_description(Compiled { interface: operator, abi, .. }: &Compiled) -> String {
    let outputs = abi.declared_outputs.iter().map(|&index| {
        render_port(operator, &abi.output_ports[index], &operator.outputs[index], |signature| signature.outputs[index])
    });
    let inputs = operator.inputs.iter().enumerate();
    let dtype_attribute = operator.find_undetermined_output().map(|_| {
        format!(r#"{{"name": "{DTYPE_ATTRIBUTE}", "param_type": "optional", "type": "int", "default_value": 28}}"#)
    });
    Description {
        origin: text::format_origin(operator).into(),
        op_type: &abi.op_type,
        inputs: inputs
            .map(|(index, lane)| render_port(operator, &abi.input_ports[index], lane, |it| it.inputs[index]))
            .collect(),
        outputs: outputs.collect(),
        attributes: operator
            .attributes
            .iter()
            .zip(&abi.attribute_ports)
            .map(render_attribute)
            .chain(dtype_attribute)
            .collect(),
    }
    .to_string()
}

fn render_port(operator: &Interface, name: &str, lane: &Lane, ty: impl Fn(&Signature) -> Scalar) -> String {
    // msopgen would turn `float32` into DT_FLOAT32, which CANN does not have.
    let get_type_name =
        |signature| if ty(signature) == Scalar::F32 { "float" } else { python::get_dtype_name(ty(signature)) };
    let types: Value = operator.signatures.iter().map(get_type_name).collect();
    let formats: Value = operator.signatures.iter().map(|_| "ND").collect();
    format!(
        r#"{{"name": "{name}", "param_type": "{}", "type": {types}, "format": {formats}}}"#,
        get_param_type(lane.optional)
    )
}

fn render_attribute((attribute, name): (&Attribute, &String)) -> String {
    let default = attribute.default.map(|default| match attribute.ty {
        _ if let Some(variant) = attribute.find_variant(default) => variant.keyword.as_str().into(),
        // Null where JSON has no such number.
        Scalar::F32 => serde_json::from_str(&format!("{:?}", default.as_f32())).unwrap_or_default(),
        Scalar::Bool => Value::Bool(default.bits != 0),
        _ => default.bits.into(),
    });
    let ty = if attribute.variants.is_empty() { python::get_builtin_type_name(attribute.ty) } else { "string" };
    let value = default.filter(|value| !value.is_null()).map(|value| format!(r#", "default_value": {value}"#));
    let param_type = get_param_type(attribute.default.is_some());
    format!(r#"{{"name": "{name}", "param_type": "{param_type}", "type": "{ty}"{}}}"#, value.unwrap_or_default())
}

fn get_param_type(is_optional: bool) -> &'static str {
    if is_optional { "optional" } else { "required" }
}
