//! `Complex32`. Sums and products give the bits of `num-complex`; the other functions avoid its overflows.

use num_complex::Complex32;

use crate::{float, int32, vector};

/// `a + b`.
pub fn add(a: Complex32, b: Complex32) -> Complex32 {
    Complex32::new(a.re + b.re, a.im + b.im)
}

/// `a - b`.
pub fn sub(a: Complex32, b: Complex32) -> Complex32 {
    Complex32::new(a.re - b.re, a.im - b.im)
}

/// `a * b`.
pub fn mul(a: Complex32, b: Complex32) -> Complex32 {
    Complex32::new(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re)
}

/// `a / b`. As in `num-complex`, a divisor that is zero or infinite gives NaN.
pub fn div(a: Complex32, b: Complex32) -> Complex32 {
    let divisor_norm_sqr = norm_sqr(b);
    let range_measure = divisor_norm_sqr + vector::div(1.0, divisor_norm_sqr) + norm_sqr(a);
    let (re, im) = if range_measure > 1e36 {
        divide_scaled(a.re, a.im, b.re, b.im)
    } else {
        divide_unscaled(a.re, a.im, b.re, b.im)
    };
    Complex32::new(re, im)
}

/// Inverts first, so that a tiny `a` underflows only where the quotient does.
fn divide_unscaled(a_re: f32, a_im: f32, b_re: f32, b_im: f32) -> (f32, f32) {
    let divisor_norm_sqr = norm_sqr(Complex32::new(b_re, b_im));
    let (inverse_re, inverse_im) = (vector::div(b_re, divisor_norm_sqr), vector::div(b_im, divisor_norm_sqr));
    (a_re * inverse_re + a_im * inverse_im, a_im * inverse_re - a_re * inverse_im)
}

#[cold]
fn divide_scaled(a_re: f32, a_im: f32, b_re: f32, b_im: f32) -> (f32, f32) {
    let (a_exponent, b_exponent) = (extract_exponent(a_re, a_im), extract_exponent(b_re, b_im));
    let (a_scale, b_scale) =
        (int32::build_power_of_two(a_exponent.wrapping_neg()), int32::build_power_of_two(b_exponent.wrapping_neg()));
    let (re, im) = divide_unscaled(a_re * a_scale, a_im * a_scale, b_re * b_scale, b_im * b_scale);
    let exponent = a_exponent.wrapping_sub(b_exponent);
    (float::scale_by_power_of_two(re, exponent), float::scale_by_power_of_two(im, exponent))
}

/// The exponent of the larger part, within ±126.
fn extract_exponent(re: f32, im: f32) -> i32 {
    let larger = float::clamp_to_bounds(vector::max(vector::abs(re), vector::abs(im)), f32::MIN_POSITIVE, 1e38);
    vector::shr(vector::bits(larger), 23).wrapping_sub(127)
}

/// `-a`.
pub fn neg(a: Complex32) -> Complex32 {
    Complex32::new(-a.re, -a.im)
}

/// `a == b`.
pub fn eq(a: Complex32, b: Complex32) -> bool {
    a.re == b.re && a.im == b.im
}

/// `a + t`.
pub fn add_real(a: Complex32, t: f32) -> Complex32 {
    Complex32::new(a.re + t, a.im)
}

/// `a - t`.
pub fn sub_real(a: Complex32, t: f32) -> Complex32 {
    Complex32::new(a.re - t, a.im)
}

/// `a * t`.
pub fn mul_real(a: Complex32, t: f32) -> Complex32 {
    Complex32::new(a.re * t, a.im * t)
}

/// `a / t`.
pub fn div_real(a: Complex32, t: f32) -> Complex32 {
    Complex32::new(vector::div(a.re, t), vector::div(a.im, t))
}

/// `t + a`.
pub fn real_add(t: f32, a: Complex32) -> Complex32 {
    add_real(a, t)
}

/// `t - a`.
pub fn real_sub(t: f32, a: Complex32) -> Complex32 {
    Complex32::new(t - a.re, 0.0 - a.im)
}

/// `t * a`.
pub fn real_mul(t: f32, a: Complex32) -> Complex32 {
    mul_real(a, t)
}

/// `t / a`.
pub fn real_div(t: f32, a: Complex32) -> Complex32 {
    div(Complex32::new(t, 0.0), a)
}

/// `a * t`.
pub fn scale(a: Complex32, t: f32) -> Complex32 {
    mul_real(a, t)
}

