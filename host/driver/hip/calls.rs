//! The driver trait in HIP's calls.

use std::ffi::{CStr, c_void};
use std::os::fd::{BorrowedFd, OwnedFd};
use std::ptr;

use super::{Hip, RETAIN_COUNTS, Sentinel, allocation_properties, location, sys};
use crate::base::error::{Error, Result};
use crate::base::sync::lock;
use crate::driver::backend::{Backing, Driver, Handle};
use crate::driver::hsa::Direct;
use crate::driver::library::{call, on, status, text};
use crate::driver::memory::size_class;
use crate::driver::{CopyOp, DeviceInfo, HostKind, Launch, Priority, RecordNode};

impl Hip {
    fn copy_as(&self, kind: sys::hipMemcpyKind, device: usize, stream: Handle, copy: &CopyOp) -> Result<()> {
        self.allocations.cut(*copy).try_for_each(|CopyOp { to, from, len }| {
            on!(self, hipMemcpyAsync(to as _, from as _, len, kind, stream as _), device)
        })
    }

    /// The graph that a stream is being captured into, and the nodes that its next work would follow.
    fn capture_end(&self, stream: Handle) -> Result<(sys::hipGraph_t, Vec<sys::hipGraphNode_t>)> {
        let (mut state, mut id, mut graph, mut last, mut count) = (0, 0, ptr::null_mut(), ptr::null(), 0);
        call!(self, hipStreamGetCaptureInfo_v2(stream as _, &mut state, &mut id, &mut graph, &mut last, &mut count))?;
        // SAFETY: the runtime gives `count` nodes, which stay until the next call on the stream.
        Ok((graph, (0..count).map(|index| unsafe { *last.add(index) }).collect()))
    }
}

impl Driver for Hip {
    fn device_count(&self) -> Result<usize> {
        Ok(self.sentinels.len())
    }

    fn current_device(&self) -> Result<usize> {
        let mut device = 0;
        call!(self, hipGetDevice(&mut device))?;
        Ok(device as usize)
    }

    fn set_current_device(&self, device: usize) -> Result<()> {
        call!(self, hipSetDevice(device as i32))
    }

    fn info(&self, device: usize) -> Result<DeviceInfo> {
        let _entered = self.enter(device)?;
        let (mut properties, mut bus, mut virtual_memory) = (sys::hipDeviceProp_tR0600::default(), [0; 32], 0);
        let (ordinal, attribute) = (device as i32, sys::hipDeviceAttributeVirtualMemoryManagementSupported);
        call!(self, hipGetDevicePropertiesR0600(&mut properties, ordinal))?;
        call!(self, hipDeviceGetPCIBusId(bus.as_mut_ptr(), bus.len() as i32, ordinal))?;
        call!(self, hipDeviceGetAttribute(&mut virtual_memory, attribute, ordinal))?;
        let (name, pci_address) = (text(&properties.name), text(&bus).to_lowercase());
        if virtual_memory == 0 {
            return Err(Error::driver(format!("{name} has no virtual memory management, which windows need")));
        }
        let (allocation, mut granularity) = (allocation_properties(device, sys::hipMemAllocationTypePinned), 0);
        call!(
            self,
            hipMemGetAllocationGranularity(&mut granularity, &allocation, sys::hipMemAllocationGranularityMinimum)
        )?;
        // Consumer cards all report one UUID, so the PCI address is mixed in.
        let mut uuid = properties.uuid.bytes.map(|byte| byte.to_ne_bytes()[0]);
        uuid.iter_mut().zip(pci_address.bytes()).for_each(|(byte, place)| *byte ^= place);
        let (threads, wave_size) = (properties.maxThreadsPerMultiProcessor as u32, properties.warpSize as u32);
        Ok(DeviceInfo {
            name,
            // Without its features: gfx942:sramecc+:xnack-
            architecture: text(&properties.gcnArchName).split(':').next().unwrap_or_default().into(),
            uuid,
            pci_address: Some(pci_address),
            multiprocessors: properties.multiProcessorCount as u32,
            threads_per_multiprocessor: threads,
            blocks_per_multiprocessor: threads / wave_size.max(1),
            wave_size,
            granularity,
            multicast: false,
            dma_buf: true,
            lazy_loading: false,
        })
    }

