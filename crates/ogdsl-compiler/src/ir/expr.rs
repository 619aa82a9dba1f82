//! The expression graph: what an operator computes for one element, as straight-line code over Rust's operations.
//!
//! Constants are folded and equal expressions are shared, but nothing else is changed. Automatic differentiation, the
//! PyTorch formula and the reference of `ogdsl test` all start from this graph.

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use oxc_index::IndexVec;

use super::interface::Interface;
use super::source_map::Location;
use crate::types::{Constant, Scalar};

define_id!(
    /// An index into [`ExprGraph::nodes`].
    pub ExprId, "e"
);

/// What an operator computes, and its author's instructions for the compiler.
#[derive(Clone, Debug)]
pub struct Body {
    /// One graph for each distinct choice of compute types.
    pub graphs: Vec<ExprGraph>,
    /// The options of `#[op(...)]` that concern code generation.
    pub options: CodegenOptions<Location>,
    /// The name of the operator's function, or the `grad` that derived the operator.
    pub location: Location,
}

/// The options of `#[op(...)]` that concern code generation. `S` is the source position of a value.
#[derive(Clone, Debug)]
pub struct CodegenOptions<S> {
    /// `interleave = "..."`.
    pub interleave: Interleave,
    /// `tolerance = ...`.
    pub tolerance: Option<f64>,
    /// `ub(input = ...)`.
    pub input_slots: Option<(usize, S)>,
    /// `ub(output = ...)`.
    pub output_slots: Option<(usize, S)>,
    /// `ub(scratch = ...)`.
    pub scratch_slots: Option<(usize, S)>,
    /// `ub(budget_kib = ...)`.
    pub budget_kib: Option<(usize, S)>,
}

impl<S> Default for CodegenOptions<S> {
    fn default() -> Self {
        let interleave = Interleave::default();
        Self {
            interleave,
            tolerance: None,
            input_slots: None,
            output_slots: None,
            scratch_slots: None,
            budget_kib: None,
        }
    }
}

impl<S: Copy> CodegenOptions<S> {
    pub(crate) fn map_spans<T>(&self, convert: impl Fn(S) -> T) -> CodegenOptions<T> {
        let convert = |option: Option<(usize, S)>| option.map(|(value, span)| (value, convert(span)));
        CodegenOptions {
            interleave: self.interleave,
            tolerance: self.tolerance,
            input_slots: convert(self.input_slots),
            output_slots: convert(self.output_slots),
            scratch_slots: convert(self.scratch_slots),
            budget_kib: convert(self.budget_kib),
        }
    }

    /// Whether the author wrote `ub(...)`.
    pub(crate) fn declares_ub(&self) -> bool {
        self.input_slots.or(self.output_slots).or(self.scratch_slots).or(self.budget_kib).is_some()
    }
}

/// How 64-bit elements are split into planes and joined again.
#[derive(Clone, Copy, Debug, Default, PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Interleave {
    /// Two TransDataTo5HD passes, which cost less at every size and need no offset table.
    #[default]
    Transpose,
    /// GatherMask and Gather, as in the vendor's production kernels.
    Gather,
}

/// The computation of an operator for one choice of its generic types.
#[derive(Clone, Debug)]
pub struct ExprGraph {
    /// Every node that an output depends on, in topological order.
    pub nodes: IndexVec<ExprId, ExprNode>,
    /// The value of each output lane.
    pub outputs: Vec<ExprId>,
}

/// One scalar value.
#[derive(Clone, Debug)]
pub struct ExprNode {
    /// How it is computed.
    pub operation: Operation,
    /// What it is computed from.
    pub operands: Vec<ExprId>,
    /// Its type. An enum is its `I32` discriminant.
    pub ty: Scalar,
    /// The token that it comes from.
    pub location: Location,
    /// The author's first name for it.
    pub name: Option<Arc<str>>,
}

/// How an [`ExprNode`] is computed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// A constant.
    Constant(Constant),
    /// An input lane. An absent lane has no value, and is read only where [`Self::Present`] selects it.
    Input(usize),
    /// Whether an optional input lane was passed.
    Present(usize),
    /// A scalar attribute.
    Attribute(usize),
    /// The second operand where the first is true, and the third elsewhere.
    Select,
    /// `as`, extended to `f16` and `bf16`, from `bool` to any type, and to `bool`, where it means `!= 0`.
    Cast,
    /// An operator or method under the maths library's name for it, such as `add`, `lt`, `sin` or `mul_real`.
    /// `Complex32` also has `new`, `re` and `im`. There is no `ne`, `gt` or `ge`, and `f16` and `bf16` have only casts.
    /// An approximation calls a variant as `approximate::name`.
    Method {
        /// The type that has the method.
        on: Scalar,
        /// Its name.
        name: Arc<str>,
        /// The index of this node among the method's results, of which `sin_cos` has two.
        part: usize,
    },
}

impl ExprGraph {
    /// Whether the graph reads the input lane with this index.
    pub fn reads_input(&self, lane: usize) -> bool {
        self.nodes.iter().any(|node| node.operation == Operation::Input(lane))
    }

    /// Checks the order of the nodes, their operand counts and types, and their references to `interface`.
    pub fn verify_invariants(&self, interface: &Interface) -> Result<(), String> {
        for (id, ExprNode { operation, operands, ty, .. }) in self.nodes.iter_enumerated() {
            ensure!(operands.iter().all(|&operand| operand < id), "{id} precedes one of its operands");
            let operand_types = operands.iter().map(|&operand| self.nodes[operand].ty).collect_vec();
            let is_valid = match (operation, &operand_types[..]) {
                (Operation::Constant(constant), []) => constant.ty == *ty,
                (&Operation::Input(lane), []) => lane < interface.inputs.len(),
                (&Operation::Present(lane), []) => interface.inputs.get(lane).is_some_and(|lane| lane.optional),
                (&Operation::Attribute(index), []) => interface.attributes.get(index).is_some_and(|it| it.ty == *ty),
                (Operation::Select, [Scalar::Bool, then, otherwise]) => then == ty && otherwise == ty,
                (Operation::Cast, [from]) => from != ty,
                (Operation::Method { .. }, [_, ..]) => true,
                _ => false,
            };
            ensure!(is_valid, "{id}: {operation} of ({}) cannot give {ty}", operand_types.iter().join(", "));
        }
        let expected_count = interface.outputs.len();
        ensure!(self.outputs.len() == expected_count, "there are {} outputs, not {expected_count}", self.outputs.len());
        ensure!(self.outputs.iter().all(|&output| output < self.nodes.len()), "an output is not a node");
        Ok(())
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Constant(constant) => write!(f, "{constant}"),
            Self::Input(lane) => write!(f, "input[{lane}]"),
            Self::Present(lane) => write!(f, "present[{lane}]"),
            Self::Attribute(index) => write!(f, "attribute[{index}]"),
            Self::Select => f.write_str("select"),
            Self::Cast => f.write_str("cast"),
            Self::Method { name, part: 0, .. } => f.write_str(name),
            Self::Method { name, part, .. } => write!(f, "{name}.{part}"),
        }
    }
}

impl fmt::Display for ExprGraph {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (id, ExprNode { operation, operands, ty, name, .. }) in self.nodes.iter_enumerated() {
            let operands = operands.iter().format_with("", |operand, write| write(&format_args!(" {operand}")));
            let comment = name.iter().format_with("", |name, write| write(&format_args!(" // {name}")));
            writeln!(f, "{id}: {ty} = {operation}{operands}{comment}")?;
        }
        writeln!(f, "return {}", self.outputs.iter().format(", "))
    }
}
