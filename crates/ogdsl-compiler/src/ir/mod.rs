//! The intermediate representations, from the source down to the kernel.
//!
//! | IR | Level | Produced by |
//! |---|---|---|
//! | `hir` | Typed syntax trees of functions | `frontend` |
//! | [`interface`] | An operator's lanes, attributes and signatures | `frontend`, `autodiff` |
//! | [`expr`] | Straight-line code over Rust's types and methods | `expand`, `autodiff` |
//! | [`chain`] | Straight-line code over the vector core's types and primitives | `legalize` |
//! | [`kernel`] | Vector instructions on slots of UB | `backend` |
//!
//! The last three print as text through `Display`, and have a `verify_invariants` method, which debug builds call after each stage.

/// Defines an index type that prints as `$prefix` and its number.
macro_rules! define_id {
    ($(#[$attribute:meta])* $visibility:vis $name:ident, $prefix:literal) => {
        oxc_index::define_index_type! {
            $(#[$attribute])*
            $visibility struct $name = u32;
            DISPLAY_FORMAT = concat!($prefix, "{}");
        }
    };
}

/// Returns an error with the formatted message from a verifier, unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}

pub(crate) use define_id;

pub mod approximation;
pub mod chain;
pub(crate) mod constants;
pub mod expr;
pub(crate) mod hir;
pub mod interface;
pub(crate) mod intrinsic;
pub mod kernel;
pub mod source_map;
