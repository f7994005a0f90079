//! The driver trait in CUDA's calls.

use std::ffi::{CStr, c_void};
use std::os::fd::{BorrowedFd, FromRawFd, OwnedFd};
use std::ptr;

use symlane_device_api::flags::FlagOp;

use super::{Cuda, flags, location, sys};
use crate::base::error::{Error, Result};
use crate::driver::backend::{Backing, Driver, Handle, MulticastDriver};
use crate::driver::library::{call, on, status, text};
use crate::driver::{CopyOp, DeviceInfo, HostKind, Launch, Priority, RecordNode};

impl Driver for Cuda {
    fn device_count(&self) -> Result<usize> {
        Ok(self.contexts.len())
    }

    fn current_device(&self) -> Result<usize> {
        let (mut context, mut device) = (ptr::null_mut(), 0);
        call!(self, cuCtxGetCurrent(&mut context))?;
        if !context.is_null() {
            call!(self, cuCtxGetDevice(&mut device))?;
        }
        Ok(device as usize)
    }

    fn set_current_device(&self, device: usize) -> Result<()> {
        let context = self.context(device)?;
        call!(self, cuCtxSetCurrent(context))
    }

    fn info(&self, ordinal: usize) -> Result<DeviceInfo> {
        let device = self.device(ordinal)?;
        let attribute = |attribute| self.attribute(ordinal, attribute);
        let (mut name, mut bus, mut uuid) = ([0; 256], [0; 32], sys::CUuuid::default());
        call!(self, cuDeviceGetName(name.as_mut_ptr(), name.len() as i32, device))?;
        call!(self, cuDeviceGetPCIBusId(bus.as_mut_ptr(), bus.len() as i32, device))?;
        call!(self, cuDeviceGetUuid_v2(&mut uuid, device))?;
        if !self.supports(ordinal, sys::CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED) {
            return Err(Error::driver(format!("{} cannot share virtual memory, which windows need", text(&name))));
        }
        let (properties, mut granularity, mut loading) = (self.allocation_properties(ordinal), 0, 0);
        call!(
            self,
            cuMemGetAllocationGranularity(&mut granularity, &properties, sys::CU_MEM_ALLOC_GRANULARITY_MINIMUM)
        )?;
        call!(self, cuModuleGetLoadingMode(&mut loading))?;
        let major = attribute(sys::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = attribute(sys::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        Ok(DeviceInfo {
            name: text(&name),
            architecture: format!("sm_{major}{minor}"),
            uuid: uuid.bytes.map(|byte| byte.to_ne_bytes()[0]),
            pci_address: Some(text(&bus).to_lowercase()),
            multiprocessors: attribute(sys::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            threads_per_multiprocessor: attribute(sys::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
            blocks_per_multiprocessor: attribute(sys::CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR)?,
            wave_size: attribute(sys::CU_DEVICE_ATTRIBUTE_WARP_SIZE)?,
            granularity,
            multicast: self.supports(ordinal, sys::CU_DEVICE_ATTRIBUTE_MULTICAST_SUPPORTED),
            dma_buf: self.supports(ordinal, sys::CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED),
            lazy_loading: loading == sys::CU_MODULE_LAZY_LOADING,
        })
    }

    fn generation(&self, device: usize) -> Result<u64> {
        let (handle, mut flags, mut active, mut id) = (self.device(device)?, 0, 0, 0);
        let context = self.context(device)?;
        call!(self, cuDevicePrimaryCtxGetState(handle, &mut flags, &mut active))?;
        if active == 0 {
            // A reset keeps the context's handle, and retaining it starts it again under a new id.
            self.retain_context(device)?;
        }
        call!(self, cuCtxGetId(context, &mut id))?;
        Ok(id)
    }

    fn can_access_peer(&self, device: usize, peer: usize) -> Result<bool> {
        let (device, peer, mut can) = (self.device(device)?, self.device(peer)?, 0);
        call!(self, cuDeviceCanAccessPeer(&mut can, device, peer))?;
        Ok(can != 0)
    }

    fn has_peer_atomics(&self, device: usize, peer: usize) -> Result<bool> {
        let (device, peer, mut has) = (self.device(device)?, self.device(peer)?, 0);
        let attribute = sys::CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED;
        call!(self, cuDeviceGetP2PAttribute(&mut has, attribute, device, peer))?;
        Ok(has != 0)
    }

    fn synchronize_device(&self, device: usize) -> Result<()> {
        on!(self, cuCtxSynchronize(), device)
    }

    fn create_memory(&self, device: usize, size: usize) -> Result<Handle> {
        let (properties, mut memory) = (self.allocation_properties(device), 0);
        on!(self, cuMemCreate(&mut memory, size, &properties, 0), device)?;
        Ok(memory as Handle)
    }

    fn retain_memory(&self, device: usize, address: u64) -> Result<Option<Backing>> {
        let _entered = self.enter(device)?;
        let (mut memory, mut base, mut size) = (0, 0, 0);
        match status!(self, cuMemGetAddressRange_v2(&mut base, &mut size, address))? {
            sys::CUDA_ERROR_NOT_FOUND | sys::CUDA_ERROR_INVALID_VALUE => return Ok(None),
            status => self.check("cuMemGetAddressRange", status)?,
        }
        match status!(self, cuMemRetainAllocationHandle(&mut memory, address as _))? {
            sys::CUDA_ERROR_INVALID_VALUE => return Ok(None),
            status => self.check("cuMemRetainAllocationHandle", status)?,
        }
        Ok(Some(Backing { memory: memory as Handle, base, size }))
    }

    fn release_memory(&self, device: usize, memory: Handle) -> Result<()> {
        on!(self, cuMemRelease(memory as _), device)
    }

    fn export_memory(&self, device: usize, memory: Handle) -> Result<OwnedFd> {
        self.export(device, memory)
    }

    fn import_memory(&self, device: usize, descriptor: BorrowedFd<'_>) -> Result<Handle> {
        self.import(device, descriptor)
    }

    fn reserve(&self, device: usize, size: usize, alignment: usize) -> Result<u64> {
        let mut address = 0;
        on!(self, cuMemAddressReserve(&mut address, size, alignment, 0, 0), device)?;
        Ok(address)
    }

    unsafe fn unreserve(&self, device: usize, address: u64, size: usize) -> Result<()> {
        on!(self, cuMemAddressFree(address, size), device)
    }

    unsafe fn map(&self, device: usize, address: u64, size: usize, memory: Handle) -> Result<()> {
        on!(self, cuMemMap(address, size, 0, memory as _, 0), device)
    }

    unsafe fn set_access(&self, device: usize, address: u64, size: usize, allowed: bool) -> Result<()> {
        let flags = if allowed { sys::CU_MEM_ACCESS_FLAGS_PROT_READWRITE } else { sys::CU_MEM_ACCESS_FLAGS_PROT_NONE };
        let access = sys::CUmemAccessDesc { location: location(device), flags };
        on!(self, cuMemSetAccess(address, size, &access, 1), device)
    }

    unsafe fn unmap(&self, device: usize, address: u64, size: usize) -> Result<()> {
        on!(self, cuMemUnmap(address, size), device)
    }

    fn export_dma_buf(&self, device: usize, address: u64, size: usize) -> Result<(OwnedFd, u64)> {
        let (mut descriptor, kind) = (-1, sys::CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD);
        on!(self, cuMemGetHandleForAddressRange((&raw mut descriptor).cast(), address, size, kind, 0), device)?;
        // SAFETY: the driver opened it for us to close.
        Ok((unsafe { OwnedFd::from_raw_fd(descriptor) }, 0))
    }

    fn allocate_pinned(&self, device: usize, size: usize) -> Result<u64> {
        let mut start = ptr::null_mut();
        let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
        on!(self, cuMemHostAlloc(&mut start, size, flags), device)?;
        Ok(start as u64)
    }

    fn allocate_device(&self, device: usize, size: usize) -> Result<u64> {
        let mut address = 0;
        on!(self, cuMemAlloc_v2(&mut address, size), device)?;
        Ok(address)
    }

    unsafe fn register_host(&self, device: usize, address: u64, size: usize, kind: HostKind) -> Result<u64> {
        let io = if kind == HostKind::Io { sys::CU_MEMHOSTREGISTER_IOMEMORY } else { 0 };
        let flags = sys::CU_MEMHOSTREGISTER_PORTABLE | sys::CU_MEMHOSTREGISTER_DEVICEMAP | io;
        on!(self, cuMemHostRegister_v2(address as _, size, flags), device)?;
        let mut mapped = 0;
        on!(self, cuMemHostGetDevicePointer_v2(&mut mapped, address as _, 0), device)
            // SAFETY: the range was registered just now, and no kernel has its address.
            .inspect_err(|_| drop(unsafe { self.unregister_host(device, address) }))?;
        Ok(mapped)
    }

    unsafe fn unregister_host(&self, device: usize, address: u64) -> Result<()> {
        on!(self, cuMemHostUnregister(address as _), device)
    }

    fn create_stream(&self, device: usize, priority: Priority) -> Result<Handle> {
        let (mut stream, mut lowest, mut highest) = (ptr::null_mut(), 0, 0);
        on!(self, cuCtxGetStreamPriorityRange(&mut lowest, &mut highest), device)?;
        let priority = if priority == Priority::Highest { highest } else { 0 };
        on!(self, cuStreamCreateWithPriority(&mut stream, sys::CU_STREAM_NON_BLOCKING, priority), device)?;
        Ok(stream as Handle)
    }

    fn destroy_stream(&self, device: usize, stream: Handle) -> Result<()> {
        on!(self, cuStreamDestroy_v2(stream as _), device)
    }

    fn stream_is_idle(&self, device: usize, stream: Handle) -> Result<bool> {
        let _entered = self.enter(device)?;
        self.finished("cuStreamQuery", status!(self, cuStreamQuery(stream as _))?)
    }

    fn synchronize_stream(&self, device: usize, stream: Handle) -> Result<()> {
        on!(self, cuStreamSynchronize(stream as _), device)
    }

    fn capture_id(&self, device: usize, stream: Handle) -> Result<Option<u64>> {
        let _entered = self.enter(device)?;
        let (mut state, mut id) = (0, 0);
        call!(self, cuStreamIsCapturing(stream as _, &mut state))?;
        if state == sys::CU_STREAM_CAPTURE_STATUS_NONE {
            return Ok(None);
        }
        let (graph, nodes, edges, count) = (ptr::null_mut(), ptr::null_mut(), ptr::null_mut(), ptr::null_mut());
        call!(self, cuStreamGetCaptureInfo_v3(stream as _, &mut state, &mut id, graph, nodes, edges, count))?;
        Ok(Some(id))
    }

    unsafe fn copy(&self, device: usize, stream: Handle, copy: &CopyOp) -> Result<()> {
        on!(self, cuMemcpyAsync(copy.to, copy.from, copy.len, stream as _), device)
    }

    unsafe fn fill(&self, device: usize, stream: Handle, address: u64, byte: u8, len: usize) -> Result<()> {
        on!(self, cuMemsetD8Async(address, byte, len, stream as _), device)
    }

    unsafe fn use_flags(&self, device: usize, stream: Handle, ops: &[FlagOp]) -> Result<()> {
        let mut batch: Vec<_> = ops.iter().map(flags::memory_operation).collect();
        on!(self, cuStreamBatchMemOp_v2(stream as _, batch.len() as u32, batch.as_mut_ptr(), 0), device)
    }

    fn create_event(&self, device: usize) -> Result<Handle> {
        let mut event = ptr::null_mut();
        on!(self, cuEventCreate(&mut event, sys::CU_EVENT_DISABLE_TIMING), device)?;
        Ok(event as Handle)
    }

    fn destroy_event(&self, device: usize, event: Handle) -> Result<()> {
        on!(self, cuEventDestroy_v2(event as _), device)
    }

    fn record_event(&self, device: usize, stream: Handle, event: Handle) -> Result<()> {
        on!(self, cuEventRecord(event as _, stream as _), device)
    }

    fn wait_for_event(&self, device: usize, stream: Handle, event: Handle) -> Result<()> {
        on!(self, cuStreamWaitEvent(stream as _, event as _, 0), device)
    }

    fn wait_in_graph(&self, device: usize, stream: Handle, event: Handle) -> Result<()> {
        on!(self, cuStreamWaitEvent(stream as _, event as _, sys::CU_EVENT_WAIT_EXTERNAL), device)
    }

    /// A node cannot be removed during a capture, but its edges can.
    fn record_in_graph(&self, device: usize, stream: Handle, event: Handle, node: &mut RecordNode) -> Result<()> {
        let _entered = self.enter(device)?;
        let (mut state, mut graph, mut last, mut count) = (0, ptr::null_mut(), ptr::null(), 0);
        let (id, edges) = (ptr::null_mut(), ptr::null_mut());
        call!(self, cuStreamGetCaptureInfo_v3(stream as _, &mut state, id, &mut graph, &mut last, edges, &mut count))?;
        // SAFETY: the driver gives `count` nodes, which stay until the next call on the stream.
        let after = (0..count).map(|index| unsafe { *last.add(index) } as Handle).collect();
        let before = std::mem::replace(&mut node.after, after);
        let Some(record) = node.handle.map(|handle| handle as sys::CUgraphNode) else {
            let mut record = ptr::null_mut();
            call!(self, cuGraphAddEventRecordNode(&mut record, graph, last, count, event as _))?;
            node.handle = Some(record as Handle);
            return Ok(());
        };
        for from in before {
            call!(self, cuGraphRemoveDependencies_v2(graph, &(from as _), &record, ptr::null(), 1))?;
        }
        let add = |&from| call!(self, cuGraphAddDependencies_v2(graph, &(from as _), &record, ptr::null(), 1));
        node.after.iter().try_for_each(add)
    }

    fn event_is_done(&self, device: usize, event: Handle) -> Result<bool> {
        let _entered = self.enter(device)?;
        self.finished("cuEventQuery", status!(self, cuEventQuery(event as _))?)
    }

    fn synchronize_event(&self, device: usize, event: Handle) -> Result<()> {
        on!(self, cuEventSynchronize(event as _), device)
    }

    fn load_module(&self, device: usize, image: &'static [u8]) -> Result<Handle> {
        let mut module = ptr::null_mut();
        on!(self, cuModuleLoadData(&mut module, image.as_ptr().cast()), device)?;
        Ok(module as Handle)
    }

    fn function(&self, device: usize, module: Handle, name: &CStr) -> Result<Handle> {
        let mut function = ptr::null_mut();
        on!(self, cuModuleGetFunction(&mut function, module as _, name.as_ptr()), device)?;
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
        let _entered = self.enter(device)?;
        // SAFETY: the caller's promise.
        unsafe { self.launch_here(stream as _, function as _, shape, args) }
    }

    unsafe fn run_in_second_context(
        &self,
        device: usize,
        image: &'static [u8],
        name: &CStr,
        shape: &Launch,
        args: &[*mut c_void],
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.run_in_second(device, image, name, shape, args) }
    }

    /// Only an event with timing is work for the GPU. One without would be marked as done by the driver alone.
    fn can_start_early(&self, device: usize, function: Handle) -> Result<bool> {
        let mut target = 0;
        on!(self, cuFuncGetAttribute(&mut target, sys::CU_FUNC_ATTRIBUTE_PTX_VERSION, function as _), device)?;
        Ok(target >= 90)
    }

    fn stream_id(&self, device: usize, stream: Handle) -> Result<Option<u64>> {
        let mut id = 0;
        on!(self, cuStreamGetId(stream as _, &mut id), device)?;
        Ok(Some(id))
    }

    fn claim_queue(&self, device: usize, stream: Handle) -> Result<()> {
        let mut event = ptr::null_mut();
        on!(self, cuEventCreate(&mut event, sys::CU_EVENT_DEFAULT), device)?;
        self.record_event(device, stream, event as Handle).and(self.destroy_event(device, event as Handle))
    }

    fn multicast(&self) -> Option<&dyn MulticastDriver> {
        Some(self)
    }
}
