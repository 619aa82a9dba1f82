//! Fused elementwise Ascend C operators from plain Rust functions.
//!
//! ```
//! #[ogdsl::ops]
//! mod seismic {
//!     /// Pointwise complex product on split planes.
//!     #[op]
//!     pub fn complex_mul(ur: f32, ui: f32, vr: f32, vi: f32) -> (f32, f32) {
//!         let wr = ur * vr - ui * vi;
//!         let wi = ur * vi + ui * vr;
//!         (wr, wi)
//!     }
//! }
//!
//! assert_eq!(seismic::complex_mul(1.0, 2.0, 3.0, 4.0), (-5.0, 10.0));
//! let files = seismic::OPS.files();
//! assert!(files["op_kernel/og_complex_mul.cpp"].contains("TILING_KEY_IS(0)"));
//! ```
#![warn(missing_docs)]

#[cfg(feature = "test")]
pub mod check;
pub mod emit;
#[cfg(feature = "test")]
pub mod emulate;
pub mod explain;
pub mod layout;
mod ops;
pub mod prelude;
pub mod snapshot;
pub mod source_files;

pub use self::ops::Ops;
pub use layout::Files;
pub use ogdsl_compiler as compiler;
pub use ogdsl_compiler::{Checked, Compiled, compile};
pub use ogdsl_macros::ops;
pub use ogdsl_math as math;
#[cfg(feature = "test")]
pub use ogdsl_sim as sim;
