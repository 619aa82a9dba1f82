//! Each derivative rule, on the emulator. An operator holds many cases, and a scalar selects one.

use std::collections::BTreeSet;
use std::f64::consts::{FRAC_2_SQRT_PI, PI};
use std::sync::LazyLock;

use itertools::{Itertools, izip};
use num_complex::Complex64;
use ogdsl::Compiled;
use ogdsl::compiler::ir::expr::Operation;
use ogdsl::compiler::{Constant, Library, Scalar};
use ogdsl::emulate::EmulatedOperator;
use ogdsl::sim::DType;
use rand::prelude::*;

use crate::values::{build_tensor, call_operator, read_elements};

/// The operands `x`, `y` and `z`, and then the parts of `a` and `b`.
type Point = [f64; 7];

/// Gives each expression as text, for the compiler, and as a function in `f64`.
macro_rules! cases {
    (|$x:ident, $y:ident, $z:ident, $a:ident, $b:ident| $($case:expr),* $(,)?) => {
        &[$((stringify!($case), |[$x, $y, $z, parts @ ..]| {
            let ($a, $b) = (Complex64::new(parts[0], parts[1]), Complex64::new(parts[2], parts[3]));
            let _ = ($x, $y, $z, $a, $b);
            Complex64::from($case)
        })),*]
    };
}

type Case = (&'static str, fn(Point) -> Complex64);

#[rustfmt::skip]
const REAL: &[Case] = cases!(|x, y, z, a, b|
    -x, x + y, x - y, x * y, x / y, x.recip(), x % y, x.rem_euclid(y), x.div_euclid(y),
    x.floor(), x.ceil(), x.trunc(), x.round(), x.round_ties_even(), x.signum(), x.fract(), x.next_up(), x.next_down(),
    x.abs(), x.copysign(y), x.max(y), x.min(y), maximum(x, y), minimum(x, y), relu(x), x.clamp(-y.abs(), z.abs()),
    x.algebraic_add(y), x.algebraic_sub(y), x.algebraic_mul(y), x.algebraic_div(y), x.algebraic_rem(y),
    x.midpoint(y), x.to_degrees(), x.to_radians(),
    x.sqrt(), x.cbrt(), x.powi(-3), x.powi(0), x.powf(y), x.hypot(y), x.atan2(y),
    x.exp(), x.exp_m1(), x.exp2(), x.ln(), x.ln_1p(), x.log2(), x.log10(), x.log(y), sigmoid(x),
    rsqrt(x), softplus(x), log_sigmoid(x),
    x.sinh(), x.cosh(), x.tanh(), x.asinh(), x.acosh(), x.atanh(),
    x.sin(), x.cos(), x.sin_cos().0, x.sin_cos().1, x.tan(), x.asin(), x.acos(), x.atan(), erf(x), erfc(x),
    a.re, a.im, a.norm(), a.norm_sqr(), a.l1_norm(), a.arg(), a.to_polar().0, a.to_polar().1,
);

#[rustfmt::skip]
const COMPLEX: &[Case] = cases!(|x, y, z, a, b|
    Complex32::new(x, y), Complex32::cis(x), Complex32::from_polar(x, y),
    -a, a.conj(), a + b, a - b, a * b, a / b, a.inv(),
    a + x, a - x, a * x, a / x, x + a, x - a, x * a, x / a, a.scale(x), a.unscale(x),
    a.exp(), a.ln(), a.log2(), a.log10(), a.sqrt(),
);

// The prelude, in `f64`.
use libm::{erf, erfc, fmax as maximum, fmin as minimum};
use num_complex::Complex64 as Complex32;

fn relu(x: f64) -> f64 {
    x.max(0.0)
}

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

fn rsqrt(x: f64) -> f64 {
    1.0 / x.sqrt()
}

fn softplus(x: f64) -> f64 {
    x.exp().ln_1p()
}

fn log_sigmoid(x: f64) -> f64 {
    -softplus(-x)
}

fn list_cases() -> impl Iterator<Item = &'static Case> {
    REAL.iter().chain(COMPLEX)
}

/// The number of cases in one operator. The gradient of all cases together would not fit UB.
const CASES_PER_OPERATOR: usize = 56;

/// The forward and the backward operator of each group of cases.
fn compile_cases() -> Vec<[Compiled; 2]> {
    let real = REAL.iter().map(|(text, _)| format!("Complex32::new({text}, 0.0)"));
    let arms = real.chain(COMPLEX.iter().map(|(text, _)| text.to_string())).enumerate();
    let arms = arms.map(|(case, text)| format!("{case} => {text},")).collect_vec();
    let compile_group = |arms: &[String]| {
        let source = format!(
            "#[ogdsl::ops] mod rules {{
                use ogdsl::prelude::*;
                #[op(grad)]
                pub fn rule(x: f32, y: f32, z: f32, a: Complex32, b: Complex32, #[attr] case: i32) -> Complex32 {{
                    match case {{ {} _ => a }}
                }}
            }}",
            arms.join("\n")
        );
        ogdsl::compile(&source, &Library::default()).unwrap().try_into().unwrap()
    };
    arms.chunks(CASES_PER_OPERATOR).map(compile_group).collect()
}

