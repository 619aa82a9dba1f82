//! Type checking of one function: resolves its names, infers its types and rejects what a kernel cannot do.
//!
//! `ogdsl gen` runs without rustc, so this module reports rustc's type errors too. After an error, checking resumes at
//! the next statement.

mod call;
mod cast;
mod closure;
mod control;
mod deferred;
mod exhaustive;
mod expr;
mod items;
mod iterator;
mod local;
mod member;
mod method;
mod operator;
mod operator_kind;
mod option;
mod path;
mod pattern;
mod place;
mod unsupported;

use std::rc::Rc;

use oxc_index::IndexVec;
use proc_macro2::Span;
use syn::ext::IdentExt;

use self::deferred::Requirement;
pub(crate) use self::items::get_function;
use self::local::{DataflowState, Locals};
use self::place::Restrictions;
use super::attributes::check_item_attributes;
use super::context::Reported;
use super::infer::{Inference, VariableKind, describe_oversized_type};
use super::resolve::{Namespace, Resolution};
use super::signature::lower_signature;
use super::symbols::{Scope, get_item_header};
use super::tokens::get_first_span;
use super::types::TypeContext;
use crate::diagnostic::Diagnostic;
use crate::frontend::library::Library;
use crate::ir::hir::{Bound, Closure, ClosureId, Expr, Function, Generic, LocalId, Pattern, Signature, Type};

type CheckResult<T> = Result<T, Reported>;

struct Checker<'a> {
    /// The scope of the innermost block that has items.
    scope: Scope,
    library: &'a Library,
    generics: Vec<Rc<Generic>>,
    result: Type,
    /// Whether this is a const context: a `const` or a `const fn`.
    is_const: bool,
    inference: Inference,
    locals: Locals,
    dataflow: DataflowState,
    restrictions: Restrictions,
    closures: IndexVec<ClosureId, Closure>,
    /// The requirements that are checked after inference.
    deferred: Vec<(Span, Type, Requirement)>,
    /// The greatest nesting depth that evaluating the function reaches.
    max_depth: usize,
    has_errors: bool,
}

/// Checks a `fn` or a `const`.
pub(crate) fn check_function(item: &syn::Item, scope: &Scope, library: &Library) -> CheckResult<Function> {
    let (ident, attributes) = get_item_header(item).expect("the item has a name");
    let (signature, is_const) = match item {
        syn::Item::Fn(function) => (lower_signature(&function.sig, scope), function.sig.constness.is_some()),
        syn::Item::Const(constant) => {
            let result = TypeContext::new(scope, &[]).lower_type(&constant.ty);
            (result.map(|result| Signature { generics: Vec::new(), parameters: Vec::new(), result }), true)
        }
        _ => (Err(Diagnostic::new(ident.span(), "a `static` is not supported").with_hint("make it a `const`")), true),
    };
    let signature = check_item_attributes(item).and(signature).map_err(|error| scope.context().report_error(error))?;
    let mut checker = Checker {
        scope: scope.clone(),
        library,
        generics: signature.generics.clone(),
        result: signature.result.clone(),
        is_const,
        inference: Inference::default(),
        locals: Locals::default(),
        dataflow: DataflowState::default(),
        restrictions: Restrictions::default(),
        closures: IndexVec::new(),
        deferred: Vec::new(),
        max_depth: scope.context().depth.get(),
        has_errors: false,
    };
    for ty in signature.parameters.iter().chain([&signature.result]) {
        checker.check_type_size(ident.span(), ty)?;
    }
    if checker.inference.contains_mutable_reference(&signature.result) {
        let error = Diagnostic::new(ident.span(), "returning a `&mut` is not supported");
        return checker.report_error(error.with_hint("write through it inside the function"));
    }
    let (parameters, body) = match item {
        syn::Item::Fn(function) => {
            (checker.check_parameters(&function.sig, &signature)?, checker.check_block(&function.block)?)
        }
        syn::Item::Const(constant) => (Vec::new(), checker.check_expr(&constant.expr)?),
        _ => unreachable!("a `static` has been rejected"),
    };
    let body = checker.coerce_expr(body, &signature.result)?;
    let negated_generics = checker.check_requirements()?;
    Ok(Function {
        name: ident.unraw().to_string(),
        library: scope.context().library_module,
        is_cold: attributes.iter().any(|attribute| attribute.path().is_ident("cold")),
        is_const: matches!(item, syn::Item::Const(_)),
        signature,
        parameters,
        body,
        closures: checker.closures,
        variables: checker.inference.resolve_all(),
        locals: checker.locals.into_names(),
        negated_generics,
        depth: checker.max_depth - scope.context().depth.get(),
    })
}

