//! If-conversion: both branches are evaluated, and their results and writes are merged with selects.

use proc_macro2::Span;

use super::{EarlyExit, EvalResult, Interpreter, describe_dynamic_reference};
use crate::interpret::memory::Writes;
use crate::interpret::value::{Address, Domain, Value};
use crate::ir::hir::{Arm, Expr, ExprKind};
use crate::limits;
use crate::types::Constant;

/// The value of one branch, or `None` if it returned, and its writes.
type BranchResult<I> = (Option<Value<I>>, Writes<I>);

impl<D: Domain> Interpreter<'_, D> {
    pub(super) fn evaluate_if(
        &mut self,
        [condition, then, otherwise]: &[Expr; 3],
        span: Span,
    ) -> EvalResult<Value<D::Item>> {
        let condition = self.evaluate_scalar(condition)?;
        if let ExprKind::Call { function, args, .. } = &then.kind
            && function.is_cold
            && self.domain.supports_slow_path(condition)
        {
            let (args, fast_result) =
                (Value::Sequence(self.evaluate_all(args)?.into()), self.evaluate_expr(otherwise)?);
            let (args, fast_scalars) = args
                .flatten_scalars()
                .zip(fast_result.flatten_scalars())
                .ok_or_else(|| describe_dynamic_reference(span))?;
            return Ok(fast_result
                .with_scalars(&mut self.domain.call_slow_path(condition, function, &args, &fast_scalars).into_iter()));
        }
        self.merge_branches(
            condition,
            span,
            |interpreter| interpreter.evaluate_expr(then),
            |interpreter| interpreter.evaluate_expr(otherwise),
        )
    }

    pub(super) fn evaluate_match(&mut self, scrutinee: &Expr, arms: &[Arm], span: Span) -> EvalResult<Value<D::Item>> {
        let ExprKind::Read(place) = &scrutinee.kind else {
            return self.evaluate_expr(scrutinee).and_then(|value| self.evaluate_arms(&value, None, arms, span));
        };
        let address = self.evaluate_place(place, scrutinee.span)?;
        self.read_address(&address, scrutinee.span)
            .and_then(|value| self.evaluate_arms(&value, Some(&address), arms, span))
    }

    /// Matches `value` against `arms`. If it was read from an `address`, a guard that fails may have changed it there.
    fn evaluate_arms(
        &mut self,
        value: &Value<D::Item>,
        address: Option<&Address>,
        arms: &[Arm],
        span: Span,
    ) -> EvalResult<Value<D::Item>> {
        let (arm, rest) = arms.split_first().expect("the arms cover every value");
        let mut matches = self.bind_pattern(&arm.pattern, value.clone(), span)?;
        if rest.is_empty() {
            return self.evaluate_expr(&arm.body);
        }
        if let Some(guard) = &arm.guard {
            let false_value = Value::Scalar(self.add_boolean(false));
            let both = self.merge_branches(
                matches,
                span,
                |interpreter| interpreter.evaluate_expr(guard),
                |_| Ok(false_value),
            )?;
            matches = both.as_scalar().ok_or_else(|| describe_dynamic_reference(guard.span))?;
        }
        self.merge_branches(
            matches,
            span,
            |interpreter| interpreter.evaluate_expr(&arm.body),
            |interpreter| {
                let value = match address.filter(|_| arm.guard.is_some()) {
                    Some(address) => &interpreter.read_address(address, span)?,
                    None => value,
                };
                limits::with_sufficient_stack(|| interpreter.evaluate_arms(value, address, rest, span))
            },
        )
    }

    fn merge_branches(
        &mut self,
        condition: D::Item,
        span: Span,
        then: impl FnOnce(&mut Self) -> EvalResult<Value<D::Item>>,
        otherwise: impl FnOnce(&mut Self) -> EvalResult<Value<D::Item>>,
    ) -> EvalResult<Value<D::Item>> {
        if let Some(known) = self.domain.as_constant(condition) {
            return if known.bits != 0 { then(self) } else { otherwise(self) };
        }
        let ((a, a_writes), (b, b_writes)) = (self.evaluate_branch(then)?, self.evaluate_branch(otherwise)?);
        self.set_span(span);
        self.memory.merge_writes(self.domain, condition, &a_writes, &b_writes);
        match (a, b) {
            (Some(a), Some(b)) => Ok(Value::build_select(self.domain, condition, &a, &b)),
            (a, b) => a.or(b).ok_or(EarlyExit::Returned),
        }
    }

    fn evaluate_branch(
        &mut self,
        evaluate: impl FnOnce(&mut Self) -> EvalResult<Value<D::Item>>,
    ) -> EvalResult<BranchResult<D::Item>> {
        self.memory.begin_branch();
        let value = match evaluate(self) {
            Err(EarlyExit::Returned) => None,
            other => Some(other?),
        };
        Ok((value, self.memory.end_branch()))
    }

    /// Sets the return value to `value` for the elements that have not returned yet.
    pub(super) fn set_return_value(&mut self, mut value: Value<D::Item>) {
        let (flag, result, true_value) =
            (self.get_frame().returned, self.get_frame().get_result_cell(), self.add_boolean(true));
        let returned = self.memory.cells[flag].as_scalar().expect("a flag");
        if self.domain.as_constant(returned) != Some(Constant::from_bool(false)) {
            value = Value::build_select(self.domain, returned, &self.memory.cells[result], &value);
        }
        self.memory.write_cell(result, value);
        self.memory.write_cell(flag, Value::Scalar(true_value));
    }
}
