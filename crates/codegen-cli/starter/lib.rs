//! Operators for the Ascend NPU. After a change, run `ogdsl gen` and `ogdsl test`.

/// Activation functions.
#[ogdsl::ops]
pub mod activations {
    use ogdsl::prelude::*;

    /// Scales `up` by the swish of `gate`.
    #[op(dtypes(f32, f16, bf16))]
    pub fn swiglu(gate: f32, up: f32, #[attr(default = 1.0)] beta: f32) -> f32 {
        let swish = gate * sigmoid(beta * gate);
        swish * up
    }
}
