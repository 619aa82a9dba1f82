//! End-to-end tests, as one binary.

mod angles;
mod branches;
mod broadcasting;
mod cann;
mod catalogue;
mod check;
mod common;
mod diagnostics;
mod emitted;
mod equal_shapes;
mod fuzz;
mod gradients;
mod language;
mod large;
mod layering;
mod limits;
mod maths;
mod misrounding;
mod mutation;
mod overlap;
mod pitfalls;
mod plan_cache;
mod text;
mod user_snapshot;
mod values;
mod variants;
