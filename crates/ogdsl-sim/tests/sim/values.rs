//! The values that the cases in `values/` compute, against Rust's own arithmetic and the vendor's tables.

use std::sync::LazyLock;

use bytemuck::{NoUninit, Pod};
use half::{bf16, f16};
use ogdsl_sim::timing::Pipe;
use ogdsl_sim::{Cache, Input, Options};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::cases::{Cases, INPUT_ELEMENTS, make_padded_input};

static VALUES: LazyLock<Cases> = LazyLock::new(|| Cases::compile_directory("values"));

/// The values that the case `name` stores to `y`.
fn run_case<T: Pod>(name: &str, x: &[impl NoUninit], w: &[impl NoUninit]) -> Vec<T> {
    run_with_options(name, x, w, &Options::default())
}

fn run_misrounded<T: Pod>(name: &str, x: &[T], w: &[T]) -> Vec<T> {
    run_with_options(name, x, w, &Options { misround: true, ..Options::default() })
}

fn run_with_options<T: Pod>(name: &str, x: &[impl NoUninit], w: &[impl NoUninit], options: &Options) -> Vec<T> {
    let (x, w) = (make_padded_input(x), make_padded_input(w));
    let launch = VALUES.get_case(name).build_launch((&x).into(), (&w).into(), false);
    let outcome = VALUES.kernel.launch(&launch, options).unwrap_or_else(|error| panic!("{name}: {error}"));
    bytemuck::pod_collect_to_vec(&outcome.output("y").unwrap().bytes()[..outcome.traffic[2].bytes_written as usize])
}

