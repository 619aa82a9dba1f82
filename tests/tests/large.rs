//! The largest operators: those within the limits of UB and of the tiling data run correctly, and the others are rejected.

use itertools::Itertools;
use ndarray::{ArrayD, IxDyn};
use ogdsl::check::{OperatorUnderTest, TestCase, Value};
use ogdsl::compiler::driver::check_source;
use ogdsl::compiler::{Constant, Diagnostic, Library, limits};
use ogdsl::emulate::{Arguments, EmulatedOperator};
use ogdsl::explain::Explanation;
use ogdsl::sim::{DType, Options, Tensor};
use rand::prelude::*;

use crate::common::compile_operator;

#[ogdsl::ops]
mod ring {
    /// Twelve coupled cells, relaxed ten times. The values stay bounded, so that an error in an early step changes the result.
    #[op]
    #[rustfmt::skip]
    pub fn relax(
        a: f32, b: f32, c: f32, d: f32, e: f32, f: f32, g: f32, h: f32, i: f32, j: f32, k: f32, l: f32,
    ) -> (f32, f32, f32, f32, f32, f32) {
        let mut cells = [a, b, c, d, e, f, g, h, i, j, k, l];
        for _ in 0..10 {
            for n in 0..12 {
                let (next, far) = (cells[(n + 1) % 12], cells[(n + 5) % 12]);
                cells[n] = (cells[n] * 1.5 - next) / (far.abs() + 1.0);
            }
        }
        let [a, b, c, d, e, f, g, h, i, j, k, l] = cells;
        (a + g, b - h, c * i, d + j, e - k, f * l)
    }
}

#[test]
fn twelve_inputs_six_outputs_and_five_hundred_steps() {
    let compiled = compile_operator(ring::OPS, "relax");
    assert!(Explanation::new(&compiled, &compiled.interface.signatures[0]).vector_instructions() >= 500);
    let compute_natively = |row: Vec<Option<Value>>| {
        let [a, b, c, d, e, f, g, h, i, j, k, l] = std::array::from_fn(|lane| f32::from(Value::from(row[lane])));
        <[f32; 6]>::from(ring::relax(a, b, c, d, e, f, g, h, i, j, k, l)).map(Value::from).to_vec()
    };
    let under_test = OperatorUnderTest::new(&compiled);
    for test_case in under_test.generate_cases(0) {
        let outcome = under_test.verify_against(&test_case, &|test_case: &TestCase| {
            test_case.iter_element_inputs().map(compute_natively).collect()
        });
        outcome.unwrap_or_else(|failure| panic!("{failure}"));
    }
}

#[test]
fn an_operator_that_does_not_fit_ub_gets_a_hint() {
    // No term can be dropped before the sum of all is known.
    let make_source = |terms: usize| {
        format!(
            "#[ogdsl::ops] mod m {{
                #[op]
                pub fn many_live_values(x: f32) -> f32 {{
                    let (mut terms, mut sum, mut product) = ([x; {terms}], x, x);
                    for n in 0..{terms} {{
                        terms[n] = sum.sqrt();
                        sum += terms[n];
                    }}
                    for term in terms {{
                        product = product * sum - term;
                    }}
                    product
                }}
            }}"
        )
    };
    let error = get_error(&make_source(400));
    assert!(error.message.starts_with("`many_live_values` does not fit UB"), "{}", error.message);
    assert_eq!(error.span.start().line, 3);
    let hint = error.hint.unwrap();
    assert!(
        hint.starts_with("reduce the inputs, or the 40") && hint.contains("values that are live at once"),
        "{hint}"
    );
    assert!(ogdsl::compile(&make_source(300), &Library::default()).is_ok());
}

/// The error for `source`, which both `gen` and the macro's quicker check must give.
fn get_error(source: &str) -> Diagnostic {
    let library = Library::default();
    let error = ogdsl::compile(source, &library).unwrap_err().remove(0);
    assert_eq!(check_source(source, &library).0[0].check_limits(&library).unwrap_err().message, error.message);
    error
}

