//! The statements of a `Compute()`.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use heck::ToUpperCamelCase;
use indexmap::IndexMap;
use itertools::Itertools;
use ogdsl_compiler::Compiled;
use ogdsl_compiler::ir::chain::name_plane;
use ogdsl_compiler::ir::interface::Signature;
use ogdsl_compiler::ir::kernel::{
    ArgumentId, EdgeId, EdgeSource, HostValueId, Immediate, Instruction, KernelBody, Operand, SlowPath, Statement,
    StatementKind, UbSlot,
};
use ogdsl_compiler::target::{ElementType, Opcode};

use super::syntax::{append_library_calls, format_comment, format_float, format_int, reinterpret_scalar, wrap_list};
use super::tiling::{ScalarMembers, name_scalar_fields};
use super::variables::Variables;

/// The statements of the `Compute()` for the body with this index, indented by `depth` levels.
pub(crate) fn render_compute(compiled: &Compiled, body_index: usize, depth: usize) -> String {
    let (interface, body) = (&compiled.interface, &compiled.kernel.bodies[body_index]);
    let mut body_pairs = compiled.kernel.body_of_signature.iter().zip(&compiled.kernel.equal_shape_body_of_signature);
    let signature = body_pairs.position(|(&any, &equal)| [any, equal].contains(&body_index));
    let signature = &interface.signatures[signature.expect("each body has a signature")];
    let context = KernelContext { compiled, body, signature, scalar_fields: name_scalar_fields(&body.host) };
    let mut writer = ComputeWriter::new(depth, Some(&context));
    writer.name_lanes(&context);
    writer.variables.declare_written(&body.statements);
    writer.declare_slots(|slot| match slot {
        UbSlot::Input { lane, plane: 0 } => Some(format!("GetInput<{lane}>()")),
        UbSlot::Input { lane, plane } => Some(format!("GetInput<{lane}, {plane}>()")),
        UbSlot::Scratch(index) if body.staggered_slots.contains(&slot) => Some(format!("GetStaggeredScratch({index})")),
        UbSlot::Scratch(index) => Some(format!("GetScratch({index})")),
        UbSlot::Mask(index) => Some(format!("GetMask({index})")),
        UbSlot::Output(_) => None,
    });
    if !context.scalar_fields.is_empty() {
        writer.write_line(&format!(
            "const auto &scalars = tiling_->{};",
            ScalarMembers::new(compiled).get_name(body_index)
        ));
    }
    for statements in body.statements.chunk_by(|a, b| a.region == b.region) {
        let region = statements[0].region;
        writer.write_blank_line();
        if region == body.regions.last_idx() {
            writer.write_line("const int32_t count = GetElementCount();");
            writer.write_statements(statements);
        } else {
            let inputs = interface
                .inputs
                .iter()
                .enumerate()
                .filter(|(lane, _)| body.regions[region].input_mask >> lane & 1 == 1);
            let inputs = inputs.map(|(_, lane)| &lane.name).join(" and ");
            writer
                .write_line(&format_comment(&format!("This region depends only on {inputs}, and runs at that shape.")));
            writer.open_block(&format!("if (NeedsRegion({}))", region.index()));
            writer.write_line(&format!("const int32_t count = GetRegionElementCount({});", region.index()));
            writer.write_statements(statements);
            writer.close_block();
        }
    }
    writer.text
}

/// The statements of a slow path's `Compute()`.
pub(super) fn render_slow_path_compute(slow_path: &SlowPath) -> String {
    let mut writer = ComputeWriter::new(2, None);
    for (lane, plane) in list_input_planes(&slow_path.statements) {
        writer.variables.declare_initial((UbSlot::Input { lane, plane }, None), &slow_path.operand_names[lane]);
    }
    writer.variables.declare_written(&slow_path.statements);
    writer.declare_slots(|slot| match slot {
        UbSlot::Input { lane, .. } => Some(format!("operands[{lane}]")),
        UbSlot::Scratch(index) => Some(format!("scratch[{index}]")),
        UbSlot::Output(_) | UbSlot::Mask(_) => unreachable!("a slow path has only operands and scratch"),
    });
    writer.write_blank_line();
    writer.write_statements(&slow_path.statements);
    writer.text
}

