//! Name resolution. `ogdsl gen` sees one module and no crates, so outside that module it knows only a few names.

use std::rc::Rc;

use syn::Item;
use syn::ext::IdentExt;

use super::symbols::{Scope, TypeEntry};
use crate::diagnostic::Diagnostic;
use crate::ir::constants;
use crate::ir::hir::{Generic, Origin, Type};
use crate::types::{Constant, Scalar};

/// The modules of other crates that an operator can use, each with its names other than scalar types and constants. The
/// first entry holds the names that need no import, to which the macro adds the prelude.
const KNOWN_MODULES: [(&str, &[&str]); 9] = [
    ("", &["std", "core", "ogdsl", "half", "num_complex", "Option", "Some", "None"]),
    ("std", &["cmp", "mem", "primitive"]),
    ("cmp", &["max", "min"]),
    ("mem", &["swap"]),
    ("Option", &["Some", "None"]),
    ("num_complex", &["Complex"]),
    ("half", &[]),
    ("ogdsl", &["prelude"]),
    (
        "prelude",
        &[
            "erf",
            "erfc",
            "rsqrt",
            "sigmoid",
            "log_sigmoid",
            "softplus",
            "relu",
            "maximum",
            "minimum",
            "Lane",
            "Number",
            "Integer",
        ],
    ),
];

/// The longest chain of imports that is followed. The limit also ends a cycle.
const MAX_IMPORT_CHAIN: usize = 4;

/// What a path refers to. Resolution yields a [`TypeName`] for `T`, which type lowering then replaces with a [`Type`].
#[derive(Clone)]
pub(crate) enum Resolution<T = Type> {
    /// A function, `const` or `static` of that scope.
    Item(Scope, String),
    Type(T),
    /// `Type::name`, which may not exist.
    Member(T, String),
    Constant(Constant),
    /// One of the names in [`KNOWN_MODULES`], or `consts`.
    Known(&'static str),
    /// The user's module.
    Module(Scope),
    /// A module such as `std::f32`, whose name also refers to the type.
    PrimitiveModule(Scalar),
    /// A name that is defined where the compiler cannot see it.
    External,
    /// An item whose definition has this error.
    Invalid(Diagnostic),
}

/// A type whose definition has not been read yet.
#[derive(Clone)]
pub(crate) enum TypeName {
    Scalar(Scalar),
    Generic(Rc<Generic>),
    /// An enum or an alias of that scope.
    Item(Scope, String),
}

type Lookup = Option<Resolution<TypeName>>;

/// Rust keeps the names of types and modules separate from those of values.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Namespace {
    Types,
    Values,
}

impl Scope {
    pub fn resolve_path(&self, path: &syn::Path, namespace: Namespace, generics: &[Rc<Generic>]) -> Lookup {
        let segments: Vec<_> = path.segments.iter().map(|segment| segment.ident.unraw().to_string()).collect();
        let resolution = walk_path(&segments, namespace, MAX_IMPORT_CHAIN, |first, namespace| {
            match generics.iter().find(|generic| namespace == Namespace::Types && generic.name == first) {
                _ if path.leading_colon.is_some() => find_known("", first),
                Some(generic) => Some(Resolution::Type(TypeName::Generic(generic.clone()))),
                None => self.find_visible(first, namespace, MAX_IMPORT_CHAIN),
            }
        })?;
        Some(match resolution {
            Resolution::PrimitiveModule(scalar) => Resolution::Type(TypeName::Scalar(scalar)),
            other => other,
        })
    }

    /// Whether this scope itself defines or imports a value with this `name`.
    pub fn has_value(&self, name: &str) -> bool {
        self.find_declared(name, Namespace::Values, MAX_IMPORT_CHAIN).is_some()
    }

    /// Whether a glob of this scope itself imports names that the compiler cannot list.
    pub fn imports_unknown_names(&self) -> bool {
        let mut sources = self.globs().iter().map(|glob| self.follow_import(glob, Namespace::Types, MAX_IMPORT_CHAIN));
        sources.any(|source| matches!(source, Resolution::External | Resolution::Invalid(_)))
    }

    /// Looks up `name` here and in the enclosing scopes. `budget` is the number of imports that may still be followed.
    fn find_visible(&self, name: &str, namespace: Namespace, budget: usize) -> Lookup {
        match name {
            "self" => self.iter_ancestors().last().cloned().map(Resolution::Module),
            "Self" => self.find_visible(self.get_self_type()?, namespace, budget),
            "super" | "crate" => Some(Resolution::External),
            _ => self
                .iter_ancestors()
                .find_map(|scope| scope.find_declared(name, namespace, budget))
                .or_else(|| find_known("", name)),
        }
    }

