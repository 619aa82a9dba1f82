//! Computes the values of a chain in 8-bit and 16-bit types, where that is cheaper and changes no result.
//!
//! The lanes arrive and leave in their storage types, and each conversion becomes a node. `facts` finds the values that fit
//! a narrow type, and `rules` lists the ways to compute each. This module chooses among them by dynamic programming.

mod facts;
mod rules;

use std::collections::{BTreeSet, HashMap};

use itertools::{Itertools, chain};
use oxc_index::IndexVec;

use self::facts::ValueFacts;
use self::rules::Term;
use crate::ir::chain::{Chain, ChainNode, ChainNodeId, InputMask, MachineType, Primitive};
use crate::ir::interface::Signature;
use crate::target::Target;
use crate::types::Scalar;

/// A narrowed chain adds code to a kernel, so it must save this fraction of the time.
const MIN_SAVING: f64 = 0.2;

/// A node of the original chain, held in one type.
type Value = (ChainNodeId, MachineType);

/// The type in which a narrowed chain loads and stores a lane of type `ty`, or `None` if it does so like any other chain.
pub(crate) fn get_unconverted_type(ty: Scalar) -> Option<MachineType> {
    match ty {
        Scalar::Bool | Scalar::I8 | Scalar::U8 => Some(MachineType::Byte),
        Scalar::I16 => Some(MachineType::Short),
        Scalar::F16 => Some(MachineType::Half),
        _ => None,
    }
}

/// Returns a chain with the results of `chain` for `signature`, or `None` if narrow types save too little.
///
/// Only 32-bit values can be broadcast, so the new chain requires that all inputs have the shape of the result.
pub(crate) fn narrow_chain(chain: &Chain, signature: &Signature, target: &Target) -> Option<Chain> {
    let lane_types = || chain!(&signature.inputs, &signature.outputs).copied();
    lane_types().find_map(get_unconverted_type)?;
    let select_output = |(planes, &ty): (&Vec<ChainNodeId>, &Scalar)| {
        let expected = if ty.is_float() { MachineType::Float } else { MachineType::Int };
        let select_plane = |&id: &ChainNodeId| match get_unconverted_type(ty) {
            Some(narrow) => (chain.nodes[id].ty == expected && !chain.is_scalar(id)).then_some((id, narrow)),
            None => Some((id, chain.nodes[id].ty)),
        };
        planes.iter().map(select_plane).collect::<Option<Vec<_>>>()
    };
    let outputs = chain.outputs.iter().zip(&signature.outputs).map(select_output).collect::<Option<Vec<_>>>()?;
    let narrowed = Selection::new(chain, signature).build_chain(&outputs)?;

    let use_counts = chain.count_uses();
    let loaded_types = chain.nodes.iter().zip(&use_counts).filter_map(|(node, &use_count)| match node.primitive {
        Primitive::Input { lane, .. } if use_count > 0 => Some(signature.inputs[lane]),
        _ => None,
    });
    let conversion_cost: f64 = chain!(
        loaded_types.map(|ty| get_conversion_costs(ty).0),
        signature.outputs.iter().map(|&ty| get_conversion_costs(ty).1)
    )
    .sum();
    let original_cost = estimate_chain_cost(chain) + conversion_cost;
    let copied_bytes = lane_types().map(Scalar::size).sum::<usize>() * target.repeat_elements();
    let copy_cost = copied_bytes as f64 / target.l2_bytes_per_cycle as f64;
    (original_cost - estimate_chain_cost(&narrowed) >= MIN_SAVING * original_cost.max(copy_cost)).then_some(narrowed)
}

/// The cycles for 64 elements of an instruction whose widest operand has `bit_width` bits, with its share of the startup.
fn estimate_instruction_cost(bit_width: usize) -> f64 {
    bit_width as f64 / 32.0 + 0.25
}

/// The cost of widening and of narrowing a lane in the skeleton, if a narrowed chain avoids that.
fn get_conversion_costs(ty: Scalar) -> (f64, f64) {
    let [half, full] = [16, 32].map(estimate_instruction_cost);
    match get_unconverted_type(ty) {
        Some(MachineType::Byte) => (half + full, half + 2.0 * full),
        Some(MachineType::Short) => (2.0 * full, full),
        Some(_) => (full, full),
        None => (0.0, 0.0),
    }
}

