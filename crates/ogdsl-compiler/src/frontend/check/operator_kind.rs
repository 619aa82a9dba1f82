//! The kinds of operator, and the types that each applies to.

use proc_macro2::Span;
use quote::ToTokens;
use syn::BinOp;

use super::Checker;
use crate::diagnostic::Diagnostic;
use crate::ir::hir::{Bound, Type};
use crate::types::{Scalar, TypeClass};

/// Operators that apply to the same types.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum OperatorKind {
    Arithmetic,
    Remainder,
    Bitwise,
    Shift,
    Equality,
    Order,
}

impl OperatorKind {
    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Equality | Self::Order)
    }
}

pub(super) fn format_operator(op: BinOp) -> String {
    op.to_token_stream().to_string()
}

pub(super) fn classify_operator(op: BinOp) -> (&'static str, OperatorKind) {
    match op {
        BinOp::Add(_) | BinOp::AddAssign(_) => ("add", OperatorKind::Arithmetic),
        BinOp::Sub(_) | BinOp::SubAssign(_) => ("sub", OperatorKind::Arithmetic),
        BinOp::Mul(_) | BinOp::MulAssign(_) => ("mul", OperatorKind::Arithmetic),
        BinOp::Div(_) | BinOp::DivAssign(_) => ("div", OperatorKind::Arithmetic),
        BinOp::Rem(_) | BinOp::RemAssign(_) => ("rem", OperatorKind::Remainder),
        BinOp::BitAnd(_) | BinOp::BitAndAssign(_) => ("bitand", OperatorKind::Bitwise),
        BinOp::BitOr(_) | BinOp::BitOrAssign(_) => ("bitor", OperatorKind::Bitwise),
        BinOp::BitXor(_) | BinOp::BitXorAssign(_) => ("bitxor", OperatorKind::Bitwise),
        BinOp::Shl(_) | BinOp::ShlAssign(_) => ("shl", OperatorKind::Shift),
        BinOp::Shr(_) | BinOp::ShrAssign(_) => ("shr", OperatorKind::Shift),
        BinOp::Eq(_) => ("eq", OperatorKind::Equality),
        BinOp::Ne(_) => ("ne", OperatorKind::Equality),
        BinOp::Lt(_) => ("lt", OperatorKind::Order),
        BinOp::Le(_) => ("le", OperatorKind::Order),
        BinOp::Gt(_) => ("gt", OperatorKind::Order),
        BinOp::Ge(_) => ("ge", OperatorKind::Order),
        _ => unreachable!("`&&` and `||` are branches"),
    }
}

impl Checker<'_> {
    fn supports_operator(&self, kind: OperatorKind, ty: &Type) -> bool {
        let scalar = match self.inference.resolve_with_default(ty) {
            Type::Scalar(scalar) => scalar,
            Type::Enum(definition) => return kind == OperatorKind::Equality && definition.derives_eq,
            Type::Generic(generic) if generic.bound == Bound::Lane => return kind == OperatorKind::Equality,
            Type::Generic(generic) if generic.bound == Bound::Integer => Scalar::I32,
            _ if self.get_bound(ty).is_some() => Scalar::F32,
            _ => return false,
        };
        match scalar.get_description().class {
            TypeClass::Integer(_) => true,
            TypeClass::Float => !matches!(kind, OperatorKind::Bitwise | OperatorKind::Shift),
            TypeClass::Complex => matches!(kind, OperatorKind::Arithmetic | OperatorKind::Equality),
            TypeClass::Bool => matches!(kind, OperatorKind::Bitwise | OperatorKind::Equality | OperatorKind::Order),
        }
    }

    pub(super) fn require_operator(
        &self,
        span: Span,
        kind: OperatorKind,
        symbol: &str,
        ty: &Type,
    ) -> Result<(), Diagnostic> {
        if self.supports_operator(kind, ty) {
            return Ok(());
        }
        let error = Diagnostic::new(span, format!("cannot apply `{symbol}` to {}", self.inference.describe_type(ty)));
        Err(match self.inference.resolve_shallow(ty) {
            Type::MutRef(_) | Type::SharedRef(_) => error.with_hint("read what it points to with `*`"),
            Type::Option(_) => error.with_hint("use `is_some`, `unwrap_or` or `match`"),
            Type::Tuple(_) | Type::Array(..) => error.with_hint("apply it to the parts, one by one"),
            Type::BOOL => error.with_hint("convert it with `as i32` or `f32::from(...)`"),
            Type::Enum(_) => error.with_hint("use `match`; `==` needs `#[derive(PartialEq)]`"),
            Type::F32 if symbol == "^" => error.with_hint("for a power, use `powi` or `powf`"),
            _ => error,
        })
    }
}
