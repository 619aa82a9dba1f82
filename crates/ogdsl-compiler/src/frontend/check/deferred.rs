//! Requirements on types, which are checked after inference.

use proc_macro2::Span;

use super::operator_kind::OperatorKind;
use super::{CheckResult, Checker};
use crate::diagnostic::Diagnostic;
use crate::frontend::context::Reported;
use crate::frontend::infer::VariableKind;
use crate::ir::hir::{Bound, GenericId, Type};
use crate::types::Scalar;

pub(super) enum Requirement {
    Inferred,
    InRange(i128),
    SinglePrecision,
    Negation,
    Bound(Bound),
    /// An operator, with its symbol.
    Operator(OperatorKind, String),
    /// `From` of this type.
    From(Type),
    /// `Sum` and `Product` of this type.
    SumOrProduct(Type),
}

pub(super) fn describe_ambiguous_type(span: Span) -> Diagnostic {
    Diagnostic::new(span, "type annotations needed").with_hint("name the type, as in `let y: f32` or `cast::<f32>()`")
}

impl Checker<'_> {
    pub(super) fn defer_requirement(&mut self, span: Span, ty: &Type, requirement: Requirement) {
        self.deferred.push((span, ty.clone(), requirement));
    }

    /// Checks every deferred requirement, and returns the type parameters that the function negates.
    pub(super) fn check_requirements(&mut self) -> CheckResult<Vec<GenericId>> {
        if self.has_errors {
            return Err(Reported);
        }
        let deferred = std::mem::take(&mut self.deferred);
        // Of Rust's two float types, only `f32` satisfies these requirements.
        for (_, ty, requirement) in &deferred {
            if let (Requirement::Bound(_), ty) | (Requirement::From(ty), _) = (requirement, ty)
                && self.inference.get_variable_kind(ty) == Some(VariableKind::Float)
            {
                self.inference.try_unify(ty, &Type::F32);
            }
            if let Requirement::SumOrProduct(item) = requirement
                && let total @ Type::Scalar(_) = self.inference.resolve_shallow(ty)
            {
                self.inference.try_unify(item, &total);
            }
        }
        let mut negated_generics = Vec::new();
        for (span, ty, requirement) in deferred {
            if let (Requirement::Negation, Type::Generic(generic)) = (&requirement, self.inference.resolve_shallow(&ty))
            {
                negated_generics.push(generic.id);
            }
            if let Some(error) = self.find_violation(span, &ty, requirement) {
                self.report_error::<()>(error).ok();
            }
        }
        if self.has_errors { Err(Reported) } else { Ok(negated_generics) }
    }

    fn find_violation(&mut self, span: Span, ty: &Type, requirement: Requirement) -> Option<Diagnostic> {
        let actual = self.inference.resolve_with_default(ty);
        let range = if let Type::Scalar(scalar) = actual { scalar.range() } else { None };
        let error = |message: String| Diagnostic::new(span, message);
        match requirement {
            // One diagnostic covers all the expressions that share the type variable.
            _ if self.inference.get_variable_kind(ty) == Some(VariableKind::Any) => {
                (!self.has_errors).then(|| describe_ambiguous_type(span))
            }
            Requirement::Inferred => None,
            Requirement::InRange(value) => range
                .filter(|range| !i64::try_from(value).is_ok_and(|value| range.contains(&value)))
                .map(|_| error(format!("the literal {value} is out of range for `{actual}`"))),
            Requirement::SinglePrecision => (actual != Type::F32).then(|| {
                self.inference.try_unify(ty, &Type::F32);
                error("nothing constrains this literal to `f32`, so Rust infers `f64`".into())
                    .with_hint("add the suffix `f32`")
            }),
            // The macro adds the bound `Neg` only to functions at the top level of the module.
            Requirement::Negation if matches!(actual, Type::Generic(_)) && self.scope.iter_ancestors().count() > 1 => {
                Some(
                    error(format!("cannot negate a `{actual}` here"))
                        .with_hint(format!("subtract from `{actual}::ZERO`")),
                )
            }
            Requirement::Negation => {
                range.filter(|range| *range.start() == 0).map(|_| error(format!("cannot negate a `{actual}`")))
            }
            Requirement::Bound(bound) => (self.get_bound(ty) < Some(bound))
                .then(|| error(format!("{} does not implement `{bound}`", self.inference.describe_type(ty)))),
            Requirement::Operator(kind, symbol) => self.require_operator(span, kind, &symbol, ty).err(),
            Requirement::From(source) => match (self.inference.resolve_with_default(&source), &actual) {
                (Type::F32, Type::Scalar(Scalar::Complex)) => None,
                (Type::Scalar(from), &Type::Scalar(to)) if from.fits_in(to) => None,
                _ => {
                    let (from, to) = (self.inference.describe_type(&source), self.inference.describe_type(ty));
                    Some(error(format!("there is no lossless conversion from {from} to {to}")).with_hint("use `as`"))
                }
            },
            Requirement::SumOrProduct(item) => match actual {
                Type::Scalar(total)
                    if total != Scalar::Bool && self.inference.resolve_with_default(&item) == actual =>
                {
                    None
                }
                _ => {
                    let (item, total) = (self.inference.describe_type(&item), self.inference.describe_type(ty));
                    Some(
                        error(format!("cannot compute a sum or product of type {total} from items of type {item}"))
                            .with_hint("use `fold`"),
                    )
                }
            },
        }
    }
}