    /// A reset frees every allocation on the device and says nothing else, so one of ours is kept to show it.
    fn generation(&self, device: usize) -> Result<u64> {
        // Should the program get the same address afterwards, it is not for this size.
        const ODD_SIZE: usize = 4093;

        let _entered = self.enter(device)?;
        let range_at = |address: u64| {
            let (mut base, mut size) = (ptr::null_mut(), 0);
            call!(self, hipMemGetAddressRange(&mut base, &mut size, address as _)).map(|()| (base as u64, size))
        };
        let Sentinel { range, generation } = &mut *lock(&self.sentinels[device]);
        if range.is_none_or(|range| range_at(range.0) != Ok(range)) {
            *range = Some(range_at(self.allocate_device(device, ODD_SIZE)?)?);
            *generation += 1;
        }
        if let (None, Some((address, _))) = (self.direct[device].get(), *range) {
            let direct = Direct::new(self.hsa.owner_of(address)?)?;
            self.direct[device].get_or_init(|| direct);
        }
        Ok(*generation)
    }

    fn can_access_peer(&self, device: usize, peer: usize) -> Result<bool> {
        let mut can = 0;
        call!(self, hipDeviceCanAccessPeer(&mut can, device as i32, peer as i32))?;
        Ok(can != 0)
    }

    fn has_peer_atomics(&self, device: usize, peer: usize) -> Result<bool> {
        let (attribute, mut has) = (sys::hipDevP2PAttrNativeAtomicSupported, 0);
        call!(self, hipDeviceGetP2PAttribute(&mut has, attribute, device as i32, peer as i32))?;
        Ok(has != 0)
    }

    fn synchronize_device(&self, device: usize) -> Result<()> {
        on!(self, hipDeviceSynchronize(), device)
    }

    fn create_memory(&self, device: usize, size: usize) -> Result<Handle> {
        self.create(device, size)
    }

    fn retain_memory(&self, device: usize, address: u64) -> Result<Option<Backing>> {
        if let Some(ours) = self.allocations.backing(address) {
            self.allocations.add_uncounted(ours.memory);
            return Ok(Some(ours));
        }
        let _entered = self.enter(device)?;
        let (mut memory, mut base, mut size, mut access) = (ptr::null_mut(), ptr::null_mut(), 0, 0);
        // Retaining follows a null pointer for memory from `hipMalloc`, whereas asking for its access just fails.
        if call!(self, hipMemGetAddressRange(&mut base, &mut size, address as _)).is_err()
            || call!(self, hipMemGetAccess(&mut access, &location(device), base)).is_err()
        {
            return Ok(None);
        }
        call!(self, hipMemRetainAllocationHandle(&mut memory, base))?;
        if self.version < RETAIN_COUNTS {
            self.allocations.add_uncounted(memory as Handle);
        }
        Ok(Some(Backing { memory: memory as Handle, base: base as u64, size }))
    }

    fn release_memory(&self, device: usize, memory: Handle) -> Result<()> {
        self.release(device, memory)
    }

    fn export_memory(&self, device: usize, memory: Handle) -> Result<OwnedFd> {
        self.export(device, memory)
    }

    fn import_memory(&self, device: usize, descriptor: BorrowedFd<'_>) -> Result<Handle> {
        self.import(device, descriptor)
    }

    fn reserve(&self, device: usize, size: usize, alignment: usize) -> Result<u64> {
        self.reserve_addresses(device, size_class(size), alignment)
    }

    /// The runtime remembers a freed range until it has retired every copy and kernel that named it, in any stream,
    /// and corrupts its heap if the addresses are reserved again before then. So ranges are reused and never freed.
    unsafe fn unreserve(&self, _device: usize, address: u64, size: usize) -> Result<()> {
        self.allocations.keep_addresses(address, size_class(size));
        Ok(())
    }

    unsafe fn map(&self, device: usize, address: u64, size: usize, memory: Handle) -> Result<()> {
        self.map_at(device, address, size, memory)
    }

    unsafe fn set_access(&self, device: usize, address: u64, size: usize, allowed: bool) -> Result<()> {
        if allowed { self.direct_of(device).gpu.allow(address, size) } else { self.hsa.withdraw(address, size) }
    }

    unsafe fn unmap(&self, device: usize, address: u64, size: usize) -> Result<()> {
        self.unmap_at(device, address, size)
    }

    /// HIP may give a copy to the device that was current when its pinned host memory was allocated.
    unsafe fn open_to_peers(&self, device: usize, address: u64, size: usize) -> Result<()> {
        for peer in (0..self.direct.len()).filter(|&peer| peer != device) {
            if self.can_access_peer(peer, device)? {
                let access =
                    sys::hipMemAccessDesc { location: location(peer), flags: sys::hipMemAccessFlagsProtReadWrite };
                self.hsa.allocations.shared(|| on!(self, hipMemSetAccess(address as _, size, &access, 1), device))?;
            }
        }
        Ok(())
    }

