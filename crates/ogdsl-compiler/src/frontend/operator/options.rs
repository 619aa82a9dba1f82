//! `#[op(...)]`, `#[attr(...)]` and `#[dtypes(...)]`.

use proc_macro2::Span;
use syn::meta::ParseNestedMeta;
use syn::parse::ParseStream;
use syn::{Attribute, Meta};

use crate::diagnostic::{Diagnostic, Result};
use crate::frontend::tokens::get_first_span;
use crate::frontend::types::format_scalar_types;
use crate::ir::expr::CodegenOptions;
use crate::ir::hir::Bound;
use crate::limits;
use crate::types::Scalar;

/// The options of `#[op(...)]`. A span marks an option that is present.
#[derive(Default)]
pub(super) struct Options {
    pub grad: Option<Span>,
    pub packed_outputs: Option<Span>,
    pub name: Option<(String, Span)>,
    pub dtypes: Option<Dtypes>,
    pub codegen: CodegenOptions<Span>,
}

/// The types of a `dtypes(...)` list, each with its span.
pub(super) type Dtypes = Vec<(Scalar, Span)>;

/// The attributes of a parameter.
#[derive(Default)]
pub(super) struct ParameterOptions {
    /// Whether it has `#[attr]`.
    pub is_scalar: bool,
    pub default: Option<syn::Expr>,
    pub dtypes: Option<Dtypes>,
}

pub(crate) fn is_op(attribute: &Attribute) -> bool {
    attribute.path().is_ident("op")
}

/// Whether this is one of the attributes of an operator's parameter.
fn is_for_parameter(attribute: &Attribute) -> bool {
    attribute.path().is_ident("attr") || attribute.path().is_ident("dtypes")
}

/// Removes this crate's attributes from a module, which leaves plain Rust.
pub fn strip_attributes(module: &mut syn::ItemMod) {
    for item in module.content.iter_mut().flat_map(|(_, items)| items) {
        if let syn::Item::Fn(function) = item
            && function.attrs.iter().any(is_op)
        {
            function.attrs.retain(|attribute| !is_op(attribute));
            for input in &mut function.sig.inputs {
                if let syn::FnArg::Typed(parameter) = input {
                    parameter.attrs.retain(|attribute| !is_for_parameter(attribute));
                }
            }
        }
    }
}

pub(super) fn parse_options(attributes: &[Attribute]) -> Result<Options> {
    let mut options = Options::default();
    let mut keys = Keys::new(&["dtypes", "grad", "ub", "packed_outputs", "name", "interleave", "tolerance"]);
    for attribute in attributes.iter().filter(|attribute| is_op(attribute) && !matches!(attribute.meta, Meta::Path(_)))
    {
        attribute.parse_nested_meta(|meta| {
            let span = get_first_span(&meta.path);
            match keys.claim_key(&meta)? {
                "grad" => options.grad = Some(span),
                "packed_outputs" => options.packed_outputs = Some(span),
                "name" => {
                    options.name = Some(meta.value()?.parse().map(|name: syn::LitStr| (name.value(), name.span()))?)
                }
                "ub" => parse_ub_options(&meta, &mut options.codegen)?,
                "tolerance" => options.codegen.tolerance = Some(parse_tolerance(meta.value()?)?),
                "interleave" => {
                    let word: syn::LitStr = meta.value()?.parse()?;
                    let kind = |_| syn::Error::new(word.span(), "`interleave` is \"transpose\" or \"gather\"");
                    options.codegen.interleave = word.value().parse().map_err(kind)?;
                }
                _ => {
                    let list;
                    syn::parenthesized!(list in meta.input);
                    options.dtypes = Some(parse_dtypes(&list)?);
                }
            }
            Ok(())
        })?;
    }
    Ok(options)
}

fn parse_tolerance(input: ParseStream) -> syn::Result<f64> {
    let message = format!("`tolerance` is a relative error from 0 to {}, such as 1e-4", limits::TOLERANCE);
    let error = input.error(message);
    let tolerance = match input.parse() {
        Ok(syn::Lit::Float(literal)) => literal.base10_parse().ok(),
        Ok(syn::Lit::Int(literal)) => literal.base10_parse().ok(),
        _ => None,
    };
    tolerance.filter(|tolerance| (0.0..=limits::TOLERANCE).contains(tolerance)).ok_or(error)
}

