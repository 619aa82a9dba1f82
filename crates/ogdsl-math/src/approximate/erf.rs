//! Variants of the error function and its complement.

use crate::{float, vector};

/// The error function: an odd rational function of degree 5 over 4, and constant beyond the clamp.
pub fn erf_coarse(x: f32) -> f32 {
    let clamped = float::clamp_to_bounds(x, -2.48, 2.48);
    let square = clamped * clamped;
    let numerator = ((square + 16.726833) * square + 43.952526) * clamped;
    let denominator = (6.581043 * square + 27.664183) * square + 38.96086;
    vector::div(numerator, denominator)
}

/// The error function, with the degrees 5 over 6.
pub fn erf_medium(x: f32) -> f32 {
    let clamped = float::clamp_to_bounds(x, -2.96, 2.96);
    let square = clamped * clamped;
    let numerator = ((square + 6.3497434) * square + 38.00844) * clamped;
    let denominator = ((0.11581232 * square + 3.1968663) * square + 16.82844) * square + 33.685837;
    vector::div(numerator, denominator)
}

/// The error function, with the degrees 7 over 6.
pub fn erf_fine(x: f32) -> f32 {
    let clamped = float::clamp_to_bounds(x, -3.25, 3.25);
    let square = clamped * clamped;
    let numerator = (((square + 57.492027) * square + 204.84927) * square + 1499.8182) * clamped;
    let denominator = ((12.38194 * square + 126.06313) * square + 624.6463) * square + 1329.1782;
    vector::div(numerator, denominator)
}

/// The complementary error function. Its logarithm is a quadratic with the leading term -x², plus one pole.
pub fn erfc_coarse(x: f32) -> f32 {
    let magnitude = vector::abs(x);
    let quadratic = (magnitude + 0.050059747) * magnitude + 3.0582244;
    let pole = vector::div(8.680821, magnitude + 2.8402152);
    reflect_tail(vector::exp(pole - quadratic), x)
}

/// The complementary error function. Its logarithm is a quadratic plus one pole.
pub fn erfc_medium(x: f32) -> f32 {
    let magnitude = vector::abs(x);
    let quadratic = (-0.99914956 * magnitude - 0.06877842) * magnitude - 2.8939915;
    let pole = vector::div(7.8220778, magnitude + 2.7022243);
    reflect_tail(vector::exp(pole + quadratic), x)
}

/// The complementary error function, as Exp of a quadratic over a quartic.
pub fn erfc_fine(x: f32) -> f32 {
    let magnitude = vector::abs(x);
    let exponent = (-1.0044116 * magnitude + 0.2785055) * magnitude;
    let cubic = ((0.0074770334 * magnitude + 0.032760635) * magnitude + 0.63062406) * magnitude + 1.4052591;
    let denominator = cubic * magnitude + 1.0000437;
    reflect_tail(vector::div(vector::exp(exponent), denominator), x)
}

/// erfc(x), from `tail`, which is erfc(|x|).
fn reflect_tail(tail: f32, x: f32) -> f32 {
    if x < 0.0 { 2.0 - tail } else { tail }
}
