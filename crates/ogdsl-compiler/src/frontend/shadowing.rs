//! Finds the definitions that can change the meaning of a name in an operator without being used by it: traits, macros,
//! and the constants of enclosing modules. The checker rejects a use of such a name rather than guess.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{ImplItem, Item, TraitItem};

use super::tokens::find_operator_attribute;
use crate::limits;

/// The names that some modules define in ways that the checker does not follow.
#[derive(Clone, Debug, Default)]
pub struct Shadowing {
    /// The methods of traits that may be implemented for a type of the language.
    pub(super) trait_methods: HashSet<String>,
    /// The `macro_rules` macros, each with whether it writes an `#[op]`.
    pub(super) macros: HashMap<String, bool>,
    /// The values that a macro may define when it is invoked as an item.
    pub(super) generated_values: HashSet<String>,
    /// The names of the `const` and `static` items. Only those of enclosing modules are recorded.
    pub(super) constants: HashSet<String>,
}

impl Shadowing {
    /// Analyzes the `items` of a module that encloses an `#[ogdsl::ops]` module, and adds the result to `self`.
    pub(super) fn add_enclosing_items(&mut self, items: &[Item]) {
        self.add_definitions(&collect_definitions(items));
        self.constants.extend(items.iter().filter_map(|item| match item {
            Item::Const(syn::ItemConst { ident, .. }) | Item::Static(syn::ItemStatic { ident, .. }) => {
                Some(ident.unraw().to_string())
            }
            _ => None,
        }));
    }

    /// Analyzes the `items` of an `#[ogdsl::ops]` module. `self` describes the modules that enclose it.
    pub(super) fn enter_module(mut self, items: &[Item]) -> Self {
        let definitions = collect_definitions(items);
        if !definitions.imports_from_crate {
            self.trait_methods.clear();
        }
        self.add_definitions(&definitions);
        let invocations = list_macro_invocations(items).collect_vec();
        if invocations.is_empty() {
            self.generated_values.clear();
        }
        for invocation in invocations {
            collect_defined_values(invocation.tokens.clone(), &mut self.generated_values);
            // A name that is a whole argument may become the name of an item.
            let tokens = invocation.tokens.clone().into_iter().collect_vec();
            for argument in
                tokens.split(|token| matches!(token, TokenTree::Punct(punct) if ",;".contains(punct.as_char())))
            {
                if let [TokenTree::Ident(name)] = argument {
                    self.generated_values.insert(name.unraw().to_string());
                }
            }
        }
        self
    }

    fn add_definitions(&mut self, definitions: &Definitions) {
        // A struct is not a type of the language, so a trait that is implemented only for structs shadows nothing.
        let is_for_struct = |block: &syn::ItemImpl| {
            let target = if let syn::Type::Reference(it) = &*block.self_ty { &*it.elem } else { &*block.self_ty };
            matches!(target, syn::Type::Path(ty) if definitions.structs.contains(&ty.path.segments[0].ident))
        };
        for definition in &definitions.traits {
            let blocks = definitions.impls.iter().filter(|(name, _)| name.ident == definition.ident).collect_vec();
            let is_in_macro =
                definitions.macros.iter().any(|it| it.mac.tokens.to_string().contains(&definition.ident.to_string()));
            if blocks.is_empty() || is_in_macro || !blocks.iter().all(|(_, block)| is_for_struct(block)) {
                self.trait_methods.extend(definition.items.iter().filter_map(|item| match item {
                    TraitItem::Fn(method) => Some(method.sig.ident.unraw().to_string()),
                    _ => None,
                }));
            }
        }
        // A trait with arguments, such as `Sum<Meters>`, may be std's own, which the orphan rule keeps from shadowing.
        for (_, block) in
            definitions.impls.iter().filter(|(name, block)| name.arguments.is_none() && !is_for_struct(block))
        {
            self.trait_methods.extend(block.items.iter().filter_map(|item| match item {
                ImplItem::Fn(method) => Some(method.sig.ident.unraw().to_string()),
                _ => None,
            }));
        }
        for definition in &definitions.macros {
            let Some(name) = &definition.ident else { continue };
            let writes_operator = find_operator_attribute(definition.mac.tokens.clone()).is_some();
            *self.macros.entry(name.unraw().to_string()).or_default() |= writes_operator;
            collect_defined_values(definition.mac.tokens.clone(), &mut self.generated_values);
        }
    }
}

/// The macros that are invoked directly among `items`.
pub(super) fn list_macro_invocations(items: &[Item]) -> impl Iterator<Item = &syn::Macro> {
    items.iter().filter_map(|item| match item {
        Item::Macro(syn::ItemMacro { ident: None, mac, .. }) => Some(mac),
        _ => None,
    })
}

/// Adds each identifier that follows `fn`, `const` or `static` in `tokens`, at any depth.
fn collect_defined_values(tokens: TokenStream, names: &mut HashSet<String>) {
    let mut follows_keyword = false;
    for token in tokens {
        match &token {
            TokenTree::Ident(name) if follows_keyword => names.extend([name.unraw().to_string()]),
            TokenTree::Group(group) => limits::with_sufficient_stack(|| collect_defined_values(group.stream(), names)),
            _ => {}
        }
        follows_keyword = matches!(&token, TokenTree::Ident(it) if it == "fn" || it == "const" || it == "static");
    }
}

/// The relevant items of a module, at any depth.
#[derive(Default)]
struct Definitions<'a> {
    structs: HashSet<&'a syn::Ident>,
    traits: Vec<&'a syn::ItemTrait>,
    /// Each trait implementation, with the last segment of the trait's path.
    impls: Vec<(&'a syn::PathSegment, &'a syn::ItemImpl)>,
    macros: Vec<&'a syn::ItemMacro>,
    /// Whether a `use` starts with `super` or `crate`, and so may import a trait of an enclosing module.
    imports_from_crate: bool,
}

fn collect_definitions(items: &[Item]) -> Definitions<'_> {
    let mut definitions = Definitions::default();
    items.iter().for_each(|item| definitions.visit_item(item));
    definitions
}

impl<'a> Visit<'a> for Definitions<'a> {
    fn visit_item(&mut self, item: &'a Item) {
        match item {
            Item::Struct(syn::ItemStruct { ident, .. }) | Item::Union(syn::ItemUnion { ident, .. }) => {
                self.structs.insert(ident);
            }
            Item::Trait(definition) => self.traits.push(definition),
            Item::Impl(block) if let Some((path, _)) = &block.trait_ => {
                self.impls.extend(path.segments.last().map(|name| (name, block)));
            }
            Item::Macro(definition) => self.macros.push(definition),
            // This is usually `#[cfg(test)] mod tests`, whose traits and macros no operator can see.
            Item::Mod(module) if module.attrs.iter().any(|attribute| attribute.path().is_ident("cfg")) => return,
            _ => {}
        }
        visit::visit_item(self, item);
    }

    fn visit_use_path(&mut self, path: &'a syn::UsePath) {
        self.imports_from_crate |= path.ident == "super" || path.ident == "crate";
    }
}
