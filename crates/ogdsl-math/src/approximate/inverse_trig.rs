//! Variants of the inverse trigonometric functions.

use crate::{float, vector};

/// Beyond this magnitude the arctangent is within 1e-7 of π/2. Its fourth power is finite.
const MAX_SLOPE: f32 = 1e7;

/// The arctangent, as `x` times a rational function of |x| with the degrees 2 over 3.
pub fn atan_coarse(x: f32) -> f32 {
    let clamped = float::clamp_to_bounds(x, -MAX_SLOPE, MAX_SLOPE);
    let magnitude = vector::abs(clamped);
    let numerator = ((magnitude + 1.2545507) * magnitude + 0.8903832) * clamped;
    let denominator = ((0.6364561 * magnitude + 1.2127117) * magnitude + 1.2659566) * magnitude + 0.89015424;
    vector::div(numerator, denominator)
}

/// The arctangent, with the degrees 3 over 4.
pub fn atan_medium(x: f32) -> f32 {
    let clamped = float::clamp_to_bounds(x, -MAX_SLOPE, MAX_SLOPE);
    let magnitude = vector::abs(clamped);
    let numerator = (((magnitude + 1.7085978) * magnitude + 1.659497) * magnitude + 0.8872071) * clamped;
    let cubic = ((0.63662696 * magnitude + 1.4923341) * magnitude + 2.0165534) * magnitude + 1.6586018;
    vector::div(numerator, cubic * magnitude + 0.8872171)
}

/// The arcsine. The sine of an angle over that angle is a cubic in its cosine.
pub fn asin_medium(x: f32) -> f32 {
    let cosine = vector::sqrt(1.0 - x * x);
    let sine_ratio = ((0.0118380515 * cosine - 0.05247617) * cosine + 0.40403587) * cosine + 0.63665044;
    vector::div(x, sine_ratio)
}

/// The arcsine, with a quintic in the cosine.
pub fn asin_fine(x: f32) -> f32 {
    let cosine = vector::sqrt(1.0 - x * x);
    let cubic = ((0.0024020078 * cosine - 0.010817326) * cosine + 0.026291383) * cosine - 0.059739765;
    let sine_ratio = (cubic * cosine + 0.4052442) * cosine + 0.6366202;
    vector::div(x, sine_ratio)
}

/// The arccosine, as √(1 - |x|) times a cubic in |x|.
pub fn acos_medium(x: f32) -> f32 {
    let magnitude = vector::abs(x);
    let cubic = ((-0.018616533 * magnitude + 0.07409362) * magnitude - 0.21205278) * magnitude + 1.5707254;
    reflect_angle(vector::sqrt(1.0 - magnitude) * cubic, x)
}

/// The arccosine, with a quintic in |x|.
pub fn acos_fine(x: f32) -> f32 {
    let magnitude = vector::abs(x);
    let cubic = ((-0.0043070694 * magnitude + 0.01927344) * magnitude - 0.044892255) * magnitude + 0.08785268;
    let quintic = (cubic * magnitude - 0.21450944) * magnitude + 1.5707952;
    reflect_angle(vector::sqrt(1.0 - magnitude) * quintic, x)
}

/// acos(x), from `angle`, which is acos(|x|).
fn reflect_angle(angle: f32, x: f32) -> f32 {
    if x < 0.0 { std::f32::consts::PI - angle } else { angle }
}
