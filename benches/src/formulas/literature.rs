//! Held-out formulas. They were chosen without looking at the code that the compiler generates for them.

/// Twenty formulas from the literature, in 16 bits.
#[ogdsl::ops]
pub mod published_formulas {
    use std::f32::consts::{FRAC_1_SQRT_2, TAU};

    /// The sigmoid approximation of GELU (Hendrycks and Gimpel, 2016).
    #[op(dtypes(f16, bf16))]
    pub fn quick_gelu(x: f32) -> f32 {
        x * sigmoid(1.702 * x)
    }

    /// The exponential linear unit (Clevert et al., 2015).
    #[op(dtypes(f16, bf16))]
    pub fn elu(x: f32, #[attr(default = 1.0)] alpha: f32) -> f32 {
        if x > 0.0 { x } else { alpha * x.exp_m1() }
    }

    /// PyTorch's `Tanhshrink`, which cancels near 0.
    #[op(dtypes(f16, bf16))]
    pub fn tanh_shrink(x: f32) -> f32 {
        x - x.tanh()
    }

    /// The linearly scaled hyperbolic tangent (Roy et al., 2019).
    #[op(dtypes(f16, bf16))]
    pub fn lisht(x: f32) -> f32 {
        x * x.tanh()
    }

    /// TanhExp (Liu and Di, 2020).
    #[op(dtypes(f16, bf16))]
    pub fn tanh_exp(x: f32) -> f32 {
        x * x.exp().tanh()
    }

    /// Serf (Nag and Bhattacharyya, 2021).
    #[op(dtypes(f16, bf16))]
    pub fn serf(x: f32) -> f32 {
        x * erf(x.exp().ln_1p())
    }

    /// Logish (Zhu et al., 2021).
    #[op(dtypes(f16, bf16))]
    pub fn logish(x: f32) -> f32 {
        x * sigmoid(x).ln_1p()
    }

    /// The growing cosine unit (Noel et al., 2021).
    #[op(dtypes(f16, bf16))]
    pub fn growing_cosine(x: f32) -> f32 {
        x * x.cos()
    }

    /// Snake (Ziyin et al., 2020).
    #[op(dtypes(f16, bf16))]
    pub fn snake(x: f32, #[attr(default = 0.5)] alpha: f32) -> f32 {
        x + (alpha * x).sin().powi(2) / alpha
    }

    /// The activation of SIREN (Sitzmann et al., 2020).
    #[op(dtypes(f16, bf16))]
    pub fn siren(x: f32, #[attr(default = 30.0)] omega: f32) -> f32 {
        (omega * x).sin()
    }

    /// GEGLU (Shazeer, 2020).
    #[op(dtypes(f16, bf16))]
    pub fn geglu(gate: f32, value: f32) -> f32 {
        0.5 * gate * (1.0 + erf(gate * FRAC_1_SQRT_2)) * value
    }

    /// SwiGLU (Shazeer, 2020).
    #[op(dtypes(f16, bf16))]
    pub fn swiglu(gate: f32, value: f32) -> f32 {
        gate * sigmoid(gate) * value
    }

    /// The gated activation of WaveNet (van den Oord et al., 2016).
    #[op(dtypes(f16, bf16))]
    pub fn gated_tanh(filter: f32, gate: f32) -> f32 {
        filter.tanh() * sigmoid(gate)
    }

    /// Dynamic Tanh (Zhu et al., 2025).
    #[op(dtypes(f16, bf16))]
    pub fn dynamic_tanh(x: f32, weight: f32, bias: f32, #[attr(default = 0.5)] alpha: f32) -> f32 {
        weight * (alpha * x).tanh() + bias
    }

    /// NumPy's `logaddexp`.
    #[op(dtypes(f16, bf16))]
    pub fn log_add_exp(a: f32, b: f32) -> f32 {
        a.max(b) + (-(a - b).abs()).exp().ln_1p()
    }

    /// The log-cosh loss (Chen et al., 2018).
    #[op(dtypes(f16, bf16))]
    pub fn log_cosh(prediction: f32, target: f32) -> f32 {
        (prediction - target).cosh().ln()
    }

    /// The focal loss of the true class's probability (Lin et al., 2017).
    #[op(dtypes(f16, bf16))]
    pub fn focal_loss(probability: f32, #[attr(default = 2.0)] gamma: f32) -> f32 {
        -(1.0 - probability).powf(gamma) * probability.ln()
    }

    /// Mu-law companding (ITU-T G.711).
    #[op(dtypes(f16, bf16))]
    pub fn mu_law(x: f32, #[attr(default = 255.0)] mu: f32) -> f32 {
        x.signum() * (mu * x.abs()).ln_1p() / mu.ln_1p()
    }

    /// The sRGB transfer function (IEC 61966-2-1).
    #[op(dtypes(f16, bf16))]
    pub fn srgb_encode(x: f32) -> f32 {
        if x <= 0.0031308 { 12.92 * x } else { 1.055 * x.powf(1.0 / 2.4) - 0.055 }
    }

    /// A normal sample from two uniform samples (Box and Muller, 1958).
    #[op(dtypes(f16, bf16))]
    pub fn box_muller(u: f32, v: f32) -> f32 {
        (-2.0 * u.ln()).sqrt() * (TAU * v).cos()
    }
}
