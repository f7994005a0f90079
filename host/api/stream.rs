//! Streams.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::fmt;
use std::sync::{Arc, Mutex};

use super::{Buffer, Device, Element, Error, Owner, Result, named};
use crate::base::sync::lock;
use crate::comm::Comm;
use crate::driver::{self, StreamRef};
use crate::window::Window;

/// A queue of work on a device, done in order.
///
/// It keeps whatever its work uses alive until it is synchronised, and dropping it waits for that work.
///
/// ```
/// use symlane::{Buffer, Device, Platform, Stream};
///
/// let device = Device::new(Platform::Cpu, 0)?;
/// let (from, to) = (Buffer::from_slice(&device, &[1.5f32, 2.5])?, Buffer::zeroed(&device, 2)?);
/// let stream = Stream::new(&device)?;
/// stream.copy(&from, &to)?;
/// stream.synchronize()?;
/// assert_eq!(to.read()?, [1.5, 2.5]);
/// # Ok::<(), symlane::Error>(())
/// ```
pub struct Stream {
    pub(crate) inner: StreamRef,
    _owned: Option<driver::Stream>,
    held: Mutex<Held>,
}

#[derive(Default)]
struct Held {
    uses: u64,
    /// By address, each with what `uses` was at its last use.
    owners: BTreeMap<usize, (u64, Arc<Owner>)>,
}

impl Stream {
    /// A new stream, which does not synchronise with the default stream.
    pub fn new(device: &Device) -> Result<Self> {
        let owned = named("Stream::new", || driver::Stream::with_priority(&device.inner, driver::Priority::Normal))?;
        Ok(Self { inner: *owned, _owned: Some(owned), held: Mutex::default() })
    }

    /// Borrows a `hipStream_t` or `cudaStream_t`.
    ///
    /// # Safety
    /// `raw` must be null or a stream of `device` that outlives the result. If work is captured in a graph, what it
    /// uses must be kept alive for as long as the graph runs.
    pub unsafe fn from_raw(device: &Device, raw: *mut c_void) -> Self {
        // SAFETY: the same promise.
        Self { inner: unsafe { StreamRef::from_raw(&device.inner, raw) }, _owned: None, held: Mutex::default() }
    }

    /// The `hipStream_t` or `cudaStream_t`, for other libraries.
    pub fn as_raw(&self) -> *mut c_void {
        self.inner.raw()
    }

    /// The device that does the work.
    pub fn device(&self) -> Device {
        Device { inner: *self.inner.device() }
    }

    /// Queues a copy between buffers of one length. They must not overlap, unless they are the same elements.
    pub fn copy<T: Element>(&self, from: &Buffer<T>, to: &Buffer<T>) -> Result<()> {
        named("Stream::copy", || {
            to.check_len(from.len())?;
            self.check_reach(from).and(self.check_reach(to))?;
            if from.overlaps(to) {
                let is_same = from.address() == to.address() || from.extent() == to.extent();
                let refusal = || Error::invalid_argument("the buffers overlap; copy through a third one");
                return is_same.then_some(()).ok_or_else(refusal);
            }
            // SAFETY: both ranges are held until the stream has passed the copy.
            let queued = unsafe { self.inner.copy(to.address(), from.address(), to.bytes()) };
            self.hold(&from.owner);
            self.hold(&to.owner);
            queued
        })
    }

    /// Queues the zeroing of a buffer.
    pub fn zero<T: Element>(&self, buffer: &Buffer<T>) -> Result<()> {
        named("Stream::zero", || {
            self.check_reach(buffer)?;
            // SAFETY: the range is held until the stream has passed the fill.
            let queued = unsafe { self.inner.fill(buffer.address(), 0, buffer.bytes()) };
            self.hold(&buffer.owner);
            queued
        })
    }

    fn check_reach<T: Element>(&self, buffer: &Buffer<T>) -> Result<()> {
        let (ours, theirs) = (self.device(), buffer.device());
        if ours.platform() != theirs.platform() {
            return Err(Error::invalid_argument(format!("the stream is on {ours}, and a buffer on {theirs}")));
        }
        Ok(())
    }

    /// Waits for the queued work. It fails if a communicator that the work used has failed, since kernels then stop
    /// waiting for their peers and their results mean nothing.
    pub fn synchronize(&self) -> Result<()> {
        named("Stream::synchronize", || {
            self.refuse_capture("it has no work to wait for")?;
            let queued = lock(&self.held).uses;
            self.inner.synchronize()?;
            let mut held = lock(&self.held);
            let done: BTreeMap<_, _>;
            (done, held.owners) =
                std::mem::take(&mut held.owners).into_iter().partition(|(_, (used, _))| *used <= queued);
            drop(held);
            done.values().filter_map(|(_, owner)| owner.comm.as_ref()).try_for_each(|comm| comm.ask())
        })
    }

    /// Keeps `owner` alive for the work queued so far. Call it after queueing, while still borrowing the owner.
    pub(crate) fn hold(&self, owner: &Arc<Owner>) {
        self.hold_at(Arc::as_ptr(owner).addr(), owner.clone());
    }

    /// The same for a window that the library has found by itself.
    pub(crate) fn hold_window(&self, window: Arc<Window>, comm: &Arc<Comm>) {
        self.hold_at(Arc::as_ptr(&window).addr(), Owner::new(window, Some(comm)));
    }

    /// The same for a communicator whose work this stream waits for, so that its failure is reported here too.
    pub(super) fn hold_comm(&self, comm: &Arc<Comm>) {
        self.hold_at(Arc::as_ptr(comm).addr(), Owner::new((), Some(comm)));
    }

    /// The communicators that the work since the last synchronisation has used.
    pub(super) fn comms(&self) -> Vec<Arc<Comm>> {
        let held = lock(&self.held);
        let comms = held.owners.values().filter_map(|(_, owner)| owner.comm.as_ref());
        let distinct: BTreeMap<_, _> = comms.map(|comm| (Arc::as_ptr(comm), comm)).collect();
        distinct.into_values().cloned().collect()
    }

    /// Leaves it to the caller to keep alive what the work so far uses.
    pub(super) fn take_held(&mut self) -> Vec<Arc<Owner>> {
        std::mem::take(&mut lock(&self.held).owners).into_values().map(|(_, owner)| owner).collect()
    }

    /// A driver would refuse too, but spoil the capture.
    pub(super) fn refuse_capture(&self, so: &str) -> Result<()> {
        match self.inner.capture_id()? {
            Some(_) => Err(Error::invalid_usage(format!("the stream is being captured in a graph, so {so}"))),
            None => Ok(()),
        }
    }

    fn hold_at(&self, address: usize, owner: Arc<Owner>) {
        let Held { uses, owners } = &mut *lock(&self.held);
        *uses += 1;
        owners.insert(address, (*uses, owner));
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let held = self.take_held();
        // A stream in capture cannot be waited for, and its graph is the caller's to look after.
        if held.is_empty() || matches!(self.inner.capture_id(), Ok(Some(_))) {
            return;
        }
        let mut comms = held.iter().filter_map(|owner| owner.comm.as_ref());
        if let Err(error) = self.inner.synchronize().and_then(|()| comms.try_for_each(|comm| comm.check())) {
            held.iter().for_each(|owner| *lock(&owner.unheard) = Some(error.clone()));
        }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Stream({:p} on {})", self.as_raw(), self.device())
    }
}
