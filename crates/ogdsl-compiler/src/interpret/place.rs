//! Reading and writing variables, and binding patterns.

use proc_macro2::Span;

use super::{EvalResult, Interpreter, attach_span, describe_dynamic_reference};
use crate::diagnostic::Diagnostic;
use crate::interpret::value::{Address, Domain, Value};
use crate::ir::hir::{Pattern, PlaceExpr, Projection};
use crate::types::{Constant, Scalar};

impl<D: Domain> Interpreter<'_, D> {
    pub(super) fn evaluate_place(&mut self, place: &PlaceExpr, span: Span) -> EvalResult<Address> {
        let cell = self.get_frame().get_local_cell(place.local);
        let mut address = match &self.memory.cells[cell] {
            _ if !place.is_dereferenced => Address { cell, path: Vec::new() },
            Value::Reference(target) if target.cell < self.memory.cells.len() => target.clone(),
            _ => return Err(describe_dynamic_reference(span).into()),
        };
        for projection in &place.path {
            address.path.push(self.evaluate_projection(projection)?);
        }
        Ok(address)
    }

    pub(super) fn evaluate_projection(&mut self, projection: &Projection) -> EvalResult<usize> {
        match projection {
            Projection::Field(index) => Ok(*index),
            Projection::Index(index) => Ok(self.evaluate_constant(index, "an index")?.bits as usize),
        }
    }

    pub(super) fn read_address(&mut self, address: &Address, span: Span) -> EvalResult<Value<D::Item>> {
        let aggregate = self.memory.cells[address.cell].clone();
        address.path.iter().try_fold(aggregate, |value, &index| self.extract_part(&value, index, span))
    }

    pub(super) fn extract_part(
        &mut self,
        aggregate: &Value<D::Item>,
        index: usize,
        span: Span,
    ) -> EvalResult<Value<D::Item>> {
        match aggregate {
            Value::Sequence(parts) => Ok(parts.get(index).cloned().ok_or_else(|| {
                Diagnostic::new(span, format!("the index is {} but the length is {}", index as isize, parts.len()))
            })?),
            Value::Scalar(complex) => {
                let part = self.domain.call_method(Scalar::Complex, ["re", "im"][index], &[*complex], &[Scalar::F32]);
                attach_span(span, part).map(Value::from_scalars)
            }
            _ => Err(describe_dynamic_reference(span).into()),
        }
    }

    pub(super) fn assign_place(
        &mut self,
        place: &PlaceExpr,
        mut value: Value<D::Item>,
        span: Span,
    ) -> EvalResult<Value<D::Item>> {
        let address = self.evaluate_place(place, span)?;
        if place.is_dereferenced {
            // Elements that have returned are still computed, but must not modify memory that outlives their call.
            let before = self.read_address(&address, span)?;
            for frame in self.frames.iter().filter(|frame| frame.returned > address.cell) {
                let returned = self.memory.cells[frame.returned].as_scalar().expect("a flag");
                value = Value::build_select(self.domain, returned, &before, &value);
            }
        }
        let aggregate = self.replace_part(&self.memory.cells[address.cell].clone(), &address.path, value, span)?;
        self.memory.write_cell(address.cell, aggregate);
        Ok(Value::new_unit())
    }

    fn replace_part(
        &mut self,
        aggregate: &Value<D::Item>,
        path: &[usize],
        new: Value<D::Item>,
        span: Span,
    ) -> EvalResult<Value<D::Item>> {
        let Some((&index, rest)) = path.split_first() else { return Ok(new) };
        let part =
            self.extract_part(aggregate, index, span).and_then(|part| self.replace_part(&part, rest, new, span))?;
        if let Value::Sequence(parts) = aggregate {
            self.count_copies(parts.len(), span)?;
            let mut parts = parts.to_vec();
            parts[index] = part;
            return Ok(Value::Sequence(parts.into()));
        }
        let mut parts = [part, self.extract_part(aggregate, 1 - index, span)?];
        parts.swap(0, index);
        let parts = Value::Sequence(parts.into()).flatten_scalars().ok_or_else(|| describe_dynamic_reference(span))?;
        attach_span(span, self.domain.call_method(Scalar::Complex, "new", &parts, &[Scalar::Complex]))
            .map(Value::from_scalars)
    }

    /// Assigns the bindings of `pattern` from `value`, and returns the condition under which it matches.
    pub(super) fn bind_pattern(&mut self, pattern: &Pattern, value: Value<D::Item>, span: Span) -> EvalResult<D::Item> {
        attach_span(span, self.domain.count_step())?;
        let (true_value, false_value) = (self.add_boolean(true), self.add_boolean(false));
        Ok(match (pattern, value) {
            (Pattern::Binding(local), value) => {
                let frame = self.frames.last().expect("patterns are bound inside a call");
                match (&value, &frame.function.locals[*local]) {
                    (&Value::Scalar(item), name) if frame.function.library.is_some() => {
                        self.domain.set_library_name(item, name)
                    }
                    (&Value::Scalar(item), name) => self.domain.set_name(item, name),
                    _ => {}
                }
                self.memory.cells[frame.get_local_cell(*local)] = value;
                true_value
            }
            (Pattern::BindingAt(local, inner), value) => {
                self.bind_pattern(&Pattern::Binding(*local), value.clone(), span)?;
                self.bind_pattern(inner, value, span)?
            }
            (Pattern::Sequence(patterns), aggregate) => {
                patterns.iter().enumerate().try_fold(true_value, |all, (index, pattern)| {
                    let part = if aggregate == Value::Uninitialized {
                        Value::Uninitialized
                    } else {
                        self.extract_part(&aggregate, index, span)?
                    };
                    self.bind_pattern(pattern, part, span)
                        .map(|matches| self.domain.add_select(all, matches, false_value))
                })?
            }
            (Pattern::Or(cases), value) => cases.iter().try_fold(false_value, |any, case| {
                self.bind_pattern(case, value.clone(), span)
                    .map(|matches| self.domain.add_select(any, true_value, matches))
            })?,
            (Pattern::Optional(None), Value::Optional { present, .. }) => {
                self.domain.add_select(present, false_value, true_value)
            }
            (Pattern::Optional(Some(inner)), Value::Optional { present, value }) => {
                let matches = self.bind_pattern(inner, (*value).clone(), span)?;
                self.domain.add_select(present, matches, false_value)
            }
            (&Pattern::FloatRange(first, last), Value::Scalar(item)) if first == last => {
                self.compare_with_constant(item, "eq", Constant::from_f32(first), span)?
            }
            (&Pattern::FloatRange(first, last), Value::Scalar(item)) => {
                let above = self.compare_with_constant(item, "ge", Constant::from_f32(first), span)?;
                let below = self.compare_with_constant(item, "le", Constant::from_f32(last), span)?;
                self.domain.add_select(above, below, false_value)
            }
            (&Pattern::IntegerRange(first, last), Value::Scalar(item)) => {
                let ty = self.domain.get_type(item);
                let (range, to_constant) = (ty.range().unwrap_or(0..=1), |bits| Constant { ty, bits });
                if first == last {
                    return self.compare_with_constant(item, "eq", to_constant(first), span);
                }
                let above = if first <= *range.start() {
                    true_value
                } else {
                    self.compare_with_constant(item, "ge", to_constant(first), span)?
                };
                let below = if last >= *range.end() {
                    true_value
                } else {
                    self.compare_with_constant(item, "le", to_constant(last), span)?
                };
                self.domain.add_select(above, below, false_value)
            }
            _ => true_value,
        })
    }

    fn compare_with_constant(
        &mut self,
        item: D::Item,
        comparison: &str,
        with: Constant,
        span: Span,
    ) -> EvalResult<D::Item> {
        self.set_span(span);
        let args = vec![item, self.domain.add_constant(with)];
        Ok(attach_span(span, self.call_method(with.ty, comparison, args, &[Scalar::Bool]))?[0])
    }
}
