//! Race detection in UB: the last accesses to each byte, and whether a new access is ordered after them.

use super::order::{Access, PipeOrder};
use super::segments::{Footprint, Segments};
use super::violation::{CheckResult, violation};
use crate::abi::kernel::CallSite;
use crate::timing::Pipe;

/// Each pipe runs in order, so only its last read needs to be kept.
#[derive(Clone, Default, PartialEq)]
struct AccessHistory {
    write: Option<Access>,
    reads: [Option<Access>; 4],
    /// The read that the last one replaced. An instruction that works in place must still wait for it.
    replaced: Option<Access>,
}

/// Two accesses to the same bytes, of which at least one is a write.
pub struct Conflict {
    pub earlier: Access,
    pub earlier_writes: bool,
    pub later: Access,
    pub later_writes: bool,
}

impl Conflict {
    /// Passes if the two are ordered, or if automatic synchronization would order them.
    #[inline]
    pub fn check_ordered(
        self,
        order: &mut PipeOrder,
        auto_sync: bool,
        describe_bytes: impl FnOnce() -> String,
    ) -> CheckResult {
        if order.happens_before(self.earlier, self.later) {
            Ok(())
        } else {
            self.handle_unordered(order, auto_sync, &describe_bytes())
        }
    }

    #[cold]
    fn handle_unordered(self, order: &mut PipeOrder, auto_sync: bool, bytes: &str) -> CheckResult {
        let (from, to, site) = (self.earlier.pipe, self.later.pipe, self.earlier.site);
        if auto_sync && ([from, to] == [Pipe::V; 2] || [from, to].contains(&Pipe::S)) {
            return order.synchronize_before(self.later, from);
        }
        let verb = |writes| if writes { "writes" } else { "reads" };
        let (later_verb, earlier_verb) = (verb(self.later_writes), verb(self.earlier_writes));
        let missing_sync = if from == to { format!("PipeBarrier<PIPE_{to}>") } else { format!("the flag {from}_{to}") };
        Err(violation!(
            Race,
            "it {later_verb} {bytes}, which pipe {from} {earlier_verb} at {site}, without {missing_sync} between them"
        ))
    }
}

pub struct RaceDetector {
    history: Segments<AccessHistory>,
    auto_sync: bool,
}

impl RaceDetector {
    pub fn new(auto_sync: bool) -> Self {
        Self { history: Segments::new(AccessHistory::default()), auto_sync }
    }

    pub fn track_read(&mut self, order: &mut PipeOrder, later: Access, footprint: &Footprint) -> CheckResult {
        let mut result = Ok(());
        self.history.update_values(footprint, |history| {
            if let (Some(earlier), Ok(())) = (history.write, &result) {
                let conflict = Conflict { earlier, earlier_writes: true, later, later_writes: false };
                result = conflict.check_ordered(order, self.auto_sync, || describe_footprint(footprint));
            }
            if let Some(replaced) = history.reads[later.pipe as usize].replace(later).filter(|&read| read != later) {
                history.replaced = Some(replaced);
            }
        });
        result
    }

    /// Returns the site of an earlier write of exactly these bytes, if nothing has read any of them.
    pub fn track_write(
        &mut self,
        order: &mut PipeOrder,
        later: Access,
        footprint: &Footprint,
    ) -> CheckResult<Option<CallSite>> {
        let mut unread = None;
        for range in footprint.ranges() {
            for (part, AccessHistory { write, reads, replaced }) in self.history.iter_within(range) {
                let reads = reads.iter().chain([replaced]).flatten().map(|&read| (read, false));
                if footprint.ranges() == [part] && reads.clone().next().is_none() {
                    unread = write.map(|write| write.site);
                }
                for (earlier, earlier_writes) in reads.chain(write.map(|write| (write, true))) {
                    let conflict = Conflict { earlier, earlier_writes, later, later_writes: true };
                    conflict.check_ordered(order, self.auto_sync, || describe_footprint(footprint))?;
                }
            }
        }
        let unread = unread.filter(|_| self.history.is_single_segment(&footprint.ranges()[0]));
        self.history.set_values(footprint, &AccessHistory { write: Some(later), ..AccessHistory::default() });
        Ok(unread)
    }

    /// Describes the last write to the undefined byte at `address`.
    pub fn describe_last_write(&self, address: u32) -> String {
        match self.history.iter_within(&(address..address + 1)).find_map(|(_, history)| history.write) {
            Some(write) => format!("UB byte {address} is undefined; it was last written at {}", write.site),
            None => format!("UB byte {address} was never written"),
        }
    }
}

fn describe_footprint(footprint: &Footprint) -> String {
    format!("within UB bytes {}..{}", footprint.ranges()[0].start, footprint.end())
}
