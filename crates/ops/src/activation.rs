/// Activation functions.
#[ogdsl::ops]
pub mod activation_ops {
    use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, SQRT_2};

    use ogdsl::prelude::*;

    /// The logistic function, `1 / (1 + e^-x)`.
    #[op(grad, dtypes(f32, f16, bf16))]
    pub fn sigmoid(x: f32) -> f32 {
        ogdsl::prelude::sigmoid(x)
    }

    /// How [`gelu`] computes the normal distribution function.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Approximate {
        /// The function itself.
        None,
        /// `(1 + tanh(u)) / 2`, with `u = sqrt(2 / pi) * (x + 0.044715 * x^3)`.
        Tanh,
    }

    /// The Gaussian error linear unit: `x` times the normal distribution function of `x`.
    #[op(grad, dtypes(f32, f16, bf16))]
    pub fn gelu(x: f32, #[attr(default = Approximate::None)] approximate: Approximate) -> f32 {
        match approximate {
            // 1 + erf(u) is erfc(-u), which does not cancel for negative u.
            Approximate::None => 0.5 * x * erfc(-FRAC_1_SQRT_2 * x),
            Approximate::Tanh => {
                // (1 + tanh(u)) / 2 is sigmoid(2u), which is shorter and does not cancel for negative u.
                let slope = SQRT_2 * FRAC_2_SQRT_PI;
                x * sigmoid(x * (x * x * (0.044715 * slope) + slope))
            }
        }
    }

    /// `ln(1 + e^(beta * x)) / beta`, or `x` where `beta * x` is above `threshold`.
    #[op(grad, dtypes(f32, f16, bf16))]
    pub fn softplus(x: f32, #[attr(default = 1.0)] beta: f32, #[attr(default = 20.0)] threshold: f32) -> f32 {
        let scaled = beta * x;
        // Above 20 the two sides round to the same value, so a larger threshold would only let the power overflow.
        if scaled > threshold.min(20.0) { x } else { scaled.exp().ln_1p() / beta }
    }
}
