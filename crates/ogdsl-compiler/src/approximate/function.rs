//! The real functions whose errors the search can reason about, with their values in `f64`.
//!
//! They use `libm` rather than the platform's library, so that the search gives the same kernel on every machine.

use ogdsl_math::{VARIANTS, Variant};

use crate::ir::expr::{ExprNode, Operation};
use crate::types::Scalar;

/// A continuous method of `f32`. It parses from the maths library's name for it.
#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(super) enum RealFunction {
    Add,
    Sub,
    Mul,
    Div,
    Neg,
    Abs,
    Relu,
    Max,
    Min,
    Maximum,
    Minimum,
    Clamp,
    Recip,
    Sqrt,
    Rsqrt,
    Cbrt,
    Hypot,
    Exp,
    #[strum(serialize = "exp2")]
    Exp2,
    #[strum(serialize = "exp_m1")]
    ExpM1,
    Ln,
    #[strum(serialize = "ln_1p")]
    Ln1p,
    #[strum(serialize = "log2")]
    Log2,
    #[strum(serialize = "log10")]
    Log10,
    Log,
    Powf,
    Powi,
    Sigmoid,
    Softplus,
    LogSigmoid,
    TanhSoftplus,
    Erf,
    Erfc,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    #[strum(serialize = "atan2")]
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
}

/// The prefix of the method name under which an expression graph calls a variant.
pub(super) const VARIANT_PREFIX: &str = "approximate::";

/// The variant that a node calls, if it calls one.
pub(super) fn find_variant(node: &ExprNode) -> Option<&'static Variant> {
    let Operation::Method { name, .. } = &node.operation else { return None };
    let name = name.strip_prefix(VARIANT_PREFIX)?;
    VARIANTS.iter().find(|variant| variant.name == name)
}

impl RealFunction {
    /// The function that a node computes or approximates.
    pub fn of_node(node: &ExprNode) -> Option<Self> {
        let Operation::Method { on: Scalar::F32, name, part } = &node.operation else { return None };
        match find_variant(node).map_or(&**name, |variant| variant.function) {
            "sin_cos" => Some([Self::Sin, Self::Cos][*part]),
            name => name.trim_start_matches("algebraic_").parse().ok(),
        }
    }

    /// Whether it is correctly rounded in Rust, so that a chain of such functions has well-defined bits.
    pub fn is_exact(self) -> bool {
        use RealFunction::*;
        matches!(self, Add | Sub | Mul | Div | Neg | Abs | Relu | Max | Min | Maximum | Minimum | Clamp | Recip | Sqrt)
    }

    /// Its value for the leading `operands`.
    pub fn evaluate_at(self, [x, y, z]: [f64; 3]) -> f64 {
        let softplus = |x: f64| x.max(0.0) + libm::log1p(libm::exp(-x.abs()));
        match self {
            Self::Add => x + y,
            Self::Sub => x - y,
            Self::Mul => x * y,
            Self::Div => x / y,
            Self::Neg => -x,
            Self::Abs => x.abs(),
            Self::Relu => libm::fmaximum(x, 0.0),
            Self::Max => x.max(y),
            Self::Min => x.min(y),
            Self::Maximum => libm::fmaximum(x, y),
            Self::Minimum => libm::fminimum(x, y),
            Self::Clamp if x.is_nan() => x,
            Self::Clamp => x.max(y).min(z),
            Self::Recip => x.recip(),
            Self::Sqrt => x.sqrt(),
            Self::Rsqrt => x.sqrt().recip(),
            Self::Cbrt => libm::cbrt(x),
            Self::Hypot => libm::hypot(x, y),
            Self::Exp => libm::exp(x),
            Self::Exp2 => libm::exp2(x),
            Self::ExpM1 => libm::expm1(x),
            Self::Ln => libm::log(x),
            Self::Ln1p => libm::log1p(x),
            Self::Log2 => libm::log2(x),
            Self::Log10 => libm::log10(x),
            Self::Log => libm::log(x) / libm::log(y),
            Self::Powf | Self::Powi => libm::pow(x, y),
            Self::Sigmoid => (1.0 + libm::exp(-x)).recip(),
            Self::Softplus => softplus(x),
            Self::LogSigmoid => -softplus(-x),
            Self::TanhSoftplus => libm::tanh(softplus(x)),
            Self::Erf => libm::erf(x),
            Self::Erfc => libm::erfc(x),
            Self::Sin => libm::sin(x),
            Self::Cos => libm::cos(x),
            Self::Tan => libm::tan(x),
            Self::Asin => libm::asin(x),
            Self::Acos => libm::acos(x),
            Self::Atan => libm::atan(x),
            Self::Atan2 => libm::atan2(x, y),
            Self::Sinh => libm::sinh(x),
            Self::Cosh => libm::cosh(x),
            Self::Tanh => libm::tanh(x),
            Self::Asinh => libm::asinh(x),
            Self::Acosh => libm::acosh(x),
            Self::Atanh => libm::atanh(x),
        }
    }
}
