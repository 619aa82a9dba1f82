//! Compares the charges that depend on a kernel's text or on its data with values calculated by hand.

use std::sync::LazyLock;

use ogdsl_sim::timing::Pipe;
use ogdsl_sim::{Argument, Cache, DType, Input, Kernel, KernelSource, Launch, Options, Soc, Tensor};

const CYCLES_PER_NS: f64 = 1.85;

static KERNEL: LazyLock<Kernel> = LazyLock::new(|| {
    let files = [("timing.cpp", include_str!("timing.cpp"))].into_iter().collect();
    let source = KernelSource { files, path: "timing.cpp".into(), entry: "run".into(), ..KernelSource::default() };
    Kernel::build(&source).unwrap_or_else(|error| panic!("{error}"))
});

#[derive(Clone, Copy)]
enum OffsetSource {
    Computed,
    Loaded,
    CopiedByScalarUnit,
}

/// The fields of `Tiling` in `timing.cpp`, and the properties of the launch.
#[derive(Clone, Copy)]
struct Parameters {
    iterations: i32,
    has_long_code: bool,
    offset_source: OffsetSource,
    gather_pitch: i32,
    transpose_pitch: i32,
    tiling_bytes: usize,
    has_values: bool,
}

const BASELINE: Parameters = Parameters {
    iterations: 1,
    has_long_code: false,
    offset_source: OffsetSource::Computed,
    gather_pitch: 4,
    transpose_pitch: 32,
    tiling_bytes: 64,
    has_values: false,
};

fn measure_busy_cycles(pipe: Pipe, parameters: Parameters) -> f64 {
    let Parameters { iterations, has_long_code, offset_source, gather_pitch, transpose_pitch, .. } = parameters;
    let fields = [iterations, has_long_code.into(), offset_source as i32, gather_pitch, transpose_pitch];
    let mut tiling = fields.map(i32::to_le_bytes).concat();
    tiling.resize(parameters.tiling_bytes, 0);
    let x = Tensor::new(DType::I32, [64], (0..64).flat_map(i32::to_le_bytes).collect()).unwrap();
    let input = if parameters.has_values { Input::Values(&x) } else { Input::Ones(x.desc().clone()) };
    let arguments = vec![("x".into(), Argument::Input(input))];
    let launch = Launch { arguments, cores: 1, tiling, auto_sync: true, ..Launch::default() };
    let options = Options { soc: Soc::Ascend910B1, time: Some(Cache::Warm), ..Options::default() };
    let outcome = KERNEL.launch(&launch, &options).unwrap_or_else(|error| panic!("{error}"));
    outcome.report.unwrap().busy_us(pipe) * 1e3 * CYCLES_PER_NS
}

#[track_caller]
fn assert_extra_cycles(pipe: Pipe, parameters: Parameters, expected: f64) {
    let actual = measure_busy_cycles(pipe, parameters) - measure_busy_cycles(pipe, BASELINE);
    assert!((actual - expected).abs() < 1e-6, "{pipe} is busy for {actual} more cycles, expected {expected}");
}

#[test]
fn each_iteration_pays_for_its_operations() {
    // The comparison, the increment and the branch; `+=`; a division by a variable, one by a constant, and their sum.
    let iteration_cycles = 3.0 + 1.0 + 13.0 + 1.0 + 1.0;
    assert_extra_cycles(Pipe::S, Parameters { iterations: 101, ..BASELINE }, 100.0 * iteration_cycles);
}

#[test]
fn each_inlined_copy_of_a_function_is_fetched() {
    // 1024 more copies of 2 instructions are 8 KiB, or 4 fetches from L2.
    let fetch_cycles = (120.0 + 2048.0 / 244.0) * CYCLES_PER_NS;
    assert_extra_cycles(Pipe::S, Parameters { has_long_code: true, ..BASELINE }, 2048.0 + 4.0 * fetch_cycles);
}

#[test]
fn each_line_of_tiling_data_is_a_miss() {
    // 338 ns are 625.3 cycles, which round to 625 for 1 line and to 1876 for 3.
    assert_extra_cycles(Pipe::S, Parameters { tiling_bytes: 136, ..BASELINE }, 1876.0 - 625.0);
}

#[test]
fn a_gather_pays_for_the_offsets_that_the_kernel_computed() {
    for has_values in [false, true] {
        // The 64 offsets read 1 block, then 4 blocks of each group, then 64 blocks of one group.
        for (gather_pitch, expected) in [(0, 0.0), (32, 3.0), (512, 63.0)] {
            assert_extra_cycles(Pipe::V, Parameters { gather_pitch, has_values, ..BASELINE }, expected);
        }
    }
}

#[test]
fn input_dependent_offsets_are_random_unless_the_input_has_values() {
    for offset_source in [OffsetSource::Loaded, OffsetSource::CopiedByScalarUnit] {
        let parameters = Parameters { offset_source, gather_pitch: 512, ..BASELINE };
        assert_extra_cycles(Pipe::V, parameters, (7.88_f64 - 1.0).ceil());
        assert_extra_cycles(Pipe::V, Parameters { has_values: true, ..parameters }, 63.0);
    }
}

#[test]
fn a_transpose_pays_for_its_busiest_bank_group_in_each_repeat() {
    for (transpose_pitch, expected) in [(96, 0.0), (64, 2.0), (512, 2.0 * 15.0)] {
        assert_extra_cycles(Pipe::V, Parameters { transpose_pitch, ..BASELINE }, expected);
    }
}
