//! Compares the timing model with the published hardware timings in `calibration/published.toml`.

use std::fmt;

use anyhow::{Context, Result};
use ogdsl_sim::timing::{Bound, Pipe};
use ogdsl_sim::{Cache, LaunchFile, Soc};
use serde::Deserialize;

use crate::baseline::{PolarCall, launch};

#[derive(Deserialize)]
struct Published {
    series: Vec<Series>,
}

#[derive(Deserialize)]
struct Series {
    soc: Soc,
    cache: Cache,
    rows: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    id: String,
    description: String,
    published_us: f64,
    #[serde(default)]
    sets_constant: bool,
    #[serde(default)]
    measures: MeasuredInterval,
    /// The launch does one of this many equal parts of the measured work.
    part_count: Option<f64>,
    polar: Option<Polar>,
}

/// The interval that a published timing covers.
#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum MeasuredInterval {
    /// The whole task, as the profiler reports it.
    #[default]
    Task,
    /// A timer inside the kernel, which excludes the launch overhead.
    Kernel,
    /// The time for which the vector pipe is busy.
    VectorPipe,
}

#[derive(Deserialize)]
struct Polar {
    abs: Vec<usize>,
    angle: Vec<usize>,
    buffers: u32,
}

/// One published timing and the modelled time of the same kernel.
#[derive(Debug)]
pub struct Comparison {
    /// The row's name in the data file.
    pub id: String,
    /// The measured configuration.
    pub description: String,
    /// Whether a constant of the model was derived from it. Otherwise it is held out.
    pub sets_constant: bool,
    /// The chip.
    pub soc: Soc,
    /// The time on hardware.
    pub published_us: f64,
    /// The time in the model.
    pub modelled_us: f64,
    /// The bottleneck in the model.
    pub bound: Bound,
}

impl Comparison {
    /// The relative error, positive where the model is slower than the hardware.
    pub fn relative_error(&self) -> f64 {
        self.modelled_us / self.published_us - 1.0
    }
}

/// All rows. It prints as a Markdown table and a summary.
#[derive(Debug)]
pub struct Calibration {
    /// In the order of the data file.
    pub rows: Vec<Comparison>,
}

impl Calibration {
    /// Runs every row on the emulator.
    pub fn compare_all_rows() -> Result<Self> {
        let published: Published = toml::from_str(include_str!("../calibration/published.toml"))?;
        let mut rows = Vec::new();
        for series in &published.series {
            for row in &series.rows {
                rows.push(
                    compare_row(row, series.soc, series.cache).with_context(|| format!("in the row {}", row.id))?,
                );
            }
        }
        Ok(Self { rows })
    }

    /// The median magnitude of the relative errors, over the rows with this value of `sets_constant`.
    pub fn compute_median_error(&self, sets_constant: bool) -> f64 {
        let rows = self.rows.iter().filter(|row| row.sets_constant == sets_constant);
        let mut errors: Vec<_> = rows.map(|row| row.relative_error().abs()).collect();
        errors.sort_by(f64::total_cmp);
        errors[(errors.len() - 1) / 2].midpoint(errors[errors.len() / 2])
    }
}

fn compare_row(row: &Row, soc: Soc, cache: Cache) -> Result<Comparison> {
    let launch = match &row.polar {
        Some(Polar { abs, angle, buffers }) => {
            let call = PolarCall::new(abs, angle)?;
            launch::build_polar(call.elements, call.period, *buffers, soc)
        }
        None => LaunchFile::read(crate::get_crate_path(&format!("calibration/launches/{}.toml", row.id)))?,
    };
    let report = crate::time_launch(&launch, soc, cache)?;
    let (launch_us, part_us) = match row.measures {
        MeasuredInterval::Task => (report.launch_us, report.time_us - report.launch_us),
        MeasuredInterval::Kernel => (0.0, report.time_us - report.launch_us),
        MeasuredInterval::VectorPipe => (0.0, report.busy_us(Pipe::V)),
    };
    let modelled_us = launch_us + part_us * row.part_count.unwrap_or(1.0);
    let (id, description) = (row.id.clone(), row.description.clone());
    Ok(Comparison {
        id,
        description,
        sets_constant: row.sets_constant,
        soc,
        published_us: row.published_us,
        modelled_us,
        bound: report.bound,
    })
}

impl fmt::Display for Calibration {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let write_row =
            |f: &mut fmt::Formatter, [id, description, soc, published, modelled, error, bound, role]: [&str; 8]| {
                writeln!(
                    f,
                    "| {id:18} | {description:39} | {soc:5} | {published:>12} | {modelled:>11} | {error:>6} | {bound:7} | {role:8} |"
                )
            };
        write_row(f, ["Row", "Description", "SoC", "Published us", "Modelled us", "Error", "Bound", "Role"])?;
        write_row(f, ["---", "---", "---", "--:", "--:", "--:", "---", "---"])?;
        for row in &self.rows {
            let [published, modelled] = [row.published_us, row.modelled_us].map(|time| format!("{time:.1}"));
            let error = format!("{:+.1}%", 100.0 * row.relative_error());
            write_row(
                f,
                [
                    &row.id,
                    &row.description,
                    &row.soc.to_string(),
                    &published,
                    &modelled,
                    &error,
                    &row.bound.to_string(),
                    if row.sets_constant { "fitted" } else { "held out" },
                ],
            )?;
        }
        let [fitted, held_out] = [true, false].map(|sets_constant| {
            let row_count = self.rows.iter().filter(|row| row.sets_constant == sets_constant).count();
            format!("{:.1}% over the {row_count}", 100.0 * self.compute_median_error(sets_constant))
        });
        write!(f, "\nThe median error is {fitted} fitted rows, and {held_out} held-out rows.")
    }
}
