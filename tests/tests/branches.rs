//! Operators with many branches: their kernels grow linearly, and still compute the function.

use ogdsl::compiler::Library;
use ogdsl::compiler::ir::kernel::StatementKind;
use ogdsl::emulate::{Arguments, EmulatedOperator};
use ogdsl::sim::{DType, Options, Tensor};
use ogdsl::{Compiled, emit};

#[ogdsl::ops]
mod deep {
    /// Its predicates are longer than any list of branch conditions in a kernel.
    #[op]
    pub fn dispatch(x: f32, y: f32, #[attr] selector: i32) -> f32 {
        let mut state = x;
        for index in 0..12 {
            if selector == index {
                return state * y;
            }
            if selector % 3 == index % 3 {
                state += 0.25 * x;
            }
            state = state * 1.5 - y;
        }
        state
    }

    /// Returns `2 * x * step`, for the first `step` at which `x * step` exceeds 20.
    #[op(grad)]
    pub fn first_multiple(x: f32) -> f32 {
        let mut multiple = x;
        for _ in 1..40 {
            if multiple > 20.0 {
                return multiple * 2.0;
            }
            multiple += x;
        }
        0.0
    }
}

fn make_tensor(values: &[f32]) -> Tensor {
    Tensor::from_slice(DType::F32, [values.len()], values).unwrap()
}

fn compile_function(options: &str, body: &str) -> Vec<Compiled> {
    let source =
        format!("#[ogdsl::ops] mod m {{ #[op({options})] fn f(x: f32, #[attr] k: i32) -> f32 {{\n{body}\n}} }}");
    ogdsl::compile(&source, &Library::default()).unwrap()
}

#[test]
fn the_output_grows_linearly_with_the_number_of_branches() {
    let write_match = |count| {
        format!(
            "match k {{\n{} _ => x }}",
            (0..count).map(|arm| format!("{arm} => x * {arm}.5 + x,\n")).collect::<String>()
        )
    };
    let write_ifs = |count| format!("let mut y = x; for i in 0..{count} {{\n if k > i {{ y = y * 1.5 + x; }} }} y");
    let write_returns =
        |count| format!("let mut y = x; for _ in 0..{count} {{\n if y > 9.0 {{ return y; }}\n y = y * x + 1.0; }} y");
    let cases: [(&str, &dyn Fn(usize) -> String); 3] = [("", &write_match), ("", &write_ifs), ("grad", &write_returns)];
    for (options, write_body) in cases {
        let [small, medium, large] = [20, 40, 80].map(|count| {
            emit::render_files(&compile_function(options, &write_body(count))).values().map(String::len).sum::<usize>()
        });
        // The second difference is twice the first for linear growth, and four times for quadratic growth.
        assert!(large - medium < (medium - small) * 5 / 2, "{}: {small}, {medium}, {large}", write_body(1));
    }
}

#[test]
fn a_long_match_runs_only_one_arm() {
    let arms: String = (0..30).map(|arm| format!("{arm} => (x + {arm}.5).exp(),\n")).collect();
    let compiled = compile_function("", &format!("match k {{ {arms} _ => -x }}"));
    let instructions =
        compiled[0].kernel.bodies[0].statements.iter().filter(|it| matches!(it.kind, StatementKind::Vector(_)));
    let counts = itertools::Itertools::counts_by(instructions, |statement| statement.branch_conditions.clone());
    assert_eq!((counts.len(), counts.values().max()), (31, Some(&2)));
}

#[test]
fn flattened_branches_compute_the_function() {
    let operator = EmulatedOperator::new(&deep::OPS.compile()[0]).unwrap();
    let xs: Vec<f32> = (0..300u16).map(|index| f32::from(index) / 7.0).collect();
    let (x, scalar) = (make_tensor(&xs), make_tensor(&[0.3]));
    for selector in -1..13 {
        let arguments = Arguments::default().with_input("x", &x).with_input("y", &scalar).with_attribute(
            "selector",
            ogdsl::compiler::Constant { ty: ogdsl::compiler::Scalar::I32, bits: selector.into() },
        );
        let outputs = operator.run_kernel(&arguments, &Options::default()).unwrap().outputs;
        let expected: Vec<_> = xs.iter().map(|&x| deep::dispatch(x, 0.3, selector)).collect();
        assert_eq!(outputs[0].1.to_vec::<f32>(), expected, "selector = {selector}");
    }
}

#[test]
fn the_gradient_of_a_late_return_is_that_of_the_returned_value() {
    let backward = &deep::OPS.compile()[2];
    let xs: Vec<f32> = (-4..100i16).map(|index| f32::from(index) / 4.0).collect();
    let (x, scalar) = (make_tensor(&xs), make_tensor(&[3.0]));
    let arguments = Arguments::default().with_input("grad_out", &scalar).with_input("x", &x);
    let outputs = EmulatedOperator::new(backward).unwrap().run_kernel(&arguments, &Options::default()).unwrap().outputs;
    let differentiate = |&x: &f32| (1..40u8).map(f32::from).find(|step| x * step > 20.0).map_or(0.0, |step| 6.0 * step);
    assert_eq!(outputs[0].1.to_vec::<f32>(), xs.iter().map(differentiate).collect::<Vec<_>>());
}