/// The cost of one node with these numbers of operands and of scalars among them.
fn estimate_node_cost(primitive: Primitive, ty: MachineType, operand_count: usize, scalar_count: usize) -> f64 {
    // A scalar is duplicated over a tile if the instruction has no form that takes it.
    let instruction_count = match primitive {
        _ if operand_count == 0 => 0,
        Primitive::And | Primitive::Or | Primitive::Div => 1 + scalar_count,
        Primitive::Select if ty == MachineType::Short => 1 + scalar_count,
        Primitive::Select => scalar_count.max(1),
        Primitive::RoundTo(_) => 2,
        _ => 1,
    };
    let bit_width = ty.bit_width().max(primitive.get_operand_type(ty, 0).bit_width());
    instruction_count as f64 * estimate_instruction_cost(bit_width)
}

fn estimate_chain_cost(chain: &Chain) -> f64 {
    let estimate = |(ChainNode { primitive, ty, operands, .. }, _): (&ChainNode, usize)| {
        estimate_node_cost(*primitive, *ty, operands.len(), operands.iter().filter(|&&it| chain.is_scalar(it)).count())
    };
    let nodes = chain.nodes.iter().zip(chain.count_uses());
    nodes.filter(|(node, use_count)| *use_count > 0 && node.input_mask != 0).map(estimate).sum()
}

/// The cheapest term for each tensor in each type.
struct Selection<'a> {
    facts: ValueFacts<'a>,
    signature: &'a Signature,
    use_counts: IndexVec<ChainNodeId, usize>,
    best_terms: HashMap<Value, (f64, Term)>,
}

impl<'a> Selection<'a> {
    fn new(chain: &'a Chain, signature: &'a Signature) -> Self {
        let (facts, use_counts) = (ValueFacts::new(chain, signature), chain.count_uses());
        let mut selection = Self { facts, signature, use_counts, best_terms: HashMap::new() };
        for (id, node) in chain.nodes.iter_enumerated() {
            if selection.use_counts[id] == 0 || chain.is_scalar(id) {
                continue;
            }
            let computations = match node.primitive {
                Primitive::Input { lane, .. } => {
                    let ty = get_unconverted_type(signature.inputs[lane]).unwrap_or(node.ty);
                    vec![Term::Apply(node.primitive, ty, Vec::new())]
                }
                _ => rules::list_computations(&selection.facts, id),
            };
            selection.offer_terms(id, &computations);
            let conversions = rules::list_conversions(&selection.facts, id);
            while selection.offer_terms(id, &conversions) {}
        }
        selection
    }

    /// Keeps each term that is cheaper than the best one of its type, and returns whether there was any.
    fn offer_terms(&mut self, id: ChainNodeId, terms: &[Term]) -> bool {
        let mut has_improved = false;
        for term in terms {
            let (value, cost) = ((id, term.get_type()), self.estimate_term_cost(id, term));
            if cost < self.get_cost(value) {
                self.best_terms.insert(value, (cost, term.clone()));
                has_improved = true;
            }
        }
        has_improved
    }

    /// The cost of a value with its operands. It is infinite if no term computes the value.
    fn get_cost(&self, value @ (id, ty): Value) -> f64 {
        let chain = self.facts.chain;
        match self.best_terms.get(&value) {
            Some(&(cost, _)) => cost,
            None if chain.is_scalar(id)
                && (ty != MachineType::Half || self.facts.is_exact_in_half(id, chain.nodes[id].ty)) =>
            {
                0.0
            }
            None => f64::INFINITY,
        }
    }

    /// The users of a node share its cost equally, so that a graph is not costed as the tree that it unfolds to.
    fn estimate_term_cost(&self, owner: ChainNodeId, term: &Term) -> f64 {
        match *term {
            Term::Value(id, ty) if id == owner => self.get_cost((id, ty)),
            Term::Value(id, ty) => self.get_cost((id, ty)) / self.use_counts[id] as f64,
            Term::Constant(..) => 0.0,
            Term::Apply(primitive, ty, ref operands) => {
                let is_scalar = |it: &&Term| match it {
                    Term::Value(id, _) => self.facts.chain.is_scalar(*id),
                    other => matches!(other, Term::Constant(..)),
                };
                let operand_cost: f64 = operands.iter().map(|it| self.estimate_term_cost(owner, it)).sum();
                estimate_node_cost(primitive, ty, operands.len(), operands.iter().filter(is_scalar).count())
                    + operand_cost
            }
        }
    }

