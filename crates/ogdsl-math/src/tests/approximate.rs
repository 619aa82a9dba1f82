//! The error bounds of the variants, against `f64`.

use std::fmt::Debug;
use std::ops::RangeInclusive;

use num_complex::{Complex32, Complex64};

use super::accuracy::evaluate_softplus;
use super::{device, inputs};
use crate::{SOURCES, VARIANTS, approximate, complex, float};

/// 2^-145, which every bound allows in addition to its relative error.
const ABSOLUTE_ERROR: f64 = f32::MIN_POSITIVE as f64 / (1 << 19) as f64;
/// 2^128, the value that an infinite result stands for.
const OVERFLOW: f64 = (1u128 << 127) as f64 * 2.0;
/// 2^-26. A smaller magnitude vanishes in a sum with 1/2.
const NEGLIGIBLE: f32 = f32::EPSILON / 8.0;
/// 2^-14. The square of a smaller magnitude vanishes likewise.
const NEGLIGIBLE_ROOT: f32 = 1.0 / 16384.0;

/// The choices of `device::with_misrounding` for Exp and Ln.
const FAITHFUL: &[u64] = &[0, 1];
/// The choices for Div and Sqrt.
const NEIGHBOR: &[u64] = &[0, 1, 2];
/// The extreme choices for a Div or Sqrt in whose result the variant is monotonic.
const EXTREME: &[u64] = &[1, 2];

fn get_bound(name: &str) -> f64 {
    VARIANTS.iter().find(|variant| variant.name == name).expect("the name of a variant").max_relative_error
}

/// The least relative bound that `result` satisfies.
fn measure_error(result: f32, expected: f64) -> f64 {
    let result = f64::from(result);
    if result == expected || result.is_nan() && expected.is_nan() {
        return 0.0;
    }
    let (result, expected) = match result.is_infinite() {
        true => (OVERFLOW.copysign(result), expected.clamp(-OVERFLOW, OVERFLOW)),
        false => (result, expected),
    };
    let excess = (result - expected).abs() - ABSOLUTE_ERROR;
    if excess <= 0.0 {
        return 0.0;
    }
    let error = excess / expected.abs();
    if error.is_nan() { f64::INFINITY } else { error }
}

/// The same relative to the modulus. Where a part of the replaced function's result is not finite, both parts must match it.
fn measure_complex_error(result: Complex32, (expected, plain): (Complex64, Complex32)) -> f64 {
    let is_near_overflow = (0.9999..1.0001).contains(&(expected.norm_sqr() / (OVERFLOW * OVERFLOW)));
    if !plain.is_finite() || !expected.is_finite() {
        return measure_error(result.re, plain.re.into()).max(measure_error(result.im, plain.im.into()));
    }
    let widen_part =
        |part: f32| if is_near_overflow { f64::from(part).clamp(-OVERFLOW, OVERFLOW) } else { part.into() };
    let excess =
        (Complex64::new(widen_part(result.re), widen_part(result.im)) - expected).norm_sqr().sqrt() - ABSOLUTE_ERROR;
    match excess {
        ..=0.0 => 0.0,
        0.0.. => excess / expected.norm_sqr().sqrt(),
        _ => f64::INFINITY,
    }
}

/// Prints the largest of `errors`, and asserts that it is at most `bound`.
fn assert_within_bound<T: Debug>(name: &str, bound: f64, errors: impl Iterator<Item = (f64, T)>) {
    let (error, input) = errors.reduce(|worst, next| if next.0 > worst.0 { next } else { worst }).expect("an input");
    println!("{name}: {error:.4e} at {input:?}");
    assert!(error <= bound, "{name} has the error {error:e} at {input:?}, above the bound {bound:e}");
}

