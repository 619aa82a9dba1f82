//! Operators that compute in 8-bit and 16-bit types give the bits of Rust.

use itertools::Itertools;
use ogdsl::compiler::{Constant, Scalar};
use ogdsl::emulate::EmulatedOperator;
use ogdsl::prelude::f16;
use ogdsl::sim::{DType, Tensor};

use crate::common::compile_operator;
use crate::values::{build_tensor, call_operator, read_elements};

#[ogdsl::ops]
#[expect(clippy::type_complexity, reason = "an operator returns its outputs as a plain tuple")]
mod operators {
    use ogdsl::prelude::*;

    #[op]
    pub fn signed_bytes(a: i8, b: i8) -> (i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, bool, i8) {
        let (sum, product, saturated) = (a.wrapping_add(b), a.wrapping_mul(b), a.saturating_sub(b));
        let selected = if a == b { -7 } else { b };
        (sum, product, saturated, a.min(b), a.max(b), a & b, a | b, a ^ b, !a, a << 3, b >> 2, a < b, selected)
    }

    #[op]
    pub fn unsigned_bytes(a: u8, b: u8) -> (u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, bool, u8) {
        let (sum, difference, saturated) = (a.wrapping_add(b), a.wrapping_sub(b), a.saturating_add(b));
        let mean = ((a as i16 + b as i16) >> 1) as u8;
        (sum, difference, saturated, a.min(b), a.max(b), a & b, a | 0x81, a ^ b, !a, a << 3, b >> 2, a <= b, mean)
    }

    #[op]
    pub fn logic(a: bool, b: bool) -> (bool, bool, bool, bool) {
        (a && b, a || b, a ^ b, !a)
    }

    #[op]
    pub fn negate_first(a: bool, b: bool) -> (bool, bool) {
        (!a, b)
    }

    #[op]
    pub fn shorts(a: i16, b: i16, c: bool) -> (i16, i16, i16, i16, i16, i16, i8) {
        (a.wrapping_add(b), a.wrapping_mul(b), a.max(b), a ^ b, (a << 5) >> 2, if c { -1 } else { a }, b as i8)
    }

    #[op]
    pub fn halves(a: f16, b: f16) -> (f16, f16, f16, f16, bool, f16) {
        let (x, y) = (a.to_f32(), b.to_f32());
        let (sum, product) = (f16::from_f32(x + y), f16::from_f32(x * y));
        (sum, product, f16::from_f32(x - 0.5), f16::from_f32(x.abs()), x < y, if x < y { b } else { a })
    }

    #[op]
    pub fn with_scalars(a: i8, b: Option<i8>, #[attr] k: i32, #[attr] inverts: bool) -> (i8, i8, i8) {
        (a.wrapping_add(k as i8), a.max(k as i8).min(b.unwrap_or(100)), if inverts { !a } else { a & k as i8 })
    }
}

/// Builds an operator, which must have a narrowed body for the test to exercise.
fn build_narrowed(name: &str) -> EmulatedOperator {
    let compiled = compile_operator(operators::OPS, name);
    assert!(!compiled.kernel.bodies[compiled.kernel.equal_shape_body_of_signature[0]].unconverted_lanes.is_empty());
    EmulatedOperator::new(&compiled).unwrap()
}

/// The fields of a tuple as `i64`.
macro_rules! list_fields {
    ($tuple:expr, $($index:tt)*) => {{
        let tuple = $tuple;
        vec![$(i64::from(tuple.$index)),*]
    }};
}

#[track_caller]
fn check_integer_outputs(outputs: &[Tensor], compute_expected: impl Fn(usize) -> Vec<i64>) {
    let columns = outputs.iter().map(read_elements).collect_vec();
    for index in 0..columns[0].len() {
        let actual = columns.iter().map(|column| column[index].to_integer()).collect_vec();
        assert_eq!(actual, compute_expected(index), "element {index}");
    }
}

/// Checks all pairs of bytes, with equal shapes of an odd length and then as a column and a row.
fn check_byte_pairs(name: &str, dtype: DType, compute_expected: impl Fn(u8, u8) -> Vec<i64>) {
    let operator = build_narrowed(name);
    let build_bytes = |shape: &[usize], shift: usize| {
        let bytes = (0..shape.iter().product()).map(|index: usize| (index >> shift) as u8);
        Tensor::new(dtype, shape, bytes.collect()).unwrap()
    };
    let equal = [build_bytes(&[65_539], 8), build_bytes(&[65_539], 0)];
    for [a, b] in [equal, [build_bytes(&[256, 1], 0), build_bytes(&[256], 0)]] {
        let outputs = call_operator(&operator, &[("a", &a), ("b", &b)], &[], None);
        check_integer_outputs(&outputs, |index| compute_expected((index >> 8) as u8, index as u8));
    }
}

