//! Compares the model with times calculated by hand, and with vendor measurements that the calibration does not use.

use super::banks;
use super::instruction::Pipe::{Mte2, Mte3, S, V};
use super::instruction::{Dma, Flag, Operand, Pipe, Statement, Vector, VectorKind};
use super::recorder::Recorder;
use super::replay::Recording;
use super::report::{Bound, Report};
use super::soc::{Cache, Soc};

const SOC: Soc = Soc::Ascend910B1;
const CYCLE_NS: f64 = 1.0 / 1.85;
const MIB: u64 = 1 << 20;
const TILE: u32 = 16 << 10;

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual / expected - 1.0).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}

fn record_launch(soc: Soc, tensors: &[u64], cores: u64, program: impl Fn(&mut Recorder, u64)) -> Recording {
    let mut recorder = Recorder::new(soc, tensors);
    for core in 0..cores {
        recorder.begin_core();
        program(&mut recorder, core);
    }
    recorder.into_recording()
}

fn running_ns(report: &Report) -> f64 {
    (report.time_us - report.launch_us) * 1e3
}

fn make_dma(tensor: usize, offset: u64, bytes: u32) -> Dma {
    Dma { tensor, offset, bursts: 1, burst_bytes: bytes, pitch: bytes.into(), bypass_l2: false }
}

fn make_simple_instruction(repeats: u32, dst: u32, sources: &[Operand]) -> Vector<'_> {
    Vector {
        kind: VectorKind::Simple,
        element_bytes: 4,
        repeats,
        dst: Some(Operand::new_contiguous(dst)),
        sources,
        conflict_cycles: 0,
    }
}

fn record_sync(recorder: &mut Recorder, from: Pipe, to: Pipe) {
    recorder.record_set_flag(Flag { from, to, id: 0 });
    recorder.record_wait_flag(Flag { from, to, id: 0 });
}

/// The offsets of one core's share of the tiles of `bytes`.
fn list_tile_offsets(bytes: u64, core: u64, cores: u64) -> impl Iterator<Item = u64> {
    let count = bytes / u64::from(TILE);
    (count * core / cores..count * (core + 1) / cores).map(|tile| tile * u64::from(TILE))
}

/// Load, `repeats` of vector work and store, through two queues of `buffers` buffers, on all cores.
fn record_stream(soc: Soc, bytes: u64, buffers: usize, repeats: u32) -> Recording {
    let cores = soc.cores().into();
    record_launch(soc, &[bytes, bytes], cores, |recorder, core| {
        for (iteration, offset) in list_tile_offsets(bytes, core, cores).enumerate() {
            let id = (iteration % buffers) as u8;
            let (input_free, output_free) = (Flag { from: V, to: Mte2, id }, Flag { from: Mte3, to: V, id });
            if iteration >= buffers {
                recorder.record_wait_flag(input_free);
                recorder.record_wait_flag(output_free);
            }
            recorder.record_load(make_dma(0, offset, TILE));
            record_sync(recorder, Mte2, V);
            recorder.record_vector(&make_simple_instruction(repeats, 0, &[]));
            recorder.record_set_flag(input_free);
            record_sync(recorder, V, Mte3);
            recorder.record_store(make_dma(1, offset, TILE));
            recorder.record_set_flag(output_free);
        }
    })
}

#[test]
fn names_parse_and_print() {
    for soc in Soc::iter_all() {
        assert_eq!(soc.to_string().parse::<Soc>().unwrap(), soc);
    }
    assert_eq!("cold".parse::<Cache>().unwrap(), Cache::Cold);
    assert_eq!("910B".parse::<Soc>().unwrap_err().to_string(), "`910B` is not one of 910B1, 910B2, 910B3, 910B4");
}

/// Scenarios 3, 4, 6 and 8 of the vendor's bank_conflict_ub sample, in 50 MHz ticks per 1000 instructions at 1.8 GHz.
#[test]
fn bank_conflicts_match_the_vendors_measurements() {
    let make_operand = Operand::new_contiguous;
    for (sources, dst, ticks) in [
        ([make_operand(0), make_operand(0x10000)], 0x14100, 4167.0),
        ([make_operand(0), make_operand(0x10100)], 0x4000, 2389.0),
        ([make_operand(0), make_operand(0x10100)], 0x10100, 2390.0),
        ([Operand { block_stride: 0, ..make_operand(0) }, make_operand(0x10100)], 0x10100, 2389.0),
    ] {
        assert_near(
            banks::compute_cycles(&make_simple_instruction(64, dst, &sources)) as f64,
            ticks * 36.0 / 1000.0,
            0.01,
        );
    }
}

