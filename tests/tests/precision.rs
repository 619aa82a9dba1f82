//! Approximations hold their bounds on the emulator, against closed forms in `f64` that share nothing with the compiler.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use itertools::Itertools;
use ogdsl::compiler::Library;
use ogdsl::emulate::{Arguments, EmulatedOperator};
use ogdsl::explain::Explanation;
use ogdsl::prelude::{bf16, f16};
use ogdsl::sim::{DType, Options, Tensor};
use ogdsl::{Compiled, emit};
use rand::prelude::*;

use crate::values::{build_tensor, read_elements, read_reals};

fn compile_operator(options: &str, parameters: &str, body: &str) -> Compiled {
    let source = format!("#[ogdsl::ops] mod m {{ #[op({options})] fn f({parameters}) {body} }}");
    ogdsl::compile(&source, &Library::default()).unwrap().remove(0)
}

fn run_misrounded(operator: &EmulatedOperator, inputs: &[(&str, &Tensor)]) -> Tensor {
    let arguments = inputs.iter().fold(Arguments::default(), |all, &(name, tensor)| all.with_input(name, tensor));
    operator.run_kernel(&arguments, &Options { misround: true, ..Options::default() }).unwrap().outputs.remove(0).1
}

fn list_finite_values(dtype: DType) -> Vec<f64> {
    let convert =
        |bits| if dtype == DType::F16 { f16::from_bits(bits).to_f64() } else { bf16::from_bits(bits).to_f64() };
    (0..=u16::MAX).map(convert).filter(|value| value.is_finite()).collect()
}

fn compute_ulp(dtype: DType, value: f64) -> f64 {
    let (fraction_bits, min_exponent) = if dtype == DType::F16 { (10.0, -14.0) } else { (7.0, -126.0) };
    (value.abs().log2().floor().max(min_exponent) - fraction_bits).exp2()
}

fn gelu(x: f64) -> f64 {
    0.5 * x * libm::erfc(-x * FRAC_1_SQRT_2)
}

fn sum_cycles(compiled: &Compiled, signature: usize) -> usize {
    let body = &compiled.kernel.bodies[compiled.kernel.body_of_signature[signature]];
    body.regions.iter().map(|region| region.cost.repeat_cycles).sum()
}

