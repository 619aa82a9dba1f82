//! The rules of reverse-mode differentiation, one for each method that returns a float or a complex number.
//!
//! A rule takes `g`, the gradient of the method's result, and then the method's operands. It returns the gradient of
//! each operand, leaving out an integer. A method with two results has a rule for each, numbered from 0. The rules of
//! `Complex32` start with `complex_`.
//!
//! - At ties and other points without a derivative, the rules follow PyTorch.
//! - A rule may compute the method's result again: equal expressions are shared.
//! - Where a rule ends in `if c { .. } else { 0.0 }`, or the reverse, the zero is not propagated, so an infinite
//!   slope earlier in the formula does not turn it into NaN. The same holds for a constant `0.0`.
//! - Rules become part of a formula, so they use only what an operator can: methods and `float::`, and no `vector::`.

mod complex;
mod real;

pub use complex::*;
pub use real::*;
