//! The benchmarks of the generated kernels, their baselines, and the timing model's calibration. Every device time is
//! modelled.
//!
//! - [`suite`]: the tables and the plot of generated kernels.
//! - [`formulas`]: operators that only the benchmarks use.
//! - [`baseline`]: hand-written kernels, at any size and on any SoC.
//! - [`calibration`]: the model compared with published timings of real hardware.
//! - [`host_cost`]: the measured CPU time of the emitted tiling function.
//! - [`tool`]: the measured speed of ogdsl itself.

pub mod baseline;
pub mod calibration;
pub mod formulas;
mod generated;
pub mod host_cost;
pub mod suite;
pub mod tool;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ogdsl_sim::timing::Report;
use ogdsl_sim::{Cache, LaunchFile, Options, Soc};

/// Times a launch on the emulator, without allocating its tensors.
pub fn time_launch(launch: &LaunchFile, soc: Soc, cache: Cache) -> Result<Report> {
    let outcome =
        launch.run(&launch.get_shape_only_inputs(), &Options { soc, time: Some(cache), ..Options::default() })?;
    outcome.report.context("the launch was not timed")
}

/// The absolute path of a file in this crate.
fn get_crate_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
