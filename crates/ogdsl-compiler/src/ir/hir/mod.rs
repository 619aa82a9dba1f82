//! The high-level IR: a checked function, with its names resolved, its types inferred and its syntactic sugar removed.

mod build;
mod types;

use std::rc::Rc;

use oxc_index::IndexVec;
use proc_macro2::Span;

pub(crate) use self::types::{Bound, Enum, Generic, Origin, Type};
use super::intrinsic::Intrinsic;
use crate::types::Constant;

define_id!(
    /// A local variable or a temporary of a function.
    pub(crate) LocalId, "local"
);
define_id!(
    /// A closure of a function.
    pub(crate) ClosureId, "closure"
);
define_id!(
    /// A type parameter of a function.
    pub(crate) GenericId, "generic"
);
define_id!(
    /// An inference variable of a function.
    pub(crate) TypeVariableId, "?"
);

#[derive(Debug)]
pub(crate) struct Signature {
    pub generics: Vec<Rc<Generic>>,
    pub parameters: Vec<Type>,
    pub result: Type,
}

/// A function, or a `const` as a function of no parameters.
#[derive(Debug)]
pub(crate) struct Function {
    pub name: String,
    /// Its module in the maths library, or `None` for the user's code.
    pub library: Option<&'static str>,
    pub is_cold: bool,
    pub is_const: bool,
    pub signature: Signature,
    pub parameters: Vec<Pattern>,
    pub body: Expr,
    pub closures: IndexVec<ClosureId, Closure>,
    /// The name of each local variable.
    pub locals: IndexVec<LocalId, String>,
    /// The inferred type of each variable, which may contain other variables.
    pub variables: IndexVec<TypeVariableId, Type>,
    /// The generics that it, or a function that it calls, negates.
    pub negated_generics: Vec<GenericId>,
    /// The nesting depth of its deepest expression, including the functions that it calls.
    pub depth: usize,
}

/// Its variables are among the locals of its function.
#[derive(Debug)]
pub(crate) struct Closure {
    /// Matches the tuple of its captures, followed by its arguments.
    pub parameters: Pattern,
    /// The types of its arguments.
    pub types: Vec<Type>,
    pub body: Expr,
    /// As [`Function::depth`].
    pub depth: usize,
}

#[derive(Debug)]
pub(crate) struct Expr {
    pub span: Span,
    pub ty: Type,
    pub kind: ExprKind,
}

#[derive(Debug)]
pub(crate) enum ExprKind {
    /// An integer literal, whose type is inferred.
    Integer(i64),
    Constant(Constant),
    /// `T::NAME`.
    Associated(Type, String),
    Read(PlaceExpr),
    Borrow(PlaceExpr),
    Assign(PlaceExpr, Box<Expr>),
    /// A tuple or an array.
    Sequence(Vec<Expr>),
    Repeat(Box<Expr>, usize),
    Project(Box<Expr>, Projection),
    Optional(Option<Box<Expr>>),
    Cast(Box<Expr>),
    /// An operator or method of a scalar type, under the maths library's name for it.
    Method {
        on: Type,
        name: Rc<str>,
        args: Vec<Expr>,
    },
    /// A function of the maths library's `vector` module.
    Intrinsic(Intrinsic, Vec<Expr>),
    Call {
        function: Rc<Function>,
        generics: IndexVec<GenericId, Type>,
        args: Vec<Expr>,
    },
    /// Calls one of the function's closures, whose value is the first argument.
    CallClosure(ClosureId, Vec<Expr>),
    If(Box<[Expr; 3]>),
    /// `let PATTERN = value` as a condition: assigns the bindings, and evaluates to whether the value matches.
    Matches(Box<Expr>, Pattern),
    /// The arms cover every value.
    Match(Box<Expr>, Vec<Arm>),
    Let(Pattern, Option<Box<Expr>>),
    /// Its value is that of the last expression.
    Block(Vec<Expr>),
    /// Evaluates a body for each item of an array, and yields the array of the results.
    ForEach(Pattern, Box<[Expr; 2]>),
    /// The array of the integers from a start to an end, which may be included.
    Range(Box<[Expr; 2]>, bool),
    /// A method of an iterator, with the iterator as the first argument.
    IteratorAdapter(Adapter, Vec<Expr>),
    Return(Box<Expr>),
}

/// A local variable or the target of the reference in it, followed by field and index projections.
#[derive(Debug)]
pub(crate) struct PlaceExpr {
    pub local: LocalId,
    pub is_dereferenced: bool,
    pub path: Vec<Projection>,
}

impl PlaceExpr {
    pub fn from_local(local: LocalId) -> Self {
        Self { local, is_dereferenced: false, path: Vec::new() }
    }

    pub fn from_reference(reference: LocalId) -> Self {
        Self { is_dereferenced: true, ..Self::from_local(reference) }
    }
}

#[derive(Debug)]
pub(crate) enum Projection {
    Field(usize),
    Index(Box<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Adapter {
    Rev,
    Enumerate,
    Count,
    Zip,
    Skip,
    Take,
    StepBy,
}

#[derive(Debug)]
pub(crate) struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Expr,
}

#[derive(Clone, Debug)]
pub(crate) enum Pattern {
    Wildcard,
    Binding(LocalId),
    /// `name @ pattern`.
    BindingAt(LocalId, Box<Pattern>),
    /// The parts of a tuple, an array or a complex number.
    Sequence(Vec<Pattern>),
    Optional(Option<Box<Pattern>>),
    /// Integers, bools and variants from the first value to the second, both included.
    IntegerRange(i64, i64),
    /// Floats from the first value to the second, both included.
    FloatRange(f32, f32),
    Or(Vec<Pattern>),
}

impl Pattern {
    /// Whether there is a `|` at any depth.
    pub fn has_alternatives(&self) -> bool {
        match self {
            Self::Or(_) => true,
            Self::BindingAt(_, inner) | Self::Optional(Some(inner)) => inner.has_alternatives(),
            Self::Sequence(parts) => parts.iter().any(Self::has_alternatives),
            Self::Wildcard
            | Self::Binding(_)
            | Self::Optional(None)
            | Self::IntegerRange(..)
            | Self::FloatRange(..) => false,
        }
    }
}
