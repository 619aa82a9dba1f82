//! Runs a test case on the emulator, compares the result with the expected one, and shrinks a failing case.

use itertools::Itertools;
use ogdsl_sim::{Error, Options, Result, Soc, Tensor, TensorDesc};

use super::enclosure::Enclosure;
use super::intervals::{self, IntervalReference};
use super::reference::Reference;
use super::test_case::TestCase;
use super::test_plan;
use super::tolerance::TrueReference;
use super::value::Value;
use crate::emulate::{Arguments, EmulatedOperator, to_dtype};
use crate::{Compiled, Files, emit};

/// The most emulator runs that are spent on shrinking a failing test case.
const MAX_SHRINK_RUNS: usize = 300;

/// An operator with its reference. Its C++ is built when a test case first needs it. Threads can share it.
pub struct OperatorUnderTest {
    pub(super) emulated: EmulatedOperator,
    /// The evaluators of each of the operator's expression graphs.
    pub(super) references: Vec<References>,
    /// The evaluator of the true values, for each signature that is approximated.
    true_references: Vec<Option<TrueReference>>,
    /// Enough elements for each core to use both of its buffers and then reuse the first.
    large_element_count: usize,
    /// The indices of the signatures to check.
    pub(super) selected_signatures: Vec<usize>,
    misround: bool,
}

/// The evaluators of one expression graph.
pub(super) struct References {
    pub single: Reference,
    pub double: Reference,
    intervals: IntervalReference,
}

/// Computes the expected outputs for each item of [`TestCase::iter_element_inputs`].
pub type Oracle<'a, T = Value> = dyn Fn(&TestCase) -> Vec<Vec<T>> + 'a;

/// Why a test case failed.
enum Failure {
    Emulator(Error),
    Mismatch { output: usize, index: usize, actual: Value, expected: Enclosure },
}

impl OperatorUnderTest {
    /// Tests the files that `ogdsl gen` writes for an operator.
    pub fn new(compiled: &Compiled) -> Self {
        Self::with_files(compiled, emit::sources([compiled]))
    }

    /// Tests other files for the same operator, such as an edited copy.
    pub fn with_files(compiled: &Compiled, files: Files) -> Self {
        let graphs = compiled.body.graphs.iter();
        let references = graphs.map(|it| References {
            single: Reference::new(it),
            double: Reference::in_f64(it),
            intervals: IntervalReference::new(it),
        });
        let tile_capacity = compiled.kernel.bodies[compiled.kernel.equal_shape_body_of_signature[0]].ub.tile_cap();
        Self {
            emulated: EmulatedOperator::new_lazy(compiled, files),
            references: references.collect(),
            true_references: compiled.approximations.iter().map(|it| it.as_ref().map(TrueReference::new)).collect(),
            large_element_count: Soc::default().cores() as usize * tile_capacity * 17 / 8,
            selected_signatures: (0..compiled.interface.signatures.len()).collect(),
            misround: false,
        }
    }

    /// Sets [`Options::misround`] for the emulator. Inexact results are then compared with their error bounds.
    pub fn with_misround(self, misround: bool) -> Self {
        Self { misround, ..self }
    }

    /// The number of combinations of storage types to check.
    pub fn signature_count(&self) -> usize {
        self.selected_signatures.len()
    }

    /// The test cases of the signature with this index. They are the same on every run.
    pub fn generate_cases(&self, signature: usize) -> Vec<TestCase> {
        test_plan::generate_cases(&self.emulated, signature, self.large_element_count)
    }

    /// The attributes of `case`, with the defaults filled in.
    pub fn resolve_attributes(&self, case: &TestCase) -> Vec<Value> {
        let values = case.attributes.iter().zip(&self.emulated.attributes);
        values.map(|(given, attribute)| given.or(attribute.default.map(Value::from)).into()).collect()
    }

