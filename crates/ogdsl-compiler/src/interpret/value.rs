//! The interpreter's symbolic values, and the interface of the graph that holds their scalars.

use std::rc::Rc;

use proc_macro2::Span;

use crate::ir::hir::Function;
use crate::ir::intrinsic::Intrinsic;
use crate::types::{Constant, Scalar};

/// A graph under construction. Its errors are messages, to which the interpreter attaches the current expression's
/// span.
pub(crate) trait Domain {
    /// One scalar of the graph.
    type Item: Copy + PartialEq;

    fn get_type(&self, item: Self::Item) -> Scalar;
    fn add_constant(&mut self, constant: Constant) -> Self::Item;
    fn as_constant(&self, item: Self::Item) -> Option<Constant>;
    fn add_select(&mut self, condition: Self::Item, then: Self::Item, otherwise: Self::Item) -> Self::Item;
    fn add_cast(&mut self, item: Self::Item, to: Scalar) -> Result<Self::Item, String>;
    /// An operator or method of `on`, with one item for each of `results`.
    fn call_method(
        &mut self,
        on: Scalar,
        name: &str,
        args: &[Self::Item],
        results: &[Scalar],
    ) -> Result<Vec<Self::Item>, String>;
    /// Counts one evaluated expression against the limits.
    fn count_step(&mut self) -> Result<(), String>;

    /// A function of the maths library's `vector` module.
    fn call_intrinsic(&mut self, intrinsic: Intrinsic, _args: &[Self::Item]) -> Vec<Self::Item> {
        unreachable!("the intrinsic {intrinsic:?} is called only while the maths library is inlined")
    }

    /// Whether `if condition { cold(...) } else { ... }` can skip the call in tiles where no lane takes it.
    fn supports_slow_path(&self, _condition: Self::Item) -> bool {
        false
    }

    /// The value of such an `if`.
    fn call_slow_path(
        &mut self,
        _condition: Self::Item,
        cold: &Rc<Function>,
        _args: &[Self::Item],
        _otherwise: &[Self::Item],
    ) -> Vec<Self::Item> {
        unreachable!("`{}` was not found to be guardable", cold.name)
    }

    /// Notes where in the user's source the next nodes come from.
    fn set_span(&mut self, _span: Span) {}
    /// Notes the user's name for an item.
    fn set_name(&mut self, _item: Self::Item, _name: &str) {}
    /// Notes that a local variable of the current function of the maths library holds an item.
    fn set_library_name(&mut self, _item: Self::Item, _name: &str) {}
    /// Notes that the next nodes belong to a call of `function`, until the matching [`Self::leave_function`].
    fn enter_function(&mut self, _function: &Function) {}
    fn leave_function(&mut self) {}
}

#[derive(Clone, PartialEq)]
pub(crate) enum Value<I> {
    /// A variable not yet assigned, or the inside of `None`.
    Uninitialized,
    /// A reference or a slice length that differs between the branches of an `if`.
    Overdefined,
    Scalar(I),
    /// A tuple or an array.
    Sequence(Rc<[Value<I>]>),
    Optional {
        present: I,
        value: Rc<Value<I>>,
    },
    Reference(Address),
}

/// A memory cell, and the indices of a component of its value.
#[derive(Clone, PartialEq)]
pub(crate) struct Address {
    pub cell: usize,
    pub path: Vec<usize>,
}

impl<I: Copy + PartialEq> Value<I> {
    pub fn new_unit() -> Self {
        Self::Sequence(Rc::new([]))
    }

    /// One scalar, or a tuple of several.
    pub fn from_scalars(items: Vec<I>) -> Self {
        match items[..] {
            [item] => Self::Scalar(item),
            _ => Self::Sequence(items.into_iter().map(Self::Scalar).collect()),
        }
    }

    pub fn as_scalar(&self) -> Option<I> {
        if let Self::Scalar(item) = self { Some(*item) } else { None }
    }

    /// The scalars of a scalar, or of nested tuples and arrays, in order; none if one is unset.
    pub fn flatten_scalars(&self) -> Option<Vec<I>> {
        match self {
            Self::Sequence(parts) => {
                Some(parts.iter().map(Self::flatten_scalars).collect::<Option<Vec<_>>>()?.concat())
            }
            _ => Some(vec![self.as_scalar()?]),
        }
    }

    /// A value of the same structure, with its scalars taken from `items`.
    pub fn with_scalars(&self, items: &mut impl Iterator<Item = I>) -> Self {
        match self {
            Self::Sequence(parts) => Self::Sequence(parts.iter().map(|part| part.with_scalars(items)).collect()),
            _ => items.next().map_or(Self::Uninitialized, Self::Scalar),
        }
    }

    pub fn build_select(domain: &mut impl Domain<Item = I>, condition: I, then: &Self, otherwise: &Self) -> Self {
        match (then, otherwise) {
            (Self::Uninitialized, only) | (only, Self::Uninitialized) => only.clone(),
            (Self::Scalar(a), Self::Scalar(b)) => Self::Scalar(domain.add_select(condition, *a, *b)),
            (Self::Sequence(a), Self::Sequence(b)) if a.len() == b.len() => {
                // One expression can select between whole arrays. The interpreter's next step reports the limit.
                let part = |(a, b)| domain.count_step().map(|()| Self::build_select(domain, condition, a, b));
                a.iter().zip(b.iter()).map(part).collect::<Result<_, _>>().map_or(Self::Overdefined, Self::Sequence)
            }
            (Self::Optional { present: p, value: a }, Self::Optional { present: q, value: b }) => Self::Optional {
                present: domain.add_select(condition, *p, *q),
                value: Rc::new(Self::build_select(domain, condition, a, b)),
            },
            _ if then == otherwise => then.clone(),
            _ => Self::Overdefined,
        }
    }
}
