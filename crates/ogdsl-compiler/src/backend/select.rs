//! Instruction selection: turns a scheduled chain into statements on virtual registers.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use oxc_index::{IndexVec, index_vec};

use super::partition::PartitionedChain;
use super::program::{Program, Register, RegisterClass};
use super::schedule::Heuristic;
use crate::analysis::predicates::PredicateId;
use crate::ir::chain::{ChainNode, ChainNodeId, Comparison, MachineType, NarrowFloat, Primitive, SlowPathId};
use crate::ir::kernel::{
    ArgumentId, BroadcastEdge, EdgeId, EdgeSource, Immediate, Instruction, Operand, RegionId, Statement, StatementKind,
    ValueLabel,
};
use crate::target::{ElementType, Opcode, Relation, Rounding};

/// Selects the statements of a kernel body, which broadcasts its inputs and copies its outputs out.
pub(super) fn select_body(partitioned: &PartitionedChain, heuristic: Heuristic) -> Program {
    let mut selector = Selector::new(partitioned);
    for (id, region) in partitioned.regions.iter_enumerated() {
        let schedule = heuristic.schedule_region(region, &partitioned.tensor_operands);
        selector.begin_region(id);
        selector.broadcast_imports(id);
        if id == partitioned.regions.last_idx() {
            selector.select_outputs(&schedule);
        } else {
            schedule.into_iter().for_each(|node| selector.select_node(node));
        }
    }
    selector.program
}

/// Selects the statements of a slow path, which has one region and leaves its results in registers.
pub(super) fn select_slow_path(partitioned: &PartitionedChain, heuristic: Heuristic) -> Program {
    let (mut selector, id) = (Selector::new(partitioned), partitioned.regions.last_idx());
    selector.begin_region(id);
    for node in heuristic.schedule_region(&partitioned.regions[id], &partitioned.tensor_operands) {
        selector.select_node(node);
    }
    let results = partitioned.chain.outputs.iter().flatten().map(|output| selector.registers[output]).collect();
    Program { results, ..selector.program }
}

/// For each node, the node whose register it is computed in. A side of a branch that has no other use is coalesced with
/// the select that joins the branch.
fn coalesce_branches(partitioned: &PartitionedChain) -> IndexVec<ChainNodeId, ChainNodeId> {
    let PartitionedChain { chain, use_counts, region_of, .. } = partitioned;
    let mut representatives: IndexVec<ChainNodeId, _> = chain.nodes.indices().collect();
    for (id, node) in chain.nodes.iter_enumerated().rev() {
        if use_counts[id] > 0 && node.primitive == Primitive::Select && chain.is_scalar(node.operands[0]) {
            for &side in &node.operands[1..] {
                let has_register =
                    matches!(chain.nodes[side].primitive, Primitive::Input { .. } | Primitive::SlowPathResult(_));
                if !chain.is_scalar(side) && !has_register && use_counts[side] == 1 && region_of[side] == region_of[id]
                {
                    representatives[side] = representatives[id];
                }
            }
        }
    }
    representatives
}

struct Selector<'a> {
    partitioned: &'a PartitionedChain,
    program: Program,
    registers: HashMap<ChainNodeId, Register>,
    /// The edge through which the current region reads each of its imports.
    import_edges: HashMap<ChainNodeId, EdgeId>,
    slow_path_results: HashMap<ChainNodeId, Vec<Register>>,
    representatives: IndexVec<ChainNodeId, ChainNodeId>,
    remaining_reads: IndexVec<ChainNodeId, usize>,
    /// The predicate and the source line of the statements that are pushed next.
    predicate: PredicateId,
    line: Option<usize>,
    /// The node that they compute, if any.
    node: Option<ChainNodeId>,
}

