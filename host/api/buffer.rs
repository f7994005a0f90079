//! Typed device memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use super::extent::{Access, Extent};
use super::{Device, Error, Owner, Result, named};
use crate::base::sync::lock;
use crate::memory::Allocation;

/// A type that device memory can hold and a kernel can take by value.
///
/// # Safety
/// Every bit pattern must be a value of the type, and it must have no padding. Give a struct `#[repr(C)]`.
pub unsafe trait Element: Copy + Send + Sync + 'static {}

macro_rules! elements {
    ($($number:ty),*) => { $(
        // SAFETY: a number is its bits.
        unsafe impl Element for $number {}
    )* };
}
elements!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64, half::f16, half::bf16);

// SAFETY: an array adds nothing between its elements.
unsafe impl<T: Element, const N: usize> Element for [T; N] {}

pub(super) fn bytes_of<T: Element>(values: &[T]) -> &[u8] {
    // SAFETY: elements have no padding, so every byte is set.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}

/// Elements in device memory. A kernel takes one as a `T*`.
///
/// A clone or a [`slice`](Self::slice) is another view of the same memory, which lives until its last view, window and
/// queued use are gone.
///
/// The host only ever copies in and out. Threads that [`read`](Self::read) and [`write`](Self::write) the same elements
/// take turns, so each call is whole. Those calls wait for no stream: elements that queued work or another process
/// uses at the same time get unspecified values, and nothing else is harmed.
///
/// ```
/// use symlane::{Buffer, Device, Platform};
///
/// let buffer = Buffer::<u32>::zeroed(&Device::new(Platform::Cpu, 0)?, 4)?;
/// buffer.slice(1..3)?.write(&[7, 8])?;
/// assert_eq!(buffer.read()?, [0, 7, 8, 0]);
/// # Ok::<(), symlane::Error>(())
/// ```
#[derive(Clone)]
pub struct Buffer<T> {
    device: Device,
    pub(super) address: u64,
    len: usize,
    /// The allocation, and the first element's offset in it. Borrowed memory is all one allocation, at address 0.
    origin: (u64, u64),
    pub(crate) owner: Arc<Owner>,
    element: PhantomData<T>,
}

impl<T: Element> Buffer<T> {
    /// Allocates `len` zeros, in memory that can become a window.
    pub fn zeroed(device: &Device, len: usize) -> Result<Self> {
        named("Buffer::zeroed", || {
            let too_large = || Error::invalid_argument(format!("{len} elements are more than can be allocated"));
            let bytes = len.checked_mul(size_of::<T>()).ok_or_else(too_large)?;
            let allocation = Allocation::zeroed(&device.inner, bytes.max(1))?;
            let (address, origin) = (allocation.address(), (allocation.id, 0));
            Ok(Self {
                device: *device,
                address,
                len,
                origin,
                owner: Owner::new(allocation, None),
                element: PhantomData,
            })
        })
    }

    /// Allocates a copy of `values`.
    pub fn from_slice(device: &Device, values: &[T]) -> Result<Self> {
        named("Buffer::from_slice", || {
            Self::zeroed(device, values.len()).and_then(|new| new.write(values).map(|()| new))
        })
    }

    /// A view of memory that something else owns. It can become a window if it is from the virtual memory calls.
    ///
    /// # Safety
    /// `pointer` must be aligned and point to `len` elements on `device`, which stay valid until the last view, window
    /// and queued use are gone. Nothing may use them through a Rust reference while one of those may touch them.
    pub unsafe fn from_raw(device: &Device, pointer: *mut T, len: usize) -> Self {
        let address = pointer as u64;
        Self { device: *device, address, len, origin: (0, address), owner: Owner::new((), None), element: PhantomData }
    }

    /// A view of other memory, which lies at `origin`.
    ///
    /// # Safety
    /// This view's owner must keep `len` elements mapped at `address`.
    pub(super) unsafe fn elsewhere(&self, address: u64, len: usize, origin: (u64, u64)) -> Self {
        Self { address, len, origin, ..self.clone() }
    }

    pub(super) fn extent(&self) -> Extent {
        let (allocation, start) = self.origin;
        Extent { allocation, bytes: start..start + self.bytes() as u64 }
    }

    /// Its addresses, as if this process's were one allocation.
    pub(super) fn addresses(&self) -> Extent {
        Extent { allocation: 0, bytes: self.address..self.address + self.bytes() as u64 }
    }

    /// Whether the two share any memory, at the same addresses or not.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.addresses().overlaps(&other.addresses()) || self.extent().overlaps(&other.extent())
    }

    pub(super) fn owned_by(&self, owner: Arc<Owner>) -> Self {
        Self { owner, ..self.clone() }
    }

    pub(crate) fn address(&self) -> u64 {
        self.address
    }

    pub(crate) fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    /// The device that holds the memory.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device address of the first element, for other libraries.
    pub fn as_ptr(&self) -> *mut T {
        self.address as *mut T
    }

    /// A view of some of the elements.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let start = match range.start_bound() {
            Bound::Included(start) => *start,
            Bound::Excluded(start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(end) => end.saturating_add(1),
            Bound::Excluded(end) => *end,
            Bound::Unbounded => self.len,
        };
        if start > end || end > self.len {
            let error = Error::invalid_argument(format!("{start}..{end} is not within {} elements", self.len));
            return Err(error.in_call("Buffer::slice"));
        }
        let skipped = (start * size_of::<T>()) as u64;
        let origin = (self.origin.0, self.origin.1 + skipped);
        Ok(Self { address: self.address + skipped, len: end - start, origin, ..self.clone() })
    }

    /// Replaces the elements with as many `values`. They are in place when this returns.
    pub fn write(&self, values: &[T]) -> Result<()> {
        named("Buffer::write", || {
            self.check_len(values.len())?;
            let _alone = self.extent().lock(Access::Write);
            // SAFETY: the range is this view's, which `owner` keeps mapped. No Rust reference points into it.
            unsafe { self.device.inner.upload(self.address, bytes_of(values)) }
        })
    }

    /// Copies the elements to the host. Synchronise the streams that write them first.
    ///
    /// If such a stream was dropped instead, and a communicator that it used had failed, the next read says so.
    pub fn read(&self) -> Result<Vec<T>> {
        if let Some(error) = lock(&self.owner.unheard).take() {
            return Err(error.in_call("Buffer::read"));
        }
        let _unchanging = self.extent().lock(Access::Read);
        // SAFETY: every bit pattern is an element, zeros and whatever the device holds alike. The range is this view's.
        unsafe {
            let mut values = vec![std::mem::zeroed::<T>(); self.len];
            let bytes = std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), self.bytes());
            named("Buffer::read", || self.device.inner.download(bytes, self.address))?;
            Ok(values)
        }
    }

    pub(super) fn check_len(&self, given: usize) -> Result<()> {
        if given != self.len {
            return Err(Error::invalid_argument(format!("{given} elements are given for a buffer of {}", self.len)));
        }
        Ok(())
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Buffer({} elements at {:#x} on {})", self.len, self.address, self.device)
    }
}
