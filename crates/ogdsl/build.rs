//! `include_dir!` tracks the files that exist, so Cargo must be told to notice a new one.

fn main() {
    println!("cargo::rerun-if-changed=templates");
}
