//! Global memory: the tensors of a launch, and which core and instruction accessed each of their bytes.
//!
//! A kernel gets synthetic addresses, which are far apart and never mapped. As a result, a shape-only launch needs no
//! memory, an access just outside a tensor can be attributed to that tensor, and no access can bypass the machine.

use std::ops::Range;

use rangemap::{RangeMap, RangeSet};

use super::order::{Access, PipeOrder};
use super::planes::fill_elements;
use super::races::Conflict;
use super::violation::{CheckResult, ensure, violation};
use crate::abi::kernel::CallSite;
use crate::launch::Traffic;
use crate::tensor::DType;
use crate::timing::Pipe;

/// Tensor `i` starts at `(i + 1) << REGION_SHIFT`.
const REGION_SHIFT: u32 = 50;

/// The line size of the scalar unit's data cache, which is not coherent with GM or with other cores.
const CACHE_LINE_BYTES: u64 = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Input,
    Output,
    InPlace,
    Workspace,
}

pub enum Contents<'a> {
    ReadOnly(&'a [u8]),
    Writable(&'a mut [u8]),
    /// Every element reads as 1, whatever was written.
    Ones,
}

/// One tensor in GM.
pub struct Region<'a> {
    pub name: &'a str,
    dtype: DType,
    len: u64,
    role: Role,
    contents: Contents<'a>,
    /// The bytes that finished cores read and wrote. Reads of an input are added at once, since they cannot conflict.
    read: RangeSet<u64>,
    written: RangeMap<u64, u32>,
    /// The accesses of the current core: `reads` holds those of loads, then those of the scalar unit.
    reads: [RangeMap<u64, Access>; 2],
    writes: RangeMap<u64, Access>,
    /// The cache lines that hold scalar writes, with their core.
    lines: RangeMap<u64, u32>,
    /// The bytes that the current core has stored since its scalar unit read the same cache line.
    stale: RangeSet<u64>,
    last_write: Option<CallSite>,
    bytes_read: u64,
    bytes_written: u64,
}

/// The core and the instruction that access GM.
pub struct Accessor<'a> {
    pub core: u32,
    pub access: Access,
    pub order: &'a mut PipeOrder,
}

pub fn get_region_address(region: usize) -> u64 {
    (region as u64 + 1) << REGION_SHIFT
}

/// Splits `address` into the index of the nearest possible region and the offset from that region's start.
pub fn split_address(address: u64) -> Option<(usize, i64)> {
    let region = (address.wrapping_add(1 << (REGION_SHIFT - 1)) >> REGION_SHIFT).checked_sub(1)? as usize;
    Some((region, address.wrapping_sub(get_region_address(region)) as i64))
}

/// The whole cache lines that hold a range.
fn align_to_cache_lines(range: &Range<u64>) -> Range<u64> {
    range.start / CACHE_LINE_BYTES * CACHE_LINE_BYTES..range.end.next_multiple_of(CACHE_LINE_BYTES)
}

