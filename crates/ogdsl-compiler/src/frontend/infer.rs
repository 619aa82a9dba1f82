//! Type inference by unification, as rustc does it for this part of the language.

use oxc_index::IndexVec;
use proc_macro2::Span;

use crate::diagnostic::Diagnostic;
use crate::ir::hir::{Type, TypeVariableId};
use crate::limits;
use crate::types::Scalar;

/// The types that an unbound type variable may become.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum VariableKind {
    Any,
    Integer,
    Float,
}

#[derive(Default)]
pub(crate) struct Inference {
    variables: IndexVec<TypeVariableId, Result<Type, VariableKind>>,
}

impl Inference {
    pub fn create_variable(&mut self, kind: VariableKind) -> Type {
        Type::Variable(self.variables.push(Err(kind)))
    }

    /// Follows `ty` through bound type variables, without descending into its components.
    pub fn resolve_shallow(&self, ty: &Type) -> Type {
        let mut ty = ty;
        while let Type::Variable(index) = ty
            && let Ok(known) = &self.variables[*index]
        {
            ty = known;
        }
        ty.clone()
    }

    pub fn get_variable_kind(&self, ty: &Type) -> Option<VariableKind> {
        match self.resolve_shallow(ty) {
            Type::Variable(index) => self.variables[index].as_ref().err().copied(),
            _ => None,
        }
    }

    /// Unifies `a` and `b`, and returns whether that succeeded.
    pub fn try_unify(&mut self, a: &Type, b: &Type) -> bool {
        match (self.resolve_shallow(a), self.resolve_shallow(b)) {
            (Type::Variable(a), Type::Variable(b)) if a == b => true,
            // The newer variable points at the older, which keeps chains short.
            (Type::Variable(a), Type::Variable(b)) => {
                let (old, new) = (a.min(b), a.max(b));
                self.bind_variable(new, Type::Variable(old)) || self.bind_variable(old, Type::Variable(new))
            }
            (Type::Variable(index), other) | (other, Type::Variable(index)) => self.bind_variable(index, other),
            (Type::Tuple(a), Type::Tuple(b)) => {
                a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| self.try_unify(a, b))
            }
            (Type::Array(a, m), Type::Array(b, n)) => m == n && self.try_unify(&a, &b),
            (Type::Option(a), Type::Option(b))
            | (Type::MutRef(a), Type::MutRef(b))
            | (Type::SharedRef(a), Type::SharedRef(b))
            | (Type::Slice(a), Type::Slice(b))
            | (Type::Iterator(a), Type::Iterator(b)) => self.try_unify(&a, &b),
            (a, b) => a == b,
        }
    }

    fn bind_variable(&mut self, index: TypeVariableId, ty: Type) -> bool {
        let kind = self.get_variable_kind(&Type::Variable(index));
        let fits = match (kind, &ty) {
            (Some(VariableKind::Any), _) => self.is_within_limits(&ty, Some(index)),
            (Some(VariableKind::Integer), Type::Scalar(scalar)) => scalar.is_integer(),
            (Some(VariableKind::Float), Type::Scalar(scalar)) => *scalar == Scalar::F32,
            _ => kind == self.get_variable_kind(&ty),
        };
        if fits {
            self.variables[index] = Ok(ty);
        }
        fits
    }

    /// Whether `ty` is within the limits on size and nesting, and does not contain the variable `without`.
    pub fn is_within_limits(&self, ty: &Type, without: Option<TypeVariableId>) -> bool {
        let mut size = 0;
        let mut pending = vec![(ty.clone(), 1usize, 0)];
        while let Some((ty, copies, depth)) = pending.pop() {
            match self.resolve_shallow(&ty) {
                _ if size > limits::TYPE_SIZE || depth > limits::NESTING => return false,
                Type::Variable(index) if Some(index) == without => return false,
                Type::Array(inner, length) => {
                    pending.push(((*inner).clone(), copies.saturating_mul(length.max(1)), depth + 1))
                }
                leaf if leaf.parts().is_empty() => size = copies.saturating_add(size),
                other => pending.extend(other.parts().iter().map(|part| (part.clone(), copies, depth + 1))),
            }
        }
        size <= limits::TYPE_SIZE
    }

    /// Whether a value of this type may hold a `&mut`.
    pub fn contains_mutable_reference(&self, ty: &Type) -> bool {
        !self.is_within_limits(ty, None) || self.contains_type(ty, |ty| matches!(ty, Type::MutRef(_)))
    }

    /// Whether a value of this type may hold a reference of either kind.
    pub fn contains_reference(&self, ty: &Type) -> bool {
        !self.is_within_limits(ty, None)
            || self.contains_type(ty, |ty| matches!(ty, Type::MutRef(_) | Type::SharedRef(_)))
    }

    fn contains_type(&self, ty: &Type, predicate: fn(&Type) -> bool) -> bool {
        let ty = self.resolve_shallow(ty);
        predicate(&ty) || ty.parts().iter().any(|part| self.contains_type(part, predicate))
    }

    /// Like [`Self::resolve_shallow`], but an unbound integer variable defaults to `i32`.
    pub fn resolve_with_default(&self, ty: &Type) -> Type {
        if self.get_variable_kind(ty) == Some(VariableKind::Integer) {
            Type::Scalar(Scalar::I32)
        } else {
            self.resolve_shallow(ty)
        }
    }

    pub fn describe_type(&self, ty: &Type) -> String {
        fn resolve_deep(inference: &Inference, ty: &Type) -> Type {
            ty.substitute_leaves(&|leaf| match inference.resolve_with_default(leaf) {
                open @ (Type::Variable(_) | Type::Generic(_)) => open,
                known => resolve_deep(inference, &known),
            })
        }
        match self.get_variable_kind(ty) {
            Some(VariableKind::Integer) => "an integer".into(),
            Some(VariableKind::Float) => "a float".into(),
            Some(VariableKind::Any) => "a value".into(),
            None if self.is_within_limits(ty, None) => format!("`{}`", resolve_deep(self, ty)),
            None => "a type that is too large".into(),
        }
    }

    pub fn resolve_all(&self) -> IndexVec<TypeVariableId, Type> {
        self.variables.indices().map(|index| self.resolve_with_default(&Type::Variable(index))).collect()
    }
}

