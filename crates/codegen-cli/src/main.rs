//! The `ogdsl` command: arguments, files and printing. Each subcommand has a file in [`commands`].

mod call;
mod commands;
mod config;
mod dependency;
mod diagnostics;
mod input_files;
mod npy;
mod options;
mod output_directory;
mod sources;
mod staging;
mod terminal;
mod usage_error;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let Err(error) = commands::Command::parse().run_command() else { return ExitCode::SUCCESS };
    terminal::print_message(format_args!("error: {error:#}"));
    ExitCode::from(if error.is::<usage_error::UsageError>() { 2 } else { 1 })
}
