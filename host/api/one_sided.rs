//! Puts and signals that the host queues, and for which the peer makes no matching call.

use super::{Buffer, Communicator, Element, Error, Result, Stream, Window, named};
use crate::collectives::{Put, SignalName, Wait, Work};

/// One of the signals between this rank and a peer. [`Options::signals`](super::Options::signals) sets how many there
/// are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PeerSignal {
    /// The rank that is signalled, or waited for.
    pub peer: usize,
    /// Its number, from 0.
    pub index: u32,
}

impl PeerSignal {
    /// Signal 0, which every communicator has.
    pub fn of(peer: usize) -> Self {
        Self { peer, index: 0 }
    }

    fn name(self) -> SignalName {
        SignalName { peer: self.peer as i64, context: 0, signal: self.index.into() }
    }
}

impl Communicator {
    /// Copies `source` into the peer's part of `window`, from element `at` on, and then signals. Once the stream has
    /// passed it, the data has landed.
    ///
    /// ```
    /// use symlane::{Buffer, Communicator, PeerSignal, Platform, Stream};
    ///
    /// let comm = Communicator::from_env(Platform::Cpu)?;
    /// let (next, previous) = ((comm.rank() + 1) % comm.size(), (comm.rank() + comm.size() - 1) % comm.size());
    /// let (inbox, stream) = (comm.window::<u32>(3)?, Stream::new(&comm.device())?);
    /// comm.put_signal(&Buffer::from_slice(&comm.device(), &[7, 8])?, &inbox, 1, PeerSignal::of(next), &stream)?;
    /// comm.wait_signals(&[(PeerSignal::of(previous), 1)], &stream)?;
    /// stream.synchronize()?;
    /// assert_eq!(inbox.read()?, [0, 7, 8]);
    /// # Ok::<(), symlane::Error>(())
    /// ```
    pub fn put_signal<T: Element>(
        &self,
        source: &Buffer<T>,
        window: &Window<T>,
        at: usize,
        signal: PeerSignal,
        stream: &Stream,
    ) -> Result<()> {
        named("Communicator::put_signal", || {
            let offset = at.checked_mul(size_of::<T>());
            let offset = offset.ok_or_else(|| Error::invalid_argument(format!("element {at} is past any window")))?;
            let bytes = source.address()..source.address() + source.bytes() as u64;
            let put = Put::new(&self.inner.collectives, signal.name(), bytes, window.inner.clone(), offset as u64)?;
            self.queue(vec![Work::Put(put)], &[source, window], stream)
        })
    }

    /// The signal alone.
    pub fn signal(&self, signal: PeerSignal, stream: &Stream) -> Result<()> {
        named("Communicator::signal", || {
            self.queue::<u8>(vec![Work::Put(Put::signal(&self.inner.collectives, signal.name())?)], &[], stream)
        })
    }

    /// Holds the stream until each signal has come so many more times, and with it the data of its puts.
    pub fn wait_signals(&self, awaited: &[(PeerSignal, u32)], stream: &Stream) -> Result<()> {
        let wait =
            |&(signal, count): &(PeerSignal, u32)| Wait::new(&self.inner.collectives, signal.name(), count.into());
        named("Communicator::wait_signals", || {
            self.queue::<u8>(awaited.iter().map(|one| wait(one).map(Work::Wait)).collect::<Result<_>>()?, &[], stream)
        })
    }
}
