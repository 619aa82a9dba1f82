//! A body's use of UB in words, for the top of its kernel and for `explain`.

use itertools::Itertools;
use ogdsl_compiler::Compiled;
use ogdsl_compiler::ir::kernel::KernelBody;

/// The lines of the description.
pub(crate) fn describe_ub_map(compiled: &Compiled, body: &KernelBody) -> Vec<String> {
    let (interface, ub) = (&compiled.interface, &body.ub);
    let loaded = interface.inputs.iter().zip(&compiled.kernel.loaded_inputs).filter(|(_, is_loaded)| **is_loaded);
    let inputs = loaded.map(|(lane, _)| &lane.name).join(", ");
    let outputs = interface.outputs.iter().map(|lane| &lane.name).join(", then ");
    let interleave = if ub.interleave == 0 { "" } else { ", and the planes and offset table of the interleaving" };
    let mut lines = vec![
        format!("UB map, in slots of one tile of {}-bit values:", 8 * ub.element_bytes),
        format!(
            "  input   {:3}  two queue buffers for {}",
            ub.input,
            if inputs.is_empty() { "no input" } else { &inputs }
        ),
        format!("  output  {:3}  two queue buffers for {outputs}", ub.output),
        format!("  scratch {:3}  intermediate values{interleave}", ub.scratch),
        format!("  total   {:3}", ub.slot_count()),
    ];
    lines.extend(
        (ub.masks > 0).then(|| format!("  masks   {:3}  in addition, with one bit for each element", ub.masks)),
    );
    let broadcast = if body.edges.is_empty() { "" } else { ", or fewer when broadcasting takes slots" };
    lines.push(format!("Tile cap: {} elements in {} bytes of UB{broadcast}.", ub.tile_cap(), ub.budget));
    lines
}