    /// The [`Oracle`] that evaluates the operator's expression graph.
    pub fn compute_expected(&self, case: &TestCase) -> Vec<Vec<Value>> {
        let reference = &self.references[self.emulated.signatures[case.signature].graph_index].single;
        let attributes = self.resolve_attributes(case);
        case.iter_element_inputs().map(|inputs| reference.evaluate_outputs(&inputs, &attributes)).collect()
    }

    /// Compares the kernel with the operator's expression graph on `case`. The error describes the smallest failing case
    /// that was found.
    pub fn verify_case(&self, case: &TestCase) -> Result<(), String> {
        let references = &self.references[self.emulated.signatures[case.signature].graph_index];
        self.verify_and_shrink(case, &|case| {
            let attributes = self.resolve_attributes(case);
            let enclose_element = |inputs: Vec<_>| {
                let plain = references.single.evaluate_outputs(&inputs, &attributes);
                let mut enclosures = if self.misround {
                    references.intervals.enclose_outputs(&inputs, &attributes)
                } else {
                    plain.iter().copied().map(Enclosure::from).collect()
                };
                if let Some(reference) = &self.true_references[case.signature] {
                    reference.widen_outputs(&mut enclosures, &plain, &inputs, &attributes);
                }
                enclosures
            };
            case.iter_element_inputs().map(enclose_element).collect()
        })
    }

    /// Like [`Self::verify_case`], but `oracle` computes the expected results.
    pub fn verify_against(&self, case: &TestCase, oracle: &Oracle) -> Result<(), String> {
        self.verify_and_shrink(case, oracle)
    }

    fn verify_and_shrink<T: Copy + Into<Enclosure>>(&self, case: &TestCase, oracle: &Oracle<T>) -> Result<(), String> {
        let Err(mut failure) = self.compare_outputs(case, oracle) else { return Ok(()) };
        let types = &self.emulated.signatures[case.signature].inputs;
        let (mut smallest, mut remaining_runs) = (case.clone(), 0..MAX_SHRINK_RUNS);
        loop {
            let failing_index = match &failure {
                Failure::Emulator(error @ (Error::NoCompiler(_) | Error::Compile { .. } | Error::System(_))) => {
                    return Err(error.to_string());
                }
                Failure::Emulator(Error::Hang(_)) => break,
                Failure::Emulator(_) => None,
                Failure::Mismatch { index, .. } => Some(*index),
            };
            let candidates = smallest.list_shrink_candidates(types, failing_index);
            let find_failure =
                |(case, _): (TestCase, _)| self.compare_outputs(&case, oracle).err().map(|it| (case, it));
            match candidates.into_iter().zip(&mut remaining_runs).find_map(find_failure) {
                Some(smaller) => (smallest, failure) = smaller,
                None => break,
            }
        }
        Err(self.describe_failure(&smallest, &failure))
    }

    fn run_case(&self, case: &TestCase) -> Result<Vec<(String, Tensor)>> {
        let signature = &self.emulated.signatures[case.signature];
        let mut tensors = Vec::new();
        for ((lane, &ty), data) in self.emulated.inputs.iter().zip(&signature.inputs).zip(&case.lanes) {
            let Some(data) = data else { continue };
            let element_count = data.shape.iter().product::<usize>();
            let period = data.values.iter().flat_map(|value| value.to_bytes(ty)).collect_vec();
            let mut bytes = period.repeat(element_count.div_ceil(data.values.len()));
            bytes.truncate(element_count * ty.size());
            tensors.push((lane.name.clone(), Tensor::new(to_dtype(ty), &*data.shape, bytes)?));
        }
        let given = self.emulated.attributes.iter().zip(&case.attributes);
        let arguments = Arguments {
            inputs: tensors.iter().map(|(name, tensor)| (name.clone(), tensor.into())).collect(),
            attributes: given.filter_map(|(it, value)| Some((it.name.clone(), (*value)?.to_constant(it.ty)))).collect(),
            dtype: signature.dtype,
        };
        Ok(self.emulated.run_kernel(&arguments, &Options { misround: self.misround, ..Options::default() })?.outputs)
    }

