//! The directory that `gen` writes: which of its files are out of date, and which `gen` may change.
//!
//! A file is overwritten only if it starts with [`MARK`]. It is removed only if it is also in the manifest, since a
//! user's copy of a generated file has the mark too.

use std::collections::BTreeSet;
use std::fs;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use ogdsl::Files;
use ogdsl::emit::MARK;
use ogdsl::snapshot::MANIFEST_NAME;
use similar::TextDiff;

use crate::input_files;
use crate::staging::Staging;

/// How many of a file's first lines may contain the mark.
const MARK_LINE_LIMIT: usize = 5;

/// How a directory differs from what `gen` would leave there.
pub struct Changes {
    directory: PathBuf,
    /// The files that differ. The manifest comes before the other files that are written.
    pub files: Vec<Change>,
    /// Scripts with the expected text that have lost their execute permission.
    scripts: Vec<PathBuf>,
}

/// One file that differs. Its texts have Unix line endings.
pub struct Change {
    /// Its path within the directory.
    pub path: String,
    /// Its current text, unless it is missing.
    pub old: Option<String>,
    /// Its expected text, unless it is stale.
    pub new: Option<String>,
}

/// The state of an output path. A foreign file is one that `gen` did not write.
enum FileState {
    Missing,
    Generated { text: String, is_executable: bool },
    Foreign,
}

impl Changes {
    /// Compares a directory with the expected files. A file that `gen` wrote earlier and that is not expected is stale if
    /// `is_covered` holds for the operator that it came from, which is `None` for a shared file.
    pub fn compute_for(directory: &Path, expected: Files, is_covered: impl Fn(Option<&str>) -> bool) -> Result<Self> {
        let mut changes = Self { directory: directory.into(), files: Vec::new(), scripts: Vec::new() };
        let mut listed: BTreeSet<_> = expected.keys().cloned().collect();
        let previous_paths = match read_state(&directory.join(MANIFEST_NAME))? {
            FileState::Generated { text, .. } if !text.is_empty() => text.lines().skip(1).map(String::from).collect(),
            _ => recover_manifest(directory, &expected),
        };
        let is_inside = |path: &&str| Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        for path in
            previous_paths.iter().map(String::as_str).filter(|path| is_inside(path) && *path != MANIFEST_NAME).unique()
        {
            if !expected.contains_key(path)
                && let FileState::Generated { text, .. } = read_state(&directory.join(path))?
            {
                if is_covered(find_origin(&text)) {
                    changes.files.push(Change { path: path.into(), old: Some(text), new: None });
                } else {
                    listed.insert(path.into());
                }
            }
        }

        let manifest =
            format!("# {MARK}, which removes these files once they are stale.\n{}\n", listed.iter().join("\n"));
        let mut foreign = Vec::new();
        for (path, new) in [(MANIFEST_NAME.into(), manifest)].into_iter().chain(expected) {
            let target = directory.join(&path);
            match read_state(&target)? {
                FileState::Missing => changes.files.push(Change { path, old: None, new: Some(new) }),
                FileState::Generated { text, .. } if text != new => {
                    changes.files.push(Change { path, old: Some(text), new: Some(new) });
                }
                FileState::Generated { is_executable: false, .. } if is_script(&new) => changes.scripts.push(target),
                FileState::Generated { .. } => {}
                FileState::Foreign => foreign.push(format!("\n  {}", target.display())),
            }
        }
        if !foreign.is_empty() {
            bail!(
                "files that do not start with \"{MARK}\" are in the way; move them, or choose another --out:{}",
                foreign.concat()
            );
        }
        Ok(changes)
    }

