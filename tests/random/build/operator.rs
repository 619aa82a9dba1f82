//! Packs random programs into one operator, each as an output, so that they share a C++ build.

use std::ops::Range;

use rand::prelude::*;

use crate::grammar::{Form, Type};
use crate::program::{Program, TYPES, Variable, choose_one, generate_literal};

/// What `T` may be stored as, and what it then computes as.
const NUMBERS: [(Type, Type); 8] = [
    ("f32", "f32"),
    ("f16", "f32"),
    ("bf16", "f32"),
    ("i8", "i8"),
    ("u8", "u8"),
    ("i16", "i16"),
    ("i32", "i32"),
    ("i64", "i64"),
];

struct Parameter {
    variable: Variable,
    /// `#[attr]` or `#[dtypes]`, or nothing.
    annotation: String,
    is_written: bool,
}

/// One operator, as text.
pub struct Operator {
    /// Its functions, with each of ogdsl's attributes on a line of its own.
    pub items: String,
    /// A closure that calls it, in its last signature, on one element's inputs and attributes.
    pub call: String,
}

/// Writes the operator `random`, from the programs with these numbers.
pub fn generate_operator(programs: Range<u64>, forms: &[Form], rng: &mut StdRng) -> Operator {
    let parameters = generate_parameters(programs.clone().count(), rng);
    let list = |item: &dyn Fn(&Parameter) -> String| parameters.iter().map(item).collect::<Vec<_>>().join(", ");
    let by_value = list(&|it| format!("mut {}: {}", it.variable.name, it.format_type()));
    let arguments = list(&|it| format!("{}{}", if it.is_written { "*" } else { "" }, it.variable.name));

    let written: Vec<_> = parameters.iter().filter(|it| it.is_written).map(|it| &it.variable).collect();
    let (mut items, mut body, mut names, mut types) = (String::new(), String::new(), Vec::new(), Vec::new());
    for (position, number) in programs.enumerate() {
        let (result, target) = match written.get(position) {
            Some(lane) => (lane.ty, format!("*{}", lane.name)),
            None => {
                names.push(format!("p{number}"));
                types.push(choose_lane_type(rng));
                (types[types.len() - 1], format!("let p{number}"))
            }
        };
        let (scope, depth) =
            (parameters.iter().map(|it| it.variable.clone()).collect(), choose_one(rng, &[2, 3, 3, 4]));
        let block = Program { rng, forms, scope, result }.generate_block(result, depth);
        items += &format!("fn program{number}<T: Number>({by_value}) -> {result} {{\n    {block}\n}}\n\n");
        body += &format!("    {target} = program{number}({arguments});\n");
    }

    let ((stored, computed), (other, _)) = (choose_one(rng, &NUMBERS), choose_one(rng, &NUMBERS));
    let dtypes = if other == stored || rng.random() { stored.into() } else { format!("{other}, {stored}") };
    let interleave = if rng.random_range(0..4) == 0 { ", interleave = \"gather\"" } else { "" };
    let declared = list(&|it| {
        format!(
            "\n{}\n{}: {}{}",
            it.annotation,
            it.variable.name,
            if it.is_written { "&mut " } else { "" },
            it.format_type()
        )
    });
    let (returned, types) = (names.join(", "), types.join(", "));
    items += &format!("#[op(dtypes({dtypes}){interleave})]\n");
    items += &format!("pub fn random<T: Number>({declared}) -> ({types},) {{\n{body}    ({returned},)\n}}\n");

    let mut call = format!("|values| {{\ntype T = {computed};\n");
    for (index, it) in parameters.iter().enumerate() {
        call += &format!("let mut {}: {} = Argument::new(values[{index}]);\n", it.variable.name, it.format_type());
    }
    let passed = list(&|it| format!("{}{}", if it.is_written { "&mut " } else { "" }, it.variable.name));
    let outputs = names.iter().chain(written.iter().map(|lane| &lane.name)).map(|name| format!("{name}.into(), "));
    call += &format!("let ({returned},) = random({passed});\nvec![{}]\n}}", outputs.collect::<String>());
    Operator { items, call }
}

/// The lanes, of which the first is a plain `T`, and then the attributes.
fn generate_parameters(programs: usize, rng: &mut StdRng) -> Vec<Parameter> {
    // At least one program is left for the returned value.
    let (mut parameters, mut max_written_count) = (Vec::new(), programs - 1);
    for lane in 0..rng.random_range(programs.min(4)..=8) {
        let (ty, role) = if lane == 0 { ("T", 2) } else { (choose_lane_type(rng), rng.random_range(0..6)) };
        let is_written = role == 0 && max_written_count > 0;
        max_written_count -= usize::from(is_written);
        let annotation = match (ty, rng.random_range(0..8)) {
            ("f32", 0 | 1) => format!("#[dtypes({})]", choose_one(rng, &["f16", "bf16"])),
            ("f32" | "i32" | "i64", 2) if !is_written => {
                format!("#[dtypes({})]", choose_one(rng, &["i8", "u8", "i16"]))
            }
            _ => String::new(),
        };
        let variable = Variable { name: format!("x{lane}"), ty, is_optional: role == 1 };
        parameters.push(Parameter { variable, annotation, is_written });
    }
    for attribute in 0..rng.random_range(0..=4) {
        let ty = choose_one(rng, &["f32", "f32", "i32", "i64", "bool", "Mode"]);
        let annotation =
            if rng.random() { "#[attr]".into() } else { format!("#[attr(default = {})]", generate_literal(ty, rng)) };
        let variable = Variable { name: format!("s{attribute}"), ty, is_optional: false };
        parameters.push(Parameter { variable, annotation, is_written: false });
    }
    parameters
}

/// No tensor holds a `u32`, which is the last of the types.
fn choose_lane_type(rng: &mut StdRng) -> Type {
    choose_one(rng, &TYPES[..TYPES.len() - 1])
}

impl Parameter {
    fn format_type(&self) -> String {
        if self.variable.is_optional { format!("Option<{}>", self.variable.ty) } else { self.variable.ty.into() }
    }
}
