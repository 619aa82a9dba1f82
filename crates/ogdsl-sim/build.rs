//! `include_dir!` tracks the headers that exist, so Cargo must be told to notice a new one.

fn main() {
    println!("cargo::rerun-if-changed=include");
}
