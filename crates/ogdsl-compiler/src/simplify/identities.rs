//! Identities that hold bit for bit, signed zeros included, and that lead to instructions that the vector core has.
//!
//! The core has no subtraction of a scalar and no negation, so `a - s` becomes `a + -s`, and `-a` is `a * -1`, which a
//! neighboring multiplication or addition can often absorb.

use super::ChainBuilder;
use crate::ir::chain::{ChainNodeId, Comparison, MachineType, Primitive};
use crate::target::Rounding;

const ONE: u32 = 1f32.to_bits();
const MINUS_ONE: u32 = (-1f32).to_bits();
const MINUS_ZERO: u32 = (-0f32).to_bits();

impl ChainBuilder {
    pub fn add_negation(&mut self, ty: MachineType, id: ChainNodeId) -> ChainNodeId {
        if let (MachineType::Float, Some(bits)) = (ty, self.as_constant(id)) {
            // Unlike a product, this also negates a NaN.
            return self.add_constant(ty, bits ^ MINUS_ZERO);
        }
        let minus_one = self.add_constant(ty, if ty == MachineType::Float { MINUS_ONE } else { u32::MAX });
        self.add_node(Primitive::Mul, ty, &[id, minus_one])
    }

    /// Returns a cheaper or more canonical node with the value of `primitive(operands)`.
    pub(super) fn apply_identities(
        &mut self,
        primitive: Primitive,
        ty: MachineType,
        operands: &[ChainNodeId],
    ) -> Option<ChainNodeId> {
        let commutes = matches!(
            primitive,
            Primitive::Add
                | Primitive::Mul
                | Primitive::Max
                | Primitive::Min
                | Primitive::And
                | Primitive::Or
                | Primitive::Compare(Comparison::Equal, _)
        );
        // The canonical order is tensors, then scalars, then constants.
        let rank = |id| (self.is_scalar(id), self.as_constant(id).is_some(), id);
        match *operands {
            [a, b] if commutes && rank(a) > rank(b) => Some(self.add_node(primitive, ty, &[b, a])),
            [condition, then, otherwise] if primitive == Primitive::Select => {
                self.simplify_select(ty, condition, then, otherwise)
            }
            [a, b]
                if matches!(primitive, Primitive::Max | Primitive::Min | Primitive::And | Primitive::Or) && a == b =>
            {
                Some(a)
            }
            [a, b] if ty == MachineType::Mask => self.simplify_logic(primitive, a, b),
            [a, b] if matches!(primitive, Primitive::Add | Primitive::Sub) => self.simplify_sum(primitive, ty, a, b),
            [a, b] if matches!(primitive, Primitive::Mul | Primitive::Div) => {
                self.simplify_product(primitive, ty, a, b)
            }
            [a, b] if ty == MachineType::Int => self.simplify_bitwise(primitive, a, b),
            [a] => match (primitive, self.get_definition(a)) {
                (Primitive::Not, (Primitive::Not, &[inner])) => Some(inner),
                (Primitive::Abs | Primitive::RoundTo(_), (inner, _)) if inner == primitive => Some(a),
                (Primitive::ToInt(_), _) => self
                    .match_rounding(a)
                    .map(|(rounding, inner)| self.add_node(Primitive::ToInt(rounding), ty, &[inner])),
                (Primitive::Abs, _) => self.match_negation(ty, a).map(|inner| self.add_node(primitive, ty, &[inner])),
                _ => None,
            },
            _ => None,
        }
    }

    /// Matches `lane OP scalar`, and returns both operands.
    fn match_scalar_form(
        &self,
        id: ChainNodeId,
        primitive: Primitive,
        ty: MachineType,
    ) -> Option<(ChainNodeId, ChainNodeId)> {
        match self.get_definition(id) {
            (found, &[lane, scalar])
                if found == primitive && self.nodes[id].ty == ty && !self.is_scalar(lane) && self.is_scalar(scalar) =>
            {
                Some((lane, scalar))
            }
            _ => None,
        }
    }

    fn is_minus_one(&self, ty: MachineType, id: ChainNodeId) -> bool {
        self.as_constant(id) == Some(if ty == MachineType::Float { MINUS_ONE } else { u32::MAX })
    }

    /// Matches `-lane`, and returns the lane.
    fn match_negation(&self, ty: MachineType, id: ChainNodeId) -> Option<ChainNodeId> {
        self.match_scalar_form(id, Primitive::Mul, ty)
            .filter(|&(_, factor)| self.is_minus_one(ty, factor))
            .map(|(lane, _)| lane)
    }

