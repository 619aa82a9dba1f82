//! `ogdsl bench`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ogdsl::sim::timing::Report;
use ogdsl::sim::{Cache, Options};
use serde::Serialize;

use crate::call::InputData;
use crate::options::{self, CallOptions, ShapeOption};
use crate::usage_error::UsageError;
use crate::{input_files, terminal};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ogdsl bench ops.rs --op polar --shape 4096,4096 --soc 910B4
  ogdsl bench ops.rs --op polar --shape abs=4096,64 --shape angle=64 --json
  ogdsl bench add.toml --trace add.json")]
pub struct Bench {
    #[command(flatten)]
    call: CallOptions,
    /// The shape of one lane, or of all the others; `LANE=` is rank 0. Every element reads as 1
    #[arg(long = "shape", value_name = "[LANE=]N,N", num_args = 1.., value_parser = options::parse_shape)]
    shapes: Vec<ShapeOption>,
    /// The elements of an input lane, instead of --shape, where the time depends on them
    #[arg(long = "input", value_name = "LANE=FILE.npy", num_args = 1.., value_parser = options::parse_named_value::<PathBuf>)]
    #[arg(conflicts_with = "shapes")]
    inputs: Vec<(String, PathBuf)>,
    /// The state of the L2 cache at launch
    #[arg(long, value_name = "warm|cold", default_value_t)]
    cache: Cache,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Write a timeline that Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

#[derive(Serialize)]
struct BenchmarkReport {
    modelled: bool,
    inputs: &'static str,
    #[serde(flatten)]
    report: Report,
}

impl Bench {
    pub fn run_command(self) -> Result<()> {
        let has_files = !self.inputs.is_empty();
        ensure!(
            has_files || !self.shapes.is_empty() || self.call.get_launch_file().is_some(),
            UsageError("give the input sizes with --shape, such as --shape 4096,4096, or with --input")
        );
        let data = if has_files { InputData::Files(&self.inputs) } else { InputData::Shapes(&self.shapes) };
        let options = Options { time: Some(self.cache), trace: self.trace.is_some(), ..Options::default() };
        let outcome = self.call.run_on_emulator(data, options)?;
        if let Some((path, trace)) = self.trace.zip(outcome.trace) {
            input_files::ensure_not_input(&path)?;
            fs::write(&path, trace).with_context(|| format!("cannot write {}", path.display()))?;
        }
        let report = outcome.report.expect("the options request the time");
        if self.json {
            let inputs = if has_files { "files" } else { "ones" };
            return terminal::print_result(serde_json::to_string_pretty(&BenchmarkReport {
                modelled: true,
                inputs,
                report,
            })?);
        }
        let inputs = if has_files { "from the files" } else { "every element reads as 1; --input gives real ones" };
        terminal::print_result(format_args!("{report}\ninputs         {inputs}"))
    }
}
