//! Streams and pointers in the types of the `hip-sys` crate, under the feature of that name.

use hip_sys::hiprt::{hipDeviceptr_t, hipStream_t};

use super::{Buffer, Device, Element, Error, Platform, Result, Stream, named};

fn require_hip(call: &'static str, device: &Device) -> Result<()> {
    named(call, || match device.platform() {
        Platform::Hip => Ok(()),
        _ => Err(Error::invalid_argument(format!("{device} is not a HIP device"))),
    })
}

impl Stream {
    /// Borrows a stream that `hip-sys` made. It fails unless `device` is a HIP device.
    ///
    /// # Safety
    /// As for [`Stream::from_raw`].
    pub unsafe fn from_hip(device: &Device, stream: hipStream_t) -> Result<Self> {
        // SAFETY: the caller's promise.
        require_hip("Stream::from_hip", device).map(|()| unsafe { Self::from_raw(device, stream.cast()) })
    }

    /// The stream for calls to `hip-sys`. It fails on another platform.
    pub fn as_hip(&self) -> Result<hipStream_t> {
        require_hip("Stream::as_hip", &self.device()).map(|()| self.as_raw().cast())
    }
}

impl<T: Element> Buffer<T> {
    /// A view of `len` elements that `hip-sys` allocated. It fails unless `device` is a HIP device.
    ///
    /// # Safety
    /// As for [`Buffer::from_raw`].
    pub unsafe fn from_hip(device: &Device, pointer: hipDeviceptr_t, len: usize) -> Result<Self> {
        // SAFETY: the caller's promise.
        require_hip("Buffer::from_hip", device).map(|()| unsafe { Self::from_raw(device, pointer.cast(), len) })
    }

    /// The first element's address, for calls to `hip-sys`. It fails on another platform.
    pub fn as_hip(&self) -> Result<hipDeviceptr_t> {
        require_hip("Buffer::as_hip", self.device()).map(|()| self.as_ptr().cast())
    }
}
