//! Targets that a group of cases must reach, and the table of each group's worst case.

use std::fmt;

use anyhow::{Context, Result};
use comfy_table::Table;
use ogdsl::sim::timing::Report;

/// A generated kernel and the hand-written one, on the same work.
pub struct Comparison {
    pub case: String,
    pub generated: Report,
    pub baseline_us: f64,
}

impl Comparison {
    fn compute_speedup(&self) -> f64 {
        self.baseline_us / self.generated.time_us
    }

    fn roofline_ratio(&self) -> f64 {
        self.generated.time_us / self.generated.limit_us
    }
}

#[derive(Clone, Copy)]
pub enum Target {
    /// At least this many times the baseline's speed.
    Faster(f64),
    /// At most 5% above the roofline.
    Roofline,
}

impl Target {
    /// At least 1 if the comparison meets the target.
    fn compute_margin(self, comparison: &Comparison) -> f64 {
        match self {
            Self::Faster(factor) => comparison.compute_speedup() / factor,
            Self::Roofline => 1.05 / comparison.roofline_ratio(),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Faster(factor) => write!(f, "{factor:.1}x faster"),
            Self::Roofline => write!(f, "1.05x roofline"),
        }
    }
}

/// One row for each group: its worst case, or with `shows_all_cases` every case.
pub struct TargetTable {
    pub table: Table,
    shows_all_cases: bool,
}

impl TargetTable {
    pub fn new(shows_all_cases: bool) -> Self {
        let case = if shows_all_cases { "Case" } else { "Worst case" };
        let header = ["Work", "Target", case, "Ours, us", "Baseline, us", "Faster", "Roofline", "Bound", "Met"];
        Self { table: super::create_table(&header), shows_all_cases }
    }

    pub fn add_group(
        &mut self,
        work: &str,
        target: Target,
        comparisons: impl IntoIterator<Item = Result<Comparison>>,
    ) -> Result<()> {
        let comparisons: Vec<_> = comparisons.into_iter().collect::<Result<_>>()?;
        let worst = comparisons
            .iter()
            .min_by(|a, b| target.compute_margin(a).total_cmp(&target.compute_margin(b)))
            .context("no cases")?;
        for comparison in if self.shows_all_cases { &comparisons[..] } else { std::slice::from_ref(worst) } {
            self.table.add_row([
                work.to_owned(),
                target.to_string(),
                comparison.case.clone(),
                format!("{:.2}", comparison.generated.time_us),
                format!("{:.2}", comparison.baseline_us),
                format!("{:.2}x", comparison.compute_speedup()),
                format!("{:.3}x", comparison.roofline_ratio()),
                comparison.generated.bound.to_string(),
                if target.compute_margin(comparison) >= 1.0 { "yes" } else { "NO" }.to_owned(),
            ]);
        }
        Ok(())
    }
}