    /// Brings the directory up to date. If this is interrupted, the manifest still lists every generated file.
    pub fn apply_to_disk(&self, mut staging: Staging) -> Result<()> {
        for Change { path, new, .. } in &self.files {
            if let Some(text) = new {
                staging.add_file(path, is_script(text), |file| file.write_all(text.as_bytes()))?;
            }
        }
        let stale = self.files.iter().filter(|change| change.new.is_none());
        let stale_paths = stale.map(|change| self.directory.join(&change.path)).collect_vec();
        stale_paths.iter().try_for_each(|path| input_files::ensure_not_input(path))?;
        for path in stale_paths {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
        for script in &self.scripts {
            // Each class of user that may read the script may execute it.
            let add_execute_bits =
                |mode: u32| fs::set_permissions(script, fs::Permissions::from_mode(mode | (mode & 0o444) >> 2));
            fs::metadata(script)
                .and_then(|metadata| add_execute_bits(metadata.permissions().mode()))
                .with_context(|| format!("cannot make {} executable", script.display()))?;
        }
        staging.commit_files()
    }

    /// The package name in the directory's `pyproject.toml`, if that file changes.
    pub fn find_previous_package(&self) -> Option<String> {
        let text = self.files.iter().find(|change| change.path == "pyproject.toml")?.old.as_ref()?;
        Some(text.parse::<toml::Table>().ok()?.get("project")?.get("name")?.as_str()?.into())
    }

    /// The changes as a unified diff.
    pub fn format_diff(&self) -> String {
        let diff = |Change { path, old, new }: &Change| {
            let path = self.directory.join(path).display().to_string();
            let name = |text: &Option<String>| if text.is_some() { path.as_str() } else { "/dev/null" };
            TextDiff::configure()
                .timeout(std::time::Duration::from_secs(1))
                .diff_lines(old.as_deref().unwrap_or_default(), new.as_deref().unwrap_or_default())
                .unified_diff()
                .header(name(old), name(new))
                .to_string()
        };
        self.files.iter().map(diff).collect()
    }
}

/// Replaces a missing manifest: the paths in the generated subdirectories that have a name which `gen` gives to its files.
/// A user's copy of a generated file has another name.
fn recover_manifest(output_directory: &Path, expected: &Files) -> Vec<String> {
    let subdirectories = expected.keys().filter_map(|path| Some(path.rsplit_once('/')?.0)).unique();
    let list_files = |subdirectory| {
        let entries = fs::read_dir(output_directory.join(subdirectory)).into_iter().flatten().flatten();
        entries.filter_map(move |entry| Some(format!("{subdirectory}/{}", entry.file_name().to_str()?)))
    };
    let paths = subdirectories.flat_map(list_files).sorted().collect_vec();
    // An operator's files are named after its CANN type, which its JSON description states.
    let find_kernel_name = |path: &String| {
        let stem = path.strip_prefix("op_json/")?.strip_suffix(".json")?;
        let description: serde_json::Value =
            serde_json::from_slice(&fs::read(output_directory.join(path)).ok()?).ok()?;
        description[0]["op"].as_str()?.eq_ignore_ascii_case(&stem.replace('_', "")).then(|| stem.to_owned())
    };
    let kernel_names: BTreeSet<_> = paths.iter().filter_map(find_kernel_name).collect();
    let has_generated_name = |path: &String| {
        let name = path.rsplit('/').next().unwrap_or_default();
        let stem = ["_tiling.h", ".h", ".cpp", ".json", ".py"].iter().find_map(|suffix| name.strip_suffix(suffix));
        let is_shared = |stem: &str| stem.starts_with("ogdsl") || stem.starts_with('_');
        stem.is_some_and(|stem| kernel_names.contains(stem) || is_shared(stem))
    };
    let is_nonempty = |path: &String| output_directory.join(path).metadata().is_ok_and(|metadata| metadata.len() > 0);
    paths.into_iter().filter(has_generated_name).filter(is_nonempty).collect()
}

fn read_state(path: &Path) -> Result<FileState> {
    let read_state = || {
        let metadata = match fs::symlink_metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(FileState::Missing),
            Ok(metadata) if !metadata.is_file() => return Ok(FileState::Foreign),
            other => other?,
        };
        let text = String::from_utf8_lossy(&fs::read(path)?).replace("\r\n", "\n");
        anyhow::Ok(match find_text_after_mark(&text) {
            // A crash of the machine can leave a new file empty, and such a file has nothing to lose.
            None if !text.is_empty() => FileState::Foreign,
            _ => FileState::Generated { text, is_executable: metadata.permissions().mode() & 0o100 != 0 },
        })
    };
    read_state().with_context(|| format!("cannot read {}", path.display()))
}

fn find_text_after_mark(text: &str) -> Option<&str> {
    text.lines().take(MARK_LINE_LIMIT).find_map(|line| Some(line.split_once(MARK)?.1))
}

/// The operator that a generated file names as its source.
fn find_origin(text: &str) -> Option<&str> {
    find_text_after_mark(text)?.strip_prefix(" from `")?.split('`').next()?.rsplit("::").next()
}

fn is_script(text: &str) -> bool {
    text.starts_with("#!")
}
