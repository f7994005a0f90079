//! Gathers copies and stores for one device queue, and tells when they are done.

use super::{CopyQueue, Direction, Gpu, Piece, Word};
use crate::base::error::{Error, Result};

/// Stands for all the work submitted up to some moment. The default one is always reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::net) struct Ticket(u64);

pub(in crate::net) struct Copier {
    queue: Option<Box<dyn CopyQueue>>,
    submitted: Ticket,
    reached: Ticket,
}

impl Copier {
    pub(in crate::net) fn new(gpu: Option<&dyn Gpu>) -> Result<Self> {
        let queue = gpu.map(Gpu::copy_queue).transpose()?;
        Ok(Self { queue, submitted: Ticket(0), reached: Ticket(0) })
    }

    pub(in crate::net) fn has_atomics(&self) -> bool {
        self.queue.as_ref().is_some_and(|queue| queue.has_atomics())
    }

    /// Submits the pieces and empties the list.
    ///
    /// # Safety
    /// As for [`CopyQueue`], until the ticket is reached or [`finish`](Self::finish) has returned.
    pub(in crate::net) unsafe fn copy(&mut self, direction: Direction, pieces: &mut Vec<Piece>) -> Result<Ticket> {
        if pieces.is_empty() {
            return Ok(Ticket::default());
        }
        pieces.dedup_by(|next, last| {
            // A word stays a piece of its own, which is never torn.
            let adjoins = next.host == last.host + last.len
                && next.device == last.device + last.len
                && next.len.min(last.len) > 8;
            last.len += if adjoins { next.len } else { 0 };
            adjoins
        });
        // SAFETY: the caller's promise.
        let outcome = unsafe { self.queue.as_mut().ok_or_else(no_gpu)?.copy(direction, pieces) };
        pieces.clear();
        outcome.map(|()| self.mark())
    }

    /// Submits the stores and empties the list.
    ///
    /// # Safety
    /// As for [`copy`](Self::copy).
    pub(in crate::net) unsafe fn store(&mut self, words: &mut Vec<Word>) -> Result<Ticket> {
        if words.is_empty() {
            return Ok(Ticket::default());
        }
        // SAFETY: the caller's promise.
        let outcome = unsafe { self.queue.as_mut().ok_or_else(no_gpu)?.store(words) };
        words.clear();
        outcome.map(|()| self.mark())
    }

    fn mark(&mut self) -> Ticket {
        self.queue.iter_mut().for_each(|queue| queue.mark());
        self.submitted.0 += 1;
        self.submitted
    }

    /// Starts what has been submitted, and notes what has ended.
    pub(in crate::net) fn tend(&mut self) -> Result<()> {
        if let Some(queue) = self.queue.as_mut().filter(|_| self.reached < self.submitted) {
            queue.tend()?;
            while self.reached < self.submitted && queue.take_mark() {
                self.reached.0 += 1;
            }
        }
        Ok(())
    }

    /// As of the last [`tend`](Self::tend).
    pub(in crate::net) fn has_reached(&self, ticket: Ticket) -> bool {
        ticket <= self.reached
    }

    pub(in crate::net) fn is_idle(&self) -> bool {
        self.has_reached(self.submitted)
    }

    /// Waits for all work so far, without a limit: the memory that it names is given up next.
    pub(in crate::net) fn finish(&mut self) -> Result<()> {
        while self.tend().map(|()| !self.is_idle())? {
            std::thread::yield_now();
        }
        Ok(())
    }
}

impl Drop for Copier {
    fn drop(&mut self) {
        if let Err(error) = self.finish() {
            log!(DEBUG, "closing a copy queue: {error}");
        }
    }
}

fn no_gpu() -> Error {
    Error::internal("device memory was given to a transport that was opened without a GPU")
}
