//! The symbol table: the items and imports of a module or a block.
//!
//! It holds only data. Each entry has a slot that the checker fills when the item is first used, so a module may contain
//! any other Rust beside its operators.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::rc::Rc;

use indexmap::IndexSet;
use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::visit::Visit;
use syn::{Ident, ImplItem, Item, UseTree, parse_quote, parse_quote_spanned};

use super::attributes::{check_attributes_in, check_item_attributes};
use super::context::{ModuleContext, Reported};
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::hir::{Function, Type};
use crate::limits;

/// The first segment of an import whose source is unknown. It is a keyword, so it resolves to nothing.
const UNKNOWN_ROOT: &str = "use";

/// A shared handle to the symbols of one module, block or `impl`.
#[derive(Clone)]
pub(crate) struct Scope(Rc<Symbols>);

#[derive(Default)]
struct Symbols {
    parent: Option<Scope>,
    /// Functions, `const`s and `static`s. The key of an `impl`'s member is `Type::name`.
    values: HashMap<String, ValueEntry>,
    types: HashMap<String, TypeEntry>,
    imports: HashMap<String, Vec<String>>,
    globs: IndexSet<Vec<String>>,
    /// The name of the type that `Self` refers to, in the scope of an `impl`.
    self_type: Option<String>,
    context: Rc<ModuleContext>,
}

pub(crate) type ValueEntry = Entry<Result<Rc<Function>, Reported>>;
pub(crate) type TypeEntry = Entry<Result<Type>>;

/// An item, and the slot for the result of checking it.
pub(crate) struct Entry<T> {
    /// The text of an item of the maths library, which is parsed on first use.
    source: &'static str,
    item: OnceCell<Item>,
    is_started: Cell<bool>,
    checked: OnceCell<T>,
}

impl<T: Clone> Entry<T> {
    fn new(source: &'static str, item: OnceCell<Item>) -> Self {
        Self { source, item, is_started: Cell::new(false), checked: OnceCell::new() }
    }

    pub fn get_item(&self) -> &Item {
        self.item.get_or_init(|| syn::parse_str(self.source).expect("the build script has parsed the maths library"))
    }

    pub fn get_name_span(&self) -> Span {
        get_item_header(self.get_item()).expect("only named items have entries").0.span()
    }

    /// The result of `check`, which runs at most once. Returns `None` if `check` is still running, which means a cycle.
    pub fn get_or_check(&self, check: impl FnOnce() -> T) -> Option<T> {
        if self.is_started.replace(true) {
            return self.checked.get().cloned();
        }
        Some(self.checked.get_or_init(check).clone())
    }
}

impl Symbols {
    fn add_item(&mut self, item: &Item) {
        let unknown_path = || vec![UNKNOWN_ROOT.to_owned()];
        match item {
            // An import that a `cfg` may remove has an unknown meaning.
            Item::Use(import) if check_item_attributes(item).is_err() => self.add_imports(&import.tree, unknown_path()),
            Item::Use(import) => self.add_imports(&import.tree, Vec::new()),
            Item::Impl(block @ syn::ItemImpl { trait_: None, .. }) => {
                let syn::Type::Path(self_type) = &*block.self_ty else { return };
                let Some(self_type) = self_type.path.get_ident() else { return };
                for member in block.items.iter().filter_map(|member| convert_impl_member(member, &block.attrs)) {
                    self.define_item(&format!("{}::", self_type.unraw()), member);
                }
            }
            // Like a glob from outside the module, a macro may define any name.
            Item::Macro(syn::ItemMacro { ident: None, .. }) => self.globs.extend([unknown_path()]),
            Item::ExternCrate(syn::ItemExternCrate { ident, rename: Some((_, alias)), .. }) => {
                self.imports.insert(alias.unraw().to_string(), vec![ident.unraw().to_string()]);
            }
            Item::ForeignMod(block) => {
                for foreign in &block.items {
                    if let syn::ForeignItem::Fn(syn::ForeignItemFn { sig: syn::Signature { ident, .. }, .. })
                    | syn::ForeignItem::Static(syn::ForeignItemStatic { ident, .. }) = foreign
                    {
                        self.imports.insert(ident.unraw().to_string(), unknown_path());
                    }
                }
            }
            _ if get_item_header(item).is_some() => self.define_item("", item.clone()),
            _ => {}
        }
    }

