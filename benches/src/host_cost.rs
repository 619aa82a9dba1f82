//! The CPU time of the emitted tiling function, measured on this machine at `-O2`.

use std::os::unix::fs::PermissionsExt;
use std::{env, fs};

use anyhow::{Context, Result};
use comfy_table::Table;
use itertools::Itertools;
use ogdsl::emulate::{Arguments, EmulatedOperator, to_dtype};
use ogdsl::sim::{Options, TensorDesc};
use ogdsl::{Ops, emit, layout};

use crate::suite::{create_table, format_shapes};

/// The target for a shape that is in the cache, in microseconds.
const REPEATED_TARGET_US: f64 = 1.0;

/// An operator, and the shapes of its inputs. The last shape also applies to all further inputs.
const CASES: &[(&str, &[&[usize]])] = &[
    ("exp", &[&[4096]]),
    ("exp", &[&[1 << 24]]),
    ("complex_mul", &[&[1 << 20]]),
    ("apply_adam_w_v2", &[&[1024, 1024]]),
    ("apply_adam_w_v2", &[&[4096], &[4096], &[4096], &[4096], &[4096], &[1]]),
    ("polar", &[&[4, 1, 8], &[4, 5, 8]]),
    ("polar", &[&[16384, 64], &[64]]),
    ("polar", &[&[30, 1, 50, 1, 70], &[30, 4, 1, 6, 70]]),
    ("complex_mul", &[&[64, 1, 300], &[64, 20, 1], &[1, 20, 300], &[300]]),
];

/// Measures each case, and returns a Markdown table.
///
/// # Safety
///
/// It sets the environment variable `CXX`, so no other thread may be running.
pub unsafe fn build_table() -> Result<Table> {
    // The emulator puts its own optimization level after the words of `CXX`, and the last level applies.
    let directory = tempfile::tempdir()?;
    let wrapper = directory.path().join("c++");
    fs::write(&wrapper, format!("#!/bin/sh\nexec {} \"$@\" -O2\n", env::var("CXX").unwrap_or("c++".into())))?;
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755))?;
    // SAFETY: the caller guarantees that there is no other thread.
    unsafe { env::set_var("CXX", &wrapper) };

    let operators = ogdsl_ops::ALL.iter().flat_map(Ops::compile).collect_vec();
    let mut table = create_table(&["Operator", "Shapes", "New shape, us", "Target", "Repeated, us", "Target", "Met"]);
    for &(name, shapes) in CASES {
        let compiled = operators.iter().find(|it| it.interface.name == name).context("an operator is missing")?;
        let mut files = emit::sources([compiled]);
        let host = files.get_mut(&layout::get_host_path(compiled)).context("there is no host file")?;
        *host = host
            .replace("namespace ops {", concat!(include_str!("host_cost.h"), "namespace ops {"))
            .replace("SetTiling(ogdsl::ComputeTiling)", "SetTiling(ogdsl::MeasureTiling)");
        let mut arguments = Arguments::default();
        let lanes = compiled.interface.inputs.iter().zip(&compiled.interface.signatures[0].inputs);
        for (index, (lane, &ty)) in lanes.enumerate() {
            let shape = shapes[index.min(shapes.len() - 1)];
            arguments = arguments.with_input(&lane.name, TensorDesc::new(to_dtype(ty), shape));
        }
        let tiling = EmulatedOperator::from_files(compiled, files)?.compute_tiling(&arguments, &Options::default())?;
        let times: Vec<f64> = tiling.log.split_whitespace().map(str::parse).try_collect()?;
        let [new_us, repeated_us] = times[..].try_into()?;
        let new_target_us = if shapes.len() == 1 { 5.0 } else { 20.0 };
        let is_met = new_us < new_target_us && repeated_us < REPEATED_TARGET_US;
        table.add_row([
            name.to_owned(),
            format_shapes(shapes),
            format!("{new_us:.2}"),
            new_target_us.to_string(),
            format!("{repeated_us:.2}"),
            REPEATED_TARGET_US.to_string(),
            if is_met { "yes" } else { "NO" }.into(),
        ]);
    }
    Ok(table)
}
