//! The probe's kernel, for AMD GPUs. A copy there may be made by another GPU, and so proves nothing of this one.

use std::ffi::c_void;

use crate::base::error::Result;
use crate::bootstrap::Probe;
use crate::driver::{Aligned, Device, Function, HostBuffer, Launch, Module, Platform, Stream};

/// Empty in a build that had no compiler for HIP.
static CODE: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/probe.hip.bin")));

pub(super) struct ProbeKernel(Function);

impl ProbeKernel {
    /// `None` where the library has no code for the device. Programs that bring their own kernels work without.
    pub(super) fn load(device: &Device) -> Option<Self> {
        if device.platform() != Platform::Hip || CODE.0.is_empty() {
            return None;
        }
        let function = Module::load(device, &CODE.0).and_then(|module| module.function(c"symlaneProbe"));
        function.inspect_err(|why| log!(INFO, "probing with copies in place of a kernel: {why}")).ok().map(Self)
    }

    /// In each of `rooms`, stores the token in word `slot`, and adds 1 to word `sum` so many times. Waits for that.
    ///
    /// # Safety
    /// The words must be mapped, and free for this.
    pub(super) unsafe fn run(&self, stream: &Stream, rooms: &[u64], slot: u32, sum: u32, adds: u32) -> Result<()> {
        let table = HostBuffer::new(stream.device(), size_of_val(rooms))?;
        let (address, token) = (table.address(), Probe::TOKEN);
        let arguments: [*const c_void; 5] = [
            (&raw const address).cast(),
            (&raw const token).cast(),
            (&raw const slot).cast(),
            (&raw const sum).cast(),
            (&raw const adds).cast(),
        ];
        let shape = Launch::new([rooms.len() as u32, 1, 1], [1; 3]);
        // SAFETY: the table has room, and outlives the wait. The arguments are those of kernels/probe.hip.
        unsafe {
            table.as_ptr().cast::<u64>().copy_from_nonoverlapping(rooms.as_ptr(), rooms.len());
            self.0.launch(stream, &shape, &arguments.map(<*const c_void>::cast_mut))?;
        }
        stream.synchronize()
    }
}
