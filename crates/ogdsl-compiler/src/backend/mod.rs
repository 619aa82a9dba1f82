//! Lowers chains to the kernel IR.
//!
//! The passes are `partition`, `schedule`, `select`, `allocate` and `barriers`. The middle three run for several
//! schedules and amounts of scratch, and the cheapest result is kept. No pass changes a computed value.

mod allocate;
mod barriers;
mod branches;
mod host;
mod labels;
mod partition;
mod program;
mod regions;
mod schedule;
mod select;
mod storage;
mod ub_budget;

use itertools::Itertools;

use self::allocate::{Allocation, AllocationConstraints, allocate_slots};
use self::partition::PartitionedChain;
use self::schedule::Heuristic;
use self::storage::StorageRequirements;
use self::ub_budget::TileSizer;
use crate::diagnostic::Diagnostic;
use crate::ir::chain::{Chain, SlowPathChain};
use crate::ir::expr::Body;
use crate::ir::interface::Interface;
use crate::ir::kernel::{KernelBody, KernelIr, Region, SlowPath, Statement, StatementKind, UbLayout, UbSlot};
use crate::ir::source_map::Location;
use crate::target::{Cost, ElementType, Target};
use crate::{limits, narrow};

type Result<T> = std::result::Result<T, Diagnostic<Location>>;

/// Each hoisted region takes UB under broadcasting, so only the costliest ones are hoisted.
const MAX_HOISTED_REGION_COUNT: usize = 8;
/// A slow path that divides each temporary slot into this many strips needs few slots, but a tile of as many repeats.
const MAX_STRIPS_PER_SLOT: usize = 8;

/// Lowers an operator, given its distinct `chains` and the index of the chain of each signature.
pub(crate) fn lower_operator(
    interface: &Interface,
    body: &Body,
    chains: &[Chain],
    chain_of_signature: &[usize],
    target: &Target,
) -> Result<KernelIr> {
    let is_read = |lane| body.graphs.iter().any(|graph| graph.reads_input(lane));
    let loaded_inputs = (0..interface.inputs.len()).map(is_read).collect_vec();
    let (mut bodies, mut body_of_chain) = (Vec::new(), Vec::new());
    for (index, chain) in chains.iter().enumerate() {
        let signatures =
            chain_of_signature.iter().positions(|&it| it == index).map(|it| &interface.signatures[it]).collect_vec();
        let storage = StorageRequirements::new(&signatures, &loaded_inputs, body.options.interleave);
        let lower = |max_hoisted_count, strips_per_slot| {
            let partitioned = PartitionedChain::new(chain.clone(), interface.inputs.len(), max_hoisted_count, target);
            lower_body(&partitioned, &storage, strips_per_slot, interface, body, target)
        };
        // Hoisting takes UB for each value that crosses between regions. It is not worth the smaller tiles if UB is so
        // full that those values cannot each have an offset table of their own.
        let has_room = |it: &KernelBody| it.regions.len() == 1 || it.ub.tile_capacities.len() > 2 * it.edges.len();
        let hoisted = lower(MAX_HOISTED_REGION_COUNT, MAX_STRIPS_PER_SLOT);
        let lowered = if body.options.scratch_slots.is_some() || hoisted.as_ref().is_ok_and(has_room) {
            hoisted?
        } else {
            // With many lanes, the smallest tile must also shrink to one repeat.
            lower(0, MAX_STRIPS_PER_SLOT).or_else(|_| lower(0, 1))?
        };
        body_of_chain.push(insert_body(&mut bodies, lowered));
    }
    let body_of_signature = chain_of_signature.iter().map(|&chain| body_of_chain[chain]).collect();
    let equal_shape_body_of_signature = Vec::clone(&body_of_signature);
    let mut kernel = KernelIr { loaded_inputs, bodies, body_of_signature, equal_shape_body_of_signature };
    add_narrowed_bodies(&mut kernel, chain_of_signature.iter().map(|&chain| &chains[chain]), interface, body, target);
    check_tiling_size(&kernel, interface, body)?;
    Ok(kernel)
}

