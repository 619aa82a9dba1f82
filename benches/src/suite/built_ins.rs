//! The catalogue's modelled times compared with the measured times of the vendor's built-in operators, on the
//! 910B2 with a cold cache.

use anyhow::{Context, Result};
use comfy_table::Table;
use itertools::Itertools;
use ogdsl::compiler::ir::interface::Interface;
use ogdsl::compiler::{Constant, Scalar};
use ogdsl::sim::timing::Report;
use ogdsl::sim::{Cache, Soc};
use serde::Deserialize;

use super::{compute_geometric_mean, create_table};
use crate::formulas::float_functions;
use crate::generated::{GeneratedOperator, Workload};

/// The uncertainty of the model on a small launch, which one column adds to each modelled time.
const MARGIN_US: f64 = 3.0;
/// This passes cann-bench's accuracy rule, which allows `f32` a mean relative error of 2^-13.
const TOLERANCE: f64 = 1e-4;
/// The tasks that are also timed with [`TOLERANCE`].
const APPROXIMATED_TASKS: [&str; 3] = ["gelu", "sigmoid", "mish"];

#[derive(Deserialize)]
struct Case {
    task: String,
    case: u32,
    operands: String,
    attributes: String,
    measured_us: f64,
    kernel_count: u32,
}

impl Case {
    fn build_workload(&self, operator: &Interface) -> Result<Workload> {
        let operand = |text: &str| {
            let (ty, shape) = text.split_once(':').context("an operand is TYPE:SHAPE")?;
            anyhow::Ok((ty.parse()?, shape.split('x').map(str::parse).try_collect()?))
        };
        let attribute = |text: &str| {
            let (name, value) = text.split_once('=').context("an attribute is NAME=VALUE")?;
            let attribute =
                operator.attributes.iter().find(|attribute| attribute.name == name).context("no such attribute")?;
            let value = match attribute.variants.iter().find(|variant| variant.keyword == value) {
                Some(variant) => Constant { ty: Scalar::I32, bits: variant.value.into() },
                None if attribute.ty == Scalar::Bool => Constant::from_bool(value.parse()?),
                None => Constant::from_f32(value.parse()?),
            };
            anyhow::Ok((name.to_owned(), value))
        };
        Ok(Workload {
            operands: self.operands.split_whitespace().map(operand).try_collect()?,
            attributes: self.attributes.split_whitespace().map(attribute).try_collect()?,
            dtype: None,
        })
    }
}

/// A case, and the modelled launch of the generated kernel on it.
type Comparison<'a> = (&'a Case, Report);

/// Times the `cases` of one task.
fn time_cases(cases: &[Case], tolerance: Option<f64>) -> Result<Vec<Comparison<'_>>> {
    let modules = [ogdsl_ops::ALL, &[float_functions::OPS]].concat();
    let generated = GeneratedOperator::find_with_tolerance(&modules, &cases[0].task, tolerance)?;
    let time_case = |case: &Case| {
        generated.time_workload(&case.build_workload(&generated.compiled.interface)?, Soc::Ascend910B2, Cache::Cold)
    };
    cases.iter().map(|case| Ok((case, time_case(case)?))).collect()
}

/// Adds a row for the `comparisons` with a single kernel, and a row for those with a chain of several.
fn add_rows(table: &mut Table, name: &str, comparisons: &[Comparison]) {
    let (single, chained): (Vec<_>, Vec<_>) = comparisons.iter().partition(|(case, _)| case.kernel_count == 1);
    for (baseline, group) in [("One kernel", single), ("A chain", chained)].iter().filter(|it| !it.1.is_empty()) {
        let compute_ratios = |get_time_us: fn(&Report) -> f64| {
            group.iter().map(|(case, report)| case.measured_us / get_time_us(report)).collect_vec()
        };
        let speedups = compute_ratios(|report| report.time_us);
        let factors = [
            compute_geometric_mean(&speedups),
            compute_geometric_mean(&compute_ratios(|report| report.time_us + MARGIN_US)),
            speedups.iter().copied().fold(f64::INFINITY, f64::min),
            compute_geometric_mean(&compute_ratios(|report| report.limit_us)),
        ];
        let labels = [name.to_owned(), baseline.to_string(), group.len().to_string()];
        table.add_row(labels.into_iter().chain(factors.map(|factor| format!("{factor:.2}x"))));
    }
}

/// The measured times divided by the modelled times, for each task. With `shows_all_cases` each case has a row too.
pub fn build_table(shows_all_cases: bool) -> Result<Table> {
    let mut reader =
        csv::ReaderBuilder::new().comment(Some(b'#')).from_path(crate::get_crate_path("vendor/built_ins.csv"))?;
    let cases: Vec<Case> = reader.deserialize().try_collect()?;
    let with_margin = format!("With {MARGIN_US} us added");
    let mut table =
        create_table(&["Task", "Baseline", "Cases", "Geometric mean", &with_margin, "Lowest", "At the roofline"]);
    for (tolerance, suffix) in [(None, String::new()), (Some(TOLERANCE), format!(", tolerance = {TOLERANCE:e}"))] {
        let mut all_comparisons = Vec::new();
        let tasks = cases.chunk_by(|a, b| a.task == b.task);
        for task in tasks.filter(|task| tolerance.is_none() || APPROXIMATED_TASKS.contains(&&*task[0].task)) {
            let comparisons = time_cases(task, tolerance)?;
            for comparison @ (case, report) in comparisons.iter().filter(|_| shows_all_cases) {
                let operands = case.operands.split(' ').dedup().join(" ");
                let name = format!("{} {}{suffix}: {operands}, bound by {}", case.task, case.case, report.bound);
                add_rows(&mut table, &name, std::slice::from_ref(comparison));
            }
            add_rows(&mut table, &format!("{}{suffix}", task[0].task), &comparisons);
            all_comparisons.extend(comparisons);
        }
        if tolerance.is_none() {
            add_rows(&mut table, "All", &all_comparisons);
        }
    }
    Ok(table)
}
