//! Records the repository and commit that `cargo install --git` is building, for `ogdsl new` to depend on.

use std::fs;
use std::path::Path;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if let Some(source) = find_git_source(Path::new(env!("CARGO_MANIFEST_DIR"))) {
        println!("cargo::rustc-env=OGDSL_GIT_SOURCE={source}");
    }
}

/// Cargo does not pass the source URL to a build script, but it fetches the source into `db/NAME` and builds it in
/// `checkouts/NAME/COMMIT`.
fn find_git_source(package: &Path) -> Option<String> {
    let checkout = package.ancestors().find(|directory| directory.join(".cargo-ok").exists())?;
    let repository = checkout.parent()?;
    let database = repository.parent()?.with_file_name("db").join(repository.file_name()?);
    let fetched = fs::read_to_string(database.join("FETCH_HEAD")).ok()?;
    let url = fetched.lines().next()?.split_whitespace().next_back()?;
    url.contains("://").then(|| format!("{url}#{}", checkout.file_name().unwrap_or_default().display()))
}
