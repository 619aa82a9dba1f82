//! The typed view of `data/timing.toml`, where each figure is explained and sourced.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::instruction::VectorKind;

pub(super) static CONSTANTS: LazyLock<Constants> =
    LazyLock::new(|| toml::from_str(include_str!("../../data/timing.toml")).expect("data/timing.toml is well formed"));

#[derive(Deserialize)]
pub(super) struct Constants {
    /// By the name of the SoC.
    pub soc: BTreeMap<String, Chip>,
    pub launch: LaunchCosts,
    pub scalar: ScalarCosts,
    pub instruction_cache: InstructionCacheCosts,
    pub vector: VectorCosts,
    pub dma: DmaCosts,
    pub memory: MemoryCosts,
}

#[derive(Deserialize)]
pub(super) struct Chip {
    pub cores: u32,
    pub clock_mhz: u32,
    pub ub_kib: u32,
    pub l2_mib: u64,
    pub hbm_gbps: f64,
}

#[derive(Deserialize)]
pub(super) struct LaunchCosts {
    pub fixed_ns: f64,
    pub per_core_ns: f64,
}

#[derive(Deserialize)]
pub(super) struct ScalarCosts {
    pub call_cycles: u64,
    pub read_cycles: u64,
    pub write_cycles: u64,
    pub wake_cycles: u64,
    pub mask_cycles: u64,
    pub operation_cycles: u64,
    pub division_cycles: u64,
    pub tiling_line_bytes: u64,
    pub tiling_line_ns: f64,
}

#[derive(Deserialize)]
pub(super) struct InstructionCacheCosts {
    pub capacity_bytes: u64,
    pub fetch_bytes: u64,
    pub instruction_bytes: u64,
}

#[derive(Deserialize)]
pub(super) struct VectorCosts {
    pub start_cycles: u64,
    pub copy_start_cycles: u64,
    pub read_write_cycles: f64,
    pub random_group_accesses: [f64; 2],
    pub repeat_cycles: FxHashMap<VectorKind, [f64; 2]>,
}

#[derive(Deserialize)]
pub(super) struct DmaCosts {
    pub instruction_ns: f64,
    pub burst_ns: f64,
    pub line_bytes: u64,
    pub shared_line_ns: f64,
    pub simultaneous_line_ns: f64,
    pub hbm_load_latency_ns: f64,
    pub l2_load_latency_ns: f64,
    pub store_latency_ns: f64,
    pub hbm_load_gbps: [f64; 3],
    pub l2_load_gbps: [f64; 3],
    pub store_gbps: [f64; 3],
}

#[derive(Deserialize)]
pub(super) struct MemoryCosts {
    pub reference_clock_mhz: f64,
    pub l2_read_gbps: f64,
    pub l2_total_gbps: f64,
    pub l2_usable: f64,
    pub turnaround: f64,
}
