//! The state of a running launch, and the steps that all calls share.

use super::buffers::BufferManager;
use super::gm::Region;
use super::order::{Access, PipeOrder};
use super::planes::USABLE_UB_BYTES;
use super::races::RaceDetector;
use super::segments::Footprint;
use super::ub::Ub;
use super::vector::{Decoder, FloatEnvironment, MaskRegister, OverflowMode};
use super::violation::{CheckResult, Violation, violation};
use crate::abi::kernel::{CallSite, StringLiteral};
use crate::error::Fault;
use crate::launch::Launch;
use crate::process::{self, Child};
use crate::timing::Recorder;

pub struct Machine<'m> {
    pub child: &'m mut Child,
    pub launch: &'m Launch<'m>,
    /// The tensors, the workspace and the tiling data.
    pub regions: Vec<Region<'m>>,
    pub tiling_address: u64,
    pub ub: Ub,
    pub decoder: Decoder,
    pub float_environment: FloatEnvironment,
    pub warnings: Vec<(CallSite, Fault)>,
    pub core: u32,
    /// Whether this core's scalar unit has read a value that depends on an input. Tracked in shape-only launches.
    pub has_read_input: bool,
    pub site: CallSite,
    pub order: PipeOrder,
    pub races: RaceDetector,
    pub buffers: BufferManager,
    pub mask: MaskRegister,
}

impl Machine<'_> {
    pub fn begin_core(&mut self, core: u32, overflow_mode: OverflowMode) {
        self.child.report_progress();
        self.float_environment.overflow_mode = overflow_mode;
        self.core = core;
        self.order = PipeOrder::new(self.order.recorder.take());
        self.order.record_timing(Recorder::begin_core);
        self.order.record_timing(|recorder| recorder.record_tiling_read(self.launch.tiling.len() as u64));
        self.has_read_input = false;
        self.races = RaceDetector::new(self.launch.auto_sync);
        (self.buffers, self.mask) = Default::default();
        self.ub.mark_undefined(0..USABLE_UB_BYTES);
    }

    pub fn end_core(&mut self) -> CheckResult {
        self.regions.iter_mut().for_each(|region| region.end_core(self.core));
        self.order.check_no_pending_flags()?;
        self.mask.check_final_mode()
    }

    /// Handles one call from C++. A fault cannot unwind through the kernel, so it ends the child process here.
    pub fn handle_call(
        &mut self,
        site: CallSite,
        name: StringLiteral,
        call: impl FnOnce(&mut Self) -> CheckResult<u64>,
    ) -> u64 {
        if site.file != self.site.file {
            self.child.set_current_file(site.file.as_c_str());
        }
        self.child.set_current_line(site.line);
        self.site = site;
        let error = match process::catch_panic(|| call(self)) {
            Ok(Ok(value)) => return value,
            Ok(Err(violation)) => self.to_fault(*violation, Some(name)).into(),
            Err(error) => error,
        };
        self.child.exit_with_error(error)
    }

    pub fn to_fault(&self, Violation { kind, message, site }: Violation, call: Option<StringLiteral>) -> Fault {
        let message = match call.filter(|_| site.is_none()) {
            Some(call) => format!("{call} on core {}: {message}", self.core),
            None => message,
        };
        Fault { kind, location: site.unwrap_or(self.site).to_location(), message }
    }

    /// Checks a write to UB for races, and warns if it overwrites a result that was never read.
    pub fn check_ub_write(&mut self, access: Access, footprint: &Footprint) -> CheckResult {
        let unread = self.races.track_write(&mut self.order, access, footprint)?;
        if let Some(site) = unread.filter(|site| self.warnings.iter().all(|(known, _)| known != site)) {
            let violation = violation!(Unread, "nothing reads this result before {} overwrites it", access.site);
            self.warnings.push((site, self.to_fault(*violation.with_site(site), None)));
        }
        Ok(())
    }
}
