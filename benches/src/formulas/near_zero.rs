//! `f32` functions whose naive formulas on `exp` and `ln` are cheap, but cancel near 0 or overflow early.

/// The functions of the maths library, with a tolerance.
#[ogdsl::ops]
pub mod library_forms {
    const SELU_SCALE: f32 = 1.050701;
    const SELU_ALPHA: f32 = 1.6732632;

    /// The hyperbolic sine.
    #[op(tolerance = 1e-4)]
    pub fn sinh(x: f32) -> f32 {
        x.sinh()
    }

    /// The hyperbolic cosine.
    #[op(tolerance = 1e-4)]
    pub fn cosh(x: f32) -> f32 {
        x.cosh()
    }

    /// The inverse hyperbolic tangent.
    #[op(tolerance = 1e-4)]
    pub fn atanh(x: f32) -> f32 {
        x.atanh()
    }

    /// The logarithm of `1 + x`.
    #[op(tolerance = 1e-4)]
    pub fn ln_1p(x: f32) -> f32 {
        x.ln_1p()
    }

    /// The scaled exponential linear unit.
    #[op(tolerance = 1e-4)]
    pub fn selu(x: f32) -> f32 {
        if x > 0.0 { SELU_SCALE * x } else { SELU_SCALE * SELU_ALPHA * x.exp_m1() }
    }
}

/// The naive formula of each function of [`library_forms`], in the same order.
#[ogdsl::ops]
pub mod naive_forms {
    const SELU_SCALE: f32 = 1.050701;
    const SELU_ALPHA: f32 = 1.6732632;

    /// The hyperbolic sine.
    #[op]
    pub fn naive_sinh(x: f32) -> f32 {
        let exponential = x.exp();
        0.5 * (exponential - 1.0 / exponential)
    }

    /// The hyperbolic cosine.
    #[op]
    pub fn naive_cosh(x: f32) -> f32 {
        let exponential = x.exp();
        0.5 * (exponential + 1.0 / exponential)
    }

    /// The inverse hyperbolic tangent.
    #[op]
    pub fn naive_atanh(x: f32) -> f32 {
        0.5 * ((1.0 + x) / (1.0 - x)).ln()
    }

    /// The logarithm of `1 + x`.
    #[op]
    pub fn naive_ln_1p(x: f32) -> f32 {
        (1.0 + x).ln()
    }

    /// The scaled exponential linear unit.
    #[op]
    pub fn naive_selu(x: f32) -> f32 {
        if x > 0.0 { SELU_SCALE * x } else { SELU_SCALE * SELU_ALPHA * (x.exp() - 1.0) }
    }
}