impl<'a> Selector<'a> {
    fn new(partitioned: &'a PartitionedChain) -> Self {
        let PartitionedChain { chain, regions, tensor_operands, .. } = partitioned;
        let mut remaining_reads: IndexVec<ChainNodeId, _> = index_vec![0; chain.nodes.len()];
        let reads = regions.iter().flat_map(|region| &region.members).flat_map(|&id| &tensor_operands[id]);
        reads.chain(chain.outputs.iter().flatten()).for_each(|&id| remaining_reads[id] += 1);
        Self {
            partitioned,
            program: Program::default(),
            registers: HashMap::new(),
            import_edges: HashMap::new(),
            slow_path_results: HashMap::new(),
            representatives: coalesce_branches(partitioned),
            remaining_reads,
            predicate: PredicateId::ALWAYS,
            line: None,
            node: None,
        }
    }

    fn begin_region(&mut self, region: RegionId) {
        let PartitionedChain { chain, regions, region_of, .. } = self.partitioned;
        self.program.region_inputs.push(regions[region].input_mask);
        self.import_edges.clear();
        self.registers.retain(|&id, _| region_of[id].is_some());
        self.line = None;
        for &id in &regions[region].imports {
            if let Primitive::Input { lane, plane } = chain.nodes[id].primitive {
                let add_register = || self.program.registers.push(RegisterClass::Input { lane, plane });
                self.registers.entry(id).or_insert_with(add_register);
            }
        }
    }

    fn broadcast_imports(&mut self, region: RegionId) {
        let PartitionedChain { chain, regions, region_of, predicates, .. } = self.partitioned;
        for &id in regions[region].imports.iter().filter(|&&id| region_of[id] != Some(regions[region].input_mask)) {
            let from;
            (from, self.predicate) = match chain.nodes[id].primitive {
                // An input is always defined, and the kernel is easier to read if its broadcast is unconditional.
                Primitive::Input { lane, .. } => (EdgeSource::Input(lane), PredicateId::ALWAYS),
                _ => {
                    let owner = regions.raw.partition_point(|region| Some(region.input_mask) < region_of[id]);
                    (EdgeSource::Region(owner.into()), predicates.get_predicate(id))
                }
            };
            let edge = self.program.edges.push(BroadcastEdge { from, to: region });
            self.import_edges.insert(id, edge);
            self.push_statement(StatementKind::Broadcast { edge, source: self.registers[&id] });
        }
    }

    /// Selects the last region. Each output is copied out as soon as it is complete, and the next is allocated at once.
    fn select_outputs(&mut self, schedule: &[ChainNodeId]) {
        let outputs = &self.partitioned.chain.outputs;
        let end_positions: HashMap<_, usize> = schedule.iter().copied().zip(1..).collect();
        let get_end = |output: &usize| {
            outputs[*output].iter().filter_map(|plane| end_positions.get(plane).copied()).max().unwrap_or(0)
        };
        let mut start = 0;
        for output in (0..outputs.len()).sorted_by_key(get_end) {
            (self.predicate, self.line) = (PredicateId::ALWAYS, None);
            self.push_statement(StatementKind::AllocOutput(output));
            let first_new_register = self.program.registers.next_idx();
            schedule[start..get_end(&output)].iter().for_each(|&id| self.select_node(id));
            start = get_end(&output);
            self.predicate = PredicateId::ALWAYS;
            let take_plane = |&plane| self.take_register(plane, |register| register >= first_new_register);
            let planes = outputs[output].iter().map(take_plane).collect();
            self.line = None;
            self.push_statement(StatementKind::CopyOut { output, planes, temporaries: Vec::new() });
        }
    }

    fn push_statement(&mut self, kind: StatementKind<Register>) {
        let conditions = self.partitioned.conditions_by_predicate[self.predicate].iter();
        let branch_conditions =
            conditions.map(|&(id, value)| (self.add_argument(id, MachineType::Mask), value)).collect();
        let region = self.program.region_inputs.last_idx();
        let label = self.node.map(|node| self.label_statement(&kind, node));
        self.program.statements.push(Statement { kind, region, branch_conditions, line: self.line, label });
    }

