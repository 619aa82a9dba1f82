//! Complex numbers and seismic imaging.

use std::f64::consts::FRAC_PI_4;

use num_complex::Complex64;

use super::case::Distribution::{self, Normal, OneOf, Uniform};
use super::case::{Case, build_case, symmetric_range};
use super::precision::Rule::{Absolute, Norm, Standard};
use super::run::check_operator;
use super::{NAN, SPECIAL_VALUES, ZEROS};

const STANDARD: Distribution = Normal(0.0, 1.0);
const UP_TO_TEN: Distribution = Uniform(0.0, 10.0);
#[allow(clippy::approx_constant, reason = "the vendor's cases have this bound")]
const HALF_TURN: f64 = 3.14;
const ANGLE: Distribution = symmetric_range(HALF_TURN);

fn check_polar<const N: usize>(rows: [(&'static [usize], &'static [usize], Distribution, Distribution); N]) {
    let cases =
        rows.map(|(abs_shape, angle_shape, abs, angle)| build_case([abs, angle]).with_shapes([abs_shape, angle_shape]));
    check_operator("polar", Absolute, cases, |point| {
        let [abs, angle] = point.get_reals();
        [Complex64::from_polar(abs, angle)]
    });
}

/// The cases of the vendor's own Polar, at their full shapes: those of its Python test, then those for AscendOpTest.
#[test]
fn polar_matches_its_reference() {
    check_polar([
        (&[2, 6, 10], &[2, 6, 10], UP_TO_TEN, ANGLE),
        (&[4, 1, 8], &[4, 5, 8], UP_TO_TEN, ANGLE),
        (&[1], &[3, 4, 5], UP_TO_TEN, symmetric_range(2.0 * HALF_TURN)),
        (&[8, 1], &[1, 7], symmetric_range(10.0), ANGLE),
        (&[3, 5, 17, 269], &[3, 5, 17, 269], UP_TO_TEN, ANGLE),
        (&[1], &[1], OneOf(&[2.5]), OneOf(&[FRAC_PI_4])),
        (&[64, 1024], &[64, 1024], UP_TO_TEN, symmetric_range(10000.0)),
        (&[2; 8], &[2; 8], Uniform(0.0, 5.0), ANGLE),
        (&[3, 1, 5, 1, 7], &[3, 4, 5, 6, 7], UP_TO_TEN, ANGLE),
        (&[8, 1, 1], &[1, 4, 5], symmetric_range(10.0), symmetric_range(2.0 * HALF_TURN)),
        (&[1], &[2, 3, 2, 3, 2, 3], OneOf(&[3.7]), ANGLE),
        (&[128, 257], &[128, 257], symmetric_range(50.0), ANGLE),
        (&[5, 1], &[5, 300], Uniform(0.0, 20.0), Uniform(-50000.0, -1.0)),
        (&[7, 1, 13], &[7, 11, 13], Uniform(0.0, 8.0), ANGLE),
        (&[20000], &[1], Uniform(0.0, 100.0), OneOf(&[1.2345])),
    ]);
    check_polar([
        (&[2, 6, 10], &[2, 6, 10], symmetric_range(10.0), ANGLE),
        (&[4, 1, 8], &[4, 5, 8], symmetric_range(10.0), ANGLE),
        (&[1], &[3, 4, 5], symmetric_range(10.0), ANGLE),
        (&[8, 1], &[1, 7], symmetric_range(10.0), ANGLE),
        (&[3, 5, 17, 269], &[3, 5, 17, 269], symmetric_range(10.0), ANGLE),
    ]);
}

#[test]
#[ignore = "takes minutes"]
fn polar_of_16_million() {
    check_polar([Uniform(0.0, 100.0), symmetric_range(10.0)].map(|abs| (&[4096; 2][..], &[4096; 2][..], abs, ANGLE)));
}

