//! Common functions of narrow types, in which memory traffic hides few vector instructions.

/// Activation functions and maths functions.
#[ogdsl::ops]
pub mod float_functions {
    use std::f32::consts::{FRAC_1_SQRT_2, PI};

    /// The hyperbolic tangent.
    #[op(dtypes(f16, bf16))]
    pub fn tanh(x: f32) -> f32 {
        x.tanh()
    }

    /// A smooth `relu`.
    #[op(dtypes(f16, bf16))]
    pub fn softplus(x: f32) -> f32 {
        x.exp().ln_1p()
    }

    /// GELU in its tanh form.
    #[op(dtypes(f16, bf16))]
    pub fn gelu_tanh(x: f32) -> f32 {
        0.5 * x * (1.0 + ((2.0 / PI).sqrt() * (x + 0.044715 * x * x * x)).tanh())
    }

    /// Limits a logit to the range from `-cap` to `cap`.
    #[op(dtypes(f16, bf16))]
    pub fn soft_cap(x: f32, #[attr(default = 30.0)] cap: f32) -> f32 {
        cap * (x / cap).tanh()
    }

    /// The error function.
    #[op(dtypes(f16, bf16))]
    pub fn erf(x: f32) -> f32 {
        ogdsl::prelude::erf(x)
    }

    /// GELU in its exact form.
    #[op(dtypes(f16, bf16))]
    pub fn gelu_exact(x: f32) -> f32 {
        0.5 * x * (1.0 + ogdsl::prelude::erf(x * FRAC_1_SQRT_2))
    }

    /// Mish. The `built-ins` benchmark also times it in `f32`.
    #[op(dtypes(f16, bf16, f32))]
    pub fn mish(x: f32) -> f32 {
        x * x.exp().ln_1p().tanh()
    }

    /// The sine.
    #[op(dtypes(f16, bf16))]
    pub fn sin(x: f32) -> f32 {
        x.sin()
    }

    /// `x` to the power of `y`.
    #[op(dtypes(f16, bf16))]
    pub fn powf(x: f32, y: f32) -> f32 {
        x.powf(y)
    }
}

/// Exact operations on 8-bit types.
#[ogdsl::ops]
pub mod narrow_arithmetic {
    /// Logical conjunction.
    #[op]
    pub fn logical_and(a: bool, b: bool) -> bool {
        a && b
    }

    /// Logical disjunction.
    #[op]
    pub fn logical_or(a: bool, b: bool) -> bool {
        a || b
    }

    /// Exclusive disjunction.
    #[op]
    pub fn logical_xor(a: bool, b: bool) -> bool {
        a != b
    }

    /// Logical negation.
    #[op]
    pub fn logical_not(a: bool) -> bool {
        !a
    }

    /// The sum, which wraps in a kernel.
    #[op(dtypes(i8, u8))]
    pub fn add<T: Integer>(a: T, b: T) -> T {
        a + b
    }

    /// The smaller operand.
    #[op(dtypes(i8, u8))]
    pub fn min<T: Integer>(a: T, b: T) -> T {
        minimum(a, b)
    }

    /// The larger operand.
    #[op(dtypes(i8, u8))]
    pub fn max<T: Integer>(a: T, b: T) -> T {
        maximum(a, b)
    }

    /// Bitwise conjunction.
    #[op(dtypes(i8, u8))]
    pub fn bitwise_and<T: Integer>(a: T, b: T) -> T {
        a & b
    }

    /// Bitwise disjunction.
    #[op(dtypes(i8, u8))]
    pub fn bitwise_or<T: Integer>(a: T, b: T) -> T {
        a | b
    }

    /// Bitwise exclusive disjunction.
    #[op(dtypes(i8, u8))]
    pub fn bitwise_xor<T: Integer>(a: T, b: T) -> T {
        a ^ b
    }
}