/// Checks each input with one pseudo-random misrounding.
fn check_sample<T: Copy + Debug, Out, Expected>(
    name: &str,
    inputs: impl Iterator<Item = T>,
    (variant, reference): (impl Fn(T) -> Out, impl Fn(T) -> Expected),
    measure: impl Fn(Out, Expected) -> f64,
) {
    let errors = inputs.enumerate().map(|(index, x)| {
        (measure(device::with_misrounding(device::generate_pattern(index), || variant(x)), reference(x)), x)
    });
    assert_within_bound(name, get_bound(name), errors);
}

/// Checks each input with every combination of `choices`, which has one entry for each call of an inexact primitive.
fn check_every_misrounding<Out, Expected: Copy>(
    (name, bound): (&str, f64),
    inputs: impl Iterator<Item = f32>,
    choices: &[&[u64]],
    (variant, reference): (impl Fn(f32) -> Out, impl Fn(f32) -> Expected),
    measure: impl Fn(Out, Expected) -> f64,
) {
    let patterns = choices.iter().rev().fold(vec![0], |patterns, choices| {
        patterns.iter().flat_map(|pattern| choices.iter().map(move |choice| pattern << 2 | choice)).collect()
    });
    let errors = inputs.map(|x| {
        let expected = reference(x);
        let measure_pattern = |&pattern: &u64| measure(device::with_misrounding(pattern, || variant(x)), expected);
        (patterns.iter().map(measure_pattern).fold(0.0, f64::max), x)
    });
    assert_within_bound(name, bound, errors);
}

/// Every `step`th float of `ranges`. Both ends of a range have one sign, and the smaller magnitude is first.
fn list_floats(ranges: &[RangeInclusive<f32>], step: usize) -> impl Iterator<Item = f32> {
    ranges
        .iter()
        .flat_map(move |range| (range.start().to_bits()..range.end().to_bits() + 1).step_by(step))
        .map(f32::from_bits)
}

/// The step through the ranges of a test that is not exhaustive.
const SAMPLE_STEP: usize = 4099;

/// Defines the tests of unary variants. A row gives the reference, the inexact primitives in the order of their calls, and the
/// ranges that are evaluated exhaustively. docs/variants.md explains why no other input has a larger error.
macro_rules! unary {
    ($($name:ident: $reference:expr, $choices:expr, $ranges:expr;)*) => {$(
        mod $name {
            use super::*;

            const NAME: &str = stringify!($name);

            fn check_ranges(step: usize) {
                let functions = (approximate::$name, |x| $reference(f64::from(x)));
                let ranges = $ranges;
                check_every_misrounding((NAME, get_bound(NAME)), list_floats(&ranges, step), &$choices, functions, measure_error);
            }

            #[test]
            fn sample_is_within_bound() {
                check_sample(NAME, inputs::generate_floats(), (approximate::$name, |x| $reference(f64::from(x))), measure_error);
                check_ranges(SAMPLE_STEP);
            }

            #[test]
            #[ignore = "exhaustive; run it with --release"]
            fn every_float_is_within_bound() {
                check_ranges(1);
            }
        }
    )*};
}

fn evaluate_acosh(x: f64) -> f64 {
    if x < 1.0 { f64::NAN } else { libm::acosh(x) }
}

fn evaluate_log_sigmoid(x: f64) -> f64 {
    -evaluate_softplus(-x)
}

