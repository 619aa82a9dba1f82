//! The benchmarks of generated kernels. Each returns a Markdown table of modelled times.

pub mod broadcast;
pub mod built_ins;
pub mod catalogue;
pub mod headline;
pub mod plot;
pub mod precision;
mod target;

use comfy_table::Table;
use comfy_table::presets::ASCII_MARKDOWN;
use itertools::Itertools;

const K: usize = 1 << 10;
const M: usize = 1 << 20;

pub(crate) fn create_table(header: &[&str]) -> Table {
    let mut table = Table::new();
    table.load_style(ASCII_MARKDOWN).set_header(header);
    table
}

/// A count of elements, as `4M` or `256K` where that is exact.
fn format_count(elements: usize) -> String {
    let unit = [(M, "M"), (K, "K")].into_iter().find(|(unit, _)| elements >= *unit && elements.is_multiple_of(*unit));
    unit.map_or(elements.to_string(), |(unit, letter)| format!("{}{letter}", elements / unit))
}

/// The operands' shapes, as `[8,1] x [1,7]`.
pub(crate) fn format_shapes<S: AsRef<[usize]>>(operands: impl IntoIterator<Item = S>) -> String {
    operands.into_iter().map(|shape| format!("[{}]", shape.as_ref().iter().join(","))).join(" x ")
}

fn compute_geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}
