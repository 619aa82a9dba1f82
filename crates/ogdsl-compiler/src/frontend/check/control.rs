//! Blocks, branches and `return`.

use syn::parse::ParseStream;
use syn::visit::Visit;
use syn::{Expr as Syn, Stmt, Token};

use super::local::{DataflowState, Mutability, PoisonBindings};
use super::{CheckResult, Checker, Requirement};
use crate::diagnostic::Diagnostic;
use crate::frontend::attributes::check_attributes_in;
use crate::frontend::infer::VariableKind;
use crate::frontend::tokens::{format_path, get_first_span};

use crate::ir::hir::{Arm, Expr, ExprKind, Pattern, Type};
use crate::limits;
use crate::types::Constant;

impl Checker<'_> {
    pub(super) fn check_block(&mut self, block: &syn::Block) -> CheckResult<Expr> {
        let outer = self.scope.clone();
        // An item is visible throughout its block, also before its definition.
        let items =
            block.stmts.iter().filter_map(|statement| if let Stmt::Item(item) = statement { Some(item) } else { None });
        if let Some(first) = items.clone().next() {
            if outer.iter_ancestors().count() > limits::ITEM_NESTING {
                let message = format!("blocks with items nest more than {} deep here", limits::ITEM_NESTING);
                return self.report_error(
                    Diagnostic::new(get_first_span(first), message).with_hint("move the item to the module level"),
                );
            }
            self.scope = outer.enter_block(items);
            if self.scope.imports_unknown_names() {
                self.scope = outer;
                let error = Diagnostic::new(get_first_span(first), "this block imports names that ogdsl cannot see");
                return self.report_error(error.with_hint("define what it needs inside the module"));
            }
        }
        let checked = self.with_local_scope(|checker| checker.check_statements(block));
        self.scope = outer;
        checked
    }

    fn check_statements(&mut self, block: &syn::Block) -> CheckResult<Expr> {
        let (tail, others) = match block.stmts.split_last() {
            Some((Stmt::Expr(tail, None), others)) => (Some(tail), others),
            _ => (None, &block.stmts[..]),
        };
        let statements: Vec<_> = others.iter().map(|statement| self.check_statement(statement)).collect();
        self.has_errors |= statements.iter().any(Result::is_err);
        let mut last = tail.map_or(Ok(Expr::new_unit(block.brace_token.span.close())), |tail| self.check_expr(tail))?;
        if tail.is_none() && (self.dataflow.diverges || self.has_errors) {
            last.ty = self.inference.create_variable(VariableKind::Any);
        }
        // A block is a value even if it consists of a place, so `&mut { a }` does not borrow `a`.
        Ok(if statements.is_empty() && !matches!(last.kind, ExprKind::Read(_)) {
            last
        } else {
            last.prepend_statements(statements.into_iter().flatten())
        })
    }

    fn check_statement(&mut self, statement: &Stmt) -> CheckResult<Expr> {
        match statement {
            Stmt::Local(local) => self.check_let(local).inspect_err(|_| PoisonBindings(self).visit_pat(&local.pat)),
            Stmt::Expr(expr, Some(_)) => self.check_expr(expr),
            Stmt::Expr(expr, None) => {
                self.check_expr(expr).and_then(|checked| self.coerce_expr(checked, &Type::new_unit()))
            }
            Stmt::Item(_) => Ok(Expr::new_unit(proc_macro2::Span::call_site())),
            Stmt::Macro(syn::StmtMacro { attrs, mac, .. }) => {
                self.check_expr(&Syn::Macro(syn::ExprMacro { attrs: attrs.clone(), mac: mac.clone() }))
            }
        }
    }

    fn check_let(&mut self, local: &syn::Local) -> CheckResult<Expr> {
        let span = local.let_token.span;
        let (pattern, ty) = match &local.pat {
            syn::Pat::Type(typed) => (&*typed.pat, self.lower_type(&typed.ty)?),
            pattern => (pattern, self.inference.create_variable(VariableKind::Any)),
        };
        let Some(init) = &local.init else {
            let first = self.locals.all.next_idx();
            let pattern = self.check_irrefutable_pattern(pattern, &ty, first)?;
            let declared = first.index()..self.locals.all.len();
            if self.dataflow.uninitialized.len() + declared.len() > limits::UNINITIALIZED_LOCALS {
                let message = format!("more than {} variables are uninitialized", limits::UNINITIALIZED_LOCALS);
                return self.report_error(Diagnostic::new(span, message).with_hint("initialize it in the `let`"));
            }
            self.dataflow.uninitialized.extend(declared.map(|index| (index.into(), true)));
            self.defer_requirement(span, &ty, Requirement::Inferred);
            return Ok(Expr { span, ty: Type::new_unit(), kind: ExprKind::Let(pattern, None) });
        };
        if let (Syn::Closure(closure), syn::Pat::Ident(name), None) = (&*init.expr, &local.pat, &init.diverge) {
            let (closure, name) =
                (self.check_closure(closure, &[])?, syn::ext::IdentExt::unraw(&name.ident).to_string());
            let local = self.declare_local(name, Some(closure.ty.clone()), Mutability::Immutable);
            return Ok(closure.bind_to(Pattern::Binding(local)));
        }
        let value = self.check_expr(&init.expr).and_then(|value| self.coerce_expr(value, &ty))?;
        let Some((keyword, otherwise)) = &init.diverge else {
            return Ok(value.bind_to(self.check_irrefutable_pattern(pattern, &ty, self.locals.all.next_idx())?));
        };
        let (otherwise, after) = self.with_branch(|checker| checker.check_expr(otherwise));
        let otherwise = otherwise?;
        if !after.diverges && !self.has_errors {
            return self.report_error(Diagnostic::new(keyword.span, "the `else` of a `let` must return"));
        }
        let pattern = self.check_refutable_pattern(pattern, &ty)?;
        Ok(value.match_pattern(span, pattern).into_if(span, Expr::new_unit(span), otherwise))
    }

    pub(super) fn check_if(&mut self, expr_if: &syn::ExprIf) -> CheckResult<Expr> {
        let span = expr_if.if_token.span;
        let (condition, (then, after_then)) = self.with_local_scope(|checker| {
            let condition = checker
                .check_condition(&expr_if.cond)
                .inspect_err(|_| PoisonBindings(checker).visit_expr(&expr_if.cond));
            (condition, checker.with_branch(|checker| checker.check_block(&expr_if.then_branch)))
        });
        let otherwise =
            expr_if.else_branch.as_ref().map_or(Ok(Expr::new_unit(span)), |(_, otherwise)| self.check_expr(otherwise));
        self.dataflow = std::mem::take(&mut self.dataflow).join_with(after_then);
        let (condition, then, otherwise) = (condition?, then?, otherwise?);
        if expr_if.else_branch.is_none() && !self.inference.try_unify(&then.ty, &otherwise.ty) {
            return self.report_error(Diagnostic::new(span, "this `if` has a value but no `else`"));
        }
        self.expect_type(&otherwise, &then.ty)?;
        Ok(condition.into_if(span, then, otherwise))
    }

    /// Checks a condition, which may contain `let` bindings.
    fn check_condition(&mut self, condition: &Syn) -> CheckResult<Expr> {
        match condition {
            Syn::Let(test) => {
                let value = self.check_expr(&test.expr)?;
                let pattern = self.check_refutable_pattern(&test.pat, &value.ty)?;
                Ok(value.match_pattern(test.let_token.span, pattern))
            }
            Syn::Binary(syn::ExprBinary { left, op: syn::BinOp::And(and), right, .. }) => {
                let left = self.with_depth(and.spans[0], 1, |checker| checker.check_condition(left))?;
                let skipped = self.dataflow.clone();
                let right = self.check_condition(right)?;
                self.dataflow = std::mem::take(&mut self.dataflow).join_with(skipped);
                self.build_short_circuit(and.spans[0], true, left, right)
            }
            _ => self.check_expr(condition).and_then(|checked| self.coerce_expr(checked, &Type::BOOL)),
        }
    }

    pub(super) fn check_match(&mut self, expr_match: &syn::ExprMatch) -> CheckResult<Expr> {
        let (span, value, ty) = (
            expr_match.match_token.span,
            self.check_expr(&expr_match.expr)?,
            self.inference.create_variable(VariableKind::Any),
        );
        self.with_depth(span, expr_match.arms.len(), |_| Ok(()))?;
        let mut arm = |(earlier, arm): (usize, &syn::Arm)| {
            self.with_branch(|checker| {
                checker.with_depth(span, earlier, |checker| checker.check_arm(arm, &value.ty, &ty))
            })
        };
        let (arms, flows): (Vec<_>, Vec<_>) = expr_match.arms.iter().enumerate().map(&mut arm).unzip();
        if let Some(after) = flows.into_iter().reduce(DataflowState::join_with) {
            self.dataflow = after;
        }
        let arms = arms.into_iter().collect::<CheckResult<Vec<_>>>()?;
        let unguarded = arms.iter().filter(|arm| arm.guard.is_none()).map(|arm| &arm.pattern);
        if !self.is_exhaustive(unguarded, &value.ty) {
            let error = Diagnostic::new(span, "this `match` does not cover every value");
            return self.report_error(error.with_hint("add an arm `_ => ...`"));
        }
        Ok(Expr { span, ty, kind: ExprKind::Match(Box::new(value), arms) })
    }

    fn check_arm(&mut self, arm: &syn::Arm, matched: &Type, result: &Type) -> CheckResult<Arm> {
        let (pattern, guard) = match &arm.pat {
            syn::Pat::Guard(guarded) => (&*guarded.pat, Some(&*guarded.guard)),
            pattern => (pattern, None),
        };
        let pattern = self.check_refutable_pattern(pattern, matched)?;
        let guard = guard
            .map(|guard| self.with_guard_restrictions(&pattern, |checker| checker.check_condition(guard)))
            .transpose()?;
        let body = self.check_expr(&arm.body)?;
        self.expect_type(&body, result).map(|()| Arm { pattern, guard, body })
    }

    /// `matches!(value, pattern if guard)`.
    pub(super) fn check_matches_macro(&mut self, call: &syn::Macro) -> CheckResult<Expr> {
        let parts = call.parse_body_with(|input: ParseStream| {
            let (value, _): (Syn, Token![,]) = (input.parse()?, input.parse()?);
            let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
            let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<Syn>()).transpose()?;
            input.parse::<Option<Token![,]>>().map(|_| (value, pattern, guard))
        });
        let (span, (value, pattern, guard)) =
            (get_first_span(&call.path), self.unwrap_or_report(parts.map_err(Diagnostic::from))?);
        self.require_std_matches(&call.path)?;
        self.unwrap_or_report(check_attributes_in(|checker| {
            [&value].into_iter().chain(&guard).for_each(|expr| checker.visit_expr(expr));
            checker.visit_pat(&pattern);
        }))?;
        let value = self.check_expr(&value)?;
        self.with_optional_branch(|checker| {
            let pattern = checker.check_refutable_pattern(&pattern, &value.ty)?;
            let guard = guard.map_or(Ok(Expr::new_constant(span, Constant::from_bool(true))), |guard| {
                checker.with_guard_restrictions(&pattern, |checker| checker.check_expr(&guard))
            })?;
            checker.build_short_circuit(span, true, value.match_pattern(span, pattern), guard)
        })
    }

    /// Rejects a `matches!` that may be another macro of that name.
    fn require_std_matches(&mut self, path: &syn::Path) -> CheckResult<()> {
        if !path.is_ident("matches") {
            return Ok(());
        }
        let is_redefined = match self.scope.iter_ancestors().find_map(|scope| scope.get_import("matches")) {
            Some(import) => import != ["std", "matches"] && import != ["core", "matches"],
            None => self.scope.context().shadowing.macros.contains_key("matches"),
        };
        if is_redefined {
            let error =
                Diagnostic::new(get_first_span(path), "`matches!` is redefined, and ogdsl cannot expand macros");
            return self.report_error(error.with_hint("write `std::matches!`, or rename the other macro"));
        }
        self.scope.context().expansion.borrow_mut().assumed_matches = Some(get_first_span(path));
        Ok(())
    }

    pub(super) fn check_return(&mut self, expr_return: &syn::ExprReturn) -> CheckResult<Expr> {
        let span = expr_return.return_token.span;
        if !self.locals.capture_stack.is_empty() {
            return self.report_error(
                Diagnostic::new(span, "`return` is not supported in a closure").with_hint("use `if` and `else`"),
            );
        }
        let value = expr_return.expr.as_ref().map_or(Ok(Expr::new_unit(span)), |value| self.check_expr(value));
        self.dataflow.diverges = true;
        let value = self.coerce_expr(value?, &self.result.clone())?;
        Ok(Expr {
            span,
            ty: self.inference.create_variable(VariableKind::Any),
            kind: ExprKind::Return(Box::new(value)),
        })
    }
}

pub(super) fn is_matches_macro(path: &syn::Path) -> bool {
    matches!(format_path(path).as_str(), "matches" | "std::matches" | "core::matches")
}
