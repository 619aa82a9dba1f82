//! Linear-scan allocation of UB slots to registers, which also avoids bank conflicts.
//!
//! UB has 16 bank groups, and one repeat covers half of them. Two sources that start in the same half are read one after
//! the other, at half the speed. A slot may therefore be *staggered*, which moves its start to the other half.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use oxc_index::{IndexVec, index_vec};

use super::program::{Program, Register, RegisterClass};
use crate::ir::chain::SlowPathId;
use crate::ir::kernel::{Instruction, Statement, StatementKind, UbSlot};
use crate::target::Opcode;

/// The number of free slots that one choice considers. Considering all would take quadratic time.
const MAX_CANDIDATE_COUNT: usize = 64;

/// What the allocator needs besides the program.
#[derive(Clone, Default)]
pub(super) struct AllocationConstraints {
    /// The number of planes of each input lane.
    pub input_plane_counts: Vec<usize>,
    /// The number of temporary slots that the conversion of each output needs.
    pub copy_out_temporary_counts: Vec<usize>,
    /// The number of scratch strips that each slow path needs.
    pub slow_path_scratch_counts: IndexVec<SlowPathId, usize>,
    /// The most strips into which a slow path divides each temporary slot.
    pub strips_per_slot: usize,
    /// In a slow path, the inputs that its results replace. Its other inputs are read-only, and its masks take whole slots.
    pub result_lanes: Option<Range<usize>>,
}

pub(super) struct Allocation {
    pub statements: Vec<Statement<UbSlot>>,
    pub scratch_count: usize,
    pub mask_count: usize,
    pub staggered_slots: BTreeSet<UbSlot>,
}

/// Allocates at least `min_scratch_count` scratch slots. Those that liveness does not require serve to avoid conflicts.
pub(super) fn allocate_slots(
    program: &Program,
    constraints: &AllocationConstraints,
    min_scratch_count: usize,
) -> Allocation {
    let mut allocator = Allocator::new(program, constraints, min_scratch_count);
    let statements = (0..program.statements.len()).filter_map(|index| allocator.allocate_statement(index)).collect();
    let Allocator { is_staggered, scratch_count, mask_count, .. } = allocator;
    let staggered_slots =
        is_staggered.into_iter().filter_map(|(slot, is_staggered)| is_staggered.then_some(slot)).collect();
    Allocation { statements, scratch_count, mask_count, staggered_slots }
}

/// The indices of the first and the last statement that access a register.
#[derive(Clone, Copy)]
struct LiveInterval {
    first: usize,
    last: usize,
}

struct Allocator<'a> {
    program: &'a Program,
    constraints: &'a AllocationConstraints,
    slots: IndexVec<Register, Option<UbSlot>>,
    intervals: IndexVec<Register, LiveInterval>,
    /// For each register, the registers that are read simultaneously with it.
    conflicts: IndexVec<Register, Vec<Register>>,
    free_slots: BTreeSet<UbSlot>,
    /// The registers that are precolored with the planes of the current output.
    output_planes: &'a [Register],
    /// A slot has no entry until a conflict decides it.
    is_staggered: BTreeMap<UbSlot, bool>,
    scratch_count: usize,
    mask_count: usize,
}

impl<'a> Allocator<'a> {
    fn new(program: &'a Program, constraints: &'a AllocationConstraints, scratch_count: usize) -> Self {
        // Interleaving reads both planes of a value simultaneously.
        let mut is_staggered = BTreeMap::from([(UbSlot::Output(0), false), (UbSlot::Output(1), true)]);
        for (lane, _) in constraints.input_plane_counts.iter().enumerate().filter(|&(_, &count)| count == 2) {
            is_staggered.extend([0, 1].map(|plane| (UbSlot::Input { lane, plane }, plane == 1)));
        }
        let precolor = |class: &RegisterClass| match *class {
            RegisterClass::Input { lane, plane } => Some(UbSlot::Input { lane, plane }),
            RegisterClass::Tile | RegisterClass::Mask => None,
        };
        let mut slots: IndexVec<Register, _> = program.registers.iter().map(precolor).collect();
        for (&result, lane) in program.results.iter().zip(constraints.result_lanes.clone().unwrap_or_default()) {
            slots[result] = Some(UbSlot::Input { lane, plane: 0 });
        }
        let mut intervals: IndexVec<Register, _> = index_vec![LiveInterval { first: usize::MAX, last: 0 }; slots.len()];
        let mut conflicts: IndexVec<Register, _> = index_vec![Vec::new(); slots.len()];
        for (index, statement) in program.statements.iter().enumerate() {
            for register in statement.kind.list_accesses() {
                intervals[register] = LiveInterval { first: intervals[register].first.min(index), last: index };
            }
            match &statement.kind {
                StatementKind::CopyOut { planes, .. } => {
                    planes.iter().enumerate().for_each(|(plane, &it)| slots[it] = Some(UbSlot::Output(plane)));
                }
                StatementKind::Vector(instruction) if let Some((a, b)) = instruction.get_simultaneous_reads() => {
                    conflicts[a].push(b);
                    conflicts[b].push(a);
                }
                _ => {}
            }
        }
        Self {
            program,
            constraints,
            slots,
            intervals,
            conflicts,
            free_slots: (0..scratch_count).map(UbSlot::Scratch).collect(),
            output_planes: &[],
            is_staggered,
            scratch_count,
            mask_count: 0,
        }
    }

