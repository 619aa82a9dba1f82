//! Differential testing of the emitted C++: `ogdsl test`, and [`Ops::check`] in a user's own tests.
//!
//! Each operator runs on the emulator in each of its signatures. The test cases cover special values, unaligned and
//! broadcast shapes, attribute values, and present and absent optional lanes. Every output element must have the bits
//! that the operator's expression graph gives before any optimization. All NaNs count as equal.
//!
//! With [`OperatorUnderTest::with_misround`], each element must instead lie in the enclosure that interval analysis of the
//! graph gives. That is still a single value wherever the language promises Rust's bits.

mod enclosure;
mod functions;
mod intervals;
mod operator_under_test;
mod precision;
mod reference;
mod samples;
mod test_case;
mod test_plan;
mod tolerance;
mod value;

use std::fmt;
use std::sync::OnceLock;

use itertools::Itertools;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rayon::iter::{IntoParallelRefIterator, ParallelBridge, ParallelIterator};

pub use self::operator_under_test::{OperatorUnderTest, Oracle};
pub use self::test_case::{LaneData, TestCase};
pub use self::value::Value;
use crate::Ops;

/// The result of checking one operator.
#[derive(Clone, Debug)]
pub struct Report {
    /// The name of the operator's function.
    pub operator: String,
    /// The number of combinations of storage types that were checked.
    pub signature_count: usize,
    /// The smallest failing test case that was found, with its actual and expected results.
    pub failure: Option<String>,
    /// The outputs whose formula loses precision in comparison with `f64`. These are not failures.
    pub precision_notes: Vec<String>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let plural = if self.signature_count == 1 { "" } else { "s" };
        match &self.failure {
            None => write!(f, "ok     {} ({} signature{plural})", self.operator, self.signature_count)?,
            Some(failure) => write!(f, "FAILED {}\n       {}", self.operator, failure.lines().join("\n       "))?,
        }
        self.precision_notes.iter().try_for_each(|note| write!(f, "\n       note: {note}"))
    }
}

/// Checks `operators` on all cores. After each signature, `report_progress` is called with the operator's name.
pub fn check_operators(operators: &[OperatorUnderTest], report_progress: impl Fn(&str) + Sync) -> Vec<Report> {
    let failures = operators.iter().map(|operator| vec![OnceLock::new(); operator.signature_count()]).collect_vec();
    let jobs = operators.iter().zip(&failures).flat_map(|(operator, failures)| {
        operator
            .selected_signatures
            .iter()
            .zip(failures)
            .map(move |(&signature, failure)| (operator, signature, failure))
    });
    // Every first signature runs before any second, so that no core waits for a host build on another.
    jobs.sorted_by_key(|&(_, signature, _)| signature).par_bridge().for_each(|(operator, signature, failure)| {
        failure.get_or_init(|| {
            operator.generate_cases(signature).iter().find_map(|case| operator.verify_case(case).err())
        });
        report_progress(&operator.emulated.name);
    });
    let notes: Vec<_> = operators.par_iter().map(precision::find_precision_loss).collect();
    let build_report = |(operator, failures, precision_notes): (&OperatorUnderTest, Vec<OnceLock<_>>, _)| Report {
        operator: operator.emulated.name.clone(),
        signature_count: operator.signature_count(),
        failure: failures.into_iter().find_map(|failure| failure.into_inner().flatten()),
        precision_notes,
    };
    itertools::izip!(operators, failures, notes).map(build_report).collect()
}

/// Keeps at most `count` of `operators`, and one signature of each. The same `seed` makes the same choice.
pub fn select_sample(operators: &mut Vec<OperatorUnderTest>, count: usize, seed: u64) {
    let rng = &mut samples::Generator::seed_from_u64(seed);
    operators.shuffle(rng);
    operators.truncate(count);
    for operator in operators {
        operator.selected_signatures = vec![rng.random_range(..operator.emulated.signatures.len())];
    }
}

impl Ops {
    /// Does what `ogdsl test` does for this module, and prints the reports.
    ///
    /// ```no_run
    /// #[ogdsl::ops]
    /// mod scaling {
    ///     #[op]
    ///     pub fn double(x: f32) -> f32 {
    ///         x + x
    ///     }
    /// }
    ///
    /// scaling::OPS.check();
    /// ```
    ///
    /// # Panics
    ///
    /// If an operator fails. The message shows the smallest failing input that was found.
    #[track_caller]
    pub fn check(&self) {
        let reports = check_operators(&self.compile().iter().map(OperatorUnderTest::new).collect_vec(), |_| {});
        let (failed, passed): (Vec<_>, Vec<_>) = reports.iter().partition(|report| report.failure.is_some());
        println!("{}", passed.iter().join("\n"));
        assert!(failed.is_empty(), "\n{}", failed.iter().join("\n"));
    }
}