/// `a / t`.
pub fn unscale(a: Complex32, t: f32) -> Complex32 {
    div_real(a, t)
}

/// The conjugate.
pub fn conj(a: Complex32) -> Complex32 {
    Complex32::new(a.re, -a.im)
}

/// `1 / a`.
pub fn inv(a: Complex32) -> Complex32 {
    real_div(1.0, a)
}

/// The imaginary unit.
pub fn i() -> Complex32 {
    Complex32::new(0.0, 1.0)
}

/// The modulus.
pub fn norm(a: Complex32) -> f32 {
    float::hypot(a.re, a.im)
}

/// The squared modulus.
pub fn norm_sqr(a: Complex32) -> f32 {
    a.re * a.re + a.im * a.im
}

/// The sum of the parts' magnitudes.
pub fn l1_norm(a: Complex32) -> f32 {
    vector::abs(a.re) + vector::abs(a.im)
}

/// The angle, from -π to π.
pub fn arg(a: Complex32) -> f32 {
    float::atan2(a.im, a.re)
}

/// The modulus and the angle.
pub fn to_polar(a: Complex32) -> (f32, f32) {
    (norm(a), arg(a))
}

/// The number with this modulus and angle.
pub fn from_polar(modulus: f32, angle: f32) -> Complex32 {
    scale(cis(angle), modulus)
}

/// The number with modulus 1 and this angle.
pub fn cis(angle: f32) -> Complex32 {
    let (sin, cos) = float::sin_cos(angle);
    Complex32::new(cos, sin)
}

/// e<sup>a</sup>.
pub fn exp(a: Complex32) -> Complex32 {
    let has_angle = float::is_finite(a.im) || !float::is_infinite(a.re);
    let (sin, cos) = float::sin_cos(if has_angle { a.im } else { 0.0 });
    // The sine of a subnormal may lose its last bit, which must not leave zero times infinity.
    let sin = if vector::abs(a.im) < f32::MIN_POSITIVE { a.im } else { sin };
    // A part can be finite where the modulus is not, so the modulus is applied in two halves.
    let modulus_root = vector::exp(a.re * 0.5);
    Complex32::new(
        cos * modulus_root * modulus_root,
        if a.im == 0.0 { a.im } else { sin * modulus_root * modulus_root },
    )
}

/// The principal natural logarithm.
pub fn ln(a: Complex32) -> Complex32 {
    let (larger, ratio) = float::compute_max_and_ratio(a.re, a.im);
    let ln_norm = vector::ln(larger) + float::ln_1p(ratio * ratio) * 0.5;
    Complex32::new(float::propagate_infinity(ln_norm, a.re, a.im), arg(a))
}

/// The principal logarithm to base 2.
pub fn log2(a: Complex32) -> Complex32 {
    scale(ln(a), std::f32::consts::LOG2_E)
}

/// The principal logarithm to base 10.
pub fn log10(a: Complex32) -> Complex32 {
    scale(ln(a), std::f32::consts::LOG10_E)
}

/// The principal square root.
pub fn sqrt(a: Complex32) -> Complex32 {
    // The larger part is √((|re| + |a|) / 2), with the scale of `a` taken out of the sum.
    let (scale, ratio) = float::compute_max_and_ratio(a.re, a.im);
    let re_ratio = vector::div(vector::abs(a.re), float::clamp_to_bounds(scale, float::MIN_SUBNORMAL, f32::MAX));
    let larger = vector::sqrt(scale) * vector::sqrt((re_ratio + vector::sqrt(ratio * ratio + 1.0)) * 0.5);
    let smaller = vector::div(vector::abs(a.im), vector::max(larger + larger, float::MIN_SUBNORMAL));
    let (re, im) = if a.re < 0.0 { (smaller, larger) } else { (larger, smaller) };
    if float::is_infinite(a.im) {
        Complex32::new(f32::INFINITY, a.im)
    } else {
        Complex32::new(re, float::multiply_by_sign(im, a.im))
    }
}

/// Whether either part is NaN.
pub fn is_nan(a: Complex32) -> bool {
    float::is_nan(vector::max(a.re, a.im))
}

/// Whether a part is infinite and neither is NaN.
pub fn is_infinite(a: Complex32) -> bool {
    vector::max(vector::abs(a.re), vector::abs(a.im)) == f32::INFINITY
}

/// Whether both parts are finite.
pub fn is_finite(a: Complex32) -> bool {
    vector::max(vector::abs(a.re), vector::abs(a.im)) < f32::INFINITY
}
