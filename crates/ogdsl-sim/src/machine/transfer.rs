//! Data transfers between GM, UB and the scalar unit.

use std::ops::Range;

use super::gm::{self, Accessor};
use super::memo::MemoKey;
use super::order::Access;
use super::planes::{BLOCK_BYTES, Planes, fill_elements};
use super::segments::{Footprint, to_index_range};
use super::state::Machine;
use super::violation::{CheckResult, check_field_range, ensure, violation};
use crate::abi::kernel::{DmaCall, DmaForm, TensorHandle};
use crate::timing::{self, Pipe, Recorder};

const MAX_ROWS: i64 = 4095;
const MAX_ROW_BYTES: i64 = (1 << 21) - 1;

/// A copy's geometry, in bytes.
#[derive(Clone, Copy)]
struct Rows {
    count: u32,
    bytes: u32,
    region: usize,
    offset: u64,
    global_pitch: u64,
    address: u32,
    local_pitch: u32,
    /// The padding before and after a row in UB.
    left: u32,
    right: u32,
}

impl Rows {
    /// The byte ranges of each row in GM and in UB, without padding.
    fn iter_ranges(self) -> impl Iterator<Item = (Range<u64>, Range<u32>)> {
        (0..self.count).map(move |row| {
            let global = self.offset + u64::from(row) * self.global_pitch;
            let local = self.address + row * self.local_pitch + self.left;
            (global..global + u64::from(self.bytes), local..local + self.bytes)
        })
    }

    /// The GM ranges. Contiguous rows are merged into one range.
    fn iter_global_ranges(self) -> impl Iterator<Item = Range<u64>> {
        let is_dense = self.global_pitch == u64::from(self.bytes);
        let merged = if is_dense { Self { count: 1, bytes: self.count * self.bytes, ..self } } else { self };
        merged.iter_ranges().map(|(global, _)| global)
    }
}

