//! The rules of `Complex32`.
//!
//! As in PyTorch, the gradient of a real loss L at `a` is ∂L/∂re + i ∂L/∂im. So the rule of a holomorphic function is
//! `g` times the conjugate of its derivative.

use num_complex::Complex32;

use super::{abs, atan2, hypot};

/// The real part of `a * b.conj()`.
fn dot_product(a: Complex32, b: Complex32) -> f32 {
    a.re * b.re + a.im * b.im
}

/// `Complex32::new(re, im)`.
pub fn complex_new(g: Complex32, _re: f32, _im: f32) -> (f32, f32) {
    (g.re, g.im)
}

/// `a.re`. Adding -0, unlike +0, changes nothing, so it takes no instruction.
pub fn complex_re(g: f32, _a: Complex32) -> Complex32 {
    Complex32::new(g, -0.0)
}

/// `a.im`.
pub fn complex_im(g: f32, _a: Complex32) -> Complex32 {
    Complex32::new(-0.0, g)
}

/// `-a`.
pub fn complex_neg(g: Complex32, _a: Complex32) -> Complex32 {
    -g
}

/// The conjugate.
pub fn complex_conj(g: Complex32, _a: Complex32) -> Complex32 {
    g.conj()
}

/// `a + b`.
pub fn complex_add(g: Complex32, _a: Complex32, _b: Complex32) -> (Complex32, Complex32) {
    (g, g)
}

/// `a - b`.
pub fn complex_sub(g: Complex32, _a: Complex32, _b: Complex32) -> (Complex32, Complex32) {
    (g, -g)
}

/// `a * b`.
pub fn complex_mul(g: Complex32, a: Complex32, b: Complex32) -> (Complex32, Complex32) {
    (g * b.conj(), g * a.conj())
}

/// `a / b`.
pub fn complex_div(g: Complex32, a: Complex32, b: Complex32) -> (Complex32, Complex32) {
    (g / b.conj(), -(g * (a / b).conj()) / b.conj())
}

/// `1 / a`.
pub fn complex_inv(g: Complex32, a: Complex32) -> Complex32 {
    -(g / a.conj()) / a.conj()
}

/// `a + t`.
pub fn complex_add_real(g: Complex32, _a: Complex32, _t: f32) -> (Complex32, f32) {
    (g, g.re)
}

/// `a - t`.
pub fn complex_sub_real(g: Complex32, _a: Complex32, _t: f32) -> (Complex32, f32) {
    (g, -g.re)
}

/// `a * t`.
pub fn complex_mul_real(g: Complex32, a: Complex32, t: f32) -> (Complex32, f32) {
    (g * t, dot_product(g, a))
}

/// `a / t`.
pub fn complex_div_real(g: Complex32, a: Complex32, t: f32) -> (Complex32, f32) {
    (g / t, -dot_product(g, a / t) / t)
}

/// `t + a`.
pub fn complex_real_add(g: Complex32, _t: f32, _a: Complex32) -> (f32, Complex32) {
    (g.re, g)
}

/// `t - a`.
pub fn complex_real_sub(g: Complex32, _t: f32, _a: Complex32) -> (f32, Complex32) {
    (g.re, -g)
}

/// `t * a`.
pub fn complex_real_mul(g: Complex32, t: f32, a: Complex32) -> (f32, Complex32) {
    (dot_product(g, a), g * t)
}

/// `t / a`.
pub fn complex_real_div(g: Complex32, t: f32, a: Complex32) -> (f32, Complex32) {
    let (grad_numerator, grad_denominator) = complex_div(g, Complex32::new(t, 0.0), a);
    (grad_numerator.re, grad_denominator)
}

/// `a * t`.
pub fn complex_scale(g: Complex32, a: Complex32, t: f32) -> (Complex32, f32) {
    complex_mul_real(g, a, t)
}

/// `a / t`.
pub fn complex_unscale(g: Complex32, a: Complex32, t: f32) -> (Complex32, f32) {
    complex_div_real(g, a, t)
}

/// The modulus. Zero at 0.
pub fn complex_norm(g: f32, a: Complex32) -> Complex32 {
    let (re, im) = hypot(g, a.re, a.im);
    Complex32::new(re, im)
}

/// The squared modulus.
pub fn complex_norm_sqr(g: f32, a: Complex32) -> Complex32 {
    a * (2.0 * g)
}

/// The sum of the parts' magnitudes.
pub fn complex_l1_norm(g: f32, a: Complex32) -> Complex32 {
    Complex32::new(abs(g, a.re), abs(g, a.im))
}

/// The angle. Zero at 0.
pub fn complex_arg(g: f32, a: Complex32) -> Complex32 {
    let (im, re) = atan2(g, a.im, a.re);
    Complex32::new(re, im)
}

/// The modulus.
pub fn complex_to_polar_0(g: f32, a: Complex32) -> Complex32 {
    complex_norm(g, a)
}

/// The angle.
pub fn complex_to_polar_1(g: f32, a: Complex32) -> Complex32 {
    complex_arg(g, a)
}

/// e<sup>i angle</sup>.
pub fn complex_cis(g: Complex32, angle: f32) -> f32 {
    (g * Complex32::cis(angle).conj()).im
}

/// `modulus` e<sup>i angle</sup>.
pub fn complex_from_polar(g: Complex32, modulus: f32, angle: f32) -> (f32, f32) {
    (dot_product(g, Complex32::cis(angle)), complex_cis(g, angle) * modulus)
}

/// e<sup>a</sup>.
pub fn complex_exp(g: Complex32, a: Complex32) -> Complex32 {
    g * a.exp().conj()
}

/// ln a.
pub fn complex_ln(g: Complex32, a: Complex32) -> Complex32 {
    g / a.conj()
}

/// log₂ a.
pub fn complex_log2(g: Complex32, a: Complex32) -> Complex32 {
    complex_ln(g, a) * std::f32::consts::LOG2_E
}

/// log₁₀ a.
pub fn complex_log10(g: Complex32, a: Complex32) -> Complex32 {
    complex_ln(g * std::f32::consts::LOG10_E, a)
}

/// √a.
pub fn complex_sqrt(g: Complex32, a: Complex32) -> Complex32 {
    g / (a.sqrt().conj() * 2.0)
}