#[test]
fn complex_product() {
    let pair = || build_case([symmetric_range(100.0); 2]);
    let cases = [
        pair().with_shapes([&[2, 3, 4, 5], &[3, 4, 5]]),
        pair().with_shapes([&[2, 13, 14, 20], &[13, 14, 20]]),
        pair().with_shapes([&[3, 2, 2, 2, 3, 2, 9, 10], &[9, 10]]),
        build_case([SPECIAL_VALUES; 2]),
    ];
    check_operator("complex_product", Standard, cases, |point| {
        let [a, b] = point.get_complex();
        [a * b]
    });
}

#[test]
fn complex_div() {
    let shaped = |data| -> [Case; 3] {
        [
            build_case([data; 2]).with_shapes([&[8, 1, 3, 177], &[177]]),
            build_case([data; 2]).with_shapes([&[], &[256, 5, 2]]),
            build_case([data; 2]).with_shapes([&[3, 1, 5, 1, 2, 1, 3, 4], &[3, 2, 5, 5, 2, 3, 1, 4]]),
        ]
    };
    let cases =
        [symmetric_range(4.0), symmetric_range(2f64.powi(31)), symmetric_range(1e30)].into_iter().flat_map(shaped);
    check_operator("complex_div", Standard, cases.chain([build_case([symmetric_range(4.0), ZEROS])]), |point| {
        let [a, b] = point.get_complex();
        [a * b.conj() / b.norm_sqr()]
    });
}

#[test]
fn complex_abs() {
    let cases =
        [symmetric_range(10.0), Normal(100.0, 25.0), symmetric_range(1e30), SPECIAL_VALUES].map(|z| build_case([z]));
    let empty = build_case([ZEROS]).with_shapes([&[1, 0, 2, 64]]);
    check_operator("complex_abs", Standard, cases.into_iter().chain([empty]), |point| {
        point.get_complex::<1>().map(Complex64::norm)
    });
}

#[test]
fn angle_matches_its_reference() {
    check_operator("angle", Standard, [build_case([symmetric_range(5.0)]), build_case([SPECIAL_VALUES])], |point| {
        point.get_complex::<1>().map(Complex64::arg)
    });
}

#[test]
fn complex_exp() {
    let cases = [STANDARD, OneOf(&[100.0, 89.0, 1.0, 0.0, NAN])].map(|z| build_case([z]));
    check_operator("complex_exp", Standard, cases, |point| {
        let [z] = point.get_complex();
        [if z.im == 0.0 { z.re.exp().into() } else { Complex64::from_polar(z.re.exp(), z.im) }]
    });
}

#[test]
fn complex_mul() {
    check_operator("complex_mul", Norm, [build_case([STANDARD; 4])], |point| {
        let [ur, ui, vr, vi] = point.get_reals();
        let w = Complex64::new(ur, ui) * Complex64::new(vr, vi);
        [w.re, w.im]
    });
}

#[test]
fn complex_mul_grad() {
    check_operator("complex_mul_grad", Norm, [build_case([STANDARD; 6])], |point| {
        let parts: [f64; 6] = point.get_reals();
        let [g, u, v] = [0, 2, 4].map(|re| Complex64::new(parts[re], parts[re + 1]));
        let (gu, gv) = (g * v.conj(), g * u.conj());
        [gu.re, gu.im, gv.re, gv.im]
    });
}

#[test]
fn wave_step() {
    let fields = [
        [symmetric_range(0.1), symmetric_range(1.0), symmetric_range(1.0)],
        [ZEROS; 3],
        [symmetric_range(0.1), Uniform(0.499, 0.501), Uniform(0.998, 1.0)],
    ];
    let shots: [&[usize]; 2] = [&[3, 23, 79], &[1, 23, 79]];
    let cases = itertools::iproduct!(fields, shots).map(|([laplacian, current, previous], shape)| {
        let lanes = build_case([Uniform(1500.0, 5500.0), laplacian, current, previous]);
        lanes.with_shapes([&[23, 79], shape, shape, shape]).with_scalars(&[("dt", 4e-4)])
    });
    check_operator("wave_step", Standard, cases, |point| {
        let [velocity, laplacian, current, previous] = point.get_reals();
        [(velocity * point.get_scalar("dt")).powi(2) * laplacian + 2.0 * current - previous]
    });
}
