//! The error bound of each method on a device, and the results that it allows for exact operands.

use num_complex::Complex64;
use ogdsl_compiler::Scalar;

use crate::check::enclosure::{Enclosure, Interval};
use crate::check::value::Value;

/// How far a method's result may be from the correct one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Accuracy {
    /// The result has Rust's bits.
    Exact,
    /// The result is Rust's, or a float next to it.
    Adjacent,
    /// The result is within this many ulps of the true value.
    Ulps(f64),
    /// The result is within this many units of [`MODULUS_UNIT`] of the true value, relative to its modulus.
    Modulus(f64),
}

/// The unit in which docs/maths.md states the errors of complex results.
pub const MODULUS_UNIT: f64 = 1e-7;

/// The bounds of the inexact methods of `f32`. Each is the worst error in docs/maths.md, rounded up.
const REAL_BOUNDS: &[(Accuracy, &str)] = &[
    (Accuracy::Adjacent, "div recip sqrt algebraic_div"),
    (Accuracy::Ulps(1.0), "exp ln"),
    (Accuracy::Ulps(2.0), "exp2 cbrt"),
    (Accuracy::Ulps(3.0), "acos exp_m1 ln_1p log2 sinh cosh atanh"),
    (Accuracy::Ulps(4.0), "sin cos asin atan atan2 log10 asinh softplus log_sigmoid"),
    (Accuracy::Ulps(5.0), "tan log hypot tanh acosh erf rsqrt sigmoid powf powi"),
    (Accuracy::Ulps(6.0), "erfc"),
];

/// The same for `Complex32`. `norm` is `hypot`, and `arg` is `atan2`.
const COMPLEX_BOUNDS: &[(Accuracy, &str)] = &[
    (Accuracy::Adjacent, "div_real unscale"),
    (Accuracy::Modulus(3.0), "inv from_polar cis ln log2 log10"),
    (Accuracy::Modulus(4.0), "div real_div"),
    (Accuracy::Modulus(5.0), "exp sqrt"),
];

/// Infinity counts as this value, the next after `f32::MAX` if the exponent had no limit.
const OVERFLOW: f64 = (1u128 << 127) as f64 * 2.0;

impl Accuracy {
    /// The accuracy of the method `name` of the type `on`.
    pub fn of_method(on: Scalar, name: &str) -> Self {
        let (table, name) = match (on, name) {
            (Scalar::Complex, "norm") => (REAL_BOUNDS, "hypot"),
            (Scalar::Complex, "arg") => (REAL_BOUNDS, "atan2"),
            (Scalar::Complex, _) => (COMPLEX_BOUNDS, name),
            _ if on.is_float() => (REAL_BOUNDS, name),
            _ => return Self::Exact,
        };
        let row = table.iter().find(|(_, names)| names.split(' ').any(|listed| listed == name));
        row.map_or(Self::Exact, |&(accuracy, _)| accuracy)
    }
}

/// `value` and the floats next to it that have its sign. Infinity and NaN are exact.
pub fn enclose_adjacent(value: Value) -> Enclosure {
    let widen_part = |part: f64| {
        let magnitude = part.abs() as f32;
        match magnitude.is_finite() {
            true => apply_sign(magnitude.next_down().max(0.0), magnitude.next_up(), part),
            false => Interval::from_point(part as f32),
        }
    };
    match value {
        Value::Real(real) => Enclosure::Real(widen_part(real)),
        Value::Complex(z) => Enclosure::Complex(widen_part(z.re), widen_part(z.im)),
        Value::Integer(_) | Value::Bool(_) | Value::Unspecified => value.into(),
    }
}

