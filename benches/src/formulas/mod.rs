//! The operators of the `precision` benchmark. Each is written as its definition reads, without tuning.
//!
//! `ogdsl test benches/src/formulas` checks their error bounds.

mod common;
mod literature;
mod near_zero;

pub use self::common::{float_functions, narrow_arithmetic};
pub use self::literature::published_formulas;
pub use self::near_zero::{library_forms, naive_forms};
