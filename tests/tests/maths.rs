//! The maths library on the emulator, and the instruction counts in docs/maths.md.
//!
//! Each function must give the bits of Rust's own, or if it is inexact those of its native build. The errors that
//! `ogdsl-math` measures natively therefore hold for kernels too.

use ogdsl::Compiled;
use ogdsl::check::OperatorUnderTest;
use ogdsl::compiler::Library;
use ogdsl::compiler::ir::kernel::StatementKind;
use ogdsl::explain::Explanation;

const SYMBOLS: [(&str, &str); 15] = [
    ("add", "+"),
    ("sub", "-"),
    ("mul", "*"),
    ("div", "/"),
    ("rem", "%"),
    ("neg", "-"),
    ("not", "!"),
    ("bitand", "&"),
    ("bitor", "|"),
    ("bitxor", "^"),
    ("shl", "<<"),
    ("shr", ">>"),
    ("eq", "=="),
    ("lt", "<"),
    ("le", "<="),
];
const PRELUDE: [&str; 9] = ["erf", "erfc", "rsqrt", "sigmoid", "log_sigmoid", "softplus", "relu", "maximum", "minimum"];
const SIGNED_ONLY: [&str; 6] = ["abs", "signum", "is_positive", "is_negative", "saturating_neg", "saturating_abs"];

/// A public function of the library, as an operator would call it.
struct Call {
    /// What the table calls it.
    name: String,
    /// Each is `name: type`. Equal positions and types have equal names.
    lanes: Vec<String>,
    /// The expression.
    value: String,
    results: String,
}

/// Every function that the library has for a type. `narrow` stands for all integers, since only it lists the primitives too.
fn list_calls(ty: &str) -> Vec<Call> {
    let module = match ty {
        "f32" => "float",
        "Complex32" => "complex",
        _ => "narrow",
    };
    let files = ogdsl::math::SOURCES.iter().filter(|(own, _)| *own == module);
    let call = |line: &str| {
        let (name, rest) = line.strip_prefix("pub fn ")?.split_once('(')?;
        let (parameters, result) = rest.trim_end_matches(" {").split_once(") -> ")?;
        let own = |written| if module == "narrow" && written == "i32" { ty } else { written };
        let mut types: Vec<_> = parameters.split(", ").filter_map(|it| Some(own(it.split_once(": ")?.1))).collect();
        // The last two are the type's bounds.
        types.truncate(types.len() - if module == "narrow" { 2 } else { 0 });
        let is_absent = matches!(name, "wrap" | "from_f32" | "i")
            || if ty.starts_with('u') { SIGNED_ONLY.contains(&name) } else { name == "bit_width" };
        (!is_absent).then(|| Call::new(ty, name, &types, own(result)))
    };
    files.flat_map(|(_, text)| text.lines()).filter_map(call).collect()
}

impl Call {
    fn new(ty: &str, name: &str, parameters: &[&str], result: &str) -> Self {
        // No tensor holds a `u32`, and `as` between it and `i32` costs nothing.
        let stored = |ty: &str| ty.replace("u32", "i32");
        let (mut lanes, mut operands) = (Vec::new(), Vec::new());
        for (position, &own) in parameters.iter().enumerate() {
            let lane = format!("x{position}_{}", stored(own).to_lowercase());
            lanes.push(format!("{lane}: {}", stored(own)));
            operands.push(if own == "u32" { format!("({lane} as u32)") } else { lane });
        }
        let base = name.trim_start_matches("real_").trim_end_matches("_real");
        let symbol = SYMBOLS.iter().find(|(own, _)| *own == base).map(|(_, symbol)| symbol);
        let (name, value) = match (symbol, &operands[..]) {
            (Some(_), [a]) if ty.starts_with('u') && name == "neg" => ("-x".into(), format!("{a}.wrapping_neg()")),
            (Some(symbol), [a]) => (format!("{symbol}x"), format!("{symbol}{a}")),
            (Some(symbol), [a, b]) if name.starts_with("real_") => {
                (format!("f32 {symbol}"), format!("{a} {symbol} {b}"))
            }
            (Some(symbol), [a, b]) if name.ends_with("_real") => (format!("{symbol} f32"), format!("{a} {symbol} {b}")),
            (Some(symbol), [a, b]) => (symbol.to_string(), format!("{a} {symbol} {b}")),
            _ if PRELUDE.contains(&name) => (name.into(), format!("{name}({})", operands.join(", "))),
            _ if parameters[0] == ty => (name.into(), format!("{}.{name}({})", operands[0], operands[1..].join(", "))),
            _ => (name.into(), format!("{ty}::{name}({})", operands.join(", "))),
        };
        let value = if result == "u32" { format!("({value}) as i32") } else { value };
        Self { name, lanes, value, results: stored(result) }
    }
}

