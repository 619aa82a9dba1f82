//! The timing model: how long a launch would take on the device. Every time here is modelled.
//!
//! It works in two passes. First the machine runs the cores one after another and reports their instructions to a
//! [`Recorder`], in program order. The recorder computes the cycles of vector instructions (`banks`) and the misses of
//! the `instruction_cache`, and stores a compact `program` for each core. Then a [`Recording`] replays all programs
//! concurrently (`replay`). Each core's `pipes` run independently, and contend with other cores only for L2 and HBM
//! (`memory`, `l2`, `bandwidth`).
//!
//! The model sees only instructions, addresses and counts of scalar operations. All its constants are in
//! `data/timing.toml`.
//!
//! ```
//! use ogdsl_sim::timing::{Bound, Cache, Dma, Recorder, Soc};
//!
//! let mut recorder = Recorder::new(Soc::Ascend910B2, &[256]);
//! recorder.begin_core();
//! recorder.record_load(Dma { tensor: 0, offset: 0, bursts: 1, burst_bytes: 256, pitch: 256, bypass_l2: false });
//! let report = recorder.into_recording().compute_report(Cache::Cold);
//! assert_eq!((report.bound, report.bytes_read), (Bound::Launch, 256));
//! ```

mod bandwidth;
pub(crate) mod banks;
mod constants;
mod instruction;
mod instruction_cache;
mod l2;
mod memory;
mod pipes;
mod priority_queue;
mod program;
mod recorder;
mod replay;
mod report;
mod soc;
#[cfg(test)]
mod tests;
mod trace;

pub use instruction::{Dma, Flag, Operand, Pipe, Statement, Vector, VectorKind};
pub use recorder::Recorder;
pub use replay::Recording;
pub use report::{Bound, Report};
pub use soc::{Cache, Soc, UnknownName};
