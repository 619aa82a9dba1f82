//! Orders the nodes of one region so that few tiles are live at once. No heuristic is always best, so each is tried.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use oxc_index::IndexVec;

use super::partition::RegionNodes;
use crate::ir::chain::ChainNodeId;

type Operands = IndexVec<ChainNodeId, Vec<ChainNodeId>>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Heuristic {
    /// Finishes one operand before the next, starting with the one that needs the most tiles (Sethi-Ullman order).
    DepthFirst,
    /// Like [`Self::DepthFirst`], but a node that frees a tile runs as soon as it is ready.
    Eager,
    /// Keeps the order of the source, which suits recurrences.
    Source,
}

impl Heuristic {
    pub const ALL: [Self; 3] = [Self::DepthFirst, Self::Eager, Self::Source];

    pub fn schedule_region(self, region: &RegionNodes, operands: &Operands) -> Vec<ChainNodeId> {
        match self {
            Self::DepthFirst => schedule_depth_first(region, operands),
            Self::Eager => hoist_last_uses(&schedule_depth_first(region, operands), &region.roots, operands),
            Self::Source => region.members.clone(),
        }
    }
}

fn schedule_depth_first(region: &RegionNodes, operands: &Operands) -> Vec<ChainNodeId> {
    let mut tile_counts: HashMap<ChainNodeId, usize> = HashMap::new();
    for &id in &region.members {
        let descending = operands[id].iter().filter_map(|operand| tile_counts.get(operand)).sorted().rev();
        tile_counts.insert(id, descending.enumerate().map(|(live_count, count)| live_count + count).max().unwrap_or(1));
    }
    let mut schedule = Vec::new();
    let mut stack: Vec<_> = region.roots.iter().rev().map(|&root| (root, false)).collect();
    while let Some((id, is_ready)) = stack.pop() {
        if is_ready {
            schedule.push(id);
        } else if tile_counts.remove(&id).is_some() {
            stack.push((id, true));
            let ascending = operands[id].iter().rev().sorted_by_key(|operand| tile_counts.get(operand));
            stack.extend(ascending.map(|&operand| (operand, false)));
        }
    }
    schedule
}

/// Moves each node that is the last use of an operand to the earliest position at which it is ready.
fn hoist_last_uses(base: &[ChainNodeId], roots: &[ChainNodeId], operands: &Operands) -> Vec<ChainNodeId> {
    let mut unscheduled: HashSet<_> = base.iter().copied().collect();
    let users =
        base.iter().flat_map(|&id| operands[id].iter().unique().map(move |&operand| (operand, id))).into_group_map();
    let mut remaining_uses: HashMap<_, _> =
        users.iter().map(|(&id, users)| (id, users.len() + usize::from(roots.contains(&id)))).collect();
    let mut schedule = Vec::new();
    for &next in base {
        let mut candidates = vec![next];
        while let Some(id) = candidates.pop() {
            let is_ready = unscheduled.contains(&id) && operands[id].iter().all(|it| !unscheduled.contains(it));
            if !is_ready || (id != next && operands[id].iter().all(|operand| remaining_uses[operand] > 1)) {
                continue;
            }
            unscheduled.remove(&id);
            schedule.push(id);
            for operand in operands[id].iter().unique() {
                if *remaining_uses.entry(*operand).and_modify(|count| *count -= 1).or_default() == 1 {
                    candidates.extend(&users[operand]);
                }
            }
            candidates.extend(users.get(&id).into_iter().flatten());
        }
    }
    schedule
}
