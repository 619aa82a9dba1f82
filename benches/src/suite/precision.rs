//! The speed that approximation and narrow arithmetic gain. The plain evaluation is the one with `tolerance = 0.0`.

use anyhow::Result;
use clap::ValueEnum;
use comfy_table::Table;
use itertools::{Itertools, iproduct};
use ogdsl::Ops;
use ogdsl::compiler::Scalar;
use ogdsl::sim::timing::{Bound, Report};
use ogdsl::sim::{Cache, Soc};

use super::headline::{KernelPair, POLAR_SIZES};
use super::target::{Target, TargetTable};
use super::{M, compute_geometric_mean, create_table};
use crate::formulas::{float_functions, library_forms, naive_forms, narrow_arithmetic, published_formulas};
use crate::generated::{GeneratedOperator, Workload, list_operator_names};

const SOC: Soc = Soc::Ascend910B2;

/// One table of the benchmark.
#[derive(Clone, Copy, ValueEnum)]
pub enum Part {
    /// Common 16-bit functions, against the roofline (128M elements, cold)
    Common,
    /// Operations on bool, i8 and u8, against the roofline (128M elements, cold)
    Narrow,
    /// Twenty 16-bit formulas from the literature, against the roofline (128M elements, cold)
    Literature,
    /// f32 functions with `tolerance = 1e-4`, against their naive formulas (4M elements, warm)
    NearZero,
    /// Polar with `tolerance = 1e-5`, against the hand-written kernel (1M to 4M elements, warm)
    Polar,
}

impl Part {
    /// Times the operators whose names contain `filter`. With `shows_all_cases`, Polar's table shows every case.
    pub fn build_table(self, filter: &str, shows_all_cases: bool) -> Result<Table> {
        match self {
            Self::Common => build_approximation_table(float_functions::OPS, filter),
            Self::Narrow => build_narrow_table(filter),
            Self::Literature => build_approximation_table(published_formulas::OPS, filter),
            Self::NearZero => build_near_zero_table(filter),
            Self::Polar => build_polar_table(shows_all_cases),
        }
    }
}

fn select_operator_names(module: Ops, filter: &str) -> impl Iterator<Item = String> {
    list_operator_names(module).into_iter().filter(move |name| name.contains(filter))
}

/// Times a cold call on 128M elements in each storage type of the operator that is narrower than `f32`.
fn time_narrow_types(module: Ops, name: &str, tolerance: Option<f64>) -> Result<Vec<(Scalar, Report)>> {
    let generated = GeneratedOperator::find_with_tolerance(&[module], name, tolerance)?;
    let time_signature = |types: &Vec<Scalar>| {
        let operands = types.iter().map(|&ty| (ty, vec![128 * M])).collect();
        Ok((types[0], generated.time_workload(&Workload { operands, ..Workload::default() }, SOC, Cache::Cold)?))
    };
    let input_types = generated.compiled.interface.signatures.iter().map(|signature| &signature.inputs);
    input_types.filter(|types| types[0].size() < size_of::<f32>()).map(time_signature).collect()
}

/// The cells for the time over the roofline, and for the bottleneck.
fn format_report(report: &Report) -> [String; 2] {
    [format!("{:.2}x", report.time_us / report.limit_us), report.bound.to_string()]
}

fn build_approximation_table(module: Ops, filter: &str) -> Result<Table> {
    let mut table =
        create_table(&["Operator", "Type", "Plain, roofline", "Bound", "Default, roofline", "Bound", "Speedup"]);
    let (mut speedups, mut vector_bound_speedups) = (Vec::new(), Vec::new());
    for name in select_operator_names(module, filter) {
        let plain_reports = time_narrow_types(module, &name, Some(0.0))?;
        for ((ty, plain), (_, default)) in plain_reports.into_iter().zip(time_narrow_types(module, &name, None)?) {
            let speedup = plain.time_us / default.time_us;
            speedups.push(speedup);
            vector_bound_speedups.extend((plain.bound == Bound::Vector).then_some(speedup));
            let cells = [[name.clone(), ty.to_string()], format_report(&plain), format_report(&default)];
            table.add_row(cells.into_iter().flatten().chain([format!("{speedup:.3}x")]));
        }
    }
    let mean_label = format!("Geometric mean of the {} vector-bound plain kernels", vector_bound_speedups.len());
    let lowest_speedup = speedups.into_iter().fold(f64::INFINITY, f64::min);
    for (label, speedup) in [(&*mean_label, compute_geometric_mean(&vector_bound_speedups)), ("Lowest", lowest_speedup)]
    {
        table.add_row([label, "", "", "", "", "", &format!("{speedup:.3}x")]);
    }
    Ok(table)
}

/// These operations are exact, so `tolerance = 0.0` gives the same kernels.
fn build_narrow_table(filter: &str) -> Result<Table> {
    let mut table = create_table(&["Operator", "Type", "Roofline", "Bound"]);
    for name in select_operator_names(narrow_arithmetic::OPS, filter) {
        for (ty, report) in time_narrow_types(narrow_arithmetic::OPS, &name, None)? {
            table.add_row([[name.clone(), ty.to_string()], format_report(&report)].concat());
        }
    }
    Ok(table)
}

fn build_near_zero_table(filter: &str) -> Result<Table> {
    let mut table = create_table(&["Operator", "Plain, us", "Tolerance 1e-4, us", "Naive, us", "Tolerance / naive"]);
    let time_operator = |module, name: &str, tolerance| {
        let generated = GeneratedOperator::find_with_tolerance(&[module], name, tolerance)?;
        anyhow::Ok(generated.time_equal_shapes(4 * M, SOC)?.time_us)
    };
    for name in select_operator_names(library_forms::OPS, filter) {
        let plain_us = time_operator(library_forms::OPS, &name, Some(0.0))?;
        let approximated_us = time_operator(library_forms::OPS, &name, None)?;
        let naive_us = time_operator(naive_forms::OPS, &format!("naive_{name}"), None)?;
        let times = [plain_us, approximated_us, naive_us].map(|time_us| format!("{time_us:.2}"));
        table.add_row([name].into_iter().chain(times).chain([format!("{:.2}x", approximated_us / naive_us)]));
    }
    Ok(table)
}

fn build_polar_table(shows_all_cases: bool) -> Result<Table> {
    let mut results = TargetTable::new(shows_all_cases);
    for (work, tolerance, speedup) in [("Plain", 0.0, 2.0), ("Tolerance 1e-5", 1e-5, 2.5)] {
        let polar = KernelPair::build_polar(Some(tolerance))?;
        let cases = iproduct!(POLAR_SIZES, Soc::iter_all().collect_vec());
        results.add_group(work, Target::Faster(speedup), cases.map(|(size, soc)| polar.compare_times(size, soc)))?;
    }
    Ok(results.table)
}
