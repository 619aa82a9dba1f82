//! The variants of library functions as kernels: their cycles in docs/variants.md, and their bits on the emulator.

use itertools::{Itertools, iproduct};
use ogdsl::Compiled;
use ogdsl::compiler::Library;
use ogdsl::compiler::driver::check_module;
use ogdsl::compiler::ir::expr::Operation;
use ogdsl::compiler::ir::kernel::StatementKind;
use ogdsl::emulate::EmulatedOperator;
use ogdsl::math::{VARIANTS, Variant, approximate};
use ogdsl::prelude::Complex32;

use crate::values::{build_f32_tensor, call_operator, read_reals};

/// Compiles `function`, with each call of a method replaced by the variant that `substitutions` names for it.
fn compile_with_variants(function: &str, substitutions: &[(&str, &str)], library: &Library) -> Compiled {
    let module = syn::parse_str(&format!("mod m {{ #[op] pub {function} }}")).unwrap();
    let mut checked =
        check_module(&module, Default::default(), &[function.into()].into(), library).unwrap().operators.remove(0);
    for node in checked.body.graphs.iter_mut().flat_map(|graph| &mut graph.nodes) {
        if let Operation::Method { name, .. } = &mut node.operation
            && let Some((_, variant)) = substitutions.iter().find(|(method, _)| **method == **name)
        {
            *name = format!("approximate::{variant}").into();
        }
    }
    checked.compile(library).unwrap()
}

/// The cycles of an operator that only calls `variant`.
fn count_cycles(variant: &Variant, library: &Library) -> usize {
    // A method with the variant's signature stands in for it.
    let (method, signature, body) = match variant.function {
        "hypot" | "log" | "powf" => ("hypot", "(x: f32, y: f32) -> f32", "x.hypot(y)"),
        "powi" => ("powi", "(x: f32, n: i32) -> f32", "x.powi(n)"),
        "sin_cos" => ("sin_cos", "(x: f32) -> (f32, f32)", "x.sin_cos()"),
        "cis" => ("cis", "(x: f32) -> Complex32", "Complex32::cis(x)"),
        "exp" => ("exp", "(a: Complex32) -> Complex32", "a.exp()"),
        "from_polar" => ("from_polar", "(x: f32, y: f32) -> Complex32", "Complex32::from_polar(x, y)"),
        _ => ("tanh", "(x: f32) -> f32", "x.tanh()"),
    };
    let function = format!("fn evaluate{signature} {{ {body} }}");
    let Compiled { kernel, target, .. } = compile_with_variants(&function, &[(method, variant.name)], library);
    let statements = kernel.bodies[0].statements.iter();
    let cycles = statements.map(|statement| match &statement.kind {
        StatementKind::Vector(instruction) => (target.get_repeat_cycles)(instruction.opcode),
        StatementKind::CallSlowPath { .. } => target.slow_path_test_cost.repeat_cycles,
        _ => 0,
    });
    cycles.sum()
}

#[test]
fn documentation_lists_the_cycles_of_each_variant() {
    let (library, page) = (Library::default(), include_str!("../../docs/variants.md"));
    let find_mismatch = |variant: &Variant| {
        let row = page.lines().find_map(|row| row.strip_prefix(&format!("| `{}` | ", variant.name)));
        let cycles = count_cycles(variant, &library).to_string();
        (row.and_then(|row| row.split(" | ").nth(1)) != Some(&cycles)).then_some((variant.name, cycles))
    };
    assert_eq!(VARIANTS.iter().filter_map(find_mismatch).collect_vec(), [], "docs/variants.md is stale");
}

/// The bounds are established natively, so they hold for a kernel only if it computes the same bits.
#[test]
fn kernels_give_the_native_bits_on_fast_and_slow_paths() {
    let function = "fn evaluate(x: f32, y: f32) -> (f32, f32, f32, f32, f32, f32) {
        let (polar, power) = (Complex32::from_polar(x, y), Complex32::new(x, y).exp());
        (x.powf(y), x.powi(y as i32), x.tanh(), polar.re, polar.im, power.im)
    }";
    let substitutions = [
        ("powf", "powf_medium"),
        ("powi", "powi_medium"),
        ("tanh", "tanh_medium"),
        ("from_polar", "from_polar_fine"),
        ("exp", "complex_exp_fine"),
    ];
    let operator =
        EmulatedOperator::new(&compile_with_variants(function, &substitutions, &Library::default())).unwrap();
    let magnitudes = [0.0, 1e-40, 0.003, 1.0, 1.5707964, 3.0, 88.9, 5499.0, 1e20, f32::INFINITY, f32::NAN];
    let operands = magnitudes.into_iter().flat_map(|magnitude| [magnitude, -magnitude]);
    let points = iproduct!(operands.clone(), operands).collect_vec();
    let (x, y): (Vec<_>, Vec<_>) = points.iter().map(|&(x, y)| (f64::from(x), f64::from(y))).unzip();
    let outputs = call_operator(&operator, &[("x", &build_f32_tensor(&x)), ("y", &build_f32_tensor(&y))], &[], None);
    let outputs = outputs.iter().map(read_reals).collect_vec();
    for (index, &(x, y)) in points.iter().enumerate() {
        let (polar, power) = (approximate::from_polar_fine(x, y), approximate::complex_exp_fine(Complex32::new(x, y)));
        let (powf, powi) = (approximate::powf_medium(x, y), approximate::powi_medium(x, y as i32));
        let expected = [powf, powi, approximate::tanh_medium(x), polar.re, polar.im, power.im];
        let actual = outputs.iter().map(|output| output[index] as f32).collect_vec();
        // Debug output distinguishes all floats except NaNs.
        assert_eq!(format!("{actual:?}"), format!("{expected:?}"), "x = {x}, y = {y}");
    }
}
