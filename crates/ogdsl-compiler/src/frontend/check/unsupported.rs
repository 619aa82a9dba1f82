//! Diagnostics for unsupported constructs and unresolved names, with the closest supported alternative.

use proc_macro2::Span;
use syn::Expr as Syn;

use super::Checker;
use super::call::PRELUDE_FUNCTIONS;
use crate::diagnostic::Diagnostic;
use crate::frontend::infer::VariableKind;
use crate::frontend::resolve::{Namespace, Resolution};
use crate::frontend::tokens::{format_path, get_first_span};
use crate::frontend::types::describe_external_path;
use crate::ir::constants;
use crate::ir::hir::Type;
use crate::types::Scalar;

/// Only this many diagnostics suggest a similar name, because the search reads every name in scope.
const MAX_SUGGESTION_COUNT: usize = 20;

pub(super) fn describe_unsupported_expr(expr: &Syn) -> Diagnostic {
    let (description, hint) = match expr {
        Syn::While(_) | Syn::Loop(_) => ("a loop with no constant length", "write `for _ in 0..N` with an `if` inside"),
        Syn::Break(_) | Syn::Continue(_) => ("leaving a loop early", "put the rest of the loop's body in an `if`"),
        Syn::Closure(_) => ("a closure as a value", "bind it with `let` and call it, or pass the result of calling it"),
        Syn::Macro(_) => ("a macro other than `matches!`", "a kernel cannot panic or print: give that case a value"),
        Syn::Try(_) => ("the `?` operator", "use `let Some(x) = ... else { return ... }`"),
        Syn::Unsafe(_) => ("`unsafe`", "for a float's bits there are `to_bits` and `f32::from_bits`"),
        Syn::Block(_) => ("a labelled block", "write a function, and `return` from it"),
        Syn::Const(_) => ("a `const` block", "write the expression alone: constants are folded"),
        Syn::Path(_) => ("a qualified path", "write `Type::name`"),
        _ => ("this kind of expression", "an operator is made of `let`, arithmetic, calls, `if`, `match` and `for`"),
    };
    Diagnostic::new(get_first_span(expr), format!("{description} is not supported in an operator")).with_hint(hint)
}

impl Checker<'_> {
    /// The diagnostic for a `path` that does not resolve to what `description` says it is used as.
    pub(super) fn describe_unresolved_path(
        &self,
        description: &str,
        path: &syn::Path,
        actual: Option<Resolution>,
    ) -> Diagnostic {
        let (span, full) = (get_first_span(path), format_path(path));
        let name = full.rsplit("::").next().unwrap_or_default();
        let error = Diagnostic::new(span, format!("cannot find the {description} `{full}`")).with_hint(
            "an operator can use the functions and `const`s of its own module, the prelude and `std::f32::consts`",
        );
        let is_bare = name == full;
        match actual {
            Some(Resolution::Invalid(error)) => error,
            Some(Resolution::External) => describe_external_path(path),
            Some(Resolution::Member(Type::Enum(definition), _)) => {
                error.with_suggestion(name, definition.variants.iter().map(|(name, _)| name))
            }
            _ if full.split("::").any(|segment| segment == "f64") => {
                Diagnostic::new(span, "the vector core has no `f64`").with_hint("use `f32`")
            }
            Some(Resolution::Member(..)) | None if constants::get_mathematical(name).is_some() => {
                error.with_hint(format!("write `std::f32::consts::{name}`"))
            }
            Some(Resolution::Member(owner, _)) if self.find_member(&owner, name).is_none() => error,
            Some(Resolution::Member(..) | Resolution::Item(..)) if description == "value" => {
                Diagnostic::new(span, "a function as a value is not supported in an operator")
                    .with_hint("pass the result of calling it")
            }
            Some(_) => Diagnostic::new(span, format!("`{full}` is not a {description} that an operator can use")),
            None if is_bare && self.scope.context().shadowing.constants.contains(name) => describe_external_path(path),
            None if is_bare
                && description == "function"
                && self.library.get_method_signature(Scalar::F32, name).is_some() =>
            {
                error.with_hint(format!("it is a method: write `x.{name}(...)`"))
            }
            None if is_bare && self.resolve_path(path, Namespace::Types).is_some() => {
                Diagnostic::new(span, format!("`{full}` is not a {description} that an operator can use"))
                    .with_hint("instead of a struct, use a tuple")
            }
            None if is_bare && self.scope.context().diagnostics.borrow().len() < MAX_SUGGESTION_COUNT => {
                let items = self.scope.iter_ancestors().flat_map(|scope| scope.iter_value_names());
                error.with_suggestion(
                    name,
                    self.locals.iter_visible_names().chain(items).chain(PRELUDE_FUNCTIONS.map(|(name, ..)| name)),
                )
            }
            None => error,
        }
    }

    pub(super) fn describe_missing_method(&self, span: Span, ty: &Type, name: &str) -> Diagnostic {
        let described = self.inference.describe_type(ty);
        let error = Diagnostic::new(span, format!("{described} has no method `{name}` that an operator can use"));
        match (ty, name) {
            (Type::Variable(_), _) => {
                let is_literal = self.inference.get_variable_kind(ty) != Some(VariableKind::Any);
                Diagnostic::new(span, format!("cannot call `{name}` on {described} whose type is not yet known"))
                    .with_hint(if is_literal {
                        "give the literal a suffix, as in `2.0_f32`"
                    } else {
                        "write the type of its variable"
                    })
            }
            (&Type::F32, "mul_add") => {
                Diagnostic::new(span, "the vector core has no fused multiply-add: `mul_add` would round twice")
                    .with_hint("write `a * b + c`")
            }
            (Type::Option(_), _) => error.with_hint("use `unwrap_or`, `map`, `map_or`, `is_some`, `if let` or `match`"),
            (Type::Iterator(_), _) => error.with_hint("use `map`, `zip`, `fold`, `sum`, `any` or a `for` loop"),
            (Type::Array(..) | Type::Slice(_), _) => error.with_hint("use `iter`, or loop over its indices"),
            _ if PRELUDE_FUNCTIONS.iter().any(|(free, ..)| *free == name) => {
                error.with_hint(format!("it is a free function: write `{name}(...)`"))
            }
            (Type::Generic(_), "max" | "min" | "clamp") => error.with_hint("use the prelude's `maximum` and `minimum`"),
            (Type::Generic(_), _) => error.with_hint("convert it first, with `.cast::<f32>()`"),
            _ if ty.is_half() => error.with_hint("convert it first, with `.to_f32()`"),
            (_, "partial_cmp" | "total_cmp" | "cmp") => error.with_hint("compare with `<` and `==`"),
            (_, "try_into" | "try_from") => error.with_hint("use `clamp`, then `as`"),
            (_, "clone") => error.with_hint("leave it out: values are copied"),
            _ if name.starts_with("checked_") || name.starts_with("overflowing_") => {
                error.with_hint("use the `wrapping_` or `saturating_` form")
            }
            (&Type::Scalar(on), _) if self.scope.context().diagnostics.borrow().len() < MAX_SUGGESTION_COUNT => {
                let names = self
                    .library
                    .get_module(on.get_description().library_module)
                    .into_iter()
                    .flat_map(|scope| scope.iter_value_names());
                let others = names.filter(|other| *other != name && self.find_member(ty, other).is_some());
                error.with_hint("build it from the methods of the maths library").with_suggestion(name, others)
            }
            _ => error,
        }
    }
}