fn parse_ub_options(meta: &ParseNestedMeta, options: &mut CodegenOptions<Span>) -> syn::Result<()> {
    let mut keys = Keys::new(&["input", "output", "scratch", "budget_kib"]);
    meta.parse_nested_meta(|meta| {
        let (key, literal): (_, syn::LitInt) = (keys.claim_key(&meta)?, meta.value()?.parse()?);
        *match key {
            "input" => &mut options.input_slots,
            "output" => &mut options.output_slots,
            "scratch" => &mut options.scratch_slots,
            _ => &mut options.budget_kib,
        } = Some((literal.base10_parse::<u16>()?.into(), literal.span()));
        Ok(())
    })
}

fn parse_dtypes(list: ParseStream) -> syn::Result<Dtypes> {
    let is_listable = |ty: Scalar| ty.is_storage() && Bound::from_scalar(ty.compute_type()).is_some();
    let mut types = Dtypes::new();
    for ident in list.parse_terminated(<syn::Ident as syn::parse::Parse>::parse, syn::Token![,])? {
        let error = |message: String| Err(syn::Error::new(ident.span(), message));
        match ident.to_string().parse::<Scalar>() {
            Ok(ty) if types.iter().any(|&(listed, _)| listed == ty) => return error(format!("`{ty}` is listed twice")),
            Ok(ty) if is_listable(ty) => types.push((ty, ident.span())),
            _ => return error(format!("`{ident}` is not one of {}", format_scalar_types(is_listable))),
        }
    }
    if types.is_empty() { Err(list.error("`dtypes` needs at least one type")) } else { Ok(types) }
}

pub(super) fn parse_parameter_options(attributes: &[Attribute]) -> Result<ParameterOptions> {
    let mut options = ParameterOptions::default();
    let mut keys = Keys::new(&["default"]);
    for attribute in attributes {
        if attribute.path().is_ident("dtypes") {
            if options.dtypes.replace(attribute.parse_args_with(parse_dtypes)?).is_some() {
                return Err(Diagnostic::new(get_first_span(attribute.path()), "`dtypes` is given twice"));
            }
        } else if is_op(attribute) {
            return Err(Diagnostic::new(get_first_span(attribute.path()), "`#[op]` goes on the function"));
        } else if attribute.path().is_ident("attr") {
            options.is_scalar = true;
            if !matches!(attribute.meta, Meta::Path(_)) {
                attribute.parse_nested_meta(|meta| {
                    keys.claim_key(&meta)?;
                    options.default = Some(meta.value()?.parse()?);
                    Ok(())
                })?;
            }
        }
    }
    Ok(options)
}

/// The text of an item's doc comment.
pub(super) fn extract_doc(attributes: &[Attribute]) -> String {
    let texts =
        attributes.iter().filter(|attribute| attribute.path().is_ident("doc")).filter_map(|attribute| match &attribute
            .meta
        {
            Meta::NameValue(syn::MetaNameValue {
                value: syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }),
                ..
            }) => Some(text.value()),
            _ => None,
        });
    let text = texts.collect::<Vec<_>>().join("\n");
    text.lines()
        .map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end())
        .collect::<Vec<_>>()
        .join("\n")
        .trim()
        .to_owned()
}

/// The keys that a list may have, each once.
struct Keys {
    known: &'static [&'static str],
    seen: Vec<&'static str>,
}

impl Keys {
    fn new(known: &'static [&'static str]) -> Self {
        Self { known, seen: Vec::new() }
    }

    fn claim_key(&mut self, meta: &ParseNestedMeta) -> syn::Result<&'static str> {
        let error = |message: String| Err(syn::Error::new(get_first_span(&meta.path), message));
        match self.known.iter().find(|key| meta.path.is_ident(key)) {
            None => error(format!("unknown option; here you can write `{}`", self.known.join("`, `"))),
            Some(key) if self.seen.contains(key) => error(format!("`{key}` is given twice")),
            Some(key) => {
                self.seen.push(key);
                Ok(key)
            }
        }
    }
}