/// The lane and the plane of each input slot that `statements` access.
fn list_input_planes(statements: &[Statement<UbSlot>]) -> BTreeSet<(usize, usize)> {
    let slots = statements.iter().flat_map(|statement| statement.kind.list_accesses());
    slots.filter_map(|slot| if let UbSlot::Input { lane, plane } = slot { Some((lane, plane)) } else { None }).collect()
}

/// The source lines to quote before the statement with each index.
///
/// Each line is quoted once. Lines whose instructions are interleaved are quoted together, in source order.
fn group_source_lines(statements: &[Statement<UbSlot>]) -> BTreeMap<usize, BTreeSet<usize>> {
    let lines = statements.iter().enumerate().filter(|(_, statement)| statement.kind != StatementKind::Barrier);
    let lines = lines.filter_map(|(index, statement)| Some((statement.line?, index))).collect_vec();
    let last_indices: HashMap<_, _> = lines.iter().copied().collect();
    let (mut groups, mut group) = (BTreeMap::<_, BTreeSet<_>>::new(), 0..0);
    for (line, index) in lines {
        group = if group.contains(&index) { group } else { index..index };
        group.end = group.end.max(last_indices[&line] + 1);
        groups.entry(group.start).or_default().insert(line);
    }
    groups
}

/// What the statements of a kernel body refer to, and those of a slow path do not.
struct KernelContext<'a> {
    compiled: &'a Compiled,
    body: &'a KernelBody,
    /// One of the signatures that have this body.
    signature: &'a Signature,
    scalar_fields: IndexMap<HostValueId, String>,
}

struct ComputeWriter<'a> {
    text: String,
    depth: usize,
    kernel: Option<&'a KernelContext<'a>>,
    variables: Variables,
    /// The variable for the value of each edge, at the shape of the region that reads it.
    broadcast_values: HashMap<EdgeId, String>,
}

impl<'a> ComputeWriter<'a> {
    fn new(depth: usize, kernel: Option<&'a KernelContext<'a>>) -> Self {
        Self { text: String::new(), depth, kernel, variables: Variables::new(), broadcast_values: HashMap::new() }
    }

    /// Gives the lanes their names before any other value can take them.
    fn name_lanes(&mut self, &KernelContext { compiled, body, signature, .. }: &KernelContext) {
        let (inputs, outputs) = (&compiled.interface.inputs, &compiled.interface.outputs);
        let name_input = |lane: usize, plane| name_plane(&inputs[lane].name, signature.inputs[lane], plane);
        // The author's name for an input goes to its broadcast value, in every region that reads it.
        let mut broadcast_inputs = HashMap::new();
        for statement in &body.statements {
            if let StatementKind::Broadcast { edge, source: UbSlot::Input { lane, plane } } = statement.kind
                && let EdgeSource::Input(_) = body.edges[edge].from
            {
                let claim_name = || self.variables.namer.claim_variable(&name_input(lane, plane));
                self.broadcast_values
                    .insert(edge, broadcast_inputs.entry((lane, plane)).or_insert_with(claim_name).clone());
            }
        }
        for (lane, plane) in list_input_planes(&body.statements) {
            let suffix = if broadcast_inputs.contains_key(&(lane, plane)) { "_input" } else { "" };
            self.variables.declare_initial((UbSlot::Input { lane, plane }, None), &(name_input(lane, plane) + suffix));
        }
        for (output, (lane, &ty)) in outputs.iter().zip(&signature.outputs).enumerate() {
            for plane in 0..ty.plane_count() {
                let name = name_plane(&lane.get_result_name(), ty, plane);
                self.variables.declare_initial((UbSlot::Output(plane), Some(output)), &name);
            }
        }
    }

    fn write_line(&mut self, line: &str) {
        self.text.extend(std::iter::repeat_n("    ", self.depth).chain([line, "\n"]));
    }

    fn write_blank_line(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") && !self.text.ends_with("{\n") {
            self.text.push('\n');
        }
    }

