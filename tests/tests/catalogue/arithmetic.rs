//! Arithmetic, comparison, conversion and quantization.

use itertools::iproduct;
use ogdsl::sim::DType;

use super::case::Distribution::{Absent, Any, Normal, OneOf, Uniform};
use super::case::{SHAPE, build_case, saturate_to_type, symmetric_range};
use super::precision::Rule::{Exact, Standard};
use super::run::check_operator;
use super::{BENCH_DISTRIBUTIONS, INFINITY, NAN, SPECIAL_VALUES, ZEROS};
use crate::values::Value::{self, Integer, Real};

#[test]
fn exp_matches_its_reference() {
    let scalars = [[-1.0, 1.0, 0.0], [-1.0, 2.0, 0.5], [2.0, 1.5, 1.0], [10.0, 0.5, 0.5], [1.0, 1.5, 1.0]];
    let cases = iproduct!(BENCH_DISTRIBUTIONS, scalars).map(|(x, [base, scale, shift])| {
        build_case([x]).with_scalars(&[("base", base), ("scale", scale), ("shift", shift)])
    });
    let cancelling = build_case([Uniform(60000.0, 60010.0)]).with_scalars(&[("base", 10.0), ("shift", -60008.0)]);
    check_operator("exp", Standard, cases.chain([cancelling]), |point| {
        let ([x], base) = (point.get_reals(), point.get_scalar("base"));
        [((point.get_scalar("scale") * x + point.get_scalar("shift")) * if base > 0.0 { base.ln() } else { 1.0 }).exp()]
    });
}

#[test]
fn masked_scale() {
    let masks = [(1.0, 1.2), (127.0, 0.0), (255.0, -0.5), (1.0, INFINITY), (1.0, NAN)];
    let cases = iproduct!(BENCH_DISTRIBUTIONS, masks)
        .map(|(x, (bound, scale))| build_case([x, Uniform(0.0, bound)]).with_scalars(&[("scale", scale)]));
    check_operator("masked_scale", Standard, cases, |point| {
        let [x, mask] = point.get_reals();
        [x * mask * point.get_scalar("scale")]
    });
}

#[test]
fn maximum_matches_its_reference() {
    let equal = BENCH_DISTRIBUTIONS
        .into_iter()
        .chain([symmetric_range(1e5), Any, SPECIAL_VALUES])
        .map(|data| build_case([data; 2]));
    let broadcast = [
        build_case([Any; 2]).with_shapes([&[33, 513], &[1, 513]]),
        build_case([Any; 2]).with_shapes([&[3, 5, 87, 37], &[1, 1, 87, 1]]),
    ];
    check_operator("maximum", Exact, equal.chain(broadcast), |point| match point.get_values() {
        [Integer(a), Integer(b)] => [Integer(a.max(b))],
        [a, b] => [if a.to_real().is_nan() || a.to_real() > b.to_real() { a } else { b }],
    });
}

#[test]
fn floor_mod() {
    let cases = [
        build_case([symmetric_range(100.0); 2]).with_shapes([&[20, 512], &[20, 1]]),
        build_case([symmetric_range(2048.0); 2]).with_shapes([&[4, 2, 2, 2, 128], &[4, 2, 1, 2, 1]]),
        build_case([symmetric_range(100.0); 2]).with_shapes([&[15], &[21, 1]]),
        build_case([symmetric_range(2048.0), symmetric_range(3.0)]),
        build_case([symmetric_range(100.0), ZEROS]),
        build_case([Any; 2]),
        build_case([SPECIAL_VALUES; 2]),
    ];
    check_operator("floor_mod", Standard, cases, |point| match point.get_values() {
        [Integer(a), Integer(0)] => [Integer(a)],
        [Integer(a), Integer(b)] => {
            let remainder = i128::from(a).rem_euclid(b.into());
            [Integer((if b < 0 && remainder != 0 { remainder + i128::from(b) } else { remainder }) as i64)]
        }
        [a, b] => {
            let (a, b) = (a.to_real(), b.to_real());
            [Real(if b < 0.0 { -(-a).rem_euclid(b) } else { a.rem_euclid(b) })]
        }
    });
}

#[test]
fn right_shift() {
    let cases = [
        build_case([symmetric_range(100.0); 2]).with_shapes([&[48, 3, 14], &[48, 3, 14]]),
        build_case([Uniform(2.0, 10.0), Uniform(10.0, 1000.0)]),
        build_case([Any, Uniform(-2.0, 66.0)]),
        build_case([Any, Uniform(-2.0, 66.0)]).with_shapes([SHAPE, &[7, 1]]),
        build_case([Any; 2]),
    ];
    check_operator("right_shift", Exact, cases, |point| {
        let [x, n] = point.get_values().map(Value::to_integer);
        [if n < 0 || n >= 8 * point.output.size() as i64 { -i64::from(x < 0) } else { x >> n }]
    });
}

