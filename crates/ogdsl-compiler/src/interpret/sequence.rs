//! Loops are unrolled, and an iterator is the array of its items.

use proc_macro2::Span;

use super::{EvalResult, Interpreter, attach_span, describe_dynamic_reference};
use crate::diagnostic::Diagnostic;
use crate::interpret::value::{Domain, Value};
use crate::ir::hir::{Adapter, Expr, Pattern};
use crate::limits;
use crate::types::{Constant, Scalar};

impl<D: Domain> Interpreter<'_, D> {
    pub(super) fn unroll_loop(
        &mut self,
        pattern: &Pattern,
        [items, body]: &[Expr; 2],
        span: Span,
    ) -> EvalResult<Value<D::Item>> {
        let items = self.evaluate_items(items)?;
        let values =
            items.into_iter().map(|item| self.bind_pattern(pattern, item, span).and_then(|_| self.evaluate_expr(body)));
        values.collect::<EvalResult<_>>().map(Value::Sequence)
    }

    pub(super) fn evaluate_range(
        &mut self,
        [start, end]: &[Expr; 2],
        inclusive: bool,
        span: Span,
    ) -> EvalResult<Value<D::Item>> {
        let (first, end) =
            (self.evaluate_constant(start, "a loop's start")?, self.evaluate_constant(end, "a loop's end")?);
        let count = i128::from(end.bits) - i128::from(first.bits) + i128::from(inclusive);
        if count > limits::EVALUATION_STEPS as i128 {
            let message =
                format!("this loop of {count} iterations unrolls to more than {} steps", limits::EVALUATION_STEPS);
            return Err(Diagnostic::new(span, message).into());
        }
        let items = (0..count.max(0) as i64).map(|iteration| self.add_integer(first.ty, first.bits + iteration, span));
        items.collect::<EvalResult<_>>().map(Value::Sequence)
    }

    pub(super) fn evaluate_adapter(
        &mut self,
        adapter: Adapter,
        args: &[Expr],
        span: Span,
    ) -> EvalResult<Value<D::Item>> {
        let items = self.evaluate_items(&args[0])?.into_iter();
        let pair = |a, b| Value::Sequence([a, b].into());
        let mut amount = || {
            self.evaluate_constant(&args[1], "the argument of this iterator adapter").map(|amount| amount.bits as usize)
        };
        Ok(Value::Sequence(match adapter {
            Adapter::Count => return self.add_integer(Scalar::Usize, items.len() as i64, span),
            Adapter::Rev => items.rev().collect(),
            Adapter::Skip => items.skip(amount()?).collect(),
            Adapter::Take => items.take(amount()?).collect(),
            Adapter::StepBy => match amount()? {
                0 => return Err(Diagnostic::new(args[1].span, "a loop's step must not be zero").into()),
                step => items.step_by(step).collect(),
            },
            Adapter::Zip => items.zip(self.evaluate_items(&args[1])?).map(|(a, b)| pair(a, b)).collect(),
            Adapter::Enumerate => {
                let numbered =
                    (0..).zip(items).map(|(index, item)| Ok(pair(self.add_integer(Scalar::Usize, index, span)?, item)));
                numbered.collect::<EvalResult<_>>()?
            }
        }))
    }

    fn evaluate_items(&mut self, array: &Expr) -> EvalResult<Vec<Value<D::Item>>> {
        let Value::Sequence(items) = self.evaluate_expr(array)? else {
            return Err(describe_dynamic_reference(array.span).into());
        };
        self.count_copies(items.len(), array.span)?;
        Ok(items.to_vec())
    }

    fn add_integer(&mut self, ty: Scalar, bits: i64, span: Span) -> EvalResult<Value<D::Item>> {
        attach_span(span, self.domain.count_step())?;
        Ok(Value::Scalar(self.domain.add_constant(Constant { ty, bits })))
    }

    /// Counts the copying of this many `values` against the step limit.
    pub(super) fn count_copies(&mut self, values: usize, span: Span) -> EvalResult<()> {
        const PER_STEP: usize = 16;
        attach_span(span, (0..values / PER_STEP).try_for_each(|_| self.domain.count_step()))
    }
}
