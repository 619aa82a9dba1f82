//! Checks items on demand, and stores the results in the symbol table.

use std::rc::Rc;

use proc_macro2::Span;

use super::{CheckResult, check_function};
use crate::diagnostic::Diagnostic;
use crate::frontend::library::Library;
use crate::frontend::signature::lower_signature;
use crate::frontend::symbols::Scope;
use crate::ir::hir::{Function, Signature, Type};
use crate::limits;
use crate::types::Scalar;

/// The HIR of the function or `const` that `scope` defines under `name`, for a use of it at `span`.
pub(crate) fn get_function(scope: &Scope, name: &str, span: Span, library: &Library) -> CheckResult<Rc<Function>> {
    let (entry, context) = (scope.get_value_entry(name).expect("name resolution has found the item"), scope.context());
    let check = || {
        let scope = name.split_once("::").map_or_else(|| scope.clone(), |(self_type, _)| scope.enter_impl(self_type));
        let checked =
            context.with_depth(span, limits::CALL_LEVELS, || check_function(entry.get_item(), &scope, library));
        checked.map_err(|error| context.report_error(error))?.map(Rc::new)
    };
    entry.get_or_check(check).unwrap_or_else(|| {
        let error = Diagnostic::new(span, format!("`{name}` is recursive, and a kernel has no stack"));
        Err(context.report_error(error.with_hint("write a `for` loop over a constant range")))
    })
}

impl Library {
    /// The HIR of `module::name`.
    pub(crate) fn get_function(&self, module: &str, name: &str) -> Option<Rc<Function>> {
        let scope = self.get_module(module).filter(|scope| scope.get_value_entry(name).is_some())?;
        get_function(scope, name, Span::call_site(), self).ok()
    }

    /// The signature of the public function `name` in the module of the type `on`, in terms of that type.
    pub(super) fn get_method_signature(&self, on: Scalar, name: &str) -> Option<Signature> {
        let module = on.get_description().library_module;
        let scope = self.get_module(module)?;
        let Some(syn::Item::Fn(function @ syn::ItemFn { vis: syn::Visibility::Public(_), .. })) =
            scope.get_value_item(name)
        else {
            return None;
        };
        let mut signature = lower_signature(&function.sig, scope).ok()?;
        let placeholder = match module {
            "narrow" => {
                // The last two parameters are the type's bounds.
                signature.parameters.truncate(signature.parameters.len() - 2);
                Scalar::I32
            }
            "int64" => Scalar::I64,
            _ => on,
        };
        for ty in signature.parameters.iter_mut().chain([&mut signature.result]) {
            if *ty == Type::Scalar(placeholder) {
                *ty = Type::Scalar(on);
            }
        }
        Some(signature)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frontend::library::LIBRARY_INDEX;

    #[test]
    fn every_item_of_the_library_is_in_the_language() {
        let library = Library::default();
        for (module, items) in LIBRARY_INDEX {
            for (name, _) in *items {
                assert!(library.get_function(module, name).is_some(), "{module}::{name}");
            }
        }
    }

    #[test]
    fn functions_are_checked_once_and_only_when_used() {
        let source = "fn f<A: Number, B: Number>(a: A, b: B) -> B { g(b) } fn g<T: Number>(x: T) -> T { -x } \
                      fn unused() { loop {} }";
        let (scope, library) =
            (Scope::for_module(&syn::parse_file(source).unwrap().items, Default::default()), Library::default());
        let [first, second] = ["f"; 2].map(|name| get_function(&scope, name, Span::call_site(), &library).unwrap());
        assert!(Rc::ptr_eq(&first, &second));
        assert_eq!(first.negated_generics, [first.signature.generics[1].id]);
        assert_eq!(scope.iter_checked_functions().count(), 2);
        assert!(scope.context().diagnostics.borrow().is_empty());
    }

    #[test]
    fn a_shared_module_has_signatures_in_terms_of_each_type() {
        let signature = Library::default().get_method_signature(Scalar::U8, "saturating_add").unwrap();
        assert_eq!(
            (signature.parameters, signature.result),
            (vec![Type::Scalar(Scalar::U8); 2], Type::Scalar(Scalar::U8))
        );
    }
}
