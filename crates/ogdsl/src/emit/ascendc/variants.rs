//! The signatures that CANN cannot distinguish.
//!
//! CANN compiles the kernel once for each combination of the required ports' types, with a macro for each port, and finds
//! the binary by those types alone. An optional lane whose type varies independently therefore needs a class for each of
//! its types in the same binary. These classes are the *variants*, and the tiling data selects one. A body for
//! equal shapes is a variant too.

use indexmap::IndexSet;
use itertools::Itertools;
use ogdsl_compiler::ir::interface::{Interface, Signature};
use ogdsl_compiler::{Compiled, Scalar};

/// The type of a port. The inputs are numbered first, and then the outputs.
pub(super) fn get_port_type(signature: &Signature, port: usize) -> Scalar {
    signature.inputs.get(port).copied().unwrap_or_else(|| signature.outputs[port - signature.inputs.len()])
}

/// The ports that have a type macro in every build.
pub(super) fn list_required_ports(interface: &Interface) -> impl Iterator<Item = usize> {
    interface.inputs.iter().chain(&interface.outputs).positions(|lane| !lane.optional)
}

/// The port whose macro gives the type of `port`: itself if it is required, or a required port that always has its type.
pub(super) fn find_macro_port(interface: &Interface, port: usize) -> Option<usize> {
    let has_same_type =
        |&other: &usize| interface.signatures.iter().all(|it| get_port_type(it, other) == get_port_type(it, port));
    list_required_ports(interface).filter(has_same_type).min_by_key(|&other| other != port)
}

/// What distinguishes the classes in one binary.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Variant {
    /// The types of the inputs that no macro gives.
    pub types: Vec<Scalar>,
    /// Whether it serves only the calls that broadcast no loaded input.
    pub needs_equal_shapes: bool,
}

/// The variants of an operator. Most operators have one.
pub(super) struct Variants {
    pub all: IndexSet<Variant>,
    /// For each signature, the index of its variant.
    pub variant_of_signature: Vec<usize>,
    /// For each signature, the index of its variant for equal shapes.
    pub equal_shape_variant_of_signature: Vec<usize>,
}

impl Variants {
    pub fn new(Compiled { interface, kernel, .. }: &Compiled) -> Self {
        let ports =
            (0..interface.inputs.len()).filter(|&port| find_macro_port(interface, port).is_none()).collect_vec();
        let mut all = IndexSet::new();
        let mut add_variants = |bodies: &[usize]| {
            let add_variant = |(index, signature): (usize, &Signature)| {
                let types = ports.iter().map(|&port| signature.inputs[port]).collect();
                all.insert_full(Variant { types, needs_equal_shapes: bodies[index] != kernel.body_of_signature[index] })
                    .0
            };
            interface.signatures.iter().enumerate().map(add_variant).collect()
        };
        let variant_of_signature = add_variants(&kernel.body_of_signature);
        let equal_shape_variant_of_signature = add_variants(&kernel.equal_shape_body_of_signature);
        Self { all, variant_of_signature, equal_shape_variant_of_signature }
    }
}
