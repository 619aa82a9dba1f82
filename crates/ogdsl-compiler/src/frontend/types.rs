//! Lowers type syntax, aliases and enums to the types of the HIR.

use std::collections::HashSet;
use std::rc::Rc;

use itertools::Itertools;
use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{GenericArgument, Item, PathArguments};

use super::attributes::check_item_attributes;
use super::infer::{Inference, check_size};
use super::resolve::{Namespace, Resolution, TypeName};
use super::symbols::Scope;
use super::tokens::{format_path, get_first_span};
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::hir::{Enum, Generic, Type};
use crate::limits;
use crate::types::Scalar;

/// The scope and the type parameters that are visible to some type syntax.
#[derive(Clone, Copy)]
pub(crate) struct TypeContext<'a> {
    scope: &'a Scope,
    generics: &'a [Rc<Generic>],
}

impl<'a> TypeContext<'a> {
    pub fn new(scope: &'a Scope, generics: &'a [Rc<Generic>]) -> Self {
        Self { scope, generics }
    }

    /// Resolves `path`, and lowers the definition of the type that it refers to or is a member of.
    pub fn resolve_path(self, path: &syn::Path, namespace: Namespace) -> Option<Resolution> {
        let lower_name = |name| match name {
            TypeName::Scalar(scalar) => Ok(Type::Scalar(scalar)),
            TypeName::Generic(generic) => Ok(Type::Generic(generic)),
            TypeName::Item(scope, name) => get_defined_type(&scope, &name).expect("name resolution has found the item"),
        };
        Some(match self.scope.resolve_path(path, namespace, self.generics)? {
            Resolution::Type(ty) => lower_name(ty).map_or_else(Resolution::Invalid, Resolution::Type),
            Resolution::Member(ty, name) => {
                lower_name(ty).map_or_else(Resolution::Invalid, |ty| Resolution::Member(ty, name))
            }
            Resolution::Item(scope, name) => Resolution::Item(scope, name),
            Resolution::Constant(constant) => Resolution::Constant(constant),
            Resolution::Known(name) => Resolution::Known(name),
            Resolution::Module(scope) => Resolution::Module(scope),
            Resolution::PrimitiveModule(scalar) => Resolution::PrimitiveModule(scalar),
            Resolution::External => Resolution::External,
            Resolution::Invalid(error) => Resolution::Invalid(error),
        })
    }

    pub fn lower_type(self, ty: &syn::Type) -> Result<Type> {
        let unsupported = |description: &str| Diagnostic::new(get_first_span(ty), description);
        let inner = |ty| limits::with_sufficient_stack(|| self.lower_type(ty)).map(Rc::new);
        match ty {
            syn::Type::Paren(syn::TypeParen { elem, .. }) | syn::Type::Group(syn::TypeGroup { elem, .. }) => {
                self.lower_type(elem)
            }
            syn::Type::Tuple(tuple) => {
                Ok(Type::Tuple(tuple.elems.iter().map(|ty| self.lower_type(ty)).collect::<Result<_>>()?))
            }
            syn::Type::Array(array) => Ok(Type::Array(inner(&array.elem)?, self.lower_length(&array.len)?)),
            syn::Type::Reference(reference) => {
                let target = match &*reference.elem {
                    syn::Type::Slice(slice) => Rc::new(Type::Slice(inner(&slice.elem)?)),
                    target => inner(target)?,
                };
                check_size(reference.and_token.span, &target)?;
                // A function could store a reference to its own local there.
                if Inference::default().contains_mutable_reference(&target) {
                    return Err(
                        unsupported("a reference to a `&mut` is not supported").with_hint("pass the `&mut` itself")
                    );
                }
                Ok(if reference.mutability.is_some() { Type::MutRef(target) } else { Type::SharedRef(target) })
            }
            syn::Type::Path(syn::TypePath { qself: None, path, .. }) => {
                let arguments =
                    path.segments.iter().flat_map(|segment| iter_type_arguments(&segment.arguments)).collect_vec();
                match (self.resolve_path(path, Namespace::Types), &arguments[..]) {
                    (Some(Resolution::Type(actual)), []) => Ok(actual),
                    (Some(Resolution::Known("Option")), [argument]) => Ok(Type::Option(inner(argument)?)),
                    (Some(Resolution::Known("Complex")), [argument]) if *inner(argument)? == Type::F32 => {
                        Ok(Type::Scalar(Scalar::Complex))
                    }
                    (Some(Resolution::Invalid(error)), _) => Err(error),
                    (Some(Resolution::Type(actual)), _) => {
                        Err(unsupported(&format!("`{actual}` takes no type arguments")))
                    }
                    (Some(Resolution::External), _) => Err(describe_external_path(path)),
                    _ if path.is_ident("f64") => {
                        Err(unsupported("the vector core has no `f64`").with_hint("use `f32`"))
                    }
                    _ => Err(unsupported(&format!("the type `{}` is not supported", format_path(path)))
                        .with_hint(describe_supported_types())),
                }
            }
            syn::Type::ImplTrait(_) | syn::Type::FnPtr(_) => Err(unsupported("this type is not supported")
                .with_hint("for a number, declare a generic `T: Number`; instead of a function, pass its result")),
            _ => Err(unsupported("this type is not supported").with_hint(describe_supported_types())),
        }
    }

