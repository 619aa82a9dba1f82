//! Finds the Rust files of a directory, for the command line and for snapshot tests.

use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

/// The `.rs` files under `directory`, sorted by name. Hidden entries and `target` directories are skipped.
pub fn find_rust_files(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let is_skipped = |entry: &DirEntry| {
        let name = entry.file_name();
        entry.depth() > 0 && (name == "target" || name.as_encoded_bytes().starts_with(b"."))
    };
    let is_rust = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "rs") && !path.is_dir();
    let entries = WalkDir::new(directory).follow_links(true).sort_by_file_name().into_iter();
    let mut paths = Vec::new();
    for entry in entries.filter_entry(|entry| !is_skipped(entry)) {
        match entry {
            Ok(entry) => paths.extend(Some(entry.into_path()).filter(is_rust)),
            // A cyclic link, or a dangling one such as an editor's lock file, leads to no more files.
            Err(error) if error.loop_ancestor().is_some() || error.path().is_some_and(|path| !path.exists()) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(paths)
}
