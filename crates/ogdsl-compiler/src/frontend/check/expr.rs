//! Dispatch on the kind of expression, and the expressions that construct values: literals, tuples and arrays.

use std::rc::Rc;

use proc_macro2::Span;
use syn::Expr as Syn;

use super::control::is_matches_macro;
use super::place::{COMPLEX_PARTS, get_member_name};
use super::unsupported::describe_unsupported_expr;
use super::{CheckResult, Checker, Requirement};
use crate::diagnostic::Diagnostic;
use crate::frontend::infer::VariableKind;
use crate::frontend::tokens::get_first_span;
use crate::frontend::types::TypeContext;
use crate::ir::hir::{Expr, ExprKind, Type};
use crate::types::{Constant, Scalar};

impl Checker<'_> {
    pub(super) fn check_expr(&mut self, expr: &Syn) -> CheckResult<Expr> {
        // Finding the first token takes time linear in the expression's size, so it is done only for an error.
        let scope = self.scope.clone();
        let span = if scope.context().can_descend(1) { Span::call_site() } else { get_first_span(expr) };
        self.with_depth(span, 1, |checker| checker.check_expr_kind(expr))
    }

    fn check_expr_kind(&mut self, expr: &Syn) -> CheckResult<Expr> {
        match expr {
            Syn::Paren(syn::ExprParen { expr, .. }) | Syn::Group(syn::ExprGroup { expr, .. }) => self.check_expr(expr),
            Syn::Lit(literal) => self.check_literal(&literal.lit, false),
            Syn::Path(syn::ExprPath { qself: None, path, .. }) => self.check_path(path),
            Syn::Tuple(tuple) => {
                let tuple = Expr::new_tuple(tuple.paren_token.span.open(), self.check_exprs(&tuple.elems)?);
                self.check_type_size(tuple.span, &tuple.ty).map(|()| tuple)
            }
            Syn::Array(array) => {
                let (elements, ty) =
                    (self.check_exprs(&array.elems)?, self.inference.create_variable(VariableKind::Any));
                elements.iter().try_for_each(|element| self.expect_type(element, &ty))?;
                let ty = Type::Array(Rc::new(ty), elements.len());
                self.build_aggregate(array.bracket_token.span.open(), ty, ExprKind::Sequence(elements))
            }
            Syn::Repeat(repeat) => {
                let element = self.check_expr(&repeat.expr)?;
                let length =
                    self.unwrap_or_report(TypeContext::new(&self.scope, &self.generics).lower_length(&repeat.len))?;
                let ty = Type::Array(Rc::new(element.ty.clone()), length);
                self.build_aggregate(repeat.bracket_token.span.open(), ty, ExprKind::Repeat(Box::new(element), length))
            }
            Syn::Field(field) => self.check_field(field),
            Syn::Index(index) => self.check_index(index),
            Syn::Reference(reference) => self.check_reference(reference),
            Syn::Assign(assign) => {
                let value = self.check_expr(&assign.right)?;
                self.check_assignment(&assign.left, value, assign.eq_token.span)
            }
            Syn::Unary(unary) => self.check_unary(unary),
            Syn::Binary(binary) => self.check_binary(binary),
            Syn::Cast(cast) => self.check_cast(cast),
            Syn::Call(call) => self.check_exprs(&call.args).and_then(|args| self.check_call(&call.func, args)),
            Syn::MethodCall(call) => self.check_method_call(call),
            Syn::Struct(literal) => self.check_complex_literal(literal),
            Syn::Range(range) => self.check_range(range),
            Syn::Block(syn::ExprBlock { block, label: None, .. }) => self.check_block(block),
            Syn::If(branch) => self.check_if(branch),
            Syn::Match(expr_match) => self.check_match(expr_match),
            Syn::Macro(call) if is_matches_macro(&call.mac.path) => self.check_matches_macro(&call.mac),
            Syn::ForLoop(for_loop) => self.check_for(for_loop),
            Syn::Return(expr_return) => self.check_return(expr_return),
            _ => self.report_error(describe_unsupported_expr(expr)),
        }
    }

    /// Checks every expression even after an error, so that each reports its own.
    pub(super) fn check_exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Syn>) -> CheckResult<Vec<Expr>> {
        exprs.into_iter().map(|expr| self.check_expr(expr)).collect::<Vec<_>>().into_iter().collect()
    }

    pub(super) fn build_aggregate(&mut self, span: Span, ty: Type, kind: ExprKind) -> CheckResult<Expr> {
        self.check_type_size(span, &ty)?;
        Ok(Expr { span, ty, kind })
    }

    pub(super) fn check_literal(&mut self, literal: &syn::Lit, negative: bool) -> CheckResult<Expr> {
        let span = literal.span();
        match (literal, literal.suffix()) {
            (syn::Lit::Bool(value), _) if !negative => Ok(Expr::new_constant(span, Constant::from_bool(value.value))),
            (syn::Lit::Float(digits), "" | "f32") => self.check_float_literal(digits.base10_parse(), literal, negative),
            (syn::Lit::Int(digits), "f32") => self.check_float_literal(digits.base10_parse(), literal, negative),
            (syn::Lit::Int(digits), suffix) if suffix.is_empty() || suffix.parse().is_ok_and(Scalar::is_integer) => {
                let magnitude: i128 = self.unwrap_or_report(digits.base10_parse().map_err(Diagnostic::from))?;
                let value = if negative { -magnitude } else { magnitude };
                let ty =
                    suffix.parse().map_or_else(|_| self.inference.create_variable(VariableKind::Integer), Type::Scalar);
                self.defer_requirement(span, &ty, Requirement::InRange(value));
                Ok(Expr { span, ty, kind: ExprKind::Integer(value as i64) })
            }
            (_, "f64") => {
                self.report_error(Diagnostic::new(span, "the vector core has no `f64`").with_hint("use `f32`"))
            }
            _ => self.report_error(
                Diagnostic::new(span, "this literal's type is not supported").with_hint("use `f32`, `i32` or `i64`"),
            ),
        }
    }

    fn check_float_literal(
        &mut self,
        value: syn::Result<f32>,
        literal: &syn::Lit,
        negative: bool,
    ) -> CheckResult<Expr> {
        let (span, value) = (literal.span(), self.unwrap_or_report(value.map_err(Diagnostic::from))?);
        if value.is_infinite() {
            let error = Diagnostic::new(span, "this literal is out of range for `f32`");
            return self.report_error(error.with_hint("for an infinity, write `f32::INFINITY`"));
        }
        let ty =
            if literal.suffix().is_empty() { self.inference.create_variable(VariableKind::Float) } else { Type::F32 };
        self.defer_requirement(span, &ty, Requirement::SinglePrecision);
        Ok(Expr { span, ty, kind: ExprKind::Constant(Constant::from_f32(if negative { -value } else { value })) })
    }

    /// `Complex32 { re, im }`.
    fn check_complex_literal(&mut self, literal: &syn::ExprStruct) -> CheckResult<Expr> {
        let span = self.check_complex_path(&literal.path)?;
        let names: Vec<_> = literal.fields.iter().map(|field| get_member_name(&field.member).1).collect();
        let is_swapped = names.iter().rev().eq(COMPLEX_PARTS);
        if literal.dot2_token.is_some() || !(is_swapped || names == COMPLEX_PARTS) {
            return self.report_error(Diagnostic::new(span, "a complex number needs the fields `re` and `im`"));
        }

        let parts = self.check_exprs(literal.fields.iter().map(|field| &field.expr))?;
        let (mut parts, bindings): (Vec<_>, Vec<_>) = parts
            .into_iter()
            .map(|part| self.bind_temporary(part))
            .map(|(part, binding)| (part.to_expr(), binding))
            .unzip();
        parts.rotate_left(is_swapped.into());
        Ok(self.check_associated_call(span, Type::COMPLEX, "new", parts)?.prepend_statements(bindings))
    }
}
