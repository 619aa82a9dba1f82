//! Fields, elements, references and assignment.

use std::rc::Rc;

use proc_macro2::Span;
use syn::Expr as Syn;

use super::local::{Mutability, Temporary};
use super::{CheckResult, Checker};
use crate::diagnostic::Diagnostic;
use crate::frontend::infer::VariableKind;
use crate::frontend::tokens::get_first_span;
use crate::ir::hir::{Expr, ExprKind, LocalId, Pattern, PlaceExpr, Projection, Type};
use crate::types::Scalar;

/// The fields of `Complex32`.
pub(super) const COMPLEX_PARTS: [&str; 2] = ["re", "im"];

/// The side effects that the current expression must not have, because rustc's evaluation order would expose them.
#[derive(Clone, Copy, Default)]
pub(super) struct Restrictions {
    /// The locals before this one must keep the references that they hold. rustc follows the references of a place again
    /// after a guard or an index has run.
    first_reassignable_local: Option<LocalId>,
    /// Whether this is a guard after an or-pattern, which rustc runs once for each alternative that matches.
    is_repeated_guard: bool,
}

impl Checker<'_> {
    /// Runs `check` on the guard of `pattern`.
    pub(super) fn with_guard_restrictions<T>(&mut self, pattern: &Pattern, check: impl FnOnce(&mut Self) -> T) -> T {
        self.with_restrictions(pattern.has_alternatives(), check)
    }

    fn with_restrictions<T>(&mut self, is_repeated_guard: bool, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.restrictions;
        self.restrictions.first_reassignable_local = Some(self.locals.all.next_idx());
        self.restrictions.is_repeated_guard |= is_repeated_guard;
        let result = check(self);
        self.restrictions = outer;
        result
    }

    /// Rejects an argument through which a repeated guard could have a side effect.
    pub(super) fn check_argument_effects(&mut self, argument: &Expr) -> CheckResult<()> {
        if self.restrictions.is_repeated_guard && self.inference.contains_mutable_reference(&argument.ty) {
            return self.report_error(describe_repeated_guard(argument.span));
        }
        Ok(())
    }

    pub(super) fn is_reference(&self, ty: &Type) -> bool {
        matches!(self.inference.resolve_shallow(ty), Type::MutRef(_) | Type::SharedRef(_))
    }

    /// `*reference`.
    pub(super) fn build_deref(&mut self, reference: Expr) -> CheckResult<Expr> {
        // `{ r }` points where `r` does.
        let kind = match &reference.kind {
            ExprKind::Block(statements) if let [only] = &statements[..] => &only.kind,
            kind => kind,
        };
        match (self.inference.resolve_shallow(&reference.ty), kind) {
            (Type::SharedRef(target), _) => Ok(reference.with_type((*target).clone())),
            (Type::MutRef(target), ExprKind::Read(place)) if place.path.is_empty() && !place.is_dereferenced => {
                Ok(Expr {
                    ty: (*target).clone(),
                    kind: ExprKind::Read(PlaceExpr::from_reference(place.local)),
                    ..reference
                })
            }
            _ => {
                let error = Diagnostic::new(reference.span, "only a variable can be dereferenced");
                self.report_error(error.with_hint("name the reference with `let`"))
            }
        }
    }

    pub(super) fn deref_temporary(&mut self, reference: Temporary) -> CheckResult<Expr> {
        self.build_deref(reference.to_expr())
    }

    /// Dereferences `expr` until it is not a reference.
    pub(super) fn auto_deref(&mut self, mut expr: Expr) -> CheckResult<Expr> {
        while self.is_reference(&expr.ty) {
            expr = self.build_deref(expr)?;
        }
        Ok(expr)
    }

    pub(super) fn check_reference(&mut self, reference: &syn::ExprReference) -> CheckResult<Expr> {
        let (span, target) = (reference.and_token.span, self.check_expr(&reference.expr)?);
        if reference.mutability.is_some() {
            if is_place_syntax(&reference.expr) {
                return self.build_mutable_borrow(target, span);
            }
            let (temporary, binding) = self.bind_temporary(target);
            return Ok(self.build_mutable_borrow(temporary.to_expr(), span)?.prepend_statements([binding]));
        }
        let ty = Type::SharedRef(Rc::new(target.ty.clone()));
        self.check_type_size(span, &ty).map(|()| Expr { span, ..target.with_type(ty) })
    }

    /// `&mut target`.
    pub(super) fn build_mutable_borrow(&mut self, target: Expr, span: Span) -> CheckResult<Expr> {
        let ty = Type::MutRef(Rc::new(target.ty.clone()));
        let place = self.require_mutable_place(target)?;
        self.build_aggregate(span, ty, ExprKind::Borrow(place))
    }

    pub(super) fn check_field(&mut self, field: &syn::ExprField) -> CheckResult<Expr> {
        let base = self.check_expr(&field.base).and_then(|base| self.auto_deref(base))?;
        let (span, name) = get_member_name(&field.member);
        let actual = match self.inference.resolve_shallow(&base.ty) {
            Type::Tuple(parts) => name.parse().ok().and_then(|index: usize| Some((index, parts.get(index)?.clone()))),
            Type::Scalar(Scalar::Complex) => COMPLEX_PARTS.iter().position(|part| *part == name).zip(Some(Type::F32)),
            _ => None,
        };
        match actual {
            Some((index, ty)) => Ok(build_projection(base, Projection::Field(index), span, ty)),
            None => self.report_error(Diagnostic::new(
                span,
                format!("no field `{name}` on {}", self.inference.describe_type(&base.ty)),
            )),
        }
    }

    pub(super) fn check_index(&mut self, index: &syn::ExprIndex) -> CheckResult<Expr> {
        let base = self.check_expr(&index.expr).and_then(|base| self.auto_deref(base))?;
        let span = index.bracket_token.span.open();
        let (Type::Array(element, _) | Type::Slice(element)) = self.inference.resolve_shallow(&base.ty) else {
            return self.report_error(Diagnostic::new(
                span,
                format!("cannot index into {}", self.inference.describe_type(&base.ty)),
            ));
        };
        if let Syn::Range(range) = &*index.index {
            let error = Diagnostic::new(get_first_span(&range.limits), "indexing by a range is not supported");
            return self.report_error(error.with_hint("use `.iter()` with `skip` and `take`"));
        }
        let position = self.with_restrictions(false, |checker| checker.check_expr(&index.index))?;
        self.expect_type(&position, &Type::USIZE)?;
        Ok(build_projection(base, Projection::Index(Box::new(position)), span, (*element).clone()))
    }

    /// The place that `target` denotes, or an error if it is not a mutable place.
    fn require_mutable_place(&mut self, target: Expr) -> CheckResult<PlaceExpr> {
        let ExprKind::Read(place) = target.kind else {
            let error = Diagnostic::new(
                target.span,
                "only a `mut` variable, the target of a `&mut`, or a field or element of these can be modified",
            );
            return self.report_error(if self.locals.capture_stack.is_empty() {
                error
            } else {
                error.with_hint(IN_CLOSURE)
            });
        };
        let local = &self.locals.all[place.local];
        let name = &local.name;
        let error = Diagnostic::new(target.span, format!("cannot modify the immutable variable `{name}`"));
        let is_frozen = !place.is_dereferenced
            && self.restrictions.first_reassignable_local.is_some_and(|first| place.local < first)
            && self.inference.contains_reference(&target.ty);
        self.report_error(match local.mutability {
            _ if self.restrictions.is_repeated_guard => describe_repeated_guard(target.span),
            _ if is_frozen => Diagnostic::new(
                target.span,
                format!("reassigning the reference `{name}` in a guard or an index is not supported"),
            )
            .with_hint("assign it in a statement of its own"),
            Mutability::Captured => {
                Diagnostic::new(target.span, format!("a closure that modifies `{name}` is not supported"))
                    .with_hint(IN_CLOSURE)
            }
            mutability if mutability == Mutability::Mutable || place.is_dereferenced => return Ok(place),
            _ if self.is_reference(&target.ty) => error.with_hint(format!("write to `*{name}`")),
            _ => error.with_hint(format!("declare it as `mut {name}`")),
        })
    }

    pub(super) fn check_assignment(&mut self, target: &Syn, value: Expr, span: Span) -> CheckResult<Expr> {
        match target {
            Syn::Infer(_) => Ok(value.bind_to(Pattern::Wildcard)),
            Syn::Tuple(targets) => {
                let types: Rc<[Type]> =
                    targets.elems.iter().map(|_| self.inference.create_variable(VariableKind::Any)).collect();
                self.expect_type(&value, &Type::Tuple(types.clone()))?;
                let parts: Vec<_> = types.iter().map(|ty| self.create_temporary(ty, span)).collect();
                let mut statements =
                    vec![value.bind_to(Pattern::Sequence(parts.iter().map(Temporary::to_pattern).collect()))];
                for (target, part) in targets.elems.iter().zip(parts) {
                    statements.push(self.check_assignment(target, part.to_expr(), span)?);
                }
                Ok(Expr::new_unit(span).prepend_statements(statements))
            }
            Syn::Path(syn::ExprPath { path, .. })
                if let Some(local) = self.find_local(path)
                    && let Some(ty) = self.initialize_local(local) =>
            {
                self.coerce_expr(value, &ty).map(|value| value.assign_to(PlaceExpr::from_local(local), span))
            }
            _ => self.check_expr(target).and_then(|target| self.build_store(target, value, span)),
        }
    }

    /// `target = value`.
    pub(super) fn build_store(&mut self, target: Expr, value: Expr, span: Span) -> CheckResult<Expr> {
        let ty = target.ty.clone();
        let place = self.require_mutable_place(target)?;
        self.coerce_expr(value, &ty).map(|value| value.assign_to(place, span))
    }
}

