//! The types of the HIR.

use std::fmt;
use std::rc::Rc;

use itertools::Itertools;

use super::{ClosureId, GenericId, TypeVariableId};
use crate::types::{Scalar, TypeClass};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Type {
    Scalar(Scalar),
    Enum(Rc<Enum>),
    Tuple(Rc<[Type]>),
    Array(Rc<Type>, usize),
    Option(Rc<Type>),
    MutRef(Rc<Type>),
    /// `&T`. Its target is immutable while it lives, so it is represented as a copy of the target.
    SharedRef(Rc<Type>),
    /// `[T]`: an array whose length is known only once calls are inlined.
    Slice(Rc<Type>),
    /// Closures have no side effects, so an iterator is represented as the array of its items.
    Iterator(Rc<Type>),
    Closure(ClosureId),
    Generic(Rc<Generic>),
    /// A type that is still to be inferred.
    Variable(TypeVariableId),
}

impl Type {
    pub const BOOL: Self = Self::Scalar(Scalar::Bool);
    pub const F32: Self = Self::Scalar(Scalar::F32);
    pub const COMPLEX: Self = Self::Scalar(Scalar::Complex);
    pub const USIZE: Self = Self::Scalar(Scalar::Usize);

    pub fn new_unit() -> Self {
        Self::Tuple(Rc::new([]))
    }

    /// Whether this is one of the 16-bit floats of the `half` crate.
    pub fn is_half(&self) -> bool {
        matches!(self, Self::Scalar(scalar) if Origin::from_scalar(*scalar) == Origin::Half)
    }

    /// The types directly inside this one.
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Tuple(parts) => parts,
            Self::Array(inner, _)
            | Self::Option(inner)
            | Self::MutRef(inner)
            | Self::SharedRef(inner)
            | Self::Slice(inner)
            | Self::Iterator(inner) => std::slice::from_ref(inner),
            Self::Scalar(_) | Self::Enum(_) | Self::Closure(_) | Self::Generic(_) | Self::Variable(_) => &[],
        }
    }

    /// Replaces each generic and each type variable in this type with the result of `leaf`.
    pub fn substitute_leaves(&self, leaf: &impl Fn(&Self) -> Self) -> Self {
        match self {
            Self::Tuple(parts) => Self::Tuple(parts.iter().map(|part| part.substitute_leaves(leaf)).collect()),
            Self::Array(element, length) => Self::Array(Rc::new(element.substitute_leaves(leaf)), *length),
            Self::Option(inner) => Self::Option(Rc::new(inner.substitute_leaves(leaf))),
            Self::MutRef(inner) => Self::MutRef(Rc::new(inner.substitute_leaves(leaf))),
            Self::SharedRef(inner) => Self::SharedRef(Rc::new(inner.substitute_leaves(leaf))),
            Self::Slice(inner) => Self::Slice(Rc::new(inner.substitute_leaves(leaf))),
            Self::Iterator(inner) => Self::Iterator(Rc::new(inner.substitute_leaves(leaf))),
            Self::Generic(_) | Self::Variable(_) => leaf(self),
            Self::Scalar(_) | Self::Enum(_) | Self::Closure(_) => self.clone(),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => write!(f, "{scalar}"),
            Self::Enum(definition) => f.write_str(&definition.name),
            Self::Tuple(parts) => write!(f, "({})", parts.iter().join(", ")),
            Self::Array(element, length) => write!(f, "[{element}; {length}]"),
            Self::Option(inner) => write!(f, "Option<{inner}>"),
            Self::MutRef(inner) => write!(f, "&mut {inner}"),
            Self::SharedRef(inner) => write!(f, "&{inner}"),
            Self::Slice(element) => write!(f, "[{element}]"),
            Self::Iterator(item) => write!(f, "impl Iterator<Item = {item}>"),
            Self::Closure(_) => f.write_str("{closure}"),
            Self::Generic(generic) => f.write_str(&generic.name),
            Self::Variable(_) => f.write_str("_"),
        }
    }
}

/// A fieldless enum. Its values are computed as `i32` discriminants.
#[derive(Debug)]
pub(crate) struct Enum {
    pub name: String,
    pub variants: Vec<(String, i32)>,
    pub derives_eq: bool,
}

/// Two definitions are two types, even if they look alike.
impl PartialEq for Enum {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Enum {
    pub fn get_discriminant(&self, variant: &str) -> Option<i32> {
        self.variants.iter().find(|(name, _)| name == variant).map(|&(_, value)| value)
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct Generic {
    pub name: String,
    pub id: GenericId,
    pub bound: Bound,
}

/// The prelude's traits, each of which implies those before it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Eq, Ord, strum::Display, strum::EnumString)]
pub(crate) enum Bound {
    Lane,
    Number,
    Integer,
}

impl Bound {
    pub fn from_scalar(scalar: Scalar) -> Option<Self> {
        let bound = match scalar.get_description().class {
            TypeClass::Bool => Self::Lane,
            TypeClass::Float => Self::Number,
            TypeClass::Integer(_) => Self::Integer,
            TypeClass::Complex => return None,
        };
        (scalar.is_storage() && Origin::from_scalar(scalar) == Origin::Primitive).then_some(bound)
    }
}

/// Where Rust's definition of a scalar type comes from, which decides its paths, its methods and whether `as` applies.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    Primitive,
    /// The `half` crate.
    Half,
    /// The `num-complex` crate.
    NumComplex,
}

impl Origin {
    pub fn from_scalar(scalar: Scalar) -> Self {
        use Scalar::*;
        match scalar {
            F32 | Bool | I8 | U8 | I16 | I32 | U32 | I64 | Usize => Self::Primitive,
            F16 | Bf16 => Self::Half,
            Complex => Self::NumComplex,
        }
    }
}
