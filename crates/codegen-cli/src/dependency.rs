//! How a new crate depends on ogdsl.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use toml::{Table, Value};

use crate::terminal;

/// The crates that `ogdsl` itself depends on.
pub const INTERNAL_CRATES: [&str; 4] = ["ogdsl-compiler", "ogdsl-macros", "ogdsl-math", "ogdsl-sim"];

/// The manifest tables that depend on ogdsl at the `given` path or git URL, or else at the source of this binary.
pub fn format_dependency_tables(given: Option<&str>) -> Result<String> {
    let source = match given.or(option_env!("OGDSL_GIT_SOURCE")) {
        Some(url) if url.contains("://") => return Ok(format!("[dependencies]\nogdsl = {}\n", format_git_source(url))),
        Some(path) => find_package(Path::new(path), "ogdsl").with_context(|| {
            format!(
                "--ogdsl {path} is neither a directory with ogdsl's source nor a git URL, such as https://host/ogdsl"
            )
        })?,
        None => find_build_source(),
    };
    let mut tables = format!("[dependencies]\nogdsl = {}\n", format_path_source(&source)?);
    // The archives of `cargo package` depend on one another through the registry.
    if source.join("Cargo.toml.orig").exists() {
        tables += "\n[patch.crates-io]\n";
        for name in INTERNAL_CRATES {
            let sibling = find_package(&source.join(".."), name);
            let sibling = sibling.with_context(|| format!("unpack {name} beside {}", source.display()))?;
            tables += &format!("{name} = {}\n", format_path_source(&sibling)?);
        }
    }
    Ok(tables)
}

fn find_build_source() -> PathBuf {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    find_package(&package.join(".."), "ogdsl").unwrap_or_else(|| {
        let missing = package.with_file_name("ogdsl");
        terminal::print_message(format_args!(
            "warning: {} no longer exists: correct the ogdsl dependency in Cargo.toml",
            missing.display()
        ));
        missing
    })
}

/// Finds the package `name` at `directory`, which may also be a checkout or a directory of unpacked archives.
fn find_package(directory: &Path, name: &str) -> Option<PathBuf> {
    let has_name = |candidate: &PathBuf| {
        let manifest = fs::read_to_string(candidate.join("Cargo.toml")).ok().and_then(|it| it.parse::<Table>().ok());
        manifest.is_some_and(|it| it.get("package").and_then(|package| package.get("name")) == Some(&name.into()))
    };
    let subdirectories = [".", name, &format!("crates/{name}"), &format!("{name}-{}", env!("CARGO_PKG_VERSION"))];
    subdirectories
        .into_iter()
        .filter_map(|subdirectory| directory.join(subdirectory).canonicalize().ok())
        .find(has_name)
}

fn format_git_source(url: &str) -> String {
    match url.split_once('#') {
        Some((url, commit)) => format!("{{ git = {}, rev = {} }}", Value::from(url), Value::from(commit)),
        None => format!("{{ git = {} }}", Value::from(url)),
    }
}

fn format_path_source(directory: &Path) -> Result<String> {
    let text = directory
        .to_str()
        .with_context(|| format!("the path {} is not UTF-8, which Cargo.toml requires", directory.display()))?;
    Ok(format!("{{ path = {} }}", Value::from(text)))
}
