//! End-to-end, snapshot and compile-error tests. The doctests are the Rust examples of the READMEs and of docs/.

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/manual.rs"));
