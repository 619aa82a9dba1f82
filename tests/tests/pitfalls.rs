//! Faults that elementwise kernels have had on Ascend, each as the small input that would expose it.
//!
//! Offsets past 32 bits are in `broadcasting`, and removed barriers are in `mutation`. The emulator reports a write
//! past the end of an output in every test.

use std::iter::repeat_n;

use itertools::Itertools;
use ogdsl::compiler::Constant;
use ogdsl::emulate::{Arguments, EmulatedOperator};
use ogdsl::sim::{DType, Options, Tensor};

use crate::common::compile_operator;
use crate::values::{self, build_f32_tensor, build_tensor, read_reals};

#[ogdsl::ops]
mod probes {
    use ogdsl::prelude::*;

    #[op]
    pub fn arithmetic(x: f32, b: f32) -> (f32, f32, f32) {
        (x + b, x * b, (x + b) * x)
    }

    #[op]
    pub fn increment(x: f32) -> f32 {
        x + 1.0
    }

    #[op(dtypes(bf16))]
    pub fn narrowed(x: f32) -> (f32, f32) {
        (x.sqrt(), x + 0.00390625)
    }

    #[op(dtypes(f16))]
    pub fn widened(x: f32, n: i32, divisor: i32, #[attr] s: f32) -> (f32, i32) {
        (x * s, n / divisor)
    }

    #[op]
    pub fn choices(x: f32) -> (f32, f32, f32) {
        (minimum(x, 1.0), minimum(1.0, x), if x > 0.0 { x } else { -x })
    }

    #[op(grad)]
    pub fn inverse(x: f32) -> f32 {
        if x == 0.0 { 0.0 } else { 1.0 / x }
    }

    #[op(grad)]
    pub fn saturating(a: f32, b: f32, c: f32) -> (f32, f32, f32) {
        (a.tanh(), sigmoid(b), if c > 20.0 { c } else { c.exp().ln_1p() })
    }

    #[op]
    pub fn functions(x: f32) -> (f32, f32, f32, f32) {
        (x.sin(), x.asinh(), x.sqrt().recip(), x / 41.0)
    }

    #[op]
    pub fn signs(x: f32, y: f32) -> (bool, f32, i32, i32, i32, i32) {
        let selected = if y > 0.0 { -x } else { -f32::NAN };
        let (negated, conjugate) = (-Complex32::new(x, y), Complex32::new(y, x).conj());
        (
            (-x).is_sign_negative(),
            y.copysign(selected) * -y,
            (-x.abs()).to_bits() as i32,
            negated.re.to_bits() as i32,
            conjugate.im.to_bits() as i32,
            x.next_down().to_bits() as i32,
        )
    }

    #[op]
    pub fn bit_indices(a: i8, b: i64) -> (i32, i32, i32, i32) {
        let to_lane = |index: Option<u32>| index.map_or(-1, |index| index as i32);
        (to_lane(a.lowest_one()), to_lane(a.highest_one()), to_lane(b.lowest_one()), to_lane(i64::highest_one(b)))
    }

    #[op]
    #[rustfmt::skip]
    pub fn twelve(a: f32, b: f32, c: f32, d: f32, e: f32, f: f32, g: f32, h: f32, i: f32, j: f32, k: f32, l: f32) -> f32 {
        a + b + c + d + e + f + g + h + i + j + k + l
    }
}

/// The outputs of a probe, given its lanes in order.
fn run_probe_with_scalars(name: &str, tensors: &[&Tensor], scalars: &[(&str, Constant)]) -> Vec<Tensor> {
    values::run_operator(&compile_operator(probes::OPS, name), tensors.iter().copied(), scalars)
}

fn run_probe(name: &str, tensors: &[&Tensor]) -> Vec<Vec<f64>> {
    run_probe_with_scalars(name, tensors, &[]).iter().map(read_reals).collect()
}

fn fill_tensor(shape: &[usize], value: f64) -> Tensor {
    build_tensor(DType::F32, shape, repeat_n(value, shape.iter().product()))
}

#[track_caller]
fn assert_near(actual: &[f64], expected: &[f64]) {
    assert!(
        actual.iter().zip_eq(expected).all(|(a, b)| (a - b).abs() <= 1e-6 * b.abs() + 1e-30),
        "{actual:?}, not {expected:?}"
    );
}