impl Checker<'_> {
    fn check_parameters(&mut self, syntax: &syn::Signature, signature: &Signature) -> CheckResult<Vec<Pattern>> {
        let patterns = syntax.inputs.iter().filter_map(|input| match input {
            syn::FnArg::Typed(parameter) => Some(&*parameter.pat),
            syn::FnArg::Receiver(_) => None,
        });
        patterns
            .zip(&signature.parameters)
            .map(|(pattern, ty)| self.check_irrefutable_pattern(pattern, ty, LocalId::new(0)))
            .collect()
    }

    fn report_error<T>(&mut self, error: Diagnostic) -> CheckResult<T> {
        self.has_errors = true;
        Err(self.scope.context().report_error(error))
    }

    fn unwrap_or_report<T>(&mut self, result: Result<T, Diagnostic>) -> CheckResult<T> {
        result.or_else(|error| self.report_error(error))
    }

    /// Runs `check` with `levels` added to the nesting depth, or reports that this exceeds the limit.
    fn with_depth<T>(
        &mut self,
        span: Span,
        levels: usize,
        check: impl FnOnce(&mut Self) -> CheckResult<T>,
    ) -> CheckResult<T> {
        let scope = self.scope.clone();
        self.max_depth = self.max_depth.max(scope.context().depth.get() + levels);
        let result = scope.context().with_depth(span, levels, || check(self));
        self.unwrap_or_report(result)?
    }

    /// Rejects the operation in `description`, which is not `const`, if this is a const context.
    fn reject_in_const(&mut self, span: Span, description: &str) -> CheckResult<()> {
        if !self.is_const {
            return Ok(());
        }
        let error = Diagnostic::new(span, format!("Rust does not allow `{description}` in a `const` or a `const fn`"));
        self.report_error(error.with_hint("use a `let` or a plain `fn`: constants are folded there too"))
    }

    fn resolve_path(&self, path: &syn::Path, namespace: Namespace) -> Option<Resolution> {
        TypeContext::new(&self.scope, &self.generics).resolve_path(path, namespace)
    }

    fn lower_type(&mut self, ty: &syn::Type) -> CheckResult<Type> {
        if let syn::Type::Infer(_) = ty {
            return Ok(self.inference.create_variable(VariableKind::Any));
        }
        let read = self.unwrap_or_report(TypeContext::new(&self.scope, &self.generics).lower_type(ty))?;
        if !read.parts().is_empty() {
            self.check_type_size(get_first_span(ty), &read)?;
        }
        Ok(read)
    }

    fn check_type_size(&mut self, span: Span, ty: &Type) -> CheckResult<()> {
        if self.inference.is_within_limits(ty, None) {
            Ok(())
        } else {
            self.report_error(describe_oversized_type(span))
        }
    }

    fn expect_type(&mut self, expr: &Expr, expected: &Type) -> CheckResult<()> {
        self.unify_types(expr.span, &expr.ty, expected)
    }

    /// Checks `expr` against `expected` at a coercion site, where `&mut T` coerces to `&T` and `&[T; N]` to `&[T]`.
    fn coerce_expr(&mut self, mut expr: Expr, expected: &Type) -> CheckResult<Expr> {
        let expected_type = self.inference.resolve_shallow(expected);
        if let (Type::MutRef(target), Type::SharedRef(_)) = (self.inference.resolve_shallow(&expr.ty), &expected_type) {
            let (reference, binding) = self.bind_temporary(expr);
            expr = self.deref_temporary(reference)?.prepend_statements([binding]).with_type(Type::SharedRef(target));
        }
        if let (Type::SharedRef(from), Type::SharedRef(to)) | (Type::MutRef(from), Type::MutRef(to)) =
            (self.inference.resolve_shallow(&expr.ty), &expected_type)
            && let (Type::Array(actual, _), Type::Slice(element)) = (self.inference.resolve_shallow(&from), &**to)
        {
            return self.unify_types(expr.span, &actual, element).map(|()| expr.with_type(expected_type.clone()));
        }
        self.expect_type(&expr, expected).map(|()| expr)
    }

    fn unify_types(&mut self, span: Span, actual: &Type, expected: &Type) -> CheckResult<()> {
        // A type grows as its variables are bound, so an earlier size check may be out of date.
        self.check_type_size(span, actual)?;
        if self.inference.try_unify(actual, expected) {
            return Ok(());
        }
        let (expected_type, found_type) =
            (self.inference.describe_type(expected), self.inference.describe_type(actual));
        let error = Diagnostic::new(span, format!("mismatched types: expected {expected_type}, found {found_type}"));
        let is_integer_literal = self.inference.get_variable_kind(actual) == Some(VariableKind::Integer);
        let error = match (self.inference.resolve_shallow(actual), self.inference.resolve_shallow(expected)) {
            (_, Type::F32) if is_integer_literal => error.with_hint("write a float literal, such as `2.0`"),
            (Type::MutRef(_) | Type::SharedRef(_), other) | (other, Type::MutRef(_) | Type::SharedRef(_))
                if !matches!(other, Type::MutRef(_) | Type::SharedRef(_)) =>
            {
                error.with_hint("`*` reads what a reference points to, and `&` or `&mut` makes one")
            }
            (Type::Option(_), Type::Scalar(_) | Type::Generic(_)) => {
                error.with_hint("give the absent case a value with `.unwrap_or(...)`")
            }
            (half, Type::F32) if half.is_half() => error.with_hint("convert it with `.to_f32()`"),
            (Type::Scalar(from), Type::Scalar(to)) if cast::supports_as_cast(from, to) => {
                error.with_hint(format!("convert it with `as {to}`"))
            }
            (Type::Scalar(_) | Type::Variable(_) | Type::Generic(_), Type::Generic(to)) => {
                error.with_hint(format!("convert it with `.cast::<{}>()`", to.name))
            }
            _ => error,
        };
        self.report_error(error)
    }

    fn get_bound(&self, ty: &Type) -> Option<Bound> {
        match self.inference.resolve_with_default(ty) {
            Type::Scalar(scalar) => Bound::from_scalar(scalar),
            Type::Generic(generic) => Some(generic.bound),
            _ => (self.inference.get_variable_kind(ty) == Some(VariableKind::Float)).then_some(Bound::Number),
        }
    }
}
