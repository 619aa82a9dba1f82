//! The methods of `Option`, each desugared to an `if let`.

use std::rc::Rc;

use proc_macro2::Span;

use super::{CheckResult, Checker};
use crate::ir::hir::{Expr, ExprKind, Pattern, Type};
use crate::types::{Constant, Scalar};

impl Checker<'_> {
    pub(super) fn check_option_method(
        &mut self,
        call: &syn::ExprMethodCall,
        option: Expr,
        inner: &Type,
    ) -> CheckResult<Expr> {
        let (span, name) = (call.method.span(), call.method.to_string());
        let ((option, binding), value) = (self.bind_temporary(option), self.create_temporary(inner, span));
        let mut statements = vec![binding];
        // An argument that is not a function is evaluated whether or not it is used.
        let mut evaluate_eagerly = |checker: &mut Self, syntax| {
            let (temporary, binding) = checker.check_expr(syntax).map(|arg| checker.bind_temporary(arg))?;
            statements.push(binding);
            Ok(temporary.to_expr())
        };
        let boolean = |value| Expr::new_constant(span, Constant::from_bool(value));
        let (present, absent) = match (name.as_str(), &call.args.iter().collect::<Vec<_>>()[..]) {
            ("is_some" | "is_none", []) => (boolean(name == "is_some"), boolean(name == "is_none")),
            ("is_some_and" | "is_none_or", [test]) => {
                (self.check_call(test, vec![value.to_expr()])?, boolean(name == "is_none_or"))
            }
            ("unwrap_or", &[default]) => (value.to_expr(), evaluate_eagerly(self, default)?),
            ("unwrap_or_else", [default]) => (value.to_expr(), self.check_call(default, Vec::new())?),
            ("unwrap_or_default", []) if let Type::Scalar(scalar) = self.inference.resolve_shallow(inner) => {
                (value.to_expr(), Expr::new_constant(span, Constant::zero(scalar)))
            }
            ("or", &[other]) => (option.to_expr(), evaluate_eagerly(self, other)?),
            ("map_or", &[default, function]) => {
                let default = evaluate_eagerly(self, default)?;
                (self.check_call(function, vec![value.to_expr()])?, default)
            }
            ("map" | "and_then", [function]) => {
                let mapped = self.check_call(function, vec![value.to_expr()])?;
                let mapped = if name == "map" { build_some(span, mapped) } else { mapped };
                (mapped, self.build_none(span))
            }
            _ => {
                return self.report_error(self.describe_missing_method(
                    span,
                    &self.inference.resolve_shallow(&option.ty),
                    &name,
                ));
            }
        };
        self.expect_type(&absent, &present.ty)?;
        let is_present = option.to_expr().match_pattern(span, Pattern::Optional(Some(Box::new(value.to_pattern()))));
        Ok(is_present.into_if(span, present, absent).prepend_statements(statements))
    }

    /// The method `name`, which is `lowest_one` or `highest_one`, of `integer`. The maths library cannot return an `Option`.
    pub(super) fn build_bit_index(&mut self, span: Span, name: &str, integer: Expr) -> Expr {
        let (on, index_type) = (integer.ty.clone(), Type::Scalar(Scalar::U32));
        let (integer, binding) = self.bind_temporary(integer);
        let call =
            |result: &Type, name, arguments| Expr::new_method_call(span, result.clone(), on.clone(), name, arguments);
        let bit = if name == "lowest_one" {
            integer.to_expr()
        } else {
            call(&on, "isolate_highest_one", vec![integer.to_expr()])
        };
        let (present, mut absent) =
            (build_some(span, call(&index_type, "trailing_zeros", vec![bit])), self.build_none(span));
        absent.ty = present.ty.clone();
        integer.to_expr().cast_to(span, Type::BOOL).into_if(span, present, absent).prepend_statements([binding])
    }

    fn build_none(&mut self, span: Span) -> Expr {
        let inner = self.inference.create_variable(crate::frontend::infer::VariableKind::Any);
        Expr { span, ty: Type::Option(Rc::new(inner)), kind: ExprKind::Optional(None) }
    }
}

fn build_some(span: Span, value: Expr) -> Expr {
    Expr { span, ty: Type::Option(Rc::new(value.ty.clone())), kind: ExprKind::Optional(Some(Box::new(value))) }
}