#[test]
fn select_matches_its_reference() {
    let cases = [
        build_case([Any, symmetric_range(2.0), symmetric_range(2.0)]),
        build_case([Any, SPECIAL_VALUES, SPECIAL_VALUES]),
        build_case([Any; 3]),
        build_case([Any; 3]).with_shapes([&[4, 26, 1, 3, 1], &[26, 3, 2], &[]]),
    ];
    check_operator("select", Exact, cases, |point| {
        let [condition, a, b] = point.get_values();
        [if condition == Integer(1) { a } else { b }]
    });
}

#[test]
fn is_close() {
    let data = [
        symmetric_range(1.0),
        Uniform(1.0, 1.0001),
        Uniform(2e9, 2.00001e9),
        Uniform(1e8, 1e8 + 9.0),
        Any,
        SPECIAL_VALUES,
    ];
    let scalars = [[1e-5, 1e-8, 0.0], [0.0, 2.5, 1.0], [0.3, 0.01, 0.0], [0.0, 0.0, 1.0]];
    let cases = iproduct!(data, scalars).map(|(data, [rtol, atol, equal_nan])| {
        let scalars = [("rtol", rtol), ("atol", atol), ("equal_nan", equal_nan)];
        build_case([data; 2]).with_shapes([&[14, 2, 18, 7], &[14, 1, 18, 7]]).with_scalars(&scalars)
    });
    check_operator("is_close", Exact, cases, |point| {
        let [a, b] = point.get_reals();
        let is_near =
            (a - b).is_finite() && (a - b).abs() <= point.get_scalar("atol") + point.get_scalar("rtol") * b.abs();
        [a == b || is_near || (point.get_flag("equal_nan") && a.is_nan() && b.is_nan())]
    });
}

#[test]
fn cast_matches_its_reference() {
    let cases = [Any, symmetric_range(1.0), symmetric_range(300.0), symmetric_range(1e5), SPECIAL_VALUES]
        .map(|x| build_case([x]));
    check_operator("cast", Exact, cases, |point| match (point.get_values(), point.output) {
        // As in PyTorch, an integer reaches a narrow float by way of `f32`.
        ([Integer(n)], DType::F32 | DType::F16 | DType::Bf16) => [Real((n as f32).into())],
        ([x @ Real(_)], DType::F32 | DType::F16 | DType::Bf16) | ([x @ Integer(_)], _) => [x],
        ([x], output) => [Integer(saturate_to_type(x.to_real(), output))],
    });
}

#[test]
fn quantize_matches_its_reference() {
    let halves = OneOf(&[-2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 126.5, 127.5, 255.5, 3e9, INFINITY, -INFINITY]);
    let cases = [
        build_case([Normal(40.0, 25.0), Normal(1.0, 1.0), symmetric_range(5.0)]).with_shapes([
            &[1, 3, 1, 1, 3, 7, 8, 16],
            &[8, 1],
            &[8, 1],
        ]),
        build_case([Normal(-100.0, 25.0), Uniform(0.5, 1.0), symmetric_range(5.0)]).with_shapes([
            &[21, 389],
            &[1],
            &[1],
        ]),
        build_case([Normal(0.0, 10.0), Normal(0.0, 1.0), Absent]).with_shapes([&[4, 28, 18], &[4, 1, 1]]),
        build_case([halves, OneOf(&[1.0]), OneOf(&[0.0, 1.0])]),
        build_case([OneOf(&[1.5, -4.5, 7.5, 21.0]), OneOf(&[3.0, 6.0, 0.6]), OneOf(&[0.0, 1.0, -3.0])]),
    ];
    // The definition is in `f32`, whose roundings decide the ties.
    check_operator("quantize", Exact, cases, |point| {
        let [x, scale] = point.get_reals().map(|lane| lane as f32);
        [saturate_to_type((x / scale + point.get_real_or(2, 0.0) as f32).round_ties_even().into(), point.output)]
    });
}

#[test]
fn ascend_anti_quant_v2() {
    let shapes: [[&[usize]; 2]; 4] =
        [[&[2, 3, 512], &[512]], [&[2, 3, 513], &[513]], [&[1024, 1], &[1]], [SHAPE, &[1]]];
    let data =
        [(Any, symmetric_range(0.1), 0.0), (Any, Absent, 0.0), (Any, symmetric_range(0.1), 1.0), (ZEROS, Absent, 1.0)];
    let cases = iproduct!(shapes, data).map(|([whole, channels], (x, offset, sqrt_mode))| {
        build_case([x, Uniform(0.001, 0.1), offset])
            .with_shapes([whole, channels, channels])
            .with_scalars(&[("sqrt_mode", sqrt_mode)])
    });
    check_operator("ascend_anti_quant_v2", Standard, cases, |point| {
        let [x, scale] = point.get_reals();
        [(x + point.get_real_or(2, 0.0)) * scale.powi(if point.get_flag("sqrt_mode") { 2 } else { 1 })]
    });
}
