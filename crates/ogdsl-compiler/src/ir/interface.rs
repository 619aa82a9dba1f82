//! An operator as its callers see it: its lanes, attributes and storage types.

use std::collections::HashMap;

use itertools::Itertools;

use crate::types::{Constant, Scalar};

/// What an operator takes and returns.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    /// The name of its function.
    pub name: String,
    /// The name of its module.
    pub module: String,
    /// Its doc comment.
    pub doc: String,
    /// Its input lanes.
    pub inputs: Vec<Lane>,
    /// Its output lanes: the returned values, then the `&mut` parameters.
    pub outputs: Vec<Lane>,
    /// Whether its outputs are the rows of one tensor.
    pub has_packed_outputs: bool,
    /// Its scalar parameters.
    pub attributes: Vec<Attribute>,
    /// The parameters of its function, in order.
    pub parameters: Vec<Parameter>,
    /// The combinations of storage types that it accepts.
    pub signatures: Vec<Signature>,
    /// Its relation to the forward operator, if it is a backward operator.
    pub gradient: Option<Gradient>,
}

/// The relation of a backward operator to its forward operator.
///
/// The inputs of a derived operator are one gradient for each of `of_outputs`, then all the forward inputs. Its attributes
/// are those of the forward operator.
#[derive(Clone, Debug)]
pub struct Gradient {
    /// The name of the forward operator.
    pub forward: String,
    /// How the backward operator was obtained.
    pub kind: GradientKind,
    /// The source of each of its inputs, and then of each of its attributes.
    pub arguments: Vec<ArgumentSource>,
    /// The indices of the forward outputs whose gradients it takes, in the order of its inputs.
    pub of_outputs: Vec<usize>,
    /// For each of its outputs, the index of the forward input whose gradient that is, at the broadcast shape.
    pub of_inputs: Vec<usize>,
}

/// The kinds of backward operator.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GradientKind {
    /// `<name>_grad`, derived by `#[op(grad)]`.
    Derived,
    /// `<name>_grad_partial`, which is like the derived operator, except that every output gradient is optional.
    Partial,
    /// `<name>_grad`, written by the author.
    HandWritten,
}

/// The value of the forward operator that an argument of a backward operator receives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ArgumentSource {
    /// The gradient of the output with this index.
    OutputGradient(usize),
    /// The input with this index, as it was before any in-place write.
    Input(usize),
    /// The returned output with this index.
    Output(usize),
    /// The attribute with this index.
    Attribute(usize),
}

/// An input or output tensor.
#[derive(Clone, Debug)]
pub struct Lane {
    /// The author's name for it.
    pub name: String,
    /// Whether it may be absent.
    pub optional: bool,
    /// A `&mut` parameter is both an input and an output. Each of the two holds the index of the other.
    pub in_place: Option<usize>,
}

impl Lane {
    /// The name for the value that the kernel writes to this output. In place, the lane's own name is the old value's.
    pub fn get_result_name(&self) -> String {
        if self.in_place.is_some() { format!("new_{}", self.name) } else { self.name.clone() }
    }

    /// The name of the backward operator's lane for the gradient of this output.
    pub(crate) fn get_output_gradient_name(&self) -> String {
        // A `&mut` lane has both an incoming and an outgoing gradient.
        format!("grad_{}{}", self.name, if self.in_place.is_some() { "_out" } else { "" })
    }
}

/// A scalar parameter.
#[derive(Clone, Debug)]
pub struct Attribute {
    /// The author's name for it.
    pub name: String,
    /// `F32`, `I32`, `I64` or `Bool`. An enum is its `I32` discriminant.
    pub ty: Scalar,
    /// The variants of an enum. It is empty for other types.
    pub variants: Vec<Variant>,
    /// Its value when the caller omits it.
    pub default: Option<Constant>,
}

impl Attribute {
    /// The variant with the discriminant `value`, if this is an enum.
    pub fn find_variant(&self, value: Constant) -> Option<&Variant> {
        self.variants.iter().find(|variant| i64::from(variant.value) == value.bits)
    }
}

/// One value of an enum attribute.
#[derive(Clone, Debug)]
pub struct Variant {
    /// Its name in Rust.
    pub name: String,
    /// The string that selects it in CANN and Python, which is its name in snake case.
    pub keyword: String,
    /// Its discriminant.
    pub value: i32,
}

/// A parameter of an operator's function.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Parameter {
    /// An index into [`Interface::inputs`].
    Input(usize),
    /// An index into [`Interface::attributes`].
    Attribute(usize),
}

/// One combination of storage types.
#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    /// The entry of the operator's `dtypes` that it uses, if there is such a list.
    pub dtype: Option<Scalar>,
    /// The type of each input lane.
    pub inputs: Vec<Scalar>,
    /// The type of each output lane.
    pub outputs: Vec<Scalar>,
    /// The index of the expression graph that computes it. Signatures with the same compute types share a graph.
    pub graph_index: usize,
}

impl Interface {
    /// Whether its outputs can be the rows of one tensor.
    pub(crate) fn can_pack_outputs(&self) -> bool {
        self.signatures.iter().all(|signature| signature.outputs.iter().all_equal())
            && self.outputs.iter().all(|lane| lane.in_place.is_none())
    }

    /// The index of an output whose type the required inputs do not determine, so that the caller must choose it.
    pub fn find_undetermined_output(&self) -> Option<usize> {
        let get_required_types = |signature: &Signature| {
            let required = signature.inputs.iter().zip(&self.inputs).filter(|(_, lane)| !lane.optional);
            required.map(|(&ty, _)| ty).collect_vec()
        };
        self.outputs.iter().positions(|lane| lane.in_place.is_none()).find(|&output| {
            let mut output_types = HashMap::new();
            self.signatures.iter().any(|signature| {
                let ty = signature.outputs[output];
                *output_types.entry(get_required_types(signature)).or_insert(ty) != ty
            })
        })
    }
}