    /// An instruction of `node` that writes to another register than that of `node` computes only a part of it.
    fn label_statement(&self, kind: &StatementKind<Register>, node: ChainNodeId) -> Arc<ValueLabel> {
        let label = &self.partitioned.labels[node];
        match kind {
            StatementKind::Vector(instruction) if self.registers.get(&node) != Some(&instruction.destination) => {
                Arc::new(ValueLabel { is_partial: true, ..ValueLabel::clone(label) })
            }
            _ => label.clone(),
        }
    }

    fn push_instruction(
        &mut self,
        opcode: Opcode,
        element: ElementType,
        destination: Register,
        sources: &[Operand<Register>],
        scalar: Option<Immediate>,
    ) {
        let sources = sources.to_vec();
        self.push_statement(StatementKind::Vector(Instruction { opcode, element, destination, sources, scalar }));
    }

    fn add_register(&mut self, ty: MachineType) -> Register {
        self.program.registers.push(if ty == MachineType::Mask { RegisterClass::Mask } else { RegisterClass::Tile })
    }

    /// Assigns the register that receives a node's value.
    fn define_node(&mut self, id: ChainNodeId) -> Register {
        let coalesced = self.registers.get(&self.representatives[id]).copied();
        let register = coalesced.unwrap_or_else(|| self.add_register(self.partitioned.chain.nodes[id].ty));
        self.registers.extend([(id, register), (self.representatives[id], register)]);
        register
    }

    fn add_argument(&mut self, id: ChainNodeId, ty: MachineType) -> ArgumentId {
        self.program.arguments.insert_full((id, ty.widen())).0.into()
    }

    fn read_scalar(&mut self, id: ChainNodeId, ty: MachineType) -> Immediate {
        let constant = self.partitioned.chain.as_constant(id);
        constant.map_or_else(|| Immediate::Argument(self.add_argument(id, ty)), Immediate::Constant)
    }

    /// A scalar is rematerialized for each use, which is cheaper than keeping a tile of it live.
    fn read_tensor(&mut self, id: ChainNodeId) -> Operand<Register> {
        if self.partitioned.chain.is_scalar(id) {
            let register = self.add_register(self.partitioned.chain.nodes[id].ty);
            self.copy_node(register, id);
            return read_register(register);
        }
        self.remaining_reads[id] -= 1;
        Operand { storage: self.registers[&id], edge: self.import_edges.get(&id).copied() }
    }

    /// The type in which the current node reads its operand `id`. Only for a scalar can that be narrower than its own.
    fn get_read_type(&self, id: ChainNodeId) -> MachineType {
        let nodes = &self.partitioned.chain.nodes;
        // All operands but the condition of a select have one type, and no mask is narrowed.
        let expected = self.node.map(|user| nodes[user].primitive.get_operand_type(nodes[user].ty, 1));
        expected.filter(|&ty| ty != ty.widen() && nodes[id].ty != MachineType::Mask).unwrap_or(nodes[id].ty)
    }

    fn copy_node(&mut self, destination: Register, id: ChainNodeId) {
        let ty = self.get_read_type(id);
        if self.partitioned.chain.is_scalar(id) {
            let scalar = self.read_scalar(id, ty);
            self.push_instruction(Opcode::Duplicate, get_element_type(ty), destination, &[], Some(scalar));
        } else {
            let element = match ty {
                MachineType::Int => ElementType::Float,
                MachineType::Half => ElementType::Short,
                _ => get_element_type(ty),
            };
            let source = self.read_tensor(id);
            self.push_instruction(Opcode::Move, element, destination, &[source], None);
        }
    }

    /// Whether the next read of a node is its last, and from a register of this region, which may then be overwritten.
    fn is_last_read(&self, id: ChainNodeId) -> bool {
        !self.partitioned.chain.is_scalar(id) && self.remaining_reads[id] == 1 && !self.import_edges.contains_key(&id)
    }

