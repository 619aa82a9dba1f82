/// Quantization and dequantization. A scale for each channel broadcasts along the other axes.
#[ogdsl::ops]
pub mod quantization_ops {
    use ogdsl::prelude::*;

    /// `x / scale + zero_point`, rounded to the nearest integer, ties to even, and saturated to the output's type.
    #[op(dtypes(i8, u8, i32))]
    pub fn quantize<Z: Number, Q: Integer>(
        #[dtypes(f32, f16, bf16)] x: f32,
        #[dtypes(f32, bf16)] scale: f32,
        #[dtypes(f32, bf16, i8, u8, i32)] zero_point: Option<Z>,
    ) -> Q {
        let mut level = x / scale;
        if let Some(zero_point) = zero_point {
            level += zero_point.cast::<f32>();
        }
        level.round_ties_even().cast()
    }

    /// `(x + offset) * scale`. With `sqrt_mode`, `scale` is the root of the factor and is applied twice.
    #[op(dtypes(f16, bf16))]
    pub fn ascend_anti_quant_v2(
        x: i8,
        #[dtypes(f32, bf16)] scale: f32,
        #[dtypes(f32, bf16)] offset: Option<f32>,
        #[attr(default = false)] sqrt_mode: bool,
    ) -> f32 {
        let mut level = f32::from(x);
        if let Some(offset) = offset {
            level += offset;
        }
        if sqrt_mode { level * scale * scale } else { level * scale }
    }
}
