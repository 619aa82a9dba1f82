//! The results that must have Rust's bits on a device whose Div and Sqrt return a neighbor of the correctly rounded value.
//!
//! The expected values come from calling each operator as a Rust function.

use itertools::{Itertools, chain, iproduct, izip};
use ogdsl::compiler::Constant;
use ogdsl::emulate::{Arguments, EmulatedOperator};
use ogdsl::sim::timing::Pipe;
use ogdsl::sim::{Cache, DType, Options, Tensor};
use rand::prelude::*;

use crate::common::compile_operator;

const SAMPLE_COUNT: usize = 1 << 14;

#[ogdsl::ops]
pub mod division {
    use ogdsl::prelude::*;

    #[op]
    pub fn plain(a: f32, b: f32) -> (f32, f32, f32) {
        (a / b, a.sqrt(), a.algebraic_div(b).floor())
    }

    /// A quotient or root that is rounded has Rust's bits wherever else it is used.
    #[op]
    pub fn corrected(a: f32, b: f32) -> (f32, f32, f32, f32, f32, f32) {
        let (quotient, root, reciprocal) = (a / b, a.sqrt(), b.recip());
        (quotient, root, reciprocal, quotient.floor(), root as i32 as f32, if reciprocal < a { 1.0 } else { 0.0 })
    }

    #[op]
    pub fn by_scalar(a: f32, #[attr] b: f32) -> (f32, f32, f32, f32) {
        let (scaled, short, long) = (a / b, a / -255.0, a / 0.1);
        (scaled, short, long, scaled.round() + short.round() + long.round())
    }

    /// Each quotient has no use but its rounding, so only a slow path corrects it.
    #[op]
    pub fn rounded(a: f32, b: f32) -> (f32, f32, f32, f32) {
        let level = (0.5 - (a + a) / (b + b)).round_ties_even().clamp(-1e9, 1e9) as i32;
        ((a / b).trunc(), level as f32, (a * 0.5 / b).round(), (-a / b + b / a) as i64 as f32)
    }

    #[op]
    pub fn remainders(a: f32, b: f32) -> (f32, f32, f32) {
        (a % b, a.rem_euclid(b), a.div_euclid(b))
    }

    #[op(dtypes(i8, i16, i32, i64))]
    pub fn integers<T: Number>(a: T, b: T) -> (T, T, T, T) {
        (a / b, a % b, a.div_euclid(b), a.rem_euclid(b))
    }
}

fn run_misrounded(operator: &EmulatedOperator, arguments: &Arguments) -> Vec<Tensor> {
    let outcome = operator.run_kernel(arguments, &Options { misround: true, ..Options::default() });
    outcome.unwrap_or_else(|error| panic!("{error}")).outputs.into_iter().map(|(_, tensor)| tensor).collect()
}

fn build_operator(name: &str) -> EmulatedOperator {
    EmulatedOperator::new(&compile_operator(division::OPS, name)).unwrap()
}

fn to_tensor(values: &[f32]) -> Tensor {
    Tensor::from_slice(DType::F32, [values.len()], values).unwrap()
}

/// Dividends and divisors: special values, exact quotients and their neighbors, and arbitrary bits.
fn generate_operands() -> (Vec<f32>, Vec<f32>) {
    let magnitudes = [0.0, 1e-45, 3e-45, 1e-40, f32::MIN_POSITIVE, 0.1, 1.0, 2.0, 3.0, 6.0, 49.0, 2f32.powi(127)];
    let special_values = chain(magnitudes, [f32::MAX, f32::INFINITY, f32::NAN]).flat_map(|x| [x, -x]);
    let mut rng = StdRng::seed_from_u64(1);
    let samples = (0..SAMPLE_COUNT).map(|index| {
        let divisor = f32::from(rng.random_range(1..2000u16)) / 16.0;
        let multiple = divisor * (rng.random::<u32>() >> rng.random_range(7..32)) as f32;
        match index % 4 {
            0 => (multiple, divisor),
            1 => (multiple.next_down(), divisor),
            _ => (f32::from_bits(rng.random()), f32::from_bits(rng.random())),
        }
    });
    iproduct!(special_values.clone(), special_values).chain(samples).unzip()
}

#[track_caller]
fn assert_same_bits<const N: usize>(outputs: &[Tensor], a: &[f32], b: &[f32], function: impl Fn(f32, f32) -> [f32; N]) {
    for (lane, output) in outputs.iter().enumerate() {
        for (&a, &b, actual) in izip!(a, b, output.to_vec::<f32>()) {
            let expected = function(a, b)[lane];
            let is_equal = actual.to_bits() == expected.to_bits() || actual.is_nan() && expected.is_nan();
            assert!(is_equal, "output {lane} of ({a:e}, {b:e}) is {actual:e}, not {expected:e}");
        }
    }
}