    /// Matches a rounding, with or without the sign that the library restores to a zero, and returns its operand.
    fn match_rounding(&self, id: ChainNodeId) -> Option<(Rounding, ChainNodeId)> {
        let is_int = |id: ChainNodeId| self.nodes[id].ty == MachineType::Int;
        let match_signed = |magnitude, sign| {
            let ((Primitive::Abs, &[rounded]), (Primitive::Sub, &[x, unsigned])) =
                (self.get_definition(magnitude), self.get_definition(sign))
            else {
                return None;
            };
            let is_sign_bit = is_int(sign) && self.get_definition(unsigned) == (Primitive::Abs, &[x]);
            self.match_rounding(rounded).filter(|&(_, inner)| is_sign_bit && inner == x)
        };
        match self.get_definition(id) {
            (Primitive::Round(rounding), &[x]) => Some((rounding, x)),
            (Primitive::Add, &[a, b]) if is_int(id) => match_signed(a, b).or_else(|| match_signed(b, a)),
            _ => None,
        }
    }

    /// Rewrites `(a OP s) OP t` to `a OP (s OP t)`, so that the host combines the scalars.
    fn reassociate_scalars(
        &mut self,
        primitive: Primitive,
        ty: MachineType,
        inner: ChainNodeId,
        t: ChainNodeId,
    ) -> Option<ChainNodeId> {
        let (a, s) = self.match_scalar_form(inner, primitive, ty).filter(|_| self.is_scalar(t))?;
        let both = self.add_node(primitive, ty, &[s, t]);
        Some(self.add_node(primitive, ty, &[a, both]))
    }

    fn simplify_sum(
        &mut self,
        primitive: Primitive,
        ty: MachineType,
        a: ChainNodeId,
        b: ChainNodeId,
    ) -> Option<ChainNodeId> {
        let opposite = if primitive == Primitive::Add { Primitive::Sub } else { Primitive::Add };
        match primitive {
            Primitive::Add if self.as_constant(b) == Some(if ty == MachineType::Float { MINUS_ZERO } else { 0 }) => {
                Some(a)
            }
            _ if self.is_scalar(a) && self.is_scalar(b) => None,
            Primitive::Sub if self.is_scalar(a) || self.is_scalar(b) => {
                let minus_b = self.add_negation(ty, b);
                Some(self.add_node(Primitive::Add, ty, &[a, minus_b]))
            }
            _ if self.is_scalar(b) => {
                (ty == MachineType::Int).then(|| self.reassociate_scalars(primitive, ty, a, b)).flatten()
            }
            _ if let Some(minus_b) = self.match_negation(ty, b) => Some(self.add_node(opposite, ty, &[a, minus_b])),
            Primitive::Add => {
                self.match_negation(ty, a).map(|minus_a| self.add_node(Primitive::Sub, ty, &[b, minus_a]))
            }
            _ => None,
        }
    }

    fn simplify_product(
        &mut self,
        primitive: Primitive,
        ty: MachineType,
        a: ChainNodeId,
        b: ChainNodeId,
    ) -> Option<ChainNodeId> {
        match (primitive, ty, self.as_constant(b)) {
            (_, MachineType::Float, Some(ONE)) | (_, MachineType::Int, Some(1)) => Some(a),
            (_, MachineType::Int, Some(0)) => Some(b),
            // A normal power of two has an exact reciprocal.
            (Primitive::Div, _, Some(bits)) if bits << 9 == 0 && f32::from_bits(bits).is_normal() => {
                let reciprocal = self.add_constant(ty, f32::from_bits(bits).recip().to_bits());
                Some(self.add_node(Primitive::Mul, ty, &[a, reciprocal]))
            }
            (Primitive::Mul, ..) if self.is_scalar(b) => {
                let is_exact =
                    ty == MachineType::Int || self.is_minus_one(ty, b) || self.match_negation(ty, a).is_some();
                is_exact.then(|| self.reassociate_scalars(primitive, ty, a, b)).flatten()
            }
            _ if self.is_scalar(a) || self.is_scalar(b) => {
                let (lane, scalar) = if self.is_scalar(a) { (b, a) } else { (a, b) };
                let (lane, scalar) = (self.match_negation(ty, lane)?, self.add_negation(ty, scalar));
                Some(self.add_node(primitive, ty, &if self.is_scalar(a) { [scalar, lane] } else { [lane, scalar] }))
            }
            // Move a negation outward, where an addition can absorb it.
            _ => {
                let operands = self
                    .match_negation(ty, a)
                    .map(|a| [a, b])
                    .or_else(|| self.match_negation(ty, b).map(|b| [a, b]))?;
                let positive = self.add_node(primitive, ty, &operands);
                Some(self.add_negation(ty, positive))
            }
        }
    }

