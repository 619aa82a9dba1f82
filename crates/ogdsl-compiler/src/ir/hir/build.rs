//! Constructors of expressions, which the checker uses to desugar Rust.

use proc_macro2::Span;

use super::{Expr, ExprKind, Pattern, PlaceExpr, Type};
use crate::types::Constant;

impl Expr {
    pub fn new_unit(span: Span) -> Self {
        Self { span, ty: Type::new_unit(), kind: ExprKind::Sequence(Vec::new()) }
    }

    pub fn new_constant(span: Span, constant: Constant) -> Self {
        Self { span, ty: Type::Scalar(constant.ty), kind: ExprKind::Constant(constant) }
    }

    pub fn new_method_call(span: Span, ty: Type, on: Type, name: &str, args: Vec<Self>) -> Self {
        Self { span, ty, kind: ExprKind::Method { on, name: name.into(), args } }
    }

    pub fn new_tuple(span: Span, parts: Vec<Self>) -> Self {
        Self {
            span,
            ty: Type::Tuple(parts.iter().map(|part| part.ty.clone()).collect()),
            kind: ExprKind::Sequence(parts),
        }
    }

    /// `let pattern = self;`
    pub fn bind_to(self, pattern: Pattern) -> Self {
        Self { span: self.span, ty: Type::new_unit(), kind: ExprKind::Let(pattern, Some(Box::new(self))) }
    }

    /// `place = self`
    pub fn assign_to(self, place: PlaceExpr, span: Span) -> Self {
        Self { span, ty: Type::new_unit(), kind: ExprKind::Assign(place, Box::new(self)) }
    }

    /// `self as ty`, or another conversion between scalars.
    pub fn cast_to(self, span: Span, ty: Type) -> Self {
        Self { span, ty, kind: ExprKind::Cast(Box::new(self)) }
    }

    /// `let pattern = self`, as a condition.
    pub fn match_pattern(self, span: Span, pattern: Pattern) -> Self {
        Self { span, ty: Type::BOOL, kind: ExprKind::Matches(Box::new(self), pattern) }
    }

    /// `if self { then } else { otherwise }`
    pub fn into_if(self, span: Span, then: Self, otherwise: Self) -> Self {
        Self { span, ty: then.ty.clone(), kind: ExprKind::If(Box::new([self, then, otherwise])) }
    }

    /// `{ steps; self }`
    pub fn prepend_statements(self, statements: impl IntoIterator<Item = Self>) -> Self {
        Self {
            span: self.span,
            ty: self.ty.clone(),
            kind: ExprKind::Block(statements.into_iter().chain([self]).collect()),
        }
    }

    /// Reinterprets the value as `ty`, which has the same representation, such as a shared reference. The result is not
    /// a place.
    pub fn with_type(self, ty: Type) -> Self {
        Self { ty, ..self.prepend_statements([]) }
    }
}