/// Gives each signature whose chain can be narrowed a body for equal shapes. `chains` has the chain of each signature.
fn add_narrowed_bodies<'a>(
    kernel: &mut KernelIr,
    chains: impl Iterator<Item = &'a Chain>,
    interface: &Interface,
    body: &Body,
    target: &Target,
) {
    for (index, (signature, chain)) in interface.signatures.iter().zip(chains).enumerate() {
        let Some(narrowed) = narrow::narrow_chain(chain, signature, target) else { continue };
        debug_assert_eq!(narrowed.verify_invariants(), Ok(()));
        let storage =
            StorageRequirements::for_narrowed_chain(signature, &kernel.loaded_inputs, body.options.interleave);
        let partitioned = PartitionedChain::new(narrowed, interface.inputs.len(), 0, target);
        // The narrowed chain may need more scratch than `ub(...)` declares.
        if let Ok(lowered) = lower_body(&partitioned, &storage, MAX_STRIPS_PER_SLOT, interface, body, target) {
            kernel.equal_shape_body_of_signature[index] = insert_body(&mut kernel.bodies, lowered);
        }
    }
    // An only input is never broadcast.
    if interface.inputs.len() == 1 {
        kernel.body_of_signature.clone_from(&kernel.equal_shape_body_of_signature);
        kernel.remove_unused_bodies();
    }
}

/// Returns the index of `body` in `bodies`, after adding it if it is new.
fn insert_body(bodies: &mut Vec<KernelBody>, body: KernelBody) -> usize {
    bodies.iter().position(|known| *known == body).unwrap_or_else(|| {
        bodies.push(body);
        bodies.len() - 1
    })
}

fn check_tiling_size(kernel: &KernelIr, interface: &Interface, body: &Body) -> Result<()> {
    let tiling_bytes = kernel.count_tiling_bytes(interface.outputs.len());
    if tiling_bytes <= limits::TILING_BYTES {
        return Ok(());
    }
    let message = format!(
        "the tiling data of `{}` takes {} bytes, but CANN's limit is {}",
        interface.name,
        tiling_bytes,
        limits::TILING_BYTES
    );
    let hint = format!(
        "reduce the {} values that the host computes from the scalars and passes to the kernel",
        kernel.count_scalars()
    );
    Err(Diagnostic::new(body.location, message).with_hint(hint))
}

fn lower_body(
    partitioned: &PartitionedChain,
    storage: &StorageRequirements,
    strips_per_slot: usize,
    interface: &Interface,
    body: &Body,
    target: &Target,
) -> Result<KernelBody> {
    let slow_paths: oxc_index::IndexVec<_, _> =
        partitioned.chain.slow_paths.iter().map(|slow_path| lower_slow_path(slow_path, target)).collect();
    let constraints = AllocationConstraints {
        input_plane_counts: storage.input_plane_counts.clone(),
        copy_out_temporary_counts: storage.copy_out_temporary_counts.clone(),
        slow_path_scratch_counts: slow_paths.iter().map(|slow_path| slow_path.scratch_count).collect(),
        strips_per_slot,
        result_lanes: None,
    };
    let budget = ub_budget::get_budget(body, target)?;
    let sizer = TileSizer { target, strip_count: if slow_paths.is_empty() { 1 } else { strips_per_slot } };
    let compute_layout = |allocation: &Allocation| UbLayout {
        input: storage.input_slot_count,
        output: storage.output_slot_count,
        scratch: allocation.scratch_count + storage.gather_slot_count,
        interleave: storage.gather_slot_count,
        masks: allocation.mask_count,
        element_bytes: storage.min_slot_element_bytes.max(find_max_bit_width(allocation) / 8),
        budget,
        tile_capacities: Vec::new(),
    };

    // Outputs that share the queue wait for each other's copies, so each should hold its buffer only briefly.
    // A buffer that is allocated early serves as scratch, however, so both placements are candidates.
    let early = Heuristic::ALL.map(|heuristic| select::select_body(partitioned, heuristic));
    let late =
        early.iter().filter(|_| interface.outputs.len() > 1).map(|it| it.clone().sink_allocations()).collect_vec();
    let programs = late.iter().map(|program| (program, false)).chain(early.iter().map(|program| (program, true)));
    let candidates = programs.flat_map(|(program, is_early)| {
        // One or two extra slots may remove enough bank conflicts to make up for the smaller tile.
        let minimal = allocate_slots(program, &constraints, storage.copy_in_temporary_count);
        let larger = [0, 1, 2].map(|extra| allocate_slots(program, &constraints, minimal.scratch_count + extra));
        [minimal].into_iter().chain(larger).map(move |allocation| (program, is_early, allocation))
    });
    let declared_scratch = body.options.scratch_slots.map_or(usize::MAX, |(count, _)| count);
    let (program, _, allocation) = candidates
        .min_by_key(|(program, is_early, allocation)| {
            let (layout, cost) = (compute_layout(allocation), compute_cost(allocation, |_| true, target));
            let time = estimate_time(cost, sizer.find_capacity(&layout, 0).unwrap_or(1), storage, target);
            let excess_bytes = sizer.count_min_bytes(&layout, &program.edges.raw).saturating_sub(budget);
            (
                layout.scratch.saturating_sub(declared_scratch),
                excess_bytes,
                time,
                *is_early,
                layout.scratch,
                cost.repeat_cycles,
            )
        })
        .expect("there are several heuristics");

    let build_region = |(id, &input_mask)| Region {
        input_mask,
        cost: compute_cost(&allocation, |statement| statement.region == id, target),
    };
    let required = compute_layout(&allocation);
    Ok(KernelBody {
        ub: sizer.complete_layout(&required, &program.edges.raw, &interface.name, body)?,
        statements: barriers::insert_barriers(&allocation.statements),
        regions: program.region_inputs.iter_enumerated().map(build_region).collect(),
        edges: program.edges.clone(),
        unconverted_lanes: storage.unconverted_lanes.clone(),
        host: host::extract_host_program(partitioned, &program.arguments),
        slow_paths,
        scratch_count: allocation.scratch_count,
        staggered_slots: allocation.staggered_slots,
    })
}