    /// Returns a register with a node's value that may be overwritten: the node's own if it `is_usable`, or else a copy.
    fn take_register(&mut self, id: ChainNodeId, is_usable: impl Fn(Register) -> bool) -> Register {
        if self.is_last_read(id) && is_usable(self.registers[&id]) {
            return self.read_tensor(id).storage;
        }
        let copy = self.program.registers.push(RegisterClass::Tile);
        self.copy_node(copy, id);
        copy
    }

    fn select_node(&mut self, id: ChainNodeId) {
        self.node = Some(id);
        self.select_instructions(id);
        self.node = None;
    }

    fn select_instructions(&mut self, id: ChainNodeId) {
        let PartitionedChain { chain, predicates, fused_products, .. } = self.partitioned;
        let ChainNode { primitive, ty, ref operands, location, .. } = chain.nodes[id];
        (self.predicate, self.line) = (predicates.get_predicate(id), location.map(|location| location.line));
        let element = get_element_type(ty);
        let bitwise = if ty.bit_width() == 32 { ElementType::Bits } else { element };
        let unsigned = match ty {
            MachineType::Int => ElementType::Unsigned,
            MachineType::Short => ElementType::UnsignedShort,
            _ => element,
        };
        // Each form gives the opcode, the element type, the tensor operands and the scalar operand.
        let tensor_form = |opcode, element| (opcode, element, &operands[..], None);
        let scalar_form = |opcode, element| (opcode, element, &operands[..1], Some(operands[1]));
        let choose_form = |for_tensor, for_scalar, element| {
            if chain.is_scalar(operands[1]) {
                scalar_form(for_scalar, element)
            } else {
                tensor_form(for_tensor, element)
            }
        };
        let (opcode, element, tensors, scalar) = match primitive {
            _ if let Some(product) = fused_products[id] => return self.select_multiply_add(id, product),
            Primitive::Add => choose_form(Opcode::Add, Opcode::Adds, element),
            Primitive::Mul => choose_form(Opcode::Mul, Opcode::Muls, element),
            Primitive::Max => choose_form(Opcode::Max, Opcode::Maxs, element),
            Primitive::Min => choose_form(Opcode::Min, Opcode::Mins, element),
            Primitive::Sub => tensor_form(Opcode::Sub, element),
            Primitive::Div => tensor_form(Opcode::Div, element),
            Primitive::Abs => tensor_form(Opcode::Abs, element),
            Primitive::Sqrt => tensor_form(Opcode::Sqrt, element),
            Primitive::Exp => tensor_form(Opcode::Exp, element),
            Primitive::Ln => tensor_form(Opcode::Ln, element),
            Primitive::And => tensor_form(Opcode::And, bitwise),
            Primitive::Or => tensor_form(Opcode::Or, bitwise),
            Primitive::Not => tensor_form(Opcode::Not, bitwise),
            Primitive::ShiftLeft => scalar_form(Opcode::ShiftLeft, unsigned),
            Primitive::ShiftRight { signed: true } => scalar_form(Opcode::ShiftRight, element),
            Primitive::ShiftRight { signed: false } => scalar_form(Opcode::ShiftRight, unsigned),
            Primitive::Round(rounding) | Primitive::ToInt(rounding) => {
                tensor_form(Opcode::Cast(element, Some(rounding)), ElementType::Float)
            }
            Primitive::ToFloat => tensor_form(Opcode::Cast(element, Some(Rounding::Rint)), ElementType::Int),
            Primitive::Convert { from, signed, rounding } => {
                let (opcode, element) = select_conversion(from, ty, signed, rounding);
                tensor_form(opcode, element)
            }
            Primitive::Compare(comparison, compared) => {
                let (relation, swapped) = match comparison {
                    Comparison::Less => (Relation::Lt, Relation::Gt),
                    Comparison::LessOrEqual => (Relation::Le, Relation::Ge),
                    Comparison::Equal => (Relation::Eq, Relation::Eq),
                };
                let element = get_element_type(compared);
                if chain.is_scalar(operands[0]) && !chain.is_scalar(operands[1]) {
                    (Opcode::CompareScalar(swapped), element, &operands[1..], Some(operands[0]))
                } else {
                    choose_form(Opcode::Compare(relation), Opcode::CompareScalar(relation), element)
                }
            }
            Primitive::RoundTo(NarrowFloat::F16) => return self.select_round_trip(id, ElementType::Half),
            Primitive::RoundTo(NarrowFloat::Bf16) => return self.select_round_trip(id, ElementType::Bf16),
            Primitive::Select if chain.is_scalar(operands[0]) => return self.join_branch(id),
            Primitive::Select => return self.select_by_mask(id),
            Primitive::CallSlowPath { slow_path, threshold, result_count } => {
                return self.select_slow_path_call(id, slow_path, threshold, result_count);
            }
            Primitive::SlowPathResult(index) => {
                self.registers.insert(id, self.slow_path_results[&operands[0]][index]);
                return;
            }
            Primitive::Constant(_) | Primitive::Input { .. } | Primitive::Present(_) | Primitive::Attribute { .. } => {
                unreachable!("a leaf is not a member of any region")
            }
        };
        let sources = tensors.iter().map(|&tensor| self.read_tensor(tensor)).collect_vec();
        let scalar = scalar.map(|scalar| self.read_scalar(scalar, primitive.get_operand_type(ty, 1)));
        let destination = self.define_node(id);
        self.push_instruction(opcode, element, destination, &sources, scalar);
    }

