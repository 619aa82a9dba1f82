//! The rules of `f32`.

use crate::float;

/// `-x`.
pub fn neg(g: f32, _x: f32) -> f32 {
    -g
}

/// `a + b`.
pub fn add(g: f32, _a: f32, _b: f32) -> (f32, f32) {
    (g, g)
}

/// `a - b`.
pub fn sub(g: f32, _a: f32, _b: f32) -> (f32, f32) {
    (g, -g)
}

/// `a * b`.
pub fn mul(g: f32, a: f32, b: f32) -> (f32, f32) {
    (g * b, g * a)
}

/// `a / b`, without b², which can overflow where the gradient does not.
pub fn div(g: f32, a: f32, b: f32) -> (f32, f32) {
    (g / b, -(g * (a / b)) / b)
}

/// As `a + b`.
pub fn algebraic_add(g: f32, a: f32, b: f32) -> (f32, f32) {
    add(g, a, b)
}

/// As `a - b`.
pub fn algebraic_sub(g: f32, a: f32, b: f32) -> (f32, f32) {
    sub(g, a, b)
}

/// As `a * b`.
pub fn algebraic_mul(g: f32, a: f32, b: f32) -> (f32, f32) {
    mul(g, a, b)
}

/// As `a / b`.
pub fn algebraic_div(g: f32, a: f32, b: f32) -> (f32, f32) {
    (g.algebraic_div(b), (-(g * a.algebraic_div(b))).algebraic_div(b))
}

/// As `a % b`.
pub fn algebraic_rem(g: f32, a: f32, b: f32) -> (f32, f32) {
    rem(g, a, b)
}

/// `1 / x`.
pub fn recip(g: f32, x: f32) -> f32 {
    -(g / x) / x
}

/// `a % b`.
pub fn rem(g: f32, a: f32, b: f32) -> (f32, f32) {
    (g, -g * recover_quotient(a, b, a % b))
}

/// `a.rem_euclid(b)`.
pub fn rem_euclid(g: f32, a: f32, b: f32) -> (f32, f32) {
    (g, -g * recover_quotient(a, b, a.rem_euclid(b)))
}

/// The integer quotient that leaves `remainder`. `a / b` alone may round up to the next integer.
fn recover_quotient(a: f32, b: f32, remainder: f32) -> f32 {
    (a.algebraic_div(b) - remainder.algebraic_div(b)).round_ties_even()
}

/// Piecewise constant.
pub fn div_euclid(_g: f32, _a: f32, _b: f32) -> (f32, f32) {
    (0.0, 0.0)
}

/// Piecewise constant.
pub fn floor(_g: f32, _x: f32) -> f32 {
    0.0
}

/// Piecewise constant.
pub fn ceil(_g: f32, _x: f32) -> f32 {
    0.0
}

/// Piecewise constant.
pub fn trunc(_g: f32, _x: f32) -> f32 {
    0.0
}

/// Piecewise constant.
pub fn round(_g: f32, _x: f32) -> f32 {
    0.0
}

/// Piecewise constant.
pub fn round_ties_even(_g: f32, _x: f32) -> f32 {
    0.0
}

/// Piecewise constant.
pub fn signum(_g: f32, _x: f32) -> f32 {
    0.0
}

/// `x` minus a piecewise constant function.
pub fn fract(g: f32, _x: f32) -> f32 {
    g
}

/// Differentiated as the identity.
pub fn next_up(g: f32, _x: f32) -> f32 {
    g
}

/// Differentiated as the identity.
pub fn next_down(g: f32, _x: f32) -> f32 {
    g
}

/// Zero at 0.
pub fn abs(g: f32, x: f32) -> f32 {
    let signed = if x < 0.0 { -g } else { g };
    if x.abs() > 0.0 { signed } else { 0.0 }
}

/// Zero at 0, and for `sign`.
pub fn copysign(g: f32, x: f32, sign: f32) -> (f32, f32) {
    (abs(g * 1.0_f32.copysign(sign), x), 0.0)
}