#[test]
fn a_function_of_one_16_bit_input_is_within_one_ulp_everywhere() {
    type Case = (&'static str, fn(f64) -> f64, usize);
    let cases: [Case; 5] = [
        ("x.tanh()", f64::tanh, 9),
        ("erf(x)", libm::erf, 13),
        ("0.5 * x * erfc(-x * std::f32::consts::FRAC_1_SQRT_2)", gelu, 16),
        ("x * x.exp().ln_1p().tanh()", |x| x * x.exp().ln_1p().tanh(), 9),
        ("x.sin()", f64::sin, 18),
    ];
    for (formula, compute_expected, max_cycles) in cases {
        let compiled = compile_operator("dtypes(f16, bf16)", "x: f32", &format!("-> f32 {{ {formula} }}"));
        let operator = EmulatedOperator::new(&compiled).unwrap();
        for (signature, dtype) in [DType::F16, DType::Bf16].into_iter().enumerate() {
            assert!(sum_cycles(&compiled, signature) <= max_cycles, "{formula} in {dtype}");
            let xs = list_finite_values(dtype);
            let results =
                read_reals(&run_misrounded(&operator, &[("x", &build_tensor(dtype, &[xs.len()], xs.clone()))]));
            for (x, actual) in xs.into_iter().zip(results) {
                let expected = compute_expected(x);
                assert!(
                    (actual - expected).abs() <= compute_ulp(dtype, expected),
                    "{formula} in {dtype} at {x}: {actual}"
                );
            }
        }
    }
}

#[test]
fn infinities_and_nan_stay_where_the_plain_evaluation_has_them() {
    let body = "-> f32 { 0.5 * x * (1.0 + erf(x * std::f32::consts::FRAC_1_SQRT_2)) }";
    let operator = EmulatedOperator::new(&compile_operator("dtypes(f16)", "x: f32", body)).unwrap();
    let x = build_tensor(DType::F16, &[3], [f64::INFINITY, f64::NEG_INFINITY, f64::NAN]);
    assert_eq!(format!("{:?}", read_reals(&run_misrounded(&operator, &[("x", &x)]))), "[inf, NaN, NaN]");
}

#[test]
fn formulas_with_several_inputs_are_within_one_ulp() {
    type Case = (&'static str, fn(f64, f64) -> f64);
    let cases: [Case; 3] = [
        ("0.5 * x * erfc(-x * std::f32::consts::FRAC_1_SQRT_2) * y", |x, y| gelu(x) * y),
        ("x.powf(y)", f64::powf),
        ("y * (x / y).tanh()", |x, y| y * (x / y).tanh()),
    ];
    let mut rng = StdRng::seed_from_u64(12);
    for ((formula, compute_expected), dtype) in cases.into_iter().cartesian_product([DType::F16, DType::Bf16]) {
        let compiled =
            compile_operator(&format!("dtypes({dtype})"), "x: f32, y: f32", &format!("-> f32 {{ {formula} }}"));
        assert!(compiled.approximations[0].is_some(), "{formula} in {dtype}");
        let values = list_finite_values(dtype).into_iter().filter(|it| (1e-4..12.0).contains(&it.abs())).collect_vec();
        let [xs, ys] = [(); 2].map(|()| (0..30_000).map(|_| *values.choose(&mut rng).unwrap()).collect_vec());
        let [x, y] = [&xs, &ys].map(|it| build_tensor(dtype, &[it.len()], it.clone()));
        let results = read_reals(&run_misrounded(&EmulatedOperator::new(&compiled).unwrap(), &[("x", &x), ("y", &y)]));
        for (x, y, actual) in itertools::izip!(xs, ys, results) {
            let expected = compute_expected(x, y);
            let rounded = read_reals(&build_tensor(dtype, &[1], [expected]))[0];
            let is_close = (actual - expected).abs() <= compute_ulp(dtype, expected);
            assert!(
                is_close || actual == rounded || (actual.is_nan() && rounded.is_nan()),
                "{formula} at {x}, {y}: {actual}"
            );
        }
    }
}

#[test]
fn a_tolerance_bounds_the_relative_error_of_f32_near_zero_too() {
    type Case = (&'static str, fn(f64) -> f64);
    let cases: [Case; 3] = [
        ("x.sinh()", f64::sinh),
        ("x.atanh()", f64::atanh),
        ("1.05 * x.exp_m1()", |x| f64::from(1.05f32) * x.exp_m1()),
    ];
    let magnitudes = (0..20_000).map(|step| f64::from((-f64::from(step + 1) / 400.0).exp() as f32));
    let xs = magnitudes.flat_map(|x| [x, -x]).collect_vec();
    for (formula, compute_expected) in cases {
        let [plain, compiled] =
            ["", "tolerance = 1e-4"].map(|it| compile_operator(it, "x: f32", &format!("-> f32 {{ {formula} }}")));
        assert!(sum_cycles(&compiled, 0) < sum_cycles(&plain, 0), "{formula}");
        let x = build_tensor(DType::F32, &[xs.len()], xs.clone());
        let results = read_reals(&run_misrounded(&EmulatedOperator::new(&compiled).unwrap(), &[("x", &x)]));
        for (&x, actual) in xs.iter().zip(results) {
            assert!((actual / compute_expected(x) - 1.0).abs() <= 1e-4, "{formula} at {x}: {actual}");
        }
    }
}

#[test]
fn a_complex_tolerance_is_relative_to_the_modulus() {
    let compiled =
        compile_operator("tolerance = 1e-5", "r: f32, t: f32", "-> Complex32 { Complex32::from_polar(r, t) }");
    assert!(compiled.approximations[0].is_some());
    let angles = (-9000..9000).map(|step| f64::from((f64::from(step) * PI / 4.3) as f32)).collect_vec();
    let (r, t) = (build_tensor(DType::F32, &[1], [3.0]), build_tensor(DType::F32, &[angles.len()], angles.clone()));
    let results = read_elements(&run_misrounded(&EmulatedOperator::new(&compiled).unwrap(), &[("r", &r), ("t", &t)]));
    for (angle, actual) in angles.into_iter().zip(results) {
        assert!((actual.to_complex() - num_complex::Complex64::from_polar(3.0, angle)).norm() <= 3e-5, "{angle}");
    }
}

#[test]
fn some_formulas_keep_their_bits() {
    for (options, formula, reason) in [
        ("dtypes(f32)", "x.tanh() * y", "the default tolerance of f32 is 0"),
        ("dtypes(f16), tolerance = 0.0", "x.tanh() * y", "the author asks for the plain evaluation"),
        ("dtypes(f16)", "x * y / 3.0", "the operations are exact"),
        ("dtypes(f16)", "x.tanh() - y", "the difference may cancel"),
        ("tolerance = 1e-3", "x.sinh() - x * y", "the difference may cancel"),
        ("tolerance = 1e-3", "y / x.sin()", "the sign of a zero divisor decides that of an infinity"),
        ("tolerance = 1e-3", "y / (1.0 + x.tanh())", "the plain divisor reaches zero"),
        ("tolerance = 1e-3", "x.abs().max(y) + x.cosh()", "`max` gives the negative `y` for a NaN `x`"),
        ("dtypes(f16)", "{ let t = ((x + y) * 1e-6).tanh(); (1.0 - t * t).sqrt() }", "an infinite input cancels"),
        ("dtypes(f16)", "(x.tanh() * y).floor()", "a rounding magnifies any error"),
        ("dtypes(f16)", "if x.tanh() < y { x } else { y }", "a comparison magnifies any error"),
    ] {
        let compiled = compile_operator(options, "x: f32, y: f32", &format!("-> f32 {{ {formula} }}"));
        assert!(compiled.approximations[0].is_none(), "{formula} with {options}: {reason}");
    }
}

#[test]
fn shared_values_are_approximated_for_each_use() {
    let shared_selects = "let mut r = x.tanh(); for i in 0..40 { let k = i as f32; r = if x > k { r } else if y > k { k } else { r }; } r";
    for (body, is_approximated) in [
        ("-> (f32, f32) { let g = x.tanh(); (g, g * y) }".to_owned(), true),
        // The plain `g` reaches zero, which an infinite `y` turns into NaN.
        ("-> (f32, f32) { let g = 1.0 + x.tanh(); (g, g * y) }".to_owned(), false),
        (format!("-> f32 {{ {shared_selects} }}"), true),
    ] {
        let compiled = compile_operator("dtypes(f16)", "x: f32, y: f32", &body);
        assert_eq!(compiled.approximations[0].is_some(), is_approximated, "{body}");
        let operator = ogdsl::check::OperatorUnderTest::new(&compiled);
        assert_eq!(operator.generate_cases(0).iter().try_for_each(|case| operator.verify_case(case)), Ok(()));
    }
}

#[test]
fn a_subnormal_divisor_keeps_its_division() {
    let compiled = compile_operator("tolerance = 1e-4", "x: f32, #[attr(default = 1e-40)] s: f32", "-> f32 { x / s }");
    assert!(compiled.approximations[0].is_some());
    let x = build_tensor(DType::F32, &[2], [0.0, f64::from(3e-40f32)]);
    let results = read_reals(&run_misrounded(&EmulatedOperator::new(&compiled).unwrap(), &[("x", &x)]));
    assert!(results[0] == 0.0 && (results[1] - 3.0).abs() < 1e-4, "{results:?}");
}

#[test]
fn the_search_is_deterministic_and_explained() {
    let compile = || compile_operator("dtypes(f16)", "x: f32", "-> f32 { x * (1.0 + erf(x)) }");
    let compiled = compile();
    assert_eq!(emit::sources([&compiled]), emit::sources([&compile()]));
    let explanation = Explanation::new(&compiled, &compiled.interface.signatures[0]).to_string();
    assert!(
        explanation.contains("out is within 1 ulp of f16") && explanation.contains("all 65,536 f16 inputs"),
        "{explanation}"
    );
}

#[test]
fn the_test_command_rejects_a_kernel_that_exceeds_its_bound() {
    let compiled = compile_operator("dtypes(f16)", "x: f32", "-> f32 { x.tanh() }");
    let verify = |kernel_source: &Compiled| {
        let operator = ogdsl::check::OperatorUnderTest::with_files(&compiled, emit::sources([kernel_source]));
        operator.generate_cases(0).iter().try_for_each(|case| operator.verify_case(case))
    };
    assert_eq!(verify(&compiled), Ok(()));
    // This factor moves a result by 1 to 2 ulp.
    let failure = verify(&compile_operator("dtypes(f16)", "x: f32", "-> f32 { x.tanh() * 1.001 }")).unwrap_err();
    assert!(failure.contains("expected"), "{failure}");
}

#[test]
fn algebraic_operations_meet_on_the_host_and_divide_once() {
    let parameters = "x: f32, y: f32, #[attr(default = 3.0)] a: f32, #[attr(default = 7.0)] b: f32";
    let body = "-> f32 { x.algebraic_div(a).algebraic_div(y).algebraic_mul(b).algebraic_div(y).algebraic_sub(a).algebraic_add(b) }";
    let compiled = compile_operator("", parameters, body);
    // Muls by b / a, the square of y, Div, and Adds of b - a.
    assert_eq!(Explanation::new(&compiled, &compiled.interface.signatures[0]).vector_instructions(), 4);
    let [x, y] = [[6.0, -1.5], [2.0, 0.25]].map(|values| build_tensor(DType::F32, &[2], values));
    let results = read_reals(&run_misrounded(&EmulatedOperator::new(&compiled).unwrap(), &[("x", &x), ("y", &y)]));
    assert!((results[0] - 7.5).abs() < 1e-5 && (results[1] + 52.0).abs() < 1e-4, "{results:?}");
}

#[test]
fn a_tolerance_outside_its_range_is_an_error() {
    for value in ["-1e-4", "0.5", "\"1e-4\"", "TOLERANCE"] {
        let source = format!("#[ogdsl::ops] mod m {{ #[op(tolerance = {value})] fn f(x: f32) -> f32 {{ x }} }}");
        let error = ogdsl::compile(&source, &Library::default()).unwrap_err().remove(0);
        assert!(error.message.contains("a relative error from 0 to 0.1"), "{value}: {}", error.message);
    }
}
