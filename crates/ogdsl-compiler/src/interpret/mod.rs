//! The interpreter: symbolic execution of the HIR over a [`Domain`]. It inlines calls, unrolls loops and converts
//! branches to selects.

mod control;
mod memory;
mod place;
mod sequence;
#[cfg(test)]
mod tests;
pub(crate) mod value;

use std::collections::HashMap;
use std::rc::Rc;

use oxc_index::IndexVec;
use proc_macro2::Span;

use self::memory::Memory;
use self::value::{Domain, Value};
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::constants;
use crate::ir::hir::{Expr, ExprKind, Function, GenericId, LocalId, Type};
use crate::limits;
use crate::types::{Constant, Scalar};

/// Calls a function that takes no references.
pub(crate) fn call_function<D: Domain>(
    domain: &mut D,
    function: &Rc<Function>,
    generics: Vec<Scalar>,
    args: Vec<Value<D::Item>>,
) -> Result<Value<D::Item>> {
    call_with_cells(domain, function, generics, args, &mut Vec::new())
}

/// Calls a function whose reference arguments point into `cells`, and leaves their last values there.
pub(crate) fn call_with_cells<D: Domain>(
    domain: &mut D,
    function: &Rc<Function>,
    generics: Vec<Scalar>,
    args: Vec<Value<D::Item>>,
    cells: &mut Vec<Value<D::Item>>,
) -> Result<Value<D::Item>> {
    let memory = Memory::new(std::mem::take(cells));
    let mut interpreter = Interpreter { domain, memory, frames: Vec::new(), constants: HashMap::new() };
    let result = interpreter.call_function(function, generics.into(), args);
    *cells = interpreter.memory.cells;
    result
}

struct Interpreter<'d, D: Domain> {
    domain: &'d mut D,
    memory: Memory<D::Item>,
    frames: Vec<Frame>,
    constants: HashMap<*const Function, Value<D::Item>>,
}

/// An active call. Its cells are the flag for whether it has returned, its return value, and then its locals.
struct Frame {
    function: Rc<Function>,
    generics: IndexVec<GenericId, Scalar>,
    returned: usize,
}

impl Frame {
    fn get_result_cell(&self) -> usize {
        self.returned + 1
    }

    fn get_local_cell(&self, local: LocalId) -> usize {
        self.returned + 2 + local.index()
    }
}

enum EarlyExit {
    /// Every element that took this path has returned.
    Returned,
    Failed(Diagnostic),
}

type EvalResult<T> = Result<T, EarlyExit>;

impl From<Diagnostic> for EarlyExit {
    fn from(error: Diagnostic) -> Self {
        Self::Failed(error)
    }
}

fn attach_span<T>(span: Span, result: Result<T, String>) -> EvalResult<T> {
    result.map_err(|message| Diagnostic::new(span, message).into())
}

