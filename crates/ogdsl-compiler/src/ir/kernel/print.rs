//! The text form of the kernel IR.

use std::fmt::{self, Display};

use itertools::Itertools;

use super::statement::{Immediate, Instruction, Operand, StatementKind, UbSlot};
use super::{HostValue, KernelBody};
use crate::target::{ElementType, Opcode};

impl Display for UbSlot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Output(plane) => write!(f, "output.{plane}"),
            Self::Input { lane, plane } => write!(f, "input[{lane}].{plane}"),
            Self::Scratch(index) => write!(f, "scratch{index}"),
            Self::Mask(index) => write!(f, "mask{index}"),
        }
    }
}

impl<T: Display> Display for Operand<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.edge {
            Some(edge) => write!(f, "{edge}"),
            None => write!(f, "{}", self.storage),
        }
    }
}

impl<T: Display> Display for Instruction<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} = {}.{}", self.destination, self.opcode, self.element)?;
        match self.opcode {
            Opcode::Cast(to, Some(rounding)) => write!(f, ".{to}.{rounding}")?,
            Opcode::Cast(to, None) => write!(f, ".{to}")?,
            Opcode::Compare(relation) | Opcode::CompareScalar(relation) => write!(f, ".{relation}")?,
            _ => {}
        }
        self.sources.iter().try_for_each(|source| write!(f, " {source}"))?;
        match (self.scalar, self.element) {
            (Some(Immediate::Constant(bits)), ElementType::Float | ElementType::Half) => {
                write!(f, " {:?}", f32::from_bits(bits))
            }
            (Some(Immediate::Constant(bits)), _) => write!(f, " {}", bits.cast_signed()),
            (Some(Immediate::Argument(argument)), _) => write!(f, " {argument}"),
            (None, _) => Ok(()),
        }
    }
}

impl<T: Display> Display for StatementKind<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Vector(instruction) => write!(f, "{instruction}"),
            Self::Barrier => f.write_str("barrier"),
            Self::Broadcast { edge, source } => write!(f, "{edge} = broadcast {source}"),
            Self::CallSlowPath { slow_path, threshold, operands, results, .. } => {
                let (results, operands) = (results.iter().format(", "), operands.iter().format(" "));
                write!(f, "{results} = {slow_path} {operands} above {:?}", f32::from_bits(*threshold))
            }
            Self::AllocOutput(output) => write!(f, "alloc output[{output}]"),
            Self::CopyOut { output, planes, .. } => {
                write!(f, "copy_out output[{output}] {}", planes.iter().format(" "))
            }
        }
    }
}

impl Display for KernelBody {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (id, HostValue { primitive, ty, operands, .. }) in self.host.values.iter_enumerated() {
            let operands = operands.iter().format_with("", |operand, write| write(&format_args!(" {operand}")));
            writeln!(f, "{id}: {ty} = {primitive:?}{operands}")?;
        }
        for (argument, (value, ty)) in self.host.arguments.iter_enumerated() {
            writeln!(f, "{argument}: {ty} = {value}")?;
        }
        for (region, statements) in &self.statements.iter().chunk_by(|statement| statement.region) {
            writeln!(f, "{region}, of inputs {:#b}:", self.regions[region].input_mask)?;
            for statement in statements {
                let branch_conditions =
                    statement.branch_conditions.iter().format_with("", |(argument, value), write| {
                        write(&format_args!("if {}{argument}: ", if *value { "" } else { "!" }))
                    });
                writeln!(f, "    {branch_conditions}{}", statement.kind)?;
            }
        }
        Ok(())
    }
}