    fn direct(&self, device: usize) -> Option<&Direct> {
        Some(self.direct_of(device))
    }

    /// HIP's own call is missing before ROCm 7, and in some releases keeps the memory allocated for good.
    fn export_dma_buf(&self, _device: usize, address: u64, size: usize) -> Result<(OwnedFd, u64)> {
        let whole = self.allocations.backing(address).filter(|_| size <= self.allocations.room(address));
        let base = whole.ok_or_else(|| Error::driver("on AMD a dma-buf covers only one piece of memory"))?.base;
        Ok((self.hsa.export(self.hsa.allocation_at(base)?)?, address - base))
    }

    fn allocate_pinned(&self, device: usize, size: usize) -> Result<u64> {
        let mut start = ptr::null_mut();
        // Without the coherent flag a kernel may cache it, and see the host's stores only at its own end.
        let flags = sys::hipHostMallocPortable | sys::hipHostMallocMapped | sys::hipHostMallocCoherent;
        on!(self, hipHostMalloc(&mut start, size, flags), device)?;
        self.allocations.add_range(start as u64, size, None);
        Ok(start as u64)
    }

    fn allocate_device(&self, device: usize, size: usize) -> Result<u64> {
        let mut start = ptr::null_mut();
        // Running kernels poll words here that copy engines write, which only fine-grained memory shows them.
        // Without Infinity Fabric only the first flag gives such memory, and some releases refuse it on gfx12.
        let mut allocate = |flags| on!(self, hipExtMallocWithFlags(&mut start, size, flags), device);
        allocate(sys::hipDeviceMallocUncached).or_else(|_| allocate(sys::hipDeviceMallocFinegrained))?;
        Ok(start as u64)
    }

    unsafe fn register_host(&self, device: usize, address: u64, size: usize, kind: HostKind) -> Result<u64> {
        let flags = sys::hipHostRegisterPortable | sys::hipHostRegisterMapped;
        let register = |flags| on!(self, hipHostRegister(address as _, size, flags), device);
        match kind {
            // Some releases refuse the flag, and map such a page without it.
            HostKind::Io => register(flags | sys::hipHostRegisterIoMemory).or_else(|_| register(flags)),
            HostKind::Memory => register(flags),
        }?;
        self.allocations.add_range(address, size, None);
        let mut mapped = ptr::null_mut();
        on!(self, hipHostGetDevicePointer(&mut mapped, address as _, 0), device)
            // SAFETY: the range was registered just now, and no kernel has its address.
            .inspect_err(|_| drop(unsafe { self.unregister_host(device, address) }))?;
        Ok(mapped as u64)
    }

    unsafe fn unregister_host(&self, device: usize, address: u64) -> Result<()> {
        self.allocations.remove_range(address);
        on!(self, hipHostUnregister(address as _), device)
    }

    /// Streams of one priority share a few hardware queues, where ours could lie behind a kernel that waits for it.
    /// One with a mask of compute units has a queue to itself. It synchronises with the default stream.
    fn create_stream(&self, device: usize, priority: Priority) -> Result<Handle> {
        let mut stream = ptr::null_mut();
        if priority == Priority::Highest {
            let mask = vec![u32::MAX; self.info(device)?.multiprocessors.div_ceil(u32::BITS) as usize];
            on!(self, hipExtStreamCreateWithCUMask(&mut stream, mask.len() as u32, mask.as_ptr()), device)?;
        } else {
            on!(self, hipStreamCreateWithFlags(&mut stream, sys::hipStreamNonBlocking), device)?;
        }
        Ok(stream as Handle)
    }

    fn destroy_stream(&self, device: usize, stream: Handle) -> Result<()> {
        on!(self, hipStreamDestroy(stream as _), device)
    }

    fn stream_is_idle(&self, device: usize, stream: Handle) -> Result<bool> {
        let _entered = self.enter(device)?;
        self.finished("hipStreamQuery", status!(self, hipStreamQuery(stream as _))?)
    }

    fn synchronize_stream(&self, device: usize, stream: Handle) -> Result<()> {
        on!(self, hipStreamSynchronize(stream as _), device)
    }

    fn capture_id(&self, device: usize, stream: Handle) -> Result<Option<u64>> {
        let (mut state, mut id) = (0, 0);
        on!(self, hipStreamGetCaptureInfo(stream as _, &mut state, &mut id), device)?;
        Ok((state != sys::hipStreamCaptureStatusNone).then_some(id))
    }

