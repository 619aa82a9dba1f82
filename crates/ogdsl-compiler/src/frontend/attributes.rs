//! Rust's own attributes. `ogdsl gen` runs neither cargo nor procedural macros, so it accepts only the attributes that
//! cannot change what the code computes.

use syn::punctuated::Punctuated;
use syn::visit::Visit;
use syn::{Attribute, Item, Meta, Token};

use super::tokens::{format_path, get_first_span};
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;

/// The attributes that `#[ogdsl::ops]` consumes.
pub(crate) const OGDSL_ATTRIBUTES: [&str; 3] = ["op", "attr", "dtypes"];

/// Built-in attributes that do not affect a computed value.
const INERT_ATTRIBUTES: &str = "allow automatically_derived cold deny deprecated derive doc expect export_name forbid \
    inline link_section must_use no_mangle non_exhaustive repr track_caller unsafe warn";

/// The namespaces of tool attributes, such as `rustfmt::skip`.
const TOOLS: [&str; 5] = ["clippy", "diagnostic", "miri", "rust_analyzer", "rustfmt"];

/// Checks the attributes of `item` and of all code in it. Nested items are checked when they are used.
pub(crate) fn check_item_attributes(item: &Item) -> Result<()> {
    // Any name may be a helper attribute of a derive macro, such as `#[serde(...)]`.
    let allows_helpers = matches!(item, Item::Enum(definition)
        if definition.attrs.iter().any(|it| it.path().is_ident("derive") || it.path().is_ident("cfg_attr")));
    let mut checker = AttributeChecker { allows_helpers, result: Ok(()) };
    syn::visit::visit_item(&mut checker, item);
    checker.result
}

/// Checks the attributes that `visit` reaches.
pub(crate) fn check_attributes_in(visit: impl FnOnce(&mut AttributeChecker)) -> Result<()> {
    let mut checker = AttributeChecker { allows_helpers: false, result: Ok(()) };
    visit(&mut checker);
    checker.result
}

/// The attributes that a `cfg_attr` may apply. The list is empty for any other attribute.
pub(crate) fn list_conditional_attributes(meta: &Meta) -> Vec<Meta> {
    let parse_arguments = |input: syn::parse::ParseStream| {
        // The predicate may be `true` or `false`, which is not a `Meta`.
        while !input.is_empty() && input.parse::<Option<Token![,]>>()?.is_none() {
            input.parse::<proc_macro2::TokenTree>()?;
        }
        Punctuated::<Meta, Token![,]>::parse_terminated(input)
    };
    match meta {
        Meta::List(list) if list.path.is_ident("cfg_attr") => {
            list.parse_args_with(parse_arguments).into_iter().flatten().collect()
        }
        _ => Vec::new(),
    }
}

/// A visitor that keeps the first error.
pub(crate) struct AttributeChecker {
    allows_helpers: bool,
    result: Result<()>,
}

impl AttributeChecker {
    fn check_meta(&self, meta: &Meta, is_conditional: bool) -> Result<()> {
        let name = format_path(meta.path());
        let error = |message: String| Diagnostic::new(get_first_span(meta.path()), message);
        match name.as_str() {
            "cfg" => Err(error("`#[cfg]` is not supported on the code of an operator".into())
                .with_hint("branch on a `const` or an `#[attr]` parameter")),
            "cfg_attr" => list_conditional_attributes(meta)
                .iter()
                .try_for_each(|inner| limits::with_sufficient_stack(|| self.check_meta(inner, true))),
            _ if OGDSL_ATTRIBUTES.contains(&name.as_str()) && is_conditional => {
                Err(error(format!("`{name}` is not supported inside `cfg_attr`"))
                    .with_hint(format!("write `#[{name}]` unconditionally")))
            }
            _ if self.allows_helpers || OGDSL_ATTRIBUTES.contains(&name.as_str()) => Ok(()),
            _ if INERT_ATTRIBUTES.split(' ').any(|inert| inert == name) => Ok(()),
            _ if name.split_once("::").is_some_and(|(tool, _)| TOOLS.contains(&tool)) => Ok(()),
            _ => Err(error(format!("the attribute `{name}` is not supported on the code of an operator"))
                .with_hint("ogdsl cannot expand attribute macros")
                .with_suggestion(name.trim_start_matches("ogdsl::"), OGDSL_ATTRIBUTES)),
        }
    }
}

impl Visit<'_> for AttributeChecker {
    fn visit_attribute(&mut self, attribute: &Attribute) {
        if self.result.is_ok() && !attribute.path().is_ident("doc") {
            self.result = self.check_meta(&attribute.meta, false);
        }
    }

    fn visit_item(&mut self, _: &Item) {}
}
