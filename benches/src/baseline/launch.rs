//! The host side of each baseline: its cores, its tiling struct and its flat tensors.

use ogdsl_sim::{DType, KernelSource, LaunchFile, LaunchTensor, Soc, TensorDesc};

/// Polar's tile, which is also its longest period and the least work for which it starts another core.
pub const POLAR_TILE: usize = 2048;

/// The part of UB that ComplexMul and its gradient divide into slots.
const PLANES_UB_BYTES: usize = 176 << 10;

/// `complex_mul.cpp`: 13 slots, so tiles of up to 3464.
pub fn build_complex_mul(elements: usize, soc: Soc) -> LaunchFile {
    build_planar_launch("complex_mul", &["ur", "ui", "vr", "vi"], &["wr", "wi"], elements, soc)
}

/// `complex_mul_grad.cpp`: 21 slots, so tiles of up to 2144.
pub fn build_complex_mul_grad(elements: usize, soc: Soc) -> LaunchFile {
    build_planar_launch(
        "complex_mul_grad",
        &["gwr", "gwi", "ur", "ui", "vr", "vi"],
        &["gur", "gui", "gvr", "gvi"],
        elements,
        soc,
    )
}

/// `polar.cpp`, on `elements` moduli and either as many angles or one `period` of them. As shipped it has two
/// `buffers` per queue; an earlier revision had one.
pub fn build_polar(elements: usize, period: Option<usize>, buffers: u32, soc: Soc) -> LaunchFile {
    let useful_cores = (elements / period.unwrap_or(POLAR_TILE)).clamp(1, soc.cores() as usize) as u32;
    let cores = if useful_cores > 2 { useful_cores / 2 * 2 } else { useful_cores };
    let period_field = period.unwrap_or(0) as u32;
    let tiling = [&(elements as u64).to_le_bytes()[..], &period_field.to_le_bytes(), &buffers.to_le_bytes()].concat();
    let tensors = vec![
        build_tensor("abs", DType::F32, elements, false),
        build_tensor("angle", DType::F32, period.unwrap_or(elements), false),
        build_tensor("out", DType::Complex64, elements, true),
    ];
    build_launch("polar", cores, tiling, tensors)
}

/// These kernels start every core, whatever the size.
fn build_planar_launch(entry: &str, inputs: &[&str], outputs: &[&str], elements: usize, soc: Soc) -> LaunchFile {
    let slots = 2 * (inputs.len() + outputs.len()) + 1;
    let tile = (elements.clamp(8, PLANES_UB_BYTES / (4 * slots))) / 8 * 8;
    let tiling = [elements as i64, tile as i64, soc.cores().into()].map(i64::to_le_bytes).concat();
    let planes =
        inputs.iter().chain(outputs).map(|name| build_tensor(name, DType::F32, elements, outputs.contains(name)));
    build_launch(entry, soc.cores(), tiling, planes.collect())
}

fn build_tensor(name: &str, dtype: DType, elements: usize, is_output: bool) -> LaunchTensor {
    LaunchTensor { name: name.into(), desc: TensorDesc::new(dtype, [elements]), is_input: !is_output, is_output }
}

fn build_launch(entry: &str, cores: u32, tiling: Vec<u8>, tensors: Vec<LaunchTensor>) -> LaunchFile {
    let path = crate::get_crate_path(&format!("baselines/{entry}.cpp"));
    let source = KernelSource { path, entry: entry.into(), ..KernelSource::default() };
    LaunchFile { source, cores, tiling, workspace: 0, auto_sync: false, tensors }
}
