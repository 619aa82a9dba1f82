//! `TPipe`: its buffers in UB, the queues that pass them between pipes, and the states in which they may be used.

use std::collections::VecDeque;
use std::ops::Range;

use super::order::{EVENT_COUNT, PipeOrder};
use super::planes::{BLOCK_BYTES, USABLE_UB_BYTES};
use super::violation::{CheckResult, ensure, violation};
use crate::abi::kernel::{CallSite, TensorHandle};
use crate::timing::{Flag, Pipe};

const MAX_BUFFERS: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// Available to `AllocTensor`. If it has been used, this is the flag that `FreeTensor` set.
    Free(Option<Flag>),
    /// The kernel may use it. A `TBuf` is always in this state.
    Held,
    /// Between `EnQue`, which set this flag, and `DeQue`.
    Queued(Flag),
}

struct Buffer {
    range: Range<u32>,
    state: State,
    /// Counts allocations, so that a stale tensor from an earlier allocation is detected.
    generation: u16,
    /// The last call that changed the state.
    site: CallSite,
    /// The GM tensor that this allocation has been stored to.
    stored_region: Option<usize>,
    in_queue: bool,
}

struct Queue {
    /// The producer pipe and the consumer pipe.
    pipes: (Pipe, Pipe),
    depth: usize,
    buffers: Range<usize>,
    /// The buffer at which `AllocTensor` continues its round-robin search.
    next_buffer: usize,
    queued: VecDeque<usize>,
}

#[derive(Default)]
pub struct BufferManager {
    /// The call that created the live `TPipe`.
    pipe: Option<CallSite>,
    buffers: Vec<Buffer>,
    queues: Vec<Queue>,
}

impl BufferManager {
    pub fn create_pipe(&mut self, site: CallSite) -> CheckResult {
        match self.pipe.replace(site) {
            Some(earlier) => {
                Err(violation!(Buffer, "the TPipe from {earlier} still exists, and two TPipes can hang the core"))
            }
            None => Ok(()),
        }
    }

    pub fn destroy_pipe(&mut self, order: &mut PipeOrder) -> CheckResult {
        for buffer in self.buffers.iter().filter(|buffer| buffer.in_queue) {
            match buffer.state {
                State::Free(None) => {}
                State::Free(Some(flag)) => wait_and_release_flag(order, flag)?,
                State::Held => return Err(violation!(Leak, "this tensor is never freed").with_site(buffer.site)),
                State::Queued(_) => {
                    return Err(violation!(Leak, "this tensor is never dequeued").with_site(buffer.site));
                }
            }
        }
        order.issue_barrier_all();
        *self = Self::default();
        Ok(())
    }

    /// The end of the last buffer, which is the number of bytes in use.
    fn get_used_bytes(&self) -> u32 {
        self.buffers.last().map_or(0, |last| last.range.end)
    }

    fn add_buffer(&mut self, bytes: i64, in_queue: bool, site: CallSite) -> CheckResult<usize> {
        ensure!(self.pipe.is_some(), Buffer, "there is no live TPipe");
        ensure!(bytes > 0, Range, "a buffer cannot have {bytes} bytes");
        ensure!(self.buffers.len() < MAX_BUFFERS, Capacity, "a kernel has at most {MAX_BUFFERS} buffers");
        let range =
            check_ub_capacity(self.get_used_bytes().into(), (bytes as u64).next_multiple_of(BLOCK_BYTES.into()))?;
        let state = if in_queue { State::Free(None) } else { State::Held };
        self.buffers.push(Buffer { range, state, generation: 0, site, stored_region: None, in_queue });
        Ok(self.buffers.len() - 1)
    }

    pub fn init_buffer(&mut self, bytes: i64, site: CallSite) -> CheckResult<TensorHandle> {
        self.add_buffer(bytes, false, site).map(|index| self.get_tensor(index))
    }

