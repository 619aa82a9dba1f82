//! Cheaper and less accurate variants of library functions. Each has the signature of the function that it replaces.
//!
//! The compiler substitutes a variant where the tolerance of an output allows its error. docs/variants.md gives the cost of
//! each, and how its bound is established. The polynomials and rational functions are minimax fits.

mod erf;
mod exponential;
mod hyperbolic;
mod inverse_trig;
mod power;
mod trig;

pub use erf::*;
pub use exponential::*;
pub use hyperbolic::*;
pub use inverse_trig::*;
pub use power::*;
pub use trig::*;

/// A function of [`approximate`](self) that can replace a library function.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variant {
    /// The module of the replaced function: `float` or `complex`.
    pub module: &'static str,
    /// The name of the replaced function.
    pub function: &'static str,
    /// The name of the variant in [`approximate`](self).
    pub name: &'static str,
    /// For every input and every misrounding, the error is at most this times the true magnitude, plus 2^-145.
    ///
    /// NaN and infinities occur where the replaced function has them, except within this bound of the overflow threshold.
    /// The sign of a zero is unspecified. An infinite bound promises nothing: the compiler must evaluate every input.
    pub max_relative_error: f64,
}

const fn describe_real(function: &'static str, name: &'static str, max_relative_error: f64) -> Variant {
    Variant { module: "float", function, name, max_relative_error }
}

const fn describe_complex(function: &'static str, name: &'static str, max_relative_error: f64) -> Variant {
    Variant { module: "complex", function, name, max_relative_error }
}

/// Every variant. Those of one function are adjacent, and the cheapest is first.
pub const VARIANTS: &[Variant] = &[
    describe_real("acos", "acos_medium", 4.6e-5),
    describe_real("acos", "acos_fine", 1.2e-6),
    describe_real("acosh", "acosh_medium", 7e-5),
    describe_real("asin", "asin_medium", 4.9e-5),
    describe_real("asin", "asin_fine", 1.2e-6),
    describe_real("asinh", "asinh_medium", 2.5e-5),
    describe_real("atan", "atan_coarse", 2.6e-4),
    describe_real("atan", "atan_medium", 1.2e-5),
    describe_real("atanh", "atanh_medium", 1.8e-5),
    describe_real("cbrt", "cbrt_fine", 5.7e-6),
    describe_real("cos", "cos_16_bit", f64::INFINITY),
    describe_real("cos", "cos_16_bit_guarded", f64::INFINITY),
    describe_real("cos", "cos_coarse", 1.1e-4),
    describe_real("cos", "cos_fine", 1.2e-6),
    describe_real("cosh", "cosh_fine", 3.5e-6),
    describe_real("erf", "erf_coarse", 2.31e-4),
    describe_real("erf", "erf_medium", 5.3e-5),
    describe_real("erf", "erf_fine", 2.7e-6),
    describe_real("erfc", "erfc_coarse", 1.84e-3),
    describe_real("erfc", "erfc_medium", 7e-4),
    describe_real("erfc", "erfc_fine", 5e-5),
    describe_real("exp2", "exp2_fine", 4.3e-6),
    describe_real("exp_m1", "exp_m1_coarse", 3.5e-4),
    describe_real("exp_m1", "exp_m1_fine", 1.4e-5),
    describe_real("hypot", "hypot_unscaled", f64::INFINITY),
    describe_real("ln_1p", "ln_1p_shifted", f64::INFINITY),
    describe_real("ln_1p", "ln_1p_coarse", 2.441e-4),
    describe_real("ln_1p", "ln_1p_medium", 1.73e-4),
    describe_real("log", "log_fine", 4.2e-7),
    describe_real("log10", "log10_fine", 2.1e-7),
    describe_real("log2", "log2_fine", 2e-7),
    describe_real("log_sigmoid", "log_sigmoid_coarse", 3e-4),
    describe_real("log_sigmoid", "log_sigmoid_medium", 1.73e-4),
    describe_real("powf", "powf_medium", 1.5e-5),
    describe_real("powi", "powi_medium", 2e-5),
    describe_real("sin", "sin_16_bit", f64::INFINITY),
    describe_real("sin", "sin_16_bit_guarded", f64::INFINITY),
    describe_real("sin", "sin_coarse", 1.1e-4),
    describe_real("sin", "sin_fine", 1.2e-6),
    describe_real("sin_cos", "sin_cos_16_bit", f64::INFINITY),
    describe_real("sin_cos", "sin_cos_16_bit_guarded", f64::INFINITY),
    describe_real("sinh", "sinh_medium", 1.9e-5),
    describe_real("softplus", "softplus_coarse", 3e-4),
    describe_real("softplus", "softplus_medium", 1.73e-4),
    describe_real("softplus", "softplus_fine", 3e-5),
    describe_real("tanh", "tanh_coarse", 3.5e-4),
    describe_real("tanh", "tanh_medium", 1.7e-5),
    describe_real("tanh", "tanh_fine", 9e-7),
    describe_real("tanh_softplus", "tanh_softplus_fine", 5e-7),
    describe_complex("cis", "cis_fine", 1.7e-6),
    describe_complex("exp", "complex_exp_fine", 1.9e-6),
    describe_complex("from_polar", "from_polar_fine", 1.8e-6),
];
