//! The values that lanes and attributes are tested with.

use std::f32::consts::{FRAC_PI_2, PI};

use half::{bf16, f16};
use itertools::{Itertools, iproduct};
use num_complex::Complex32;
use ogdsl_compiler::Scalar;
use ogdsl_compiler::ir::interface::Attribute;
use rand::RngExt;

use super::value::Value;

/// Unlike `StdRng`, this generator gives the same sequence for a seed on every platform and in every release of `rand`.
pub type Generator = rand::rngs::Xoshiro256PlusPlus;

/// The magnitudes at which float code fails: zeros, ties, thresholds, and the limits of each type's range.
const SPECIAL_MAGNITUDES: [f32; 20] = [
    0.0,
    1e-45,
    f32::MIN_POSITIVE,
    1e-20,
    1e-4,
    0.5,
    1.0,
    FRAC_PI_2,
    2.0,
    2.5,
    PI,
    20.0,
    89.0,
    255.5,
    65520.0,
    16777216.0,
    2147483648.0,
    1e20,
    f32::MAX,
    f32::INFINITY,
];

/// The edge cases of a type.
pub fn list_special_values(ty: Scalar) -> Vec<Value> {
    let list_floats = |limits: &[f32]| {
        let signed = SPECIAL_MAGNITUDES.iter().chain(limits).flat_map(|&x| [x, -x]);
        signed.chain([f32::NAN]).map_into().collect_vec()
    };
    let values: Vec<Value> = match ty {
        Scalar::F32 => list_floats(&[]),
        Scalar::F16 => list_floats(&[f16::MIN_POSITIVE_SUBNORMAL, f16::MAX].map(f32::from)),
        Scalar::Bf16 => list_floats(&[bf16::MIN_POSITIVE_SUBNORMAL, bf16::MAX].map(f32::from)),
        Scalar::Complex => {
            let parts = [0.0, -0.0, -1.0, 1e-30, 1e20, f32::INFINITY, f32::NAN];
            iproduct!(parts, parts).map(|(re, im)| Complex32::new(re, im).into()).collect()
        }
        Scalar::Bool
        | Scalar::I8
        | Scalar::U8
        | Scalar::I16
        | Scalar::I32
        | Scalar::U32
        | Scalar::I64
        | Scalar::Usize => {
            let powers = [1, 3, 5, 7, 15, 24, 31, 32, 63].map(|exponent| 1i64 << exponent);
            let neighbors = powers.into_iter().flat_map(|power| [power.wrapping_sub(1), power, power + 1]);
            neighbors.flat_map(|n| [n, n.wrapping_neg()]).chain([0]).map_into().collect()
        }
    };
    values.into_iter().map(|value| value.cast_to(ty)).unique_by(|value| value.to_constant(ty)).collect()
}

/// A value typical of real data: a float between 0.01 and 10 in magnitude, or a small integer.
pub fn draw_ordinary(ty: Scalar, rng: &mut Generator) -> Value {
    let mut draw_float = || libm::exp10f(rng.random_range(-2.0..1.0)) * if rng.random() { 1.0 } else { -1.0 };
    match ty {
        Scalar::F32 | Scalar::F16 | Scalar::Bf16 => Value::from(draw_float()).cast_to(ty),
        Scalar::Complex => Complex32::new(draw_float(), draw_float()).into(),
        Scalar::Bool => rng.random::<bool>().into(),
        Scalar::I8 | Scalar::U8 | Scalar::I16 | Scalar::I32 | Scalar::U32 | Scalar::I64 | Scalar::Usize => {
            Value::from(rng.random_range(-40..=40)).cast_to(ty)
        }
    }
}

