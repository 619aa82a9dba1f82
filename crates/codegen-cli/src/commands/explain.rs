//! `ogdsl explain`.

use anyhow::{Result, ensure};
use ogdsl::emulate::EmulatedOperator;
use ogdsl::explain::Explanation;
use ogdsl::sim::Options;
use serde_json::json;

use crate::options::{self, CallOptions, ShapeOption};
use crate::terminal;
use crate::usage_error::UsageError;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ogdsl explain ops.rs --op softplus --dtype f16
  ogdsl explain ops.rs --op polar --shape abs=4096,64 --shape angle=64")]
pub struct Explain {
    #[command(flatten)]
    call: CallOptions,
    /// Also show the tiling for this shape of one lane, or of all the others; `LANE=` is rank 0
    #[arg(long = "shape", value_name = "[LANE=]N,N", num_args = 1.., value_parser = options::parse_shape)]
    shapes: Vec<ShapeOption>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Explain {
    pub fn run_command(self) -> Result<()> {
        let Self { call, shapes, json } = self;
        ensure!(call.get_launch_file().is_none(), UsageError("`explain` takes Rust source, not a launch file"));
        ensure!(call.attributes.is_empty() || !shapes.is_empty(), UsageError("--attr requires --shape"));
        let compiled = call.compile_operator()?;
        let explanation = Explanation::new(&compiled, call.select_signatures(&compiled.interface)?[0]);
        let mut tiling = None;
        if !shapes.is_empty() {
            let options = Options { soc: call.soc, ..Options::default() };
            tiling = Some(EmulatedOperator::explain_tiling(
                &compiled,
                &call.build_shape_only_arguments(&compiled.interface, &shapes)?,
                &options,
            )?);
        }
        if json {
            let ub = explanation.ub();
            let mut report = json!({
                "vector_instructions": explanation.vector_instructions(),
                "ub": {
                    "input": ub.input,
                    "output": ub.output,
                    "scratch": ub.scratch,
                    "slots": ub.slot_count(),
                    "tile_cap": ub.tile_cap(),
                },
            });
            if let Some(tiling) = tiling {
                report["tiling"] = tiling.trim_end().into();
            }
            return terminal::print_result(format_args!("{report:#}"));
        }
        terminal::print_result(explanation)?;
        let Some(tiling) = tiling else { return Ok(()) };
        terminal::print_result(format_args!("\nTiling on {}", call.soc))?;
        tiling.lines().try_for_each(|line| terminal::print_result(format_args!("  {line}")))
    }
}
