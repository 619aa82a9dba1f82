//! ComplexMul, its gradient and Polar on equal shapes, compared with the hand-written kernels.

use anyhow::Result;
use comfy_table::Table;
use itertools::iproduct;
use ogdsl::sim::{Cache, Soc};

use super::target::{Comparison, Target, TargetTable};
use super::{K, M, format_count};
use crate::baseline;
use crate::generated::GeneratedOperator;

/// The element counts that stand for the range from 1M to 4M.
pub(super) const POLAR_SIZES: [usize; 5] = [M, 1_500_001, 2 * M, 3_000_017, 4 * M];

/// A generated operator, and the hand-written kernel that does the same.
pub(super) struct KernelPair {
    pub title: &'static str,
    generated: GeneratedOperator,
    baseline: fn(usize, Soc, Cache) -> Result<f64>,
}

impl KernelPair {
    /// Polar, with the `tolerance` if there is one.
    pub fn build_polar(tolerance: Option<f64>) -> Result<Self> {
        Ok(Self {
            title: "Polar",
            generated: GeneratedOperator::find_with_tolerance(ogdsl_ops::ALL, "polar", tolerance)?,
            baseline: |elements, soc, cache| baseline::time_polar(&[elements], &[elements], soc, cache),
        })
    }

    /// Polar, ComplexMul and ComplexMulGrad.
    pub fn build_all() -> Result<[Self; 3]> {
        let build_pair = |title, name, baseline| {
            GeneratedOperator::find_by_name(ogdsl_ops::ALL, name).map(|generated| Self { title, generated, baseline })
        };
        Ok([
            Self::build_polar(None)?,
            build_pair("ComplexMul", "complex_mul", baseline::time_complex_mul)?,
            build_pair("ComplexMulGrad", "complex_mul_grad", baseline::time_complex_mul_grad)?,
        ])
    }

    pub fn compare_times(&self, elements: usize, soc: Soc) -> Result<Comparison> {
        Ok(Comparison {
            case: format!("{}, {}, {soc}", self.title, format_count(elements)),
            generated: self.generated.time_equal_shapes(elements, soc)?,
            baseline_us: (self.baseline)(elements, soc, Cache::Warm)?,
        })
    }
}

/// The table of targets. With `shows_all_cases` it shows every case.
pub fn build_table(shows_all_cases: bool) -> Result<Table> {
    use Target::{Faster, Roofline};
    let [polar, product, gradient] = &KernelPair::build_all()?;
    let (all_socs, b3, b4) =
        (&Soc::iter_all().collect::<Vec<_>>()[..], &[Soc::Ascend910B3][..], &[Soc::Ascend910B4][..]);
    let any_size: Vec<_> = (0..=28).flat_map(|power| [1 << power, (5 * (1 << power) / 7) | 1]).collect();
    let mut results = TargetTable::new(shows_all_cases);
    let mut add_group = |work, target, operators: &[&KernelPair], sizes: &[usize], socs: &[Soc]| {
        results.add_group(
            work,
            target,
            iproduct!(operators, sizes, socs).map(|(pair, &size, &soc)| pair.compare_times(size, soc)),
        )
    };
    add_group("Polar, 16M, 910B4", Roofline, &[polar], &[16 * M], b4)?;
    add_group("Polar, 16M, 910B3", Faster(2.0), &[polar], &[16 * M], b3)?;
    add_group("Polar, 1M to 4M", Faster(2.0), &[polar], &POLAR_SIZES, all_socs)?;
    add_group("Polar, 4M, 910B4", Faster(2.2), &[polar], &[4 * M], b4)?;
    add_group(
        "ComplexMul and gradient, past L2",
        Roofline,
        &[product, gradient],
        &[12_000_007, 192 * 320 * 320, 64 * M],
        all_socs,
    )?;
    add_group(
        "ComplexMul, 256K to 2M",
        Faster(1.3),
        &[product],
        &[256 * K, 400_009, 512 * K, M, 1_500_001, 2 * M],
        all_socs,
    )?;
    add_group(
        "ComplexMul and Polar, up to 4K",
        Faster(1.5),
        &[product, polar],
        &[1, 100, K, 2 * K, 3001, 4 * K],
        all_socs,
    )?;
    add_group(
        "All three, 1 to 256M",
        Faster(1.0),
        &[polar, product, gradient],
        &any_size,
        &[Soc::Ascend910B2, Soc::Ascend910B4],
    )?;
    Ok(results.table)
}
