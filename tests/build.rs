//! Writes a module for each page of the manual, with the page as its documentation, so that rustdoc runs its examples.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let mut modules = String::new();
    // A new page in the root goes unnoticed until another changes, since watching the root would take in target/.
    println!("cargo::rerun-if-changed=../docs");
    for entry in fs::read_dir("..")?.chain(fs::read_dir("../docs")?) {
        let page = entry?.path();
        let Some(name) = page.file_name().and_then(|name| name.to_str()).filter(|name| name.ends_with(".md")) else {
            continue;
        };
        println!("cargo::rerun-if-changed={}", page.display());
        // rustdoc would skip a block that names the file to save it as.
        let text = fs::read_to_string(&page)?;
        let lines = text.lines().map(|line| if line.starts_with("```rust file=") { "```rust" } else { line });
        fs::write(out.join(name), lines.collect::<Vec<_>>().join("\n"))?;
        modules +=
            &format!("#[doc = include_str!({name:?})]\nmod {} {{}}\n", name.to_lowercase().replace(['-', '.'], "_"));
    }
    fs::write(out.join("manual.rs"), modules)
}