    fn get_slot(&self, register: Register) -> UbSlot {
        self.slots[register].expect("a register is written before it is read")
    }

    fn is_in_slow_path(&self) -> bool {
        self.constraints.result_lanes.is_some()
    }

    /// Returns the statement on slots, or `None` if it has become a move from a slot to itself.
    fn allocate_statement(&mut self, index: usize) -> Option<Statement<UbSlot>> {
        let Statement { kind, region, branch_conditions, line, label } = &self.program.statements[index];
        let temporaries = match kind {
            StatementKind::Vector(instruction) => {
                self.separate_sources(instruction);
                self.allocate_destination(index, instruction);
                Vec::new()
            }
            StatementKind::CallSlowPath { slow_path, .. } => {
                let strip_count = self.constraints.slow_path_scratch_counts[*slow_path].max(1);
                self.find_temporaries(index, strip_count.div_ceil(self.constraints.strips_per_slot), strip_count)
            }
            StatementKind::CopyOut { output, .. } => {
                let count = self.constraints.copy_out_temporary_counts[*output];
                self.find_temporaries(index, count, count)
            }
            StatementKind::AllocOutput(_) => {
                let planes = self.program.statements[index..].iter().find_map(|later| match &later.kind {
                    StatementKind::CopyOut { planes, .. } => Some(planes),
                    _ => None,
                });
                self.output_planes = planes.expect("each allocated output is copied out");
                self.free_slots.retain(|slot| !matches!(slot, UbSlot::Output(_)));
                self.free_slots.extend((0..self.output_planes.len()).map(UbSlot::Output));
                Vec::new()
            }
            StatementKind::Broadcast { .. } | StatementKind::Barrier => Vec::new(),
        };
        let allocated = kind.map_storage(|register| self.get_slot(register), temporaries);
        let (dead, live): (Vec<_>, Vec<_>) =
            kind.list_accesses().into_iter().partition(|&register| self.intervals[register].last == index);
        dead.into_iter().for_each(|register| self.release_register(register));
        for register in live {
            self.free_slots.remove(&self.get_slot(register));
        }
        let is_redundant = matches!(&allocated, StatementKind::Vector(Instruction { opcode: Opcode::Move, destination, sources, .. })
            if sources[0].storage == *destination && sources[0].edge.is_none());
        (!is_redundant).then(|| Statement {
            kind: allocated,
            region: *region,
            branch_conditions: branch_conditions.clone(),
            line: *line,
            label: label.clone(),
        })
    }

    fn release_register(&mut self, register: Register) {
        let slot = self.get_slot(register);
        if !self.is_in_slow_path() || !matches!(slot, UbSlot::Input { .. }) {
            self.free_slots.insert(slot);
        }
    }

    /// Staggers exactly one of an instruction's two sources, unless that is already decided.
    fn separate_sources(&mut self, instruction: &Instruction<Register>) {
        let slots = instruction.get_simultaneous_reads().map(|(a, b)| (self.get_slot(a), self.get_slot(b)));
        if let Some((a, b)) = slots.filter(|(a, b)| a != b) {
            let default = self.is_staggered.get(&b) == Some(&false);
            let is_first_staggered = *self.is_staggered.entry(a).or_insert(default);
            self.is_staggered.entry(b).or_insert(!is_first_staggered);
        }
    }

