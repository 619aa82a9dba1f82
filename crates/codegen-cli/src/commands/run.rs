//! `ogdsl run`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use ogdsl::sim::Options;

use crate::call::InputData;
use crate::options::{self, CallOptions};
use crate::staging::Staging;
use crate::{npy, terminal};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ogdsl run ops.rs --op softplus --input x=x.npy --attr beta=2 --dtype f16 --out results
  ogdsl run add.toml --input x=x.npy --out results")]
pub struct Run {
    #[command(flatten)]
    call: CallOptions,
    /// The elements of an input lane
    #[arg(long = "input", value_name = "LANE=FILE.npy", num_args = 1.., value_parser = options::parse_named_value::<PathBuf>)]
    inputs: Vec<(String, PathBuf)>,
    /// The directory in which each output is saved as <output>.npy
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Make Div, Sqrt, Exp and Ln as inaccurate as a device may be
    #[arg(long)]
    misround: bool,
}

impl Run {
    pub fn run_command(self) -> Result<()> {
        let options = Options { misround: self.misround, ..Options::default() };
        let outcome = self.call.run_on_emulator(InputData::Files(&self.inputs), options)?;
        let mut staging = Staging::new(&self.out)?;
        let mut saved = Vec::new();
        for (name, tensor) in &outcome.outputs {
            ensure!(!name.contains('/'), "cannot save the output `{name}`: a file name cannot contain `/`");
            let file = format!("{name}.npy");
            staging.add_file(&file, false, |file| npy::write_tensor(file, tensor))?;
            saved.push(format!("{}  {}", self.out.join(file).display(), tensor.desc()));
        }
        staging.commit_files()?;
        saved.iter().try_for_each(terminal::print_result)
    }
}
