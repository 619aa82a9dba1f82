//! Which bytes L2 serves, and which go to HBM.
//!
//! First reads and all writes are classified for the launch as a whole, by comparing its footprint with the size of L2.
//! Reads of bytes that the launch has already accessed are tracked per cache line.

use std::ops::Range;

use super::constants::CONSTANTS;
use super::instruction::{Direction, Dma};
use super::soc::{Cache, Soc};

/// A tensor with more lines than this is tracked in granules of several lines, to bound the model's memory.
const MAX_TIMESTAMPS: u64 = 1 << 20;

/// The accesses of a whole launch to one tensor, in bytes.
pub(super) struct TensorUsage {
    size: u64,
    accessed_range: Option<Range<u64>>,
    pub read: u64,
    pub written: u64,
    read_bypassing_l2: u64,
    written_bypassing_l2: u64,
    /// For each core, the line at which its first load starts.
    first_lines: Vec<Option<u64>>,
}

impl TensorUsage {
    pub fn new(size: u64) -> Self {
        Self {
            size,
            accessed_range: None,
            read: 0,
            written: 0,
            read_bypassing_l2: 0,
            written_bypassing_l2: 0,
            first_lines: Vec::new(),
        }
    }

    pub fn add_copy(&mut self, core: usize, direction: Direction, dma: &Dma) {
        if direction == Direction::Load {
            self.first_lines.resize(self.first_lines.len().max(core + 1), None);
            self.first_lines[core].get_or_insert_with(|| dma.offset / CONSTANTS.dma.line_bytes);
        }
        let extent = dma.byte_extent();
        let accessed_range = self.accessed_range.get_or_insert(extent.clone());
        *accessed_range = accessed_range.start.min(extent.start)..accessed_range.end.max(extent.end);
        let (all, bypassing_l2) = match direction {
            Direction::Load => (&mut self.read, &mut self.read_bypassing_l2),
            Direction::Store => (&mut self.written, &mut self.written_bypassing_l2),
        };
        *all += dma.total_bytes();
        if dma.bypass_l2 {
            *bypassing_l2 += dma.total_bytes();
        }
    }

    /// For each core, how long it waits at each line of this tensor for the other cores that load the same line.
    ///
    /// The number of readers is the mean number of loads per byte. Cores that start at one line are taken to stay in step.
    pub fn compute_line_waits_ns(&self) -> Vec<f64> {
        let (costs, loading_cores) = (&CONSTANTS.dma, self.first_lines.iter().flatten());
        let loads_per_byte = self.read.checked_div(self.count_distinct_bytes(self.read)).unwrap_or(1);
        let readers = loading_cores.clone().count().min(loads_per_byte as usize);
        let compute_wait_ns = |line| {
            let in_step = loading_cores.clone().filter(|&&other| other == line).count().min(readers);
            (in_step - 1) as f64 * costs.simultaneous_line_ns + (readers - in_step) as f64 * costs.shared_line_ns
        };
        self.first_lines.iter().map(|line| line.map_or(0.0, compute_wait_ns)).collect()
    }

    /// An upper bound on the number of distinct bytes among `transferred` bytes.
    fn count_distinct_bytes(&self, transferred: u64) -> u64 {
        self.accessed_range
            .as_ref()
            .map_or(0, |accessed_range| transferred.min(accessed_range.end - accessed_range.start))
    }

    fn bytes_through_l2(&self) -> u64 {
        self.read + self.written - self.read_bypassing_l2 - self.written_bypassing_l2
    }

    fn may_read_again(&self) -> bool {
        self.read > self.read_bypassing_l2
            && self.bytes_through_l2() > self.count_distinct_bytes(self.bytes_through_l2())
    }
}

/// Bytes in each direction.
#[derive(Clone, Copy, Default)]
pub(super) struct Traffic {
    pub read: f64,
    pub written: f64,
}

impl Traffic {
    pub fn total_bytes(self) -> f64 {
        self.read + self.written
    }

    /// The effective bytes for HBM, which loses time whenever it switches between reading and writing.
    pub fn bytes_with_turnaround(self) -> f64 {
        self.total_bytes() + CONSTANTS.memory.turnaround * self.read.min(self.written)
    }
}

