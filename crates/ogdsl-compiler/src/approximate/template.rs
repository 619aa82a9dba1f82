//! The forms of function that are fitted to a subgraph of one input. Each has one rational function `R` to determine.

use itertools::Itertools;

use super::editor::Editor;
use super::fit::{Point, Rational};
use super::specification::Constraint;
use crate::ir::expr::ExprId;

/// Inputs beyond this multiple of the saturation bound are left to the exhaustive check.
const MAX_FITTED_MULTIPLE: f64 = 4.0;
/// A function that approaches its asymptote later than this is too far from every template.
const MAX_BOUND: f32 = 128.0;

#[derive(Clone, Copy, PartialEq, strum::Display)]
pub(super) enum Template {
    #[strum(to_string = "x / (1 + exp(x R(x^2)))")]
    Logistic,
    /// `c` is `x`, clamped to the saturation bound.
    #[strum(to_string = "c R(c^2)")]
    OddSaturating,
    /// `a` is `|min(x, bound)|`. It is infinite for an input of negative infinity, which gives NaN as a product would.
    #[strum(to_string = "relu(x) - a exp(R(a))")]
    Rectifier,
    /// `a` is `min(|x|, bound)`, so `R` need not decrease beyond the bound. The rectifier is `h + |h|` for `h = x / 2`.
    #[strum(to_string = "relu(x) - a exp(R(a)), with a clamped")]
    ClampedRectifier,
}

/// The intervals that `R` must pass through, and the magnitude of the input at which the function saturates.
pub(super) struct Problem {
    pub points: Vec<Point>,
    pub scale: f64,
    pub bound: f32,
}

impl Template {
    pub const ALL: [Self; 4] = [Self::Logistic, Self::OddSaturating, Self::Rectifier, Self::ClampedRectifier];

    /// The highest degrees of the numerator and the denominator of `R`.
    pub fn get_max_degrees(self) -> (usize, usize) {
        // An infinite input would make a quotient of polynomials NaN.
        if self == Self::Logistic { (6, 0) } else { (6, 2) }
    }

    /// Translates the constraints on the result into constraints on `R`, unless they contradict the template's symmetry.
    pub fn build_problem(self, constraints: &[Constraint]) -> Option<Problem> {
        let finite = constraints.iter().filter(|it| it.input.is_finite() && it.input != 0.0);
        let largest = finite.clone().max_by(|a, b| a.input.total_cmp(&b.input))?;
        let get_asymptote = |x: f32| match self {
            Self::OddSaturating => largest.low.midpoint(largest.high) * x.signum(),
            Self::Logistic | Self::Rectifier | Self::ClampedRectifier => x.max(0.0),
        };
        // The least positive float stands in for a zero that must keep its sign.
        let is_saturated =
            |it: &&Constraint| [0.0, -1e-45].iter().any(|offset| it.accepts_result(get_asymptote(it.input) + offset));
        let last_unsaturated =
            finite.clone().filter(|it| !is_saturated(it)).map(|it| it.input.abs()).reduce(f32::max)?;
        let magnitudes = finite.clone().map(|it| it.input.abs());
        let bound = magnitudes.filter(|&it| it > last_unsaturated && it <= MAX_BOUND).reduce(f32::min)?;
        let points = finite.filter_map(|&constraint| self.invert_constraint(constraint, bound.into()));
        let intersect = |a: Point, b: Point| {
            if a.t == b.t { Ok(Point { t: a.t, low: a.low.max(b.low), high: a.high.min(b.high) }) } else { Err((a, b)) }
        };
        let points = points.sorted_by(|a, b| a.t.total_cmp(&b.t)).coalesce(intersect).collect_vec();
        let scale = self.invert_constraint(Constraint { input: bound, ..*largest }, bound.into())?.t;
        points.iter().all(|point| point.low < point.high).then_some(Problem { points, scale, bound })
    }