/// Any value of a type. Integers of every bit length are equally likely.
fn draw_arbitrary(ty: Scalar, rng: &mut Generator) -> Value {
    match ty {
        Scalar::F32 | Scalar::F16 | Scalar::Bf16 | Scalar::Complex => {
            Value::from_bytes(ty, &rng.random::<u64>().to_le_bytes()[..ty.size()])
        }
        Scalar::Bool => rng.random::<bool>().into(),
        Scalar::I8 | Scalar::U8 | Scalar::I16 | Scalar::I32 | Scalar::U32 | Scalar::I64 | Scalar::Usize => {
            Value::from(rng.random::<i64>() >> rng.random_range(64 - 8 * ty.size()..64)).cast_to(ty)
        }
    }
}

/// A value that is ordinary, arbitrary or one of `special_values`.
pub fn draw_mixed(ty: Scalar, special_values: &[Value], rng: &mut Generator) -> Value {
    match rng.random_range(0..4) {
        0 => special_values[rng.random_range(..special_values.len())],
        1 => draw_arbitrary(ty, rng),
        _ => draw_ordinary(ty, rng),
    }
}

/// An upper bound on the number of special values of one type.
const MAX_SPECIAL_VALUES: usize = 56;

/// A column of values for each lane: ordinary values, then every pair of special values in adjacent lanes, then a mixture.
pub fn draw_columns(types: &[Scalar], rng: &mut Generator) -> Vec<Vec<Value>> {
    let draw_column = |(lane, &ty): (usize, &Scalar)| {
        let special_values = list_special_values(ty);
        let mut values = (0..512).map(|_| draw_ordinary(ty, rng)).collect_vec();
        // Lane `k` takes the special value `j + k * i`, so two adjacent lanes take every pair of them.
        let indices = iproduct!(0..MAX_SPECIAL_VALUES, 0..MAX_SPECIAL_VALUES).map(|(i, j)| j + lane * i);
        values.extend(indices.map(|index| special_values[index % MAX_SPECIAL_VALUES % special_values.len()]));
        values.extend((0..1023).map(|_| draw_mixed(ty, &special_values, rng)));
        values
    };
    types.iter().enumerate().map(draw_column).collect()
}

/// The values to test an attribute with, the most typical first. `None` leaves it at its default.
pub fn list_attribute_values(attribute: &Attribute) -> Vec<Option<Value>> {
    let values: Vec<Value> = match attribute.ty {
        _ if !attribute.variants.is_empty() => attribute.variants.iter().map(|variant| variant.value.into()).collect(),
        Scalar::Bool => vec![true.into(), false.into()],
        Scalar::F32 => [0.7, -2.5, 0.0, -0.0, 1.0, 1e-40, 3e38, f32::NEG_INFINITY, f32::NAN].map(Value::from).into(),
        Scalar::I8 | Scalar::U8 | Scalar::I16 | Scalar::I32 | Scalar::U32 | Scalar::I64 | Scalar::Usize => {
            let range = attribute.ty.range().expect("an integer type has a range");
            [3, -7, 0, -1, 1, 33, 16_777_217, *range.start(), *range.end()].map(Value::from).into()
        }
        Scalar::F16 | Scalar::Bf16 | Scalar::Complex => unreachable!("an attribute cannot be {}", attribute.ty),
    };
    attribute.default.map(|_| None).into_iter().chain(values.into_iter().map(Some)).collect()
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn adjacent_lanes_take_every_pair_of_special_values() {
        let types = [Scalar::F32, Scalar::I64, Scalar::Complex, Scalar::F16];
        let columns = draw_columns(&types, &mut Generator::seed_from_u64(0));
        for ((&a, left), (&b, right)) in types.iter().zip(&columns).tuple_windows() {
            let to_constants = |(x, y): (&Value, &Value)| (x.to_constant(a), y.to_constant(b));
            let pairs: std::collections::HashSet<_> = left.iter().zip(right).map(to_constants).collect();
            let (special_a, special_b) = (list_special_values(a), list_special_values(b));
            assert!(iproduct!(&special_a, &special_b).all(|pair| pairs.contains(&to_constants(pair))));
        }
    }
}