pub(super) struct L2 {
    /// The distinct bytes that the launch reads and writes.
    pub footprint: Traffic,
    /// The part of the footprint that goes to or from HBM.
    pub hbm_traffic: Traffic,
    /// Whether the previous call has left the whole footprint in L2.
    pub resident: bool,
    capacity: f64,
    /// The fraction of a store through L2 that is written back before the launch ends.
    write_back_fraction: f64,
    /// The bytes filled into L2 so far. A line is evicted once `capacity` more bytes have been filled after it.
    filled_bytes: f64,
    histories: Vec<Option<AccessHistory>>,
}

impl L2 {
    pub fn new(soc: Soc, cache: Cache, tensors: &[TensorUsage]) -> Self {
        let distinct = |bytes: fn(&TensorUsage) -> u64| {
            tensors.iter().map(|t| t.count_distinct_bytes(bytes(t))).sum::<u64>() as f64
        };
        let capacity = CONSTANTS.memory.l2_usable * soc.l2_bytes() as f64;
        let resident = cache == Cache::Warm && distinct(|t| t.read + t.written) <= capacity;
        let write_back_fraction = match cache {
            Cache::Warm if resident => 0.0,
            Cache::Warm => 1.0,
            // The write-back of lines that are still dirty at the end is charged to a later kernel.
            Cache::Cold => (1.0 - capacity / distinct(TensorUsage::bytes_through_l2)).max(0.0),
        };
        let footprint = Traffic { read: distinct(|t| t.read), written: distinct(|t| t.written) };
        let written_bypassing_l2 = distinct(|t| t.written_bypassing_l2);
        let hbm_traffic = Traffic {
            read: if resident { distinct(|t| t.read_bypassing_l2) } else { footprint.read },
            written: written_bypassing_l2 + write_back_fraction * (footprint.written - written_bypassing_l2),
        };
        let histories = tensors.iter().map(|t| (!resident && t.may_read_again()).then(|| AccessHistory::new(t.size)));
        Self {
            footprint,
            hbm_traffic,
            resident,
            capacity,
            write_back_fraction,
            filled_bytes: 0.0,
            histories: histories.collect(),
        }
    }

    /// The bytes that a copy moves to or from HBM. Call it in the order in which the copies start.
    pub fn count_hbm_bytes(&mut self, direction: Direction, dma: &Dma) -> f64 {
        let bytes = dma.total_bytes() as f64;
        if dma.bypass_l2 {
            return bytes;
        }
        if self.resident {
            return 0.0;
        }
        let missed = match &mut self.histories[dma.tensor] {
            Some(history) => history.record_access(dma, self.filled_bytes, self.capacity) as f64,
            None => bytes,
        };
        self.filled_bytes += missed;
        match direction {
            Direction::Load => missed,
            Direction::Store => bytes * self.write_back_fraction,
        }
    }
}

/// For each granule of a tensor, the value of [`L2::filled_bytes`] at its last access.
struct AccessHistory {
    granule_bytes: u64,
    timestamps: Vec<f64>,
}

impl AccessHistory {
    fn new(size: u64) -> Self {
        let granule_bytes = size.div_ceil(MAX_TIMESTAMPS).max(CONSTANTS.dma.line_bytes).next_power_of_two();
        Self { granule_bytes, timestamps: vec![f64::NEG_INFINITY; size.div_ceil(granule_bytes) as usize] }
    }

    /// Updates the timestamps of the granules that `dma` accesses, and returns the bytes of those that missed L2.
    fn record_access(&mut self, dma: &Dma, filled_bytes: f64, capacity: f64) -> u64 {
        let shift = self.granule_bytes.ilog2();
        let mut missed = 0;
        for range in dma.burst_ranges() {
            for timestamp in &mut self.timestamps[(range.start >> shift) as usize..=((range.end - 1) >> shift) as usize]
            {
                missed += u64::from(filled_bytes - *timestamp > capacity);
                *timestamp = filled_bytes;
            }
        }
        missed * self.granule_bytes
    }
}