    /// The length of an array: a literal, or a `const` that is one.
    pub fn lower_length(self, length: &syn::Expr) -> Result<usize> {
        let literal = match length {
            syn::Expr::Path(syntax) => match self.resolve_path(&syntax.path, Namespace::Values) {
                Some(Resolution::Item(ref scope, ref name))
                    if let Some(item @ Item::Const(constant)) = scope.get_value_item(name)
                        && matches!(&*constant.ty, syn::Type::Path(ty) if ty.path.is_ident("usize")) =>
                {
                    check_item_attributes(item)?;
                    parse_integer_literal(&constant.expr, "usize")
                }
                _ => None,
            },
            _ => parse_integer_literal(length, "usize"),
        };
        literal.and_then(|value| value.try_into().ok()).filter(|&value| value <= limits::TYPE_SIZE).ok_or_else(|| {
            Diagnostic::new(
                get_first_span(length),
                format!("an array's length must be a `usize` up to {}", limits::TYPE_SIZE),
            )
            .with_hint("write a literal, or the name of a `const` that is one")
        })
    }
}

/// The type that `scope` defines under `name`. It is lowered on first use, and stored in the symbol table.
pub(crate) fn get_defined_type(scope: &Scope, name: &str) -> Option<Result<Type>> {
    let entry = scope.get_type_entry(name)?;
    let span = entry.get_name_span();
    let lower =
        || scope.context().with_depth(span, limits::CALL_LEVELS, || lower_definition(entry.get_item(), span, scope))?;
    Some(
        entry
            .get_or_check(lower)
            .unwrap_or_else(|| Err(Diagnostic::new(span, format!("the type `{name}` is recursive")))),
    )
}

fn lower_definition(item: &Item, name_span: Span, scope: &Scope) -> Result<Type> {
    check_item_attributes(item)?;
    match item {
        Item::Enum(definition) => lower_enum(definition).map(|definition| Type::Enum(Rc::new(definition))),
        Item::Type(alias) if alias.generics.params.is_empty() => {
            let ty = TypeContext::new(scope, &[]).lower_type(&alias.ty)?;
            check_size(name_span, &ty).map(|()| ty)
        }
        _ => Err(Diagnostic::new(name_span, "a generic alias is not supported").with_hint("write the type in full")),
    }
}

/// Lists the scalar types for which `predicate` holds, for a diagnostic.
pub(crate) fn format_scalar_types(predicate: impl Fn(Scalar) -> bool) -> String {
    Scalar::ALL.iter().filter(|&&scalar| predicate(scalar)).join(", ")
}

fn describe_supported_types() -> String {
    let scalars = format_scalar_types(|_| true);
    format!("the types are {scalars}, the module's fieldless enums, and tuples and arrays of these")
}

/// The diagnostic for a `path` to an item that the compiler cannot see.
pub(crate) fn describe_external_path(path: &syn::Path) -> Diagnostic {
    Diagnostic::new(
        get_first_span(path),
        format!("`{}` is outside this module, where ogdsl cannot see it", format_path(path)),
    )
    .with_hint("define it inside the module")
}

pub(crate) fn iter_type_arguments(arguments: &PathArguments) -> impl Iterator<Item = &syn::Type> {
    let list = if let PathArguments::AngleBracketed(list) = arguments { Some(&list.args) } else { None };
    list.into_iter()
        .flatten()
        .filter_map(|argument| if let GenericArgument::Type(ty) = argument { Some(ty) } else { None })
}

/// The value of an integer literal that has this suffix or none.
fn parse_integer_literal(expr: &syn::Expr, suffix: &str) -> Option<i64> {
    let digits = |expr: &syn::Expr| match expr {
        syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(literal), .. })
            if ["", suffix].contains(&literal.suffix()) =>
        {
            literal.base10_parse::<i64>().ok()
        }
        _ => None,
    };
    match expr {
        syn::Expr::Unary(syn::ExprUnary { op: syn::UnOp::Neg(_), expr, .. }) => digits(expr)?.checked_neg(),
        _ => digits(expr),
    }
}