    fn define_item(&mut self, prefix: &str, item: Item) {
        let (ident, attributes) = get_item_header(&item).expect("the item has a name");
        let (name, span) = (format!("{prefix}{}", ident.unraw()), ident.span());
        // Items under `cfg` may share a name. Using one of them is an error.
        let may_repeat = name == "_"
            || check_attributes_in(|checker| attributes.iter().for_each(|it| checker.visit_attribute(it))).is_err();
        let earlier = match item {
            Item::Fn(_) | Item::Const(_) | Item::Static(_) => {
                self.values.insert(name.clone(), Entry::new("", item.into())).map(|entry| entry.get_name_span())
            }
            _ => self.types.insert(name.clone(), Entry::new("", item.into())).map(|entry| entry.get_name_span()),
        };
        if let Some(earlier) = earlier.filter(|_| !may_repeat) {
            let error = Diagnostic::new(span, format!("the name `{name}` is defined more than once"));
            self.context.report_error(error.with_other(earlier));
        }
    }

    fn add_imports(&mut self, tree: &UseTree, mut path: Vec<String>) {
        let (ident, alias) = match tree {
            UseTree::Path(segment) => {
                path.push(segment.ident.unraw().to_string());
                return self.add_imports(&segment.tree, path);
            }
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.add_imports(tree, path.clone())),
            UseTree::Glob(_) if self.globs.len() < limits::GLOBS => return self.globs.extend([path]),
            UseTree::Glob(glob) => {
                let message = format!("more than {} imports end in `*`", limits::GLOBS);
                self.context.report_error(Diagnostic::new(glob.star_token.span, message));
                return;
            }
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.unraw().to_string())),
        };
        if ident != "self" {
            path.push(ident.unraw().to_string());
        }
        if let Some(name) = alias.or_else(|| path.last().cloned()) {
            self.imports.insert(name, path);
        }
    }

    fn into_scope<'a>(mut self, items: impl IntoIterator<Item = &'a Item>) -> Scope {
        items.into_iter().for_each(|item| self.add_item(item));
        Scope(Rc::new(self))
    }
}

/// The name and the attributes of an item that a path can name.
pub(crate) fn get_item_header(item: &Item) -> Option<(&Ident, &[syn::Attribute])> {
    match item {
        Item::Fn(syn::ItemFn { sig: syn::Signature { ident, .. }, attrs, .. })
        | Item::Const(syn::ItemConst { ident, attrs, .. })
        | Item::Static(syn::ItemStatic { ident, attrs, .. })
        | Item::Enum(syn::ItemEnum { ident, attrs, .. })
        | Item::Struct(syn::ItemStruct { ident, attrs, .. })
        | Item::Union(syn::ItemUnion { ident, attrs, .. })
        | Item::Trait(syn::ItemTrait { ident, attrs, .. })
        | Item::Type(syn::ItemType { ident, attrs, .. })
        | Item::Mod(syn::ItemMod { ident, attrs, .. }) => Some((ident, attrs)),
        _ => None,
    }
}

