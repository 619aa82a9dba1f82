//! Which values of a chain fit a narrow type, given the storage types of its lanes.

use std::ops::RangeInclusive;

use half::f16;
use itertools::Itertools;
use oxc_index::IndexVec;

use crate::ir::chain::{Chain, ChainNodeId, MachineType, NarrowFloat, Primitive};
use crate::ir::interface::Signature;
use crate::types::Scalar;

/// `f16` represents every integer in this range.
const HALF_INTEGERS: RangeInclusive<i64> = -2048..=2048;
const ANY_INTEGER: Bounds = (i32::MIN as i64, i32::MAX as i64);

/// The least and the greatest value of a node that is read as an integer.
type Bounds = (i64, i64);

pub(super) struct ValueFacts<'a> {
    pub chain: &'a Chain,
    bounds: IndexVec<ChainNodeId, Bounds>,
    is_exact_in_half: IndexVec<ChainNodeId, bool>,
}

impl<'a> ValueFacts<'a> {
    pub fn new(chain: &'a Chain, signature: &Signature) -> Self {
        let mut facts = Self { chain, bounds: IndexVec::new(), is_exact_in_half: IndexVec::new() };
        for (id, node) in chain.nodes.iter_enumerated() {
            let bounds = (node.ty == MachineType::Int).then(|| facts.compute_bounds(id, signature)).flatten();
            // A result outside `i32` wraps.
            let mut bounds = bounds.filter(|it| it.0 >= ANY_INTEGER.0 && it.1 <= ANY_INTEGER.1).unwrap_or(ANY_INTEGER);
            // Legalization keeps each output within its type, also where intervals cannot prove that.
            for (_, ty) in chain.outputs.iter().zip(&signature.outputs).filter(|(planes, _)| planes[..] == [id]) {
                if let Some(range) = ty.range().filter(|_| node.ty == MachineType::Int) {
                    bounds = (bounds.0.max(*range.start()), bounds.1.min(*range.end()));
                }
            }
            facts.bounds.push(bounds);
            let is_exact = match node.ty {
                MachineType::Float => facts.is_f16_value(id, signature),
                _ => facts.is_within(id, HALF_INTEGERS),
            };
            facts.is_exact_in_half.push(is_exact);
        }
        facts
    }

    /// Whether a node is an integer whose values are all in `range`.
    pub fn is_within(&self, id: ChainNodeId, range: RangeInclusive<i64>) -> bool {
        range.contains(&self.bounds[id].0) && range.contains(&self.bounds[id].1)
    }

    /// Whether a node has the type `ty`, and `f16` represents all of its values.
    pub fn is_exact_in_half(&self, id: ChainNodeId, ty: MachineType) -> bool {
        self.chain.nodes[id].ty == ty && self.is_exact_in_half[id]
    }

    /// Matches `(a | b) - (a & b)`, which is `a ^ b`, and returns the two terms.
    pub fn match_xor(&self, id: ChainNodeId) -> Option<(ChainNodeId, ChainNodeId)> {
        let (Primitive::Sub, &[or, and]) = self.chain.get_definition(id) else { return None };
        let (Primitive::Or, operands) = self.chain.get_definition(or) else { return None };
        (self.chain.get_definition(and) == (Primitive::And, operands)).then_some((or, and))
    }

    fn compute_bounds(&self, id: ChainNodeId, signature: &Signature) -> Option<Bounds> {
        let (primitive, operands) = self.chain.get_definition(id);
        let bounds = operands.iter().map(|&operand| self.bounds[operand]).collect_vec();
        // A function that is monotonic in each operand has its extremes at the corners.
        let evaluate_corners = |function: fn(i64, i64) -> i64| {
            let corners = [bounds[0].0, bounds[0].1].into_iter().cartesian_product([bounds[1].0, bounds[1].1]);
            corners.map(|(a, b)| function(a, b)).minmax().into_option()
        };
        match (primitive, &bounds[..]) {
            (Primitive::Constant(bits), _) => Some((bits.cast_signed().into(), bits.cast_signed().into())),
            // Every byte other than 0 is true.
            (Primitive::Input { lane, .. }, _) if signature.inputs[lane] == Scalar::Bool => Some((0, u8::MAX.into())),
            (Primitive::Input { lane, .. }, _) => signature.inputs[lane].range().map(RangeInclusive::into_inner),
            _ if let Some((or, _)) = self.match_xor(id) => Some(bound_bitwise(&[self.bounds[or]])),
            (Primitive::Add, _) => evaluate_corners(|a, b| a + b),
            (Primitive::Sub, _) => evaluate_corners(|a, b| a - b),
            (Primitive::Mul, _) => evaluate_corners(|a, b| a * b),
            (Primitive::Max, _) => evaluate_corners(i64::max),
            (Primitive::Min, _) => evaluate_corners(i64::min),
            (Primitive::ShiftLeft, _) => evaluate_corners(|a, amount| a << amount.clamp(0, 31)),
            (Primitive::ShiftRight { signed }, [(least, _), _]) if signed || *least >= 0 => {
                evaluate_corners(|a, amount| a >> amount.clamp(0, 31))
            }
            (Primitive::ShiftRight { .. }, [_, (amount, _)]) => Some((0, i64::from(u32::MAX) >> amount.clamp(&0, &31))),
            (Primitive::And, _) if let Some(limit) = bounds.iter().filter(|it| it.0 >= 0).map(|it| it.1).min() => {
                Some((0, limit))
            }
            (Primitive::And | Primitive::Or, _) => Some(bound_bitwise(&bounds)),
            (Primitive::Not, [(least, greatest)]) => Some((!greatest, !least)),
            (Primitive::Select, [_, a, b]) => Some((a.0.min(b.0), a.1.max(b.1))),
            _ => None,
        }
    }

    fn is_f16_value(&self, id: ChainNodeId, signature: &Signature) -> bool {
        let is_exact = |&operand: &ChainNodeId| self.is_exact_in_half(operand, MachineType::Float);
        match self.chain.get_definition(id) {
            // Converting an infinite scalar would depend on the overflow mode.
            (Primitive::Constant(bits), _) => {
                let rounded = f16::from_f32(f32::from_bits(bits));
                rounded.is_finite() && rounded.to_f32().to_bits() == bits
            }
            (Primitive::Input { lane, .. }, _) => signature.inputs[lane] == Scalar::F16,
            (Primitive::RoundTo(ty), _) => ty == NarrowFloat::F16 && !self.chain.is_scalar(id),
            (Primitive::ToFloat, &[integer]) => self.is_exact_in_half(integer, MachineType::Int),
            (Primitive::Max | Primitive::Min | Primitive::Abs, operands) | (Primitive::Select, [_, operands @ ..]) => {
                operands.iter().all(is_exact)
            }
            (Primitive::Mul, [a, factor]) => is_exact(a) && self.chain.as_constant(*factor) == Some((-1f32).to_bits()),
            _ => false,
        }
    }
}

/// The bounds of a bitwise function that maps zeros to zero. It needs no more bits than the widest of its `operands`.
fn bound_bitwise(operands: &[Bounds]) -> Bounds {
    let magnitude = operands.iter().map(|&(least, greatest)| greatest.max(!least)).max().unwrap_or(0);
    let limit = (magnitude.cast_unsigned() + 1).next_power_of_two().cast_signed();
    (if operands.iter().all(|&(least, _)| least >= 0) { 0 } else { -limit }, limit - 1)
}