    fn allocate_destination(&mut self, index: usize, instruction: &Instruction<Register>) {
        let destination = instruction.destination;
        if self.slots[destination].is_some() {
            return;
        }
        let is_mask = |register: Register| self.program.registers[register] == RegisterClass::Mask;
        let is_reusable = |slot: &UbSlot| instruction.works_in_place() && self.can_hold(*slot, destination);
        let dying_sources = instruction.sources.iter().map(|source| source.storage);
        let dying_sources =
            dying_sources.filter(|&it| self.intervals[it].last == index && is_mask(it) == is_mask(destination));
        let dying_slots = dying_sources.map(|source| self.get_slot(source)).filter(is_reusable);
        let needs_mask_slot = self.needs_mask_slot(destination);
        let free_slots = self.list_free_slots(needs_mask_slot).filter(|&slot| self.can_hold(slot, destination));

        let preferred_stagger = self.vote_on_stagger(destination);
        let has_conflict =
            |slot: &UbSlot| preferred_stagger.zip(self.is_staggered.get(slot)).is_some_and(|(a, &b)| a != b);
        // Few values fit the lifetime of an output's plane, so it goes to the first that does.
        let best =
            dying_slots.chain(free_slots).min_by_key(|slot| (has_conflict(slot), !matches!(slot, UbSlot::Output(_))));
        let slot = self.find_coalesced_slot(index, destination).filter(is_reusable).or(best);
        let slot = slot.unwrap_or_else(|| self.add_slot(needs_mask_slot));
        if let Some(is_staggered) = preferred_stagger {
            self.is_staggered.entry(slot).or_insert(is_staggered);
        }
        self.slots[destination] = Some(slot);
    }

    /// The slot of a value whose last use is a move to `register`, at `index` or on the other side of the same branch.
    fn find_coalesced_slot(&self, index: usize, register: Register) -> Option<UbSlot> {
        self.program.statements[index..].iter().take(2).zip(index..).find_map(|(statement, index)| {
            match &statement.kind {
                StatementKind::Vector(Instruction { opcode: Opcode::Move, destination, sources, .. })
                    if *destination == register && sources[0].edge.is_none() =>
                {
                    self.slots[sources[0].storage].filter(|_| self.intervals[sources[0].storage].last == index)
                }
                _ => None,
            }
        })
    }

    fn needs_mask_slot(&self, register: Register) -> bool {
        self.program.registers[register] == RegisterClass::Mask && !self.is_in_slow_path()
    }

    fn list_free_slots(&self, is_mask: bool) -> impl Iterator<Item = UbSlot> {
        let first_mask = UbSlot::Mask(0);
        let free = if is_mask { self.free_slots.range(first_mask..) } else { self.free_slots.range(..first_mask) };
        free.copied().take(MAX_CANDIDATE_COUNT)
    }

    /// Whether `slot` can hold `register` for the whole of its live interval.
    fn can_hold(&self, slot: UbSlot, register: Register) -> bool {
        let needs_mask_slot = self.needs_mask_slot(register);
        match slot {
            UbSlot::Mask(_) => needs_mask_slot,
            _ if needs_mask_slot => false,
            UbSlot::Input { .. } => !self.is_in_slow_path(),
            UbSlot::Scratch(_) => true,
            UbSlot::Output(plane) => {
                let (last, plane_start) =
                    (self.intervals[register].last, self.intervals[self.output_planes[plane]].first);
                let last_use = &self.program.statements[last].kind;
                let works_in_place = matches!(last_use, StatementKind::Vector(writer) if writer.works_in_place());
                last < plane_start || (last == plane_start && works_in_place)
            }
        }
    }

    /// Whether staggering `register` separates it from most of the allocated registers that it conflicts with.
    fn vote_on_stagger(&self, register: Register) -> Option<bool> {
        let others = self.conflicts[register].iter().filter_map(|&other| self.is_staggered.get(&self.slots[other]?));
        let votes: i32 = others.map(|&is_staggered| if is_staggered { -1 } else { 1 }).sum();
        (votes != 0).then_some(votes > 0)
    }

    fn add_slot(&mut self, is_mask: bool) -> UbSlot {
        let (count, make_slot): (_, fn(usize) -> UbSlot) =
            if is_mask { (&mut self.mask_count, UbSlot::Mask) } else { (&mut self.scratch_count, UbSlot::Scratch) };
        *count += 1;
        make_slot(*count - 1)
    }

    /// Finds between `min_count` and `max_count` slots that hold no live value during the statement at `index`.
    fn find_temporaries(&mut self, index: usize, min_count: usize, max_count: usize) -> Vec<UbSlot> {
        let is_unused = |slot: &UbSlot| match *slot {
            UbSlot::Output(plane) => index < self.intervals[self.output_planes[plane]].first,
            _ => true,
        };
        let mut temporaries: Vec<_> = self.list_free_slots(false).filter(is_unused).collect();
        // Interleaving reads its two temporaries simultaneously.
        let differs_from_first = |slot| self.is_staggered.get(slot) != self.is_staggered.get(&temporaries[0]);
        if let Some(position) = temporaries.iter().position(differs_from_first) {
            temporaries.swap(1, position);
        }
        temporaries.truncate(max_count);
        while temporaries.len() < min_count {
            temporaries.push(self.add_slot(false));
        }
        self.free_slots.extend(&temporaries);
        if let [first, second, ..] = temporaries[..] {
            let is_first_staggered = *self.is_staggered.entry(first).or_default();
            self.is_staggered.entry(second).or_insert(!is_first_staggered);
        }
        temporaries
    }
}