/// Every pair of special values, and then random ones of many sizes.
fn generate_operands() -> [Vec<f32>; 2] {
    let special = [0.0, -0.0, 1.0, -2.5, 0.5, 1e-40, 65520.0, f32::MAX, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let mut rng = StdRng::seed_from_u64(7);
    [1, special.len()].map(|period| {
        let pairs = (0..special.len().pow(2)).map(|index| special[index / period % special.len()]);
        let others = std::iter::repeat_with(|| rng.random_range(-1f32..1.0) * 2f32.powi(rng.random_range(-26..34)));
        pairs.chain(others).take(INPUT_ELEMENTS).collect()
    })
}

fn assert_same_bits(name: &str, actual: &[f32], expected: impl Iterator<Item = f32>) {
    assert_eq!(actual.len(), INPUT_ELEMENTS);
    for (lane, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        let is_same = actual.to_bits() == expected.to_bits() || actual.is_nan() && expected.is_nan();
        assert!(is_same, "{name}, lane {lane}: {actual:e} is not {expected:e}");
    }
}

#[test]
fn float_arithmetic_is_ieee() {
    fn select_extreme(a: f32, b: f32, larger: bool) -> f32 {
        let picked = if a.total_cmp(&b).is_gt() == larger { a } else { b };
        if a.is_nan() || b.is_nan() { f32::NAN } else { picked }
    }
    type Function = fn(f32, f32) -> f32;
    let functions: [(&str, Function); 15] = [
        ("add_floats", |a, b| a + b),
        ("sub_floats", |a, b| a - b),
        ("mul_floats", |a, b| a * b),
        ("div_floats", |a, b| a / b),
        ("max_floats", |a, b| select_extreme(a, b, true)),
        ("min_floats", |a, b| select_extreme(a, b, false)),
        ("abs_floats", |a, _| a.abs()),
        ("exp_floats", |a, _| f64::from(a).exp() as f32),
        ("ln_floats", |a, _| f64::from(a).ln() as f32),
        ("sqrt_floats", |a, _| a.sqrt()),
        ("relu_floats", |a, _| if a <= 0.0 { 0.0 } else { a }),
        ("axpy_floats", |a, b| b + a * 1.1),
        ("fused_floats", |a, b| a * b + a),
        ("select_not_equal", |a, b| if a == b || a.is_nan() || b.is_nan() { 7.0 } else { b }),
        ("scalar_halves", |a, _| f16::from_f32(a).to_f32()),
    ];
    let [x, w] = generate_operands();
    for (name, function) in functions {
        assert_same_bits(name, &run_case(name, &x, &w), x.iter().zip(&w).map(|(&a, &b)| function(a, b)));
    }
}

#[test]
fn halves_round_once_and_integers_wrap() {
    let [x, w] = generate_operands().map(|floats| bytemuck::pod_collect_to_vec::<f32, i32>(&floats));
    assert!(run_case::<i32>("mul_integers", &x, &w).into_iter().eq(x.iter().zip(&w).map(|(a, &b)| a.wrapping_mul(b))));
    assert!(run_case::<i32>("shift_right", &x, &w).into_iter().eq(x.iter().map(|a| a >> 7)));
    assert!(run_case::<i32>("shift_left", &x, &w).into_iter().eq(x.iter().map(|a| a << 7)));
    let halves: Vec<_> = (0..512).map(|step| f16::from_bits(step * 61)).collect();
    assert!(run_case::<f16>("mul_halves", &halves, &w).into_iter().eq(halves.iter().map(|a| a * f16::from_f32(0.1))));
}

#[test]
fn reciprocal_has_the_documented_error() {
    let x: Vec<_> = (1..=INPUT_ELEMENTS).map(|step| step as f32 * 0.37).collect();
    let errors = run_case::<f32>("reciprocal_floats", &x, &x).into_iter().zip(&x).map(|(y, x)| (y * x - 1.0).abs());
    assert!((1e-3..2.1e-3).contains(&errors.fold(0.0, f32::max)));
}

#[test]
fn casts_round_in_every_mode_and_saturate() {
    let [x, _] = generate_operands();
    for (mode, round) in (1..).zip([f32::round_ties_even, f32::floor, f32::ceil, f32::round, f32::trunc]) {
        assert_same_bits("cast_whole", &run_case("cast_whole", &x, &[mode as f32]), x.iter().map(|&a| round(a) + 0.0));
        assert!(run_case::<i32>("cast_i32", &x, &[mode as f32]).into_iter().eq(x.iter().map(|&a| round(a) as i32)));
    }
    // Halves are 2 apart here, and floats are 2^37 apart at 2^60.
    let (big, step) = (1i64 << 60, 1i64 << 37);
    for (mode, halves, steps) in [
        (1, [2048.0, -2052.0, f32::INFINITY], [0, 1]),
        (2, [2048.0, -2052.0, 65504.0], [0, 0]),
        (3, [2050.0, -2050.0, f32::INFINITY], [1, 1]),
        (4, [2050.0, -2052.0, f32::INFINITY], [1, 1]),
        (5, [2048.0, -2050.0, 65504.0], [0, 0]),
    ] {
        assert_eq!(
            run_case::<f16>("cast_half", &[2049f32, -2051.0, 1e6], &[mode as f32])[..3],
            halves.map(f16::from_f32)
        );
        let actual = run_case::<f32>("cast_from_i64", &[big + step / 2, big + step / 2 + 1], &[mode as f32]);
        assert_eq!(actual[..2], steps.map(|steps| (big + steps * step) as f32));
    }
}

#[test]
fn the_overflow_mode_decides_what_infinity_and_nan_become() {
    const INF: f32 = f32::INFINITY;
    let (max, bf16_max) = (f16::MAX.to_f32(), bf16::MAX.to_f32());
    let print = |values: &[f32]| format!("{values:?}");
    let x = [65536.0, -f32::MAX, INF, f32::NAN, -0.0];
    for (mode, halves, bfloats, axpy, sum) in [
        (
            1f32,
            [INF, -INF, INF, f32::NAN, -0.0],
            [65536.0, -INF, INF, f32::NAN, -0.0],
            [INF, INF, -INF, -INF],
            f32::NAN,
        ),
        (0.0, [max, -max, max, 0.0, -0.0], [65536.0, -bf16_max, bf16_max, 0.0, -0.0], [0.0, 0.0, -max, -max], 0.0),
    ] {
        let casts = run_case::<f32>("overflow_in_casts", &x, &[mode]);
        assert_eq!([print(&casts[..5]), print(&casts[8..13])], [print(&halves), print(&bfloats)]);
        // The intermediate results overflow in these two.
        for (name, expected) in [("overflow_in_axpy", &axpy[..]), ("overflow_in_sums", &[sum, 0.0])] {
            let actual = run_case::<f16>(name, &[f16::MAX, f16::MAX, f16::MIN, f16::MIN], &[mode]);
            assert_eq!(print(&actual.into_iter().map(f16::to_f32).collect::<Vec<_>>()), print(expected), "{name}");
        }
    }
}

#[test]
fn misrounding_moves_exact_quotients_and_roots_in_both_directions() {
    let integers: Vec<_> = (1..=INPUT_ELEMENTS).map(|value| value as f32).collect();
    let squares: Vec<_> = integers.iter().map(|value| value * value).collect();
    let halves: Vec<_> = integers.iter().copied().map(f16::from_f32).collect();
    let mut ulp_errors = Vec::new();
    for name in ["div_floats", "sqrt_floats"] {
        let results = run_misrounded(name, &squares, &integers).into_iter().zip(&integers);
        ulp_errors.push(results.map(|(actual, exact)| actual.to_bits() as i32 - exact.to_bits() as i32).collect());
    }
    let results = run_misrounded("div_halves", &halves, &[f16::ONE; INPUT_ELEMENTS]).into_iter().zip(&halves);
    ulp_errors
        .push(results.map(|(actual, exact)| actual.to_bits() as i32 - exact.to_bits() as i32).collect::<Vec<_>>());
    for errors in ulp_errors {
        assert!(errors.iter().all(|error| error.abs() == 1), "{errors:?}");
        assert!(errors.iter().sum::<i32>().abs() < INPUT_ELEMENTS as i32 / 4, "{errors:?}");
    }
}

#[test]
fn misrounding_keeps_documented_results_and_is_otherwise_one_ulp_off() {
    let [x, w] = generate_operands();
    let is_ordinary = |value: f32| value.is_finite() && value != 0.0;
    for name in ["div_floats", "sqrt_floats", "exp_floats", "ln_floats"] {
        let results = run_misrounded(name, &x, &w).into_iter().zip(run_case::<f32>(name, &x, &w));
        for ((actual, rounded), (&a, &b)) in results.zip(x.iter().zip(&w)) {
            let is_documented = !rounded.is_finite() || !is_ordinary(a) || name == "div_floats" && !is_ordinary(b);
            let is_transcendental = ["exp_floats", "ln_floats"].contains(&name);
            let is_exact = is_documented || is_transcendental && (rounded == 0.0 || a.abs() < 1e-16 && rounded == 1.0);
            let ulp_error = if rounded.is_nan() { 0 } else { actual.to_bits().abs_diff(rounded.to_bits()) };
            assert_eq!(ulp_error, u32::from(!is_exact), "{name}({a:e}, {b:e}) = {actual:e}");
            assert_eq!((actual.is_finite(), actual.is_nan()), (rounded.is_finite(), rounded.is_nan()));
        }
    }
}

#[test]
fn high_level_functions_are_accurate() {
    let x: Vec<_> = (0..INPUT_ELEMENTS).map(|step| (step as f32 / 4.0 - 32.0).powi(3)).collect();
    let sigmoid = |a: f64| 1.0 / (1.0 + (-a).exp());
    let names = ["sin_high_level_api", "cos_high_level_api", "tanh_high_level_api", "sigmoid_high_level_api"];
    for (name, function) in names.into_iter().zip([f64::sin, f64::cos, f64::tanh, sigmoid]) {
        for (y, &x) in run_case::<f32>(name, &x, &x).into_iter().zip(&x) {
            assert!((f64::from(y) - function(x.into())).abs() < 4e-7, "{name}({x}) = {y}");
        }
    }
    let actual = run_case::<f32>("erf_high_level_api", &[0.5f32, -1.0, 2.0, 9.0], &x);
    for (actual, tabulated) in actual.into_iter().zip([0.520_499_9, -0.842_700_8, 0.995_322_3, 1.0]) {
        assert!((actual - tabulated).abs() < 4e-7, "{actual}");
    }
}

#[test]
fn elements_move_to_their_documented_positions() {
    let [x, w] = [0, 1000].map(|first| (first..).take(INPUT_ELEMENTS).map(|value| value as f32).collect::<Vec<_>>());
    let tabulate = |count: i32, value: fn(i32) -> i32| (0..count).map(|lane| value(lane) as f32).collect::<Vec<_>>();
    let mut strided = w[..64].to_vec();
    for (repeat, lane) in (0..2).flat_map(|repeat| (0..10).map(move |lane| (repeat, lane))) {
        strided[32 * repeat + lane / 8 * 16 + lane % 8] = x[8 * repeat + lane / 8 * 24 + lane % 8] + 0.5;
    }
    for (name, expected) in [
        ("strided", strided),
        ("masked_bits", vec![1000.0, 1.0, 1002.0, 3.0, 1004.0]),
        ("counted_rows", tabulate(160, |lane| lane / 80 * 8 + lane % 8)),
        ("broadcast_blocks", tabulate(128, |lane| lane / 8)),
        ("gather_reversed", tabulate(100, |lane| 101 - lane)),
        ("odd_lanes", tabulate(75, |lane| 2 * lane + 1)),
        ("lanes_above_200", tabulate(49, |lane| 201 + lane)),
        ("interleaved", tabulate(256, |lane| lane / 2 + lane % 2 * 1000)),
        ("padded_rows", tabulate(16, |lane| if (1..6).contains(&(lane % 8)) { lane / 8 * 6 + lane % 8 } else { -1 })),
        ("rows_within_ub", tabulate(16, |lane| lane / 8 * 24 + lane % 8)),
        ("block_maxima", tabulate(11, |block| if block < 10 { (8 * block + 7).min(74) } else { 1010 })),
        ("repeat_sums", vec![3.0, 195.0]),
        ("total_maximum", vec![199.0, f32::from_bits(199)]),
    ] {
        assert_eq!(run_case::<f32>(name, &x, &w), expected, "{name}");
    }
    assert!(run_case::<f32>("total_maximum", &[1.0, f32::NAN, 2.0], &w)[0].is_nan());
}

#[test]
fn scalar_reads_are_exact_in_a_shape_only_launch() {
    let ones = make_padded_input(&[1f32; INPUT_ELEMENTS]);
    for input in [Input::Values(&ones), Input::Ones(ones.desc().clone())] {
        for (name, printed) in
            [("scalar_reads_of_reductions", "3 3;2 5;3 8;2 10;"), ("memo_cache_overflows", "10000 5")]
        {
            let launch = VALUES.get_case(name).build_launch(input.clone(), input.clone(), false);
            assert_eq!(VALUES.kernel.launch(&launch, &Options::default()).unwrap().log, printed);
        }
    }
}

/// Table 11 of the vendor's appendix on vector throughput. The last case is a full reduction, which has a second pass.
#[test]
fn reductions_take_their_documented_cycles() {
    let options = Options { time: Some(Cache::Warm), ..Options::default() };
    let cycles = [0f32, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(|which| {
        let x = make_padded_input(&[which]);
        let launch = VALUES.get_case("reductions").build_launch((&x).into(), (&x).into(), false);
        let report = VALUES.kernel.launch(&launch, &options).unwrap().report.unwrap();
        (report.busy_us(Pipe::V) * f64::from(options.soc.clock_mhz())).round() as u32
    });
    assert_eq!(cycles, [22 + 10, 22 + 10, 22 + 10, 22 + 70, 22 + 70, 22 + 70, (22 + 70) + (22 + 7)]);
}
