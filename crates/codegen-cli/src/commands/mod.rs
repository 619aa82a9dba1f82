//! The subcommands. Each is a struct of arguments with a `run_command` method.

mod bench;
mod explain;
mod generate;
mod new;
mod run;
mod serve;
mod test;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use clap_complete::Shell;

use crate::terminal;

/// Turns Rust functions into fused elementwise Ascend C operators, and runs and times them on an emulator
#[derive(Parser)]
#[command(name = "ogdsl", version, after_help = EXAMPLES)]
pub enum Command {
    /// Writes the operators' sources
    Gen(generate::Gen),
    /// Runs an operator, or a hand-written kernel, on the emulator
    Run(run::Run),
    /// Checks on the emulator that each operator's kernel computes its function
    Test(test::Test),
    /// Models the time of an operator, or of a hand-written kernel, on the device
    Bench(bench::Bench),
    /// Shows an operator's vector instructions, its UB layout and its tiling
    Explain(explain::Explain),
    /// Runs kernels on the emulator for a generated Python package
    #[command(hide = true)]
    Serve(serve::Serve),
    /// Creates a crate with one operator, its snapshot test and a CI workflow
    New(new::New),
    /// Prints a shell's completion script
    #[command(after_help = "Example:\n  ogdsl completions bash > ~/.local/share/bash-completion/completions/ogdsl")]
    Completions {
        /// The shell
        shell: Shell,
    },
}

const EXAMPLES: &str = "\
Examples:
  ogdsl new my-ops
  ogdsl gen ops.rs --out generated
  ogdsl test ops.rs
  ogdsl run ops.rs --op polar --input abs=r.npy --input angle=t.npy --out results
  ogdsl bench ops.rs --op polar --shape 4096,4096

Exit status: 0 for success; 1 for an error or a failed check; 2 for an invalid command line.";

impl Command {
    /// Runs the subcommand.
    pub fn run_command(self) -> Result<()> {
        match self {
            Self::Gen(command) => command.run_command(),
            Self::Run(command) => command.run_command(),
            Self::Test(command) => command.run_command(),
            Self::Bench(command) => command.run_command(),
            Self::Explain(command) => command.run_command(),
            Self::Serve(command) => command.run_command(),
            Self::New(command) => command.run_command(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "ogdsl", &mut script);
                terminal::print_result(String::from_utf8(script)?.trim_end())
            }
        }
    }
}
