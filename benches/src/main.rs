//! Prints the project's benchmark tables.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, Subcommand, ValueEnum};
use ogdsl_benches::calibration::Calibration;
use ogdsl_benches::host_cost;
use ogdsl_benches::suite::{broadcast, built_ins, catalogue, headline, plot, precision};
use ogdsl_benches::tool::Tool;

/// Prints the project's benchmark tables
#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Show every case, not only the worst of each group
    #[arg(long = "all", global = true)]
    shows_all_cases: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Compares ComplexMul and Polar with the hand-written kernels, and plots time against size
    Headline {
        /// The path of the plot
        #[arg(long, default_value = "docs/time-against-size.svg")]
        plot: PathBuf,
    },
    /// Compares Polar with the hand-written kernel on broadcast shapes
    Broadcast,
    /// Compares memory-bound operators on random broadcast shapes with the roofline
    RandomShapes {
        /// The number of random cases
        #[arg(long, default_value_t = 200)]
        cases: usize,
        /// The seed of the random cases
        #[arg(long, default_value_t = 0)]
        seed: u64,
    },
    /// Times each operator of the catalogue in each type, at a small size and at one larger than L2
    Catalogue {
        /// Only the operators whose names contain this text
        #[arg(default_value = "")]
        filter: String,
    },
    /// Compares the catalogue with measured times of the vendor's built-in operators
    BuiltIns,
    /// Compares approximated and narrow kernels with the roofline, their plain evaluation and naive formulas
    Precision {
        /// The tables to print
        #[arg(value_enum, default_values_t = precision::Part::value_variants().to_vec())]
        parts: Vec<precision::Part>,
        /// Only the operators whose names contain this text
        #[arg(long, default_value = "")]
        filter: String,
    },
    /// Compares the timing model with published timings of real hardware
    Calibrate,
    /// Measures the CPU time of the emitted tiling function
    HostCost,
    /// Measures the speed of ogdsl itself
    Tool(Tool),
}

fn main() -> Result<()> {
    let Arguments { command, shows_all_cases } = Arguments::parse();
    let print_table = |table| println!("{table}\n\nOur times are modelled.");
    match command {
        Command::Headline { plot } => {
            print_table(headline::build_table(shows_all_cases)?);
            plot::write_svg(&plot)?;
        }
        Command::Broadcast => print_table(broadcast::build_polar_table(shows_all_cases)?),
        Command::RandomShapes { cases, seed } => {
            print_table(broadcast::build_random_table(cases, seed, shows_all_cases)?)
        }
        Command::Catalogue { filter } => print_table(catalogue::build_table(&filter)?),
        Command::BuiltIns => print_table(built_ins::build_table(shows_all_cases)?),
        Command::Precision { parts, filter } => {
            for part in parts {
                print_table(part.build_table(&filter, shows_all_cases)?);
            }
        }
        Command::Calibrate => println!("{}", Calibration::compare_all_rows()?),
        // SAFETY: the program has not started a thread.
        Command::HostCost => println!("{}", unsafe { host_cost::build_table() }?),
        Command::Tool(tool) => println!("{}", tool.measure_parts()?),
    }
    Ok(())
}
