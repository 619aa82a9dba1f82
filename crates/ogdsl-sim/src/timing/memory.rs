//! The cost of a copy on its own pipe and on the bandwidths that all cores share, and the resulting roofline.

use super::constants::CONSTANTS;
use super::instruction::{Direction, Dma};
use super::l2::{L2, TensorUsage};
use super::report::Bound;
use super::soc::{Cache, Soc};

/// The shared bandwidths, each as the bound that a report names: HBM, reads from L2, and all traffic through L2.
pub(super) const SHARED_BANDWIDTHS: [Bound; 3] = [Bound::Hbm, Bound::L2, Bound::L2];

/// The cost of one copy.
pub(super) struct CopyCost {
    /// How long it occupies its pipe if no shared bandwidth limits it.
    pub uncontended_ns: f64,
    /// The time from leaving the pipe to completion.
    pub latency_ns: f64,
    /// Its bytes for each of [`SHARED_BANDWIDTHS`].
    pub shared_bytes: [f64; SHARED_BANDWIDTHS.len()],
}

/// The memory system during one launch. Rates are in bytes per ns.
pub(super) struct Memory {
    soc: Soc,
    l2: L2,
    /// The rate of each of [`SHARED_BANDWIDTHS`].
    pub shared_rates: [f64; SHARED_BANDWIDTHS.len()],
    /// HBM's cost per byte at this launch's mix of reads and writes.
    mix_factor: f64,
    core: CoreRates,
    /// By tensor and core, the wait for other cores at each line that it loads.
    line_waits_ns: Vec<Vec<f64>>,
}

/// The time for which the scalar unit waits for each byte of code that misses its instruction cache.
#[derive(Clone, Copy)]
pub(super) struct CodeFetchCost {
    pub new_byte_ns: f64,
    pub evicted_byte_ns: f64,
}

/// The transfer rates of one core.
struct CoreRates {
    hbm_load: f64,
    l2_load: f64,
    store: f64,
}

impl CoreRates {
    fn new(soc: Soc, cores_running: usize) -> Self {
        let costs = &CONSTANTS.dma;
        let select_rate = |rates: [f64; 3]| rates[cores_running.clamp(1, rates.len()) - 1];
        Self {
            hbm_load: select_rate(costs.hbm_load_gbps),
            l2_load: scale_to_clock(soc, select_rate(costs.l2_load_gbps)),
            store: scale_to_clock(soc, select_rate(costs.store_gbps)),
        }
    }
}

fn scale_to_clock(soc: Soc, reference_rate: f64) -> f64 {
    reference_rate * f64::from(soc.clock_mhz()) / CONSTANTS.memory.reference_clock_mhz
}

impl Memory {
    pub fn new(soc: Soc, cache: Cache, cores: usize, tensors: &[TensorUsage]) -> Self {
        let costs = &CONSTANTS.memory;
        let l2 = L2::new(soc, cache, tensors);
        let mix_factor = if l2.hbm_traffic.total_bytes() > 0.0 {
            l2.hbm_traffic.bytes_with_turnaround() / l2.hbm_traffic.total_bytes()
        } else {
            1.0
        };
        let shared_rates = [
            soc.get_chip().hbm_gbps,
            scale_to_clock(soc, costs.l2_read_gbps),
            scale_to_clock(soc, costs.l2_total_gbps),
        ];
        let line_waits_ns = tensors.iter().map(TensorUsage::compute_line_waits_ns).collect();
        Self { soc, l2, shared_rates, mix_factor, core: CoreRates::new(soc, cores), line_waits_ns }
    }

    /// A fetch is a load that all of `core_count` cores make in step. New code is in L2 only if the tensors are.
    pub fn compute_code_fetch_cost(&self, core_count: usize) -> CodeFetchCost {
        let (costs, fetch_bytes) = (&CONSTANTS.dma, CONSTANTS.instruction_cache.fetch_bytes as f64);
        let wait_ns = core_count.saturating_sub(1) as f64 * costs.simultaneous_line_ns / costs.line_bytes as f64;
        let from_l2_ns = costs.l2_load_latency_ns / fetch_bytes + 1.0 / self.core.l2_load + wait_ns;
        let from_hbm_ns = costs.hbm_load_latency_ns / fetch_bytes + 1.0 / self.core.hbm_load + wait_ns;
        CodeFetchCost {
            new_byte_ns: if self.l2.resident { from_l2_ns } else { from_hbm_ns },
            evicted_byte_ns: from_l2_ns,
        }
    }

    /// The cost of a copy that `core` starts now.
    pub fn compute_copy_cost(&mut self, core: usize, direction: Direction, dma: &Dma) -> CopyCost {
        let costs = &CONSTANTS.dma;
        let hbm_bytes = self.l2.count_hbm_bytes(direction, dma);
        let hbm_fraction = (hbm_bytes / dma.total_bytes() as f64).min(1.0);
        let interpolate = |l2: f64, hbm: f64| l2 + (hbm - l2) * hbm_fraction;

        let line = costs.line_bytes;
        let offset_in_line = |address: u64| address & (line - 1);
        let straddles = |start| offset_in_line(start) > 0 && offset_in_line(start) + u64::from(dma.burst_bytes) > line;
        let overfetched_bytes =
            (dma.burst_ranges().filter(|burst| straddles(burst.start)).count() as u64 * line) as f64;
        let bytes = dma.total_bytes() as f64 + overfetched_bytes;

        let (transfer_ns, latency_ns, l2_read_bytes) = match direction {
            Direction::Load => (
                interpolate(bytes / self.core.l2_load, bytes / self.core.hbm_load),
                interpolate(costs.l2_load_latency_ns, costs.hbm_load_latency_ns),
                bytes,
            ),
            Direction::Store => (bytes / self.core.store, costs.store_latency_ns, 0.0),
        };
        let line_wait_ns = if direction == Direction::Load { self.line_waits_ns[dma.tensor][core] } else { 0.0 };
        let wait_ns = line_wait_ns * f64::from(dma.bursts) * u64::from(dma.burst_bytes).div_ceil(line) as f64;
        CopyCost {
            uncontended_ns: transfer_ns.max(costs.instruction_ns).max(costs.burst_ns * f64::from(dma.bursts)) + wait_ns,
            latency_ns,
            shared_bytes: [(hbm_bytes + overfetched_bytes * hbm_fraction) * self.mix_factor, l2_read_bytes, bytes],
        }
    }

    /// The roofline: the time in which the whole chip could move each byte of the footprint once.
    pub fn compute_roofline_ns(&self) -> f64 {
        let [hbm, l2_read, l2_total] = self.shared_rates;
        let cores = self.soc.cores();
        let stores = f64::from(cores) * CoreRates::new(self.soc, cores as usize).store;
        // The roofline does not change if a kernel bypasses L2 for data that is resident there.
        let hbm_bytes = if self.l2.resident { 0.0 } else { self.l2.hbm_traffic.bytes_with_turnaround() };
        let footprint = self.l2.footprint;
        let times =
            [hbm_bytes / hbm, footprint.read / l2_read, footprint.written / stores, footprint.total_bytes() / l2_total];
        CONSTANTS.launch.fixed_ns + times.into_iter().fold(0.0, f64::max)
    }
}
