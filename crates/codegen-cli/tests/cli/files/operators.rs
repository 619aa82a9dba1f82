#[ogdsl::ops]
pub mod sample {
    use ogdsl::prelude::*;

    #[derive(Clone, Copy, PartialEq)]
    pub enum Side {
        Left,
        FarRight,
    }

    #[op(dtypes(f32, f16, bf16, i8))]
    pub fn add<T: Number>(a: T, b: T) -> T {
        a + b
    }

    #[op(ub(input = 8, output = 4, scratch = 1, budget_kib = 176))]
    pub fn product(ur: f32, ui: f32, vr: f32, vi: f32) -> (f32, f32) {
        let wr = ur * vr - ui * vi;
        let wi = ur * vi + ui * vr;
        (wr, wi)
    }

    #[op]
    pub fn step(
        total: &mut f32,
        z: Complex32,
        bias: Option<f32>,
        #[attr] rate: f32,
        #[attr(default = 0)] count: i32,
        #[attr(default = false)] negate: bool,
        #[attr(default = Side::Left)] side: Side,
    ) {
        let part = if side == Side::Left { z.re } else { z.im };
        let change = rate * part + bias.unwrap_or(0.0) + count as f32;
        *total += if negate { -change } else { change };
    }
}
