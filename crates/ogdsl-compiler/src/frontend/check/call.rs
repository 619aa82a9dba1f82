//! Calls of the module's functions, of the prelude's and of a few from `std`.

use std::rc::Rc;

use oxc_index::IndexVec;
use proc_macro2::Span;
use syn::{Expr as Syn, Item};

use super::items::get_function;
use super::path::get_last_span;
use super::{CheckResult, Checker, Requirement};
use crate::diagnostic::Diagnostic;
use crate::frontend::infer::VariableKind;
use crate::frontend::resolve::Resolution;
use crate::frontend::symbols::Scope;
use crate::frontend::tokens::get_first_span;
use crate::frontend::types::{get_defined_type, iter_type_arguments};
use crate::ir::hir::{Bound, Expr, ExprKind, Type};
use crate::ir::intrinsic::Intrinsic;
use crate::limits;
use crate::types::Scalar;

/// The prelude's free functions: name, number of arguments, and whether it takes any `Number` or only `f32`.
pub(super) const PRELUDE_FUNCTIONS: [(&str, usize, bool); 9] = [
    ("erf", 1, false),
    ("erfc", 1, false),
    ("rsqrt", 1, false),
    ("sigmoid", 1, false),
    ("log_sigmoid", 1, false),
    ("softplus", 1, false),
    ("relu", 1, true),
    ("maximum", 2, true),
    ("minimum", 2, true),
];

