//! The per-user cache of compiled libraries.
//!
//! A library gets its final name by an atomic rename, so a concurrent process never sees a partial file. Since it will
//! be executed, the library and its directory must belong to the user and be writable by nobody else. Each file ends
//! with a checksum, which the loader ignores. A file whose checksum is wrong is rebuilt.

use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{self, Path, PathBuf};
use std::{env, io};

use sha2::{Digest, Sha256};

use crate::error::{Error, Result};

/// Opens the library stored under `key`, first calling `build` with a path to write to if there is no valid one.
pub fn get_or_build(key: &str, build: impl FnOnce(&Path) -> Result<()>) -> Result<File> {
    let missing_home_error =
        || Error::System("there is no home directory for the build cache: set OGDSL_CACHE to a directory".into());
    get_or_build_in(&find_cache_directory().ok_or_else(missing_home_error)?, key, build)
}

fn get_or_build_in(directory: &Path, key: &str, build: impl FnOnce(&Path) -> Result<()>) -> Result<File> {
    let to_error = |cause| {
        Error::from_io(
            format_args!("use the build cache {} (set OGDSL_CACHE to use another directory)", directory.display()),
            cause,
        )
    };
    let directory = path::absolute(directory).map_err(to_error)?;
    DirBuilder::new().recursive(true).mode(0o700).create(&directory).map_err(to_error)?;
    fs::metadata(&directory).and_then(require_private).map_err(to_error)?;
    let path = directory.join(key).with_extension("so");
    if let Ok(mut library) = File::open(&path) {
        library.metadata().and_then(require_private).map_err(to_error)?;
        if has_valid_checksum(&mut library, key) {
            return Ok(library);
        }
    }
    let temp_directory = tempfile::tempdir_in(&directory).map_err(to_error)?;
    let built_path = temp_directory.path().join("library.so");
    build(&built_path)?;
    append_checksum(&built_path, key).map_err(to_error)?;
    fs::set_permissions(&built_path, Permissions::from_mode(0o700)).map_err(to_error)?;
    let library = File::open(&built_path).map_err(to_error)?;
    fs::rename(&built_path, &path).map_err(to_error)?;
    Ok(library)
}

/// The checksum covers `key`, so that a valid library under another library's name is rebuilt too.
fn compute_checksum(key: &str, contents: &[u8]) -> [u8; 32] {
    Sha256::new_with_prefix(key).chain_update(contents).finalize().into()
}

fn append_checksum(path: &Path, key: &str) -> io::Result<()> {
    let checksum = compute_checksum(key, &fs::read(path)?);
    File::options().append(true).open(path)?.write_all(&checksum)
}

fn has_valid_checksum(library: &mut File, key: &str) -> bool {
    let mut bytes = Vec::new();
    library.read_to_end(&mut bytes).is_ok()
        && bytes.split_last_chunk().is_some_and(|(contents, checksum)| compute_checksum(key, contents) == *checksum)
}

fn find_cache_directory() -> Option<PathBuf> {
    let read_path_variable = |variable| env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
    read_path_variable("OGDSL_CACHE")
        .or_else(|| Some(read_path_variable("XDG_CACHE_HOME")?.join("ogdsl")))
        .or_else(|| Some(env::home_dir()?.join(".cache/ogdsl")))
}

fn require_private(metadata: Metadata) -> io::Result<()> {
    if metadata.uid() != rustix::process::geteuid().as_raw() || metadata.mode() & 0o022 != 0 {
        return Err(io::Error::other("another user can write to it"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write_fake_library(path: &Path) -> Result<()> {
        fs::write(path, "built").map_err(|cause| Error::from_io("write", cause))
    }

    #[test]
    fn builds_each_entry_once() {
        let directory = tempfile::tempdir().unwrap();
        let cache = directory.path().join("cache");
        get_or_build_in(&cache, "key", write_fake_library).unwrap();
        get_or_build_in(&cache, "key", |_| panic!("built twice")).unwrap();
        assert!(fs::read(cache.join("key.so")).unwrap().starts_with(b"built"));
    }

    #[test]
    fn rebuilds_a_damaged_entry() {
        let directory = tempfile::tempdir().unwrap();
        let cache = directory.path().join("cache");
        let [valid, other_entry] = ["key", "other"].map(|key| {
            get_or_build_in(&cache, key, write_fake_library).unwrap();
            fs::read(cache.join(key).with_extension("so")).unwrap()
        });
        let bit_flipped = [&[valid[0] ^ 1], &valid[1..]].concat();
        for damaged in [&[], &valid[..valid.len() - 1], &bit_flipped, &other_entry] {
            fs::write(cache.join("key.so"), damaged).unwrap();
            let mut opened = Vec::new();
            get_or_build_in(&cache, "key", write_fake_library).unwrap().read_to_end(&mut opened).unwrap();
            assert_eq!(opened, valid);
            assert_eq!(fs::read(cache.join("key.so")).unwrap(), valid);
        }
    }

    #[test]
    fn rejects_a_cache_that_other_users_can_write() {
        for writable in ["", "key.so"] {
            let directory = tempfile::tempdir().unwrap();
            let cache = directory.path().join("cache");
            get_or_build_in(&cache, "key", write_fake_library).unwrap();
            fs::set_permissions(cache.join(writable), Permissions::from_mode(0o777)).unwrap();
            let error = get_or_build_in(&cache, "key", write_fake_library).unwrap_err();
            assert!(error.to_string().contains("another user can write"), "{error}");
        }
    }
}