    pub fn init_queue(
        &mut self,
        pipes: (Pipe, Pipe),
        depth: i64,
        count: i64,
        bytes: i64,
        site: CallSite,
    ) -> CheckResult<usize> {
        ensure!(count > 0, Range, "a queue cannot have {count} buffers");
        let existing_buffer_count: usize =
            self.queues.iter().filter(|queue| queue.pipes == pipes).map(|queue| queue.buffers.len()).sum();
        let (events, (from, to)) = (count.saturating_add(existing_buffer_count as i64), pipes);
        ensure!(
            events <= EVENT_COUNT.into(),
            Flag,
            "queues from {from} to {to} have {events} buffers, but only {EVENT_COUNT} events"
        );
        let first = self.buffers.len();
        for _ in 0..count {
            self.add_buffer(bytes, true, site)?;
        }
        let buffers = first..self.buffers.len();
        self.queues.push(Queue { pipes, depth: depth as usize, buffers, next_buffer: 0, queued: VecDeque::new() });
        Ok(self.queues.len())
    }

    /// All of UB above the buffers.
    pub fn get_stack_buffer(&self) -> TensorHandle {
        TensorHandle {
            address: self.get_used_bytes(),
            end: USABLE_UB_BYTES,
            buffer: TensorHandle::UNOWNED,
            generation: 0,
        }
    }

    fn get_tensor(&self, index: usize) -> TensorHandle {
        let Buffer { range, generation, .. } = &self.buffers[index];
        TensorHandle { address: range.start, end: range.end, buffer: index as u16 + 1, generation: *generation }
    }

    fn get_queue_index(&self, id: i64) -> CheckResult<usize> {
        ensure!((1..=self.queues.len() as i64).contains(&id), Buffer, "no InitBuffer was called for the queue");
        Ok(id as usize - 1)
    }

    pub fn count_queued_tensors(&self, id: i64) -> CheckResult<usize> {
        Ok(self.queues[self.get_queue_index(id)?].queued.len())
    }

    pub fn count_free_buffers(&self, id: i64) -> CheckResult<usize> {
        let buffers = &self.buffers[self.queues[self.get_queue_index(id)?].buffers.clone()];
        Ok(buffers.iter().filter(|buffer| matches!(buffer.state, State::Free(_))).count())
    }

    pub fn allocate_tensor(&mut self, id: i64, order: &mut PipeOrder, site: CallSite) -> CheckResult<TensorHandle> {
        let queue = self.get_queue_index(id).map(|queue| &mut self.queues[queue])?;
        for _ in queue.buffers.clone() {
            let index = queue.buffers.start + queue.next_buffer;
            queue.next_buffer = (queue.next_buffer + 1) % queue.buffers.len();
            let buffer = &mut self.buffers[index];
            if let State::Free(flag) = buffer.state {
                flag.map_or(Ok(()), |flag| wait_and_release_flag(order, flag))?;
                (buffer.state, buffer.site, buffer.stored_region) = (State::Held, site, None);
                buffer.generation = buffer.generation.wrapping_add(1);
                return Ok(self.get_tensor(index));
            }
        }
        Err(violation!(
            Buffer,
            "all {} buffers of the queue are in use, so this would wait forever",
            queue.buffers.len()
        ))
    }

    /// The queue, buffer index and buffer of a `tensor` that is passed to queue `id`.
    fn find_queue_and_buffer(
        &mut self,
        id: i64,
        tensor: TensorHandle,
    ) -> CheckResult<(&mut Queue, usize, &mut Buffer)> {
        self.check_usable(tensor)?;
        let (queue, index) =
            (self.get_queue_index(id).map(|queue| &mut self.queues[queue])?, usize::from(tensor.buffer) - 1);
        ensure!(queue.buffers.contains(&index), Buffer, "the tensor does not belong to this queue");
        Ok((queue, index, &mut self.buffers[index]))
    }

    pub fn enqueue_tensor(
        &mut self,
        id: i64,
        tensor: TensorHandle,
        order: &mut PipeOrder,
        site: CallSite,
    ) -> CheckResult {
        let (queue, index, buffer) = self.find_queue_and_buffer(id, tensor)?;
        ensure!(queue.queued.len() < queue.depth, Buffer, "the queue is full at its depth of {}", queue.depth);
        (buffer.state, buffer.site) =
            (State::Queued(allocate_and_set_flag(order, queue.pipes.0, queue.pipes.1, site)?), site);
        queue.queued.push_back(index);
        Ok(())
    }

