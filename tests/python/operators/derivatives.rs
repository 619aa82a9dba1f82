/// Operators whose derivatives exercise the autograd integration.
#[ogdsl::ops]
pub mod derivatives {
    use ogdsl::prelude::*;

    #[op(grad)]
    pub fn add(x: f32, y: f32) -> f32 {
        x + y
    }

    #[op(grad)]
    pub fn multiply(x: f32, y: f32) -> f32 {
        x * y
    }

    #[op(grad)]
    pub fn double_and_root(x: f32) -> (f32, f32) {
        (2.0 * x, x.sqrt())
    }

    #[op(grad)]
    pub fn double_and_store_root(x: f32, root: &mut f32) -> f32 {
        *root = x.sqrt();
        2.0 * x
    }

    #[op(grad)]
    pub fn clamp(x: f32, low: f32, high: f32) -> f32 {
        x.clamp(low, high)
    }

    /// A straight-through estimator: the derived gradient would be zero.
    #[op(dtypes(f32, f16))]
    pub fn round_scaled(x: f32, #[attr] step: f32, #[attr(default = 1.0)] limit: f32) -> f32 {
        (x / step).round() * step
    }

    #[op(dtypes(f32, f16))]
    pub fn round_scaled_grad(#[attr] limit: f32, x: f32, grad_out: f32) -> f32 {
        if x.abs() <= limit { grad_out } else { 0.0 }
    }

    #[op]
    pub fn divide(a: f32, b: f32) -> f32 {
        let quotient = a / b;
        quotient
    }

    /// Reads the forward output, returns the gradients in reverse order, and has a derivative itself.
    #[op(grad)]
    pub fn divide_grad(quotient: f32, b: f32, grad_quotient: f32) -> (f32, f32) {
        let grad_a = grad_quotient / b;
        let grad_b = -grad_a * quotient;
        (grad_b, grad_a)
    }

    #[op]
    pub fn scale_in_place(state: &mut f32, factor: f32, offset: Option<f32>) -> f32 {
        *state = *state * factor + offset.unwrap_or(0.0);
        -factor
    }

    /// Covers neither the returned value nor `offset`.
    #[op(packed_outputs)]
    pub fn scale_in_place_grad(grad_state_out: f32, state: f32, factor: f32) -> (f32, f32) {
        let (grad_state, grad_factor) = (grad_state_out * factor, grad_state_out * state);
        (grad_state, grad_factor)
    }

    #[op]
    pub fn clip(x: f32) -> f32 {
        x.min(1.0)
    }

    /// Has the name of a backward operator, but unrelated lanes.
    #[op]
    pub fn clip_grad(gradient: f32, norm: f32) -> f32 {
        gradient / maximum(norm, 1.0)
    }
}
