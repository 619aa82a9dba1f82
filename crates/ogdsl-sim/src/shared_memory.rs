//! Memory that a forked child process writes and its parent reads.

use std::{ptr, slice};

use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous, munmap};

use crate::error::{Error, Result};

/// A zero-initialized shared mapping.
pub struct SharedMemory {
    start: *mut u8,
    len: usize,
}

impl SharedMemory {
    pub fn new(len: usize) -> Result<Self> {
        let protection = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: a new anonymous mapping affects no existing memory.
        let start = unsafe { mmap_anonymous(ptr::null_mut(), len.max(1), protection, MapFlags::SHARED) }
            .map_err(|cause| Error::from_io(format_args!("allocate {len} bytes"), cause.into()))?;
        Ok(Self { start: start.cast(), len })
    }

    pub fn as_mut_slice(&mut self) -> &mut [u8] {
        // SAFETY: the mapping lives as long as `self`, and the parent only waits while the child runs.
        unsafe { slice::from_raw_parts_mut(self.start, self.len) }
    }
}

impl Drop for SharedMemory {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` created, and no borrow of it is left.
        _ = unsafe { munmap(self.start.cast(), self.len.max(1)) };
    }
}