#[test]
fn unaligned_rows_are_stored_exactly() {
    for shape in [&[3, 126][..], &[1], &[7], &[9], &[33], &[300, 8]] {
        let count = shape.iter().product::<usize>() as i64;
        let (x, b) = (build_tensor(DType::F32, shape, 0..count), fill_tensor(&shape[shape.len() - 1..], 1.0));
        assert_eq!(run_probe_with_scalars("arithmetic", &[&x, &b], &[])[0], build_tensor(DType::F32, shape, 1..=count));
    }
}

#[test]
fn rows_under_32_bytes_are_broadcast() {
    let actual =
        run_probe("arithmetic", &[&fill_tensor(&[3, 4], 1.0), &build_tensor(DType::F32, &[3, 1], [2.0, 3.0, 5.0])]);
    assert_eq!(actual[1], [[2.0; 4], [3.0; 4], [5.0; 4]].concat());
}

#[test]
fn an_empty_tensor_moves_no_bytes() {
    let (x, b) = (fill_tensor(&[0, 3], 0.0), fill_tensor(&[3], 1.0));
    let probe = EmulatedOperator::new(&compile_operator(probes::OPS, "arithmetic")).unwrap();
    let (arguments, options) = (Arguments::default().with_input("x", &x).with_input("b", &b), Options::default());
    assert_eq!(probe.compute_tiling(&arguments, &options).unwrap().block_dim, 1);
    let outcome = probe.run_kernel(&arguments, &options).unwrap();
    assert_eq!(outcome.outputs[0].1.shape(), [0, 3]);
    assert!(outcome.traffic.iter().all(|traffic| traffic.bytes_read + traffic.bytes_written == 0));
}

#[test]
fn rank_zero_tensors_broadcast() {
    for shape in [&[][..], &[5]] {
        assert_eq!(
            run_probe_with_scalars("arithmetic", &[&fill_tensor(&[], 2.0), &fill_tensor(shape, 3.0)], &[])[1],
            fill_tensor(shape, 6.0)
        );
    }
}

#[test]
fn narrowing_rounds_to_nearest_even() {
    let actual = run_probe("narrowed", &[&build_tensor(DType::Bf16, &[2], [2.0, 1.0])]);
    assert_eq!((actual[0][0], actual[1][1]), (1.4140625, 1.0));
}

/// The emulator faults on these results unless the kernel has set the overflow mode.
#[test]
fn narrowing_keeps_infinity_and_nan_in_any_process() {
    let outputs = run_probe("narrowed", &[&build_tensor(DType::Bf16, &[2], [f64::INFINITY, -1.0])]);
    assert!(outputs[0][0] == f64::INFINITY && outputs[0][1].is_nan(), "{outputs:?}");
    let one = build_tensor(DType::I32, &[], [1i64]);
    let lanes = [&build_tensor(DType::F16, &[], [-1.0]), &one, &one];
    assert_eq!(
        read_reals(&run_probe_with_scalars("widened", &lanes, &[("s", Constant::from_f32(65520.0))])[0]),
        [f64::NEG_INFINITY]
    );
}

#[test]
fn the_working_type_is_wide_enough() {
    let [n, divisor] = [16_777_217i64, 1].map(|n| build_tensor(DType::I32, &[], [n]));
    let lanes = [&build_tensor(DType::F16, &[], [0.25]), &n, &divisor];
    assert_eq!(
        run_probe_with_scalars("widened", &lanes, &[("s", Constant::from_f32(131072.0))]),
        [build_tensor(DType::F16, &[], [32768.0]), n.clone()]
    );
}

#[test]
fn a_minimum_keeps_nan() {
    for actual in &run_probe("choices", &[&build_f32_tensor(&[f64::NAN, 0.0, 2.0])])[..2] {
        assert!(actual[0].is_nan() && actual[1..] == [0.0, 1.0], "{actual:?}");
    }
}