/// An operator with the most inputs and outputs, all of type `ty`. Its output `i` is `x<i> + total`.
fn make_widest_source(ty: &str, total: &str) -> String {
    let list = |format: &dyn Fn(usize) -> String| (0..limits::LANES).map(format).join(", ");
    let (parameters, types) = (list(&|lane| format!("x{lane}: {ty}")), list(&|_| ty.to_owned()));
    let results = list(&|lane| format!("x{lane} + total"));
    format!(
        "#[ogdsl::ops] mod m {{ #[op] fn widest({parameters}) -> ({types}) {{ let total = {total}; ({results}) }} }}"
    )
}

#[test]
fn the_most_lanes_work_with_a_slow_path_and_a_different_shape_in_each() {
    let compiled = ogdsl::compile(&make_widest_source("f32", "(x62 * 1e6).sin() + x63"), &Library::default()).unwrap();
    let emulated = EmulatedOperator::new(&compiled[0]).unwrap();
    let (shape, mut rng) = ([3, 2, 5, 2, 2, 3], StdRng::seed_from_u64(3));
    for broadcasts in [false, true] {
        let make_array = |lane: usize| {
            let dims =
                shape.iter().enumerate().map(|(axis, &dim)| if broadcasts && lane >> axis & 1 == 0 { 1 } else { dim });
            ArrayD::from_shape_simple_fn(IxDyn(&dims.collect_vec()), || rng.random::<f32>())
        };
        let arrays = (0..limits::LANES).map(make_array).collect_vec();
        let make_tensor =
            |it: &ArrayD<f32>| Tensor::from_slice(DType::F32, it.shape(), it.as_slice().unwrap()).unwrap();
        let tensors = arrays.iter().map(make_tensor).collect_vec();
        let lanes = tensors.iter().enumerate();
        let arguments =
            lanes.fold(Arguments::default(), |all, (lane, tensor)| all.with_input(format!("x{lane}"), tensor));
        let outputs = emulated.run_kernel(&arguments, &Options::default()).unwrap().outputs;
        assert_eq!(outputs.len(), limits::LANES);
        let total = &arrays[62].mapv(|x| (x * 1e6).sin()) + &arrays[63];
        for ((name, output), input) in outputs.iter().zip(&arrays) {
            let (actual, expected): (Vec<f32>, _) = (output.to_vec(), input + &total);
            assert!(actual.iter().zip_eq(&expected).all(|(a, b)| (a - b).abs() < 1e-6), "{name}");
        }
    }
}

#[test]
fn the_most_lanes_of_64_bits_do_not_fit_ub() {
    let error = get_error(&make_widest_source("i64", "x63"));
    assert!(error.message.starts_with("`widest` does not fit UB: 256 input"), "{}", error.message);
}

#[test]
fn the_tiling_data_may_reach_its_limit_but_not_exceed_it() {
    // Each iteration passes one more scalar to the kernel.
    let make_source = |scalar_count: usize| {
        let body = format!("let mut y = x; for i in 0..{scalar_count} {{ y += step + i as f32 + 1.0; }} y");
        format!("#[ogdsl::ops] mod m {{ #[op] fn f(x: f32, #[attr] step: f32) -> f32 {{ {body} }} }}")
    };
    let max_count = 2036;
    let error = get_error(&make_source(max_count + 1));
    assert_eq!(error.message, "the tiling data of `f` takes 8192 bytes, but CANN's limit is 8184");

    let compiled = ogdsl::compile(&make_source(max_count), &Library::default()).unwrap();
    let x = Tensor::from_slice(DType::F32, [1], &[0f32]).unwrap();
    let arguments = Arguments::default().with_input("x", &x).with_attribute("step", Constant::from_f32(0.0));
    let outputs =
        EmulatedOperator::new(&compiled[0]).unwrap().run_kernel(&arguments, &Options::default()).unwrap().outputs;
    assert_eq!(outputs[0].1.to_vec::<f32>(), [(max_count * (max_count + 1) / 2) as f32]);
}
