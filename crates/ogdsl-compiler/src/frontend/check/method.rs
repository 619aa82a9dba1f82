//! Method calls: finds the method for the type of the receiver.

use std::rc::Rc;

use itertools::Itertools;
use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::{Expr as Syn, ExprMethodCall};

use super::call::describe_count_mismatch;
use super::member::{CONSTRUCTORS, list_contains};
use super::{CheckResult, Checker, Requirement};
use crate::diagnostic::Diagnostic;
use crate::frontend::infer::VariableKind;
use crate::frontend::symbols::Scope;
use crate::ir::hir::{Bound, Expr, Type};

/// The methods that an enum may get from a derive or a blanket implementation.
const STD_TRAIT_METHODS: &str = "clone clone_from clone_into to_owned to_string eq ne lt le gt ge cmp partial_cmp min max \
    clamp into try_into";

impl Checker<'_> {
    pub(super) fn check_method_call(&mut self, call: &ExprMethodCall) -> CheckResult<Expr> {
        let (span, name) = (call.method.span(), call.method.unraw().to_string());
        if let Some(syntax) = call.turbofish.as_ref().filter(|_| !list_contains("cast sum product", &name)) {
            return self.report_error(describe_count_mismatch(span, "type argument", 0, syntax.args.len()));
        }
        if let (Syn::Paren(receiver), "contains") = (&*call.receiver, name.as_str())
            && let Syn::Range(range) = &*receiver.expr
        {
            self.reject_trait_method(span, &name)?;
            return self.reject_in_const(span, &name).and_then(|()| self.check_range_contains(range, call));
        }
        let receiver = self.check_expr(&call.receiver)?;
        let borrowed = self.is_reference(&receiver.ty).then(|| self.inference.resolve_shallow(&receiver.ty));
        let receiver = self.auto_deref(receiver)?;
        let ty = self.inference.resolve_shallow(&receiver.ty);
        // The inherent methods of primitives and the methods of a bound take `self` by value, so no trait precedes them.
        let has_priority = borrowed.is_none() && (self.is_primitive(&ty) || matches!(ty, Type::Generic(_)));
        if !has_priority || list_contains("cast into", &name) {
            self.reject_trait_method(span, &name)?;
        }
        if !matches!(ty, Type::Scalar(_) | Type::Enum(_)) && !list_contains("len is_some is_none", &name) {
            self.reject_in_const(span, &name)?;
        }
        match (&ty, name.as_str()) {
            (Type::Option(inner), _) => self.check_option_method(call, receiver, inner),
            // Through a `&mut`, these would modify the array or advance the iterator.
            (_, "into_iter") | (Type::Iterator(_), _) if let Some(reference @ Type::MutRef(_)) = &borrowed => {
                self.report_error(self.describe_missing_method(span, reference, &name))
            }
            (Type::Iterator(item), _) => self.check_iterator_method(call, receiver, item),
            (Type::Array(..) | Type::Slice(_), _) => self.check_array_method(call, receiver, borrowed.is_some()),
            _ if let Some((scope, name)) = self.find_member_item(&ty, &name) => {
                self.check_enum_method(call, &scope, &name, receiver, borrowed.is_some())
            }
            // `Ord` and `Into` would apply to the reference, not to its target.
            (_, "min" | "max" | "clamp" | "into") if borrowed.is_some() && (ty != Type::F32 || name == "into") => self
                .report_error(
                    Diagnostic::new(span, format!("`{name}` does not dereference its receiver"))
                        .with_hint("write `(*x)`"),
                ),
            (_, "cast") if self.get_bound(&ty).is_some() => {
                self.reject_in_const(span, &name).and_then(|()| self.check_method_arguments(call, &[]))?;
                let to = self.lower_method_type_argument(call)?;
                [&ty, &to].into_iter().for_each(|ty| self.defer_requirement(span, ty, Requirement::Bound(Bound::Lane)));
                self.scope.context().expansion.borrow_mut().casts.push(span);
                Ok(receiver.cast_to(span, to))
            }
            (_, "into") => {
                let (_, to) =
                    (self.check_method_arguments(call, &[])?, self.inference.create_variable(VariableKind::Any));
                self.build_conversion(span, receiver, to)
            }
            _ if let Some(member) = self.find_member(&ty, &name).filter(|_| !list_contains(CONSTRUCTORS, &name)) => {
                let args = [receiver].into_iter().chain(self.check_method_arguments(call, &member.parameters[1..])?);
                self.build_member_call(span, ty, &name, member, args.collect())
            }
            _ => self.report_error(self.describe_missing_method(span, &ty, &name)),
        }
    }

    /// Rejects a call that rustc may resolve to the method `name` of one of the user's traits.
    fn reject_trait_method(&mut self, span: Span, name: &str) -> CheckResult<()> {
        if !self.scope.context().shadowing.trait_methods.contains(name) {
            return Ok(());
        }
        let message = format!("`{name}` may be a method of one of this crate's traits, which an operator cannot call");
        self.report_error(Diagnostic::new(span, message).with_hint("use a free function, or rename the trait's method"))
    }

    /// The unchecked arguments of `call`, which must number `N`.
    pub(super) fn get_argument_syntax<'c, const N: usize>(
        &mut self,
        call: &'c ExprMethodCall,
    ) -> CheckResult<[&'c Syn; N]> {
        let wrong = || describe_count_mismatch(call.method.span(), "argument", N, call.args.len());
        self.unwrap_or_report(call.args.iter().collect_array().ok_or_else(wrong))
    }

    pub(super) fn check_method_arguments(
        &mut self,
        call: &ExprMethodCall,
        parameters: &[Type],
    ) -> CheckResult<Vec<Expr>> {
        self.check_exprs(&call.args).and_then(|args| self.check_arguments(call.method.span(), args, parameters))
    }

    /// The type argument of `call`, or a new type variable if it has none.
    pub(super) fn lower_method_type_argument(&mut self, call: &ExprMethodCall) -> CheckResult<Type> {
        match call.turbofish.iter().flat_map(|syntax| &syntax.args).collect_vec()[..] {
            [] => Ok(self.inference.create_variable(VariableKind::Any)),
            [syn::GenericArgument::Type(syntax)] => self.lower_type(syntax),
            _ => self.report_error(Diagnostic::new(call.method.span(), "this method takes one type argument")),
        }
    }

    fn check_enum_method(
        &mut self,
        call: &ExprMethodCall,
        scope: &Scope,
        name: &str,
        receiver: Expr,
        is_borrowed: bool,
    ) -> CheckResult<Expr> {
        let span = call.method.span();
        let first =
            if let Some(syn::Item::Fn(item)) = scope.get_value_item(name) { item.sig.inputs.first() } else { None };
        let receiver = match first {
            Some(syn::FnArg::Typed(first)) if matches!(&*first.pat, syn::Pat::Ident(it) if it.ident == "self") => {
                match &*first.ty {
                    // rustc prefers a trait's method that fits the receiver without a `&` or a `*`.
                    ty if matches!(ty, syn::Type::Reference(_)) != is_borrowed
                        && list_contains(STD_TRAIT_METHODS, &call.method.to_string()) =>
                    {
                        let error = Diagnostic::new(span, format!("Rust may call a trait of std instead of `{name}`"));
                        return self
                            .report_error(error.with_hint(format!("write `{name}(...)`, or rename the method")));
                    }
                    syn::Type::Reference(syntax) if syntax.mutability.is_some() => {
                        self.build_mutable_borrow(receiver, span)?
                    }
                    syn::Type::Reference(_) => {
                        let ty = Type::SharedRef(Rc::new(receiver.ty.clone()));
                        receiver.with_type(ty)
                    }
                    _ => receiver,
                }
            }
            _ => {
                return self.report_error(
                    Diagnostic::new(span, format!("`{name}` takes no `self`")).with_hint(format!("write `{name}`")),
                );
            }
        };
        let args = [receiver].into_iter().chain(self.check_exprs(&call.args)?).collect();
        self.check_item_call(scope, name, &call.method.clone().into(), args)
    }
}
