//! Ranks that leave and join while a job goes on, and jobs that pause.

use std::sync::Arc;

use super::{Communicator, Memory, Options, Result, UniqueId, named};

impl Communicator {
    /// Ends this rank's waits, on the host and in kernels, and refuses new work. The communicator can still be shrunk
    /// and split. If a kernel was waiting, it fails on the other ranks too.
    pub fn revoke(&self) {
        self.inner.topology.failure.revoke();
        self.inner.quiesce();
    }

    /// Makes a communicator of the ranks that are not `excluded`, in their order. Only those call it, whatever has
    /// become of the others. If work may still be waiting for those, [`revoke`](Self::revoke) first.
    ///
    /// ```
    /// # use symlane::{Communicator, Device, Platform};
    /// let mut comms = Communicator::all(&[Device::new(Platform::Cpu, 0)?; 2])?;
    /// drop(comms.remove(0));
    /// let alone = comms[0].shrink(&[0])?;
    /// assert_eq!((alone.rank(), alone.size()), (0, 1));
    /// # Ok::<(), symlane::Error>(())
    /// ```
    pub fn shrink(&self, excluded: &[usize]) -> Result<Self> {
        self.shrink_with(excluded, &self.options())
    }

    /// [`shrink`](Self::shrink) with other options.
    pub fn shrink_with(&self, excluded: &[usize], options: &Options) -> Result<Self> {
        named("Communicator::shrink", || {
            let options = options.check().map(|()| options.for_comm());
            self.inner.shrink(self.inner.survivors(excluded)?, options, Arc::default()).map(Self::wrap)
        })
    }

    /// On one rank, opens the rendezvous for the next [`grow`](Self::grow). New ranks give the id to
    /// [`new`](Self::new).
    pub fn id_for_growing(&self) -> Result<UniqueId> {
        named("Communicator::id_for_growing", || self.inner.open_growth())
    }

    /// Together with every rank and the new ones, makes a communicator of `size` ranks, in which these keep their
    /// numbers.
    ///
    /// ```
    /// # use symlane::{Communicator, Device, Platform};
    /// let device = Device::new(Platform::Cpu, 0)?;
    /// let comm = Communicator::all(&[device])?.remove(0);
    /// let id = comm.id_for_growing()?;
    /// let newcomer = std::thread::spawn(move || Communicator::new(&device, &id, 1, 2));
    /// assert_eq!(comm.grow(2)?.size(), 2);
    /// newcomer.join().unwrap()?;
    /// # Ok::<(), symlane::Error>(())
    /// ```
    pub fn grow(&self, size: usize) -> Result<Self> {
        self.grow_with(size, &self.options())
    }

    /// [`grow`](Self::grow) with other options.
    pub fn grow_with(&self, size: usize, options: &Options) -> Result<Self> {
        let request = options.check().map(|()| (size as i64, None, options.for_comm()));
        named("Communicator::grow", || self.inner.grow(request, Arc::default()).map(Self::wrap))
    }

    /// Together with every rank, gives back the collectives' device memory, and refuses them until the
    /// [`resume`](Self::resume). The memory stays if a graph has captured one, or a message awaits its receiver.
    pub fn suspend(&self) -> Result<()> {
        named("Communicator::suspend", || self.inner.collectives.suspend(Ok(())))
    }

    /// Together with every rank, ends a suspension.
    pub fn resume(&self) -> Result<()> {
        named("Communicator::resume", || self.inner.resume())
    }

    /// The device memory that it holds on this rank.
    pub fn memory(&self) -> Memory {
        self.inner.collectives.memory()
    }
}
