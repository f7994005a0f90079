//! What a platform must supply. Implementations translate calls one to one; all validation is above them.

use std::ffi::{CStr, c_void};
use std::ops::Range;
use std::os::fd::{BorrowedFd, OwnedFd};

use symlane_device_api::flags::FlagOp;

use super::{CopyOp, DeviceInfo, Direct, HostKind, Launch, Priority, RecordNode};
use crate::base::error::{Error, Result};

/// A driver's own handle for memory, a stream, an event, a graph, a module or a function.
pub(super) type Handle = usize;

/// The allocation that backs an address.
pub(super) struct Backing {
    pub memory: Handle,
    /// Zero if the driver does not say, as NVIDIA's does not for memory on the host.
    pub base: u64,
    pub size: usize,
}

/// One platform's driver. `device` is always the driver's own ordinal.
///
/// Handles must be live and come from the same driver. The owning types beside this module are the only callers, and
/// see to that. The `unsafe` methods also need addresses that are valid for what is done to them, until it is done.
pub(super) trait Driver: GraphDriver + Send + Sync {
    fn device_count(&self) -> Result<usize>;
    fn current_device(&self) -> Result<usize>;
    fn set_current_device(&self, device: usize) -> Result<()>;
    fn info(&self, device: usize) -> Result<DeviceInfo>;
    fn can_access_peer(&self, device: usize, peer: usize) -> Result<bool>;
    fn has_peer_atomics(&self, device: usize, peer: usize) -> Result<bool>;
    fn synchronize_device(&self, device: usize) -> Result<()>;

    fn create_memory(&self, device: usize, size: usize) -> Result<Handle>;
    fn retain_memory(&self, device: usize, address: u64) -> Result<Option<Backing>>;
    fn release_memory(&self, device: usize, memory: Handle) -> Result<()>;
    fn export_memory(&self, device: usize, memory: Handle) -> Result<OwnedFd>;
    fn import_memory(&self, device: usize, descriptor: BorrowedFd<'_>) -> Result<Handle>;
    fn reserve(&self, device: usize, size: usize, alignment: usize) -> Result<u64>;
    unsafe fn unreserve(&self, device: usize, address: u64, size: usize) -> Result<()>;
    unsafe fn map(&self, device: usize, address: u64, size: usize, memory: Handle) -> Result<()>;
    unsafe fn set_access(&self, device: usize, address: u64, size: usize, allowed: bool) -> Result<()>;
    unsafe fn unmap(&self, device: usize, address: u64, size: usize) -> Result<()>;

    /// Memory that every device and the host reach at one address. It is never freed.
    fn allocate_pinned(&self, device: usize, size: usize) -> Result<u64>;
    /// Memory private to the device. It is never freed.
    fn allocate_device(&self, device: usize, size: usize) -> Result<u64>;
    /// Returns the address at which kernels reach the range.
    unsafe fn register_host(&self, device: usize, address: u64, size: usize, kind: HostKind) -> Result<u64>;
    unsafe fn unregister_host(&self, device: usize, address: u64) -> Result<()>;

    fn create_stream(&self, device: usize, priority: Priority) -> Result<Handle>;
    fn destroy_stream(&self, device: usize, stream: Handle) -> Result<()>;
    fn stream_is_idle(&self, device: usize, stream: Handle) -> Result<bool>;
    fn synchronize_stream(&self, device: usize, stream: Handle) -> Result<()>;
    fn capture_id(&self, device: usize, stream: Handle) -> Result<Option<u64>>;
    unsafe fn copy(&self, device: usize, stream: Handle, copy: &CopyOp) -> Result<()>;
    unsafe fn fill(&self, device: usize, stream: Handle, address: u64, byte: u8, len: usize) -> Result<()>;

    fn create_event(&self, device: usize) -> Result<Handle>;
    fn destroy_event(&self, device: usize, event: Handle) -> Result<()>;
    fn record_event(&self, device: usize, stream: Handle, event: Handle) -> Result<()>;
    fn wait_for_event(&self, device: usize, stream: Handle, event: Handle) -> Result<()>;
    fn wait_in_graph(&self, device: usize, stream: Handle, event: Handle) -> Result<()>;
    fn record_in_graph(&self, device: usize, stream: Handle, event: Handle, node: &mut RecordNode) -> Result<()>;
    fn event_is_done(&self, device: usize, event: Handle) -> Result<bool>;
    fn synchronize_event(&self, device: usize, event: Handle) -> Result<()>;

    /// The module stays loaded for the life of the process.
    fn load_module(&self, device: usize, image: &'static [u8]) -> Result<Handle>;
    fn function(&self, device: usize, module: Handle, name: &CStr) -> Result<Handle>;
    unsafe fn launch(
        &self,
        device: usize,
        stream: Handle,
        function: Handle,
        shape: &Launch,
        args: &[*mut c_void],
    ) -> Result<()>;

    fn can_start_early(&self, _device: usize, _function: Handle) -> Result<bool> {
        Ok(false)
    }

    /// A number that no other stream of the process ever has, if the platform gives one.
    fn stream_id(&self, _device: usize, _stream: Handle) -> Result<Option<u64>> {
        Ok(None)
    }

    /// A number that changes when the program resets the device, which destroys all that was made on it.
    fn generation(&self, _device: usize) -> Result<u64> {
        Ok(0)
    }

    /// Also gives the range's offset in it. Called only where [`DeviceInfo::dma_buf`] is set.
    fn export_dma_buf(&self, _device: usize, _address: u64, _size: usize) -> Result<(OwnedFd, u64)> {
        Err(Error::driver("this platform cannot export memory as a dma-buf"))
    }

    /// Asks for a copy engine, where the driver has a way to.
    unsafe fn copy_by_engine(&self, device: usize, stream: Handle, copy: &CopyOp) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.copy(device, stream, copy) }
    }

