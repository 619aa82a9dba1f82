/// Losses, before their reduction.
#[ogdsl::ops]
pub mod loss_ops {
    /// The binary cross entropy between `sigmoid(x)` and the target `y`.
    ///
    /// `weight` scales the whole loss, and `pos_weight` the term of the positive class.
    #[op(grad, dtypes(f32, f16, bf16))]
    pub fn bce_with_logits(x: f32, y: f32, weight: Option<f32>, pos_weight: Option<f32>) -> f32 {
        let (positive, negative) = (pos_weight.unwrap_or(1.0) * y, 1.0 - y);
        // This is `positive + negative`. The slopes of those terms in `y` cancel where `pos_weight` is near 1.
        let total = match pos_weight {
            None => 1.0,
            Some(pos_weight) if pos_weight >= 0.5 => 1.0 + (pos_weight - 1.0) * y,
            Some(_) => positive + negative,
        };
        // Both classes contribute ln(1 + e^-|x|), which cannot overflow. The class that `x` does not predict adds |x|.
        let (exponent, mispredicted) = if x < 0.0 { (x, positive) } else { (-x, negative) };
        weight.unwrap_or(1.0) * (total * exponent.exp().ln_1p() - mispredicted * exponent)
    }

    /// A loss that is quadratic in `x - y` up to the distance `beta`, and linear beyond it.
    #[op(grad, dtypes(f32, f16, bf16))]
    pub fn smooth_l1(x: f32, y: f32, #[attr(default = 1.0)] beta: f32) -> f32 {
        let error = x - y;
        // A NaN takes the quadratic branch, whose gradient propagates it.
        if error.abs() >= beta { error.abs() - 0.5 * beta } else { error * error * (0.5 / beta) }
    }
}
