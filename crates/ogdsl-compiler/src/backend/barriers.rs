//! Inserts a barrier before each vector instruction that has a hazard with an earlier one that may still be in flight.
//!
//! This is a forward dataflow analysis over the branches of a body. The queues order accesses to the buffers that they
//! hand out, but scratch and mask slots carry hazards from one tile to the next, so the analysis iterates to a fixed point.

use std::collections::BTreeMap;

use crate::ir::kernel::{ArgumentId, RegionId, Statement, StatementKind, UbSlot};

/// An access remembers only its latest conditions, which bounds the work for each branch. Forgetting one is conservative.
const MAX_KNOWN_CONDITIONS: usize = 8;

/// A condition under which a statement runs.
#[derive(Clone, Copy, PartialEq)]
enum Condition {
    /// A scalar has this value. That is the same for every tile.
    Scalar(ArgumentId, bool),
    /// A hoisted region runs for this tile.
    Region(RegionId),
}

impl Condition {
    fn is_disjoint_from(self, other: Self) -> bool {
        matches!(self, Self::Scalar(argument, value) if other == Self::Scalar(argument, !value))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Access {
    Read,
    Write,
}

/// The accesses that may be in flight, each with scalar conditions that are known to hold if it is.
#[derive(Clone, Default, PartialEq)]
struct InFlight(BTreeMap<(UbSlot, Access), Vec<Condition>>);

impl InFlight {
    fn add_access(&mut self, key: (UbSlot, Access), conditions: &[Condition]) {
        let scalar_conditions = conditions.iter().copied().filter(|it| matches!(it, Condition::Scalar(..)));
        let known = self.0.entry(key).or_insert_with(|| scalar_conditions.collect());
        known.retain(|condition| conditions.contains(condition));
    }

    /// Merges the state of another control-flow path.
    fn merge_path(&mut self, other: &Self) {
        other.0.iter().for_each(|(&key, conditions)| self.add_access(key, conditions));
    }

    /// The state on a path where `condition` holds.
    fn assume_condition(&self, condition: Condition) -> Self {
        let mut state = self.clone();
        state.0.retain(|_, conditions| !conditions.iter().any(|known| known.is_disjoint_from(condition)));
        if let Condition::Scalar(..) = condition {
            for known in state.0.values_mut().filter(|known| !known.contains(&condition)) {
                known.insert(0, condition);
                known.truncate(MAX_KNOWN_CONDITIONS);
            }
        }
        state
    }

    fn has_hazard(&self, (slot, access): (UbSlot, Access)) -> bool {
        self.0.contains_key(&(slot, Access::Write))
            || (access == Access::Write && self.0.contains_key(&(slot, Access::Read)))
    }
}

pub(super) fn insert_barriers(statements: &[Statement<UbSlot>]) -> Vec<Statement<UbSlot>> {
    let mut loop_carried = InFlight::default();
    loop {
        let (fenced, mut at_exit) = analyze_tile(statements, loop_carried.clone());
        at_exit.0.retain(|(slot, _), _| matches!(slot, UbSlot::Scratch(_) | UbSlot::Mask(_)));
        let previous = loop_carried.clone();
        loop_carried.merge_path(&at_exit);
        if loop_carried == previous {
            return fenced;
        }
    }
}

/// Returns the statements with their barriers, and the state after them.
fn analyze_tile(statements: &[Statement<UbSlot>], mut state: InFlight) -> (Vec<Statement<UbSlot>>, InFlight) {
    let last_region = statements.last().map(|statement| statement.region);
    // For each enclosing branch, its condition and the state on the path that skips it.
    let mut branches: Vec<(Condition, InFlight)> = Vec::new();
    let mut fenced = Vec::with_capacity(2 * statements.len());
    for statement in statements {
        let region = (Some(statement.region) != last_region).then_some(Condition::Region(statement.region));
        let scalars = statement.branch_conditions.iter().map(|&(argument, value)| Condition::Scalar(argument, value));
        let conditions: Vec<_> = region.into_iter().chain(scalars).collect();
        let shared_count = branches.iter().zip(&conditions).take_while(|((open, _), next)| open == *next).count();
        branches.drain(shared_count..).for_each(|(_, skipped)| state.merge_path(&skipped));
        for &condition in &conditions[shared_count..] {
            branches.push(match condition {
                Condition::Scalar(argument, value) => {
                    (condition, state.assume_condition(Condition::Scalar(argument, !value)))
                }
                Condition::Region(_) => (condition, state.clone()),
            });
            state = state.assume_condition(condition);
        }

        let accesses = list_vector_accesses(&statement.kind);
        if accesses.iter().any(|&access| state.has_hazard(access)) {
            fenced.push(Statement {
                kind: StatementKind::Barrier,
                branch_conditions: statement.branch_conditions.clone(),
                label: None,
                ..*statement
            });
            state.0.clear();
        }
        match &statement.kind {
            // The skeleton waits for the pipe to drain before it reads the reduced magnitude.
            StatementKind::CallSlowPath { .. } => state.0.clear(),
            // The skeleton starts the interleaving of two planes with a barrier.
            StatementKind::CopyOut { planes, temporaries, .. } => {
                state.0.retain(|(slot, _), _| planes.len() != 2 && !matches!(slot, UbSlot::Output(_)));
                temporaries.iter().for_each(|&slot| state.add_access((slot, Access::Read), &conditions));
            }
            _ => accesses.into_iter().for_each(|access| state.add_access(access, &conditions)),
        }
        fenced.push(statement.clone());
    }
    branches.iter().for_each(|(_, skipped)| state.merge_path(skipped));
    (fenced, state)
}

/// The accesses with which a statement starts. The skeleton orders its own later accesses.
fn list_vector_accesses(kind: &StatementKind<UbSlot>) -> Vec<(UbSlot, Access)> {
    match kind {
        StatementKind::Vector(instruction) => {
            let reads = kind.list_reads().into_iter().map(|slot| (slot, Access::Read));
            reads.chain([(instruction.destination, Access::Write)]).collect()
        }
        // The test reduces the magnitude into the first temporary.
        StatementKind::CallSlowPath { operands, temporaries, .. } => {
            vec![(operands[0].storage, Access::Read), (temporaries[0], Access::Write)]
        }
        _ => Vec::new(),
    }
}
