//! Fits a layout into the budget: applies the author's `ub(...)`, and computes how large the tiles can be.

use itertools::Itertools;

use super::Result;
use crate::diagnostic::Diagnostic;
use crate::ir::expr::Body;
use crate::ir::kernel::{BroadcastEdge, UbLayout};
use crate::target::Target;

/// The most slots that the host tiling gives one edge: for its result, its window, and an offset table of two slots.
const MAX_SLOTS_PER_EDGE: usize = 4;

/// The bytes of UB that the kernel may use.
pub(super) fn get_budget(body: &Body, target: &Target) -> Result<usize> {
    match body.options.budget_kib {
        None => Ok(target.usable_ub_bytes),
        Some((kib, _)) if kib * 1024 <= target.usable_ub_bytes => Ok(kib * 1024),
        Some((_, location)) => {
            Err(Diagnostic::new(location, format!("only {} KiB of UB are usable", target.usable_ub_bytes / 1024)))
        }
    }
}

/// Computes the tile capacities of the layouts for one body.
pub(super) struct TileSizer<'a> {
    pub target: &'a Target,
    /// The strips into which a slow path may divide a slot, or 1 if there is no slow path. Each needs a whole repeat.
    pub strip_count: usize,
}

impl TileSizer<'_> {
    fn count_repeat_elements(&self, layout: &UbLayout) -> usize {
        self.target.repeat_bytes / layout.element_bytes
    }

    fn get_min_capacity(&self, layout: &UbLayout) -> usize {
        self.strip_count * self.count_repeat_elements(layout)
    }

    /// The bytes that `layout` takes with `broadcast_count` more slots, if each slot holds `capacity` elements.
    fn count_bytes(&self, layout: &UbLayout, broadcast_count: usize, capacity: usize) -> usize {
        let Target { bank_cycle_bytes, block_bytes, .. } = *self.target;
        // A slot has room to be staggered. Each of the four queue buffers may be rounded up by half a bank cycle.
        let slot_bytes = (capacity * layout.element_bytes + bank_cycle_bytes / 2).next_multiple_of(bank_cycle_bytes);
        let mask_bytes = (capacity / 8).next_multiple_of(block_bytes);
        (layout.slot_count() + broadcast_count) * slot_bytes + layout.masks * mask_bytes + 2 * bank_cycle_bytes
    }

    /// The most elements in a tile when broadcasting takes `broadcast_count` slots, or `None` if no tile fits.
    pub fn find_capacity(&self, layout: &UbLayout, broadcast_count: usize) -> Option<usize> {
        // A Gather interleave takes two repeats for each repeat of elements.
        let max_repeat_count = self.target.max_repeat_count / if layout.interleave > 0 { 2 } else { 1 };
        let upper_bound = layout.budget / ((layout.slot_count() + broadcast_count) * self.target.repeat_bytes);
        let capacities =
            (self.strip_count..=max_repeat_count.min(upper_bound)).map(|it| it * self.count_repeat_elements(layout));
        capacities.rev().find(|&capacity| self.count_bytes(layout, broadcast_count, capacity) <= layout.budget)
    }

    /// The bytes that the smallest tile takes under the most demanding broadcast.
    pub fn count_min_bytes(&self, layout: &UbLayout, edges: &[BroadcastEdge]) -> usize {
        self.count_bytes(layout, count_min_broadcast_slots(edges), self.get_min_capacity(layout))
    }

    /// Raises the `required` slot counts to the declared ones, and adds the tile capacities.
    pub fn complete_layout(
        &self,
        required: &UbLayout,
        edges: &[BroadcastEdge],
        name: &str,
        body: &Body,
    ) -> Result<UbLayout> {
        let layout = apply_declared_counts(required, name, body)?;
        let bytes = self.count_min_bytes(&layout, edges);
        if bytes <= layout.budget {
            let capacities =
                (0..=MAX_SLOTS_PER_EDGE * edges.len()).map_while(|count| self.find_capacity(&layout, count));
            return Ok(UbLayout { tile_capacities: capacities.collect(), ..layout });
        }
        let message = format!(
            "`{name}` does not fit UB: {}, and {} more for broadcasting, take {bytes} bytes at the smallest tile \
             of {} elements, but the budget is {}",
            format_slots(&layout),
            count_min_broadcast_slots(edges),
            self.get_min_capacity(&layout),
            layout.budget
        );
        Err(match body.options.budget_kib {
            Some((_, location)) if bytes <= self.target.usable_ub_bytes => {
                Diagnostic::new(location, message).with_hint("raise `budget_kib`")
            }
            _ if layout != *required => Diagnostic::new(body.location, message).with_hint("declare fewer slots"),
            _ => Diagnostic::new(body.location, message).with_hint(format!(
                "reduce the inputs, or the {} values that are live at once, for instance by splitting the operator in two",
                layout.scratch
            )),
        })
    }
}

/// The slots with which any shapes can be broadcast: a result for each edge, and a table for each pair of endpoints.
fn count_min_broadcast_slots(edges: &[BroadcastEdge]) -> usize {
    edges.len() + edges.iter().map(|edge| (edge.from, edge.to)).unique().count()
}

fn apply_declared_counts(required: &UbLayout, name: &str, body: &Body) -> Result<UbLayout> {
    let (mut layout, options) = (required.clone(), &body.options);
    for (key, count, declared) in [
        ("input", &mut layout.input, options.input_slots),
        ("output", &mut layout.output, options.output_slots),
        ("scratch", &mut layout.scratch, options.scratch_slots),
    ] {
        match declared {
            Some((declared, location)) if declared < *count => {
                let message = format!("`{key} = {declared}` is too few: `{name}` needs {}", format_slots(required));
                let hint = format!("write `{key} = {count}`, or leave it to the compiler");
                return Err(Diagnostic::new(location, message).with_hint(hint));
            }
            Some((declared, _)) => *count = declared,
            None => {}
        }
    }
    Ok(layout)
}

fn format_slots(layout: &UbLayout) -> String {
    let UbLayout { input, output, scratch, .. } = layout;
    format!("{input} input + {output} output + {scratch} scratch = {} slots", layout.slot_count())
}