/// Converts a `member` of an `impl` with the attributes `outer` to a free item, in which `self` is an ordinary parameter.
fn convert_impl_member(member: &ImplItem, outer: &[syn::Attribute]) -> Option<Item> {
    match member {
        ImplItem::Const(constant) => Some(parse_quote!(#(#outer)* #constant)),
        ImplItem::Fn(syn::ImplItemFn { attrs, vis, sig, block, .. }) => {
            let mut sig = sig.clone();
            if let Some(syn::Receiver { mutability, self_token, kind, .. }) = sig.receiver() {
                let ty = match kind {
                    syn::ReceiverKind::Value => parse_quote_spanned!(self_token.span=> Self),
                    syn::ReceiverKind::Reference(and, lifetime, mutability) => {
                        parse_quote_spanned!(self_token.span=> #and #lifetime #mutability Self)
                    }
                    syn::ReceiverKind::Typed(_, ty) => ty.clone(),
                    _ => return None,
                };
                let (mutability, ident) = (*mutability, Ident::from(*self_token));
                let name = syn::PatIdent { attrs: Vec::new(), by_ref: None, mutability, ident, subpat: None };
                let (pat, colon_token) = (Box::new(syn::Pat::Ident(name)), Default::default());
                sig.inputs[0] = syn::FnArg::Typed(syn::PatType { attrs: Vec::new(), pat, colon_token, ty });
            }
            let (attrs, block) = ([outer, attrs].concat(), Box::new(block.clone()));
            Some(Item::Fn(syn::ItemFn { attrs, vis: vis.clone(), modifiers: Default::default(), sig, block }))
        }
        _ => None,
    }
}

impl Scope {
    pub fn for_module(items: &[Item], context: ModuleContext) -> Self {
        Symbols { context: Rc::new(context), ..Symbols::default() }.into_scope(items)
    }

    /// The scope of the maths library's `module`, from the name and the text of each of its `items`.
    pub fn for_library(module: &'static str, items: &[(&str, &'static str)]) -> Self {
        let values = items.iter().map(|&(name, text)| (name.to_owned(), Entry::new(text, OnceCell::new()))).collect();
        let context = Rc::new(ModuleContext { library_module: Some(module), ..ModuleContext::default() });
        Symbols { values, context, ..Symbols::default() }.into_scope([])
    }

    /// The scope of a block with these `items` inside this scope.
    pub fn enter_block<'a>(&self, items: impl IntoIterator<Item = &'a Item>) -> Self {
        self.create_child().into_scope(items)
    }

    /// The scope of an `impl` of `self_type` inside this scope.
    pub fn enter_impl(&self, self_type: &str) -> Self {
        Symbols { self_type: Some(self_type.to_owned()), ..self.create_child() }.into_scope([])
    }

    fn create_child(&self) -> Symbols {
        Symbols { parent: Some(self.clone()), context: self.0.context.clone(), ..Symbols::default() }
    }

    pub fn context(&self) -> &ModuleContext {
        &self.0.context
    }

    /// This scope, then each enclosing one up to the module.
    pub fn iter_ancestors(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |scope| scope.0.parent.as_ref())
    }

    pub fn get_self_type(&self) -> Option<&str> {
        self.iter_ancestors().find_map(|scope| scope.0.self_type.as_deref())
    }

    /// The path of the `use` that imports `name`.
    pub fn get_import(&self, name: &str) -> Option<&[String]> {
        self.0.imports.get(name).map(Vec::as_slice)
    }

    /// The path of each `use ...::*`.
    pub fn globs(&self) -> &IndexSet<Vec<String>> {
        &self.0.globs
    }

    pub fn iter_value_names(&self) -> impl Iterator<Item = &str> {
        self.0.values.keys().map(String::as_str)
    }

    pub fn get_value_entry(&self, name: &str) -> Option<&ValueEntry> {
        self.0.values.get(name)
    }

    pub fn get_type_entry(&self, name: &str) -> Option<&TypeEntry> {
        self.0.types.get(name)
    }

    /// The function, `const` or `static` with this `name`.
    pub fn get_value_item(&self, name: &str) -> Option<&Item> {
        self.get_value_entry(name).map(Entry::get_item)
    }

    /// The functions that have been checked without errors so far.
    pub fn iter_checked_functions(&self) -> impl Iterator<Item = &Rc<Function>> {
        self.0.values.values().filter_map(|entry| entry.checked.get()?.as_ref().ok())
    }
}