/// The gradient of each operand of a case at each point, where that of its result is `incoming`.
fn compute_gradients(case: &str, incoming: Complex64, points: &[Point]) -> Vec<Point> {
    static BACKWARD: LazyLock<Vec<EmulatedOperator>> = LazyLock::new(|| {
        compile_cases().iter().map(|[_, backward]| EmulatedOperator::new(backward).unwrap()).collect()
    });
    let shape = [points.len()];
    let [x, y, z] = [0, 1, 2].map(|index| build_tensor(DType::F32, &shape, points.iter().map(|point| point[index])));
    let [a, b] = [3, 5].map(|index| {
        build_tensor(DType::Complex64, &shape, points.iter().map(|p| Complex64::new(p[index], p[index + 1])))
    });
    let incoming = build_tensor(DType::Complex64, &[], [incoming]);
    let lanes = [("grad_out", &incoming), ("x", &x), ("y", &y), ("z", &z), ("a", &a), ("b", &b)];
    let bits =
        list_cases().position(|(text, _)| *text == case).unwrap_or_else(|| panic!("`{case}` is not a case")) as i64;
    let outputs = call_operator(
        &BACKWARD[bits as usize / CASES_PER_OPERATOR],
        &lanes,
        &[("case", Constant { ty: Scalar::I32, bits })],
        None,
    );
    let [x, y, z, a, b] = outputs.iter().map(read_elements).collect_array().unwrap();
    let create_point = |(x, y, z, a, b): (_, _, _, _, _)| {
        let [x, y, z, a, b] = [x, y, z, a, b].map(crate::values::Value::to_complex);
        [x.re, y.re, z.re, a.re, a.im, b.re, b.im]
    };
    izip!(x, y, z, a, b).map(create_point).collect()
}

#[test]
fn every_method_with_a_float_or_complex_result_has_a_case() {
    let operators = compile_cases();
    let covered: BTreeSet<_> = operators
        .iter()
        .flat_map(|[forward, _]| &forward.body.graphs[0].nodes)
        .filter_map(|node| match &node.operation {
            Operation::Method { on, name, .. } => {
                Some((if *on == Scalar::Complex { "complex" } else { "float" }, &**name))
            }
            _ => None,
        })
        .collect();
    for &(module, file) in ogdsl_math::SOURCES.iter().filter(|(module, _)| ["float", "complex"].contains(module)) {
        let methods = file.lines().filter(|line| !line.contains("-> bool"));
        let names = methods.filter_map(|line| line.strip_prefix("pub fn ")?.split('(').next());
        for name in names.filter(|name| !["to_bits", "from_bits", "i"].contains(name)) {
            assert!(covered.contains(&(module, name)), "`{module}::{name}` has no case");
        }
    }
}

#[test]
fn rules_agree_with_finite_differences() {
    const STEP: f64 = 1e-7;
    let mut rng = StdRng::seed_from_u64(6);
    let points = (0..200).map(|_| [(); 7].map(|()| rng.random_range(-3f32..3.0).into())).collect_vec();
    let incoming = Complex64::new(0.75, -1.25);
    for (text, function) in list_cases() {
        // PyTorch's gradient is that of a real loss, with the parts of a complex number as independent variables.
        let compute_loss = |point| (function(point) * incoming.conj()).re;
        let actual = izip!(&points, compute_gradients(text, incoming, &points));
        let in_domain = actual.filter(|(point, _)| compute_loss(**point).is_finite()).collect_vec();
        assert!(in_domain.len() >= 30, "`{text}` has too few points in its domain");
        for (point, actual) in in_domain {
            let expected: Point = std::array::from_fn(|index| {
                let evaluate_at = |step| {
                    compute_loss(std::array::from_fn(|other| point[other] + if other == index { step } else { 0.0 }))
                };
                (evaluate_at(STEP) - evaluate_at(-STEP)) / (2.0 * STEP)
            });
            let tolerance = 1e-7 + 3e-6 * expected.iter().map(|slope| slope.abs()).sum::<f64>();
            let is_close = izip!(actual, expected).all(|(actual, expected)| (actual - expected).abs() <= tolerance);
            assert!(is_close, "`{text}` at {point:?} gives {actual:?}, not {expected:?}");
        }
    }
}

/// Checks the leading gradients of each case at its leading operands. For a case in `a`, these start at `a`.
fn assert_gradients(rows: &[(&str, &[f64], &[f64])]) {
    for &(case, operands, expected) in rows {
        let first = if case.starts_with("a.") || case.starts_with("a ") { 3 } else { 0 };
        let mut point = [0.0; 7];
        point[first..][..operands.len()].copy_from_slice(operands);
        let actual = &compute_gradients(case, Complex64::ONE, &[point])[0][first..][..expected.len()];
        let is_close = |(actual, expected): (&f64, &f64)| actual == expected || (actual / expected - 1.0).abs() < 1e-5;
        assert!(
            actual.iter().zip(expected).all(is_close),
            "`{case}` at {operands:?} gives {actual:?}, not {expected:?}"
        );
    }
}