impl<'a> Region<'a> {
    pub fn new(name: &'a str, dtype: DType, len: u64, role: Role, contents: Contents<'a>) -> Self {
        let (read, written, reads, writes, lines, stale) = Default::default();
        Self {
            name,
            dtype,
            len,
            role,
            contents,
            read,
            written,
            reads,
            writes,
            lines,
            stale,
            last_write: None,
            bytes_read: 0,
            bytes_written: 0,
        }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// Checks that `bytes` from `offset` lie within the tensor.
    pub fn check_bounds(&self, offset: i64, bytes: u64) -> CheckResult<u64> {
        let (end, Self { name, len, .. }) = (offset.saturating_add_unsigned(bytes), self);
        ensure!(
            offset >= 0 && end as u64 <= *len,
            Bounds,
            "it accesses bytes {offset}..{end} of `{name}`, which has {len} bytes"
        );
        Ok(offset as u64)
    }

    fn check_ordering(
        &self,
        accessor: &mut Accessor,
        range: &Range<u64>,
        earlier: &RangeMap<u64, Access>,
        writes: [bool; 2],
    ) -> CheckResult {
        let [earlier_writes, later_writes] = writes;
        for (_, &earlier) in earlier.overlapping(range) {
            let conflict = Conflict { earlier, earlier_writes, later: accessor.access, later_writes };
            conflict.check_ordered(accessor.order, false, || format!("within bytes {range:?} of `{}`", self.name))?;
        }
        Ok(())
    }

    /// Checks and records a read. Returns whether it is the first read of some byte of an input.
    pub fn track_read(&mut self, accessor: &mut Accessor, range: Range<u64>) -> CheckResult<bool> {
        self.bytes_read += range.end - range.start;
        if self.role == Role::Input {
            let is_new = self.read.get(&range.start).is_none_or(|known| known.end < range.end);
            if is_new {
                self.read.insert(range);
            }
            return Ok(is_new);
        }
        if let Some((_, core)) = self.written.overlapping(&range).next() {
            return Err(violation!(
                CoreConflict,
                "it reads bytes {range:?} of `{}`, where core {core} writes",
                self.name
            ));
        }
        let is_scalar = accessor.access.pipe == Pipe::S;
        let is_incoherent = if is_scalar { self.stale.overlaps(&range) } else { self.lines.overlaps(&range) };
        ensure!(
            !is_incoherent,
            Race,
            "it reads bytes {range:?} of `{}`, on which GM and the scalar cache may differ",
            self.name
        );
        self.check_ordering(accessor, &range, &self.writes, [true, false])?;
        self.reads[usize::from(is_scalar)].insert(range, accessor.access);
        Ok(false)
    }

    /// Checks and records a write. Returns whether it is the first write of some byte.
    pub fn track_write(&mut self, accessor: &mut Accessor, range: Range<u64>) -> CheckResult<bool> {
        let name = self.name;
        ensure!(self.role != Role::Input, Bounds, "it writes to `{name}`, which is an input");
        if let Some((_, core)) = self.written.overlapping(&range).next() {
            return Err(violation!(
                CoreConflict,
                "it writes bytes {range:?} of `{name}`, where core {core} writes too"
            ));
        }
        ensure!(
            !self.read.overlaps(&range),
            CoreConflict,
            "it writes bytes {range:?} of `{name}`, where another core reads"
        );
        self.check_cache_line(accessor, &range)?;
        self.check_ordering(accessor, &range, &self.writes, [true, true])?;
        for reads in &self.reads {
            self.check_ordering(accessor, &range, reads, [false, true])?;
        }
        if accessor.access.pipe != Pipe::S {
            let [_, scalar_reads] = &self.reads;
            let cached =
                scalar_reads.overlapping(align_to_cache_lines(&range)).map(|(read, _)| align_to_cache_lines(read));
            self.stale.extend(cached.map(|lines| lines.start.max(range.start)..lines.end.min(range.end)));
        }
        let is_new = self.writes.gaps(&range).next().is_some();
        self.bytes_written += range.end - range.start;
        self.last_write = Some(accessor.access.site);
        self.writes.insert(range, accessor.access);
        Ok(is_new)
    }

    /// The scalar cache writes back whole lines, so a line with a scalar write must have no other writer.
    fn check_cache_line(&mut self, accessor: &Accessor, range: &Range<u64>) -> CheckResult {
        let is_scalar = accessor.access.pipe == Pipe::S;
        let mut is_shared = self.lines.overlapping(range).any(|(_, &core)| core != accessor.core || !is_scalar);
        if is_scalar {
            let line = align_to_cache_lines(range);
            is_shared |=
                self.written.overlaps(&line) || self.writes.overlapping(&line).any(|(_, it)| it.pipe != Pipe::S);
            self.lines.insert(line, accessor.core);
        }
        ensure!(
            !is_shared,
            CoreConflict,
            "a {CACHE_LINE_BYTES} B line of `{}` has a scalar write and another writer",
            self.name
        );
        Ok(())
    }

    /// The parts of `range` that have not been written and have no initial value.
    pub fn find_unwritten_ranges(&self, range: &Range<u64>) -> Vec<Range<u64>> {
        match self.role {
            Role::Input | Role::InPlace => Vec::new(),
            Role::Output | Role::Workspace => self.writes.gaps(range).collect(),
        }
    }

    /// In a shape-only launch, two reads with the same length and the same key return the same bytes.
    pub fn get_read_key(&self, offset: u64) -> [u64; 2] {
        match self.contents {
            Contents::Ones => [self.dtype as u64, offset % self.dtype.size() as u64],
            _ => [u64::MAX, offset],
        }
    }

    pub fn read_bytes(&self, offset: u64, destination: &mut [u8]) {
        let bytes: &[u8] = match &self.contents {
            Contents::ReadOnly(bytes) => bytes,
            Contents::Writable(bytes) => bytes,
            Contents::Ones => {
                let mut word = [0; 8];
                fill_elements(&mut word, self.dtype.bits_of_one(), self.dtype.size());
                return fill_elements(destination, u64::from_le_bytes(word).rotate_right(8 * (offset % 8) as u32), 8);
            }
        };
        destination.copy_from_slice(&bytes[offset as usize..][..destination.len()]);
    }

    /// Its bytes, unless it is read-only or has no memory.
    pub fn writable_bytes(&mut self) -> Option<&mut [u8]> {
        match &mut self.contents {
            Contents::Writable(bytes) => Some(bytes),
            _ => None,
        }
    }

    pub fn end_core(&mut self, core: u32) {
        self.stale.clear();
        self.read.extend(std::mem::take(&mut self.reads).into_iter().flatten().map(|(range, _)| range));
        self.written.extend(std::mem::take(&mut self.writes).into_iter().map(|(range, _)| (range, core)));
    }

    /// Checks that an output has been written completely, and summarizes the accesses.
    pub fn into_traffic(self) -> CheckResult<Traffic> {
        let written: RangeSet<_> = self.written.into_iter().map(|(range, _)| range).collect();
        if let Some(gap) = written.gaps(&(0..self.len)).next().filter(|_| self.role == Role::Output) {
            let violation = violation!(Unwritten, "no core writes bytes {gap:?} of the output `{}`", self.name);
            return Err(violation.with_site(self.last_write));
        }
        let Self { name, read, bytes_read, bytes_written, .. } = self;
        let (read, written) = (read.into_iter().collect(), written.into_iter().collect());
        Ok(Traffic { name: name.into(), read, written, bytes_read, bytes_written })
    }
}