    /// At least one, and at most `LAUNCH_FLAG_OPS`.
    unsafe fn use_flags(&self, _device: usize, _stream: Handle, _ops: &[FlagOp]) -> Result<()> {
        Err(Error::internal("this platform's streams use flags through a kernel"))
    }

    /// Makes the driver pick the stream's hardware queue now, where it otherwise would at the stream's first work.
    fn claim_queue(&self, _device: usize, _stream: Handle) -> Result<()> {
        Ok(())
    }

    /// Gives a mapping of the device's own memory to the other devices that can reach it, where copies need that.
    unsafe fn open_to_peers(&self, _device: usize, _address: u64, _size: usize) -> Result<()> {
        Ok(())
    }

    /// The proxy's transfers, where those of a stream would need a compute unit.
    fn direct(&self, _device: usize) -> Option<&Direct> {
        None
    }

    unsafe fn run_in_second_context(
        &self,
        _device: usize,
        _image: &'static [u8],
        _name: &CStr,
        _shape: &Launch,
        _args: &[*mut c_void],
    ) -> Result<()> {
        Err(Error::internal("this platform has no second context"))
    }

    fn multicast(&self) -> Option<&dyn MulticastDriver> {
        None
    }
}

/// Timed events and graphs, which only the Rust API makes.
pub(super) trait GraphDriver {
    fn create_timed_event(&self, device: usize) -> Result<Handle>;
    fn milliseconds_between(&self, device: usize, start: Handle, end: Handle) -> Result<f32>;

    /// In the relaxed mode, which forbids no thread any call.
    fn begin_capture(&self, device: usize, stream: Handle) -> Result<()>;
    /// Gives the graph ready to launch. The capture is over even if this fails.
    fn end_capture(&self, device: usize, stream: Handle) -> Result<Handle>;
    unsafe fn launch_graph(&self, device: usize, stream: Handle, graph: Handle) -> Result<()>;
    fn destroy_graph(&self, device: usize, graph: Handle) -> Result<()>;
}

/// Multicast objects. They are exported, imported, mapped and released as memory is.
pub(super) trait MulticastDriver {
    fn granularity(&self, device: usize, members: usize) -> Result<usize>;
    fn create(&self, device: usize, members: usize, size: usize) -> Result<Handle>;
    fn add_device(&self, device: usize, object: Handle) -> Result<()>;
    fn can_bind(&self, device: usize, memory: Handle) -> Result<bool>;
    /// Backs the bytes `part` of the object with `memory` from `offset` on.
    fn bind(&self, device: usize, object: Handle, part: Range<usize>, memory: Handle, offset: usize) -> Result<()>;
    fn unbind(&self, device: usize, object: Handle, part: Range<usize>) -> Result<()>;
}

/// Logs the failure of a release, which has no caller to return to. A driver that is shutting down refuses them all.
pub(super) fn released(result: Result<()>) {
    if let Err(error) = result {
        log!(DEBUG, "{error}");
    }
}