fn lower_enum(definition: &syn::ItemEnum) -> Result<Enum> {
    let mut variants = Vec::new();
    let mut next = Some(0);
    let (mut names, mut values) = (HashSet::new(), HashSet::new());
    for variant in &definition.variants {
        if !variant.fields.is_empty() {
            return Err(Diagnostic::new(variant.ident.span(), "a variant with fields is not supported")
                .with_hint("pass its fields as parameters of their own"));
        }
        let syntax = variant.discriminant.as_ref().map(|(_, expr)| parse_integer_literal(expr, "i32")?.try_into().ok());
        let value: i32 = syntax
            .unwrap_or(next)
            .ok_or_else(|| Diagnostic::new(variant.ident.span(), "a discriminant must be a literal that fits `i32`"))?;
        let name = variant.ident.unraw().to_string();
        if !names.insert(name.clone()) || !values.insert(value) {
            return Err(Diagnostic::new(variant.ident.span(), "an earlier variant has this name or this discriminant"));
        }
        variants.push((name, value));
        next = value.checked_add(1);
    }
    if !(1..=limits::TYPE_SIZE).contains(&variants.len()) {
        return Err(Diagnostic::new(
            definition.ident.span(),
            format!("an enum needs 1 to {} variants", limits::TYPE_SIZE),
        ));
    }
    let derives_eq = (definition.attrs.iter().filter(|attribute| attribute.path().is_ident("derive")))
        .filter_map(|derive| derive.parse_args_with(Punctuated::<syn::Path, syn::Token![,]>::parse_terminated).ok())
        .any(|traits| traits.iter().any(|path| path.segments.last().is_some_and(|last| last.ident == "PartialEq")));
    Ok(Enum { name: definition.ident.unraw().to_string(), variants, derives_eq })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Describes what `path` refers to in a module of `items`.
    fn describe_path(items: &str, path: &str, namespace: Namespace) -> String {
        let scope = Scope::for_module(&syn::parse_file(items).unwrap().items, Default::default());
        match TypeContext::new(&scope, &[]).resolve_path(&syn::parse_str(path).unwrap(), namespace) {
            Some(Resolution::Item(_, name)) => format!("item {name}"),
            Some(Resolution::Type(ty)) => format!("type {ty}"),
            Some(Resolution::Member(ty, name)) => format!("member {ty}::{name}"),
            Some(Resolution::Constant(constant)) => format!("constant {constant}"),
            Some(Resolution::Known(name)) => format!("known {name}"),
            Some(Resolution::Module(_) | Resolution::PrimitiveModule(_)) => "module".into(),
            Some(Resolution::External) => "external".into(),
            Some(Resolution::Invalid(error)) => error.message,
            None => "unresolved".into(),
        }
    }

    #[test]
    fn values_resolve_with_the_precedence_of_rust() {
        for (items, path, expected) in [
            ("", "relu", "known relu"),
            ("use ogdsl::prelude::*; fn relu() {}", "relu", "item relu"),
            ("use ogdsl::prelude::*; use super::relu;", "relu", "external"),
            ("fn relu() {}", "::ogdsl::prelude::relu", "known relu"),
            ("use core::f32::consts as c; use c::LN_2 as K;", "K", "constant 0.6931472"),
            ("enum E { A } use E::*;", "A", "member E::A"),
            ("enum E { A } use E::*;", "B", "unresolved"),
            ("enum E { A } type F = E;", "self::F::A", "member E::A"),
            ("use a as b; use b as a;", "a", "external"),
            ("#[cfg(unix)] use std::cmp::max;", "max", "external"),
        ] {
            assert_eq!(describe_path(items, path, Namespace::Values), expected, "{path} after {items}");
        }
    }

    #[test]
    fn types_resolve_through_aliases_and_crates() {
        for (items, path, expected) in [
            ("const N: usize = 2; type A = [(f16, B); N]; type B = Option<u8>;", "A", "type [(f16, Option<u8>); 2]"),
            ("use std::f32;", "f32", "type f32"),
            ("", "half::bf16", "type bf16"),
            ("", "std::primitive::bf16", "unresolved"),
            ("fn f32() {}", "f32", "type f32"),
            ("type A = B; type B = (A,);", "A", "the type `A` is recursive"),
        ] {
            assert_eq!(describe_path(items, path, Namespace::Types), expected, "{path} after {items}");
        }
    }
}
