//! Random operators give on the emulator the bits that rustc's build of the same source gives.
//!
//! The build script writes them from `grammar.txt`. `OGDSL_PROGRAMS` is their count, and `OGDSL_SEED` their seed:
//!
//! ```sh
//! OGDSL_PROGRAMS=5000 OGDSL_SEED=1 cargo test -p ogdsl-random -- --nocapture
//! ```

use std::fs;

use ogdsl::check::{OperatorUnderTest, TestCase, Value};
use ogdsl::compiler::{Library, Scalar};
use ogdsl::prelude::*;
use rayon::prelude::*;

use self::generated::{CASES, Mode};

/// Larger calls are slow, so only an operator of [`FEW_OUTPUTS`] gets them.
const MOST_ELEMENTS: usize = 4700;
const FEW_OUTPUTS: usize = 2;

struct Case {
    /// The source for ogdsl.
    path: &'static str,
    /// What rustc made of it: the outputs for one element's inputs, followed by the attributes.
    function: fn(&[Option<Value>]) -> Vec<Value>,
}

#[allow(warnings, arithmetic_overflow, unconditional_panic, clippy::all)]
mod generated {
    use ogdsl::math::complex::{div as quotient, inv as inverse, real_div as real_quotient};
    use ogdsl::math::{complex, float, vector};

    use super::*;

    include!("shared.rs");

    pub const CASES: &[Case] = include!(concat!(env!("OUT_DIR"), "/cases.rs"));

    fn constant_power(x: f32, n: i32) -> f32 {
        vector::with_constants(|| float::powi(x, n))
    }
}

#[test]
fn random_operators_compute_what_rustc_does() {
    let failure = |case: &Case| {
        let failure = compare_with_native(case).err();
        println!("{}: {}", case.path, failure.as_deref().unwrap_or("ok"));
        failure
    };
    // So many programs in one operator may rightly be rejected, but that must stay rare.
    let (rejected, wrong): (Vec<_>, Vec<_>) =
        CASES.par_iter().filter_map(failure).partition(|failure| failure.contains("does not fit UB"));
    assert_eq!(wrong.len(), 0, "of {} operators", CASES.len());
    assert!(rejected.len() <= CASES.len() / 10, "{} of {} operators do not fit UB", rejected.len(), CASES.len());
}

fn compare_with_native(case: &Case) -> Result<(), String> {
    let source = fs::read_to_string(case.path).expect("the build script wrote it");
    let compiled = ogdsl::compile(&source, &Library::default())
        .map_err(|errors| format!("line {}: {}", errors[0].span.start().line, errors[0].message))?;
    let under_test = OperatorUnderTest::new(&compiled[0]);
    let by_rustc = |test_case: &TestCase| {
        let attributes = under_test.resolve_attributes(test_case);
        let call = |mut values: Vec<_>| {
            values.extend(attributes.iter().copied().map(Some));
            (case.function)(&values)
        };
        test_case.iter_element_inputs().map(call).collect()
    };
    let mut test_cases = under_test.generate_cases(under_test.signature_count() - 1);
    let is_small = compiled[0].interface.outputs.len() <= FEW_OUTPUTS;
    test_cases
        .retain(|test_case| is_small || test_case.compute_result_shape().iter().product::<usize>() <= MOST_ELEMENTS);
    test_cases.iter().try_for_each(|test_case| under_test.verify_against(test_case, &by_rustc))?;
    // The kernel is right, so `ogdsl test` must find it so.
    let short = test_cases
        .iter()
        .find(|test_case| test_case.compute_result_shape() == [5, 13])
        .expect("one of the usual shapes");
    under_test.verify_case(short).map_err(|failure| format!("against its formula, {failure}"))
}

/// The type of a parameter.
trait Argument {
    fn new(value: Option<Value>) -> Self;
}

macro_rules! arguments {
    ($($type:ty: $scalar:ident),*) => {$(
        impl Argument for $type {
            fn new(value: Option<Value>) -> Self {
                value.expect("a lane that is not optional").cast_to(Scalar::$scalar).into()
            }
        }
    )*};
}

arguments!(f32: F32, f16: F16, bf16: Bf16, Complex32: Complex, bool: Bool, i8: I8, u8: U8, i16: I16, i32: I32, i64: I64);

impl Argument for Mode {
    fn new(value: Option<Value>) -> Self {
        let mut modes = [Self::Plain, Self::Half, Self::Last].into_iter();
        modes.find(|&mode| mode as i32 == i32::new(value)).expect("a discriminant")
    }
}

impl<T: Argument> Argument for Option<T> {
    fn new(value: Option<Value>) -> Self {
        value.is_some().then(|| T::new(value))
    }
}
