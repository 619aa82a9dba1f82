//! The methods and associated functions of scalar types and of generics.

use std::rc::Rc;

use itertools::Itertools;
use proc_macro2::Span;

use super::call::PRELUDE_FUNCTIONS;
use super::{CheckResult, Checker, Requirement};
use crate::frontend::infer::VariableKind;
use crate::ir::hir::{Bound, Expr, Type};
use crate::types::{Constant, Scalar};

/// The maths library's names for operators and conversions, which are not methods in Rust.
const INTERNAL_NAMES: &str = "add sub mul div rem neg not bitand bitor bitxor shl shr eq lt le wrap from_f32";
/// The functions that take no `self`.
pub(super) const CONSTRUCTORS: &str = "new i cis from_polar from_bits from_f32 from_f32_const";
/// The methods of `Complex32` that take `&self`.
const BORROWING_METHODS: &str = "conj inv norm_sqr l1_norm scale unscale";
/// The `const fn`s of floats and complex numbers, apart from those whose names start with `is_`.
const CONST_FUNCTIONS: &str = "abs recip copysign signum floor ceil trunc round round_ties_even fract max min clamp \
    midpoint to_degrees to_radians next_up next_down to_bits from_bits new from_f32_const \
    algebraic_add algebraic_sub algebraic_mul algebraic_div algebraic_rem";

/// Whether the space-separated `list` contains `name`.
pub(super) fn list_contains(list: &str, name: &str) -> bool {
    list.split(' ').contains(name)
}

/// A method or an associated function.
pub(super) struct Member<'n> {
    /// The name in the maths library, or `None` for a conversion.
    name: Option<&'n str>,
    pub parameters: Vec<Type>,
    result: Type,
}

impl Checker<'_> {
    /// `From` and `Into`.
    pub(super) fn build_conversion(&mut self, span: Span, value: Expr, to: Type) -> CheckResult<Expr> {
        self.reject_in_const(span, "From")?;
        self.defer_requirement(span, &to, Requirement::From(value.ty.clone()));
        Ok(value.cast_to(span, to))
    }

    /// `on::name(args)`.
    pub(super) fn check_associated_call(
        &mut self,
        span: Span,
        on: Type,
        name: &str,
        args: Vec<Expr>,
    ) -> CheckResult<Expr> {
        if name == "from" {
            let from = self.inference.create_variable(VariableKind::Any);
            let value = self.check_arguments(span, args, &[from])?.remove(0);
            return self.build_conversion(span, value, on);
        }
        if on == Type::COMPLEX && name == "i" {
            return self
                .check_arguments(span, args, &[])
                .map(|_| Expr::new_constant(span, Constant::from_complex(0.0, 1.0)));
        }
        let Some(mut member) = self.find_member(&on, name) else {
            return self.report_error(self.describe_missing_method(span, &on, name));
        };
        if on == Type::COMPLEX && list_contains(BORROWING_METHODS, name) {
            member.parameters[0] = Type::SharedRef(Rc::new(Type::COMPLEX));
        }
        let args = self.check_arguments(span, args, &member.parameters)?;
        self.build_member_call(span, on, name, member, args)
    }

    pub(super) fn build_member_call(
        &mut self,
        span: Span,
        on: Type,
        syntax: &str,
        member: Member,
        mut args: Vec<Expr>,
    ) -> CheckResult<Expr> {
        let is_const = match on {
            Type::Scalar(scalar) if scalar.is_integer() => !list_contains("min max clamp", syntax),
            _ => list_contains(CONST_FUNCTIONS, syntax) || (syntax.starts_with("is_") && on != Type::COMPLEX),
        };
        if !is_const {
            self.reject_in_const(span, syntax)?;
        }
        Ok(match member.name {
            Some(name @ ("lowest_one" | "highest_one")) => self.build_bit_index(span, name, args.remove(0)),
            Some(name) => Expr::new_method_call(span, member.result, on, name, args),
            None => args.remove(0).cast_to(span, member.result),
        })
    }

    /// Looks up the function `name` that std, `half`, `num-complex` or the prelude defines on `ty`.
    pub(super) fn find_member<'n>(&self, ty: &Type, name: &'n str) -> Option<Member<'n>> {
        let closed = |name, arity| Member { name: Some(name), parameters: vec![ty.clone(); arity], result: ty.clone() };
        let on = match (ty, name) {
            (Type::Scalar(on), _) => *on,
            (Type::Generic(generic), "abs" | "rem_euclid" | "div_euclid") if generic.bound >= Bound::Number => {
                return Some(closed(name, if name == "abs" { 1 } else { 2 }));
            }
            (_, "min" | "max" | "clamp") if self.inference.get_variable_kind(ty) == Some(VariableKind::Integer) => {
                return Some(closed(name, if name == "clamp" { 3 } else { 2 }));
            }
            _ => return None,
        };
        let is_unsigned = on.range().is_some_and(|range| *range.start() == 0);
        let signed_only = "signum is_positive is_negative wrapping_abs saturating_abs saturating_neg";
        let name = match (on, name.strip_prefix("wrapping_").filter(|_| on.is_integer())) {
            (Scalar::Complex, _) if name == "new" => {
                return Some(Member { parameters: vec![Type::F32; 2], ..closed(name, 0) });
            }
            _ if ty.is_half() => return find_half_member(ty, name),
            _ if is_unsigned && list_contains(signed_only, name) => return None,
            _ if !is_unsigned && name == "bit_width" => return None,
            // `usize` is computed as `i64`, so it has only the methods on which the two types agree.
            (Scalar::Usize, _) if !list_contains("min max clamp pow", name) => return None,
            _ if on.is_integer() && list_contains("lowest_one highest_one", name) => {
                return Some(Member { result: Type::Option(Rc::new(Type::Scalar(Scalar::U32))), ..closed(name, 1) });
            }
            (_, Some(base @ ("add" | "sub" | "mul"))) => return Some(closed(base, 2)),
            (_, Some("neg")) => return Some(closed("neg", 1)),
            (_, Some(base)) if list_contains("div rem div_euclid rem_euclid abs pow shl shr", base) => base,
            _ if list_contains(INTERNAL_NAMES, name)
                || name.contains("real")
                || PRELUDE_FUNCTIONS.iter().any(|it| it.0 == name) =>
            {
                return None;
            }
            _ => name,
        };
        let signature = self.library.get_method_signature(on, name)?;
        Some(Member { name: Some(name), parameters: signature.parameters, result: signature.result })
    }
}

/// A function of `f16` or `bf16`.
fn find_half_member<'n>(half: &Type, name: &'n str) -> Option<Member<'n>> {
    let (name, from, result) = match name {
        "from_f32" | "from_f32_const" => (None, Type::F32, half.clone()),
        "to_f32" => (None, half.clone(), Type::F32),
        _ if list_contains("is_nan is_finite is_infinite is_sign_negative is_sign_positive", name) => {
            (Some(name), half.clone(), Type::BOOL)
        }
        _ => return None,
    };
    Some(Member { name, parameters: vec![from], result })
}
