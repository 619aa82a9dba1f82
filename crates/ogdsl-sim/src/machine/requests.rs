//! Dispatches the calls that are neither vector instructions nor copies.

use super::buffers;
use super::state::Machine;
use super::vector::{MaskRegister, OverflowMode};
use super::violation::{CheckResult, check_field_range, violation};
use crate::abi::kernel::{Call, Request, StringLiteral, TensorHandle};
use crate::timing::{Flag, Pipe, Recorder};

impl Machine<'_> {
    pub fn dispatch_request(&mut self, request: &mut Request, name: StringLiteral) -> CheckResult<u64> {
        let Request { call, ref mut tensor, args: [a, b, c, d, e] } = *request;
        let Self { order, buffers, site, .. } = self;
        let pipe = |index: i64| Pipe::ALL[index as usize];
        let flag =
            || Ok::<_, Box<_>>(Flag { from: pipe(a), to: pipe(b), id: check_field_range("the event ID", c, 7)? as u8 });
        if call.is_bookkeeping() {
            order.record_timing(Recorder::record_api_call);
        }
        match call {
            Call::Barrier if a as usize == Pipe::ALL.len() => order.issue_barrier_all(),
            Call::Barrier => order.issue_barrier(pipe(a))?,
            Call::SetFlag => order.set_flag(flag()?, *site)?,
            Call::WaitFlag => order.wait_flag(flag()?)?,
            Call::ReadLocal => return self.read_local(*tensor, a as u32),
            Call::WriteLocal => self.write_local(*tensor, a as u32, b as u64)?,
            Call::ReadGlobal => return self.access_global(c as u64, a as usize, None),
            Call::WriteGlobal => return self.access_global(c as u64, a as usize, Some(b as u64)),
            Call::ReadTiling => _ = self.resolve_global_address(c as u64, a as u64)?,
            Call::Reject => return Err(violation!(Refused, "{name}").with_site(*site)),
            Call::StaticTensor => {
                let range = buffers::check_ub_capacity(a as u64, b as u64)?;
                *tensor =
                    TensorHandle { address: range.start, end: range.end, buffer: TensorHandle::UNOWNED, generation: 0 };
            }
            Call::CreatePipe => {
                buffers.create_pipe(*site)?;
                self.mask = MaskRegister::default();
            }
            Call::DestroyPipe => buffers.destroy_pipe(order)?,
            Call::InitQueue => return Ok(buffers.init_queue((pipe(a), pipe(b)), c, d, e, *site)? as u64),
            Call::InitBuffer => *tensor = buffers.init_buffer(a, *site)?,
            Call::PopStack => *tensor = buffers.get_stack_buffer(),
            Call::AllocTensor => {
                *tensor = buffers.allocate_tensor(a, order, *site)?;
                self.ub.mark_undefined(tensor.address..tensor.end);
            }
            Call::EnQue => buffers.enqueue_tensor(a, *tensor, order, *site)?,
            Call::DeQue => *tensor = buffers.dequeue_tensor(a, order, *site)?,
            Call::FreeTensor => buffers.free_tensor(a, *tensor, order, *site)?,
            Call::QueueLength => return Ok(buffers.count_queued_tensors(a)? as u64),
            Call::IdleBuffers => return Ok(buffers.count_free_buffers(a)? as u64),
            Call::FetchEvent => return Ok(order.fetch_event(pipe(a), pipe(b))?.id.into()),
            Call::AllocEvent => return Ok(order.allocate_event(pipe(a), pipe(b))?.id.into()),
            Call::ReleaseEvent => order.release_event(flag()?)?,
            Call::SetMask => self.mask.set_bits([a as u64, b as u64], c != 0),
            Call::SetOverflow if a == 1 => self.float_environment.overflow_mode = OverflowMode::InfNan,
            Call::SetOverflow => self.float_environment.overflow_mode = OverflowMode::Saturate,
            Call::SetMaskMode => self.mask.set_mode((a != 0).then_some(*site)),
        }
        Ok(0)
    }
}