fn check_float_operator<const N: usize>(name: &str, function: impl Fn(f32, f32) -> [f32; N]) {
    let (a, b) = generate_operands();
    let (a_tensor, b_tensor) = (to_tensor(&a), to_tensor(&b));
    let arguments = Arguments::default().with_input("a", &a_tensor).with_input("b", &b_tensor);
    assert_same_bits(&run_misrounded(&build_operator(name), &arguments), &a, &b, function);
}

#[test]
fn an_uncorrected_result_is_one_ulp_off() {
    let (a, b) = (to_tensor(&[36.0]), to_tensor(&[3.0]));
    let outputs =
        run_misrounded(&build_operator("plain"), &Arguments::default().with_input("a", &a).with_input("b", &b));
    let [quotient, root, floor] = [0, 1, 2].map(|lane| outputs[lane].to_vec::<f32>()[0]);
    assert_eq!([quotient.to_bits().abs_diff(12f32.to_bits()), root.to_bits().abs_diff(6f32.to_bits())], [1, 1]);
    assert_eq!(floor, quotient.floor());
}

#[test]
fn quotients_and_roots_that_reach_a_step_have_rusts_bits() {
    check_float_operator::<6>("corrected", |a, b| division::corrected(a, b).into());
}

#[test]
fn quotients_that_are_only_rounded_give_rusts_integers() {
    check_float_operator::<4>("rounded", |a, b| division::rounded(a, b).into());
}

#[test]
fn quotients_by_scalars_have_rusts_bits() {
    let (operator, (a, _)) = (build_operator("by_scalar"), generate_operands());
    let a_tensor = to_tensor(&a);
    for b in [3.0, -0.25, 2f32.powi(127), 1e-40, 0.0, f32::INFINITY] {
        let arguments = Arguments::default().with_input("a", &a_tensor).with_attribute("b", Constant::from_f32(b));
        let outputs = run_misrounded(&operator, &arguments);
        assert_same_bits::<4>(&outputs, &a, &vec![b; a.len()], |a, b| division::by_scalar(a, b).into());
    }
}

#[test]
fn zeros_and_exact_quotients_do_not_take_the_slow_path() {
    let operator = build_operator("corrected");
    let [ordinary, exact, zero, subnormal] = [1.234, 6.0, 0.0, 1e-40].map(|dividend| {
        let (a, b) = (to_tensor(&[dividend; 4096]), to_tensor(&[3.0; 4096]));
        let arguments = Arguments::default().with_input("a", &a).with_input("b", &b);
        let outcome = operator.run_kernel(&arguments, &Options { time: Some(Cache::Warm), ..Options::default() });
        outcome.unwrap().report.unwrap().busy_us(Pipe::V)
    });
    assert!(
        exact == ordinary && zero == ordinary && subnormal > ordinary,
        "{ordinary}, {exact}, {zero}, {subnormal} us"
    );
}

#[test]
fn float_remainders_are_exact() {
    check_float_operator::<3>("remainders", |a, b| division::remainders(a, b).into());
}

#[test]
fn integer_division_is_exact() {
    let (operator, mut rng) = (build_operator("integers"), StdRng::seed_from_u64(2));
    macro_rules! check_type {
        ($integer:ty, $dtype:expr) => {
            let mut draw_integer = || rng.random::<$integer>() >> rng.random_range(0..<$integer>::BITS);
            // Every other dividend is within 1 of a multiple.
            let samples = (0..SAMPLE_COUNT).map(|index| match (draw_integer(), draw_integer() | 1 << (index % 5)) {
                (a, b) if index % 2 == 0 => (a, b),
                (a, b) => ((a - a.wrapping_rem(b)).wrapping_add(draw_integer() % 2), b),
            });
            let limits = [<$integer>::MIN, <$integer>::MIN + 1, -1, 1, <$integer>::MAX];
            let (a, b): (Vec<_>, Vec<_>) = iproduct!(limits, limits).chain(samples).unzip();
            let [a_tensor, b_tensor] = [&a, &b].map(|values| Tensor::from_slice($dtype, [a.len()], values).unwrap());
            let arguments = Arguments::default().with_input("a", &a_tensor).with_input("b", &b_tensor);
            let outputs = run_misrounded(&operator, &arguments).iter().map(Tensor::to_vec::<$integer>).collect_vec();
            for (index, (a, b)) in izip!(a, b).enumerate() {
                let expected =
                    [a.wrapping_div(b), a.wrapping_rem(b), a.wrapping_div_euclid(b), a.wrapping_rem_euclid(b)];
                assert_eq!([0, 1, 2, 3].map(|lane| outputs[lane][index]), expected, "{a} / {b}");
            }
        };
    }
    check_type!(i8, DType::I8);
    check_type!(i16, DType::I16);
    check_type!(i32, DType::I32);
    check_type!(i64, DType::I64);
}