    /// Appends the best terms for `outputs` to a copy of the original chain, whose scalars they share.
    fn build_chain(&self, outputs: &[Vec<Value>]) -> Option<Chain> {
        if outputs.iter().flatten().any(|&value| self.get_cost(value).is_infinite()) {
            return None;
        }
        let mut demanded = BTreeSet::new();
        let mut worklist = outputs.iter().flatten().map(|&(id, ty)| Term::Value(id, ty)).collect_vec();
        while let Some(term) = worklist.pop() {
            match term {
                Term::Value(id, ty) if demanded.insert((id, ty)) => {
                    worklist.extend(self.best_terms.get(&(id, ty)).map(|(_, term)| term.clone()));
                }
                Term::Apply(.., operands) => worklist.extend(operands),
                _ => {}
            }
        }
        let mut emitter = Emitter { selection: self, outputs, chain: self.facts.chain.clone(), nodes: HashMap::new() };
        // In ascending order, the recursion goes no deeper than the conversions of one node.
        for value in demanded {
            emitter.emit_value(value);
        }
        let outputs = outputs.iter().map(|planes| planes.iter().map(|value| emitter.nodes[value]).collect()).collect();
        Some(Chain { outputs, ..emitter.chain })
    }
}

struct Emitter<'a> {
    selection: &'a Selection<'a>,
    outputs: &'a [Vec<Value>],
    chain: Chain,
    nodes: HashMap<Value, ChainNodeId>,
}

impl Emitter<'_> {
    fn emit_value(&mut self, value @ (id, ty): Value) -> ChainNodeId {
        if let Some(&node) = self.nodes.get(&value) {
            return node;
        }
        let original = &self.selection.facts.chain.nodes[id];
        let node = match self.selection.best_terms.get(&value) {
            Some((_, term)) => {
                let node = self.emit_term(original, term);
                if let Term::Apply(primitive, ..) = term {
                    self.name_node(node, value, matches!(primitive, Primitive::Convert { .. }));
                }
                node
            }
            // A scalar keeps 32 bits, and the instruction that reads it converts it.
            None if ty.widen() == original.ty => id,
            None if let Primitive::Constant(bits) = original.primitive => self.push_node(
                original,
                Primitive::Constant((bits.cast_signed() as f32).to_bits()),
                ty.widen(),
                Vec::new(),
            ),
            None => self.push_node(original, Primitive::ToFloat, ty.widen(), vec![id]),
        };
        self.nodes.insert(value, node);
        node
    }

    fn emit_term(&mut self, original: &ChainNode, term: &Term) -> ChainNodeId {
        match *term {
            Term::Value(id, ty) => self.emit_value((id, ty)),
            Term::Constant(bits, ty) => self.push_node(original, Primitive::Constant(bits), ty, Vec::new()),
            Term::Apply(primitive, ty, ref operands) => {
                let operands = operands.iter().map(|operand| self.emit_term(original, operand)).collect();
                self.push_node(original, primitive, ty, operands)
            }
        }
    }

    /// A value keeps its name in the type in which it is computed or stored, and has its type as a suffix in the others.
    fn name_node(&mut self, node: ChainNodeId, value @ (id, ty): Value, is_converted: bool) {
        let stored = self.outputs.iter().flatten().find(|&&(output, _)| output == id);
        let has_suffix = stored.map_or(is_converted, |&stored| stored != value);
        let name = self.chain.nodes[id].name.clone();
        self.chain.nodes[node].name = name.map(|name| if has_suffix { format!("{name}_{ty}").into() } else { name });
    }

    fn push_node(
        &mut self,
        original: &ChainNode,
        primitive: Primitive,
        ty: MachineType,
        operands: Vec<ChainNodeId>,
    ) -> ChainNodeId {
        // Every tensor has the shape of the result, so none is hoisted or broadcast.
        let all_inputs = InputMask::MAX >> (InputMask::BITS as usize - self.selection.signature.inputs.len());
        let is_tensor =
            matches!(primitive, Primitive::Input { .. }) || operands.iter().any(|&it| !self.chain.is_scalar(it));
        let input_mask = if is_tensor { all_inputs } else { 0 };
        let origin = (!matches!(primitive, Primitive::Convert { .. })).then_some(original);
        let (location, library) = (origin.and_then(|it| it.location), origin.and_then(|it| it.library.clone()));
        self.chain.nodes.push(ChainNode { primitive, ty, operands, input_mask, location, name: None, library })
    }
}