/// One operator with the results of all these calls.
fn compile_calls(calls: &[Call], library: &Library) -> Compiled {
    let mut lanes: Vec<_> = calls.iter().flat_map(|call| call.lanes.clone()).collect();
    lanes.sort();
    lanes.dedup();
    let parts = |call: &Call| match call.results.strip_prefix('(') {
        Some(_) => (format!("{0}.0, {0}.1, ", call.value), "f32, f32, ".to_owned()),
        None => (format!("{}, ", call.value), format!("{}, ", call.results)),
    };
    let ((values, types), lanes): ((String, String), _) = (calls.iter().map(parts).unzip(), lanes.join(", "));
    compile_function(&format!("fn all({lanes}) -> ({types}) {{ ({values}) }}"), library)
}

fn compile_function(function: &str, library: &Library) -> Compiled {
    let source = format!("#[ogdsl::ops] mod m {{ use ogdsl::prelude::*; #[op] pub {function} }}");
    ogdsl::compile(&source, library).unwrap_or_else(|errors| panic!("{source}\n{}", errors[0].message)).remove(0)
}

/// Runs the first test case, which has every pair of special values and a sample of the whole domain.
fn check_first_case(compiled: &Compiled) {
    let under_test = OperatorUnderTest::new(compiled);
    if let Err(failure) = under_test.verify_case(&under_test.generate_cases(0)[0]) {
        panic!("{}\n{failure}", compiled.get_source_line(1));
    }
}

macro_rules! define_library_tests {
    ($($test:ident: $type:literal,)*) => {$(
        #[test]
        fn $test() {
            list_calls($type).chunks(40).for_each(|calls| check_first_case(&compile_calls(calls, &Library::default())));
        }
    )*};
}

define_library_tests! {
    f32_functions: "f32",
    complex_functions: "Complex32",
    i8_functions: "i8",
    u8_functions: "u8",
    i16_functions: "i16",
    i32_functions: "i32",
    u32_functions: "u32",
    i64_functions: "i64",
}

#[test]
fn casts_between_all_types() {
    let types = ["f32", "bool", "i8", "u8", "i16", "i32", "i64"];
    let lanes = types.map(|ty| format!("x_{ty}: {ty}")).join(", ");
    let values = types.map(|from| types.map(|to| format!("x_{from}.cast::<{to}>()")).join(", ")).join(", ");
    let results = vec![types.join(", "); types.len()].join(", ");
    check_first_case(&compile_function(
        &format!("fn all({lanes}) -> ({results}) {{ ({values}) }}"),
        &Library::default(),
    ));
}

/// The instructions of an operator that only makes this call, with those of its slow path in brackets.
fn format_instruction_count(call: &Call, library: &Library) -> String {
    let compiled = compile_calls(std::slice::from_ref(call), library);
    let fast_count = Explanation::new(&compiled, &compiled.interface.signatures[0]).vector_instructions();
    let steps = compiled.kernel.bodies[0].slow_paths.iter().flat_map(|slow_path| &slow_path.statements);
    match steps.filter(|step| matches!(step.kind, StatementKind::Vector(_))).count() {
        0 => fast_count.to_string(),
        slow_count => format!("{fast_count} (+{slow_count})"),
    }
}

#[test]
fn the_table_has_every_function_with_its_instructions() {
    let (library, mut mismatches) = (Library::default(), Vec::new());
    let mut unlisted = ["f32", "Complex32", "i8", "i32", "i64"].map(|ty| (ty, list_calls(ty)));
    for row in include_str!("../../docs/maths.md").lines() {
        let [types, names, _, documented, _] = row.trim_start_matches("| ").split(" | ").collect::<Vec<_>>()[..] else {
            continue;
        };
        let mut counts = Vec::new();
        for name in names.replace("\\|", "|").split('`').skip(1).step_by(2) {
            for (_, calls) in unlisted.iter_mut().filter(|(ty, _)| types.split(", ").any(|own| own == *ty)) {
                let position =
                    calls.iter().position(|call| call.name == name).unwrap_or_else(|| panic!("{name} in {row}"));
                counts.push(format_instruction_count(&calls.remove(position), &library));
            }
        }
        if !counts.is_empty() && counts.join(", ") != documented {
            mismatches.push(format!("{types} | {names} takes {}", counts.join(", ")));
        }
    }
    mismatches.extend(
        unlisted.iter().flat_map(|(ty, calls)| calls.iter().map(move |it| format!("{ty} lacks `{}`", it.name))),
    );
    assert!(mismatches.is_empty(), "docs/maths.md is stale:\n{}", mismatches.join("\n"));
}
