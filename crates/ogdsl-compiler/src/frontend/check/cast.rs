//! The `as` operator.

use super::{CheckResult, Checker};
use crate::diagnostic::Diagnostic;
use crate::frontend::infer::VariableKind;
use crate::ir::hir::{Expr, ExprKind, Origin, Type};
use crate::types::Scalar;

impl Checker<'_> {
    pub(super) fn check_cast(&mut self, cast: &syn::ExprCast) -> CheckResult<Expr> {
        let (span, value, ty) = (cast.as_token.span, self.check_expr(&cast.expr)?, self.lower_type(&cast.ty)?);
        // An unsuffixed literal has the target type if it can.
        if matches!(value.kind, ExprKind::Integer(_) | ExprKind::Constant(_))
            && self.inference.get_variable_kind(&value.ty).is_some()
        {
            self.inference.try_unify(&value.ty, &ty);
        }
        let from = match self.inference.resolve_with_default(&value.ty) {
            Type::Scalar(scalar) => Some(scalar),
            // Like a `bool`, an enum can be cast to any integer type.
            Type::Enum(_) if ty != Type::BOOL => Some(Scalar::Bool),
            _ => (self.inference.get_variable_kind(&value.ty) == Some(VariableKind::Float)).then_some(Scalar::F32),
        };
        if let (Some(from), Type::Scalar(to)) = (from, &ty)
            && supports_as_cast(from, *to)
        {
            return Ok(value.cast_to(span, ty));
        }
        let error = Diagnostic::new(span, format!("cannot cast {} as `{ty}`", self.inference.describe_type(&value.ty)));
        self.report_error(match (from, &ty) {
            _ if self.is_reference(&value.ty) => error.with_hint("read what it points to with `*`"),
            (_, to) if to.is_half() => error.with_hint(format!("use `{to}::from_f32(...)`")),
            (Some(from), _) if Type::Scalar(from).is_half() => error.with_hint("use `.to_f32()`"),
            (_, Type::Scalar(Scalar::Bool)) => error.with_hint("compare with zero"),
            (Some(Scalar::Bool), _) => error.with_hint("go through an integer, as in `as i32 as f32`"),
            _ if self.get_bound(&value.ty).is_some() && self.get_bound(&ty).is_some() => {
                error.with_hint(format!("use `.cast::<{ty}>()`"))
            }
            _ => error,
        })
    }
}

/// Whether Rust's `as` converts between the two.
pub(super) fn supports_as_cast(from: Scalar, to: Scalar) -> bool {
    let is_primitive = |scalar| Origin::from_scalar(scalar) == Origin::Primitive && scalar != Scalar::Bool;
    from == to || (is_primitive(from) && is_primitive(to)) || (from == Scalar::Bool && to.is_integer())
}
