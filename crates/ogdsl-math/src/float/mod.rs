//! `f32`: its methods, and the functions that the prelude adds.
//!
//! The polynomials and rational functions are minimax fits for the relative error of the result, found by Lawson's
//! reweighted least squares. Their coefficients were rounded to `f32` one at a time, refitting the rest after each.

pub mod bit_exact;
mod erf;
mod exact;
mod exponential;
mod hyperbolic;
mod inverse_trig;
mod power;
mod remainder;
mod trig;

pub use erf::*;
pub use exact::*;
pub use exponential::*;
pub use hyperbolic::*;
pub use inverse_trig::*;
pub use power::*;
pub use remainder::*;
pub use trig::*;
