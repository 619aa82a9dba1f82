//! Ranges, `for`, and the methods of arrays and iterators.

use std::rc::Rc;

use proc_macro2::Span;
use syn::{BinOp, Expr as Syn, RangeLimits};

use super::{CheckResult, Checker, Requirement};
use crate::diagnostic::Diagnostic;
use crate::frontend::infer::VariableKind;
use crate::frontend::tokens::get_first_span;
use crate::ir::hir::{Adapter, Expr, ExprKind, Pattern, PlaceExpr, Type};
use crate::types::{Constant, Scalar};

impl Checker<'_> {
    pub(super) fn check_range(&mut self, range: &syn::ExprRange) -> CheckResult<Expr> {
        let span = get_first_span(&range.limits);
        let (Some(start), Some(end)) = (&range.start, &range.end) else {
            return self.report_error(
                Diagnostic::new(span, "a range needs a start and an end").with_hint("to count items, use `enumerate`"),
            );
        };
        let (start, end, item) =
            (self.check_expr(start)?, self.check_expr(end)?, self.inference.create_variable(VariableKind::Integer));
        let ends = [self.coerce_expr(start, &item)?, self.coerce_expr(end, &item)?];
        let kind = ExprKind::Range(Box::new(ends), matches!(range.limits, RangeLimits::Closed(_)));
        Ok(Expr { span, ty: Type::Iterator(Rc::new(item)), kind })
    }

    /// `(start..end).contains(&value)`, whose ends need not be constants or integers.
    pub(super) fn check_range_contains(
        &mut self,
        range: &syn::ExprRange,
        call: &syn::ExprMethodCall,
    ) -> CheckResult<Expr> {
        let (span, ty) = (call.method.span(), self.inference.create_variable(VariableKind::Any));
        let mut end = |end: &Option<Box<Syn>>| {
            let checked = end.as_ref().map(|end| self.check_expr(end).and_then(|end| self.coerce_expr(end, &ty)));
            Ok(checked.transpose()?.map(|end| self.bind_temporary(end)))
        };
        let (start, end) = (end(&range.start)?, end(&range.end)?);
        let value = self.check_method_arguments(call, &[Type::SharedRef(Rc::new(ty.clone()))])?.remove(0);
        let (value, binding) = self.bind_temporary(value.with_type(ty));
        let is_closed = matches!(range.limits, RangeLimits::Closed(_));
        let below = if is_closed { BinOp::Le(syn::Token![<=](span)) } else { BinOp::Lt(syn::Token![<](span)) };
        let (mut is_inside, mut statements) = (Expr::new_constant(span, Constant::from_bool(true)), Vec::new());
        for (op, end) in [(BinOp::Ge(syn::Token![>=](span)), start), (below, end)] {
            if let Some((end, binding)) = end {
                statements.push(binding);
                let condition = self.check_operator(op, span, value.to_expr(), end.to_expr())?;
                is_inside = self.build_short_circuit(span, true, is_inside, condition)?;
            }
        }
        Ok(is_inside.prepend_statements(statements.into_iter().chain([binding])))
    }

    pub(super) fn check_for(&mut self, for_loop: &syn::ExprForLoop) -> CheckResult<Expr> {
        let span = for_loop.for_token.span;
        self.reject_in_const(span, "for")?;
        let items = self.check_expr(&for_loop.expr)?;
        let item = self.get_item_type(&items)?;
        self.locals.loop_depth += 1;
        let checked = self.with_optional_branch(|checker| {
            let pattern = checker.check_irrefutable_pattern(&for_loop.pat, &item, checker.locals.all.next_idx())?;
            let body =
                checker.check_block(&for_loop.body).and_then(|body| checker.coerce_expr(body, &Type::new_unit()))?;
            Ok(Expr::new_unit(span).prepend_statements([build_for_each(span, items, pattern, body)]))
        });
        self.locals.loop_depth -= 1;
        checked
    }

    /// The `IntoIterator::Item` of `items`.
    fn get_item_type(&mut self, items: &Expr) -> CheckResult<Type> {
        match self.inference.resolve_shallow(&items.ty) {
            Type::Array(item, _) | Type::Iterator(item) => Ok((*item).clone()),
            Type::SharedRef(target)
                if let Type::Array(item, _) | Type::Slice(item) = self.inference.resolve_shallow(&target) =>
            {
                Ok(Type::SharedRef(item))
            }
            _ => {
                let error = Diagnostic::new(
                    items.span,
                    format!("cannot loop over {}", self.inference.describe_type(&items.ty)),
                );
                self.report_error(
                    error.with_hint("loop over a constant range or an array; to change an array, over its indices"),
                )
            }
        }
    }

    /// Checks a method of an array or a slice. `is_borrowed` is whether the receiver was a reference.
    pub(super) fn check_array_method(
        &mut self,
        call: &syn::ExprMethodCall,
        array: Expr,
        is_borrowed: bool,
    ) -> CheckResult<Expr> {
        let (span, name, ty) = (call.method.span(), call.method.to_string(), self.inference.resolve_shallow(&array.ty));
        let element = Rc::new(ty.parts()[0].clone());
        match (name.as_str(), &ty) {
            ("len", _) => self
                .check_method_arguments(call, &[])
                .map(|_| build_adapter(span, Type::USIZE, Adapter::Count, vec![array])),
            ("iter" | "into_iter", _) => {
                self.check_method_arguments(call, &[])?;
                let item = if is_borrowed || name == "iter" { Rc::new(Type::SharedRef(element)) } else { element };
                Ok(array.with_type(Type::Iterator(item)))
            }
            ("map", &Type::Array(_, length)) => {
                let (mapped, item) = self.check_map(call, array, &element)?;
                self.build_aggregate(span, Type::Array(Rc::new(item), length), mapped.kind)
            }
            _ => self.report_error(self.describe_missing_method(span, &ty, &name)),
        }
    }

    pub(super) fn check_iterator_method(
        &mut self,
        call: &syn::ExprMethodCall,
        items: Expr,
        item: &Type,
    ) -> CheckResult<Expr> {
        let (span, name) = (call.method.span(), call.method.to_string());
        let iterator = |item| Type::Iterator(Rc::new(item));
        let pair = |a, b| iterator(Type::Tuple([a, b].into()));
        if let Ok(adapter) = name.parse() {
            let (parameters, ty) = match adapter {
                Adapter::Rev => (Vec::new(), items.ty.clone()),
                Adapter::Count => (Vec::new(), Type::USIZE),
                Adapter::Enumerate => (Vec::new(), pair(Type::USIZE, item.clone())),
                Adapter::Skip | Adapter::Take | Adapter::StepBy => (vec![Type::USIZE], items.ty.clone()),
                Adapter::Zip => (vec![self.inference.create_variable(VariableKind::Any)], Type::new_unit()),
            };
            let args = self.check_method_arguments(call, &parameters)?;
            let ty = if adapter == Adapter::Zip { pair(item.clone(), self.get_item_type(&args[0])?) } else { ty };
            self.check_type_size(span, &ty)?;
            return Ok(build_adapter(span, ty, adapter, [items].into_iter().chain(args).collect()));
        }
        match (name.as_str(), self.inference.resolve_shallow(item)) {
            ("into_iter", _) => self.check_method_arguments(call, &[]).map(|_| items),
            ("copied" | "cloned", Type::SharedRef(target)) => {
                self.check_method_arguments(call, &[]).map(|_| items.with_type(Type::Iterator(target)))
            }
            // An iterator is evaluated eagerly, so its closures must not have side effects through its items.
            _ if self.inference.contains_mutable_reference(item) => self.report_error(
                Diagnostic::new(span, format!("`{name}` is not supported on `&mut` items")).with_hint("use `for`"),
            ),
            ("map", _) => {
                let (mapped, item) = self.check_map(call, items, item)?;
                self.build_aggregate(span, iterator(item), mapped.kind)
            }
            ("fold", _) => {
                let [start, combine] = self.get_argument_syntax(call)?;
                let start = self.check_expr(start)?;
                self.build_fold(span, items, item, start, |checker, accumulator, item| {
                    checker.check_call(combine, vec![accumulator, item])
                })
            }
            // On a variable, these two would leave the unconsumed items in it, which is not modelled.
            ("any" | "all", _) if !matches!(items.kind, ExprKind::Read(_)) => {
                let ([test], is_all) = (self.get_argument_syntax(call)?, name == "all");
                self.build_fold(
                    span,
                    items,
                    item,
                    Expr::new_constant(span, Constant::from_bool(is_all)),
                    |checker, accumulator, item| {
                        checker
                            .check_call(test, vec![item])
                            .and_then(|condition| checker.build_short_circuit(span, is_all, accumulator, condition))
                    },
                )
            }
            ("sum" | "product", Type::SharedRef(target)) => self.check_sum_or_product(call, items, &target),
            ("sum" | "product", _) => self.check_sum_or_product(call, items, item),
            _ => self.report_error(self.describe_missing_method(span, &items.ty, &name)),
        }
    }

    /// Checks a call of `map`, and returns the mapped array and its item type.
    fn check_map(&mut self, call: &syn::ExprMethodCall, items: Expr, item: &Type) -> CheckResult<(Expr, Type)> {
        let (span, [function]) = (call.method.span(), self.get_argument_syntax(call)?);
        let item = self.create_temporary(item, span);
        let body = self.check_call(function, vec![item.to_expr()])?;
        let ty = body.ty.clone();
        Ok((build_for_each(span, items, item.to_pattern(), body), ty))
    }

    /// As in Rust, the result type must be annotated or inferred from its use.
    fn check_sum_or_product(&mut self, call: &syn::ExprMethodCall, items: Expr, item: &Type) -> CheckResult<Expr> {
        let (span, []) = (call.method.span(), self.get_argument_syntax(call)?);
        let ty = self.lower_method_type_argument(call)?;
        self.defer_requirement(span, &ty, Requirement::SumOrProduct(item.clone()));
        let (name, start) = match (call.method == "sum", self.inference.resolve_shallow(item)) {
            // A sum of `f32` starts at -0, which is the additive identity.
            (true, Type::Scalar(scalar)) if scalar != Scalar::F32 => ("add", 0.0),
            (true, _) => ("add", -0.0),
            (false, _) => ("mul", 1.0),
        };
        if self.inference.resolve_shallow(item).is_half() {
            return self
                .report_error(Diagnostic::new(span, "accumulate in `f32`: first `map` the items through `to_f32`"));
        }
        let start = Expr::new_constant(span, Constant::from_f32(start)).cast_to(span, item.clone());
        let accumulator = self.build_fold(span, items, item, start, |_, accumulator, next| {
            Ok(Expr::new_method_call(span, item.clone(), item.clone(), name, vec![accumulator, next]))
        })?;
        Ok(accumulator.cast_to(span, ty))
    }

    fn build_fold(
        &mut self,
        span: Span,
        items: Expr,
        item: &Type,
        start: Expr,
        combine: impl FnOnce(&mut Self, Expr, Expr) -> CheckResult<Expr>,
    ) -> CheckResult<Expr> {
        let ((items, first), (accumulator, second), item) =
            (self.bind_temporary(items), self.bind_temporary(start), self.create_temporary(item, span));
        let next = combine(self, accumulator.to_expr(), item.to_expr())
            .and_then(|next| self.coerce_expr(next, &accumulator.ty))?;
        let iterations = build_for_each(
            span,
            items.to_expr(),
            item.to_pattern(),
            next.assign_to(PlaceExpr::from_local(accumulator.local), span),
        );
        Ok(Expr { span, ..accumulator.to_expr().with_type(accumulator.ty.clone()) }
            .prepend_statements([first, second, iterations]))
    }
}

fn build_for_each(span: Span, items: Expr, pattern: Pattern, body: Expr) -> Expr {
    Expr {
        span,
        ty: Type::Iterator(Rc::new(body.ty.clone())),
        kind: ExprKind::ForEach(pattern, Box::new([items, body])),
    }
}

fn build_adapter(span: Span, ty: Type, adapter: Adapter, args: Vec<Expr>) -> Expr {
    Expr { span, ty, kind: ExprKind::IteratorAdapter(adapter, args) }
}