    unsafe fn copy(&self, device: usize, stream: Handle, copy: &CopyOp) -> Result<()> {
        self.copy_as(sys::hipMemcpyDefault, device, stream, copy)
    }

    /// HIP takes a peer's imported memory for this device's, and would copy it with a kernel.
    unsafe fn copy_by_engine(&self, device: usize, stream: Handle, copy: &CopyOp) -> Result<()> {
        self.copy_as(sys::hipMemcpyDeviceToDeviceNoCU, device, stream, copy)
    }

    unsafe fn fill(&self, device: usize, stream: Handle, address: u64, byte: u8, len: usize) -> Result<()> {
        let mut parts = self.allocations.cut(CopyOp { to: address, from: address, len });
        parts.try_for_each(|part| on!(self, hipMemsetAsync(part.to as _, byte.into(), part.len, stream as _), device))
    }

    fn create_event(&self, device: usize) -> Result<Handle> {
        let mut event = ptr::null_mut();
        on!(self, hipEventCreateWithFlags(&mut event, sys::hipEventDisableTiming), device)?;
        Ok(event as Handle)
    }

    fn destroy_event(&self, device: usize, event: Handle) -> Result<()> {
        on!(self, hipEventDestroy(event as _), device)
    }

    fn record_event(&self, device: usize, stream: Handle, event: Handle) -> Result<()> {
        on!(self, hipEventRecord(event as _, stream as _), device)
    }

    fn wait_for_event(&self, device: usize, stream: Handle, event: Handle) -> Result<()> {
        on!(self, hipStreamWaitEvent(stream as _, event as _, 0), device)
    }

    /// ROCm 6 refuses the flag that would have `hipStreamWaitEvent` add this node.
    fn wait_in_graph(&self, device: usize, stream: Handle, event: Handle) -> Result<()> {
        let _entered = self.enter(device)?;
        let ((graph, last), mut wait) = (self.capture_end(stream)?, ptr::null_mut());
        call!(self, hipGraphAddEventWaitNode(&mut wait, graph, last.as_ptr(), last.len(), event as _))?;
        call!(self, hipStreamUpdateCaptureDependencies(stream as _, &mut wait, 1, sys::hipStreamAddCaptureDependencies))
    }

    fn record_in_graph(&self, device: usize, stream: Handle, event: Handle, node: &mut RecordNode) -> Result<()> {
        let _entered = self.enter(device)?;
        let (graph, last) = self.capture_end(stream)?;
        let before = std::mem::replace(&mut node.after, last.iter().map(|&node| node as Handle).collect());
        let Some(record) = node.handle.map(|handle| handle as sys::hipGraphNode_t) else {
            let mut record = ptr::null_mut();
            call!(self, hipGraphAddEventRecordNode(&mut record, graph, last.as_ptr(), last.len(), event as _))?;
            node.handle = Some(record as Handle);
            return Ok(());
        };
        for from in before {
            call!(self, hipGraphRemoveDependencies(graph, &(from as _), &record, 1))?;
        }
        last.iter().try_for_each(|from| call!(self, hipGraphAddDependencies(graph, from, &record, 1)))
    }

    fn event_is_done(&self, device: usize, event: Handle) -> Result<bool> {
        let _entered = self.enter(device)?;
        self.finished("hipEventQuery", status!(self, hipEventQuery(event as _))?)
    }

    fn synchronize_event(&self, device: usize, event: Handle) -> Result<()> {
        on!(self, hipEventSynchronize(event as _), device)
    }

    fn load_module(&self, device: usize, image: &'static [u8]) -> Result<Handle> {
        let mut module = ptr::null_mut();
        on!(self, hipModuleLoadData(&mut module, image.as_ptr().cast()), device)?;
        Ok(module as Handle)
    }

    fn function(&self, device: usize, module: Handle, name: &CStr) -> Result<Handle> {
        let mut function = ptr::null_mut();
        on!(self, hipModuleGetFunction(&mut function, module as _, name.as_ptr()), device)?;
        Ok(function as Handle)
    }

    unsafe fn launch(
        &self,
        device: usize,
        stream: Handle,
        function: Handle,
        shape: &Launch,
        args: &[*mut c_void],
    ) -> Result<()> {
        let Launch { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes: shared, .. } = *shape;
        let (args, extra) = (args.as_ptr().cast_mut(), ptr::null_mut());
        on!(
            self,
            hipModuleLaunchKernel(function as _, gx, gy, gz, bx, by, bz, shared as u32, stream as _, args, extra),
            device
        )
    }
}
