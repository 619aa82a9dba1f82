//! Compares a directory that `ogdsl gen` wrote with the current sources, from a test and without the `ogdsl` binary.

use std::fs;
use std::path::Path;

use itertools::Itertools;
use ogdsl_compiler::Library;

use crate::{compile, emit, source_files};

/// The file in which `ogdsl gen` lists what it wrote, one path on each line after a comment.
pub const MANIFEST_NAME: &str = ".ogdsl-files";

/// Checks that `output_directory` has the Ascend C of every operator under `source_directory`, and of no other.
///
/// ```no_run
/// ogdsl::snapshot::assert_up_to_date("src", "generated");
/// ```
///
/// # Panics
///
/// If a file is missing, changed or stale, or if a source file cannot be read or compiled.
#[track_caller]
pub fn assert_up_to_date(source_directory: impl AsRef<Path>, output_directory: impl AsRef<Path>) {
    let (source_directory, output_directory) = (source_directory.as_ref(), output_directory.as_ref());
    let paths = source_files::find_rust_files(source_directory)
        .unwrap_or_else(|error| panic!("cannot read {}: {error}", source_directory.display()));
    let library = Library::default();
    let compile_file = |path: &Path| {
        let text = fs::read_to_string(path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()));
        compile(text.trim_start_matches('\u{feff}'), &library).unwrap_or_else(|errors| {
            panic!("cannot compile {}: {}", path.display(), errors.iter().map(|error| &error.message).join("\n"))
        })
    };
    let operators = paths.iter().flat_map(|path| compile_file(path)).collect_vec();
    let (expected, all_files) = (emit::sources(&operators), emit::render_files(&operators));

    let read_output = |path: &str| fs::read_to_string(output_directory.join(path)).unwrap_or_default();
    let changed = expected.iter().filter(|(path, text)| read_output(path).lines().ne(text.lines()));
    let manifest = read_output(MANIFEST_NAME);
    let stale = manifest.lines().skip(1).filter(|path| !all_files.contains_key(*path));
    let missing_manifest = manifest.is_empty().then_some(MANIFEST_NAME);
    let outdated = changed.map(|(path, _)| path.as_str()).chain(stale).chain(missing_manifest).join(", ");
    assert!(outdated.is_empty(), "{} is stale in {outdated}: run `ogdsl gen`", output_directory.display());
}
