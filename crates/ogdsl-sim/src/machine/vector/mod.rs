//! Vector instructions, independent of the machine that issues them.
//!
//! A call is resolved against the [`mask`] register. The [`decoder`] checks it against the type [`rules`] and turns it
//! into an [`instruction`], whose [`lanes`] have UB addresses. Then [`execute`] computes its results.

mod cast;
mod decoder;
mod execute;
mod float;
mod instruction;
mod lanes;
mod lanewise;
mod map;
mod mask;
mod misround;
mod operands;
pub mod rearrange;
pub mod reduce;
mod rules;
mod transpose;
mod undefined;

pub use decoder::Decoder;
pub use execute::execute_instruction;
pub use float::{FloatEnvironment, OverflowMode};
pub use instruction::DecodedInstruction;
pub use lanes::REPEAT_BYTES;
pub use mask::MaskRegister;
pub use operands::DST;