#[test]
fn strides_and_kinds_set_the_cycles_of_a_repeat() {
    let per_repeat = |instruction: Vector| (banks::compute_cycles(&instruction) - 22) / u64::from(instruction.repeats);
    let strided = |block_stride| [Operand { address: 0, block_stride, repeat_stride: 1 }];
    assert_eq!(per_repeat(make_simple_instruction(16, 0x10000, &strided(8))), 4);
    assert_eq!(per_repeat(make_simple_instruction(16, 0x10000, &strided(16))), 8);
    assert_eq!(per_repeat(Vector { dst: Some(strided(16)[0]), ..make_simple_instruction(16, 0, &[]) }), 8);
    assert_eq!(
        per_repeat(make_simple_instruction(16, 0, &[Operand::new_contiguous(512); 2])),
        1,
        "a square reads its source once"
    );

    let conflicting_sources = [Operand::new_contiguous(0), Operand::new_contiguous(512)];
    let of_kind = |kind, element_bytes| {
        per_repeat(Vector { kind, element_bytes, ..make_simple_instruction(16, 0, &conflicting_sources) })
    };
    assert_eq!((of_kind(VectorKind::Iterative, 4), of_kind(VectorKind::Iterative, 2)), (4, 8));
    assert_eq!((of_kind(VectorKind::Gather, 4), of_kind(VectorKind::MultiplyAdd, 4)), (12, 6));
    assert_eq!(
        banks::compute_cycles(&Vector { kind: VectorKind::DataCopy, ..make_simple_instruction(16, 0, &[]) }),
        39 + 16
    );
}

#[test]
fn flags_serialize_the_stages_of_a_tile() {
    let report = record_launch(SOC, &[MIB, MIB], 1, |recorder, _| {
        recorder.record_load(make_dma(0, 0, TILE));
        record_sync(recorder, Mte2, V);
        recorder.record_vector(&make_simple_instruction(64, 0, &[]));
        record_sync(recorder, V, Mte3);
        recorder.record_store(make_dma(1, 0, TILE));
    })
    .compute_report(Cache::Cold);
    let (load, compute, store) = (16384.0 / 142.0 + 260.0, 86.0 * CYCLE_NS, 16384.0 / 190.0 + 120.0);
    assert_near(running_ns(&report), 2.0 * CYCLE_NS + load + compute + store, 1e-9);
    assert_eq!((report.launch_us, report.bound), (1.04, Bound::Launch));
}

#[test]
fn the_scalar_unit_runs_ahead_until_it_waits() {
    let cycles = |between: fn(&mut Recorder)| {
        let recording = record_launch(SOC, &[], 1, |recorder, _| {
            recorder.record_vector(&make_simple_instruction(978, 0, &[]));
            between(recorder);
            (0..10).for_each(|_| recorder.record_scalar_read());
            recorder.record_vector(&make_simple_instruction(78, 0, &[]));
        });
        (running_ns(&recording.compute_report(Cache::Warm)) / CYCLE_NS).round()
    };
    assert_eq!(cycles(|_| ()), 2.0 + 1000.0 + 100.0);
    assert_eq!(cycles(|recorder| record_sync(recorder, V, S)), 2.0 + 1000.0 + 5.0 + 172.0 + 100.0);
    assert_eq!(cycles(Recorder::record_barrier_all), 2.0 + 1000.0 + 5.0 + 172.0 + 100.0);
    assert_eq!(cycles(|recorder| (0..100).for_each(|_| recorder.record_scalar_read())), 2.0 + 1872.0 + 100.0);
}

#[test]
fn latencies_overlap_unless_a_barrier_separates_them() {
    let loads = |barrier: bool| {
        let recording = record_launch(SOC, &[MIB], 1, |recorder, _| {
            for line in 0..1000 {
                recorder.record_load(make_dma(0, line * 512, 32));
                if barrier {
                    recorder.record_barrier(Mte2);
                }
            }
        });
        recording.compute_report(Cache::Warm)
    };
    assert_near(running_ns(&loads(false)), 1000.0 * 11.0 + 120.0, 1e-3);
    assert_near(running_ns(&loads(true)), 1000.0 * (11.0 + 120.0), 1e-3);
    assert_eq!((loads(false).bound, loads(true).bound), (Bound::Dma, Bound::Latency));
}