impl Checker<'_> {
    /// Checks a call of a function or a closure. `callee` may be the argument of a method such as `map`.
    pub(super) fn check_call(&mut self, callee: &Syn, args: Vec<Expr>) -> CheckResult<Expr> {
        match callee {
            Syn::Paren(inner) => self.check_call(&inner.expr, args),
            Syn::Closure(closure) => {
                self.check_closure(closure, &args).and_then(|closure| self.check_closure_call(closure, args))
            }
            Syn::Path(syn::ExprPath { qself: None, path, .. }) => match self.find_local(path) {
                Some(local) => self
                    .read_local(local, get_last_span(path))
                    .and_then(|closure| self.check_closure_call(closure, args)),
                None => self.check_path_call(path, args),
            },
            _ => {
                let error = Diagnostic::new(get_first_span(callee), "only a named function or a closure can be called");
                self.report_error(error.with_hint("call it in each side of the branch that chooses it"))
            }
        }
    }

    fn check_path_call(&mut self, path: &syn::Path, mut args: Vec<Expr>) -> CheckResult<Expr> {
        let span = get_last_span(path);
        if let Some((module, name)) = self.split_library_path(path) {
            // A public function that another module calls is not inlined here, so that it stays one node of the
            // expression graph.
            if path.segments[0].ident == "float"
                && let Some(signature) = self.library.get_method_signature(Scalar::F32, &name)
            {
                let args = self.check_arguments(span, args, &signature.parameters)?;
                return Ok(Expr::new_method_call(span, signature.result, Type::F32, &name, args));
            }
            if module == "vector"
                && let Ok(intrinsic) = name.parse::<Intrinsic>()
            {
                let convert = |types: &[Scalar]| types.iter().copied().map(Type::Scalar).collect::<Vec<_>>();
                let (parameters, results) = intrinsic.get_signature();
                let ty =
                    if let [single] = results { Type::Scalar(*single) } else { Type::Tuple(convert(results).into()) };
                let kind = ExprKind::Intrinsic(intrinsic, self.check_arguments(span, args, &convert(parameters))?);
                return Ok(Expr { span, ty, kind });
            }
        }
        match self.resolve_value_path(path)? {
            Some(Resolution::Item(scope, name)) if matches!(scope.get_value_item(&name), Some(Item::Fn(_))) => {
                self.check_item_call(&scope, &name, path, args)
            }
            Some(Resolution::Known(name))
                if let Some(&(_, arity, is_generic)) = PRELUDE_FUNCTIONS.iter().find(|it| it.0 == name) =>
            {
                self.reject_in_const(span, name)?;
                let ty = if is_generic { self.lower_type_argument(path)? } else { Type::F32 };
                self.defer_requirement(span, &ty, Requirement::Bound(Bound::Number));
                let args = self.check_arguments(span, args, &vec![ty.clone(); arity])?;
                Ok(Expr::new_method_call(span, ty.clone(), ty, name, args))
            }
            Some(Resolution::Known("Some")) => {
                let inner = self.lower_type_argument(path)?;
                args = self.check_arguments(span, args, std::slice::from_ref(&inner))?;
                self.build_aggregate(span, Type::Option(Rc::new(inner)), ExprKind::Optional(args.pop().map(Box::new)))
            }
            Some(Resolution::Known(name @ ("max" | "min"))) => {
                self.reject_in_const(span, name)?;
                let ty = self.lower_type_argument(path)?;
                let args = self.check_arguments(span, args, &[ty.clone(), ty.clone()])?;
                if !matches!(self.inference.resolve_with_default(&ty), Type::Scalar(scalar) if scalar.is_integer()) {
                    let error = Diagnostic::new(span, format!("`cmp::{name}` is for integers"));
                    return self.report_error(
                        error.with_hint(format!("write `a.{name}(b)`, or the prelude's `{name}imum(a, b)`")),
                    );
                }
                Ok(Expr::new_method_call(span, ty.clone(), ty, name, args))
            }
            Some(Resolution::Known("swap")) => {
                self.lower_type_argument(path).and_then(|ty| self.build_swap(span, ty, args))
            }
            Some(Resolution::Member(owner @ (Type::Scalar(_) | Type::Generic(_)), name)) => {
                self.check_associated_call(span, owner, &name, args)
            }
            other => self.report_error(self.describe_unresolved_path("function", path, other)),
        }
    }

    /// `mem::swap::<ty>(args)`.
    fn build_swap(&mut self, span: Span, ty: Type, args: Vec<Expr>) -> CheckResult<Expr> {
        let args = self.check_arguments(span, args, &vec![Type::MutRef(Rc::new(ty)); 2])?;
        let (references, mut statements): (Vec<_>, Vec<_>) =
            args.into_iter().map(|arg| self.bind_temporary(arg)).unzip();
        let target = |checker: &mut Self, index: usize| checker.build_deref(references[index].to_expr());
        let (first, binding) = target(self, 0).map(|first| self.bind_temporary(first))?;
        statements.push(binding);
        for (index, value) in [(0, target(self, 1)?), (1, first.to_expr())] {
            statements.push(target(self, index).and_then(|target| self.build_store(target, value, span))?);
        }
        Ok(Expr::new_unit(span).prepend_statements(statements))
    }

    /// The function or `const` of an enum's `impl`, and the scope that holds it.
    pub(super) fn find_member_item(&self, owner: &Type, name: &str) -> Option<(Scope, String)> {
        let Type::Enum(definition) = owner else { return None };
        let full = format!("{}::{name}", definition.name);
        let holds = |scope: &&Scope| {
            scope.get_value_item(&full).is_some()
                && get_defined_type(scope, &definition.name).is_some_and(|ty| ty.is_ok_and(|ty| ty == *owner))
        };
        Some((
            self.scope.iter_ancestors().filter(|_| definition.get_discriminant(name).is_none()).find(holds)?.clone(),
            full,
        ))
    }

    /// Checks a call of the function, or a read of the `const`, that `path` resolved to.
    pub(super) fn check_item_call(
        &mut self,
        scope: &Scope,
        name: &str,
        path: &syn::Path,
        args: Vec<Expr>,
    ) -> CheckResult<Expr> {
        let span = get_last_span(path);
        let function = get_function(scope, name, span, self.library).inspect_err(|_| self.has_errors = true)?;
        self.with_depth(span, function.depth + limits::CALL_LEVELS, |_| Ok(()))?;
        if matches!(scope.get_value_item(name), Some(Item::Fn(item)) if item.sig.constness.is_none()) {
            self.reject_in_const(span, name)?;
        }
        let syntax: Vec<_> =
            path.segments.last().into_iter().flat_map(|last| iter_type_arguments(&last.arguments)).collect();
        let declared = &function.signature.generics;
        if !syntax.is_empty() && syntax.len() != declared.len() {
            return self.report_error(describe_count_mismatch(span, "type argument", declared.len(), syntax.len()));
        }
        let mut generics = IndexVec::new();
        for generic in declared {
            let ty = match syntax.get(generic.id.index()) {
                Some(ty) => self.lower_type(ty)?,
                None => self.inference.create_variable(VariableKind::Any),
            };
            self.defer_requirement(span, &ty, Requirement::Bound(generic.bound));
            if function.negated_generics.contains(&generic.id) {
                self.defer_requirement(span, &ty, Requirement::Negation);
            }
            generics.push(ty);
        }
        let instantiate = |ty: &Type| {
            ty.substitute_leaves(&|leaf| {
                if let Type::Generic(generic) = leaf { generics[generic.id].clone() } else { leaf.clone() }
            })
        };
        let parameters: Vec<_> = function.signature.parameters.iter().map(instantiate).collect();
        let ty = instantiate(&function.signature.result);
        let args = self.check_arguments(span, args, &parameters)?;
        Ok(Expr { span, ty, kind: ExprKind::Call { function, generics, args } })
    }

    pub(super) fn check_arguments(
        &mut self,
        span: Span,
        args: Vec<Expr>,
        parameters: &[Type],
    ) -> CheckResult<Vec<Expr>> {
        if args.len() != parameters.len() {
            return self.report_error(describe_count_mismatch(span, "argument", parameters.len(), args.len()));
        }
        let check_argument = |(arg, parameter)| {
            let arg = self.coerce_expr(arg, parameter)?;
            self.check_argument_effects(&arg).map(|()| arg)
        };
        args.into_iter().zip(parameters).map(check_argument).collect()
    }
}

pub(super) fn describe_count_mismatch(
    span: Span,
    description: &str,
    expected_count: usize,
    actual_count: usize,
) -> Diagnostic {
    Diagnostic::new(
        span,
        format!(
            "this function takes {expected_count} {description}{}, not {actual_count}",
            if expected_count == 1 { "" } else { "s" }
        ),
    )
}
