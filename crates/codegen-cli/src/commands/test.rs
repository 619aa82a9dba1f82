//! `ogdsl test`.

use std::num::NonZero;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;
use ogdsl::check::{self, OperatorUnderTest};

use crate::sources;
use crate::terminal::{self, format_count};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ogdsl test                       every operator in the sources of ogdsl.toml
  ogdsl test ops.rs --op polar     one operator
  ogdsl test --misround            with the least accurate results that a device may give
  ogdsl test --sample 10 --seed 7  a quick check of a large project")]
pub struct Test {
    /// Rust files, or directories of them [default: `source` in ogdsl.toml]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Test only this operator; a gradient is `<name>_grad`
    #[arg(long = "op", value_name = "NAME")]
    names: Vec<String>,
    /// Make Div, Sqrt, Exp and Ln as inaccurate as a device may be, and check the documented error bounds
    #[arg(long)]
    misround: bool,
    /// Test only N randomly chosen operators, each in one of its signatures
    #[arg(long = "sample", value_name = "N")]
    sample_size: Option<NonZero<usize>>,
    /// The seed that chooses the sample
    #[arg(long, value_name = "N", default_value_t = 0, requires = "sample_size")]
    seed: u64,
}

impl Test {
    pub fn run_command(self) -> Result<()> {
        let compiled = sources::compile_operators(&self.paths, &self.names)?;
        let mut operators =
            compiled.iter().map(|it| OperatorUnderTest::new(it).with_misround(self.misround)).collect_vec();
        if let Some(sample_size) = self.sample_size {
            check::select_sample(&mut operators, sample_size.get(), self.seed);
        }
        let bar = ProgressBar::new(operators.iter().map(OperatorUnderTest::signature_count).sum::<usize>() as u64)
            .with_style(ProgressStyle::with_template("{bar:30} {pos}/{len} signatures, {elapsed}  {wide_msg}")?);
        bar.tick();
        let reports = check::check_operators(&operators, |name| {
            bar.set_message(name.to_owned());
            bar.inc(1);
        });
        bar.finish_and_clear();

        reports.iter().try_for_each(terminal::print_result)?;
        let failure_count = reports.iter().filter(|report| report.failure.is_some()).count();
        let total = format_count(reports.len(), "operator");
        ensure!(failure_count == 0, "{failure_count} of {total} failed");
        terminal::print_message(format_args!("{total} passed on the emulator"));
        Ok(())
    }
}
