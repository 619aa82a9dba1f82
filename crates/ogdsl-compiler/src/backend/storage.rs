//! What loading and storing the lanes requires, for the most demanding of the signatures that share a body.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::ir::expr::Interleave;
use crate::ir::interface::Signature;
use crate::narrow::get_unconverted_type;
use crate::types::Scalar;

/// A Gather interleave needs both planes, and a table with two offsets for each element.
const GATHER_SLOT_COUNT: usize = 4;

pub(super) struct StorageRequirements {
    pub input_plane_counts: Vec<usize>,
    pub input_slot_count: usize,
    pub output_slot_count: usize,
    pub gather_slot_count: usize,
    /// The scratch slots that the conversions of the inputs overwrite.
    pub copy_in_temporary_count: usize,
    /// The scratch slots that the conversion of each output overwrites.
    pub copy_out_temporary_counts: Vec<usize>,
    /// The bytes that the narrowest signature moves for each element.
    pub min_bytes_per_element: usize,
    /// The inputs, and then the outputs, that the skeleton does not convert although they are narrow.
    pub unconverted_lanes: BTreeSet<usize>,
    /// The bytes for each element that the lanes need in their slots.
    pub min_slot_element_bytes: usize,
}

impl StorageRequirements {
    pub fn new(signatures: &[&Signature], loaded_inputs: &[bool], interleave: Interleave) -> Self {
        let first = signatures[0];
        let list_loaded_sizes = |signature: &Signature| {
            let loaded = signature.inputs.iter().zip(loaded_inputs).filter(|(_, is_loaded)| **is_loaded);
            loaded.map(|(ty, _)| ty.size()).collect_vec()
        };
        let uses_gather = interleave == Interleave::Gather && first.outputs.iter().any(|ty| ty.plane_count() == 2);
        let count_copy_out_temporaries = |output: usize| {
            let sizes = signatures.iter().map(|signature| signature.outputs[output].size());
            sizes.filter(|&size| size < 8 || !uses_gather).map(count_conversion_temporaries).max().unwrap_or(0)
        };
        let count_output_slots = |signature: &&Signature| {
            let sizes = signature.outputs.iter().map(|ty| ty.size());
            let (narrowest, widest) = sizes.minmax().into_option().unwrap_or_default();
            widest.div_ceil(2) + usize::from(narrowest < 4)
        };
        let count_bytes = |signature: &&Signature| {
            list_loaded_sizes(signature).into_iter().chain(signature.outputs.iter().map(|ty| ty.size())).sum()
        };
        let loaded_sizes = signatures.iter().flat_map(|signature| list_loaded_sizes(signature));
        Self {
            input_plane_counts: first.inputs.iter().map(|ty| ty.plane_count()).collect(),
            input_slot_count: list_loaded_sizes(first).iter().map(|size| 2 * size.div_ceil(4)).sum(),
            output_slot_count: signatures.iter().map(count_output_slots).max().unwrap_or(0),
            gather_slot_count: if uses_gather { GATHER_SLOT_COUNT } else { 0 },
            copy_in_temporary_count: loaded_sizes.map(count_conversion_temporaries).max().unwrap_or(0),
            copy_out_temporary_counts: (0..first.outputs.len()).map(count_copy_out_temporaries).collect(),
            min_bytes_per_element: signatures.iter().map(count_bytes).min().unwrap_or(0),
            unconverted_lanes: BTreeSet::new(),
            min_slot_element_bytes: 4,
        }
    }

    /// The requirements of a narrowed chain. An unconverted lane takes the same slots as a 32-bit lane.
    pub fn for_narrowed_chain(signature: &Signature, loaded_inputs: &[bool], interleave: Interleave) -> Self {
        let is_unconverted = |ty: &Scalar| get_unconverted_type(*ty).is_some();
        let widen =
            |types: &[Scalar]| types.iter().map(|ty| if is_unconverted(ty) { Scalar::I32 } else { *ty }).collect();
        let widened = Signature { inputs: widen(&signature.inputs), outputs: widen(&signature.outputs), ..*signature };
        let lanes = signature.inputs.iter().chain(&signature.outputs).positions(is_unconverted);
        Self {
            min_bytes_per_element: Self::new(&[signature], loaded_inputs, interleave).min_bytes_per_element,
            unconverted_lanes: lanes.filter(|&lane| loaded_inputs.get(lane) != Some(&false)).collect(),
            min_slot_element_bytes: if signature.inputs.iter().chain(&signature.outputs).all(is_unconverted) {
                2
            } else {
                4
            },
            ..Self::new(&[&widened], loaded_inputs, interleave)
        }
    }
}

/// An 8-bit element is converted through `half`, and a 64-bit element through one intermediate transposition.
fn count_conversion_temporaries(element_size: usize) -> usize {
    match element_size {
        1 => 1,
        8 => 2,
        _ => 0,
    }
}