unary! {
    acos_medium: f64::acos, [EXTREME], [NEGLIGIBLE..=1.0];
    acos_fine: f64::acos, [EXTREME], [NEGLIGIBLE..=1.0];
    acosh_medium: evaluate_acosh, [EXTREME, EXTREME, FAITHFUL], [1.0..=2.0];
    asin_medium: f64::asin, [NEIGHBOR, EXTREME], [NEGLIGIBLE_ROOT..=1.0];
    asin_fine: f64::asin, [NEIGHBOR, EXTREME], [NEGLIGIBLE_ROOT..=1.0];
    asinh_medium: libm::asinh, [EXTREME, FAITHFUL], [0.01..=1.0];
    atan_coarse: f64::atan, [EXTREME], [NEGLIGIBLE / 4.0..=1e7];
    atan_medium: f64::atan, [EXTREME], [NEGLIGIBLE / 4.0..=1e7];
    atanh_medium: libm::atanh, [EXTREME, FAITHFUL], [0.007..=0.5, -0.007..=-0.5];
    cos_coarse: f64::cos, [], [NEGLIGIBLE..=5500.0, -NEGLIGIBLE..=-5500.0];
    cos_fine: f64::cos, [], [NEGLIGIBLE..=5500.0, -NEGLIGIBLE..=-5500.0];
    cosh_fine: f64::cosh, [FAITHFUL, EXTREME], [1.0..=104.0, -1.0..=-104.0];
    erf_coarse: libm::erf, [EXTREME], [NEGLIGIBLE_ROOT..=6.0];
    erf_medium: libm::erf, [EXTREME], [NEGLIGIBLE_ROOT..=6.0];
    erf_fine: libm::erf, [EXTREME], [NEGLIGIBLE_ROOT..=6.0];
    erfc_coarse: libm::erfc, [EXTREME, FAITHFUL], [NEGLIGIBLE..=11.0];
    erfc_medium: libm::erfc, [EXTREME, FAITHFUL], [NEGLIGIBLE..=11.0];
    erfc_fine: libm::erfc, [FAITHFUL, EXTREME], [NEGLIGIBLE..=11.0];
    exp_m1_coarse: f64::exp_m1, [FAITHFUL], [NEGLIGIBLE..=1.0, -NEGLIGIBLE..=-1.0];
    exp_m1_fine: f64::exp_m1, [FAITHFUL], [0.004..=1.0, -0.004..=-1.0];
    ln_1p_coarse: f64::ln_1p, [FAITHFUL], [NEGLIGIBLE..=1.0, -NEGLIGIBLE..=-1.0];
    ln_1p_medium: f64::ln_1p, [FAITHFUL], [3e-4..=1.0, -3e-4..=-1.0];
    log_sigmoid_coarse: evaluate_log_sigmoid, [FAITHFUL, FAITHFUL], [1.0..=104.0, -1.0..=-21.0];
    log_sigmoid_medium: evaluate_log_sigmoid, [FAITHFUL, FAITHFUL], [1.0..=104.0, -1.0..=-21.0];
    sin_coarse: f64::sin, [], [NEGLIGIBLE_ROOT..=5500.0];
    sin_fine: f64::sin, [], [NEGLIGIBLE_ROOT..=5500.0];
    sinh_medium: f64::sinh, [FAITHFUL, EXTREME], [0.01..=104.0, -0.01..=-104.0];
    softplus_coarse: evaluate_softplus, [FAITHFUL, FAITHFUL], [1.0..=21.0, -1.0..=-104.0];
    softplus_medium: evaluate_softplus, [FAITHFUL, FAITHFUL], [1.0..=21.0, -1.0..=-104.0];
    softplus_fine: evaluate_softplus, [FAITHFUL, FAITHFUL], [1.0..=21.0, -1.0..=-104.0];
    tanh_coarse: f64::tanh, [FAITHFUL, EXTREME], [NEGLIGIBLE..=1.0, -NEGLIGIBLE..=-1.0];
    tanh_medium: f64::tanh, [FAITHFUL, EXTREME], [NEGLIGIBLE..=1.0, -NEGLIGIBLE..=-1.0];
    tanh_fine: f64::tanh, [FAITHFUL, EXTREME], [NEGLIGIBLE_ROOT..=20.0, -NEGLIGIBLE_ROOT..=-20.0];
}

