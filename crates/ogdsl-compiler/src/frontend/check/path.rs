//! Paths that are used as values: variables, constants and variants.

use std::rc::Rc;

use proc_macro2::Span;
use syn::Item;
use syn::ext::IdentExt;

use super::{CheckResult, Checker, Requirement};
use crate::diagnostic::Diagnostic;
use crate::frontend::infer::VariableKind;
use crate::frontend::resolve::{Namespace, Resolution};
use crate::frontend::symbols::Scope;
use crate::frontend::tokens::get_first_span;
use crate::frontend::types::iter_type_arguments;
use crate::ir::constants;
use crate::ir::hir::{Bound, Expr, ExprKind, Type};
use crate::types::{Constant, Scalar};

impl Checker<'_> {
    pub(super) fn check_path(&mut self, path: &syn::Path) -> CheckResult<Expr> {
        let span = get_last_span(path);
        if let Some(local) = self.find_local(path) {
            let value = self.read_local(local, span)?;
            if let Type::Closure(_) = value.ty {
                let error = Diagnostic::new(span, "a closure as a value is not supported in an operator");
                return self.report_error(error.with_hint("pass the result of calling it"));
            }
            return Ok(value);
        }
        match self.resolve_value_path(path)? {
            Some(Resolution::Item(scope, name)) if !matches!(scope.get_value_item(&name), Some(Item::Fn(_))) => {
                self.check_item_call(&scope, &name, path, Vec::new())
            }
            Some(Resolution::Known("None")) => {
                let inner = self.lower_type_argument(path)?;
                self.defer_requirement(span, &inner, Requirement::Inferred);
                Ok(Expr { span, ty: Type::Option(Rc::new(inner)), kind: ExprKind::Optional(None) })
            }
            Some(Resolution::Constant(constant)) => Ok(Expr::new_constant(span, constant)),
            Some(Resolution::Member(owner, name)) if let Some((ty, kind)) = find_associated_value(&owner, &name) => {
                Ok(Expr { span, ty, kind })
            }
            other => self.report_error(self.describe_unresolved_path("value", path, other)),
        }
    }

    /// Resolves a `path` that does not name a local.
    pub(super) fn resolve_value_path(&mut self, path: &syn::Path) -> CheckResult<Option<Resolution>> {
        // Only `Complex` and `Option` take arguments before the last segment.
        for argument in path.segments.iter().rev().skip(1).flat_map(|segment| iter_type_arguments(&segment.arguments)) {
            self.lower_type(argument).and_then(|ty| self.unify_types(get_first_span(argument), &ty, &Type::F32))?;
        }
        if let Some((module, name)) = self.split_library_path(path)
            && let Some(scope) = self.library.get_module(&module).filter(|scope| scope.get_value_item(&name).is_some())
        {
            return Ok(Some(Resolution::Item(scope.clone(), name)));
        }
        Ok(match self.resolve_path(path, Namespace::Values) {
            Some(Resolution::Member(owner, name)) if let Some((scope, name)) = self.find_member_item(&owner, &name) => {
                Some(Resolution::Item(scope, name))
            }
            other => other,
        })
    }

    /// Splits `module::name` inside the maths library, whose imports the compiler does not read.
    pub(super) fn split_library_path(&self, path: &syn::Path) -> Option<(String, String)> {
        let (it, segments) = (self.scope.context().library_module?, &path.segments);
        let (module, name) = (segments.first()?.ident.to_string(), segments.get(1)?.ident.to_string());
        Some((if module == "super" { it.to_owned() } else { module }, name))
    }

    /// The type argument of `path`, or a new type variable if it has none.
    pub(super) fn lower_type_argument(&mut self, path: &syn::Path) -> CheckResult<Type> {
        match path.segments.iter().flat_map(|segment| iter_type_arguments(&segment.arguments)).next() {
            Some(syntax) => self.lower_type(syntax),
            None => Ok(self.inference.create_variable(VariableKind::Any)),
        }
    }

    /// Whether a bare name in a pattern is a constant to compare with, not a new variable.
    pub(super) fn is_constant_pattern(&self, path: &syn::Path, is_refutable: bool) -> bool {
        match self.resolve_path(path, Namespace::Values) {
            Some(Resolution::Item(scope, name)) => !matches!(scope.get_value_item(&name), Some(Item::Fn(_))),
            Some(Resolution::Known("None" | "Some") | Resolution::Constant(_) | Resolution::Member(..)) => true,
            Some(Resolution::External | Resolution::Invalid(_)) => is_refutable,
            // A glob may import a constant. The macro has rustc confirm that a name in lower case is not one.
            None if is_refutable && self.scope.iter_ancestors().any(Scope::imports_unknown_names) => {
                let ident = &path.segments[0].ident;
                let name = ident.unraw().to_string();
                self.scope.context().expansion.borrow_mut().assumed_bindings.push(ident.clone());
                name.starts_with(char::is_uppercase) || self.scope.context().shadowing.constants.contains(&name)
            }
            _ => false,
        }
    }

    /// Rejects the path of any struct other than `Complex32`.
    pub(super) fn check_complex_path(&mut self, path: &syn::Path) -> CheckResult<Span> {
        let span = get_last_span(path);
        match self.resolve_path(path, Namespace::Types) {
            Some(Resolution::Type(Type::COMPLEX) | Resolution::Known("Complex")) => {
                self.lower_type_argument(path).and_then(|part| self.unify_types(span, &part, &Type::F32)).map(|()| span)
            }
            _ => self.report_error(
                Diagnostic::new(span, "a struct is not supported in an operator").with_hint("use a tuple"),
            ),
        }
    }
}

/// A variant, or a constant of a type.
fn find_associated_value(owner: &Type, name: &str) -> Option<(Type, ExprKind)> {
    match owner {
        Type::Scalar(scalar) => constants::get_associated(*scalar, name)
            .map(|constant| (Type::Scalar(constant.ty), ExprKind::Constant(constant))),
        Type::Enum(definition) => Some((
            owner.clone(),
            ExprKind::Constant(Constant { ty: Scalar::I32, bits: definition.get_discriminant(name)?.into() }),
        )),
        Type::Generic(generic) => {
            let ty = match (name, generic.bound) {
                ("ZERO" | "ONE" | "MIN" | "MAX", Bound::Number | Bound::Integer) => owner.clone(),
                ("BITS", Bound::Integer) => Type::Scalar(Scalar::U32),
                _ => return None,
            };
            Some((ty, ExprKind::Associated(owner.clone(), name.to_owned())))
        }
        _ => None,
    }
}

pub(super) fn get_last_span(path: &syn::Path) -> Span {
    path.segments.last().map_or_else(Span::call_site, |last| last.ident.span())
}
