//! Finds attributes that look as if they define an operator or its parameter, but do not.

use syn::visit::Visit;
use syn::{Attribute, Item, Meta};

use super::options::is_op;
use crate::diagnostic::Diagnostic;
use crate::frontend::attributes::{OGDSL_ATTRIBUTES, list_conditional_attributes};
use crate::frontend::shadowing::Shadowing;
use crate::frontend::tokens::{find_operator_attribute, format_path, get_first_span};

/// Reports each such attribute among the `items` of a module.
pub(crate) fn find_misplaced_attributes(items: &[Item], shadowing: &Shadowing) -> Vec<Diagnostic> {
    let mut search = Search { diagnostics: Vec::new() };
    for item in items {
        match item {
            Item::Fn(function) if function.attrs.iter().any(is_op) => {
                function.attrs.iter().filter(|attribute| !is_op(attribute)).for_each(|it| search.visit_attribute(it));
                search.visit_block(&function.block);
            }
            Item::Macro(syn::ItemMacro { mac, .. }) => {
                let writes_operator = shadowing.macros.get(&format_path(&mac.path)) == Some(&true);
                let span =
                    find_operator_attribute(mac.tokens.clone()).or(writes_operator.then(|| get_first_span(&mac.path)));
                search.diagnostics.extend(span.map(|span| {
                    Diagnostic::new(span, "an operator that a macro writes is not supported")
                        .with_hint("write the function in full, and share its code through a helper function")
                }));
            }
            _ => search.visit_item(item),
        }
    }
    search.diagnostics
}

struct Search {
    diagnostics: Vec<Diagnostic>,
}

impl Search {
    fn check_meta(&mut self, meta: &Meta) {
        let name = format_path(meta.path());
        let resembles_op = || name == "operator" || strsim::osa_distance(&name.to_lowercase(), "op") <= 1;
        let error = |message: String| Diagnostic::new(get_first_span(meta.path()), message);
        if OGDSL_ATTRIBUTES.contains(&name.as_str()) {
            let hint =
                "write `#[op]` directly on a function of the module, and `#[attr]` or `#[dtypes]` on its parameters";
            self.diagnostics.push(error("this attribute has no effect here".into()).with_hint(hint));
        } else if name.starts_with("ogdsl::") || resembles_op() {
            self.diagnostics
                .push(error(format!("ogdsl has no attribute `{name}` for this item")).with_hint("write `#[op]`"));
        }
        list_conditional_attributes(meta).iter().for_each(|inner| self.check_meta(inner));
    }
}

impl Visit<'_> for Search {
    fn visit_attribute(&mut self, attribute: &Attribute) {
        if !attribute.path().is_ident("doc") {
            self.check_meta(&attribute.meta);
        }
    }

    // A nested `#[ogdsl::ops]` module is checked separately.
    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if module.attrs.iter().all(|attribute| attribute.path().segments.last().is_none_or(|it| it.ident != "ops")) {
            syn::visit::visit_item_mod(self, module);
        }
    }
}
