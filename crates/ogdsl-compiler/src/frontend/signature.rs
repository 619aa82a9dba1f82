//! Lowers function signatures and their generics to the HIR.

use std::rc::Rc;

use syn::ext::IdentExt;

use super::resolve::{Namespace, Resolution};
use super::symbols::Scope;
use super::tokens::get_first_span;
use super::types::TypeContext;
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::hir::{Bound, Generic, GenericId, Signature, Type};
use crate::limits;

pub(crate) fn lower_signature(signature: &syn::Signature, scope: &Scope) -> Result<Signature> {
    if signature.asyncness.is_some() || !matches!(signature.safety, syn::Safety::Default) {
        return Err(Diagnostic::new(signature.ident.span(), "`async` and `unsafe` functions are not supported"));
    }
    let generics = lower_generics(&signature.generics, scope)?;
    let types = TypeContext::new(scope, &generics);
    let parameters = signature.inputs.iter().map(|input| match input {
        syn::FnArg::Typed(parameter) => types.lower_type(&parameter.ty),
        syn::FnArg::Receiver(receiver) => {
            Err(Diagnostic::new(receiver.self_token.span, "a free function has no `self`"))
        }
    });
    let parameters = parameters.collect::<Result<_>>()?;
    let result = match &signature.output {
        syn::ReturnType::Default => Type::new_unit(),
        syn::ReturnType::Type(_, ty) => types.lower_type(ty)?,
    };
    Ok(Signature { generics, parameters, result })
}

fn lower_generics(generics: &syn::Generics, scope: &Scope) -> Result<Vec<Rc<Generic>>> {
    if let Some(parameter) = generics.const_params().next() {
        return Err(Diagnostic::new(parameter.ident.span(), "const generics are not supported")
            .with_hint("take a slice, such as `&[f32]`, or a parameter"));
    }
    if generics.params.len() > limits::LANES {
        return Err(Diagnostic::new(
            get_first_span(generics),
            format!("a function may have at most {} generics", limits::LANES),
        ));
    }
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let generic = |(index, parameter): (usize, &syn::TypeParam)| {
        let in_where = predicates.clone().filter_map(|predicate| match predicate {
            syn::WherePredicate::Type(syn::PredicateType { bounded_ty: syn::Type::Path(ty), bounds, .. }) => {
                ty.path.is_ident(&parameter.ident).then_some(bounds)
            }
            _ => None,
        });
        let bounds = parameter.bounds.iter().chain(in_where.flatten()).filter_map(|bound| match bound {
            syn::TypeParamBound::Trait(bound)
                if let Some(Resolution::Known(name)) = scope.resolve_path(&bound.path, Namespace::Types, &[]) =>
            {
                name.parse::<Bound>().ok()
            }
            _ => None,
        });
        let name = parameter.ident.unraw().to_string();
        let bound = bounds.max().ok_or_else(|| {
            Diagnostic::new(parameter.ident.span(), format!("`{name}` needs one of the prelude's bounds"))
                .with_hint(format!("write `{name}: Number`, `{name}: Integer` or `{name}: Lane`"))
        })?;
        Ok(Rc::new(Generic { name, id: GenericId::new(index), bound }))
    };
    generics.type_params().enumerate().map(generic).collect()
}