#[test]
fn a_memory_bound_stream_reaches_the_roofline() {
    let report = record_stream(Soc::Ascend910B4, 128 * MIB, 2, 64).compute_report(Cache::Warm);
    assert_near(report.limit_us, 1.0 + 2.57 * (128 * MIB) as f64 / 745e3, 1e-9);
    assert!(report.time_us > report.limit_us && report.time_us < 1.01 * report.limit_us, "{report}");
    assert_eq!((report.bound, report.bytes_read, report.bytes_written), (Bound::Hbm, 128 * MIB, 128 * MIB));
}

#[test]
fn data_that_fits_l2_is_read_from_hbm_only_when_cold() {
    let recording = record_stream(SOC, 64 * MIB, 2, 64);
    let (warm, cold) = (recording.compute_report(Cache::Warm), recording.compute_report(Cache::Cold));
    assert_near(warm.limit_us, 1.0 + (128 * MIB) as f64 / 7000e3, 1e-9);
    assert_near(cold.limit_us, 1.0 + (64 * MIB) as f64 / 1490e3, 1e-9);
    assert_eq!((warm.bound, cold.bound), (Bound::L2, Bound::Hbm));
}

#[test]
fn a_second_buffer_hides_the_copies() {
    let [single, double] =
        [1, 2].map(|buffers| record_stream(SOC, 48 * MIB, buffers, 2000).compute_report(Cache::Warm));
    assert_eq!(double.bound, Bound::Vector);
    assert_near(running_ns(&double), 64.0 * 2022.0 * CYCLE_NS, 0.01);
    assert!(single.time_us > 1.2 * double.time_us, "{single}\n{double}");
}

#[test]
fn bytes_read_again_cost_hbm_time_only_once_evicted() {
    let four_passes = |bytes: u64, bypass_l2: bool| {
        let recording = record_launch(SOC, &[1024 * MIB], 48, |recorder, core| {
            for offset in (0..4).flat_map(|_| list_tile_offsets(bytes, core, 48)) {
                recorder.record_load(Dma { bypass_l2, ..make_dma(0, offset, TILE) });
            }
        });
        let report = recording.compute_report(Cache::Cold);
        assert_near(report.limit_us, 1.0 + bytes as f64 / 1490e3, 1e-9);
        running_ns(&report) / bytes as f64
    };
    assert_near(four_passes(96 * MIB, false), 1.0 / 1490.0 + 3.0 / 5262.0, 0.01);
    assert_near(four_passes(96 * MIB, true), 4.0 / 1490.0, 0.01);
    assert_near(four_passes(192 * MIB, false), 4.0 / 1490.0, 0.01);
}

#[test]
fn a_misaligned_burst_costs_one_more_line() {
    let time = |offset| {
        let copy = Dma { bursts: 64, pitch: 4096, ..make_dma(0, offset, 2048) };
        running_ns(
            &record_launch(SOC, &[MIB], 1, |recorder, _| recorder.record_store(copy)).compute_report(Cache::Warm),
        )
    };
    assert_near(time(32) - time(512), 64.0 * 512.0 / 190.0, 1e-9);
}

#[test]
fn an_idle_launch_costs_only_the_launch_overhead() {
    let report =
        record_launch(SOC, &[0], 48, |recorder, _| recorder.record_load(make_dma(0, 0, 0))).compute_report(Cache::Cold);
    assert_near(report.time_us, 2.92, 1e-3);
    assert_eq!((report.limit_us, report.bytes_read), (1.0, 0));
}

#[test]
fn excess_blocks_run_sequentially() {
    let report = record_launch(SOC, &[MIB], 100, |recorder, block| {
        recorder.record_load(make_dma(0, block * 512, 512));
        record_sync(recorder, Mte2, V);
        recorder.record_vector(&make_simple_instruction(100_000, 0, &[]));
    })
    .compute_report(Cache::Warm);
    assert_near(running_ns(&report), 3.0 * 100_000.0 * CYCLE_NS, 0.01);
    assert_eq!((report.cores, report.bytes_read), (48, 100 * 512));
}