#[test]
fn points_without_a_derivative_have_the_documented_gradients() {
    assert_gradients(&[
        ("x.abs()", &[0.0], &[0.0]),
        ("relu(x)", &[0.0], &[0.0]),
        ("x.copysign(y)", &[0.0, -1.0], &[0.0, 0.0]),
        ("maximum(x, y)", &[2.0, 2.0], &[0.5, 0.5]),
        ("minimum(x, y)", &[2.0, 2.0], &[0.5, 0.5]),
        ("maximum(x, y)", &[f64::NAN, 2.0], &[1.0, 1.0]),
        ("x.max(y)", &[2.0, 2.0], &[1.0, 0.0]),
        ("x.max(y)", &[f64::NAN, 2.0], &[0.0, 1.0]),
        ("x.min(y)", &[2.0, f64::NAN], &[1.0, 0.0]),
        ("x.clamp(-y.abs(), z.abs())", &[-1.0, 1.0, 2.0], &[1.0, 0.0, 0.0]),
        ("x.clamp(-y.abs(), z.abs())", &[2.0, 1.0, 2.0], &[1.0, 0.0, 0.0]),
        ("x.clamp(-y.abs(), z.abs())", &[1.0, f64::NAN, 5.0], &[1.0, 0.0, 0.0]),
        ("x.clamp(-y.abs(), z.abs())", &[1.0, 5.0, f64::NAN], &[1.0, 0.0, 0.0]),
        ("x.clamp(-y.abs(), z.abs())", &[-7.0, 5.0, f64::NAN], &[0.0, -1.0, 0.0]),
        ("x.clamp(-y.abs(), z.abs())", &[7.0, f64::NAN, 5.0], &[0.0, 0.0, 1.0]),
        ("x.sqrt()", &[0.0], &[f64::INFINITY]),
        ("x.powi(0)", &[0.0], &[0.0]),
        ("x.powf(y)", &[0.0, 0.0], &[0.0, 0.0]),
        ("x.powf(y)", &[0.0, 2.0], &[0.0, 0.0]),
        ("x.hypot(y)", &[0.0, 0.0], &[0.0, 0.0]),
        ("x.atan2(y)", &[0.0, 0.0], &[0.0, 0.0]),
        ("a.norm()", &[0.0, 0.0], &[0.0, 0.0]),
        ("a.arg()", &[0.0, 0.0], &[0.0, 0.0]),
    ]);
}

#[test]
fn a_finite_gradient_neither_overflows_nor_cancels_in_intermediate_values() {
    assert_gradients(&[
        ("sigmoid(x)", &[80.0], &[(-80f64).exp()]),
        ("sigmoid(x)", &[-80.0], &[(-80f64).exp()]),
        ("softplus(x)", &[1000.0], &[1.0]),
        ("softplus(x)", &[-80.0], &[(-80f64).exp()]),
        ("log_sigmoid(x)", &[-1000.0], &[1.0]),
        ("log_sigmoid(x)", &[80.0], &[(-80f64).exp()]),
        ("rsqrt(x)", &[f64::INFINITY], &[0.0]),
        ("sigmoid(x)", &[-1000.0], &[0.0]),
        ("sigmoid(x)", &[f64::INFINITY], &[0.0]),
        ("x.tanh()", &[20.0], &[20f64.cosh().powi(-2)]),
        ("x.tanh()", &[100.0], &[0.0]),
        ("x.tanh()", &[-100.0], &[0.0]),
        ("x.exp_m1()", &[-50.0], &[(-50f64).exp()]),
        ("erf(x)", &[8.0], &[FRAC_2_SQRT_PI * (-64f64).exp()]),
        ("erfc(x)", &[1e30], &[0.0]),
        ("x.asinh()", &[1e30], &[1e-30]),
        ("x.asinh()", &[f64::INFINITY], &[0.0]),
        ("x.acosh()", &[1e30], &[1e-30]),
        ("x.atan()", &[1e15], &[1e-30]),
        ("x.atan()", &[f64::INFINITY], &[0.0]),
        ("x / y", &[1e30, 1e25], &[1e-25, -1e-20]),
        ("x / y", &[1e-30, 1e-25], &[1e25, -1e20]),
        ("x.hypot(y)", &[3e30, 4e30], &[0.6, 0.8]),
        ("x.hypot(y)", &[3e-30, 4e-30], &[0.6, 0.8]),
        ("x.atan2(y)", &[3e30, 4e30], &[0.16e-30, -0.12e-30]),
        ("x.sin()", &[1e6], &[1e6f64.cos()]),
        ("x.to_degrees()", &[1e38], &[180.0 / PI]),
        ("a.norm()", &[3e30, 4e30], &[0.6, 0.8]),
        ("a / b", &[1e30, 0.0, 1e25, 0.0], &[1e-25, 0.0, -1e-20, 0.0]),
    ]);
}
