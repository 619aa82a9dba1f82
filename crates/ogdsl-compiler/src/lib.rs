//! Compiles Rust functions to kernels for the Ascend vector core. It does no I/O and writes no C++.
//!
//! [`driver`] calls the stages in order. Each module below imports only the modules above it.
//!
//! | Module | Responsibility |
//! |---|---|
//! | [`diagnostic`], [`limits`] | Source errors, and the size limits |
//! | [`types`] | The table of scalar types |
//! | [`target`] | The chip: its sizes, instructions and costs |
//! | [`ir`] | The intermediate representations, with their printers and verifiers |
//! | [`analysis`] | Predicates and liveness |
//! | `interpret` | Symbolic execution of the HIR, which unrolls loops, inlines calls and converts branches to selects |
//! | [`frontend`] | Tokens to the HIR: parsing, name resolution and type checking |
//! | `simplify` | Builds a chain, with constant folding, common subexpression elimination and exact identities |
//! | `legalize` | An expression graph to a chain: machine types, and the maths library inlined |
//! | `expand` | The HIR to an expression graph |
//! | `reassociate` | Regroups `algebraic_` operations |
//! | `autodiff` | The backward operator of an `#[op(grad)]` |
//! | `approximate` | A cheaper expression graph for one signature, with a proven error bound |
//! | [`abi`] | The operator's names and ports in CANN |
//! | `narrow` | A chain in 8-bit and 16-bit types, where those are exact and cheaper |
//! | `backend` | A chain to the kernel IR: regions, scheduling, instruction selection, UB allocation and barriers |
//! | [`driver`] | The pipeline |
#![warn(missing_docs)]

pub mod abi;
pub mod analysis;
mod approximate;
mod autodiff;
mod backend;
pub mod diagnostic;
pub mod driver;
mod expand;
pub mod frontend;
mod interpret;
pub mod ir;
mod legalize;
pub mod limits;
mod narrow;
mod reassociate;
mod simplify;
pub mod target;
pub mod types;

pub use diagnostic::Diagnostic;
pub use driver::{Checked, Compiled, compile};
pub use frontend::library::Library;
pub use types::{Constant, Scalar};