#[test]
fn the_trace_is_bounded_and_shows_the_overlap() {
    let text = record_stream(SOC, 1024 * MIB, 2, 1500).render_trace(Cache::Warm);
    assert!(text.len() < 2_000_000, "{} bytes", text.len());
    let trace: serde_json::Value = serde_json::from_str(&text).unwrap();
    let spans = |name: &str| -> Vec<_> {
        let events = trace["traceEvents"].as_array().unwrap().iter().filter(|e| e["pid"] == 1 && e["name"] == name);
        events
            .map(|e| (e["ts"].as_f64().unwrap(), e["dur"].as_f64().unwrap()))
            .map(|(start, dur)| start..start + dur)
            .collect()
    };
    let (loads, stores) = (spans("load"), spans("store"));
    let during = |spans: &[std::ops::Range<f64>], time: f64| spans.iter().any(|span| span.contains(&time));
    assert!(spans("compute").iter().any(|span| during(&loads, span.start + 0.1) && during(&stores, span.start + 0.1)));
}

/// A statement of 256 operations, which is 1 KiB of code.
fn record_kib_statement(recorder: &mut Recorder, index: u64) {
    recorder.record_statement(Statement { position: index << 32, operations: 256, divisions: 0 });
}

#[test]
fn a_loop_misses_again_only_if_it_exceeds_the_instruction_cache() {
    let measure_stall_ns = |code_kib: u64, cache| {
        let recording = record_launch(SOC, &[], 1, |recorder, _| {
            (0..3).flat_map(|_| 0..code_kib).for_each(|index| record_kib_statement(recorder, index));
        });
        running_ns(&recording.compute_report(cache)) - (3 * code_kib * 256) as f64 * CYCLE_NS
    };
    // The first of the fetches of 2 KiB is part of the launch.
    let (from_l2_ns, from_hbm_ns) = (120.0 + 2048.0 / 244.0, 260.0 + 2048.0 / 142.0);
    assert!(measure_stall_ns(2, Cache::Cold).abs() < 1e-6);
    assert_near(measure_stall_ns(16, Cache::Warm), 7.0 * from_l2_ns, 1e-9);
    assert_near(measure_stall_ns(16, Cache::Cold), 7.0 * from_hbm_ns, 1e-9);
    assert_near(measure_stall_ns(18, Cache::Cold), 8.0 * from_hbm_ns + 2.0 * 9.0 * from_l2_ns, 1e-9);
}

#[test]
fn api_calls_are_code() {
    let recording = record_launch(SOC, &[], 1, |recorder, _| {
        (0..2).for_each(|index| record_kib_statement(recorder, index));
        (0..128).for_each(|_| recorder.record_mask_setup());
    });
    // 128 mask setups of 4 instructions are one fetch.
    let expected_ns = (512.0 + 512.0) * CYCLE_NS + 120.0 + 2048.0 / 244.0;
    assert_near(running_ns(&recording.compute_report(Cache::Warm)), expected_ns, 1e-9);
}

#[test]
fn scalar_arithmetic_overlaps_with_vector_work() {
    let measure_cycles = |divisions| {
        let recording = record_launch(SOC, &[], 1, |recorder, _| {
            recorder.record_vector(&make_simple_instruction(978, 0, &[]));
            recorder.record_statement(Statement { position: 0, operations: 8, divisions });
            recorder.record_vector(&make_simple_instruction(78, 0, &[]));
        });
        (running_ns(&recording.compute_report(Cache::Warm)) / CYCLE_NS).round()
    };
    assert_eq!(measure_cycles(50), 2.0 + 1000.0 + 100.0);
    assert_eq!(measure_cycles(100), 2.0 + (8.0 + 1300.0 + 2.0) + 100.0);
}

#[test]
fn cores_that_load_the_same_lines_wait_for_each_other() {
    let measure_ns = |get_tile: fn(u64, u64) -> u64| {
        let recording = record_launch(SOC, &[MIB], 4, |recorder, core| {
            (0..4).for_each(|step| recorder.record_load(make_dma(0, get_tile(core, step) * u64::from(TILE), TILE)));
        });
        running_ns(&recording.compute_report(Cache::Warm))
    };
    // Each core loads 128 lines, and 3 other cores load them too.
    let disjoint_ns = measure_ns(|core, step| 4 * core + step);
    assert_near(measure_ns(|_, step| step) - disjoint_ns, 128.0 * 3.0 * 0.136, 1e-9);
    assert_near(measure_ns(|core, step| (core + step) % 4) - disjoint_ns, 128.0 * 3.0 * 0.045, 1e-9);
}

#[test]
fn the_size_of_a_table_bounds_its_random_conflicts() {
    let estimate_cycles = |source_bytes| banks::estimate_random_conflict_cycles(640, 64, source_bytes);
    assert_eq!([512, 1024, 64 << 10].map(estimate_cycles), [0, 10, 69]);
    assert_eq!(banks::estimate_random_conflict_cycles(80, 8, 64 << 10), 11);
}
