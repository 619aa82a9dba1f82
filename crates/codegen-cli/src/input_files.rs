//! The files that this process has read, so that no command overwrites one of them.
//!
//! Files are identified by device and inode, which sees through symbolic links, hard links and other spellings of a path.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Result, bail};

type FileId = (u64, u64);

static INPUT_FILES: Mutex<BTreeMap<FileId, PathBuf>> = Mutex::new(BTreeMap::new());

/// Records that the command reads the file at `path`.
pub fn record_path(path: &Path) {
    if let Some(id) = get_file_id(path) {
        INPUT_FILES.lock().expect("no thread panics with the lock").insert(id, path.into());
    }
}

/// Fails if `path`, which is about to be written or removed, is a file that the command has read.
pub fn ensure_not_input(path: &Path) -> Result<()> {
    let input_files = INPUT_FILES.lock().expect("no thread panics with the lock");
    match get_file_id(path).and_then(|id| input_files.get(&id)) {
        Some(input) => {
            bail!("writing {} would overwrite the input {}: choose another path", path.display(), input.display())
        }
        None => Ok(()),
    }
}

/// Only regular files have an ID here: a terminal can be both read and written without loss.
fn get_file_id(path: &Path) -> Option<FileId> {
    path.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| (metadata.dev(), metadata.ino()))
}
