//! Finds the operand values at which a method has its least and greatest results, when its operands lie in intervals.
//!
//! Between its critical points, every method is monotonic in each real coordinate of its operands. So its extrema are at
//! the combinations of the intervals' bounds and the critical points inside them.

use std::f64::consts::{FRAC_PI_2, TAU};

use itertools::{Itertools, iproduct};
use num_complex::Complex32;
use ogdsl_compiler::Scalar;

use crate::check::enclosure::{Enclosure, Interval};
use crate::check::value::Value;

/// Every method may change direction at zero, and may give NaN at infinity where it does not just below it.
const COMMON_CRITICAL_POINTS: [f32; 4] = [-0.0, 0.0, f32::MIN, f32::MAX];

/// Integer operations wrap, so they are evaluated at every value of a range. A longer range gives no bound.
const MAX_INTEGER_RANGE: u64 = 16;

/// Where a method changes direction or is discontinuous, other than at [`COMMON_CRITICAL_POINTS`].
#[derive(Clone, Copy, Debug)]
pub enum CriticalPoints {
    None,
    /// Next to this magnitude: the edge of the domain, or a pole.
    Magnitude(f32),
    /// At the largest subnormal and at the smallest.
    SubnormalLimits,
    /// Where two operands are equal.
    Equality,
    /// Where the last coordinate of the last operand is a multiple of π/2.
    QuarterTurns,
    /// Where the first operand is a multiple of the second, or of 1 if there is no second.
    Multiples,
    /// At a base of 1, and at each integer exponent if the base is negative.
    Power,
    /// Anywhere: the parts of a complex quotient are not monotonic in the parts of the divisor.
    ComplexDivisor,
}

impl CriticalPoints {
    /// The critical points of the method `name` of the type `on`.
    pub fn of_method(on: Scalar, name: &str) -> Self {
        match name {
            _ if !on.is_float() && on != Scalar::Complex => Self::None,
            "div" | "real_div" | "inv" if on == Scalar::Complex => Self::ComplexDivisor,
            "exp" if on == Scalar::Complex => Self::QuarterTurns,
            "sin" | "cos" | "tan" | "cis" | "from_polar" => Self::QuarterTurns,
            "asin" | "acos" | "acosh" | "atanh" | "ln_1p" | "log" => Self::Magnitude(1.0),
            "is_normal" | "is_subnormal" => Self::SubnormalLimits,
            "eq" => Self::Equality,
            "rem" | "algebraic_rem" | "rem_euclid" | "fract" => Self::Multiples,
            "powf" => Self::Power,
            _ => Self::None,
        }
    }

    /// The combinations of operand values at which the extrema are, or `None` if there are too many.
    pub fn list_candidates(self, operands: &[Enclosure]) -> Option<Vec<Vec<Value>>> {
        let mut points = self.list_points(operands)?;
        points.extend(COMMON_CRITICAL_POINTS);
        let values: Vec<_> = operands.iter().map(|&operand| list_values(operand, &points)).collect::<Option<_>>()?;
        Some(values.into_iter().multi_cartesian_product().collect())
    }

    /// A bound, relative to the modulus, on how far results exceed those at the candidates. Over a divisor whose relative
    /// width is small, a quotient differs from a linear function by at most the square of that width.
    pub fn compute_curvature_error(self, operands: &[Enclosure]) -> f64 {
        let (Self::ComplexDivisor, Some(&Enclosure::Complex(re, im))) = (self, operands.last()) else { return 0.0 };
        let [low_re, low_im] = [re, im].map(|part| part.bounds.map_or(0.0, |(low, _)| f64::from(low)));
        (re.width().max(im.width()) / low_re.hypot(low_im)).powi(2)
    }

    fn list_points(self, operands: &[Enclosure]) -> Option<Vec<f32>> {
        let intervals = operands.iter().flat_map(|operand| operand.list_intervals()).collect_vec();
        let list_neighbors = |point: f32| [point.next_down(), point, point.next_up()];
        let list_signed = |magnitude: f32| [magnitude, -magnitude].map(list_neighbors).concat();
        match self {
            Self::None => Some(Vec::new()),
            Self::Magnitude(magnitude) => Some(list_signed(magnitude)),
            Self::SubnormalLimits => Some([list_signed(f32::MIN_POSITIVE), list_signed(0.0)].concat()),
            Self::Equality => Some(intervals.into_iter().flat_map(list_bounds).collect()),
            Self::QuarterTurns => {
                let angle = intervals.last()?;
                let Some((low, high)) = angle.bounds.filter(|_| angle.width() > 0.0) else { return Some(Vec::new()) };
                let [first, last] = [low, high].map(|bound| (f64::from(bound) / FRAC_PI_2).round() as i64);
                let points = (first..=last).flat_map(|index| list_neighbors((index as f64 * FRAC_PI_2) as f32));
                (angle.width() < TAU).then(|| points.collect())
            }
            Self::Multiples => {
                let divisor = intervals.get(1).copied().unwrap_or(Interval::from_point(1.0));
                let quotients = iproduct!(list_bounds(intervals[0]), list_bounds(divisor))
                    .map(|(dividend, divisor)| f64::from(dividend) / f64::from(divisor));
                quotients.map(|quotient| (quotient.floor(), quotient.ceil())).all_equal().then(Vec::new)
            }
            Self::Power => {
                let is_base_negative = intervals[0].bounds.is_some_and(|(low, _)| low.is_sign_negative());
                (!is_base_negative || intervals[1].width() == 0.0).then(|| list_signed(1.0))
            }
            Self::ComplexDivisor => (self.compute_curvature_error(operands) < 1e-4).then(Vec::new),
        }
    }
}

fn list_bounds(interval: Interval) -> Vec<f32> {
    interval.bounds.map_or_else(Vec::new, |(low, high)| vec![low, high])
}

/// The bounds of `operand` and the `critical_points` inside it.
fn list_values(operand: Enclosure, critical_points: &[f32]) -> Option<Vec<Value>> {
    let list_floats = |interval: Interval| {
        let mut floats = list_bounds(interval);
        floats.extend(critical_points.iter().chain(&[f32::NAN]).filter(|&&point| interval.contains(point)));
        floats.sort_by(f32::total_cmp);
        floats.dedup_by_key(|float| float.to_bits());
        floats
    };
    Some(match operand {
        Enclosure::Exact(value) => vec![value],
        Enclosure::Real(interval) => list_floats(interval).into_iter().map_into().collect(),
        Enclosure::Complex(re, im) => {
            iproduct!(list_floats(re), list_floats(im)).map(|(re, im)| Complex32::new(re, im).into()).collect()
        }
        Enclosure::Integer(low, high) if low.abs_diff(high) > MAX_INTEGER_RANGE => return None,
        Enclosure::Integer(low, high) => (low..=high).map_into().collect(),
        Enclosure::AnyBool => vec![false.into(), true.into()],
    })
}