#[test]
fn a_negation_changes_the_sign_of_a_nan() {
    let (x, y) = ([f32::NAN, -f32::NAN, f32::from_bits(0x7f80_0001), 1.0], [2.0, 2.0, -2.0, 2.0]);
    let [x_tensor, y_tensor] = [x, y].map(|values| Tensor::from_slice(DType::F32, [4], &values).unwrap());
    let outputs = run_probe("signs", &[&x_tensor, &y_tensor]);
    for (index, (x, y)) in x.into_iter().zip(y).enumerate() {
        let (is_negative, product, a, b, c, d) = probes::signs(x, y);
        let expected: [f64; 6] = [is_negative.into(), product.into(), a.into(), b.into(), c.into(), d.into()];
        assert_eq!(outputs.iter().map(|output| output[index]).collect_vec(), expected, "{:#x}", x.to_bits());
    }
    assert_eq!(outputs[0][0], 1.0);
}

#[test]
fn the_index_of_a_set_bit_is_absent_for_zero() {
    let (a, b) = ([0i64, 1, 12, -128, -2], [0, 1, 12 << 32, i64::MIN, i64::MAX]);
    let outputs = run_probe("bit_indices", &[&build_tensor(DType::I8, &[5], a), &build_tensor(DType::I64, &[5], b)]);
    for (index, (a, b)) in a.into_iter().zip(b).enumerate() {
        let expected = <[i32; 4]>::from(probes::bit_indices(a as i8, b)).map(f64::from);
        assert_eq!(outputs.iter().map(|output| output[index]).collect_vec(), expected, "{a} and {b}");
    }
}

#[test]
fn each_repeat_of_a_select_has_its_own_mask() {
    let x = [vec![1.0; 64], vec![-2.0; 136]].concat();
    assert_eq!(run_probe("choices", &[&build_f32_tensor(&x)])[2], [vec![1.0; 64], vec![2.0; 136]].concat());
}

#[test]
fn a_select_does_not_multiply() {
    let x = build_f32_tensor(&[0.0, 2.0]);
    assert_eq!(run_probe("inverse", &[&x]), [[0.0, 0.5]]);
    assert_eq!(run_probe("inverse_grad", &[&fill_tensor(&[2], 1.0), &x]), [[0.0, -0.25]]);
}

#[test]
fn large_angles_are_reduced_accurately() {
    assert_near(&run_probe("functions", &[&build_f32_tensor(&[1e5, 1e6])])[0], &[0.0357488, -0.3499935]);
}

#[test]
fn nothing_overflows_inside_a_function() {
    let (x, one) = (build_f32_tensor(&[-100.0, 100.0]), fill_tensor(&[2], 1.0));
    assert_near(&run_probe("saturating", &[&x; 3]).concat(), &[-1.0, 1.0, 0.0, 1.0, 0.0, 100.0]);
    assert_near(
        &run_probe("saturating_grad", &[[&one; 3], [&x; 3]].concat()).concat(),
        &[0.0, 0.0, 0.0, 0.0, 0.0, 1.0],
    );
    assert_near(&run_probe("functions", &[&build_f32_tensor(&[1e30])])[1], &[69.7707]);
}

#[test]
fn no_approximate_instruction_is_used() {
    let actual = run_probe("functions", &[&build_f32_tensor(&[2.0, 3.0, 41.0])]);
    assert_near(&actual[2][..2], &[0.5f64.sqrt(), 0.5773503]);
    assert_eq!(actual[3][2], 1.0);
}

/// Each of 48 cores gets 256 repeats, which an 8-bit count cannot hold.
#[test]
fn a_core_runs_more_than_255_repeats() {
    let shape = [48 * 16384];
    assert!(run_probe_with_scalars("increment", &[&fill_tensor(&shape, 0.0)], &[]) == [fill_tensor(&shape, 1.0)]);
}

/// Each core takes several tiles.
#[test]
fn no_barrier_is_missing() {
    let shape = [1500, 1001];
    let (x, expected) = (fill_tensor(&shape, 2.0), fill_tensor(&shape, 6.0));
    for b in [&shape[..], &shape[1..]] {
        assert!(run_probe_with_scalars("arithmetic", &[&x, &fill_tensor(b, 1.0)], &[])[2] == expected);
    }
}

#[test]
fn many_inputs_shrink_the_tile() {
    assert!(
        run_probe_with_scalars("twelve", &[&fill_tensor(&[1_000_000], 1.0); 12], &[])
            == [fill_tensor(&[1_000_000], 12.0)]
    );
}
