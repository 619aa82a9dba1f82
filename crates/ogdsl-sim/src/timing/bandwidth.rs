//! A bandwidth that the transfers in flight share equally.

use super::priority_queue::PriorityQueue;

/// All transfers in flight get the same rate, so one counter, `served_bytes`, tracks the bytes served to each. A
/// transfer ends when the counter has advanced by its size since it started. That makes the cost of an event
/// logarithmic.
pub(super) struct SharedBandwidth<T> {
    bytes_per_ns: f64,
    served_bytes: f64,
    updated_at_ns: f64,
    in_flight: PriorityQueue<T>,
    /// The total time for which transfers were in flight.
    pub busy_ns: f64,
}

impl<T: Ord> SharedBandwidth<T> {
    pub fn new(bytes_per_ns: f64) -> Self {
        Self { bytes_per_ns, served_bytes: 0.0, updated_at_ns: 0.0, in_flight: PriorityQueue::new(), busy_ns: 0.0 }
    }

    pub fn start_transfer(&mut self, now_ns: f64, bytes: f64, transfer: T) {
        self.advance_to(now_ns);
        self.in_flight.push(self.served_bytes + bytes, transfer);
        self.busy_ns += bytes / self.bytes_per_ns;
    }

    /// When the next transfer ends, unless another starts first.
    pub fn next_end_ns(&self) -> Option<f64> {
        let remaining_bytes = (self.in_flight.peek_key()? - self.served_bytes).max(0.0);
        Some(self.updated_at_ns + remaining_bytes * self.transfer_count() / self.bytes_per_ns)
    }

    /// Removes the transfer that ends at `now_ns`.
    pub fn finish_transfer(&mut self, now_ns: f64) -> Option<T> {
        self.advance_to(now_ns);
        self.in_flight.pop()
    }

    fn transfer_count(&self) -> f64 {
        self.in_flight.len() as f64
    }

    fn advance_to(&mut self, now_ns: f64) {
        if self.transfer_count() > 0.0 {
            self.served_bytes += (now_ns - self.updated_at_ns) * self.bytes_per_ns / self.transfer_count();
        }
        self.updated_at_ns = now_ns;
    }
}
