//! Typed windows.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use symlane_device_api::host_api::WindowFlags;

use super::kernel::Passed;
use super::{Buffer, Communicator, Element, KernelArg, Owner, Result, named};
use crate::window;

/// This rank's part of memory that every rank's kernels can address. A kernel takes one as an `ncclWindow_t`.
///
/// It is also a [`Buffer`] of this rank's elements, and keeps that memory alive. Dropping it waits for no peer.
///
/// ```
/// use symlane::{Communicator, Platform};
///
/// let comm = Communicator::from_env(Platform::Cpu)?;
/// let window = comm.window::<f32>(3)?;
/// window.write(&[1.0, 2.0, 3.0])?;
/// assert_eq!(window.len_on(comm.rank()), Some(3));
/// # Ok::<(), symlane::Error>(())
/// ```
#[derive(Clone)]
pub struct Window<T> {
    // Dropped first, so that the buffer's owner decides the order of what is left.
    pub(crate) inner: Arc<window::Window>,
    buffer: Buffer<T>,
}

impl Communicator {
    /// Together with every rank, makes a window of `len` zeros. Lengths may differ between ranks.
    pub fn window<T: Element>(&self, len: usize) -> Result<Window<T>> {
        named("Communicator::window", || self.register_outcome(Buffer::zeroed(&self.device(), len)))
    }

    /// Together with every rank, makes a window of a buffer, or of a slice that starts a multiple of 16 bytes into
    /// one. Within an LSA team, those offsets may differ only by multiples of the allocation granularity.
    pub fn register<T: Element>(&self, buffer: &Buffer<T>) -> Result<Window<T>> {
        named("Communicator::register", || self.register_outcome(Ok(buffer.clone())))
    }

    fn register_outcome<T: Element>(&self, buffer: Result<Buffer<T>>) -> Result<Window<T>> {
        let range = || buffer.clone().map(|buffer| (buffer.address(), buffer.bytes(), WindowFlags::COLL_SYMMETRIC));
        // SAFETY: no reference points into a buffer.
        let inner = unsafe { self.inner.windows.register(range) }?;
        let buffer = buffer?;
        let owner = Owner::new((inner.clone(), buffer.owner.clone()), Some(&self.inner));
        Ok(Window { inner, buffer: buffer.owned_by(owner) })
    }
}

impl<T: Element> Window<T> {
    /// The number of elements on a rank, if there is such a rank.
    pub fn len_on(&self, rank: usize) -> Option<usize> {
        (*self.inner.sizes.get(rank)? as usize).checked_div(size_of::<T>())
    }

    /// The elements of a peer as this rank's device sees them; `None` unless that world rank is in the LSA team.
    pub fn peer(&self, rank: usize) -> Option<Buffer<T>> {
        let address = self.inner.peer_pointer(0, rank.try_into().ok()?).ok()??;
        if rank == self.inner.view.world_rank as usize {
            return Some(self.buffer.clone());
        }
        let (allocation, offset) = self.inner.origin(rank);
        // SAFETY: the peer's part is mapped there for as long as the owner lives.
        Some(unsafe { self.buffer.elsewhere(address, self.len_on(rank)?, (allocation, offset as u64)) })
    }

    /// The multimem pointer to the first element, for the LSA team. Only the device API's multimem calls can use it.
    pub fn lsa_multimem_ptr(&self) -> Result<*mut T> {
        named("Window::lsa_multimem_ptr", || Ok(self.inner.lsa_multimem_pointer(0)? as *mut T))
    }
}

impl<T> Deref for Window<T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        &self.buffer
    }
}

impl<T: Element> KernelArg for Window<T> {
    fn pass(&self) -> Passed<'_> {
        Passed::new(&self.inner.handle, Some(&self.owner))
    }
}

impl<T> fmt::Debug for Window<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Window({}, {:?})", self.inner.id, self.buffer)
    }
}
