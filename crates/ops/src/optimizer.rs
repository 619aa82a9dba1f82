/// Steps of optimizers.
#[ogdsl::ops]
pub mod optimizer_ops {
    use ogdsl::prelude::*;

    /// `1 - beta^step`: the factor by which a running average that starts at zero is too small.
    fn compute_bias_correction(beta: f32, step: f32) -> f32 {
        -(step * beta.ln()).exp_m1()
    }

    /// The weights `var` after step number `step` of AdamW. The moments `m` and `v` are only read.
    #[op(dtypes(f32, f16, bf16))]
    pub fn apply_adam_w(
        var: f32,
        grad: f32,
        m: f32,
        v: f32,
        #[attr(default = 1e-3)] lr: f32,
        #[attr(default = 0.9)] beta1: f32,
        #[attr(default = 0.999)] beta2: f32,
        #[attr(default = 0.0)] weight_decay: f32,
        #[attr(default = 1e-8)] epsilon: f32,
        #[attr(default = 1)] step: i64,
        #[attr(default = false)] maximize: bool,
    ) -> f32 {
        // The scalars are grouped, so that the host folds the rate and the corrections into one factor for each lane.
        let rate = if maximize { lr } else { -lr };
        let momentum_scale = rate / compute_bias_correction(beta1, step as f32);
        let variance_scale = 1.0 / compute_bias_correction(beta2, step as f32);
        let momentum = m * (beta1 * momentum_scale) + grad * ((1.0 - beta1) * momentum_scale);
        let variance = v * (beta2 * variance_scale) + grad * grad * ((1.0 - beta2) * variance_scale);
        let mut update = momentum / (variance.sqrt() + epsilon);
        // A decay of zero must not turn an infinite weight into NaN.
        if weight_decay != 0.0 {
            update += var * (rate * weight_decay);
        }
        var + update
    }

    /// One step of AdamW in place, as `torch.optim.AdamW` takes it after `step` earlier ones.
    ///
    /// With `amsgrad`, `max_v` keeps the largest `v` so far and replaces `v` in the update.
    #[op(dtypes(f32, f16, bf16))]
    pub fn apply_adam_w_v2<S: Number>(
        var: &mut f32,
        m: &mut f32,
        v: &mut f32,
        max_v: Option<&mut f32>,
        #[dtypes(f32, f16, bf16)] grad: f32,
        #[dtypes(f32, i64)] step: S,
        #[attr(default = 1e-3)] lr: f32,
        #[attr(default = 0.9)] beta1: f32,
        #[attr(default = 0.999)] beta2: f32,
        #[attr(default = 1e-2)] weight_decay: f32,
        #[attr(default = 1e-8)] epsilon: f32,
        #[attr(default = false)] amsgrad: bool,
        #[attr(default = false)] maximize: bool,
    ) {
        let grad = if maximize { -grad } else { grad };
        // As `torch.lerp` does, start from the operand with the larger weight, so that the other cannot cancel it.
        let difference = grad - *m;
        *m = if beta1 > 0.5 { *m + difference * (1.0 - beta1) } else { grad - difference * beta1 };
        *v = *v * beta2 + grad * grad * (1.0 - beta2);
        let mut variance = *v;
        if amsgrad && let Some(max_v) = max_v {
            *max_v = maximum(*max_v, *v);
            variance = *max_v;
        }
        let step = step.cast::<f32>() + 1.0;
        let denominator = (variance / compute_bias_correction(beta2, step)).sqrt() + epsilon;
        *var = *var * (1.0 - lr * weight_decay) - *m / denominator * (lr / compute_bias_correction(beta1, step));
    }
}