fn describe_repeated_guard(span: Span) -> Diagnostic {
    Diagnostic::new(span, "a guard after a pattern with `|` must not modify a variable")
        .with_hint("write an arm for each alternative")
}

/// Whether `expr` has the form of a place expression. Borrowing any other expression borrows a temporary.
fn is_place_syntax(mut expr: &Syn) -> bool {
    while let Syn::Paren(syn::ExprParen { expr: inner, .. }) | Syn::Group(syn::ExprGroup { expr: inner, .. }) = expr {
        expr = inner;
    }
    matches!(
        expr,
        Syn::Path(_) | Syn::Field(_) | Syn::Index(_) | Syn::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), .. })
    )
}

const IN_CLOSURE: &str = "use a `for` loop, or a function that takes a `&mut`";

/// The span and the name of a field.
pub(super) fn get_member_name(member: &syn::Member) -> (Span, String) {
    match member {
        syn::Member::Named(ident) => (ident.span(), ident.to_string()),
        syn::Member::Unnamed(index) => (index.span, index.index.to_string()),
    }
}

fn build_projection(base: Expr, projection: Projection, span: Span, ty: Type) -> Expr {
    let kind = match base.kind {
        ExprKind::Read(mut place) => {
            place.path.push(projection);
            ExprKind::Read(place)
        }
        _ => ExprKind::Project(Box::new(base), projection),
    };
    Expr { span, ty, kind }
}
