/// Complex numbers, stored as complex64.
#[ogdsl::ops]
pub mod complex_ops {
    use ogdsl::prelude::*;

    /// A complex number from its modulus and its angle.
    #[op(grad)]
    pub fn polar(abs: f32, angle: f32) -> Complex32 {
        let (sin, cos) = angle.sin_cos();
        Complex32::new(abs * cos, abs * sin)
    }

    /// `a * b`.
    #[op(grad)]
    pub fn complex_product(a: Complex32, b: Complex32) -> Complex32 {
        a * b
    }

    /// `a / b`. A divisor of zero gives NaN.
    #[op(grad)]
    pub fn complex_div(a: Complex32, b: Complex32) -> Complex32 {
        a / b
    }

    /// The modulus of `z`.
    #[op(grad)]
    pub fn complex_abs(z: Complex32) -> f32 {
        z.norm()
    }

    /// The angle of `z`, from -pi to pi.
    #[op(grad)]
    pub fn angle(z: Complex32) -> f32 {
        z.arg()
    }

    /// `e^z`.
    #[op(grad)]
    pub fn complex_exp(z: Complex32) -> Complex32 {
        z.exp()
    }
}
