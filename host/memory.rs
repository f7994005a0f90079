//! Allocations that windows can be made of.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};

use crate::driver::{Caching, Device, Memory, Platform, Reservation};
use crate::error::{Error, Result};
use crate::faults;
use crate::sync::lock;

/// This library's allocations, by their first address.
static LIVE: Mutex<BTreeMap<u64, Weak<Allocation>>> = Mutex::new(BTreeMap::new());

/// Shareable device memory with an address. Windows keep it alive, so it can be freed in any order with them.
#[derive(Debug)]
pub(crate) struct Allocation {
    pub device: Device,
    pub memory: Arc<Memory>,
    /// Never reused in a process, so that peers can tell whether they have this memory mapped.
    pub id: u64,
    address: u64,
    /// `None` for memory that the user mapped.
    mapping: Option<Reservation>,
}

impl Allocation {
    /// The contents are unspecified.
    pub(crate) fn new(device: &Device, bytes: usize, caching: Caching) -> Result<Arc<Self>> {
        if bytes == 0 {
            return Err(Error::invalid_argument("the size is 0; allocate at least one byte"));
        }
        faults::step("allocate")?;
        crate::descriptor_limit::raise();
        let memory = Memory::new(device, bytes, caching)?;
        let mut mapping = Reservation::new(device, memory.size())?;
        mapping.map(0, &memory)?;
        let allocation = Self::wrap(device, memory, mapping.address(), Some(mapping));
        lock(&LIVE).insert(allocation.address, Arc::downgrade(&allocation));
        Ok(allocation)
    }

    pub(crate) fn zeroed(device: &Device, bytes: usize, caching: Caching) -> Result<Arc<Self>> {
        let allocation = Self::new(device, bytes, caching)?;
        // On the CPU fresh pages are zero, and touching them would commit them all.
        if device.platform() != Platform::Cpu {
            // SAFETY: nobody else has the new allocation's address.
            unsafe { device.fill(allocation.address, 0, bytes) }?;
        }
        Ok(allocation)
    }

    fn wrap(device: &Device, memory: Memory, address: u64, mapping: Option<Reservation>) -> Arc<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);

        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Arc::new(Self { device: *device, memory: Arc::new(memory), id, address, mapping })
    }

    /// The allocation that holds `address`: one of ours, or one that the user made with the virtual memory calls.
    pub(crate) fn containing(device: &Device, address: u64) -> Result<Arc<Self>> {
        let below = lock(&LIVE).range(..=address).next_back().and_then(|(_, allocation)| allocation.upgrade());
        if let Some(ours) = below.filter(|allocation| address - allocation.address < allocation.size() as u64) {
            return Ok(ours);
        }
        match Memory::retain(device, address)? {
            Some((memory, base)) => Ok(Self::wrap(device, memory, base, None)),
            None => Err(Error::invalid_argument(format!(
                "the memory at {address:#x} cannot be shared with peers; allocate it with ncclMemAlloc"
            ))),
        }
    }

    pub(crate) fn address(&self) -> u64 {
        self.address
    }

    /// What was asked for, rounded up to the device's granularity.
    pub(crate) fn size(&self) -> usize {
        self.memory.size()
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // The mapping goes after this, so no newer allocation can have the address yet.
        if self.mapping.is_some() {
            lock(&LIVE).remove(&self.address);
        }
    }
}