    fn invert_constraint(self, Constraint { input, low, high }: Constraint, bound: f64) -> Option<Point> {
        let x = f64::from(input);
        let logarithm = |value: f64| libm::log(value.max(0.0));
        let (t, values) = match self {
            Self::Logistic | Self::Rectifier if x.abs() > MAX_FITTED_MULTIPLE * bound => return None,
            Self::Logistic => {
                (x * x, [low, high].map(|y| logarithm((f64::from(y) / x).clamp(0.0, 1.0).abs().recip() - 1.0) / x))
            }
            Self::OddSaturating => {
                let clamped = x.clamp(-bound, bound);
                (clamped * clamped, [low, high].map(|y| f64::from(y) / clamped))
            }
            Self::Rectifier | Self::ClampedRectifier => {
                let a = if self == Self::Rectifier { x.min(bound).abs() } else { x.abs().min(bound) / 2.0 };
                (a, [low, high].map(|y| logarithm((x.max(0.0) - f64::from(y)) / a)))
            }
        };
        Some(Point { t, low: values[0].min(values[1]), high: values[0].max(values[1]) })
    }

    /// Builds the template on the input `x`.
    pub fn build_nodes(self, editor: &mut Editor, x: ExprId, bound: f32, rational: &Rational) -> ExprId {
        let call = |editor: &mut Editor, function, operands: &[ExprId], name| {
            let id = editor.add_call(function, operands);
            name_node(editor, id, name)
        };
        match self {
            Self::Logistic => {
                let square = call(editor, "mul", &[x, x], "square");
                let slope = build_rational(editor, square, rational);
                let exponent = call(editor, "mul", &[x, slope], "exponent");
                let odds = call(editor, "exp", &[exponent], "odds");
                let denominator = editor.add_call_with_float("add", odds, 1.0);
                editor.add_call("div", &[x, denominator])
            }
            Self::OddSaturating => {
                let [low, high] = [-bound, bound].map(|limit| editor.add_float(limit));
                let raised = editor.add_call("maximum", &[x, low]);
                let clamped = call(editor, "minimum", &[raised, high], "clamped");
                let square = call(editor, "mul", &[clamped, clamped], "square");
                let slope = build_rational(editor, square, rational);
                editor.add_call("mul", &[clamped, slope])
            }
            Self::Rectifier | Self::ClampedRectifier => {
                let (rectified, magnitude) = if self == Self::Rectifier {
                    let lowered = editor.add_call_with_float("minimum", x, bound);
                    (call(editor, "relu", &[x], "rectified"), call(editor, "abs", &[lowered], "magnitude"))
                } else {
                    let (half, limit) = (editor.add_call_with_float("mul", x, 0.5), editor.add_float(bound / 2.0));
                    let absolute = editor.add_call("abs", &[half]);
                    (
                        call(editor, "add", &[half, absolute], "rectified"),
                        call(editor, "minimum", &[absolute, limit], "magnitude"),
                    )
                };
                let exponent = build_rational(editor, magnitude, rational);
                let tail = call(editor, "exp", &[exponent], "tail");
                let correction = call(editor, "mul", &[magnitude, tail], "correction");
                editor.add_call("sub", &[rectified, correction])
            }
        }
    }
}

fn name_node(editor: &mut Editor, id: ExprId, name: &str) -> ExprId {
    crate::interpret::value::Domain::set_name(&mut editor.builder, id, name);
    id
}

/// Builds `rational(t)`. Its denominator is made monic, which saves one multiplication.
fn build_rational(editor: &mut Editor, t: ExprId, Rational { numerator, denominator }: &Rational) -> ExprId {
    let leading = denominator[denominator.len() - 1];
    let mut build_polynomial = |coefficients: &[f64], name| {
        let mut descending = coefficients.iter().rev().map(|coefficient| (coefficient / leading) as f32);
        let first = editor.add_float(descending.next().unwrap_or_default());
        descending.fold(first, |sum, coefficient| {
            let product = editor.add_call("mul", &[t, sum]);
            let product = name_node(editor, product, name);
            let sum = editor.add_call_with_float("add", product, coefficient);
            name_node(editor, sum, name)
        })
    };
    let (numerator, denominator) =
        (build_polynomial(numerator, "polynomial"), build_polynomial(denominator, "denominator"));
    editor.add_call("div", &[numerator, denominator])
}