fn lower_slow_path(SlowPathChain { name, operand_names, chain }: &SlowPathChain, target: &Target) -> SlowPath {
    let result_lanes = Some(operand_names.len() - chain.outputs.len()..operand_names.len());
    let constraints = AllocationConstraints { result_lanes, ..AllocationConstraints::default() };
    let partitioned = PartitionedChain::new(chain.clone(), operand_names.len(), 0, target);
    let allocations =
        Heuristic::ALL.map(|it| allocate_slots(&select::select_slow_path(&partitioned, it), &constraints, 0));
    let best = allocations.into_iter().min_by_key(|it| it.scratch_count).expect("there are several heuristics");
    SlowPath {
        name: name.clone(),
        operand_names: operand_names.clone(),
        statements: barriers::insert_barriers(&best.statements),
        scratch_count: best.scratch_count,
    }
}

/// The width of the widest elements that an instruction of `allocation` accesses.
fn find_max_bit_width(allocation: &Allocation) -> usize {
    let get_width = |statement: &Statement<UbSlot>| match &statement.kind {
        StatementKind::Vector(instruction) => instruction.get_max_bit_width(),
        _ => 0,
    };
    allocation.statements.iter().map(get_width).max().unwrap_or(0)
}

/// The cost of the statements for which `is_counted` holds. A bank conflict doubles an instruction's cycles.
fn compute_cost(allocation: &Allocation, is_counted: impl Fn(&Statement<UbSlot>) -> bool, target: &Target) -> Cost {
    let is_staggered = |slot| allocation.staggered_slots.contains(&slot);
    // The cycles are summed for each bit of an element, because one repeat covers more elements if they are narrow.
    let scale_to_bits = |cost: Cost| Cost { repeat_cycles: 32 * cost.repeat_cycles, ..cost };
    let get_cost = |statement: &Statement<UbSlot>| match &statement.kind {
        StatementKind::Vector(instruction) => {
            let reads = instruction.get_simultaneous_reads();
            let has_conflict = reads.is_some_and(|(a, b)| a != b && is_staggered(a) == is_staggered(b));
            let bit_width = if instruction.element == ElementType::Mask { 0 } else { instruction.get_max_bit_width() };
            let cycles = bit_width * (target.get_repeat_cycles)(instruction.opcode);
            Cost { instruction_count: 1, repeat_cycles: cycles * (1 + usize::from(has_conflict)) }
        }
        StatementKind::CallSlowPath { .. } => scale_to_bits(target.slow_path_test_cost),
        StatementKind::CopyOut { planes, .. } if planes.len() == 2 => scale_to_bits(target.interleave_cost),
        _ => Cost::default(),
    };
    let total: Cost = allocation.statements.iter().filter(|statement| is_counted(statement)).map(get_cost).sum();
    Cost { repeat_cycles: total.repeat_cycles.div_ceil(32), ..total }
}

/// The cycles for 1,000 repeats of elements, in the slower of the vector pipe and the copies.
fn estimate_time(cost: Cost, tile_capacity: usize, storage: &StorageRequirements, target: &Target) -> usize {
    let element_count = 1000 * target.repeat_elements();
    let startup_cycles = element_count * target.startup_cycles * cost.instruction_count / tile_capacity;
    let copy_cycles = element_count * storage.min_bytes_per_element / target.l2_bytes_per_cycle;
    (1000 * cost.repeat_cycles + startup_cycles).max(copy_cycles)
}
