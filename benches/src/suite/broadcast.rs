//! Broadcasting, with a warm cache: Polar compared with the hand-written kernel, and memory-bound operators on
//! random shapes.

use anyhow::Result;
use comfy_table::Table;
use itertools::{Itertools, iproduct};
use ogdsl::compiler::Scalar;
use ogdsl::sim::{Cache, Soc};
use rand::prelude::*;

use super::target::{Comparison, Target, TargetTable};
use super::{M, create_table, format_shapes};
use crate::baseline;
use crate::generated::{GeneratedOperator, Workload};

/// The table of Polar's targets. With `shows_all_cases` it shows every case.
pub fn build_polar_table(shows_all_cases: bool) -> Result<Table> {
    use Target::{Faster, Roofline};
    let generated = GeneratedOperator::find_by_name(ogdsl_ops::ALL, "polar")?;
    let (all_socs, b2, b4) = (&Soc::iter_all().collect_vec()[..], &[Soc::Ascend910B2][..], &[Soc::Ascend910B4][..]);
    let mut results = TargetTable::new(shows_all_cases);
    let mut add_group = |work, target, operands: &[[Vec<usize>; 2]], socs: &[Soc]| {
        let compare_times = |([abs, angle], &soc): (&[Vec<usize>; 2], &Soc)| {
            Ok(Comparison {
                case: format!("{}, {soc}", format_shapes([abs, angle])),
                generated: generated.time_workload(&Workload::from_f32_shapes([&abs[..], angle]), soc, Cache::Warm)?,
                baseline_us: baseline::time_polar(abs, angle, soc, Cache::Warm)?,
            })
        };
        results.add_group(work, target, iproduct!(operands, socs).map(compare_times))
    };
    let periodic = |(elements, period): (usize, usize)| [vec![elements / period, period], vec![period]];
    let by_row = |width: usize| [vec![4 * M / width, width], vec![4 * M / width, 1]];
    let large = [(8 * M, 512), (16 * M, 64), (32 * M, 32), (64 * M, 64), (128 * M, 8), (256 * M, 16), (512 * M, 8)];
    let small: [[&[usize]; 2]; 6] = [
        [&[4, 1, 8], &[4, 5, 8]],
        [&[1], &[3, 4, 5]],
        [&[8, 1], &[1, 7]],
        [&[3, 1, 5, 1, 7], &[3, 4, 5, 6, 7]],
        [&[16, 64], &[64]],
        [&[20000], &[1]],
    ];
    add_group("Period 64, 4M", Faster(1.5), &[periodic((4 * M, 64))], b4)?;
    add_group("Periodic, 8M to 512M", Roofline, &large.map(periodic), b4)?;
    add_group("Period 1, 2 or 4, 4M", Faster(4.0), &[1, 2, 4].map(|period| periodic((4 * M, period))), all_socs)?;
    add_group("One angle per row, 4M", Faster(4.0), &[64, 100, 256, 1001, 4096, 65536].map(by_row), all_socs)?;
    add_group("Outer product", Faster(10.0), &[[vec![4096, 1], vec![1, 4096]]], b2)?;
    add_group("Small", Faster(1.0), &small.map(|operands| operands.map(<[usize]>::to_vec)), all_socs)?;
    Ok(results.table)
}

#[ogdsl::ops]
mod memory_bound {
    #[op(dtypes(f32, f16))]
    pub fn sum(a: f32, b: f32) -> f32 {
        a + b
    }

    #[op(dtypes(f32, f16))]
    pub fn affine(x: f32, scale: f32, shift: f32) -> f32 {
        x * scale + shift
    }
}

/// The worst of some random broadcasts larger than L2, and their median, as multiples of the roofline.
/// With `shows_all_cases` it shows every case.
pub fn build_random_table(cases: usize, seed: u64, shows_all_cases: bool) -> Result<Table> {
    let operators = [
        GeneratedOperator::find_by_name(&[memory_bound::OPS], "sum")?,
        GeneratedOperator::find_by_name(&[memory_bound::OPS], "affine")?,
    ];
    let mut rng = StdRng::seed_from_u64(seed);
    let mut rows = Vec::new();
    for _ in 0..cases {
        let generated = &operators[rng.random_range(0..2)];
        let (ty, soc) =
            ([Scalar::F32, Scalar::F16][rng.random_range(0..2)], Soc::iter_all().choose(&mut rng).expect("a SoC"));
        // The output alone is larger than L2.
        let elements = rng.random_range(1.1..2.0) * soc.l2_bytes() as f64 / ty.size() as f64;
        let operands = draw_operand_shapes(&mut rng, generated.compiled.interface.inputs.len(), elements as usize);
        let case = format!("{ty} {}, {soc}", format_shapes(&operands));
        let workload =
            Workload { operands: operands.into_iter().map(|shape| (ty, shape)).collect(), ..Workload::default() };
        let report = generated.time_workload(&workload, soc, Cache::Warm)?;
        rows.push((report.time_us / report.limit_us, case, report.bound));
    }
    rows.sort_by(|a, b| b.0.total_cmp(&a.0));
    let slow_count = rows.iter().filter(|row| row.0 > 1.25).count();
    let mut table =
        create_table(&[&format!("Rank of {cases}; {slow_count} are past 1.25x"), "Case", "Roofline", "Bound"]);
    for (rank, (ratio, case, bound)) in rows.iter().enumerate() {
        if shows_all_cases || rank == 0 || rank == cases / 2 {
            table.add_row([(rank + 1).to_string(), case.clone(), format!("{ratio:.3}x"), bound.to_string()]);
        }
    }
    Ok(table)
}

/// Shapes that broadcast to at least `elements`. A third of the axes have 2 to 7 elements; one axis takes the rest.
fn draw_operand_shapes(rng: &mut StdRng, lanes: usize, elements: usize) -> Vec<Vec<usize>> {
    let mut result = Vec::new();
    for _ in 0..rng.random_range(1..5) {
        let longest = [8, 100, 3000][rng.random_range(0..3)];
        result.push(rng.random_range(2..longest).min(elements.div_ceil(result.iter().product())));
    }
    result.insert(rng.random_range(0..=result.len()), elements.div_ceil(result.iter().product()));
    loop {
        let operand = |rng: &mut StdRng| {
            // It is whole, has one value for each channel, or repeats along any axes.
            let (kind, channel) = (rng.random_range(0..3), rng.random_range(0..result.len()));
            let varies = |(axis, &length)| if [true, axis == channel, rng.random()][kind] { length } else { 1 };
            result.iter().enumerate().map(varies).collect_vec()
        };
        let operands = (0..lanes).map(|_| operand(rng)).collect_vec();
        let is_covered = |axis: usize| operands.iter().any(|shape| shape[axis] == result[axis]);
        if (0..result.len()).all(is_covered) && !operands.iter().all_equal() {
            return operands;
        }
    }
}
