//! `ogdsl.toml`: the paths of a project's sources and of its generated files.

use std::path::{self, Path, PathBuf};
use std::{env, fs, iter};

use anyhow::{Context, Result, anyhow};
use ogdsl::emit::Package;
use serde::Deserialize;

use crate::input_files;

const NAME: &str = "ogdsl.toml";

/// The nearest `ogdsl.toml`. Its paths are relative to its directory.
#[derive(Deserialize)]
pub struct Config {
    #[serde(skip)]
    path: PathBuf,
    source: Option<Vec<PathBuf>>,
    out: Option<PathBuf>,
    #[serde(default)]
    package: Package,
}

impl Config {
    /// The files and directories that contain the operators.
    pub fn find_sources() -> Result<Vec<PathBuf>> {
        let Self { path, source, .. } = Self::read_nearest("PATH")?;
        let source = source.filter(|paths| !paths.is_empty());
        let source = source.with_context(|| format!("no PATH is given, and {} has no `source`", path.display()))?;
        Ok(source.iter().map(|source| path.with_file_name(source)).collect())
    }

    /// The directory that `gen` writes.
    pub fn find_output_directory() -> Result<PathBuf> {
        let Self { path, out, .. } = Self::read_nearest("--out")?;
        let out = out.filter(|out| !out.as_os_str().is_empty());
        Ok(path.with_file_name(out.with_context(|| format!("no --out is given, and {} has no `out`", path.display()))?))
    }

    /// The package name that an `ogdsl.toml` gives to `output_directory`, however its path is spelled. The candidates are
    /// the nearest file and those in the ancestors of `output_directory`.
    pub fn find_package(output_directory: &Path) -> Result<Option<Package>> {
        let output_directory = resolve_path(&path::absolute(output_directory)?);
        let enclosing = output_directory.ancestors().map(|directory| directory.join(NAME));
        for path in Self::find_nearest()?.into_iter().chain(enclosing.filter(|path| path.is_file())) {
            let Self { out, package, .. } = Self::read_file(&path)?;
            if let Some(out) = out.filter(|out| !out.as_os_str().is_empty())
                && resolve_path(&path::absolute(path.with_file_name(out))?) == output_directory
            {
                return Ok(Some(package));
            }
        }
        Ok(None)
    }

    fn read_nearest(missing_option: &str) -> Result<Self> {
        let path = Self::find_nearest()?;
        Self::read_file(
            &path.with_context(|| format!("no {missing_option} is given, and there is no {NAME} here or above"))?,
        )
    }

    fn find_nearest() -> Result<Option<PathBuf>> {
        let depth = env::current_dir().context("cannot find the current directory")?.components().count();
        // Relative paths keep messages short, and clickable in an editor.
        let mut candidates = (0..depth).map(|level| iter::repeat_n("..", level).chain([NAME]).collect::<PathBuf>());
        Ok(candidates.find(|path| path.is_file()))
    }

    fn read_file(path: &Path) -> Result<Self> {
        input_files::record_path(path);
        Self::parse_file(path).with_context(|| format!("cannot read {}", path.display()))
    }

    fn parse_file(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path)?;
        let convert_error = |error: toml::de::Error| anyhow!("{}", error.to_string().trim_end());
        for key in text.parse::<toml::Table>().map_err(convert_error)?.keys() {
            ogdsl::sim::find_name_index("key", key, ["source", "out", "package"])?;
        }
        Ok(Self { path: path.into(), ..toml::from_str(&text).map_err(convert_error)? })
    }
}

/// Canonicalizes an absolute path whose last components may not exist yet.
fn resolve_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent().map(resolve_path), path.file_name()) {
        (Some(parent), Some(name)) => parent.join(name),
        (Some(parent), None) => parent.parent().unwrap_or(&parent).into(),
        (None, _) => path.into(),
    })
}
