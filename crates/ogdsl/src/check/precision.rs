//! Finds where a formula itself loses precision, by comparing its results in `f32` and in `f64` on ordinary inputs.

use itertools::Itertools;
use rand::SeedableRng;

use super::operator_under_test::OperatorUnderTest;
use super::samples::{self, Generator};
use super::value::Value;

const SAMPLE_COUNT: usize = 1000;
/// A relative error above this has lost at least two of the seven digits of an `f32`.
const ERROR_THRESHOLD: f64 = 1e-5;
/// Any subtraction cancels at some rare input, so a note needs this many samples above the threshold.
const MIN_LOSSY_SAMPLES: usize = SAMPLE_COUNT / 50;

/// One sentence for each output that loses precision, with the first signature and the first test case's attributes.
pub(super) fn find_precision_loss(operator: &OperatorUnderTest) -> Vec<String> {
    let (signature, case) = (&operator.emulated.signatures[0], operator.generate_cases(0).swap_remove(0));
    let (attributes, mut rng) = (operator.resolve_attributes(&case), Generator::seed_from_u64(0));
    let references = &operator.references[signature.graph_index];
    let evaluate_sample = |_| {
        let inputs = signature.inputs.iter().map(|&ty| Some(samples::draw_ordinary(ty, &mut rng))).collect_vec();
        let results = [&references.single, &references.double].map(|it| it.evaluate_outputs(&inputs, &attributes));
        (inputs, results)
    };
    let samples = (0..SAMPLE_COUNT).map(evaluate_sample).collect_vec();
    let describe_output = |output: usize| {
        let errors = samples.iter().map(|(inputs, [single, double])| {
            (compute_relative_error(single[output], double[output]), inputs, single[output], double[output])
        });
        let lossy = errors.filter(|(error, ..)| *error > ERROR_THRESHOLD).collect_vec();
        let (_, inputs, single, double) = lossy.iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
        (lossy.len() >= MIN_LOSSY_SAMPLES).then(|| {
            format!(
                "`{}` loses two digits or more at {}% of ordinary inputs: {} gives {single}, and {double} in f64",
                operator.emulated.outputs[output].name,
                100 * lossy.len() / SAMPLE_COUNT,
                operator.format_call(&case, inputs),
            )
        })
    };
    (0..operator.emulated.outputs.len()).filter_map(describe_output).collect()
}

/// The error is zero if `double` is not a float, or is outside the normal range of `f32`.
fn compute_relative_error(single: Value, double: Value) -> f64 {
    let magnitude = double.to_complex().norm();
    if !(magnitude as f32).is_normal() {
        return 0.0;
    }
    let error = (single.to_complex() - double.to_complex()).norm() / magnitude;
    if error.is_nan() { f64::INFINITY } else { error }
}