/// These bounds come from an error analysis, which the sample only confirms.
#[test]
fn analyzed_unary_variants_are_within_bounds() {
    let check = |name, variant: fn(f32) -> f32, reference: fn(f64) -> f64| {
        check_sample(name, inputs::generate_floats(), (variant, |x| reference(x.into())), measure_error);
    };
    check("cbrt_fine", approximate::cbrt_fine, f64::cbrt);
    check("exp2_fine", approximate::exp2_fine, f64::exp2);
    check("log10_fine", approximate::log10_fine, f64::log10);
    check("log2_fine", approximate::log2_fine, f64::log2);
    check("tanh_softplus_fine", approximate::tanh_softplus_fine, |x| evaluate_softplus(x).tanh());
}

#[test]
fn tanh_softplus_is_the_composition() {
    let errors = inputs::generate_floats()
        .map(|x| (measure_error(float::tanh_softplus(x), evaluate_softplus(x.into()).tanh()), x));
    assert_within_bound("tanh_softplus", 1e-6, errors);
}

#[test]
fn binary_variants_are_within_bounds() {
    let check = |name, variant: fn(f32, f32) -> f32, reference: fn(f64, f64) -> f64| {
        let functions = (|(x, y)| variant(x, y), |(x, y): (f32, f32)| reference(x.into(), y.into()));
        check_sample(name, inputs::generate_float_pairs(), functions, measure_error);
    };
    check("log_fine", approximate::log_fine, f64::log);
    check("powf_medium", approximate::powf_medium, f64::powf);
    check("powi_medium", |x, n| approximate::powi_medium(x, n as i32), |x, n| x.powf((n as i32).into()));
}

#[test]
fn complex_variants_are_within_bounds() {
    let check = |name,
                 variant: fn(f32, f32) -> Complex32,
                 plain: fn(f32, f32) -> Complex32,
                 modulus: fn(f64) -> f64| {
        let reference = |(x, y): (f32, f32)| (Complex64::from_polar(modulus(x.into()), y.into()), plain(x, y));
        check_sample(name, inputs::generate_float_pairs(), (|(x, y)| variant(x, y), reference), measure_complex_error);
    };
    check("cis_fine", |_, y| approximate::cis_fine(y), |_, y| complex::cis(y), |_| 1.0);
    check("from_polar_fine", approximate::from_polar_fine, complex::from_polar, |modulus| modulus);
    check(
        "complex_exp_fine",
        |re, im| approximate::complex_exp_fine(Complex32::new(re, im)),
        |re, im| complex::exp(Complex32::new(re, im)),
        f64::exp,
    );
}

/// A modulus adds at most 35 to the largest angle on the fast path of `from_polar_fine`, so the range extends that far.
#[test]
#[ignore = "exhaustive; run it with --release"]
fn every_angle_is_within_bound() {
    let variant = |angle| approximate::from_polar_fine(if angle > 5490.0 { -f32::MAX / 1.0001 } else { 1.0 }, angle);
    let reference = |angle: f32| {
        let modulus = if angle > 5490.0 { -f32::MAX / 1.0001 } else { 1.0 };
        (Complex64::from_polar(modulus.into(), angle.into()), Complex32::ZERO)
    };
    let angles = list_floats(&[NEGLIGIBLE_ROOT..=5535.0], 1);
    let bound = get_bound("cis_fine");
    check_every_misrounding(("cis_fine", bound), angles, &[EXTREME], (variant, reference), measure_complex_error);
}

/// A 16-bit format, as its count of significant bits and its range of normal magnitudes.
type Format = (u32, RangeInclusive<f32>);

/// The nonzero finite values of a format.
fn list_values((precision, normal_range): &Format) -> impl Iterator<Item = f32> {
    let significand_count = 1 << (precision - 1);
    let subnormals =
        (1..significand_count).map(move |index| index as f32 / significand_count as f32 * normal_range.start());
    let normals = list_floats(std::slice::from_ref(normal_range), 1 << (24 - precision));
    subnormals.chain(normals).flat_map(|x| [x, -x])
}

