//! The inverse trigonometric functions.

use super::{MIN_SUBNORMAL, is_sign_negative, multiply_by_sign};
use crate::vector;

/// The arctangent.
pub fn atan(x: f32) -> f32 {
    let magnitude = vector::abs(x);
    let angle = compute_unit_atan(vector::min(magnitude, vector::div(1.0, magnitude)));
    multiply_by_sign(if magnitude > 1.0 { std::f32::consts::FRAC_PI_2 - angle } else { angle }, x)
}

/// The angle of the point `(x, y)`.
pub fn atan2(y: f32, x: f32) -> f32 {
    let (y_magnitude, x_magnitude) = (vector::abs(y), vector::abs(x));
    let (smaller, larger) = (vector::min(y_magnitude, x_magnitude), vector::max(y_magnitude, x_magnitude));
    let slope = if smaller != f32::INFINITY { vector::div(smaller, vector::max(larger, MIN_SUBNORMAL)) } else { 1.0 };
    let octant_angle = compute_unit_atan(slope);
    let quadrant_angle =
        if y_magnitude > x_magnitude { std::f32::consts::FRAC_PI_2 - octant_angle } else { octant_angle };
    multiply_by_sign(if is_sign_negative(x) { std::f32::consts::PI - quadrant_angle } else { quadrant_angle }, y)
}

/// The arctangent on [0, 1].
fn compute_unit_atan(slope: f32) -> f32 {
    let square = slope * slope;
    let numerator = (-0.010581025 * square - 0.6745689) * square - 1.2076875;
    let denominator = (square + 4.1971445) * square + 3.6230838;
    slope + slope * vector::div(square * numerator, denominator)
}

/// The arcsine.
pub fn asin(x: f32) -> f32 {
    let magnitude = vector::abs(x);
    let angle = compute_reduced_asin(magnitude);
    multiply_by_sign(if magnitude > 0.5 { std::f32::consts::FRAC_PI_2 - 2.0 * angle } else { angle }, x)
}

/// The arccosine.
pub fn acos(x: f32) -> f32 {
    let magnitude = vector::abs(x);
    let angle = multiply_by_sign(compute_reduced_asin(magnitude), x);
    let doubled_angle = if x < 0.0 { 2.0 * angle + std::f32::consts::PI } else { 2.0 * angle };
    if magnitude > 0.5 { doubled_angle } else { std::f32::consts::FRAC_PI_2 - angle }
}

/// `asin(a)` up to 1/2, and `acos(a) / 2` from there to 1. The two arguments cross at 1/2, so Min chooses.
fn compute_reduced_asin(a: f32) -> f32 {
    let half_angle_square = 0.5 - 0.5 * a;
    let sine = vector::min(a, vector::sqrt(half_angle_square));
    let square = vector::min(a * a, half_angle_square);
    let polynomial =
        (((0.042158306 * square + 0.024184778) * square + 0.04546915) * square + 0.074953094) * square + 0.16666752;
    sine + sine * (square * polynomial)
}
