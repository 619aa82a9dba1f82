//! Each operator of the catalogue on the emulator, against its definition in `f64`.
//!
//! Ranges, special values and shapes are those of the operator's source in `docs/catalogue.md`, with long axes shortened.

mod arithmetic;
mod case;
mod complex;
mod learning;
mod precision;
mod run;

use case::Distribution::{self, OneOf, Uniform, WithSpecials};
use case::symmetric_range;

const INFINITY: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;
const ZEROS: Distribution = OneOf(&[0.0]);
const SPECIAL_VALUES: Distribution = OneOf(&[0.0, -0.0, 1.0, -1.0, 2.5, INFINITY, -INFINITY, NAN]);

/// The ranges and the special values of cann-bench.
const BENCH_DISTRIBUTIONS: [Distribution; 11] = [
    symmetric_range(0.1),
    symmetric_range(1.0),
    symmetric_range(3.0),
    Uniform(-5.0, 10.0),
    Uniform(-20.0, 40.0),
    symmetric_range(100.0),
    symmetric_range(1000.0),
    symmetric_range(65504.0),
    ZEROS,
    WithSpecials(0.1, &[INFINITY, -INFINITY]),
    WithSpecials(0.5, &[NAN]),
];

#[test]
fn the_catalogue_has_only_operators_that_are_tested_here() {
    let tests = [include_str!("arithmetic.rs"), include_str!("complex.rs"), include_str!("learning.rs")].concat();
    let operators = ogdsl_ops::ALL.iter().flat_map(|module| module.compile()).map(|compiled| compiled.interface);
    for operator in operators.filter(|operator| operator.gradient.is_none()) {
        assert!(tests.contains(&format!("check_operator(\"{}\"", operator.name)), "`{}` has no test", operator.name);
    }
}
