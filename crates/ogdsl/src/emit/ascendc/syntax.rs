//! Literals, comments and lists in C++.

use heck::ToUpperCamelCase;
use itertools::Itertools;
use ogdsl_compiler::Scalar;
use ogdsl_compiler::ir::chain::MachineType;
use ogdsl_compiler::ir::interface::Interface;

use crate::emit::text::{format_origin, is_invisible};

/// The columns after which a list continues on the next line.
const LINE_WIDTH: usize = 120;

/// Formats one line of a user's text as a `//` comment, which no character of the text can end or extend.
pub(super) fn format_comment(line: &str) -> String {
    const MAX_LENGTH: usize = 200;
    let shown: String = line.chars().take(MAX_LENGTH).map(|it| if is_invisible(it) { ' ' } else { it }).collect();
    let shown = shown.trim_end();
    // A final backslash, or its trigraph, would join the next line to the comment.
    let needs_ellipsis = line.chars().nth(MAX_LENGTH).is_some() || shown.ends_with('\\') || shown.ends_with("??/");
    format!("// {shown}{}", if needs_ellipsis { " ..." } else { "" }).trim_end().to_owned()
}

/// The comment at the top of an operator's files, with or without its documentation.
pub(super) fn format_file_comment(interface: &Interface, includes_doc: bool) -> String {
    let origin = format_origin(interface);
    let doc = interface.doc.lines().filter(|_| includes_doc);
    let separator = (includes_doc && !interface.doc.is_empty()).then_some("");
    [origin.as_str()].into_iter().chain(separator).chain(doc).map(format_comment).join("\n")
}

/// Appends a comment with the library functions that a statement was inlined from, if there are any.
pub(super) fn append_library_calls(statement: String, library_calls: Option<&str>) -> String {
    match library_calls {
        Some(calls) => format!("{statement} // {calls}"),
        None => statement,
    }
}

/// Formats a Rust identifier as a string literal. It has no quote or backslash, and C++ accepts its other characters.
pub(super) fn quote_identifier(identifier: &str) -> String {
    format!("\"{identifier}\"")
}

/// A `float` with exactly these bits.
pub(super) fn format_float(bits: u32) -> String {
    let value = f32::from_bits(bits);
    if value.is_normal() || value == 0.0 { format!("{value:?}f") } else { format!("FromBits({bits:#010x}u)") }
}

/// An `int32_t` with exactly these bits.
pub(super) fn format_int(bits: u32) -> String {
    match bits.cast_signed() {
        // Its magnitude does not fit `int`, so the negated literal would be a `long`.
        i32::MIN => "(-0x7fffffff - 1)".into(),
        value @ 0x1_0000.. => format!("{value:#x}"),
        value => value.to_string(),
    }
}

/// The C++ type of a scalar.
pub(super) fn get_scalar_type(ty: MachineType) -> &'static str {
    match ty {
        MachineType::Float => "float",
        MachineType::Int => "int32_t",
        MachineType::Mask => "bool",
        MachineType::Half | MachineType::Short | MachineType::Byte => unreachable!("no scalar has the type {ty}"),
    }
}

/// Reads the bits of `expression`, which has the type `from`, as the type `to`.
pub(super) fn reinterpret_scalar(expression: &str, from: MachineType, to: MachineType) -> String {
    match (from, to) {
        (MachineType::Float, MachineType::Int) => format!("ToBits({expression})"),
        (MachineType::Int, MachineType::Float) => format!("FromBits({expression})"),
        _ => expression.to_owned(),
    }
}

/// The constant in `ogdsl_dtypes.h` that describes a storage type.
pub(super) fn format_storage_constant(ty: Scalar) -> String {
    format!("k{}", ty.storage_names().torch.to_upper_camel_case())
}

/// Joins `items` with commas. The list starts at `start_column`, and its further lines are indented by `indent` spaces.
pub(super) fn wrap_list(items: impl IntoIterator<Item = impl ToString>, start_column: usize, indent: usize) -> String {
    let (mut text, mut column) = (String::new(), start_column);
    for (index, item) in items.into_iter().map(|item| item.to_string()).enumerate() {
        if index > 0 && column + item.len() + ", ;".len() > LINE_WIDTH {
            text += &format!(",\n{:indent$}", "");
            column = indent;
        } else if index > 0 {
            text += ", ";
            column += ", ".len();
        }
        text += &item;
        column += item.len();
    }
    text
}
