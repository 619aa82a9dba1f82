//! Tests that drive the `ogdsl` binary as a user would.

mod bench;
mod cache;
mod explain;
mod generate;
mod input_files;
mod manual;
mod new;
mod npy;
mod project;
mod run;
mod sources;
mod test;
mod usage;
