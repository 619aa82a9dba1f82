//! `ogdsl gen`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use ogdsl::compiler::ir::interface::{GradientKind, Interface};
use ogdsl::emit::Package;
use ogdsl::{Compiled, Files, emit, layout};

use crate::config::Config;
use crate::output_directory::Changes;
use crate::sources::Sources;
use crate::staging::Staging;
use crate::terminal::{self, format_count};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ogdsl gen                                 with the paths in ogdsl.toml
  ogdsl gen src --out generated --op polar  one operator and its gradient
  ogdsl gen --check                         in CI")]
pub struct Gen {
    /// Rust files, or directories of them [default: `source` in ogdsl.toml]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The directory to write [default: `out` in ogdsl.toml]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The name of the Python package and of the CANN vendor [default: `package` in the ogdsl.toml whose `out` is DIR; else ogdsl_ops]
    #[arg(long, value_name = "NAME")]
    package: Option<Package>,
    /// Write only this operator and its gradient, and leave the other operators' files unchanged
    #[arg(long = "op", value_name = "NAME")]
    names: Vec<String>,
    /// Write nothing; print a diff and exit with 1 if DIR is stale
    #[arg(long)]
    check: bool,
}

impl Gen {
    /// `gen PATH --out DIR`.
    pub fn for_path(path: PathBuf, out: PathBuf) -> Self {
        Self { paths: vec![path], out: Some(out), package: None, names: Vec::new(), check: false }
    }

    pub fn run_command(mut self) -> Result<()> {
        let sources = Sources::read_paths(&self.paths)?;
        let out = self.out.clone().map_or_else(Config::find_output_directory, Ok)?;
        let package = match &self.package {
            Some(given) => given.clone(),
            None => Config::find_package(&out)?.unwrap_or_default(),
        };
        let compiled = sources.compile_selected(|_| true)?;
        sources.ensure_names_exist(&self.names)?;
        // An operator's Python module lists the lanes of its hand-written backward operator, so it is regenerated too.
        let gradients =
            sources.iter_interfaces().filter(|it| self.names.contains(&it.name)).flat_map(|it| &it.gradient);
        let forward_names: Vec<_> =
            gradients.filter(|it| it.kind == GradientKind::HandWritten).map(|it| it.forward.clone()).collect();
        self.names.extend(forward_names);
        let unselected: HashSet<_> =
            sources.iter_interfaces().filter(|it| !self.is_selected(it)).map(|it| &*it.name).collect();
        let operators = format_count(compiled.len() - unselected.len(), "operator");

        let staging = (!self.check).then(|| Staging::new(&out)).transpose()?;
        // With `--op`, a selected operator may have obsolete files: those of a previous CANN name, or of a gradient.
        let is_obsolete = |origin: &str| {
            !unselected.contains(origin)
                && self
                    .names
                    .iter()
                    .any(|name| matches!(origin.strip_prefix(name), Some("" | "_grad" | "_grad_partial")))
        };
        let is_covered = |origin: Option<&str>| self.names.is_empty() || origin.is_some_and(is_obsolete);
        let changes = Changes::compute_for(&out, self.emit_files(compiled, &out, &package), is_covered)?;
        if let Some(previous) = changes.find_previous_package().filter(|previous| *previous != package.to_string()) {
            terminal::print_message(format_args!("warning: the package name changes from `{previous}` to `{package}`"));
        }

        let (out, removed) = (out.display(), changes.files.iter().filter(|change| change.new.is_none()).count());
        if let Some(staging) = staging {
            changes.apply_to_disk(staging)?;
        } else if !changes.files.is_empty() {
            terminal::print_result(changes.format_diff().trim_end_matches('\n'))?;
            bail!("{out} is stale in {}: run `ogdsl gen` without --check", format_count(changes.files.len(), "file"));
        }
        terminal::print_message(match changes.files.len() {
            0 => format!("{out} is up to date with {operators}"),
            changed => {
                format!("{operators} in {out}: {} written, {removed} removed", format_count(changed - removed, "file"))
            }
        });
        Ok(())
    }

    fn is_selected(&self, operator: &Interface) -> bool {
        let is_gradient_of_selected =
            operator.gradient.as_ref().is_some_and(|gradient| self.names.contains(&gradient.forward));
        self.names.is_empty() || self.names.contains(&operator.name) || is_gradient_of_selected
    }

    /// The files of the selected operators. A shared file that lists operators lists all that the directory will contain.
    fn emit_files(&self, mut compiled: Vec<Compiled>, out: &Path, package: &Package) -> Files {
        compiled.retain(|it| self.is_selected(&it.interface) || out.join(layout::get_kernel_path(it)).exists());
        let mut files = emit::render_package(&compiled, package);
        if !self.names.is_empty() {
            compiled.retain(|it| self.is_selected(&it.interface));
            let selected = emit::render_package(&compiled, package);
            files.retain(|path, _| selected.contains_key(path));
        }
        files
    }
}
