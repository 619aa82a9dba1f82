//! The host statements that compute a body's scalars from the attributes.

use itertools::Itertools;
use ogdsl_compiler::Scalar;
use ogdsl_compiler::abi::names::Namer;
use ogdsl_compiler::ir::chain::{Comparison, MachineType, NarrowFloat, Primitive};
use ogdsl_compiler::ir::interface::Interface;
use ogdsl_compiler::ir::kernel::{HostProgram, HostValue, HostValueId};

use super::syntax::{append_library_calls, format_float, format_int, get_scalar_type, reinterpret_scalar};
use super::tiling::name_scalar_fields;

/// Returns statements that read the variables `attributes`, and write the fields of `member` in the tiling data.
pub(super) fn render_scalars(
    interface: &Interface,
    host: &HostProgram,
    attributes: &[String],
    member: &str,
    mut namer: Namer,
) -> Vec<String> {
    let read_value = |names: &[String], id: HostValueId, ty: MachineType| match (host.values[id].primitive, ty) {
        (Primitive::Constant(bits), MachineType::Float) => format_float(bits),
        (Primitive::Constant(bits), MachineType::Int) => format_int(bits),
        (Primitive::Constant(bit), MachineType::Mask) => (bit != 0).to_string(),
        _ => reinterpret_scalar(&names[id.index()], host.values[id].ty, ty),
    };
    let (mut statements, mut names) = (Vec::new(), Vec::new());
    for &HostValue { primitive, ty, ref operands, ref label } in &host.values {
        let expression = match primitive {
            Primitive::Constant(_) => {
                names.push(String::new());
                continue;
            }
            Primitive::Attribute { index, .. } if interface.attributes[index].ty != Scalar::I64 => {
                names.push(attributes[index].clone());
                continue;
            }
            Primitive::Attribute { index, plane } => {
                format!("static_cast<int32_t>({}{})", attributes[index], ["", " >> 32"][plane])
            }
            Primitive::Present(lane) => format!("problem.inputShapes[{lane}] != nullptr"),
            _ => {
                let read_operand = |(position, &id)| read_value(&names, id, primitive.get_operand_type(ty, position));
                format_expression(primitive, ty, &operands.iter().enumerate().map(read_operand).collect_vec())
            }
        };
        let name = namer.claim_variable(&label.to_string());
        let declaration = format!("const {} {name} = {expression};", get_scalar_type(ty));
        statements.push(append_library_calls(declaration, label.library_calls.as_deref()));
        names.push(name);
    }
    for (id, field) in name_scalar_fields(host) {
        statements.push(format!("tiling->{member}.{field} = {};", read_value(&names, id, host.values[id].ty)));
    }
    statements
}

fn format_expression(primitive: Primitive, ty: MachineType, operands: &[String]) -> String {
    use MachineType::{Int, Mask};
    let (a, b) = (&operands[0], operands.get(1).map_or("", String::as_str));
    let infix = |symbol: &str| format!("{a} {symbol} {b}");
    let wrapping = |symbol: &str| format!("static_cast<int32_t>(ToUnsigned({a}) {symbol} {b})");
    let call = |function: &str| format!("{function}({})", operands.join(", "));
    match (primitive, ty) {
        (Primitive::Add, Int) => wrapping("+"),
        (Primitive::Sub, Int) => wrapping("-"),
        (Primitive::Mul, Int) => wrapping("*"),
        (Primitive::ShiftLeft, _) => wrapping("<<"),
        (Primitive::ShiftRight { signed: false }, _) => wrapping(">>"),
        (Primitive::ShiftRight { signed: true }, _) => infix(">>"),
        (Primitive::Max, Int) => call("std::max<int32_t>"),
        (Primitive::Min, Int) => call("std::min<int32_t>"),
        (Primitive::Add, _) => infix("+"),
        (Primitive::Sub, _) => infix("-"),
        (Primitive::Mul, _) => call("Mul"),
        (Primitive::Div, _) => infix("/"),
        (Primitive::Max, _) => call("Max"),
        (Primitive::Min, _) => call("Min"),
        (Primitive::Abs, _) => call("std::fabs"),
        (Primitive::Sqrt, _) => call("std::sqrt"),
        (Primitive::Exp, _) => call("Exp"),
        (Primitive::Ln, _) => call("Ln"),
        (Primitive::And, Mask) => infix("&&"),
        (Primitive::Or, Mask) => infix("||"),
        (Primitive::Not, Mask) => format!("!{a}"),
        (Primitive::And, _) => infix("&"),
        (Primitive::Or, _) => infix("|"),
        (Primitive::Not, _) => format!("~{a}"),
        (Primitive::Round(rounding), _) => call(&format!("std::{rounding}")),
        (Primitive::ToInt(rounding), _) => format!("ToInt(std::{rounding}({a}))"),
        (Primitive::ToFloat, _) => call("static_cast<float>"),
        (Primitive::RoundTo(NarrowFloat::F16), _) => call("RoundToHalf"),
        (Primitive::RoundTo(NarrowFloat::Bf16), _) => call("RoundToBfloat16"),
        (Primitive::Compare(Comparison::Equal, _), _) => infix("=="),
        (Primitive::Compare(Comparison::Less, _), _) => infix("<"),
        (Primitive::Compare(Comparison::LessOrEqual, _), _) => infix("<="),
        (Primitive::Select, _) => format!("{a} ? {b} : {}", operands[2]),
        (
            Primitive::Constant(_)
            | Primitive::Input { .. }
            | Primitive::Present(_)
            | Primitive::Attribute { .. }
            | Primitive::Convert { .. }
            | Primitive::CallSlowPath { .. }
            | Primitive::SlowPathResult(_),
            _,
        ) => unreachable!("{primitive:?} is not computed from scalars"),
    }
}
