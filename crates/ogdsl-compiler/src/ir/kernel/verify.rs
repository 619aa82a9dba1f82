//! Checks the invariants of a kernel body that the emitter and the skeleton rely on.

use std::collections::HashSet;

use super::KernelBody;
use super::statement::{Immediate, Statement, StatementKind, UbSlot};
use crate::target::Target;

impl KernelBody {
    /// Checks its instructions against `target`, its references, and that each output has a queue cycle of its own.
    pub fn verify_invariants(&self, target: &Target) -> Result<(), String> {
        verify_statements(&self.statements, self.scratch_count, self.host.arguments.len(), target)?;
        for slow_path in &self.slow_paths {
            verify_statements(&slow_path.statements, slow_path.scratch_count, 1, target)?;
        }
        let (mut allocated_output, mut stored_outputs) = (None, HashSet::new());
        for Statement { kind, region, .. } in &self.statements {
            match *kind {
                StatementKind::AllocOutput(output) => {
                    ensure!(allocated_output.replace(output).is_none(), "`{kind}` overlaps another output's cycle");
                }
                StatementKind::CopyOut { output, .. } => {
                    ensure!(allocated_output.take() == Some(output), "`{kind}` has no allocation of its own");
                    ensure!(stored_outputs.insert(output), "`{kind}` is repeated");
                }
                StatementKind::Broadcast { edge, .. } => {
                    ensure!(self.edges[edge].to == *region, "`{kind}` is outside the region of its edge");
                }
                _ => {
                    let uses_output = kind.list_accesses().iter().any(|slot| matches!(slot, UbSlot::Output(_)));
                    ensure!(!uses_output || allocated_output.is_some(), "`{kind}` uses an unallocated output");
                }
            }
        }
        ensure!(allocated_output.is_none(), "the last output is not copied out");
        Ok(())
    }
}

fn verify_statements(
    statements: &[Statement<UbSlot>],
    scratch_count: usize,
    argument_count: usize,
    target: &Target,
) -> Result<(), String> {
    let (mut written_slots, mut defined_edges) = (HashSet::new(), HashSet::new());
    for Statement { kind, .. } in statements {
        for slot in kind.list_reads() {
            let is_defined = matches!(slot, UbSlot::Input { .. }) || written_slots.contains(&slot);
            ensure!(is_defined, "`{kind}` reads {slot} before any write");
        }
        let is_allocated = |slot: &UbSlot| !matches!(slot, UbSlot::Scratch(index) if *index >= scratch_count);
        ensure!(kind.list_accesses().iter().all(is_allocated), "`{kind}` exceeds {scratch_count} scratch slots");
        match kind {
            StatementKind::Vector(instruction) => {
                ensure!((target.supports)(instruction.opcode, instruction.element), "the target lacks `{kind}`");
                let overlaps = instruction.sources.iter().any(|source| source.storage == instruction.destination);
                ensure!(!overlaps || instruction.works_in_place(), "`{kind}` cannot work in place");
                let mut edges = instruction.sources.iter().filter_map(|source| source.edge);
                ensure!(edges.all(|edge| defined_edges.contains(&edge)), "`{kind}` precedes a broadcast that it reads");
                if let Some(Immediate::Argument(argument)) = instruction.scalar {
                    ensure!(argument < argument_count, "`{kind}` reads a scalar that the host does not pass");
                }
                written_slots.insert(instruction.destination);
            }
            StatementKind::Broadcast { edge, .. } => ensure!(defined_edges.insert(*edge), "`{kind}` is repeated"),
            _ => {}
        }
    }
    Ok(())
}
