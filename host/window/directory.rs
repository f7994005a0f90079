//! The table in which `ncclFindWindow` looks a window up by an address.

use std::collections::BTreeSet;
use std::mem::offset_of;
use std::sync::{Arc, Mutex};

use symlane_device_api::comm::{self as device_api, DirectoryEntry};
use symlane_device_api::host_api::MAX_WINDOWS;

use super::Window;
use crate::base::error::{Error, Result};
use crate::base::sync::lock;
use crate::driver::{Device, DeviceBuffer};

pub(super) struct Directory {
    device: Device,
    table: DeviceBuffer,
    /// How many entries have ever been used, and those of them that are free. The lowest goes first, which keeps a
    /// search short.
    entries: Mutex<(usize, BTreeSet<usize>)>,
}

/// Keeps a window in the directory.
pub(super) struct Listing(Arc<Directory>, usize);

impl Directory {
    pub(super) fn new(device: &Device) -> Result<Arc<Self>> {
        let table = DeviceBuffer::zeroed(device, size_of::<device_api::Directory>())?;
        Ok(Arc::new(Self { device: *device, table, entries: Mutex::default() }))
    }

    pub(super) fn address(&self) -> u64 {
        self.table.address()
    }

    /// Each store is complete before the next, so a kernel that sees the window sees its range.
    pub(super) fn list(self: &Arc<Self>, window: &Window) -> Result<()> {
        let (used, index) = match &mut *lock(&self.entries) {
            (used, free) if !free.is_empty() => (*used, free.pop_first().expect("it is not empty")),
            (MAX_WINDOWS, _) => return Err(Error::invalid_usage(format!("the limit is {MAX_WINDOWS} windows"))),
            (used, _) => (*used + 1, std::mem::replace(used, *used + 1)),
        };
        *lock(&window.listing) = Some(Listing(self.clone(), index));
        self.store(entry(index) + offset_of!(DirectoryEntry, address), &[window.address, window.size as u64])?;
        self.store(entry(index), &[window.handle])?;
        self.store(offset_of!(device_api::Directory, used), &[used as u64])
    }

    fn store(&self, offset: usize, words: &[u64]) -> Result<()> {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_ne_bytes()).collect();
        // SAFETY: the callers' offsets lie in the table, to which no reference points.
        unsafe { self.device.upload(self.address() + offset as u64, &bytes) }
    }
}

fn entry(index: usize) -> usize {
    offset_of!(device_api::Directory, entries) + index * size_of::<DirectoryEntry>()
}

impl Drop for Listing {
    fn drop(&mut self) {
        let Self(directory, index) = self;
        // An error means that the device runs no more kernels.
        let _ = directory.store(entry(*index), &[0]);
        lock(&directory.entries).1.insert(*index);
    }
}