    fn open_block(&mut self, head: &str) {
        self.write_line(&format!("{head} {{"));
        self.depth += 1;
    }

    fn close_block(&mut self) {
        self.depth -= 1;
        self.write_line("}");
    }

    fn format_declaration(&self, slot: UbSlot, names: &[&str], initializer: &str) -> String {
        let ty = if let UbSlot::Mask(_) = slot { "MaskTensor" } else { "UbTensor" };
        let (first, others) = names.split_first().expect("a slot has a variable");
        let aliases = others.iter().map(|name| format!("&{name} = {first}"));
        let declarators = [format!("const {ty} {first} = {initializer}")].into_iter().chain(aliases);
        wrap_list(declarators, 4 * self.depth, 4 * (self.depth + 1)) + ";"
    }

    /// Declares the variables of the slots for which `get_initializer` returns an expression.
    fn declare_slots(&mut self, get_initializer: impl Fn(UbSlot) -> Option<String>) {
        let declare = |((slot, _), names): (_, Vec<_>)| {
            Some((self.format_declaration(slot, &names, &get_initializer(slot)?), names.len()))
        };
        let (declarations, name_counts): (Vec<_>, Vec<_>) = self.variables.list_slots().filter_map(declare).unzip();
        if name_counts.iter().any(|&count| count > 1) {
            self.write_line("// Each declaration is one slot, with a name for each value that it holds in turn.");
        }
        declarations.iter().for_each(|declaration| self.write_line(declaration));
    }

    /// Writes the statements of one region, with an `if` around each run of statements that share a condition.
    fn write_statements(&mut self, statements: &[Statement<UbSlot>]) {
        // The condition of each open block, and whether that block is an `else`.
        let mut open_blocks: Vec<((ArgumentId, bool), bool)> = Vec::new();
        let mut source_lines = group_source_lines(statements);
        for (index, statement) in statements.iter().enumerate() {
            let is_broadcast = matches!(statement.kind, StatementKind::Broadcast { .. });
            match statements[..index].last().map(|previous| &previous.kind) {
                Some(StatementKind::Broadcast { .. }) if !is_broadcast => self.write_blank_line(),
                Some(StatementKind::CopyOut { .. }) => self.write_blank_line(),
                _ => {}
            }
            // A broadcast value is declared for the whole region, so its conditions go inside its initializer.
            let branch_conditions = if is_broadcast { &[][..] } else { &statement.branch_conditions };
            let shared_count =
                open_blocks.iter().zip(branch_conditions).take_while(|((open, _), next)| open == *next).count();
            while open_blocks.len() > shared_count
                && let Some(((argument, value), is_else)) = open_blocks.pop()
            {
                if !is_else
                    && open_blocks.len() == shared_count
                    && branch_conditions.get(shared_count) == Some(&(argument, !value))
                {
                    self.depth -= 1;
                    self.open_block("} else");
                    open_blocks.push(((argument, !value), true));
                    break;
                }
                self.close_block();
            }
            for &condition in &branch_conditions[open_blocks.len()..] {
                self.open_block(&format!("if ({})", self.format_condition(condition)));
                open_blocks.push((condition, false));
            }
            if let Some((KernelContext { compiled, .. }, lines)) = self.kernel.zip(source_lines.remove(&index)) {
                lines.into_iter().for_each(|line| self.write_line(&format_comment(compiled.get_source_line(line))));
            }
            self.write_statement(statement);
        }
        open_blocks.iter().for_each(|_| self.close_block());
    }