#[test]
fn every_pair_of_i8() {
    check_byte_pairs(
        "signed_bytes",
        DType::I8,
        |a, b| list_fields!(operators::signed_bytes(a as i8, b as i8), 0 1 2 3 4 5 6 7 8 9 10 11 12),
    );
}

#[test]
fn every_pair_of_u8() {
    check_byte_pairs(
        "unsigned_bytes",
        DType::U8,
        |a, b| list_fields!(operators::unsigned_bytes(a, b), 0 1 2 3 4 5 6 7 8 9 10 11 12),
    );
}

#[test]
fn every_nonzero_byte_of_a_bool_is_true() {
    check_byte_pairs("logic", DType::Bool, |a, b| list_fields!(operators::logic(a != 0, b != 0), 0 1 2 3));
    check_byte_pairs("negate_first", DType::Bool, |a, b| list_fields!(operators::negate_first(a != 0, b != 0), 0 1));
}

/// A permutation of the 16-bit patterns.
fn permute_bits(index: usize) -> u16 {
    (index as u16).wrapping_mul(40_503).rotate_left(5)
}

#[test]
fn every_i16_in_each_operand() {
    let get_row = |index: usize| (index as i16, permute_bits(index) as i16, index.is_multiple_of(3));
    let (a, b, c): (Vec<_>, Vec<_>, Vec<_>) = (0..1 << 16).map(get_row).multiunzip();
    let [a, b] = [a, b].map(|values| Tensor::from_slice(DType::I16, [1 << 16], &values).unwrap());
    let lanes = [("a", &a), ("b", &b), ("c", &build_tensor(DType::Bool, &[1 << 16], c))];
    check_integer_outputs(&call_operator(&build_narrowed("shorts"), &lanes, &[], None), |index| {
        let (a, b, c) = get_row(index);
        list_fields!(operators::shorts(a, b, c), 0 1 2 3 4 5 6)
    });
}

#[test]
fn every_f16_in_each_operand() {
    let operands = [(0..=u16::MAX).collect_vec(), (0..1 << 16).map(permute_bits).collect_vec()];
    let [a, b] = operands.each_ref().map(|bits| Tensor::from_slice(DType::F16, [1 << 16], bits).unwrap());
    let outputs = call_operator(&build_narrowed("halves"), &[("a", &a), ("b", &b)], &[], None);
    let columns = outputs.iter().map(read_elements).collect_vec();
    let get_bits = |value: f64| (!value.is_nan()).then_some(value.to_bits());
    for (index, (&a, &b)) in operands[0].iter().zip(&operands[1]).enumerate() {
        let (sum, product, shifted, magnitude, is_less, larger) =
            operators::halves(f16::from_bits(a), f16::from_bits(b));
        let expected =
            [sum, product, shifted, magnitude, u8::from(is_less).into(), larger].map(|it| get_bits(it.into()));
        assert_eq!(
            columns.iter().map(|column| get_bits(column[index].to_real())).collect_vec(),
            expected,
            "{a:#x}, {b:#x}"
        );
    }
}

#[test]
fn scalars_branches_and_an_optional_lane() {
    let operator = build_narrowed("with_scalars");
    let get_row = |index: usize| (index as i8, permute_bits(index) as i8);
    let (a, b): (Vec<_>, Vec<_>) = (0..257).map(get_row).unzip();
    let [a, b] = [a, b].map(|values| Tensor::from_slice(DType::I8, [257], &values).unwrap());
    for (k, inverts, has_b) in itertools::iproduct!([-3, 0x1234], [false, true], [false, true]) {
        let scalars = [("k", Constant { ty: Scalar::I32, bits: k.into() }), ("inverts", Constant::from_bool(inverts))];
        let outputs = call_operator(&operator, &[("a", &a), ("b", &b)][..1 + usize::from(has_b)], &scalars, None);
        check_integer_outputs(&outputs, |index| {
            let (a, b) = get_row(index);
            list_fields!(operators::with_scalars(a, has_b.then_some(b), k, inverts), 0 1 2)
        });
    }
}
