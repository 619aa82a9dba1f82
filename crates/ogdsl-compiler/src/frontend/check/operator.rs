//! Unary and binary operators.

use proc_macro2::Span;

use syn::spanned::Spanned;
use syn::{BinOp, Expr as Syn, UnOp};

use super::deferred::describe_ambiguous_type;
use super::operator_kind::{OperatorKind, classify_operator, format_operator};
use super::{CheckResult, Checker, Requirement};
use crate::diagnostic::Diagnostic;
use crate::frontend::infer::VariableKind;
use crate::frontend::tokens::get_first_span;
use crate::ir::hir::{Expr, ExprKind, Origin, Type};
use crate::types::{Constant, Scalar};

impl Checker<'_> {
    pub(super) fn check_unary(&mut self, unary: &syn::ExprUnary) -> CheckResult<Expr> {
        let span = unary.op.span();
        if let (UnOp::Neg(_), Syn::Lit(literal)) = (unary.op, &*unary.expr) {
            return self
                .check_literal(&literal.lit, true)
                .inspect(|value| self.defer_requirement(span, &value.ty, Requirement::Negation));
        }
        let operand = self.check_expr(&unary.expr)?;
        let (name, symbol, kind) = match unary.op {
            UnOp::Neg(_) => ("neg", "-", OperatorKind::Arithmetic),
            UnOp::Not(_) => ("not", "!", OperatorKind::Bitwise),
            _ if self.is_reference(&operand.ty) => return self.build_deref(operand),
            _ => {
                let described = self.inference.describe_type(&operand.ty);
                return self.report_error(Diagnostic::new(span, format!("cannot dereference {described}")));
            }
        };
        let operand = self.deref_operand(operand);
        self.check_operand(span, kind, symbol, &operand.ty)?;
        if name == "neg" {
            self.defer_requirement(span, &operand.ty, Requirement::Negation);
        }
        Ok(Expr::new_method_call(span, operand.ty.clone(), operand.ty.clone(), name, vec![operand]))
    }

    pub(super) fn check_binary(&mut self, binary: &syn::ExprBinary) -> CheckResult<Expr> {
        let span = get_first_span(&binary.op);
        if let BinOp::And(_) | BinOp::Or(_) = binary.op {
            let left = self.check_expr(&binary.left);
            let right = self.with_optional_branch(|checker| checker.check_expr(&binary.right));
            return self.build_short_circuit(span, matches!(binary.op, BinOp::And(_)), left?, right?);
        }
        let (left, right) = (self.check_expr(&binary.left), self.check_expr(&binary.right));
        let (left, right) = (left?, right?);
        if !format_operator(binary.op).ends_with('=') || classify_operator(binary.op).1.is_comparison() {
            return self.check_operator(binary.op, span, left, right);
        }
        // Rust evaluates the right side of `a += b` first if both sides are primitive, and otherwise the left side.
        let is_builtin = self.is_primitive(&left.ty) && self.is_primitive(&right.ty);
        let (right, first) = self.bind_temporary(right);
        let (target, second) = self.build_mutable_borrow(left, span).map(|target| self.bind_temporary(target))?;
        let value = self
            .build_deref(target.to_expr())
            .and_then(|old| self.check_operator(binary.op, span, old, right.to_expr()))?;
        Ok(self
            .deref_temporary(target)
            .and_then(|target| self.build_store(target, value, span))?
            .prepend_statements(if is_builtin { [first, second] } else { [second, first] }))
    }

    /// Whether `ty` is a primitive scalar of Rust, or the type of a literal.
    pub(super) fn is_primitive(&self, ty: &Type) -> bool {
        match self.inference.resolve_shallow(ty) {
            Type::Scalar(scalar) => Origin::from_scalar(scalar) == Origin::Primitive,
            other => matches!(other, Type::Variable(_)),
        }
    }

    /// `left && right` or `left || right`.
    pub(super) fn build_short_circuit(
        &mut self,
        span: Span,
        is_and: bool,
        left: Expr,
        right: Expr,
    ) -> CheckResult<Expr> {
        self.expect_type(&left, &Type::BOOL)?;
        self.expect_type(&right, &Type::BOOL)?;
        let decided = Expr::new_constant(span, Constant::from_bool(!is_and));
        Ok(if is_and { left.into_if(span, right, decided) } else { left.into_if(span, decided, right) })
    }

    /// Dereferences a `&` to a scalar, which Rust's arithmetic operators accept. Returns any other operand unchanged.
    fn deref_operand(&self, operand: Expr) -> Expr {
        match self.inference.resolve_shallow(&operand.ty) {
            Type::SharedRef(target)
                if matches!(self.inference.resolve_shallow(&target), Type::Scalar(_) | Type::Variable(_)) =>
            {
                operand.with_type((*target).clone())
            }
            _ => operand,
        }
    }

    pub(super) fn check_operator(
        &mut self,
        op: BinOp,
        span: Span,
        mut left: Expr,
        mut right: Expr,
    ) -> CheckResult<Expr> {
        let (name, kind) = classify_operator(op);
        if !kind.is_comparison() || (self.is_reference(&left.ty) && self.is_reference(&right.ty)) {
            (left, right) = (self.deref_operand(left), self.deref_operand(right));
        }
        // Only for a generic left operand is the right operand's type unique, so only then can `cast()` infer its
        // result.
        let is_generic = matches!(self.inference.resolve_shallow(&left.ty), Type::Generic(_));
        let is_unresolved = |expr: &&Expr| {
            matches!(expr.kind, ExprKind::Cast(_))
                && self.inference.get_variable_kind(&expr.ty) == Some(VariableKind::Any)
                && !is_generic
        };
        if let Some(open) = [&left, &right].into_iter().find(is_unresolved) {
            return self.report_error(describe_ambiguous_type(open.span));
        }
        let is_complex = |expr: &Expr| self.inference.resolve_shallow(&expr.ty) == Type::COMPLEX;
        if kind == OperatorKind::Arithmetic && is_complex(&left) != is_complex(&right) {
            let (real, name) =
                if is_complex(&left) { (&right, format!("{name}_real")) } else { (&left, format!("real_{name}")) };
            self.expect_type(real, &Type::F32)?;
            self.check_operand(span, kind, &format_operator(op), &Type::COMPLEX)?;
            return Ok(Expr::new_method_call(span, Type::COMPLEX, Type::COMPLEX, &name, vec![left, right]));
        }
        if (kind != OperatorKind::Shift || is_generic) && !self.is_reference(&left.ty) {
            // In `2 * x`, the error is reported at the literal.
            let (mismatched, other) =
                if self.inference.get_variable_kind(&left.ty).is_some() { (&left, &right) } else { (&right, &left) };
            self.expect_type(mismatched, &other.ty)?;
        } else if let Type::Generic(_) = self.inference.resolve_shallow(&right.ty) {
            self.expect_type(&right, &left.ty)?;
        }
        for operand in [&left, &right] {
            self.check_operand(span, kind, &format_operator(op), &operand.ty)?;
        }
        if kind == OperatorKind::Shift {
            right = right.cast_to(span, Type::Scalar(Scalar::U32));
        }
        let on = left.ty.clone();
        Ok(Expr::new_method_call(
            span,
            if kind.is_comparison() { Type::BOOL } else { on.clone() },
            on,
            name,
            vec![left, right],
        ))
    }

    /// Checks that an operator applies to a type, now or when the type is known.
    fn check_operand(&mut self, span: Span, kind: OperatorKind, symbol: &str, ty: &Type) -> CheckResult<()> {
        if self.inference.get_variable_kind(ty) == Some(VariableKind::Any) {
            self.defer_requirement(span, ty, Requirement::Operator(kind, symbol.to_owned()));
            return Ok(());
        }
        self.unwrap_or_report(self.require_operator(span, kind, symbol, ty))?;
        // An overloaded operator is a trait method, which is not `const`.
        if self.is_primitive(ty) { Ok(()) } else { self.reject_in_const(span, symbol) }
    }
}
