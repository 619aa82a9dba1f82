//! The machine that executes a kernel's calls. It runs the cores one after another, each in program order.
//!
//! Values, faults and time are separate. Values are stored in [`ub`] and [`gm`]. Faults come from [`order`] and
//! [`races`] (happens-before), from [`buffers`] (queue states), and from the operand checks in [`transfer`] and
//! [`vector`]. Time is computed by [`crate::timing`], from the calls that its recorder receives.

mod buffers;
mod gm;
mod memo;
mod order;
mod planes;
mod races;
mod requests;
mod segments;
mod state;
mod transfer;
mod ub;
mod vector;
mod vector_unit;
mod violation;

use buffers::BufferManager;
pub use gm::{Contents, Region, Role};
use order::PipeOrder;
use races::RaceDetector;
use state::Machine;
use ub::Ub;
use vector::{Decoder, FloatEnvironment, MaskRegister, OverflowMode};

use crate::abi::kernel::{
    CallSite, CallTable, DmaCall, EntryArguments, Request, RunCore, StringLiteral, TransposeCall, VectorCall,
};
use crate::error::{Result, invalid};
use crate::launch::{Launch, Outcome};
use crate::process::Child;
use crate::tensor::DType;
use crate::timing::{Recorder, Recording, Statement};

/// A launch whose tensors have been allocated.
pub struct LaunchContext<'a> {
    /// The tensors, then the workspace.
    pub regions: Vec<Region<'a>>,
    /// For each pointer parameter of the entry except the tiling data, the index of its region.
    pub pointers: Vec<Option<usize>>,
    pub tiling: &'a [u8],
    pub launch: &'a Launch<'a>,
    pub has_values: bool,
    pub misround: bool,
    pub recorder: Option<Recorder>,
}

/// Runs every core of a launch, inside the child process.
pub fn run_launch(context: LaunchContext, child: &mut Child) -> Result<(Outcome, Option<Recording>)> {
    let LaunchContext { mut regions, pointers, tiling, launch, has_values, misround, recorder } = context;
    // SAFETY: the driver defines the function with this type.
    let entry =
        unsafe { child.find_function::<RunCore<Machine>>(c"ogdsl_sim_run") }.expect("every kernel has the driver");
    let tiling_address = tiling.as_ptr() as u64;
    let pointers: Vec<_> =
        pointers.iter().map(|it| it.map_or(0, gm::get_region_address)).chain([tiling_address]).collect();
    regions.push(Region::new("tiling", DType::U8, tiling.len() as u64, Role::Input, Contents::ReadOnly(tiling)));
    // An overflow in a shape-only launch says nothing about real inputs, so it is not a fault.
    let overflow_mode = if has_values { OverflowMode::Inherited } else { OverflowMode::InfNan };
    let mut machine = Machine {
        child,
        launch,
        regions,
        tiling_address,
        ub: Ub::new(!has_values),
        decoder: Decoder::default(),
        float_environment: FloatEnvironment { overflow_mode, misround },
        warnings: Vec::new(),
        core: 0,
        has_read_input: false,
        site: CallSite::UNKNOWN,
        order: PipeOrder::new(recorder),
        races: RaceDetector::new(launch.auto_sync),
        buffers: BufferManager::default(),
        mask: MaskRegister::default(),
    };

    for core in 0..launch.cores {
        machine.begin_core(core, overflow_mode);
        let (pointer_count, tiling_bytes, core_count) = (pointers.len(), tiling.len(), launch.cores);
        let arguments = EntryArguments { pointers: pointers.as_ptr(), pointer_count, tiling_bytes, core, core_count };
        let table = CallTable {
            machine: &raw mut machine,
            request: on_request,
            vector: on_vector_call,
            transpose: on_transpose_call,
            dma: on_dma_call,
            statement: machine.order.recorder.is_some().then_some(on_statement),
        };
        if !entry(&table, &arguments) {
            let tensor_count = launch.arguments.len();
            invalid!(
                "the kernel's entry does not take {tensor_count} tensors, then workspace and {} B of tiling",
                tiling.len()
            );
        }
        machine.end_core().map_err(|violation| machine.to_fault(*violation, None))?;
    }

    machine.child.disable_watchdog();
    let mut traffic = Vec::new();
    machine.regions.pop();
    for region in std::mem::take(&mut machine.regions) {
        traffic.push(region.into_traffic().map_err(|violation| machine.to_fault(*violation, None))?);
    }
    traffic.pop();
    let warnings = machine.warnings.into_iter().map(|(_, warning)| warning).collect();
    let outcome = Outcome { cores: launch.cores, traffic, warnings, ..Outcome::default() };
    Ok((outcome, machine.order.recorder.map(Recorder::into_recording)))
}

extern "C" fn on_statement(machine: &mut Machine, position: u64, operations: u32, divisions: u32) {
    machine.order.record_timing(|recorder| recorder.record_statement(Statement { position, operations, divisions }));
}

extern "C" fn on_request(machine: &mut Machine, site: CallSite, name: StringLiteral, request: &mut Request) -> u64 {
    machine.handle_call(site, name, |machine| machine.dispatch_request(request, name))
}

extern "C" fn on_vector_call(
    machine: &mut Machine,
    site: CallSite,
    name: StringLiteral,
    vector: &mut VectorCall,
) -> u64 {
    machine.handle_call(site, name, |machine| machine.issue_vector(vector))
}

extern "C" fn on_transpose_call(
    machine: &mut Machine,
    site: CallSite,
    name: StringLiteral,
    transpose: &mut TransposeCall,
) -> u64 {
    machine.handle_call(site, name, |machine| machine.issue_transpose(transpose).map(|()| 0))
}

extern "C" fn on_dma_call(machine: &mut Machine, site: CallSite, name: StringLiteral, dma: &mut DmaCall) -> u64 {
    machine.handle_call(site, name, |machine| machine.issue_dma(dma).map(|()| 0))
}