/// Rejects a declared type that exceeds the limits.
pub(crate) fn check_size(span: Span, ty: &Type) -> Result<(), Diagnostic> {
    if Inference::default().is_within_limits(ty, None) { Ok(()) } else { Err(describe_oversized_type(span)) }
}

pub(crate) fn describe_oversized_type(span: Span) -> Diagnostic {
    let (size, nesting) = (limits::TYPE_SIZE, limits::NESTING);
    Diagnostic::new(span, format!("a tuple or array may hold at most {size} values, nested at most {nesting} deep"))
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use super::*;

    #[test]
    fn unification_binds_variables_inside_types() {
        let mut inference = Inference::default();
        let [first, second] = [VariableKind::Any, VariableKind::Integer].map(|kind| inference.create_variable(kind));
        let pair = Type::Tuple([first.clone(), first].into());
        assert!(inference.try_unify(&pair, &Type::Tuple([second.clone(), Type::USIZE].into())));
        assert_eq!(inference.resolve_shallow(&second), Type::USIZE);
    }

    #[test]
    fn an_integer_variable_is_not_a_float_and_defaults_to_i32() {
        let mut inference = Inference::default();
        let [integer, float] = [VariableKind::Integer, VariableKind::Float].map(|kind| inference.create_variable(kind));
        assert!(!inference.try_unify(&integer, &float) && !inference.try_unify(&integer, &Type::F32));
        assert_eq!(inference.resolve_with_default(&integer), Type::Scalar(Scalar::I32));
    }

    #[test]
    fn a_variable_cannot_contain_itself() {
        let mut inference = Inference::default();
        let variable = inference.create_variable(VariableKind::Any);
        assert!(!inference.try_unify(&variable, &Type::Option(Rc::new(variable.clone()))));
    }
}
