//! The enclosure of a method contains its result for every operand value, and is not much wider than those results.

use itertools::Itertools;
use num_complex::Complex32;
use ogdsl_compiler::Scalar;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::ErrorModel;
use crate::check::enclosure::{Enclosure, Interval};
use crate::check::functions::find_f32_function;
use crate::check::samples::{Generator, draw_mixed, list_special_values};
use crate::check::value::Value;

use Scalar::{Complex, F32};

/// Each row is the type that has the methods, the types of their operands, and their names.
const METHODS: &[(Scalar, &[Scalar], &str)] = &[
    (F32, &[F32], "neg abs sqrt recip signum floor round fract relu is_nan is_finite is_normal is_subnormal to_bits"),
    (F32, &[F32], "exp exp2 exp_m1 ln ln_1p log2 log10 cbrt rsqrt sigmoid log_sigmoid softplus erf erfc"),
    (F32, &[F32], "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"),
    (F32, &[F32, F32], "add sub mul div rem rem_euclid div_euclid eq lt le max minimum copysign powf log hypot atan2"),
    (F32, &[F32, F32, F32], "clamp"),
    (Complex, &[Complex], "inv norm arg exp ln log2 sqrt norm_sqr is_infinite"),
    (Complex, &[Complex, Complex], "add mul div eq"),
    (Complex, &[Complex, F32], "div_real"),
    (Complex, &[F32, Complex], "real_div"),
    (Complex, &[F32, F32], "from_polar"),
];

/// Some floats around `center`, from adjacent ones to ones that are far apart.
fn draw_nearby(center: f32, rng: &mut Generator) -> Vec<f32> {
    let adjacent = [center, center.next_down(), center.next_up()];
    match rng.random_range(0..4) {
        0 => vec![center],
        1 | 2 => adjacent.to_vec(),
        _ => {
            let radius = 10f32.powf(rng.random_range(-6.0..0.5));
            (0..6).map(|_| center + radius * rng.random_range(-1.0..1.0)).chain(adjacent).collect()
        }
    }
}

fn enclose_all(values: &[Value]) -> Enclosure {
    values.iter().copied().map(Enclosure::from).reduce(Enclosure::merge_with).unwrap()
}

#[test]
fn an_enclosure_contains_the_result_for_every_operand_value() {
    let rng = &mut Generator::seed_from_u64(0);
    let special_values = list_special_values(F32);
    let draw_floats = |rng: &mut Generator| draw_nearby(draw_mixed(F32, &special_values, rng).into(), rng);
    for (on, types, name) in
        METHODS.iter().flat_map(|&(on, types, names)| names.split(' ').map(move |it| (on, types, it)))
    {
        let (function, model) = (find_f32_function(on, name, 0).unwrap(), ErrorModel::of_method(on, name, 0));
        let (case_count, mut bounded_count) = (300, 0);
        for _ in 0..case_count {
            let draw_operand = |&ty: &Scalar| -> Vec<Value> {
                let real_parts = draw_floats(rng).into_iter();
                if ty == F32 {
                    return real_parts.map_into().collect();
                }
                real_parts.cartesian_product(draw_floats(rng)).map(|(re, im)| Complex32::new(re, im).into()).collect()
            };
            let operand_values = types.iter().map(draw_operand).collect_vec();
            let operands = operand_values.iter().map(|values| enclose_all(values)).collect_vec();
            let enclosure = model.enclose_results(&operands, function);
            bounded_count += usize::from(!matches!(enclosure, Enclosure::Exact(Value::Unspecified)));
            for _ in 0..10 {
                let values = operand_values.iter().map(|values| *values.choose(rng).unwrap()).collect_vec();
                let result = function(&values);
                let is_contained = enclosure.contains(result) || matches!(result, Value::Unspecified);
                assert!(is_contained, "{on} {name}{values:?} is {result}, outside {enclosure} for {operands:?}");
            }
        }
        assert!(bounded_count > case_count / 2, "{on} {name} is bounded in only {bounded_count} cases");
    }
}

#[test]
fn an_error_grows_by_the_derivative_and_the_bound() {
    let ulp = f32::EPSILON;
    let operand = Enclosure::Real(Interval::new(1.0 - ulp, 1.0 + ulp));
    let enclose_method = |name| {
        ErrorModel::of_method(F32, name, 0).enclose_results(&[operand], find_f32_function(F32, name, 0).unwrap())
    };
    // The operand contributes e * ulp on each side, and the bound of `exp` at most as much again.
    let width = enclose_method("exp").list_intervals()[0].width() / f64::from(std::f32::consts::E * ulp);
    assert!((2.0..=4.0).contains(&width), "{width}");
    assert_eq!(enclose_method("floor").to_string(), "0.0 to 1.0");
    assert_eq!(enclose_method("round").to_string(), "1.0");
    assert!(enclose_method("acos").contains(f32::NAN.into()));
}
