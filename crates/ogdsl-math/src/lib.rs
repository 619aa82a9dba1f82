//! The maths library of ogdsl, written in its own language.
//!
//! rustc compiles these functions, so they can be tested natively. The ogdsl compiler reads the same text, in
//! [`SOURCES`], and inlines it into vector instructions. Every `pub fn` outside [`vector`], [`approximate`], [`bit_exact`] and
//! [`derivative`] is a method or an operator of its module's type, under Rust's name; integer operations are the wrapping
//! forms.
//!
//! # Writing a function
//!
//! - The compiler ignores `use` and `mod`. A bare name is an item of the same top-level module; write any other as
//!   `module::name`, and the constants of `std` with their full path.
//! - Name local variables for what they hold: the generated kernels show those names.
//! - There are no generics, references, closures, structs, macros or `f64`. Loops have constant bounds and are unrolled.
//! - An `if` on lanes computes both sides. The exception is `if m > LIMIT { f(..) } else { .. }` with a `#[cold]` `f`,
//!   which only a tile that holds such an `m` calls. Within a cold function, another one is inlined.
//! - Divide with [`vector::div`], which the tests can misround. `/` is only for scalars and constant powers of two.
//! - An operator or method that is not a single instruction compiles to the function of that name here. Call inexact
//!   functions by path, because natively the method is that of `std`.

pub mod approximate;
pub mod complex;
pub mod convert;
pub mod derivative;
pub mod float;
pub mod int32;
pub mod int64;
pub mod narrow;
pub mod uint32;
pub mod vector;

pub use approximate::{VARIANTS, Variant};
pub use float::bit_exact;

/// The library's text: each file, with the top-level module that it belongs to.
pub const SOURCES: &[(&str, &str)] = &[
    ("approximate", include_str!("approximate/erf.rs")),
    ("approximate", include_str!("approximate/exponential.rs")),
    ("approximate", include_str!("approximate/hyperbolic.rs")),
    ("approximate", include_str!("approximate/inverse_trig.rs")),
    ("approximate", include_str!("approximate/power.rs")),
    ("approximate", include_str!("approximate/trig.rs")),
    ("bit_exact", include_str!("float/bit_exact.rs")),
    ("complex", include_str!("complex.rs")),
    ("convert", include_str!("convert.rs")),
    ("derivative", include_str!("derivative/complex.rs")),
    ("derivative", include_str!("derivative/real.rs")),
    ("float", include_str!("float/erf.rs")),
    ("float", include_str!("float/exact.rs")),
    ("float", include_str!("float/exponential.rs")),
    ("float", include_str!("float/hyperbolic.rs")),
    ("float", include_str!("float/inverse_trig.rs")),
    ("float", include_str!("float/power.rs")),
    ("float", include_str!("float/remainder.rs")),
    ("float", include_str!("float/trig.rs")),
    ("int32", include_str!("int32.rs")),
    ("int64", include_str!("int64.rs")),
    ("narrow", include_str!("narrow.rs")),
    ("uint32", include_str!("uint32.rs")),
];

#[cfg(test)]
mod tests;