    fn compare_outputs<T: Copy + Into<Enclosure>>(&self, case: &TestCase, oracle: &Oracle<T>) -> Result<(), Failure> {
        let results = self.run_case(case).map_err(Failure::Emulator)?;
        let (expected_outputs, shape) = (oracle(case), case.compute_result_shape());
        let (lanes, types) = (&self.emulated.outputs, &self.emulated.signatures[case.signature].outputs);
        let packed_count = self.emulated.has_packed_outputs.then_some(lanes.len());
        for (output, (lane, &ty)) in lanes.iter().zip(types).enumerate() {
            if lane.in_place.is_some_and(|input| case.lanes[input].is_none()) {
                continue;
            }
            let desc = TensorDesc::new(to_dtype(ty), packed_count.into_iter().chain(shape.clone()).collect_vec());
            let named = results.iter().filter(|(name, _)| packed_count.is_some() || *name == lane.name);
            let Some(tensor) = named.map(|(_, tensor)| tensor).find(|tensor| *tensor.desc() == desc) else {
                return Err(Failure::Emulator(Error::Invalid(format!("the output `{}` is not {desc}", lane.name))));
            };
            let byte_count = shape.iter().product::<usize>() * ty.size();
            let bytes = &tensor.bytes()[packed_count.map_or(0, |_| output * byte_count)..][..byte_count];
            // Where the inputs repeat, a period with the same bytes as the first one needs no comparison.
            let periods = bytes.chunks((expected_outputs.len() * ty.size()).max(1)).enumerate();
            for (period_index, period) in periods.filter(|&(index, period)| index == 0 || !bytes.starts_with(period)) {
                for (offset, (element, outputs)) in period.chunks(ty.size()).zip(&expected_outputs).enumerate() {
                    let actual = Value::from_bytes(ty, element);
                    let expected = intervals::enclose_cast(outputs[output].into(), ty);
                    if !expected.contains(actual) {
                        let index = period_index * expected_outputs.len() + offset;
                        return Err(Failure::Mismatch { output, index, actual, expected });
                    }
                }
            }
        }
        Ok(())
    }

    fn describe_failure(&self, case: &TestCase, failure: &Failure) -> String {
        let lanes = self.emulated.inputs.iter().zip(&self.emulated.signatures[case.signature].inputs).zip(&case.lanes);
        let tensors =
            lanes.filter_map(|((lane, ty), data)| Some(format!("{}: {ty}{:?}", lane.name, data.as_ref()?.shape)));
        let tensors = tensors.collect_vec().join(", ");
        match failure {
            Failure::Emulator(error) => format!("with {tensors}\nin {}\n{error}", self.format_call(case, &[])),
            &Failure::Mismatch { output, index, actual, expected } => {
                let call = self.format_call(case, &case.get_element_inputs(&case.compute_result_shape(), index));
                let output = &self.emulated.outputs[output].name;
                format!("with {tensors}\nat element {index}, {call}\ngave {output} = {actual}, expected {expected}")
            }
        }
    }

    /// Formats one element's `inputs` and the attributes of `case` as a function call.
    pub(super) fn format_call(&self, case: &TestCase, inputs: &[Option<Value>]) -> String {
        let lanes = self.emulated.inputs.iter().zip(inputs).map(|(lane, value)| match value {
            Some(value) => format!("{} = {value}", lane.name),
            None => format!("{} = None", lane.name),
        });
        let attributes =
            self.emulated.attributes.iter().zip(self.resolve_attributes(case)).map(|(attribute, value)| {
                let variant = attribute.variants.iter().find(|variant| value.is_matched_by(variant.value.into()));
                format!("{} = {}", attribute.name, variant.map_or_else(|| value.to_string(), |it| it.name.clone()))
            });
        format!("{}({})", self.emulated.name, lanes.chain(attributes).join(", "))
    }
}