impl Machine<'_> {
    pub(super) fn issue_dma(&mut self, dma: &DmaCall) -> CheckResult {
        self.buffers.check_usable(dma.local)?;
        let Some(rows) = self.decode_dma(dma)? else { return Ok(()) };
        let timing_dma = timing::Dma {
            tensor: rows.region,
            offset: rows.offset,
            bursts: rows.count,
            burst_bytes: rows.bytes,
            pitch: rows.global_pitch,
            bypass_l2: dma.bypass_l2,
        };
        if dma.is_store {
            self.store_rows(dma.local, rows)?;
            self.order.record_timing(|recorder| recorder.record_store(timing_dma));
        } else {
            self.load_rows(dma, rows)?;
            self.order.record_timing(|recorder| recorder.record_load(timing_dma));
        }
        Ok(())
    }

    /// Checks a copy's fields and its bounds on both sides. An empty copy has no rows.
    fn decode_dma(&self, dma: &DmaCall) -> CheckResult<Option<Rows>> {
        let (size, block) = (dma.dtype.size() as u64, u64::from(BLOCK_BYTES));
        let (unit, max_length, max_gap) = match dma.form {
            DmaForm::Count => (size, u32::MAX.into(), 0),
            DmaForm::Blocks => (block, u16::MAX.into(), u16::MAX.into()),
            DmaForm::Pad => (1, u16::MAX.into(), u16::MAX.into()),
            DmaForm::PadExt => (1, MAX_ROW_BYTES, u32::MAX.into()),
        };
        let count = check_field_range("blockCount", dma.rows, MAX_ROWS)?;
        let bytes = check_field_range("the length", dma.length, max_length)? * unit;
        let global_gap = check_field_range("the GM stride", dma.global_gap, max_gap)? * unit;
        let local_gap = check_field_range("the UB stride", dma.local_gap, max_gap)? * block;
        let left = check_field_range("leftPadding", dma.left_padding, (block / size) as i64)? * size;
        let right = check_field_range("rightPadding", dma.right_padding, (block / size) as i64)? * size;
        ensure!(bytes % size == 0, Range, "{bytes} B is not a whole number of {} elements", dma.dtype);
        ensure!(
            dma.form != DmaForm::Count || bytes % block == 0,
            Range,
            "{bytes} B would be rounded down to whole blocks"
        );
        ensure!(size < 8 || dma.padding_value == 0, Range, "paddingValue must be 0 for 64-bit types");
        if count == 0 || bytes == 0 {
            return Ok(None);
        }

        let padded = (left + bytes + right).next_multiple_of(block);
        let (global_pitch, local_pitch) = (bytes + global_gap, padded + local_gap);
        let TensorHandle { address, end, .. } = dma.local;
        let whole_blocks = TensorHandle { end: end.next_multiple_of(BLOCK_BYTES), ..dma.local };
        whole_blocks.check_access(
            "the UB side",
            BLOCK_BYTES,
            u64::from(address) + (count - 1) * local_pitch + padded,
        )?;
        let (region, offset) = self.resolve_global_address(dma.global, (count - 1) * global_pitch + bytes)?;
        let is_padded = matches!(dma.form, DmaForm::Pad | DmaForm::PadExt);
        ensure!(is_padded || offset % size == 0, Alignment, "the GM address is not aligned to its elements");
        let [count, bytes, local_pitch, left, right] = [count, bytes, local_pitch, left, right].map(|it| it as u32);
        Ok(Some(Rows { count, bytes, region, offset, global_pitch, address, local_pitch, left, right }))
    }

    /// The region and offset of `bytes` at a GM address.
    pub(super) fn resolve_global_address(&self, address: u64, bytes: u64) -> CheckResult<(usize, u64)> {
        // The tiling data is real memory, as kernels read it through a plain pointer.
        let tiling = self.regions.len() - 1;
        let from_tiling = address.wrapping_sub(self.tiling_address);
        let (region, offset) = gm::split_address(address)
            .filter(|&(region, _)| region < tiling)
            .or((from_tiling <= self.regions[tiling].len()).then_some((tiling, from_tiling as i64)))
            .ok_or_else(|| violation!(Bounds, "the GM address {address:#x} is in no tensor"))?;
        Ok((region, self.regions[region].check_bounds(offset, bytes)?))
    }

    fn is_tiling_region(&self, region: usize) -> bool {
        region == self.regions.len() - 1
    }

    /// Checks and records accesses to `region`, and restarts the timeout if they include a new byte.
    fn track_global_access(
        &mut self,
        access: Access,
        region: usize,
        writes: bool,
        ranges: impl Iterator<Item = Range<u64>>,
    ) -> CheckResult {
        let (region, mut is_new) = (&mut self.regions[region], false);
        let accessor = &mut Accessor { core: self.core, access, order: &mut self.order };
        for range in ranges {
            is_new |= if writes { region.track_write(accessor, range)? } else { region.track_read(accessor, range)? };
        }
        if is_new {
            self.child.report_progress();
        }
        Ok(())
    }

    fn load_rows(&mut self, dma: &DmaCall, rows: Rows) -> CheckResult {
        let access = self.order.issue_instruction(Pipe::Mte2, self.site);
        let blocks =
            |local: Range<u32>| local.start - rows.left..(local.end + rows.right).next_multiple_of(BLOCK_BYTES);
        let footprint: Footprint = rows.iter_ranges().map(|(_, local)| blocks(local)).collect();
        self.track_global_access(access, rows.region, false, rows.iter_global_ranges())?;
        self.check_ub_write(access, &footprint)?;

        let (region, size) = (&self.regions[rows.region], dma.dtype.size());
        let find_unwritten_in_ub = |(global, local): (Range<u64>, Range<u32>)| {
            let to_ub_address = move |offset: u64| local.start + (offset - global.start) as u32;
            region
                .find_unwritten_ranges(&global)
                .into_iter()
                .map(move |gap| to_ub_address(gap.start)..to_ub_address(gap.end))
        };
        let unwritten: Footprint = rows.iter_ranges().flat_map(find_unwritten_in_ub).collect();
        let is_input = !self.is_tiling_region(rows.region);
        let mut key = vec![rows.global_pitch, dma.padding_value, size as u64, dma.is_pad.into()];
        key.extend(region.get_read_key(rows.offset));
        key.extend([rows.bytes, rows.left, rows.right, rows.local_pitch].map(u64::from));
        key.extend(unwritten.ranges().iter().flat_map(|gap| [gap.start, gap.end]).map(u64::from));
        self.ub.apply_change(MemoKey::Load { parameters: &key, is_input }, &[], &footprint, |planes| {
            for (global, local) in rows.iter_ranges() {
                let blocks = blocks(local.clone());
                let padded = if dma.is_pad { blocks.start..local.end + rows.right } else { local.clone() };
                planes.undefined[to_index_range(&(blocks.start..padded.start))].fill(!0);
                planes.undefined[to_index_range(&padded)].fill(0);
                planes.undefined[to_index_range(&(padded.end..blocks.end))].fill(!0);
                for padding in [padded.start..local.start, local.end..padded.end] {
                    fill_elements(&mut planes.data[to_index_range(&padding)], dma.padding_value, size);
                }
                region.read_bytes(global.start, &mut planes.data[to_index_range(&local)]);
            }
            planes.mark_undefined(&unwritten);
        });
        Ok(())
    }

    fn store_rows(&mut self, tensor: TensorHandle, rows: Rows) -> CheckResult {
        let access = self.order.issue_instruction(Pipe::Mte3, self.site);
        let footprint: Footprint = rows.iter_ranges().map(|(_, local)| local).collect();
        self.races.track_read(&mut self.order, access, &footprint)?;
        self.track_global_access(access, rows.region, true, rows.iter_global_ranges())?;
        let name = self.regions[rows.region].name;
        self.require_defined(&footprint, format_args!("`{name}`"))?;
        if let Some(other) = self.buffers.track_store(tensor, rows.region) {
            let other = self.regions[other].name;
            return Err(violation!(SharedAllocation, "`{name}` and `{other}` are stored from one AllocTensor"));
        }
        if let Some(memory) = self.regions[rows.region].writable_bytes() {
            let planes = self.ub.read_planes(&footprint);
            for (global, local) in rows.iter_ranges() {
                memory[global.start as usize..global.end as usize]
                    .copy_from_slice(&planes.data[to_index_range(&local)]);
            }
        }
        Ok(())
    }

    pub(super) fn require_defined(&mut self, footprint: &Footprint, consumer: std::fmt::Arguments) -> CheckResult {
        match self.ub.find_first_undefined(footprint) {
            Some(address) => Err(violation!(
                Undefined,
                "undefined data reaches {consumer}: {}",
                self.races.describe_last_write(address)
            )),
            None => Ok(()),
        }
    }

    fn check_element(&self, tensor: TensorHandle, size: u32) -> CheckResult<Range<u32>> {
        self.buffers.check_usable(tensor)?;
        tensor.check_access("the element", size, u64::from(tensor.address) + u64::from(size))?;
        Ok(tensor.address..tensor.address + size)
    }

    pub(super) fn read_local(&mut self, tensor: TensorHandle, size: u32) -> CheckResult<u64> {
        let range = self.check_element(tensor, size)?;
        let (footprint, access) = (range.clone().into(), self.order.issue_instruction(Pipe::S, self.site));
        self.races.track_read(&mut self.order, access, &footprint)?;
        self.require_defined(&footprint, format_args!("the scalar unit"))?;
        self.order.record_timing(Recorder::record_scalar_read);
        self.has_read_input |= self.ub.is_input_dependent(&footprint);
        let mut bits = [0; 8];
        bits[..range.len()].copy_from_slice(&self.ub.read_planes(&footprint).data[to_index_range(&range)]);
        Ok(u64::from_le_bytes(bits))
    }

    pub(super) fn write_local(&mut self, tensor: TensorHandle, size: u32, bits: u64) -> CheckResult {
        let range = self.check_element(tensor, size)?;
        let (footprint, access) = (range.clone().into(), self.order.issue_instruction(Pipe::S, self.site));
        self.check_ub_write(access, &footprint)?;
        self.order.record_timing(Recorder::record_scalar_write);
        self.ub.apply_change(
            MemoKey::Scalar { bits, is_input_dependent: self.has_read_input },
            &[],
            &footprint,
            |planes: &mut Planes| {
                planes.data[to_index_range(&range)].copy_from_slice(&bits.to_le_bytes()[..range.len()]);
                planes.mark_defined(&footprint);
            },
        );
        Ok(())
    }

    /// A scalar write of `bits` to GM, or a scalar read if `bits` is `None`.
    pub(super) fn access_global(&mut self, address: u64, size: usize, bits: Option<u64>) -> CheckResult<u64> {
        let (region, offset) = self.resolve_global_address(address, size as u64)?;
        ensure!(offset % size as u64 == 0, Alignment, "the GM address is not aligned to its element");
        let (range, access) = (offset..offset + size as u64, self.order.issue_instruction(Pipe::S, self.site));
        self.track_global_access(access, region, bits.is_some(), std::iter::once(range.clone()))?;
        self.order.record_timing(if bits.is_some() {
            Recorder::record_scalar_write
        } else {
            Recorder::record_scalar_read
        });
        self.has_read_input |= bits.is_none() && !self.is_tiling_region(region);
        let (region, mut value) = (&mut self.regions[region], bits.unwrap_or(0).to_le_bytes());
        if bits.is_none() {
            ensure!(
                region.find_unwritten_ranges(&range).is_empty(),
                Undefined,
                "bytes {range:?} of `{}` have not been written",
                region.name
            );
            region.read_bytes(offset, &mut value[..size]);
        } else if let Some(memory) = region.writable_bytes() {
            memory[offset as usize..][..size].copy_from_slice(&value[..size]);
        }
        Ok(u64::from_le_bytes(value))
    }
}