    fn select_multiply_add(&mut self, id: ChainNodeId, product: ChainNodeId) {
        let chain = &self.partitioned.chain;
        let ((primitive, terms), factors) = (chain.get_definition(id), &chain.nodes[product].operands);
        let addend = if terms[1] == product { terms[0] } else { terms[1] };
        let scale = match self.read_scalar(factors[1], MachineType::Float) {
            Immediate::Constant(bits) if primitive == Primitive::Sub => {
                Immediate::Constant((-f32::from_bits(bits)).to_bits())
            }
            scale => scale,
        };
        // Axpy writes to its addend's register, which cannot also be that of an output or of a branch.
        let can_accumulate = self.is_last_read(addend)
            && self.representatives[id] == id
            && !chain.outputs.iter().flatten().any(|&output| output == id);
        let (addend, factor) = (self.read_tensor(addend), self.read_tensor(factors[0]));
        if can_accumulate {
            self.registers.insert(id, addend.storage);
            return self.push_instruction(Opcode::Axpy, ElementType::Float, addend.storage, &[factor], Some(scale));
        }
        let scaled = self.add_register(MachineType::Float);
        self.push_instruction(Opcode::Muls, ElementType::Float, scaled, &[factor], Some(scale));
        let destination = self.define_node(id);
        self.push_instruction(Opcode::Add, ElementType::Float, destination, &[addend, read_register(scaled)], None);
    }

    /// Rounds to the type `narrow`, and widens the result again.
    fn select_round_trip(&mut self, id: ChainNodeId, narrow: ElementType) {
        let source = self.read_tensor(self.partitioned.chain.nodes[id].operands[0]);
        let rounded = self.add_register(MachineType::Float);
        self.push_instruction(Opcode::Cast(narrow, Some(Rounding::Rint)), ElementType::Float, rounded, &[source], None);
        let destination = self.define_node(id);
        self.push_instruction(
            Opcode::Cast(ElementType::Float, None),
            narrow,
            destination,
            &[read_register(rounded)],
            None,
        );
    }

