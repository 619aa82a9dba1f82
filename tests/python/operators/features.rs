/// Language features that the catalogue does not use.
#[ogdsl::ops]
pub mod features {
    use ogdsl::prelude::*;

    #[op(grad, packed_outputs)]
    pub fn butterfly(a: f32, b: f32) -> (f32, f32) {
        (a + b, a * b)
    }

    /// Outputs that are not new tensors of the result's shape.
    #[op]
    pub fn aliases(x: f32, _shape: i8, #[attr] k: f32) -> (f32, f32, f32, f32, bool) {
        let twice = x * 2.0;
        (x, twice, twice, k, true)
    }

    #[op]
    pub fn swap(a: &mut f32, b: &mut f32) {
        (*a, *b) = (*b, *a);
    }

    #[op]
    pub fn rotate(z: &mut Complex32, factor: Complex32) {
        *z *= factor;
    }

    #[op(grad)]
    pub fn decay(state: &mut f32, peak: Option<&mut f32>, rate: f32) -> f32 {
        let lost = *state * rate;
        *state -= lost;
        if let Some(peak) = peak {
            *peak *= *state;
        }
        lost
    }

    #[op(grad, dtypes(f32, i32))]
    pub fn mixed<T: Number>(x: f32, #[attr(default = 2)] n: i32, y: T) -> (T, f32) {
        (y + y, x * y.cast::<f32>() * n as f32)
    }

    #[op]
    pub fn iterate(x: f32) -> f32 {
        let mut y = x;
        for _ in 0..200 {
            y = y * y * 0.25 + x;
        }
        y
    }
}
