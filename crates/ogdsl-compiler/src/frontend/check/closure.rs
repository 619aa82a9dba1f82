//! Closures. A closure's value is the tuple of its captures, and its type identifies its body.

use syn::Pat;

use super::local::Captures;
use super::{CheckResult, Checker, Requirement};
use crate::diagnostic::Diagnostic;
use crate::frontend::infer::VariableKind;

use crate::ir::hir::{Closure, Expr, ExprKind, LocalId, Pattern, Type};
use crate::limits;

impl Checker<'_> {
    /// Checks a closure, whose parameters take their types from `args` if it is called at once.
    pub(super) fn check_closure(&mut self, closure: &syn::ExprClosure, args: &[Expr]) -> CheckResult<Expr> {
        let span = closure.inputs_begin.span;

        if closure.asyncness.is_some() {
            return self.report_error(Diagnostic::new(span, "an `async` closure is not supported"));
        }
        let (outer, start) = (std::mem::take(&mut self.max_depth), self.scope.context().depth.get());
        self.locals
            .capture_stack
            .push(Captures { first_inner: self.locals.all.next_idx(), copies: Default::default() });
        let (checked, _) = self.with_branch(|checker| {
            checker.with_depth(span, limits::CALL_LEVELS, |checker| checker.check_closure_parts(closure, args))
        });
        let captures = self.locals.capture_stack.pop().expect("it was pushed above").copies;
        let depth = self.max_depth - start;
        self.max_depth = self.max_depth.max(outer);
        let (types, patterns, body) = checked?;
        let read = |checker: &mut Self, local: LocalId, copy: LocalId| {
            let [ty, seen] = [local, copy].map(|local| checker.locals.all[local].ty.clone().expect("it has been read"));
            checker.coerce_expr(
                Expr { span, ty, kind: ExprKind::Read(crate::ir::hir::PlaceExpr::from_local(local)) },
                &seen,
            )
        };
        let captured = captures.iter().map(|(&local, &copy)| read(self, local, copy)).collect::<CheckResult<_>>()?;
        let copies = Pattern::Sequence(captures.values().copied().map(Pattern::Binding).collect());
        let parameters = Pattern::Sequence([copies].into_iter().chain(patterns).collect());
        let id = self.closures.push(Closure { parameters, types, body, depth });
        Ok(Expr { span, ty: Type::Closure(id), kind: ExprKind::Sequence(captured) })
    }

    /// Returns the types and the patterns of the closure's parameters, and its body.
    fn check_closure_parts(
        &mut self,
        closure: &syn::ExprClosure,
        args: &[Expr],
    ) -> CheckResult<(Vec<Type>, Vec<Pattern>, Expr)> {
        let (first, span) = (self.locals.all.next_idx(), closure.inputs_begin.span);
        let (mut types, mut patterns) = (Vec::new(), Vec::new());
        for (index, input) in closure.inputs.iter().enumerate() {
            let (pattern, ty) = match (input, args.get(index)) {
                (Pat::Type(typed), _) => (&*typed.pat, self.lower_type(&typed.ty)?),
                (_, Some(arg)) => (input, arg.ty.clone()),
                (_, None) => (input, self.inference.create_variable(VariableKind::Any)),
            };
            self.defer_requirement(span, &ty, Requirement::Inferred);
            patterns.push(self.check_irrefutable_pattern(pattern, &ty, first)?);
            types.push(ty);
        }
        let mut body = self.check_expr(&closure.body)?;
        if let syn::ReturnType::Type(_, syntax) = &closure.output {
            body = self.lower_type(syntax).and_then(|ty| self.coerce_expr(body, &ty))?;
        }
        Ok((types, patterns, body))
    }

    pub(super) fn check_closure_call(&mut self, closure: Expr, args: Vec<Expr>) -> CheckResult<Expr> {
        let span = closure.span;
        let Type::Closure(index) = closure.ty else {
            let described = self.inference.describe_type(&closure.ty);
            return self.report_error(Diagnostic::new(span, format!("this variable is {described}, not a function")));
        };
        self.reject_in_const(span, "|...|")?;
        let Closure { types, body, depth, .. } = &self.closures[index];
        let (types, ty) = (types.clone(), body.ty.clone());
        self.with_depth(span, *depth, |_| Ok(()))?;
        let args = [closure].into_iter().chain(self.check_arguments(span, args, &types)?).collect();
        Ok(Expr { span, ty, kind: ExprKind::CallClosure(index, args) })
    }
}