    fn write_statement(&mut self, statement: &Statement<UbSlot>) {
        let operands = match &statement.kind {
            StatementKind::Vector(Instruction { sources: operands, .. })
            | StatementKind::CallSlowPath { operands, .. } => {
                operands.iter().map(|operand| self.get_operand(operand).to_owned()).collect()
            }
            _ => Vec::new(),
        };
        // The operands are named first, because the destination may be the slot of one of them.
        self.variables.apply_writes(statement);
        let join_slots = |slots: &[UbSlot]| slots.iter().map(|&slot| self.variables.get_current(slot)).join(", ");
        let line = match &statement.kind {
            StatementKind::Vector(instruction) => self.format_instruction(instruction, &operands),
            StatementKind::Barrier => return self.write_line("PipeBarrier<PIPE_V>();"),
            &StatementKind::Broadcast { edge, source } => {
                return self.write_broadcast(edge, source, &statement.branch_conditions);
            }
            &StatementKind::AllocOutput(output) => return self.write_output_allocation(output),
            StatementKind::CallSlowPath { slow_path, threshold, results, temporaries, .. } => format!(
                "RunSlowPathIfExceeds<{}>({}, {{{}, {}}}, {{{}}}, count, GetTileCapacity());",
                self.kernel.expect("a slow path calls no other").body.slow_paths[*slow_path].name.to_upper_camel_case(),
                format_float(*threshold),
                operands.join(", "),
                join_slots(results),
                join_slots(temporaries),
            ),
            StatementKind::CopyOut { output, temporaries, .. } => {
                return self.write_line(&format!("CopyOut<{output}>({});", join_slots(temporaries)));
            }
        };
        self.write_line(&append_library_calls(
            line,
            statement.label.as_ref().and_then(|it| it.library_calls.as_deref()),
        ));
    }

    fn write_broadcast(&mut self, edge: EdgeId, source: UbSlot, branch_conditions: &[(ArgumentId, bool)]) {
        let (source, namer) = (self.variables.get_current(source).to_owned(), &mut self.variables.namer);
        let claim_name = || namer.claim_variable(&format!("{source}_broadcast"));
        let name = self.broadcast_values.entry(edge).or_insert_with(claim_name).clone();
        let mut value = format!("BroadcastValue({}, {source})", edge.index());
        if !branch_conditions.is_empty() {
            value = format!(
                "{} ? {value} : {source}",
                branch_conditions.iter().map(|&it| self.format_condition(it)).join(" && ")
            );
        }
        self.write_line(&format!("const UbTensor {name} = {value};"));
    }

    fn write_output_allocation(&mut self, output: usize) {
        let planes = self.variables.list_slots().filter(|&((_, owner), _)| owner == Some(output));
        let declare_plane = |((slot, _), names): (_, Vec<_>)| match slot {
            UbSlot::Output(plane @ 1..) => {
                self.format_declaration(slot, &names, &format!("GetOutput<{output}, {plane}>()"))
            }
            _ => self.format_declaration(slot, &names, &format!("AllocOutput<{output}>()")),
        };
        planes.map(declare_plane).collect_vec().iter().for_each(|declaration| self.write_line(declaration));
    }

    fn get_operand(&self, operand: &Operand<UbSlot>) -> &str {
        operand.edge.map_or_else(|| self.variables.get_current(operand.storage), |edge| &self.broadcast_values[&edge])
    }

    fn format_argument(&self, argument: ArgumentId) -> String {
        let Some(KernelContext { body, scalar_fields, .. }) = self.kernel else { return "threshold".into() };
        let (value, ty) = body.host.arguments[argument];
        reinterpret_scalar(&format!("scalars.{}", scalar_fields[&value]), body.host.values[value].ty, ty)
    }

    fn format_condition(&self, (argument, value): (ArgumentId, bool)) -> String {
        format!("{}{}", if value { "" } else { "!" }, self.format_argument(argument))
    }

    fn format_immediate(&self, immediate: Immediate, element: ElementType) -> String {
        let format_as = |element| self.format_immediate(immediate, element);
        match (immediate, element) {
            (_, ElementType::Half) => format!("static_cast<half>({})", format_as(ElementType::Float)),
            (_, ElementType::Short) => format!("static_cast<int16_t>({})", format_as(ElementType::Int)),
            (_, ElementType::UnsignedShort) => format!("static_cast<uint16_t>({})", format_as(ElementType::Int)),
            (_, ElementType::Bytes) => format!("RepeatLowByte({})", format_as(ElementType::Int)),
            (Immediate::Constant(bits), ElementType::Float) => format_float(bits),
            (Immediate::Constant(bits), ElementType::Unsigned) => format!("{bits}u"),
            (Immediate::Constant(0), ElementType::Mask) => "static_cast<uint16_t>(0)".into(),
            (Immediate::Constant(_), ElementType::Mask) => "static_cast<uint16_t>(0xffff)".into(),
            (Immediate::Constant(bits), _) => format_int(bits),
            (Immediate::Argument(it), ElementType::Unsigned) => {
                format!("static_cast<uint32_t>({})", self.format_argument(it))
            }
            (Immediate::Argument(it), ElementType::Mask) => {
                format!("static_cast<uint16_t>({} ? 0xffff : 0)", self.format_argument(it))
            }
            (Immediate::Argument(it), _) => self.format_argument(it),
        }
    }