/// The error in ulp of a format, after `result` is rounded to it.
fn measure_stored_error(result: f32, expected: f64, (precision, normal_range): &Format) -> f64 {
    let exponent = expected.abs().max((*normal_range.start()).into()).log2().floor();
    let ulp = (exponent + 1.0 - f64::from(*precision)).exp2();
    let error = ((f64::from(result) / ulp).round_ties_even() - expected / ulp).abs();
    if error.is_nan() { f64::INFINITY } else { error }
}

/// A variant without a bound is useful only if the compiler's evaluation of every 16-bit input can accept it.
#[test]
fn unbounded_variants_are_within_1_ulp_on_16_bit_inputs() {
    let (f16, bf16) = ((11, 1.0 / 16384.0..=65504.0), (8, f32::MIN_POSITIVE..=f32::MAX));
    let check = |name, format: &Format, variant: fn(f32) -> f32, reference: fn(f64) -> f64| {
        let functions = (variant, |x| reference(f64::from(x)));
        let measure = |result, expected| measure_stored_error(result, expected, format);
        check_every_misrounding((name, 1.0), list_values(format), &[NEIGHBOR], functions, measure);
    };
    check("sin_16_bit", &f16, approximate::sin_16_bit, f64::sin);
    check("cos_16_bit", &f16, approximate::cos_16_bit, f64::cos);
    check("sin_cos_16_bit", &f16, |x| approximate::sin_cos_16_bit(x).1, f64::cos);
    check("sin_16_bit_guarded", &bf16, approximate::sin_16_bit_guarded, f64::sin);
    check("cos_16_bit_guarded", &bf16, approximate::cos_16_bit_guarded, f64::cos);
    check("sin_cos_16_bit_guarded", &bf16, |x| approximate::sin_cos_16_bit_guarded(x).0, f64::sin);
    check("sin_cos_16_bit_guarded", &bf16, |x| approximate::sin_cos_16_bit_guarded(x).1, f64::cos);
    check("hypot_unscaled", &f16, |x| approximate::hypot_unscaled(x, 3.0), |x| x.hypot(3.0));
    check("ln_1p_shifted", &f16, |x| approximate::ln_1p_shifted(x.abs()), |x| x.abs().ln_1p());
}

/// The name and the types of each function of `module` whose declaration starts with `prefix`.
fn list_signatures(module: &str, prefix: &str) -> Vec<(&'static str, Vec<&'static str>)> {
    let lines = SOURCES.iter().filter(|(name, _)| *name == module).flat_map(|(_, text)| text.lines());
    let parse_signature = |line: &'static str| {
        let (name, rest) = line.strip_prefix(prefix)?.split_once("fn ")?.1.split_once('(')?;
        let types = rest.split([' ', ',', '(', ')']).filter(|word| word.ends_with("32"));
        Some((name, types.collect()))
    };
    lines.filter_map(parse_signature).collect()
}

#[test]
fn table_lists_each_variant_with_the_signature_of_its_function() {
    let mut signatures = list_signatures("approximate", "pub ");
    let mut expected: Vec<_> = VARIANTS
        .iter()
        .map(|variant| {
            let mut functions = list_signatures(variant.module, "pub").into_iter();
            (variant.name, functions.find(|(name, _)| *name == variant.function).expect(variant.function).1)
        })
        .collect();
    signatures.sort();
    expected.sort();
    assert_eq!(signatures, expected);
}

#[test]
fn documentation_lists_each_variant_with_its_bound() {
    let parse_row = |row: &'static str| {
        let ["", name, bound, _, _, _, ""] = row.split('|').map(str::trim).collect::<Vec<_>>()[..] else { return None };
        let bound = if bound == "none" { f64::INFINITY } else { bound.parse().ok()? };
        Some((name.trim_matches('`'), bound))
    };
    let documented: Vec<_> = include_str!("../../../../docs/variants.md").lines().filter_map(parse_row).collect();
    let expected: Vec<_> = VARIANTS.iter().map(|variant| (variant.name, variant.max_relative_error)).collect();
    assert_eq!(documented, expected);
}