/// A tie goes to `a`.
pub fn max(g: f32, a: f32, b: f32) -> (f32, f32) {
    if a >= b || b.is_nan() { (g, 0.0) } else { (0.0, g) }
}

/// A tie goes to `a`.
pub fn min(g: f32, a: f32, b: f32) -> (f32, f32) {
    if a <= b || b.is_nan() { (g, 0.0) } else { (0.0, g) }
}

/// A tie is shared equally.
pub fn maximum(g: f32, a: f32, b: f32) -> (f32, f32) {
    let share = if a == b { 0.5 * g } else { g };
    (if a < b { 0.0 } else { share }, if b < a { 0.0 } else { share })
}

/// A tie is shared equally.
pub fn minimum(g: f32, a: f32, b: f32) -> (f32, f32) {
    maximum(g, b, a)
}

/// Zero at 0.
pub fn relu(g: f32, x: f32) -> f32 {
    if x <= 0.0 { 0.0 } else { g }
}

/// The gradient goes to the operand that the function returns, which is `x` on a bound and never a NaN.
pub fn clamp(g: f32, x: f32, low: f32, high: f32) -> (f32, f32, f32) {
    let raised = if x < low { low } else { x };
    let is_high = raised > high;
    (
        if x < low || x > high || x.is_nan() { 0.0 } else { g },
        if x < low && !is_high { g } else { 0.0 },
        if is_high { g } else { 0.0 },
    )
}

/// `(a + b) / 2`.
pub fn midpoint(g: f32, _a: f32, _b: f32) -> (f32, f32) {
    (0.5 * g, 0.5 * g)
}

/// Linear.
pub fn to_degrees(g: f32, _x: f32) -> f32 {
    g.to_degrees()
}

/// Linear.
pub fn to_radians(g: f32, _x: f32) -> f32 {
    g.to_radians()
}

/// √x.
pub fn sqrt(g: f32, x: f32) -> f32 {
    g / (2.0 * x.sqrt())
}

/// 1 / √x.
pub fn rsqrt(g: f32, x: f32) -> f32 {
    g * (-0.5 * float::rsqrt(x) / x)
}

/// ∛x.
pub fn cbrt(g: f32, x: f32) -> f32 {
    g / (3.0 * x.cbrt() * x.cbrt())
}

/// x<sup>n</sup>.
pub fn powi(g: f32, x: f32, n: i32) -> f32 {
    if n == 0 { 0.0 } else { g * x.powi(n.saturating_sub(1)) * n as f32 }
}

/// x<sup>y</sup>. x<sup>0</sup> and 0<sup>y</sup> have a slope of zero.
pub fn powf(g: f32, x: f32, y: f32) -> (f32, f32) {
    (
        if y == 0.0 { 0.0 } else { g * x.powf(y - 1.0) * y },
        if x == 0.0 && y >= 0.0 { 0.0 } else { g * x.powf(y) * x.ln() },
    )
}

/// √(x² + y²). Zero at the origin.
pub fn hypot(g: f32, x: f32, y: f32) -> (f32, f32) {
    let (u, v, scale) = normalize_point(x, y);
    let radial = g / (u * u + v * v).sqrt();
    if scale == 0.0 { (0.0, 0.0) } else { (radial * u, radial * v) }
}

/// The angle of the point `(x, y)`. Zero at the origin.
pub fn atan2(g: f32, y: f32, x: f32) -> (f32, f32) {
    let (u, v, scale) = normalize_point(x, y);
    let angular = g / (u * u + v * v);
    if scale == 0.0 { (0.0, 0.0) } else { (angular * u / scale, -(angular * v) / scale) }
}

/// A point divided by its larger magnitude, and that magnitude. The squares of the quotients cannot overflow.
fn normalize_point(x: f32, y: f32) -> (f32, f32, f32) {
    let scale = float::minimum(float::maximum(x.abs(), y.abs()), f32::MAX);
    (x / scale, y / scale, scale)
}

/// e<sup>x</sup>.
pub fn exp(g: f32, x: f32) -> f32 {
    g * x.exp()
}

