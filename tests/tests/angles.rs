//! Sine and cosine on the emulator, for angles of every size.

use std::f64::consts::FRAC_PI_2;

use itertools::{Itertools, chain, izip};
use ogdsl::emulate::{Arguments, EmulatedOperator};
use ogdsl::sim::timing::Pipe;
use ogdsl::sim::{Cache, DType, Options, Tensor};
use rand::prelude::*;

use crate::common::compile_catalogue_operator;
use crate::values::{build_f32_tensor, call_operator, read_elements};

fn build_angle_tensor(values: &[f32]) -> Tensor {
    Tensor::from_slice(DType::F32, [values.len()], values).unwrap()
}

/// The cosine and the sine of each angle, as Polar gives them for a modulus of 1.
fn compute_cos_sin(polar: &EmulatedOperator, values: &[f32]) -> Vec<[f64; 2]> {
    let outputs =
        call_operator(polar, &[("abs", &build_f32_tensor(&[1.0])), ("angle", &build_angle_tensor(values))], &[], None);
    read_elements(&outputs[0]).into_iter().map(|z| [z.to_complex().re, z.to_complex().im]).collect()
}

fn measure_ulp_error(actual: f64, expected: f64) -> f64 {
    let below = (expected.abs() as f32).next_down().max(0.0);
    (actual - expected).abs() / f64::from(below.next_up() - below)
}

#[test]
fn every_finite_angle_is_within_4_ulp_and_the_others_give_nan() {
    let polar = EmulatedOperator::new(&compile_catalogue_operator("polar")).unwrap();
    let mut rng = StdRng::seed_from_u64(23);
    let small_angles = (0..20_000).map(|_| rng.random_range(-5500.0..5500.0)).collect_vec();
    // The reduction cancels most beside a multiple of a quarter turn. No `f32` lies closer to one than 7.729179e28.
    let turns = (1..20_000).map(|turns| (f64::from(turns) * FRAC_PI_2) as f32).collect_vec();
    let special_angles =
        [0.0, 65504.0, 7.729179e28, 3e38, f32::MAX, f32::INFINITY, f32::NAN].into_iter().flat_map(|x| [x, -x]);
    let arbitrary_angles = chain(special_angles, rng.random_iter().map(f32::from_bits).take(100_000)).collect_vec();
    for values in [small_angles, turns, arbitrary_angles] {
        for (&angle, actual) in izip!(&values, compute_cos_sin(&polar, &values)) {
            let expected = [f64::from(angle).cos(), f64::from(angle).sin()];
            let is_correct = |(actual, expected): (f64, f64)| {
                if angle.is_finite() { measure_ulp_error(actual, expected) <= 4.0 } else { actual.is_nan() }
            };
            assert!(izip!(actual, expected).all(is_correct), "{angle:e} gives {actual:?}, not {expected:?}");
        }
    }
}

#[test]
fn only_a_tile_with_a_large_angle_runs_the_slow_path() {
    const COUNT: usize = 1 << 19;
    let polar = EmulatedOperator::new(&compile_catalogue_operator("polar")).unwrap();
    let [no_large_us, one_large_us, all_large_us] = [0, 1, COUNT].map(|large_count| {
        let lane = build_angle_tensor(&[vec![1e30; large_count], vec![1.0; COUNT - large_count]].concat());
        let arguments = Arguments::default().with_input("abs", &lane).with_input("angle", &lane);
        let outcome = polar.run_kernel(&arguments, &Options { time: Some(Cache::Warm), ..Options::default() }).unwrap();
        outcome.report.unwrap().busy_us(Pipe::V)
    });
    assert!(
        no_large_us < one_large_us && 3.0 * no_large_us < all_large_us,
        "{no_large_us}, {one_large_us} and {all_large_us} us"
    );
    // If every tile of one core in 48 ran the slow path, this fraction would be twice as large.
    assert!(
        (one_large_us - no_large_us) / (all_large_us - no_large_us) < 1.0 / 96.0,
        "{no_large_us}, {one_large_us} and {all_large_us} us"
    );
}
