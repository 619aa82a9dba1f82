//! The inexact functions of `f32`, against `f64`.

use std::fmt::Debug;
use std::ops::Range;

use super::{device, inputs, table};
use crate::{float, vector};

/// The bounds in ulp with correctly rounded and with misrounding primitives.
const MAX_ULP: [f64; 2] = [4.0, 6.0];

/// The error in units of the last place of the true value. Infinity counts as 2^128.
fn measure_ulp_error(actual: f32, reference: f64) -> f64 {
    let actual = f64::from(actual);
    if actual.is_nan() || reference.is_nan() {
        return if actual.is_nan() == reference.is_nan() { 0.0 } else { f64::INFINITY };
    }
    if actual.is_sign_negative() != reference.is_sign_negative() || (reference.is_infinite() && actual.is_finite()) {
        return f64::INFINITY;
    }
    let overflow = 2f64.powi(128);
    let magnitude = reference.abs().clamp(f32::MIN_POSITIVE.into(), f32::MAX.into());
    let ulp = f64::from_bits(magnitude.to_bits() >> 52 << 52) * f64::from(f32::EPSILON);
    (actual.clamp(-overflow, overflow) - reference.clamp(-overflow, overflow)).abs() / ulp
}

/// Prints the worst error with and without misrounding, and checks both against `bounds` and the docs.
pub fn check_errors<T: Copy + Debug, Reference: Copy, Output>(
    name: &str,
    inputs: impl Iterator<Item = T>,
    (function, reference): (impl Fn(T) -> Output, impl Fn(T) -> Reference),
    (error, bounds): (impl Fn(Output, Reference) -> f64, [f64; 2]),
) {
    let mut worst = [(0.0, None); 2];
    for (index, x) in inputs.enumerate() {
        let reference = reference(x);
        for (actual, worst) in [function(x), device::with_misrounding(device::generate_pattern(index), || function(x))]
            .into_iter()
            .zip(&mut worst)
        {
            let error = error(actual, reference);
            if error > worst.0 {
                *worst = (error, Some(x));
            }
        }
    }
    println!("{name}: {:.2}, misrounded {:.2} at {:?}", worst[0].0, worst[1].0, worst[1].1);
    assert!(worst.iter().zip(bounds).all(|(&(error, _), bound)| error <= bound), "{name}: (error, input) is {worst:?}");
    table::check_row(name, worst.map(|(error, _)| error));
}

fn check_function<T: Copy + Debug>(
    name: &str,
    inputs: impl Iterator<Item = T>,
    function: impl Fn(T) -> f32,
    reference: impl Fn(T) -> f64,
) {
    check_errors(name, inputs, (function, reference), (measure_ulp_error, MAX_ULP));
}

macro_rules! unary {
    ($($name:ident: $reference:expr,)*) => {$(
        #[test]
        fn $name() {
            check_function(stringify!($name), inputs::generate_floats(), float::$name, |x| $reference(f64::from(x)));
        }
    )*};
}

unary! {
    sin: f64::sin, cos: f64::cos, tan: f64::tan,
    asin: f64::asin, acos: f64::acos, atan: f64::atan,
    sinh: f64::sinh, cosh: f64::cosh, tanh: f64::tanh,
    asinh: libm::asinh, atanh: libm::atanh,
    acosh: |x: f64| if x < 1.0 { f64::NAN } else { libm::acosh(x) },
    exp: f64::exp, exp2: f64::exp2, exp_m1: f64::exp_m1,
    ln: f64::ln, ln_1p: f64::ln_1p, log2: f64::log2, log10: f64::log10,
    cbrt: f64::cbrt, erf: libm::erf, erfc: libm::erfc,
    sigmoid: |x: f64| 1.0 / (1.0 + (-x).exp()),
    softplus: evaluate_softplus, log_sigmoid: |x: f64| -evaluate_softplus(-x),
    rsqrt: |x: f64| 1.0 / x.sqrt(),
}

/// Beyond 700, where the power would overflow, the result is `x` in `f64`.
pub fn evaluate_softplus(x: f64) -> f64 {
    if x > 700.0 { x } else { x.exp().ln_1p() }
}

macro_rules! binary {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let reference = |(x, y): (f32, f32)| f64::$name(x.into(), y.into());
            check_function(stringify!($name), inputs::generate_float_pairs(), |(x, y)| float::$name(x, y), reference);
        }
    )*};
}

binary!(atan2 hypot log powf);

fn compute_true_power((x, n): (f32, i32)) -> f64 {
    f64::from(x).powf(n.into())
}

#[test]
fn powi_matches_its_reference() {
    check_function(
        "powi",
        inputs::generate_float_pairs().map(|(x, y)| (x, y as i32)),
        |(x, n)| float::powi(x, n),
        compute_true_power,
    );
}

#[test]
fn constant_powers() {
    let inputs = || inputs::generate_floats().zip((-5..=5).cycle());
    check_function(
        "constant powi",
        inputs(),
        |(x, n)| vector::with_constants(|| float::powi(x, n)),
        compute_true_power,
    );
    check_function(
        "constant powf",
        inputs(),
        |(x, n)| vector::with_constants(|| float::powf(x, n as f32)),
        compute_true_power,
    );
}

