//! Names, values and users' text as Python, laid out as `ruff format` would.

use std::collections::HashMap;

use itertools::Itertools;
use ogdsl_compiler::{Constant, Scalar};

use crate::emit::text::is_invisible;

/// The maximum line length.
pub(super) const WIDTH: usize = 120;

const KEYWORDS: &str = "False None True and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with yield";

/// The names that an operator's module uses itself. Its other names start with `_`, which no generated identifier does.
const RESERVED: &str = "Attribute Definition Gradient Lane Literal Operator Tensor bool float int list torch tuple";

fn is_keyword(name: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == name)
}

/// Assigns distinct identifiers, which are the author's names wherever Python allows.
#[derive(Clone, Default)]
pub(super) struct Namer {
    /// Each name in use, with the last numeric suffix that was appended to it.
    used_names: HashMap<String, usize>,
}

impl Namer {
    pub fn claim_name(&mut self, preferred_name: &str) -> String {
        // Python normalizes identifiers to NFKC and accepts fewer letters than Rust, so only these ranges are kept.
        let encode_letter = |letter: char| match letter {
            '\0'..='z' | 'À'..='ÿ' | 'Α'..='ω' | '一'..='龥' => letter.to_string(),
            _ => format!("u{:x}", u32::from(letter)),
        };
        let mut base: String = preferred_name.chars().map(encode_letter).collect();
        if base.starts_with('_') {
            base.insert(0, 'v');
        }
        if is_keyword(&base) || RESERVED.split(' ').any(|word| word == base) {
            base.push('_');
        }
        let mut name = base.clone();
        while self.used_names.contains_key(&name) {
            let number = self.used_names.entry(base.clone()).and_modify(|number| *number += 1).or_default();
            name = format!("{base}{number}");
        }
        self.used_names.insert(name.clone(), 1);
        name
    }
}

/// A list between `open` and `close`, indented by `indent` spaces: on one line if it fits, or else one item per line.
pub(super) fn format_list(indent: usize, open: &str, items: &[String], close: &str) -> String {
    let line = format!("{open}{}{close}", items.join(", "));
    if indent + line.len() <= WIDTH && !line.contains('\n') {
        return line;
    }
    let margin = " ".repeat(indent);
    format!("{open}\n{}{margin}{close}", items.iter().map(|item| format!("{margin}    {item},\n")).join(""))
}

/// Escapes backslashes and control characters for a string literal. Quotes are not escaped.
fn escape_text(text: &str) -> String {
    let escape_letter = |letter| match letter {
        '\\' => r"\\".into(),
        _ if is_invisible(letter) => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.to_string(),
    };
    text.chars().map(escape_letter).collect()
}

pub(super) fn format_string(text: &str) -> String {
    format!("\"{}\"", escape_text(text).replace('"', "\\\""))
}

/// The docstring of a function, from at least two lines of text.
pub(super) fn format_docstring(text: &str) -> String {
    let format_line = |line| format!("    {}", escape_text(line).replace(r#"""""#, r#"\"\"\""#)).trim_end().to_owned();
    format!("\"\"\"{}\n    \"\"\"", text.lines().map(format_line).join("\n").trim_start())
}

/// A constant that is not complex.
pub(super) fn format_literal(constant: Constant) -> String {
    match constant.ty {
        Scalar::Bool => if constant.bits != 0 { "True" } else { "False" }.into(),
        ty if ty.is_integer() => constant.bits.to_string(),
        _ => format_float(constant.as_f32()),
    }
}

pub(super) fn format_float(value: f32) -> String {
    let short = format!("{value:?}");
    match () {
        () if value.is_nan() => if value.is_sign_negative() { "-torch.nan" } else { "torch.nan" }.into(),
        () if value.is_infinite() => short.replace("inf", "torch.inf"),
        // Python reads a double, so the digits are rounded twice. PyTorch refuses one beyond the largest float.
        () if short.parse().is_ok_and(|double: f64| double as f32 == value && double.abs() <= f32::MAX.into()) => short,
        () => format!("{:?}", f64::from(value)),
    }
}

/// PyTorch's name for the type that holds a scalar.
pub(in crate::emit) fn get_dtype_name(ty: Scalar) -> &'static str {
    match ty {
        Scalar::F32 => "float32",
        Scalar::F16 => "float16",
        Scalar::Bf16 => "bfloat16",
        Scalar::Complex => "complex64",
        Scalar::Bool => "bool",
        Scalar::I8 => "int8",
        Scalar::U8 => "uint8",
        Scalar::I16 => "int16",
        Scalar::I32 => "int32",
        Scalar::U32 | Scalar::I64 | Scalar::Usize => "int64",
    }
}

/// Python's type for an attribute that is not an enum.
pub(in crate::emit) fn get_builtin_type_name(ty: Scalar) -> &'static str {
    match ty {
        Scalar::F32 => "float",
        Scalar::Bool => "bool",
        _ => "int",
    }
}