/// The floats that have the sign of `true_value` and are within `ulp_count` ulps of it.
///
/// An ulp doubles at each power of two. If `true_value` is only one end of a range, `is_range_end` makes it grow smoothly
/// instead, so that the result also covers the true values just past a power of two.
pub fn enclose_within_ulps(true_value: f64, ulp_count: f64, is_range_end: bool) -> Enclosure {
    if true_value.is_nan() {
        return Value::Real(true_value).into();
    }
    let normal = true_value.abs().clamp(f32::MIN_POSITIVE.into(), f32::MAX.into());
    let scale = if is_range_end { normal } else { f64::from_bits(normal.to_bits() >> 52 << 52) };
    let (low, high) = round_inward(true_value.abs(), ulp_count * scale * f64::from(f32::EPSILON));
    Enclosure::Real(apply_sign(if low > 0.0 { low } else { 0.0 }, high, true_value))
}

/// The numbers whose parts are within `relative_error` times the modulus of those of `center`. A subnormal modulus counts
/// as the least normal one, and infinite parts do not count.
pub fn enclose_within_modulus(center: Complex64, relative_error: f64) -> Enclosure {
    let [re, im] = [center.re, center.im].map(|part| if part.is_finite() { part } else { 0.0 });
    let radius = relative_error * re.hypot(im).max(f32::MIN_POSITIVE.into());
    let widen_part = |part: f64| match round_inward(part, radius) {
        _ if part.is_nan() => Interval::from_point(f32::NAN),
        (low, high) => Interval::new(low, high),
    };
    Enclosure::Complex(widen_part(center.re), widen_part(center.im))
}

/// The least and the greatest float within `radius` of `center`.
fn round_inward(center: f64, radius: f64) -> (f32, f32) {
    let round_down = |bound: f64| match bound as f32 {
        _ if bound >= OVERFLOW => f32::INFINITY,
        nearest if f64::from(nearest) > bound => nearest.next_down(),
        nearest => nearest,
    };
    (-round_down(radius - center), round_down(center + radius))
}

/// The interval of the magnitudes from `low` to `high`, with the sign of `sign`.
fn apply_sign(low: f32, high: f32, sign: f64) -> Interval {
    if sign.is_sign_negative() { Interval::new(-high, -low) } else { Interval::new(low, high) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_bound_is_the_documented_worst_error_rounded_up() {
        let page = std::fs::read_to_string("../../docs/maths.md").unwrap();
        let mut row_count = 0;
        for cells in page.lines().map(|line| line.split('|').map(str::trim).collect::<Vec<_>>()) {
            let [_, ty, function, errors, ..] = cells[..] else { continue };
            let (Ok(on), Ok(documented)) = (ty.parse(), errors.rsplit(' ').next().unwrap().parse::<f64>()) else {
                continue;
            };
            let name = match function.trim_matches('`') {
                "/" => "div",
                "sin_cos" => "sin",
                name => name,
            };
            let bound = match Accuracy::of_method(on, name) {
                Accuracy::Ulps(bound) | Accuracy::Modulus(bound) => bound,
                Accuracy::Exact | Accuracy::Adjacent => panic!("{ty} {function} has no bound"),
            };
            // The short paths of the powers have a larger error, which the page gives below its table.
            let is_power = name.starts_with("pow");
            assert!(bound == documented.ceil() || is_power && bound > documented, "{ty} {function}: {bound}");
            row_count += 1;
        }
        assert!(row_count > 30);
    }

    #[test]
    fn an_enclosure_has_exactly_the_floats_within_the_bound() {
        let get_bounds = |enclosure: Enclosure| enclosure.list_intervals()[0].bounds.unwrap();
        let ulp = f32::EPSILON;
        assert_eq!(get_bounds(enclose_within_ulps(1.5, 2.0, false)), (1.5 - 2.0 * ulp, 1.5 + 2.0 * ulp));
        assert_eq!(get_bounds(enclose_within_ulps(-1.5 - 1e-9, 1.0, false)), (-1.5 - ulp, -1.5));
        assert_eq!(get_bounds(enclose_within_ulps(1e300, 4.0, false)), (f32::INFINITY, f32::INFINITY));
        assert_eq!(get_bounds(enclose_adjacent(2.0.into())), (2.0 - ulp, 2.0 + 2.0 * ulp));
        assert!(!enclose_within_ulps(0.0, 4.0, false).contains((-0.0).into()));
    }
}
