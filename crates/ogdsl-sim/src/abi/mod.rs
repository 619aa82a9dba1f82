//! The structs and enumerations that Rust and the compiled C++ pass to each other.

pub mod host;
pub mod kernel;
pub mod layout;