    /// A mask as Compare and Select take it. A slow path keeps its masks in scratch strips.
    fn format_mask(&self, name: &str) -> String {
        if self.kernel.is_some() { name.to_owned() } else { format!("As<uint8_t>({name})") }
    }

    fn format_instruction(&self, instruction: &Instruction<UbSlot>, sources: &[String]) -> String {
        let &Instruction { opcode, element, destination, scalar, .. } = instruction;
        let destination = self.variables.get_current(destination);
        let mut arguments = vec![match opcode {
            Opcode::Cast(to, _) => reinterpret_tensor(destination, to),
            Opcode::Compare(_) | Opcode::CompareScalar(_) => self.format_mask(destination),
            _ => reinterpret_tensor(destination, element),
        }];
        arguments.extend(sources.iter().enumerate().map(|(position, source)| match (opcode, position) {
            (Opcode::Select, 0) => self.format_mask(source),
            _ => reinterpret_tensor(source, element),
        }));
        // A shift amount applies to a whole pair of bytes.
        let scalar_type = if (opcode, element) == (Opcode::ShiftLeft, ElementType::Bytes) {
            ElementType::UnsignedShort
        } else {
            element
        };
        arguments.extend(scalar.map(|scalar| self.format_immediate(scalar, scalar_type)));
        arguments.extend(match opcode {
            Opcode::Cast(_, None) => Some("RoundMode::CAST_NONE".to_owned()),
            Opcode::Cast(_, Some(rounding)) => Some(format!("RoundMode::CAST_{}", rounding.to_string().to_uppercase())),
            Opcode::Compare(relation) | Opcode::CompareScalar(relation) => Some(format!("CMPMODE::{relation}")),
            Opcode::Select if scalar.is_some() => Some("SELMODE::VSEL_TENSOR_SCALAR_MODE".to_owned()),
            Opcode::Select => Some("SELMODE::VSEL_TENSOR_TENSOR_MODE".to_owned()),
            _ => None,
        });
        let count = match (opcode, element) {
            (Opcode::Compare(_) | Opcode::CompareScalar(_), ElementType::Half) => "RoundUpToHalfRepeats(count)",
            (Opcode::Compare(_) | Opcode::CompareScalar(_), _) => "RoundUpToRepeats(count)",
            (_, ElementType::Bits) => "2 * count",
            (_, ElementType::Bytes) => "CountBytePairs(count)",
            (_, ElementType::Mask) => "CountMaskWords(count)",
            _ => "count",
        };
        match (opcode, element) {
            (Opcode::Move, ElementType::Float) => format!("CopyTensor({}, {count});", arguments.join(", ")),
            (Opcode::Move, _) => format!("Or({}, {}, {count});", arguments.join(", "), arguments[1]),
            _ => format!("{opcode}({}, {count});", arguments.join(", ")),
        }
    }
}

fn reinterpret_tensor(name: &str, element: ElementType) -> String {
    let function = match element {
        ElementType::Float => return name.to_owned(),
        ElementType::Int => "AsInt",
        ElementType::Unsigned => "AsUnsigned",
        ElementType::Half => "As<half>",
        ElementType::Bf16 => "As<bfloat16_t>",
        ElementType::Short => "As<int16_t>",
        ElementType::Int8 => "As<int8_t>",
        ElementType::Uint8 => "As<uint8_t>",
        ElementType::Bits | ElementType::UnsignedShort | ElementType::Bytes | ElementType::Mask => "AsBits",
    };
    format!("{function}({name})")
}