    /// Select accepts only floats, so integers are reinterpreted. Only its second side can be a scalar,
    /// and not a 16-bit integer, because a scalar `half` cannot portably be made from bits.
    fn select_by_mask(&mut self, id: ChainNodeId) {
        let chain = &self.partitioned.chain;
        let ChainNode { ty, ref operands, .. } = chain.nodes[id];
        let element = if ty.bit_width() == 16 { ElementType::Half } else { ElementType::Float };
        let has_scalar_form = |side| chain.is_scalar(side) && ty != MachineType::Short;
        let (mut mask, mut then, mut otherwise) = (self.read_tensor(operands[0]), operands[1], operands[2]);
        if has_scalar_form(then) && !chain.is_scalar(otherwise) {
            let inverse = self.add_register(MachineType::Mask);
            self.push_instruction(Opcode::Not, ElementType::Mask, inverse, &[mask], None);
            (mask, then, otherwise) = (read_register(inverse), otherwise, then);
        }
        let mut sources = vec![mask, self.read_tensor(then)];
        let scalar = has_scalar_form(otherwise).then(|| self.read_scalar(otherwise, MachineType::Float));
        sources.extend(scalar.is_none().then(|| self.read_tensor(otherwise)));
        let destination = self.define_node(id);
        self.push_instruction(Opcode::Select, element, destination, &sources, scalar);
    }

    /// Completes a select on a scalar. A side that was not computed in the select's register is copied there.
    fn join_branch(&mut self, id: ChainNodeId) {
        let PartitionedChain { chain, predicates, .. } = self.partitioned;
        let (operands, destination) = (&chain.nodes[id].operands, self.define_node(id));
        let mut sides = [(operands[1], true), (operands[2], false)];
        // A move goes last, where the allocator can often coalesce it.
        sides.sort_by_key(|&(side, _)| !chain.is_scalar(side));
        for (side, value) in sides {
            if self.representatives[side] != self.representatives[id] {
                let predicate = predicates.tree.find_child(predicates.get_predicate(id), operands[0], value);
                self.predicate = predicate.expect("the analysis added both sides of each branch");
                self.copy_node(destination, side);
            }
        }
    }

    fn select_slow_path_call(&mut self, id: ChainNodeId, slow_path: SlowPathId, threshold: u32, result_count: usize) {
        let operands = &self.partitioned.chain.nodes[id].operands;
        let (operands, fast_results) = operands.split_at(operands.len() - result_count);
        // The results go first, so that one which is also an operand still counts as live and is copied.
        let results = fast_results.iter().map(|&result| self.take_register(result, |_| true)).collect_vec();
        let operands = operands.iter().map(|&operand| self.read_tensor(operand)).collect();
        self.slow_path_results.insert(id, results.clone());
        let temporaries = Vec::new();
        self.push_statement(StatementKind::CallSlowPath { slow_path, threshold, operands, results, temporaries });
    }
}

fn read_register(storage: Register) -> Operand<Register> {
    Operand { storage, edge: None }
}

fn get_element_type(ty: MachineType) -> ElementType {
    match ty {
        MachineType::Float => ElementType::Float,
        MachineType::Int => ElementType::Int,
        MachineType::Mask => ElementType::Mask,
        MachineType::Half => ElementType::Half,
        MachineType::Short => ElementType::Short,
        MachineType::Byte => ElementType::Bytes,
    }
}

/// The Cast for [`Primitive::Convert`], and the type of its source.
fn select_conversion(from: MachineType, to: MachineType, signed: bool, rounding: Rounding) -> (Opcode, ElementType) {
    use MachineType::{Byte, Float, Half, Int, Short};
    let byte = if signed { ElementType::Int8 } else { ElementType::Uint8 };
    let get_cast_type = |ty| if ty == Byte { byte } else { get_element_type(ty) };
    let is_exact = matches!((from, to), (Byte, Half) | (Half | Short, Float) | (Int, Short));
    (Opcode::Cast(get_cast_type(to), (!is_exact).then_some(rounding)), get_cast_type(from))
}