    fn simplify_bitwise(&mut self, primitive: Primitive, a: ChainNodeId, b: ChainNodeId) -> Option<ChainNodeId> {
        let shifts = matches!(primitive, Primitive::ShiftLeft | Primitive::ShiftRight { .. });
        match (primitive, self.as_constant(b).map(|bits| bits as i32)) {
            (Primitive::And, Some(-1))
            | (Primitive::Or, Some(0))
            | (Primitive::Max, Some(i32::MIN))
            | (Primitive::Min, Some(i32::MAX)) => Some(a),
            (Primitive::And, Some(0)) | (Primitive::Or, Some(-1)) => Some(b),
            (_, Some(0)) if shifts => Some(a),
            (_, Some(second)) if shifts => {
                let (lane, first) = self.match_scalar_form(a, primitive, MachineType::Int)?;
                let total = self.as_constant(first).map(|first| first + second as u32).filter(|&total| total < 32)?;
                let total = self.add_constant(MachineType::Int, total);
                Some(self.add_node(primitive, MachineType::Int, &[lane, total]))
            }
            (Primitive::And | Primitive::Or | Primitive::Max | Primitive::Min, _) => {
                self.reassociate_scalars(primitive, MachineType::Int, a, b)
            }
            _ => None,
        }
    }

    fn simplify_logic(&mut self, primitive: Primitive, a: ChainNodeId, b: ChainNodeId) -> Option<ChainNodeId> {
        match (primitive, self.as_constant(b)) {
            (Primitive::And, Some(1)) | (Primitive::Or, Some(0)) => Some(a),
            (Primitive::And | Primitive::Or, Some(_)) => Some(b),
            // A scalar decides by a branch, which skips the other operand when it can.
            (Primitive::And | Primitive::Or, None) if self.is_scalar(b) && !self.is_scalar(a) => {
                let decided = self.add_constant(MachineType::Mask, (primitive == Primitive::Or).into());
                Some(self.add_node(
                    Primitive::Select,
                    MachineType::Mask,
                    &if primitive == Primitive::And { [b, a, decided] } else { [b, decided, a] },
                ))
            }
            (Primitive::And | Primitive::Or, None) => {
                let ((Primitive::Not, &[x]), (Primitive::Not, &[y])) = (self.get_definition(a), self.get_definition(b))
                else {
                    return None;
                };
                let dual = self.add_node(
                    if primitive == Primitive::And { Primitive::Or } else { Primitive::And },
                    MachineType::Mask,
                    &[x, y],
                );
                Some(self.add_node(Primitive::Not, MachineType::Mask, &[dual]))
            }
            _ => None,
        }
    }

    fn simplify_select(
        &mut self,
        ty: MachineType,
        condition: ChainNodeId,
        then: ChainNodeId,
        otherwise: ChainNodeId,
    ) -> Option<ChainNodeId> {
        let get_nested_side = |id, side: usize| {
            matches!(self.get_definition(id), (Primitive::Select, operands) if operands[0] == condition)
                .then(|| self.nodes[id].operands[side])
        };
        let choice = match self.get_definition(condition) {
            _ if then == otherwise => return Some(then),
            (Primitive::Constant(bit), _) => return Some(if bit == 1 { then } else { otherwise }),
            (Primitive::Not, &[inverse]) => [inverse, otherwise, then],
            _ if let Some(then) = get_nested_side(then, 1) => [condition, then, otherwise],
            _ if let Some(otherwise) = get_nested_side(otherwise, 2) => [condition, then, otherwise],
            // The core cannot select between masks.
            _ if ty == MachineType::Mask
                && (!self.is_scalar(condition) || (self.is_scalar(then) && self.is_scalar(otherwise))) =>
            {
                let inverse = self.add_node(Primitive::Not, ty, &[condition]);
                let (primitive, operands) = match (self.as_constant(then), self.as_constant(otherwise)) {
                    (Some(1), _) => (Primitive::Or, [condition, otherwise]),
                    (_, Some(1)) => (Primitive::Or, [inverse, then]),
                    _ => (
                        Primitive::Or,
                        [
                            self.add_node(Primitive::And, ty, &[condition, then]),
                            self.add_node(Primitive::And, ty, &[inverse, otherwise]),
                        ],
                    ),
                };
                return Some(self.add_node(primitive, ty, &operands));
            }
            _ => return None,
        };
        Some(self.add_node(Primitive::Select, ty, &choice))
    }
}
