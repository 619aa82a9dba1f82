//! `Complex32` against `num-complex`: in `f32` for the exact functions, and in `f64` for the others.

use num_complex::{Complex32, Complex64};

use super::accuracy::check_errors;
use super::exact::to_comparable_bits;
use super::inputs;
use crate::complex;

/// 1e-6 of the modulus, in the unit of [`measure_error`].
const BOUND: [f64; 2] = [10.0; 2];

fn generate_numbers() -> impl Iterator<Item = Complex32> {
    inputs::generate_float_pairs().map(|(re, im)| Complex32::new(re, im))
}

fn generate_finite_numbers() -> impl Iterator<Item = Complex32> {
    generate_numbers().filter(|z| z.is_finite() && *z != Complex32::ZERO)
}

fn widen_to_f64(z: Complex32) -> Complex64 {
    Complex64::new(z.re.into(), z.im.into())
}

/// The distance in units of 1e-7 of the true modulus. Infinity counts as 2^128, and a subnormal modulus as normal.
fn measure_error(actual: Complex32, reference: Complex64) -> f64 {
    let cap = |z: Complex64, at: f64| Complex64::new(z.re.clamp(-at, at), z.im.clamp(-at, at));
    let distance = (cap(widen_to_f64(actual), 2f64.powi(128)) - cap(reference, 2f64.powi(128))).norm_sqr().sqrt();
    let modulus = cap(reference, 1e100).norm_sqr().sqrt().max(f32::MIN_POSITIVE.into());
    if distance.is_nan() { f64::INFINITY } else { distance / modulus * 1e7 }
}

fn check_function(name: &str, function: impl Fn(Complex32) -> Complex32, reference: impl Fn(Complex64) -> Complex64) {
    check_errors(name, generate_finite_numbers(), (function, |z| reference(widen_to_f64(z))), (measure_error, BOUND));
}

#[track_caller]
fn assert_same(actual: Complex32, expected: Complex32) {
    let parts = |z: Complex32| (to_comparable_bits(z.re), to_comparable_bits(z.im));
    assert_eq!(parts(actual), parts(expected), "{actual:?} is not {expected:?}");
}

#[test]
fn exact_functions_match_num_complex() {
    for (a, b) in generate_numbers().zip(generate_numbers().skip(1001)) {
        let t = b.re;
        assert_same(complex::add(a, b), a + b);
        assert_same(complex::sub(a, b), a - b);
        assert_same(complex::mul(a, b), a * b);
        assert_same(complex::neg(a), -a);
        assert_same(complex::conj(a), a.conj());
        assert_same(complex::add_real(a, t), a + t);
        assert_same(complex::sub_real(a, t), a - t);
        assert_same(complex::mul_real(a, t), a * t);
        assert_same(complex::div_real(a, t), a / t);
        assert_same(complex::real_add(t, a), t + a);
        assert_same(complex::real_sub(t, a), t - a);
        assert_same(complex::real_mul(t, a), t * a);
        assert_same(complex::scale(a, t), a.scale(t));
        assert_same(complex::unscale(a, t), a.unscale(t));
        assert_eq!(
            (to_comparable_bits(complex::norm_sqr(a)), to_comparable_bits(complex::l1_norm(a))),
            (to_comparable_bits(a.norm_sqr()), to_comparable_bits(a.l1_norm()))
        );
        assert_eq!((complex::eq(a, b), complex::eq(a, a)), (a == b, !a.is_nan()));
        let classes = (complex::is_nan(a), complex::is_infinite(a), complex::is_finite(a));
        assert_eq!(classes, (a.is_nan(), a.is_infinite(), a.is_finite()));
    }
    assert_same(complex::i(), Complex32::I);
}

#[test]
fn div_matches_its_reference() {
    let pairs = generate_finite_numbers().zip(generate_finite_numbers().skip(1001));
    check_errors(
        "complex /",
        pairs,
        (|(a, b)| complex::div(a, b), |(a, b)| widen_to_f64(a) / widen_to_f64(b)),
        (measure_error, BOUND),
    );
    check_function("complex inv", complex::inv, |z| z.inv());
}

#[test]
fn exp_matches_its_reference() {
    // Past 300 every part overflows, in f32 but not yet in f64.
    check_function("complex exp", complex::exp, |z| Complex64::new(z.re.min(300.0), z.im).exp());
}

#[test]
fn ln_matches_its_reference() {
    check_function("complex ln", complex::ln, |z| z.ln());
    check_function("complex log2", complex::log2, |z| z.log2());
    check_function("complex log10", complex::log10, |z| z.log10());
}

#[test]
fn sqrt_matches_its_reference() {
    check_function("complex sqrt", complex::sqrt, |z| z.sqrt());
}

#[test]
fn from_polar() {
    check_function("complex from_polar", |z| complex::from_polar(z.re, z.im), |z| Complex64::from_polar(z.re, z.im));
}

#[test]
fn special_values() {
    let (z, inf, nan, pi) = (Complex32::new, f32::INFINITY, f32::NAN, std::f32::consts::PI);
    assert_same(complex::div(z(1.0, 1.0), z(0.0, 0.0)), z(nan, nan));
    assert_eq!(complex::to_polar(z(0.0, 0.0)), (0.0, 0.0));
    assert_eq!((complex::to_polar(z(-1.0, 0.0)), complex::to_polar(z(-1.0, -0.0))), ((1.0, pi), (1.0, -pi)));
    assert_eq!((complex::norm(z(1e30, 1e30)), complex::norm(z(inf, nan))), (1.4142135e30, inf));
    assert_same(complex::exp(z(100.0, 0.0)), z(inf, 0.0));
    assert_same(complex::exp(z(nan, 0.0)), z(nan, 0.0));
    assert_same(complex::exp(z(-inf, nan)), z(0.0, 0.0));
    let large = complex::exp(z(89.0, 1.0));
    assert!((large.re / 2.426e38 - 1.0).abs() < 1e-3 && large.im == inf, "{large}");
    assert_same(complex::ln(z(0.0, 0.0)), z(-inf, 0.0));
    assert_same(complex::sqrt(z(0.0, -0.0)), z(0.0, -0.0));
    assert_same(complex::sqrt(z(-4.0, -0.0)), z(0.0, -2.0));
    assert_same(complex::sqrt(z(-inf, 1.0)), z(0.0, inf));
    assert_same(complex::sqrt(z(1.0, inf)), z(inf, inf));
}
