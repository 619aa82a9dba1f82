//! A report on the kernel that the compiler made of an operator.

use std::fmt;

use itertools::Itertools;
use ogdsl_compiler::ir::approximation::Approximation;
use ogdsl_compiler::ir::interface::{Lane, Signature};
use ogdsl_compiler::ir::kernel::{Instruction, KernelBody, Statement, StatementKind, UbLayout, UbSlot};
use ogdsl_compiler::target::{Cost, Opcode};
use ogdsl_compiler::{Compiled, Scalar};

use crate::emit::ascendc::{describe_ub_map, render_compute};

/// The kernel of an operator for one of its signatures. It prints as its `Compute()` and its UB map.
#[derive(Clone, Copy, Debug)]
pub struct Explanation<'c> {
    compiled: &'c Compiled,
    signature: &'c Signature,
    approximation: Option<&'c Approximation>,
    body_index: usize,
}

impl<'c> Explanation<'c> {
    /// Explains the kernel for `signature`, in a call whose lanes have equal shapes.
    ///
    /// # Panics
    ///
    /// If `signature` is not one of the operator's.
    pub fn new(compiled: &'c Compiled, signature: &'c Signature) -> Self {
        let index = compiled.interface.signatures.iter().position(|own| own == signature);
        let index = index.expect("the operator has this signature");
        let approximation = compiled.approximations[index].as_ref();
        Self { compiled, signature, approximation, body_index: compiled.kernel.equal_shape_body_of_signature[index] }
    }

    /// The number of vector instructions on each tile, without the conversions from and to narrow storage types.
    pub fn vector_instructions(&self) -> usize {
        let KernelBody { statements, unconverted_lanes, .. } = self.get_body();
        let is_conversion = |statement: &&Statement<UbSlot>| match statement.kind {
            StatementKind::Vector(Instruction { opcode: Opcode::Cast(to, _), element: from, .. }) => {
                !unconverted_lanes.is_empty() && to.bit_width().min(from.bit_width()) < 32
            }
            _ => false,
        };
        self.sum_costs().instruction_count - statements.iter().filter(is_conversion).count()
    }

    /// The kernel's use of UB.
    pub fn ub(&self) -> &'c UbLayout {
        &self.get_body().ub
    }

    fn get_body(&self) -> &'c KernelBody {
        &self.compiled.kernel.bodies[self.body_index]
    }

    fn sum_costs(&self) -> Cost {
        self.get_body().regions.iter().map(|region| region.cost).sum()
    }
}

impl fmt::Display for Explanation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Compiled { interface, abi, target, .. } = self.compiled;
        let format_lanes = |lanes: &[Lane], types: &[Scalar]| {
            lanes.iter().zip(types).map(|(lane, ty)| format!("{}: {ty}", lane.name)).join(", ")
        };
        let inputs = format_lanes(&interface.inputs, &self.signature.inputs);
        writeln!(f, "{}({inputs}) -> ({})", interface.name, format_lanes(&interface.outputs, &self.signature.outputs))?;
        writeln!(f, "In CANN: {}, kernel {}\n", abi.op_type, abi.kernel_name)?;

        if let Some(Approximation { bounds, methods, .. }) = self.approximation {
            for (lane, bound) in interface.outputs.iter().zip(bounds) {
                let accuracy =
                    bound.map_or("has the bits of the plain f32 evaluation".into(), |it| format!("is within {it}"));
                writeln!(f, "Accuracy: {} {accuracy}", lane.name)?;
            }
            writeln!(f, "{}", methods.iter().map(|method| format!("    Uses {method}\n")).join(""))?;
        }

        let (Cost { instruction_count, repeat_cycles }, elements) = (self.sum_costs(), target.repeat_elements());
        writeln!(
            f,
            "Compute: {instruction_count} instructions, {repeat_cycles} modelled cycles for {elements} elements"
        )?;
        writeln!(f, "{}", render_compute(self.compiled, self.body_index, 1))?;
        f.write_str(&describe_ub_map(self.compiled, self.get_body()).join("\n"))
    }
}
