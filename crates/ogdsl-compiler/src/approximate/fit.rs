//! Fits a rational function through intervals, by linear programming.

use microlp::{ComparisonOp, OptimizationDirection, Problem};

/// The linear program starts with this many points, and each round adds the point that the solution misses most.
const INITIAL_POINT_COUNT: usize = 12;
const MAX_ROUND_COUNT: usize = 60;
/// The least share of each interval's width by which a solution stays inside it, which leaves room for `f32` rounding.
const MIN_MARGIN: f64 = 0.004;

/// Smaller factors in a constraint would only make the program ill-conditioned.
const MIN_FACTOR: f64 = 1e-8;

/// The requirement `low <= R(t) <= high`. Either bound may be infinite.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub t: f64,
    pub low: f64,
    pub high: f64,
}

/// The coefficients of a numerator and a denominator, each from its constant term up.
pub(super) struct Rational {
    pub numerator: Vec<f64>,
    pub denominator: Vec<f64>,
}

impl Rational {
    /// A function with these degrees and arbitrary coefficients, which costs as much as any other with them.
    pub fn with_degrees(degrees: (usize, usize)) -> Self {
        Self { numerator: vec![3.0; degrees.0 + 1], denominator: vec![7.0; degrees.1 + 1] }
    }
}

fn evaluate_polynomial(coefficients: &[f64], t: f64) -> f64 {
    coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * t + coefficient)
}

impl Point {
    fn compute_width(self) -> f64 {
        (self.high - self.low).min(1.0)
    }

    /// How far inside the interval `rational` is, as a share of the interval's width.
    fn compute_margin(self, rational: &Rational) -> f64 {
        let [numerator, denominator] =
            [&rational.numerator, &rational.denominator].map(|it| evaluate_polynomial(it, self.t));
        let distance = (numerator - self.low * denominator).min(self.high * denominator - numerator);
        distance / self.compute_width()
    }
}

/// Finds the rational function with these degrees that has the largest margin. `points` are sorted by `t`, which is not
/// negative, and `scale` is a typical `t`.
pub(super) fn fit_rational(points: &[Point], scale: f64, degrees: (usize, usize)) -> Option<Rational> {
    let mut problem = Problem::new(OptimizationDirection::Maximize);
    let margin = problem.add_var(1.0, (f64::NEG_INFINITY, 0.5));
    let numerator: Vec<_> = (0..=degrees.0).map(|_| problem.add_var(0.0, (f64::NEG_INFINITY, f64::INFINITY))).collect();
    // The denominator starts with 1. With no negative coefficient, it has no zero for any `t`.
    let denominator: Vec<_> = (0..degrees.1).map(|_| problem.add_var(0.0, (1e-3, 1e3))).collect();
    let add_point = |problem: &mut Problem, point: Point| {
        let powers = || std::iter::successors(Some(1.0), |power| Some(power * point.t / scale));
        let row_scale = powers().take(degrees.0 + 1).fold(1.0, f64::max);
        for (bound, sign, comparison) in [(point.low, -1.0, ComparisonOp::Ge), (point.high, 1.0, ComparisonOp::Le)] {
            if bound.is_finite() {
                let denominator_terms = denominator.iter().copied().zip(powers().skip(1).map(|power| -bound * power));
                let terms = numerator.iter().copied().zip(powers()).chain(denominator_terms);
                let terms =
                    terms.chain([(margin, sign * point.compute_width())]).map(|(it, factor)| (it, factor / row_scale));
                let row: Vec<_> = terms.filter(|(_, factor)| factor.abs() > MIN_FACTOR).collect();
                problem.add_constraint(row, comparison, bound / row_scale);
            }
        }
    };
    for step in 0..=INITIAL_POINT_COUNT {
        let t = scale * step as f64 / INITIAL_POINT_COUNT as f64;
        add_point(&mut problem, points[points.partition_point(|point| point.t < t).min(points.len() - 1)]);
    }
    for _ in 0..MAX_ROUND_COUNT {
        let solution = problem.solve().ok()?.into_solution().ok().filter(|it| it.objective() >= MIN_MARGIN)?;
        let unscale = |values: Vec<f64>| {
            let divisors = std::iter::successors(Some(1.0), |divisor| Some(divisor * scale));
            values.into_iter().zip(divisors).map(|(value, divisor)| value / divisor).collect()
        };
        let rational = Rational {
            numerator: unscale(numerator.iter().map(|&it| solution.var_value(it)).collect()),
            denominator: unscale(
                [1.0].into_iter().chain(denominator.iter().map(|&it| solution.var_value(it))).collect(),
            ),
        };
        let margins = points.iter().map(|&point| (point.compute_margin(&rational), point));
        let (least_margin, worst) = margins.min_by(|a, b| a.0.total_cmp(&b.0))?;
        if least_margin >= 0.8 * solution.objective() {
            return Some(rational);
        }
        add_point(&mut problem, worst);
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The best uniform approximation of `t^4` by a cubic on [0, 1] has the error 2^-7, by Chebyshev's theorem.
    #[test]
    fn a_fit_exists_exactly_above_the_minimax_error() {
        let fit_within = |error: f64| {
            let ts = (0..=1000).map(|step| f64::from(step) / 1000.0);
            let points: Vec<_> = ts.map(|t| Point { t, low: t.powi(4) - error, high: t.powi(4) + error }).collect();
            fit_rational(&points, 1.0, (3, 0))
        };
        assert!(fit_within(0.99 / 128.0).is_none());
        let numerator = fit_within(1.02 / 128.0).unwrap().numerator;
        let expected = [-1.0 / 128.0, 0.25, -1.25, 2.0];
        assert!(numerator.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.02), "{numerator:?}");
    }
}