/// e<sup>x</sup> - 1. Adding 1 to the result would cancel.
pub fn exp_m1(g: f32, x: f32) -> f32 {
    g * x.exp()
}

/// 2<sup>x</sup>.
pub fn exp2(g: f32, x: f32) -> f32 {
    g * std::f32::consts::LN_2 * x.exp2()
}

/// ln x.
pub fn ln(g: f32, x: f32) -> f32 {
    g / x
}

/// ln(1 + x).
pub fn ln_1p(g: f32, x: f32) -> f32 {
    g / (1.0 + x)
}

/// log₂ x.
pub fn log2(g: f32, x: f32) -> f32 {
    g / x * std::f32::consts::LOG2_E
}

/// log₁₀ x.
pub fn log10(g: f32, x: f32) -> f32 {
    g * std::f32::consts::LOG10_E / x
}

/// ln x / ln base.
pub fn log(g: f32, x: f32, base: f32) -> (f32, f32) {
    let (grad_numerator, grad_denominator) = div(g, x.ln(), base.ln());
    (grad_numerator / x, grad_denominator / base)
}

/// σ(x) σ(-x), written in e<sup>-|x|</sup>, which neither overflows nor cancels as `1 - σ(x)` does.
pub fn sigmoid(g: f32, x: f32) -> f32 {
    let power = (-x.abs()).exp();
    g * (power / ((1.0 + power) * (1.0 + power)))
}

/// ln(1 + e<sup>x</sup>).
pub fn softplus(g: f32, x: f32) -> f32 {
    g * float::sigmoid(x)
}

/// -ln(1 + e<sup>-x</sup>).
pub fn log_sigmoid(g: f32, x: f32) -> f32 {
    g * float::sigmoid(-x)
}

/// tanh x is 2 σ(2x) - 1.
pub fn tanh(g: f32, x: f32) -> f32 {
    4.0 * sigmoid(g, 2.0 * x)
}

/// sinh x.
pub fn sinh(g: f32, x: f32) -> f32 {
    g * x.cosh()
}

/// cosh x.
pub fn cosh(g: f32, x: f32) -> f32 {
    g * x.sinh()
}

/// 1 / √(x² + 1).
pub fn asinh(g: f32, x: f32) -> f32 {
    let (u, v, scale) = normalize_point(x, 1.0);
    g / scale / (u * u + v * v).sqrt()
}

/// 1 / √(x² - 1).
pub fn acosh(g: f32, x: f32) -> f32 {
    g / (x - 1.0).sqrt() / (x + 1.0).sqrt()
}

/// 1 / (1 - x²).
pub fn atanh(g: f32, x: f32) -> f32 {
    g / ((1.0 - x) * (1.0 + x))
}

/// sin x.
pub fn sin(g: f32, x: f32) -> f32 {
    g * x.cos()
}

/// cos x.
pub fn cos(g: f32, x: f32) -> f32 {
    -g * x.sin()
}

/// The sine.
pub fn sin_cos_0(g: f32, x: f32) -> f32 {
    g * x.sin_cos().1
}

/// The cosine.
pub fn sin_cos_1(g: f32, x: f32) -> f32 {
    -g * x.sin_cos().0
}

/// tan x.
pub fn tan(g: f32, x: f32) -> f32 {
    g * (1.0 + x.tan() * x.tan())
}

/// 1 / √(1 - x²).
pub fn asin(g: f32, x: f32) -> f32 {
    g / ((1.0 - x) * (1.0 + x)).sqrt()
}

/// π/2 minus the arcsine.
pub fn acos(g: f32, x: f32) -> f32 {
    -asin(g, x)
}

/// 1 / (x² + 1).
pub fn atan(g: f32, x: f32) -> f32 {
    let (u, v, scale) = normalize_point(x, 1.0);
    g / scale / (u * u + v * v) / scale
}

/// erf x.
pub fn erf(g: f32, x: f32) -> f32 {
    g * ((-x * x).exp() * std::f32::consts::FRAC_2_SQRT_PI)
}

/// 1 - erf x.
pub fn erfc(g: f32, x: f32) -> f32 {
    -erf(g, x)
}
