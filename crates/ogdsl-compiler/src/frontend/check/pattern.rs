//! Patterns.

use std::rc::Rc;

use itertools::Itertools;
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{Pat, Token};

use super::local::Mutability;
use super::place::{COMPLEX_PARTS, get_member_name};
use super::{CheckResult, Checker};
use crate::diagnostic::Diagnostic;
use crate::frontend::infer::VariableKind;
use crate::frontend::resolve::Resolution;
use crate::frontend::tokens::get_first_span;

use crate::ir::hir::{Expr, ExprKind, LocalId, Pattern, Type};
use crate::types::{Constant, Scalar};

/// The position of a pattern.
#[derive(Clone, Copy)]
struct PatternContext {
    /// Its bindings must have other names than this local and all later ones.
    first_sibling: LocalId,
    is_refutable: bool,
}

impl Checker<'_> {
    /// Checks a pattern that must match every value of `ty`. Its bindings must not repeat a name from `first_sibling`
    /// on.
    pub(super) fn check_irrefutable_pattern(
        &mut self,
        syntax: &Pat,
        ty: &Type,
        first_sibling: LocalId,
    ) -> CheckResult<Pattern> {
        let pattern = self.check_pattern(syntax, ty, PatternContext { first_sibling, is_refutable: false })?;
        if !self.is_exhaustive([&pattern], ty) {
            let error = Diagnostic::new(get_first_span(syntax), "this pattern does not match every value");
            return self.report_error(error.with_hint("use `match`"));
        }
        Ok(pattern)
    }

    pub(super) fn check_refutable_pattern(&mut self, syntax: &Pat, ty: &Type) -> CheckResult<Pattern> {
        self.check_pattern(syntax, ty, PatternContext { first_sibling: self.locals.all.next_idx(), is_refutable: true })
    }

    /// Checks a pattern and declares its bindings.
    fn check_pattern(&mut self, syntax: &Pat, ty: &Type, context: PatternContext) -> CheckResult<Pattern> {
        crate::limits::with_sufficient_stack(|| match syntax {
            Pat::Wild(_) => Ok(Pattern::Wildcard),
            Pat::Paren(inner) => self.check_pattern(&inner.pat, ty, context),
            Pat::Ident(binding @ syn::PatIdent { by_ref: None, ident, .. })
                if !self.is_constant_pattern(&ident.clone().into(), context.is_refutable) =>
            {
                self.check_binding(binding, ty, context)
            }
            Pat::Reference(syn::PatReference { and_token, mutability: None, pat, .. }) => {
                let target = self.inference.create_variable(VariableKind::Any);
                self.unify_types(and_token.span, &Type::SharedRef(Rc::new(target.clone())), ty)?;
                self.check_pattern(pat, &target, context)
            }
            Pat::Or(alternatives) => {
                let before = self.locals.all.next_idx();
                let cases = alternatives
                    .cases
                    .iter()
                    .map(|case| {
                        self.check_pattern(
                            case,
                            ty,
                            PatternContext { first_sibling: LocalId::new(LocalId::MAX_INDEX), ..context },
                        )
                    })
                    .try_collect()?;
                if self.locals.all.next_idx() > before {
                    let error =
                        Diagnostic::new(get_first_span(syntax), "alternatives that bind names are not supported");
                    return self.report_error(error.with_hint("write an arm for each"));
                }
                Ok(Pattern::Or(cases))
            }
            _ => self.check_compound_pattern(syntax, ty, context),
        })
    }

    fn check_binding(&mut self, binding: &syn::PatIdent, ty: &Type, context: PatternContext) -> CheckResult<Pattern> {
        let name = binding.ident.unraw().to_string();
        if self.locals.find_by_name(&name).is_some_and(|local| local >= context.first_sibling) {
            return self
                .report_error(Diagnostic::new(binding.ident.span(), format!("`{name}` is bound more than once")));
        }
        let mutability = if binding.mutability.is_some() { Mutability::Mutable } else { Mutability::Immutable };
        let local = self.declare_local(name, Some(ty.clone()), mutability);
        Ok(match &binding.subpat {
            Some((_, inner)) => Pattern::BindingAt(local, Box::new(self.check_pattern(inner, ty, context)?)),
            None => Pattern::Binding(local),
        })
    }

    /// Checks a pattern that destructures or compares a value. It matches through a `&`, and then binds references.
    fn check_compound_pattern(&mut self, syntax: &Pat, ty: &Type, context: PatternContext) -> CheckResult<Pattern> {
        let (ty, is_shared) = match self.inference.resolve_shallow(ty) {
            Type::SharedRef(target) => (self.inference.resolve_shallow(&target), true),
            other => (other, false),
        };
        let part = |checker: &mut Self, syntax: Option<&Pat>, ty: &Type| {
            let ty = if is_shared { Type::SharedRef(Rc::new(ty.clone())) } else { ty.clone() };
            syntax.map_or(Ok(Pattern::Wildcard), |syntax| checker.check_pattern(syntax, &ty, context))
        };
        let (parts, types) = match syntax {
            Pat::Tuple(tuple) => {
                let parts = expand_rest_pattern(&tuple.elems, &ty);
                let types: Vec<_> = parts.iter().map(|_| self.inference.create_variable(VariableKind::Any)).collect();
                self.unify_types(tuple.paren_token.span.open(), &Type::Tuple(types.clone().into()), &ty)?;
                (parts, types)
            }
            Pat::Slice(array) => {
                let (parts, element) =
                    (expand_rest_pattern(&array.elems, &ty), self.inference.create_variable(VariableKind::Any));
                self.unify_types(
                    array.bracket_token.span.open(),
                    &Type::Array(Rc::new(element.clone()), parts.len()),
                    &ty,
                )?;
                let types = vec![element; parts.len()];
                (parts, types)
            }
            Pat::Struct(complex) => (self.check_complex_fields(complex, &ty)?, vec![Type::F32; 2]),
            Pat::TupleStruct(some)
                if some.elems.len() == 1
                    && matches!(self.resolve_value_path(&some.path)?, Some(Resolution::Known("Some"))) =>
            {
                let inner = self.inference.create_variable(VariableKind::Any);
                self.unify_types(get_first_span(&some.path), &Type::Option(Rc::new(inner.clone())), &ty)?;
                return Ok(Pattern::Optional(Some(Box::new(part(self, some.elems.first(), &inner)?))));
            }
            _ => return self.check_value_pattern(syntax, &ty),
        };
        parts.into_iter().zip(&types).map(|(syntax, ty)| part(self, syntax, ty)).try_collect().map(Pattern::Sequence)
    }

    fn check_complex_fields<'p>(
        &mut self,
        complex: &'p syn::PatStruct,
        ty: &Type,
    ) -> CheckResult<Vec<Option<&'p Pat>>> {
        let span = self.check_complex_path(&complex.path)?;
        self.unify_types(span, &Type::COMPLEX, ty)?;

        let field = |name: &str| complex.fields.iter().find(|field| get_member_name(&field.member).1 == name);
        let parts = COMPLEX_PARTS.map(|name| field(name).map(|field| &*field.pat));
        let actual = parts.iter().flatten().count();
        if actual < complex.fields.len() || (actual < 2 && complex.rest.is_none()) {
            return self.report_error(Diagnostic::new(span, "a complex number has the fields `re` and `im`"));
        }
        Ok(parts.into())
    }

    /// A literal, a constant or a range.
    fn check_value_pattern(&mut self, syntax: &Pat, ty: &Type) -> CheckResult<Pattern> {
        let value = match syntax {
            Pat::Lit(literal) => self.check_literal(&literal.lit, false)?,
            Pat::Path(syn::ExprPath { qself: None, path, .. }) => self.check_path(path)?,
            Pat::Ident(syn::PatIdent { ident, by_ref: None, mutability: None, subpat: None, .. }) => {
                self.check_path(&ident.clone().into())?
            }
            Pat::Range(range) => return self.check_range_pattern(range, ty),
            _ => {
                let error =
                    Diagnostic::new(get_first_span(syntax), "this kind of pattern is not supported in an operator");
                return self.report_error(
                    error.with_hint("use names, `_`, tuples, literals, ranges, variants, `Some` and `None`"),
                );
            }
        };
        self.build_constant_pattern(value, ty)
    }

    fn check_range_pattern(&mut self, range: &syn::ExprRange, ty: &Type) -> CheckResult<Pattern> {
        let mut end = |end: &Option<Box<syn::Expr>>| {
            end.as_ref()
                .map(|end| self.check_expr(end).and_then(|value| self.build_constant_pattern(value, ty)))
                .transpose()
        };
        let (first, last) = (end(&range.start)?, end(&range.end)?);
        let is_half_open = matches!(range.limits, syn::RangeLimits::HalfOpen(_));
        let pattern = match first.as_ref().or(last.as_ref()) {
            _ if matches!(self.inference.resolve_shallow(ty), Type::BOOL | Type::Enum(_)) => None,
            Some(Pattern::IntegerRange(..)) => {
                let value = |end| if let Some(Pattern::IntegerRange(value, _)) = end { Some(value) } else { None };
                let first = value(first).unwrap_or(i64::MIN);
                let last = value(last).map_or(Some(i64::MAX), |last| last.checked_sub(is_half_open.into()));
                last.filter(|&last| first <= last).map(|last| Pattern::IntegerRange(first, last))
            }
            Some(Pattern::FloatRange(..)) => {
                let value = |end| if let Some(Pattern::FloatRange(value, _)) = end { Some(value) } else { None };
                let first = value(first).unwrap_or(f32::NEG_INFINITY);
                let last = value(last).map_or(f32::INFINITY, |last| if is_half_open { last.next_down() } else { last });
                (first <= last).then_some(Pattern::FloatRange(first, last))
            }
            _ => None,
        };
        let error =
            || Diagnostic::new(get_first_span(&range.limits), "a range must go from a smaller number to a larger one");
        self.unwrap_or_report(pattern.ok_or_else(error))
    }

    /// The pattern that matches one constant.
    fn build_constant_pattern(&mut self, value: Expr, ty: &Type) -> CheckResult<Pattern> {
        self.expect_type(&value, ty)?;
        let constant = match value.kind {
            ExprKind::Optional(None) => return Ok(Pattern::Optional(None)),
            ExprKind::Integer(value) => return Ok(Pattern::IntegerRange(value, value)),
            ExprKind::Constant(constant) => Some(constant),
            ExprKind::Call { function, .. } => self.unwrap_or_report(self.library.evaluate_constant(&function))?,
            _ => None,
        };
        match constant {
            Some(float @ Constant { ty: Scalar::F32, .. }) if !float.as_f32().is_nan() => {
                Ok(Pattern::FloatRange(float.as_f32(), float.as_f32()))
            }
            Some(Constant { ty, bits }) if ty.is_integer() || ty == Scalar::Bool => {
                Ok(Pattern::IntegerRange(bits, bits))
            }
            _ => self.report_error(
                Diagnostic::new(value.span, "this cannot be a pattern").with_hint("test it in a guard: `x if ...`"),
            ),
        }
    }
}

/// The subpattern for each field of a tuple or an array, or `None` for a field that `..` covers.
fn expand_rest_pattern<'p>(syntax: &'p Punctuated<Pat, Token![,]>, ty: &Type) -> Vec<Option<&'p Pat>> {
    let length = if let Type::Array(_, length) = ty { *length } else { ty.parts().len() };
    let mut parts: Vec<_> = syntax.iter().map(Some).collect();
    if let Some(rest) = syntax.iter().position(|part| matches!(part, Pat::Rest(_)))
        && !matches!(ty, Type::Variable(_))
    {
        parts.splice(rest..=rest, vec![None; (length + 1).saturating_sub(syntax.len())]);
    }
    parts
}