    /// Looks up `name` in this scope only, with Rust's precedence: definitions, then imports by name, then globs.
    fn find_declared(&self, name: &str, namespace: Namespace, budget: usize) -> Lookup {
        if let Some(definition) = self.find_definition(name, namespace) {
            return Some(definition);
        }
        // `use half::{self}` does not change what the name refers to.
        if let Some(path) = self.get_import(name).filter(|path| path[..] != [name]) {
            return Some(self.follow_import(path, namespace, budget));
        }
        let is_module_value = namespace == Namespace::Values && self.iter_ancestors().count() == 1;
        if is_module_value && self.context().shadowing.generated_values.contains(name) {
            return Some(Resolution::External);
        }
        // Globs are not searched for the first segment of an import, because that import may be the glob itself.
        self.globs().iter().filter(|_| budget == MAX_IMPORT_CHAIN).find_map(|glob| {
            match find_member(self.follow_import(glob, Namespace::Types, budget), name, namespace, 0)? {
                Resolution::Member(TypeName::Item(scope, owner), _) if !scope.has_variant(&owner, name) => None,
                Resolution::Member(TypeName::Scalar(ty), _) => {
                    constants::get_associated(ty, name).map(Resolution::Constant)
                }
                Resolution::External | Resolution::Invalid(_) => None,
                resolution => Some(resolution),
            }
        })
    }

    fn find_definition(&self, name: &str, namespace: Namespace) -> Lookup {
        if namespace == Namespace::Values && self.get_value_entry(name).is_some() {
            return Some(Resolution::Item(self.clone(), name.to_owned()));
        }
        let entry = self.get_type_entry(name)?;
        // The name of a tuple struct or a unit struct is also a value.
        let is_constructor =
            matches!(entry.get_item(), Item::Struct(it) if !matches!(it.fields, syn::Fields::Named(_)));
        let (message, hint) = match entry.get_item() {
            _ if namespace == Namespace::Values && !is_constructor => return None,
            Item::Enum(_) | Item::Type(_) => {
                return Some(Resolution::Type(TypeName::Item(self.clone(), name.to_owned())));
            }
            Item::Mod(_) => {
                ("an operator cannot use the items of an inner module", "move them into the operator's module")
            }
            Item::Trait(_) => ("an operator cannot use a trait of its module", "use a free function"),
            _ => ("a struct is not supported in an operator", "use a tuple"),
        };
        Some(Resolution::Invalid(Diagnostic::new(entry.get_name_span(), message).with_hint(hint)))
    }

    fn has_variant(&self, enum_name: &str, variant: &str) -> bool {
        matches!(self.get_type_entry(enum_name).map(TypeEntry::get_item), Some(Item::Enum(definition))
            if definition.variants.iter().any(|it| it.ident.unraw() == variant))
    }

    fn follow_import(&self, path: &[String], namespace: Namespace, budget: usize) -> Resolution<TypeName> {
        let follow =
            |budget| walk_path(path, namespace, budget, |first, namespace| self.find_visible(first, namespace, budget));
        budget.checked_sub(1).and_then(follow).unwrap_or(Resolution::External)
    }
}

/// Resolves `path` segment by segment. Only the last segment is looked up in `namespace`.
fn walk_path(
    path: &[String],
    namespace: Namespace,
    budget: usize,
    find_first: impl FnOnce(&str, Namespace) -> Lookup,
) -> Lookup {
    let mut segments =
        (1..).zip(path).map(|(count, name)| (name, if count == path.len() { namespace } else { Namespace::Types }));
    let first = segments.next().and_then(|(name, namespace)| find_first(name, namespace))?;
    segments.try_fold(first, |parent, (name, namespace)| find_member(parent, name, namespace, budget))
}

fn find_member(parent: Resolution<TypeName>, name: &str, namespace: Namespace, budget: usize) -> Lookup {
    match parent {
        Resolution::Module(scope) => scope.find_declared(name, namespace, budget),
        Resolution::Known(module) => find_known(module, name),
        Resolution::PrimitiveModule(Scalar::F32) if name == "consts" => Some(Resolution::Known("consts")),
        Resolution::PrimitiveModule(scalar) => Some(Resolution::Member(TypeName::Scalar(scalar), name.to_owned())),
        Resolution::Type(ty) => Some(Resolution::Member(ty, name.to_owned())),
        Resolution::External | Resolution::Invalid(_) => Some(parent),
        Resolution::Item(..) | Resolution::Member(..) | Resolution::Constant(_) => None,
    }
}

/// Looks up `name` in a `module` of another crate.
fn find_known(module: &str, name: &str) -> Lookup {
    match module {
        "core" => find_known("std", name),
        "consts" => constants::get_mathematical(name).map(Resolution::Constant),
        "Complex" => Some(Resolution::Member(TypeName::Scalar(Scalar::Complex), name.to_owned())),
        _ if let Ok(scalar) = name.parse() => match (Origin::from_scalar(scalar), module) {
            (Origin::Primitive, "std") => Some(Resolution::PrimitiveModule(scalar)),
            (Origin::Primitive, "" | "primitive")
            | (Origin::Half, "" | "prelude" | "half")
            | (Origin::NumComplex, "" | "prelude" | "num_complex") => Some(Resolution::Type(TypeName::Scalar(scalar))),
            _ => None,
        },
        _ => {
            let (_, names) = KNOWN_MODULES.iter().find(|(known, _)| *known == module)?;
            let listed = names.iter().find(|known| **known == name).map(|known| Resolution::Known(known));
            listed.or_else(|| if module.is_empty() { find_known("prelude", name) } else { None })
        }
    }
}
