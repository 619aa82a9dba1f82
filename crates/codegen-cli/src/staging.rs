//! Writes files in a staging directory and then renames them, so that a failed or killed run leaves no partial file.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use crate::input_files;

/// Holds the files until they are committed. Each run first clears what a killed run has left there.
const STAGING_DIRECTORY: &str = ".ogdsl-staging";

/// Files that are staged for a directory. Dropping this discards them.
pub struct Staging {
    directory: PathBuf,
    targets: Vec<PathBuf>,
    _lock: File,
}

impl Staging {
    /// Creates the directory if it is missing, and waits for an exclusive lock on it.
    pub fn new(directory: &Path) -> Result<Self> {
        let mut leftovers = WalkDir::new(directory.join(STAGING_DIRECTORY)).into_iter().flatten();
        leftovers.try_for_each(|entry| input_files::ensure_not_input(entry.path()))?;
        let lock = || {
            fs::create_dir_all(directory)?;
            let lock = File::open(directory)?;
            lock.lock()?;
            match fs::remove_dir_all(directory.join(STAGING_DIRECTORY)) {
                Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
                _ => Ok(lock),
            }
        };
        let _lock = lock().with_context(|| format!("cannot write in {}", directory.display()))?;
        Ok(Self { directory: directory.into(), targets: Vec::new(), _lock })
    }

    /// Stages the file at `path` within the directory. `write` produces its contents.
    pub fn add_file(
        &mut self,
        path: impl AsRef<Path>,
        is_executable: bool,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<()> {
        let (target, mode) = (self.directory.join(path), if is_executable { 0o777 } else { 0o666 });
        input_files::ensure_not_input(&target)?;
        let add = || {
            if self.targets.is_empty() {
                fs::create_dir(self.directory.join(STAGING_DIRECTORY))?;
            }
            write(
                &mut File::options()
                    .write(true)
                    .create_new(true)
                    .mode(mode)
                    .open(self.get_staged_path(self.targets.len()))?,
            )?;
            target.parent().filter(|parent| !parent.is_dir()).map_or(Ok(()), fs::create_dir_all)
        };
        add().with_context(|| format!("cannot write {}", target.display()))?;
        self.targets.push(target);
        Ok(())
    }

    /// Renames the files to their targets, in the order in which they were added.
    pub fn commit_files(self) -> Result<()> {
        self.targets.iter().enumerate().try_for_each(|(index, target)| {
            fs::rename(self.get_staged_path(index), target)
                .with_context(|| format!("cannot write {}", target.display()))
        })
    }

    fn get_staged_path(&self, index: usize) -> PathBuf {
        self.directory.join(STAGING_DIRECTORY).join(index.to_string())
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // If this fails, the next run tries again and reports the error.
        let _ = fs::remove_dir_all(self.directory.join(STAGING_DIRECTORY));
    }
}
