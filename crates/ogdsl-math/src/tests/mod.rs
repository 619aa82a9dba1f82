//! Every function against `f64`, `std` or `num-complex`, on special values and on a seeded sample.

mod accuracy;
mod approximate;
mod bit_exact;
mod complex;
pub mod device;
mod exact;
mod inputs;
mod integers;
mod table;
