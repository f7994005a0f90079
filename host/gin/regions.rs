//! Opening windows and signal tables to the network, and closing them again.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use symlane_device_api::declare::DevicePtr;
use symlane_device_api::gin::{LAP_SHIFT, OFFSET_BITS, WindowGin};

use super::command::place_of;
use super::layout::MAX_WINDOW_BYTES;
use super::outbox::Outbox;
use super::proxy::Proxy;
use super::{Gin, faulty, gdaki};
use crate::base::error::{Error, Result};
use crate::base::sync::lock;
use crate::net::{self, Memory, Region, RegionId};

/// The top bit of a region's number tells a device communicator's signal table from its resource window.
const TABLE: RegionId = 1 << (LAP_SHIFT - OFFSET_BITS - 1);

pub(super) fn window_region(window_id: u64) -> RegionId {
    (window_id % u64::from(TABLE)) as RegionId
}

pub(super) fn table_region(resource_window_id: u64) -> RegionId {
    window_region(resource_window_id) | TABLE
}

/// Keeps a window or a signal table open to peers. Drop it before the memory goes.
pub(crate) struct WindowGuard {
    gin: Arc<Gin>,
    id: RegionId,
    keys: Option<gdaki::Keys>,
}

impl Gin {
    /// Within a collective call. It makes no round unless the transport is up.
    ///
    /// # Safety
    /// This rank's size of memory at `address` must stay mapped until the guard is dropped.
    pub(crate) unsafe fn register_window(
        self: &Arc<Self>,
        id: u64,
        address: u64,
        sizes: &[u64],
        is_strict: bool,
    ) -> Result<(WindowGin, WindowGuard)> {
        if let Some(size) = sizes.iter().find(|&&size| size > MAX_WINDOW_BYTES) {
            return Err(Error::invalid_argument(format!("a window of {size} bytes; the limit is {MAX_WINDOW_BYTES}")));
        }
        let memory = if self.topology.device.host_can_access() { Memory::Host } else { Memory::Device };
        let region = Region { address: address as usize, len: sizes[self.topology.rank], memory, is_strict };
        // SAFETY: the caller's promise.
        let mut guard = unsafe { self.open(window_region(id), region) }?;
        // SAFETY: the window stays mapped until its guard is dropped.
        let register =
            |nic: &Arc<gdaki::Nic>| unsafe { nic.register(&self.topology.mesh, address, sizes[self.topology.rank]) };
        guard.keys = self.gdaki().map(register).transpose()?;
        let gdaki = DevicePtr::new(guard.keys.as_ref().map_or(0, |keys| keys.regions.address()));
        Ok((WindowGin { place: place_of(guard.id), gdaki, ..WindowGin::ZERO }, guard))
    }

    /// # Safety
    /// The region must stay mapped until the guard is dropped.
    pub(super) unsafe fn open(self: &Arc<Self>, id: RegionId, region: Region) -> Result<WindowGuard> {
        let mut regions = lock(&self.regions);
        if regions.contains_key(&id) {
            return Err(Error::invalid_usage(format!("a window is still registered {TABLE} registrations later")));
        }
        regions.insert(id, region);
        drop(regions);
        let guard = WindowGuard { gin: self.clone(), id, keys: None };
        if let Some(proxy) = self.proxy.get().filter(|_| self.is_connected.load(Ordering::Relaxed)) {
            self.share(proxy, &[id])?;
        }
        Ok(guard)
    }

    /// Brings the transport up with every window so far, unless it is. Within a collective call.
    pub(super) fn connect(&self, proxy: &Proxy) -> Result<()> {
        if self.is_connected.load(Ordering::Relaxed) {
            return Ok(());
        }
        let connect = || {
            let gpu = net::gpu(&self.topology.device, self.mover.get().cloned());
            let transport = faulty::as_planned(net::connect(&self.topology.mesh, &self.topology.settings, gpu)?);
            proxy.visit(|work| {
                proxy.doorbell().rewire(transport.waker());
                work.outbox = Some(Outbox::new(transport, &self.topology.mesh));
            });
            let ids: Vec<_> = lock(&self.regions).keys().copied().collect();
            self.share(proxy, &ids)
        };
        // All ranks learn the outcome, so that all or none try again next time.
        let outcome = self.topology.mesh.collective("connecting GIN", connect);
        match outcome {
            Ok(()) => self.is_connected.store(true, Ordering::Relaxed),
            Err(_) => proxy.disconnect(),
        }
        outcome
    }

    /// Registers regions with the transport and exchanges their keys.
    fn share(&self, proxy: &Proxy, ids: &[RegionId]) -> Result<()> {
        let mut mine = BTreeMap::new();
        let regions = lock(&self.regions);
        proxy.visit(|work| -> Result<()> {
            let Some(outbox) = &mut work.outbox else { return Ok(()) };
            for (&id, region) in ids.iter().filter_map(|id| regions.get_key_value(id)) {
                // SAFETY: a region stays mapped until its guard has released it.
                mine.insert(id, unsafe { outbox.transport.register(id, region.clone()) }?);
                work.regions.insert(id, region.clone());
            }
            Ok(())
        })?;
        drop(regions);
        let all = self.topology.mesh.all_gather("GIN keys", &mine)?;
        proxy.visit(|work| {
            let Some(outbox) = &mut work.outbox else { return Ok(()) };
            for id in mine.keys().filter(|id| work.regions.contains_key(id)) {
                // Deregistering is local, so some rank may have given the window up already.
                if let Some(keys) = all.iter().map(|keys| keys.get(id).cloned()).collect::<Option<Vec<_>>>() {
                    outbox.transport.publish(*id, &keys)?;
                }
            }
            Ok(())
        })
    }
}

impl Drop for WindowGuard {
    fn drop(&mut self) {
        // Other kernels may keep the transport busy for ever, and what is queued for this region leaves much sooner.
        const DRAIN: Duration = Duration::from_millis(200);

        let gin = &self.gin;
        lock(&gin.regions).remove(&self.id);
        let Some(proxy) = gin.proxy.get() else { return };
        gin.settle(proxy);
        proxy.wait_until(Some(DRAIN), |work| gin.is_drained(work));
        // Nobody has to wait for a signal, so peers' NICs may still be sending some.
        proxy.visit(|work| work.outbox.iter_mut().for_each(|outbox| outbox.transport.withdraw(self.id)));
        proxy.wait_until(None, |work| {
            let is_withdrawn = work.outbox.iter().all(|outbox| outbox.transport.is_withdrawn(self.id));
            is_withdrawn || gin.topology.failure.has_failed() || proxy.has_stopped()
        });
        let released = proxy.visit(|work| match (work.regions.remove(&self.id), &mut work.outbox) {
            (Some(_), Some(outbox)) => outbox.transport.release(self.id),
            _ => Ok(()),
        });
        if let Err(error) = released {
            log!(WARN, "rank {}: cannot close a window to the network: {error}", gin.topology.mesh.rank());
        }
    }
}
