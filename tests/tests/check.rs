//! `ogdsl::check` passes correct kernels, and reports wrong ones with a small input.

use ogdsl::check::{OperatorUnderTest, Report, check_operators};
use ogdsl::{Compiled, emit, layout};

use crate::common::compile_operator;

#[ogdsl::ops]
mod correct {
    #[derive(Clone, Copy)]
    pub enum Power {
        Cube,
        Seventh,
    }

    #[op]
    pub fn accumulate(
        total: &mut f32,
        x: f32,
        weight: Option<i8>,
        #[attr(default = Power::Cube)] power: Power,
    ) -> bool {
        let term = match power {
            Power::Cube => x.powi(3),
            Power::Seventh => x.powi(7),
        };
        *total += term * weight.unwrap_or(1) as f32;
        total.is_finite()
    }

    /// Where it is used, `choice` is a scalar.
    #[op]
    pub fn decided_condition(x: f32, #[attr] outer: bool, #[attr] inner: bool) -> f32 {
        let choice = if outer { inner } else { x > 0.0 };
        if !outer {
            x
        } else if choice {
            x + 1.0
        } else {
            x * 3.0
        }
    }

    /// The tile of `mask` is written first and read last, also where a broadcast `mask` is not loaded again.
    #[op]
    pub fn reused_narrow_tile(x: f32, y: f32, mask: i8, #[attr(default = 2.0)] scale: f32) -> (f32, f32) {
        (mask as f32 * (x * scale), y)
    }
}

#[ogdsl::ops]
mod mutated {
    #[op(packed_outputs)]
    pub fn lossy(x: f32, y: f32) -> (f32, f32) {
        let rounded = (x + 1000.0) - 1000.0;
        let chosen = if y < 2.5 { x } else { y };
        (rounded, chosen)
    }
}

#[ogdsl::ops]
mod inexact {
    use ogdsl::prelude::*;

    /// Errors pass through a cancellation, a comparison, a rounding, an integer operation and complex functions.
    #[op]
    pub fn propagated(x: f32, y: f32) -> (f32, f32, i32, Complex32) {
        let ratio = x / y;
        let branch = if x.tanh() > 0.5 { ratio.sin() } else { y.sqrt() };
        (x.exp() - 1.0, branch, y.ln() as i32 ^ 5, Complex32::new(ratio, x).exp() / Complex32::new(y.exp(), 1.0))
    }

    #[op]
    pub fn scaled_exp(x: f32) -> (f32, f32) {
        (x.exp() * 1.5, x.powi(2) * 2.5)
    }

    #[op]
    pub fn floor_of_quotient(a: f32, b: f32) -> f32 {
        (a / b).floor()
    }
}

#[ogdsl::ops]
mod uncorrected {
    /// `algebraic_div` is always a bare Div.
    #[op]
    pub fn floor_of_quotient(a: f32, b: f32) -> f32 {
        a.algebraic_div(b).floor()
    }
}

/// Checks an operator after replacing each `original` in its kernel with `replacement`.
fn check_mutant(compiled: &Compiled, original: &str, replacement: &str, misround: bool) -> Report {
    let mut files = emit::sources([compiled]);
    let kernel = files.get_mut(&layout::get_kernel_path(compiled)).unwrap();
    assert!(kernel.contains(original), "{kernel}");
    *kernel = kernel.replace(original, replacement);
    check_operators(&[OperatorUnderTest::with_files(compiled, files).with_misround(misround)], |_| {}).remove(0)
}

#[test]
fn a_correct_kernel_passes() {
    correct::OPS.check();
}

#[test]
fn a_kernel_that_is_wrong_at_one_value_fails_with_that_value() {
    let failure = check_mutant(&compile_operator(mutated::OPS, "lossy"), "CMPMODE::LT", "CMPMODE::LE", false).failure;
    let expected = "with x: f32[1], y: f32[1]\nat element 0, lossy(x = 0.0, y = 2.5)\ngave chosen = 0.0, expected 2.5";
    assert_eq!(failure.unwrap(), expected);
}

#[test]
fn a_race_fails_at_its_line_and_lost_precision_is_a_note() {
    let report = check_mutant(&compile_operator(mutated::OPS, "lossy"), "PipeBarrier<PIPE_V>();", "", false);
    let (failure, notes) = (report.failure.unwrap(), report.precision_notes);
    assert!(failure.starts_with("with x: f32[1], y: f32[1]\n") && failure.contains("og_lossy.cpp:"), "{failure}");
    assert!(matches!(&notes[..], [note] if note.starts_with("`rounded` loses two digits")), "{notes:?}");
}

#[test]
fn with_misround_a_correct_kernel_is_within_its_bounds_but_has_other_bits() {
    let operator = OperatorUnderTest::new(&compile_operator(inexact::OPS, "propagated")).with_misround(true);
    let case = &operator.generate_cases(0)[0];
    assert_eq!(operator.verify_case(case), Ok(()));
    assert!(operator.verify_against(case, &|case| operator.compute_expected(case)).is_err());
}

#[test]
fn with_misround_an_error_of_a_few_ulps_fails() {
    let operator = compile_operator(inexact::OPS, "scaled_exp");
    // The first factor is 2 ulps too large, which exceeds the bound of `exp`. The second, of an exact result, is 1 ulp.
    let failure = check_mutant(&operator, "1.5f", "1.5000002f", true).failure.unwrap();
    assert!(failure.contains("gave out0 = ") && failure.contains(" to "), "{failure}");
    let failure = check_mutant(&operator, "2.5f", "2.5000002f", true).failure.unwrap();
    assert!(failure.ends_with("gave out1 = 2.5000002, expected 2.5"), "{failure}");
}

#[test]
fn with_misround_the_floor_of_an_uncorrected_quotient_fails() {
    let corrected = compile_operator(inexact::OPS, "floor_of_quotient");
    let operator = OperatorUnderTest::with_files(&corrected, emit::sources(&uncorrected::OPS.compile()));
    let case = &operator.generate_cases(0)[0];
    assert_eq!(OperatorUnderTest::new(&corrected).with_misround(true).verify_case(case), Ok(()));
    assert_eq!(operator.verify_case(case), Ok(()));
    let failure = operator.with_misround(true).verify_case(case).unwrap_err();
    let (actual, expected) = failure.split_once("gave out = ").unwrap().1.split_once(", expected ").unwrap();
    assert_eq!((actual.parse::<f32>().unwrap() - expected.parse::<f32>().unwrap()).abs(), 1.0, "{failure}");
}
