//! The `#[ogdsl::ops]` attribute. Use it through the `ogdsl` crate.

use std::collections::HashSet;

use ogdsl_compiler::driver::{self, CheckedModule};
use ogdsl_compiler::frontend::ExpansionInfo;
use ogdsl_compiler::{Diagnostic, Library, frontend};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{ItemMod, parse_quote, parse_quote_spanned};

/// Marks a module whose `#[op]` functions are operators.
///
/// The functions remain ordinary Rust. The attribute runs the checks of `ogdsl gen`, so that errors appear in the editor.
/// It also adds the constant `OPS`, an `ogdsl::Ops`, which generates the module's files in memory.
///
/// | Attribute | Effect |
/// |---|---|
/// | `#[op]` | Marks a function as an operator |
/// | `#[op(dtypes(f32, f16))]` | Lists the storage types of its `f32` or generic lanes |
/// | `#[op(grad)]` | Also generates its backward operator |
/// | `#[op(tolerance = 1e-4)]` | The relative error that its float outputs may have |
/// | `#[op(ub(input = 8, output = 4, scratch = 1, budget_kib = 176))]` | Sets how much of UB it reserves |
/// | `#[op(packed_outputs)]` | Stores its outputs as the rows of one tensor |
/// | `#[op(name = "MyOp")]` | Sets its type name in CANN |
/// | `#[op(interleave = "gather")]` | Splits and joins 64-bit elements with GatherMask and Gather |
/// | `#[attr]`, `#[attr(default = 1.0)]` | Marks a parameter as a scalar |
/// | `#[dtypes(i8, u8)]` | Lists the storage types of one parameter's lane |
#[proc_macro_attribute]
pub fn ops(arguments: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let expanded = expand_tokens(item.into());
    let unexpected = TokenStream::from(arguments).into_iter().next();
    let unexpected = unexpected
        .map(|token| syn::Error::new(token.span(), "`#[ogdsl::ops]` takes no arguments").into_compile_error());
    quote!(#unexpected #expanded).into()
}

fn expand_tokens(item: TokenStream) -> TokenStream {
    frontend::with_module(item, expand_module).unwrap_or_else(to_compile_error)
}

/// Returns the module as plain Rust even if it has errors, so that completion keeps working in an editor.
fn expand_module(mut module: ItemMod) -> TokenStream {
    let library = Library::default();
    let source = get_module_source(&module);
    let checked = driver::check_module(&module, Default::default(), &Default::default(), &library);
    frontend::strip_attributes(&mut module);
    let (errors, expansion) = match checked {
        Ok(CheckedModule { operators, expansion }) => {
            (operators.iter().filter_map(|operator| operator.check_limits(&library).err()).collect(), expansion)
        }
        Err(errors) => (errors, ExpansionInfo::default()),
    };
    add_negation_bounds(&mut module, &expansion.negations);
    if let Some((_, items)) = &mut module.content {
        items.push(parse_quote! {
            #[doc = "This module's operators."]
            pub const OPS: ::ogdsl::Ops = ::ogdsl::Ops { source: #source };
        });
        items.extend(create_assumption_checks(&expansion));
        // The compiler gives these names the prelude's meaning, so rustc must not find others in a `use super::*`.
        items.push(parse_quote! {
            #[allow(unused_imports)]
            use ::ogdsl::prelude::*;
        });
    }
    // Kernels use the operators and their variants whether or not Rust does, and each lane is a parameter.
    module.attrs.insert(0, parse_quote!(#[allow(dead_code, clippy::too_many_arguments)]));
    errors
        .into_iter()
        .map(to_compile_error)
        .chain([disambiguate_casts(module.into_token_stream(), &expansion.casts)])
        .collect()
}

/// The module as written, so that the comments in its generated files are those that `ogdsl gen` writes.
fn get_module_source(module: &ItemMod) -> String {
    let written = module.content.as_ref().and_then(|(braces, _)| braces.span.join().source_text());
    let text =
        written.map_or_else(|| module.to_token_stream().to_string(), |items| format!("mod {} {items}", module.ident));
    format!("#[ogdsl::ops] {text}")
}

/// Items that rustc rejects if a definition outside the module, which the macro cannot see, gives a name another meaning.
fn create_assumption_checks(expansion: &ExpansionInfo) -> impl Iterator<Item = syn::Item> {
    // Errors point at the user's token, and lints ignore it because it comes from a macro.
    let relocate = |span| Span::call_site().located_at(span);
    let bindings = expansion.assumed_bindings.iter().map(move |name| {
        let mut name = name.clone();
        name.set_span(relocate(name.span()));
        parse_quote!(const _: () = { let #name @ _ = (); #name };)
    });
    bindings.chain(
        expansion.assumed_matches.map(
            |span| parse_quote_spanned!(relocate(span)=> const _: bool = { use ::core::matches; matches!((), ()) };),
        ),
    )
}

/// Renames the method in each of `casts` to `Lane::cast_lane`.
///
/// std has an unstable inherent `f32::cast`. rustc warns about the collision today, and will prefer std's method once it
/// is stable. Unlike a call by path, a renamed method keeps the auto-dereferencing and precedence of the original.
fn disambiguate_casts(tokens: TokenStream, casts: &[Span]) -> TokenStream {
    if casts.is_empty() {
        return tokens;
    }
    let positions: HashSet<_> = casts.iter().map(Span::start).collect();
    frontend::map_identifiers(tokens, &|ident, follows_dot| {
        let is_cast = follows_dot && ident.unraw() == "cast" && positions.contains(&ident.span().start());
        if is_cast { Ident::new("cast_lane", ident.span()) } else { ident }
    })
}

fn add_negation_bounds(module: &mut ItemMod, negations: &[(String, usize)]) {
    for item in module.content.iter_mut().flat_map(|(_, items)| items) {
        let syn::Item::Fn(function) = item else { continue };
        let name = function.sig.ident.unraw().to_string();
        let mut predicates = Vec::<syn::WherePredicate>::new();
        let generics = function.sig.generics.type_params_mut().enumerate();
        for (_, generic) in generics.filter(|(index, _)| negations.contains(&(name.clone(), *index))) {
            let ident = &generic.ident;
            let bound: syn::TypeParamBound = parse_quote!(::core::ops::Neg<Output = #ident>);
            // The bound joins the author's bounds, because clippy warns about bounds in two locations.
            if generic.bounds.is_empty() {
                predicates.push(parse_quote!(#ident: #bound));
            } else {
                generic.bounds.push(bound);
            }
        }
        function.sig.generics.make_where_clause().predicates.extend(predicates);
    }
}

fn to_compile_error(Diagnostic { span, message, hint, .. }: Diagnostic) -> TokenStream {
    let hint = hint.map(|hint| format!("\nhelp: {hint}")).unwrap_or_default();
    syn::Error::new(span, message + &hint).into_compile_error()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn source_past_a_limit_becomes_a_compile_error() {
        let doubling = (1..60).map(|level| format!("fn h{level}(x: f32) -> f32 {{ h{0}(h{0}(x)) }}", level - 1));
        for (body, limit) in [
            (format!("{}x{}", "(".repeat(100_000), ")".repeat(100_000)), "nest more than 200 deep"),
            (format!("{}x", "-".repeat(100_000)), "longer than 10000 tokens"),
            ("for _ in 0..2000000000 {} x".into(), "2000000000 iterations"),
            (format!("fn h0(x: f32) -> f32 {{ x * x }} {} h59(x)", doubling.collect::<String>()), "400000 steps"),
        ] {
            let module = format!("mod m {{ #[op] fn f(x: f32) -> f32 {{ {body} }} }}");
            let expanded = expand_tokens(module.parse().unwrap()).to_string();
            assert!(expanded.starts_with(":: core :: compile_error") && expanded.contains(limit), "{limit}");
        }
    }
}