    pub fn dequeue_tensor(&mut self, id: i64, order: &mut PipeOrder, site: CallSite) -> CheckResult<TensorHandle> {
        let queue = self.get_queue_index(id)?;
        let index = self.queues[queue].queued.pop_front().ok_or_else(|| violation!(Buffer, "the queue is empty"))?;
        let buffer = &mut self.buffers[index];
        if let State::Queued(flag) = buffer.state {
            wait_and_release_flag(order, flag)?;
        }
        (buffer.state, buffer.site) = (State::Held, site);
        Ok(self.get_tensor(index))
    }

    pub fn free_tensor(&mut self, id: i64, tensor: TensorHandle, order: &mut PipeOrder, site: CallSite) -> CheckResult {
        let (queue, _, buffer) = self.find_queue_and_buffer(id, tensor)?;
        (buffer.state, buffer.site) =
            (State::Free(Some(allocate_and_set_flag(order, queue.pipes.1, queue.pipes.0, site)?)), site);
        Ok(())
    }

    /// Checks that the kernel may use a tensor now.
    pub fn check_usable(&self, tensor: TensorHandle) -> CheckResult {
        if tensor.buffer == TensorHandle::UNOWNED {
            return Ok(());
        }
        let buffer = usize::from(tensor.buffer).checked_sub(1).and_then(|index| self.buffers.get(index));
        let Some(&Buffer { state, generation, site, .. }) = buffer else {
            return Err(violation!(Buffer, "a tensor has no memory: no InitBuffer of a live TPipe was called for it"));
        };
        ensure!(!matches!(state, State::Free(_)), Buffer, "a tensor is used after it was freed at {site}");
        ensure!(
            generation == tensor.generation,
            Buffer,
            "a tensor is used after it was freed and its buffer allocated again"
        );
        ensure!(state == State::Held, Buffer, "a tensor is used while in its queue, which it entered at {site}");
        Ok(())
    }

    /// The tensor that starts at the raw UB `address`.
    pub fn find_tensor_at(&self, address: u32) -> TensorHandle {
        let owner = self.buffers.iter().position(|buffer| buffer.range.contains(&address));
        TensorHandle { address, ..owner.map_or(self.get_stack_buffer(), |index| self.get_tensor(index)) }
    }

    /// Records a store from `tensor` to `region`. Returns another region that the same allocation was stored to.
    pub fn track_store(&mut self, tensor: TensorHandle, region: usize) -> Option<usize> {
        let buffer = self.buffers.get_mut(usize::from(tensor.buffer) - 1).filter(|buffer| buffer.in_queue)?;
        buffer.stored_region.replace(region).filter(|&earlier| earlier != region)
    }
}

/// Checks that `bytes` from `address` lie in the usable part of UB.
pub fn check_ub_capacity(address: u64, bytes: u64) -> CheckResult<Range<u32>> {
    let end = address.saturating_add(bytes);
    ensure!(
        end <= USABLE_UB_BYTES.into(),
        Capacity,
        "UB use reaches {end} B, but a kernel may use only {USABLE_UB_BYTES} B"
    );
    Ok(address as u32..end as u32)
}

fn allocate_and_set_flag(order: &mut PipeOrder, from: Pipe, to: Pipe, site: CallSite) -> CheckResult<Flag> {
    let flag = order.allocate_event(from, to)?;
    order.set_flag(flag, site).map(|()| flag)
}

fn wait_and_release_flag(order: &mut PipeOrder, flag: Flag) -> CheckResult {
    order.wait_flag(flag)?;
    order.release_event(flag)
}

impl TensorHandle {
    /// Checks that an access starts at a multiple of `alignment`, and that its `end` is within the tensor.
    pub fn check_access(self, operand_name: &str, alignment: u32, end: u64) -> CheckResult {
        let Self { address, end: limit, .. } = self;
        ensure!(
            address % alignment == 0,
            Alignment,
            "{operand_name} starts at UB byte {address}, which is not aligned to {alignment} B"
        );
        ensure!(
            end <= limit.into(),
            Bounds,
            "{operand_name} reaches {} B past the end of its tensor",
            end - u64::from(limit)
        );
        Ok(())
    }
}
