#[ogdsl::ops]
mod too_few_slots {
    #[op(ub(input = 4, output = 4, scratch = 1))]
    pub fn complex_mul(ur: f32, ui: f32, vr: f32, vi: f32) -> (f32, f32) {
        (ur * vr - ui * vi, ur * vi + ui * vr)
    }
}

#[ogdsl::ops]
mod one_name {
    #[op(name = "Twice")]
    pub fn by_sum(x: f32) -> f32 {
        x + x
    }

    #[op(name = "Twice")]
    pub fn by_product(x: f32) -> f32 {
        x * 2.0
    }

    #[op(grad)]
    pub fn square(x: f32) -> f32 {
        x * x
    }

    #[op]
    pub fn square_grad(grad: f32, x: f32) -> f32 {
        2.0 * x * grad
    }
}

#[ogdsl::ops]
mod interfaces {
    #[op(dtype(f32))]
    pub fn misspelt(x: f32) -> f32 {
        x
    }

    #[op(dtypes(f32, i32))]
    pub fn not_generic(x: f32) -> f32 {
        x
    }

    #[op(name = "ABC")]
    pub fn capitals(x: f32) -> f32 {
        x
    }

    #[op]
    pub fn double_precision(x: f64) -> f64 {
        x
    }

    #[op]
    pub fn no_lane(#[attr] x: f32) -> f32 {
        x
    }

    #[op]
    pub fn wrong_default(x: f32, #[attr(default = 1)] scale: f32) -> f32 {
        x * scale
    }
}

fn main() {}