/// The floats next to a multiple of π/2 lose the most bits in the reduction.
#[test]
fn angles_next_to_quarter_turns() {
    let multiples = (1..100_000).map(|k| (f64::from(k) * std::f64::consts::FRAC_PI_2) as f32);
    let angles = multiples.chain([7.729179e28]).flat_map(|x| [x.next_down(), x, x.next_up()]);
    check_function("sin near a quarter turn", angles.clone(), float::sin, |x| f64::from(x).sin());
    check_function("cos near a quarter turn", angles, float::cos, |x| f64::from(x).cos());
}

#[test]
fn familiar_values_are_exact() {
    assert_eq!(float::sin_cos(0.0), (0.0, 1.0));
    assert_eq!((float::tanh(100.0), float::tanh(-100.0), float::exp_m1(-100.0)), (1.0, -1.0, -1.0));
    assert_eq!((float::erf(10.0), float::erfc(0.0), float::erfc(-10.0), float::erfc(20.0)), (1.0, 1.0, 2.0, 0.0));
    assert_eq!((float::sigmoid(0.0), float::sigmoid(100.0), float::cosh(0.0)), (0.5, 1.0, 1.0));
    assert_eq!((float::cbrt(27.0), float::hypot(3.0, 4.0), float::log10(1000.0)), (3.0, 5.0, 3.0));
    for n in -126..128 {
        let power = 2f32.powi(n);
        assert_eq!((float::log2(power), float::exp2(n as f32), float::powi(2.0, n)), (n as f32, power, power));
    }
}

#[test]
fn a_limit_of_zero_is_exact_with_misrounding() {
    for pattern in 0..64 {
        let limits = || [float::erfc(f32::INFINITY), float::sigmoid(f32::NEG_INFINITY), float::powi(f32::INFINITY, -2)];
        assert_eq!(device::with_misrounding(pattern, limits), [0.0; 3]);
    }
}

/// `1 + erf(x)` keeps only the last few bits.
#[test]
fn erf_is_almost_correctly_rounded_near_one() {
    let tail = (0..10_000).map(|i| 2.8 + i as f32 * 2e-4);
    check_errors("erf near 1", tail, (float::erf, |x| libm::erf(x.into())), (measure_ulp_error, [0.6; 2]));
}

/// A search of every float found these the hardest with misrounding.
#[test]
fn worst_known_inputs_are_within_the_bound() {
    let each_rounding = |x: f32| std::iter::repeat_n(x, 256);
    check_function("hardest tanh", [0.031255532, -0.5472956].into_iter().flat_map(each_rounding), float::tanh, |x| {
        f64::from(x).tanh()
    });
    check_function("hardest erf", each_rounding(0.054237805), float::erf, |x| libm::erf(x.into()));
    check_function("hardest erfc", each_rounding(0.81737643), float::erfc, |x| libm::erfc(x.into()));
}

/// Tries every float of the range in which a function is least accurate, with the extreme results of its three primitives.
#[test]
#[ignore = "takes about a minute"]
fn hardest_ranges() {
    let sweep_range =
        |name, range: Range<f32>, function: fn(f32) -> f32, true_function: fn(f64) -> f64, choices: [[u64; 2]; 3]| {
            let patterns = (0..8).map(|bits| (0..3).map(|call| choices[call][bits >> call & 1] << (2 * call)).sum());
            let (patterns, mut worst): (Vec<u64>, _) = (patterns.collect(), (0.0, 0.0));
            for x in (range.start.to_bits()..range.end.to_bits()).map(f32::from_bits) {
                let true_value = true_function(x.into());
                for &pattern in &patterns {
                    let error = measure_ulp_error(device::with_misrounding(pattern, || function(x)), true_value);
                    worst = if error > worst.0 { (error, x) } else { worst };
                }
            }
            println!("{name} in {range:?}: misrounded {:.2} at {:e}", worst.0, worst.1);
            assert!(worst.0 <= MAX_ULP[1], "{name}: (error, input) is {worst:?}");
        };
    let (div, exp_or_ln) = ([1, 2], [0, 1]);
    sweep_range("tanh", 0.03..0.13, float::tanh, f64::tanh, [exp_or_ln, exp_or_ln, div]);
    sweep_range("erf", 0.025..0.12, float::erf, libm::erf, [div, exp_or_ln, exp_or_ln]);
    sweep_range("erfc", 0.4..1.6, float::erfc, libm::erfc, [div, exp_or_ln, div]);
    sweep_range("sigmoid", -1.0..-8.0, float::sigmoid, |x| 1.0 / (1.0 + (-x).exp()), [exp_or_ln, div, [0; 2]]);
    sweep_range("atan", 1.0..2.0, float::atan, f64::atan, [div, div, [0; 2]]);
    sweep_range("acosh", 1.0..1.2, float::acosh, libm::acosh, [div, exp_or_ln, [0; 2]]);
    sweep_range("hypot", 7.0..7.8, |x| float::hypot(x, 13.97), |x| x.hypot(13.97f32.into()), [div, div, [0; 2]]);
    sweep_range("tan", 0.7..2.8, float::tan, f64::tan, [div, div, [0; 2]]);
}