impl<D: Domain> Interpreter<'_, D> {
    fn get_frame(&self) -> &Frame {
        self.frames.last().expect("expressions are evaluated inside a call")
    }

    fn call_function(
        &mut self,
        function: &Rc<Function>,
        generics: IndexVec<GenericId, Scalar>,
        args: Vec<Value<D::Item>>,
    ) -> Result<Value<D::Item>> {
        if let Some(known) = self.constants.get(&Rc::as_ptr(function)) {
            return Ok(known.clone());
        }
        let frame = Frame { function: function.clone(), generics, returned: self.memory.cells.len() };
        let (base, false_value) = (frame.returned, self.add_boolean(false));
        self.memory.cells.push(Value::Scalar(false_value));
        self.memory.cells.resize(frame.get_local_cell(function.locals.next_idx()), Value::Uninitialized);
        self.frames.push(frame);
        self.domain.enter_function(function);
        let bound = function
            .parameters
            .iter()
            .zip(args)
            .try_for_each(|(pattern, arg)| self.bind_pattern(pattern, arg, function.body.span).map(drop));
        match bound.and_then(|()| self.evaluate_expr(&function.body)) {
            Ok(value) => self.set_return_value(value),
            Err(EarlyExit::Returned) => {}
            Err(EarlyExit::Failed(error)) => return Err(error),
        }
        // A select that exceeded the step limit has produced no value, so report the limit here.
        self.domain.count_step().map_err(|message| Diagnostic::new(function.body.span, message))?;
        let result = self.memory.cells[self.get_frame().get_result_cell()].clone();
        self.frames.pop();
        self.domain.leave_function();
        self.memory.pop_cells(base);
        if function.is_const {
            self.constants.insert(Rc::as_ptr(function), result.clone());
        }
        Ok(result)
    }

    fn evaluate_expr(&mut self, expr: &Expr) -> EvalResult<Value<D::Item>> {
        attach_span(expr.span, self.domain.count_step())?;
        limits::with_sufficient_stack(|| self.evaluate_kind(expr))
    }

    fn evaluate_kind(&mut self, expr: &Expr) -> EvalResult<Value<D::Item>> {
        let span = expr.span;
        Ok(match &expr.kind {
            ExprKind::Integer(value) => {
                Value::Scalar(self.domain.add_constant(Constant { ty: self.get_scalar_type(&expr.ty), bits: *value }))
            }
            ExprKind::Constant(constant) => Value::Scalar(self.domain.add_constant(*constant)),
            ExprKind::Associated(owner, name) => {
                let constant =
                    constants::get_associated(self.get_scalar_type(owner), name).expect("the bound has this constant");
                Value::Scalar(self.domain.add_constant(constant))
            }
            ExprKind::Read(place) => {
                self.evaluate_place(place, span).and_then(|address| self.read_address(&address, span))?
            }
            ExprKind::Borrow(place) => Value::Reference(self.evaluate_place(place, span)?),
            ExprKind::Assign(place, value) => {
                self.evaluate_expr(value).and_then(|value| self.assign_place(place, value, span))?
            }
            ExprKind::Sequence(parts) => Value::Sequence(self.evaluate_all(parts)?.into()),
            ExprKind::Repeat(element, length) => {
                self.count_copies(*length, span)?;
                Value::Sequence(vec![self.evaluate_expr(element)?; *length].into())
            }
            ExprKind::Project(aggregate, projection) => {
                let (aggregate, index) = (self.evaluate_expr(aggregate)?, self.evaluate_projection(projection)?);
                self.extract_part(&aggregate, index, span)?
            }
            ExprKind::Optional(inner) => Value::Optional {
                present: self.add_boolean(inner.is_some()),
                value: Rc::new(inner.as_ref().map_or(Ok(Value::Uninitialized), |inner| self.evaluate_expr(inner))?),
            },
            ExprKind::Cast(value) => {
                let (value, to) = (self.evaluate_scalar(value)?, self.get_scalar_type(&expr.ty));
                self.set_span(span);
                Value::Scalar(attach_span(span, self.add_cast(value, to))?)
            }
            ExprKind::Method { on, name, args } => {
                let args = self.evaluate_scalars(args)?;
                let results = match &expr.ty {
                    Type::Tuple(parts) => parts.iter().map(|part| self.get_scalar_type(part)).collect(),
                    single => vec![self.get_scalar_type(single)],
                };
                self.set_span(span);
                Value::from_scalars(attach_span(
                    span,
                    self.call_method(self.get_scalar_type(on), name, args, &results),
                )?)
            }
            ExprKind::Intrinsic(intrinsic, args) => {
                let args = self.evaluate_scalars(args)?;
                Value::from_scalars(self.domain.call_intrinsic(*intrinsic, &args))
            }
            ExprKind::Call { function, generics, args } => {
                let args = self.evaluate_all(args)?;
                self.count_copies(function.locals.len(), span)?;
                self.call_function(function, generics.iter().map(|ty| self.get_scalar_type(ty)).collect(), args)?
            }
            ExprKind::CallClosure(closure, args) => {
                let (function, args) =
                    (self.get_frame().function.clone(), Value::Sequence(self.evaluate_all(args)?.into()));
                self.bind_pattern(&function.closures[*closure].parameters, args, span)?;
                self.evaluate_expr(&function.closures[*closure].body)?
            }
            ExprKind::If(parts) => self.evaluate_if(parts, span)?,
            ExprKind::Matches(value, pattern) => {
                Value::Scalar(self.evaluate_expr(value).and_then(|value| self.bind_pattern(pattern, value, span))?)
            }
            ExprKind::Match(value, arms) => self.evaluate_match(value, arms, span)?,
            ExprKind::Let(pattern, value) => {
                let value = value.as_ref().map_or(Ok(Value::Uninitialized), |value| self.evaluate_expr(value))?;
                self.bind_pattern(pattern, value, span)?;
                Value::new_unit()
            }
            ExprKind::Block(steps) => {
                steps.iter().try_fold(Value::Uninitialized, |_, step| self.evaluate_expr(step))?
            }
            ExprKind::ForEach(pattern, parts) => self.unroll_loop(pattern, parts, span)?,
            ExprKind::Range(ends, inclusive) => self.evaluate_range(ends, *inclusive, span)?,
            ExprKind::IteratorAdapter(adapter, args) => self.evaluate_adapter(*adapter, args, span)?,
            ExprKind::Return(value) => {
                let value = self.evaluate_expr(value)?;
                self.set_span(span);
                self.set_return_value(value);
                return Err(EarlyExit::Returned);
            }
        })
    }

    fn evaluate_all(&mut self, exprs: &[Expr]) -> EvalResult<Vec<Value<D::Item>>> {
        exprs.iter().map(|expr| self.evaluate_expr(expr)).collect()
    }

    fn evaluate_scalar(&mut self, expr: &Expr) -> EvalResult<D::Item> {
        Ok(self.evaluate_expr(expr)?.as_scalar().ok_or_else(|| describe_dynamic_reference(expr.span))?)
    }

    fn evaluate_scalars(&mut self, exprs: &[Expr]) -> EvalResult<Vec<D::Item>> {
        exprs.iter().map(|expr| self.evaluate_scalar(expr)).collect()
    }

    /// The value of an expression that must not depend on the operator's parameters.
    fn evaluate_constant(&mut self, expr: &Expr, what: &str) -> EvalResult<Constant> {
        let item = self.evaluate_scalar(expr)?;
        let error = || {
            Diagnostic::new(expr.span, format!("{what} must be a constant")).with_hint("branch with `if` or `match`")
        };
        Ok(self.domain.as_constant(item).ok_or_else(error)?)
    }

    fn add_boolean(&mut self, value: bool) -> D::Item {
        self.domain.add_constant(Constant::from_bool(value))
    }

    fn set_span(&mut self, span: Span) {
        if self.get_frame().function.library.is_none() {
            self.domain.set_span(span);
        }
    }

    fn get_scalar_type(&self, ty: &Type) -> Scalar {
        match ty {
            Type::Scalar(scalar) => *scalar,
            Type::Generic(generic) => self.get_frame().generics[generic.id],
            Type::Variable(index) if self.get_frame().function.variables[*index] != *ty => {
                self.get_scalar_type(&self.get_frame().function.variables[*index])
            }
            // This is an enum, or a type that was not inferred because it never has a value.
            _ => Scalar::I32,
        }
    }

    /// `as`, and also from `f32` to `Complex32`.
    fn add_cast(&mut self, value: D::Item, to: Scalar) -> Result<D::Item, String> {
        if to != Scalar::Complex || self.domain.get_type(value) == to {
            return self.domain.add_cast(value, to);
        }
        let parts = [value, self.domain.add_constant(Constant::from_f32(0.0))];
        Ok(self.domain.call_method(to, "new", &parts, &[to])?[0])
    }

    /// Calls a method, after rewriting it in terms of the methods that the domain implements.
    fn call_method(
        &mut self,
        on: Scalar,
        name: &str,
        mut args: Vec<D::Item>,
        results: &[Scalar],
    ) -> Result<Vec<D::Item>, String> {
        match name {
            _ if on.compute_type() != on => {
                let widened =
                    args.iter().map(|&arg| self.domain.add_cast(arg, Scalar::F32)).collect::<Result<_, _>>()?;
                let result = self.call_method(Scalar::F32, name, widened, &[results[0].compute_type()])?;
                Ok(vec![self.domain.add_cast(result[0], results[0])?])
            }
            "ne" => {
                let equal = self.call_method(on, "eq", args, results)?;
                self.call_method(Scalar::Bool, "not", equal, results)
            }
            "gt" | "ge" => {
                args.reverse();
                self.call_method(on, if name == "gt" { "lt" } else { "le" }, args, results)
            }
            "relu" | "maximum" | "minimum" if on.is_integer() => {
                args.resize(2, self.domain.add_constant(Constant::zero(on)));
                self.call_method(on, if name == "minimum" { "min" } else { "max" }, args, results)
            }
            _ => self.domain.call_method(on, name, &args, results),
        }
    }
}

fn describe_dynamic_reference(span: Span) -> Diagnostic {
    Diagnostic::new(span, "the target of this reference, or its length, is chosen at run time")
        .with_hint("use it inside each side of the branch")
}
