//! Runs the cases of an operator on the emulator, and checks each output against a reference.

use std::collections::HashSet;

use itertools::{Itertools, izip};
use num_complex::Complex64;
use ogdsl::compiler::ir::interface::{Attribute, Interface, Signature};
use ogdsl::compiler::{Constant, Scalar};
use ogdsl::emulate::{EmulatedOperator, to_dtype};
use ogdsl::sim::{DType, Options, Tensor};
use rand::prelude::*;

use super::case::{Case, SHAPE};
use super::precision::Rule;
use crate::common::compile_catalogue_operator;
use crate::values::{Value, call_with_options, read_element};

/// What one element of the outputs is computed from.
pub struct ElementInputs<'a> {
    operator: &'a Interface,
    case: &'a Case,
    /// The element of each input lane that is present.
    pub lanes: Vec<Option<Value>>,
    /// The type of the first output.
    pub output: DType,
}

impl ElementInputs<'_> {
    /// The first few lanes, which must be present.
    pub fn get_values<const N: usize>(&self) -> [Value; N] {
        std::array::from_fn(|lane| self.lanes[lane].unwrap())
    }

    pub fn get_reals<const N: usize>(&self) -> [f64; N] {
        self.get_values().map(Value::to_real)
    }

    pub fn get_complex<const N: usize>(&self) -> [Complex64; N] {
        self.get_values().map(Value::to_complex)
    }

    pub fn get_real_or(&self, lane: usize, absent: f64) -> f64 {
        self.lanes[lane].map_or(absent, Value::to_real)
    }

    /// A scalar as the case gives it, before it is rounded to `f32`; else its default.
    pub fn get_scalar(&self, name: &str) -> f64 {
        let given = self.case.scalars.iter().find(|(own, _)| *own == name);
        given.map(|&(_, value)| value).unwrap_or_else(|| {
            let default = find_attribute(self.operator, name).default.unwrap();
            if default.ty == Scalar::F32 { default.as_f32().into() } else { default.bits as f64 }
        })
    }

    pub fn get_flag(&self, name: &str) -> bool {
        self.get_scalar(name) != 0.0
    }
}

fn find_attribute<'o>(operator: &'o Interface, name: &str) -> &'o Attribute {
    operator.attributes.iter().find(|attribute| attribute.name == name).unwrap()
}

/// Compares an operator of the catalogue with a reference, which gives one element of each output.
pub fn check_operator<V: Into<Value>, const N: usize>(
    name: &str,
    rule: Rule,
    cases: impl IntoIterator<Item = Case>,
    reference: impl Fn(&ElementInputs) -> [V; N],
) {
    let compiled = compile_catalogue_operator(name);
    let (operator, emulated) = (&compiled.interface, EmulatedOperator::new(&compiled).unwrap());
    let mut rng = StdRng::seed_from_u64(4);
    for (case, signature) in cases.into_iter().cartesian_product(select_signatures(operator)) {
        let shapes = case.shapes.iter().copied().chain(std::iter::repeat(SHAPE));
        let inputs = izip!(&case.lanes, &signature.inputs, shapes)
            .map(|(data, &ty, shape)| data.generate_tensor(to_dtype(ty), shape, &mut rng))
            .collect_vec();
        let shape = broadcast_shapes(inputs.iter().flatten());
        let point = |index| ElementInputs {
            operator,
            case: &case,
            lanes: inputs
                .iter()
                .map(|lane| lane.as_ref().map(|lane| read_broadcast_element(lane, &shape, index)))
                .collect(),
            output: to_dtype(signature.outputs[0]),
        };
        let runs =
            [false, true].map(|misround| compute_outputs(operator, &emulated, signature, &inputs, &case, misround));
        // An absent in-place lane has no output.
        for (lane, dtype) in signature.outputs[..runs[0].len()].iter().copied().map(to_dtype).enumerate() {
            let compute_expected = |index| reference(&point(index)).map(Into::into)[lane].round_to_storage(dtype);
            let expected = (0..shape.iter().product()).map(compute_expected).collect_vec();
            for (run, mode) in izip!(&runs, ["correct rounding", "misrounding"]) {
                assert_eq!((run[lane].shape(), run[lane].dtype()), (&shape[..], dtype));
                let pairs =
                    expected.iter().enumerate().map(|(index, &expected)| (read_element(&run[lane], index), expected));
                if let Err((mismatch, index)) = rule.check_output(dtype, pairs) {
                    let (output, lanes) = (&operator.outputs[lane].name, index.map(|index| point(index).lanes));
                    panic!(
                        "with {mode}, `{output}` of `{name}` has {mismatch}\nat {lanes:?}\nin {case:?}\nfor {signature:?}"
                    );
                }
            }
        }
    }
}

fn compute_outputs(
    operator: &Interface,
    emulated: &EmulatedOperator,
    types: &Signature,
    inputs: &[Option<Tensor>],
    case: &Case,
    misround: bool,
) -> Vec<Tensor> {
    let lanes = izip!(&operator.inputs, inputs).filter_map(|(lane, tensor)| Some((&*lane.name, tensor.as_ref()?)));
    let scalars = case.scalars.iter().map(|&(name, value)| match find_attribute(operator, name).ty {
        Scalar::F32 => (name, Constant::from_f32(value as f32)),
        ty => (name, Constant { ty, bits: value as i64 }),
    });
    let options = Options { misround, ..Options::default() };
    call_with_options(emulated, &lanes.collect_vec(), &scalars.collect_vec(), types.dtype.map(to_dtype), &options)
}

/// Each combination of types is a C++ build. So unless `OGDSL_ALL_TYPES` is set, these are only enough of them for each
/// lane to have each of its types once.
fn select_signatures(operator: &Interface) -> Vec<&Signature> {
    if std::env::var_os("OGDSL_ALL_TYPES").is_some() {
        return operator.signatures.iter().collect();
    }
    let types =
        |signature: &Signature| signature.inputs.iter().chain(&signature.outputs).copied().enumerate().collect_vec();
    let mut untested: HashSet<_> = operator.signatures.iter().flat_map(types).collect();
    let mut chosen = Vec::new();
    while !untested.is_empty() {
        // Among equal candidates, prefer a signature that mixes types.
        let score = |signature: &&Signature| {
            let new = types(signature).iter().filter(|lane| untested.contains(lane)).count();
            (new, types(signature).iter().map(|(_, ty)| ty).unique().count())
        };
        let best = operator.signatures.iter().max_by_key(score).unwrap();
        untested.retain(|lane| !types(best).contains(lane));
        chosen.push(best);
    }
    chosen
}

fn broadcast_shapes<'t>(tensors: impl Iterator<Item = &'t Tensor>) -> Vec<usize> {
    let reversed = tensors.fold(Vec::new(), |shape: Vec<usize>, tensor| {
        let axes = shape.into_iter().zip_longest(tensor.shape().iter().rev().copied());
        axes.map(|lengths| lengths.reduce(|a, b| if a == 1 { b } else { a })).collect()
    });
    reversed.into_iter().rev().collect()
}

/// The element of an operand that broadcasts to this position of the result.
fn read_broadcast_element(operand: &Tensor, result: &[usize], mut index: usize) -> Value {
    let (mut own, mut stride) = (0, 1);
    for (length, whole) in operand.shape().iter().rev().zip(result.iter().rev()) {
        own += index % whole % length * stride;
        (index, stride) = (index / whole, stride * length);
    }
    read_element(operand, own)
}
