//! The ways to compute a value in each machine type.
//!
//! | Type | Holds of an integer | Holds of a float |
//! |---|---|---|
//! | `Byte`, `Short` | Its low 8 or 16 bits | |
//! | `Half` | Its value, if that is exact | Its value, rounded to `f16` |
//! | `Float` | Its value, rounded to `f32` | Its value |
//!
//! A rule that needs only those bits of its operands therefore holds for any range, and the others test the range.

use std::ops::RangeInclusive;

use super::facts::ValueFacts;
use crate::ir::chain::MachineType::{self, Byte, Float, Half, Int, Mask, Short};
use crate::ir::chain::{ChainNode, ChainNodeId, Comparison, NarrowFloat, Primitive};
use crate::target::Rounding;

const SHORT_VALUES: RangeInclusive<i64> = -0x8000..=0x7fff;
const SHORT_SHIFT_AMOUNTS: RangeInclusive<i64> = 0..=15;

/// An expression over the nodes of the original chain.
#[derive(Clone)]
pub(super) enum Term {
    /// A node, held in this type.
    Value(ChainNodeId, MachineType),
    /// A 32-bit constant.
    Constant(u32, MachineType),
    /// A primitive with this result type.
    Apply(Primitive, MachineType, Vec<Term>),
}

impl Term {
    pub fn get_type(&self) -> MachineType {
        match *self {
            Self::Value(_, ty) | Self::Constant(_, ty) | Self::Apply(_, ty, _) => ty,
        }
    }
}

/// The terms that compute a tensor from other nodes. The first is its original definition.
pub(super) fn list_computations(facts: &ValueFacts, id: ChainNodeId) -> Vec<Term> {
    let nodes = &facts.chain.nodes;
    let ChainNode { primitive, ty, ref operands, .. } = nodes[id];
    let original = Term::Apply(primitive, ty, operands.iter().map(|&it| Term::Value(it, nodes[it].ty)).collect());
    let is_reinterpreted =
        |(position, &it): (usize, &ChainNodeId)| nodes[it].ty != primitive.get_operand_type(ty, position);
    if operands.iter().enumerate().any(is_reinterpreted) {
        return vec![original];
    }
    let retype = |narrow| {
        let operands = operands.iter().map(|&it| Term::Value(it, if nodes[it].ty == Mask { Mask } else { narrow }));
        match primitive {
            Primitive::Compare(comparison, _) => {
                Term::Apply(Primitive::Compare(comparison, narrow), ty, operands.collect())
            }
            _ => Term::Apply(primitive, narrow, operands.collect()),
        }
    };
    let retyped = [Half, Short, Byte].into_iter().filter(|&narrow| is_valid_in(facts, id, narrow)).map(retype);
    [original].into_iter().chain(list_rewrites(facts, id)).chain(retyped).collect()
}

/// Whether the primitive of a node gives the right value when it is applied to operands of the type `narrow`.
fn is_valid_in(facts: &ValueFacts, id: ChainNodeId, narrow: MachineType) -> bool {
    use Primitive::{Abs, Add, And, Compare, Max, Min, Mul, Not, Or, Select, ShiftLeft, ShiftRight, Sub};
    let ChainNode { primitive, ty, ref operands, .. } = facts.chain.nodes[id];
    let are_exact = |ty| operands[usize::from(primitive == Select)..].iter().all(|&it| facts.is_exact_in_half(it, ty));
    match (ty, narrow, primitive) {
        (Int, Byte | Short, And | Or | Not) | (Int, Short, Add | Sub | Mul | Select) => true,
        (Int, Short, Max | Min) => operands.iter().all(|&it| facts.is_within(it, SHORT_VALUES)),
        (Int, Short, ShiftLeft) => facts.is_within(operands[1], SHORT_SHIFT_AMOUNTS),
        (Int, Short, ShiftRight { signed }) => {
            facts.is_within(operands[0], if signed { SHORT_VALUES } else { 0..=*SHORT_VALUES.end() })
                && facts.is_within(operands[1], SHORT_SHIFT_AMOUNTS)
        }
        // Mul is absent because a product can be -0, which no integer converts to.
        (Int, Half, Add | Sub | Max | Min | Select) => are_exact(Int) && facts.is_exact_in_half(id, Int),
        // `f32` has at least 2 * 11 + 2 significant bits, so rounding to it first does not change the rounding to `f16`.
        (Float, Half, Add | Sub | Mul | Max | Min | Abs | Select) => are_exact(Float),
        (Mask, Half, Compare(_, compared)) => are_exact(compared),
        _ => false,
    }
}

