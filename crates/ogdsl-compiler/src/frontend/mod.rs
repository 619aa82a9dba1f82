//! The front end: from tokens to checked functions and operator definitions.
//!
//! Each module imports only the modules above it.
//!
//! | Module | Responsibility |
//! |---|---|
//! | `tokens`, `parse` | Token helpers, and parsing within the limits on nesting |
//! | `attributes`, `shadowing` | Rejecting the attributes, traits and macros that could change the meaning of the code |
//! | `discover` | Finding the `#[ogdsl::ops]` modules of a file |
//! | `context`, `symbols`, `library` | Data: diagnostics, the symbol table and the index of the maths library |
//! | `resolve` | Name resolution |
//! | `infer`, `types`, `signature` | Unification, and the lowering of type syntax |
//! | `check` | Type checking of function bodies, which produces the HIR and fills the symbol table |
//! | `operator` | The interface of each `#[op]` function |

mod attributes;
mod check;
mod context;
pub(crate) mod discover;
mod infer;
pub(crate) mod library;
pub(crate) mod operator;
mod parse;
mod resolve;
mod shadowing;
mod signature;
mod symbols;
mod tokens;
mod types;

use syn::ext::IdentExt;

pub use self::context::ExpansionInfo;
use self::context::ModuleContext;
use self::library::Library;
use self::operator::Definition;
pub use self::operator::options::strip_attributes;
pub use self::parse::with_module;
pub use self::shadowing::Shadowing;
use self::symbols::Scope;
pub use self::tokens::map_identifiers;
use crate::diagnostic::Diagnostic;

/// What the front end finds in one module.
pub(crate) struct Module {
    /// The operators that have no errors, in source order.
    pub definitions: Vec<Definition>,
    pub expansion: ExpansionInfo,
    pub diagnostics: Vec<Diagnostic>,
}

/// Checks the operators of a module, and the items that they use.
pub(crate) fn read_module(module: &syn::ItemMod, enclosing: Shadowing, library: &Library) -> Module {
    let items = module.content.as_ref().map_or(&[][..], |(_, items)| items);
    let context = ModuleContext { shadowing: enclosing.enter_module(items), ..ModuleContext::default() };
    let scope = Scope::for_module(items, context);
    let functions = items.iter().filter_map(|item| if let syn::Item::Fn(it) = item { Some(it) } else { None });
    let definitions = functions
        .filter(|function| function.attrs.iter().any(operator::options::is_op))
        .flat_map(|function| operator::read_definition(function, module.ident.unraw().to_string(), &scope, library))
        .collect();
    let negations = scope
        .iter_checked_functions()
        .flat_map(|function| function.negated_generics.iter().map(|generic| (function.name.clone(), generic.index())));
    let context = scope.context();
    let expansion = ExpansionInfo { negations: negations.collect(), ..context.expansion.take() };
    let misplaced = operator::misplaced::find_misplaced_attributes(items, &context.shadowing);
    Module { definitions, expansion, diagnostics: [context.diagnostics.take(), misplaced].concat() }
}