/// The terms that compute a node with other primitives than its own, or with none.
fn list_rewrites(facts: &ValueFacts, id: ChainNodeId) -> Vec<Term> {
    let chain = facts.chain;
    let get_constant = |id| chain.as_constant(id);
    let match_constant_form = |id, primitive| match chain.get_definition(id) {
        (found, &[a, b]) if found == primitive && [id, a].iter().all(|&it| chain.nodes[it].ty == Int) => {
            Some((a, get_constant(b)?))
        }
        _ => None,
    };
    let keep_low_bits = |value, bit_count: u32| {
        let types = [Byte, Short].into_iter().filter(move |ty| ty.bit_width() <= bit_count as usize);
        types.map(move |ty| Term::Value(value, ty))
    };
    let invert_byte = |value| Term::Apply(Primitive::Not, Byte, vec![Term::Value(value, Byte)]);
    match chain.get_definition(id) {
        (Primitive::ToFloat, &[integer]) => vec![Term::Value(integer, Half), Term::Value(integer, Float)],
        (Primitive::RoundTo(NarrowFloat::F16), &[unrounded]) => vec![Term::Value(unrounded, Half)],
        _ if let Some((value, mask)) = match_constant_form(id, Primitive::And) => {
            keep_low_bits(value, mask.trailing_ones()).collect()
        }
        // A pair of shifts extends the sign of a bit field.
        (shift_right @ Primitive::ShiftRight { signed: true }, &[shifted, amount])
            if let Some((value, left)) = match_constant_form(shifted, Primitive::ShiftLeft)
                && let Some(right) = get_constant(amount) =>
        {
            let shift = |primitive, term, amount| match amount {
                16 => term,
                _ => Term::Apply(primitive, Short, vec![term, Term::Constant(amount - 16, Int)]),
            };
            let in_short = (left.min(right) >= 16)
                .then(|| shift(shift_right, shift(Primitive::ShiftLeft, Term::Value(value, Short), left), right));
            let in_byte = (right == 24 && left > 24).then(|| shift_byte_left(value, left - 24));
            keep_low_bits(value, if left == right { 32 - left } else { 0 }).chain(in_short).chain(in_byte).collect()
        }
        _ if let Some((value, amount @ ..8)) = match_constant_form(id, Primitive::ShiftLeft) => {
            vec![shift_byte_left(value, amount)]
        }
        // The conversion to a byte can also round a quotient down.
        _ if let Some((value, amount @ ..8)) = match_constant_form(id, Primitive::ShiftRight { signed: true })
            && let Some(signed) = find_byte_signedness(facts, id) =>
        {
            let factor = Term::Constant((1.0 / (1 << amount) as f32).to_bits(), Float);
            let quotient = Term::Apply(Primitive::Mul, Half, vec![Term::Value(value, Half), factor]);
            vec![Term::Apply(
                Primitive::Convert { from: Half, signed, rounding: Rounding::Floor },
                Byte,
                vec![quotient],
            )]
        }
        // `x == 0` as an integer is `1 - x`, which the conversion to a byte saturates at 0.
        (Primitive::Select, &[condition, then, otherwise])
            if let (Primitive::Compare(Comparison::Equal, Int), &[value, zero]) = chain.get_definition(condition)
                && [zero, then, otherwise].map(get_constant) == [Some(0), Some(1), Some(0)]
                && facts.is_within(value, 0..=0xff) =>
        {
            let apply = |primitive, term, constant: f32| {
                Term::Apply(primitive, Half, vec![term, Term::Constant(constant.to_bits(), Float)])
            };
            let difference = apply(Primitive::Add, apply(Primitive::Mul, Term::Value(value, Half), -1.0), 1.0);
            vec![Term::Apply(
                Primitive::Convert { from: Half, signed: false, rounding: Rounding::Rint },
                Byte,
                vec![difference],
            )]
        }
        // Bytes have no arithmetic, but `a ^ b` and `255 - a` need none.
        _ if let Some((or, and)) = facts.match_xor(id).filter(|_| chain.nodes[id].ty == Int) => {
            vec![Term::Apply(Primitive::And, Byte, vec![Term::Value(or, Byte), invert_byte(and)])]
        }
        _ if let Some((negated, 0xff)) = match_constant_form(id, Primitive::Add)
            && let Some((value, u32::MAX)) = match_constant_form(negated, Primitive::Mul) =>
        {
            vec![invert_byte(value)]
        }
        _ => Vec::new(),
    }
}

/// Shifts pairs of bytes, and then clears the bits that crossed from one byte into the other.
fn shift_byte_left(value: ChainNodeId, amount: u32) -> Term {
    let shifted = Term::Apply(Primitive::ShiftLeft, Byte, vec![Term::Value(value, Byte), Term::Constant(amount, Int)]);
    Term::Apply(Primitive::And, Byte, vec![shifted, Term::Constant(0xff << amount & 0xff, Int)])
}

/// Whether an integer fits `i8` rather than `u8`, or `None` if it fits neither.
fn find_byte_signedness(facts: &ValueFacts, id: ChainNodeId) -> Option<bool> {
    if facts.is_within(id, 0..=0xff) { Some(false) } else { facts.is_within(id, -0x80..=0x7f).then_some(true) }
}

/// The terms that convert a tensor from one type to another. They follow the conversions that Cast has.
pub(super) fn list_conversions(facts: &ValueFacts, id: ChainNodeId) -> Vec<Term> {
    let ty = facts.chain.nodes[id].ty;
    let signedness = find_byte_signedness(facts, id);
    let (fits_byte, signed, rounding) = (signedness.is_some(), signedness == Some(true), Rounding::Rint);
    let (fits_half, fits_short) = (facts.is_exact_in_half(id, ty), facts.is_within(id, SHORT_VALUES));
    let conversions = match ty {
        Float => vec![(Float, Half, true), (Half, Float, fits_half)],
        Int => vec![
            (Byte, Half, fits_byte),
            (Half, Byte, fits_byte),
            (Half, Short, fits_half),
            (Half, Int, fits_half),
            (Half, Float, fits_half),
            (Short, Half, fits_half),
            (Short, Float, fits_short),
            (Int, Short, fits_short),
            (Float, Int, fits_short),
            (Int, Float, true),
        ],
        _ => Vec::new(),
    };
    let convert =
        |(from, to, _)| Term::Apply(Primitive::Convert { from, signed, rounding }, to, vec![Term::Value(id, from)]);
    conversions.into_iter().filter(|&(.., is_valid)| is_valid).map(convert).collect()
}
